//! Lists, a page at a time. A cursor holds a sort key, not an offset, so a late page is as fast as the first.

use std::fmt;
use std::str::FromStr;

use rusqlite::named_params;

use super::filter::Filter;
use super::lists::{Group, Lane};
use crate::model::{Card, Error, Millis, Priority, Result, Status, Summary};
use crate::store::engine::Tx;

/// Within either order, ties go by position and then by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// What needs a person first, then by priority; archived cards last. Among ready cards, the order of dispatch.
    /// Done cards go by when they were finished, newest first.
    Attention,
    /// By column, as OpenClaw lists cards.
    Columns,
}

impl Order {
    pub(super) fn goes_by_time(self, lane: Lane) -> bool {
        self == Self::Attention && lane.has_twin()
    }

    pub(super) fn rank(self, lane: Lane) -> u8 {
        match self {
            Self::Columns => lane.status as u8,
            Self::Attention => {
                let attention = Status::BY_ATTENTION
                    .iter()
                    .take_while(|&&status| status != lane.status)
                    .count() as u8;
                let urgency = if self.goes_by_time(lane) {
                    0
                } else {
                    Priority::Urgent as u8 - lane.priority as u8
                };
                u8::from(lane.archived) << 6 | attention << 2 | urgency
            }
        }
    }
}

/// A card's place in an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey {
    pub(super) rank: u8,
    pub(super) position: i64,
    pub(super) created_at: Millis,
    pub(super) row: i64,
}

/// Where a page starts. As text it is short, and safe in a URL or a button's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// If set, the page ends just before `key`. Otherwise it starts just after it.
    pub(super) backward: bool,
    pub(super) key: SortKey,
}

