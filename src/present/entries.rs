//! One entry of a card's history.

use super::reply::{Block, Line, markdown};
use super::units::{counted, duration, usd};
use super::work::findings;
use crate::model::{
    Actor, Artifact, Attachment, Attempt, Card, Comment, Ending, Event, EventKind, Link, Millis, Phase, Proof, Result,
    Status, Text, WorkerLog,
};
use crate::store::Tx;

/// Where it stands or how it ended, in a word or two.
pub(crate) fn attempt_state(attempt: &Attempt) -> &'static str {
    let Some(ending) = attempt.ending else {
        return match attempt.phase {
            Some(Phase::Preparing) => "preparing",
            Some(Phase::Checking) => "being checked",
            _ if attempt.verdict.is_some() => "finishing",
            _ => "running",
        };
    };
    match ending {
        Ending::Completed | Ending::Submitted | Ending::Landed => "succeeded",
        Ending::Asked | Ending::Blocked => "blocked",
        Ending::Continued => "continued",
        Ending::Failed
        | Ending::Unusable
        | Ending::Unsaved
        | Ending::Returned
        | Ending::CheckFailed
        | Ending::Released
        | Ending::NotLanded
        | Ending::FailedElsewhere => "failed",
        Ending::Limited => "met a limit",
        Ending::Unreported | Ending::Stopped | Ending::Interrupted | Ending::Withdrawn => "stopped",
    }
}

