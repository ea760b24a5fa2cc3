//! One command for several cards.

use serde_json::json;
use workboard::model::{CardId, HOUR, Status};

use super::channel::{READER, SHOP, Server, WRITER, from};

async fn cards<const N: usize>(server: &Server, status: &str) -> [CardId; N] {
    let mut ids = Vec::new();
    for number in 0..N {
        ids.push(
            server
                .add(json!({ "title": format!("Card {number}"), "status": status }))
                .await,
        );
    }
    ids.try_into().unwrap()
}

#[tokio::test]
async fn a_move_takes_all_of_its_cards_or_none() {
    let server = Server::new();
    let [one, two, parent] = cards(&server, "todo").await;
    let child = server.add(json!({ "title": "Child", "parents": [parent] })).await;
    let (short, before) = (one.short(), server.cards());
    for typed in [
        format!("{short} {child} ready"),
        format!("{short} ffffffff --status ready"),
        format!("{short} {two} raedy"),
    ] {
        assert!(server.ask(&format!("move {typed}")).await.is_refusal(), "{typed}");
        assert_eq!(server.cards(), before);
    }
    let moved = server.ask(&format!("move {short}, #{two} and {one} to ready")).await;
    assert_eq!(
        server.readable(&moved),
        "Moved to ready: 2 cards\ncard#001 Card 0\ncard#002 Card 1"
    );
    assert_eq!([&one, &two].map(|id| server.card(id).status), [Status::Ready; 2]);
}

#[tokio::test]
async fn archiving_by_age_asks_once_and_takes_only_what_it_showed() {
    let (server, writer) = (Server::new(), from(WRITER, SHOP));
    let old: [_; 50] = cards(&server, "done").await;
    let [unfinished] = cards(&server, "todo").await;
    server
        .add(json!({ "title": "Elsewhere", "status": "done", "boardId": "payroll" }))
        .await;
    server.wait(8 * 24 * HOUR);
    cards::<1>(&server, "done").await;
    let asked = server.say(&writer, "archive --older 7d").await;
    assert!(
        asked.text().starts_with("Archive 50 cards in done, on board shop?"),
        "{asked:?}"
    );
    let archived = || {
        Vec::from_iter(
            server
                .cards()
                .into_iter()
                .filter(|card| card.is_archived())
                .map(|card| card.id),
        )
    };
    assert!(
        server
            .press(&from(READER, SHOP), &asked, "Archive 50 cards")
            .await
            .is_refusal()
            && archived().is_empty()
    );

    server.ask(&format!("move {unfinished} done")).await;
    server.wait(8 * 24 * HOUR);
    assert!(
        server
            .press(&writer, &asked, "Archive 50 cards")
            .await
            .text()
            .contains("Archived 50 cards")
    );
    assert_eq!(archived(), old);
    server.ask(&format!("archive {} {} --undo", old[0], old[1])).await;
    assert_eq!(archived().len(), 48);
    for typed in [
        "archive".to_owned(),
        format!("archive {unfinished} --older 1d"),
        "archive --older tomorrow".into(),
    ] {
        assert!(server.ask(&typed).await.is_refusal(), "{typed}");
    }
}

#[tokio::test]
async fn after_can_be_given_twice_and_removed() {
    let server = Server::new();
    let [one, two, three] = cards(&server, "todo").await;
    server
        .ask(&format!("create Child --after {one} --after {two} {three}"))
        .await;
    let child = server.cards().pop().unwrap().id;
    let parents = || server.card(&child).tally.open_parents;
    assert_eq!(parents(), 3);
    server.ask(&format!("edit {child} --not-after {two}")).await;
    assert_eq!((parents(), server.card(&two).tally.children), (2, 0));
    assert!(
        server
            .ask(&format!("edit {child} --not-after {one} {two}"))
            .await
            .is_refusal()
            && parents() == 2
    );
    server.ask(&format!("edit {child} --after none")).await;
    assert_eq!(server.card(&child).tally.entries, [0; 7]);
    assert!(!server.ask(&format!("move {child} ready")).await.is_refusal());
}
