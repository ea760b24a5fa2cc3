//! What is kept out of a commit.

use super::*;

fn shop_with_secrets() -> Shop {
    let mut wb = Install::new();
    wb.set_env("SHOP_KEY", "decoy-passed-in");
    let shop = Shop::in_install(wb, "copy = ['.env']\nmax_file_mb = 1", "env = ['SHOP_KEY']");
    fs::write(
        shop.path.join(".env"),
        "DB_PASSWORD=decoy-copied\nTEST_KEY=in-the-base\n",
    )
    .unwrap();
    commit(&shop.path, &[(".env.example", "TEST_KEY=in-the-base\n")]);
    shop
}

#[test]
fn a_secret_reaches_no_git_object_and_blocks_the_card_by_its_file() {
    let shop = shop_with_secrets();
    for (script, cause) in [
        ("echo $SHOP_KEY > key.txt", "key.txt holds a secret"),
        ("echo $SHOP_KEY >> readme", "readme holds a secret"),
        ("ln -s $SHOP_KEY link", "link holds a secret"),
        ("grep PASSWORD .env > notes", "notes holds a secret"),
        ("echo $key > claim", "claim holds a secret"),
        ("rm .gitignore", ".env is a copied file"),
    ] {
        let card = shop.work(&format!("touch fine; {script}"));
        assert_eq!(shop.endings(&card), ["unsaved"], "{script}");
        assert_holds(&shop.attempt(&card)["error"], cause);
        assert_eq!(files(&shop.path, &shop.branch(&card)), ".env.example fine");
    }
    let everything = shop.git(&[
        "cat-file",
        "--batch-all-objects",
        "--batch-check=%(objecttype) %(objectname)",
    ]);
    for blob in everything.lines().filter_map(|line| line.strip_prefix("blob ")) {
        let contents = shop.git(&["cat-file", "blob", blob]);
        assert!(!contents.contains("decoy") && !contents.contains("wbk_"), "{contents}");
    }
}

#[test]
fn a_secret_that_a_worker_staged_itself_is_not_committed() {
    let shop = shop_with_secrets();
    let card = shop.work("echo $SHOP_KEY > key.txt; touch fine; git add key.txt fine");
    assert_eq!(files(&shop.path, &shop.branch(&card)), ".env.example fine");
    assert_eq!(shop.status(&card), "blocked");
}

#[test]
fn a_value_that_the_base_holds_is_no_secret_and_a_copied_one_is_scrubbed() {
    let shop = shop_with_secrets();
    let card = shop.work("cp .env.example more; head -1 .env");
    assert_eq!(shop.status(&card), "done");
    assert_holds(
        &shop.wb.card(&card)["metadata"]["automation"]["summary"],
        "DB_PASSWORD=[redacted]",
    );
}

#[test]
fn an_oversized_file_is_left_out_and_said_until_the_agent_removes_it() {
    let shop = shop_with_secrets();
    let card = shop.work("touch fine; rm dump || truncate -s 3M dump");
    assert_holds(
        &shop.attempt(&card)["error"],
        "dump is 3 MB, over the board's max_file_mb of 1",
    );
    assert_eq!(files(&shop.path, &shop.branch(&card)), ".env.example fine");
    shop.say("retry", &card);
    assert_eq!(shop.status(&card), "done");
}

#[test]
fn an_oversized_file_that_the_base_has_may_be_renamed() {
    let shop = shop_with_secrets();
    commit(&shop.path, &[("old", &"x".repeat(2 << 20))]);
    let card = shop.work("mv old new");
    assert_eq!(files(&shop.path, &shop.branch(&card)), ".env.example new");
}
