//! The wording that several surfaces share. Lower layers give typed reasons, and these turn them into sentences.

mod advice;
mod changes;
mod dispatch;
mod entries;
mod many;
mod queue;
mod reply;
mod requests;
mod row;
mod talking;
mod templates;
mod units;
mod work;

pub(crate) use advice::{Surface, lines_to_serve, next_step, refusal, require_started, why_not_started};
pub(crate) use changes::{add_start, changed, excerpt, stop_reply, whereabouts};
pub(crate) use dispatch::{CARDS_NAMED, dispatch_reply};
pub(crate) use entries::{
    PROOF_HEADING, artifact_blocks, aside, attachment_blocks, attempt_blocks, attempt_facts, attempt_state,
    branch_line, by, comment_blocks, event_line, frozen_commit, last_words, link_blocks, log_blocks, outcome,
    outcome_blocks, proof_age, proof_blocks,
};
pub(crate) use many::{add_rows, add_unstarted, started_many};
pub(crate) use queue::{every, queued, resting, standing, steps, total_cost, waiting};
pub use reply::{About, Block, Form, Reply, Span, Tone};
pub(crate) use reply::{
    Button, ButtonStyle, Field, File, Line, markdown, printable, printable_line, with_hidden_shown,
};
pub(crate) use requests::{allowance_list, allowed, decided, holder, lasting_label, withdrawn};
pub(crate) use row::{action_label, card_row, short_id, status_heading};
pub(crate) use talking::{add_files, effect, said};
pub use templates::template;
pub(crate) use units::{counted, duration, grouped, total_cards, usd};
pub(crate) use work::{approved, file_line, findings, has_not_landed, landing, nothing_landed, on_approval};
