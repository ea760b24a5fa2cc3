//! Notices: whole, once, in order, and only where they may be read.

use std::time::Duration;

use serde_json::json;
use workboard::board;
use workboard::model::{Event, EventKind, Status, input};
use workboard::store::WriteTx;

use super::{on_each_platform, on_those_that};
use crate::support::chat::{Fault, Right};
use crate::support::elsewhere::{block_in, complete_in, create};

#[test]
fn a_question_arrives_whole_and_pings_only_the_creator_and_followers() {
    on_each_platform(async |room| {
        let _server = room.serve().await;
        room.chat.member("ada").command("create", &[("title", "Deploy")]).await;
        let card = room.install.id_by_title("Deploy");
        for (name, verb) in [("bo", "follow"), ("di", "follow"), ("di", "unfollow")] {
            room.chat
                .member(name)
                .in_channel("general")
                .command(verb, &[("card", &card)])
                .await;
        }

        let question = "Which region should this go to? ".repeat(28) + "https://example.com/a_b?c=d_e";
        room.install.block(&card, &question).await;
        let notice = room.chat.offering("Answer", "Needs an answer: Deploy").await;
        assert!(notice.says(&question), "{notice:?}");
        assert_eq!(notice.pings, ["ada", "bo"].map(|name| room.chat.person(name)));
    });
}

#[test]
fn a_card_that_blocks_again_gives_a_notice_each_time_in_order() {
    on_each_platform(async |room| {
        let (card, _server) = (room.install.create("Stuck", &[]), room.serve().await);
        let questions = ["First question", "Second question", "Third question"];
        for question in questions {
            room.install.ok(&["move", &card, "--status", "todo"]);
            room.install.block(&card, question).await;
        }
        room.chat.post("general", questions[2]).await;
        let notices = room.chat.posts("general", "Stuck");
        assert!(
            notices.len() == 3 && notices.iter().zip(questions).all(|(it, asked)| it.says(asked)),
            "{notices:#?}"
        );
    });
}

#[test]
fn a_notice_shows_once_through_errors_limits_and_restarts() {
    on_each_platform(async |room| {
        let (card, mut server) = (room.install.create("Report", &[]), room.serve().await);
        room.chat.spoil_posts(&[Fault::Status(500); 100]);
        room.install.complete(&card, "Delivered once").await;
        room.chat.has_tried(room.chat.facts().post, 1).await;
        server.kill().await;

        room.chat.with(|world| world.traffic().clear_faults());
        room.chat
            .spoil_posts(&[Fault::RateLimit(Duration::from_millis(300)), Fault::LoseAnswer]);
        let mut server = room.serve().await;
        room.install.all_told().await;
        server.terminate().await;
        room.chat.assert_told_once("general", "Delivered once");

        let told = room.chat.shown().len();
        room.chat.with(|world| world.let_minutes_pass());
        let _server = room.serve().await;
        room.install.all_told().await;
        assert_eq!(room.chat.shown().len(), told);
    });
}

#[test]
fn a_post_that_was_taken_just_before_a_crash_is_found_under_much_chatter() {
    on_each_platform(async |room| {
        let mut server = room.serve().await;
        for (cards, title) in [(1, "Alone"), (10, "In a digest")] {
            room.chat.spoil_posts(&[Fault::Hang]);
            let finish = move |tx: &WriteTx| complete_in(tx, &create(tx, json!({ "title": title }))?, "Finished");
            room.install
                .as_agent(move |tx| (0..cards).try_for_each(|_| finish(tx)))
                .await;
            room.chat.post("general", title).await;
            server.kill().await;

            room.chat.with(|world| world.let_minutes_pass());
            (0..250).for_each(|_| drop(room.chat.member("bo").chatter("Chatter", &[])));
            server = room.serve().await;
            room.install.all_told().await;
            room.chat.assert_told_once("general", title);
        }
    });
}

