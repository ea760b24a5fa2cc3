//! Why something was not done, and what to do about it on the surface where it is read.

use super::reply::{Reply, Span, Tone};
use crate::dispatch::{Reason, Start, Started, WayToServe};
use crate::model::{BoardId, CardId, Error, Result, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Surface {
    /// Anywhere that takes `/workboard` commands: a chat platform, the terminal and RPC.
    Chat,
    Web,
}

impl Surface {
    fn says(self, in_chat: &'static str, on_the_web: &'static str) -> &'static str {
        match self {
            Self::Chat => in_chat,
            Self::Web => on_the_web,
        }
    }
}

pub(crate) fn refusal(error: &Error, surface: Surface) -> String {
    match (error, surface) {
        (Error::Unbound, _) => format!("{error} An owner can add one with /workboard bind."),
        (Error::MovedOn { card, .. }, Surface::Chat) => {
            format!("{error} /workboard show {card} has it as it is now.")
        }
        _ => error.to_string(),
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::saying(Tone::Refusal, refusal(&error, Surface::Chat))
    }
}

/// For callers to whom anything but a start is a refusal.
pub(crate) fn require_started(start: Start, surface: Surface) -> Result<Started> {
    match start {
        Start::Started(started) => Ok(started),
        Start::Queued(reason) | Start::Skipped(reason) => Err(Error::refused(format!(
            "{} {}",
            why_not_started(&reason),
            next_step(&reason, surface)
        ))),
        Start::Failed(failure) => Err(Error::refused(failure.error)),
    }
}

/// A sentence that reads right for one card or many.
pub(crate) fn why_not_started(reason: &Reason) -> String {
    match reason {
        Reason::InTodo => "Still in todo, and dispatch starts only ready cards.".to_owned(),
        Reason::WaitingOnParent => "Waiting on a parent that is not done.".to_owned(),
        Reason::ParentArchived(parent) => format!("Waiting on {}, which was archived unfinished.", parent.short()),
        Reason::Behind(last, status) => format!("The repeat {}.", waits_for(last, *status)),
        Reason::Scheduled => "Scheduled for later.".to_owned(),
        Reason::Until(time) => format!("Scheduled for {}.", Span::Time(*time)),
        Reason::Resting(rest) => format!(
            "Agent {} rests until {}. {}",
            rest.agent,
            Span::Time(rest.until),
            rest.cause
        ),
        Reason::AuthorUnchecked => "It repeats, and its author's access is being checked.".to_owned(),
        Reason::NoAgents => "No agent is configured.".to_owned(),
        Reason::NotInCharge => "This process starts no workers.".to_owned(),
        Reason::Unassigned => "No agent is assigned, and this board has no default one.".to_owned(),
        Reason::NoSuchAgent { agent, board } => format!("No agent named {agent} is configured for board {board}."),
        Reason::BoardUnserved(board) => format!("No agent is configured for board {board}."),
        Reason::BoardArchived(board) => format!("Board {board} is archived."),
        Reason::Paused(board) => format!("Board {board} is paused."),
        Reason::BoardHeld { board, cause } => format!("Board {board} is held. {cause}"),
        Reason::Held { agent, cause } => format!("Agent {agent} is held. {cause}"),
        Reason::DailyStarts(cap) => format!("The daily cap of {cap} starts is reached."),
        Reason::DailySpend(cap) => format!("The daily spending cap of ${cap:.2} is reached."),
        Reason::Busy { agent } => format!("Agent {agent} is busy."),
        Reason::AwaitingReview { agent } => format!("Agent {agent} has work waiting in review."),
        Reason::FirstStart { agent } => format!("Agent {agent} is still starting its first card."),
        Reason::MaxRunning(most) => format!("The limit on running workers ({most}) is reached."),
        Reason::MaxStarts(most) => format!("The limit on starts in one dispatch ({most}) is reached."),
        Reason::Claimed => "Someone holds a claim.".to_owned(),
        Reason::WorkerEnding => "The last worker is still ending.".to_owned(),
        Reason::StopUnconfirmed { agent } => {
            format!("The last worker may still be running: {agent}'s Gateway has not confirmed that it stopped.")
        }
        Reason::ParentEnding => "Its parent's work is still being committed.".to_owned(),
        Reason::WiderThanMaker { agent, maker } => {
            format!("Agent {maker} made this work for {agent}, which may do more than it may.")
        }
        Reason::Refused(rule) => rule.clone(),
    }
}

