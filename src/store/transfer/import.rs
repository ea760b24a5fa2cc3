//! Storing whole cards in bulk, for an import.
//!
//! Each row is written once. What is cheaper to do for all cards together waits for [`BulkWriter::finish`].

use rusqlite::named_params;

use super::relinking::Relinked;
use crate::model::{
    Access, Attachment, BoardId, Card, CardId, CardView, Entry, Link, LinkType, List, ProofStatus, Result, Status,
    Tally,
};
use crate::store::engine::{Json, Tx, WriteTx};

/// A larger page cache, because card ids arrive unsorted and so touch index pages at random.
const CACHE_KIB: i64 = 32 * 1024;

pub struct BulkWriter<'a> {
    tx: &'a WriteTx<'a>,
    /// Every card with a higher row came in through this writer.
    last_row: i64,
    /// By row, which of the cards that were here already the source has named.
    met: Vec<bool>,
    usual_cache: i64,
}

impl Tx<'_> {
    /// Whether an import paused the board, and nobody has resumed it since.
    pub fn is_held_by_import(&self, board: &BoardId) -> Result<bool> {
        self.grant().scope(Some(board))?;
        Ok(self
            .number(
                "SELECT 1 FROM import_holds WHERE board = :board",
                named_params! { ":board": board },
            )?
            .is_some())
    }
}

impl<'a> BulkWriter<'a> {
    pub fn begin(tx: &'a WriteTx<'a>) -> Result<Self> {
        tx.grant().require(Access::Owner)?;
        let last_row = tx.number("SELECT max(row) FROM cards", [])?.unwrap_or(0);
        let usual_cache = tx.connection.pragma_query_value(None, "cache_size", |row| row.get(0))?;
        tx.connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
        Ok(Self {
            tx,
            last_row,
            met: vec![false; last_row as usize + 1],
            usual_cache,
        })
    }

    pub fn brought(&self, card: &Card) -> bool {
        card.row > self.last_row
    }

    /// Records that the source has this card, and returns whether it had it once already.
    pub fn meets_again(&mut self, card: &Card) -> bool {
        self.met
            .get_mut(card.row as usize)
            .is_none_or(|met| std::mem::replace(met, true))
    }

    pub fn was_deleted(&self, id: &CardId) -> Result<bool> {
        let sql = "SELECT 1 FROM events INDEXED BY deletions WHERE card IS NULL AND detail = :id";
        Ok(self.tx.number(sql, named_params! { ":id": id })?.is_some())
    }

    /// The id of the card's last event that happened here.
    pub fn last_local_event(&self, card: &Card) -> Result<Option<String>> {
        let sql = "SELECT id FROM events WHERE card = :card AND NOT imported ORDER BY sequence DESC LIMIT 1";
        self.tx
            .one(sql, named_params! { ":card": card.row }, |columns| columns.next())
    }

    /// Stores a card that is not here yet. Its notifications must have distinct ids.
    pub fn add(&self, view: &mut CardView) -> Result<()> {
        view.card.tally = self.expected_tally(view)?;
        let CardView {
            card, events, history, ..
        } = view;
        self.tx.insert_unsearchable_card(card)?;
        events
            .iter()
            .try_for_each(|event| self.tx.log_imported_event(card, event))?;
        self.add_entries(card, &history.attempts)?;
        self.add_entries(card, &history.comments)?;
        self.add_entries(card, &history.links)?;
        self.add_entries(card, &history.proof)?;
        self.add_entries(card, &history.artifacts)?;
        self.add_entries(card, &history.attachments)?;
        self.add_entries(card, &history.worker_logs)?;
        card.tally.notifications = 0;
        history
            .notifications
            .iter()
            .try_for_each(|notification| self.tx.insert_notification(card, notification))
    }

