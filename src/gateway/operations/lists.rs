//! Many cards at once: whole for clients, in brief for agents.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use super::card_texts;
use super::operation::{Job, Operation};
use super::params::{Nothing, OnBoard};
use super::results::{Json, object, text};
use crate::board;
use crate::model::input::{self, Whole};
use crate::model::{
    Access, BoardId, BoardSummary, Card, CardId, Diagnostic, Error, Millis, Name, Priority, Result, Status, Summary,
    Text,
};
use crate::store::{Assignee, Cursor, Filter, Order, Tag, Tx};

const USUAL_PAGE: usize = 50;
const LARGEST_PAGE: usize = 1000;
const LARGEST_BRIEF_PAGE: usize = 200;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Paging {
    /// The most cards to return.
    limit: Option<Whole<1>>,
    /// The `nextCursor` of the page before.
    #[serde(deserialize_with = "input::optional")]
    cursor: Option<Text<80>>,
}

impl Paging {
    fn cursor(&self) -> Result<Option<Cursor>> {
        self.cursor
            .as_deref()
            .map(str::parse)
            .transpose()
            .map_err(|error: Error| error.in_field("cursor"))
    }

    fn limit(&self, largest: usize) -> usize {
        self.limit
            .map_or(USUAL_PAGE, |limit| (limit.get() as usize).min(largest))
    }
}

/// An array whose items are written as a function hands them over, so that a whole board is in memory only as text.
struct Streamed<Each>(Each);

type Sink<'a> = &'a mut dyn FnMut(&RawValue) -> Result<()>;

impl<Each: Fn(Sink) -> Result<()>> Serialize for Streamed<Each> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items = serializer.serialize_seq(None)?;
        (self.0)(&mut |item| items.serialize_element(item).map_err(Error::internal)).map_err(S::Error::custom)?;
        items.end()
    }
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listing<Card> {
    cards: Vec<Card>,
    boards: Option<Vec<BoardSummary>>,
    statuses: Option<&'static [Status]>,
    total: u64,
    next_cursor: Option<String>,
}

pub(crate) fn cards() -> Operation {
    Operation::new(Access::Read, |OnBoard { board_id }, paging: Paging| match paging {
        Paging {
            limit: None,
            cursor: None,
        } => Job::Scan(Box::new(|tx| whole_board(tx, board_id))),
        _ if paging.limit(LARGEST_PAGE) > USUAL_PAGE => Job::Scan(Box::new(move |tx| page(tx, board_id, &paging))),
        _ => Job::Read(Box::new(move |tx| page(tx, board_id, &paging))),
    })
    .about("Lists cards by column, archived ones too: all of them, or with `limit` or `cursor` a page of up to 1,000.")
    .returns("cards, boards, statuses, total?, nextCursor?")
}

fn whole_board(tx: &Tx, board: Option<BoardId>) -> Result<Json> {
    let filter = Filter::everything(board);
    let cards = Streamed(|write: Sink| card_texts::each(tx, &filter, write));
    object! { cards, boards: board::list_boards(tx)?, statuses: Status::ALL }
}

fn page(tx: &Tx, board: Option<BoardId>, paging: &Paging) -> Result<Json> {
    let page = tx.cards(
        &Filter::everything(board),
        Order::Columns,
        paging.cursor()?,
        paging.limit(LARGEST_PAGE),
    )?;
    text(&Listing {
        cards: tx.views(page.items)?,
        boards: Some(board::list_boards(tx)?),
        statuses: Some(Status::ALL),
        total: page.total.count,
        next_cursor: page.next.map(|cursor| cursor.to_string()),
    })
}

