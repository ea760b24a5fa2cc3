//! A start is remembered until it can happen.

use super::*;

#[tokio::test]
async fn starts_wait_for_a_slot_a_parent_or_a_time_and_nothing_else_starts() {
    let wb = install("", "");
    let first = wb.scripted(&[&wb.gate("go"), "complete Done."], &[]);
    let [normal, dropped, unasked] =
        ["Normal", "Dropped", "Unasked"].map(|title| wb.create(title, &["--status", "ready"]));
    let urgent = wb.create("Urgent", &["--priority", "urgent", "--status", "backlog"]);
    let _server = wb.serve().await;
    assert_holds(wb.chat(&[&format!("start {first}")]), "builder has started");
    let said = wb.chat(&[&format!("start {normal} {dropped}"), &format!("start {urgent}")]);
    assert_holds(&said, "Queued 2 cards");
    assert_holds(&said, "Queued. Agent builder is busy. It starts by itself.");
    assert_holds(
        wb.chat(&[&format!("stop {dropped}")]),
        "out of the queue. It waits in ready.",
    );
    assert_holds(
        wb.chat(&[&format!("create Child --after {normal} --run")]),
        "Queued. Waiting on a parent",
    );
    wb.chat(&[
        &format!("create Idle child --after {first}"),
        "create Later --at in 1h --run",
    ]);
    let (child, later) = (titled(&wb, "Child"), titled(&wb, "Later"));
    let listed = wb.chat(&["list --queued", "status"]);
    assert_holds(&listed, "waits for a slot");
    assert_holds(&listed, "Queued 4 ·");

    wb.open_gate("go");
    wb.reaches(&child, "done").await;
    wb.chat(&[&format!("edit {later} --at in 1s")]);
    wb.reaches(&later, "done").await;
    assert_eq!(started(&wb), [first, urgent, normal, child, later]);
    let left = [dropped, unasked, titled(&wb, "Idle child")].map(|id| wb.card(&id)["status"].take());
    assert_eq!(left, ["ready", "ready", "todo"]);
}

#[tokio::test]
async fn the_queue_outlasts_a_pause_a_restart_and_an_export_but_a_later_conversation_leaves_it_alone() {
    let wb = install("", "");
    let asking = wb.scripted(
        &["if Europe complete Deployed", "if Europe end", "block Which region?"],
        &[],
    );
    let said = wb.chat(&[&format!("start {asking}")]) + &wb.chat(&["pause", &format!("retry {asking} Europe")]);
    assert_holds(said, "Queued. Board default is paused. Use /workboard resume.");
    let export = wb.root().join("export.json");
    std::fs::write(&export, wb.ok(&["export"])).unwrap();
    wb.chat(&["resume"]);
    assert_eq!(wb.card(&asking)["status"], "ready");
    let _server = wb.serve().await;
    wb.reaches(&asking, "done").await;

    let copy = install("", "");
    copy.ok(&["import", export.to_str().unwrap()]);
    let _server = copy.serve().await;
    assert_holds(copy.chat(&["list"]), "board paused");
    copy.chat(&["resume"]);
    copy.reaches(&asking, "done").await;
}

#[test]
fn a_conversation_sees_its_own_starts_through_but_waits_for_no_time() {
    let wb = install("", "require_review = true");
    wb.chat(&[
        "create One --run",
        "create Two --run",
        "create Three --run",
        "create Later --at in 1h --run",
    ]);
    let column = |title| wb.card(&titled(&wb, title))["status"].take();
    assert_eq!(
        ["One", "Two", "Three", "Later"].map(column),
        ["review", "review", "review", "scheduled"]
    );
}

#[test]
fn a_move_or_a_stop_takes_a_card_out_for_good_even_with_auto() {
    let wb = install("auto = true", "");
    wb.chat(&["pause", "create Moved --run", "create Stopped --run"]);
    let said = wb.chat(&[
        &format!("move {} todo", titled(&wb, "Moved")),
        &format!("stop {}", titled(&wb, "Stopped")),
        "resume",
    ]);
    assert_holds(&said, "That took 1 card out of the queue.");
    assert_holds(&said, "It waits in backlog.");
    assert_eq!(started(&wb), [""; 0]);
}

