//! What a card waits for, and since when.

use super::advice::{Surface, next_step, waits_for, why_not_started};
use super::reply::{Block, Line};
use super::row::{card_row, short_id};
use super::units::{age, counted, usd};
use crate::board;
use crate::dispatch::{Dispatcher, Reason};
use crate::model::{Card, Ending, Every, List, MINUTES_IN_A_DAY, Placement, Repeat, Rest, Result, Status, Summary};
use crate::store::Tx;

const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// For a card that is queued. Without a reason, only its turn is in the way.
pub(crate) fn queued(reason: Option<&Reason>, surface: Surface) -> Line {
    let queued = Line::new().strong("Queued");
    let then = match reason {
        None => return queued.text(". It starts by itself when its turn comes."),
        Some(Reason::Until(time)) => return queued.text(". It starts by itself ").time(*time).text("."),
        Some(Reason::Resting(rest)) => return queued.text(". ").then(resting(rest)).text(" It starts by itself."),
        Some(Reason::DailyStarts(_) | Reason::DailySpend(_)) => "It starts by itself on a day that has room.".into(),
        Some(Reason::NotInCharge) => "It starts once workboard serve runs.".into(),
        Some(reason @ (Reason::Paused(_) | Reason::Held { .. } | Reason::BoardHeld { .. })) => {
            format!("{} It then starts by itself.", next_step(reason, surface))
        }
        Some(reason @ Reason::Behind(..)) => next_step(reason, surface).into(),
        Some(reason) if !reason.can_be_waited_out() => next_step(reason, surface).into(),
        Some(_) => "It starts by itself.".to_owned(),
    };
    queued.text(format!(". {} {then}", reason.map(why_not_started).unwrap_or_default()))
}

pub(crate) fn resting(rest: &Rest) -> Line {
    Line::from(format!("Agent {} rests, and goes on ", rest.agent))
        .time(rest.until)
        .text(".")
}

/// What a queued card waits for, and how it repeats. Nothing for any other card.
pub(crate) fn waiting(tx: &Tx, dispatcher: &Dispatcher, card: &Card, surface: Surface) -> Result<Vec<Block>> {
    let mut lines = Vec::new();
    if card.is_queued() {
        lines.push(queued(dispatcher.wait_of(tx, card)?.as_ref(), surface));
    }
    lines.extend(
        card.metadata
            .repeat
            .as_deref()
            .map(|repeat| format!("It repeats {}.", every(repeat)).into()),
    );
    Ok(lines.into_iter().map(Block::Line).collect())
}

/// As in "every weekday at 09:00 Europe/Berlin".
pub(crate) fn every(repeat: &Repeat) -> String {
    match &repeat.every {
        Every::Interval { minutes } => {
            let units = [(MINUTES_IN_A_DAY, "day"), (60, "hour")];
            let (size, unit) = units
                .into_iter()
                .find(|(size, _)| minutes % size == 0)
                .unwrap_or((1, "minute"));
            format!(
                "every {}",
                counted((minutes / size).into(), unit).trim_start_matches("1 ")
            )
        }
        Every::Week { days, hour, minute } => {
            let named = (1..)
                .zip(DAYS)
                .filter(|(day, _)| days.contains(day))
                .map(|(_, name)| name);
            let days = match days[..] {
                [1, 2, 3, 4, 5, 6, 7] => "day".to_owned(),
                [1, 2, 3, 4, 5] => "weekday".to_owned(),
                _ => named.collect::<Vec<_>>().join(", "),
            };
            format!(
                "every {days} at {hour:02}:{minute:02} {}",
                repeat.zone.as_deref().unwrap_or("host time")
            )
        }
    }
}

