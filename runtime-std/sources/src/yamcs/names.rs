//! Which parameter a channel's name means.

use std::collections::HashMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::http::Http;

/// The most that Yamcs gives at once.
const PAGE: usize = 1000;
const MAX_PAGES: usize = 1000;

/// The parameters of an instance, by their short names and aliases in lower case.
#[derive(Default)]
pub struct Names(HashMap<String, Vec<Entry>>);

struct Entry {
    name: String,
    is_alias: bool,
    qualified: String,
}

impl Names {
    pub fn fetch(http: &Http, instance: &str) -> Result<Self, String> {
        let (mut names, mut next) = (Self::default(), String::new());
        for _ in 0..MAX_PAGES {
            let page = http.request(&format!("mdb/{instance}/parameters?details=true&limit={PAGE}{next}"), None);
            let page = page.map_err(|failure| failure.cause)?;
            for parameter in page["parameters"].as_array().into_iter().flatten() {
                let qualified = parameter["qualifiedName"].as_str().unwrap_or_default();
                // Yamcs has parameters of its own, with such names as `mode`.
                if qualified.starts_with("/yamcs/") {
                    continue;
                }
                let aliases = parameter["alias"].as_array().into_iter().flatten().map(|alias| (alias, true));
                for (named, is_alias) in aliases.chain([(parameter, false)]) {
                    let name = named["name"].as_str().unwrap_or_default().to_owned();
                    let key = name.to_lowercase();
                    names.0.entry(key).or_default().push(Entry { name, is_alias, qualified: qualified.into() });
                }
            }
            let Some(token) = page["continuationToken"].as_str() else { return Ok(names) };
            next = format!("&next={}", utf8_percent_encode(token, NON_ALPHANUMERIC));
        }
        Err(format!("Yamcs has more than {} parameters; give each channel its whole path", PAGE * MAX_PAGES))
    }

    /// The path of a parameter, or of a member or an element of one. As in packets, the same case comes before
    /// another, and a name before an alias.
    pub fn qualified(&self, name: &str) -> Result<String, String> {
        if name.starts_with('/') {
            return Ok(name.into());
        }
        let splits = [name.len(), name.find(['.', '[']).unwrap_or(name.len())].map(|end| name.split_at(end));
        let found = splits.into_iter().find_map(|(own, member)| Some((own, member, self.0.get(&own.to_lowercase())?)));
        let (own, member, entries) = found.ok_or("Yamcs has no such parameter")?;
        let rank = |entry: &Entry| (entry.name != own, entry.is_alias);
        let best = entries.iter().map(rank).min();
        let mut paths: Vec<_> = entries.iter().filter(|it| Some(rank(it)) == best).map(|it| &it.qualified).collect();
        paths.dedup();
        match paths[..] {
            [first, second, ..] => Err(format!("it could be {first} or {second}; give the whole path after `from`")),
            _ => Ok(format!("{}{member}", paths[0])),
        }
    }
}
