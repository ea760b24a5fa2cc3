//! What the board's page is narrowed to.

use super::paths;
use crate::model::{BoardId, Result, Status};
use crate::store::{Assignee, Filter, Tag};
use serde::Deserialize;

/// The agent filter's value for cards that have none. Names are trimmed, so no agent has this one.
pub(super) const NOBODY: &str = " ";

/// The filters, as their form sends them. A blank one is off.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Filters {
    pub board: String,
    pub search: String,
    pub priority: String,
    pub agent: String,
    pub label: String,
    pub archived: String,
}

impl Filters {
    /// `rest` under the page's address, with these filters and `more`.
    pub(super) fn address(&self, rest: &str, more: &[(&str, &str)]) -> String {
        let Self {
            board,
            search,
            priority,
            agent,
            label,
            archived,
        } = self;
        let own: [(&str, &str); 6] = [
            ("board", board),
            ("search", search),
            ("priority", priority),
            ("agent", agent),
            ("label", label),
            ("archived", archived),
        ];
        paths::with_query(rest, &[&own, more].concat())
    }

    pub(super) fn board(&self) -> Result<Option<BoardId>> {
        given(&self.board).map(str::parse).transpose()
    }

    /// Whether they leave out any of the board's cards.
    pub(super) fn narrow(&self) -> bool {
        [&self.search, &self.priority, &self.agent, &self.label]
            .iter()
            .any(|value| !value.is_empty())
    }

    pub(super) fn of_column(&self, status: Status) -> Result<Filter> {
        let tag = given(&self.label).map(|label| Tag::Label(label.to_owned()));
        let assignee = match self.agent.as_str() {
            NOBODY => Some(Assignee::Nobody),
            agent => given(agent).map(|agent| Assignee::Agent(agent.to_owned())),
        };
        Ok(Filter {
            board: self.board()?,
            status: Some(status),
            priority: given(&self.priority).map(str::parse).transpose()?,
            assignee,
            tag,
            person: None,
            search: given(&self.search).map(str::to_owned),
            include_archived: !self.archived.is_empty(),
        })
    }
}

/// A form's value, unless it was left blank.
pub(super) fn given(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty())
}
