//! Answers in JSON, and calls to the service that keep off the thread of the connections.

use adp_serve::api::Refusal;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

pub type Answer = Result<Response, Refused>;

/// A status, and why for people.
#[derive(Clone, Debug)]
pub struct Refused(pub StatusCode, pub String);

impl Refused {
    pub fn bad(why: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, why.to_string())
    }

    pub fn unavailable(why: impl ToString) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, why.to_string())
    }
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NotFound(why) => Self(StatusCode::NOT_FOUND, why),
            Refusal::Invalid(why) => Self(StatusCode::CONFLICT, why),
            Refusal::Unavailable(why) => Self::unavailable(why),
        }
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let mut response = (self.0, json(json!({ "error": self.1 }))).into_response();
        if self.0 == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub fn json(value: impl Serialize) -> Response {
    axum::Json(value).into_response()
}

/// Does work that may wait.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refused> {
    let failed = |_| Refused(StatusCode::INTERNAL_SERVER_ERROR, "the service failed while it answered".into());
    Ok(tokio::task::spawn_blocking(work).await.map_err(failed)??)
}
