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
    wb.chat(&[&format!("approve {plan}")]);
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
