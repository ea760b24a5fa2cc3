//! The lists on a card's page, each showing its newest entries and leading to the older ones.

use maud::{Markup, html};

use super::attempts::attempt;
use super::pieces::prose;
use super::pieces::{badge, link, name, time, words};
use super::report::line;
use super::sheet::Sheet;
use crate::model::{
    Access, Artifact, Attachment, Card, Comment, Entry, Event, EventKind, Link, LogLevel, Millis, Proof, Result,
    WorkerLog, names,
};
use crate::present::markdown;
use crate::present::{PROOF_HEADING, event_line, printable_line, proof_age};
use crate::store::Tx;
use crate::web::paths::{self, HOME, encoded};

const EVENTS_SHOWN: u32 = 30;

names! {
    /// In the order of the page.
    pub(crate) enum Part("list") {
        Attempts = "attempts",
        Proof = "proof",
        Artifacts = "artifacts",
        Attachments = "attachments",
        Links = "links",
        Comments = "comments",
        Log = "log",
        History = "history",
    }
}

impl Part {
    fn heading(self) -> &'static str {
        match self {
            Self::Attempts => "Attempts",
            Self::Proof => PROOF_HEADING,
            Self::Artifacts => "Artifacts",
            Self::Attachments => "Attachments",
            Self::Links => "Links",
            Self::Comments => "Comments",
            Self::Log => "Worker log",
            Self::History => "History",
        }
    }
}

/// One page of one list.
pub(crate) struct Section {
    pub(super) part: Part,
    pub(super) total: u32,
    /// Oldest first.
    rows: Vec<Markup>,
    /// How many entries come before these, and their address.
    older: Option<(u32, String)>,
}

/// The page of `part` that leaves out its newest `skip` entries.
pub(crate) fn part(tx: &Tx, card: &Card, part: Part, skip: u32) -> Result<Section> {
    fn rows<E: Entry>(tx: &Tx, card: &Card, skip: u32, row: impl Fn(&E) -> Markup) -> Result<(u32, Vec<Markup>)> {
        Ok((
            card.tally.of(E::LIST),
            tx.entries(card, skip, E::LIST.window())?.iter().map(row).collect(),
        ))
    }

    let now = tx.now();
    let (total, rows) = match part {
        Part::Attempts => rows(tx, card, skip, |entry| {
            attempt(card, entry, tx.grant().allows(Access::Write), now)
        })?,
        Part::Proof => rows(tx, card, skip, |entry| proof(entry, card, now))?,
        Part::Artifacts => rows(tx, card, skip, artifact)?,
        Part::Attachments => rows(tx, card, skip, attachment)?,
        Part::Comments => rows(tx, card, skip, |entry| comment(entry, now))?,
        Part::Log => rows(tx, card, skip, |entry| log_line(entry, now))?,
        Part::Links => {
            let links = tx.entries::<Link>(card, skip, Link::LIST.window())?;
            let plain: Vec<_> = links
                .iter()
                .filter(|link| !link.kind.is_dependency())
                .map(plain_link)
                .collect();
            (plain.len() as u32, plain)
        }
        Part::History => (
            card.tally.events,
            tx.events(card, skip, EVENTS_SHOWN)?
                .iter()
                .map(|entry| event(entry, now))
                .collect(),
        ),
    };
    let seen = skip.saturating_add(rows.len() as u32);
    let older = (total > seen).then(|| {
        (
            total - seen,
            format!("{}/older/{part}?skip={seen}", paths::card(&card.id)),
        )
    });
    Ok(Section {
        part,
        total,
        rows,
        older,
    })
}

impl Section {
    pub(super) fn markup(&self) -> Markup {
        let older = html! {
            @if let Some((count, address)) = &self.older { a.older href=(address) data-sheet { (count) " older" } }
        };
        html! {
            h2 { (self.part.heading()) @if self.total > 0 { " " span.count { (self.total) } } }
            @match self.part {
                Part::History => { ol.history { @for row in self.rows.iter().rev() { li { (row) } } } (older) }
                _ if self.rows.is_empty() => {}
                _ => { (older) ol.entries { @for row in &self.rows { li { (row) } } } }
            }
        }
    }
}

pub(crate) fn older(card: &Card, section: Section) -> Sheet {
    Sheet::under(
        card,
        "Older entries",
        html! { h1 dir="auto" { (card.title) } section { (section.markup()) } },
    )
}

fn comment(comment: &Comment, now: Millis) -> Markup {
    html! {
        p.row { (name(comment.author.as_ref())) span.quiet { (time(comment.created_at, now)) } }
        (prose(&markdown(&comment.body)))
    }
}

fn proof(proof: &Proof, card: &Card, now: Millis) -> Markup {
    html! {
        p.row {
            (badge(proof.status.as_str()))
            @if let Some(label) = &proof.label { bdi { (label) } }
            @if let Some(age) = proof_age(proof, card) { span.quiet { (age) } }
            span.quiet.end { (time(proof.created_at, now)) }
        }
        @if let Some(command) = &proof.command { pre { (command) } }
        @if let Some(note) = &proof.note { (words(note)) }
        @if let Some(url) = &proof.url { p { (link(url)) } }
    }
}

fn artifact(artifact: &Artifact) -> Markup {
    html! {
        p.row {
            @if let Some(label) = &artifact.label { bdi { (label) } }
            @if let Some(url) = &artifact.url { (link(url)) }
            @if let Some(path) = &artifact.path { code { (path) } }
        }
    }
}

fn attachment(attachment: &Attachment) -> Markup {
    html! {
        p.row {
            a href={ (HOME) "/attachments/" (encoded(&attachment.id)) } download=(printable_line(&attachment.file_name)) {
                bdi { (printable_line(&attachment.file_name)) }
            }
            @if attachment.copy_of.is_some() { span.quiet { "made by the agent" } }
            span.quiet.end { (attachment.byte_size.div_ceil(1000)) " kB" }
        }
        @if let Some(note) = &attachment.note { (words(note)) }
    }
}

fn plain_link(entry: &Link) -> Markup {
    html! {
        p.row {
            span.quiet { (entry.kind.as_str().replace('_', " ")) }
            @if let Some(title) = &entry.title { bdi { (title) } }
            @if let Some(id) = &entry.target_card_id { a href=(paths::card(id)) data-sheet { code { (id.short()) } } }
            @if let Some(url) = &entry.url { (link(url)) }
        }
    }
}

fn log_line(entry: &WorkerLog, now: Millis) -> Markup {
    html! {
        p.row {
            @if entry.level != LogLevel::Info { (badge(entry.level.as_str())) }
            span.words dir="auto" { (entry.message) }
            span.quiet.end { (time(entry.created_at, now)) }
        }
    }
}

fn event(event: &Event, now: Millis) -> Markup {
    let detail = event.detail.as_deref().and_then(|detail| match event.kind {
        EventKind::Edited => Some(detail.split_once('\n')?.1),
        EventKind::Announced => None,
        _ => Some(detail),
    });
    html! {
        p { (line(&event_line(event), now)) }
        @if let Some(detail) = detail { (words(detail)) }
    }
}
