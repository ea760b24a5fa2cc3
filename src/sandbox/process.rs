//! A job's process, from spawn to the end of its last child.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::UnixStream;
use tokio::process::{Child, ChildStdout, Command};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::error::Error;
use super::policy::Isolation;
use super::tree::{MARK_VARIABLE, Tree};

/// The newest bytes kept of an output, to explain a failure.
const TAIL_BYTES: usize = 16 * 1024;

/// A process's standard input. It is a socket, since the sandbox's ports are handed out over it.
pub(crate) type Input = UnixStream;

pub(crate) struct Process {
    child: Child,
    tree: Tree,
    isolation: Isolation,
    stderr: Option<Tail>,
    /// The tasks that serve its network, and the files made for it.
    kept: Option<(JoinSet<()>, TempDir)>,
    ended: bool,
}

/// How a process ended.
pub(crate) struct Exit {
    pub status: Option<ExitStatus>,
    /// The end of its standard error.
    pub stderr: String,
}

impl Process {
    pub(super) fn spawn(
        mut command: Command,
        mark: &str,
        isolation: Isolation,
    ) -> Result<(Self, Input, ChildStdout), Error> {
        let mut spawn = || -> io::Result<_> {
            let (input, theirs) = std::os::unix::net::UnixStream::pair()?;
            input.set_nonblocking(true)?;
            command.env(MARK_VARIABLE, mark).process_group(0).kill_on_drop(true);
            command
                .stdin(OwnedFd::from(theirs))
                .stdout(Stdio::piped())
                .stderr(Stdio::piped());
            let mut child = command.spawn()?;
            let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
            let process = Self {
                stderr: child.stderr.take().map(Tail::of),
                child,
                tree: Tree::marked(mark),
                isolation,
                kept: None,
                ended: false,
            };
            Ok((process, input.try_into()?, output))
        };
        spawn().map_err(|cause| Error::Spawn {
            program: command.as_std().get_program().into(),
            cause,
        })
    }

    pub(super) fn keep(&mut self, network: JoinSet<()>, files: TempDir) {
        self.kept = Some((network, files));
    }

    pub(crate) async fn exited(&mut self) {
        // A failed wait means that there is nothing left to wait for.
        let _ = self.child.wait().await;
    }

    /// Notes the descendants while their parents live; an orphan can no longer be traced.
    pub(crate) async fn note_descendants(&mut self) {
        self.tree.refresh().await;
    }

    /// Ends the whole tree once its input is closed: half the time left to leave by itself, then SIGTERM, and at
    /// `deadline` SIGKILL. SIGKILL comes last because an agent cleans up its own shells only if it gets the chance.
    pub(crate) async fn end(mut self, deadline: Instant) -> Exit {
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

        let stderr = match self.stderr.take() {
            Some(stderr) => stderr.text().await,
            None => String::new(),
        };
        Exit { status, stderr }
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

/// Reads a pipe to its end, and keeps the newest of it.
pub(super) struct Tail {
    kept: Arc<Mutex<Vec<u8>>>,
    reader: AbortOnDropHandle<()>,
}

impl Tail {
    pub(super) fn of(mut pipe: impl AsyncRead + Send + Unpin + 'static) -> Self {
        let kept = Arc::<Mutex<Vec<u8>>>::default();
        let shared = Arc::clone(&kept);
        let reader = tokio::spawn(async move {
            let mut chunk = vec![0; 4096];
            while let Ok(read @ 1..) = pipe.read(&mut chunk).await {
                let mut kept = shared.lock();
                kept.extend_from_slice(&chunk[..read]);
                let excess = kept.len().saturating_sub(TAIL_BYTES);
                kept.drain(..excess);
            }
        });
        Self {
            kept,
            reader: AbortOnDropHandle::new(reader),
        }
    }

    pub(super) async fn text(self) -> String {
        // The last words of a process that has ended may still be in the pipe.
        let _ = timeout(Duration::from_secs(1), self.reader).await;
        String::from_utf8_lossy(&self.kept.lock()).into_owned()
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
