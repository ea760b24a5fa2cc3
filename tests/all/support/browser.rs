//! Headless Chromium, driven through WebDriver. `chromedriver` must be on `PATH`.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use super::process::{PATIENCE, Process};

// WebDriver's names for keys.
pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const SHIFT: &str = "\u{e008}";
pub const ESCAPE: &str = "\u{e00c}";
pub const LEFT: &str = "\u{e012}";
pub const UP: &str = "\u{e013}";
pub const RIGHT: &str = "\u{e014}";
pub const DOWN: &str = "\u{e015}";

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const POLL: Duration = Duration::from_millis(25);

pub struct Browser {
    driver: Process,
    http: reqwest::Client,
    session: String,
    _home: TempDir,
}

impl Browser {
    pub async fn desktop() -> Self {
        Self::start(json!({})).await
    }

    pub async fn phone() -> Self {
        Self::start(json!({ "mobileEmulation": { "deviceMetrics": { "width": 390, "height": 844, "touch": true } } }))
            .await
    }

    async fn start(mut options: Value) -> Self {
        let home = TempDir::new().unwrap();
        let mut command = Command::new("chromedriver");
        command
            .arg("--port=0")
            .process_group(0)
            .env_clear()
            .env("PATH", std::env::var("PATH").unwrap());
        command
            .env("HOME", home.path())
            .env("TMPDIR", home.path())
            .env("TZ", "Asia/Tehran");
        let driver = Process::spawn(command);
        let started = driver.printed("started successfully on port").await;
        let port = started.trim_end_matches('.').rsplit(' ').next().unwrap();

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
        options["args"] = json!(flags);
        let wanted = json!({ "goog:chromeOptions": options, "goog:loggingPrefs": { "browser": "SEVERE" } });

        let http = reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap();
        let mut browser = Self {
            driver,
            http,
            session: format!("http://127.0.0.1:{port}/session"),
            _home: home,
        };
        let session = browser
            .post("", json!({ "capabilities": { "alwaysMatch": wanted } }))
            .await;
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        let request = self.http.post(format!("{}{path}", self.session)).json(&body);
        let response = request.send().await.unwrap();
        let (status, mut answer) = (response.status(), response.json::<Value>().await.unwrap());
        assert!(status.is_success(), "{path} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    pub async fn go(&self, address: &str) {
        self.post("/url", json!({ "url": address })).await;
    }

    pub async fn back(&self) {
        self.post("/back", json!({})).await;
    }

    /// The value of a JavaScript expression, in which `$` and `$$` select one element and all.
    pub async fn eval(&self, expression: &str) -> Value {
        let script = format!(
            "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
             return {expression};"
        );
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
            .await
    }

    pub async fn until(&self, expression: &str) {
        let deadline = Instant::now() + PATIENCE;
        while self.eval(&format!("Boolean({expression})")).await != true {
            if Instant::now() > deadline {
                panic!(
                    "never true: {expression}\n{}\n{:?}",
                    self.eval("document.body.innerText").await,
                    self.faults().await
                );
            }
            sleep(POLL).await;
        }
    }

    pub async fn sees(&self, selector: &str, text: &str) {
        self.until(&format!(
            "$$({}).some((it) => it.innerText.includes({}))",
            json!(selector),
            json!(text)
        ))
        .await;
    }

    /// Waits until the element is shown.
    async fn element(&self, selector: &str) -> Value {
        self.until(&format!("$({})?.checkVisibility()", json!(selector))).await;
        self.eval(&format!("$({})", json!(selector))).await
    }

    async fn act_on(&self, selector: &str, action: &str, body: Value) {
        let element = self.element(selector).await;
        self.post(
            &format!("/element/{}/{action}", element[ELEMENT].as_str().unwrap()),
            body,
        )
        .await;
    }

    pub async fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({})).await;
    }

    /// Adds to what the field holds.
    pub async fn type_in(&self, selector: &str, text: &str) {
        self.act_on(selector, "value", json!({ "text": text })).await;
    }

    pub async fn value_of(&self, selector: &str) -> Value {
        self.eval(&format!("$({}).value", json!(selector))).await
    }

    /// Presses these keys together, wherever the focus is.
    pub async fn press(&self, keys: &[&str]) {
        let downs = keys.iter().map(|key| json!({ "type": "keyDown", "value": key }));
        let actions: Vec<_> = downs
            .chain(keys.iter().map(|key| json!({ "type": "keyUp", "value": key })))
            .collect();
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] }),
        )
        .await;
    }

    async fn mouse(&self, actions: Value) {
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }),
        )
        .await;
    }

    /// Presses the mouse on one element, carries it to just above the middle of another, and keeps it pressed.
    pub async fn carry(&self, what: &str, to: &str) {
        let (what, to) = (self.element(what).await, self.element(to).await);
        self.mouse(json!([
            { "type": "pointerMove", "origin": what, "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerMove", "origin": "pointer", "x": 10, "y": 0 },
            { "type": "pointerMove", "origin": to, "x": 0, "y": -5 },
        ]))
        .await;
    }

    pub async fn let_go(&self) {
        self.mouse(json!([{ "type": "pointerUp", "button": 0 }])).await;
    }

    pub async fn confirm(&self) {
        self.post("/alert/accept", json!({})).await;
    }

    /// The script errors and policy violations since the last call. A refused request is not one.
    pub async fn faults(&self) -> Vec<Value> {
        let entries: Vec<Value> =
            serde_json::from_value(self.post("/se/log", json!({ "type": "browser" })).await).unwrap();
        entries
            .into_iter()
            .filter(|entry| entry["source"] != "network")
            .collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium is in the driver's group. If that is gone already, there is nothing to end.
        let _ = kill_process_group(Pid::from_raw(self.driver.pid().cast_signed()).unwrap(), Signal::KILL);
    }
}
