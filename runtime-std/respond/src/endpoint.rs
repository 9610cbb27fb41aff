//! A place that scripts may reach, and nothing beside it.

use adp_script::Kind;
use serde_json::{Map, Value};

use crate::http::{self, Http};
use crate::message::Bus;
use crate::setup::Setup;
use crate::template::{Template, in_url};
use crate::{Endpoint, Job};

const MAX_PATH_BYTES: usize = 2048;

pub(crate) enum Reach {
    Http(Box<Http>, Template),
    Bus(Bus),
    /// In a review, one whose URL is a secret.
    Unread,
}

impl Reach {
    pub fn new(endpoint: &Endpoint, setup: &mut Setup) -> Result<Self, String> {
        let headers = http::headers(&endpoint.headers, setup)?;
        let Some(address) = setup.address(&endpoint.url)? else { return Ok(Self::Unread) };
        let base = address.template()?;
        if let Some(index) = base.arguments().next() {
            return Err(format!("an endpoint belongs to no one action, so its URL cannot have {{{index}}}"));
        }
        match address.server.scheme() {
            "http" | "https" => {
                Ok(Self::Http(Box::new(Http::new(&address, headers, endpoint.ca.as_deref(), setup)?), base))
            }
            "nats" | "tls" | "udp" if !headers.is_empty() => Err("`headers` is only for HTTP".into()),
            "nats" | "tls" | "udp" => Ok(Self::Bus(Bus::new(&address, endpoint.ca.as_deref(), setup)?)),
            _ => Err("the URL must start with http://, https://, nats://, tls:// or udp://".into()),
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Http(..) => Some(Kind::Http),
            Self::Bus(_) => Some(Kind::Message),
            Self::Unread => None,
        }
    }
}

/// The endpoint's own path and query, with a script's after them. A script's text is never read as a URL's syntax.
pub(crate) fn below(base: &Template, job: &Job, path: &str, query: &Map<String, Value>) -> Result<String, String> {
    if path.len() > MAX_PATH_BYTES {
        return Err(format!("a path can have at most {MAX_PATH_BYTES} bytes"));
    }
    // Some servers decode twice, or take `\` for `/`.
    if path.contains(['%', '\\', '?', '#', ';']) || path.contains("//") {
        return Err("a path cannot have `%`, `\\`, `?`, `#`, `;` or `//`; give a query as a map".into());
    }
    let base = base.fill(job, in_url)?;
    let (start, fixed) = base.split_once('?').unwrap_or((&base, ""));
    let mut whole = start.to_owned();
    if !path.is_empty() {
        whole.truncate(start.trim_end_matches('/').len());
        for segment in path.strip_prefix('/').unwrap_or(path).split('/') {
            // APIs write a custom method as `name:verb`.
            whole += &format!("/{}", in_url(segment)?.replace("%3A", ":"));
        }
    }
    let mut pairs: Vec<_> = fixed.split('&').filter(|pair| !pair.is_empty()).map(str::to_owned).collect();
    for (name, value) in query {
        if url::form_urlencoded::parse(fixed.as_bytes()).any(|(own, _)| own == *name) {
            return Err(format!("the endpoint's URL already sets `{name}`"));
        }
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        pairs.push(url::form_urlencoded::Serializer::new(String::new()).append_pair(name, &value).finish());
    }
    Ok(if pairs.is_empty() { whole } else { format!("{whole}?{}", pairs.join("&")) })
}
