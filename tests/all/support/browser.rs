//! A person at a headless browser: Chromium, or the Firefox whose command is in `TEST_FIREFOX`.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::driver::Driver;
use super::process::PATIENCE;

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

/// Firefox has no log to ask for, so the page collects its own faults.
const COLLECT_FAULTS: &str = "['error', 'unhandledrejection', 'securitypolicyviolation'].forEach((type) =>
    addEventListener(type, (it) => (window.faults ??= []).push(String(it.reason ?? it.message ?? type))))";

pub struct Browser(Driver);

impl Browser {
    pub async fn desktop() -> Self {
        let Ok(firefox) = std::env::var("TEST_FIREFOX") else {
            return Self::chromium().await;
        };
        let browser = Self(Driver::firefox(&firefox).await);
        browser.resize(1920, 1000).await;
        browser
    }

    pub async fn phone() -> Self {
        let browser = Self::desktop().await;
        browser.resize(390, 844).await;
        browser
    }

    pub async fn chromium() -> Self {
        Self(Driver::chromium().await)
    }

    /// In Chromium, a narrow screen is also a touch screen. Firefox has a least width of its own.
    pub async fn resize(&self, width: u32, height: u32) {
        if self.0.is_firefox() {
            self.0
                .send(("", "SetWindowRect"), json!({ "width": width, "height": height }))
                .await;
            return;
        }
        let is_phone = width < 768;
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone });
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
        self.devtools("Emulation.setTouchEmulationEnabled", json!({ "enabled": is_phone }))
            .await;
    }

    /// Chromium only, as are [`Self::set_scheme`] and [`Self::screenshot`].
    async fn devtools(&self, command: &str, params: Value) -> Value {
        self.0
            .send(("/goog/cdp/execute", ""), json!({ "cmd": command, "params": params }))
            .await
    }

    pub async fn set_scheme(&self, scheme: &str) {
        let features = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        self.devtools("Emulation.setEmulatedMedia", features).await;
    }

    pub async fn screenshot(&self) -> Vec<u8> {
        let picture = self.devtools("Page.captureScreenshot", json!({})).await;
        base64::prelude::BASE64_STANDARD
            .decode(picture["data"].as_str().unwrap())
            .unwrap()
    }

    pub fn downloads(&self) -> PathBuf {
        self.0.home.path().join("Downloads")
    }

    pub async fn go(&self, address: &str) {
        self.0.send(("/url", "Navigate"), json!({ "url": address })).await;
        self.eval(COLLECT_FAULTS).await;
    }

    pub async fn back(&self) {
        self.0.send(("/back", "Back"), json!({})).await;
    }

    pub async fn reload(&self) {
        self.0.send(("/refresh", "Refresh"), json!({})).await;
    }

    /// Opens `address` in a window of its own, which later commands go to, and returns that window.
    pub async fn open_window(&self, address: &str) -> Value {
        let window = self
            .0
            .send(("/window/new", "NewWindow"), json!({ "type": "window" }))
            .await;
        self.switch_to(&window).await;
        self.go(address).await;
        window
    }

    pub async fn switch_to(&self, window: &Value) {
        self.0
            .send(("/window", "SwitchToWindow"), json!({ "handle": window["handle"] }))
            .await;
    }

    /// Waits until the page says that it is `live`, `lost` or `signed-out`.
    pub async fn is(&self, connection: &str) {
        self.until(&format!("document.body?.dataset.connection === '{connection}'"))
            .await;
    }

    /// The value of a JavaScript expression, in which `$` and `$$` select one element and all.
    pub async fn eval(&self, expression: &str) -> Value {
        let script = format!(
            "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
             return {expression};"
        );
        self.0
            .send(
                ("/execute/sync", "ExecuteScript"),
                json!({ "script": script, "args": [] }),
            )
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

    /// Waits until the element is shown and has faded in.
    async fn element(&self, selector: &str) -> Value {
        let it = format!("$({})", json!(selector));
        self.until(&format!("{it}?.checkVisibility() && !{it}.getAnimations().length"))
            .await;
        self.eval(&it).await
    }

    async fn act_on(&self, element: &Value, (action, name): (&str, &str), mut body: Value) {
        body["id"] = element[ELEMENT].clone();
        let path = format!("/element/{}/{action}", element[ELEMENT].as_str().unwrap());
        self.0.send((&path, name), body).await;
    }

    pub async fn click(&self, selector: &str) {
        self.act_on(&self.element(selector).await, ("click", "ElementClick"), json!({}))
            .await;
    }

    /// Adds to what the field holds. A file picker takes a path.
    pub async fn type_in(&self, selector: &str, text: &str) {
        self.act_on(
            &self.element(selector).await,
            ("value", "ElementSendKeys"),
            json!({ "text": text }),
        )
        .await;
    }

    /// Presses the mouse on an element, and leaves it there for [`Self::tap_again`].
    pub async fn tap(&self, selector: &str) {
        let origin = self.element(selector).await;
        self.mouse(json!([{ "type": "pointerMove", "origin": origin, "x": 0, "y": 0 }]))
            .await;
        self.tap_again().await;
    }

    pub async fn tap_again(&self) {
        self.mouse(json!([{ "type": "pointerDown", "button": 0 }, { "type": "pointerUp", "button": 0 }]))
            .await;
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
        self.0
            .send(
                ("/actions", "PerformActions"),
                json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] }),
            )
            .await;
    }

    async fn mouse(&self, actions: Value) {
        self.0
            .send(
                ("/actions", "PerformActions"),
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
        self.0.send(("/alert/accept", "AcceptAlert"), json!({})).await;
    }

    /// The script errors and policy violations since the last call. A refused request is not one.
    pub async fn faults(&self) -> Vec<Value> {
        if self.0.is_firefox() {
            return serde_json::from_value(self.eval("window.faults?.splice(0) ?? []").await).unwrap();
        }
        let entries: Vec<Value> =
            serde_json::from_value(self.0.send(("/se/log", ""), json!({ "type": "browser" })).await).unwrap();
        entries
            .into_iter()
            .filter(|entry| entry["source"] != "network")
            .collect()
    }
}
