//! What a worker is told about its card: Markdown of a bounded size, with no key in it.

use std::fmt::Write;

use super::made::waiting_steps;
use crate::model::{
    Actor, Artifact, Attachment, Attempt, Card, Comment, Ending, Link, List, Proof, Result, Status, WorkerLog, shorten,
};
use crate::store::Tx;

/// The newest entries of each list, apart from comments.
const RECENT: u32 = 8;
/// Comments are given whole, newest first, as long as they fit in this many bytes.
const COMMENT_BYTES: usize = 64 * 1024;
const COMMENTS_READ: u32 = 50;
/// A worker's progress notes are comments too, and must not crowd out what people said.
const AGENT_COMMENTS: usize = 12;
/// Shared among the results of a card's parents.
const PARENT_CHARS: usize = 24_000;
const RECENT_WORK: u32 = 5;

const PLAN: &str = "\n## This card asks for a plan\n\
    Do not do the work, and change no file. Find out what it takes, and then call workboard_decompose, which also \
    reports on this card. Give it one child for each step, with notes that a worker who has seen nothing else can act \
    on. A step that needs the results of earlier ones lists their indexes in `after`, and other steps may run side by \
    side. A person approves the plan before any step starts. Another call replaces the steps that have not begun, so \
    always give the whole plan.\n";

pub fn worker_context(tx: &Tx, card: &Card) -> Result<String> {
    let mut page = first_page(card);
    add_history(&mut page, tx, card)?;
    add_neighbours(&mut page, tx, card)?;
    add_automation(&mut page, tx, card)?;
    let findings = card.findings(tx.now());
    page.section(
        "Diagnostics",
        400,
        findings
            .iter()
            .map(|finding| format!("{}: {}", finding.severity, finding.title)),
    );
    Ok(page.0)
}

/// For a worker that knows the card up to the comment at `position`: its present text, and the comments since.
pub(crate) fn worker_news(tx: &Tx, card: &Card, position: u32) -> Result<String> {
    let mut page = first_page(card);
    let new = tx.end_of_comments(card)?.saturating_sub(position);
    page.section("Comments", usize::MAX, comments(tx, card, new)?);
    Ok(page.0)
}

pub(crate) fn comments_section<'a>(comments: impl Iterator<Item = &'a Comment>) -> String {
    let mut page = Page(String::new());
    page.section("Comments", usize::MAX, comments.map(signed));
    page.0
}

fn first_page(card: &Card) -> Page {
    let mut page = Page(format!(
        "# Card {}\nTitle: {}\nStatus: {}\nPriority: {}\nBoard: {}\nAgent: {}\n",
        card.id,
        card.title,
        card.status,
        card.priority,
        card.board,
        card.agent_id.as_deref().unwrap_or("none"),
    ));
    if let Some(notes) = &card.notes {
        page.0.extend(["\n## Notes\n", notes, "\n"]);
    }
    if card.metadata.is_plan {
        page.0.push_str(PLAN);
    }
    page
}

fn add_history(page: &mut Page, tx: &Tx, card: &Card) -> Result<()> {
    let attempts: Vec<Attempt> = tx.newest(card, RECENT)?;
    page.section(
        "Attempts",
        500,
        attempts.iter().map(|attempt| {
            let error = attempt.error.as_deref().map(|error| shorten(error, 240));
            joined([
                Some(attempt.ending.map_or("running", Ending::as_str)),
                attempt.model.as_deref(),
                error.as_deref(),
            ])
        }),
    );

    page.section(
        "Comments",
        usize::MAX,
        comments(tx, card, card.tally.of(List::Comments))?,
    );
    page.section(
        "Proof",
        400,
        tx.newest::<Proof>(card, RECENT)?.iter().map(|proof| {
            let what = proof
                .label
                .as_deref()
                .or(proof.command.as_deref())
                .or(proof.url.as_deref())
                .or(proof.note.as_deref());
            joined([Some(proof.status.as_str()), what])
        }),
    );
    page.section(
        "Artifacts",
        400,
        tx.newest::<Artifact>(card, RECENT)?.iter().map(|artifact| {
            joined([artifact
                .label
                .as_deref()
                .or(artifact.url.as_deref())
                .or(artifact.path.as_deref())])
        }),
    );
    page.section(
        "Attachments",
        500,
        tx.newest::<Attachment>(card, RECENT)?.iter().map(|file| {
            let name = format!("{} ({} bytes, id {})", file.file_name, file.byte_size, file.id);
            joined([Some(&name), file.mime_type.as_deref(), file.note.as_deref()])
        }),
    );
    let protocol = card.metadata.worker_protocol.iter();
    page.section(
        "Worker protocol",
        500,
        protocol.map(|now| joined([Some(now.state.as_str()), now.detail.as_deref()])),
    );
    let logs: Vec<WorkerLog> = tx.newest(card, RECENT)?;
    page.section(
        "Worker logs",
        500,
        logs.iter().map(|line| format!("{}: {}", line.level, line.message)),
    );
    page.section(
        "Links",
        500,
        tx.newest::<Link>(card, RECENT)?.iter().map(|link| {
            let target = link.target_card_id.as_ref().map(|id| id.as_str());
            joined([
                Some(link.kind.as_str()),
                link.title.as_deref().or(link.url.as_deref()).or(target),
            ])
        }),
    );
    Ok(())
}

