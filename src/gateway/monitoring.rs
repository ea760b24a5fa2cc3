//! `/healthz` for anyone, and Prometheus `/metrics` for a reader.

use std::fmt;
use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};

use super::connections::Peer;
use super::guards::forbidden;
use super::shared::{Services, Shared};
use crate::auth::Sender;
use crate::metrics::{self, describe};
use crate::model::{Access, BoardId, Counts, Error, Result, Status};
use crate::store::Filter;

/// Says only whether the database can be read.
pub(super) async fn health(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    let Services { store, gate, .. } = &shared.services;
    match store.read(&gate.system(), |tx| tx.last_event()) {
        Ok(_) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database cannot be read\n"),
    }
}

pub(super) async fn metrics(
    State(shared): State<Arc<Shared>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Response {
    let client = match shared.authenticate_bearer(&peer, &headers) {
        Ok(client) => client,
        Err(refusal) => return refusal.into_response(),
    };
    match Gauges::read(&shared.services, &Sender::Client(client)) {
        Ok(gauges) => {
            let text = format!("{gauges}{}", metrics::requests());
            ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
        }
        Err(Error::Denied { message, .. }) => forbidden(&message),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, error.to_string()).into_response(),
    }
}

struct Gauges {
    boards: Vec<(BoardId, Counts)>,
    workers: usize,
}

impl Gauges {
    fn read(services: &Services, sender: &Sender) -> Result<Self> {
        let grant = services.gate.admit(sender, Access::Read)?;
        let boards = services.store.read(&grant, |tx| {
            let count = |board: BoardId| {
                Ok((
                    board.clone(),
                    tx.counts(&Filter {
                        board: Some(board),
                        ..Filter::default()
                    })?,
                ))
            };
            tx.board_ids(None)?.into_iter().map(count).collect()
        })?;
        Ok(Self {
            boards,
            workers: services.dispatcher.running(&grant).len(),
        })
    }
}

impl fmt::Display for Gauges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(f, "workboard_cards", "gauge", "Cards that are not archived.")?;
        for (board, counts) in &self.boards {
            for &status in Status::ALL {
                // A board's name holds nothing that a label would have to escape.
                writeln!(
                    f,
                    r#"workboard_cards{{board="{board}",status="{status}"}} {}"#,
                    counts.of(status)
                )?;
            }
        }
        describe(
            f,
            "workboard_workers_running",
            "gauge",
            "Workers that this process is supervising.",
        )?;
        writeln!(f, "workboard_workers_running {}", self.workers)
    }
}
