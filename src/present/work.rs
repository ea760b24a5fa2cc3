//! What we know of a card's work ourselves: its files, its check, and how its landing went. None of it is the agent's
//! word.

use super::many::add_unstarted;
use super::reply::{Block, Line, Reply, Tone};
use super::row::short_id;
use super::units::grouped;
use crate::actions::Approved;
use crate::model::{Attempt, Card, CheckResult, FileChange, FileDiff, Land, Landing, Status, shorten};

const PATH_CHARS: usize = 120;

fn commit(id: &str) -> Line {
    Line::new().code(format!("{id:.7}"))
}

/// The check, the trial merge, and whatever was amiss.
pub(crate) fn findings(attempt: &Attempt) -> Vec<Block> {
    let mut lines = Vec::new();
    if attempt.is_unseen {
        lines.push(
            Line::new()
                .strong("Unchecked")
                .text(": this work was done where we cannot see it, so it cannot be checked or landed."),
        );
    }
    if let Some(check) = &attempt.check {
        let place = check
            .commit
            .as_deref()
            .map_or_else(Line::new, |id| Line::from(" on ").then(commit(id)));
        let (result, command) = (
            Line::new().strong(format!("Check {}", check.result)),
            Line::new().code(check.command.to_string()),
        );
        lines.push(match check.result {
            CheckResult::Unfinished => Line::new()
                .strong("Unchecked")
                .text(": ")
                .then(command)
                .text(format!(" {}.", check.result)),
            _ => result
                .text(": we ran ")
                .then(command)
                .then(place)
                .text(" in the card's folder."),
        });
    }
    if let Some(merge) = &attempt.trial_merge {
        let base = Line::new()
            .code(merge.branch.clone())
            .text(" at ")
            .then(commit(&merge.commit));
        lines.push(if merge.conflicts.is_empty() {
            Line::from("Merges cleanly into ").then(base).text(".")
        } else {
            let files = shorten(&merge.conflicts.join(", "), 300).into_owned();
            Line::new()
                .strong("Conflicts")
                .text(" with ")
                .then(base)
                .text(format!(": {files}"))
        });
    }
    let warning = attempt
        .warning
        .as_ref()
        .map(|warning| Block::Quote(warning.to_string()));
    lines.into_iter().map(Block::Line).chain(warning).collect()
}

/// Who approved the card and what came of that, or that nothing has landed where people would expect it.
pub(crate) fn landing(card: &Card) -> Vec<Block> {
    let approval = card.metadata.approval.as_deref();
    let Some((approval, landing)) = approval.and_then(|approval| Some((approval, approval.landing.as_ref()?))) else {
        return nothing_landed(card).map(Block::Line).into_iter().collect();
    };
    let approved = Line::from(format!("{} approved ", approval.by.name))
        .then(commit(&approval.commit))
        .text(".");
    let (state, more) = match landing {
        Landing::Queued | Landing::Sending => (Line::new().strong("In the queue").text(" to land."), None),
        Landing::Stuck { cause } => (
            Line::new().strong("Not landed").text(". Approve it to try again."),
            Some(Block::Quote(cause.to_string())),
        ),
        Landing::Landed {
            branch,
            commit: id,
            check,
        } => {
            let check = check.as_ref().map(|command| {
                let ran = Line::new()
                    .strong("Check passed")
                    .text(": we ran ")
                    .code(command.to_string());
                Block::Line(ran.text(" on a fresh checkout of ").then(commit(id)).text("."))
            });
            (
                Line::new()
                    .strong("Landed")
                    .text(" on ")
                    .code(branch.clone())
                    .text(" as ")
                    .then(commit(id))
                    .text("."),
                check,
            )
        }
        Landing::Found { branch, commit: id } => (
            Line::new()
                .strong("Nothing to land")
                .text(": ")
                .code(branch.clone())
                .text(" has had this commit since ")
                .then(commit(id))
                .text(". If that was reverted, it stays so."),
            None,
        ),
        Landing::Opened { url } => (Line::new().strong("Pull request").text(": ").link(url.as_str()), None),
        Landing::Empty => (
            Line::new()
                .strong("Nothing to land")
                .text(": it adds nothing to the base."),
            None,
        ),
    };
    [Some(Block::Line(state)), more, Some(Block::Line(approved))]
        .into_iter()
        .flatten()
        .collect()
}

