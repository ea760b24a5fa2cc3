//! What the channel sees of a worker: its progress, its requests, and the facts that come after its report.

use std::process::Command;

use workboard::auth::Policy;
use workboard::store::Store;

use super::elsewhere::posts_saying;
use crate::support::agent::eventually;
use crate::support::discord::{Message, Operation, dm_of, id_of, permission};
use crate::support::team::Team;

async fn team(agent_settings: &str) -> Team {
    let team = Team::new().await;
    team.install.add_agent("builder", agent_settings);
    team
}

async fn start(team: &Team, steps: &[&str]) -> String {
    let card = team.install.scripted(steps, &[]);
    team.discord.user("ada").slash("start", &[("card", &card)]).await;
    card
}

/// Waits until `message` has been edited to hold `words`.
async fn edited(team: &Team, message: &Message, words: &str) -> Message {
    team.discord
        .until(words, |world| {
            world
                .messages
                .get(&message.id)
                .filter(|it| it.text().contains(words))
                .cloned()
        })
        .await
}

async fn only_thread(team: &Team) -> u64 {
    team.discord
        .until("a thread", |world| world.threads.keys().next().copied())
        .await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_report_is_posted_once_with_its_cost_and_all_of_its_diff() {
    let team = team("workspace = 'shop'\nrequire_review = true").await;
    let script =
        "git init -q shop && git -C shop -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty";
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script])
        .env_clear()
        .env("PATH", std::env::var("PATH").unwrap())
        .current_dir(team.install.root());
    assert!(shell.status().unwrap().success());
    let _server = team.serve().await;
    let proof = r#"{"summary": "Fixed it", "proof": {"status": "passed", "command": "cargo test"}}"#;
    start(
        &team,
        &[
            &format!("call complete {proof}"),
            "run echo mended > work.txt",
            "cost 0.4",
        ],
    )
    .await;

    let notice = team.discord.post_saying(id_of("general"), "Fixed it").await;
    assert!(
        ["cargo test", "$0.40", "Branch `"]
            .iter()
            .all(|fact| notice.text().contains(fact)),
        "{notice:?}"
    );
    assert!(notice.files[0].1.contains("+mended"), "{notice:?}");
    team.discord.user("ada").press(&notice, "Approve").await;
    let notice = edited(&team, &notice, "Approved").await;
    assert_eq!(notice.labels(), ["Changes"]);
    assert_eq!(posts_saying(&team, id_of("general"), "Fixed it").len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crash_and_a_silent_end_are_each_announced_as_what_they_are() {
    let team = team("slots = 2").await;
    let _server = team.serve().await;

    start(&team, &["say Thinking", "exit 3"]).await;
    assert!(
        team.discord
            .post_saying(id_of("general"), "❌ Failed")
            .await
            .labels()
            .contains(&"Retry")
    );
    start(&team, &["say My last words", "end"]).await;
    let notice = team.discord.post_saying(id_of("general"), "Needs review").await;
    assert!(
        notice.text().contains("without reporting") && notice.text().contains("My last words"),
        "{notice:?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn only_an_owner_or_admin_allows_a_request_and_only_once() {
    let team = team("").await;
    let _server = team.serve().await;
    let card = start(&team, &["ask make deploy `now`", "note answer"]).await;
    let request = team.discord.post_saying(id_of("general"), "Asks permission").await;
    assert!(request.text().contains("make deploy `now`"), "{request:?}");

    for refused in [team.discord.user("bo"), team.discord.user("cy").with_role("ops")] {
        assert!(refused.press(&request, "Allow").await.is_private());
    }
    assert!(team.install.records("answer").is_empty());
    let ada = team.discord.user("ada");
    ada.press(&request, "Allow").await;
    assert!(
        team.install
            .recorded("answer", &card)
            .await
            .to_string()
            .contains("allow_once")
    );
    assert!(ada.press(&request, "Allow").await.text().contains("no longer open"));
    let closed = edited(&team, &request, "Allowed: ").await;
    assert!(
        closed.content.contains("**Allowed** by") && closed.labels().is_empty(),
        "{closed:?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_that_hides_something_cannot_be_allowed_and_is_denied_when_its_time_runs_out() {
    let team = team("").await;
    team.install.configure("[dispatch]\npermission_timeout_seconds = 3");
    let _server = team.serve().await;
    let card = start(&team, &["ask echo \u{200b}hello", "note answer"]).await;

    let request = team.discord.post_saying(id_of("general"), "cannot be allowed").await;
    assert_eq!(request.labels(), ["Deny"]);
    assert!(
        team.install
            .recorded("answer", &card)
            .await
            .to_string()
            .contains("reject")
    );
    assert!(
        edited(&team, &request, "nobody answered in time")
            .await
            .labels()
            .is_empty()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_open_channel_an_owner_is_asked_by_dm_and_there_is_no_thread() {
    let team = team("boards = ['secret']").await;
    team.bind_for_readers("mixed", "secret", "staff");
    let card = team
        .install
        .scripted(&["ask make deploy", "note answer"], &["--board", "secret"]);
    let _server = team.serve().await;
    team.discord
        .user("cy")
        .with_role("ops")
        .in_channel("mixed")
        .slash("start", &[("card", &card)])
        .await;

    let request = team.discord.post_saying(dm_of("ada"), "make deploy").await;
    team.discord.user("ada").press(&request, "Deny").await;
    assert!(
        team.install
            .recorded("answer", &card)
            .await
            .to_string()
            .contains("reject")
    );
    assert!(
        team.discord
            .with(|world| world.threads.is_empty() && world.posts(id_of("mixed")).is_empty())
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn progress_is_one_message_an_attempt_in_one_thread_a_card() {
    let team = team("").await;
    let _server = team.serve().await;
    let (begin, end) = (team.install.gate("begin"), team.install.gate("end"));
    let steps: Vec<_> = (1..=30).map(|number| format!("step Edit file{number}")).collect();
    let card = start(&team, &[&begin, &steps.join("\n"), &end]).await;
    let thread = only_thread(&team).await;
    let progress = team.discord.post_saying(thread, "Running").await;

    team.install.open_gate("begin");
    assert!(edited(&team, &progress, "Step 30: `Edit file30`").await.edits <= 2);
    let ada = team.discord.user("ada");
    ada.press(&progress, "Stop").await;
    assert!(edited(&team, &progress, "has ended").await.labels().is_empty());

    ada.slash("retry", &[("card", &card)]).await;
    team.discord.post_saying(thread, "Running").await;
    assert_eq!(
        team.discord
            .with(|world| (world.threads.len(), world.posts(thread).len())),
        (1, 2)
    );
    assert!(posts_saying(&team, id_of("general"), "Edit file").is_empty());
    team.install.open_gate("end");
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_crash_the_progress_message_is_closed_and_the_channel_is_told() {
    let team = team("").await;
    let mut server = team.serve().await;
    start(&team, &["step Begin", &team.install.gate("never")]).await;
    let progress = team.discord.post_saying(only_thread(&team).await, "Running").await;
    let store = Store::open(&team.install.database()).unwrap();
    let grant = store.gate(Policy::default()).system();
    eventually("its record", || {
        store.read(&grant, |tx| tx.open_progress()).unwrap().pop()
    })
    .await;
    server.kill().await;

    let _server = team.serve().await;
    edited(&team, &progress, "has ended").await;
    team.discord.post_saying(id_of("general"), "interrupted").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_channel_without_threads_is_told_so_once() {
    let team = team("").await;

    for (run, denied) in [(1, permission::CREATE_THREADS), (2, permission::SEND_IN_THREADS)] {
        team.discord.with(|world| world.denied.insert(id_of("general"), denied));
        let mut server = team.serve().await;
        let gate = format!("gate{run}");
        start(&team, &[&team.install.gate(&gate), &format!("complete Result {run}")]).await;
        team.discord
            .until("a try", |world| {
                (world.count(Operation::GetMember) == run).then_some(())
            })
            .await;
        team.discord.post_saying(id_of("general"), "cannot open threads").await;
        team.install.open_gate(&gate);
        team.discord
            .post_saying(id_of("general"), &format!("Result {run}"))
            .await;
        server.terminate().await;
        team.discord.with(|world| world.nonces.clear());
    }
    assert_eq!(posts_saying(&team, id_of("general"), "cannot open threads").len(), 1);
    assert!(team.discord.with(|world| world.threads.is_empty()));
}
