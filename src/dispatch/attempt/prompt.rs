//! What a worker is told. It begins with our own words, since agents take a leading `/word` for a command.

use super::verdict::list_files;
use crate::dispatch::boards::BoardSettings;
use crate::model::Card;
use crate::project::Place;

/// What the worker must know of its folder, as items of the prompt's list.
pub(super) fn workspace_advice(place: Option<&Place>, board: &BoardSettings) -> String {
    let Some(place) = place else { return String::new() };
    let mut items = Vec::new();
    if let Some((branch, _)) = &place.branch {
        items.push(format!(
            "Your folder is a git worktree on the branch {branch}. Do not commit, switch branches or push: \
             what you leave is committed for you. Follow its AGENTS.md or CLAUDE.md if it has one."
        ));
    }
    if place.has_taken_commits {
        items.push("Other people's latest commits have been merged into your folder.".to_owned());
    }
    items.extend(list_files(
        "Merging other work into your folder left conflicts. Resolve them first, keeping what both sides meant. \
         A binary file, or one that a side deleted, has no markers: compare it in the last commits. \
         Remove every marker in:",
        &place.conflicts,
    ));
    items.extend(place.warnings.iter().cloned());
    if let Some(check) = &board.check {
        items.push(format!(
            "After you report, `{check}` is run on your work, and must pass. Run it yourself first."
        ));
    }
    items.iter().map(|item| format!("\n- {item}")).collect()
}

pub(super) fn write(card: &Card, context: &str, tool_advice: &str, workspace_advice: &str) -> String {
    format!(
        "You have been given one card from a Workboard. Do the work that it describes, and report through the \
         Workboard tools.\n\
         \n\
         Card id: {id}\n\
         {tool_advice}\n\
         \n\
         - When the work is finished, call workboard_complete with the card id, a summary for the person who asked, \
         and proof of how you checked it.\n\
         - If you cannot go on, or need an answer from a person, call workboard_block with the reason or the whole \
         question. The answer comes with the next attempt.\n\
         - Make one of those two calls before you end your turn, and after your last change. Nobody is watching this \
         conversation, so a question asked in it gets no answer.\n\
         - On long work, workboard_heartbeat with a note tells people how it is going.{workspace_advice}\n\
         \n\
         {context}",
        id = card.id,
    )
}
