//! A clean restart costs nothing, and a crash costs one press.

use super::*;

/// Two cards whose workers wait at the gate `go`.
async fn at_work(wb: &Install) -> [String; 2] {
    let cards = [(); 2].map(|()| wb.scripted(&["note waiting", &wb.gate("go"), "complete Done."], &[]));
    wb.ok(&["dispatch"]);
    for card in &cards {
        wb.recorded("waiting", card).await;
    }
    cards
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_clean_restart_work_goes_on_unasked_and_uses_up_no_start() {
    let team = team("daily_starts = 2", "slots = 2").await;
    let (wb, mut server) = (&team.install, team.serve().await);
    let cards = at_work(wb).await;
    assert_eq!(server.terminate().await, Some(0));
    wb.open_gate("go");
    let _server = team.serve().await;
    for card in &cards {
        assert_eq!(endings(&wb.reaches(card, "done").await), ["interrupted", "completed"]);
    }
    notice(&team, "Done").await;
    assert_eq!(notices(&team, "nterrupted").len(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_crash_one_notice_retries_all() {
    let team = team("", "slots = 2").await;
    let (wb, mut server) = (&team.install, team.serve().await);
    let cards = at_work(wb).await;
    server.kill().await;
    let _server = team.serve().await;
    let told = notice(&team, "Interrupted: 2 cards").await;
    assert_holds(wb.chat(&["list blocked"]), "was cut short by a restart");
    wb.open_gate("go");
    team.discord.user("cy").press(&told, "Retry all").await;
    assert_eq!(wb.card(&cards[0])["status"], "blocked", "a reader may not");
    team.discord.user("ada").press(&told, "Retry all").await;
    for card in &cards {
        assert_eq!(endings(&wb.reaches(card, "done").await), ["interrupted", "completed"]);
    }
    assert_holds(
        team.discord.user("ada").press(&told, "Retry all").await.text(),
        "dealt with already",
    );
    assert_eq!(notices(&team, "Stopped").len(), 0);
}

#[tokio::test]
async fn a_check_from_before_a_restart_holds_up_no_other_card() {
    let wb = install("", "slots = 3");
    crate::support::git::checkout(&wb.root().join("shop"), &[("README", "Shop")]);
    wb.configure("[boards.default]\nworkspace = 'shop'\ncheck = 'test ! -e slow || sleep 100'");
    let checked = wb.scripted(&["run touch slow", "complete Done."], &[]);
    let working = wb.scripted(&["note waiting", &wb.gate("go"), "complete Done."], &[]);
    let mut server = wb.serve().await;
    wb.ok(&["dispatch"]);
    wb.recorded("waiting", &working).await;
    let is_checking = || last_attempt(&wb.card(&checked))["phase"] == "checking";
    eventually("the check runs", || is_checking().then_some(())).await;
    server.terminate().await;
    wb.open_gate("go");
    let mut server = wb.serve().await;
    wb.reaches(&working, "done").await;
    assert!(is_checking());
    server.terminate().await;
}

#[tokio::test]
async fn work_that_was_exported_while_it_ran_fills_no_slot_and_is_blocked_by_resume() {
    let wb = install("", "slots = 2");
    let _server = wb.serve().await;
    let cards = at_work(&wb).await;
    let export = wb.root().join("export.json");
    std::fs::write(&export, wb.ok(&["export"])).unwrap();
    wb.open_gate("go");

    let copy = install("", "slots = 2");
    copy.ok(&["import", export.to_str().unwrap()]);
    assert_eq!(copy.card(&cards[0])["status"], "running");
    assert_holds(copy.chat(&["status"]), "0 of 2 slots in use");
    assert_holds(copy.chat(&["resume"]), "their workers did not come with the import");
    assert_eq!(copy.card(&cards[1])["status"], "blocked");
    copy.chat(&[&format!("retry {}", cards[0])]);
    assert_eq!(endings(&copy.card(&cards[0])), ["interrupted", "completed"]);
}
