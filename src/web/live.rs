//! Telling an open page that it is out of date. The message holds nothing: the page asks again, through the gate.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use futures_util::{StreamExt, stream};
use tokio::time::sleep;

use super::answer::Answer;
use super::visitor::Visitor;

/// The least time between two messages, so that a burst of changes costs a few updates.
const PACE: Duration = Duration::from_millis(200);
/// The most. Ages and findings change with the clock alone, and proxies close a silent connection.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

pub(super) async fn changes(visitor: Visitor) -> Answer<impl IntoResponse> {
    let watched = (
        visitor.shared.services.store.changes()?,
        visitor.dispatcher().activity(),
    );
    let later = stream::unfold(watched, |(mut commits, mut workers)| async {
        sleep(PACE).await;
        tokio::select! {
            Ok(()) = commits.changed() => {}
            Ok(()) = workers.changed() => {}
            () = sleep(LONGEST_SILENCE) => {}
        }
        Some(((), (commits, workers)))
    });
    let messages = stream::iter([()])
        .chain(later)
        .map(|()| Ok::<_, Infallible>(Event::default().data("changed")));
    let stream = Sse::new(messages.take_until(visitor.shared.stop.clone().cancelled_owned()));
    // Otherwise nginx holds the messages back until it has a buffer full.
    Ok(([("x-accel-buffering", "no")], stream))
}
