//! What is particular to Slack. The conversations that every platform must hold are in `chat`.

use serde_json::json;

use crate::support::agent::assert_holds;
use crate::support::chat::{DOWNLOAD, Fault, File, Right, Room};
use crate::support::slack::{APP_TOKEN, BOT_TOKEN, Slack};

async fn start() -> (Slack, Room) {
    let slack = Slack::start().await;
    let room = Room::on(slack.chat());
    (slack, room)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slash_commands_read_is_private_and_its_write_says_who_asked() {
    let (_slack, room) = start().await;
    let (_server, cy) = (room.serve().await, room.chat.member("cy"));

    assert!(
        cy.command("create", &[("title", "Deploy")])
            .await
            .tells_everyone("Asked by")
    );
    let listed = cy.command("list", &[]).await;
    assert!(listed.says("Deploy") && !listed.tells_everyone(""), "{listed:?}");
    assert!(cy.command("list", &[("share", "true")]).await.tells_everyone("Deploy"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mention_is_carried_out_once_however_often_it_comes_even_over_a_crash() {
    let (slack, room) = start().await;
    let mut server = room.serve().await;
    room.chat.member("cy").say("create Once").await;
    let event = slack.with(|world| world.sockets.last["payload"]["event"].clone());

    let (mut edited, mut as_message) = (event.clone(), event.clone());
    edited["edited"] = json!({"user": "UCY"});
    (as_message["type"], as_message["channel_type"]) = ("message".into(), "im".into());
    let unfurled = json!({"type": "message", "channel_type": "im", "subtype": "message_changed", "channel": "CGENERAL", "message": event});
    slack.with(|world| [event.clone(), edited, as_message, unfurled].map(|repeat| world.send_event(repeat)));
    room.chat.heard_all().await;
    assert_eq!(room.chat.shown().len(), 1);

    server.kill().await;
    slack
        .until("the socket to close", |world| {
            (world.sockets.open_now() == 0).then_some(())
        })
        .await;
    slack.with(|world| world.send_event(event));
    let _server = room.serve().await;
    room.chat.post("general", "already").await;
    assert_eq!(room.install.titles(), ["Once"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_channel_that_becomes_shared_shows_nothing_more_and_its_outsiders_get_nothing() {
    let (slack, room) = start().await;
    room.install
        .configure("[[auth.grants]]\nto = 'slack:UEVE'\nscopes = ['operator.admin']");
    let (card, _server) = (
        room.install.create("Secret", &["--status", "review"]),
        room.serve().await,
    );
    let [ada, bo, eve] = ["ada", "bo", "eve"].map(|name| room.chat.member(name));
    let shown = ada.say(&format!("show {card}")).await.message();
    ada.command("board", &[]).await;
    let board = room.chat.shows("a live board", |it| it.is_pinned).await;
    slack.with(|world| {
        world.outsiders.insert("UEVE");
        world.share("CGENERAL");
    });
    room.chat.heard_all().await;

    let code = room
        .install
        .ok(&["pair"])
        .lines()
        .next()
        .unwrap()
        .rsplit(' ')
        .next()
        .unwrap()
        .to_owned();
    eve.in_dm().say(&format!("pair {code}"));
    for answer in [
        eve.press(&shown, "Approve").await,
        eve.say("list").await,
        eve.reply(&shown, "approve").await,
    ] {
        assert!(
            answer.says("other organisations") && !answer.says("Secret") && !answer.tells_everyone("other"),
            "{answer:?}"
        );
    }
    assert_eq!(room.install.card(&card)["status"], "review");
    assert_holds(room.install.ok(&["pair", "--list"]), "Nobody");
    ada.say("grant @eve write").saying("no grant can let them in").await;

    assert!(bo.say("list").saying("Secret").await.only_for.is_some());
    ada.say_with("create Later", &[File::new("log.txt", "Lines")])
        .saying("With log.txt")
        .await;
    room.install
        .block(&room.install.id_by_title("Later"), "For our people")
        .await;
    room.chat.dm("ada", "For our people").await;
    room.chat
        .until("the board to go", |world| {
            world.shown_since(None).iter().all(|it| it.id != board.id).then_some(())
        })
        .await;
    assert!(room.chat.posts("general", "Later").is_empty());
    assert_holds(room.install.ok(&["doctor"]), "shared with another organisation");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lookup_that_fails_is_a_refusal() {
    let (slack, room) = start().await;
    let _server = room.serve().await;
    slack.with(|world| world.traffic.inject("users.info", [Fault::Status(500)]));
    assert!(
        room.chat
            .member("ada")
            .command("create", &[("title", "Unchecked")])
            .await
            .says("could not check who you are")
    );
    assert!(room.install.cards().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn bind_asks_for_an_invitation_where_the_bot_is_no_member() {
    let (_slack, room) = start().await;
    let (_server, ada) = (room.serve().await, room.chat.member("ada").in_channel("team"));
    room.chat.with(|world| world.set_right("team", Right::Post, false));
    assert!(ada.command("bind", &[]).await.says("/invite @workboard"));

    room.chat.with(|world| world.set_right("team", Right::Post, true));
    assert!(ada.command("bind", &[]).await.tells_everyone("now has board"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thread_is_a_cards_if_the_bots_latest_message_in_it_is_about_that_card() {
    let (_slack, room) = start().await;
    let (_server, cy) = (room.serve().await, room.chat.member("cy"));
    let report = room.chat.member("bo").chatter("It is broken", &[]);

    assert_eq!(
        cy.reply(&report, "create").saying("Created").await.thread,
        Some(report.id.clone())
    );
    cy.reply(&report, "only on Safari").saying("Commented on").await;
    cy.reply(&report, "/workboard status").await;
    assert!(
        cy.reply(&report, "and the logo is gone")
            .await
            .message()
            .offers("Create card")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sign_in_page_is_never_stored_as_a_file_and_a_missing_scope_is_named() {
    let (slack, room) = start().await;
    let (_server, cy, files) = (
        room.serve().await,
        room.chat.member("cy"),
        [File::new("log.txt", "Lines")],
    );

    slack.with(|world| world.asks_to_sign_in = true);
    assert!(cy.say_with("create One", &files).await.says("sign-in page"));
    slack.with(|world| world.withheld_scope = Some("files:read"));
    assert!(
        cy.say_with("create Two", &files)
            .await
            .says("lacks the scope files:read")
    );
    assert_eq!(room.install.stored_files(), [""; 0]);
    assert_holds(room.install.run(&["doctor"]).stdout, "lacks the scope files:read");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_post_whose_answer_was_lost_is_found_even_without_its_metadata() {
    let (slack, room) = start().await;
    let _server = room.serve().await;
    slack.with(|world| world.strips_metadata = true);
    room.chat.spoil_posts(&[Fault::LoseAnswer]);
    room.install
        .complete(&room.install.create("Report", &[]), "Finished")
        .await;
    room.install.all_told().await;
    assert_eq!(room.chat.posts("general", "Report").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_socket_is_replaced_before_it_is_closed_and_no_command_is_lost_meanwhile() {
    let (slack, room) = start().await;
    let (server, cy) = (room.serve().await, room.chat.member("cy"));

    for (opened, reason) in [(1, "warning"), (2, "refresh_requested")] {
        slack.with(|world| world.sockets.disconnect(reason));
        cy.command("create", &[("title", reason)]).await;
        slack
            .until("one new socket", |world| {
                (world.sockets.opened > opened && world.sockets.open_now() == 1).then_some(())
            })
            .await;
    }
    assert_eq!(
        (
            slack.with(|world| world.sockets.most_at_once),
            room.install.cards().len()
        ),
        (2, 2)
    );
    assert!(!server.output().contains("WARN"), "{}", server.output());

    slack.with(|world| world.sockets.disconnect("link_disabled"));
    server.printed("Socket Mode is off").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn swapped_tokens_are_named_as_such() {
    let (_slack, mut room) = start().await;
    room.install.set_env("SLACK_BOT_TOKEN", APP_TOKEN);
    room.install.set_env("SLACK_APP_TOKEN", BOT_TOKEN);
    assert_holds(room.install.run(&["serve"]).failure(), "swapped");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crash_during_a_download_loses_no_mention_that_slack_was_told_we_had() {
    let (slack, room) = start().await;
    let mut server = room.serve().await;
    room.chat.with(|world| world.traffic().inject(DOWNLOAD, [Fault::Hang]));
    room.chat
        .member("cy")
        .say_with("create Slow", &[File::new("log.txt", "Lines")]);
    room.chat.heard_all().await;
    server.kill().await;
    slack
        .until("the socket to close", |world| {
            (world.sockets.open_now() == 0).then_some(())
        })
        .await;

    let _server = room.serve().await;
    room.chat.post("general", "With log.txt").await;
    assert_eq!(room.install.titles(), ["Slow"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_grant_in_a_thread_is_never_for_whoever_began_it() {
    let (_slack, room) = start().await;
    let (_server, first) = (room.serve().await, room.chat.member("bo").chatter("Lunch?", &[]));
    room.chat
        .member("ada")
        .reply(&first, "grant write")
        .saying("Say who")
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_threads_first_message_is_waited_for_in_an_outage_and_is_never_left_out_unsaid() {
    let (slack, room) = start().await;
    let (_server, cy) = (room.serve().await, room.chat.member("cy"));
    let first = room.chat.member("bo").chatter("Checkout is broken", &[]);

    slack.with(|world| world.traffic.inject("conversations.replies", [Fault::Status(503); 2]));
    cy.reply(&first, "create Whole").saying("Created").await;
    let card = room.install.card(&room.install.id_by_title("Whole"));
    assert_holds(card["notes"].as_str().unwrap(), "Checkout is broken");

    slack.with(|world| world.withheld_scope = Some("channels:history"));
    let other = room.chat.member("bo").chatter("So is the basket", &[]);
    let answer = cy.reply(&other, "create Bare").saying("Created").await;
    assert!(answer.says("could not read the first message"), "{answer:?}");
}

#[test]
fn the_guides_link_holds_the_manifest() {
    let guide = include_str!("../../docs/slack.md");
    let link = guide.lines().find_map(|line| line.strip_prefix("[create]: ")).unwrap();
    let link = url::Url::parse(link).unwrap();
    let (_, linked) = link.query_pairs().find(|(name, _)| name == "manifest_json").unwrap();
    let read = |text| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(read(&linked), read(include_str!("../../deploy/slack-manifest.json")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_says_that_an_answer_in_its_thread_takes_a_mention() {
    let (_slack, room) = start().await;
    let (card, _server) = (room.install.create("Deploy", &[]), room.serve().await);
    room.install.block(&card, "Which region?").await;
    assert!(room.chat.post("general", "Which region?").await.says("mention @"));
}
