//! `list`, `show`, `create` and `move`, which open the database themselves.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use clap::{Args, Subcommand};
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::output::{write_json, write_row};
use crate::auth::Grant;
use crate::board::{self, CardFields};
use crate::commands::find_card;
use crate::model::{Card, Result, Status, input};
use crate::present::printable;
use crate::store::{Filter, Order, Store, Tx};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum CardCommand {
    /// Print every card, column by column
    List(List),
    /// Print one card and its notes
    Show {
        /// The card's id, or the start of it
        id: String,
        #[command(flatten)]
        format: Format,
    },
    /// Add a card
    Create(Create),
    /// Move a card to another column
    Move {
        /// The card's id, or the start of it
        id: String,
        /// triage, backlog, todo, scheduled, ready, running, review, blocked or done
        #[arg(long)]
        status: String,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(Debug, Args)]
pub(crate) struct List {
    /// Only this board
    #[arg(long)]
    board: Option<String>,
    /// Only this column
    #[arg(long)]
    status: Option<String>,
    /// Archived cards too, which --json always includes
    #[arg(long)]
    include_archived: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, Args)]
pub(crate) struct Create {
    /// What is to be done
    #[arg(required = true)]
    title: Vec<String>,
    /// What the agent needs to know
    #[arg(long, allow_hyphen_values = true)]
    notes: Option<String>,
    /// Its column [default: todo]
    #[arg(long)]
    status: Option<String>,
    /// low, normal, high or urgent [default: normal]
    #[arg(long)]
    priority: Option<String>,
    /// The agent that should do it
    #[arg(long)]
    agent: Option<String>,
    /// Its board [default: default]
    #[arg(long)]
    board: Option<String>,
    /// Labels, separated by commas
    #[arg(long)]
    labels: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Args)]
pub(crate) struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl CardCommand {
    pub(crate) async fn run(self, store: &Store, grant: &Grant) -> anyhow::Result<()> {
        let mut out = BufWriter::new(io::stdout());
        // The history is read with the card, so that the two agree.
        let (view, format, with_notes) = match self {
            Self::List(list) => {
                store.read(grant, |tx| Ok(list.print(tx, &mut out)))??;
                return Ok(out.flush()?);
            }
            Self::Show { id, format } => (store.read(grant, |tx| tx.view(find_card(tx, &id)?))?, format, true),
            Self::Create(create) => {
                let fields = create.fields()?;
                let created = store.write(grant, |tx| tx.view(board::create(tx, fields)?));
                (created.await?, create.format, false)
            }
            Self::Move { id, status, format } => {
                let to = column(&status)?.into();
                let moved = store.write(grant, move |tx| {
                    tx.view(board::move_card(tx, &(&find_card(tx, &id)?).into(), to)?)
                });
                (moved.await?, format, false)
            }
        };
        if format.json {
            write_json(&mut out, &BTreeMap::from([("card", view)]))?;
        } else {
            write_row(&mut out, &view.card)?;
            if let Some(notes) = view.card.notes.filter(|_| with_notes) {
                writeln!(out, "{}", printable(&notes))?;
            }
        }
        Ok(out.flush()?)
    }
}

fn column(typed: &str) -> Result<Status> {
    typed.trim().to_lowercase().parse()
}

impl Create {
    fn fields(&self) -> Result<CardFields> {
        input::params(&json!({
            "title": self.title.join(" "),
            "notes": self.notes,
            "status": self.status.as_deref().map(column).transpose()?,
            "priority": self.priority.as_deref().map(str::to_lowercase),
            "agentId": self.agent,
            "boardId": self.board,
            "labels": self.labels,
        }))
    }
}

impl List {
    fn print(&self, tx: &Tx, out: &mut impl Write) -> anyhow::Result<()> {
        let filter = Filter {
            board: self.board.as_deref().map(str::parse).transpose()?,
            status: self.status.as_deref().map(column).transpose()?,
            include_archived: self.include_archived || self.format.json,
            ..Filter::default()
        };
        if self.format.json {
            return Ok(write_json(out, &BTreeMap::from([("cards", Listing { tx, filter })]))?);
        }
        Ok(each_card(tx, &filter, |card| write_row(out, &card))??)
    }
}

/// Reads each card as it is written, so that a large board is never in memory.
struct Listing<'a> {
    tx: &'a Tx<'a>,
    filter: Filter,
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut cards = serializer.serialize_seq(None)?;
        let write = |card| cards.serialize_element(&self.tx.view(card).map_err(S::Error::custom)?);
        each_card(self.tx, &self.filter, write).map_err(S::Error::custom)??;
        cards.end()
    }
}

/// The outer error is the store's. The inner one is the first from `write`, with its own type kept.
fn each_card<E>(tx: &Tx, filter: &Filter, mut write: impl FnMut(Card) -> Result<(), E>) -> Result<Result<(), E>> {
    let mut cursor = None;
    loop {
        let page = tx.cards(filter, Order::Columns, cursor, 512)?;
        let written = page.items.into_iter().try_for_each(&mut write);
        cursor = page.next;
        if written.is_err() || cursor.is_none() {
            return Ok(written);
        }
    }
}
