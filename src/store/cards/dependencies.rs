//! Which cards wait for which. A dependency may cross boards, so the far end may be out of the sender's reach.

use rusqlite::named_params;

use super::rows::{read_card, select_card};
use crate::model::{Card, CardId, Result, Status, Summary};
use crate::store::engine::{Tx, WriteTx};

/// A linked card. An operation may have to update it even if the sender may not see it.
pub struct Relative {
    pub card: Card,
    pub within_reach: bool,
}

impl Tx<'_> {
    /// The parents that are within reach, oldest first.
    pub fn parents(&self, card: &Card) -> Result<Vec<Summary>> {
        self.summaries_within_reach(
            card,
            card.tally.parents,
            "SELECT parent FROM dependencies WHERE child = :card",
        )
    }

    /// The children that are within reach, oldest first.
    pub fn children(&self, card: &Card) -> Result<Vec<Summary>> {
        self.summaries_within_reach(
            card,
            card.tally.children,
            "SELECT child FROM dependencies WHERE parent = :card",
        )
    }

    fn summaries_within_reach(&self, card: &Card, count: u32, sql: &str) -> Result<Vec<Summary>> {
        let mut summaries = Vec::new();
        if count > 0 {
            for row in self.all(sql, named_params! { ":card": card.row }, |columns| columns.next())? {
                let summary = self.summary_at(row)?;
                if self.reaches(row, &summary.board)? {
                    summaries.push(summary);
                }
            }
        }
        Ok(summaries)
    }

    pub fn is_parent(&self, parent: &Card, child: &Card) -> Result<bool> {
        self.depends(child.row, parent.row)
    }

    pub(crate) fn depends(&self, child: i64, parent: i64) -> Result<bool> {
        Ok(self
            .number(
                "SELECT 1 FROM dependencies WHERE child = :child AND parent = :parent",
                named_params! { ":child": child, ":parent": parent },
            )?
            .is_some())
    }

    /// Whether `card` waits for `ancestor`, through any number of cards between.
    pub fn descends_from(&self, card: &Card, ancestor: &Card) -> Result<bool> {
        Ok(ancestor.tally.children > 0 && self.is_above(ancestor.row, card.row)?)
    }

    pub(crate) fn is_above(&self, ancestor: i64, card: i64) -> Result<bool> {
        let sql = "WITH RECURSIVE above (row) AS (
                       SELECT :card UNION SELECT parent FROM dependencies JOIN above ON child = row
                   )
                   SELECT 1 FROM above WHERE row = :ancestor LIMIT 1";
        Ok(self
            .number(sql, named_params! { ":card": card, ":ancestor": ancestor })?
            .is_some())
    }

    /// Every card with a link of any type to `id`.
    pub fn cards_linking_to(&self, id: &CardId) -> Result<Vec<Relative>> {
        let sql = select_card!("WHERE row IN (SELECT card FROM entries WHERE target = :id) AND id <> :id");
        let relative = |card: Card| {
            Ok(Relative {
                within_reach: self.reaches(card.row, &card.board)?,
                card,
            })
        };
        self.all(sql, named_params! { ":id": id }, read_card)?
            .into_iter()
            .map(relative)
            .collect()
    }
}

impl WriteTx<'_> {
    /// Adds the edge and counts it in both cards' tallies, which the caller then saves.
    pub fn add_dependency(&self, parent: &mut Card, child: &mut Card) -> Result<()> {
        self.run(
            "INSERT INTO dependencies (child, parent) VALUES (:child, :parent)",
            named_params! { ":child": child.row, ":parent": parent.row },
        )?;
        parent.tally.children += 1;
        child.tally.parents += 1;
        child.tally.open_parents += u32::from(parent.status != Status::Done);
        Ok(())
    }

    /// Removes the edge, if there is one, and takes it out of both cards' tallies, which the caller then saves.
    pub fn remove_dependency(&self, parent: &mut Card, child: &mut Card) -> Result<bool> {
        let removed = self.run(
            "DELETE FROM dependencies WHERE child = :child AND parent = :parent",
            named_params! { ":child": child.row, ":parent": parent.row },
        )? > 0;
        if removed {
            parent.tally.children -= 1;
            child.tally.parents -= 1;
            child.tally.open_parents -= u32::from(parent.status != Status::Done);
        }
        Ok(removed)
    }

    /// Recounts the open parents of each child of `parent`, after `parent` has moved into or out of `done`.
    /// The children's revisions do not change, since clients cannot see this count.
    pub fn recount_open_parents(&self, parent: &Card) -> Result<()> {
        let children = select_card!("WHERE row IN (SELECT child FROM dependencies WHERE parent = :parent)");
        let open =
            "SELECT count(*) FROM dependencies JOIN cards ON row = parent WHERE child = :child AND status <> :done";
        for before in self.all(children, named_params! { ":parent": parent.row }, read_card)? {
            let mut child = before.clone();
            child.tally.open_parents = self
                .one(
                    open,
                    named_params! { ":child": child.row, ":done": Status::Done },
                    |columns| columns.next(),
                )?
                .unwrap_or(0);
            self.update_card(&before, &child)?;
        }
        Ok(())
    }
}
