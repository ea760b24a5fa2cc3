//! Runs git so that it runs nothing that a worker could have written.
//!
//! We run outside the sandbox, on files that a worker has edited. So the repository is named rather than discovered,
//! only plumbing touches a card's files (porcelain starts git inside nested repositories, under their config), and no
//! hook runs.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::error::GitError;
use crate::sandbox::{find_program, search_path};

/// Enough to check out a very large repository.
const TIME_LIMIT: Duration = Duration::from_secs(600);
const ERROR_BYTES: usize = 2000;

const OVERRIDES: &[(&str, &str)] = &[
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("core.splitIndex", "false"),
    ("core.quotePath", "false"),
    // One for each core.
    ("checkout.workers", "0"),
    ("submodule.recurse", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // The check of ownership guards against the programs that these overrides turn off.
    ("safe.directory", "*"),
];

/// These would point git at another repository than the one that we mean.
const LOCATING_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
];

/// Names and values, in the order in which git lists them.
pub(super) type Settings = Arc<[(String, String)]>;

type Result<T> = std::result::Result<T, GitError>;

#[derive(Clone)]
pub(super) struct Git {
    folder: PathBuf,
    overrides: Vec<(String, String)>,
    variables: Vec<(&'static str, OsString)>,
    is_operators: bool,
    umask: Option<u32>,
    time_limit: Duration,
}

/// What a call that succeeded wrote.
pub(super) struct Output {
    pub bytes: Vec<u8>,
    pub warnings: String,
}

impl Output {
    pub(super) fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).trim().to_owned()
    }
}

impl Git {
    /// Git finds the repository around `folder`. It reads no global config and reaches no remote.
    pub(super) fn around(folder: &Path) -> Self {
        let overrides = OVERRIDES
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect();
        Self {
            folder: folder.into(),
            overrides,
            variables: Vec::new(),
            is_operators: false,
            umask: None,
            time_limit: TIME_LIMIT,
        }
    }

    /// With the operator's environment, global config and credentials. Only for a repository whose config is theirs
    /// too.
    #[must_use]
    pub(super) fn for_operator(self) -> Self {
        Self {
            is_operators: true,
            ..self
        }
    }

    #[must_use]
    pub(super) fn with_umask(self, umask: Option<u32>) -> Self {
        Self { umask, ..self }
    }

    #[must_use]
    pub(super) fn within(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// The same settings, run from another folder.
    #[must_use]
    pub(super) fn in_folder(self, folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            ..self
        }
    }

    #[must_use]
    pub(super) fn with(mut self, key: &str, value: &str) -> Self {
        self.overrides.push((key.into(), value.into()));
        self
    }

