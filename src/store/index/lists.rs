//! The index that lists and totals are read from, so that they cost the same on a board of any size.
//!
//! A *facet* is one way to filter: every card, one agent's, one label's, or an agent and a label together. A *lane* is
//! a status and a priority, archived or not. A *group* holds the cards of one facet, board and lane, in order, and its
//! count is kept. Any list is a few groups read in turn, and its total is the sum of their counts.
//!
//! A lane of done cards has a *twin*, which is not counted: the same cards again, newest first.

use std::collections::BTreeMap;

use rusqlite::named_params;

use super::filter::{Assignee, Filter, Tag};
use crate::model::{BoardId, Card, Counts, Millis, PersonId, Priority, ProtocolState, Result, Status};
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
        Some(Tag::Queued) => "q".into(),
        Some(Tag::Repeating) => "r".into(),
    };
    match assignee {
        None => {}
        Some(Assignee::Nobody) => facet.push('@'),
        Some(Assignee::Agent(agent)) => facet.extend(["@", agent]),
    }
    facet
}

fn person_facet(id: &str) -> String {
    format!("p:{id}")
}

/// A card's place in a twin lane. The large number keeps it positive, and so short in a cursor.
pub(super) fn newest_first(since: Millis) -> (i64, i64) {
    ((1_i64 << 42).saturating_sub(since), 0)
}

/// Every facet that `card` is filed under, sorted.
fn facets_of(card: &Card, followers: &[PersonId]) -> Vec<String> {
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
                card.is_queued().then_some(Tag::Queued),
                card.metadata.repeat.is_some().then_some(Tag::Repeating),
            ]
            .into_iter()
            .flatten(),
        );
    let mut facets = vec![EVERY_CARD.to_owned(), facet(Some(&assignee), None)];
    for tag in tags {
        facets.push(facet(None, Some(&tag)));
        // Few ask for the unassigned cards with a tag, and each facet is one more write.
        facets.extend(card.agent_id.is_some().then(|| facet(Some(&assignee), Some(&tag))));
    }
    let creator = card
        .created_by
        .as_ref()
        .filter(|creator| !creator.is_agent() && creator.id != "system");
    facets.extend(creator.map(|creator| person_facet(&creator.id)));
    facets.extend(followers.iter().map(|follower| person_facet(follower.as_str())));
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

    pub(super) fn has_twin(self) -> bool {
        self.status == Status::Done && !self.archived
    }

    pub(super) fn twin_number(self) -> u8 {
        self.number() | 1 << 7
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
        match (&self.person, &self.assignee, &self.tag) {
            (Some(person), ..) => person_facet(person),
            (None, Some(Assignee::Nobody), Some(tag)) => facet(None, Some(tag)),
            (None, assignee, tag) => facet(assignee.as_ref(), tag.as_ref()),
        }
    }

    /// What each card of [`Self::facet`] has to be checked for, since no facet has it all: a person's cards are not
    /// filed by agent or by tag, nor are a tag's filed by having no agent.
    pub(super) fn further_facets(&self) -> Vec<String> {
        let is_unassigned_with_tag = self.assignee == Some(Assignee::Nobody) && self.tag.is_some();
        let mut facets = vec![facet(self.assignee.as_ref(), None), facet(None, self.tag.as_ref())];
        facets.retain(|facet| facet != EVERY_CARD && (self.person.is_some() || is_unassigned_with_tag));
        facets
    }

    /// The first and the last lane that it may take.
    fn lane_numbers(&self) -> (u8, u8) {
        let first = Lane {
            archived: false,
            status: self.status.unwrap_or(Status::Triage),
            priority: Priority::Low,
        };
        let last = Lane {
            archived: self.include_archived,
            status: self.status.unwrap_or(Status::Done),
            priority: Priority::Urgent,
        };
        (first.number(), last.number())
    }

    pub(super) fn takes(&self, lane: Lane) -> bool {
        (self.include_archived || !lane.archived)
            && self.status.is_none_or(|status| status == lane.status)
            && self.priority.is_none_or(|priority| priority == lane.priority)
    }
}

impl Tx<'_> {
    pub(super) fn facets_of(&self, card: &Card) -> Result<Vec<String>> {
        Ok(facets_of(card, &self.followers(card)?))
    }

    /// The groups that hold what `filter` asks for, leaving its `search` aside. None of them is empty.
    pub(super) fn groups(&self, filter: &Filter) -> Result<Vec<Group>> {
        let scope = self.grant().scope(filter.board.as_ref())?;
        let mut groups = Vec::new();
        let read = |columns: &mut Columns| {
            let lane = Lane::from_number(columns.next()?)?;
            if filter.takes(lane) {
                let cards = columns.next::<i64>()?.unsigned_abs();
                let board = scope.clone().map_or_else(|| columns.next(), Ok)?;
                groups.push(Group { board, lane, cards });
            }
            Ok(())
        };
        let (first, last) = filter.lane_numbers();
        match &scope {
            Some(board) => self.all(
                "SELECT lane, cards FROM list_counts
                 WHERE facet = :facet AND board = :board AND lane BETWEEN :first AND :last",
                named_params! { ":facet": filter.facet(), ":board": board, ":first": first, ":last": last },
                read,
            ),
            None => self.all(
                "SELECT lane, cards, board FROM list_counts WHERE facet = :facet AND lane BETWEEN :first AND :last",
                named_params! { ":facet": filter.facet(), ":first": first, ":last": last },
                read,
            ),
        }?;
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
                   FROM list_counts AS c WHERE facet = :facet AND board = :board AND lane BETWEEN :first AND :last";
        let mut highest = None;
        for archived in [false, true] {
            let [first, last] = [Priority::Low, Priority::Urgent].map(|priority| {
                Lane {
                    archived,
                    status,
                    priority,
                }
                .number()
            });
            let values = named_params! { ":facet": EVERY_CARD, ":board": board, ":first": first, ":last": last };
            highest = highest.max(self.number(sql, values)?);
        }
        Ok(highest)
    }
}

