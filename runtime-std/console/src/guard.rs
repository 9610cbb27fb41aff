//! What every request must pass: its host, its origin and its token.

use std::net::IpAddr;
use std::sync::Arc;

use adp_serve::api::Refusal;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::Settings;
use crate::answer::{Answer, Refused, blocking};
use crate::tokens::Tokens;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];
/// A request with one of these may come from anywhere, though it arrives on loopback.
const PROXIED: [&str; 4] = ["forwarded", "x-forwarded-for", "x-real-ip", "via"];

pub struct Guard {
    hosts: Vec<String>,
    is_private: bool,
    tokens: Tokens,
}

/// Someone who has given a good token.
#[derive(Clone)]
pub struct User {
    pub name: String,
    token: String,
    tokens: Tokens,
}

impl User {
    /// For what outlasts a request.
    pub async fn is_revoked(&self) -> bool {
        !matches!(user(&self.tokens, &self.token).await, Ok(Some(_)))
    }
}

async fn user(tokens: &Tokens, token: &str) -> Result<Option<User>, Refused> {
    let (tokens, token) = (tokens.clone(), token.to_owned());
    // The cause has a path in it, and whoever asks is not known yet.
    let unreadable = |_| Refusal::Unavailable("the tokens cannot be read; `adpc token DIR` says why".into());
    blocking(move || Ok(tokens.owner(&token).map_err(unreadable)?.map(|name| User { name, token, tokens }))).await
}

impl<S: Sync> FromRequestParts<S> for User {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refused> {
        parts.extensions.get().cloned().ok_or_else(no_token)
    }
}

fn no_token() -> Refused {
    Refused(StatusCode::UNAUTHORIZED, "this needs a token, in the header `Authorization: Bearer TOKEN`".into())
}

fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Guard {
    pub fn new(settings: &Settings, listens_on: IpAddr, tokens: Tokens) -> Result<Self, String> {
        let is_name = |host: &str| {
            !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
        };
        if let Some(host) = settings.hosts.iter().find(|host| !is_name(host)) {
            return Err(format!("console.hosts: {host:?} is not a host's name, such as \"adp.example.org\""));
        }
        let is_private = settings.private || !settings.hosts.is_empty() || !listens_on.is_loopback();
        Ok(Self { hosts: settings.hosts.clone(), is_private, tokens })
    }

    fn is_listed(&self, name: &str) -> bool {
        self.hosts.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    fn check_site(&self, request: &Request) -> Result<(), Refused> {
        let (headers, forbidden) = (request.headers(), |why: &str| Err(Refused(StatusCode::FORBIDDEN, why.into())));
        let host = text(headers, "host").unwrap_or_default();
        // Another site can point its own name at this machine, but it cannot be an address. A tunnel changes the port.
        let is_own = |name: &str| {
            name.eq_ignore_ascii_case("localhost")
                || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || self.is_listed(name)
        };
        if host.contains('@') || !host.parse::<Authority>().is_ok_and(|host| is_own(host.host())) {
            return forbidden("the console is not known by this host name; `hosts` in [console] lists its names");
        }
        let is_same = |origin: &str| {
            origin.split_once("://").is_some_and(|(_, from)| from.eq_ignore_ascii_case(host) || self.is_listed(from))
        };
        let is_link = request.uri().path() == "/" && text(headers, "sec-fetch-dest") == Some("document");
        let is_foreign = !matches!(text(headers, "sec-fetch-site"), None | Some("same-origin" | "none"));
        if !text(headers, "origin").is_none_or(is_same) || is_foreign && !is_link {
            return forbidden("the console does not answer other sites");
        }
        Ok(())
    }
}

/// Around everything.
pub async fn sites(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.check_site(&request) {
        Ok(()) => next.run(request).await,
        Err(refused) => refused.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Around all that tells of a spacecraft or changes one. No body has been read yet.
pub async fn tokens(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Answer {
    let headers = request.headers();
    let bearer = text(headers, "authorization").and_then(|value| value.split_once(' '));
    if let Some((_, token)) = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        let wrong = || Refused(StatusCode::UNAUTHORIZED, "this token is wrong, or has been revoked".into());
        let user = user(&guard.tokens, token.trim()).await?.ok_or_else(wrong)?;
        request.extensions_mut().insert(user);
    } else if guard.is_private || !request.method().is_safe() || PROXIED.iter().any(|it| headers.contains_key(*it)) {
        return Err(no_token());
    }
    Ok(next.run(request).await)
}
