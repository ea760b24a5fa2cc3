//! What a card starts from.

use super::*;

#[test]
fn a_card_starts_from_whichever_of_the_local_base_and_its_upstream_holds_the_other() {
    let shop = Shop::new("");
    let teammate = shop.publish();
    push(&teammate, &[("pushed", "")]);
    shop.git(&["switch", "-qc", "experiment"]);
    commit(&shop.path, &[("half-done", "")]);
    assert_eq!(shop.printed(&shop.work("ls")), "pushed readme");

    shop.git(&["switch", "-q", "main"]);
    shop.git(&["merge", "-q", "origin/main"]);
    commit(&shop.path, &[("local", "")]);
    assert_eq!(shop.printed(&shop.work("ls")), "local pushed readme");

    push(&teammate, &[("diverged", "")]);
    assert_eq!(shop.printed(&shop.work("ls")), "diverged pushed readme");
}

#[test]
fn a_board_that_pushes_never_starts_from_commits_that_are_only_here() {
    let shop = Shop::new("land = 'push'");
    shop.publish();
    commit(&shop.path, &[("local", "")]);
    assert_eq!(shop.printed(&shop.work("ls")), "readme");
}

#[test]
fn the_base_is_the_remotes_default_branch_unless_the_board_names_one() {
    for (board, listed) in [("", "develop readme"), ("base = 'main'", "readme")] {
        let shop = Shop::new(board);
        let teammate = shop.publish();
        git(&teammate, &["switch", "-qc", "develop"]);
        commit(&teammate, &[("develop", "")]);
        git(&teammate, &["push", "-q", "origin", "develop"]);
        git(&shop.remote(), &["symbolic-ref", "HEAD", "refs/heads/develop"]);
        assert_eq!(shop.printed(&shop.work("ls")), listed);
    }
}

#[test]
fn a_card_says_that_its_base_could_not_be_fetched() {
    let shop = Shop::new("");
    shop.publish();
    fs::remove_dir_all(shop.remote()).unwrap();
    let card = shop.card("touch new");
    assert_holds(shop.say("start", &card), "origin/main could not be fetched");
    assert_eq!(shop.status(&card), "done");
    assert_holds(shop.say("show", &card), "which may be out of date");
}

#[test]
fn a_base_that_does_not_exist_holds_the_board_and_not_the_agent() {
    let shop = Shop::new("base = 'trunk'");
    assert_holds(shop.say("start", &shop.card("true")), "no branch named trunk");
    let status = shop.wb.chat(&["status"]);
    assert!(
        status.contains("Board default is held") && !status.contains("It is held"),
        "{status}"
    );
}

fn child_of(shop: &Shop, parents: &[&String], script: &str) -> String {
    let child = shop.card(script);
    let mut messages: Vec<_> = parents
        .iter()
        .map(|parent| format!("edit {child} --after {parent}"))
        .collect();
    messages.push(format!("start {child}"));
    shop.wb.chat(&Vec::from_iter(messages.iter().map(String::as_str)));
    child
}

#[test]
fn a_child_has_all_of_its_parents_work_and_their_conflict_to_resolve() {
    let shop = Shop::new("");
    let one = shop.work("touch api; echo one > readme");
    let other = shop.work("touch schema; echo other > readme");
    let child = child_of(
        &shop,
        &[&one, &other],
        "ls; grep -c '^[<=>]' readme; echo both > readme",
    );
    assert_eq!(shop.printed(&child), "api readme schema 3");
    assert_holds(shop.last_prompt(), "Remove every marker in:\nreadme");
    assert_eq!(
        shop.attempt(&child)["changes"],
        "3 files changed, 1 insertion(+), 1 deletion(-)"
    );
    assert_eq!(shop.status(&child), "done");
}

#[test]
fn work_that_leaves_a_conflict_unresolved_is_not_done() {
    let shop = Shop::new("check_retries = 1");
    let parents = ["one", "other"].map(|text| shop.work(&format!("echo {text} > readme")));
    let child = child_of(&shop, &parents.each_ref(), "true");
    assert_eq!(shop.endings(&child), ["returned", "check_failed"]);
    assert_holds(&shop.attempt(&child)["error"], "markers of a conflict:\\nreadme");
}

