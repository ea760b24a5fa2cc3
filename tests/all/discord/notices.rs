//! Notices: whole, once, in order, and only where they may be read.

use std::time::Duration;

use serde_json::json;
use workboard::auth::{Policy, Sender};
use workboard::board;
use workboard::model::{Access, Event, EventKind, Status, input};
use workboard::store::Store;

use super::elsewhere::{as_agent, block, block_in, catch_up, complete, complete_in, create, id_by_title, posts_saying};
use crate::support::agent::eventually;
use crate::support::discord::{Fault, Operation, dm_of, id_of, permission};
use crate::support::team::Team;

async fn posts_tried(team: &Team, times: usize) {
    team.discord
        .until("posts to be tried", |world| {
            (world.count(Operation::Post) >= times).then_some(())
        })
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_arrives_whole_and_pings_only_the_creator_and_followers() {
    let team = Team::new().await;
    let _server = team.serve().await;
    team.discord
        .user("ada")
        .slash("create", &[("title", &format!("Ask <@{}> @everyone", id_of("di")))])
        .await;
    let card = team.install.cards()[0]["id"].as_str().unwrap().to_owned();
    for (name, verb) in [("bo", "follow"), ("cy", "follow"), ("cy", "unfollow")] {
        team.discord.user(name).slash(verb, &[("card", &card)]).await;
    }

    let question = "Which region should this go to? ".repeat(28);
    block(&team, &card, &format!("{question}https://example.com/a_b?c=d_e")).await;
    let notice = team.discord.post_saying(id_of("general"), "Needs an answer").await;
    assert!(
        notice
            .text()
            .contains(&format!("{question}<https://example.com/a_b?c=d_e>")),
        "{}",
        notice.text()
    );
    assert_eq!(notice.pings, [id_of("ada"), id_of("bo")]);
    assert!(notice.labels().contains(&"Answer"), "{notice:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_card_that_blocks_again_gives_a_notice_each_time_in_order() {
    let team = Team::new().await;
    let card = team.install.create("Stuck", &[]);
    let _server = team.serve().await;

    block(&team, &card, "First question").await;
    team.install.ok(&["move", &card, "--status", "todo"]);
    block(&team, &card, "Second question").await;
    let store = Store::open(&team.install.database()).unwrap();
    let (id, reason) = (
        card.parse().unwrap(),
        input::params(&json!({"reason": "Third question"})).unwrap(),
    );
    let operator = store
        .gate(Policy::default())
        .admit(&Sender::Local { reader: false }, Access::Write)
        .unwrap();
    store
        .write(&operator, move |tx| board::block(tx, &id, reason))
        .await
        .unwrap();
    catch_up(&team, "general", "default").await;
    let notices = posts_saying(&team, id_of("general"), "Stuck");
    assert_eq!(notices.len(), 3);
    assert!(
        notices
            .iter()
            .zip(["First", "Second", "Third"])
            .all(|(notice, nth)| notice.text().contains(nth))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_notice_shows_once_through_errors_limits_and_a_restart() {
    let team = Team::new().await;
    let card = team.install.create("Report", &[]);
    let mut server = team.serve().await;
    team.discord
        .with(|world| world.faults.inject(Operation::Post, [Fault::Status(500); 100]));
    complete(&team, &card, "Delivered once").await;
    posts_tried(&team, 1).await;
    server.kill().await;

    team.discord.with(|world| {
        world.faults.clear();
        world.faults.inject(
            Operation::Post,
            [Fault::RateLimit(Duration::from_millis(300)), Fault::LoseAnswer],
        );
    });
    let mut server = team.serve().await;
    catch_up(&team, "general", "default").await;
    server.terminate().await;
    team.discord.with(|world| world.nonces.clear());
    let _server = team.serve().await;
    catch_up(&team, "general", "default").await;
    assert_eq!(posts_saying(&team, id_of("general"), "Delivered once").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_post_that_was_taken_just_before_a_crash_is_found_after_its_nonce_is_forgotten() {
    for cards in [1, 10] {
        let team = Team::new().await;
        let mut server = team.serve().await;
        team.discord
            .with(|world| world.faults.inject(Operation::Post, [Fault::Hang]));
        as_agent(&team, move |tx| {
            (0..cards).try_for_each(|_| complete_in(tx, &create(tx, json!({"title": "Report"}))?, "Finished"))
        })
        .await;
        posts_tried(&team, 1).await;
        server.kill().await;

        team.discord.with(|world| world.nonces.clear());
        (0..150).for_each(|_| _ = team.discord.user("bo").post("Chatter"));
        // Whatever others post must not make the history unreadable.
        let clip = team.discord.user("bo").post("A clip").id;
        let embeds = vec![json!({"video": {"width": 640}, "footer": {}})];
        team.discord
            .with(|world| world.messages.get_mut(&clip).unwrap().embeds = embeds);
        let _server = team.serve().await;
        catch_up(&team, "general", "default").await;
        assert_eq!(
            posts_saying(&team, id_of("general"), "Report").len(),
            1,
            "with {cards} cards"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forbidden_channel_delays_no_other_and_loses_nothing() {
    let team = Team::new().await;
    team.bind("locked", "default");
    let cards = ["One", "Two"].map(|title| team.install.create(title, &[]));
    team.discord
        .with(|world| world.denied.insert(id_of("locked"), permission::SEND_MESSAGES));
    let server = team.serve().await;

    complete(&team, &cards[0], "First result").await;
    complete(&team, &cards[1], "Second result").await;
    team.discord.post_saying(id_of("general"), "Second result").await;
    server.printed("Missing Permissions").await;
    let store = Store::open(&team.install.database()).unwrap();
    let backlogs = store
        .read(&store.gate(Policy::default()).system(), |tx| tx.undelivered_notices())
        .unwrap();
    let stuck = backlogs.iter().find(|backlog| backlog.problem.is_some()).unwrap();
    assert_eq!(
        (stuck.destination.to_string(), stuck.notices),
        (format!("channel discord:{}", id_of("locked")), 2)
    );

    team.discord.with(|world| world.denied.clear());
    team.discord.post_saying(id_of("locked"), "Second result").await;
    assert_eq!(posts_saying(&team, id_of("locked"), "result").len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_notice_that_the_server_refuses_is_replaced_by_a_pointer() {
    let team = Team::new().await;
    let card = team.install.create("Filtered", &[]);
    let _server = team.serve().await;
    team.discord
        .with(|world| world.faults.inject(Operation::Post, [Fault::Status(400)]));

    complete(&team, &card, "Words that a filter blocks").await;
    let notice = team
        .discord
        .post_saying(id_of("general"), &format!("/workboard show {}", &card[..8]))
        .await;
    assert!(!notice.text().contains("filter blocks"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_newly_bound_channel_hears_nothing_old_and_a_known_one_hears_what_it_missed() {
    let team = Team::new().await;
    let cards = ["Ancient", "Missed"].map(|title| team.install.create(title, &[]));
    complete(&team, &cards[0], "Before any bot ran").await;
    let mut server = team.serve().await;
    catch_up(&team, "general", "default").await;
    server.terminate().await;

    complete(&team, &cards[1], "While the bot was down").await;
    team.bind("configured", "default");
    let _server = team.serve().await;
    team.discord.user("ada").in_channel("bound").slash("bind", &[]).await;
    for (channel, missed) in [("general", 1), ("configured", 0), ("bound", 0)] {
        catch_up(&team, channel, "default").await;
        assert_eq!(posts_saying(&team, id_of(channel), "Missed").len(), missed, "{channel}");
        assert!(posts_saying(&team, id_of(channel), "Ancient").is_empty(), "{channel}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_is_announced_to_the_boards_other_channels_only() {
    let team = Team::new().await;
    team.bind("second", "default");
    team.bind("payroll", "payroll");
    let card = team.install.create("Shared", &[]);
    let _server = team.serve().await;

    team.discord
        .user("ada")
        .in_thread("side")
        .slash("move", &[("card", &card), ("status", "done")])
        .await;
    for (channel, board, notices) in [
        ("second", "default", 1),
        ("general", "default", 0),
        ("payroll", "payroll", 0),
    ] {
        catch_up(&team, channel, board).await;
        assert_eq!(
            posts_saying(&team, id_of(channel), "Shared").len(),
            notices,
            "{channel}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn two_hundred_cards_finishing_at_once_are_all_named_within_the_rate_limits() {
    let team = Team::new().await;
    team.bind("second", "default");
    team.discord
        .with(|world| world.faults.window = Some(Duration::from_secs(1)));
    let _server = team.serve().await;

    let cards = as_agent(&team, |tx| {
        let finish = |number| {
            let card = create(tx, json!({ "title": format!("Card {number} {}", "_".repeat(170)) }))?;
            if number % 50 == 7 {
                block_in(tx, &card, "A question")?
            } else {
                complete_in(tx, &card, "Finished")?
            }
            Ok(card)
        };
        (0..204).map(finish).collect::<Result<Vec<_>, _>>()
    })
    .await;
    for channel in ["general", "second"] {
        catch_up(&team, channel, "default").await;
        let posts = posts_saying(&team, id_of(channel), "Card ");
        assert!(
            cards
                .iter()
                .all(|card| posts.iter().filter(|post| post.text().contains(card.short())).count() == 1)
        );
        assert_eq!(posts.iter().filter(|post| post.labels().contains(&"Answer")).count(), 4);
        assert_eq!(posts.len(), 4 + 200 / 25);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_board_with_no_channel_tells_the_cards_creator_by_dm() {
    let team = Team::new().await;
    let _server = team.serve().await;
    team.discord
        .user("ada")
        .in_dm()
        .slash("create", &[("title", "Private"), ("board", "mine")])
        .await;

    block(&team, &id_by_title(&team, "Private"), "Just for you").await;
    assert!(
        team.discord
            .post_saying(dm_of("ada"), "Just for you")
            .await
            .labels()
            .contains(&"Answer")
    );
    catch_up(&team, "general", "default").await;
    assert!(posts_saying(&team, id_of("general"), "Private").is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_channel_with_readers_hears_nothing_and_dms_reach_only_those_who_may_still_read() {
    let team = Team::new().await;
    team.bind_for_readers("mixed", "secret", "staff");
    let card = team.install.create("Plan", &["--board", "secret"]);
    let mut server = team.serve().await;
    for name in ["leaver", "stayer"] {
        team.discord
            .user(name)
            .with_role("staff")
            .in_channel("mixed")
            .slash("follow", &[("card", &card)])
            .await;
    }
    team.discord.with(|world| world.roles.remove(&id_of("leaver")));

    block(&team, &card, "For readers only").await;
    let notice = team.discord.post_saying(dm_of("stayer"), "For readers only").await;
    assert!(
        notice.labels().is_empty() && notice.text().contains("in the board's channel"),
        "{notice:?}"
    );
    let store = Store::open(&team.install.database()).unwrap();
    let grant = store.gate(Policy::default()).system();
    eventually("no notice left", || {
        store
            .read(&grant, |tx| tx.undelivered_notices())
            .unwrap()
            .is_empty()
            .then_some(())
    })
    .await;
    server.terminate().await;
    assert!(
        team.discord
            .with(|world| world.posts(id_of("mixed")).is_empty() && world.posts(dm_of("leaver")).is_empty())
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn going_stale_is_news_but_imported_history_and_reordering_are_not() {
    let team = Team::new().await;
    let _server = team.serve().await;

    as_agent(&team, |tx| {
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
    let notice = team.discord.post_saying(id_of("general"), "Gone quiet: Silent").await;
    assert!(notice.text().contains("No word for 30 minutes"), "{notice:?}");
    assert!(posts_saying(&team, id_of("general"), "Old news").is_empty());
}
