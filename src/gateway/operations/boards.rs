//! Boards, their totals and their findings.

use schemars::JsonSchema;
use serde::Deserialize;

use super::operation::Operation;
use super::params::{Archiving, Nothing, OnBoard};
use super::results::{object, text};
use crate::board;
use crate::model::BoardId;

#[derive(Deserialize, JsonSchema)]
struct OfBoard {
    id: BoardId,
}

pub(crate) fn list() -> Operation {
    Operation::read(|tx, Nothing {}, Nothing {}| object! { boards: board::list_boards(tx)? })
        .about("Lists every board, with its totals.")
        .returns("boards")
}

pub(crate) fn upsert() -> Operation {
    Operation::write(|tx, fields, Nothing {}| object! { board: board::upsert_board(tx, fields)? })
        .about("Creates a board, or changes the given fields of one.")
        .returns("board")
}

pub(crate) fn archive() -> Operation {
    Operation::write(|tx, OfBoard { id }, wanted: Archiving| {
        object! { board: board::archive_board(tx, id, wanted.archives())? }
    })
    .about("Archives a board. Its cards stay, but none is dispatched.")
    .returns("board")
}

pub(crate) fn delete() -> Operation {
    Operation::write(|tx, OfBoard { id }, Nothing {}| object! { deleted: board::delete_board(tx, &id)? })
        .about("Deletes a board that has no cards.")
        .returns("deleted")
}

pub(crate) fn stats() -> Operation {
    Operation::read(|tx, OnBoard { board_id }, Nothing {}| text(&board::stats(tx, board_id.as_ref())?))
        .about("Counts cards by status and by agent.")
        .returns("id, total, active, archived, byStatus, byAgent, oldestReadyAgeMs?, updatedAt?")
}

pub(crate) fn diagnostics() -> Operation {
    Operation::scan(|tx, OnBoard { board_id }, Nothing {}| text(&board::diagnose(tx, board_id.as_ref())?))
        .about("Finds the cards that are stuck, failing or without proof. It stores nothing.")
        .returns("diagnostics, count")
}

pub(crate) fn refresh_diagnostics() -> Operation {
    Operation::write(|tx, OnBoard { board_id }, Nothing {}| text(&board::refresh_diagnostics(tx, board_id.as_ref())?))
        .about("Finds the cards that are stuck, failing or without proof, and stores the findings on them.")
        .returns("diagnostics, count")
}
