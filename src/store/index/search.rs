//! Finding a card by its words in any script, or by the start of its id, at a cost that does not grow with the board.
//!
//! A trigram index proposes candidates, newest first, and each is then checked against the card itself. Up to
//! [`RANKED`] matches are listed in the usual order, with their total. More than that are listed newest first, and no
//! page looks at more than [`CANDIDATES`] cards: its cursor says where to go on.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rusqlite::named_params;

use super::filter::Filter;
use super::lists::{EVERY_CARD, Lane, newest_first};
use super::pages::{Cursor, Order, Page, SortKey, Total};
use crate::model::{BoardId, Card, Error, Result};
use crate::store::engine::search_text::{MIRROR, board_trigram, fold, fold_details, index_rows, spaced};
use crate::store::engine::{Tx, WriteTx};

const RANKED: usize = 100;
const CANDIDATES: usize = 1000;
const LONGEST_QUERY: usize = 200;
/// Anything shorter would find cards by chance.
const SHORTEST_ID_START: usize = 3;
/// More trigrams would cost more than the few candidates that they rule out.
const TRIGRAMS_ASKED: usize = 6;
/// Indexing costs several pages a commit, so new cards wait until there are this many. Till then they are read
/// directly.
const INDEX_BATCH: i64 = 32;
/// Marks a cursor into the newest-first order.
const NEWEST_FIRST: u8 = u8::MAX;

struct Query<'a> {
    words: Vec<String>,
    /// A lone word may be the start of an id.
    id_start: Option<&'a str>,
    /// The rows of the cards whose ids start so, which the trigram index does not know.
    named: Vec<i64>,
    filter: &'a Filter,
    board: Option<BoardId>,
    facet: String,
    further_facets: Vec<String>,
    order: Order,
}

