//! A plan comes to review with its steps, which start in order once it is approved.

use super::*;
use crate::support::git::checkout;

fn decompose(steps: &Value) -> String {
    format!("call decompose {}", json!({ "children": steps }))
}

#[tokio::test(flavor = "multi_thread")]
async fn steps_wait_for_approval_then_run_in_order_and_ping_the_plans_people() {
    let team = team("auto = true", "slots = 3").await;
    let (wb, ada, _server) = (&team.install, team.discord.user("ada"), team.serve().await);
    let draft = decompose(&json!([{ "title": "Everything" }]));
    let schema = format!("{}\ncomplete Done.", wb.gate("go"));
    let steps = json!([{ "title": "Schema", "notes": schema }, { "title": "API", "after": [0] }, { "title": "Docs" }]);
    let notes = format!("if Split {}\nif Split end\n{draft}", decompose(&steps));
    ada.slash("create", &[("title", "Coupons"), ("plan", "true"), ("notes", &notes)])
        .await;
    let (plan, first) = (titled(wb, "Coupons"), notice(&team, "Everything").await);
    assert_holds(
        &wb.recorded("prompt", &plan).await["prompt"],
        "This card asks for a plan",
    );
    let dropped = titled(wb, "Everything");

    team.discord.user("cy").slash("follow", &[("card", &plan)]).await;
    ada.submit(&ada.press(&first, "Request changes").await, &["Split it up"])
        .await;
    let second = notice(&team, "Schema").await;
    assert_holds(second.text(), "API · builder · after 1");
    assert!(!second.text().contains("Everything") && wb.card(&dropped)["metadata"]["archivedAt"].is_number());
    assert_eq!(started(wb), [plan.clone(), plan.clone()]);

    assert_holds(ada.press(&second, "Approve").await.text(), "Its steps are queued");
    let api = titled(wb, "API");
    wb.reaches(&titled(wb, "Docs"), "done").await;
    assert_eq!(wb.card(&api)["status"], "todo");
    wb.open_gate("go");
    let done = notice(&team, "Done: API").await.text();
    assert!(
        ["ada", "cy"]
            .iter()
            .all(|name| done.contains(&format!("<@{}>", id_of(name)))),
        "{done}"
    );
    assert!(!started(wb).contains(&dropped));
}

#[test]
fn on_a_board_that_lands_the_steps_are_queued_when_the_plan_is_done() {
    let wb = install("", "");
    checkout(&wb.root().join("shop"), &[("README", "Shop")]);
    wb.configure("[boards.default]\nworkspace = 'shop'\nland = 'merge'");
    let steps = decompose(&json!([{ "title": "Schema" }, { "title": "API", "after": [0] }]));
    wb.chat(&[&format!("create Coupons --plan --notes {steps}")]);
    let plan = titled(&wb, "Coupons");
    assert_holds(wb.chat(&[&format!("show {plan}")]), "Steps\n1. ");
    assert_holds(
        wb.chat(&[&format!("approve {plan}")]),
        "Its steps are queued as soon as",
    );
    let column = |title| wb.card(&titled(&wb, title))["status"].take();
    assert_eq!(["Coupons", "Schema", "API"].map(column), ["done", "review", "todo"]);
    assert!(wb.card(&titled(&wb, "API"))["metadata"]["queued"].is_object());
}

#[test]
fn a_step_can_wait_only_for_an_earlier_one() {
    let wb = install("", "");
    let steps = decompose(&json!([{ "title": "Schema", "after": [1] }, { "title": "API" }]));
    wb.chat(&[&format!("start {}", wb.scripted(&[&steps, "note said"], &[]))]);
    assert_holds(
        &wb.records("said")[0]["out"],
        "children[0]: after: 1 is not the index of an earlier child",
    );
    assert_eq!(wb.cards().len(), 1);
}

