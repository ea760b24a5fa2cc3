//! The bots as parts of `serve`: starting, failing alone, and keeping their tokens.

use super::{on_each_platform, with_agent};
use crate::support::agent::assert_holds;
use crate::support::chat::{DOWNLOAD, Fault, File, every_platform, join_with_owner};
use crate::support::gateway::{Gateway, http, secret};
use crate::support::install::Install;
use crate::support::slack::Slack;
use crate::support::telegram::Telegram;

#[test]
fn with_no_other_platform_a_missing_or_refused_token_stops_serve_with_the_fix() {
    on_each_platform(async |mut room| {
        for &(name, token) in room.chat.facts().tokens {
            room.install.unset_env(name);
            assert_holds(room.install.run(&["serve"]).failure(), &format!("{name} is not set"));
            let wrong = token.replace("real", "right");
            room.install.set_env(name, &wrong);
            let (serve, doctor) = (room.install.run(&["serve"]).failure(), room.install.run(&["doctor"]));
            assert!(serve.contains(name) && !serve.contains(&wrong), "{serve}");
            assert!(doctor.code == Some(1) && doctor.stdout.contains(name), "{doctor:?}");
            room.install.set_env(name, token);
        }
        assert_holds(room.install.ok(&["doctor"]), "the bot can post in 1 bound channel");
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn one_board_is_on_every_platform_and_each_revoked_token_stops_only_its_own() {
    let (mut install, chats) = (Install::new(), every_platform().await);
    join_with_owner(&mut install, &chats);
    chats.iter().for_each(|chat| chat.bind(&install, "general", "default"));
    let gateway = Gateway::on(install).await;
    let get = async |path| {
        let response = http()
            .get(gateway.url(path))
            .bearer_auth(secret("read"))
            .send()
            .await
            .unwrap();
        response.text().await.unwrap()
    };
    for chat in &chats {
        chat.connects_after(0).await;
        chat.member("ada")
            .say(&format!("create From {}", chat.facts().name))
            .await;
    }

    // Each platform hears of a card, and only its creator's own pings them.
    for (index, revoked) in chats.iter().enumerate() {
        let (name, working) = (revoked.facts().name, &chats[index..]);
        let title = format!("From {name}");
        gateway
            .install
            .block(&gateway.install.id_by_title(&title), "Which one?")
            .await;
        for chat in working {
            let pings = chat.offering("Answer", &title).await.pings;
            assert_eq!(
                pings,
                Vec::from_iter((chat.facts().name == name).then(|| chat.person("ada")))
            );
            assert_holds(get("/healthz").await, &format!("{}: connected", chat.facts().name));
        }

        revoked.with(|world| world.revoke_token());
        revoked.member("ada").say("list");
        gateway.server.printed(&format!("{} bot has stopped", &name[1..])).await;
        let doctor = gateway.install.run(&["doctor"]);
        assert!(
            doctor.code == Some(1) && doctor.stdout.contains(&format!("{name}: stopped")),
            "{doctor:?}"
        );
        assert_holds(get("/healthz").await, &format!("{name}: stopped"));
        assert_holds(
            get("/metrics").await,
            &format!(r#"workboard_platform_state{{platform="{name}",state="stopped"}} 1"#),
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_platform_that_cannot_start_stops_no_other() {
    let (mut install, chats) = (Install::new(), every_platform().await);
    join_with_owner(&mut install, &chats);
    let (working, others) = chats.split_last().unwrap();
    others.iter().for_each(|chat| chat.with(|world| world.revoke_token()));

    let server = install.serve().await;
    for chat in others {
        server
            .printed(&format!("{} bot has stopped", &chat.facts().name[1..]))
            .await;
    }
    assert!(
        working
            .member("ada")
            .in_dm()
            .say("create Still here")
            .await
            .says("Created")
    );
}

#[test]
fn no_token_or_ticket_is_in_the_log_at_any_level_whatever_fails() {
    on_each_platform(async |mut room| {
        room.install.set_env("RUST_LOG", "trace");
        let (card, mut server) = (room.install.create("Report", &[]), room.serve().await);
        let (ada, facts) = (room.chat.member("ada"), room.chat.facts());

        room.chat
            .with(|world| world.traffic().inject(DOWNLOAD, [Fault::LoseAnswer]));
        ada.say_with("create Broken", &[File::new("log.txt", "Lines")]).await;
        room.chat.spoil_posts(&[Fault::LoseAnswer, Fault::Status(400)]);
        room.install.block(&card, "Which one?").await;
        room.install.all_told().await;
        let shown = ada.command("show", &[("card", &card)]).saying("Which one?").await;
        ada.press(&shown, "Answer").form().await;
        server.terminate().await;

        let log = server.output() + &room.install.run(&["doctor"]).stdout + &room.install.ok(&["export"]);
        for secret in facts.tokens.iter().map(|(_, token)| token).chain([&facts.ticket]) {
            assert!(!log.contains(secret), "{secret} is in: {log}");
        }
    });
}

#[test]
fn no_token_reaches_a_worker_even_if_the_config_asks_for_that() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (mut server, card) = (room.serve().await, room.start(&["complete Finished"]));
        let seen = room.install.recorded("prompt", &card).await.to_string();
        server.terminate().await;

        let config = std::fs::read_to_string(room.install.config()).unwrap();
        for (name, token) in room.chat.facts().tokens {
            assert!(!seen.contains(name) && !seen.contains(token), "{seen}");
            std::fs::write(room.install.config(), format!("{config}env = [{name:?}]\n")).unwrap();
            assert_holds(room.install.run(&["serve"]).failure(), name);
        }
    });
}

/// Each takes half a minute to notice, so they share a test. Discord's heartbeats are tested with its connection.
#[tokio::test(flavor = "multi_thread")]
async fn a_socket_that_falls_silent_and_a_poll_that_stalls_are_given_up_and_nothing_is_lost() {
    let (mut install, slack, telegram) = (Install::new(), Slack::start().await, Telegram::start().await);
    let chats = [slack.chat(), telegram.chat()];
    join_with_owner(&mut install, &chats);
    telegram.with(|world| world.stalled_poll = Some(2));
    let server = install.serve().await;
    chats[0].connects_after(0).await;
    chats[1].connects_after(1).await;
    slack.with(|world| world.sockets.fall_silent());

    for asking in chats
        .each_ref()
        .map(|chat| chat.member("ada").in_dm().say("create Meanwhile"))
    {
        asking.saying("Created").await;
    }
    assert_eq!(install.titles(), ["Meanwhile"; 2]);
    server.printed("it went silent").await;
    server.printed("Telegram is not answering").await;
}
