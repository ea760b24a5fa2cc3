//! What else a move, an archive or a stop did, and what it left going.

use crate::board;
use crate::commands::help::typed_command;
use crate::model::{Card, Result, Status};
use crate::present::{Line, counted, short_id};
use crate::store::Tx;

/// Of the lines that are each about one card.
const MOST_LINES: usize = 5;

fn stop_command(card: &Card) -> Line {
    Line::new().code(typed_command(&format!("stop {}", card.id.short())))
}

pub(super) fn repeat_goes_on(next: &Card) -> Line {
    Line::from("The repeat goes on. ")
        .then(stop_command(next))
        .text(" ends it.")
}

/// `changed` has each card before and after its change.
pub(super) fn aftermath(tx: &Tx, changed: &[(Card, Card)]) -> Result<Vec<Line>> {
    let (mut repeats, mut queued, mut workers, mut notes) = (0, 0, 0, Vec::new());
    for (before, card) in changed {
        if before.is_queued() && !card.is_queued() {
            match before.metadata.repeat {
                // A repeating card that is finished by hand has handed its repeat on.
                Some(_) => repeats += u64::from(card.status.is_waiting()),
                None => queued += 1,
            }
        }
        workers += u64::from(has_worker(before) && !has_worker(card));
        let is_put_away = |card: &Card| card.is_archived() || card.status == Status::Done;
        if is_put_away(card) && card != before && notes.len() < MOST_LINES {
            notes.extend(
                tx.next_of_repeat(&card.id)?
                    .map(|next| repeat_goes_on(&next))
                    .filter(|line| !notes.contains(line)),
            );
            notes.extend(steps_left(tx, card)?);
        }
    }
    let counts = [
        (repeats, "ended", "repeat", ""),
        (queued, "took", "card", " out of the queue"),
        (workers, "stops", "worker", ""),
    ];
    let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
    let lines = counts.map(|(count, deed, noun, rest)| format!("That {deed} {}{rest}.", counted(count, noun)).into());
    Ok(lines.chain(notes).collect())
}

fn has_worker(card: &Card) -> bool {
    !card.is_archived() && card.metadata.claim.as_ref().is_some_and(|claim| claim.supervised)
}

fn steps_left(tx: &Tx, plan: &Card) -> Result<Option<Line>> {
    let steps = board::unfinished_steps(tx, plan)?;
    let line = short_id(&plan.id).text(format!(" leaves {}", counted(steps.len() as u64, "unfinished step")));
    let is_going = |step: &Card| step.is_queued() || step.status == Status::Running;
    Ok((!steps.is_empty()).then(|| {
        if plan.status == Status::Done && steps.iter().any(is_going) {
            line.text(", and that work goes on. ")
                .then(stop_command(plan))
                .text(" stops it.")
        } else if steps.iter().all(|step| step.status == Status::Backlog) {
            line.text(" in backlog, where nothing starts unasked.")
        } else {
            line.text(" on the board.")
        }
    }))
}
