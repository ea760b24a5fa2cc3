//! What Claude has counted of a conversation's cost. When it resumes one, its figures go on from there.
//!
//! Our own record will not do, since a process that was killed never wrote down its share.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use serde_json::Value;

/// A longer line is read in pieces, and is not the one that we look for.
const LINE_BYTES: u64 = 64 * 1024;
const MOST_BYTES: u64 = 1 << 30;

/// `None` if `transcripts` has none of this session.
pub(super) async fn in_transcript(transcripts: PathBuf, session: &str) -> Option<f64> {
    let name = PathBuf::from(Path::new(&format!("{session}.jsonl")).file_name()?);
    let find = move || {
        let projects = transcripts.read_dir().ok()?.flatten();
        let mut folders = projects.filter(|project| project.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.find_map(|project| last_total(&project.path().join(&name)))
    };
    tokio::task::spawn_blocking(find).await.ok().flatten()
}

/// A worker may have put a link or a pipe in the transcript's place.
fn last_total(path: &Path) -> Option<f64> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    let (mut file, mut line, mut total) = (BufReader::new(file.take(MOST_BYTES)), Vec::new(), 0.0);
    while file.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).ok()? > 0 {
        if memchr::memmem::find(&line, b"cost-state").is_some()
            && let Ok(entry) = serde_json::from_slice::<Value>(&line)
            && entry["type"] == "cost-state"
        {
            total = entry["totalCostUSD"].as_f64().unwrap_or(total);
        }
        line.clear();
    }
    Some(total)
}
