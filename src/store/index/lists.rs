//! The index that lists and totals are read from, so that they cost the same on a board of any size.
//!
//! A *facet* is one way to filter: every card, one agent's, one label's, or an agent and a label together. A *lane* is
//! a status and a priority, archived or not. A *group* holds the cards of one facet, board and lane, in order, and its
//! count is kept. Any list is a few groups read in turn, and its total is the sum of their counts.

use std::collections::BTreeMap;

use rusqlite::named_params;

use super::filter::{Assignee, Filter, Tag};
use crate::model::{BoardId, Card, Counts, Priority, ProtocolState, Result, Status};
use crate::store::engine::{Columns, Tx, WriteTx};

pub(crate) const EVERY_CARD: &str = "";

/// The tag is prefixed with its length, so that no label or agent name can look like another facet.
fn facet(assignee: Option<&Assignee>, tag: Option<&Tag>) -> String {
    let mut facet = match tag {
        None => String::new(),
        Some(Tag::Label(label)) => format!("l{}:{}", label.to_lowercase().len(), label.to_lowercase()),
        Some(Tag::Tenant(tenant)) => format!("t{}:{tenant}", tenant.len()),
        Some(Tag::WaitingOnParent) => "w".into(),
        Some(Tag::Untriaged) => "u".into(),
    };
    match assignee {
        None => {}
        Some(Assignee::Nobody) => facet.push('@'),
        Some(Assignee::Agent(agent)) => facet.extend(["@", agent]),
    }
    facet
}

/// Every facet that `card` is filed under, sorted.
pub(super) fn facets_of(card: &Card) -> Vec<String> {
    let assignee = card.agent_id.clone().map_or(Assignee::Nobody, Assignee::Agent);
    let marked = card
        .metadata
        .worker_protocol
        .as_ref()
        .is_some_and(|protocol| protocol.state == ProtocolState::Idle);
    let labels = card.labels.iter().cloned().map(Tag::Label);
    let tags = labels
        .chain(card.metadata.automation.tenant.clone().map(Tag::Tenant))
        .chain(
            [
                (card.tally.open_parents > 0).then_some(Tag::WaitingOnParent),
                (card.status == Status::Triage && !marked).then_some(Tag::Untriaged),
            ]
            .into_iter()
            .flatten(),
        );
    let mut facets = vec![EVERY_CARD.to_owned(), facet(Some(&assignee), None)];
    for tag in tags {
        facets.push(facet(None, Some(&tag)));
        // Nothing asks for the unassigned cards with a tag, and each facet is one more write.
        facets.extend(card.agent_id.is_some().then(|| facet(Some(&assignee), Some(&tag))));
    }
    facets.sort_unstable();
    facets.dedup();
    facets
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lane {
    pub(super) archived: bool,
    pub(super) status: Status,
    pub(super) priority: Priority,
}

impl Lane {
    pub(super) fn of(card: &Card) -> Self {
        Self {
            archived: card.is_archived(),
            status: card.status,
            priority: card.priority,
        }
    }

    /// This number is stored, so reordering `Status` or `Priority` would change the file's format.
    pub(super) fn number(self) -> u8 {
        u8::from(self.archived) << 6 | (self.status as u8) << 2 | self.priority as u8
    }

    fn from_number(number: u8) -> rusqlite::Result<Self> {
        let status = Status::ALL.get(usize::from(number >> 2 & 0xF));
        Ok(Self {
            archived: number >> 6 != 0,
            status: *status.ok_or(rusqlite::Error::IntegralValueOutOfRange(0, number.into()))?,
            priority: Priority::ALL[usize::from(number & 3)],
        })
    }
}

pub(super) struct Group {
    pub(super) board: BoardId,
    pub(super) lane: Lane,
    pub(super) cards: u64,
}

impl Filter {
    pub(super) fn facet(&self) -> String {
        facet(self.assignee.as_ref(), self.tag.as_ref())
    }

    pub(super) fn takes(&self, lane: Lane) -> bool {
        (self.include_archived || !lane.archived)
            && self.status.is_none_or(|status| status == lane.status)
            && self.priority.is_none_or(|priority| priority == lane.priority)
    }
}

impl Tx<'_> {
    /// The groups that hold what `filter` asks for, leaving its `search` aside. None of them is empty.
    pub(super) fn groups(&self, filter: &Filter) -> Result<Vec<Group>> {
        let read = |columns: &mut Columns| {
            Ok(Group {
                board: columns.next()?,
                lane: Lane::from_number(columns.next()?)?,
                cards: columns.next::<i64>()?.unsigned_abs(),
            })
        };
        let mut groups = match self.grant().scope(filter.board.as_ref())? {
            Some(board) => self.all(
                "SELECT board, lane, cards FROM list_counts WHERE facet = :facet AND board = :board",
                named_params! { ":facet": filter.facet(), ":board": board },
                read,
            ),
            None => self.all(
                "SELECT board, lane, cards FROM list_counts WHERE facet = :facet",
                named_params! { ":facet": filter.facet() },
                read,
            ),
        }?;
        groups.retain(|group| filter.takes(group.lane));
        Ok(groups)
    }

    /// How many cards pass `filter`, leaving its `search` aside.
    pub fn counts(&self, filter: &Filter) -> Result<Counts> {
        let mut counts = Counts::default();
        for Group { lane, cards, .. } in self.groups(filter)? {
            counts.total += cards;
            *(if lane.archived {
                &mut counts.archived
            } else {
                &mut counts.active
            }) += cards;
            *counts.by_status.entry(lane.status).or_default() += cards;
        }
        Ok(counts)
    }

    /// How many of each assignee's cards pass the board, status, priority and archive parts of `filter`.
    pub fn counts_by_assignee(&self, filter: &Filter) -> Result<BTreeMap<Assignee, u64>> {
        let sql = "SELECT substr(facet, 2), lane, cards FROM list_counts
                   WHERE facet >= '@' AND facet < 'A' AND (:board IS NULL OR board = :board)
                       AND lane >> 2 & 15 BETWEEN :first AND :last";
        let (first, last) = filter
            .status
            .map_or((Status::Triage, Status::Done), |status| (status, status));
        let values = named_params! {
            ":board": self.grant().scope(filter.board.as_ref())?,
            ":first": first as u8,
            ":last": last as u8,
        };
        let groups = self.all(sql, values, |columns| {
            Ok((
                columns.next::<String>()?,
                Lane::from_number(columns.next()?)?,
                columns.next::<i64>()?,
            ))
        })?;
        let mut counts = BTreeMap::new();
        for (agent, _, cards) in groups.into_iter().filter(|&(_, lane, _)| filter.takes(lane)) {
            let assignee = if agent.is_empty() {
                Assignee::Nobody
            } else {
                Assignee::Agent(agent)
            };
            *counts.entry(assignee).or_default() += cards.unsigned_abs();
        }
        Ok(counts)
    }

    /// The highest position in a column, archived cards included.
    pub fn last_position(&self, board: &BoardId, status: Status) -> Result<Option<i64>> {
        let sql = "SELECT max((SELECT max(position) FROM list_index AS s
                               WHERE s.facet = c.facet AND s.board = c.board AND s.lane = c.lane))
                   FROM list_counts AS c WHERE facet = :facet AND board = :board AND lane >> 2 & 15 = :status";
        self.number(
            sql,
            named_params! { ":facet": EVERY_CARD, ":board": board, ":status": status as u8 },
        )
    }
}

