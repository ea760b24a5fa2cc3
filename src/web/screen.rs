//! The board's screen: what its filters ask for, and the first page of each column.

use super::filters::{Filters, given};
use super::visitor::Visitor;
use crate::dispatch::{Overview, PermissionRequest, Running};
use crate::model::{Board, BoardId, Card, Millis, Result, Status};
use crate::store::{Assignee, Cursor, Filter, Order, Total, Tx};

/// Enough to fill a column, and few enough that nine columns of the longest cards stay under 200 kB.
const FIRST_PAGE: usize = 15;
pub(super) const LARGEST_PAGE: usize = 500;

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
    pub(super) fn seen_by(visitor: &Visitor) -> Self {
        let (dispatcher, grant) = (visitor.dispatcher(), &visitor.grant);
        Self {
            running: dispatcher.running(grant),
            requests: dispatcher.requests(grant),
        }
    }

    pub(super) fn request(&self, card: &Card) -> Option<&PermissionRequest> {
        self.requests.iter().find(|request| request.card == card.id)
    }

    /// The one that has the least time left.
    pub(super) fn first_request(&self) -> Option<&PermissionRequest> {
        self.requests.iter().min_by_key(|request| request.deadline)
    }

    /// What the card's worker is doing, if it is one of ours.
    pub(super) fn doing(&self, card: &Card) -> Option<String> {
        if let Some(request) = self.request(card) {
            return Some(format!("Asks permission: {}", request.kind.describe(&request.what)));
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
    pub(super) fn read(
        tx: &Tx,
        filters: &Filters,
        status: Status,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<Self> {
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
    pub(super) fn new(visitor: &'a Visitor, filters: &'a Filters) -> Self {
        Self {
            visitor,
            filters,
            workers: Workers::seen_by(visitor),
            now: visitor.now(),
        }
    }
}

impl<'a> Screen<'a> {
    /// The column that most needs a person.
    pub(super) fn most_pressing(&self) -> Option<Status> {
        let cards = |status: Status| self.columns[status as usize].cards.iter();
        // A request is denied if nobody answers it soon.
        if cards(Status::Running).any(|(card, _)| self.viewing.workers.request(card).is_some()) {
            return Some(Status::Running);
        }
        Status::BY_ATTENTION.into_iter().find(|&status| cards(status).len() > 0)
    }

    pub(super) fn read(visitor: &'a Visitor, filters: &'a Filters) -> Result<Self> {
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
            let columns = Status::ALL.iter().map(column).collect::<Result<Vec<_>>>()?;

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
