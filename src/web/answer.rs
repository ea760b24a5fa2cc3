//! What handlers answer with, and the one place where an error becomes a status.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::Markup;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::model::Error;
use crate::present::{self, Reply, Surface};

pub(super) type Answer<T = Html<String>> = Result<T, Problem>;

pub(super) fn html(markup: Markup) -> Html<String> {
    Html(markup.into_string())
}

/// What the script is told of a write. `server.js` describes each field.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Outcome {
    pub said: Option<String>,
    pub open: Option<String>,
    pub sheet: Option<String>,
    pub close: bool,
    pub base: Option<String>,
    pub edit: Option<String>,
}

impl Outcome {
    pub(super) fn saying(said: impl Into<String>) -> Self {
        Self {
            said: Some(said.into()),
            ..Self::default()
        }
    }
}

impl From<Reply> for Outcome {
    fn from(reply: Reply) -> Self {
        Self::saying(reply.to_string().trim_end())
    }
}

impl IntoResponse for Outcome {
    fn into_response(self) -> Response {
        Json(self).into_response()
    }
}

/// A request that was not carried out.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub status: StatusCode,
    pub why: String,
}

impl Problem {
    pub(super) fn new(status: StatusCode, why: impl Into<String>) -> Self {
        Self {
            status,
            why: why.into(),
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Invalid(_) => StatusCode::BAD_REQUEST,
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Refused(_) | Error::MovedOn { .. } | Error::Conflict(_) => StatusCode::CONFLICT,
            Error::Denied { .. } | Error::Unbound => StatusCode::FORBIDDEN,
            Error::Limited { .. } => StatusCode::TOO_MANY_REQUESTS,
            Error::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Error::Storage(_) | Error::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, present::refusal(&error, Surface::Web))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Outcome::saying(self.why)).into_response()
    }
}
