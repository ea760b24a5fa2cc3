//! A repository's branches, tags and remote branches, in the form of git's `packed-refs` file.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Others, such as stashes and notes, are the operator's own business.
pub(super) const SHOWN: [&str; 3] = ["refs/heads", "refs/tags", "refs/remotes"];
/// As many symbolic refs as git follows.
const MOST_STEPS: usize = 5;

/// Each name with an object's id, or with `ref: ` and another name.
type Refs = BTreeMap<Vec<u8>, Vec<u8>>;

/// Reads them without starting git. Only for the operator's repository, and one that keeps its refs in files.
pub(super) fn read(git_folder: &Path) -> io::Result<Vec<u8>> {
    // Git packs a ref before it deletes the loose one, so in this order none is missed.
    let mut refs = Refs::new();
    for folder in SHOWN {
        read_loose(git_folder, Path::new(folder), &mut refs)?;
    }
    let packed = or_nothing(fs::read(git_folder.join("packed-refs")))?;
    for line in packed.split(|byte| *byte == b'\n') {
        let mut words = line.splitn(2, |byte| *byte == b' ');
        if let (Some(id), Some(name)) = (words.next(), words.next())
            && is_shown(name)
        {
            refs.entry(name.into()).or_insert_with(|| id.into());
        }
    }
    let line = |name: &Vec<u8>| Some([id_of(&refs, name)?, b" ", name, b"\n"].concat());
    Ok(refs.keys().filter_map(line).flatten().collect())
}

fn read_loose(git_folder: &Path, folder: &Path, refs: &mut Refs) -> io::Result<()> {
    for entry in or_nothing(fs::read_dir(git_folder.join(folder)).map(Some))?
        .into_iter()
        .flatten()
    {
        let entry = entry?;
        let (name, file) = (folder.join(entry.file_name()), entry.file_name());
        if file.as_bytes().starts_with(b".") || file.as_bytes().ends_with(b".lock") {
            continue;
        }
        if entry.path().is_dir() {
            read_loose(git_folder, &name, refs)?;
        } else if let value @ [_, ..] = or_nothing(fs::read(entry.path()))?.trim_ascii() {
            refs.insert(name.as_os_str().as_bytes().into(), value.into());
        }
    }
    Ok(())
}

/// Git on the host may remove a file or a folder at any moment.
fn or_nothing<T: Default>(read: io::Result<T>) -> io::Result<T> {
    read.or_else(|error| {
        if error.kind() == ErrorKind::NotFound {
            Ok(T::default())
        } else {
            Err(error)
        }
    })
}

fn is_shown(name: &[u8]) -> bool {
    SHOWN.iter().any(|folder| {
        name.strip_prefix(folder.as_bytes())
            .is_some_and(|rest| rest.starts_with(b"/"))
    })
}

/// `None` for a broken ref, which git leaves out too.
fn id_of<'a>(refs: &'a Refs, name: &[u8]) -> Option<&'a [u8]> {
    let follow = |value: &&Vec<u8>| refs.get(value.strip_prefix(b"ref: ")?);
    let id = std::iter::successors(refs.get(name), follow).take(MOST_STEPS).last()?;
    (matches!(id.len(), 40 | 64) && id.iter().all(u8::is_ascii_hexdigit)).then_some(id)
}
