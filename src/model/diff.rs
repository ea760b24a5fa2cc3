//! A stored diff: git's patch format, with generated files last and a note wherever a file's hunks were cut short.

/// Begins each file's part. No line of a hunk can begin so, since git puts a sign or a space before it.
pub(crate) const FILE_START: &str = "diff --git ";
const CUT_NOTE: &str = "\\ The branch has more lines: ";

const GENERATED_NAMES: &[&str] = &["go.sum", "npm-shrinkwrap.json", "Package.resolved"];
const GENERATED_ENDINGS: &[&str] = &[
    ".lock",
    ".lockb",
    ".lockfile",
    "-lock.json",
    "-lock.yaml",
    ".lock.json",
    ".lock.hcl",
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".pb.go",
    "_pb2.py",
    ".snap",
];
const GENERATED_FOLDERS: &[&str] = &["dist", "generated", "__generated__", "node_modules", "vendor"];

/// One file's part of a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileDiff<'a> {
    /// Odd characters are escaped, as git writes them.
    pub path: &'a str,
    pub change: FileChange<'a>,
    pub added: u64,
    pub removed: u64,
    pub is_binary: bool,
    /// Its new mode, if that changed or the file is new and no ordinary one.
    pub mode: Option<&'a str>,
    pub hunks: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileChange<'a> {
    Added,
    Changed,
    Deleted,
    RenamedFrom(&'a str),
}

impl<'a> FileDiff<'a> {
    pub(crate) fn all_in(diff: &'a str) -> Vec<Self> {
        let is_line_start = |at: &usize| *at == 0 || diff.as_bytes()[at - 1] == b'\n';
        let starts = diff.match_indices(FILE_START).map(|(at, _)| at).filter(is_line_start);
        let bounds: Vec<usize> = starts.chain([diff.len()]).collect();
        bounds.windows(2).map(|at| Self::parse(&diff[at[0]..at[1]])).collect()
    }

    /// `part` is one file's, from its first line on.
    pub(crate) fn parse(part: &'a str) -> Self {
        let (header, hunks) = part.split_at(
            ["\n@@ ", "\n\\ "]
                .iter()
                .find_map(|start| part.find(start))
                .map_or(part.len(), |at| at + 1),
        );
        let field = |name: &str| header.split('\n').find_map(|line| line.strip_prefix(name));
        let new_mode = field("new file mode ");
        let change = match field("rename from ") {
            Some(old) => FileChange::RenamedFrom(old),
            None if new_mode.is_some() => FileChange::Added,
            None if field("deleted file mode ").is_some() => FileChange::Deleted,
            None => FileChange::Changed,
        };
        let mut file = Self {
            path: field("rename to ").unwrap_or_else(|| path_in(field(FILE_START).unwrap_or_default())),
            change,
            added: 0,
            removed: 0,
            is_binary: field("Binary files ").is_some(),
            mode: field("new mode ").or(new_mode.filter(|mode| *mode != "100644")),
            hunks,
        };
        for line in hunks.split('\n') {
            let (added, removed) =
                counts_in_note(line).unwrap_or((line.starts_with('+').into(), line.starts_with('-').into()));
            (file.added, file.removed) = (file.added.saturating_add(added), file.removed.saturating_add(removed));
        }
        file
    }

    /// Judged by its name alone, since a worker can write `.gitattributes`.
    pub(crate) fn is_generated(&self) -> bool {
        let mut parts = self.path.trim_end_matches('"').rsplit('/');
        let name = parts.next().unwrap_or_default();
        GENERATED_NAMES.contains(&name)
            || GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || parts.any(|folder| GENERATED_FOLDERS.contains(&folder))
    }
}

/// The line that stands for the rest of a file's hunks.
pub(crate) fn cut_note(added: u64, removed: u64) -> String {
    format!("{CUT_NOTE}+{added} -{removed}\n")
}

fn counts_in_note(line: &str) -> Option<(u64, u64)> {
    let (added, removed) = line.strip_prefix(CUT_NOTE)?.split_once(" -")?;
    Some((added.parse().ok()?, removed.parse().ok()?))
}

/// `names` is `a/PATH b/PATH`. A path can hold spaces, so it is split in the middle.
fn path_in(names: &str) -> &str {
    let second = names.get(names.len() / 2 + 1..).unwrap_or(names);
    second
        .strip_prefix("b/")
        .or_else(|| second.strip_prefix("\"b/")?.strip_suffix('"'))
        .unwrap_or(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_change_is_read_with_its_counts() {
        let diff = format!(
            "diff --git a/my b/notes b/my b/notes\n--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n--- old\n+diff --git a/z b/z\n same\n\
             diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n\
             diff --git \"a/tab\\there\" \"b/tab\\there\"\nnew file mode 120000\n@@ -0,0 +1 @@\n+/etc\n{}\
             diff --git a/dist/logo.png b/dist/logo.png\ndeleted file mode 100644\nBinary files a/x and /dev/null differ\n",
            cut_note(40, 2)
        );
        let files = FileDiff::all_in(&diff);
        let read: Vec<_> = files
            .iter()
            .map(|file| (file.path, file.change, file.added, file.removed))
            .collect();
        assert_eq!(
            read,
            [
                ("my b/notes", FileChange::Changed, 1, 1),
                ("new", FileChange::RenamedFrom("old"), 0, 0),
                ("tab\\there", FileChange::Added, 41, 2),
                ("dist/logo.png", FileChange::Deleted, 0, 0),
            ]
        );
        assert_eq!(files[2].mode, Some("120000"));
        assert!(files[3].is_binary && files[3].is_generated() && !files[0].is_generated());
    }
}
