//! The board's check, on the commit that an attempt leaves.

use serde_json::json;

use super::*;

#[test]
fn a_failure_goes_back_to_the_agent_with_its_output_and_nothing_that_it_wrote_is_committed() {
    let check = "echo junk | tee report >> readme; test -e fixed || { printf 'cart \\033[31mtotal\\033[0m wrong' >&2; exit 1; }";
    let shop = Shop::new(&format!("check = {}", json!(check)));
    let card = shop
        .wb
        .scripted(&["run touch first", "if total run touch fixed", "complete Done."], &[]);
    let told = shop.say("start", &card);

    assert_eq!(shop.endings(&card), ["returned", "completed"]);
    assert_holds(shop.last_prompt(), "cart total wrong");
    let attempt = shop.attempt(&card);
    assert_eq!(
        attempt["check"],
        json!({ "command": check, "commit": attempt["headCommit"], "result": "passed" })
    );
    assert_eq!(attempt["changes"], "2 files changed");
    assert_holds(
        told,
        &format!("on {:.7} in the card's folder", attempt["headCommit"].as_str().unwrap()),
    );
}

#[test]
fn an_agents_word_passes_no_check_and_a_person_renews_the_retries() {
    let shop = Shop::new("check = 'echo 3 failed; exit 1'\ncheck_retries = 1");
    let proof = r#"call complete {"summary": "All pass", "proof": {"status": "passed"}}"#;
    let card = shop.wb.scripted(&[proof], &[]);
    let told = shop.say("start", &card);
    assert_eq!(told.matches("❌ Check failed").count(), 1, "{told}");
    assert_holds(
        shop.say("show", &card),
        "Check failed with exit code 1: we ran echo 3 failed; exit 1",
    );
    shop.say("retry", &card);
    assert_eq!(
        shop.endings(&card),
        ["returned", "check_failed", "returned", "check_failed"]
    );
    assert_eq!(shop.status(&card), "blocked");
}

#[test]
fn a_check_that_hangs_is_ended_at_its_time_limit() {
    let shop = Shop::new("check = 'sleep 600'\ntimeout_seconds = 1\ncheck_retries = 0");
    let card = shop.work("true");
    assert_holds(&shop.attempt(&card)["error"], "timed out after 1s");
}

#[test]
fn a_question_is_not_checked() {
    let shop = Shop::new("check = 'false'");
    let card = shop.wb.scripted(&["block Which region?"], &[]);
    shop.say("start", &card);
    assert_eq!(
        (shop.endings(&card), shop.attempt(&card)["check"].take()),
        (vec!["asked".into()], Value::Null)
    );
}

#[test]
fn the_check_gets_none_of_the_agents_variables() {
    let mut wb = Install::new();
    wb.set_env("SHOP_KEY", "decoy-passed-in");
    let shop = Shop::in_install(wb, "check = 'test -z \"$SHOP_KEY\"'", "env = ['SHOP_KEY']");
    assert_eq!(shop.status(&shop.work("true")), "done");
}

fn shop_with_held_check() -> (Shop, PathBuf) {
    let wb = Install::new();
    let hold = wb.root().join("hold");
    fs::write(&hold, "").unwrap();
    (
        Shop::in_install(
            wb,
            &format!("check = 'test ! -e junk && touch junk && {{ {}; }}'", held_by(&hold)),
            "",
        ),
        hold,
    )
}

#[tokio::test]
async fn a_check_that_a_crash_cut_short_is_run_again_on_a_clean_tree() {
    let (shop, hold) = shop_with_held_check();
    let (mut server, card) = (shop.wb.serve().await, shop.card("touch new"));
    shop.say("start", &card);
    reached(&hold).await;
    assert_eq!(shop.status(&card), "running");
    server.kill().await;

    let _server = shop.wb.serve().await;
    reached(&hold).await;
    fs::remove_file(hold).unwrap();
    shop.wb.reaches(&card, "done").await;
    assert_eq!(shop.endings(&card), ["completed"]);
}

#[tokio::test]
async fn stop_ends_a_check_and_the_next_attempt_commits_nothing_of_it() {
    let (shop, hold) = shop_with_held_check();
    let (_server, card) = (shop.wb.serve().await, shop.card("touch new"));
    shop.say("start", &card);
    reached(&hold).await;
    shop.say("stop", &card);
    crate::support::agent::no_workers(&shop.wb).await;
    assert_eq!(shop.endings(&card), ["stopped"]);
    assert_eq!(shop.attempt(&card)["check"]["result"], "unfinished");

    fs::remove_file(hold).unwrap();
    shop.say("retry", &card);
    shop.wb.reaches(&card, "done").await;
    assert_eq!(files(&shop.path, &shop.branch(&card)), "new");
}

#[tokio::test]
async fn a_card_that_was_sent_back_waits_for_its_board_and_then_starts_unasked() {
    let shop = Shop::new("land = 'merge'");
    let card = shop.work("echo mine > readme");
    commit(&shop.path, &[("readme", "theirs\n")]);
    shop.wb.chat(&["pause", &format!("approve {card}")]);
    assert_eq!(shop.status(&card), "ready");
    let _server = shop.wb.serve().await;
    shop.wb.chat(&["resume"]);
    shop.wb.reaches(&card, "review").await;
    assert_eq!(shop.endings(&card), ["submitted", "submitted"]);
}
