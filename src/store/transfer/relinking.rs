//! Working out dependencies from `parent` links, once an import has stored all of its cards.
//!
//! The working set is a temporary table, which SQLite keeps on disk, and each step is linear in the number of links.

use rusqlite::named_params;

use crate::model::{Card, CardId, LinkType, List, Result, Status};
use crate::store::engine::WriteTx;

const CARDS_AT_A_TIME: u32 = 1000;

/// What relinking found.
pub enum Relinked<'a> {
    /// The link stays, but holds nothing back.
    NoSuchParent { child: CardId, parent: String },
    /// The link stays, but holds nothing back.
    Cycle { child: CardId, parent: CardId },
    /// A card whose parents are now all done.
    Freed(&'a Card),
}

impl WriteTx<'_> {
    /// Missing parents are reported for the cards after `last_row`.
    pub(super) fn relink(&self, last_row: i64, mut report: impl FnMut(Relinked)) -> Result<()> {
        let add = "INSERT OR IGNORE INTO dependencies (child, parent)
                   SELECT card, row FROM entries NOT INDEXED CROSS JOIN cards ON cards.id = target
                   WHERE list = :list AND body ->> 'type' = :type AND card <> row";
        self.run(
            add,
            named_params! { ":list": List::Links, ":type": LinkType::Parent.as_str() },
        )?;

        let missing = "SELECT (SELECT id FROM cards WHERE row = card), coalesce(target, '') FROM entries
                       WHERE card > :last_row AND list = :list AND body ->> 'type' = :type
                       AND NOT EXISTS (SELECT 1 FROM cards WHERE cards.id = target AND row <> card)";
        let values = named_params! { ":last_row": last_row, ":list": List::Links, ":type": LinkType::Parent.as_str() };
        self.each(
            missing,
            values,
            |columns| Ok((columns.next()?, columns.next()?)),
            |(child, parent)| {
                report(Relinked::NoSuchParent { child, parent });
                Result::<()>::Ok(())
            },
        )?;

        // A cycle needs some card to wait for one that was stored after it.
        if self
            .number("SELECT 1 FROM dependencies WHERE child < parent LIMIT 1", [])?
            .is_some()
        {
            self.break_cycles(&mut report)?;
        }
        self.recount_dependencies(&mut report)
    }

    /// Repeatedly sets aside the cards that have no parent left. The rest are in a cycle or depend on one, so only
    /// their dependencies are checked one by one.
    fn break_cycles(&self, report: &mut impl FnMut(Relinked)) -> Result<()> {
        self.connection.execute_batch(
            "CREATE TEMP TABLE unpeeled (card INTEGER PRIMARY KEY, parents INTEGER NOT NULL);
             CREATE INDEX temp.peelable ON unpeeled (card) WHERE parents = 0;
             INSERT INTO unpeeled
             SELECT child, sum(EXISTS (SELECT 1 FROM dependencies AS above WHERE above.child = edge.parent))
             FROM dependencies AS edge GROUP BY child",
        )?;
        while let Some(card) = self.number("SELECT card FROM unpeeled WHERE parents = 0 LIMIT 1", [])? {
            self.run(
                "DELETE FROM unpeeled WHERE card = :card",
                named_params! { ":card": card },
            )?;
            let release = "UPDATE unpeeled SET parents = parents - 1
                           WHERE card IN (SELECT child FROM dependencies WHERE parent = :card)";
            self.run(release, named_params! { ":card": card })?;
        }

        self.connection.execute_batch(
            "CREATE TEMP TABLE suspects AS SELECT child, parent FROM unpeeled CROSS JOIN dependencies ON child = card;
             DELETE FROM dependencies WHERE child IN (SELECT card FROM unpeeled)",
        )?;
        let restore = |(child, parent): (i64, i64)| {
            let (waiting, awaited) = (self.card_at(child)?, self.card_at(parent)?);
            let has_children = self
                .number(
                    "SELECT 1 FROM dependencies WHERE parent = :parent",
                    named_params! { ":parent": child },
                )?
                .is_some();
            if has_children && self.is_above(child, parent)? {
                report(Relinked::Cycle {
                    child: waiting.id,
                    parent: awaited.id,
                });
                return Ok(());
            }
            self.run(
                "INSERT INTO dependencies (child, parent) VALUES (:child, :parent)",
                named_params! { ":child": child, ":parent": parent },
            )
            .map(drop)
        };
        self.each(
            "SELECT child, parent FROM suspects",
            [],
            |columns| Ok((columns.next()?, columns.next()?)),
            restore,
        )?;
        Ok(self
            .connection
            .execute_batch("DROP TABLE unpeeled; DROP TABLE suspects")?)
    }

    /// Saves again each card whose tally does not match its dependencies. Its revision stays.
    fn recount_dependencies(&self, report: &mut impl FnMut(Relinked)) -> Result<()> {
        let sql = "SELECT row, parents, open, children FROM (
                       SELECT row, tally, open_parents,
                              (SELECT count(*) FROM dependencies WHERE child = c.row) AS parents,
                              (SELECT count(*) FROM dependencies CROSS JOIN cards AS p ON p.row = parent
                               WHERE child = c.row AND p.status <> :done) AS open,
                              (SELECT count(*) FROM dependencies WHERE parent = c.row) AS children
                       FROM cards AS c WHERE row > :after
                   )
                   WHERE (parents, open, children) IS NOT (tally ->> 'parents', open_parents, tally ->> 'children')
                   ORDER BY row LIMIT :limit";
        let mut after = 0;
        loop {
            let miscounted = self.all(
                sql,
                named_params! { ":done": Status::Done, ":after": after, ":limit": CARDS_AT_A_TIME },
                |columns| {
                    Ok((
                        columns.next::<i64>()?,
                        [columns.next()?, columns.next()?, columns.next()?],
                    ))
                },
            )?;
            let Some(&(last, _)) = miscounted.last() else {
                return Ok(());
            };
            after = last;
            for (row, counts) in miscounted {
                let before = self.card_at(row)?;
                let mut card = before.clone();
                [card.tally.parents, card.tally.open_parents, card.tally.children] = counts;
                self.update_card(&before, &card)?;
                if card.tally.open_parents == 0 && card.tally.parents > 0 {
                    report(Relinked::Freed(&card));
                }
            }
        }
    }
}
