//! What a new worktree holds: copied files, what `setup` made, filtered files and submodules.

use super::*;

#[test]
fn copy_and_setup_make_a_working_tree_once_and_stay_off_the_branch() {
    let shop = Shop::new("copy = ['.env']\nsetup = 'mkdir deps && cp .env deps/lib'\nland = 'merge'");
    fs::write(shop.path.join(".env"), "MODE=test\n").unwrap();
    let card = shop.work("cat deps/lib; echo x >> new");
    shop.say("retry", &card);
    assert_eq!(
        (shop.printed(&card), shop.attempt(&card)["warning"].take()),
        ("MODE=test".into(), Value::Null)
    );
    assert_eq!(files(&shop.path, &shop.branch(&card)), "new");
}

#[test]
fn a_retry_gets_a_changed_copy_and_is_set_up_again_if_the_base_has_moved() {
    let shop = Shop::new("copy = ['.env']\nsetup = 'cp readme deps'\nland = 'merge'");
    fs::write(shop.path.join(".env"), "old\n").unwrap();
    let card = shop.work("cat .env deps; touch new");
    fs::write(shop.path.join(".env"), "new\n").unwrap();
    commit(&shop.path, &[("readme", "later\n")]);
    shop.say("retry", &card);
    assert_eq!(shop.printed(&card), "new later");
}

#[test]
fn copy_follows_no_link_and_says_what_it_passed_over() {
    let shop = Shop::new("copy = ['.env', 'deps', 'readme']");
    fs::write(shop.wb.root().join("private"), "private").unwrap();
    fs::create_dir(shop.path.join("deps")).unwrap();
    fs::write(shop.path.join("deps/lib"), "").unwrap();
    for link in [".env", "deps/link"] {
        std::os::unix::fs::symlink(shop.wb.root().join("private"), shop.path.join(link)).unwrap();
    }
    std::os::unix::fs::symlink("lib", shop.path.join("deps/relative")).unwrap();
    let card = shop.work("ls -AF deps; test -e .env || echo absent");
    assert_eq!(shop.printed(&card), "lib relative@ absent");
    assert_eq!(
        shop.attempt(&card)["warning"],
        ".env was not copied, since it is missing, or a link.\nreadme was not copied, since git does not ignore it."
    );
}

#[test]
fn a_failed_setup_holds_the_board_fails_one_card_and_is_run_afresh_after_resume() {
    let shop = Shop::new("copy = ['.env']\nsetup = 'mkdir deps && test -e ~/mended || { echo no registry; exit 3; }'");
    let cards = [(); 3].map(|()| shop.card("ls"));
    let told = shop.wb.chat(&["dispatch"]);
    assert_holds(&told, "failed with exit code 3. Its output ends:");
    assert_holds(&told, "no registry");
    assert_holds(&told, ".env was not copied");
    assert_eq!(
        cards.each_ref().map(|card| shop.status(card)),
        ["blocked", "ready", "ready"]
    );
    assert_holds(shop.wb.chat(&["dispatch"]), "Board default is held");
    assert_holds(shop.wb.run(&["doctor"]).stdout, "no registry");

    fs::write(shop.wb.root().join("mended"), "").unwrap();
    shop.wb.chat(&["resume", &format!("retry {}", cards[0])]);
    assert_eq!(shop.printed(&cards[0]), "deps readme");
}

#[test]
fn a_setup_that_a_parents_unapproved_work_breaks_is_left_to_the_agent() {
    let shop = Shop::new("setup = 'test ! -e broken'");
    let parent = shop.work("touch broken");
    shop.wb.chat(&[&format!("create Child --after {parent} --run")]);
    assert_holds(shop.last_prompt(), "The setup (test ! -e broken) failed");
    assert!(shop.wb.cards().iter().all(|card| card["status"] == "done"));
}

#[test]
fn a_filter_runs_as_the_operator_has_it_and_never_from_the_cards_files() {
    let shop = Shop::new("");
    write_script(&shop.path.join("crypt.sh"), "tr a-z n-za-m");
    for (key, value) in [("clean", "./crypt.sh"), ("smudge", "./crypt.sh"), ("required", "true")] {
        shop.git(&["config", &format!("filter.crypt.{key}"), value]);
    }
    commit(
        &shop.path,
        &[(".gitattributes", "*.secret filter=crypt\n"), ("old.secret", "plain")],
    );
    let card = shop.work("cat old.secret; echo hidden > new.secret; echo 'touch ~/sprung' >> crypt.sh");
    assert_eq!(shop.printed(&card), "plain");
    assert_eq!(
        shop.git(&["show", &format!("{}:new.secret", shop.branch(&card))]),
        "uvqqra"
    );
    assert!(!shop.wb.root().join("sprung").exists());
}

