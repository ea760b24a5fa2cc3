//! What becomes of a card whose worker gave no verdict, or whose work could not all be committed.

use crate::dispatch::runtimes::Outcome;
use crate::model::{Ending, Status, Verdict, shorten};
use crate::project::LeftOut;

const UNREPORTED: &str = "The worker ended without reporting, so the work may be unfinished.";
const INTERRUPTED: &str = "The attempt was interrupted by a restart. Retry the card to go on from where it was.";
/// Leaves room in a comment for the words before it.
pub(super) const QUOTED_CHARS: usize = 1800;
const FILES_NAMED: usize = 10;

pub(super) fn of_outcome(outcome: &Outcome, agent: &str, last_message: &str) -> Verdict {
    match outcome {
        Outcome::Ended => {
            let words = match shorten(last_message, QUOTED_CHARS).as_ref() {
                "" => UNREPORTED.to_owned(),
                last => format!("{UNREPORTED}\nIts last message:\n\n{last}"),
            };
            Verdict {
                ending: Ending::Unreported,
                column: Status::Review,
                words: Some(words),
            }
        }
        Outcome::Failed(cause) => Verdict::blocked(Ending::Failed, cause),
        Outcome::Unusable(cause) => Verdict::blocked(
            Ending::Unusable,
            format!("Agent {agent} cannot work, and is held. {cause}"),
        ),
        Outcome::Stopped => Verdict::blocked(Ending::Stopped, "The run was stopped at the agent's end."),
        Outcome::Interrupted => Verdict::blocked(Ending::Interrupted, INTERRUPTED),
    }
}

/// `None` if nothing was left out.
pub(super) fn describe_left_out(left_out: &[LeftOut]) -> Option<String> {
    let mut lines: Vec<_> = left_out
        .iter()
        .take(FILES_NAMED)
        .map(|file| shorten(&file.to_string(), 150).into_owned())
        .collect();
    lines.extend((left_out.len() > FILES_NAMED).then(|| format!("and {} more", left_out.len() - FILES_NAMED)));
    let heading = "Some of the work could not be committed, and is only in the card's worktree:";
    (!lines.is_empty()).then(|| format!("{heading}\n{}", lines.join("\n")))
}
