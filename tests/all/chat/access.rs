//! Who is let in, where, and when.

use std::time::Duration;

use super::{on_each_platform, on_those_that, with_agent};
use crate::support::agent::attempts;
use crate::support::chat::Writing;

#[test]
fn a_role_writes_only_while_it_is_held_and_never_in_a_dm() {
    on_those_that(
        |it| it.has_roles,
        async |room| {
            room.install.configure(&format!(
                "[[auth.grants]]\nto = {:?}\nscopes = ['operator.write']",
                room.chat.role("ops")
            ));
            let (_server, di) = (room.serve().await, room.chat.member("di"));

            di.say("create Before").await;
            room.chat.set_role("di", "ops", true).await;
            di.say("create Typed").await;
            di.command("create", &[("title", "Command")]).await;
            di.in_dm().say("create In a DM").await;
            room.chat.set_role("di", "ops", false).await;
            let refusal = di.command("create", &[("title", "After")]).await;

            assert!(
                refusal.says("a writer can do that") && refusal.says("Ask "),
                "{refusal:?}"
            );
            assert_eq!(room.install.titles(), ["Command", "Typed"]);
        },
    );
}

#[test]
fn two_boards_never_cross_even_at_the_same_instant() {
    on_each_platform(async |room| {
        let cases = [("shop", "Basket", "Salary"), ("payroll", "Salary", "Basket")];
        let cards = cases.map(|(board, own, _)| {
            room.bind(board, board);
            room.install.create(own, &["--board", board])
        });
        let (_server, bo) = (room.serve().await, room.chat.member("bo"));

        let asked = cases
            .repeat(8)
            .into_iter()
            .map(|case| (case, bo.in_channel(case.0).say("list")));
        for ((_, own, _), asking) in asked.collect::<Vec<_>>() {
            asking.saying(own).await;
        }
        let (shop, salary) = (bo.in_channel("shop"), cards[1].as_str());
        shop.command("show", &[("card", salary)]).await;
        shop.command("list", &[("board", "payroll")]).await;
        assert!(
            room.chat
                .shown()
                .iter()
                .all(|it| !it.says("Salary") || it.place == Some(room.chat.channel("payroll")))
        );
        assert!(room.chat.posts("payroll", "Basket").is_empty());

        let ada = room.chat.member("ada").in_channel("shop");
        let owners = ada
            .command("show", &[("card", salary), ("share", "true")])
            .saying("Salary")
            .await;
        assert_eq!(owners.only_for, Some(room.chat.person("ada")));
    });
}

#[test]
fn bind_opens_a_channel_until_unbind_whatever_restarts_come_between() {
    on_each_platform(async |room| {
        room.install.create("Visible", &[]);
        let mut server = room.serve().await;
        let [ada, bo] = ["ada", "bo"].map(|name| room.chat.member(name).in_channel("team"));

        bo.command("bind", &[]).await;
        assert!(!bo.say("list").await.says("Visible"));
        ada.command("bind", &[]).await;
        server.terminate().await;
        let _server = room.serve().await;
        assert!(bo.say("list").await.tells_everyone("Visible"));
        ada.command("unbind", &[]).await;
        assert!(!bo.say("list").await.says("Visible"));
    });
}

#[test]
fn a_flood_from_one_person_gets_one_refusal_and_holds_up_nobody() {
    on_each_platform(async |room| {
        room.install.configure("[limits]\ncommands_per_minute = 2");
        let card = room.install.create("Hello", &[]);
        let mut server = room.serve().await;

        (0..40).for_each(|_| drop(room.chat.member("bo").say("status")));
        room.chat.post("general", "Try again in").await;
        room.chat.member("di").say("list").saying("Hello").await;
        room.install.block(&card, "Which one?").await;
        room.chat.post("general", "Which one?").await;
        room.chat.heard_all().await;
        server.terminate().await;
        assert_eq!(room.chat.posts("general", "Try again in").len(), 1);
        assert_eq!(room.chat.shown().len(), 5);
    });
}

#[test]
fn a_late_command_is_declined_aloud_if_it_would_start_stop_or_approve_work() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let [ready, review] = ["ready", "review"].map(|status| room.install.create("Waiting", &["--status", status]));
        let (_server, ada) = (room.serve().await, room.chat.member("ada"));
        let late = |text: &str, minutes: u64| {
            ada.write(Writing {
                text,
                age: Duration::from_secs(minutes * 60),
                ..Writing::default()
            })
        };

        for text in [
            "dispatch",
            &format!("start {ready}"),
            &format!("stop {ready}"),
            &format!("approve {review}"),
            "create Paid --run",
        ] {
            let answer = late(text, 11).await;
            assert!(answer.tells_everyone("late, so I did not do it"), "{text}: {answer:?}");
        }
        assert!(attempts(&room.install.card(&ready)).is_empty());
        late("create From yesterday", 23 * 60).await;
        assert_eq!(room.install.titles(), ["From yesterday", "Waiting", "Waiting"]);
        assert_eq!(room.install.card(&review)["status"], "review");
        late(&format!("approve {review}"), 9).await;
        assert_eq!(room.install.card(&review)["status"], "done");
    });
}
