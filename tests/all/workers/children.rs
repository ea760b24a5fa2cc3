//! A worker gains no reach through a card that it makes.

use serde_json::json;

use super::*;
use crate::support::agent::scripted_agent;

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_child_for_an_agent_that_may_do_more_waits_for_a_person() {
    let wb = install("");
    for name in ["boxed", "twin"] {
        wb.configure(&format!("[agents.{name}]\ncommand = [{}]", json!(scripted_agent())));
    }
    wb.add_agent("open", "");
    let child = |agent: &str| json!({ "title": agent, "agentId": agent });
    let steps = [
        format!("call create {}", child("open")),
        format!(
            "call decompose {}",
            json!({ "children": [child("twin"), child("open")] })
        ),
    ];
    run(
        &wb,
        &wb.scripted(&steps.each_ref().map(String::as_str), &["--agent", "boxed"]),
    );
    let statuses = |title: &str| -> Vec<_> {
        let cards = wb.cards().into_iter().filter(|card| card["title"] == title);
        cards
            .map(|card| {
                (
                    card["status"].as_str().unwrap().to_owned(),
                    card["id"].as_str().unwrap().to_owned(),
                )
            })
            .collect()
    };

    assert_holds(
        wb.chat(&["dispatch"]),
        "Agent boxed made this work for open, which may do more than it may.",
    );
    assert_eq!(statuses("twin")[0].0, "done");
    let waiting = statuses("open");
    assert!(
        waiting.len() == 2 && waiting.iter().all(|(status, _)| status == "ready"),
        "{waiting:?}"
    );
    assert_eq!(run(&wb, &waiting[0].1)["status"], "done");

    // A person has started that one, so it is theirs from now on.
    wb.chat(&[&format!("move {} --status ready", waiting[0].1), "dispatch"]);
    assert_eq!(attempts(&wb.card(&waiting[0].1)).len(), 2);
    assert_eq!(wb.card(&waiting[1].1)["status"], "ready");
}