#[test]
fn a_child_of_a_squashed_parent_starts_from_the_base_alone() {
    let shop = Shop::new("");
    let parent = shop.work("echo first > readme");
    let (branch, head) = (shop.branch(&parent), shop.attempt(&parent)["headCommit"].take());
    shop.git(&["merge", "-q", "--squash", &branch]);
    commit(&shop.path, &[]);
    let base = commit(&shop.path, &[("readme", "later\n")]);
    // With its branch checked out somewhere, it is not cleared away before the child starts.
    shop.git(&["worktree", "add", "-q", "--force", "../elsewhere", &branch]);
    let child = child_of(&shop, &[&parent], "cat readme");
    assert_eq!(shop.git(&["rev-parse", &branch]), head);
    assert_eq!(
        (shop.printed(&child), shop.attempt(&child)["headCommit"].take()),
        ("later".into(), base.into())
    );
}

#[test]
fn a_retry_takes_in_the_base_and_counts_only_the_cards_own_changes() {
    let shop = Shop::in_install(Install::new(), "", "require_review = true");
    let card = shop.work("echo line >> work; ls");
    commit(&shop.path, &[("meanwhile", "")]);
    shop.git(&["switch", "-qc", "experiment"]);
    commit(&shop.path, &[("unrelated", "")]);
    shop.say("retry", &card);
    assert_eq!(shop.printed(&card), "meanwhile readme work");
    assert_eq!(shop.attempt(&card)["changes"], "1 file changed, 2 insertions(+)");
}

#[test]
fn a_retry_in_a_fresh_clone_starts_afresh_and_says_where_the_old_files_are() {
    let shop = Shop::in_install(Install::new(), "", "require_review = true");
    shop.publish();
    let card = shop.work("echo line >> work");
    fs::remove_dir_all(&shop.path).unwrap();
    git(shop.wb.root(), &["clone", "-q", "shop.git", "shop"]);
    shop.say("retry", &card);
    let warning = shop.attempt(&card)["warning"].as_str().unwrap().to_owned();
    assert_holds(&warning, "starts afresh");
    let kept = warning.rsplit_once("kept in ").unwrap().1.trim_end_matches('.');
    assert_eq!(fs::read_to_string(Path::new(kept).join("work")).unwrap(), "line\n");
    assert_holds(shop.wb.run(&["doctor"]).stdout, kept);
}

#[test]
fn one_agent_serves_each_board_in_its_own_repository() {
    let shop = Shop::new("[boards.api]\nworkspace = 'api'");
    checkout(&shop.wb.root().join("api"), &[("routes", "")]);
    let card = shop.wb.scripted(&["run ls", "complete [$out]"], &["--board", "api"]);
    shop.say("start", &card);
    assert_eq!(shop.printed(&card), "routes");
    assert_eq!(shop.printed(&shop.work("ls")), "readme");
}

#[test]
fn a_branch_named_workboard_is_in_no_cards_way() {
    let shop = Shop::new("");
    shop.git(&["branch", "workboard"]);
    let card = shop.work("touch new");
    assert_eq!(files(&shop.path, &shop.branch(&card)), "new");
}

#[test]
fn a_strict_umask_leaves_the_branch_as_readable_as_the_repository() {
    let mut shop = Shop::new("");
    fs::set_permissions(shop.path.join(".git/objects"), fs::Permissions::from_mode(0o755)).unwrap();
    shop.wb.run_under(&["sh", "-c", "umask 077; exec \"$@\"", "sh"]);
    let card = shop.work("echo x > new");
    let head = shop.attempt(&card)["headCommit"].as_str().unwrap().to_owned();
    for path in [
        format!("refs/heads/{}", shop.branch(&card)),
        format!("objects/{}/{}", &head[..2], &head[2..]),
    ] {
        let mode = shop
            .path
            .join(".git")
            .join(&path)
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o044, 0o044, "{path}");
    }
}