/// The newest `count`, oldest first. No comment is cut, and the worker is told if any is left out.
fn comments(tx: &Tx, card: &Card, count: u32) -> Result<Vec<String>> {
    let (mut given, mut bytes, mut from_agents) = (Vec::new(), 0, 0);
    for comment in tx.newest::<Comment>(card, count.min(COMMENTS_READ))?.iter().rev() {
        let is_agents = comment.author.as_ref().is_some_and(Actor::is_agent);
        from_agents += usize::from(is_agents);
        if is_agents && from_agents > AGENT_COMMENTS {
            continue;
        }
        bytes += comment.body.len();
        if bytes > COMMENT_BYTES {
            break;
        }
        given.push(signed(comment));
    }
    let left_out = (count as usize).saturating_sub(given.len());
    given.extend((left_out > 0).then(|| format!("({left_out} older comments are left out.)")));
    given.reverse();
    Ok(given)
}

fn signed(comment: &Comment) -> String {
    joined([
        comment.author.as_ref().map(|author| author.name.as_str()),
        Some(&comment.body),
    ])
}

fn add_neighbours(page: &mut Page, tx: &Tx, card: &Card) -> Result<()> {
    let mut parents = tx.parents(card)?;
    parents.retain(|parent| parent.status == Status::Done);
    let length = PARENT_CHARS / parents.len().max(1);
    let results = parents
        .iter()
        .map(|parent| outcome(tx, &tx.card(&parent.id)?, length))
        .collect::<Result<Vec<_>>>()?;
    page.section("Parent results", usize::MAX, results);

    let steps = waiting_steps(tx, card)?;
    page.section(
        "Steps so far",
        600,
        steps
            .iter()
            .map(|step| joined([Some(&step.title), step.notes.as_deref()])),
    );
    let recent = tx.recently_done_beside(card, RECENT_WORK)?;
    let results = recent
        .iter()
        .map(|done| outcome(tx, done, 300))
        .collect::<Result<Vec<_>>>()?;
    page.section("This agent's recent work", usize::MAX, results);
    Ok(())
}

/// A finished card, with its result, or else its last comment, or else its last proof's note.
fn outcome(tx: &Tx, card: &Card, length: usize) -> Result<String> {
    let result = match tx.result_of(card)? {
        Some(result) => Some(result),
        None if card.tally.of(List::Comments) > 0 => tx.newest::<Comment>(card, 1)?.pop().map(|last| last.body.into()),
        None => tx
            .newest::<Proof>(card, 1)?
            .pop()
            .and_then(|last| last.note)
            .map(String::from),
    };
    let result = result.as_deref().map(|result| shorten(result, length));
    Ok(joined([
        Some(&format!("{} {}", card.id, card.title)),
        result.as_deref(),
    ]))
}

fn add_automation(page: &mut Page, tx: &Tx, card: &Card) -> Result<()> {
    let automation = &card.metadata.automation;
    let settings = tx.board_of(card)?.unwrap_or_default().orchestration;
    let workspace = automation.workspace.as_ref().map(|workspace| {
        joined([
            Some(workspace.kind.as_str()),
            workspace.path.as_deref(),
            workspace.branch.as_deref(),
        ])
    });
    let facts = [
        ("Tenant", automation.tenant.clone()),
        ("Board", automation.board_id.as_ref().map(ToString::to_string)),
        (
            "Skills",
            (!automation.skills.is_empty()).then(|| automation.skills.join(", ")),
        ),
        ("Workspace", workspace),
        (
            "Summary",
            automation
                .summary
                .as_deref()
                .map(|summary| shorten(summary, 400).into_owned()),
        ),
        ("Default assignee", settings.default_assignee.map(String::from)),
        ("Orchestrator profile", settings.orchestrator_profile.map(String::from)),
    ];
    page.section(
        "Automation",
        usize::MAX,
        facts
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name}: {}", value?))),
    );
    Ok(())
}

fn joined<const N: usize>(parts: [Option<&str>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
}

struct Page(String);

impl Page {
    /// A heading and a list, with each item cut to `length`. With no items there is no heading.
    fn section(&mut self, heading: &str, length: usize, items: impl IntoIterator<Item = String>) {
        for (index, item) in items.into_iter().enumerate() {
            if index == 0 {
                self.0.extend(["\n## ", heading, "\n"]);
            }
            // Indented, so that a line of someone's text cannot pass for a heading. Writing to a string cannot fail.
            let _ = writeln!(self.0, "- {}", shorten(&item, length).replace('\n', "\n  "));
        }
    }
}
