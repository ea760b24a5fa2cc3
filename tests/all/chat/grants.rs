//! `grant`: access to one board, given from chat.

use super::{on_each_platform, on_those_that};

#[test]
fn a_person_is_granted_one_board_over_a_restart_until_it_is_taken_back() {
    on_each_platform(async |room| {
        room.bind("payroll", "payroll");
        let mut server = room.serve().await;
        let [ada, al, bo] = ["ada", "al", "bo"].map(|name| room.chat.member(name));

        assert!(al.say("grant @bo write").await.says("Only an owner can do that"));
        bo.say("create Before").await;
        assert!(ada.say("grant @bo write").await.says("may now create"));
        let to_stranger = ada.in_channel("payroll").say("grant @di none").await;
        assert!(
            to_stranger.says("had no grant") && !to_stranger.says(&room.chat.person("di")),
            "{to_stranger:?}"
        );
        server.terminate().await;

        let _server = room.serve().await;
        bo.say("create Granted").await;
        bo.in_channel("payroll").say("create On another board").await;
        bo.in_dm().say("create In a DM").await;
        assert!(bo.say("grant @di write").await.says("Only an owner can do that"));
        assert!(ada.say("grant").await.says("· write ·"));
        assert!(ada.in_channel("payroll").say("grant").await.says("None yet"));

        ada.command("grant", &[("who", "@bo"), ("access", "none")]).await;
        bo.say("create After").await;
        assert!(ada.say("grant").await.says("None yet"));
        assert_eq!(room.install.titles(), ["Granted"]);
    });
}

#[test]
fn a_grant_in_reply_is_for_whoever_wrote_the_message_and_read_opens_a_channel_with_readers() {
    on_each_platform(async |room| {
        room.bind_for_readers("mixed", "secret", &[]);
        room.install.create("Plan", &["--board", "secret"]);
        let _server = room.serve().await;
        let [ada, bo] = ["ada", "bo"].map(|name| room.chat.member(name).in_channel("mixed"));

        assert!(!bo.say("list").await.says("Plan"));
        // In Slack a reply is to a whole thread, and so names nobody.
        let grant = if room.chat.facts().name == "slack" {
            "grant @bo read"
        } else {
            "grant read"
        };
        ada.reply(&bo.chatter("May I see the board?", &[]), grant).await;
        let listed = bo.say("list").await;
        assert!(listed.says("Plan") && !listed.tells_everyone("Plan"), "{listed:?}");
        assert!(bo.say("create Mine").await.says("a writer can do that"));
    });
}

#[test]
fn a_grant_to_a_role_covers_whoever_holds_it() {
    on_those_that(
        |it| it.has_roles,
        async |room| {
            let _server = room.serve().await;
            let [ada, bo, di] = ["ada", "bo", "di"].map(|name| room.chat.member(name));
            room.chat.set_role("bo", "ops", true).await;

            ada.command("grant", &[("who", "@&ops"), ("access", "write")]).await;
            bo.say("create Holder").await;
            di.say("create Other").await;
            ada.say("grant @&ops none").await;
            bo.say("create After").await;
            assert_eq!(room.install.titles(), ["Holder"]);
        },
    );
}
