//! Runs git so that it runs nothing else.
//!
//! A worker may have edited any file that git reads, and we run outside its sandbox. So the repository is named rather
//! than discovered, only plumbing is used (porcelain starts git inside nested repositories, under their config), and
//! every setting that names a program is overridden.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::error::GitError;

/// Enough to check out a very large repository.
const TIME_LIMIT: Duration = Duration::from_secs(600);
const ERROR_BYTES: u64 = 2000;

const OVERRIDES: &[(&str, &str)] = &[
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("core.splitIndex", "false"),
    ("core.quotePath", "false"),
    ("submodule.recurse", "false"),
    ("protocol.allow", "never"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // The check of ownership guards against the programs that these overrides turn off.
    ("safe.directory", "*"),
];

type Result<T> = std::result::Result<T, GitError>;

#[derive(Clone)]
pub(super) struct Git {
    folder: PathBuf,
    overrides: Vec<(String, String)>,
    variables: Vec<(&'static str, OsString)>,
}

/// What a call that succeeded wrote.
pub(super) struct Output {
    pub bytes: Vec<u8>,
    pub warnings: String,
}

impl Git {
    /// For questions that read no file of a work tree. Git finds the repository around `folder`.
    pub fn around(folder: &Path) -> Self {
        let overrides = OVERRIDES
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect();
        Self {
            folder: folder.into(),
            overrides,
            variables: Vec::new(),
        }
    }

    /// For work on `work_tree`, whose own `.git` is not consulted.
    pub async fn open(repository: &Path, work_tree: &Path) -> Result<Self> {
        let mut git = Self::around(work_tree)
            .with_variable("GIT_DIR", repository)
            .in_tree(work_tree);
        // Filters have no common switch, so each one that is configured is emptied by name.
        let keys = git.bytes(&["config", "--list", "--name-only", "-z"]).await?;
        for key in entries(&keys).filter(|key| key.starts_with(b"filter.")) {
            git = git.with(str::from_utf8(key).map_err(|_| GitError::OddFilter)?, "");
        }
        Ok(git)
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.overrides.push((key.into(), value.into()));
        self
    }

    #[must_use]
    pub fn with_variable(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().into()));
        self
    }

    /// The same repository, with the files of another folder.
    #[must_use]
    pub fn in_tree(self, work_tree: &Path) -> Self {
        Self {
            folder: work_tree.into(),
            ..self
        }
        .with_variable("GIT_WORK_TREE", work_tree)
    }

    pub async fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments).await?).trim().to_owned())
    }

    pub async fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        Ok(self.run(arguments, &[], u64::MAX).await?.bytes)
    }

    /// For a question to which git answers "no" by exiting with 1.
    pub async fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        match self.text(arguments).await {
            Err(GitError::Failed { code: Some(1), .. }) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// The answer to a `rev-parse` option that names a path.
    pub async fn path(&self, option: &str) -> Result<PathBuf> {
        let line = self.bytes(&["rev-parse", "--path-format=absolute", option]).await?;
        Ok(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line)).into())
    }

    /// The commit that `name` stands for, if any.
    pub async fn commit(&self, name: &str) -> Result<Option<String>> {
        self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .await
    }

    /// Whether `commit` is `tip`, or in its history.
    pub async fn is_in(&self, commit: &str, tip: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", commit, tip]).await?.is_some())
    }

    /// Feeds git `input`, and keeps the first `limit` bytes of its output.
    pub async fn run(&self, arguments: &[impl AsRef<OsStr>], input: &[u8], limit: u64) -> Result<Output> {
        let command = arguments
            .first()
            .map(|name| name.as_ref().to_string_lossy().into_owned())
            .unwrap_or_default();
        let mut running = Running(self.command().args(arguments).spawn().map_err(GitError::NotStarted)?);
        let child = &mut running.0;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit status says why.
                let _ = stdin.write_all(input).await;
            }
        };
        let all = async { tokio::join!(feed, first(stdout, limit), first(stderr, ERROR_BYTES), child.wait()) };
        let Ok(((), bytes, errors, status)) = tokio::time::timeout(TIME_LIMIT, all).await else {
            return Err(GitError::TimedOut { command });
        };
        let said = String::from_utf8_lossy(&errors).trim().to_owned();
        match status.ok().and_then(|status| status.code()) {
            Some(0) => Ok(Output { bytes, warnings: said }),
            code => Err(GitError::Failed { command, code, said }),
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([
                ("GIT_CONFIG_GLOBAL", "/dev/null"),
                ("GIT_CONFIG_NOSYSTEM", "1"),
                // No transport may run, not even to fill in a partial clone.
                ("GIT_ALLOW_PROTOCOL", ""),
                ("GIT_CONFIG_COUNT", &self.overrides.len().to_string()),
            ]);
        for (index, (key, value)) in self.overrides.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        command.envs(self.variables.iter().cloned());
        // In a group of its own, Ctrl-C at our terminal does not cut a commit short.
        command.current_dir(&self.folder).process_group(0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }
}

/// Ends a git that nobody waits for any more. On SIGTERM, git removes its lock files.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // It may have ended just now.
            let _ = kill_process_group(group, Signal::TERM);
        }
    }
}

/// The items of a list that git wrote with `-z`.
pub(super) fn entries(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|byte| *byte == 0).filter(|entry| !entry.is_empty())
}

/// The first `limit` bytes of a pipe. The rest is read too, so that the writer can finish.
async fn first(pipe: Option<impl AsyncRead + Unpin>, limit: u64) -> Vec<u8> {
    let mut kept = Vec::new();
    if let Some(mut pipe) = pipe {
        // A pipe breaks only when git has died, which its exit status tells.
        let _ = (&mut pipe).take(limit).read_to_end(&mut kept).await;
        let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    }
    kept
}
