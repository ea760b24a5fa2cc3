//! What a list is narrowed to.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{BoardId, Priority, Status};
use crate::store::{Assignee, Filter, Tag};

/// What a list was asked for. The names are short because this travels in its paging buttons.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ListFilters {
    #[serde(rename = "b")]
    pub board: Option<BoardId>,
    #[serde(rename = "s")]
    pub status: Option<Status>,
    #[serde(rename = "p")]
    pub priority: Option<Priority>,
    #[serde(rename = "a")]
    pub agent: Option<String>,
    #[serde(rename = "l")]
    pub label: Option<String>,
    #[serde(rename = "q")]
    pub search: Option<String>,
    #[serde(rename = "x", default, skip_serializing_if = "std::ops::Not::not")]
    pub include_archived: bool,
    /// The id of whoever asked for their own cards.
    #[serde(rename = "m")]
    pub person: Option<String>,
    #[serde(rename = "o")]
    pub only: Option<Only>,
}

/// Cards that are in some state, whatever their column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Only {
    #[serde(rename = "q")]
    Queued,
    #[serde(rename = "r")]
    Repeating,
    /// This is `diagnostics`, and no other filter but the board applies.
    #[serde(rename = "f")]
    WithFindings,
}

impl From<ListFilters> for Filter {
    fn from(filters: ListFilters) -> Self {
        let ListFilters {
            board,
            status,
            priority,
            agent,
            label,
            search,
            include_archived,
            person,
            only,
        } = filters;
        let tag = match only {
            Some(Only::Queued) => Some(Tag::Queued),
            Some(Only::Repeating) => Some(Tag::Repeating),
            Some(Only::WithFindings) | None => label.map(Tag::Label),
        };
        let assignee = agent.map(Assignee::Agent);
        Self {
            board,
            status,
            priority,
            assignee,
            tag,
            person,
            search,
            include_archived,
        }
    }
}
