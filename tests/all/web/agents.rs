//! Working with agents from the page, in a real browser.

use serde_json::json;
use workboard::model::Status;

use super::site::{Site, path};
use crate::support::install::Install;
use crate::support::openclaw::{Ending, Openclaw};

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_card_is_started_with_a_chosen_agent_followed_stopped_and_retried() {
    let install = Install::new();
    install.add_agent("builder", "");
    install.add_agent("writer", "");
    let steps = [
        "if Friday complete Shipped",
        "if Friday end",
        "cost 0.4",
        "step Reading the code",
        &install.gate("never"),
    ];
    let site = Site::on(install).await;
    let card = site
        .create(json!({ "title": "Ship it", "notes": steps.join("\n") }))
        .await;
    let browser = site.browser().await;
    browser.go(&site.address(&path(&card, ""))).await;

    browser.type_in("#start select", "writer").await;
    browser.click("#start button").await;
    browser.sees("#callouts", "Reading the code").await;
    browser.sees("#column-running .doing", "Reading the code").await;
    assert_eq!(site.stored(&card).unwrap().agent_id.as_deref(), Some("writer"));

    browser.click("#stop button").await;
    browser.sees("#callouts", "Stopped by local").await;
    browser.sees("#attempts", "$0.40").await;
    browser.type_in("[name=comment]", "Do it on Friday").await;
    browser.click("#attempts a").await;
    browser.sees("#transcript", "Reading the code").await;

    browser.click("#sheet header a").await;
    browser.click("#send-reply").await;
    browser.sees("#callouts", "Shipped").await;
    assert_eq!(site.titles(Status::Done), ["Ship it"]);
    assert!(browser.faults().await.is_empty());
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn dispatch_starts_what_is_ready_and_explains_the_rest() {
    let install = Install::new();
    install.add_agent("builder", "");
    let site = Site::on(install).await;
    site.create(json!({ "title": "Now", "status": "ready" })).await;
    site.titled("Later").await;
    let browser = site.browser().await;

    browser.click("#dispatch button").await;
    browser.sees("#sheet h1", "Started 1 card").await;
    browser.sees(".report", "Still in todo").await;
    browser.sees("#column-done", "Now").await;
    browser.click(".report > a:last-of-type").await;
    browser.sees("#title", "Later").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium"]
async fn an_openclaw_session_is_added_and_another_opened_without_sending_the_card() {
    let (claw, install) = (Openclaw::start().await, Install::new());
    install.configure(&format!("[agents.main]\nruntime = 'openclaw'\nurl = '{}'", claw.url));
    claw.with(|state| {
        let run = state.chat("agent:main:main", "Why is checkout slow?");
        state.say(&run, "An index is missing.", 0.1);
        state.end(&run, Ending::Finished);
    });
    let site = Site::on(install).await;
    let by_hand = site
        .create(json!({ "title": "By hand", "notes": "Not for sending" }))
        .await;
    let browser = site.browser().await;

    browser.click("#add-session").await;
    browser.click("#sheet form button").await;
    browser.sees("#title", "Why is checkout slow?").await;
    browser.sees("#notes", "An index is missing.").await;
    browser.sees("#linked", "finished").await;

    browser.go(&site.address(&path(&by_hand, ""))).await;
    browser.click("#open-session button").await;
    browser.sees("#linked", "idle").await;
    browser.sees("#linked a", "Open in OpenClaw").await;
    assert!(claw.with(|state| state.runs.len() == 1 && !json!(state.requests).to_string().contains("Not for sending")));
    assert!(browser.faults().await.is_empty());
}
