//! Boards' own records, and which boards are paused.

use rusqlite::named_params;

use crate::model::{Board, BoardId, Card, Millis, Result};
use crate::store::engine::{Columns, Tx, WriteTx, sparse};
use crate::store::index::EVERY_CARD;

fn read_board(columns: &mut Columns) -> rusqlite::Result<Board> {
    Ok(Board {
        id: columns.next()?,
        name: columns.next()?,
        description: columns.next()?,
        icon: columns.next()?,
        color: columns.next()?,
        automation_job_id: columns.next()?,
        default_workspace: columns.sparse()?,
        default_workspace_access: columns.sparse()?,
        orchestration: columns.sparse()?,
        created_at: columns.next()?,
        updated_at: columns.next()?,
        archived_at: columns.next()?,
    })
}

impl Tx<'_> {
    pub fn is_board_archived(&self, id: &BoardId) -> Result<bool> {
        Ok(self.board(id)?.is_some_and(|board| board.archived_at.is_some()))
    }

    pub fn board(&self, id: &BoardId) -> Result<Option<Board>> {
        self.grant().scope(Some(id))?;
        self.board_record(id)
    }

    /// The board's record, or a blank one for a board that has only cards.
    pub fn board_or_blank(&self, id: BoardId) -> Result<Board> {
        Ok(self.board(&id)?.unwrap_or(Board { id, ..Board::default() }))
    }

    /// The record of the board that a card within reach is on.
    pub fn board_of(&self, card: &Card) -> Result<Option<Board>> {
        self.board_record(&card.board)
    }

    fn board_record(&self, id: &BoardId) -> Result<Option<Board>> {
        let sql = "SELECT id, name, description, icon, color, automation_job_id, default_workspace,
                          default_workspace_access, orchestration, created_at, updated_at, archived_at
                   FROM boards WHERE id = :id";
        self.one(sql, named_params! { ":id": id }, read_board)
    }

    /// The board that was `named`, or else all within reach: `default` first, then those with a record or a card.
    pub fn board_ids(&self, named: Option<&BoardId>) -> Result<Vec<BoardId>> {
        if let Some(board) = self.grant().scope(named)? {
            return Ok(vec![board]);
        }
        let sql = "SELECT id FROM boards UNION SELECT board FROM list_counts WHERE facet = :facet ORDER BY 1";
        let others = self.all(sql, named_params! { ":facet": EVERY_CARD }, |columns| {
            columns.next::<BoardId>()
        })?;
        Ok(std::iter::once(BoardId::default())
            .chain(others.into_iter().filter(|id| !id.is_default()))
            .collect())
    }

    pub fn last_card_change(&self, board: &BoardId) -> Result<Option<Millis>> {
        self.grant().scope(Some(board))?;
        self.number(
            "SELECT max(updated_at) FROM cards WHERE board = :board",
            named_params! { ":board": board },
        )
    }

    /// The earliest `updated_at` among the board's ready cards.
    pub fn oldest_ready_change(&self, board: &BoardId) -> Result<Option<Millis>> {
        self.grant().scope(Some(board))?;
        let sql = "SELECT updated_at FROM cards INDEXED BY cards_ready
                   WHERE board = :board AND status = 'ready' AND archived_at IS NULL ORDER BY updated_at LIMIT 1";
        self.number(sql, named_params! { ":board": board })
    }

    pub fn is_paused(&self, board: &BoardId) -> Result<bool> {
        self.grant().scope(Some(board))?;
        Ok(self
            .number(
                "SELECT 1 FROM paused_boards WHERE board = :board",
                named_params! { ":board": board },
            )?
            .is_some())
    }
}

impl WriteTx<'_> {
    pub fn save_board(&self, board: &Board) -> Result<()> {
        self.grant().scope(Some(&board.id))?;
        let sql = "INSERT OR REPLACE INTO boards (id, name, description, icon, color, automation_job_id,
                   default_workspace,
                                                  default_workspace_access, orchestration, created_at, updated_at,
                                                      archived_at)
                   VALUES (:id, :name, :description, :icon, :color, :automation_job_id, :default_workspace,
                       :default_workspace_access, :orchestration, :created_at, :updated_at, :archived_at)";
        let values = named_params! {
            ":id": board.id,
            ":name": board.name,
            ":description": board.description,
            ":icon": board.icon,
            ":color": board.color,
            ":automation_job_id": board.automation_job_id,
            ":default_workspace": sparse(&board.default_workspace),
            ":default_workspace_access": sparse(&board.default_workspace_access),
            ":orchestration": sparse(&board.orchestration),
            ":created_at": board.created_at.unwrap_or(self.now()),
            ":updated_at": board.updated_at.unwrap_or(self.now()),
            ":archived_at": board.archived_at,
        };
        self.run(sql, values).map(drop)
    }

    /// Removes the board's record and subscriptions, and says whether it had a record.
    pub fn delete_board(&self, board: &BoardId) -> Result<bool> {
        self.set_paused(board, false)?;
        self.run(
            "DELETE FROM allowances WHERE board = :board",
            named_params! { ":board": board },
        )?;
        self.run(
            "DELETE FROM subscriptions WHERE board = :board",
            named_params! { ":board": board },
        )?;
        Ok(self.run(
            "DELETE FROM boards WHERE id = :board",
            named_params! { ":board": board },
        )? > 0)
    }

    /// Whether that changed anything.
    pub fn set_paused(&self, board: &BoardId, paused: bool) -> Result<bool> {
        self.grant().scope(Some(board))?;
        let sql = if paused {
            "INSERT INTO paused_boards (board) VALUES (:board) ON CONFLICT DO NOTHING"
        } else {
            "DELETE FROM paused_boards WHERE board = :board"
        };
        Ok(self.run(sql, named_params! { ":board": board })? > 0)
    }
}