/// A plan in review with these steps.
fn planned(wb: &Install, steps: &Value) -> String {
    wb.chat(&[&format!("create Plan --plan --notes {}", decompose(steps))]);
    titled(wb, "Plan")
}

fn column(wb: &Install, title: &str) -> Value {
    wb.card(&titled(wb, title))["status"].take()
}

#[test]
fn approval_leaves_a_parked_step_and_takes_one_whose_order_was_cleared() {
    let wb = install("", "");
    let steps = json!([{ "title": "Parked" }, { "title": "Behind", "after": [0] }, { "title": "Free", "after": [0] }]);
    let (plan, parked, free) = (planned(&wb, &steps), titled(&wb, "Parked"), titled(&wb, "Free"));
    assert_holds(
        wb.chat(&[&format!("edit {free} --not-after {plan}")]),
        "is a step of plan",
    );
    wb.chat(&[&format!("move {parked} backlog"), &format!("edit {free} --after none")]);
    let said = wb.chat(&[&format!("approve {plan}")]);
    assert_holds(&said, &format!("1 step left in backlog\n{} Parked", &parked[..8]));
    assert_holds(&said, "waits until that one is done");
    assert_eq!(
        ["Parked", "Behind", "Free"].map(|title| column(&wb, title)),
        ["backlog", "todo", "done"]
    );
}

#[test]
fn auto_starts_no_step_of_a_plan_that_was_moved_to_done() {
    let wb = install("auto = true", "");
    let plan = planned(&wb, &json!([{ "title": "Step" }]));
    assert_holds(
        wb.chat(&[&format!("move {plan} done")]),
        "leaves 1 unfinished step in backlog",
    );
    assert_eq!((column(&wb, "Step"), started(&wb)), (json!("backlog"), vec![plan]));
}

#[tokio::test]
async fn stopping_an_approved_plan_stops_its_steps() {
    let wb = install("", "");
    let plan = planned(
        &wb,
        &json!([{ "title": "First", "notes": wb.gate("go") }, { "title": "Second" }]),
    );
    let _server = wb.serve().await;
    wb.chat(&[&format!("approve {plan}")]);
    wb.reaches(&titled(&wb, "First"), "running").await;
    assert_holds(
        wb.chat(&[&format!("archive {plan}")]),
        "leaves 2 unfinished steps, and that work goes on",
    );
    assert_holds(wb.chat(&[&format!("stop {plan}")]), "Stopped 2 steps");
    no_workers(&wb).await;
    assert_eq!(
        ["First", "Second"].map(|title| column(&wb, title)),
        ["blocked", "ready"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_step_that_is_split_offers_its_parts_and_later_steps_wait_for_them() {
    let team = team("", "").await;
    let (wb, ada) = (&team.install, team.discord.user("ada"));
    let big = json!({ "title": "Big", "notes": decompose(&json!([{ "title": "Part" }])) });
    let plan = planned(wb, &json!([big, { "title": "Last", "after": [0] }]));
    let _server = team.serve().await;
    wb.chat(&[&format!("approve {plan}")]);
    let told = notice(&team, "Done: Big").await;
    assert_holds(told.text(), "It made 1 card, not started yet");
    ada.press(&told, "Start").await;
    notice(&team, "Done: Last").await;
    assert_eq!(
        started(wb),
        ["Plan", "Big", "Part", "Last"].map(|title| titled(wb, title))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_plan_has_at_most_twenty_steps_however_they_are_made() {
    let team = team("", "").await;
    let (wb, ada, _server) = (&team.install, team.discord.user("ada"), team.serve().await);
    let notes = "call create {\"title\":\"Step\"}\n".repeat(21) + "note said";
    ada.slash("create", &[("title", "Plan"), ("plan", "true"), ("notes", &notes)])
        .await;
    assert_holds(
        &wb.recorded("said", &titled(wb, "Plan")).await["out"],
        "at most 20 steps",
    );
    assert_eq!(wb.cards().len(), 21);
}
