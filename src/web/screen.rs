//! The board's screen: what its filters ask for, and the first page of each column.

use axum::extract::{Path, Query};
use serde::Deserialize;

use super::answer::{Answer, html};
use super::paths;
use super::views::{self, Sheet};
use super::visitor::Visitor;
use crate::dispatch::{Overview, PermissionRequest, Running};
use crate::model::{Board, BoardId, Card, Error, Millis, Result, Status};
use crate::store::{Assignee, Cursor, Filter, Order, Tag, Total, Tx};

/// Enough to fill a column, and few enough that nine columns of the longest cards stay under 200 kB.
const FIRST_PAGE: usize = 15;
const LATER_PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;
/// A search as long as an id is shown also finds the card with that id.
const SHORT_ID: usize = 8;

/// The agent filter's value for cards that have none. Names are trimmed, so no agent has this one.
pub(super) const NOBODY: &str = " ";

/// The filters, as their form sends them. A blank one is off.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Filters {
    pub board: String,
    pub search: String,
    pub priority: String,
    pub agent: String,
    pub label: String,
    pub archived: String,
}

impl Filters {
    /// `rest` under the page's address, with these filters and `more`.
    pub fn address(&self, rest: &str, more: &[(&str, &str)]) -> String {
        let Self {
            board,
            search,
            priority,
            agent,
            label,
            archived,
        } = self;
        let own: [(&str, &str); 6] = [
            ("board", board),
            ("search", search),
            ("priority", priority),
            ("agent", agent),
            ("label", label),
            ("archived", archived),
        ];
        paths::with_query(rest, &[&own, more].concat())
    }

    pub fn board(&self) -> Result<Option<BoardId>> {
        given(&self.board).map(str::parse).transpose()
    }

    /// Whether they leave out any of the board's cards.
    pub fn narrow(&self) -> bool {
        [&self.search, &self.priority, &self.agent, &self.label]
            .iter()
            .any(|value| !value.is_empty())
    }

    fn of_column(&self, status: Status) -> Result<Filter> {
        let tag = given(&self.label).map(|label| Tag::Label(label.to_owned()));
        let assignee = match self.agent.as_str() {
            NOBODY if tag.is_some() => return Err(Error::invalid("Filter by a label or by \"No agent\", not both.")),
            NOBODY => Some(Assignee::Nobody),
            agent => given(agent).map(|agent| Assignee::Agent(agent.to_owned())),
        };
        Ok(Filter {
            board: self.board()?,
            status: Some(status),
            priority: given(&self.priority).map(str::parse).transpose()?,
            assignee,
            tag,
            search: given(&self.search).map(str::to_owned),
            include_archived: !self.archived.is_empty(),
        })
    }
}

/// A form's value, unless it was left blank.
pub(super) fn given(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty())
}

pub(super) struct Screen<'a> {
    pub viewing: Viewing<'a>,
    pub columns: Vec<Column>,
    pub boards: Vec<Board>,
    /// Those that have a card here.
    pub agents: Vec<String>,
    pub overview: Overview,
    pub has_session_agent: bool,
}

/// What it takes to draw a card in its column.
pub(super) struct Viewing<'a> {
    pub visitor: &'a Visitor,
    pub filters: &'a Filters,
    pub workers: Workers,
    pub now: Millis,
}

pub(super) struct Workers {
    running: Vec<Running>,
    requests: Vec<PermissionRequest>,
}

impl Workers {
    pub fn seen_by(visitor: &Visitor) -> Self {
        let (dispatcher, grant) = (visitor.dispatcher(), &visitor.grant);
        Self {
            running: dispatcher.running(grant),
            requests: dispatcher.requests(grant),
        }
    }

    /// What the card's worker is doing, if it is one of ours.
    pub fn doing(&self, card: &Card) -> Option<String> {
        if let Some(request) = self.requests.iter().find(|request| request.card == card.id) {
            return Some(format!("Asking in chat for leave to run: {}", request.action));
        }
        let worker = self.running.iter().find(|worker| worker.card == card.id)?;
        given(&worker.last_step)
            .or(given(&worker.last_message))
            .map(str::to_owned)
    }
}

pub(super) struct Column {
    pub status: Status,
    /// Each card, with why it is blocked if it is.
    pub cards: Vec<(Card, Option<String>)>,
    pub total: Total,
    pub next: Option<Cursor>,
}

