//! What a worker is told. It begins with our own words, since agents take a leading `/word` for a command.

use super::verdict::list_files;
use crate::dispatch::boards::BoardSettings;
use crate::model::CardId;
use crate::project::Place;

pub(super) const FIRST: &str = "You have been given one card from a Workboard. Do the work that it describes, and report through the Workboard tools.";
pub(super) const AGAIN: &str = "The card that you were working on is yours again. Go on from where you were, taking in \
    any comments below, and report again. If your last turn was cut short, look at your folder to see how far you got.";

/// What a worker must know beside its card.
pub(super) struct Advice {
    pub tools: String,
    pub workspace: String,
}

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

/// An attempt's first prompt. `opening` is [`FIRST`] or [`AGAIN`].
pub(super) fn write(opening: &str, card: &CardId, Advice { tools, workspace }: &Advice, about: &str) -> String {
    format!(
        "{opening}\n\
         \n\
         Card id: {card}\n\
         {tools}\n\
         \n\
         - When the work is finished, call workboard_complete with the card id, a summary for the person who asked, \
         and proof of how you checked it. To hand them a file from your folder, give its path in `artifacts`.\n\
         - If you cannot go on, or need an answer from a person, call workboard_block with the reason or the whole \
         question. Only a question asked that way reaches them, and you are called again with the answer.\n\
         - Make one of those two calls before you end your turn, and after your last change.\n\
         - People may comment while you work. Their comments are passed on to you.\n\
         - On long work, workboard_heartbeat with a note tells people how it is going.{workspace}\n\
         \n\
         {about}"
    )
}

/// Comments that were made while the worker ran.
pub(super) fn steer(card: &CardId, comments: &str) -> String {
    format!(
        "There are new comments on your card. Take them into account now. If you have already reported, call \
         workboard_complete or workboard_block again once you have dealt with them.\n\
         \n\
         Card id: {card}\n\
         {comments}"
    )
}