/// Who ran it, for how long and at what cost.
pub(crate) fn attempt_facts(attempt: &Attempt) -> String {
    let facts = [
        attempt
            .agent_id
            .as_deref()
            .or(attempt.engine.as_deref())
            .map(str::to_owned),
        attempt.model.as_ref().map(ToString::to_string),
        attempt
            .ended_at
            .map(|end| duration(end.saturating_sub(attempt.started_at))),
        Some(format!("cost {}", usd(attempt.cost_usd))),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub(crate) fn attempt_blocks(attempt: &Attempt) -> Vec<Block> {
    let head = Line::new()
        .strong(attempt_state(attempt))
        .text(" · ")
        .time(attempt.started_at);
    let head = Block::Line(head.text(format!(" · {}", attempt_facts(attempt))));
    [head]
        .into_iter()
        .chain(branch_line(attempt))
        .chain(findings(attempt))
        .chain(quote(&attempt.error))
        .collect()
}

pub(crate) fn branch_line(attempt: &Attempt) -> Option<Block> {
    let mut line = Line::from("Branch ").code(attempt.branch.clone()?);
    if let Some(commit) = frozen_commit(attempt) {
        line = line.text(" at ").code(commit.to_owned());
    }
    Some(Block::Line(line.then(aside(attempt.changes.as_deref()))))
}

/// The start of the commit that holds the attempt's work, once there is one.
pub(crate) fn frozen_commit(attempt: &Attempt) -> Option<&str> {
    attempt
        .commits
        .as_ref()
        .filter(|_| attempt.changes.is_some())?
        .head
        .get(..7)
}

/// We ran none of it, so it is never shown as fact.
pub(crate) const PROOF_HEADING: &str = "Proof, as reported";

/// Says so if `proof` is from before the card's latest attempt.
pub(crate) fn proof_age(proof: &Proof, card: &Card) -> Option<&'static str> {
    let latest = card.attempt.as_ref().filter(|latest| latest.phase.is_some())?;
    (proof.created_at < latest.started_at).then_some("before the latest attempt")
}

pub(crate) fn proof_blocks(proof: &Proof, card: &Card) -> Vec<Block> {
    let head = Line::new()
        .strong(proof.status.as_str())
        .then(aside(proof_age(proof, card)))
        .then(aside(proof.label.as_deref()))
        .then(address(&proof.url));
    let command = proof
        .command
        .as_ref()
        .map(|command| Block::Verbatim(command.to_string()));
    [Some(Block::Line(head)), command, quote(&proof.note)]
        .into_iter()
        .flatten()
        .collect()
}

pub(crate) fn comment_blocks(comment: &Comment) -> Vec<Block> {
    let author = comment.author.as_ref().map_or("unsigned", |author| &author.name);
    let head = Line::new()
        .strong(author.to_owned())
        .text(" · ")
        .time(comment.created_at);
    [vec![Block::Line(head)], markdown(&comment.body)].concat()
}

pub(crate) fn artifact_blocks(artifact: &Artifact) -> Vec<Block> {
    let label = Line::from(artifact.label.as_deref().unwrap_or("Artifact").to_owned());
    let path = artifact
        .path
        .as_ref()
        .map_or_else(Line::new, |path| Line::from(" · ").code(path.to_string()));
    vec![Block::Line(label.then(address(&artifact.url)).then(path))]
}

pub(crate) fn attachment_blocks(attachment: &Attachment) -> Vec<Block> {
    let size = counted(attachment.byte_size as u64, "byte");
    let line = Line::new()
        .code(attachment.file_name.to_string())
        .then(aside(Some(&size)))
        .then(aside(attachment.copy_of.as_ref().map(|_| "made by the agent")));
    vec![Block::Line(line.then(aside(attachment.note.as_deref())))]
}

/// `target` is the card that it points to, if the reader may know of it.
pub(crate) fn link_blocks(link: &Link, target: Option<Line>) -> Vec<Block> {
    let kind = Line::from(link.kind.as_str().replace('_', " "));
    let target = target.map_or_else(Line::new, |row| Line::from(" ").then(row));
    vec![Block::Line(
        kind.then(target)
            .then(aside(link.title.as_deref()))
            .then(address(&link.url)),
    )]
}

pub(crate) fn log_blocks(line: &WorkerLog) -> Vec<Block> {
    let head = Line::new()
        .strong(line.level.as_str())
        .text(" · ")
        .time(line.created_at);
    vec![Block::Line(head), Block::Quote(line.message.to_string())]
}

pub(crate) fn event_line(event: &Event) -> Line {
    let what = match (event.kind, event.from_status, event.to_status, &event.detail) {
        (EventKind::Moved, Some(from), Some(to), _) if from != to => format!("{from} → {to}"),
        (EventKind::Moved, ..) => "reordered".to_owned(),
        (EventKind::Edited, _, _, Some(fields)) => format!("edited {}", fields.lines().next().unwrap_or_default()),
        (EventKind::ProtocolViolation, ..) => "the agent ended without a report".to_owned(),
        (kind, ..) => kind.as_str().replace('_', " "),
    };
    Line::from(what).then(by(event.actor.as_ref(), event.at))
}

pub(crate) fn by(actor: Option<&Actor>, at: Millis) -> Line {
    aside(actor.map(|actor| actor.name.as_str())).text(" · ").time(at)
}

pub(crate) fn aside(text: Option<&str>) -> Line {
    text.map_or_else(Line::new, |text| format!(" · {text}").into())
}

fn address(url: &Option<Text<2000>>) -> Line {
    url.as_ref()
        .map_or_else(Line::new, |url| Line::from(" · ").link(url.as_str()))
}

fn quote<const MAX: usize>(text: &Option<Text<MAX>>) -> Option<Block> {
    text.as_ref().map(|text| Block::Quote(text.to_string()))
}

/// What work ended with. Agents and people write Markdown, but in a failure's text no mark means anything.
pub(crate) fn last_words(text: &str, ending: Option<Ending>) -> Vec<Block> {
    match ending {
        None | Some(Ending::Completed | Ending::Submitted | Ending::Landed | Ending::Asked | Ending::Blocked) => {
            markdown(text)
        }
        Some(_) => vec![Block::Quote(text.to_owned())],
    }
}

/// The text of [`outcome`], formatted.
pub(crate) fn outcome_blocks(text: &str, card: &Card) -> Vec<Block> {
    let attempt = card.attempt.as_ref().filter(|_| card.status == Status::Blocked);
    last_words(text, attempt.and_then(|attempt| attempt.ending))
}

/// The question or the result that the card stands on, under its heading.
pub(crate) fn outcome(tx: &Tx, card: &Card) -> Result<Option<(&'static str, String)>> {
    let (heading, text) = match card.status {
        Status::Blocked => ("Why it is blocked", tx.reason_for_status(card)?),
        Status::Review | Status::Done => match tx.reason_for_status(card)? {
            None => ("Result", tx.result_of(card)?),
            reason => ("Result", reason),
        },
        // After an attempt, the summary is that attempt's result and no longer describes the card.
        _ => (
            "Summary",
            card.metadata
                .automation
                .summary
                .clone()
                .filter(|_| card.attempt.is_none()),
        ),
    };
    Ok(text.map(|text| (heading, text)))
}
