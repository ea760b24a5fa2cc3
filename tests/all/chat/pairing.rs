//! Becoming an owner with a code, on the platforms that cannot name their own.

use super::on_those_that;
use crate::support::chat::{Answer, Facts, Room};

fn pairs(facts: &Facts) -> bool {
    facts.name != "discord"
}

/// What `pair` tells a person to send: a command, or the Start behind a link.
fn new_code(room: &Room) -> String {
    let printed = room.install.ok(&["pair"]);
    let line = printed.lines().next().unwrap();
    match line.split_once("?start=") {
        Some((_, code)) => format!("/start {code}"),
        None => line[line.find("/workboard pair ").unwrap()..].to_owned(),
    }
}

async fn send(room: &Room, name: &str, code: &str) -> Answer {
    room.chat.member(name).in_dm().say(code).await
}

async fn is_owner(room: &Room, name: &str) -> bool {
    !send(room, name, "list").await.says("Only an owner")
}

#[test]
fn a_code_makes_one_owner_until_they_are_removed_and_a_wrong_guess_does_not_spend_it() {
    on_those_that(pairs, async |room| {
        let (mut server, code, bo) = (room.serve().await, new_code(&room), room.chat.person("bo"));
        assert!(room.install.ok(&["pair", "--list"]).contains("Nobody"));

        assert!(send(&room, "di", &format!("{code}0")).await.says("wrong"));
        assert!(send(&room, "bo", &code).await.says("now an owner"));
        assert!(send(&room, "di", &code).await.says("wrong"));
        server.terminate().await;
        assert!(!server.output().contains(code.rsplit(' ').next().unwrap()));

        let _server = room.serve().await;
        assert_eq!(
            [
                is_owner(&room, "ada").await,
                is_owner(&room, "bo").await,
                is_owner(&room, "di").await
            ],
            [true, true, false]
        );
        assert!(room.install.ok(&["pair", "--list"]).starts_with(&bo));
        room.install.ok(&["pair", "--remove", &bo]);
        assert!(!is_owner(&room, "bo").await);
        assert!(
            room.install
                .run(&["pair", "--remove", &bo])
                .failure()
                .contains("has not paired")
        );
    });
}

#[test]
fn pair_needs_no_token_of_its_own_and_its_code_lasts_ten_minutes() {
    on_those_that(pairs, async |mut room| {
        let _server = room.serve().await;
        room.chat
            .facts()
            .tokens
            .iter()
            .for_each(|(name, _)| room.install.unset_env(name));
        let file = rusqlite::Connection::open(room.install.database()).unwrap();

        for (name, minutes, is_in_time) in [("bo", 9, true), ("di", 10, false)] {
            let code = new_code(&room);
            file.execute(
                "UPDATE pairing_codes SET expires_at = expires_at - ? * 60000",
                [minutes],
            )
            .unwrap();
            send(&room, name, &code).await;
            assert_eq!(is_owner(&room, name).await, is_in_time, "after {minutes} minutes");
        }
    });
}

#[test]
fn with_no_owner_yet_a_refusal_says_how_to_become_one() {
    on_those_that(pairs, async |room| {
        let config = std::fs::read_to_string(room.install.config()).unwrap();
        std::fs::write(room.install.config(), config.replace("owners = [", "# owners = [")).unwrap();
        let (_server, bo) = (room.serve().await, room.chat.member("bo").in_channel("unbound"));
        bo.say("list").saying("workboard pair").await;
    });
}