impl Cursor {
    /// Where the cards that follow `card` start, in [`Order::Columns`].
    pub fn below(card: &Card) -> Self {
        let rank = Order::Columns.rank(Lane::of(card));
        Self {
            backward: false,
            key: SortKey {
                rank,
                position: card.position,
                created_at: card.created_at,
                row: card.row,
            },
        }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SortKey {
            rank,
            position,
            created_at,
            row,
        } = self.key;
        write!(
            f,
            "{}{rank:x}.{position:x}.{created_at:x}.{row:x}",
            if self.backward { 'p' } else { 'n' }
        )
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let mut numbers = text.strip_prefix(['n', 'p'])?.split('.');
            let mut next = || u64::from_str_radix(numbers.next()?, 16).ok().map(u64::cast_signed);
            let key = SortKey {
                rank: next()?.try_into().ok()?,
                position: next()?,
                created_at: next()?,
                row: next()?,
            };
            numbers.next().is_none().then_some(Self {
                backward: text.starts_with('p'),
                key,
            })
        };
        parse().ok_or_else(|| Error::invalid("that is not a cursor from an earlier page"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total {
    pub count: u64,
    /// If not, counting stopped early and there may be more.
    pub exact: bool,
}

impl Total {
    /// From a count that stopped just past `most`.
    pub(super) fn up_to(count: usize, most: usize) -> Self {
        Self {
            count: count.min(most) as u64,
            exact: count <= most,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: Total,
    pub previous: Option<Cursor>,
    pub next: Option<Cursor>,
}

impl Page<SortKey> {
    /// Makes a page from `keys`, which were read in the cursor's direction. More than `limit` keys means that there is
    /// another page.
    pub(super) fn of(mut keys: Vec<SortKey>, cursor: Option<Cursor>, limit: usize, total: Total) -> Self {
        let more = keys.len() > limit;
        keys.truncate(limit);
        let backward = cursor.is_some_and(|cursor| cursor.backward);
        if backward {
            keys.reverse();
        }
        let (before, after) = if backward {
            (more, true)
        } else {
            (cursor.is_some(), more)
        };
        let edge = |key: Option<&SortKey>, backward| {
            Some(Cursor {
                backward,
                key: key.copied().or(cursor.map(|at| at.key))?,
            })
        };
        Self {
            previous: edge(keys.first(), true).filter(|_| before),
            next: edge(keys.last(), false).filter(|_| after),
            items: keys,
            total,
        }
    }

    pub(super) fn load<T>(self, load: impl Fn(i64) -> Result<T>) -> Result<Page<T>> {
        let items = self.items.iter().map(|key| load(key.row)).collect::<Result<_>>()?;
        Ok(Page {
            items,
            total: self.total,
            previous: self.previous,
            next: self.next,
        })
    }
}

impl Tx<'_> {
    pub fn summaries(
        &self,
        filter: &Filter,
        order: Order,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<Page<Summary>> {
        self.page(filter, order, cursor, limit)?
            .load(|row| self.summary_at(row))
    }

    pub fn cards(&self, filter: &Filter, order: Order, cursor: Option<Cursor>, limit: usize) -> Result<Page<Card>> {
        self.page(filter, order, cursor, limit)?.load(|row| self.card_at(row))
    }

    /// Every card that passes `filter`, holding only a page of them at a time.
    pub fn each_card(&self, filter: &Filter, order: Order, mut visit: impl FnMut(Card) -> Result<()>) -> Result<()> {
        self.each_row(filter, order, |row| visit(self.card_at(row)?))
    }

    pub(super) fn each_row(
        &self,
        filter: &Filter,
        order: Order,
        mut visit: impl FnMut(i64) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = None;
        loop {
            let page = self.page(filter, order, cursor, 4096)?;
            page.items.iter().try_for_each(|key| visit(key.row))?;
            cursor = page.next;
            if cursor.is_none() {
                return Ok(());
            }
        }
    }

    fn page(&self, filter: &Filter, order: Order, cursor: Option<Cursor>, limit: usize) -> Result<Page<SortKey>> {
        let limit = limit.min(u32::MAX as usize);
        let words = filter.search.as_deref().unwrap_or_default();
        if !words.trim().is_empty() || !filter.further_facets().is_empty() {
            return self.search(words, filter, order, cursor, limit);
        }
        let groups = self.groups(filter)?;
        let total = Total {
            count: groups.iter().map(|group| group.cards).sum(),
            exact: true,
        };
        let keys = self.keys(&filter.facet(), &groups, order, cursor, limit + 1)?;
        Ok(Page::of(keys, cursor, limit, total))
    }

    /// Up to `wanted` keys, going away from `cursor`. Groups of the same rank are merged.
    pub(super) fn keys(
        &self,
        facet: &str,
        groups: &[Group],
        order: Order,
        cursor: Option<Cursor>,
        wanted: usize,
    ) -> Result<Vec<SortKey>> {
        let backward = cursor.is_some_and(|cursor| cursor.backward);
        let (sql, edge) = if backward {
            let sql = "SELECT position, created_at, card FROM list_index
                       WHERE facet = :facet AND board = :board AND lane = :lane
                           AND (position, created_at, card) < (:position, :created_at, :card)
                       ORDER BY position DESC, created_at DESC, card DESC LIMIT :limit";
            (sql, i64::MAX)
        } else {
            let sql = "SELECT position, created_at, card FROM list_index
                       WHERE facet = :facet AND board = :board AND lane = :lane
                           AND (position, created_at, card) > (:position, :created_at, :card)
                       ORDER BY position, created_at, card LIMIT :limit";
            (sql, i64::MIN)
        };
        let toward = |ordering: std::cmp::Ordering| if backward { ordering.reverse() } else { ordering };
        let mut ranked: Vec<_> = groups.iter().map(|group| (order.rank(group.lane), group)).collect();
        ranked.retain(|(rank, _)| cursor.is_none_or(|cursor| toward(rank.cmp(&cursor.key.rank)).is_ge()));
        ranked.sort_unstable_by(|(one, _), (other, _)| toward(one.cmp(other)));

        let mut keys = Vec::new();
        for group in ranked.chunk_by(|(one, _), (other, _)| one == other) {
            let (settled, rank) = (keys.len(), group[0].0);
            let start = cursor.map(|cursor| cursor.key).filter(|key| key.rank == rank);
            let start = start.unwrap_or(SortKey {
                rank,
                position: edge,
                created_at: edge,
                row: edge,
            });
            for (_, Group { board, lane, .. }) in group {
                let room = (wanted - settled) as i64;
                let values = named_params! {
                    ":facet": facet,
                    ":board": board,
                    ":lane": if order.goes_by_time(*lane) { lane.twin_number() } else { lane.number() },
                    ":position": start.position,
                    ":created_at": start.created_at,
                    ":card": start.row,
                    ":limit": room,
                };
                keys.extend(self.all(sql, values, |columns| {
                    Ok(SortKey {
                        rank,
                        position: columns.next()?,
                        created_at: columns.next()?,
                        row: columns.next()?,
                    })
                })?);
            }
            keys[settled..].sort_by(|one, other| toward(one.cmp(other)));
            keys.truncate(wanted);
            if keys.len() == wanted {
                break;
            }
        }
        Ok(keys)
    }
}
