//! A request with every value checked and every card found, whichever way it was made.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::buttons::Shown;
use super::verbs::VerbSpec;
use crate::board::CardFields;
use crate::dispatch::PassOptions;
use crate::model::{BoardId, CardId, ChatId, Error, Note, Priority, Status};
use crate::store::{Assignee, Cursor, Filter, Tag};

pub(super) enum Command {
    List {
        filters: ListFilters,
        cursor: Option<Cursor>,
        room: Room,
    },
    Show {
        card: CardId,
        part: usize,
        room: Room,
    },
    ShowAll {
        card: CardId,
        room: Room,
    },
    Status,
    Diagnostics(Option<BoardId>),
    Follow {
        card: CardId,
        person: ChatId,
        following: bool,
    },
    Help(Option<&'static VerbSpec>),
    Create {
        fields: Box<CardFields>,
        run: bool,
    },
    Edit {
        card: CardId,
        fields: Box<CardFields>,
        after: Option<CardId>,
    },
    Move {
        card: CardId,
        status: Status,
    },
    Approve {
        card: CardId,
        shown: Shown,
    },
    Comment {
        card: CardId,
        text: Note,
    },
    Archive {
        card: CardId,
        archived: bool,
    },
    Dispatch(PassOptions),
    Start {
        card: CardId,
        agent: Option<String>,
    },
    /// With `run`, only while that is the card's latest run. So too for `Retry`.
    Stop {
        card: CardId,
        run: Option<String>,
    },
    Retry {
        card: CardId,
        note: Option<Note>,
        run: Option<String>,
    },
    Log {
        card: CardId,
        room: Room,
    },
    Pause(BoardId),
    Resume(BoardId),
    Decide {
        request: String,
        allow: bool,
    },
    LiveBoard,
    Bind {
        channel: ChatId,
        board: BoardId,
    },
    Unbind(ChatId),
    /// A refusal that only the sender may see, since it could say something of a board.
    Refuse(Error),
}

/// How much a reply may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Room {
    /// One chat message, with buttons and files for the rest.
    Message,
    Unlimited,
}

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
