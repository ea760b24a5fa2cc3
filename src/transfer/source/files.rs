//! Finds the files to import for a path, and tells each one's kind from its first bytes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::{json, key_values, tables};
use crate::model::{Error, Result};
use crate::store::{Layout, OpenClawFile, RecordLimit};
use crate::transfer::decode::Decoder;

/// Where OpenClaw has kept boards in its state folder, newest first. A `.migrated` file is a stale copy.
const STATE_FILES: [&str; 3] = [
    "plugins/workboard/workboard.sqlite",
    "state/openclaw.sqlite",
    "plugin-state/state.sqlite",
];
const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) fn blame(path: &Path, error: Error) -> Error {
    Error::invalid(format!(
        "cannot import {}: {error}. Nothing was changed.",
        path.display()
    ))
}

/// The files to read for `path`, none of which is `own_database`.
pub(crate) fn find(path: &Path, own_database: &Path) -> Result<Vec<PathBuf>> {
    let found = fs::metadata(path).map_err(unreadable)?;
    if found.is_dir() {
        return find_in_folder(path);
    }
    // Opening it to see what it is would drop this process's locks on it.
    if fs::metadata(own_database).is_ok_and(|own| (own.dev(), own.ino()) == (found.dev(), found.ino())) {
        return Err(Error::invalid("it is the board's own database"));
    }
    Ok(vec![path.to_owned()])
}

/// It may be the state folder, or the folder within it that holds one of the files.
fn find_in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for place in STATE_FILES.map(Path::new) {
        let candidates = [Some(place.as_os_str()), place.file_name()].into_iter().flatten();
        if let Some(file) = candidates.map(|name| folder.join(name)).find(|file| file.is_file())
            && holds_a_board(&file).map_err(|error| error.in_field(&file.display().to_string()))?
        {
            files.push(file);
        }
    }
    if files.is_empty() {
        return Err(Error::invalid(format!(
            "this folder has no OpenClaw board in any of {}",
            STATE_FILES.join(", ")
        )));
    }
    Ok(files)
}

fn holds_a_board(path: &Path) -> Result<bool> {
    let file = OpenClawFile::open(path, RecordLimit::DEFAULT)?;
    Ok(match file.layout()? {
        Layout::Tables => true,
        Layout::KeyValues => file.count_key_values()? > 0,
        Layout::Ours | Layout::Unrelated => false,
    })
}

pub(crate) fn read(path: &Path, decoder: &mut Decoder, progress: &ProgressBar) -> Result<()> {
    let file = File::open(path).map_err(unreadable)?;
    progress.reset();
    progress.set_length(file.metadata().map_err(unreadable)?.len());
    let mut input = BufReader::new(file);
    let start = input.fill_buf().map_err(unreadable)?;
    if start.starts_with(SQLITE_HEADER) {
        drop(input);
        return read_database(path, decoder, progress);
    }
    if start.is_empty() {
        return Err(Error::invalid("it is empty"));
    }
    let mark = if start.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.len()
    } else {
        0
    };
    if start[mark..]
        .trim_ascii_start()
        .first()
        .is_some_and(|&first| first != b'{')
    {
        return Err(Error::invalid(
            "it is neither an SQLite database nor an export, which is a JSON object in UTF-8 with a \"cards\" list",
        ));
    }
    input.consume(mark);
    json::read(progress.wrap_read(input), decoder)
}

fn read_database(path: &Path, decoder: &mut Decoder, progress: &ProgressBar) -> Result<()> {
    let file = OpenClawFile::open(path, decoder.record_limit)?;
    let outcome = match file.layout()? {
        Layout::Tables => tables::read(&file, decoder, progress),
        Layout::KeyValues => key_values::read(&file, decoder, progress),
        Layout::Ours => Err(Error::invalid(
            "it is a workboard database. Use it as it is with --db, or import what `workboard --db FILE export` writes",
        )),
        Layout::Unrelated => Err(Error::invalid("it is an SQLite database, but holds no OpenClaw board")),
    };
    // A file that changed under the reader may look damaged, so that cause comes first.
    file.close().and(outcome)
}

fn unreadable(error: std::io::Error) -> Error {
    Error::invalid(error.to_string())
}
