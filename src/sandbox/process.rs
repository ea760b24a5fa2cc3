//! A worker's process, from spawn to the end of its last child.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::tree::{MARK_VARIABLE, Tree};

/// The newest bytes kept of standard error, to explain a failure.
const STDERR_BYTES: usize = 16 * 1024;

/// What keeps a local worker away from our files and process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    #[default]
    Bubblewrap,
    None,
}

pub(crate) struct Process {
    child: Child,
    tree: Tree,
    isolation: Isolation,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: AbortOnDropHandle<()>,
    ended: bool,
}

/// How a process ended.
pub(crate) struct Exit {
    pub status: Option<ExitStatus>,
    pub stderr: String,
}

impl Process {
    pub fn spawn(
        mut command: Command,
        mark: &str,
        isolation: Isolation,
    ) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        command.env(MARK_VARIABLE, mark).process_group(0).kill_on_drop(true);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let stderr = Arc::default();
        let stderr_reader = AbortOnDropHandle::new(tokio::spawn(keep_newest(errors, Arc::clone(&stderr))));
        Ok((
            Self {
                child,
                tree: Tree::marked(mark),
                isolation,
                stderr,
                stderr_reader,
                ended: false,
            },
            input,
            output,
        ))
    }

    pub async fn exited(&mut self) {
        // A failed wait means that there is nothing left to wait for.
        let _ = self.child.wait().await;
    }

    /// Notes the descendants while their parents live; an orphan can no longer be traced.
    pub async fn note_descendants(&mut self) {
        self.tree.refresh().await;
    }

    /// Ends the whole tree once its input is closed: half the time left to leave by itself, then SIGTERM, and at
    /// `deadline` SIGKILL. SIGKILL comes last because an agent cleans up its own shells only if it gets the chance.
    pub async fn end(mut self, deadline: Instant) -> Exit {
        let halfway = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        let status = timeout_at(halfway, self.child.wait()).await.ok().and_then(Result::ok);
        self.tree.refresh().await;
        // When bubblewrap ends, all inside it is killed at once.
        let wrapper = self.leader().filter(|_| self.isolation == Isolation::Bubblewrap);
        if self.tree.is_empty() {
            self.signal_group(Signal::TERM);
        }
        self.tree.signal(Signal::TERM, wrapper);
        let _ = timeout_at(deadline, self.child.wait()).await; // SIGKILL follows either way.
        self.tree.refresh().await;
        self.tree.wait_until(deadline).await;
        self.signal_group(Signal::KILL);
        self.tree.kill().await;
        self.ended = true;

        // Its last words may still be in the pipe.
        let _ = timeout(Duration::from_secs(1), &mut self.stderr_reader).await;
        Exit {
            status,
            stderr: String::from_utf8_lossy(&self.stderr.lock()).into_owned(),
        }
    }

    /// The first process, until it is reaped and its id may be used again.
    fn leader(&self) -> Option<Pid> {
        Pid::from_raw(self.child.id()?.try_into().ok()?)
    }

    fn signal_group(&self, signal: Signal) {
        if let Some(leader) = self.leader() {
            // The group may be empty by now.
            let _ = kill_process_group(leader, signal);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.ended {
            self.tree.scan();
            self.tree.signal(Signal::KILL, None);
            self.signal_group(Signal::KILL);
        }
    }
}

async fn keep_newest(mut errors: ChildStderr, kept: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 4096];
    while let Ok(read @ 1..) = errors.read(&mut chunk).await {
        let mut kept = kept.lock();
        kept.extend_from_slice(&chunk[..read]);
        let excess = kept.len().saturating_sub(STDERR_BYTES);
        kept.drain(..excess);
    }
}

/// Ends what an earlier process of ours left of the worker with this mark.
pub(crate) async fn end_leftovers(mark: &str, grace: Duration) {
    let mut tree = Tree::marked(mark);
    tree.refresh().await;
    tree.signal(Signal::TERM, None);
    tree.wait_until(Instant::now() + grace).await;
    tree.kill().await;
}
