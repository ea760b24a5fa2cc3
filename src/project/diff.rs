//! Reading git's diff within a budget that the files share, so that no file can crowd out another.

use std::fmt::Write;

use super::error::Result;
use super::repository::Repository;
use crate::model::{FILE_START, FileDiff, cut_note};

/// For all hunks together. Each file's heading is kept beside that.
const BUDGET: usize = 1 << 20;
const MOST_FOR_ONE: usize = 256 << 10;
const MOST_FOR_GENERATED: usize = 16 << 10;
/// Past this many, files are only counted.
const MOST_FILES: usize = 10_000;

#[derive(Debug, Default)]
pub(crate) struct Diff {
    pub text: String,
    /// As in "2 files changed, 5 insertions(+)".
    pub summary: String,
    /// The files that still hold the markers of a conflict that we left for the agent.
    pub unresolved: Vec<String>,
}

impl Repository {
    pub(super) async fn diff(&self, from: &str, to: &str) -> Result<Diff> {
        let mut reader = Reader::new();
        let arguments = [
            "diff-tree",
            "-r",
            "-M",
            "--no-ext-diff",
            "--no-textconv",
            "--patch",
            from,
            to,
        ];
        self.git_without_files()
            .stream("git", &arguments, &[], |chunk| reader.take(chunk))
            .await?;
        Ok(reader.finish())
    }
}

#[derive(Default)]
struct File {
    heading: String,
    hunks: String,
    is_in_hunks: bool,
    is_generated: bool,
    is_unresolved: bool,
    is_cut: bool,
    /// Lines added and removed that are not in `hunks`.
    more: (u64, u64),
}

impl File {
    fn leave_out(&mut self, line: &[u8]) {
        self.is_cut = true;
        self.more.0 += u64::from(line.starts_with(b"+"));
        self.more.1 += u64::from(line.starts_with(b"-"));
    }

    fn cut_to(&mut self, room: usize) {
        if self.hunks.len() > room {
            let end = memchr::memrchr(b'\n', &self.hunks.as_bytes()[..room]).map_or(0, |at| at + 1);
            for line in self.hunks.split_off(end).split('\n') {
                self.leave_out(line.as_bytes());
            }
            self.hunks.shrink_to_fit();
        }
    }
}

#[derive(Default)]
struct Reader {
    files: Vec<File>,
    /// The start of the line that is being read.
    line: Vec<u8>,
    /// For each file's hunks. It halves whenever the budget is spent.
    room: usize,
    spent: usize,
    file_count: usize,
    line_counts: (u64, u64),
}

impl Reader {
    fn new() -> Self {
        Self {
            room: MOST_FOR_ONE,
            ..Self::default()
        }
    }

