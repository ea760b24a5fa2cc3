//! What SQLite's errors mean to a sender.

use rusqlite::ErrorCode;

use crate::model::Error;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let message = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => return Self::Busy,
            Some(ErrorCode::DiskFull) => "The board's disk is full, so nothing was changed.",
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
                "The board's file cannot be opened for writing, so nothing was changed."
            }
            Some(ErrorCode::SystemIoFailure) => "The board's disk failed to read or write. It may be full.",
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                "The board's file is damaged. Its operator must restore a backup."
            }
            _ => return Self::internal(format_args!("SQLite: {error}")),
        };
        tracing::error!("SQLite: {error}");
        Self::Storage(message.into())
    }
}
