//! What the pages show.

use serde_json::json;
use workboard::board;
use workboard::model::input::params;
use workboard::model::{Card, Status};

use super::site::{Guest, Site, attributes, path};

fn shown(page: &str) -> Vec<String> {
    attributes(page, "id", "card-")
}

fn ids(cards: &[&Card]) -> Vec<String> {
    cards.iter().map(|card| format!("card-{}", card.id)).collect()
}

async fn filtered(guest: &Guest<'_>, query: &str) -> Vec<String> {
    shown(&guest.page(&format!("?{query}")).await)
}

#[tokio::test]
async fn each_filter_narrows_the_board() {
    let site = Site::new().await;
    let fix = site
        .create(json!({ "title": "إصلاح الدفع", "priority": "high", "labels": "Pay", "agentId": "ada" }))
        .await;
    let ops = site
        .create(json!({ "title": "Rotate keys", "boardId": "ops", "status": "ready" }))
        .await;
    let old = site.create(json!({ "title": "Old", "status": "done" })).await;
    let target = (&old).into();
    site.write(move |tx| board::archive(tx, &target, true)).await;
    let reader = site.guest("read").await;

    assert_eq!(filtered(&reader, "board=&search=&priority=").await, ids(&[&fix, &ops]));
    assert_eq!(filtered(&reader, "archived=on").await, ids(&[&fix, &ops, &old]));
    for query in [
        "board=default",
        "search=الدفع",
        "priority=high",
        "label=pay",
        "agent=ada",
    ] {
        assert_eq!(filtered(&reader, query).await, ids(&[&fix]), "{query}");
    }
    for query in ["board=ops", "agent=+", &format!("search={}", ops.id.short())] {
        assert_eq!(filtered(&reader, query).await, ids(&[&ops]), "{query}");
    }
    let unassigned = site.create(json!({ "title": "Nobody's", "labels": "Pay" })).await;
    assert_eq!(filtered(&reader, "agent=+&label=pay").await, ids(&[&unassigned]));
    assert!(
        filtered(&reader, &format!("board=default&search={}", ops.id.short()))
            .await
            .is_empty()
    );
    assert!(reader.page("?search=nothing").await.contains("No card matches"));
    let refused = reader.get("?priority=soon").await;
    assert_eq!(refused.status(), 400);
    assert!(refused.text().await.unwrap().contains("low, normal, high, urgent"));
}

#[tokio::test]
async fn full_columns_make_a_small_first_screen_and_page_to_each_card_once() {
    let site = Site::new().await;
    site.write(|tx| {
        let labels: Vec<_> = (0..12).map(|label| format!("{label}{}", "請".repeat(38))).collect();
        for status in Status::ALL.iter().flat_map(|status| [status; 70]) {
            let (title, agent) = ("請".repeat(180), "請".repeat(100));
            let fields =
                json!({ "title": title, "agentId": agent, "labels": labels, "priority": "urgent", "status": status });
            board::create(tx, params(&fields)?)?;
        }
        Ok(())
    })
    .await;
    let writer = site.guest("write").await;
    let first = writer.page("").await;
    assert!(first.len() < 200_000, "{} bytes", first.len());
    assert_eq!(first.matches(r#"<span class="count">70</span>"#).count(), 2 * 9);

    let todo = ids(&site.column(Status::Todo).iter().collect::<Vec<_>>());
    let mut seen: Vec<_> = shown(&first).into_iter().filter(|id| todo.contains(id)).collect();
    let mut page = first;
    while let Some(next) = attributes(&page, "data-next", "/columns/todo").pop() {
        page = writer.page(&next).await;
        seen.extend(shown(&page));
    }
    assert_eq!(seen, todo);
}

#[tokio::test]
async fn a_card_s_page_has_its_story_and_leads_to_the_older_entries() {
    let site = Site::new().await;
    let parent = site
        .create(json!({ "title": "Design the schema", "status": "done" }))
        .await;
    let card = site
        .create(json!({ "title": "Migrate", "notes": "See https://example.com/plan.", "parents": [parent.id] }))
        .await;
    let id = card.id.clone();
    site.write(move |tx| {
        (0..60).try_for_each(|number| board::comment(tx, &id, format!("remark {number}.").parse()?).map(drop))?;
        board::add_proof(
            tx,
            &id,
            params(&json!({ "status": "failed", "command": "cargo test" }))?,
        )?;
        let run = json!({ "status": "done", "execution": { "runId": "one", "engine": "codex", "status": "done" } });
        board::update(tx, &id.into(), params(&run)?)
    })
    .await;
    let reader = site.guest("read").await;

    let page = reader.page(&format!("/cards/{}", card.id.short())).await;
    for told in [
        "Waits for",
        "cargo test",
        "cost unknown",
        "Done without proof",
        "remark 59.",
        "10 older",
        "→ done",
    ] {
        assert!(page.contains(told), "{told}");
    }
    assert_eq!(attributes(&page, "href", "https"), ["https://example.com/plan"]);
    assert!(!page.contains("remark 9."));
    let older = reader
        .page(&attributes(&page, "href", &path(&card, "/older/comments"))[0])
        .await;
    assert!(older.contains("remark 0.") && older.contains("remark 9.") && !older.contains("remark 10."));
}

#[tokio::test]
async fn a_time_that_is_still_to_come_is_not_just_now() {
    let site = Site::new().await;
    let card = site.titled("Soon").await;
    site.edit(&card, json!({ "scheduledAt": card.created_at + 59_000 }))
        .await;
    let page = site.guest("read").await.page(&path(&card, "")).await;
    assert!(page.contains("within a minute") && page.contains("just now"));
}
