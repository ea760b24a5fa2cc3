//! Queued work that cannot start says so, wherever a person looks.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn cards_behind_an_archived_parent_are_told_of_once_and_go_on_without_it() {
    let team = team("", "").await;
    let (wb, _server) = (&team.install, team.serve().await);
    let parent = wb.create("Parent", &[]);
    let queue = |title| format!("create {title} --after {parent} --run");
    wb.chat(&[&queue("One"), &queue("Two"), &format!("archive {parent}")]);
    let cause = format!("Waiting on {}, which was archived unfinished.", &parent[..8]);
    assert_holds(notice(&team, "Queued work cannot start").await.text(), &cause);
    let one = titled(wb, "One");
    for command in [
        "diagnostics",
        "status --since 1h",
        &format!("show {one}"),
        &format!("start {one}"),
    ] {
        let said = wb.chat(&[command]);
        assert_holds(&said, &cause);
        for untrue in ["No card is stuck", "nothing needs a person", "by itself"] {
            assert!(!said.contains(untrue), "{said}");
        }
    }
    wb.chat(&[&format!("edit {one} --not-after {parent}")]);
    notice(&team, "Done: One").await;
    assert_eq!(notices(&team, "cannot start").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn cards_whose_agent_has_left_the_config_are_told_of_once() {
    let team = team("", "").await;
    let wb = &team.install;
    team.serve().await.terminate().await;
    let config = std::fs::read_to_string(wb.config()).unwrap();
    wb.add_agent("codex", "");
    wb.chat(&[
        "create Later --agent codex --at in 1h --run",
        "create Sweep --agent codex --every 6h",
    ]);
    std::fs::write(wb.config(), config).unwrap();
    let _server = team.serve().await;
    let cause = "No agent named codex is configured";
    assert_holds(notice(&team, "Queued work cannot start").await.text(), cause);
    assert_holds(wb.chat(&["diagnostics"]), cause);
    assert_eq!(wb.chat(&["list"]).matches("no agent takes it").count(), 2);
    assert_holds(
        wb.chat(&["create Ghost --agent codex --every 6h --yes"]),
        "Nothing was created",
    );
    wb.chat(&["create Fine --run"]);
    notice(&team, "Done: Fine").await;
    assert_eq!((wb.cards().len(), notices(&team, "cannot start").len()), (3, 1));
}

#[test]
fn catching_up_says_what_holds_the_queue_and_a_dispatch_asks_for_no_other() {
    let wb = install("", "");
    let said = wb.chat(&["create Sweep --every 6h", "status --since 1h", "dispatch"]);
    assert_holds(&said, "nothing needs a person");
    assert_holds(&said, "Scheduled for later. A queued card needs no dispatch.");
    wb.chat(&["pause", "create Waits --run"]);
    let said = wb.chat(&["status --since 1h"]);
    assert_holds(&said, "Queued: 2 cards\nBoard default is paused.");
    assert!(!said.contains("nothing needs a person"), "{said}");
    assert_holds(wb.chat(&["list queued"]), "2 cards · all boards · queued");
}

#[test]
fn an_archived_board_promises_no_start() {
    let wb = install("", "");
    wb.chat(&["create Sweep --every 6h"]);
    let mut export: Value = serde_json::from_str(&wb.ok(&["export"])).unwrap();
    export["boards"] = json!([{ "id": "default", "createdAt": 1, "updatedAt": 2, "archivedAt": 2 }]);
    let file = wb.root().join("archived.json");
    std::fs::write(&file, export.to_string()).unwrap();
    wb.ok(&["import", file.to_str().unwrap()]);
    let listed = wb.chat(&["list"]);
    assert!(
        listed.contains("board archived") && !listed.contains("starts"),
        "{listed}"
    );
    assert_holds(wb.chat(&["status"]), "Board default is archived.");
}
