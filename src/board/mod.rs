//! Each operation once, as a function over a transaction, for every surface to share.
//!
//! An operation that fails is rolled back whole by the store, so none undoes anything by hand. A card changes only
//! through a [`Draft`], which applies the guards and writes the events.

mod attempts;
mod boards;
mod changes;
mod claims;
mod context;
mod create;
mod dependencies;
mod diagnostics;
mod draft;
mod edit;
mod evidence;
mod fields;
mod lifecycle;
mod metadata;
mod notifications;
mod outcomes;
mod pass;
mod placing;
mod planning;
mod recovery;
mod removal;

pub use boards::{BoardFields, Stats, archive_board, delete_board, list_boards, stats, upsert_board};
pub use claims::{ClaimRequest, DEFAULT_CLAIM_SECONDS, Heartbeat, Release, claim, heartbeat, release};
pub use context::worker_context;
pub use create::{capture_session, create};
pub use dependencies::{MAX_DEPENDENCIES, link, link_dependency, settle};
pub use diagnostics::{Diagnosis, Findings, diagnose, refresh_diagnostics};
pub use draft::Draft;
pub use edit::{Bulk, Move, Target, archive, bulk, move_card, update};
pub use evidence::{
    MAX_ATTACHMENT_BYTES, NewAttachment, add_artifact, add_attachment, add_proof, add_proof_with_artifact, comment,
    delete_attachment, worker_log,
};
pub use fields::CardFields;
pub use lifecycle::{SessionReport, cards_behind, check_open_to_manual_work, follow_session, link_for_manual_work};
pub use notifications::{
    Feed, FeedRequest, NewSubscription, advance_notifications, notification_events, subscribe, unsubscribe,
};
pub use outcomes::{Completion, Reason, Violation, block, complete, protocol_violation};
pub use pass::{DataPass, data_pass, dispatchable_boards, next_pass_at};
pub use placing::place;
pub use planning::{Decomposed, Decomposition, decompose, specify};
pub use recovery::{Promotion, Reassignment, Reclaim, promote, reassign, reclaim, unblock};
pub use removal::{Deletion, ReferenceUpdate, delete};
