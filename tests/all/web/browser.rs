//! The page in a real browser.

use serde_json::{Value, json};
use workboard::board::{self, CardFields};
use workboard::model::{Priority, Status, TemplateId};

use super::site::{HOSTILE, Site, path, shows, tile};
use crate::support::browser::{Browser, DOWN, ENTER, ESCAPE, LEFT, RIGHT, SHIFT, TAB, UP};
use crate::support::gateway::secret;

const NO_FAULTS: [Value; 0] = [];

/// A move shows at once. Its column's count follows when the server has taken it.
async fn counts(browser: &Browser, status: Status, count: usize) {
    browser
        .until(&format!("$('#column-{status} .count').textContent === '{count}'"))
        .await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_card_is_created_from_a_template_edited_archived_and_deleted() {
    let site = Site::new().await;
    let browser = site.browser().await;
    browser.press(&["n"]).await;
    browser.type_in("[name=title]", "Fix the login test").await;
    browser.type_in("[name=notes]", "It fails on Mondays.").await;
    browser.type_in("[name=labels]", "api-docs").await;
    browser.click(".choice:has([value=docs])").await;
    browser.click(".choice:has([value=bugfix])").await;
    browser.type_in("[name=title]", ENTER).await;
    shows(&browser, Status::Todo, &["Fix the login test"]).await;
    let card = site.column(Status::Todo).remove(0);
    let outline = workboard::present::template(TemplateId::Bugfix).outline;
    assert_eq!(card.notes, Some(format!("It fails on Mondays.\n\n{outline}")));
    assert_eq!(
        (card.priority, card.labels.join(",")),
        (Priority::High, "api-docs,fix,test".into())
    );

    // 2096-10-02 07:06:40 UTC, and the browser is in Tehran.
    site.edit(&card, json!({ "scheduledAt": 4_000_000_000_000_i64 })).await;
    browser.click(&tile(&card)).await;
    browser.click("#edit").await;
    browser.type_in("[name=title]", " again").await;
    assert_eq!(browser.value_of("[type=datetime-local]").await, "2096-10-02T10:36");
    browser.click("#fields .primary").await;
    browser.sees("#title", "Fix the login test again").await;
    assert_eq!(
        site.stored(&card).unwrap().metadata.automation.scheduled_at,
        Some(4_000_000_000_000)
    );

    browser.click("#archive button").await;
    browser.sees("#restore", "Restore").await;
    shows(&browser, Status::Todo, &[]).await;
    browser.click("#delete button").await;
    browser.confirm().await;
    browser.until("!$('#drawer').open").await;
    assert_eq!(site.stored(&card), None);
    assert_eq!(browser.faults().await, NO_FAULTS);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_drag_lands_between_two_cards_and_an_update_waits_for_it() {
    let site = Site::new().await;
    let dragged = site.titled("dragged").await;
    site.create(json!({ "title": "above", "status": "ready" })).await;
    let below = site.create(json!({ "title": "below", "status": "ready" })).await;
    let browser = site.browser().await;

    browser.carry(&tile(&dragged), &tile(&below)).await;
    browser
        .until("$('.ghost') && $('#column-ready.target .card.drop')")
        .await;
    site.titled("news").await;
    // The third answer from now is to a question that the page asked after it had heard the news.
    browser.eval("performance.clearResourceTimings()").await;
    browser
        .until("performance.getEntriesByType('resource').length > 2")
        .await;
    shows(&browser, Status::Todo, &["dragged"]).await;

    browser.let_go().await;
    shows(&browser, Status::Todo, &["news"]).await;
    shows(&browser, Status::Ready, &["above", "dragged", "below"]).await;
    assert_eq!(site.titles(Status::Ready), ["above", "dragged", "below"]);
    assert_eq!(browser.eval("$('#drawer').open").await, false);
    assert_eq!(browser.faults().await, NO_FAULTS);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn the_keyboard_alone_moves_reorders_and_opens_a_card() {
    let site = Site::new().await;
    site.titled("first").await;
    site.titled("second").await;
    let browser = site.browser().await;
    for _ in 0..30 {
        if browser.eval("document.activeElement.matches('.title')").await == false {
            browser.press(&[TAB]).await;
        }
    }
    browser.press(&[DOWN]).await;
    browser.press(&[SHIFT, UP]).await;
    browser.sees("#toast", "to todo").await;
    assert_eq!(site.titles(Status::Todo), ["second", "first"]);

    for key in [LEFT, RIGHT, RIGHT] {
        browser.press(&[key]).await;
    }
    counts(&browser, Status::Ready, 1).await;
    assert_eq!(site.titles(Status::Ready), ["second"]);

    for key in ["m", DOWN, DOWN, ENTER] {
        browser.press(&[key]).await;
    }
    counts(&browser, Status::Review, 1).await;
    browser.press(&[ENTER]).await;
    browser.sees("#title", "second").await;
    browser.press(&[ESCAPE]).await;
    browser
        .until("document.activeElement.textContent === 'second' && location.pathname === '/workboard'")
        .await;
    assert_eq!(browser.faults().await, NO_FAULTS);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_refused_move_says_why_and_the_card_goes_back() {
    let site = Site::new().await;
    let parent = site.titled("parent").await;
    let child = site.create(json!({ "title": "child", "parents": [parent.id] })).await;
    let browser = site.browser().await;
    browser.carry(&tile(&child), "#column-done").await;
    browser.let_go().await;
    browser
        .sees("#toast", "cannot be done until its parent card is done")
        .await;
    shows(&browser, Status::Todo, &["parent", "child"]).await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn changes_from_elsewhere_appear_around_a_half_written_comment() {
    let site = Site::new().await;
    let card = site.titled("Watched").await;
    let browser = site.browser().await;
    browser.click(&tile(&card)).await;
    browser.type_in("[name=comment]", "Half a thou").await;

    site.install.chat(&[
        &format!("comment {} From chat", card.id),
        &format!("edit {} --notes Added", card.id),
    ]);
    site.install.ok(&["move", card.id.as_str(), "--status", "review"]);
    shows(&browser, Status::Review, &["Watched"]).await;
    browser.sees("#comments", "From chat").await;
    browser.sees("#actions", "Approve").await;
    browser.press(&["g"]).await;
    assert_eq!(browser.value_of("[name=comment]").await, "Half a thoug");

    browser.back().await;
    browser.until("!$('#drawer').open").await;
    browser.click(&tile(&card)).await;
    browser.type_in("[name=comment]", "ht").await;
    browser.click("#send-comment").await;
    browser.sees("#comments .entries", "Half a thought").await;
    assert_eq!(browser.value_of("[name=comment]").await, "");
    assert_eq!(browser.faults().await, NO_FAULTS);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_conflict_or_a_lost_server_says_so_and_keeps_the_typing() {
    let mut site = Site::new().await;
    let card = site.titled("Title").await;
    let browser = site.browser().await;
    browser.go(&site.address(&path(&card, "/edit"))).await;
    browser.type_in("[name=notes]", "Mine").await;
    site.edit(&card, json!({ "notes": "Theirs" })).await;

    browser.click("#fields .primary").await;
    browser.sees("#fields .problem", "Notes is now: Theirs").await;
    browser.click("#fields .primary").await;
    browser.until("!$('#fields').ariaBusy").await;
    browser.click("[name=replace]").await;
    browser.sees("#notes", "Mine").await;
    browser.sees("#history", "The notes were: Theirs").await;

    browser.type_in("[name=comment]", "Too late").await;
    site.server.terminate().await;
    browser.until("$('#lost').checkVisibility()").await;
    browser.click("#send-comment").await;
    browser.sees("#comment .problem", "The server did not answer").await;
    assert_eq!(browser.value_of("[name=comment]").await, "Too late");
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_long_column_loads_as_it_scrolls_keeps_its_place_and_is_searched() {
    let site = Site::new().await;
    let create = |tx: &workboard::store::WriteTx, number| {
        board::create(tx, CardFields::titled(format!("task {number}.").parse()?))
    };
    site.write(move |tx| (0..200).try_for_each(|number| create(tx, number).map(drop)))
        .await;
    let browser = site.browser().await;
    assert!(browser.eval("$$('.card').length").await.as_u64().unwrap() < 200);
    browser
        .until("($('#column-todo .cards').scrollTop = 1e6) && !$('.more')")
        .await;
    let place = browser.eval("$('#column-todo .cards').scrollTop").await;

    site.create(json!({ "title": "news", "status": "done" })).await;
    shows(&browser, Status::Done, &["news"]).await;
    assert_eq!(
        browser
            .eval("[$$('.card').length, $('#column-todo .cards').scrollTop]")
            .await,
        json!([201, place])
    );

    browser.press(&["/"]).await;
    browser.type_in("[name=search]", "task 137").await;
    shows(&browser, Status::Todo, &["task 137."]).await;
    assert_eq!(browser.eval("location.search").await, "?search=task+137");
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_reader_signs_in_with_a_token_and_can_change_nothing() {
    let site = Site::new().await;
    let card = site.titled("Look only").await;
    let browser = Browser::desktop().await;
    browser.go(&site.address("")).await;
    browser
        .type_in("[name=token]", &format!("{}{ENTER}", secret("read")))
        .await;
    browser.until("document.body?.dataset.connection === 'live'").await;

    browser.type_in(".title", RIGHT).await;
    browser.carry(&tile(&card), "#column-done").await;
    browser.let_go().await;
    browser.click(&tile(&card)).await;
    browser.sees("#title", "Look only").await;
    assert_eq!(
        browser
            .eval("$$('#sheet button, #sheet form, #sheet textarea').length")
            .await,
        1,
        "only Close"
    );
    assert_eq!(
        browser
            .eval("fetch(location.href + '/delete', { method: 'POST', headers: { 'Workboard-Key': localStorage['workboard-key'] } })
                .then((it) => it.status)")
            .await,
        403
    );
    assert_eq!(browser.eval("document.cookie").await, "");
    shows(&browser, Status::Todo, &["Look only"]).await;
    assert_eq!(site.stored(&card), Some(card));
    assert_eq!(browser.faults().await, NO_FAULTS);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn hostile_text_is_shown_and_never_runs() {
    let site = Site::new().await;
    let browser = site.browser().await;
    let card = site.hostile_card().await;
    shows(&browser, Status::Todo, &[HOSTILE]).await;
    browser.click(&tile(&card)).await;
    browser.sees("#comments", HOSTILE).await;
    browser.sees("#facts", "javascript:struck=1").await;
    assert_eq!(
        browser
            .eval("$$('a[href]').filter((it) => !/^https?:$/.test(it.protocol)).length")
            .await,
        0
    );
    browser.click("#edit").await;
    browser.until("$('#fields')").await;
    assert_eq!(browser.value_of("[name=title]").await, HOSTILE);
    assert_eq!(browser.faults().await, NO_FAULTS);

    // Had any markup got through, the policy would still stop it.
    browser
        .eval("document.body.append(Object.assign(document.createElement('script'), { text: 'struck=1' }))")
        .await;
    assert_eq!(browser.eval("window.struck ?? null").await, Value::Null);
    assert_eq!(browser.faults().await.len(), 1);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn on_a_phone_the_page_fits_and_the_menu_moves_a_right_to_left_card() {
    let site = Site::new().await;
    let card = site.titled("إصلاح الدفع (v2)").await;
    site.titled(&"W".repeat(180)).await;
    let browser = Browser::phone().await;
    browser.go(&site.link()).await;
    browser.until("document.body.dataset.connection === 'live'").await;
    assert_eq!(
        browser
            .eval("document.documentElement.scrollWidth - visualViewport.width")
            .await,
        0
    );
    assert_eq!(
        browser
            .eval("$$('.title').map((it) => getComputedStyle(it).direction)")
            .await,
        json!(["rtl", "ltr"])
    );

    browser.click(&format!("{} [data-menu]", tile(&card))).await;
    browser.click("#move-menu [data-status=blocked]").await;
    counts(&browser, Status::Blocked, 1).await;
    assert_eq!(site.stored(&card).unwrap().status, Status::Blocked);
    assert_eq!(browser.faults().await, NO_FAULTS);
}
