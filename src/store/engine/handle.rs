//! The handle to the store. Reads run on the caller's thread, and writes go through the writer's queue.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::watch;

use super::connection::execute;
use super::opening::{self, OpenError};
use super::tx::{Tx, WriteTx};
use super::writer::{Finish, Writer};
use super::{backup, connection};
use crate::auth::Grant;
use crate::model::{Access, Error, Millis, Result, now};

/// How many unused connections are kept. Each holds a page cache.
const IDLE_CONNECTIONS: usize = 4;

type Clock = dyn Fn() -> Millis + Send + Sync;
type Writing<T> = dyn FnOnce(&WriteTx) -> Result<T> + Send;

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
        read(&self.lend()?.begin(grant)?)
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
    pub fn write<T: Send + 'static>(
        &self,
        grant: &Grant,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> + Send {
        self.submit(grant, Access::Write, Finish::Commit, Box::new(write))
    }

    /// A write that needs only read access. It is for a reader's own records, such as following a card.
    pub(crate) fn write_for_reader<T: Send + 'static>(
        &self,
        grant: &Grant,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> + Send {
        self.submit(grant, Access::Read, Finish::Commit, Box::new(write))
    }

    /// As [`Self::write`], but undoes it: what a dry run reports is what the real one would do.
    pub fn rehearse<T: Send + 'static>(
        &self,
        grant: &Grant,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> + Send {
        self.submit(grant, Access::Write, Finish::Undo, Box::new(write))
    }

    /// A revision that grows after each commit that changed something, by this process or another.
    pub fn changes(&self) -> Result<watch::Receiver<u64>> {
        self.writer()?;
        Ok(self.0.changes.subscribe())
    }

    /// Copies the file to `target`, which must not exist. Nothing of a deleted card is in the copy.
    pub fn backup(&self, grant: &Grant, target: &Path) -> Result<()> {
        grant.require(Access::Owner)?;
        backup::clean_copy(&*self.lend()?, target)
            .map_err(|problem| Error::Storage(format!("cannot write {}: {problem}", target.display())))
    }

    /// `write` comes boxed so that all this is compiled once for each result type, not once for each caller.
    async fn submit<T: Send + 'static>(
        &self,
        grant: &Grant,
        needs: Access,
        finish: Finish,
        write: Box<Writing<T>>,
    ) -> Result<T> {
        grant.require(needs)?;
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

    pub(crate) fn lend(&self) -> Result<Lent<'_>> {
        Ok(Lent {
            store: self,
            connection: Some(self.take_connection()?),
        })
    }
}

/// A connection that goes back to the idle ones when this is dropped.
pub(crate) struct Lent<'a> {
    store: &'a Store,
    connection: Option<Connection>,
}

impl Lent<'_> {
    /// The snapshot lasts until the connection goes back.
    fn begin<'a>(&'a self, grant: &'a Grant) -> Result<Tx<'a>> {
        execute(self, "BEGIN")?;
        Tx::new(self, grant, self.store.now())
    }
}

impl Deref for Lent<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("only `drop` takes it")
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        // One whose snapshot cannot be ended is closed, since it would never see a later commit.
        if self.is_autocommit() || execute(self, "COMMIT").is_ok() {
            let mut idle = self.store.0.idle.lock();
            if idle.len() < IDLE_CONNECTIONS {
                idle.extend(self.connection.take());
            }
        }
    }
}
