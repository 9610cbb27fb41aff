//! A server's place, and how to sign in to it.

use std::io::Read;
use std::path::PathBuf;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::Url;

use crate::address::options;

const MAX_SECRET_BYTES: u64 = 64 << 10;
const OPTIONS: &str = "password-env, password-file, token-env, token-file and ca";

/// It has no `Debug`, since it may hold a password.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Server {
    pub host: String,
    pub port: u16,
    pub is_tls: bool,
    /// The certificates to trust instead of the system's.
    pub ca: Option<PathBuf>,
    /// With a user the secret is a password, and without one it is a token.
    user: Option<String>,
    secret: Option<Secret>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Secret {
    Given(String),
    Variable(String),
    File(PathBuf),
}

pub(crate) enum Login {
    Password(String, String),
    Token(String),
}

pub(crate) fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

impl Server {
    /// The server in a URL, and the parts of its path. The usual ports are without TLS and with it.
    pub fn parse(text: &str, ports: [u16; 2]) -> Result<(Self, Vec<String>), String> {
        let advice = "in a password, write / ? # and @ as %2F %3F %23 and %40";
        let url = Url::parse(text).map_err(|error| format!("the address cannot be read: {error}; {advice}"))?;
        let host = url.host_str().ok_or(format!("write a host, as in {}://HOST:PORT/NAME", url.scheme()))?;
        // Such a password would be taken for the port and the path, and shown.
        if url.fragment().is_some() || url[url::Position::BeforePath..].contains('@') {
            return Err(format!("the address cannot be read; {advice}"));
        }
        let is_tls = url.scheme().ends_with("+tls");
        let user = Some(decoded(url.username())).filter(|user| !user.is_empty());
        let (mut secret, mut ca) = (url.password().map(|password| Secret::Given(decoded(password))), None);
        for (name, value) in options(url.query().unwrap_or_default()) {
            let given = match (name, &user) {
                ("ca", _) if is_tls => {
                    ca = Some(value.into());
                    continue;
                }
                ("ca", _) => return Err(format!("`ca` needs TLS: write {}+tls://", url.scheme())),
                ("password-env", Some(_)) | ("token-env", None) => Secret::Variable(value),
                ("password-file", Some(_)) | ("token-file", None) => Secret::File(value.into()),
                ("password-env" | "password-file", None) => return Err("a password needs USER@ before the host".into()),
                ("token-env" | "token-file", Some(_)) => return Err("a token goes without USER@".into()),
                _ => return Err(format!("there is no option `{name}`; there are {OPTIONS}")),
            };
            if secret.replace(given).is_some() {
                return Err("give only one password or token".into());
            }
        }
        if user.is_some() && secret.is_none() {
            return Err("a user needs a password: add ?password-env=NAME or ?password-file=FILE".into());
        }
        let path = url.path().split('/').filter(|part| !part.is_empty()).map(decoded).collect();
        let port = url.port().unwrap_or(ports[usize::from(is_tls)]);
        Ok((Self { host: host.into(), port, is_tls, ca, user, secret }, path))
    }

    /// Read each time, so that a secret in a file can be changed while the service runs.
    pub fn login(&self) -> Result<Option<Login>, String> {
        let secret = match &self.secret {
            None => return Ok(None),
            Some(Secret::Given(secret)) => secret.clone(),
            Some(Secret::Variable(name)) => {
                std::env::var(name).map_err(|_| format!("the variable {name} is not set"))?
            }
            Some(Secret::File(path)) => {
                let text =
                    std::fs::File::open(path).and_then(|file| std::io::read_to_string(file.take(MAX_SECRET_BYTES)));
                text.map_err(|error| format!("{}: {error}", path.display()))?.trim_end_matches(['\r', '\n']).into()
            }
        };
        Ok(Some(match self.user.clone() {
            Some(user) => Login::Password(user, secret),
            None => Login::Token(secret),
        }))
    }

    /// The certificates to trust.
    pub fn roots(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        let Some(path) = &self.ca else {
            return Ok(if self.is_tls { rustls_native_certs::load_native_certs().certs } else { Vec::new() });
        };
        match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Ok(roots) if roots.is_empty() => Err(format!("{}: it has no certificate in PEM", path.display())),
            roots => roots.map_err(|error| format!("{}: {error}", path.display())),
        }
    }

    /// Whether the secret and the certificates that it names are there.
    pub fn check(&self) -> Result<(), String> {
        self.login().and(self.ca.as_ref().map_or(Ok(()), |_| self.roots().map(drop)))
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    pub fn paths(&mut self) -> Vec<&mut PathBuf> {
        let secret = if let Some(Secret::File(path)) = &mut self.secret { Some(path) } else { None };
        self.ca.iter_mut().chain(secret).collect()
    }
}
