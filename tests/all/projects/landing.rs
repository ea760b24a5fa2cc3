//! What Approve does on a board with `land`.

use super::*;

#[test]
fn each_card_is_one_commit_on_the_bases_first_parent_line() {
    for land in ["merge", "push"] {
        let shop = Shop::new(&format!("land = '{land}'\ncheck = 'true'"));
        let teammate = shop.publish();
        let card = shop.work("echo x >> coupons");
        shop.say("retry", &card);
        let moved = push(&teammate, &[("meanwhile", "")]);
        let told = shop.say("approve", &card);

        let (landed_in, untouched) = if land == "push" {
            (shop.remote(), shop.path.clone())
        } else {
            (shop.path.clone(), shop.remote())
        };
        assert_eq!(files(&landed_in, "main"), "coupons meanwhile");
        assert!(!files(&untouched, "main").contains("coupons"));
        assert_eq!(git(&landed_in, &["rev-parse", "main^"]), moved);
        assert_eq!(
            git(&landed_in, &["log", "-1", "--format=%B", "main"]),
            format!(
                "Scripted\n\nWorkboard-Card: {card}\nApproved-by: {} (local)",
                approval(&shop, &card)["by"]["name"].as_str().unwrap()
            )
        );
        let commit = git(&landed_in, &["rev-parse", "--short=7", "main"]);
        assert_holds(
            &told,
            &format!("Check passed: we ran true on a fresh checkout of {commit}."),
        );
        assert_eq!(
            (shop.status(&card), shop.git(&["status", "--porcelain"])),
            ("done".into(), String::new())
        );
        assert_holds(shop.say("show", &card), "Result\n> []");
    }
}

#[test]
fn a_base_that_is_not_checked_out_moves_and_the_checkout_stays() {
    let shop = Shop::new("land = 'merge'");
    shop.git(&["switch", "-qc", "experiment"]);
    shop.say("approve", &shop.work("touch new"));
    assert_eq!(files(&shop.path, "main"), "new");
    assert!(!shop.path.join("new").exists());
}

#[test]
fn cards_that_pass_alone_do_not_break_the_base_together() {
    let shop = Shop::new("land = 'merge'\ncheck = '! { test -e one && test -e two; }'\ncheck_retries = 0");
    let [one, two] = ["one", "two"].map(|name| shop.work(&format!("touch {name}")));
    let told = shop.wb.chat(&[&format!("approve {one}"), &format!("approve {two}")]);
    assert_holds(told, "Sent back");
    assert_eq!([shop.status(&one), shop.status(&two)], ["done", "blocked"]);
    assert_eq!(files(&shop.path, "main"), "one");
}

#[test]
fn only_the_landings_check_is_proof_against_a_workers_ignored_files() {
    let shop = Shop::new("land = 'merge'\ncheck = 'test -e cheat.log'\ncheck_retries = 0");
    let card = shop.work("touch new cheat.log");
    assert_holds(
        shop.say("approve", &card),
        "failed with exit code 1 on its merge with main",
    );
    assert_holds(
        shop.say("retry", &card),
        "The agent changed no file since the last review.",
    );
    assert_eq!(
        (shop.status(&card), files(&shop.path, "main")),
        ("review".into(), String::new())
    );
    assert_eq!(approval(&shop, &card), Value::Null);
}

#[test]
fn a_conflict_goes_back_to_the_agent_and_needs_a_new_approval() {
    let shop = Shop::new("land = 'merge'");
    let card = shop.work("grep -q '<<<' readme && echo both > readme || echo mine > readme");
    let theirs = commit(&shop.path, &[("readme", "theirs\n")]);
    assert_holds(shop.say("approve", &card), "It conflicts with main in:\n> readme");
    assert_eq!(
        (shop.status(&card), shop.git(&["rev-parse", "main"])),
        ("review".into(), theirs)
    );
    shop.say("approve", &card);
    assert_eq!(shop.git(&["show", "main:readme"]), "both");
}

