//! Why a card did not start.

use crate::model::{BoardId, CardId, Millis, Rest, Status};

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    InTodo,
    WaitingOnParent,
    /// This parent was archived before it was done, so it never will be.
    ParentArchived(CardId),
    /// The card repeats, and this card from its last time is unfinished, in this column.
    Behind(CardId, Status),
    Scheduled,
    /// As `Scheduled`, for one card whose time is known.
    Until(Millis),
    NoAgents,
    /// This process does not hold the dispatcher's lock.
    NotInCharge,
    /// The card has no agent, and several could take it.
    Unassigned,
    /// The card's agent is not configured, or does not take cards from this board. From one board the two look alike.
    NoSuchAgent {
        agent: String,
        board: BoardId,
    },
    /// No agent takes cards from this board.
    BoardUnserved(BoardId),
    BoardArchived(BoardId),
    Paused(BoardId),
    /// Its repository or its `setup` does not work.
    BoardHeld {
        board: BoardId,
        cause: String,
    },
    Held {
        agent: String,
        cause: String,
    },
    Resting(Rest),
    DailyStarts(u32),
    DailySpend(f64),
    Busy {
        agent: String,
    },
    /// The agent's cards in `review` fill its slots.
    AwaitingReview {
        agent: String,
    },
    /// The agent has yet to show that it works, so it gets one card at a time.
    FirstStart {
        agent: String,
    },
    MaxRunning(usize),
    MaxStarts(usize),
    /// Someone holds a claim on the card.
    Claimed,
    /// The card's last worker has not gone yet.
    WorkerEnding,
    /// The card's last worker is on this agent's Gateway, which has not said that it has ended.
    StopUnconfirmed {
        agent: String,
    },
    /// A parent was moved to `done` under its worker, whose work is not committed yet.
    ParentEnding,
    /// A worker of `maker` made the card, and `agent` may do more than `maker`.
    WiderThanMaker {
        agent: String,
        maker: String,
    },
    /// The card repeats, and we have yet to ask whether its author may still write.
    AuthorUnchecked,
    /// A rule of the board forbids it, as given.
    Refused(String),
}

impl Reason {
    /// A stable name for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::InTodo => "in_todo",
            Self::WaitingOnParent => "waiting_on_parent",
            Self::ParentArchived(_) => "parent_archived",
            Self::Behind(..) => "last_unfinished",
            Self::Scheduled | Self::Until(_) => "scheduled",
            Self::Resting(_) => "agent_resting",
            Self::AuthorUnchecked => "author_unchecked",
            Self::NoAgents => "no_agents",
            Self::NotInCharge => "no_dispatcher",
            Self::Unassigned => "unassigned",
            Self::NoSuchAgent { .. } => "agent_not_configured",
            Self::BoardUnserved(_) => "board_unserved",
            Self::BoardArchived(_) => "board_archived",
            Self::Paused(_) => "paused",
            Self::BoardHeld { .. } => "board_held",
            Self::Held { .. } => "agent_held",
            Self::DailyStarts(_) => "daily_starts",
            Self::DailySpend(_) => "daily_spend",
            Self::Busy { .. } => "agent_busy",
            Self::AwaitingReview { .. } => "awaiting_review",
            Self::FirstStart { .. } => "first_start",
            Self::MaxRunning(_) => "max_running",
            Self::MaxStarts(_) => "max_starts",
            Self::Claimed => "claimed",
            Self::WorkerEnding | Self::StopUnconfirmed { .. } => "worker_ending",
            Self::ParentEnding => "parent_ending",
            Self::WiderThanMaker { .. } => "needs_a_person",
            Self::Refused(_) => "refused",
        }
    }

    /// Whether a card can be queued behind this. The others last until someone changes the card or the config.
    pub(crate) fn can_be_waited_out(&self) -> bool {
        !matches!(
            self,
            Self::NoAgents
                | Self::Unassigned
                | Self::NoSuchAgent { .. }
                | Self::BoardUnserved(_)
                | Self::BoardArchived(_)
                | Self::ParentArchived(_)
                | Self::Claimed
                | Self::Refused(_)
        )
    }

    pub(super) fn may_pass_when_a_worker_ends(&self) -> bool {
        matches!(
            self,
            Self::Busy { .. } | Self::MaxRunning(_) | Self::WorkerEnding | Self::ParentEnding
        )
    }
}
