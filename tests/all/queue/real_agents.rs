//! The real Claude and Codex under bubblewrap, when their provider refuses them. See `docs/testing.md`.

use super::*;
use crate::support::model::{Model, Trouble, Turn};
use crate::workers::real_agents::{claude, codex};

/// With a key in place of a subscription, Claude takes a usage limit for a throttle.
fn subscribed_claude(wb: &mut Install, model: &Model) -> String {
    let settings = claude(wb, model);
    wb.set_env("CLAUDE_CODE_OAUTH_TOKEN", "scripted-subscription");
    wb.set_env("CLAUDE_CODE_MAX_RETRIES", "1");
    settings.replace(
        "\"ANTHROPIC_API_KEY\"",
        "\"CLAUDE_CODE_OAUTH_TOKEN\", \"CLAUDE_CODE_MAX_RETRIES\"",
    )
}

fn impatient_codex(wb: &mut Install, model: &Model) -> String {
    let (settings, config) = (codex(wb, model), wb.root().join(".codex/config.toml"));
    let retries = "request_max_retries = 0\nstream_max_retries = 1\nwire_api";
    std::fs::write(
        &config,
        std::fs::read_to_string(&config).unwrap().replace("wire_api", retries),
    )
    .unwrap();
    settings
}

async fn rests_and_then_finishes_the_queue(set_up: fn(&mut Install, &Model) -> String) {
    let (mut wb, model) = (Install::new(), Model::start().await);
    let agent = set_up(&mut wb, &model);
    wb.configure(&format!("[agents.real]\n{agent}"));
    model.follow([Turn::Complete("Finished.".into())]);
    let cards = ["One", "Two", "Three", "Four"].map(|title| wb.create(title, &[]));
    let _server = wb.serve().await;
    let is_refused = async |card: &str| {
        let ended = eventually("its attempt ends", || {
            Some(wb.card(card)).filter(|card| last_attempt(card)["ending"].is_string())
        })
        .await;
        assert_eq!(endings(&ended), ["limited"], "{ended:#}");
        assert_holds(wb.chat(&["status"]), "Agent real rests");
    };

    let reset = workboard::model::now() / 1000 + 25;
    model.suffer(Some(Trouble::UsageLimit(reset)));
    wb.chat(&[&format!("start {} {}", cards[0], cards[1])]);
    is_refused(&cards[0]).await;
    assert_holds(wb.chat(&["status"]), "Its usage limit is reached");
    let (second, first) = (wb.reaches(&cards[1], "done").await, wb.card(&cards[0]));
    assert_eq!(
        (endings(&first), endings(&second)),
        (vec!["limited", "completed"], vec!["completed"])
    );
    assert!(last_attempt(&first)["startedAt"].as_i64() >= Some(reset * 1000));

    for (card, status) in cards[2..].iter().zip([529, 429]) {
        model.suffer(Some(Trouble::Status(status)));
        wb.chat(&[&format!("start {card}")]);
        is_refused(card).await;
        model.suffer(None);
        wb.chat(&["resume"]);
        wb.reaches(card, "done").await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs claude-agent-acp on PATH"]
async fn claude_rests_at_a_usage_limit_or_an_outage_and_then_finishes_the_queue() {
    rests_and_then_finishes_the_queue(subscribed_claude).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs codex-acp on PATH"]
async fn codex_rests_at_a_usage_limit_or_an_outage_and_then_finishes_the_queue() {
    rests_and_then_finishes_the_queue(impatient_codex).await;
}