#[test]
fn several_cards_start_together_or_not_at_all() {
    let wb = install("", "slots = 2");
    let [one, two] = ["One", "Two"].map(|title| wb.create(title, &[]));
    let (ghosts, done) = (
        wb.create("Ghost's", &["--agent", "ghost"]),
        wb.create("Done", &["--status", "done"]),
    );
    let said = wb.chat(&[&format!("start {one} {ghosts}"), &format!("start {one} {done}")]);
    assert_holds(
        &said,
        &format!("Nothing was started. {}: No agent named ghost", &ghosts[..8]),
    );
    assert_holds(&said, "is in the done column");
    assert_eq!(wb.card(&one)["status"], "todo");
    assert_holds(
        wb.chat(&[&format!("start {one}, {two} and {ghosts} --agent Builder")]),
        "Started 2 cards",
    );
    assert_eq!([one, two, ghosts].map(|id| wb.card(&id)["status"].take()), ["done"; 3]);
}

#[test]
fn a_slip_in_a_name_is_questioned_and_letter_case_is_no_slip() {
    let wb = install("default_agent = 'Builder'", "");
    wb.add_agent("other", "");
    wb.create("Basket", &["--board", "shop"]);
    let said = wb.chat(&[
        "create A --board shpo",
        "pause --board shpo",
        "create B --agent bulider --run",
    ]);
    assert_holds(
        &said,
        "There is no board named shpo. Did you mean shop? If you do mean shpo, add --yes.",
    );
    assert_holds(&said, "There is no agent named bulider. Did you mean builder?");
    assert_eq!(wb.cards().len(), 1);
    let said = wb.chat(&[
        "create A --board shpo --yes",
        "create B --board shpo",
        "create C --board payroll",
    ]);
    assert_eq!(said.matches("so this card begins one").count(), 2);
    assert_holds(wb.chat(&["create D --run"]), "builder has started");
    assert_eq!(wb.cards().len(), 5);
}

#[tokio::test]
async fn a_report_is_kept_when_a_parent_is_reopened_under_its_worker() {
    let wb = install("", "");
    let parent = wb.create("Parent", &["--status", "done"]);
    let notes = format!("note waiting\n{}\ncomplete All of it works.", wb.gate("go"));
    let _server = wb.serve().await;
    let child = wb.create("Child", &["--notes", &notes]);
    wb.chat(&[&format!("edit {child} --after {parent}"), &format!("start {child}")]);
    wb.recorded("waiting", &child).await;
    wb.chat(&[&format!("retry {parent}")]);
    wb.open_gate("go");
    let child = wb.reaches(&child, "review").await;
    assert_eq!(endings(&child), ["submitted"]);
    assert_eq!(child["metadata"]["automation"]["summary"], "All of it works.");
}

#[tokio::test(flavor = "multi_thread")]
async fn auto_cannot_come_between_a_card_and_its_start() {
    let team = team("auto = true\nmax_running = 6", "slots = 6").await;
    let (ada, _server) = (team.discord.user("ada"), team.serve().await);
    for _ in 0..6 {
        let said = ada.slash("create", &[("title", "Go"), ("run", "true")]).await;
        assert_holds(said.text(), "has started on it");
    }
}

#[tokio::test]
async fn a_move_says_what_it_stopped_and_an_archive_that_takes_nothing_is_refused() {
    let wb = install("", "");
    let (running, queued) = (wb.scripted(&[&wb.gate("go")], &[]), wb.scripted(&[], &[]));
    let _server = wb.serve().await;
    let said = wb.chat(&[
        &format!("start {running} {queued}"),
        &format!("move {running} {queued} done"),
    ]);
    assert_holds(said, "That took 1 card out of the queue.\nThat stops 1 worker.");
    assert_holds(wb.chat(&["archive --status done --yes"]), "Archived 2 cards");
    assert_holds(wb.chat(&["archive --status done --yes"]), "so nothing was archived");
    assert_holds(wb.chat(&["archive --status ready"]), "No card is in ready.");
}

#[test]
fn two_questions_are_not_called_failures() {
    let wb = install("", "");
    let card = wb.scripted(&["block Which region?"], &[]);
    wb.chat(&[&format!("start {card}")]);
    wb.chat(&[&format!("retry {card} Any")]);
    assert_holds(wb.chat(&[&format!("show {card}")]), "Keeps getting blocked");
    assert_eq!(wb.card(&card)["metadata"]["failureCount"], 2);
}
