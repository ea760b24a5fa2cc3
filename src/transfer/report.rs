//! What an import brought, and what it skipped or changed on the way.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

use serde::Serialize;

use crate::model::{BoardId, names, shorten};
use crate::store::BoundChannel;

/// A report must stay small, whatever the source holds. Beyond this many of a kind it only counts.
const MOST_NAMED: usize = 1000;
const LONGEST_ITEM: usize = 400;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub dry_run: bool,
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    pub brought: BTreeMap<Kind, Outcomes>,
    /// The channels that can now read a board.
    pub bindings: Vec<BoundChannel>,
    pub paused: Vec<BoardId>,
    pub skipped: BTreeMap<Skip, Skipped>,
}

names! {
    pub enum Kind("kind") {
        Cards = "cards",
        Boards = "boards",
        Attachments = "attachments",
        Subscriptions = "subscriptions",
        Transcripts = "transcripts",
        Followers = "followers",
        Usage = "usage",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcomes {
    pub added: u64,
    pub updated: u64,
    pub already_here: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Added,
    Updated,
    AlreadyHere,
}

names! {
    /// Why something did not arrive as it was.
    pub enum Skip("reason") {
        Unreadable = "unreadable",
        ChangedHere = "changedHere",
        DeletedHere = "deletedHere",
        Repeated = "repeated",
        Expired = "expired",
        Unattached = "unattached",
        Unknown = "unknown",
        BadValue = "badValue",
        Adjusted = "adjusted",
        Doubtful = "doubtful",
        NoBytes = "noBytes",
        NoParent = "noParent",
        Cycle = "cycle",
        Claim = "claim",
        Workspace = "workspace",
    }
}

impl Skip {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Unreadable => "Skipped, because they cannot be read",
            Self::ChangedHere => "Skipped, because they have changed here",
            Self::DeletedHere => "Skipped, because the card was deleted here; --restore-deleted brings it back",
            Self::Repeated => "Skipped, because a card with the same id came earlier",
            Self::Expired => "Skipped, because they have expired",
            Self::Unattached => "Skipped, because they belong to no card",
            Self::Unknown => "Skipped, because this release does not know them",
            Self::BadValue => "Left out, because the value is not valid",
            Self::Adjusted => "Changed to fit",
            Self::Doubtful => "Kept as they are, though they look wrong",
            Self::NoBytes => "Attachments without their bytes; importing OpenClaw's workboard.sqlite adds them",
            Self::NoParent => "Links that hold nothing back, because the parent is missing",
            Self::Cycle => "Links that hold nothing back, because the cards would wait for each other",
            Self::Claim => "Claims whose keys do not work here",
            Self::Workspace => "Paths that are used only if they lie inside the agent's workspace",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub count: u64,
    /// The first of them. They quote the source, so they are users' text.
    pub items: Vec<String>,
}

impl Report {
    pub(super) fn count(&mut self, kind: Kind, outcome: Outcome) {
        let outcomes = self.brought.entry(kind).or_default();
        *match outcome {
            Outcome::Added => &mut outcomes.added,
            Outcome::Updated => &mut outcomes.updated,
            Outcome::AlreadyHere => &mut outcomes.already_here,
        } += 1;
    }

    pub(super) fn skip(&mut self, why: Skip, what: impl Display) {
        let skipped = self.skipped.entry(why).or_default();
        skipped.count += 1;
        if skipped.items.len() < MOST_NAMED {
            skipped
                .items
                .push(shorten(&what.to_string(), LONGEST_ITEM).into_owned());
        }
    }

    /// Adds what was skipped before it reached the board.
    pub(super) fn absorb(&mut self, reading: Self) {
        for (why, Skipped { count, items }) in reading.skipped {
            let skipped = self.skipped.entry(why).or_default();
            skipped.count += count;
            skipped.items.extend(items);
        }
    }
}
