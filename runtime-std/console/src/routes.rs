//! The paths of the API.

use std::sync::Arc;
use std::time::Duration;

use adp_serve::api::{Command, Control, Query};
use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::rejection::QueryRejection;
use axum::extract::{self, Extension, Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Semaphore;

use crate::answer::{Answer, Refused, blocking, json};
use crate::fleet::{self, Fleet};
use crate::guard::{self, Guard, User};
use crate::stream::Streams;
use crate::{metrics, page};

/// The most bytes of a body, and the time that they may take.
type Limit = (usize, Duration);
const COMMAND: Limit = (4 << 20, Duration::from_secs(10));
pub const ARTEFACT: Limit = (128 << 20, Duration::from_secs(120));
const UPLOADS: usize = 4;

struct Shared {
    fleet: Fleet,
    streams: Streams,
    uploads: Semaphore,
}

type App = State<Arc<Shared>>;
type Parameters<T> = Result<extract::Query<T>, QueryRejection>;

pub fn router(control: Arc<dyn Control>, guard: Guard) -> Router {
    let (guard, streams) = (Arc::new(guard), Streams::new(control.clone()));
    Router::new()
        .route("/api/user", get(async |user: User| json(json!({ "name": user.name }))))
        .route("/api/fleet", get(overview))
        .route("/api/events", get(all_events))
        .route("/api/spacecraft/{name}", get(status))
        .route("/api/spacecraft/{name}/entries", get(entries))
        .route("/api/spacecraft/{name}/entries/{id}/plot", get(plot))
        .route("/api/spacecraft/{name}/events", get(events))
        .route("/api/spacecraft/{name}/commands", post(command))
        .route("/api/spacecraft/{name}/deploy", post(deploy))
        .route("/metrics", get(scrape))
        .route("/health", get(health))
        .route_layer(from_fn_with_state(guard.clone(), guard::tokens))
        .route("/health/live", get(async || json(json!({ "live": true }))))
        .merge(page::router())
        .fallback(async || Refused(StatusCode::NOT_FOUND, "there is no such path".into()))
        .method_not_allowed_fallback(async || Refused(StatusCode::METHOD_NOT_ALLOWED, "wrong method".into()))
        .layer(from_fn_with_state(guard, guard::sites))
        .with_state(Arc::new(Shared { fleet: Fleet::new(control), streams, uploads: Semaphore::new(UPLOADS) }))
}

async fn overview(State(app): App) -> Response {
    let survey = app.fleet.survey().await;
    json(survey.iter().map(|(name, status)| fleet::summary(name, status)).collect::<Vec<_>>())
}

async fn health(State(app): App) -> Response {
    let mut reasons = Vec::new();
    for (name, status) in app.fleet.survey().await.iter() {
        reasons.extend(fleet::reasons(status).iter().map(|reason| format!("{name}: {reason}")));
    }
    let code = if reasons.is_empty() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (code, json(json!({ "healthy": reasons.is_empty(), "reasons": reasons }))).into_response()
}

async fn scrape(State(app): App) -> Answer {
    let text = metrics::text(app.fleet.survey().await).map_err(Refused::unavailable)?;
    Ok(([(header::CONTENT_TYPE, metrics::TYPE)], text).into_response())
}

async fn status(State(app): App, Path(name): Path<String>) -> Answer {
    let status = app.fleet.status(&name).await?;
    blocking(move || Ok(json(status))).await
}

async fn entries(State(app): App, Path(name): Path<String>, query: Parameters<Query>) -> Answer {
    let query = query.map_err(Refused::bad)?;
    blocking(move || app.fleet.control.entries(&name, &query).map(json)).await
}

fn entry_id(text: &str) -> Result<i64, Refused> {
    text.parse().map_err(|_| Refused::bad(format_args!("{text:?} is not the id of an entry")))
}

async fn plot(State(app): App, Path((name, id)): Path<(String, String)>) -> Answer {
    let id = entry_id(&id)?;
    blocking(move || app.fleet.control.plot(&name, id).map(json)).await
}

async fn all_events(State(app): App, user: Option<Extension<User>>) -> Answer {
    app.streams.open(None, None, user.map(|user| user.0)).await
}

async fn events(State(app): App, Path(name): Path<String>, user: Option<Extension<User>>, head: HeaderMap) -> Answer {
    let after = head.get("last-event-id").map(|id| entry_id(&String::from_utf8_lossy(id.as_bytes()))).transpose()?;
    app.streams.open(Some(name), after, user.map(|user| user.0)).await
}

async fn command(State(app): App, Path(name): Path<String>, user: User, body: Body) -> Answer {
    let command = serde_json::from_slice(&read(body, COMMAND).await?);
    let command = command.map_err(|error| Refused::bad(format_args!("this is not a command: {error}")))?;
    carry_out(app, name, user, command).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Deployment {
    #[serde(default)]
    shadow: bool,
}

async fn deploy(
    State(app): App,
    Path(name): Path<String>,
    user: User,
    how: Parameters<Deployment>,
    body: Body,
) -> Answer {
    let shadow = how.map_err(Refused::bad)?.shadow;
    let busy = |_| Refused::unavailable(format_args!("{UPLOADS} deployments are under way; try again"));
    let _place = app.uploads.try_acquire().map_err(busy)?;
    carry_out(app.clone(), name, user, Command::Deploy { artefact: read(body, ARTEFACT).await?, shadow }).await
}

async fn carry_out(app: Arc<Shared>, name: String, user: User, command: Command) -> Answer {
    blocking(move || {
        let done = app.fleet.control.command(&name, &user.name, command);
        app.fleet.forget();
        done.map(|message| json(json!({ "message": message })))
    })
    .await
}

async fn read(body: Body, (most, time): Limit) -> Result<Vec<u8>, Refused> {
    let large = Refused(StatusCode::PAYLOAD_TOO_LARGE, format!("the body has more than {most} bytes"));
    if body.size_hint().lower() > most as u64 {
        return Err(large);
    }
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let all = async move {
        while let Some(chunk) = chunks.next().await {
            bytes.extend_from_slice(&chunk.map_err(Refused::bad)?);
            if bytes.len() > most {
                return Err(large);
            }
        }
        Ok(bytes)
    };
    let slow = |_| Refused(StatusCode::REQUEST_TIMEOUT, format!("the body took more than {} s", time.as_secs()));
    tokio::time::timeout(time, all).await.map_err(slow)?
}
