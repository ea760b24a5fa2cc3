//! Copying the files that a worker named as artifacts, so that they outlast its folder.
//!
//! Each is read inside the sandbox. So nothing that was hidden from the worker can be had by naming it.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use memchr::memmem;
use secrecy::{ExposeSecret, SecretString};
use tokio::time::{Instant, sleep};
use tokio_util::codec::{BytesCodec, FramedRead};

use super::context::Context;
use super::preparing::Preparing;
use crate::board::Copies;
use crate::model::{Artifact, Attempt, Card, Ending, List, MAX_FILE_BYTES, Result, Upload, shorten};
use crate::project::Folder;
use crate::sandbox::{Job, NobodyToAsk};
use crate::store::Tx;

/// As many as one chat message can carry.
const MOST_FILES: usize = 10;
/// In a shared folder, another worker can put a pipe in a file's place, and reading that never ends.
const READ_TIME: Duration = Duration::from_secs(120);

/// The worker's last process must have gone.
pub(super) async fn copy(preparing: &Preparing<'_>, secrets: &[SecretString]) -> Copies {
    let (context, mut copies) = (preparing.context, Copies::default());
    let named = context.read(|tx| {
        let card = tx.card(&preparing.worker.open.card)?;
        named_lately(tx, &card).map(|artifacts| (card, artifacts))
    });
    // Without a card or a folder there is nothing to copy. The card still lists the paths.
    let Some((card, artifacts)) = named.ok().filter(|(_, artifacts)| !artifacts.is_empty()) else {
        return copies;
    };
    let Ok(Some(place)) = preparing.find(&card).await else {
        return copies;
    };
    let mut seen = Vec::new();
    for artifact in artifacts {
        let path = artifact.path.as_deref().unwrap_or_default();
        let whole_path = place.folder.cwd.join(path);
        if seen.contains(&whole_path) {
            continue;
        }
        seen.push(whole_path);
        let copied = if copies.files.len() < MOST_FILES {
            copy_one(preparing, &place.folder, &artifact, secrets).await
        } else {
            Err(format!("only {MOST_FILES} files are"))
        };
        match copied {
            Ok(upload) => copies.files.push((artifact, upload)),
            Err(why) => copies.left_out.push(not_attached(context, path, &why)),
        }
    }
    copies
}

/// Those with a path, from this attempt and from the ones just before it that went back to the agent unannounced.
fn named_lately(tx: &Tx, card: &Card) -> Result<Vec<Artifact>> {
    let mut artifacts: Vec<Artifact> = tx.newest(card, List::Artifacts.window())?;
    if artifacts.is_empty() {
        return Ok(artifacts);
    }
    let attempts: Vec<Attempt> = tx.newest(card, List::Attempts.window())?;
    let is_of_this_round = |attempt: &&Attempt| attempt.is_open() || attempt.ending.is_some_and(Ending::goes_back);
    let began = attempts
        .iter()
        .rev()
        .take_while(is_of_this_round)
        .map(|attempt| attempt.started_at)
        .min();
    // If the clock has gone back, it cannot tell them apart.
    let began = began.filter(|began| *began <= tx.now()).unwrap_or(0);
    artifacts.retain(|artifact| artifact.path.is_some() && artifact.created_at >= began);
    Ok(artifacts)
}

/// The error completes "It was not attached, since".
async fn copy_one(
    Preparing { context, terms, worker }: &Preparing<'_>,
    folder: &Folder,
    artifact: &Artifact,
    secrets: &[SecretString],
) -> Result<Upload, String> {
    let path = folder.inside(Path::new(artifact.path.as_deref().unwrap_or_default()));
    let path = path.ok_or("it is a link, or is outside the card's folder")?;
    if terms
        .rules
        .copy
        .iter()
        .any(|entry| path.starts_with(folder.cwd.join(entry)))
    {
        return Err("it is one of the board's copied files".into());
    }
    let size = match path.symlink_metadata() {
        Ok(found) if !found.is_file() => return Err("it is not a file".into()),
        Ok(found) if found.len() == 0 => return Err("it is empty".into()),
        Ok(found) if found.len() > MAX_FILE_BYTES as u64 => {
            return Err(format!("it is over {} MiB", MAX_FILE_BYTES >> 20));
        }
        Ok(found) => found.len(),
        Err(_) => return Err("there is no such file".into()),
    };

    let unreadable = |cause: &dyn std::fmt::Display| format!("it could not be read ({cause})");
    let (host, grace) = (context.agents.host(), context.settings.stop_grace());
    let site = folder
        .site(terms.policy.isolation)
        .await
        .map_err(|cause| unreadable(&cause))?;
    let mut job = Job::shell("exec cat \"$ARTIFACT\"", site, host.mark(&worker.open.id));
    job.variables.insert("ARTIFACT".into(), path.clone().into());
    let started = host.launcher.start(&terms.policy, job, Arc::new(NobodyToAsk)).await;
    let (process, _, output) = started.map_err(|cause| unreadable(&cause))?;

    let mut search = SecretSearch {
        secrets,
        tail: Vec::new(),
        has_found: false,
    };
    let bytes = FramedRead::new(output, BytesCodec::new())
        .take_until(sleep(READ_TIME))
        .map(|piece| piece.and_then(|piece| search.pass(piece)));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let received = context
        .store
        .receive_file(&context.system, &name, artifact.mime_type.as_deref(), bytes)
        .await;
    process.end(Instant::now() + grace).await;
    match received {
        _ if search.has_found => Err("it holds a secret that was passed in or copied".into()),
        Ok(upload) if upload.byte_size as u64 == size => Ok(upload),
        Err(cause) if !search.tail.is_empty() => Err(unreadable(&cause)),
        _ => Err("the worker could not read it".into()),
    }
}

fn not_attached(context: &Context, path: &str, why: &str) -> String {
    let name = Path::new(path)
        .file_name()
        .map_or(path.into(), |name| name.to_string_lossy());
    let sentence = format!("{} was not attached, since {why}.", shorten(&name, 80));
    context.scrubber.scrub(&sentence).replace(char::is_control, " ")
}

/// Looks for secrets in a file as its pieces go by.
struct SecretSearch<'a> {
    secrets: &'a [SecretString],
    /// The end of what has gone by, since a secret may lie across two pieces.
    tail: Vec<u8>,
    has_found: bool,
}

impl SecretSearch<'_> {
    fn pass<B: AsRef<[u8]>>(&mut self, piece: B) -> io::Result<B> {
        let secrets = self.secrets.iter().map(|secret| secret.expose_secret().as_bytes());
        let longest = secrets.clone().map(<[u8]>::len).max().unwrap_or(0);
        self.tail.drain(..self.tail.len().saturating_sub(longest));
        self.tail.extend_from_slice(piece.as_ref());
        self.has_found |= secrets
            .into_iter()
            .any(|secret| memmem::find(&self.tail, secret).is_some());
        if self.has_found {
            Err(io::Error::other("it holds a secret"))
        } else {
            Ok(piece)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_across_pieces() {
        let secrets = ["hunter2".into()];
        let mut search = SecretSearch {
            secrets: &secrets,
            tail: Vec::new(),
            has_found: false,
        };
        let passed = ["a long way to hun", "t", "er2"].map(|piece| search.pass(piece).is_ok());
        assert_eq!(passed, [true, true, false]);
    }
}
