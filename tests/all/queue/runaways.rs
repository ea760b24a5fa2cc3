//! What workers do cannot keep the agents busy without end.

use super::*;
use crate::support::agent::scripted_agent;

#[test]
fn a_worker_that_gives_its_card_back_by_any_route_blocks_it() {
    let wb = install("auto = true", "");
    let routes = [
        "call release {}",
        r#"call release {"status": "todo"}"#,
        r#"call move {"status": "ready"}"#,
    ];
    let cards = routes.map(|step| wb.scripted(&[step], &[]));
    assert_holds(wb.chat(&["dispatch"]), "The worker gave the card back unfinished");
    for card in cards.map(|id| wb.card(&id)) {
        assert_eq!((&card["status"], endings(&card)), (&json!("blocked"), vec!["released"]));
        assert_eq!(card["metadata"]["failureCount"], 1);
    }
}

#[test]
fn workers_make_at_most_a_hundred_cards_beneath_a_persons_and_none_outranks_it() {
    let wb = install("", "");
    // Each worker makes twenty cards whose workers do the same.
    let step = wb.root().join("step");
    let notes = format!("run cat {}\n$out\nnote made", step.display());
    let children = vec![json!({ "title": "More", "priority": "urgent", "notes": notes }); 20];
    std::fs::write(step, format!("call decompose {}", json!({ "children": children }))).unwrap();
    let mut next = wb.scripted(&[&notes], &["--priority", "low"]);
    for _ in 0..6 {
        wb.chat(&[&format!("start {next}")]);
        let is_child = |card: &Value| card["metadata"]["automation"]["createdByCardId"] == next;
        next = wb
            .cards()
            .into_iter()
            .find(is_child)
            .map_or(next.clone(), |card| card["id"].as_str().unwrap().into());
    }
    let made = wb.records("made");
    assert!(made[..5].iter().all(|record| record["out"] == "ok"));
    assert_holds(&made[5]["out"], "Workers have made 100 cards beneath");
    let cards = wb.cards();
    assert!(cards.len() == 101 && cards.iter().all(|card| card["priority"] == "low"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs bubblewrap"]
async fn children_that_wait_for_a_person_are_announced_once_and_start_when_one_asks() {
    let team = team("auto = true", "").await;
    let wb = &team.install;
    wb.configure(&format!("[agents.boxed]\ncommand = [{}]", json!(scripted_agent())));
    let children = ["One", "Two"].map(|title| json!({ "title": title, "agentId": "builder" }));
    wb.scripted(
        &[&format!("call decompose {}", json!({ "children": children }))],
        &["--agent", "boxed"],
    );
    let _server = team.serve().await;
    let told = notice(&team, "Needs a person to start it").await;
    wb.chat(&["pause"]);
    team.discord.user("ada").press(&told, "Start").await;
    wb.chat(&["resume"]);
    notice(&team, "Done: One").await;
    assert_eq!(wb.card(&titled(wb, "Two"))["status"], "ready");
    assert_eq!(notices(&team, "Needs a person to start it").len(), 1);
}
