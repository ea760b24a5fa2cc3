//! Which cards a list holds.

use crate::model::{BoardId, Priority, Status};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// `None` is every board within reach.
    pub board: Option<BoardId>,
    pub status: Option<Status>,
    pub priority: Option<Priority>,
    pub assignee: Option<Assignee>,
    pub tag: Option<Tag>,
    /// The id of someone who made the card or follows it.
    pub person: Option<String>,
    /// Words that must all occur in the title, the labels or the notes; or the start of an id.
    pub search: Option<String>,
    pub include_archived: bool,
}

impl Filter {
    /// Every card of `board`, or of all boards, archived or not.
    pub fn everything(board: Option<BoardId>) -> Self {
        Self {
            board,
            include_archived: true,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assignee {
    Nobody,
    Agent(String),
}

impl Assignee {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Nobody => None,
            Self::Agent(name) => Some(name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tag {
    /// Letter case does not count.
    Label(String),
    Tenant(String),
    /// Has a parent that is not done.
    WaitingOnParent,
    /// In triage, and not yet marked as a candidate for decomposition.
    Untriaged,
    Queued,
    Repeating,
}
