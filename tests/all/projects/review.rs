//! What a reviewer is shown.

use super::*;
use crate::support::discord::id_of;
use crate::support::team::Team;

const HIDING: &str = "seq 200000 > Cargo.lock; seq 100000 > big; echo '* -diff' > .gitattributes; printf 'A\\342\\200\\256B\\n' >> readme";

#[tokio::test(flavor = "multi_thread")]
async fn a_review_lists_every_file_shows_hunks_and_then_only_what_is_new() {
    let Team { discord, install } = Team::new().await;
    let shop = Shop::in_install(install, "land = 'merge'\ncheck = 'true'", "");
    let _server = shop.wb.serve().await;
    discord.connected_after(0).await;
    let card = shop.wb.scripted(
        &[
            &format!("run test -e big || {{ {HIDING}; }}"),
            "if Rename run echo renamed >> readme",
            "complete Done.",
        ],
        &[],
    );
    let (owner, reader) = (discord.user("ada"), discord.user("bo"));
    owner.slash("start", &[("card", &card)]).await;

    let notice = discord.post_saying(id_of("general"), "Needs review").await;
    assert_holds(
        notice.text().replace('\\', ""),
        "`.gitattributes` · +1 · new\n`big` · +100,000 · new\n`readme` · +1\n`Cargo.lock` · +200,000 · new · generated",
    );
    assert_holds(notice.text(), "Merges cleanly into `main`");
    assert_eq!(notice.labels(), ["Approve", "Request changes", "Changes", "Follow"]);

    let first = reader.press(&notice, "Changes").await;
    assert!(first.is_private());
    assert_holds(first.text(), "```diff\n@@ -0,0 +1 @@\n+* -diff\n```");
    let second = reader.press(first.message(), "Next").await;
    assert_holds(reader.press(second.message(), "Next file").await.text(), "+A\\u{202e}B");
    let list = reader.slash("show", &[("card", &card), ("diff", "true")]).await;
    assert_holds(reader.press(list.message(), "4. Cargo.lock").await.text(), "+1\n+2\n");

    commit(&shop.path, &[("meanwhile", "theirs\n")]);
    let form = owner.press(&notice, "Request changes").await;
    owner.submit(&form, &["Rename it"]).await;
    let notice = discord.post_saying(id_of("general"), "`readme` · +2").await;
    let new = reader.press(&notice, "Changes").await;
    assert!(
        ["New since the last review", "+renamed", "File 1 of 1"]
            .iter()
            .all(|words| new.text().contains(words)),
        "{}",
        new.text()
    );
    assert_holds(reader.press(new.message(), "All changes").await.text(), "Cargo.lock");

    assert_holds(owner.press(&notice, "Approve").await.text(), "is landing");
    let done = discord.post_saying(id_of("general"), "Landed").await;
    assert_holds(done.text(), &shop.git(&["rev-parse", "--short=7", "main"]));
}

#[tokio::test]
async fn a_notice_names_the_files_that_conflict_with_the_base_as_it_is_by_then() {
    let shop = Shop::new("land = 'push'");
    let teammate = shop.publish();
    let card = shop.wb.scripted(
        &["run echo mine > readme", &shop.wb.gate("pushed"), "complete Done."],
        &[],
    );
    let mut terminal = shop.wb.spawn(&["chat"]);
    terminal.type_line(&format!("start {card}")).await;
    shop.wb.recorded("prompt", &card).await;
    let theirs = push(&teammate, &[("readme", "theirs\n")]);
    shop.wb.open_gate("pushed");
    terminal
        .printed(&format!("Conflicts with origin/main at {theirs:.7}: readme"))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn bind_and_doctor_give_the_lines_for_a_board_that_no_agent_serves() {
    let team = Team::new().await;
    team.install.add_agent("builder", "");
    let _server = team.serve().await;
    let bound = team
        .discord
        .user("ada")
        .in_channel("shop")
        .slash("bind", &[("board", "shop")])
        .await;
    assert_holds(bound.text(), "[boards.shop]\nworkspace = ");
    assert_holds(
        team.install.run(&["doctor"]).stdout,
        "board shop: no agent serves it. Add this to the config: [boards.shop]",
    );

    checkout(&team.install.root().join("shop"), &[]);
    team.install.configure("[boards.shop]\nworkspace = 'shop'");
    assert_holds(
        team.install.run(&["doctor"]).stdout,
        "board shop: cards start from main at",
    );
}
