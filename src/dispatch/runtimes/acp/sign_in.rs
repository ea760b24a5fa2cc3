//! Lends the operator's sign-in to workers without letting them damage it.
//!
//! A renewal uses up the refresh token, and an agent that is refused with a used one erases its sign-in. So each worker
//! gets a copy, only one at a time may reach the host that renews, and only a renewed copy replaces the original.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep};

use super::preset::SignInFile;

const LOOK_PAUSE: Duration = Duration::from_millis(200);
/// The longest that one worker's renewal holds up the others'.
const TURN: Duration = Duration::from_secs(30);
/// For this long after its copy was replaced, a worker's renewal may still carry the token that it read before.
const STALE: Duration = Duration::from_secs(5);
const MOST_BYTES: u64 = 1 << 20;

type Turns = Arc<tokio::sync::Mutex<()>>;

/// The turn to renew, for each of the operator's files.
#[derive(Default)]
pub(crate) struct SignIns(Mutex<HashMap<PathBuf, Turns>>);

/// One worker's copy.
pub(super) struct Loan {
    pub file: &'static SignInFile,
    original: PathBuf,
    copy: PathBuf,
    turns: Turns,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What the original and the copy both held at the last look.
    agreed: Vec<u8>,
    replaced_at: Option<Instant>,
    turn: Option<(OwnedMutexGuard<()>, Instant)>,
    /// It has been let through to the host that renews.
    may_have_renewed: bool,
}

impl SignIns {
    pub(super) fn lend(&self, file: &'static SignInFile, original: PathBuf, folder: &Path) -> io::Result<Loan> {
        let (agreed, copy) = (read(&original)?, folder.join(file.name));
        replace(&copy, &agreed)?;
        let turns = Arc::clone(self.0.lock().entry(original.clone()).or_default());
        Ok(Loan {
            file,
            original,
            copy,
            turns,
            state: Mutex::new(State {
                agreed,
                ..State::default()
            }),
        })
    }
}

impl Loan {
    pub(super) fn contents(&self) -> String {
        String::from_utf8_lossy(&self.state.lock().agreed).into_owned()
    }

    /// Waits for the turn to renew. It is refused if another worker has just renewed: the agent then reads its copy
    /// again.
    pub(super) async fn may_renew(&self) -> bool {
        if self.state.lock().turn.is_some() {
            return true;
        }
        let turn = Arc::clone(&self.turns).lock_owned().await;
        self.settle();
        let mut state = self.state.lock();
        if state.replaced_at.is_some_and(|at| at.elapsed() < STALE) {
            return false;
        }
        (state.turn, state.may_have_renewed) = (Some((turn, Instant::now())), true);
        true
    }

    pub(super) async fn keep_settled(&self) -> Infallible {
        loop {
            sleep(LOOK_PAUSE).await;
            self.settle();
        }
    }

    /// Takes a renewal from the copy to the original, or from the original to the copy.
    pub(super) fn settle(&self) {
        let mut state = self.state.lock();
        if let Err(error) = self.try_settle(&mut state) {
            tracing::debug!(file = %self.original.display(), "could not pass on a sign-in: {error}");
        }
        state.turn.take_if(|(_, since)| since.elapsed() > TURN);
    }

    fn try_settle(&self, state: &mut State) -> io::Result<()> {
        let original = read(&self.original)?;
        if original != state.agreed {
            replace(&self.copy, &original)?;
            (state.agreed, state.replaced_at) = (original, Some(Instant::now()));
        } else if state.may_have_renewed {
            let copy = read(&self.copy)?;
            if copy != original && self.has_refresh_token(&copy) {
                replace(&self.original, &copy)?;
                (state.agreed, state.turn) = (copy, None);
            }
        }
        Ok(())
    }

    fn has_refresh_token(&self, contents: &[u8]) -> bool {
        let sign_in: Value = serde_json::from_slice(contents).unwrap_or_default();
        let token = sign_in.pointer(self.file.refresh_token).and_then(Value::as_str);
        token.is_some_and(|token| !token.is_empty())
    }
}

/// A worker may have put a link or a pipe in its copy's place.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut contents = Vec::new();
    File::from(rustix::fs::open(path, flags, Mode::empty())?)
        .take(MOST_BYTES)
        .read_to_end(&mut contents)?;
    Ok(contents)
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::pin::pin;

    use futures_util::FutureExt;
    use tempfile::TempDir;

    use super::super::preset::CLAUDE;
    use super::*;

    fn signed_in(token: &str) -> String {
        format!(r#"{{"claudeAiOauth":{{"refreshToken":"{token}"}}}}"#)
    }

    fn two_loans() -> (TempDir, [Loan; 2]) {
        let (folder, sign_ins) = (TempDir::new().unwrap(), SignIns::default());
        let original = folder.path().join("original");
        fs::write(&original, signed_in("old")).unwrap();
        let loans = ["first", "second"].map(|name| {
            fs::create_dir(folder.path().join(name)).unwrap();
            sign_ins
                .lend(&CLAUDE.sign_in, original.clone(), &folder.path().join(name))
                .unwrap()
        });
        (folder, loans)
    }

    #[tokio::test]
    async fn of_two_workers_that_renew_together_one_does_and_all_get_its_token() {
        let (_folder, [first, second]) = two_loans();
        assert!(first.may_renew().await);
        let mut waiting = pin!(second.may_renew());
        assert_eq!(waiting.as_mut().now_or_never(), None);

        fs::write(&first.copy, signed_in("new")).unwrap();
        first.settle();
        assert!(!waiting.await);
        for file in [&first.original, &second.copy] {
            assert_eq!(fs::read_to_string(file).unwrap(), signed_in("new"));
        }
    }

    #[tokio::test]
    async fn nothing_but_a_renewal_replaces_the_operators_file() {
        let (folder, [first, second]) = two_loans();
        fs::write(&second.copy, signed_in("never asked to renew")).unwrap();
        second.settle();

        assert!(first.may_renew().await);
        for erased in ["", "{}", &signed_in("")] {
            fs::write(&first.copy, erased).unwrap();
            first.settle();
        }
        fs::remove_file(&first.copy).unwrap();
        std::os::unix::fs::symlink(folder.path().join("second").join(CLAUDE.sign_in.name), &first.copy).unwrap();
        first.settle();
        assert_eq!(fs::read_to_string(&first.original).unwrap(), signed_in("old"));
    }
}
