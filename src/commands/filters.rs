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
        } = filters;
        let (assignee, tag) = (agent.map(Assignee::Agent), label.map(Tag::Label));
        Self {
            board,
            status,
            priority,
            assignee,
            tag,
            search,
            include_archived,
        }
    }
}
