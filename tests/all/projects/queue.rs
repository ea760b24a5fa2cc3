//! What happens to a card while it is landing.

use super::*;

/// A card in review on a board that pushes. From now on its check waits for as long as the returned file exists.
fn card_with_held_check() -> (Shop, PathBuf, String, PathBuf) {
    let wb = Install::new();
    let hold = wb.root().join("hold");
    let shop = Shop::in_install(
        wb,
        &format!("land = 'push'\ncheck = '{}; ls >> ~/checked'", held_by(&hold)),
        "",
    );
    let (teammate, card) = (shop.publish(), shop.work("touch new"));
    fs::remove_file(hold.with_added_extension("reached")).unwrap();
    fs::write(&hold, "").unwrap();
    (shop, teammate, card, hold)
}

#[tokio::test]
async fn a_base_that_moves_during_the_check_is_merged_and_checked_again() {
    let (shop, teammate, card, hold) = card_with_held_check();
    let _server = shop.wb.serve().await;
    shop.say("approve", &card);
    reached(&hold).await;
    assert_holds(shop.say("approve", &card), "is landing already");
    assert_holds(shop.wb.chat(&["status"]), &format!("Landing\n{}", &card[..8]));
    assert_holds(shop.say("show", &card), "In the queue");
    push(&teammate, &[("meanwhile", "")]);
    fs::remove_file(hold).unwrap();
    shop.wb.reaches(&card, "done").await;
    assert_eq!(files(&shop.remote(), "main"), "meanwhile new");
    assert_holds(
        fs::read_to_string(shop.wb.root().join("checked")).unwrap(),
        "meanwhile\nnew",
    );
}

#[tokio::test]
async fn stopping_moving_or_archiving_a_card_takes_it_out_of_the_queue() {
    for (verb, rest) in [("stop", ""), ("move", "done"), ("archive", "")] {
        let (shop, _, card, hold) = card_with_held_check();
        let _server = shop.wb.serve().await;
        shop.say("approve", &card);
        reached(&hold).await;
        shop.say(verb, &format!("{card} {rest}"));
        fs::remove_file(hold).unwrap();
        // The next card in the queue shows that this one's turn is over.
        let next = shop.work("touch next");
        shop.wb.reaches(&next, "review").await;
        shop.say("approve", &next);
        shop.wb.reaches(&next, "done").await;
        assert_eq!(files(&shop.remote(), "main"), "next", "{verb}");
    }
}

#[tokio::test]
async fn a_push_that_is_under_way_cannot_be_stopped_and_is_told_even_after_a_crash_and_a_move() {
    let shop = Shop::new("land = 'push'");
    let hold = shop.wb.root().join("hold");
    shop.publish();
    fs::write(&hold, "").unwrap();
    write_script(&shop.remote().join("hooks/pre-receive"), &held_by(&hold));
    let card = shop.work("touch new");
    let mut server = shop.wb.serve().await;
    shop.say("approve", &card);
    reached(&hold).await;
    assert_holds(shop.say("stop", &card), "too late to stop it");
    assert_holds(shop.wb.chat(&["list"]), "Scripted · landing");
    server.kill().await;
    shop.wb.ok(&["move", &card, "--status", "todo"]);
    fs::remove_file(hold).unwrap();
    eventually("the push arrives", || {
        (files(&shop.remote(), "main") == "new").then_some(())
    })
    .await;

    assert_holds(shop.wb.chat(&[]), "landed on origin/main as");
    assert_eq!(
        (shop.status(&card), approval(&shop, &card)),
        ("todo".into(), Value::Null)
    );
}

#[tokio::test]
async fn a_landing_that_a_crash_cut_short_goes_on_and_leaves_no_worktree() {
    let (shop, _, card, hold) = card_with_held_check();
    let mut server = shop.wb.serve().await;
    shop.say("approve", &card);
    reached(&hold).await;
    server.kill().await;
    fs::remove_file(hold).unwrap();
    shop.wb.chat(&[]);
    assert_eq!(
        (shop.status(&card), files(&shop.remote(), "main")),
        ("done".into(), "new".into())
    );
    assert!(!shop.git(&["worktree", "list"]).contains("landing"));
}