    /// Counts dependencies from the card's links, assuming that all are valid. Relinking corrects the counts later.
    fn expected_tally(&self, CardView { events, history, .. }: &CardView) -> Result<Tally> {
        let links = |kind| history.links.iter().filter(move |link: &&Link| link.kind == kind);
        let mut tally = Tally {
            events: events.len() as u32,
            notifications: history.notifications.len() as u32,
            children: links(LinkType::Child).count() as u32,
            failed_proof: history
                .proof
                .iter()
                .filter(|proof| proof.status == ProofStatus::Failed)
                .count() as u32,
            ..Tally::default()
        };
        for &list in List::ALL {
            tally.entries[list as usize] = match list {
                List::Attempts => history.attempts.len(),
                List::Comments => history.comments.len(),
                List::Links => history.links.len(),
                List::Proof => history.proof.len(),
                List::Artifacts => history.artifacts.len(),
                List::Attachments => history.attachments.len(),
                List::WorkerLogs => history.worker_logs.len(),
            } as u32;
        }
        for link in links(LinkType::Parent) {
            let done = "SELECT 1 FROM cards WHERE id = :id AND status = :done";
            tally.parents += 1;
            tally.open_parents += u32::from(
                self.tx
                    .number(done, named_params! { ":id": link.target(), ":done": Status::Done })?
                    .is_none(),
            );
        }
        Ok(tally)
    }

    fn add_entries<E: Entry>(&self, card: &Card, entries: &[E]) -> Result<()> {
        let sql = "INSERT INTO entries (card, list, ordinal, id, target, body)
                   VALUES (:card, :list, :ordinal, :id, :target, :body)";
        (0_i64..).zip(entries).try_for_each(|(ordinal, entry)| {
            self.tx
                .run(
                    sql,
                    named_params! {
                        ":card": card.row,
                        ":list": E::LIST,
                        ":ordinal": ordinal,
                        ":id": entry.id(),
                        ":target": entry.target(),
                        ":body": Json(entry),
                    },
                )
                .map(drop)
        })
    }

    /// Forgets whom the card waits for, and any key to its claim. Relinking finds its parents again from its links.
    pub fn detach(&self, card: &Card) -> Result<()> {
        self.tx.run(
            "DELETE FROM claim_keys WHERE card = :card",
            named_params! { ":card": card.row },
        )?;
        self.tx
            .run(
                "DELETE FROM dependencies WHERE child = :card",
                named_params! { ":card": card.row },
            )
            .map(drop)
    }

    pub fn has_attachment_content(&self, id: &str) -> Result<bool> {
        Ok(self
            .tx
            .number("SELECT 1 FROM files WHERE id = :id", named_params! { ":id": id })?
            .is_some())
    }

    /// The attachments of new cards whose bytes never came.
    pub fn each_empty_attachment(&self, mut visit: impl FnMut(Attachment)) -> Result<()> {
        let sql = "SELECT body FROM entries WHERE card > :last_row AND list = :list
                   AND NOT EXISTS (SELECT 1 FROM files AS c WHERE c.id = entries.id
                       AND c.card = entries.card)";
        let visit = |attachment| {
            visit(attachment);
            Ok(())
        };
        self.tx.each(
            sql,
            named_params! { ":last_row": self.last_row, ":list": List::Attachments },
            |columns| columns.json(),
            visit,
        )
    }

    /// Pauses the board, and keeps automatic passes off it until it is resumed.
    pub fn hold(&self, board: &BoardId) -> Result<()> {
        let paused_before = !self.tx.set_paused(board, true)?;
        let sql =
            "INSERT INTO import_holds (board, paused_before) VALUES (:board, :paused_before) ON CONFLICT DO NOTHING";
        self.tx
            .run(sql, named_params! { ":board": board, ":paused_before": paused_before })
            .map(drop)
    }

    /// Ties cards to their parents and makes them searchable. It must follow the last card that is stored or changed.
    pub fn finish(&self, report: impl FnMut(Relinked)) -> Result<()> {
        self.tx.relink(self.last_row, report)?;
        self.tx.index_cards_after(self.last_row)
    }
}

impl Drop for BulkWriter<'_> {
    fn drop(&mut self) {
        // At worst the cache stays larger than it need be.
        let _ = self.tx.connection.pragma_update(None, "cache_size", self.usual_cache);
    }
}
