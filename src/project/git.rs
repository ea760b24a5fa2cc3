//! Runs git so that it runs nothing else.
//!
//! A worker may have edited any file that git reads, and we run outside its sandbox. So the repository is named rather
//! than discovered, only plumbing is used (porcelain starts git inside nested repositories, under their config), and
//! every setting that names a program is overridden.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

/// Enough to check out a very large repository.
const TIME_LIMIT: Duration = Duration::from_secs(600);
const ERROR_BYTES: u64 = 2000;

const OVERRIDES: &[(&str, &str)] = &[
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("core.quotePath", "false"),
    ("submodule.recurse", "false"),
    ("protocol.allow", "never"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // The check of ownership guards against the programs that these overrides turn off.
    ("safe.directory", "*"),
];

pub(super) struct Git {
    /// `None` lets git find the repository around `folder`.
    repository: Option<PathBuf>,
    folder: PathBuf,
    overrides: Vec<(String, String)>,
}

impl Git {
    /// For questions that read no file of a work tree.
    pub fn around(folder: &Path) -> Self {
        let overrides = OVERRIDES
            .iter()
            .map(|(key, value)| ((*key).into(), (*value).into()))
            .collect();
        Self {
            repository: None,
            folder: folder.into(),
            overrides,
        }
    }

    /// For work on `work_tree`, whose own `.git` is not consulted.
    pub async fn open(repository: &Path, work_tree: &Path) -> Result<Self, String> {
        let mut git = Self {
            repository: Some(repository.into()),
            ..Self::around(work_tree)
        };
        // Filters have no common switch, so each one that is configured is emptied by name.
        let keys = git.bytes(&["config", "--list", "--name-only", "-z"]).await?;
        for key in keys.split(|byte| *byte == 0).filter(|key| key.starts_with(b"filter.")) {
            let key = str::from_utf8(key).map_err(|_| "its git config names a filter that is not UTF-8")?;
            git.overrides.push((key.into(), String::new()));
        }
        Ok(git)
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.overrides.push((key.into(), value.into()));
        self
    }

    pub async fn text(&self, arguments: &[&str]) -> Result<String, String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments).await?).trim().to_owned())
    }

    pub async fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>, String> {
        self.run(arguments, &[], u64::MAX).await
    }

    /// The answer to a `rev-parse` option that names a path.
    pub async fn path(&self, option: &str) -> Result<PathBuf, String> {
        let line = self.bytes(&["rev-parse", "--path-format=absolute", option]).await?;
        Ok(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line)).into())
    }

    /// The commit that `name` stands for, if any.
    pub async fn commit(&self, name: &str) -> Option<String> {
        self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .await
        .ok()
    }

    /// Feeds git `input` and returns the first `limit` bytes of its output.
    pub async fn run(&self, arguments: &[impl AsRef<OsStr>], input: &[u8], limit: u64) -> Result<Vec<u8>, String> {
        let name = arguments
            .first()
            .map(|name| name.as_ref().to_string_lossy())
            .unwrap_or_default();
        let mut child = self
            .command()
            .args(arguments)
            .spawn()
            .map_err(|error| format!("git did not start: {error}"))?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit status says why.
                let _ = stdin.write_all(input).await;
            }
        };
        let all = async { tokio::join!(feed, first(stdout, limit), first(stderr, ERROR_BYTES), child.wait()) };
        let ((), output, errors, status) = tokio::time::timeout(TIME_LIMIT, all)
            .await
            .map_err(|_| format!("git {name} took too long"))?;
        if status.is_ok_and(|status| status.success()) {
            return Ok(output);
        }
        Err(format!(
            "git {name} failed: {}",
            String::from_utf8_lossy(&errors).trim()
        ))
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
        if let Some(repository) = &self.repository {
            command.env("GIT_DIR", repository).env("GIT_WORK_TREE", &self.folder);
        }
        // In a group of its own, Ctrl-C at our terminal does not cut a commit short.
        command.current_dir(&self.folder).process_group(0).kill_on_drop(true);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }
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
