//! Messages that are delivered while the rest of the platform's API is down.

use std::time::Duration;

use super::{on_each_platform, on_those_that, without_limit};
use crate::support::chat::{Fault, Room, Writing};

/// Telegram's messages say all that is needed of their sender.
fn on_those_that_look_up(conversation: impl AsyncFn(Room, &str) + Sync) {
    on_those_that(
        |it| it.name != "telegram",
        async |room| {
            let is_discord = room.chat.facts().name == "discord";
            conversation(room, if is_discord { "GetChannel" } else { "users.info" }).await;
        },
    );
}

fn take_down(room: &Room, request: &str) {
    room.chat
        .with(|world| world.traffic().inject(request, [Fault::Status(503); 1000]));
}

fn bring_back(room: &Room) {
    room.chat.with(|world| world.traffic().clear_faults());
}

#[test]
fn messages_that_come_together_wait_out_the_outage_and_keep_their_order() {
    on_those_that_look_up(async |room, lookup| {
        without_limit(&room);
        let (card, _server) = (room.install.create("Plan", &[]), room.serve().await);
        take_down(&room, lookup);
        let words = ["one", "two", "three", "four", "five", "six"];
        for word in words {
            room.chat.member("cy").say(&format!("comment {card} {word}"));
        }
        room.until_unfinished(words.len()).await;
        bring_back(&room);
        room.until_unfinished(0).await;
        assert_eq!(room.comments(&card), words);
    });
}

#[test]
fn after_a_crash_a_new_message_comes_behind_those_that_were_waiting() {
    on_those_that_look_up(async |room, lookup| {
        let (card, mut server) = (room.install.create("Plan", &[]), room.serve().await);
        let comment = |words: &str| room.chat.member("cy").say(&format!("comment {card} {words}"));
        take_down(&room, lookup);
        // Discord has to look up a role, to see whether it is the bot's own.
        take_down(&room, "GetGuild");
        for (before, words) in ["one @&ops", "two", "three"].into_iter().enumerate() {
            comment(words);
            room.until_unfinished(before + 1).await;
        }
        server.kill().await;

        let _server = room.serve().await;
        comment("four");
        room.until_unfinished(4).await;
        bring_back(&room);
        room.until_unfinished(0).await;
        let comments = room.comments(&card);
        assert!(comments[0].starts_with("one"), "{comments:?}");
        assert_eq!(comments[1..], ["two", "three", "four"]);
    });
}

#[test]
fn a_reply_in_a_dm_waits_until_the_platform_can_say_that_its_sender_is_still_in_the_channel() {
    on_each_platform(async |room| {
        let lookup = match room.chat.facts().name {
            "discord" => "GetMember",
            "slack" => "conversations.members",
            _ => "getChatMember",
        };
        room.bind_for_readers("mixed", "secret", &[]);
        let (card, _server) = (room.install.create("Plan", &["--board", "secret"]), room.serve().await);
        let cy = room.chat.member("cy");
        cy.in_channel("mixed").command("follow", &[("card", &card)]).await;
        room.install.block(&card, "Which one?").await;
        let notice = room.chat.dm("cy", "Which one?").await;

        let tried = room.chat.with(|world| world.traffic().count(lookup));
        take_down(&room, lookup);
        let asking = cy.in_dm().reply(&notice, "The blue one");
        room.chat.has_tried(lookup, tried + 2).await;
        bring_back(&room);
        asking.await;
        assert!(room.comments(&card).iter().any(|it| it.contains("The blue one")));
    });
}

#[test]
fn messages_that_were_held_up_do_not_count_as_a_flood_until_there_are_ten_minutes_of_them() {
    on_each_platform(async |room| {
        room.install.configure("[limits]\ncommands_per_minute = 1");
        let (card, _server) = (room.install.create("Plan", &[]), room.serve().await);
        for number in 0..11 {
            room.chat.member("cy").write(Writing {
                text: &format!("comment {card} {number}"),
                age: Duration::from_secs(120),
                ..Writing::default()
            });
        }
        room.chat.shows("the refusal", |it| it.says("Try again in")).await;
        assert_eq!(room.comments(&card).len(), 10);
    });
}