#[test]
fn a_forbidden_channel_delays_no_other_and_loses_nothing() {
    on_each_platform(async |room| {
        room.bind("locked", "default");
        room.chat.with(|world| world.set_right("locked", Right::Post, false));
        let (cards, _server) = (
            ["One", "Two"].map(|title| room.install.create(title, &[])),
            room.serve().await,
        );

        room.install.complete(&cards[0], "First result").await;
        room.install.complete(&cards[1], "Second result").await;
        room.chat.post("general", "Second result").await;
        let stuck = room
            .install
            .until_stored("a problem", |tx| {
                Ok(tx.undelivered_notices()?.into_iter().find(|it| it.problem.is_some()))
            })
            .await;
        assert_eq!(
            (stuck.destination.to_string(), stuck.notices),
            (format!("channel {}", room.chat.channel("locked")), 2)
        );

        room.chat.with(|world| world.set_right("locked", Right::Post, true));
        room.chat.post("locked", "Second result").await;
        assert_eq!(room.chat.posts("locked", "result").len(), 2);
    });
}

#[test]
fn a_notice_that_the_platform_refuses_is_replaced_by_a_pointer() {
    on_each_platform(async |room| {
        let (card, _server) = (room.install.create("Filtered", &[]), room.serve().await);
        room.chat.spoil_posts(&[Fault::Status(400)]);
        room.install.complete(&card, "Words that a filter blocks").await;
        assert!(
            !room
                .chat
                .post("general", &format!("/workboard show {}", &card[..8]))
                .await
                .says("filter blocks")
        );
    });
}

#[test]
fn a_newly_bound_channel_hears_nothing_old_and_a_known_one_hears_what_it_missed() {
    on_each_platform(async |room| {
        let cards = ["Ancient", "Missed"].map(|title| room.install.create(title, &[]));
        room.install.complete(&cards[0], "Before any bot ran").await;
        let mut server = room.serve().await;
        room.install.all_told().await;
        server.terminate().await;

        room.install.complete(&cards[1], "While the bot was down").await;
        room.bind("configured", "default");
        let _server = room.serve().await;
        room.chat.member("ada").in_channel("bound").command("bind", &[]).await;
        room.install.all_told().await;
        for (channel, missed) in [("general", 1), ("configured", 0), ("bound", 0)] {
            assert_eq!(room.chat.posts(channel, "Missed").len(), missed, "{channel}");
            assert!(room.chat.posts(channel, "Ancient").is_empty(), "{channel}");
        }
    });
}

#[test]
fn a_change_is_announced_to_the_boards_other_channels_only() {
    on_each_platform(async |room| {
        room.bind("second", "default");
        room.bind("payroll", "payroll");
        let (card, _server) = (room.install.create("Shared", &[]), room.serve().await);

        room.chat
            .member("ada")
            .command("move", &[("card", &card), ("status", "done")])
            .await;
        room.install.all_told().await;
        let told = ["second", "general", "payroll"].map(|channel| room.chat.posts(channel, "Done: Shared").len());
        assert_eq!(told, [1, 0, 0]);
    });
}

#[test]
fn a_question_goes_ahead_of_thousands_of_finished_cards() {
    const FINISHED: usize = 2000;
    on_each_platform(async |room| {
        room.serve().await.terminate().await;
        room.install
            .as_agent(|tx| {
                for _ in 0..FINISHED {
                    let card = create(tx, json!({"title": "Routine"}))?;
                    board::update(tx, &card.into(), input::params(&json!({"status": "done"}))?)?;
                }
                block_in(tx, &create(tx, json!({"title": "Urgent"}))?, "Which region?")
            })
            .await;

        let _server = room.serve().await;
        let question = room.chat.post("general", "Which region?").await;
        let before = room.chat.shown().into_iter().take_while(|it| it.id != question.id);
        let named_before: usize = before.map(|it| it.text.matches("Routine").count()).sum();
        assert!(named_before < FINISHED / 2, "{named_before}");
        room.chat.post("general", "Done: 25 cards").await;
    });
}

