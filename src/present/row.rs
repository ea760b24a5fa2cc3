//! A card in one line.

use super::reply::Line;
use crate::actions::Action;
use crate::model::{CardId, Priority, Status, Summary, shorten};

/// Agent and board names are a hint in a row; `show` has them whole.
const NAME_CHARS: usize = 24;

pub(crate) fn short_id(id: &CardId) -> Line {
    Line::new().code(id.short().to_owned())
}

/// The id and title, then only what sets the card apart. The column is left to a heading above.
pub(crate) fn card_row(card: &Summary, with_board: bool) -> Line {
    let mut row = short_id(&card.id).text(format!(" {}", card.title));
    match card.priority {
        Priority::Normal => {}
        Priority::Low => row = row.text(" · low"),
        raised => row = row.text(" · ").strong(raised.as_str()),
    }
    if let Some(agent) = &card.agent_id {
        row = row.text(format!(" · {}", shorten(agent, NAME_CHARS)));
    }
    if with_board && !card.board.is_default() {
        row = row.text(format!(" · on {}", shorten(card.board.as_str(), NAME_CHARS)));
    }
    if card.open_parents > 0 {
        row = row.text(" · waits for a parent");
    }
    if card.is_landing {
        row = row.text(" · landing");
    }
    if card.archived { row.text(" · archived") } else { row }
}

pub(crate) fn status_heading(status: Status) -> &'static str {
    match status {
        Status::Triage => "Triage",
        Status::Backlog => "Backlog",
        Status::Todo => "Todo",
        Status::Scheduled => "Scheduled",
        Status::Ready => "Ready",
        Status::Running => "Running",
        Status::Review => "Review",
        Status::Blocked => "Blocked",
        Status::Done => "Done",
    }
}

pub(crate) fn action_label(action: Action) -> &'static str {
    match action {
        Action::Start => "Start",
        Action::Stop => "Stop",
        Action::Approve => "Approve",
        Action::Answer => "Answer",
        Action::RequestChanges => "Request changes",
        Action::Retry => "Retry",
    }
}