/// Only an approval lands, so any other way to `done` must not pass for one.
pub(crate) fn nothing_landed(card: &Card) -> Option<Line> {
    let attempt = card
        .attempt
        .as_ref()
        .filter(|attempt| attempt.land.is_some() && card.status == Status::Done)?;
    let is_landed = card
        .metadata
        .approval
        .as_ref()
        .is_some_and(|approval| approval.landing.is_some());
    let line = Line::new().strong("Nothing was landed");
    match &attempt.branch {
        _ if is_landed => None,
        Some(branch) => Some(
            line.text(" by finishing it. Its work was left on ")
                .code(branch.clone())
                .text(". To land it, move the card to review and approve it."),
        ),
        None => Some(line.text(".")),
    }
}

/// Whether its landing is stuck, or it was finished without one.
pub(crate) fn has_not_landed(card: &Card) -> bool {
    let landing = card
        .metadata
        .approval
        .as_ref()
        .and_then(|approval| approval.landing.as_ref());
    matches!(landing, Some(Landing::Stuck { .. })) || nothing_landed(card).is_some()
}

/// What Approve will do with this attempt's work, if that is more than to finish the card.
pub(crate) fn on_approval(attempt: &Attempt) -> Option<&'static str> {
    Some(match attempt.land.filter(|_| attempt.has_changes())? {
        Land::Merge => "Approve merges it.",
        Land::Push => "Approve merges and pushes it.",
        Land::PullRequest => "Approve opens a pull request.",
    })
}

/// The answer to an approval.
pub(crate) fn approved(Approved { card, made }: &Approved) -> Reply {
    let (queued, left): (Vec<_>, Vec<_>) = made.iter().partition(|made| made.is_queued());
    let (tone, state) = match card.status {
        _ if card.is_landing() && card.metadata.is_plan => (
            Tone::Success,
            " is approved. Its steps are queued as soon as anything that it changed has landed.",
        ),
        _ if card.is_landing() => (Tone::Success, " is landing. It stays in review until that is done."),
        Status::Done if !card.metadata.is_plan || queued.is_empty() => (Tone::Success, " is done."),
        Status::Done if left.is_empty() => (
            Tone::Success,
            " is done. Its steps are queued, and start by themselves in order.",
        ),
        Status::Done => (Tone::Success, " is done. Its other steps are queued, but not these."),
        _ => (Tone::Attention, " stays in review."),
    };
    let mut reply = Reply::saying(tone, short_id(&card.id).text(state));
    if card.status == Status::Done {
        add_unstarted(&mut reply, card, &left);
    }
    if !card.is_landing() {
        reply.blocks.extend(landing(card));
    }
    reply
}

/// A changed file with its counts.
pub(crate) fn file_line(file: &FileDiff) -> Line {
    let counts = match (file.is_binary, file.added, file.removed) {
        (true, ..) => Some("binary".to_owned()),
        (_, 0, 0) => None,
        (_, added, 0) => Some(format!("+{}", grouped(added))),
        (_, 0, removed) => Some(format!("−{}", grouped(removed))),
        (_, added, removed) => Some(format!("+{} −{}", grouped(added), grouped(removed))),
    };
    let change = match file.change {
        FileChange::Added => Some("new".to_owned()),
        FileChange::Changed => None,
        FileChange::Deleted => Some("deleted".to_owned()),
        FileChange::RenamedFrom(old) => Some(format!("was {}", end_of_path(old))),
    };
    let mode = file.mode.map(|mode| match mode {
        "100755" => "executable",
        "120000" => "link",
        "160000" => "submodule",
        _ => "not executable",
    });
    let notes = [
        counts.as_deref(),
        change.as_deref(),
        mode,
        file.is_generated().then_some("generated"),
    ];
    Line::new().code(end_of_path(file.path)).text(
        notes
            .iter()
            .flatten()
            .map(|note| format!(" · {note}"))
            .collect::<String>(),
    )
}

/// A long path keeps its end, which has the file's name.
fn end_of_path(path: &str) -> String {
    match path.char_indices().nth_back(PATH_CHARS) {
        Some((cut, _)) => format!("…{}", &path[cut..]),
        None => path.to_owned(),
    }
}