pub(super) fn waits_for(card: &CardId, status: Status) -> String {
    let place = if matches!(status, Status::Blocked | Status::Running) {
        ""
    } else {
        "in "
    };
    format!("waits for {}, which is {place}{status}", card.short())
}

pub(crate) fn next_step(reason: &Reason, surface: Surface) -> &'static str {
    match reason {
        Reason::InTodo => surface.says(
            "Use /workboard start, or move a card to ready and dispatch again.",
            "Open a card and press Start, or move it to ready and dispatch again.",
        ),
        Reason::WaitingOnParent => "Finish the parent, then dispatch again.",
        Reason::ParentArchived(_) => surface.says(
            "Bring that back, or go on without it: /workboard edit takes not-after.",
            "Restore that, or remove it from this card's parents.",
        ),
        Reason::Behind(..) => "No card of the repeat starts until that one is done or archived.",
        Reason::Resting(_) => surface.says(
            "Wait until then, or end the rest with /workboard resume.",
            "Wait until then, or press Resume above the board.",
        ),
        Reason::Scheduled | Reason::Until(_) => surface.says(
            "Dispatch again once the time has come, or change it with /workboard edit.",
            "Dispatch again once the time has come, or edit the card's start time.",
        ),
        Reason::NoAgents => "Add an [agents.NAME] section to the config and restart.",
        Reason::NotInCharge => "Run workboard serve, or dispatch from workboard chat.",
        Reason::Unassigned => surface.says(
            "Name an agent with /workboard edit, or set dispatch.default_agent in the config.",
            "Edit the card to name an agent, or set dispatch.default_agent in the config.",
        ),
        Reason::NoSuchAgent { .. } => surface.says(
            "Pick an agent from /workboard status, or add this one to the config.",
            "Edit the card to pick another agent, or add this one to the config.",
        ),
        Reason::BoardUnserved(_) => "Add the board to an agent's boards in the config and restart.",
        Reason::BoardArchived(_) => "Unarchive the board, or move the card to another.",
        Reason::Paused(_) => surface.says("Use /workboard resume.", "Press Resume above the board."),
        Reason::BoardHeld { .. } | Reason::Held { .. } => surface.says(
            "Once that is fixed, use /workboard resume.",
            "Once that is fixed, press Resume above the board.",
        ),
        Reason::DailyStarts(_) => "Wait for tomorrow, or raise dispatch.daily_starts in the config.",
        Reason::DailySpend(_) => "Wait for tomorrow, or raise dispatch.daily_spend_usd in the config.",
        Reason::Busy { .. } => "Dispatch again when it has finished, or give it more slots in the config.",
        Reason::AwaitingReview { .. } => surface.says(
            "Approve or retry what is in review, or use /workboard start.",
            "Approve or retry what is in review, or open a card and press Start.",
        ),
        Reason::MaxRunning(_) => "Dispatch again when one has finished, or raise dispatch.max_running in the config.",
        Reason::MaxStarts(_) => "Dispatch again.",
        Reason::Claimed => surface.says(
            "Wait for the claim to end, or use /workboard stop.",
            "Wait for the claim to end, or press Stop on the card.",
        ),
        Reason::FirstStart { .. } | Reason::AuthorUnchecked | Reason::WorkerEnding | Reason::ParentEnding => {
            "Try again in a moment."
        }
        Reason::StopUnconfirmed { .. } => {
            "Start it once that Gateway answers, or once the run's time limit has passed."
        }
        Reason::WiderThanMaker { .. } => surface.says(
            "Read the card, then use /workboard start.",
            "Open the card, read it, and press Start.",
        ),
        Reason::Refused(_) => surface.says(
            "See /workboard show for the card's state.",
            "Open the card to see its state.",
        ),
    }
}

/// The lines to add to the config so that an agent serves `board`.
pub(crate) fn lines_to_serve(board: &BoardId, way: WayToServe) -> String {
    // A dot would begin a table of its own.
    let key = if board.as_str().contains('.') {
        format!("\"{board}\"")
    } else {
        board.to_string()
    };
    let workspace = format!("[boards.{key}]\nworkspace = \"~/src/{board}\"");
    match way {
        WayToServe::AddAgent => {
            format!("{workspace}\n\n[agents.claude]\nruntime = \"claude\"\nenv = [\"ANTHROPIC_API_KEY\"]")
        }
        WayToServe::SetWorkspace => workspace,
        WayToServe::ListBoard => {
            format!("boards = [\"{board}\"]  # under [agents.NAME], beside the boards that it lists")
        }
    }
}
