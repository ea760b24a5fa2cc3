//! Making every write safe to send again.
//!
//! The script names each write, and the store keeps that name as a receipt in the write's own transaction. A repeat is
//! given the first answer, which is in memory. If that has gone, the receipt still keeps it from being done twice.

use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::response::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, RequestPartsExt};

use super::answer::{Answer, Outcome, Problem};
use super::visitor::{Visitor, WRITE_HEADER};
use crate::gateway::{Recent, Shared};
use crate::model::Error;

/// An edit carries the longest card three times, at up to twelve encoded bytes a character.
pub(super) const LARGEST_FORM: usize = 256 * 1024;

/// Numbers the sendings of a write, which may differ. The answer names the one that was carried out.
const SENDING_HEADER: &str = "workboard-sending";

pub(super) type Answers = Arc<Recent<(Parts, Bytes)>>;

pub(super) async fn carry_out(
    Extension(shared): Extension<Arc<Shared>>,
    Extension(answers): Extension<Answers>,
    request: Request,
    next: Next,
) -> Answer<Response> {
    if request.method().is_safe() {
        return Ok(next.run(request).await);
    }
    let (mut head, body) = request.into_parts();
    let visitor: Visitor = head.extract_with_state(&shared).await?;
    let Some(receipt) = visitor.grant.receipt() else {
        return Err(Error::invalid(format!("A write needs a {WRITE_HEADER} header.")).into());
    };
    // Read first, so that a request that was cut short leaves no answer for its repeat.
    let body = to_bytes(body, LARGEST_FORM).await.map_err(|_| {
        let why = "That is too long to send. Attach it as a file.";
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, why)
    })?;
    let (answer, request) = (answers.answer_to(&receipt.key), Request::from_parts(head, body.into()));
    // In a task of its own, so that a lost connection cannot stop it halfway.
    let task = shared.tasks.spawn(async move {
        let first = async || {
            let response = match visitor.read(|tx| tx.is_repeated()) {
                Ok(true) => Outcome::saying("That had been done already.").into_response(),
                Ok(false) => {
                    let sending = request.headers().get(SENDING_HEADER).cloned();
                    (
                        sending.map(|number| [(SENDING_HEADER, number)]),
                        next.run(request).await,
                    )
                        .into_response()
                }
                Err(error) => Problem::from(error).into_response(),
            };
            let (head, body) = response.into_parts();
            (head, to_bytes(body, usize::MAX).await.unwrap_or_default())
        };
        let (head, body) = answer.get_or_init(first).await.clone();
        Response::from_parts(head, Body::from(body))
    });
    Ok(task.await.map_err(Error::internal)?)
}
