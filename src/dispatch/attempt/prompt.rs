//! What a worker is told. It begins with our own words, since agents take a leading `/word` for a command.

use crate::model::Card;

pub(super) fn write(card: &Card, context: &str, tool_advice: &str, branch: Option<&str>) -> String {
    let git = branch.map_or_else(String::new, |branch| {
        format!(
            "\n- Your folder is a git worktree on the branch {branch}. Do not commit, switch branches or push: \
             what you leave is committed for you. Follow its AGENTS.md or CLAUDE.md if it has one."
        )
    });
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
         - On long work, workboard_heartbeat with a note tells people how it is going.{git}\n\
         \n\
         {context}",
        id = card.id,
    )
}
