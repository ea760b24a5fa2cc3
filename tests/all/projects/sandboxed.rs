//! `setup` and `check` under the agent's sandbox.

use serde_json::json;

use super::*;
use crate::support::agent::scripted_agent;
use crate::support::registry::{HOST, Registry};

/// `board` is more of `[boards.default]`.
fn isolated(wb: Install, board: &str) -> Shop {
    wb.configure(&format!("[boards.default]\nworkspace = 'shop'\n{board}"));
    wb.configure(&format!("[agents.builder]\ncommand = [{}]", json!(scripted_agent())));
    let path = wb.root().join("shop");
    checkout(&path, &[("readme", "A shop\n")]);
    Shop { wb, path }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs bubblewrap and curl"]
async fn only_a_setup_on_the_base_or_approved_work_reaches_a_public_host_unasked() {
    let (mut wb, registry) = (Install::new(), Registry::start().await);
    wb.set_env("HTTP_PROXY", &registry.proxy_url);
    let reach = format!("curl -sf -o /dev/null http://{HOST}/answer");
    let shop = isolated(
        wb,
        &format!("land = 'merge'\nsetup = '{reach} && touch ~/reached'\ncheck = 'test -e ~/reached && ! {reach}'"),
    );
    let approved = shop.work("touch new");
    assert_eq!(shop.attempt(&approved)["check"]["result"], "passed");
    assert_holds(shop.say("approve", &approved), "Landed on main");

    let unapproved = shop.work("touch more");
    let child = shop.card("true");
    shop.wb.chat(&[
        &format!("move {unapproved} done"),
        &format!("edit {child} --after {unapproved}"),
        &format!("start {child}"),
    ]);
    assert_holds(&attempts(&shop.wb.card(&child))[0]["warning"], "The setup (curl");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs bubblewrap and curl"]
async fn a_landing_whose_check_is_refused_a_host_says_so_and_spends_no_attempt() {
    let shop = isolated(
        Install::new(),
        &format!("land = 'merge'\ncheck = 'test -e ~/worked || curl -sf http://{HOST}/'"),
    );
    let card = shop.work("touch new ~/worked");
    assert_holds(shop.say("approve", &card), &format!("refused a connection to {HOST}"));
    assert_eq!((shop.status(&card), shop.endings(&card).len()), ("review".into(), 1));
}

#[test]
#[ignore = "needs bubblewrap and git-lfs"]
fn git_in_the_sandbox_takes_no_lfs_file_for_changed() {
    let shop = isolated(Install::new(), "check = 'touch data.bin && git diff --exit-code'");
    shop.git(&["lfs", "install", "--local"]);
    commit(
        &shop.path,
        &[(".gitattributes", "*.bin filter=lfs -text\n"), ("data.bin", "contents")],
    );
    let card = shop.work("cat data.bin; git status --short");
    assert_eq!(
        (shop.printed(&card), shop.endings(&card)),
        ("contents".into(), vec!["completed".into()])
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs bubblewrap"]
async fn a_spares_home_goes_with_it_and_no_agent_gets_one_that_was_set_up_with_more_in_sight() {
    let (wb, shown) = (Install::new(), tempfile::tempdir().unwrap());
    fs::write(shown.path().join("key"), "secret").unwrap();
    let key = shown.path().join("key");
    let shop = isolated(wb, &format!("setup = 'cat {} > ~/key; pwd > ~/path'", key.display()));
    let (command, shown) = (json!(scripted_agent()), json!(shown.path()));
    shop.wb.configure(&format!(
        "[agents.trusted]\ncommand = [{command}]\nreadable = [{shown}]"
    ));
    let server = shop.wb.serve().await;
    spares::spares_made(&server, 2).await;
    for (agent, seen) in [("builder", "tree-"), ("trusted", "tree- secret")] {
        let script = "run test $(cat ~/path) = $(pwd) && basename $(pwd) | cut -c1-5; git status --short; cat ~/key";
        let card = shop.wb.scripted(&[script, "complete [$out]"], &["--agent", agent]);
        shop.wb.ok(&["dispatch"]);
        shop.wb.reaches(&card, "done").await;
        assert_eq!(shop.printed(&card), seen);
    }
}
