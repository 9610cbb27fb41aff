//! Reads the secrets and files that targets need.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use url::Url;

use crate::Setting;
use crate::account::Secrets;
use crate::template::Template;

const MAX_SECRET_BYTES: u64 = 16 << 10;
/// A name with one of these in it is taken to be a secret's.
const SECRET_WORDS: [&str; 8] =
    ["authorization", "cookie", "token", "secret", "password", "api-key", "api_key", "apikey"];

pub(crate) struct Setup<'a> {
    /// What paths are relative to.
    pub folder: &'a Path,
    /// Only the configuration is judged, and not this machine: secrets, certificates and programs may be absent.
    pub is_review: bool,
    pub secrets: Secrets,
}

/// A URL, in the part that is fixed and the part that may have placeholders.
pub(crate) struct Address {
    /// The scheme, the credentials, the host and the port.
    pub server: Url,
    /// The path and the query.
    pub rest: String,
}

impl Address {
    /// The host and the port, which are all of a URL that is ever shown.
    pub fn name(&self) -> String {
        self.server[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
    }

    pub fn template(&self) -> Result<Template, String> {
        Template::parse(&self.rest).map_err(|why| format!("in the URL's path, {why}"))
    }

    /// The user and the password.
    pub fn credentials(&self) -> (String, Option<String>) {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        (decode(self.server.username()), self.server.password().map(decode))
    }
}

impl Setup<'_> {
    /// A setting's text. In a review, a secret has none.
    fn text(&mut self, setting: &Setting) -> Result<Option<String>, String> {
        let (secret, prefix, origin) = match setting {
            Setting::Plain(text) => return Ok(Some(text.clone())),
            _ if self.is_review => return Ok(None),
            Setting::Env { env, prefix } => {
                let origin = format!("the environment variable {env}");
                (std::env::var(env).map_err(|_| format!("{origin} is not set, or is not UTF-8"))?, prefix, origin)
            }
            Setting::File { file, prefix } => {
                (read(&self.folder.join(file), MAX_SECRET_BYTES)?, prefix, file.display().to_string())
            }
        };
        let secret = secret.trim();
        if secret.is_empty() {
            return Err(format!("{origin} is empty"));
        }
        self.secrets.add(secret);
        // A server may repeat the token of `Bearer TOKEN` alone.
        self.secrets.add(secret.split_once(' ').map_or("", |(_, token)| token));
        Ok(Some(format!("{prefix}{secret}")))
    }

    /// The value of a header or of an environment variable.
    pub fn named(&mut self, name: &str, setting: &Setting) -> Result<String, String> {
        let lower = name.to_lowercase();
        if matches!(setting, Setting::Plain(_)) && SECRET_WORDS.iter().any(|word| lower.contains(word)) {
            return Err(format!(r#"`{name}` is a secret: give it as {{ env = "NAME" }} or {{ file = "PATH" }}"#));
        }
        Ok(self.text(setting).map_err(|why| format!("`{name}`: {why}"))?.unwrap_or_default())
    }

    /// A URL. In a review, one that is a secret is not known.
    pub fn address(&mut self, setting: &Setting) -> Result<Option<Address>, String> {
        let Some(text) = self.text(setting)? else { return Ok(None) };
        let host = text.find("://").ok_or("the URL must start with a scheme, such as https://")? + 3;
        let (server, rest) = text.split_at(text[host..].find(['/', '?', '#']).map_or(text.len(), |end| host + end));
        if server.contains(['{', '}']) {
            return Err("a URL can have placeholders only after its host and port".into());
        }
        if rest.contains(|c: char| c == '#' || !c.is_ascii_graphic()) {
            return Err("the URL has a space, a `#` or a character outside ASCII; percent-encode it".into());
        }
        let server = Url::parse(server).map_err(|error| format!("the URL is not valid: {error}"))?;
        if server.host().is_none() {
            return Err("the URL has no host".into());
        }
        let address = Address { server, rest: rest.to_owned() };
        let (user, password) = address.credentials();
        if !matches!(setting, Setting::Plain(_)) {
            self.secrets.add(&password.unwrap_or(user));
            if address.server.scheme().starts_with("http") {
                // A server may repeat any part of the path, and a long part is likely to be the token.
                rest.split(['/', '?', '&', '=']).filter(|part| part.len() >= 8).for_each(|part| self.secrets.add(part));
            }
        } else if !user.is_empty() || password.is_some() {
            return Err(
                r#"a URL with credentials is a secret: give it as { env = "NAME" } or { file = "PATH" }"#.into()
            );
        }
        Ok(Some(address))
    }

    /// A path that does not depend on the working directory.
    pub fn path(&self, path: &Path) -> Result<PathBuf, String> {
        std::path::absolute(Path::new(".").join(self.folder).join(path))
            .map_err(|error| format!("cannot find {}: {error}", path.display()))
    }
}

/// A text file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    if bytes.len() as u64 > limit {
        return Err(format!("{} is larger than {} KiB", path.display(), limit >> 10));
    }
    String::from_utf8(bytes).map_err(|_| format!("{} is not UTF-8", path.display()))
}