    fn take(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            // A longer line will not be kept anyway.
            self.line
                .extend(&piece[..piece.len().min(MOST_FOR_ONE + 1 - self.line.len())]);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                self.take_line(&line);
                self.line = line;
                self.line.clear();
            }
        }
    }

    fn take_line(&mut self, line: &[u8]) {
        if line.starts_with(FILE_START.as_bytes()) {
            // The place after the last kept file is used again by each later one.
            self.files.truncate(MOST_FILES);
            self.files.push(File::default());
            self.file_count += 1;
        }
        let is_kept = self.files.len() <= MOST_FILES;
        let Some(file) = self.files.last_mut() else { return };
        if !file.is_in_hunks {
            if !line.starts_with(b"@@ ") {
                return file.heading.push_str(&String::from_utf8_lossy(line));
            }
            (file.is_in_hunks, file.is_generated) = (true, FileDiff::parse(&file.heading).is_generated());
        }
        self.line_counts.0 += u64::from(line.starts_with(b"+"));
        self.line_counts.1 += u64::from(line.starts_with(b"-"));
        file.is_unresolved |= is_our_marker(line);
        let room = if file.is_generated {
            self.room.min(MOST_FOR_GENERATED)
        } else {
            self.room
        };
        if file.is_cut || !is_kept || file.hunks.len() + line.len() > room {
            return file.leave_out(line);
        }
        file.hunks.push_str(&String::from_utf8_lossy(line));
        self.spent += line.len();
        while self.spent > BUDGET {
            self.room /= 2;
            self.files.iter_mut().for_each(|file| file.cut_to(self.room));
            self.spent = self.files.iter().map(|file| file.hunks.len()).sum();
        }
    }

    fn finish(mut self) -> Diff {
        self.files.truncate(MOST_FILES);
        self.files
            .sort_by_cached_key(|file| FileDiff::parse(&file.heading).is_generated());
        let mut diff = Diff {
            summary: self.summary(),
            ..Diff::default()
        };
        for file in &self.files {
            diff.text.extend([file.heading.as_str(), &file.hunks]);
            diff.text
                .extend(file.is_cut.then(|| cut_note(file.more.0, file.more.1)));
            diff.unresolved.extend(
                file.is_unresolved
                    .then(|| FileDiff::parse(&file.heading).path.to_owned()),
            );
        }
        diff
    }

    fn summary(&self) -> String {
        let plural = |count: u64| if count == 1 { "" } else { "s" };
        let mut summary = match self.file_count {
            0 => "no files changed".to_owned(),
            count => format!("{count} file{} changed", plural(count as u64)),
        };
        for (count, word, sign) in [
            (self.line_counts.0, "insertion", '+'),
            (self.line_counts.1, "deletion", '-'),
        ] {
            if count > 0 {
                let _ = write!(summary, ", {count} {word}{}({sign})", plural(count));
            }
        }
        if self.file_count > MOST_FILES {
            let _ = write!(summary, "; only the first {MOST_FILES} files can be shown");
        }
        summary
    }
}

/// Our merges label their markers with whole commit ids, which tells them from any that a file holds on purpose.
fn is_our_marker(line: &[u8]) -> bool {
    let label = line
        .strip_prefix(b"+<<<<<<< ")
        .or_else(|| line.strip_prefix(b"+>>>>>>> "));
    label.is_some_and(|label| label.iter().take_while(|byte| byte.is_ascii_hexdigit()).count() >= 40)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(files: &[(String, usize)]) -> Diff {
        let mut reader = Reader::new();
        for (name, lines) in files {
            let patch = format!(
                "{FILE_START}a/{name} b/{name}\n--- a\n+++ b\n@@ -0,0 +1 @@\n{}",
                "+a line é\n".repeat(*lines)
            );
            patch.as_bytes().chunks(4093).for_each(|chunk| reader.take(chunk));
        }
        reader.finish()
    }

    #[test]
    fn large_files_leave_room_for_a_small_one_and_keep_their_counts() {
        let mut files = vec![("Cargo.lock".to_owned(), 5000)];
        files.extend((0..12).map(|number| (format!("large{number}"), 30_000)));
        files.push(("small".to_owned(), 2));
        let diff = read(&files);
        let listed = FileDiff::all_in(&diff.text);
        files.rotate_left(1);
        assert_eq!(
            Vec::from_iter(listed.iter().map(|file| (file.path.to_owned(), file.added as usize))),
            files
        );
        assert_eq!(listed[12].hunks, "@@ -0,0 +1 @@\n+a line é\n+a line é\n");
        assert!(diff.text.len() < BUDGET + 4096);
        assert_eq!(diff.summary, "14 files changed, 365002 insertions(+)");
    }

    #[test]
    fn files_past_the_limit_are_counted_and_that_is_said() {
        let diff = read(&vec![("file".to_owned(), 1); MOST_FILES + 2]);
        assert_eq!(FileDiff::all_in(&diff.text).len(), MOST_FILES);
        assert_eq!(
            diff.summary,
            "10002 files changed, 10002 insertions(+); only the first 10000 files can be shown"
        );
    }
}
