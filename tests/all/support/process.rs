//! A running process whose output can be awaited. It is killed when dropped.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncWriteExt;
use tokio::process::Child;
use tokio::sync::watch;
use tokio::time::timeout;

/// How long any awaited event may take. Generous, since it only bounds how long a failing test hangs.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Process {
    child: Child,
    output: watch::Receiver<String>,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer);
        let child = tokio::process::Command::from(command)
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let (collected, output) = watch::channel(String::new());
        // A thread, so that the process never stalls on a full pipe while the caller blocks.
        std::thread::spawn(move || {
            for line in BufReader::new(reader).lines().map_while(Result::ok) {
                collected.send_modify(|all| all.extend([line.as_str(), "\n"]));
            }
        });
        Self { child, output }
    }

    pub fn pid(&self) -> u32 {
        self.child.id().unwrap()
    }

    /// Standard output and standard error so far.
    pub fn output(&self) -> String {
        self.output.borrow().clone()
    }

    /// Waits for the first line that contains `text`, and returns it.
    pub async fn printed(&self, text: &str) -> String {
        let mut output = self.output.clone();
        let seen = timeout(PATIENCE, output.wait_for(|all| all.contains(text)))
            .await
            .is_ok_and(|seen| seen.is_ok());
        let all = self.output();
        assert!(seen, "never printed {text:?}:\n{all}");
        all.lines().find(|line| line.contains(text)).unwrap().to_owned()
    }

    pub async fn type_line(&mut self, line: &str) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{line}\n").as_bytes())
            .await
            .unwrap();
    }

    /// Ends its input, waits for it to exit and for the last of its output, and returns the exit status.
    pub async fn exit(&mut self) -> Option<i32> {
        let status = timeout(PATIENCE, self.child.wait())
            .await
            .expect("the process did not exit")
            .unwrap();
        let drained = async { while self.output.changed().await.is_ok() {} };
        timeout(PATIENCE, drained)
            .await
            .expect("a child of the process outlived it");
        status.code()
    }

    /// Sends SIGTERM and returns the exit status.
    pub async fn terminate(&mut self) -> Option<i32> {
        kill_process(Pid::from_raw(self.pid().cast_signed()).unwrap(), Signal::TERM).unwrap();
        self.exit().await
    }

    /// Sends SIGKILL and waits until it has gone.
    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }
}
