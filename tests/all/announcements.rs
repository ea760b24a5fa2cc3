//! `workboard chat` prints notices and workers' requests.

use crate::support::install::Install;

#[test]
fn piped_chat_prints_a_workers_result_with_its_last_facts_before_it_exits() {
    let install = Install::new();
    install.add_agent("builder", "");
    let card = install.scripted(&["complete All finished", "cost 0.4"], &[]);

    let printed = install.chat(&[&format!("start {card}")]);
    assert!(
        printed.contains("Done: Scripted") && printed.contains("> All finished"),
        "{printed}"
    );
    assert!(printed.contains("$0.40"), "{printed}");
}

#[test]
fn a_change_made_in_the_terminal_is_not_announced_to_it() {
    let install = Install::new();
    let card = install.create("Mine", &[]);
    assert!(
        !install
            .chat(&[&format!("move {card} --status done"), "list"])
            .contains("Done: Mine")
    );
}

#[tokio::test]
async fn a_request_is_allowed_by_typing_and_denied_when_nobody_is_left_to_ask() {
    let install = Install::new();
    install.add_agent("builder", "");
    let card = install.scripted(&["ask make deploy", "note first", "ask make clean", "note second"], &[]);
    let mut chat = install.spawn(&["chat"]);

    chat.type_line(&format!("start {card}")).await;
    chat.printed("make deploy").await;
    chat.type_line("allow").await;
    chat.printed("make clean").await;
    assert_eq!(chat.exit().await, Some(0));
    assert!(
        install
            .recorded("first", &card)
            .await
            .to_string()
            .contains("allow_once")
    );
    assert!(install.recorded("second", &card).await.to_string().contains("reject"));
}
