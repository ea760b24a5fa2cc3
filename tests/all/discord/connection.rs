//! Starting, losing the connection, and coming back.

use crate::support::discord::{BOT, Fault, Operation, TOKEN};
use crate::support::gateway::address_of;
use crate::support::process::Process;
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
    server.printed("did not answer a heartbeat").await;
    team.discord
        .with(|world| world.faults.inject(Operation::Callback, [Fault::LoseAnswer]));
    still_answers().await;

    server.terminate().await;
    team.discord
        .until("a goodbye", |world| (world.gateway.log_offs == 1).then_some(()))
        .await;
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
    assert_eq!(team.install.titles(), ["By slash", "By text"]);
}

async fn get(server: &Process, path: &str, token: &str) -> (u16, String) {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = client.get(format!("http://{}{path}", address_of(server).await));
    let response = request.bearer_auth(token).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

async fn is_answered(team: &Team) {
    let answer = team.discord.user("bo").mention("help").await;
    assert!(answer.text().contains("dispatch"), "{}", answer.text());
}

#[tokio::test(flavor = "multi_thread")]
async fn however_the_socket_is_closed_the_session_resumes_where_discord_said() {
    let team = Team::new().await;
    let _server = team.serve().await;
    for code in [Some(4003), None, Some(1001)] {
        team.discord.with(|world| world.gateway.close(code));
        is_answered(&team).await;
    }
    team.discord.with(|world| world.gateway.ask_to_reconnect());
    is_answered(&team).await;
    team.discord.with(|world| {
        assert_eq!(
            world.gateway.paths,
            ["/gateway", "/resume", "/resume", "/resume", "/resume"]
        );
        assert_eq!(world.gateway.identifies, 1);
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_that_has_timed_out_is_not_resumed() {
    let team = Team::new().await;
    let _server = team.serve().await;
    team.discord.with(|world| world.gateway.close(Some(4009)));
    team.discord.connected_after(1).await;
    is_answered(&team).await;
    assert_eq!(
        team.discord.with(|world| world.gateway.paths.clone()),
        ["/gateway", "/gateway"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn with_api_base_a_resume_goes_to_no_other_host() {
    let team = Team::new().await;
    let same_fake_by_another_name = team.discord.url().replace("http://127.0.0.1", "ws://localhost") + "/resume";
    team.discord
        .with(|world| world.gateway.resume_url = Some(same_fake_by_another_name));
    let _server = team.serve().await;
    team.discord.with(|world| world.gateway.drop_socket());
    is_answered(&team).await;
    assert_eq!(
        team.discord.with(|world| world.gateway.paths.clone()),
        ["/gateway", "/gateway"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reconnect_that_is_never_answered_times_out_and_shows_meanwhile() {
    let mut team = Team::new().await;
    let token = "a-readers-token-that-is-long-enough";
    team.install.set_env("READER", token);
    team.install
        .configure("[[auth.tokens]]\nname = \"ci\"\nenv = \"READER\"\nscopes = [\"operator.read\"]");
    let server = team.serve().await;
    server.printed("connected to Discord").await;
    assert_eq!(
        get(&server, "/healthz", "").await,
        (200, "ok\ndiscord: connected\n".into())
    );
    assert!(
        team.install
            .ok(&["doctor"])
            .contains("discord: `serve` has been connected for")
    );

    team.discord.with(|world| {
        (world.gateway.silent_connections, world.gateway.ignored_logins) = (1, 1);
        world.gateway.close(Some(4000));
    });
    server.printed("did not answer a new connection").await;
    assert_eq!(get(&server, "/healthz", "").await, (200, "ok\ndiscord: down\n".into()));
    assert_eq!(get(&server, "/platforms", "").await.0, 401);
    let (_, metrics) = get(&server, "/metrics", token).await;
    assert!(metrics.contains(r#"workboard_platform_state{platform="discord",state="down"} 1"#));
    assert!(metrics.contains(r#"workboard_platform_state{platform="discord",state="connected"} 0"#));
    let findings = team.install.ok(&["doctor"]);
    assert!(findings.contains("keeps trying: Discord did not answer"), "{findings}");

    is_answered(&team).await;
    server.printed("did not answer the login").await;
    assert_eq!(
        team.discord.with(|world| world.gateway.paths.clone()),
        ["/gateway", "/resume", "/gateway", "/resume"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn when_every_session_is_invalidated_logins_stop_short_of_the_days_limit_even_over_a_restart() {
    let team = Team::new().await;
    team.discord.with(|world| world.gateway.invalidates_all = true);
    let mut server = team.serve().await;
    team.discord.connected_after(1).await;
    team.discord.with(|world| world.gateway.budget = Some((10, 7_200_000)));
    let refusal = "10 of today's Discord logins left, so the next waits 2 h 0 min";
    server.printed(refusal).await;
    assert_eq!(server.terminate().await, Some(0));
    let spent = team.discord.with(|world| world.gateway.identifies);

    let mut server = team.install.serve().await;
    server.printed(refusal).await;
    assert!(team.install.ok(&["doctor"]).contains(refusal));
    server.terminate().await;

    // It asks again when the day should be over, and does not take that on trust.
    team.discord.with(|world| world.gateway.budget = Some((0, 1)));
    let server = team.install.serve().await;
    server.printed("0 of today's").await;
    let asked = team.discord.with(|world| world.count(Operation::GetGateway));
    team.discord
        .until("a second look", |world| {
            (world.count(Operation::GetGateway) > asked).then_some(())
        })
        .await;
    team.discord.with(|world| {
        assert_eq!(world.gateway.identifies, spent);
        (world.gateway.budget, world.gateway.invalidates_all) = (None, false);
    });
    team.discord.connected_after(spent).await;
    is_answered(&team).await;
}