#[test]
fn the_operators_global_ignore_file_counts() {
    let shop = Shop::new("");
    write_script(&shop.wb.root().join(".config/git/ignore"), "*.swp");
    let card = shop.work("touch new new.swp");
    assert_eq!(files(&shop.path, &shop.branch(&card)), "new");
}

#[test]
fn submodules_are_checked_out_and_follow_the_base() {
    let shop = Shop::new("land = 'merge'\ncheck = 'test -e lib/inner/deep'");
    let add = |into: &Path, name: &str| {
        git(
            into,
            &[
                "-c",
                "protocol.file.allow=always",
                "submodule",
                "-q",
                "add",
                &format!("../{name}"),
                name,
            ],
        );
        commit(into, &[]);
    };
    let (lib, inner) = (shop.wb.root().join("lib"), shop.wb.root().join("inner"));
    checkout(&inner, &[("deep", "")]);
    checkout(&lib, &[("version", "1")]);
    add(&lib, "inner");
    add(&shop.path, "lib");
    // The operator has not fetched `inner`, so it comes from its address.
    fs::write(
        shop.wb.root().join(".gitconfig"),
        "[protocol \"file\"]\nallow = always\n",
    )
    .unwrap();
    let card = shop.work("cat lib/version; echo x >> new");
    assert_eq!((shop.printed(&card), shop.status(&card)), ("1".into(), "review".into()));

    commit(&lib, &[("version", "2")]);
    git(&shop.path.join("lib"), &["pull", "-q"]);
    commit(&shop.path, &[]);
    shop.say("retry", &card);
    assert_eq!(shop.printed(&card), "2");
    shop.say("approve", &card);
    assert_eq!(shop.status(&card), "done");

    let editor = shop.work("echo 3 > lib/version");
    assert_holds(&shop.attempt(&editor)["error"], "lib/version is in a submodule");
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_files_are_checked_out_committed_as_pointers_and_pushed() {
    let shop = Shop::new("land = 'push'\nmax_file_mb = 1");
    shop.git(&["lfs", "install", "--local"]);
    commit(
        &shop.path,
        &[(".gitattributes", "*.bin filter=lfs -text\n"), ("old.bin", "contents")],
    );
    let teammate = shop.publish();
    let card = shop.work(
        "cat old.bin; seq 400000 | tee old.bin > new.bin; printf '[lfs]\\nurl = file:///nowhere\\n' > .lfsconfig",
    );
    assert_eq!(shop.printed(&card), "contents");
    assert_holds(
        shop.git(&["show", &format!("{}:old.bin", shop.branch(&card))]),
        "size 2688895",
    );
    assert_holds(shop.say("approve", &card), "Landed on origin/main");

    git(&teammate, &["lfs", "install", "--local"]);
    git(
        &teammate,
        &["config", "lfs.url", &format!("file://{}", shop.remote().display())],
    );
    git(&teammate, &["pull", "-q"]);
    assert_eq!(teammate.join("new.bin").metadata().unwrap().len(), 2_688_895);
}

#[test]
fn a_sparse_checkout_makes_no_sparse_worktree_and_stays_sparse() {
    let shop = Shop::new("land = 'merge'\ncheck = 'test -e api/routes'");
    fs::create_dir(shop.path.join("api")).unwrap();
    commit(&shop.path, &[("api/routes", "")]);
    shop.git(&["sparse-checkout", "set", "web"]);
    assert_holds(shop.say("approve", &shop.work("echo x > api/routes")), "Landed on main");
    assert!(!shop.path.join("api").exists());
}

#[test]
fn a_card_goes_on_after_its_repository_has_moved() {
    let shop = Shop::new("land = 'merge'");
    let (card, moved) = (shop.work("echo line >> work"), shop.wb.root().join("moved"));
    fs::rename(&shop.path, &moved).unwrap();
    let config = fs::read_to_string(shop.wb.config()).unwrap();
    fs::write(shop.wb.config(), config.replace("'shop'", "'moved'")).unwrap();
    assert_holds(shop.say("approve", &card), "Request changes to run it there");
    shop.say("retry", &card);
    shop.say("approve", &card);
    assert_eq!(git(&moved, &["show", "main:work"]), "line\nline");
}