impl Column {
    fn read(tx: &Tx, filters: &Filters, status: Status, cursor: Option<Cursor>, limit: usize) -> Result<Self> {
        let page = tx.cards(&filters.of_column(status)?, Order::Columns, cursor, limit)?;
        let explained = |card: Card| {
            let reason = if status == Status::Blocked {
                tx.reason_for_status(&card)?
            } else {
                None
            };
            Ok((card, reason))
        };
        let cards = page.items.into_iter().map(explained).collect::<Result<_>>()?;
        Ok(Self {
            status,
            cards,
            total: page.total,
            next: page.next,
        })
    }
}

impl<'a> Viewing<'a> {
    fn new(visitor: &'a Visitor, filters: &'a Filters) -> Self {
        Self {
            visitor,
            filters,
            workers: Workers::seen_by(visitor),
            now: visitor.now(),
        }
    }
}

impl<'a> Screen<'a> {
    fn read(visitor: &'a Visitor, filters: &'a Filters) -> Result<Self> {
        let board = filters.board()?;
        let overview = visitor.dispatcher().status(&visitor.grant)?;
        let has_session_agent = !visitor
            .dispatcher()
            .sessions()
            .agents(&visitor.grant, &board.clone().unwrap_or_default())
            .is_empty();
        let viewing = Viewing::new(visitor, filters);
        visitor.read(|tx| {
            let column = |&status| Column::read(tx, filters, status, None, FIRST_PAGE);
            let mut columns = Status::ALL.iter().map(column).collect::<Result<Vec<_>>>()?;
            add_card_searched_by_id(tx, filters, &mut columns)?;

            let mut ids = tx.board_ids(None)?;
            ids.extend(board.clone().filter(|asked| !ids.contains(asked)));
            let record = |id: BoardId| tx.board_or_blank(id);
            let boards = ids.into_iter().map(record).collect::<Result<_>>()?;
            let assignees = tx.counts_by_assignee(&Filter::everything(board))?.into_keys();
            let agents = assignees.filter_map(|assignee| match assignee {
                Assignee::Agent(name) => Some(name),
                Assignee::Nobody => None,
            });
            Ok(Self {
                viewing,
                columns,
                boards,
                agents: agents.collect(),
                overview,
                has_session_agent,
            })
        })
    }
}

fn add_card_searched_by_id(tx: &Tx, filters: &Filters, columns: &mut [Column]) -> Result<()> {
    let prefix = filters.search.trim().trim_start_matches('#');
    if prefix.len() < SHORT_ID {
        return Ok(());
    }
    for found in tx.summaries_by_prefix(prefix, 1)? {
        let column = &mut columns[found.status as usize];
        if column.cards.iter().all(|(card, _)| card.id != found.id) {
            column.cards.insert(0, (tx.card(&found.id)?, None));
            column.total.count += 1;
        }
    }
    Ok(())
}

pub(super) async fn show(visitor: Visitor, Query(filters): Query<Filters>) -> Answer {
    // Nine searches can take milliseconds, which is too long to keep a thread that also answers chat.
    let render = move || {
        let screen = Screen::read(&visitor, &filters)?;
        Ok(html(if visitor.by_script {
            views::app(&screen)
        } else {
            views::board_page(&screen, None)
        }))
    };
    tokio::task::spawn_blocking(render).await.map_err(Error::internal)?
}

/// The sheet alone for the script; for anyone who opened its address, the sheet over the board.
pub(super) fn show_sheet(visitor: &Visitor, sheet: &Sheet) -> Answer {
    if visitor.by_script {
        return Ok(html(sheet.markup()));
    }
    Ok(html(views::board_page(
        &Screen::read(visitor, &Filters::default())?,
        Some(sheet),
    )))
}

#[derive(Deserialize)]
pub(super) struct Paging {
    cursor: String,
    limit: Option<usize>,
}

pub(super) async fn more(
    visitor: Visitor,
    Path(status): Path<Status>,
    Query(filters): Query<Filters>,
    Query(paging): Query<Paging>,
) -> Answer {
    let (cursor, limit) = (
        paging.cursor.parse()?,
        paging.limit.unwrap_or(LATER_PAGE).clamp(1, LARGEST_PAGE),
    );
    let column = visitor.read(|tx| Column::read(tx, &filters, status, Some(cursor), limit))?;
    Ok(html(views::column_page(
        &column,
        &Viewing::new(&visitor, &filters),
        false,
    )))
}
