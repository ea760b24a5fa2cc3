//! A worker's requests: whom they ping, who may answer, and the answers that last.

use super::{on_each_platform, on_those_that, with_agent};
use crate::support::agent::{assert_holds, decisions, no_workers};

#[test]
fn a_writers_request_pings_someone_who_may_allow_it_and_only_such_a_person_can_and_only_once() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (_server, gate) = (room.serve().await, room.install.gate("asked"));
        let card = room.start(&[&gate, "ask make deploy `now`", "note answer"]);
        let [al, bo, cy] = ["al", "bo", "cy"].map(|name| room.chat.member(name));
        cy.command("follow", &[("card", &card)]).saying("Following").await;
        room.install.open_gate("asked");
        let request = room.chat.offering("Allow", "make deploy `now`").await;
        assert_eq!(request.pings, ["ada", "al", "cy"].map(|name| room.chat.person(name)));
        bo.command("list", &[]).saying("waits for permission").await;
        assert_holds(room.install.chat(&["status"]), "Waiting for permission");

        for label in ["Allow", "Allow for this card", "Always allow"] {
            for refused in [&bo, &cy] {
                assert!(
                    refused
                        .press(&request, label)
                        .saying("an admin can do that")
                        .await
                        .only_for
                        .is_some()
                );
            }
        }
        al.reply(&request, "allow").saying("only the buttons").await;
        bo.press(&request, "Deny").saying("a writer can do that").await;
        assert!(room.install.records("answer").is_empty());
        al.press(&request, "Allow");
        assert_holds(room.install.recorded("answer", &card).await, "allow_once");
        let closed = room.chat.edited(&request, "Allowed by").await;
        assert!(
            closed.buttons.is_empty() && !closed.says("Asks permission"),
            "{closed:?}"
        );
        al.press(&request, "Allow").saying("no longer open").await;
    });
}

#[test]
fn where_only_a_role_may_allow_a_request_the_role_is_pinged() {
    on_those_that(
        |it| it.has_roles,
        async |room| {
            with_agent(&room, "");
            let (config, leads) = (
                std::fs::read_to_string(room.install.config()).unwrap(),
                room.chat.role("leads"),
            );
            let config = ["ada", "al"].iter().fold(config, |text, name| {
                text.replace(&format!("{:?}", room.chat.person(name)), &format!("{leads:?}"))
            });
            std::fs::write(room.install.config(), config).unwrap();
            let _server = room.serve().await;
            room.start(&["ask make deploy"]);
            assert_eq!(room.chat.offering("Allow", "make deploy").await.pings, [leads]);
        },
    );
}

#[test]
fn a_request_that_hides_something_cannot_be_allowed_and_is_denied_when_its_time_runs_out() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        room.install.configure("[dispatch]\npermission_timeout_seconds = 3");
        let (_server, card) = (
            room.serve().await,
            room.start(&["ask echo \u{200b}hello", "note answer"]),
        );

        let request = room.chat.post("general", "cannot be allowed").await;
        assert_eq!(request.labels(), ["Deny"]);
        assert_holds(room.install.recorded("answer", &card).await, "reject");
        assert!(
            room.chat
                .edited(&request, "nobody answered in time")
                .await
                .buttons
                .is_empty()
        );
    });
}

#[test]
fn with_no_open_channel_an_owner_is_asked_by_dm_and_no_progress_is_shown() {
    on_each_platform(async |room| {
        with_agent(&room, "boards = ['secret']");
        room.bind_for_readers("mixed", "secret", &[]);
        let (card, _server) = (
            room.install
                .scripted(&["ask make deploy", "note answer"], &["--board", "secret"]),
            room.serve().await,
        );
        room.chat
            .member("cy")
            .in_channel("mixed")
            .command("start", &[("card", &card)])
            .await;

        let request = room.chat.dm("ada", "make deploy").await;
        room.chat.member("ada").press(&request, "Deny").await;
        assert_holds(room.install.recorded("answer", &card).await, "reject");
        assert!(
            room.chat
                .shown()
                .iter()
                .all(|it| it.only_for.is_some() || it.says("That answer is private"))
        );
    });
}

#[test]
fn always_allow_outlasts_a_restart_and_holds_until_it_is_withdrawn() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        room.bind("payroll", "payroll");
        room.bind("second", "default");
        let (mut server, ada) = (room.serve().await, room.chat.member("ada"));
        let card = room.start(&["ask make *", "ask make *", "complete $out"]);
        let asked = room.chat.offering("Deny", "make").await;
        ada.press(&asked, "Always allow").saying("Always allowed").await;
        ada.press(&asked, "Allow for this card").saying("no longer open").await;
        assert_eq!(
            decisions(&room.install.reaches(&card, "done").await),
            ["Always allowed: make *"; 2]
        );
        server.kill().await;

        let _server = room.serve().await;
        // What was allowed is text to match whole, not a pattern.
        let card = room.start(&["ask make *", "ask make deploy", "ask make *", "complete $out"]);
        let other = room.chat.offering("Deny", "make deploy").await;
        ada.in_channel("payroll")
            .say("status --allowed")
            .saying("Nothing is allowed")
            .await;
        let listed = ada
            .in_channel("second")
            .say("status --allowed")
            .saying("builder on board default")
            .await;
        room.chat
            .member("bo")
            .press(&listed, "Withdraw 1")
            .saying("a writer can do that")
            .await;
        ada.press(&listed, "Withdraw 1").saying("Withdrawn").await;
        ada.press(&listed, "Withdraw 1").saying("no longer allowed").await;
        ada.press(&other, "Deny");
        ada.press(&room.chat.offering("Deny", "make *").await, "Deny");
        assert_eq!(
            decisions(&room.install.reaches(&card, "done").await),
            ["Always allowed: make *", "Denied: make deploy", "Denied: make *"]
        );
    });
}

#[test]
fn allow_for_this_card_covers_its_retries_and_no_other_card_and_ends_with_it() {
    on_each_platform(async |room| {
        with_agent(&room, "require_review = true");
        let (_server, ada) = (room.serve().await, room.chat.member("ada"));
        let card = room.start(&["ask make lint", "complete $out"]);
        ada.press(&room.chat.offering("Deny", "make lint").await, "Allow for this card");
        room.install.reaches(&card, "review").await;
        room.install.chat(&[&format!("retry {card}")]);
        no_workers(&room.install).await;
        assert_eq!(
            decisions(&room.install.card(&card)),
            ["Allowed for this card: make lint"; 2]
        );

        let other = room.start(&["ask make lint", "complete $out"]);
        room.chat.offering("Deny", &other[..8]).await;
        assert!(ada.in_dm().say("status --allowed").await.says(&card[..8]));
        room.install.chat(&[&format!("approve {card}")]);
        assert!(ada.in_dm().say("status --allowed").await.says("Nothing is allowed"));
    });
}
