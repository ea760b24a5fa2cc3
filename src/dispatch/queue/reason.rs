//! Why a card did not start, and what to do about it.

use std::fmt;

use crate::model::BoardId;

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    InTodo,
    WaitingOnParent,
    Scheduled,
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
    Held {
        agent: String,
        cause: String,
    },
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
    /// A rule of the board forbids it, as given.
    Refused(String),
}

impl Reason {
    /// A stable name for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::InTodo => "in_todo",
            Self::WaitingOnParent => "waiting_on_parent",
            Self::Scheduled => "scheduled",
            Self::NoAgents => "no_agents",
            Self::NotInCharge => "no_dispatcher",
            Self::Unassigned => "unassigned",
            Self::NoSuchAgent { .. } => "agent_not_configured",
            Self::BoardUnserved(_) => "board_unserved",
            Self::BoardArchived(_) => "board_archived",
            Self::Paused(_) => "paused",
            Self::Held { .. } => "agent_held",
            Self::DailyStarts(_) => "daily_starts",
            Self::DailySpend(_) => "daily_spend",
            Self::Busy { .. } => "agent_busy",
            Self::AwaitingReview { .. } => "awaiting_review",
            Self::FirstStart { .. } => "first_start",
            Self::MaxRunning(_) => "max_running",
            Self::MaxStarts(_) => "max_starts",
            Self::Claimed => "claimed",
            Self::WorkerEnding => "worker_ending",
            Self::Refused(_) => "refused",
        }
    }

    pub(super) fn may_pass_when_a_worker_ends(&self) -> bool {
        matches!(self, Self::Busy { .. } | Self::MaxRunning(_) | Self::WorkerEnding)
    }

    pub fn next_step(&self) -> &'static str {
        match self {
            Self::InTodo => "Use /workboard start, or move a card to ready and dispatch again.",
            Self::WaitingOnParent => "Finish the parent, then dispatch again.",
            Self::Scheduled => "Dispatch again once the time has come, or change it with /workboard edit.",
            Self::NoAgents => "Add an [agents.NAME] section to the config and restart.",
            Self::NotInCharge => "Run workboard serve, or dispatch from workboard chat.",
            Self::Unassigned => "Name an agent with /workboard edit, or set dispatch.default_agent in the config.",
            Self::NoSuchAgent { .. } => "Pick an agent from /workboard status, or add this one to the config.",
            Self::BoardUnserved(_) => "Add the board to an agent's boards in the config and restart.",
            Self::BoardArchived(_) => "Unarchive the board, or move the card to another.",
            Self::Paused(_) => "Use /workboard resume.",
            Self::Held { .. } => "Once that is fixed, use /workboard resume.",
            Self::DailyStarts(_) => "Wait for tomorrow, or raise dispatch.daily_starts in the config.",
            Self::DailySpend(_) => "Wait for tomorrow, or raise dispatch.daily_spend_usd in the config.",
            Self::Busy { .. } => "Dispatch again when it has finished, or give it more slots in the config.",
            Self::AwaitingReview { .. } => "Approve or retry what is in review, or use /workboard start.",
            Self::MaxRunning(_) => "Dispatch again when one has finished, or raise dispatch.max_running in the config.",
            Self::MaxStarts(_) => "Dispatch again.",
            Self::Claimed => "Wait for the claim to end, or use /workboard stop.",
            Self::FirstStart { .. } | Self::WorkerEnding => "Try again in a moment.",
            Self::Refused(_) => "See /workboard show for the card's state.",
        }
    }
}

/// A sentence that reads right for one card or many.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InTodo => write!(f, "Still in todo, and dispatch starts only ready cards."),
            Self::WaitingOnParent => write!(f, "Waiting on a parent that is not done."),
            Self::Scheduled => write!(f, "Scheduled for later."),
            Self::NoAgents => write!(f, "No agent is configured."),
            Self::NotInCharge => write!(f, "This process starts no workers."),
            Self::Unassigned => write!(f, "No agent is assigned, and this board has no default one."),
            Self::NoSuchAgent { agent, board } => write!(f, "No agent named {agent} is configured for board {board}."),
            Self::BoardUnserved(board) => write!(f, "No agent is configured for board {board}."),
            Self::BoardArchived(board) => write!(f, "Board {board} is archived."),
            Self::Paused(board) => write!(f, "Board {board} is paused."),
            Self::Held { agent, cause } => write!(f, "Agent {agent} is held. {cause}"),
            Self::DailyStarts(cap) => write!(f, "The daily cap of {cap} starts is reached."),
            Self::DailySpend(cap) => write!(f, "The daily spending cap of ${cap:.2} is reached."),
            Self::Busy { agent } => write!(f, "Agent {agent} is busy."),
            Self::AwaitingReview { agent } => write!(f, "Agent {agent} has work waiting in review."),
            Self::FirstStart { agent } => write!(f, "Agent {agent} is still starting its first card."),
            Self::MaxRunning(most) => write!(f, "The limit on running workers ({most}) is reached."),
            Self::MaxStarts(most) => write!(f, "The limit on starts in one dispatch ({most}) is reached."),
            Self::Claimed => write!(f, "Someone holds a claim."),
            Self::WorkerEnding => write!(f, "The last worker is still ending."),
            Self::Refused(rule) => f.write_str(rule),
        }
    }
}
