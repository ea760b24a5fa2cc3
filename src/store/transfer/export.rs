//! Reading all that the file holds, a row at a time, for an export. The order is the same in a file made from it.

use rusqlite::named_params;

use crate::model::{Access, Attachment, Board, BoardId, Card, Error, List, Result};
use crate::store::cards::{read_card, select_card};
use crate::store::engine::Tx;

impl Tx<'_> {
    /// In the order in which they were stored.
    pub fn each_stored_card<E: From<Error>>(&self, visit: impl FnMut(Card) -> Result<(), E>) -> Result<(), E> {
        self.require_every_board()?;
        self.each(select_card!("ORDER BY row"), [], read_card, visit)
    }

    /// An attachment that came from an OpenClaw export has no bytes.
    pub fn each_attachment<E: From<Error>>(
        &self,
        mut visit: impl FnMut((Attachment, Option<Vec<u8>>)) -> Result<(), E>,
    ) -> Result<(), E> {
        self.require_every_board()?;
        let sql = "SELECT body, EXISTS (SELECT 1 FROM files WHERE files.id = e.id AND files.card = e.card)
                   FROM entries AS e WHERE list = :list ORDER BY card, list, ordinal";
        self.each(
            sql,
            named_params! { ":list": List::Attachments },
            |columns| Ok((columns.json()?, columns.next()?)),
            |(record, is_stored): (Attachment, bool)| {
                let chunks = (0..).map_while(|ordinal| self.chunk(&record.id, ordinal).transpose());
                let chunks = is_stored.then(|| chunks.collect::<Result<Vec<_>>>()).transpose()?;
                visit((record, chunks.map(|chunks| chunks.concat())))
            },
        )
    }

    pub fn board_records(&self) -> Result<Vec<Board>> {
        self.board_ids(None)?
            .iter()
            .filter_map(|id| self.board(id).transpose())
            .collect()
    }

    /// Leaves out the boards that an import paused. The next import decides that again.
    pub fn boards_paused_by_people(&self) -> Result<Vec<BoardId>> {
        self.require_every_board()?;
        let sql = "SELECT board FROM paused_boards
                   WHERE board NOT IN (SELECT board FROM import_holds WHERE NOT paused_before) ORDER BY board";
        self.all(sql, [], |columns| columns.next())
    }

    /// These reads do not filter by reach, so they refuse any grant that would need it.
    pub(crate) fn require_every_board(&self) -> Result<()> {
        self.grant().require(Access::Owner)?;
        match self.grant().scope(None)? {
            Some(_) => Err(Error::denied(
                Access::Owner,
                "That reads every board, so it cannot be done from a channel.",
            )),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::store::engine::Store;

    const EXPORTED: &str = "bindings boards cards daily_use entries events followers notifications
                            paused_boards attempt_outputs file_chunks files subscriptions";
    const REBUILT_BY_IMPORT: &str = "counters dependencies import_holds search list_counts list_index";
    /// Secrets, who may do what, and the state of this installation's workers and messages.
    const LEFT_BEHIND: &str = "agent_holds allowances board_holds card_threads claim_keys configured_channels
                               live_boards notice_cursor notices open_attempts threadless_channels
                               agent_rests announcements board_grants chat_memory conversations
                               moved_channels paired_owners pairing_codes receipts";

    #[test]
    fn every_table_is_exported_or_is_known_not_to_need_it() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("board.db")).unwrap();
        let connection = rusqlite::Connection::open(store.path()).unwrap();
        let sql = "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'";
        let mut statement = connection.prepare(sql).unwrap();
        let mut tables: Vec<String> = statement
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect();
        let mut decided: Vec<_> = [EXPORTED, REBUILT_BY_IMPORT, LEFT_BEHIND]
            .into_iter()
            .flat_map(str::split_whitespace)
            .collect();
        tables.sort_unstable();
        decided.sort_unstable();
        assert_eq!(
            tables, decided,
            "if a new table holds users' data, export and import it; then list it here"
        );
    }
}
