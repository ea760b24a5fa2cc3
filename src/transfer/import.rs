//! An import: one thread reads and checks records while the writer stores them, all in one transaction.

use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use indicatif::ProgressBar;

use super::decode::Decoder;
use super::importer::{ImportOptions, Importer};
use super::record::Record;
use super::report::Report;
use super::source;
use crate::auth::Grant;
use crate::model::{Error, Result};
use crate::store::{Store, WriteTx};

/// Records cross between the threads in batches of about this size, so that neither is woken for each.
const BATCH_BYTES: usize = 512 * 1024;
const BATCHES_WAITING: usize = 4;

enum FromReader {
    Records(Vec<Record>),
    /// Without this, nothing is kept.
    End(Result<Report>),
}

/// Imports the file or OpenClaw state folder at `path`, all or nothing. Other writers wait meanwhile.
pub async fn import(
    store: &Store,
    grant: &Grant,
    path: &Path,
    options: ImportOptions,
    progress: ProgressBar,
) -> Result<Report> {
    let files = source::find(path, store.path()).map_err(|error| source::blame(path, error))?;
    let (sender, receiver) = sync_channel(BATCHES_WAITING);
    let to_read = files.clone();
    let read = move || {
        let mut batcher = Batcher {
            sender,
            batch: Vec::new(),
            bytes: 0,
        };
        let mut emit = |record| batcher.push(record);
        let mut decoder = Decoder::new(options.skip_invalid, options.record_limit, &mut emit);
        let outcome = to_read.iter().try_for_each(|file| {
            source::read(file, &mut decoder, &progress).map_err(|error| source::blame(file, error))
        });
        let outcome = outcome.map(|()| decoder.report);
        // If the writer has gone, it has an error of its own to report.
        let _ = batcher.end(outcome);
    };
    std::thread::Builder::new()
        .name("import".into())
        .spawn(read)
        .map_err(Error::internal)?;

    let write = move |tx: &WriteTx| store_records(tx, &receiver, options);
    let report = if options.dry_run {
        store.rehearse(grant, write).await?
    } else {
        store.write(grant, write).await?
    };
    Ok(Report {
        dry_run: options.dry_run,
        files,
        ..report
    })
}

fn store_records(tx: &WriteTx, receiver: &Receiver<FromReader>, options: ImportOptions) -> Result<Report> {
    let mut importer = Importer::begin(tx, options)?;
    loop {
        match receiver
            .recv()
            .map_err(|_| Error::internal("the import's reader stopped"))?
        {
            FromReader::Records(records) => records.into_iter().try_for_each(|record| importer.store(record))?,
            FromReader::End(reading) => return importer.finish(reading?),
        }
    }
}

struct Batcher {
    sender: SyncSender<FromReader>,
    batch: Vec<Record>,
    bytes: usize,
}

impl Batcher {
    fn push(&mut self, record: Record) -> Result<()> {
        self.bytes += record.bytes();
        self.batch.push(record);
        if self.bytes < BATCH_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        let records = std::mem::take(&mut self.batch);
        self.send(FromReader::Records(records))
    }

    fn end(mut self, outcome: Result<Report>) -> Result<()> {
        self.flush()?;
        self.send(FromReader::End(outcome))
    }

    fn send(&self, message: FromReader) -> Result<()> {
        self.sender
            .send(message)
            .map_err(|_| Error::refused("the import has ended"))
    }
}
