//! A whole card: where it stands, what was asked, and what has happened.

use crate::dispatch::Dispatcher;
use crate::model::{
    Attempt, Card, Comment, Entry, EventKind, Link, List, LogLevel, Result, Status, Summary, WorkerLog,
};
use crate::present::{
    self, Block, Line, PROOF_HEADING, Reply, Surface, Tone, artifact_blocks, aside, attachment_blocks, attempt_blocks,
    by, card_row, comment_blocks, event_line, grouped, link_blocks, log_blocks, proof_blocks, short_id,
};
use crate::store::Tx;

/// One run logs about this many events, most of them bookkeeping.
const EVENTS_READ: u32 = 16;
const EVENTS_SHOWN: usize = 6;
/// Keeps even [`Depth::Everything`] within bounds. `workboard export` has what is older.
const MOST_ENTRIES: u32 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    /// The newest few of each list, so that a long history costs no more than a short one.
    Recent,
    Everything,
}

pub(crate) struct Sheet {
    pub reply: Reply,
    /// Older entries were left out.
    pub abridged: bool,
}

pub(crate) fn sheet(tx: &Tx, dispatcher: &Dispatcher, card: &Card, depth: Depth) -> Result<Sheet> {
    let tone = match card.status {
        Status::Review | Status::Blocked => Tone::Attention,
        Status::Done => Tone::Success,
        _ => Tone::Neutral,
    };
    let reply = Reply::titled(tone, card.title.clone());
    let mut writer = Writer {
        tx,
        card,
        depth,
        sheet: Sheet { reply, abridged: false },
    };
    writer.facts(present::total_cost(tx, card)?);
    writer.section("Waiting", present::waiting(tx, dispatcher, card, Surface::Chat)?);
    writer.section("Landing", present::landing(card));
    let outcome = writer.outcome()?;
    // It is also stored as a comment and, cut short, on its attempt. Once is enough.
    let is_outcome = |text: &str| {
        let repeats = |outcome: &str| {
            text.strip_suffix('…')
                .map_or(outcome == text, |start| outcome.starts_with(start))
        };
        depth == Depth::Recent && outcome.as_deref().is_some_and(repeats)
    };
    if let Some(notes) = &card.notes {
        writer.section("Notes", present::markdown(notes));
    }
    writer.relatives("Parents", &tx.parents(card)?);
    match present::steps(tx, card)? {
        steps if steps.len() == card.tally.children as usize => writer.section("Steps", steps),
        _ => writer.relatives("Children", &tx.children(card)?),
    }
    writer.entries("Attempts", 3, |attempt: &Attempt| {
        attempt_blocks(&Attempt {
            error: attempt.error.clone().filter(|error| !is_outcome(error)),
            ..attempt.clone()
        })
    })?;
    writer.entries(PROOF_HEADING, 5, |proof| proof_blocks(proof, card))?;
    writer.entries("Artifacts", 5, artifact_blocks)?;
    writer.entries("Attachments", 5, attachment_blocks)?;
    writer.links()?;
    writer.entries("Comments", 5, |comment: &Comment| {
        if is_outcome(&comment.body) {
            Vec::new()
        } else {
            comment_blocks(comment)
        }
    })?;
    let is_routine = |line: &WorkerLog| depth == Depth::Recent && line.level == LogLevel::Info;
    writer.entries("Worker log", 3, |line| {
        if is_routine(line) { Vec::new() } else { log_blocks(line) }
    })?;
    writer.history()?;
    Ok(writer.sheet)
}

struct Writer<'a> {
    tx: &'a Tx<'a>,
    card: &'a Card,
    depth: Depth,
    sheet: Sheet,
}