#[test]
fn a_board_with_no_channel_tells_the_cards_creator_by_dm() {
    on_each_platform(async |room| {
        let _server = room.serve().await;
        room.chat
            .member("ada")
            .in_dm()
            .say("create Private --board mine --yes")
            .await;

        room.install
            .block(&room.install.id_by_title("Private"), "Just for you")
            .await;
        assert!(room.chat.dm("ada", "Just for you").await.offers("Answer"));
        room.install.all_told().await;
        assert!(room.chat.posts("general", "").is_empty());
    });
}

#[test]
fn a_channel_with_readers_hears_nothing_and_dms_reach_only_those_who_may_still_read() {
    on_each_platform(async |room| {
        room.bind_for_readers("mixed", "secret", &[room.chat.person("stayer")]);
        let (card, _server) = (room.install.create("Plan", &["--board", "secret"]), room.serve().await);
        let mixed = |name| room.chat.member(name).in_channel("mixed");
        mixed("ada").say("grant @leaver read").await;
        for name in ["leaver", "stayer"] {
            assert!(
                mixed(name)
                    .command("follow", &[("card", &card)])
                    .await
                    .says("Following")
            );
        }
        mixed("ada").say("grant @leaver none").await;

        room.install.block(&card, "For readers only").await;
        let notice = room.chat.dm("stayer", "For readers only").await;
        mixed("stayer")
            .in_dm()
            .press(&notice, "Answer")
            .saying("a writer can do that")
            .await;
        room.install.all_told().await;
        assert_eq!(
            room.chat
                .shown()
                .iter()
                .filter(|it| it.says("For readers only"))
                .count(),
            1
        );
    });
}

#[test]
fn a_follower_who_has_lost_their_role_is_told_nothing() {
    on_those_that(
        |it| it.has_roles,
        async |room| {
            room.bind_for_readers("mixed", "secret", &[room.chat.role("staff")]);
            let (card, _server) = (room.install.create("Plan", &["--board", "secret"]), room.serve().await);
            for name in ["leaver", "stayer"] {
                room.chat.set_role(name, "staff", true).await;
                assert!(
                    room.chat
                        .member(name)
                        .in_channel("mixed")
                        .command("follow", &[("card", &card)])
                        .await
                        .says("Following")
                );
            }
            room.chat.set_role("leaver", "staff", false).await;

            room.install.block(&card, "For staff only").await;
            room.chat.dm("stayer", "For staff only").await;
            room.install.all_told().await;
            assert_eq!(
                room.chat.shown().iter().filter(|it| it.says("For staff only")).count(),
                1
            );
        },
    );
}

#[test]
fn going_stale_is_news_but_imported_history_and_reordering_are_not() {
    on_each_platform(async |room| {
        let _server = room.serve().await;
        room.install
            .as_agent(|tx| {
                let old = tx.card(&create(tx, json!({"title": "Old news", "status": "review"}))?)?;
                let moved = |from| Event {
                    from_status: Some(from),
                    to_status: Some(Status::Review),
                    ..tx.new_event(&old, EventKind::Moved)
                };
                tx.log_imported_event(&old, &moved(Status::Running))?;
                tx.log_event(&old, &moved(Status::Review))?;
                let quiet = create(tx, json!({"title": "Silent", "status": "running"}))?;
                let stale = json!({"metadata": {"stale": {"reason": "No word for 30 minutes"}}});
                board::update(tx, &quiet.into(), input::params(&stale)?)
            })
            .await;
        assert!(
            room.chat
                .post("general", "Gone quiet: Silent")
                .await
                .says("No word for 30 minutes")
        );
        room.install.all_told().await;
        assert!(room.chat.posts("general", "Old news").is_empty());
    });
}