    #[must_use]
    pub(super) fn with_variable(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().into()));
        self
    }

    /// For work on `work_tree`, whose own `.git` is not consulted.
    #[must_use]
    pub(super) fn on(self, git_folder: &Path, work_tree: &Path) -> Self {
        self.in_folder(work_tree)
            .with_variable("GIT_DIR", git_folder)
            .with_variable("GIT_WORK_TREE", work_tree)
    }

    pub(super) async fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(self.run(arguments, &[]).await?.text())
    }

    pub(super) async fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        Ok(self.run(arguments, &[]).await?.bytes)
    }

    /// For a question to which git answers "no" by exiting with 1.
    pub(super) async fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        match self.text(arguments).await {
            Err(GitError::Failed { code: Some(1), .. }) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// The answer to a `rev-parse` option that names a path.
    pub(super) async fn path(&self, option: &str) -> Result<PathBuf> {
        let line = self.bytes(&["rev-parse", "--path-format=absolute", option]).await?;
        Ok(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line)).into())
    }

    /// The commit that `name` stands for, if any.
    pub(super) async fn commit(&self, name: &str) -> Result<Option<String>> {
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
    pub(super) async fn is_in(&self, commit: &str, tip: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", commit, tip]).await?.is_some())
    }

    /// Feeds git `input`.
    pub(super) async fn run(&self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        self.run_program("git", arguments, input).await
    }

    /// As [`Self::run`], for a call whose exit status 1 only means "no" or "none".
    pub(super) async fn run_or_one(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.stream("git", arguments, input, |chunk| bytes.extend(chunk)).await {
            Ok(_) | Err(GitError::Failed { code: Some(1), .. }) => Ok(bytes),
            Err(error) => Err(error),
        }
    }

    /// Runs a program that works on the repository, such as `gh`, just as git would be run.
    pub(super) async fn run_program(
        &self,
        program: &'static str,
        arguments: &[impl AsRef<OsStr>],
        input: &[u8],
    ) -> Result<Output> {
        let mut bytes = Vec::new();
        let warnings = self
            .stream(program, arguments, input, |chunk| bytes.extend(chunk))
            .await?;
        Ok(Output { bytes, warnings })
    }

    /// Hands the output to `take` as it comes, and returns the warnings.
    pub(super) async fn stream(
        &self,
        program: &'static str,
        arguments: &[impl AsRef<OsStr>],
        input: &[u8],
        take: impl FnMut(&[u8]),
    ) -> Result<String> {
        let verb = arguments.first().map(|verb| verb.as_ref().to_string_lossy());
        let command = format!("{program} {}", verb.unwrap_or_default());
        let spawned = self.command(program).args(arguments).spawn();
        let mut running = Running(spawned.map_err(|cause| GitError::NotStarted { program, cause })?);
        let child = &mut running.0;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit status says why.
                let _ = stdin.write_all(input).await;
            }
        };
        let mut errors = Vec::new();
        let keep_first = |chunk: &[u8]| errors.extend(chunk.iter().take(ERROR_BYTES - errors.len()));
        let all = async { tokio::join!(feed, drain(stdout, take), drain(stderr, keep_first), child.wait()) };
        let Ok((.., status)) = tokio::time::timeout(self.time_limit, all).await else {
            return Err(GitError::TimedOut { command });
        };
        let said = without_passwords(String::from_utf8_lossy(&errors).trim());
        match status.ok().and_then(|status| status.code()) {
            Some(0) => Ok(said),
            code => Err(GitError::Failed { command, code, said }),
        }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = match self.umask.filter(|_| program == "git") {
            Some(umask) => {
                let mut shell = Command::new("/bin/sh");
                shell.args(["-c", &format!("umask {umask:o}; exec git \"$@\""), "git"]);
                shell
            }
            // Given a bare name and a new `PATH`, the standard library copies this whole process to start one.
            None => Command::new(find_program(program).unwrap_or(program.into())),
        };
        let mut inherited = 0;
        if self.is_operators {
            for name in LOCATING_VARIABLES {
                command.env_remove(name);
            }
            inherited = env::var("GIT_CONFIG_COUNT")
                .ok()
                .and_then(|count| count.parse().ok())
                .unwrap_or(0);
            // Nobody is there to type a password, so asking for one must fail at once.
            command.envs([("GIT_TERMINAL_PROMPT", "0"), ("SSH_ASKPASS_REQUIRE", "force")]);
            command.env("SSH_ASKPASS", env::var_os("SSH_ASKPASS").unwrap_or("false".into()));
        } else {
            command.env_clear().envs([
                ("GIT_CONFIG_GLOBAL", "/dev/null"),
                ("GIT_CONFIG_NOSYSTEM", "1"),
                // No transport may run, not even to fill in a partial clone.
                ("GIT_ALLOW_PROTOCOL", ""),
            ]);
        }
        for (index, (key, value)) in (inherited..).zip(&self.overrides) {
            command
                .env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (inherited + self.overrides.len()).to_string());
        // Some of git's messages are read, so they must be in English.
        command.env("LANGUAGE", "en");
        // It has no relative entry, which would find programs among a worker's files.
        command.env("PATH", env::join_paths(search_path()).unwrap_or_default());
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

/// Git's errors end up in chat, and a remote's address can hold a token.
fn without_passwords(said: &str) -> String {
    let mut pieces = said.split("://");
    let mut clean = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let authority = piece
            .split(|it: char| it == '/' || it.is_whitespace())
            .next()
            .unwrap_or_default();
        clean.extend(["://", &piece[authority.rfind('@').map_or(0, |at| at + 1)..]]);
    }
    clean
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

async fn drain(pipe: Option<impl AsyncRead + Unpin>, mut take: impl FnMut(&[u8])) {
    let Some(mut pipe) = pipe else { return };
    let mut chunk = Vec::with_capacity(64 * 1024);
    // A pipe breaks only when git has died, which its exit status tells.
    while let Ok(1..) = pipe.read_buf(&mut chunk).await {
        take(&chunk);
        chunk.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_a_remote_without_its_password() {
        assert_eq!(
            without_passwords("could not read Password for 'https://ghp_abc@example.org': see https://example.org/a@b"),
            "could not read Password for 'https://example.org': see https://example.org/a@b"
        );
    }
}