impl Query<'_> {
    /// The index query, in which the sender's text is only ever inside quotes. Empty if it would rule nothing out.
    fn expression(&self) -> String {
        let mut trigrams = Vec::new();
        for word in &self.words {
            let letters: Vec<char> = word.chars().collect();
            if letters.len() < 3 {
                trigrams.extend(spaced(word).windows(3).map(String::from_iter));
                continue;
            }
            // Take trigrams that do not overlap, plus the last three letters. Overlapping ones would rule out little
            // more.
            let leftover = letters
                .rchunks_exact(3)
                .next()
                .filter(|_| !letters.len().is_multiple_of(3));
            let usable = letters
                .chunks_exact(3)
                .chain(leftover)
                .filter(|trigram| !trigram.contains(&'\0'));
            trigrams.extend(usable.map(String::from_iter));
        }
        let stride = trigrams.len().div_ceil(TRIGRAMS_ASKED).max(1);
        let asked = trigrams
            .into_iter()
            .step_by(stride)
            .chain(self.board.as_ref().map(board_trigram));
        asked
            .map(|trigram| format!("\"{}\"", trigram.replace('"', "\"\"")))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// What one bounded look through the candidates found.
#[derive(Default)]
struct Scan {
    matches: Vec<SortKey>,
    /// The last row looked at, if there may be candidates beyond it.
    stopped_at: Option<i64>,
}

fn by_age(row: i64) -> SortKey {
    SortKey {
        rank: NEWEST_FIRST,
        position: 0,
        created_at: 0,
        row,
    }
}

impl Tx<'_> {
    pub(super) fn search(
        &self,
        words: &str,
        filter: &Filter,
        order: Order,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<Page<SortKey>> {
        if words.chars().count() > LONGEST_QUERY {
            return Err(Error::invalid(format!(
                "search: takes at most {LONGEST_QUERY} characters"
            )));
        }
        let id_start = Some(words.trim().trim_start_matches('#'))
            .filter(|word| word.len() >= SHORTEST_ID_START && !word.contains(char::is_whitespace));
        let query = Query {
            id_start,
            named: id_start.map_or(Ok(Vec::new()), |start| self.rows_named(start))?,
            words: fold(words).split_whitespace().map(str::to_owned).collect(),
            board: self.grant().scope(filter.board.as_ref())?,
            facet: filter.facet(),
            further_facets: filter.further_facets(),
            filter,
            order,
        };
        // In a column with few cards, looking at all of them is quicker than at many candidates from other columns.
        let in_column = filter.status.map(|_| self.counts(filter)).transpose()?;
        let most = in_column.map_or(CANDIDATES, |counts| CANDIDATES.min(counts.total as usize));
        let mut newest = match most {
            0 => Scan::default(),
            _ => self.scan(&query, None, RANKED + 1, most)?,
        };
        if newest.stopped_at.is_some() && newest.matches.len() <= RANKED {
            newest = self.scan_groups(&query)?.unwrap_or(newest);
        }
        let total = Total {
            count: newest.matches.len().min(RANKED) as u64,
            exact: newest.stopped_at.is_none(),
        };

        // A cursor from when the matches were in the other order starts the list again.
        let cursor = cursor.filter(|cursor| total.exact == (cursor.key.rank != NEWEST_FIRST));
        if total.exact {
            let mut keys = newest.matches;
            let total = Total {
                count: keys.len() as u64,
                ..total
            };
            keys.sort_unstable();
            if let Some(Cursor { backward, key: from }) = cursor {
                keys.retain(|key| if backward { *key < from } else { *key > from });
                if backward {
                    keys.reverse();
                }
            }
            return Ok(Page::of(keys, cursor, limit, total));
        }

        let scan = if cursor.is_some() {
            self.scan(&query, cursor, limit + 1, CANDIDATES)?
        } else {
            newest
        };
        let out_of_candidates = scan.stopped_at.filter(|_| scan.matches.len() <= limit);
        let mut page = Page::of(
            scan.matches.iter().map(|key| by_age(key.row)).collect(),
            cursor,
            limit,
            total,
        );
        if let Some(row) = out_of_candidates {
            let backward = cursor.is_some_and(|cursor| cursor.backward);
            *(if backward { &mut page.previous } else { &mut page.next }) = Some(Cursor {
                backward,
                key: by_age(row),
            });
        }
        Ok(page)
    }

    /// Newest first.
    fn rows_named(&self, start: &str) -> Result<Vec<i64>> {
        let mut rows = BTreeSet::new();
        for spelling in BTreeSet::from([start, &start.to_ascii_lowercase(), &start.to_ascii_uppercase()]) {
            rows.extend(self.by_prefix(spelling, CANDIDATES)?.into_iter().map(|(row, _)| row));
        }
        Ok(rows.into_iter().rev().collect())
    }

    /// Looks at candidates, going away from `cursor`, until `wanted` of them match or it has seen over `most`.
    fn scan(&self, query: &Query, cursor: Option<Cursor>, wanted: usize, most: usize) -> Result<Scan> {
        let backward = cursor.is_some_and(|cursor| cursor.backward);
        let from = cursor.map_or(i64::MAX, |cursor| cursor.key.row);
        let (low, high) = if backward { (from, i64::MAX) } else { (0, from) };
        let expression = query.expression();
        let indexed = if expression.is_empty() {
            0
        } else {
            self.last_indexed_row()?
        };

        let (unindexed_sql, indexed_sql) = if backward {
            (
                "SELECT row FROM cards WHERE row > :low AND row < :high ORDER BY row",
                "SELECT :mirror - rowid FROM search WHERE rowid < :mirror - :low AND rowid > :mirror - :high
                 AND search MATCH :expression
                 ORDER BY rowid DESC",
            )
        } else {
            (
                "SELECT row FROM cards WHERE row > :low AND row < :high ORDER BY row DESC",
                "SELECT :mirror - rowid FROM search WHERE rowid < :mirror - :low AND rowid > :mirror - :high
                 AND search MATCH :expression
                 ORDER BY rowid",
            )
        };
        let mut sources = [
            (unindexed_sql, low.max(indexed), high),
            (indexed_sql, low, high.min(indexed + 1)),
        ];
        if backward {
            sources.reverse();
        }

        let (mut matches, mut looked_at) = (Vec::new(), 0);
        for (sql, low, high) in sources
            .into_iter()
            .filter(|&(_, low, high)| low.saturating_add(1) < high)
        {
            let mut statement = self.connection.prepare_cached(sql)?;
            let values = named_params! { ":low": low, ":high": high, ":expression": expression, ":mirror": MIRROR };
            let values = &values[..statement.parameter_count()];
            let mut proposed = statement.query_map(values, |row| row.get::<_, i64>(0))?;
            // Merged with those, from the end of this list.
            let mut named: Vec<i64> = query
                .named
                .iter()
                .copied()
                .filter(|row| low < *row && *row < high)
                .collect();
            if !backward {
                named.reverse();
            }
            let mut ahead = proposed.next().transpose()?;
            loop {
                let heads = ahead.into_iter().chain(named.last().copied());
                let Some(row) = (if backward { heads.min() } else { heads.max() }) else {
                    break;
                };
                named.pop_if(|head| *head == row);
                if ahead == Some(row) {
                    ahead = proposed.next().transpose()?;
                }
                matches.extend(self.key_if_matching(query, row)?);
                looked_at += 1;
                if matches.len() == wanted || looked_at > most {
                    return Ok(Scan {
                        matches,
                        stopped_at: Some(row),
                    });
                }
            }
        }
        Ok(Scan {
            matches,
            stopped_at: None,
        })
    }

    /// If the other filters leave few cards, checks all of them. Otherwise a common word could use up the candidates.
    fn scan_groups(&self, query: &Query) -> Result<Option<Scan>> {
        let groups = self.groups(query.filter)?;
        if groups.iter().map(|group| group.cards).sum::<u64>() > CANDIDATES as u64 {
            return Ok(None);
        }
        let mut matches = Vec::new();
        for key in self.keys(&query.facet, &groups, query.order, None, CANDIDATES)? {
            matches.extend(self.key_if_matching(query, key.row)?);
        }
        Ok(Some(Scan {
            matches,
            stopped_at: None,
        }))
    }

    fn key_if_matching(&self, query: &Query, row: i64) -> Result<Option<SortKey>> {
        let sql = "SELECT archived_at IS NOT NULL, status, priority, position, created_at,
                          coalesce(status_changed_at, completed_at, created_at), id, title, labels, notes
                   FROM cards WHERE row = :row AND (:board IS NULL OR board = :board)";
        let key = self.one(sql, named_params! { ":row": row, ":board": query.board }, |columns| {
            let lane = Lane {
                archived: columns.next()?,
                status: columns.next()?,
                priority: columns.next()?,
            };
            if !query.filter.takes(lane) {
                return Ok(None);
            }
            let (place, since) = ((columns.next()?, columns.next()?), columns.next()?);
            let (position, created_at) = if query.order.goes_by_time(lane) {
                newest_first(since)
            } else {
                place
            };
            let key = SortKey {
                rank: query.order.rank(lane),
                position,
                created_at,
                row,
            };
            let (id, title, labels, notes) = (columns.text()?, fold(columns.text()?), columns.text()?, columns.text()?);
            let details = LazyCell::new(|| fold_details(labels, notes));
            let starts_id = |start: &str| id.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
            let holds = |word: &String| title.contains(word) || details.contains(word);
            Ok((query.id_start.is_some_and(starts_id) || query.words.iter().all(holds)).then_some(key))
        })?;
        match key.flatten() {
            Some(key) if query.facet != EVERY_CARD => {
                let facets = self.facets_of(&self.card_at(row)?)?;
                let mut wanted = query.further_facets.iter().chain([&query.facet]);
                Ok(wanted.all(|facet| facets.contains(facet)).then_some(key))
            }
            key => Ok(key),
        }
    }

    fn last_indexed_row(&self) -> Result<i64> {
        Ok(self
            .number("SELECT value FROM counters WHERE name = 'searchable'", [])?
            .unwrap_or(0))
    }
}

impl WriteTx<'_> {
    /// Updates the index for `card`, which has just been stored with new text.
    pub(crate) fn index_text(&self, card: &Card) -> Result<()> {
        let indexed = self.last_indexed_row()?;
        if card.row <= indexed {
            self.unindex_text(card)?;
            index_rows(self.connection, card.row - 1, card.row)?;
        } else if card.row - indexed >= INDEX_BATCH {
            index_rows(self.connection, indexed, card.row)?;
            self.run(
                "UPDATE counters SET value = :row WHERE name = 'searchable'",
                named_params! { ":row": card.row },
            )?;
        }
        Ok(())
    }

    /// Indexes the cards after `row`, which were stored without it, and those that were waiting for a batch.
    pub(crate) fn index_cards_after(&self, row: i64) -> Result<()> {
        let last = self.number("SELECT max(row) FROM cards", [])?.unwrap_or(0);
        index_rows(self.connection, self.last_indexed_row()?.min(row), last)?;
        self.run(
            "UPDATE counters SET value = max(value, :last) WHERE name = 'searchable'",
            named_params! { ":last": last },
        )
        .map(drop)
    }

    pub(crate) fn unindex_text(&self, card: &Card) -> Result<()> {
        self.run(
            "DELETE FROM search WHERE rowid = :rowid",
            named_params! { ":rowid": MIRROR - card.row },
        )
        .map(drop)
    }
}