impl Writer<'_> {
    fn room(&self, recent: u32) -> u32 {
        if self.depth == Depth::Recent {
            recent
        } else {
            MOST_ENTRIES
        }
    }

    fn facts(&mut self, cost: Option<String>) {
        let (card, reply) = (self.card, &mut self.sheet.reply);
        let state = short_id(&card.id).text(" · ").strong(card.status.as_str());
        reply.line(
            state
                .text(format!(" · {} priority", card.priority))
                .then(aside(card.is_archived().then_some("archived"))),
        );
        let agent = card.agent_id.as_ref().map(|agent| format!("agent {agent}"));
        reply.line(Line::from(format!("Board {}", card.board)).then(aside(agent.as_deref())));
        if !card.labels.is_empty() {
            reply.line(format!("Labels: {}", card.labels.join(", ")));
        }
        reply.line(Line::from("Created").then(by(card.created_by.as_ref(), card.created_at)));
        if let Some(cost) = cost {
            reply.line(format!("Cost {cost}"));
        }
        if let Some(time) = card.metadata.automation.scheduled_at {
            reply.line(Line::from("Due ").time(time));
        }
        if let Some(claim) = &card.metadata.claim {
            reply
                .line(Line::from(format!("Claimed by {} · last heard ", claim.owner_id)).time(claim.last_heartbeat_at));
        }
        if let Some(session) = card
            .session()
            .filter(|_| self.depth == Depth::Everything || card.linked_attempt().is_none())
        {
            reply.line(Line::from("Session ").code(session.to_owned()));
        }
        if let Some(source) = &card.source_url {
            reply.line(Line::from("From ").link(source.clone()));
        }
        let stale = card
            .metadata
            .stale
            .as_ref()
            .map(|stale| ("Stale".to_owned(), stale.reason.to_string()));
        let findings = card
            .findings(self.tx.now())
            .into_iter()
            .map(|finding| (finding.title, finding.detail));
        let lines = stale
            .into_iter()
            .chain(findings)
            .map(|(title, detail)| Line::new().strong(title).text(format!(": {detail}")));
        self.section("Findings", lines.map(Block::Line));
    }

    /// Shows the question or the result that the card stopped on, and returns it.
    fn outcome(&mut self) -> Result<Option<String>> {
        let Some((heading, text)) = present::outcome(self.tx, self.card)? else {
            return Ok(None);
        };
        self.section(heading, present::outcome_blocks(&text, self.card));
        Ok(Some(text))
    }

    fn relatives(&mut self, heading: &str, cards: &[Summary]) {
        let row = |other: &Summary| {
            let row = card_row(
                &Summary {
                    open_parents: 0,
                    ..other.clone()
                },
                other.board != self.card.board,
            );
            Block::Line(row.text(" · ").strong(other.status.as_str()))
        };
        let rows: Vec<_> = cards.iter().map(row).collect();
        self.section(heading, rows);
    }

    fn entries<E: Entry>(&mut self, heading: &str, recent: u32, blocks: impl Fn(&E) -> Vec<Block>) -> Result<()> {
        let entries: Vec<E> = self.tx.newest(self.card, self.room(recent))?;
        let heading = self.heading_for(heading, entries.len(), self.card.tally.of(E::LIST));
        self.section(&heading, entries.iter().flat_map(blocks));
        Ok(())
    }

    fn links(&mut self) -> Result<()> {
        let tally = &self.card.tally;
        if tally.of(List::Links) <= tally.parents + tally.children {
            return Ok(());
        }
        let mut blocks = Vec::new();
        let links: Vec<Link> = self.tx.newest(self.card, List::Links.limit())?;
        for link in links.iter().filter(|link| !link.kind.is_dependency()) {
            let target = link
                .target_card_id
                .as_ref()
                .map(|id| self.tx.find_card(id))
                .transpose()?
                .flatten();
            if target.is_some() || link.url.is_some() {
                blocks.extend(link_blocks(link, target.map(|card| card_row(&(&card).into(), false))));
            }
        }
        self.section("Links", blocks);
        Ok(())
    }

    fn history(&mut self) -> Result<()> {
        let (is_wanted, most): (fn(EventKind) -> bool, _) = match self.depth {
            Depth::Recent => (is_notable, EVENTS_SHOWN),
            Depth::Everything => (|_| true, usize::MAX),
        };
        let room = self.room(EVENTS_READ);
        let events = self.tx.events_of_kind(self.card, 0, room, is_wanted)?;
        let too_many = events.len().saturating_sub(most);
        let cut = too_many > 0 || room < self.card.tally.events;
        self.sheet.abridged |= cut;
        self.section(
            if cut { "Recent history" } else { "History" },
            events[too_many..].iter().map(|event| Block::Line(event_line(event))),
        );
        Ok(())
    }

    fn heading_for(&mut self, name: &str, shown: usize, stored: u32) -> String {
        if shown >= stored as usize {
            return name.to_owned();
        }
        self.sheet.abridged = true;
        format!("{name} (last {shown} of {})", grouped(stored.into()))
    }

    /// Nothing at all if there are no `blocks`.
    fn section(&mut self, heading: &str, blocks: impl IntoIterator<Item = Block>) {
        let mut blocks = blocks.into_iter().peekable();
        if blocks.peek().is_some() {
            self.sheet.reply.heading(heading);
            self.sheet.reply.blocks.extend(blocks);
        }
    }
}

/// Whether an event says what no other section of the card does.
fn is_notable(kind: EventKind) -> bool {
    use EventKind::{Archived, Decomposed, Edited, Moved, ProtocolViolation, Specified, Stale, Unarchived};
    matches!(
        kind,
        Moved
            | Edited
            | EventKind::Queued
            | EventKind::Unqueued
            | Specified
            | Decomposed
            | ProtocolViolation
            | Archived
            | Unarchived
            | Stale
    )
}
