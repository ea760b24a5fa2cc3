//! Telling an open page whether it is out of date. The page asks again and again, so it also learns of a lost
//! connection, and needs nothing of a proxy.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use axum::extract::Query;
use serde::Deserialize;
use tokio::time::sleep;

use super::answer::Answer;
use super::visitor::Visitor;
use crate::model::{Access, Millis, SECOND};

/// The page takes a few seconds of silence for a lost connection.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// For this long after an admin's page has asked, a worker's request waits for an answer even with no chat to ask in.
const ATTENDED: Duration = Duration::from_secs(30);
/// Ages and findings change with the clock alone.
const TICK: Millis = 30 * SECOND;

#[derive(Deserialize)]
pub(super) struct Known {
    since: Option<String>,
}

/// A stamp that differs whenever the page might. If it is still `since`, the answer waits a moment for a change.
pub(super) async fn changes(visitor: Visitor, Query(Known { since }): Query<Known>) -> Answer<String> {
    if visitor.grant.allows(Access::Admin) {
        let attendance = visitor.dispatcher().attend();
        tokio::spawn(async move {
            sleep(ATTENDED).await;
            drop(attendance);
        });
    }
    let (mut commits, mut workers) = (
        visitor.shared.services.store.changes()?,
        visitor.dispatcher().activity(),
    );
    let revision = *commits.borrow_and_update();
    if since == Some(stamp(&visitor, revision)) {
        tokio::select! {
            Ok(()) = commits.changed() => {}
            Ok(()) = workers.changed() => {}
            () = visitor.shared.stop.cancelled() => {}
            () = sleep(LONGEST_WAIT) => {}
        }
    }
    let revision = *commits.borrow();
    Ok(stamp(&visitor, revision))
}

fn stamp(visitor: &Visitor, revision: u64) -> String {
    let mut hasher = DefaultHasher::new();
    (
        &visitor.shared.boot_id,
        &visitor.grant.actor().id,
        revision,
        visitor.now() / TICK,
    )
        .hash(&mut hasher);
    for worker in visitor.dispatcher().running(&visitor.grant) {
        (worker.last_step, worker.last_message).hash(&mut hasher);
    }
    for request in visitor.dispatcher().requests(&visitor.grant) {
        request.id.hash(&mut hasher);
    }
    format!("{:x}", hasher.finish())
}
