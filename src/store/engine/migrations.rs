//! The schema's versions. A released migration is never edited.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::connection::{BUSY_TIMEOUT, Problem, beside};
use super::{backup, search_text};
use crate::model::now;
use crate::retry::Retry;

/// "WKBD", which tells our files from any other program's.
pub(crate) const APPLICATION_ID: i32 = 0x574B_4244;

/// Entry `n` takes a file from version `n` to `n + 1`.
const MIGRATIONS: &[&[&str]] = &[
    &[
        include_str!("../schema/cards.sql"),
        include_str!("../schema/history.sql"),
        include_str!("../schema/boards.sql"),
        include_str!("../schema/runs.sql"),
        include_str!("../schema/chat.sql"),
        include_str!("../schema/readers.sql"),
        include_str!("../schema/imports.sql"),
    ],
    &[
        include_str!("../schema/format_2/names.sql"),
        include_str!("../schema/format_2/attempts.sql"),
        include_str!("../schema/format_2/queue.sql"),
        include_str!("../schema/format_2/catching_up.sql"),
        include_str!("../schema/format_2/allowances.sql"),
        include_str!("../schema/format_2/landing.sql"),
        include_str!("../schema/format_2/talking.sql"),
        include_str!("../schema/format_2/platforms.sql"),
        include_str!("../schema/format_2/receipts.sql"),
    ],
];

pub(super) fn migrate(connection: &mut Connection, path: &Path) -> Result<(), Problem> {
    apply(connection, path, MIGRATIONS)
}

fn apply(connection: &mut Connection, path: &Path, migrations: &[&[&str]]) -> Result<(), Problem> {
    let latest = migrations.len();
    let found = version(&*connection.transaction()?, latest)?;
    use_write_ahead_log(connection)?;
    if found == latest {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have migrated while this one waited for the lock.
    let found = version(&transaction, latest)?;
    if (1..latest).contains(&found) {
        // SQLite will not copy from a connection that is writing.
        backup::copy(
            &super::connection::connect(path)?,
            &beside(path, &format!(".format-{found}.{}.bak", now())),
        )?;
    }
    for script in migrations[found..].iter().copied().flatten() {
        transaction.execute_batch(script)?;
    }
    // Format 1 indexed no labels, and kept accents.
    if found == 1 {
        search_text::rebuild(&transaction)?;
    }
    transaction.execute_batch(&format!(
        "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {latest}"
    ))?;
    Ok(transaction.commit()?)
}

fn version(connection: &Connection, known: usize) -> Result<usize, Problem> {
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i32>(0));
    let found = number("PRAGMA user_version")?.unsigned_abs() as usize;
    match number("PRAGMA application_id")? {
        APPLICATION_ID if found > known => Err(Problem::Newer { found, known }),
        APPLICATION_ID => Ok(found),
        0 if number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(0),
        _ => Err(Problem::Foreign),
    }
}

/// Processes that switch a new file over at the same moment get "busy" at once, without SQLite's own wait.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    Retry::new(Duration::from_millis(5), Duration::from_millis(50))
        .until((Instant::now() + BUSY_TIMEOUT).into())
        .run_blocking(
            || connection.pragma_update(None, "journal_mode", "WAL"),
            |error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy),
        )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::engine::connection::connect;
    use crate::store::engine::opening::open;

    fn backups(folder: &Path) -> Vec<std::path::PathBuf> {
        let files = folder.read_dir().unwrap().map(|file| file.unwrap().path());
        files
            .filter(|file| file.extension().is_some_and(|extension| extension == "bak"))
            .collect()
    }

    #[test]
    fn a_migration_keeps_the_rows_and_leaves_a_copy_of_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("board.db");
        let mut connection = open(&path).unwrap();
        connection
            .execute("INSERT INTO paused_boards VALUES ('shop')", [])
            .unwrap();
        assert!(backups(folder.path()).is_empty());

        let next = [MIGRATIONS, &[&["ALTER TABLE paused_boards ADD COLUMN reason TEXT"]]].concat();
        apply(&mut connection, &path, &next).unwrap();

        let paused = |connection: &Connection| -> String {
            connection
                .query_row("SELECT board FROM paused_boards", [], |row| row.get(0))
                .unwrap()
        };
        let copy = connect(&backups(folder.path())[0]).unwrap();
        assert_eq!(
            (paused(&connection), version(&connection, 99).unwrap()),
            ("shop".into(), next.len())
        );
        assert_eq!(
            (paused(&copy), version(&copy, 99).unwrap()),
            ("shop".into(), MIGRATIONS.len())
        );
        assert!(
            open(&path)
                .unwrap_err()
                .to_string()
                .contains("a newer workboard wrote it")
        );
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("board.db");
        let mut connection = open(&path).unwrap();
        let next = [MIGRATIONS, &[&["DROP TABLE paused_boards", "NONSENSE"]]].concat();
        let problem = apply(&mut connection, &path, &next).unwrap_err().to_string();
        assert!(problem.contains("syntax error"), "{problem}");
        open(&path)
            .unwrap()
            .execute("INSERT INTO paused_boards VALUES ('shop')", [])
            .unwrap();
    }
}
