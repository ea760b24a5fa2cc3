//! A request with every value checked and every card found, whichever way it was made.

use super::buttons::ChangesView;
use super::filters::ListFilters;
use super::verbs::VerbSpec;
use crate::actions::{NewFile, ParentChange};
use crate::board::CardFields;
use crate::dispatch::PassOptions;
use crate::model::{BoardId, CardId, ChatId, Error, Lasting, Millis, Note, Seen, Status};
use crate::store::Cursor;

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
    Changes {
        card: CardId,
        attempt: Option<u32>,
        view: Option<ChangesView>,
        room: Room,
    },
    Status,
    /// What has happened since this time.
    CatchUp(Millis),
    Follow {
        card: CardId,
        person: ChatId,
        following: bool,
    },
    Help(Option<&'static VerbSpec>),
    Create {
        fields: Box<CardFields>,
        files: Vec<NewFile>,
        run: bool,
    },
    Edit {
        card: CardId,
        fields: Box<CardFields>,
        files: Vec<NewFile>,
        parents: ParentChange,
    },
    Move {
        cards: Vec<CardId>,
        status: Status,
    },
    Approve {
        card: CardId,
        seen: Option<Seen>,
    },
    Comment {
        card: CardId,
        text: String,
        files: Vec<NewFile>,
    },
    Archive {
        cards: Vec<CardId>,
        archived: bool,
    },
    /// The cards that came to a column no later than `before`.
    ArchiveOld {
        status: Status,
        before: Millis,
        is_confirmed: bool,
    },
    /// The cards that were blocked at this instant, after a crash.
    RetryAll(Millis),
    Dispatch(PassOptions),
    Start {
        cards: Vec<CardId>,
        agent: Option<String>,
        seen: Option<Seen>,
    },
    Stop {
        card: CardId,
        seen: Option<Seen>,
    },
    Retry {
        card: CardId,
        note: Option<Note>,
        seen: Option<Seen>,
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
    Allow {
        request: String,
        lasting: Lasting,
    },
    Allowances {
        before: Option<i64>,
        room: Room,
    },
    Withdraw(i64),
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
