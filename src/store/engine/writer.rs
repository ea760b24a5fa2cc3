//! The one thread that writes. Jobs that are already waiting share a transaction, and so a sync to disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rusqlite::Connection;
use tokio::sync::{oneshot, watch};

use super::connection::execute;
use crate::model::{Error, Result};

/// Past this many waiting writes, a new one is told that the board is busy.
const QUEUE: usize = 4096;
const BATCH: usize = 256;
/// How often an idle writer looks for other processes' commits.
const POLL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Finish {
    Commit,
    Undo,
}

pub(super) struct Writer {
    queue: Option<SyncSender<Box<dyn WriteJob>>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub(crate) fn start(connection: Connection, changes: watch::Sender<u64>) -> Result<Self> {
        let (queue, jobs) = sync_channel(QUEUE);
        let seen = data_version(&connection)?;
        let serve = move || serve(&connection, &jobs, &changes, seen);
        let thread = thread::Builder::new()
            .name("writer".into())
            .spawn(serve)
            .map_err(Error::internal)?;
        Ok(Self {
            queue: Some(queue),
            thread: Some(thread),
        })
    }

    pub(crate) async fn submit<T: Send + 'static>(
        &self,
        finish: Finish,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let stopped = || Error::internal("the writer has stopped");
        let (reply, answer) = oneshot::channel();
        let job = Box::new(Write {
            work: Some(work),
            finish,
            outcome: None,
            reply,
        });
        self.queue
            .as_ref()
            .ok_or_else(stopped)?
            .try_send(job)
            .map_err(|refusal| match refusal {
                TrySendError::Full(_) => Error::Busy,
                TrySendError::Disconnected(_) => stopped(),
            })?;
        answer.await.map_err(|_| stopped())?
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.queue = None;
        // A job may hold the last handle to the store, and a thread cannot wait for itself.
        if let Some(writer) = self
            .thread
            .take()
            .filter(|writer| writer.thread().id() != thread::current().id())
        {
            // A panic in it has already been reported.
            let _ = writer.join();
        }
    }
}

trait WriteJob: Send {
    /// Whether to keep what it did. An error means that the transaction as a whole is lost.
    fn run(&mut self, connection: &Connection) -> Result<Finish>;
    fn answer(self: Box<Self>, batch: &Result<()>);
}

struct Write<F, T> {
    work: Option<F>,
    finish: Finish,
    outcome: Option<Result<T>>,
    reply: oneshot::Sender<Result<T>>,
}

impl<T: Send, F: FnOnce(&Connection) -> Result<T> + Send> WriteJob for Write<F, T> {
    fn run(&mut self, connection: &Connection) -> Result<Finish> {
        self.outcome = self.work.take().map(|work| {
            catch_unwind(AssertUnwindSafe(|| work(connection)))
                .unwrap_or_else(|_| Err(Error::internal("a write panicked")))
        });
        match &self.outcome {
            Some(Err(error)) if matches!(error, Error::Storage(_)) || connection.is_autocommit() => Err(error.clone()),
            Some(Ok(_)) => Ok(self.finish),
            Some(Err(_)) | None => Ok(Finish::Undo),
        }
    }

    fn answer(self: Box<Self>, batch: &Result<()>) {
        if let Some(outcome) = batch.clone().err().map(Err).or(self.outcome) {
            // The caller may have stopped waiting; the write stands either way.
            let _ = self.reply.send(outcome);
        }
    }
}

fn serve(connection: &Connection, jobs: &Receiver<Box<dyn WriteJob>>, changes: &watch::Sender<u64>, mut seen: i64) {
    loop {
        let mut changed = false;
        match jobs.recv_timeout(POLL) {
            Ok(first) => {
                let mut batch: Vec<_> = std::iter::once(first).chain(jobs.try_iter().take(BATCH - 1)).collect();
                let outcome = commit(connection, &mut batch).map(|wrote| changed = wrote);
                if !connection.is_autocommit() {
                    // Should this fail too, the next batch fails to begin and tries again.
                    let _ = execute(connection, "ROLLBACK");
                }
                batch.into_iter().for_each(|job| job.answer(&outcome));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if changes.receiver_count() > 0 {
            // This moves only when another connection commits. If it cannot be read now, it can next time.
            let version = data_version(connection).unwrap_or(seen);
            changed |= std::mem::replace(&mut seen, version) != version;
        }
        if changed {
            changes.send_modify(|revision| *revision += 1);
        }
    }
}

/// Whether anything was written. It may leave the transaction open, for the caller to roll back.
fn commit(connection: &Connection, batch: &mut [Box<dyn WriteJob>]) -> Result<bool> {
    execute(connection, "BEGIN IMMEDIATE")?;
    // Savepoints are slow, and a job that is alone needs none: rolling back the transaction undoes it.
    let shared = batch.len() > 1;
    let mut wrote = false;
    for job in batch {
        let before = connection.total_changes();
        if shared {
            execute(connection, "SAVEPOINT job")?;
        }
        match job.run(connection)? {
            Finish::Commit => wrote |= connection.total_changes() != before,
            Finish::Undo if shared => execute(connection, "ROLLBACK TO job")?,
            Finish::Undo => return Ok(false),
        }
        if shared {
            execute(connection, "RELEASE job")?;
        }
    }
    execute(connection, "COMMIT")?;
    Ok(wrote)
}

fn data_version(connection: &Connection) -> rusqlite::Result<i64> {
    connection
        .prepare_cached("PRAGMA data_version")?
        .query_row([], |row| row.get(0))
}
