//! A scratch installation that runs the real binary the way its users do: a config file, a database, processes.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::process::Process;

pub struct Install {
    folder: TempDir,
    env: BTreeMap<String, String>,
    wrapper: Vec<String>,
}

/// A process that has ended.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Install {
    fn default() -> Self {
        Self::new()
    }
}

impl Install {
    /// An empty board whose processes see nothing of the developer's environment but `PATH`.
    pub fn new() -> Self {
        let mut install = Self {
            folder: TempDir::new().unwrap(),
            env: BTreeMap::new(),
            wrapper: Vec::new(),
        };
        fs::write(install.config(), "[store]\npath = \"board.db\"\n").unwrap();
        install.set_env("PATH", &std::env::var("PATH").unwrap());
        install.set_env("HOME", &install.root().display().to_string());
        install.set_env("TZ", "UTC");
        install.set_env("WORKBOARD_CONFIG", &install.config().display().to_string());
        install
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn config(&self) -> PathBuf {
        self.root().join("config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.root().join("board.db")
    }

    /// Appends TOML to the config.
    pub fn configure(&self, toml: &str) {
        let mut config = fs::OpenOptions::new().append(true).open(self.config()).unwrap();
        writeln!(config, "{toml}").unwrap();
    }

    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), value.to_owned());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.env.remove(name);
    }

    /// From now on starts the binary through a program that becomes it, such as `prlimit`.
    pub fn run_under(&mut self, wrapper: &[&str]) {
        self.wrapper = wrapper.iter().map(|&word| word.to_owned()).collect();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut words = self
            .wrapper
            .iter()
            .map(String::as_str)
            .chain([env!("CARGO_BIN_EXE_workboard")]);
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .args(args)
            .env_clear()
            .envs(&self.env)
            .current_dir(self.root());
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Finished {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_ref()).unwrap();
        stdin.rewind().unwrap();
        let output = self.command(args).stdin(stdin).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).success()
    }

    /// The output of a command that must succeed, run with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    /// What `workboard chat` answers to these messages.
    #[track_caller]
    pub fn chat(&self, messages: &[&str]) -> String {
        self.run_with_input(&["chat"], messages.join("\n")).success()
    }

    /// Creates a card through the CLI and returns its id.
    #[track_caller]
    pub fn create(&self, title: &str, flags: &[&str]) -> String {
        self.json(&[&["create", title], flags].concat())["card"]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    pub fn card(&self, id: &str) -> Value {
        self.json(&["show", id])["card"].take()
    }

    #[track_caller]
    pub fn cards(&self) -> Vec<Value> {
        serde_json::from_value(self.json(&["list"])["cards"].take()).unwrap()
    }

    /// Starts a command and leaves it running.
    pub fn spawn(&self, args: &[&str]) -> Process {
        Process::spawn(self.command(args))
    }

    /// Starts `workboard serve` and waits until it has opened the board and its listeners.
    pub async fn serve(&self) -> Process {
        // Tests run side by side, so none may take the usual port.
        if !fs::read_to_string(self.config()).unwrap().contains("[gateway]") {
            self.configure("[gateway]\nlisten = \"127.0.0.1:0\"");
        }
        let server = self.spawn(&["serve"]);
        server.printed("workboard is ready").await;
        server
    }
}

impl Finished {
    /// Standard output, given that the exit status was 0.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    /// Standard error, given that the exit status was 1.
    #[track_caller]
    pub fn failure(self) -> String {
        assert_eq!(self.code, Some(1), "{self:#?}");
        self.stderr
    }
}
