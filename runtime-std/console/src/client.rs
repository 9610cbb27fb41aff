//! A client of the API, for deployments.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use adp_serve::api::Command;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use ureq::http::Response;
use ureq::tls::TlsConfig;
use ureq::{Agent, Body};
use url::{Host, Url};

use crate::routes::ARTEFACT;
use crate::{at, url_file};

/// A large policy is compiled to native code before the service answers.
const PATIENCE: Duration = Duration::from_secs(300);
const LARGEST_ANSWER: u64 = 64 << 20;

/// One instance of the service.
pub struct Client {
    agent: Agent,
    url: Url,
    token: Option<String>,
}

/// A spacecraft of the instance.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Spacecraft {
    /// Its name.
    pub name: String,
    /// Whether its thread answers. If not, nothing else is known.
    pub answers: bool,
    /// The hash of the policy that a rollback would bring back.
    pub previous: Option<String>,
    /// The hash of its candidate in shadow.
    pub candidate: Option<String>,
    /// How many events have differed since that started.
    pub differences: u64,
}

/// An entry of the journal.
#[derive(Clone, Debug, Deserialize)]
pub struct Line {
    /// What it says to people.
    pub text: String,
}

#[derive(Deserialize)]
struct Said {
    #[serde(alias = "error")]
    message: String,
}

/// The token in a file.
pub fn read_token(path: &Path) -> Result<String, String> {
    std::fs::read_to_string(path).map_err(|error| at(path, error))
}

impl Client {
    /// The one that is running in a state folder.
    pub fn local(state_dir: &Path, token: Option<&str>) -> Result<Self, String> {
        Self::new(&url_file::read(state_dir)?, token, true)
    }

    /// The one at a URL. A token goes to another machine without TLS only if `allows_http`.
    pub fn new(url: &str, token: Option<&str>, allows_http: bool) -> Result<Self, String> {
        // It may have a secret in it, so it is not quoted.
        let url = Url::parse(url).map_err(|error| format!("the console's URL cannot be read: {error}"))?;
        let has_more = url.authority().contains('@') || url.query().is_some() || url.fragment().is_some();
        if !matches!(url.scheme(), "http" | "https") || has_more {
            return Err("the console's URL must be http://HOST:PORT or https://HOST, with no user or query".into());
        }
        let is_loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let token = token.map(str::trim).filter(|token| !token.is_empty());
        if token.is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err("that is not a token: one is a single word of ASCII".into());
        }
        if token.is_some() && url.scheme() == "http" && !is_loopback && !allows_http {
            return Err(format!("{url}: the token would cross the network in the clear; use https, or --allow-http"));
        }
        #[allow(deprecated, reason = "the other provider is a large C library")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ring).build())
            .proxy(ureq::Proxy::try_from_env().filter(|_| url.scheme() == "https" && !is_loopback))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_age(Duration::from_secs(2))
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(PATIENCE));
        Ok(Self { agent: config.build().into(), url, token: token.map(str::to_owned) })
    }

    /// Whose the token is. It fails without a good one.
    pub fn user(&self) -> Result<String, String> {
        if self.token.is_none() {
            return Err("this needs a token: give --token-file, or set ADP_TOKEN".into());
        }
        self.get::<Spacecraft>(self.path(&["user"])).map(|user| user.name)
    }

    /// The spacecraft that are `named`, or else all.
    pub fn spacecraft(&self, named: &[String]) -> Result<Vec<Spacecraft>, String> {
        let mut all: Vec<Spacecraft> = self.get(self.path(&["fleet"]))?;
        if let Some(unknown) = named.iter().find(|name| all.iter().all(|own| own.name != **name)) {
            let names: Vec<_> = all.iter().map(|own| own.name.as_str()).collect();
            return Err(format!("the service has no spacecraft {unknown:?}; it has {}", names.join(", ")));
        }
        all.retain(|own| named.is_empty() || named.contains(&own.name));
        Ok(all)
    }

    /// The last differences of a spacecraft's present candidate, oldest first.
    pub fn differences(&self, spacecraft: &Spacecraft, most: u64) -> Result<Vec<Line>, String> {
        let mut url = self.path(&["spacecraft", &spacecraft.name, "entries"]);
        // The older ones in the journal are those of earlier candidates.
        match spacecraft.differences.min(most) {
            0 => return Ok(Vec::new()),
            limit => url.set_query(Some(&format!("kind=difference&folded=true&limit={limit}"))),
        }
        self.get(url)
    }

    /// Has a command carried out, and gives what the service says.
    pub fn command(&self, spacecraft: &str, command: &Command) -> Result<String, String> {
        let body = serde_json::to_vec(command).map_err(|error| error.to_string())?;
        self.post(self.path(&["spacecraft", spacecraft, "commands"]), "application/json", &body)
    }

    /// Has an artefact run in place of a spacecraft's policy, or in its shadow.
    pub fn deploy(&self, spacecraft: &str, artefact: &[u8], shadow: bool) -> Result<String, String> {
        if artefact.len() > ARTEFACT.0 {
            return Err(format!("the artefact has {} bytes, and the most is {}", artefact.len(), ARTEFACT.0));
        }
        let mut url = self.path(&["spacecraft", spacecraft, "deploy"]);
        url.set_query(shadow.then_some("shadow=true"));
        self.post(url, "application/octet-stream", artefact)
    }

    fn path(&self, segments: &[&str]) -> Url {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("an http URL has a path").pop_if_empty().push("api").extend(segments);
        url
    }

    fn signed<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        self.token.iter().fold(request, |request, token| request.header("authorization", format!("Bearer {token}")))
    }

    fn get<T: DeserializeOwned>(&self, url: Url) -> Result<T, String> {
        let response = self.signed(self.agent.get(url.as_str())).call();
        self.read(response.map_err(|error| format!("{}: {error}", self.url))?)
    }

    fn post(&self, url: Url, media: &str, body: &[u8]) -> Result<String, String> {
        let unknown = |error| format!("{}: {error}; the journal says whether it was done", self.url);
        let response = self.signed(self.agent.post(url.as_str())).content_type(media).send(body);
        self.read::<Said>(response.map_err(unknown)?).map(|said| said.message)
    }

    fn read<T: DeserializeOwned>(&self, mut response: Response<Body>) -> Result<T, String> {
        let (status, body) = (response.status(), response.body_mut().with_config().limit(LARGEST_ANSWER).read_to_vec());
        let body = body.map_err(|error| format!("{}: {error}", self.url))?;
        let foreign = |_| format!("{}: the answer ({status}) is not that of an ADP console", self.url);
        if status.is_success() {
            return serde_json::from_slice(&body).map_err(foreign);
        }
        Err(serde_json::from_slice::<Said>(&body).map_err(foreign)?.message)
    }
}