/// The end of a card's row: why it is where it is, and for how long.
pub(crate) fn standing(tx: &Tx, dispatcher: &Dispatcher, row: &Summary) -> Result<Line> {
    let (now, dot) = (tx.now(), Line::from(" · "));
    let lasted = age(now.saturating_sub(row.in_column_since));
    Ok(match row.status {
        _ if row.archived => Line::new(),
        Status::Done => dot.text(format!("{lasted} ago")),
        Status::Running | Status::Review => dot.text(format!("for {lasted}")),
        Status::Blocked => match tx.arrival_of(&tx.card(&row.id)?)?.0.and_then(why_blocked) {
            Some(why) => dot.strong(why).text(format!(" {lasted} ago")),
            None => dot.text(format!("for {lasted}")),
        },
        _ if !row.is_queued && row.status != Status::Scheduled => Line::new(),
        _ => {
            let card = tx.card(&row.id)?;
            let due = card
                .metadata
                .automation
                .scheduled_at
                .filter(|_| card.status == Status::Scheduled);
            let wait = if card.is_queued() {
                dispatcher.wait_of(tx, &card)?
            } else {
                None
            };
            let line = match (&wait, due, card.metadata.queued) {
                (Some(Reason::Until(time)), ..) => dot.text("starts ").time(*time),
                (_, Some(time), _) => dot.text("due ").time(time),
                (_, None, Some(queued)) => dot.text(format!("queued for {}", age(now.saturating_sub(queued.at)))),
                (_, None, None) => Line::new(),
            };
            let line = line.then(wait.as_ref().map(wait_in_brief).unwrap_or_default());
            line.text(
                card.metadata
                    .repeat
                    .map(|repeat| format!(" · {}", every(&repeat)))
                    .unwrap_or_default(),
            )
        }
    })
}

fn why_blocked(ending: Ending) -> Option<&'static str> {
    Some(match ending {
        Ending::Asked => "asked a question",
        Ending::Failed | Ending::FailedElsewhere => "failed",
        Ending::Unusable => "could not run",
        Ending::Unsaved => "left work uncommitted",
        Ending::CheckFailed => "failed its check",
        Ending::Released => "was given back",
        Ending::Stopped => "was stopped",
        Ending::Interrupted => "was cut short by a restart",
        _ => return None,
    })
}

fn wait_in_brief(reason: &Reason) -> Line {
    let words = match reason {
        // The row says that already.
        Reason::WaitingOnParent | Reason::Until(_) => return Line::new(),
        Reason::ParentArchived(_) => "its parent is archived",
        Reason::Behind(last, status) => return format!(" · {}", waits_for(last, *status)).into(),
        Reason::Resting(rest) => return Line::from(" · agent rests, and goes on ").time(rest.until),
        Reason::Busy { .. } | Reason::MaxRunning(_) => "waits for a slot",
        Reason::Paused(_) => "board paused",
        Reason::BoardHeld { .. } => "board held",
        Reason::BoardArchived(_) => "board archived",
        Reason::Held { .. } => "agent held",
        Reason::DailyStarts(_) | Reason::DailySpend(_) => "daily cap reached",
        Reason::NoAgents | Reason::Unassigned | Reason::NoSuchAgent { .. } | Reason::BoardUnserved(_) => {
            "no agent takes it"
        }
        Reason::WorkerEnding | Reason::StopUnconfirmed { .. } | Reason::ParentEnding => "waits for a worker to end",
        _ => "cannot start yet",
    };
    format!(" · {words}").into()
}

/// The steps of a plan that have not begun, each with those that it waits for.
pub(crate) fn steps(tx: &Tx, plan: &Card) -> Result<Vec<Block>> {
    let steps = board::waiting_steps(tx, plan)?;
    let mut blocks = Vec::new();
    for (number, step) in (1..).zip(&steps) {
        let mut line = Line::from(format!("{number}. ")).then(card_row(
            &Summary {
                open_parents: 0,
                ..step.into()
            },
            false,
        ));
        let earlier = tx.parents(step)?.into_iter().filter(|parent| parent.id != plan.id);
        for (index, parent) in earlier.enumerate() {
            line = line.text(if index == 0 { " · after " } else { ", " });
            line = match steps.iter().position(|step| step.id == parent.id) {
                Some(place) => line.text((place + 1).to_string()),
                None => line.then(short_id(&parent.id)),
            };
        }
        if step.placement == Some(Placement::Parked) {
            line = line.text(" · stays in backlog");
        }
        blocks.push(Block::Line(line));
    }
    Ok(blocks)
}

/// What all of a card's attempts have cost. `None` if none of them has said.
pub(crate) fn total_cost(tx: &Tx, card: &Card) -> Result<Option<String>> {
    let attempts = card.tally.of(List::Attempts);
    let (cost, covered) = if attempts == 0 { (None, 0) } else { tx.cost_of(card)? };
    let all = counted(attempts.into(), "attempt");
    let part = if covered < attempts {
        format!("{covered} of {all}")
    } else {
        all
    };
    Ok(cost.map(|cost| format!("{} for {part}", usd(Some(cost)))))
}
