//! Starting a headless browser and sending it WebDriver's commands.
//!
//! Chromium takes them through `chromedriver`. Firefox takes them itself, over its Marionette protocol.

use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::gateway::http;
use super::process::{PATIENCE, Process};

const FIREFOX_SETTINGS: &str = r#"
user_pref("marionette.port", 0);
user_pref("ui.prefersReducedMotion", 1);
user_pref("ui.primaryPointerCapabilities", 6);
user_pref("ui.allPointerCapabilities", 6);
user_pref("network.dns.disabled", true);
user_pref("network.manage-offline-status", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("browser.download.alwaysOpenPanel", false);
"#;

pub struct Driver {
    process: Process,
    wire: Wire,
    pub home: TempDir,
}

enum Wire {
    Chromium { http: reqwest::Client, session: String },
    Firefox(Mutex<BufReader<TcpStream>>),
}

fn command(program: &str, home: &TempDir) -> Command {
    let mut command = Command::new(program);
    command
        .process_group(0)
        .env_clear()
        .env("PATH", std::env::var("PATH").unwrap());
    command
        .env("HOME", home.path())
        .env("TMPDIR", home.path())
        .env("TZ", "Asia/Tehran");
    command
}

async fn port_after(process: &Process, words: &str) -> u16 {
    let line = process.printed(words).await;
    line.trim_end_matches('.').rsplit(' ').next().unwrap().parse().unwrap()
}

impl Driver {
    pub async fn chromium() -> Self {
        let home = TempDir::new().unwrap();
        let mut command = command("chromedriver", &home);
        command.arg("--port=0");
        let process = Process::spawn(command);
        let port = port_after(&process, "started successfully on port").await;

        let mut flags = vec![
            "--headless",
            "--window-size=1920,1000",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-first-run",
            "--force-prefers-reduced-motion",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // Chromium will not start its sandbox as root.
        flags.extend(geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({
            "acceptInsecureCerts": true,
            "goog:chromeOptions": { "args": flags, "prefs": { "download.default_directory": home.path().join("Downloads") } },
            "goog:loggingPrefs": { "browser": "SEVERE" },
        });
        let wire = Wire::Chromium {
            http: http(),
            session: format!("http://127.0.0.1:{port}/session"),
        };
        let mut driver = Self { process, wire, home };
        let made = driver
            .send(("", ""), json!({ "capabilities": { "alwaysMatch": wanted } }))
            .await;
        if let Wire::Chromium { session, .. } = &mut driver.wire {
            *session += &format!("/{}", made["sessionId"].as_str().unwrap());
        }
        driver
    }

    pub async fn firefox(program: &str) -> Self {
        let home = TempDir::new().unwrap();
        std::fs::write(home.path().join("user.js"), FIREFOX_SETTINGS).unwrap();
        let mut command = command(program, &home);
        command
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(home.path());
        command
            .env("MOZ_CRASHREPORTER_DISABLE", "1")
            .env("MOZ_HEADLESS_WIDTH", "1920")
            .env("MOZ_HEADLESS_HEIGHT", "1080");
        let process = Process::spawn(command);
        let port = port_after(&process, "Listening on port").await;
        let mut socket = BufReader::new(TcpStream::connect(("127.0.0.1", port)).await.unwrap());
        next_packet(&mut socket).await;
        let driver = Self {
            process,
            wire: Wire::Firefox(Mutex::new(socket)),
            home,
        };
        driver
            .send(("", "NewSession"), json!({ "acceptInsecureCerts": true }))
            .await;
        driver
    }

    pub fn is_firefox(&self) -> bool {
        matches!(self.wire, Wire::Firefox(_))
    }

    /// A command is given by its path for `chromedriver`, and by its name for Firefox.
    pub async fn send(&self, (path, name): (&str, &str), body: Value) -> Value {
        match &self.wire {
            Wire::Chromium { http, session } => {
                let response = http.post(format!("{session}{path}")).json(&body).send().await.unwrap();
                let (status, mut answer) = (response.status(), response.json::<Value>().await.unwrap());
                assert!(
                    status.is_success(),
                    "{path} {:.300}: {}",
                    body.to_string(),
                    answer["value"]["message"]
                );
                answer["value"].take()
            }
            Wire::Firefox(socket) => {
                let mut socket = socket.lock().await;
                let packet = json!([0, 1, format!("WebDriver:{name}"), body]).to_string();
                socket
                    .write_all(format!("{}:{packet}", packet.len()).as_bytes())
                    .await
                    .unwrap();
                let answer = timeout(PATIENCE, next_packet(&mut socket)).await.unwrap();
                assert!(answer[2].is_null(), "{packet:.300}: {}", answer[2]["message"]);
                answer[3].get("value").unwrap_or(&answer[3]).clone()
            }
        }
    }
}

/// A packet is its length, a colon, and JSON.
async fn next_packet(socket: &mut BufReader<TcpStream>) -> Value {
    let mut length = Vec::new();
    socket.read_until(b':', &mut length).await.unwrap();
    let mut packet = vec![0; str::from_utf8(&length).unwrap().trim_end_matches(':').parse().unwrap()];
    socket.read_exact(&mut packet).await.unwrap();
    serde_json::from_slice(&packet).unwrap()
}

impl Drop for Driver {
    fn drop(&mut self) {
        // The browser's processes are in this group. If that is gone already, there is nothing to end.
        let _ = kill_process_group(Pid::from_raw(self.process.pid().cast_signed()).unwrap(), Signal::KILL);
    }
}
