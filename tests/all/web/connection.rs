//! The page on a bad connection.

use serde_json::json;
use workboard::model::{List, Status};

use super::relay::{Fault, Relay};
use super::site::{Site, shows, tile};
use crate::support::agent::eventually;
use crate::support::browser::{Browser, RIGHT};
use crate::support::install::Install;

async fn through_relay(site: &Site) -> (Relay, Browser) {
    let relay = Relay::to(&site.origin).await;
    let browser = site.browser_through(&relay.origin).await;
    (relay, browser)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn a_write_whose_answer_is_lost_is_done_once() {
    let install = Install::new();
    install.add_agent("builder", "");
    let site = Site::on(install).await;
    let (relay, browser) = through_relay(&site).await;

    relay.cause(Fault::Cut, "POST");
    browser.click("#new-card").await;
    browser.type_in("[name=title]", "Once").await;
    browser.type_in("[name=notes]", "block Which region?").await;
    browser.type_in("[name=then]", "Start").await;
    browser.click("#fields .primary").await;
    browser.sees("#fields .problem", "did not answer").await;
    relay.mend();
    browser.click("#fields .primary").await;
    browser.sees("#toast", "Created").await;
    shows(&browser, Status::Blocked, &["Once"]).await;
    assert_eq!(site.install.cards().len(), 1);
    let card = site.column(Status::Blocked).remove(0);

    // The page sends it again by itself.
    browser.click(&tile(&card)).await;
    relay.cause(Fault::Swallow, "POST");
    browser.type_in("[name=comment]", "Europe").await;
    browser.click("#send-reply").await;
    relay.has_struck().await;
    relay.mend();
    browser.until("$('[name=comment]').value === '' && $('#reply')").await;

    // What is typed after a lost answer is not taken for sent.
    relay.cause(Fault::Cut, "POST");
    browser.type_in("[name=comment]", "Thanks").await;
    browser.click("#send-comment").await;
    browser.sees("#comment .problem", "did not answer").await;
    relay.mend();
    browser.type_in("[name=comment]", " again").await;
    browser.click("#send-comment").await;
    browser.sees("#toast", "not sent yet").await;
    assert_eq!(browser.value_of("[name=comment]").await, " again");

    let stored = site.install.card(card.id.as_str());
    let comments = stored["metadata"]["comments"].as_array().unwrap();
    for text in ["Europe", "Thanks"] {
        assert_eq!(
            comments.iter().filter(|comment| comment["body"] == text).count(),
            1,
            "{text}"
        );
    }
    assert_eq!(site.stored(&card).unwrap().tally.of(List::Attempts), 2);
    assert!(browser.faults().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn a_form_that_is_changed_after_a_lost_answer_does_each_thing_once() {
    let install = Install::new();
    install.add_agent("builder", "");
    let site = Site::on(install).await;
    let (relay, browser) = through_relay(&site).await;
    let send_through = async |fault, button: &str| {
        relay.cause(fault, "POST");
        browser.click(button).await;
        browser.sees("#sheet .problem", "did not answer").await;
        relay.mend();
    };

    // Of three sendings, the second is the one that the server carries out.
    browser.click("#new-card").await;
    browser.type_in("[name=notes]", "block Which region?").await;
    browser.type_in("[name=title]", "One").await;
    send_through(Fault::BadGateway, "#fields .primary").await;
    browser.type_in("[name=title]", " two").await;
    send_through(Fault::Cut, "#fields .primary").await;
    browser.type_in("[name=labels]", "late").await;
    browser.click("#fields .primary").await;
    browser.sees("#toast", "not sent yet").await;
    let card = site.column(Status::Todo).remove(0);
    site.edit(&card, json!({ "priority": "high" })).await;

    send_through(Fault::Cut, "#fields .primary").await;
    browser.type_in("[name=labels]", "r").await;
    browser.click("#fields .primary").await;
    browser.sees("#toast", "Saved. What you have changed").await;
    browser.click("#fields .primary").await;
    browser.sees("#facts", "later").await;
    assert_eq!(site.titles(Status::Todo), ["One two"]);

    // Another button of the same form is another write.
    browser.click("#start button").await;
    browser.until("$('#send-reply')").await;
    browser.type_in("[name=comment]", "Europe").await;
    send_through(Fault::Cut, "#send-comment").await;
    browser.click("#send-reply").await;
    browser.sees("#attempts .count", "2").await;

    browser.click("#close").await;
    browser.click("#new-card").await;
    browser.until("$('[name=title]')?.value === ''").await;
    assert!(browser.faults().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn a_read_that_hangs_does_not_hold_up_the_next() {
    let site = Site::new().await;
    let (relay, browser) = through_relay(&site).await;
    relay.cause(Fault::Swallow, "GET /workboard ");
    browser.eval("void fetch('/workboard')").await;
    relay.has_struck().await;
    relay.mend();

    let record = "() => (window.states ??= []).push(document.body.dataset.connection)";
    browser
        .eval(&format!(
            "new MutationObserver({record}).observe(document.body, {{ attributes: true }})"
        ))
        .await;
    site.titled("New").await;
    shows(&browser, Status::Todo, &["New"]).await;
    assert_eq!(browser.eval("window.states.includes('lost')").await, false);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn a_server_that_is_down_or_hangs_is_said_to_be_and_a_move_goes_back() {
    let site = Site::new().await;
    let card = site.titled("Stays").await;
    let (relay, browser) = through_relay(&site).await;

    relay.cause(Fault::BadGateway, "");
    browser.type_in(".title", RIGHT).await;
    browser.sees("#toast", "did not answer").await;
    browser.is("lost").await;
    shows(&browser, Status::Todo, &["Stays"]).await;
    assert_eq!(browser.eval("document.body.innerText.includes('Gateway')").await, false);
    relay.mend();
    browser
        .until("!$('#lost').checkVisibility() && !$('#toast').checkVisibility()")
        .await;

    browser.click(&tile(&card)).await;
    browser.type_in("[name=comment]", "Late").await;
    relay.cause(Fault::Delay, "");
    browser.click("#send-comment").await;
    browser.sees("#comment .problem", "did not answer").await;
    browser.until("$('#drawer > #lost:popover-open')").await;
    relay.mend();
    browser
        .until("!$('#lost').checkVisibility() && !$('#comment .problem').textContent")
        .await;
    browser.click("#send-comment").await;
    browser.until("$('[name=comment]').value === ''").await;
    assert_eq!(site.stored(&card).unwrap().tally.of(List::Comments), 1);
    assert!(browser.faults().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn typing_during_a_send_is_kept() {
    let site = Site::new().await;
    let card = site.titled("Talk").await;
    let (relay, browser) = through_relay(&site).await;
    browser.click(&tile(&card)).await;
    browser.type_in("[name=comment]", "First.").await;
    relay.cause(Fault::Delay, "POST");
    browser.click("#send-comment").await;
    browser.type_in("[name=comment]", "Second.").await;
    relay.mend();
    browser.until("$('[name=comment]').value === 'Second.'").await;

    browser.click("#edit").await;
    browser.type_in("[name=title]", " more").await;
    relay.cause(Fault::Delay, "POST");
    browser.click("#fields .primary").await;
    browser.type_in("[name=title]", " still").await;
    relay.mend();
    shows(&browser, Status::Todo, &["Talk more"]).await;
    browser.click("#fields .primary").await;
    browser.sees("#title", "Talk more still").await;
    assert_eq!(browser.value_of("[name=comment]").await, "Second.");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn files_are_picked_pasted_and_dropped_sent_once_and_saved() {
    let site = Site::new().await;
    let (card, picked) = (site.titled("Crash").await, site.install.root().join("picked.txt"));
    std::fs::write(&picked, "From the disk").unwrap();
    let (relay, browser) = through_relay(&site).await;
    browser.click(&tile(&card)).await;
    browser.type_in("[type=file]", picked.to_str().unwrap()).await;
    for (event, field) in [("paste", "clipboardData"), ("drop", "dataTransfer")] {
        let give = format!(
            "((data) => {{
                data.items.add(new File(['x'], '{event}.png'));
                const event = new Event('{event}', {{ bubbles: true, cancelable: true }});
                $('textarea').dispatchEvent(Object.assign(event, {{ {field}: data }}));
            }})(new DataTransfer())"
        );
        browser.eval(&give).await;
    }
    relay.cause(Fault::Cut, "POST /workboard/cards");
    browser.click("#send-comment").await;
    browser.sees("#comment .problem", "did not answer").await;
    relay.mend();
    browser.click("#send-comment").await;
    browser.until("!$('.chip')").await;
    let names = browser.eval("$$('#attachments a').map((it) => it.download)").await;
    assert_eq!(names, json!(["picked.txt", "paste.png", "drop.png"]));

    browser.click("#attachments a").await;
    let saved = || std::fs::read_to_string(browser.downloads().join("picked.txt")).ok();
    eventually("the file is saved", || saved().filter(|text| text == "From the disk")).await;
    assert!(browser.faults().await.is_empty());
}