#[test]
fn what_is_in_the_way_leaves_the_card_in_review_until_it_is_approved_again() {
    type Step = fn(&Shop);
    let cases: [(&str, Step, &str, Step); 4] = [
        (
            "merge",
            |shop| fs::write(shop.path.join("readme"), "unsaved").unwrap(),
            "is in the way",
            |shop| {
                assert_eq!(fs::read_to_string(shop.path.join("readme")).unwrap(), "unsaved");
                shop.git(&["checkout", "-q", "readme"]);
            },
        ),
        (
            "merge",
            |shop| fs::write(shop.path.join(".env"), "ignored").unwrap(),
            "is in the way",
            |shop| {
                assert_eq!(fs::read_to_string(shop.path.join(".env")).unwrap(), "ignored");
                fs::remove_file(shop.path.join(".env")).unwrap();
            },
        ),
        (
            "push",
            |shop| write_script(&shop.remote().join("hooks/pre-receive"), "echo protected; exit 1"),
            "protected",
            |shop| {
                fs::remove_file(shop.remote().join("hooks/pre-receive")).unwrap();
            },
        ),
        (
            "push",
            |shop| fs::rename(shop.remote(), shop.wb.root().join("away")).unwrap(),
            "could not be fetched",
            |shop| {
                fs::rename(shop.wb.root().join("away"), shop.remote()).unwrap();
            },
        ),
    ];
    for (land, obstruct, cause, clear) in cases {
        let shop = Shop::new(&format!("land = '{land}'"));
        shop.publish();
        let card = shop.work("echo mine | tee readme > .env; rm .gitignore");
        obstruct(&shop);
        let told = shop.say("approve", &card);
        assert!(
            told.contains("Not landed") && told.contains(cause) && told.contains("You can type: approve"),
            "{told}"
        );
        assert_holds(shop.say("show", &card), cause);
        assert_eq!((shop.status(&card), shop.endings(&card).len()), ("review".into(), 1));
        clear(&shop);
        assert_holds(shop.say("approve", &card), "Landed on");
    }
}

#[test]
fn a_push_whose_answer_is_lost_counts_as_landed_once() {
    let shop = Shop::new("land = 'push'");
    shop.publish();
    write_script(
        &shop.remote().join("hooks/reference-transaction"),
        "test $1 = committed && kill -9 $PPID; exit 0",
    );
    let card = shop.work("touch new");
    assert_holds(shop.say("approve", &card), "Landed on origin/main");
    assert_eq!(
        git(&shop.remote(), &["rev-list", "--count", "--first-parent", "main"]),
        "2"
    );
}

#[test]
fn commits_that_were_taken_off_the_base_are_not_brought_back() {
    let shop = Shop::new("land = 'push'");
    let teammate = shop.publish();
    push(&teammate, &[("mistake", "")]);
    let card = shop.work("touch new");
    git(&teammate, &["push", "-qf", "origin", "HEAD^:main"]);
    assert_holds(shop.say("approve", &card), "would add more than was approved");
    assert_holds(shop.say("retry", &card), "Only the card's own changes were kept");
    shop.say("approve", &card);
    assert_eq!(
        git(
            &shop.remote(),
            &["log", "--format=", "--name-only", "main", "--", "mistake", "new"]
        ),
        "new"
    );
}

#[test]
fn an_approval_that_would_do_more_than_its_notice_said_is_asked_for_again() {
    let shop = Shop::new("land = 'merge'");
    shop.publish();
    let card = shop.work("touch new");
    let config = fs::read_to_string(shop.wb.config()).unwrap();
    fs::write(shop.wb.config(), config.replace("'merge'", "'push'")).unwrap();
    assert_holds(shop.say("approve", &card), "`land` has become push");
    assert_eq!(files(&shop.remote(), "main"), "");
    assert_holds(shop.say("approve", &card), "Landed on origin/main");
}

#[test]
fn no_hook_runs() {
    let shop = Shop::new("land = 'merge'");
    for hook in ["post-merge", "post-checkout", "reference-transaction", "pre-push"] {
        write_script(&shop.path.join(".git/hooks").join(hook), "touch ~/sprung");
    }
    assert_holds(shop.say("approve", &shop.work("touch new")), "Landed on main");
    assert!(!shop.wb.root().join("sprung").exists());
}