pub(crate) fn export() -> Operation {
    Operation::scan(|tx, Nothing {}, Nothing {}| {
        // Filled while the cards are written, and written after them.
        let attachments = RefCell::new(Vec::new());
        let cards = Streamed(|write: Sink| {
            tx.each_card(&Filter::everything(None), Order::Columns, |card| {
                let view = tx.whole_view(card)?;
                attachments.borrow_mut().extend_from_slice(&view.history.attachments);
                write(&text(&view)?)
            })
        });
        object! { cards, attachments: &attachments, exported_at: tx.now() }
    })
    .about("Returns every card with all of its history. It is no backup: `workboard export` is.")
    .returns("cards, attachments, exportedAt")
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Search {
    #[serde(deserialize_with = "input::optional")]
    status: Option<Status>,
    #[serde(deserialize_with = "input::text")]
    agent_id: Option<Name>,
    #[serde(deserialize_with = "input::text")]
    tenant: Option<Text<80>>,
    /// Left out, every board.
    #[serde(deserialize_with = "input::optional")]
    board_id: Option<BoardId>,
    #[serde(deserialize_with = "input::or_default")]
    include_archived: bool,
    /// Work out and store the findings first. It needs write access.
    #[serde(deserialize_with = "input::or_default")]
    refresh_diagnostics: bool,
}

pub(crate) fn briefs() -> Operation {
    Operation::new(Access::Read, |search: Search, paging: Paging| {
        if !search.refresh_diagnostics {
            return Job::Read(Box::new(move |tx| brief_page(tx, search, &paging)));
        }
        Job::Write(Box::new(move |tx| {
            board::refresh_diagnostics(tx, search.board_id.as_ref())?;
            brief_page(tx, search, &paging)
        }))
    })
    .about("Lists cards in brief, by column: 50 at a time, or up to 200.")
    .returns("cards, total, nextCursor?")
}

fn brief_page(tx: &Tx, search: Search, paging: &Paging) -> Result<Json> {
    let filter = Filter {
        board: search.board_id,
        status: search.status,
        assignee: search.agent_id.map(|agent| Assignee::Agent(agent.into())),
        tag: search.tenant.map(|tenant| Tag::Tenant(tenant.into())),
        include_archived: search.include_archived,
        ..Filter::default()
    };
    let page = tx.cards(
        &filter,
        Order::Columns,
        paging.cursor()?,
        paging.limit(LARGEST_BRIEF_PAGE),
    )?;
    text(&Listing {
        cards: page
            .items
            .into_iter()
            .map(|card| Brief::of(tx, card))
            .collect::<Result<_>>()?,
        boards: None,
        statuses: None,
        total: page.total.count,
        next_cursor: page.next.map(|cursor| cursor.to_string()),
    })
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Brief {
    id: CardId,
    title: String,
    status: Status,
    priority: Priority,
    agent_id: Option<String>,
    tenant: Option<String>,
    board_id: BoardId,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parents: Vec<CardId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<CardId>,
    claim: Option<BriefClaim>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
    archived_at: Option<Millis>,
    updated_at: Millis,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BriefClaim {
    owner_id: String,
    claimed_at: Millis,
    last_heartbeat_at: Millis,
    expires_at: Option<Millis>,
}

impl Brief {
    fn of(tx: &Tx, card: Card) -> Result<Self> {
        let ids = |cards: Vec<Summary>| cards.into_iter().map(|card| card.id).collect();
        Ok(Self {
            parents: ids(tx.parents(&card)?),
            children: ids(tx.children(&card)?),
            id: card.id,
            title: card.title,
            status: card.status,
            priority: card.priority,
            agent_id: card.agent_id,
            tenant: card.metadata.automation.tenant,
            board_id: card.board,
            claim: card.metadata.claim.map(|claim| BriefClaim {
                owner_id: claim.owner_id,
                claimed_at: claim.claimed_at,
                last_heartbeat_at: claim.last_heartbeat_at,
                expires_at: claim.expires_at,
            }),
            diagnostics: card.metadata.diagnostics,
            archived_at: card.metadata.archived_at,
            updated_at: card.updated_at,
        })
    }
}