impl WriteTx<'_> {
    /// Takes a card out of the groups it was in and into those it belongs in, touching only those that differ.
    pub(crate) fn reindex(&self, before: Option<&Card>, after: Option<&Card>) -> Result<()> {
        let (from, to) = (before.map(Place::of), after.map(Place::of));
        // Its followers' facets change only with its place, and a new card has none.
        let followers = match before {
            Some(card) if from != to => self.followers(card)?,
            _ => Vec::new(),
        };
        let facets = |card: Option<&Card>| card.map(|card| facets_of(card, &followers)).unwrap_or_default();
        self.refile((from, &facets(before)), (to, &facets(after)))
    }

    /// Runs `change`, which adds or removes followers of the stored `card`, and files it under those that it then has.
    pub(crate) fn change_followers<T>(&self, card: &Card, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let (before, outcome) = (self.facets_of(card)?, change()?);
        let place = Some(Place::of(card));
        self.refile((place, &before), (place, &self.facets_of(card)?))?;
        Ok(outcome)
    }

    fn refile(&self, (from, old): (Option<Place>, &[String]), (to, new): (Option<Place>, &[String])) -> Result<()> {
        let same_place = from == to;
        let same_lane = from.map(|place| (place.board, place.lane)) == to.map(|place| (place.board, place.lane));
        if let Some(place) = from {
            for facet in old.iter().filter(|facet| !(same_place && new.contains(facet))) {
                self.remove_from_group(place, facet, !(same_lane && new.contains(facet)))?;
            }
        }
        if let Some(place) = to {
            for facet in new.iter().filter(|facet| !(same_place && old.contains(facet))) {
                self.add_to_group(place, facet, !(same_lane && old.contains(facet)))?;
            }
        }
        Ok(())
    }

    fn add_to_group(&self, place: Place, facet: &str, count: bool) -> Result<()> {
        let sql = "INSERT INTO list_index (facet, board, lane, position, created_at, card)
                   VALUES (:facet, :board, :lane, :position, :created_at, :card)";
        self.for_each_entry(sql, place, facet)?;
        if count {
            let sql = "INSERT INTO list_counts (facet, board, lane, cards) VALUES (:facet, :board, :lane, 1)
                       ON CONFLICT DO UPDATE SET cards = cards + 1";
            self.run(
                sql,
                named_params! { ":facet": facet, ":board": place.board, ":lane": place.lane.number() },
            )?;
        }
        Ok(())
    }

    fn remove_from_group(&self, place: Place, facet: &str, count: bool) -> Result<()> {
        let sql = "DELETE FROM list_index WHERE (facet, board, lane, position, created_at, card)
                   = (:facet, :board, :lane, :position, :created_at, :card)";
        self.for_each_entry(sql, place, facet)?;
        let group = named_params! { ":facet": facet, ":board": place.board, ":lane": place.lane.number() };
        let one_fewer = "UPDATE list_counts SET cards = cards - 1
                         WHERE (facet, board, lane) = (:facet, :board, :lane) AND cards > 1";
        if count && self.run(one_fewer, group)? == 0 {
            self.run(
                "DELETE FROM list_counts WHERE (facet, board, lane) = (:facet, :board, :lane)",
                group,
            )?;
        }
        Ok(())
    }

    /// Runs `sql` on the card's entry in its lane, and in that lane's twin.
    fn for_each_entry(&self, sql: &str, place: Place, facet: &str) -> Result<()> {
        let twin = place.twin_key.map(|key| (place.lane.twin_number(), key));
        for (lane, (position, created_at)) in [(place.lane.number(), place.key)].into_iter().chain(twin) {
            let entry = named_params! {
                ":facet": facet,
                ":board": place.board,
                ":lane": lane,
                ":position": position,
                ":created_at": created_at,
                ":card": place.row,
            };
            self.run(sql, entry)?;
        }
        Ok(())
    }
}

/// Where a card is filed within each of its facets.
#[derive(Clone, Copy, PartialEq)]
struct Place<'a> {
    row: i64,
    board: &'a BoardId,
    lane: Lane,
    key: (i64, i64),
    twin_key: Option<(i64, i64)>,
}

impl<'a> Place<'a> {
    fn of(card: &'a Card) -> Self {
        let lane = Lane::of(card);
        Self {
            row: card.row,
            board: &card.board,
            lane,
            key: (card.position, card.created_at),
            twin_key: lane.has_twin().then(|| newest_first(card.in_column_since())),
        }
    }
}
