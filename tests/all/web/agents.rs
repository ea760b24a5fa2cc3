//! Working with agents from the page, in a real browser.

use serde_json::json;
use workboard::model::Status;

use super::site::{Site, path};
use crate::support::agent::assert_holds;
use crate::support::install::Install;
use crate::support::openclaw::{Ending, Openclaw};

#[tokio::test]
#[ignore = "needs a browser"]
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
#[ignore = "needs a browser"]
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
#[ignore = "needs a browser"]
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

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_worker_is_allowed_told_something_and_not_archived_unasked() {
    let install = Install::new();
    install.add_agent_with("builder", &["--talks"], "allow = []");
    let steps = [
        "cost 0.4",
        "ask npm publish",
        "step Listening",
        "listen",
        "note heard",
        &install.gate("never"),
    ];
    let site = Site::on(install).await;
    let browser = site.browser().await;
    browser.click("#new-card").await;
    browser.type_in("[name=title]", "Release").await;
    browser.type_in("[name=notes]", &steps.join("\n")).await;
    browser.type_in("[name=then]", "Start").await;
    browser.click("#fields .primary").await;
    browser.sees("#column-running", "Asks permission: npm publish").await;
    let card = site.column(Status::Running).remove(0);
    let for_writer = site.guest("write").await.page(&path(&card, "")).await;
    assert!(for_writer.contains("Deny") && !for_writer.contains("Always allow"));

    // The request reaches an admin whose filters and sheet hide its card.
    browser.go(&site.address("?search=nothing")).await;
    browser.click("#new-card").await;
    browser.click("#drawer #asked a").await;
    browser.click(".request [value=always]").await;
    browser.until("!$('#asked').matches(':popover-open')").await;
    browser.sees("#callouts", "Listening").await;
    browser.type_in("[name=comment]", "Use Postgres").await;
    browser.click("#send-comment").await;
    assert_holds(site.install.recorded("heard", card.id.as_str()).await, "Use Postgres");

    browser.click("#archive button").await;
    browser.confirm().await;
    browser.sees("#restore", "Restore").await;
    browser.click("#close").await;
    browser.click("#agents").await;
    browser.sees("#spend", "$0.40").await;
    browser.sees("#allowed", "npm publish").await;
    browser.click("#allowed button").await;
    browser.until("!$('#allowed')").await;
    assert!(browser.faults().await.is_empty());
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_plan_is_read_and_approved_and_its_steps_wait_in_the_queue() {
    let install = Install::new();
    install.add_agent("builder", "");
    let site = Site::on(install).await;
    let steps = r#"call decompose {"children": [{"title": "Schema"}, {"title": "API", "after": [0]}]}"#;
    let fields = [
        ("title", "Coupons"),
        ("then", "plan"),
        ("notes", &format!("{steps}\ncomplete Planned")),
    ];
    assert_eq!(site.guest("write").await.post("/new", &fields).await.0, 200);
    let browser = site.browser().await;
    browser.click("#column-review .card").await;
    browser.sees("#steps", "after 1").await;
    site.install.chat(&["pause"]);
    browser.click("#approve button").await;
    browser.sees("#toast", "Its steps are queued").await;
    browser.click("#close").await;
    browser.click("#agents").await;
    browser.sees("#queue", "board paused").await;
    browser.sees("#queue", "waits for 1 card").await;

    browser
        .eval("$$('#queue a').find((it) => it.innerText.includes('API')).click()")
        .await;
    browser.click("#parents li:has([data-status=ready]) button").await;
    browser.until("$$('#parents li').length === 1").await;
    browser.click("#close").await;
    browser.click("#notices button").await;
    browser.until("$$('#column-done .card').length === 3").await;
}
