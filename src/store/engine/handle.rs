//! The handle to the store. Reads run on the caller's thread, and writes go through the writer's queue.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::watch;

use super::opening::{self, OpenError};
use super::tx::{Tx, WriteTx};
use super::writer::{Finish, Writer};
use super::{backup, connection};
use crate::auth::Grant;
use crate::model::{Access, Error, Millis, Result, now};

/// How many unused connections are kept. Each holds a page cache.
const IDLE_CONNECTIONS: usize = 4;

type Clock = dyn Fn() -> Millis + Send + Sync;

/// Cheap to clone. When the last clone goes, queued writes finish and the file is closed.
#[derive(Clone)]
pub struct Store(Arc<StoreInner>);

struct StoreInner {
    path: PathBuf,
    clock: Arc<Clock>,
    idle: Mutex<Vec<Connection>>,
    changes: watch::Sender<u64>,
    /// Started on first use, so that a command that only reads starts no thread.
    writer: OnceLock<Writer>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        Self::open_with_clock(path, now)
    }

    pub fn open_with_clock(path: &Path, clock: impl Fn() -> Millis + Send + Sync + 'static) -> Result<Self, OpenError> {
        Ok(Self(Arc::new(StoreInner {
            idle: Mutex::new(vec![opening::open(path)?]),
            path: path.to_owned(),
            clock: Arc::new(clock),
            changes: watch::Sender::new(0),
            writer: OnceLock::new(),
        })))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The path of a companion file, named as the database with `suffix` added. Like SQLite's own, it lies beside
    /// the real file and not a link to it: that is the folder that is hidden from workers.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        connection::beside(self.path().canonicalize().as_deref().unwrap_or(self.path()), suffix)
    }

    pub fn now(&self) -> Millis {
        (self.0.clock)()
    }

    /// Runs `read` on one snapshot, on this thread. Readers never wait for a writer, and a bounded read takes less
    /// time than handing it to another thread would. For a read of the whole board, use [`Self::read_long`].
    pub fn read<T>(&self, grant: &Grant, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| {
            connection.prepare_cached("BEGIN")?.execute([])?;
            let outcome = Tx::new(connection, grant, self.now()).and_then(|tx| read(&tx));
            if !connection.is_autocommit() {
                connection.prepare_cached("COMMIT")?.execute([])?;
            }
            outcome
        })
    }

    /// As [`Self::read`], on a thread that may block.
    pub async fn read_long<T: Send + 'static>(
        &self,
        grant: &Grant,
        read: impl FnOnce(&Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, grant) = (self.clone(), grant.clone());
        tokio::task::spawn_blocking(move || store.read(&grant, read))
            .await
            .map_err(Error::internal)?
    }

    /// Runs `write` all or nothing, and returns once it is on the disk. Once queued, it runs even if the caller leaves.
    pub async fn write<T: Send + 'static>(
        &self,
        grant: &Grant,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        grant.require(Access::Write)?;
        self.submit(grant, Finish::Commit, write).await
    }

    /// A write that needs only read access. It is for a reader's own records, such as following a card.
    pub(crate) async fn write_for_reader<T: Send + 'static>(
        &self,
        grant: &Grant,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.submit(grant, Finish::Commit, write).await
    }

    /// As [`Self::write`], but undoes it: what a dry run reports is what the real one would do.
    pub async fn rehearse<T: Send + 'static>(
        &self,
        grant: &Grant,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        grant.require(Access::Write)?;
        self.submit(grant, Finish::Undo, write).await
    }

    /// A revision that grows after each commit that changed something, by this process or another.
    pub fn changes(&self) -> Result<watch::Receiver<u64>> {
        self.writer()?;
        Ok(self.0.changes.subscribe())
    }

    /// Copies the file to `target`, which must not exist. Nothing of a deleted card is in the copy.
    pub fn backup(&self, grant: &Grant, target: &Path) -> Result<()> {
        grant.require(Access::Owner)?;
        self.with_connection(|connection| {
            backup::clean_copy(connection, target)
                .map_err(|problem| Error::Storage(format!("cannot write {}: {problem}", target.display())))
        })
    }

    async fn submit<T: Send + 'static>(
        &self,
        grant: &Grant,
        finish: Finish,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (grant, clock) = (grant.clone(), Arc::clone(&self.0.clock));
        self.writer()?
            .submit(finish, move |connection| {
                let tx = WriteTx::new(connection, &grant, clock())?;
                tx.write_receipt()?;
                write(&tx)
            })
            .await
    }

    fn writer(&self) -> Result<&Writer> {
        if let Some(writer) = self.0.writer.get() {
            return Ok(writer);
        }
        // Two callers may each start one; the one that is not kept stops at once.
        let started = Writer::start(self.take_connection()?, self.0.changes.clone())?;
        Ok(self.0.writer.get_or_init(|| started))
    }

    fn take_connection(&self) -> Result<Connection> {
        let idle = self.0.idle.lock().pop();
        idle.map_or_else(|| Ok(connection::connect(self.path())?), Ok)
    }

    pub(crate) fn with_connection<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let connection = self.take_connection()?;
        let outcome = work(&connection);
        let mut idle = self.0.idle.lock();
        if idle.len() < IDLE_CONNECTIONS && connection.is_autocommit() {
            idle.push(connection);
        }
        outcome
    }
}
