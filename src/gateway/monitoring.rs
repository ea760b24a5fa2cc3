//! `/healthz` for anyone, and Prometheus `/metrics` and `/platforms` for a reader.

use std::fmt;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};

use super::connections::Peer;
use super::guards::forbidden;
use super::shared::{Services, Shared};
use crate::auth::{Grant, Sender};
use crate::health;
use crate::metrics::{self, describe};
use crate::model::{Access, BoardId, Counts, Error, Result, Status};
use crate::store::Filter;

pub(super) const PLATFORMS_PATH: &str = "/platforms";

/// Anyone may ask, so it gives each platform's state and never the reason.
pub(super) async fn health(State(shared): State<Arc<Shared>>) -> (StatusCode, String) {
    let Services { store, gate, .. } = &shared.services;
    let platforms = health::platforms();
    let (status, verdict) = match store.read(&gate.system(), |tx| tx.last_event()) {
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database cannot be read"),
        Ok(_) if platforms.are_all_failing() => (StatusCode::SERVICE_UNAVAILABLE, "no chat platform is connected"),
        Ok(_) => (StatusCode::OK, "ok"),
    };
    let states = platforms
        .0
        .iter()
        .map(|it| format!("{}: {}\n", it.name, it.state.word()));
    (status, format!("{verdict}\n{}", String::from_iter(states)))
}

/// Each platform's state with its reason, for `doctor`.
pub(super) async fn platforms(
    State(shared): State<Arc<Shared>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Response {
    for_reader(&shared, &peer, &headers, |_| Ok(Json(health::platforms())))
}

pub(super) async fn metrics(
    State(shared): State<Arc<Shared>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Response {
    for_reader(&shared, &peer, &headers, |grant| {
        let gauges = Gauges::read(&shared.services, grant)?;
        let text = format!("{gauges}{}{}", health::platforms(), metrics::requests());
        Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
    })
}

fn for_reader<T: IntoResponse>(
    shared: &Shared,
    peer: &Peer,
    headers: &HeaderMap,
    read: impl FnOnce(&Grant) -> Result<T>,
) -> Response {
    let client = match shared.authenticate_bearer(peer, headers) {
        Ok(client) => client,
        Err(refusal) => return refusal.into_response(),
    };
    let grant = shared.services.gate.admit(&Sender::Client(client), Access::Read);
    match grant.and_then(|grant| read(&grant)) {
        Ok(answer) => answer.into_response(),
        Err(Error::Denied { message, .. }) => forbidden(&message),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, error.to_string()).into_response(),
    }
}

struct Gauges {
    boards: Vec<(BoardId, Counts)>,
    workers: usize,
}

impl Gauges {
    fn read(services: &Services, grant: &Grant) -> Result<Self> {
        let boards = services.store.read(grant, |tx| {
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
            workers: services.dispatcher.running(grant).len(),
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
