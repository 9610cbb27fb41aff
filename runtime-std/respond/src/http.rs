//! One HTTP request, and whether it can have had an effect.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ureq::Agent;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Request, StatusCode};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectionDetails, Connector, DefaultConnector, Transport};

use crate::account::with_words;
use crate::setup::{Address, Setup, read};
use crate::{Outcome, Setting};

const MAX_REPLY_BYTES: usize = 64 << 10;
const MAX_CA_BYTES: u64 = 1 << 20;
const OWN_HEADERS: [&str; 6] =
    ["connection", "content-length", "expect", "host", "idempotency-key", "transfer-encoding"];

/// A server, with what every request to it carries.
pub(crate) struct Http {
    origin: String,
    name: String,
    headers: HeaderMap,
    tls: TlsConfig,
}

/// What a server answered.
pub(crate) struct Reply {
    pub status: StatusCode,
    pub body: String,
    /// The body came to its end, within the limit.
    pub is_whole: bool,
}

impl Http {
    pub fn new(address: &Address, headers: HeaderMap, ca: Option<&Path>, setup: &Setup) -> Result<Self, String> {
        match address.server.scheme() {
            "https" => {}
            "http" if ca.is_none() => {}
            "http" => return Err("`ca` needs an https:// URL".into()),
            _ => return Err("the URL must start with http:// or https://".into()),
        }
        let roots = match ca {
            Some(ca) if !setup.is_review => RootCerts::new_with_certs(&certificates(&setup.folder.join(ca))?),
            _ => RootCerts::WebPki,
        };
        #[allow(
            deprecated,
            reason = "ring lacks only post-quantum key exchange, and the other provider is a heavy build"
        )]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(ring).root_certs(roots).build();
        let origin = address.server[..url::Position::AfterPort].to_owned();
        Ok(Self { origin, name: address.name(), headers, tls })
    }

    /// Posts a body, or without one gets. An error is how it ended without a reply.
    pub fn request(&self, path: &str, key: &str, body: Option<&[u8]>, timeout: Duration) -> Result<Reply, Outcome> {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(timeout))
            .user_agent(concat!("adpc/", env!("CARGO_PKG_VERSION")))
            .tls_config(self.tls.clone())
            .build();
        // Each request has its own connection: on a kept one that had died, its fate would be unknown.
        let connected = Arc::new(AtomicBool::new(false));
        let connector = DefaultConnector::new().chain(Witness(Arc::clone(&connected)));
        let agent = Agent::with_parts(config, connector, DefaultResolver::default());

        let slash = if path.starts_with('/') { "" } else { "/" };
        let mut request =
            Request::builder().uri(format!("{}{slash}{path}", self.origin)).header("idempotency-key", key);
        if body.is_some() && !self.headers.contains_key("content-type") {
            request = request.header("content-type", "application/json");
        }
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let response = match body {
            Some(body) => request.method("POST").body(body).map(|request| agent.run(request)),
            None => request.body(()).map(|request| agent.run(request)),
        };
        let name = &self.name;
        let response =
            response.map_err(|error| Outcome::Refused(format!("cannot make a request to {name}: {error}")))?;
        let response = response.map_err(|error| {
            let why = match error {
                ureq::Error::Timeout(_) => "the time ran out".to_owned(),
                ureq::Error::Io(error) => error.to_string(),
                error => error.to_string(),
            };
            if connected.load(Ordering::Relaxed) {
                Outcome::Unknown(format!("no answer from {name}: {why}"))
            } else {
                Outcome::NotSent(format!("cannot connect to {name}: {why}"))
            }
        })?;
        let (status, mut body) = (response.status(), Vec::new());
        let read = response.into_body().into_reader().take(MAX_REPLY_BYTES as u64 + 1).read_to_end(&mut body);
        let is_whole = read.is_ok() && body.len() <= MAX_REPLY_BYTES;
        // The last word of a broken reply may be half of a secret, which could not be recognised.
        let mut body = String::from_utf8_lossy(&body).into_owned();
        if !is_whole {
            body.truncate(body.rfind(char::is_whitespace).unwrap_or(0));
        }
        Ok(Reply { status, body, is_whole })
    }

    /// What a reply means for an action.
    pub fn outcome(&self, reply: &Reply) -> Outcome {
        let account = with_words(format!("{} answered {}", self.name, reply.status), &reply.body);
        match reply.status.as_u16() {
            200..=299 => Outcome::Done(account),
            408 | 425 | 429 | 503 => Outcome::NotSent(account),
            // A form's handler redirects after its work, and 409 may say that this key's request is still under way.
            302 | 303 | 409 => Outcome::Unknown(account),
            300..=499 => Outcome::Refused(account),
            _ => Outcome::Unknown(account),
        }
    }
}

/// The last link of a chain of connectors. Until it is reached, after any TLS handshake, no request has been sent.
#[derive(Debug)]
struct Witness(Arc<AtomicBool>);

impl<In: Transport> Connector<In> for Witness {
    type Out = In;

    fn connect(&self, _: &ConnectionDetails, transport: Option<In>) -> Result<Option<In>, ureq::Error> {
        self.0.fetch_or(transport.is_some(), Ordering::Relaxed);
        Ok(transport)
    }
}

pub(crate) fn headers(written: &BTreeMap<String, Setting>, setup: &mut Setup) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    for (name, setting) in written {
        let header = HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot be a header's name"))?;
        if OWN_HEADERS.contains(&header.as_str()) {
            return Err(format!("the header `{name}` is set by the service"));
        }
        let mut value = HeaderValue::try_from(setup.named(name, setting)?)
            .map_err(|_| format!("the header `{name}` has a line break or another control character"))?;
        value.set_sensitive(true);
        headers.try_append(header, value).map_err(|_| "there are too many headers")?;
    }
    Ok(headers)
}

pub(crate) fn certificates(path: &Path) -> Result<Vec<Certificate<'static>>, String> {
    let mut certificates = Vec::new();
    for item in parse_pem(read(path, MAX_CA_BYTES)?.as_bytes()) {
        if let PemItem::Certificate(certificate) = item.map_err(|_| format!("{} is not valid PEM", path.display()))? {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() {
        return Err(format!("{} has no certificate in PEM", path.display()));
    }
    Ok(certificates)
}
