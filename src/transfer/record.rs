//! The things that an import brings, whatever they were read from, and their names in an export.

use crate::model::{Board, BoardId, Card, CardId, CardView, Subscription, names};
use crate::store::{AttemptOutput, BoundChannel, Follower, Usage};

/// The key that marks our own export, and the newest version of it.
pub(super) const FORMAT_KEY: &str = "workboardExport";
pub(super) const FORMAT: u64 = 2;

names! {
    /// The lists of an export, in the order that it writes them.
    pub(super) enum Section("list") {
        Boards = "boards",
        Cards = "cards",
        Attachments = "attachments",
        Transcripts = "transcripts",
        Followers = "followers",
        Subscriptions = "subscriptions",
        Bindings = "bindings",
        PausedBoards = "pausedBoards",
        Usage = "usage",
    }
}

/// A source yields its cards before anything that belongs to a card.
pub(super) enum Record {
    Board(Box<Board>),
    Card(Box<CardView>),
    Content(Content),
    AttemptOutput(AttemptOutput),
    Follower(Follower),
    Subscription(Box<Subscription>),
    Binding(BoundChannel),
    Pause(BoardId),
    Usage(Usage),
}

/// The bytes of an attachment.
pub(super) struct Content {
    pub(super) attachment: String,
    pub(super) card: CardId,
    pub(super) bytes: Vec<u8>,
}

impl Record {
    /// Roughly how much memory it holds.
    pub(super) fn bytes(&self) -> usize {
        const TYPICAL: usize = 1024;
        TYPICAL
            + match self {
                Self::Card(view) => {
                    let history = &view.history;
                    let entries = view.events.len() + history.comments.len() + history.worker_logs.len();
                    entries * TYPICAL + view.card.notes.as_ref().map_or(0, String::len)
                }
                Self::Content(content) => content.bytes.len(),
                Self::AttemptOutput(output) => {
                    output.transcript.len()
                        + output
                            .diff
                            .iter()
                            .chain(&output.new_diff)
                            .map(String::len)
                            .sum::<usize>()
                }
                _ => 0,
            }
    }
}

/// Removes the fields that grant authority. Anyone can edit a file, so they are neither exported nor imported.
pub(super) fn strip_authority(card: &mut Card) {
    card.metadata.automation.workspace_access = None;
    card.metadata.approval.take_if(|approval| approval.is_queued());
    if let Some(claim) = &mut card.metadata.claim {
        claim.supervised = false;
    }
}
