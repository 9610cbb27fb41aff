//! The ways to one Yamcs: requests, and its WebSocket.

use std::io::{Read, Write};
use std::sync::Arc;

use base64::Engine;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value as Json;
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{HandshakeError, WebSocket};
use ureq::Agent;
use ureq::http::{HeaderValue, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::outlet::WAKE;
use crate::server::{Login, Server};
use crate::tcp::{PATIENCE, dial};

/// The most bytes in a message or a reply.
const MAX_BYTES: usize = 32 << 20;

pub trait Stream: Read + Write {}

impl<S: Read + Write> Stream for S {}

pub type Socket = WebSocket<Box<dyn Stream>>;

/// Why a request came to nothing.
pub struct Failure {
    pub cause: String,
    /// Whether the server has refused it, and would do so again.
    pub is_final: bool,
}

#[derive(Clone)]
pub struct Http {
    server: Server,
    agent: Agent,
    tls: Option<Arc<ClientConfig>>,
}

impl Http {
    pub fn new(server: &Server) -> Result<Self, String> {
        #[allow(deprecated, reason = "the other provider is a large C library")]
        let (roots, ring) = (server.roots()?, Arc::new(rustls::crypto::ring::default_provider()));
        let trusted: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(ring.clone());
        let config = Agent::config_builder().tls_config(tls.root_certs(RootCerts::new_with_certs(&trusted)).build());
        let config = config.http_status_as_error(false).max_redirects(0).proxy(None).timeout_global(Some(2 * PATIENCE));
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots);
        let tls = ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions();
        let tls = tls.map_err(|error| error.to_string())?.with_root_certificates(store).with_no_client_auth();
        Ok(Self { server: server.clone(), agent: config.build().into(), tls: server.is_tls.then(|| tls.into()) })
    }

    fn url(&self, scheme: &str, path: &str) -> String {
        format!("{scheme}{}://{}/api/{path}", if self.server.is_tls { "s" } else { "" }, self.server.place())
    }

    fn sign<T>(&self, request: &mut Request<T>) -> Result<(), String> {
        let text = match self.server.login()? {
            Some(Login::Password(user, password)) => {
                format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{user}:{password}")))
            }
            Some(Login::Token(token)) => format!("Bearer {token}"),
            None => return Ok(()),
        };
        let mut value = HeaderValue::try_from(text).map_err(|_| "the token is not one line of text")?;
        value.set_sensitive(true);
        request.headers_mut().insert("authorization", value);
        Ok(())
    }

    /// Posts a body, or without one gets.
    pub fn request(&self, path: &str, body: Option<&Json>) -> Result<Json, Failure> {
        let passing = |cause: String| Failure { cause, is_final: false };
        let request = Request::builder().uri(self.url("http", path)).header("content-type", "application/json");
        let mut request = request.body(()).map_err(|error| passing(error.to_string()))?;
        self.sign(&mut request).map_err(passing)?;
        let reply = match body {
            Some(body) => {
                *request.method_mut() = ureq::http::Method::POST;
                self.agent.run(request.map(|()| body.to_string()))
            }
            None => self.agent.run(request),
        };
        let mut reply = reply.map_err(|error| passing(format!("cannot connect: {error}")))?;
        let (status, text) = (reply.status(), reply.body_mut().with_config().limit(MAX_BYTES as u64).read_to_vec());
        let json = serde_json::from_slice::<Json>(&text.map_err(|error| passing(error.to_string()))?);
        if status.is_success() {
            return json.map_err(|error| passing(format!("the answer is not Yamcs's JSON: {error}")));
        }
        let cause = format!("Yamcs answered {status}{}", words(&json.unwrap_or_default()));
        Err(Failure { cause, is_final: status.is_client_error() && ![401, 404, 408, 429].contains(&status.as_u16()) })
    }

    /// A socket whose reads time out soon.
    pub fn socket(&self) -> Result<Socket, String> {
        let failed = |error: std::io::Error| format!("cannot connect: {error}");
        let mut request = self.url("ws", "websocket").into_client_request().map_err(|error| error.to_string())?;
        request.headers_mut().insert("sec-websocket-protocol", HeaderValue::from_static("json"));
        self.sign(&mut request)?;
        let tcp = dial(&self.server.place()).map_err(failed)?;
        let same = tcp.try_clone().map_err(failed)?;
        tcp.set_read_timeout(Some(PATIENCE)).and_then(|()| tcp.set_write_timeout(Some(PATIENCE))).map_err(failed)?;
        let stream: Box<dyn Stream> = match &self.tls {
            Some(tls) => {
                let name = ServerName::try_from(self.server.host.trim_matches(['[', ']']).to_owned());
                let session = ClientConnection::new(tls.clone(), name.map_err(|error| error.to_string())?);
                Box::new(StreamOwned::new(session.map_err(|error| error.to_string())?, tcp))
            }
            None => Box::new(tcp),
        };
        let config = WebSocketConfig::default().max_message_size(Some(MAX_BYTES)).max_frame_size(Some(MAX_BYTES));
        match tungstenite::client::client_with_config(request, stream, Some(config)) {
            Ok((socket, _)) => same.set_read_timeout(Some(WAKE)).map(|()| socket).map_err(failed),
            Err(HandshakeError::Failure(tungstenite::Error::Http(reply))) => {
                Err(format!("Yamcs answered {}", reply.status()))
            }
            Err(HandshakeError::Failure(error)) => Err(format!("cannot connect: {error}")),
            Err(HandshakeError::Interrupted(_)) => Err("cannot connect: the server does not answer".into()),
        }
    }
}

/// The start of what an exception says, after a colon.
pub fn words(exception: &Json) -> String {
    exception["msg"].as_str().map_or(String::new(), |text| format!(": {:.200}", text.replace(char::is_control, " ")))
}
