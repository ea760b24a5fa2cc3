//! A release is also replaced in the middle of its work: with workers running, notices owed and buttons in chat.
//!
//! To write this release's fixture: `cargo test --test all write_fixture_at_work -- --ignored`

use std::fs;
use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};
use serde_json::Value;

use crate::support::agent::{assert_holds, eventually, last_attempt, no_workers};
use crate::support::discord::{Fault, Operation, id_of};
use crate::support::git::{checkout, git};
use crate::support::install::Install;
use crate::support::team::Team;

fn fixture(version: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/releases/at_work/{version}.{extension}"))
}

async fn team() -> Team {
    let team = Team::new().await;
    checkout(&team.install.root().join("shop"), &[("README.md", "A shop\n")]);
    team.install.configure("[dispatch]\nstop_grace_seconds = 5");
    team.install
        .add_agent("careful", "boards = ['shop']\nrequire_review = true");
    team.install
        .add_agent("builder", "boards = ['shop']\nworkspace = 'shop'\nslots = 3");
    team
}

fn titled(wb: &Install, title: &str) -> Value {
    wb.cards().into_iter().find(|card| card["title"] == title).unwrap()
}

fn id(card: &Value) -> &str {
    card["id"].as_str().unwrap()
}

/// Puts back the worktree that the release had made for `card`, with an uncommitted file in it.
fn leave_work(wb: &Install, card: &str) -> String {
    let shop = wb.root().join("shop").canonicalize().unwrap();
    let project = hex::encode(&digest(&SHA256, shop.join(".git").as_os_str().as_encoded_bytes()).as_ref()[..6]);
    let (worktree, branch) = (
        wb.root().join("board.db.workspaces").join(project).join(card),
        format!("workboard/{}", &card[..13]),
    );
    git(
        &shop,
        &["worktree", "add", "-q", "-b", &branch, worktree.to_str().unwrap()],
    );
    fs::write(worktree.join("half.txt"), "Half done").unwrap();
    branch
}

#[tokio::test]
async fn what_the_first_release_left_open_is_carried_over() {
    let team = team().await;
    let (wb, channel) = (&team.install, id_of("shop"));
    fs::copy(fixture("0.1.0", "db"), wb.database()).unwrap();
    let [working, reported, reviewed] = ["Working", "Reported", "Reviewed"].map(|title| titled(wb, title));
    let (execution, launch) = (&working["execution"], &working["metadata"]["automation"]["launch"]);
    assert_eq!(
        [&working["status"], &execution["status"], &launch["phase"]],
        ["running", "running", "accepted"]
    );
    let branches = [&working, &reported].map(|card| leave_work(wb, id(card)));

    let _server = team.serve().await;
    let question = team.discord.post_saying(channel, "Needs an answer: Question").await;
    assert_holds(format!("{question:?}"), &id_of("cy").to_string());
    team.discord.post_saying(channel, "Stopped: Working").await;
    no_workers(wb).await;
    for branch in branches {
        assert_eq!(
            git(&wb.root().join("shop"), &["show", &format!("{branch}:half.txt")]),
            "Half done"
        );
    }
    let (working, reported) = (wb.card(id(&working)), wb.card(id(&reported)));
    assert_eq!(
        [&last_attempt(&working)["ending"], &last_attempt(&reported)["ending"]],
        ["interrupted", "completed"]
    );
    assert_eq!([&working["status"], &reported["status"]], ["blocked", "done"]);
    assert_eq!(reviewed["metadata"]["needsReview"], true);

    let ada = team.discord.user("ada").in_channel("shop");
    let mut shown = ada
        .slash("show", &[("card", id(&reviewed)), ("share", "true")])
        .await
        .message()
        .clone();
    let posted = fs::read_to_string(fixture("0.1.0", "button")).unwrap();
    shown.rows[0]["components"][0]["custom_id"] = posted.trim().into();
    assert_holds(ada.press(&shown, "Approve").await.text(), "is done");
}

#[tokio::test]
#[ignore = "writes into the source tree, once for each release"]
async fn write_fixture_at_work() {
    let team = team().await;
    let (wb, version, ada) = (
        &team.install,
        env!("CARGO_PKG_VERSION"),
        team.discord.user("ada").in_channel("shop"),
    );
    let mut server = team.serve().await;
    ada.slash("bind", &[("board", "shop")]).await;
    let card = |title, agent, notes| wb.create(title, &["--board", "shop", "--agent", agent, "--notes", notes]);
    let start = |card: &str| wb.chat(&[&format!("start {card}")]);

    start(&card("Reviewed", "careful", "complete Have a look."));
    let notice = team.discord.post_saying(id_of("shop"), "Needs review").await;
    let approve = notice.buttons().find(|button| button["label"] == "Approve").unwrap();
    fs::write(
        fixture(version, "button"),
        format!("{}\n", approve["custom_id"].as_str().unwrap()),
    )
    .unwrap();

    team.discord.with(|world| {
        world
            .faults
            .inject(Operation::Post, std::iter::repeat_n(Fault::Status(503), 1000))
    });
    let question = card("Question", "builder", "block Which region?");
    team.discord
        .user("cy")
        .in_channel("shop")
        .slash("follow", &[("card", &question)])
        .await;
    start(&question);
    wb.reaches(&question, "blocked").await;
    for (title, notes) in [
        ("Working", "note here\nwait never"),
        ("Reported", "complete All done.\nnote here\nwait never"),
    ] {
        let card = card(title, "builder", notes);
        start(&card);
        wb.recorded("here", &card).await;
    }
    let file = rusqlite::Connection::open(wb.database()).unwrap();
    eventually("a notice is owed", || {
        file.query_row("SELECT 1 FROM notices WHERE problem IS NOT NULL", [], |_| Ok(()))
            .ok()
    })
    .await;
    wb.ok(&["backup", fixture(version, "db").to_str().unwrap()]);
    server.terminate().await;
}