#[test]
fn any_other_move_to_done_says_that_nothing_landed() {
    let shop = Shop::new("land = 'merge'");
    let card = shop.work("touch new");
    assert_holds(shop.wb.chat(&[&format!("move {card} done")]), "Nothing was landed");
    assert_holds(shop.say("show", &card), "Nothing was landed");
    assert_eq!(files(&shop.path, "main"), "");
    assert_holds(shop.say("approve", &shop.work("true")), "Nothing to land");
}

#[test]
fn with_no_land_approve_merges_nothing() {
    let shop = Shop::in_install(Install::new(), "", "require_review = true");
    let card = shop.work("touch new");
    assert_holds(shop.say("approve", &card), "is done");
    assert_eq!(
        (files(&shop.path, "main"), files(&shop.path, &shop.branch(&card))),
        (String::new(), "new".into())
    );
}

#[test]
fn an_imported_approval_lands_nothing() {
    let shop = Shop::new("land = 'merge'");
    let card = shop.work("touch new");
    let mut export: Value = serde_json::from_str(&shop.wb.ok(&["export"])).unwrap();
    let (attempt, forged) = (shop.attempt(&card), &mut export["cards"][0]);
    forged["updatedAt"] = (forged["updatedAt"].as_i64().unwrap() + 1).into();
    forged["metadata"]["approval"] = serde_json::json!({
        "attempt": attempt["id"], "commit": attempt["headCommit"], "at": 1,
        "by": { "id": "local", "name": "local" }, "landing": { "state": "queued" },
    });
    shop.wb.run_with_input(&["import", "-"], export.to_string()).success();
    assert_eq!(shop.wb.card(&card)["updatedAt"], export["cards"][0]["updatedAt"]);
    shop.wb.chat(&["resume"]);
    assert_eq!(
        (approval(&shop, &card), files(&shop.path, "main")),
        (Value::Null, String::new())
    );
}

#[test]
fn a_move_to_review_lets_neither_conflict_markers_nor_part_of_the_work_land() {
    let shop = Shop::new("land = 'merge'\ncheck_retries = 0\nmax_file_mb = 1");
    let marked = shop.work("grep -q '<<<' readme || echo mine > readme");
    let theirs = commit(&shop.path, &[("readme", "theirs\n")]);
    shop.say("approve", &marked);
    let partial = shop.work("touch fine; truncate -s 2M dump");
    for (card, cause) in [
        (marked, "still have the markers"),
        (partial, "did not leave all of its work committed"),
    ] {
        assert_eq!(shop.status(&card), "blocked");
        assert_holds(
            shop.wb
                .chat(&[&format!("move {card} review"), &format!("approve {card}")]),
            cause,
        );
        assert_eq!(shop.git(&["rev-parse", "main"]), theirs);
    }
}

#[test]
fn a_conflict_that_leaves_no_marker_is_shown_to_the_reviewer() {
    let shop = Shop::new("land = 'merge'");
    let card = shop.work("echo mine > readme");
    shop.git(&["rm", "-q", "readme"]);
    commit(&shop.path, &[]);
    assert_holds(
        shop.say("approve", &card),
        "It has conflicted with other work in readme.",
    );
    assert_holds(shop.say("retry", &card), "It has conflicted with other work in readme.");
}

#[test]
fn a_local_base_that_has_diverged_is_named_at_review_and_at_landing() {
    let shop = Shop::new("land = 'merge'");
    push(&shop.publish(), &[("theirs", "")]);
    commit(&shop.path, &[("local", "")]);
    let card = shop.card("touch new");
    for verb in ["start", "approve"] {
        assert_holds(shop.say(verb, &card), "main and origin/main have diverged");
    }
    shop.git(&["pull", "-q", "--rebase"]);
    shop.say("approve", &card);
    assert_eq!(files(&shop.path, "main"), "local new theirs");
}

#[test]
fn approving_work_that_landed_long_ago_does_not_claim_to_land_it() {
    let mut shop = Shop::new("land = 'merge'");
    shop.wb.set_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    let card = shop.work("touch new");
    shop.wb.chat(&[&format!("approve {card}")]);
    shop.git(&["revert", "--no-edit", "-m", "1", "HEAD"]);
    shop.wb.ok(&["move", &card, "--status", "review"]);
    assert_holds(
        shop.say("approve", &card),
        "Nothing to land: main has had this commit since",
    );
}
