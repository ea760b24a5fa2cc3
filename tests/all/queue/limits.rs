//! Usage limits and outages are waited out, and a cap that stops work says so.

use std::fs;

use super::*;

/// Steps that do whatever [`provider_says`] was last given, and then complete.
fn at_the_provider(wb: &Install) -> [String; 3] {
    [
        format!("run cat {}", wb.root().join("provider").display()),
        "$out".into(),
        "complete Done.".into(),
    ]
}

fn provider_says(wb: &Install, step: &str) {
    fs::write(wb.root().join("provider"), step).unwrap();
}

fn eight_cards(wb: &Install) -> [String; 8] {
    [(); 8].map(|()| wb.scripted(&at_the_provider(wb).each_ref().map(String::as_str), &[]))
}

#[tokio::test(flavor = "multi_thread")]
async fn at_a_usage_limit_there_is_one_notice_and_the_card_is_first_after_resume() {
    let team = team("auto = true", "").await;
    let (wb, cards) = (&team.install, eight_cards(&team.install));
    provider_says(wb, r#"refuse -32003 {"resetsAt": "2099-01-01T00:00:00Z"}"#);
    let mut server = team.serve().await;
    assert_holds(
        notice(&team, "An agent rests").await.text(),
        "Its usage limit is reached",
    );
    no_workers(wb).await;
    let limited = wb.card(&cards[0]);
    assert_eq!(
        (endings(&limited), &limited["metadata"]["failureCount"]),
        (vec!["limited"], &Value::Null)
    );
    assert!(wb.cards().iter().all(|card| card["status"] == "ready"));

    server.terminate().await;
    let _server = team.serve().await;
    let urgent = wb.create("Urgent", &["--priority", "urgent"]);
    assert_holds(wb.chat(&[&format!("start {urgent}")]), "Queued. Agent builder rests");
    let status = wb.chat(&["status"]);
    assert_holds(&status, "Agent builder rests, and goes on 20");
    assert_holds(&status, "Starts 0 of 100");
    provider_says(wb, "say Welcome back");
    assert_holds(wb.chat(&["resume"]), "No longer resting: builder.");
    wb.reaches(&cards[7], "done").await;
    assert_eq!(started(wb)[..3], [cards[0].clone(), cards[0].clone(), urgent]);
    assert_eq!(notices(&team, "An agent rests").len(), 1);
}

#[tokio::test]
async fn a_dispatched_card_goes_on_by_itself_at_the_reset_time() {
    let wb = install("", "");
    let cards = eight_cards(&wb);
    let _server = wb.serve().await;
    let reset = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(6);
    provider_says(
        &wb,
        &format!("refuse -32003 {}", json!({ "resetsAt": reset.to_string() })),
    );
    wb.ok(&["dispatch"]);
    eventually("the limit is met", || {
        endings(&wb.card(&cards[0])).contains(&"limited").then_some(())
    })
    .await;
    provider_says(&wb, "say Welcome back");
    let card = wb.reaches(&cards[0], "done").await;
    assert!(last_attempt(&card)["startedAt"].as_i64() >= Some(reset.as_millisecond()));
    assert_eq!(started(&wb).len(), 2);
}

#[tokio::test]
async fn a_throttle_fails_nothing_until_one_card_has_met_it_twelve_times() {
    let wb = install("", "");
    let [card, ..] = eight_cards(&wb);
    provider_says(&wb, r#"refuse -32603 {"errorKind": "server_error"}"#);
    let _server = wb.serve().await;
    wb.chat(&[&format!("start {card}")]);
    for tries in 1..12 {
        eventually("it is refused", || {
            (endings(&wb.card(&card)) == vec!["limited"; tries]).then_some(())
        })
        .await;
        assert_holds(wb.chat(&["resume"]), "No longer resting");
    }
    let card = wb.reaches(&card, "blocked").await;
    assert_holds(&last_attempt(&card)["error"], "refused this card 12 times in a row");
}

#[tokio::test(flavor = "multi_thread")]
async fn tokens_are_priced_from_the_config_and_the_cap_that_they_reach_is_announced_once() {
    let team = team(
        "auto = true\ndaily_spend_usd = 1.0",
        "price = { input = 500, output = 1500 }",
    )
    .await;
    let wb = &team.install;
    let cards = [(); 4].map(|()| wb.scripted(&["complete Done."], &[]));
    let mut server = team.serve().await;
    assert_holds(notice(&team, "A daily cap stops work").await.text(), "$1.00");
    assert_eq!(last_attempt(&wb.card(&cards[0]))["costUsd"], 0.6);
    assert_eq!(started(wb), cards[..2]);
    server.terminate().await;
    let _server = team.serve().await;
    wb.chat(&[&format!("start {}", cards[3]), &format!("move {} blocked", cards[2])]);
    notice(&team, "Blocked").await;
    assert_eq!(notices(&team, "A daily cap stops work").len(), 1);
}

#[test]
fn doctor_asks_for_the_price_of_an_agent_that_the_cap_cannot_cover() {
    for (price, is_asked) in [("", true), ("price = { input = 1, output = 2 }", false)] {
        let wb = install("daily_spend_usd = 5.0", price);
        wb.chat(&["create Work --run"]);
        assert_eq!(wb.run(&["doctor"]).stdout.contains("Give it a price"), is_asked);
    }
}

#[test]
fn a_card_and_the_week_each_show_what_all_the_attempts_cost() {
    let wb = install("", "");
    let card = wb.scripted(&["if Quietly end", "cost 0.75", "block Which region?"], &[]);
    for command in [
        format!("start {card}"),
        format!("retry {card}"),
        format!("retry {card} Quietly"),
    ] {
        wb.chat(&[&command]);
    }
    assert_holds(wb.chat(&[&format!("show {card}")]), "Cost $1.50 for 2 of 3 attempts");
    assert_holds(
        wb.chat(&["status --since 7d"]),
        "builder · 3 starts · $1.50, and 1 run of unknown cost",
    );
}
