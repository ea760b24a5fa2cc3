//! `workboard doctor` finds each kind of trouble, gives its fix, and exits 1 only if something is broken.

use std::fs;

use super::helpers::fixture;
use crate::support::agent::eventually;
use crate::support::discord::{TOKEN, id_of, permission};
use crate::support::install::Install;
use crate::support::team::Team;

/// The lines about what is broken. The exit status must agree with them.
#[track_caller]
fn broken(install: &Install) -> Vec<String> {
    let done = install.run(&["doctor"]);
    let lines: Vec<_> = done
        .stdout
        .lines()
        .filter(|line| line.starts_with("BROKEN"))
        .map(str::to_owned)
        .collect();
    assert_eq!(done.code, Some(i32::from(!lines.is_empty())), "{done:#?}");
    assert!(!format!("{done:?}").contains(TOKEN));
    lines
}

#[track_caller]
fn assert_broken(install: &Install, words: &[&str]) {
    let lines = broken(install);
    assert!(
        lines.iter().any(|line| words.iter().all(|word| line.contains(word))),
        "{lines:#?}"
    );
}

#[test]
fn what_merely_limits_the_board_is_a_note() {
    let install = Install::new();
    install.ok(&["import", fixture("legacy-28.sqlite").to_str().unwrap()]);
    let said = install.ok(&["doctor"]).replace(install.root().to_str().unwrap(), "~");
    insta::assert_snapshot!(said, @r"
    ok      config: ~/config.toml
    ok      database: ~/board.db is sound and holds 7 cards
    note    board default: paused since an import, so no card starts. Type `resume --board default` in `workboard chat`
    ok      notices: none is waiting
    note    chat: there is no bot. Set DISCORD_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or TELEGRAM_TOKEN
    note    agents: none is configured, so dispatch only updates the board. Add [agents.NAME] to the config
    Nothing is broken.
    ");
}

#[test]
fn a_bad_config_is_named_by_line_and_key() {
    let install = Install::new();
    install.configure("[dispatch]\nmax_strats = 2");
    assert_broken(&install, &["config", "line 4", "max_strats"]);
}

#[test]
fn a_missing_gateway_token_is_named() {
    let install = Install::new();
    install.configure("[[auth.tokens]]\nname = 'ci'\nenv = 'CI_TOKEN'\nscopes = ['operator.read']");
    assert_broken(&install, &["CI_TOKEN"]);
}

#[test]
fn damage_is_found_wherever_it_is_and_the_file_is_left_alone() {
    let install = Install::new();
    install.ok(&["import", fixture("workboard.sqlite").to_str().unwrap()]);
    let sound = fs::read(install.database()).unwrap();
    for start in [0, sound.len() - 4096] {
        let mut damaged = sound.clone();
        damaged[start..start + 4096].fill(b'x');
        fs::write(install.database(), &damaged).unwrap();
        assert_broken(&install, &["board.db", "backup"]);
        assert!(fs::read(install.database()).unwrap() == damaged);
    }
}

#[test]
fn each_agent_must_be_found_start_and_sign_in() {
    let install = Install::new();
    install.configure("[dispatch]\ndefault_agent = 'sound'");
    install.add_agent("sound", "");
    assert!(install.ok(&["doctor"]).contains("ok      agent sound"));

    install.add_agent_with(
        "stranger",
        &["--needs", install.root().join("key").to_str().unwrap()],
        "",
    );
    install.configure("[agents.absent]\ncommand = ['no-such-agent']\nisolation = 'none'");
    let lines = broken(&install);
    assert!(
        lines.len() == 2 && lines[0].contains("no-such-agent") && lines[1].contains("agent stranger"),
        "{lines:#?}"
    );
    assert!(install.records("prompt").is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_token_intent_and_channel_permissions_are_checked() {
    let mut team = Team::with("message_content = true", 30).await;
    assert_broken(&team.install, &["Message Content Intent"]);
    team.discord.with(|world| world.has_content_intent = true);
    assert_eq!(broken(&team.install), [""; 0]);

    team.discord
        .with(|world| world.denied.insert(id_of("general"), permission::EMBED_LINKS));
    assert_broken(&team.install, &[&id_of("general").to_string(), "Embed Links"]);
    team.install.set_env("DISCORD_TOKEN", "the-client-secret");
    assert_broken(&team.install, &["Reset Token"]);
    team.install.unset_env("DISCORD_TOKEN");
    assert_broken(&team.install, &["DISCORD_TOKEN is not set"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_notice_that_cannot_be_delivered_is_reported_while_the_bot_runs() {
    let team = Team::new().await;
    team.discord
        .with(|world| world.denied.insert(id_of("general"), permission::SEND_MESSAGES));
    let _server = team.serve().await;
    let card = team.install.create("Needs a look", &[]);
    team.install.ok(&["move", &card, "--status", "review"]);
    eventually("the finding", || {
        broken(&team.install)
            .into_iter()
            .find(|line| line.contains("1 notice undelivered"))
    })
    .await;
}
