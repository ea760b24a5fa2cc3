//! What the forms do to the board.

use serde_json::json;
use workboard::board;
use workboard::model::{Card, Priority, Status};

use super::site::{Guest, Site, attributes, path};
use crate::support::agent::assert_holds;
use crate::support::gateway::address_of;

/// What the edit form shows of `card` now.
async fn base(writer: &Guest<'_>, card: &Card) -> String {
    attributes(&writer.page(&path(card, "/edit")).await, "value", "{").remove(0)
}

/// The form as it was opened, with `typed` in place of some of it.
async fn save(writer: &Guest<'_>, card: &Card, base: &str, typed: &[(&str, &str)]) -> (u16, serde_json::Value) {
    let mut fields: std::collections::BTreeMap<String, String> = serde_json::from_str(base).unwrap();
    fields.extend(
        typed
            .iter()
            .chain(&[("base", base)])
            .map(|&(name, value)| (name.into(), value.into())),
    );
    fields
        .values_mut()
        .for_each(|value| *value = value.replace('\n', "\r\n"));
    writer
        .post(
            &path(card, "/edit"),
            &fields
                .iter()
                .map(|(name, value)| (&**name, &**value))
                .collect::<Vec<_>>(),
        )
        .await
}

#[tokio::test]
async fn a_new_card_takes_every_field_or_says_which_is_wrong() {
    let site = Site::new().await;
    let parent = site.titled("First").await;
    let writer = site.guest("write").await;
    let fields = [
        ("title", " Second "),
        ("notes", "one\r\ntwo"),
        ("labels", "a, b"),
        ("agentId", ""),
        ("boardId", "Ops"),
        ("after", parent.id.short()),
        ("scheduledAt", "4000000000000"),
    ];
    assert_eq!(writer.post("/new", &fields).await.0, 200);
    let card = site.column(Status::Scheduled).remove(0);
    assert_eq!(
        (card.title.as_str(), card.notes.as_deref(), card.board.as_str()),
        ("Second", Some("one\ntwo"), "ops")
    );
    assert_eq!((card.labels.len(), card.agent_id, card.tally.parents), (2, None, 1));
    assert_eq!(card.created_by.unwrap().id, "client:write");

    let (status, outcome) = writer.post("/new", &[("title", &"é".repeat(181))]).await;
    assert_eq!(
        (status, &outcome["said"]),
        (400, &json!("title: takes at most 180 characters, not 181"))
    );
    assert_eq!(
        writer.post("/new", &[("title", "Orphan"), ("after", "nobody")]).await.0,
        404
    );
    assert_eq!(site.titles(Status::Todo), ["First"]);
}

#[tokio::test]
async fn an_edit_keeps_what_others_changed_meanwhile() {
    let site = Site::new().await;
    let card = site
        .create(json!({ "title": "Old", "notes": "one\r\ntwo", "labels": ["a,b"] }))
        .await;
    let writer = site.guest("write").await;
    let opened = base(&writer, &card).await;
    site.edit(&card, json!({ "priority": "urgent", "notes": "theirs" }))
        .await;

    assert_eq!(save(&writer, &card, &opened, &[("title", "New")]).await.0, 200);
    let Card {
        title,
        priority,
        notes,
        labels,
        ..
    } = site.stored(&card).unwrap();
    assert_eq!(
        (&*title, priority, notes.as_deref()),
        ("New", Priority::Urgent, Some("theirs"))
    );
    assert_eq!(labels, ["a,b"]);
}

#[tokio::test]
async fn a_conflicting_edit_writes_nothing_until_it_is_saved_again() {
    let site = Site::new().await;
    let card = site.titled("Old").await;
    let writer = site.guest("write").await;
    let opened = base(&writer, &card).await;
    site.edit(&card, json!({ "title": "Theirs" })).await;
    let (theirs, typed) = (site.stored(&card), [("title", "Mine"), ("notes", "Why")]);

    let (status, conflict) = save(&writer, &card, &opened, &typed).await;
    assert_eq!((status, site.stored(&card)), (409, theirs));
    assert!(conflict["said"].as_str().unwrap().contains("Title is now: Theirs"));
    assert_eq!(
        save(&writer, &card, conflict["base"].as_str().unwrap(), &typed).await.0,
        200
    );
    assert_eq!(site.titles(Status::Todo), ["Mine"]);
    assert!(writer.page(&path(&card, "")).await.contains("The title was: Theirs"));
}

#[tokio::test]
async fn a_card_that_went_elsewhere_meanwhile_is_not_moved() {
    let site = Site::new().await;
    let card = site.create(json!({ "title": "Quick", "status": "done" })).await;
    let writer = site.guest("write").await;
    let (status, outcome) = writer
        .post(&path(&card, "/move"), &[("from", "todo"), ("status", "ready")])
        .await;
    assert_eq!((status, site.stored(&card).as_ref()), (409, Some(&card)));
    assert!(outcome["said"].as_str().unwrap().contains("went to done meanwhile"));
}

