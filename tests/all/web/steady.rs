//! Nothing moves under the reader.

use serde_json::json;
use workboard::board::{self, CardFields};
use workboard::model::Status;

use super::site::{Site, path, shows, tile};
use crate::support::browser::{DOWN, ESCAPE, RIGHT, SHIFT};
use crate::support::install::Install;

/// Presses the button that an update puts in place of another, at the moment when it comes.
fn press_on_arrival(selector: &str) -> String {
    format!(
        "void new MutationObserver((_, watcher) => {{
            const button = $('{selector}');
            if (!button) return;
            watcher.disconnect();
            window.taken = button.dispatchEvent(new MouseEvent('click', {{ bubbles: true, cancelable: true, detail: 1 }}));
        }}).observe($('#sheet'), {{ subtree: true, childList: true }})"
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn a_second_tap_does_nothing() {
    let install = Install::new();
    install.add_agent("builder", "");
    let notes = format!("step Working\n{}", install.gate("never"));
    let site = Site::on(install).await;
    let (card, old) = (
        site.create(json!({ "title": "Run", "notes": notes })).await,
        site.titled("Old").await,
    );
    let browser = site.browser().await;

    browser.click(&tile(&card)).await;
    browser.until("$('#start')").await;
    browser.eval(&press_on_arrival("#stop button")).await;
    browser.tap("#start button").await;
    browser.sees("#callouts", "Working").await;
    assert_eq!(browser.eval("window.taken").await, false);
    assert_eq!(site.titles(Status::Running), ["Run"]);

    browser.go(&site.address(&path(&old, ""))).await;
    browser.until("$('#archive')").await;
    browser.eval(&press_on_arrival("#restore button")).await;
    browser.tap("#archive button").await;
    browser.tap_again().await;
    browser.sees("#toast", "Archived").await;
    browser.until("window.taken === false").await;
    assert!(site.stored(&old).unwrap().is_archived());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn what_is_in_view_stays_there_when_others_move_cards() {
    let site = Site::new().await;
    site.write(|tx| {
        (0..120)
            .try_for_each(|number| board::create(tx, CardFields::titled(format!("task {number}").parse()?)).map(drop))
    })
    .await;
    let cards = site.column(Status::Todo);
    let browser = site.browser().await;
    browser.eval("$('.title').focus()").await;
    browser
        .until("($('#column-todo .cards').scrollTop = 1e6) && !$('.more')")
        .await;
    browser
        .eval(&format!("$('{}').scrollIntoView()", tile(&cards[60])))
        .await;
    let place = format!("Math.round($('{}').getBoundingClientRect().top)", tile(&cards[62]));
    let before = browser.eval(&place).await.as_i64().unwrap();

    // The focused card goes further down its column, and another leaves from above the view.
    let (first, second, below) = (cards[0].id.clone(), cards[1].id.clone(), cards[100].id.clone());
    site.write(move |tx| {
        board::place(tx, &first, Status::Todo, Some(&below))?;
        board::place(tx, &second, Status::Done, None)
    })
    .await;
    shows(&browser, Status::Done, &["task 1"]).await;
    assert!(browser.eval(&place).await.as_i64().unwrap().abs_diff(before) <= 1);
    assert_eq!(browser.eval("document.activeElement.textContent").await, "task 0");

    browser.go(&site.address("?search=task")).await;
    browser.sees("#column-todo .count", "100+").await;
    browser.eval("$('.title').focus()").await;
    browser.press(&[SHIFT, DOWN]).await;
    browser.sees("#toast", "cannot be reordered").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn filters_a_changed_priority_and_the_focus_are_kept() {
    let site = Site::new().await;
    let card = site.create(json!({ "title": "Mine", "labels": "pay" })).await;
    site.create(json!({ "title": "Ada's", "labels": "pay", "agentId": "ada" }))
        .await;
    let browser = site.browser().await;
    browser.go(&site.address("?agent=+&label=pay")).await;
    browser.click(&tile(&card)).await;
    browser.sees("#title", "Mine").await;
    browser.reload().await;
    browser.sees("#title", "Mine").await;
    shows(&browser, Status::Todo, &["Mine"]).await;

    browser.click("#edit").await;
    browser.type_in("#fields [name=priority]", "Urgent").await;
    browser.click("#close").await;
    browser.click(&tile(&card)).await;
    browser.click("#edit").await;
    browser.until("$('#fields [name=priority]')?.value === 'urgent'").await;
    browser.press(&[ESCAPE]).await;

    browser.click("#column-ready .fold").await;
    browser.type_in(".title", RIGHT).await;
    browser.sees("#column-ready .count", "1").await;
    assert_eq!(
        browser
            .eval("document.activeElement.matches('#column-ready .title')")
            .await,
        true
    );

    let persian = "new KeyboardEvent('keydown', { key: 'د', code: 'KeyN', bubbles: true })";
    browser
        .eval(&format!("document.activeElement.dispatchEvent({persian})"))
        .await;
    browser.sees("#sheet header", "New card").await;

    browser.go(&site.address("?priority=soon")).await;
    browser.sees("#toast", "unknown priority").await;
    shows(&browser, Status::Todo, &["Ada's"]).await;
}
