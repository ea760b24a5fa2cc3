//! Each operation once, as a function over a transaction, for every surface to share.
//!
//! An operation that fails is rolled back whole by the store, so none undoes anything by hand. A card changes only
//! through a `Draft`, which applies the guards and writes the events. Only this module has one, so only this module
//! changes a status.

mod approvals;
mod attempts;
mod boards;
mod changes;
mod claims;
mod consequences;
mod context;
mod create;
mod dependencies;
mod diagnostics;
mod draft;
mod edit;
mod evidence;
mod fields;
mod files;
mod late_comments;
mod lifecycle;
mod lineage;
mod made;
mod metadata;
mod notifications;
mod outcomes;
mod pass;
mod phases;
mod placing;
mod planning;
mod queue;
mod recovery;
mod removal;
mod repeats;
mod settling;
mod steps;

pub(crate) use approvals::{approve, drop_landing, end_landing, mark_landing, send_back, withdraw_approval};
pub(crate) use boards::delete_board;
pub use boards::{archive_board, list_boards, stats, upsert_board};
pub use claims::{claim, heartbeat, release};
pub use context::worker_context;
pub(crate) use context::{comments_section, worker_news};
pub use create::{capture_session, create};
pub(crate) use dependencies::unlink_dependency;
pub use dependencies::{MAX_DEPENDENCIES, link, link_dependency};
pub use diagnostics::{Diagnosis, diagnose, refresh_diagnostics};
pub(crate) use edit::{Bulk, update_and_reschedule};
pub use edit::{Target, archive, bulk, move_card, update};
pub use evidence::{MAX_ATTACHMENT_BYTES, add_artifact, add_attachment, add_proof, comment, worker_log};
pub(crate) use evidence::{add_proof_with_artifact, delete_attachment};
pub use fields::CardFields;
pub(crate) use files::{Copies, attach_copies};
pub use files::{attach, comment_with_files};
pub use lifecycle::{SessionReport, cards_behind, follow_session};
pub(crate) use lifecycle::{check_open_to_manual_work, link_for_manual_work};
pub(crate) use made::{awaits_approval_of, unfinished_steps, waiting_made_by, waiting_steps};
pub(crate) use notifications::unsubscribe;
pub use notifications::{FeedRequest, advance_notifications, notification_events, subscribe};
pub use outcomes::{block, complete, protocol_violation};
pub use pass::{DataPass, data_pass, next_pass_at};
pub(crate) use pass::{Sweep, next_sweep_at, sweep};
pub(crate) use phases::{
    Assignment, Begun, Prepared, accept_launch, begin_attempt, is_held_by, log_for_attempt, needs_renewal, renew_claim,
    revoke_key, start_work,
};
pub use placing::place;
pub(crate) use planning::Decomposed;
pub use planning::{decompose, specify};
pub(crate) use queue::{Turn, announce, dequeue, enqueue};
pub(crate) use recovery::{Reclaim, block_imported_work, make_ready_again, stop};
pub use recovery::{promote, reassign, reclaim, unblock};
pub use removal::{Deletion, delete};
pub(crate) use repeats::{end_repeat, unfinished_before};
pub(crate) use settling::{Findings, Frozen, Rejection, freeze_attempt, settle_attempt, start_check};