#[tokio::test]
async fn a_card_lands_where_it_is_dropped_however_crowded_the_column() {
    let site = Site::new().await;
    for title in 0..12 {
        site.create(json!({ "title": title.to_string(), "position": title / 4, "boardId": format!("b{}", title % 2) }))
            .await;
    }
    let (mut expected, mut random) = (site.column(Status::Todo), fastrand::Rng::with_seed(7));
    for _ in 0..200 {
        let card = expected.remove(random.usize(..expected.len()));
        // Mostly near the top, where the gaps then run out.
        let row = random.usize(..=expected.len()).min(random.usize(..4));
        let (id, above) = (
            card.id.clone(),
            row.checked_sub(1).map(|above| expected[above].id.clone()),
        );
        expected.insert(row, card);
        site.write(move |tx| board::place(tx, &id, Status::Todo, above.as_ref()))
            .await;
        assert_eq!(
            site.titles(Status::Todo),
            expected.iter().map(|card| &*card.title).collect::<Vec<_>>()
        );
    }
}

#[tokio::test]
async fn a_paused_board_says_so_and_is_resumed() {
    let site = Site::new().await;
    site.install.chat(&["pause"]);
    let writer = site.guest("write").await;
    assert!(writer.page("").await.contains("Board default is paused."));
    assert_eq!(writer.post("/resume", &[("board", "default")]).await.0, 200);
    assert!(!writer.page("").await.contains("paused"));
}

#[tokio::test]
async fn dispatch_and_start_say_why_nothing_started() {
    let site = Site::new().await;
    let card = site.titled("Waiting").await;
    let writer = site.guest("write").await;
    let (_, outcome) = writer.post("/dispatch", &[("board", "")]).await;
    let report = outcome["sheet"].as_str().unwrap();
    assert!(
        report.contains("No agent is configured.") && report.contains("Still in todo"),
        "{report}"
    );
    assert!(
        writer
            .page(&attributes(report, "href", "/cards/")[0])
            .await
            .contains("Waiting")
    );

    let (status, outcome) = writer.post(&path(&card, "/start"), &[("seen", "[0]")]).await;
    assert_eq!(status, 409);
    assert!(
        outcome["said"].as_str().unwrap().starts_with("No agent is configured."),
        "{outcome}"
    );
}

#[tokio::test]
async fn a_card_to_start_is_refused_in_a_column_that_starts_none_and_kept_if_no_agent_takes_it() {
    let site = Site::new().await;
    let writer = site.guest("write").await;
    let fields = |status| [("title", "Go"), ("then", "start"), ("status", status)];
    assert_eq!(writer.post("/new", &fields("triage")).await.0, 400);
    assert!(site.install.cards().is_empty());

    let (status, outcome) = writer.post("/new", &fields("todo")).await;
    assert_holds(&outcome["said"], "Not started. No agent is configured.");
    assert_eq!((status, site.install.cards().len()), (200, 1));
}

#[tokio::test]
async fn a_repeat_gets_the_first_answer_and_is_not_carried_out_even_after_a_restart() {
    let mut site = Site::new().await;
    let (writer, fields) = (site.guest("write").await, [("title", "Once")]);
    let (first, second) = tokio::join!(
        writer.post_as("a", "/new", &fields),
        writer.post_as("a", "/new", &fields)
    );
    assert_eq!((first.0, &first), (200, &second));
    assert_eq!(
        writer.form("/new", &fields).send().await.unwrap().status(),
        400,
        "a write must have a name"
    );
    assert_eq!(
        site.guest("admin")
            .await
            .post_as("a", "/new", &[("title", "Another's")])
            .await
            .0,
        200
    );

    site.server.kill().await;
    site.server = site.install.serve().await;
    site.origin = format!("http://{}", address_of(&site.server).await);
    let (status, outcome) = site.guest("write").await.post_as("a", "/new", &fields).await;
    assert_eq!((status, &outcome["said"]), (200, &json!("That had been done already.")));
    assert_eq!(site.titles(Status::Todo), ["Once", "Another's"]);
}

#[tokio::test]
async fn a_drop_below_a_card_that_has_left_is_refused() {
    let site = Site::new().await;
    let (card, gone) = (site.titled("Dropped").await, site.titled("Went back").await);
    let fields = [("from", "todo"), ("status", "ready"), ("after", gone.id.as_str())];
    let (status, outcome) = site.guest("write").await.post(&path(&card, "/move"), &fields).await;
    assert_eq!((status, site.stored(&card).as_ref()), (409, Some(&card)));
    assert!(outcome["said"].as_str().unwrap().contains("left ready meanwhile"));
}

#[tokio::test]
async fn long_notes_and_a_long_answer_are_kept_whole_as_files() {
    let site = Site::new().await;
    let (writer, long) = (site.guest("write").await, "A line of the trace.\n".repeat(300));
    assert_eq!(
        writer
            .post("/new", &[("title", "Crash"), ("status", "blocked"), ("notes", &long)])
            .await
            .0,
        200
    );
    let card = site.column(Status::Blocked).remove(0);
    let reply = path(&card, "/reply");
    assert_eq!(writer.post(&reply, &[("seen", "[7]"), ("comment", &long)]).await.0, 409);
    assert_eq!(
        writer
            .post(&reply, &[("seen", "[0]"), ("comment", "See it"), ("files", "unknown")])
            .await
            .0,
        400
    );
    assert_eq!(writer.post(&reply, &[("seen", "[0]"), ("comment", &long)]).await.0, 200);
    let files = attributes(&writer.page(&path(&card, "")).await, "href", "/attachments/");
    assert_eq!(files.len(), 2);
    for file in files {
        assert_eq!(writer.page(&file).await, long.trim());
    }
}
