//! A request with every value checked and every card found, whichever way it was made.

use super::buttons::ChangesView;
use super::filters::ListFilters;
use super::offer::Offer;
use super::verbs::VerbSpec;
use crate::actions::{NewFile, ParentChange};
use crate::board::CardFields;
use crate::dispatch::PassOptions;
use crate::model::{Access, BoardId, CardId, ChannelId, Error, Lasting, Millis, Note, PersonId, Seen, Status, Who};
use crate::store::Cursor;

pub(super) enum Command {
    List {
        filters: ListFilters,
        cursor: Option<Cursor>,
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
        person: PersonId,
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
    /// Words that are addressed to a card.
    Say {
        card: CardId,
        text: String,
        files: Vec<NewFile>,
        /// Whether they may start the next attempt, if they answer a question.
        may_start: bool,
    },
    /// With the verb that its first word may have been meant for.
    Offer(Box<Offer>, Option<&'static str>),
    /// Several of [`Self::Create`], all or none.
    CreateEach(Vec<Command>),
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
        files: Vec<NewFile>,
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
        channel: ChannelId,
        board: BoardId,
        is_shared: bool,
    },
    Unbind(ChannelId),
    Grants(BoardId),
    Grant {
        board: BoardId,
        who: Who,
        /// `None` takes a grant back.
        access: Option<Access>,
    },
    /// A refusal that only the sender may see, since it could say something of a board.
    Refuse(Error),
}

impl Command {
    /// `None` if it takes no files. Those of a list go on its first card.
    pub(super) fn files_mut(&mut self) -> Option<&mut Vec<NewFile>> {
        match self {
            Self::Create { files, .. }
            | Self::Edit { files, .. }
            | Self::Comment { files, .. }
            | Self::Say { files, .. }
            | Self::Retry { files, .. } => Some(files),
            Self::CreateEach(each) => each.first_mut()?.files_mut(),
            _ => None,
        }
    }

    /// Whether an agent may get something from it, or be started by it.
    pub(super) fn reaches_an_agent(&self) -> bool {
        matches!(
            self,
            Self::Say { .. } | Self::Comment { .. } | Self::Edit { .. } | Self::Retry { .. } | Self::Start { .. }
        )
    }

    /// Keeps what it would write, and leaves out the start. Returns whether there was sure to be one.
    pub(super) fn hold_start(&mut self) -> bool {
        match self {
            Self::Create {
                fields,
                run: run @ true,
                ..
            } if fields.status == Some(Status::Ready) => {
                (*run, fields.status) = (false, Some(Status::Todo));
                return true;
            }
            Self::Retry { card, note, files, .. } => {
                let text = note.as_ref().map(ToString::to_string).unwrap_or_default();
                *self = Self::Say {
                    card: card.clone(),
                    text,
                    files: std::mem::take(files),
                    may_start: false,
                };
                return true;
            }
            Self::Say { may_start, .. } => *may_start = false,
            _ => {}
        }
        false
    }
}

/// How much a reply may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Room {
    /// One chat message, with buttons and files for the rest.
    Message,
    Unlimited,
}
