//! Starting, losing the connection, and coming back.

use crate::support::discord::{BOT, Fault, Operation, TOKEN};
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
async fn ten_restarts_register_the_commands_once_and_leave_other_programs_alone() {
    let team = Team::new().await;
    team.discord
        .with(|world| world.commands.push(serde_json::json!({"name": "weather", "type": 1})));

    for start in 1..=10 {
        let mut server = team.serve().await;
        server
            .printed(&format!("client_id={BOT}&scope=bot+applications.commands"))
            .await;
        team.discord
            .until("a look at the commands", |world| {
                (world.count(Operation::ListCommands) == start).then_some(())
            })
            .await;
        team.discord.user("bo").slash("help", &[]).await;
        assert_eq!(server.terminate().await, Some(0));
    }
    assert_eq!(
        team.discord
            .with(|world| (world.count(Operation::SaveCommand), world.commands.len())),
        (2, 3)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_token_stops_with_advice_before_any_login() {
    let mut team = Team::new().await;
    for token in ["wrong", "line\nbreak"] {
        team.install.set_env("DISCORD_TOKEN", token);
        assert!(team.install.run(&["serve"]).failure().contains("Reset Token"));
    }
    assert_eq!(team.discord.with(|world| world.gateway.logins()), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_is_taken_as_people_paste_it() {
    let mut team = Team::new().await;
    team.install.set_env("DISCORD_TOKEN", &format!(" \"Bot {TOKEN}\"\r\n"));
    let _server = team.serve().await;
    assert!(
        team.discord
            .user("bo")
            .slash("help", &[])
            .await
            .text()
            .contains("dispatch")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_intent_stops_with_advice_before_any_login() {
    let team = Team::with("message_content = true", 30).await;
    assert!(
        team.install
            .run(&["serve"])
            .failure()
            .contains("Message Content Intent")
    );
    assert_eq!(team.discord.with(|world| world.gateway.logins()), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_login_that_the_gateway_refuses_is_not_tried_again() {
    for (code, advice) in [(4004, "Reset Token"), (4014, "Message Content Intent")] {
        let team = Team::new().await;
        team.discord.with(|world| world.gateway.refuses_with = Some(code));
        assert!(team.install.run(&["serve"]).failure().contains(advice));
        assert_eq!(team.discord.with(|world| world.gateway.logins()), 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn only_api_base_is_asked_for_the_gateway_however_it_fails() {
    let team = Team::new().await;
    team.discord.with(|world| {
        world
            .faults
            .inject(Operation::GetGateway, [Fault::Status(502), Fault::LoseAnswer])
    });
    team.serve().await.terminate().await;
    assert_eq!(team.discord.with(|world| world.count(Operation::GetGateway)), 3);

    team.discord
        .with(|world| world.faults.inject(Operation::GetGateway, [Fault::Status(404)]));
    assert!(team.install.run(&["serve"]).failure().contains("404"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_bot_comes_back_each_time_and_logs_no_secret() {
    let mut team = Team::new().await;
    team.install.set_env("RUST_LOG", "trace");
    team.install.create("Still here", &[]);
    let mut server = team.serve().await;
    let bo = team.discord.user("bo");
    let still_answers = async || assert!(bo.slash("list", &[]).await.text().contains("Still here"));
    still_answers().await;

    // What is sent while the socket is down is replayed.
    team.discord.with(|world| world.gateway.drop_socket());
    assert!(bo.mention("list").await.text().contains("Still here"));
    assert_eq!(team.discord.with(|world| world.gateway.resumes), 1);

    team.discord.with(|world| {
        world.gateway.heartbeat_millis = Some(1500);
        world.gateway.invalidate_session();
    });
    team.discord.connected_after(2).await;
    still_answers().await;

    team.discord.with(|world| world.gateway.ignores_heartbeats = true);
    team.discord.connected_after(3).await;
    team.discord
        .with(|world| world.faults.inject(Operation::Callback, [Fault::LoseAnswer]));
    still_answers().await;

    server.terminate().await;
    let log = server.output();
    assert!(!log.contains(TOKEN) && !log.contains("interaction-secret"), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_delivered_twice_makes_one_card() {
    let team = Team::new().await;
    let mut server = team.serve().await;
    let ada = team.discord.user("ada");

    team.discord.with(|world| world.gateway.repeats_next = true);
    ada.slash("create", &[("title", "By slash")]).await;
    team.discord.with(|world| world.gateway.repeats_next = true);
    ada.mention("create By text").await;
    server.terminate().await;
    assert_eq!(team.titles(), ["By slash", "By text"]);
}
