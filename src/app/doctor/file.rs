//! The database, and what is waiting in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::findings::Findings;
use crate::app::config::Config;
use crate::app::parts::Parts;
use crate::model::{Error, MINUTE, Result};
use crate::present::{counted, duration};
use crate::store::{Backlog, Filter, Tx};

const FILE: &str = "database";
const RESTORE: &str = "Stop workboard, move the file and its -wal and -shm files aside, and put a backup in its place";
const LITTLE_ROOM_MB: u64 = 100;

/// The parts, if the file can be used.
pub(super) async fn check(config: Config, findings: &mut Findings) -> Option<Parts> {
    let is_new = config.database().is_ok_and(|path| !path.exists());
    let parts = Parts::open(config)
        .map_err(|error| findings.broken(FILE, format_args!("{error:#}")))
        .ok()?;
    let (store, grant) = (&parts.store, parts.gate.system());
    let path = store.path().display();
    if is_new {
        findings.note(
            FILE,
            format_args!("{path} was not there, so it is new. If you have a board, check --db and store.path"),
        );
    }

    let cards = store.read(&grant, |tx| match tx.damage()?.first() {
        Some(damage) => Err(Error::Storage(damage.clone())),
        None => Ok(tx
            .counts(&Filter {
                include_archived: true,
                ..Filter::default()
            })?
            .total),
    });
    let cards = cards
        .map_err(|error| findings.broken(FILE, format_args!("{path} is not sound ({error}). {RESTORE}")))
        .ok()?;
    findings.fine(
        FILE,
        format_args!("{path} is sound and holds {}", counted(cards, "card")),
    );

    match store.rehearse(&grant, |_| Ok(())).await {
        Ok(()) => {}
        Err(Error::Busy) => findings.note(
            FILE,
            "another process is in a long write. Unless that is an import, stop it",
        ),
        Err(error) => findings.broken(
            FILE,
            format_args!("{error} Make the file and its folder writable by this user"),
        ),
    }
    if fs::metadata(store.path()).is_ok_and(|file| file.permissions().mode() & 0o077 != 0) {
        findings.note(
            FILE,
            format_args!("other users of this machine can open it. Run: chmod 600 {path}"),
        );
    }
    let room = rustix::fs::statvfs(store.path()).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) / 1_000_000);
    if let Ok(room @ ..LITTLE_ROOM_MB) = room {
        findings.note(
            FILE,
            format_args!("its disk has only {room} MB free. Make room, or writes will fail"),
        );
    }
    if let Err(error) = store.read(&grant, |tx| {
        check_pauses(tx, findings).and_then(|()| check_notices(tx, findings))
    }) {
        findings.broken(FILE, error);
    }
    Some(parts)
}

fn check_pauses(tx: &Tx, findings: &mut Findings) -> Result<()> {
    for board in tx.board_ids(None)? {
        if tx.is_paused(&board)? {
            let by = if tx.is_held_by_import(&board)? {
                " since an import"
            } else {
                ""
            };
            let advice =
                format_args!("paused{by}, so no card starts. Type `resume --board {board}` in `workboard chat`");
            findings.note(&format!("board {board}"), advice);
        }
    }
    Ok(())
}

fn check_notices(tx: &Tx, findings: &mut Findings) -> Result<()> {
    let mut backlogs = tx.undelivered_notices()?;
    // The rest are merely on their way.
    backlogs.retain(|backlog| backlog.problem.is_some() || tx.now() - backlog.oldest > MINUTE);
    if backlogs.is_empty() {
        findings.fine("notices", "none is waiting");
    }
    for Backlog {
        destination,
        notices,
        oldest,
        problem,
    } in backlogs
    {
        let waiting = format!(
            "{} undelivered to {destination}, for {}",
            counted(notices, "notice"),
            duration(tx.now() - oldest)
        );
        match problem {
            Some(problem) => findings.broken(
                "notices",
                format_args!(
                    "{waiting}: {problem}. Let the bot post there, and a running `workboard serve` sends them"
                ),
            ),
            None => findings.note(
                "notices",
                format_args!("{waiting}. Start `workboard serve`, which sends them"),
            ),
        }
    }
    Ok(())
}
