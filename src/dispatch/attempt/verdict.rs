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
        Outcome::BoardUnusable(cause) => Verdict::blocked(
            Ending::Unusable,
            format!("No card can start on this board, and it is held. {cause}"),
        ),
        Outcome::Limited(limit) => Verdict::queued(Ending::Limited, &limit.cause),
        Outcome::Stopped => Verdict::blocked(Ending::Stopped, "The run was stopped at the agent's end."),
        Outcome::Interrupted => Verdict::blocked(Ending::Interrupted, INTERRUPTED),
    }
}

/// `None` if nothing was left out.
pub(super) fn describe_left_out(left_out: &[LeftOut]) -> Option<String> {
    list_files(
        "Some of the work could not be committed, and is only in the card's worktree:",
        left_out,
    )
}

pub(crate) fn describe_unresolved(files: &[String]) -> Option<String> {
    list_files("These files still have the markers of a conflict:", files)
}

/// The first few of `files`, a line each. `None` if there are none.
pub(crate) fn list_files(heading: &str, files: &[impl ToString]) -> Option<String> {
    let line = |file: &dyn ToString| shorten(&file.to_string(), 150).replace(char::is_control, " ");
    let mut lines: Vec<_> = files.iter().take(FILES_NAMED).map(|file| line(file)).collect();
    lines.extend((files.len() > FILES_NAMED).then(|| format!("and {} more", files.len() - FILES_NAMED)));
    (!lines.is_empty()).then(|| format!("{heading}\n{}", lines.join("\n")))
}
