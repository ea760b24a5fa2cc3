//! What someone reads after a day away.

use serde_json::json;
use workboard::board;
use workboard::model::HOUR;
use workboard::store::WriteTx;

use super::channel::{OWNER, READER, SHOP, Server, WRITER, from, params};

fn titles(text: &str) -> Vec<&str> {
    text.split_whitespace().filter(|word| word.starts_with("T-")).collect()
}

#[tokio::test]
async fn rows_say_why_and_since_when_and_what_was_finished_last_comes_first() {
    let server = Server::new();
    let add = async |title: &str, more: &str| server.add(json!({ "title": title, "priority": more })).await;
    let (old, urgent, new) = (
        add("Old", "normal").await,
        add("Urgent", "urgent").await,
        add("New", "low").await,
    );
    let (asking, failing) = (add("Asking", "normal").await, add("Failing", "normal").await);
    server.ask(&format!("move {old} done")).await;
    server.wait(72 * HOUR);
    server.ask(&format!("move {urgent} done")).await;
    server
        .write(move |tx| {
            board::protocol_violation(tx, &failing, params(json!({ "detail": "It ran out of memory." })))?;
            board::claim(tx, &asking, params(json!({ "ownerId": "bot" })))
        })
        .await;
    let (asking, bot) = (
        server.cards()[3].id.clone(),
        server.store.gate(Default::default()).system().as_agent("bot", None),
    );
    let ask = move |tx: &WriteTx| board::block(tx, &asking, params(json!({ "reason": "Which region?" })));
    server.store.write(&bot, ask).await.unwrap();
    server.wait(3 * HOUR);
    server.ask(&format!("move {new} done")).await;
    server.wait(HOUR / 2);
    let mut said = Vec::new();
    for command in ["list", "list Done", "list done --search e", "status --since 24h"] {
        said.push(format!("> {command}\n{}", server.readable(&server.ask(command).await)));
    }
    insta::assert_snapshot!(said.join("\n\n"));
}

#[tokio::test]
async fn mine_is_what_i_made_or_follow_within_the_other_filters() {
    let server = Server::new();
    let (ada, bo, cy) = (from(OWNER, SHOP), from(WRITER, SHOP), from(READER, SHOP));
    server.say(&ada, "create T-ada --labels ui").await;
    server.say(&bo, "create T-bo --labels ui --agent outsider").await;
    server.say(&bo, "create T-later basket").await;
    let adas = server.cards()[0].id.clone();
    server.say(&bo, &format!("follow {adas}")).await;
    server.say(&ada, &format!("move {adas} done")).await;
    for (sender, typed, expected) in [
        (&bo, "--mine", &["T-bo", "T-later", "T-ada"][..]),
        (&bo, "done --mine", &["T-ada"]),
        (&bo, "--mine --label ui", &["T-bo", "T-ada"]),
        (&bo, "--mine --agent outsider", &["T-bo"]),
        (&bo, "basket --mine", &["T-later"]),
        (&ada, "--mine", &["T-ada"]),
        (&cy, "--mine", &[]),
    ] {
        assert_eq!(
            titles(&server.say(sender, &format!("list {typed}")).await.text()),
            expected,
            "{typed}"
        );
    }
    for sender in [&ada, &bo] {
        server.say(sender, &format!("unfollow {adas}")).await;
    }
    assert_eq!(titles(&server.say(&bo, "list done --mine").await.text()), [""; 0]);
    assert_eq!(titles(&server.say(&ada, "list done --mine").await.text()), ["T-ada"]);
}

#[tokio::test]
async fn diagnostics_puts_stuck_cards_first_and_pages_through_the_rest() {
    let (server, reader) = (Server::new(), from(READER, SHOP));
    server
        .add(json!({ "title": "T-failing", "metadata": { "failureCount": 2 } }))
        .await;
    for number in 0..12 {
        server
            .add(json!({ "title": format!("T-{number}"), "status": "done" }))
            .await;
    }
    let first = server.say(&reader, "diagnostics").await;
    assert!(first.text().starts_with("Stuck\n") && first.text().contains("13 cards to look at"));
    assert_eq!(titles(&first.text())[..2], ["T-failing", "T-11"]);
    let second = server.press(&reader, &first, "Next").await;
    assert_eq!(
        (titles(&second.text()), second.labels()),
        (vec!["T-2", "T-1", "T-0"], vec!["Previous"])
    );
    assert_eq!(server.press(&reader, &second, "Previous").await.text(), first.text());
}