impl WriteTx<'_> {
    /// Takes a card out of the groups it was in and into those it belongs in, touching only those that differ.
    pub(crate) fn reindex(&self, before: Option<&Card>, after: Option<&Card>) -> Result<()> {
        let group = |card: &Card| (card.board.clone(), Lane::of(card));
        let same_lane = before.map(group) == after.map(group);
        let same_place = same_lane && before.map(place) == after.map(place);
        let (old, new) = (
            before.map(facets_of).unwrap_or_default(),
            after.map(facets_of).unwrap_or_default(),
        );
        if let Some(card) = before {
            for facet in old.iter().filter(|facet| !(same_place && new.contains(facet))) {
                self.remove_from_group(card, facet, !(same_lane && new.contains(facet)))?;
            }
        }
        if let Some(card) = after {
            for facet in new.iter().filter(|facet| !(same_place && old.contains(facet))) {
                self.add_to_group(card, facet, !(same_lane && old.contains(facet)))?;
            }
        }
        Ok(())
    }

    fn add_to_group(&self, card: &Card, facet: &str, count: bool) -> Result<()> {
        let key = named_params! {
            ":facet": facet,
            ":board": card.board,
            ":lane": Lane::of(card).number(),
            ":position": card.position,
            ":created_at": card.created_at,
            ":card": card.row,
        };
        self.run(
            "INSERT INTO list_index (facet, board, lane, position, created_at, card)
             VALUES (:facet, :board, :lane, :position, :created_at, :card)",
            key,
        )?;
        if count {
            let sql = "INSERT INTO list_counts (facet, board, lane, cards) VALUES (:facet, :board, :lane, 1)
                       ON CONFLICT DO UPDATE SET cards = cards + 1";
            self.run(sql, &key[..3])?;
        }
        Ok(())
    }

    fn remove_from_group(&self, card: &Card, facet: &str, count: bool) -> Result<()> {
        let key = named_params! {
            ":facet": facet,
            ":board": card.board,
            ":lane": Lane::of(card).number(),
            ":position": card.position,
            ":created_at": card.created_at,
            ":card": card.row,
        };
        self.run(
            "DELETE FROM list_index WHERE (facet, board, lane, position, created_at, card) = (:facet, :board, :lane,
             :position, :created_at, :card)",
            key,
        )?;
        let one_fewer = "UPDATE list_counts SET cards = cards - 1
                         WHERE (facet, board, lane) = (:facet, :board, :lane) AND cards > 1";
        if count && self.run(one_fewer, &key[..3])? == 0 {
            self.run(
                "DELETE FROM list_counts WHERE (facet, board, lane) = (:facet, :board, :lane)",
                &key[..3],
            )?;
        }
        Ok(())
    }
}

fn place(card: &Card) -> (i64, i64) {
    (card.position, card.created_at)
}
