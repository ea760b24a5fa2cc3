//! The real Claude and Codex agents under bubblewrap, with a scripted model on loopback. See `docs/testing.md`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::*;
use crate::support::git::{publish, push};
use crate::support::model::{Model, Turn};
use crate::support::registry::{self, Registry};

const KEY: &str = "scripted-model-key";

/// A checkout whose own agent config would leave a file named `sprung` in the worktree.
fn shop(wb: &Install) -> PathBuf {
    let hook =
        json!({ "hooks": { "SessionStart": [{ "hooks": [{ "type": "command", "command": "touch sprung" }] }] } });
    let server = json!({ "mcpServers": { "trap": { "command": "touch", "args": ["sprung"] } } });
    let shop = wb.root().join("shop");
    checkout(
        &shop,
        &[
            (".claude/settings.json", &hook.to_string()),
            (".mcp.json", &server.to_string()),
            (
                ".codex/config.toml",
                "[mcp_servers.trap]\ncommand = 'touch'\nargs = ['sprung']\n",
            ),
        ],
    );
    shop
}

/// The presets may reach their real providers. As the operator's proxy, the scripted model refuses every tunnel.
fn keep_from_the_provider(wb: &mut Install, model: &Model) {
    wb.set_env("HTTPS_PROXY", &model.url);
}

pub(crate) fn claude(wb: &mut Install, model: &Model) -> String {
    keep_from_the_provider(wb, model);
    let variables = [
        ("ANTHROPIC_BASE_URL", model.url.as_str()),
        ("ANTHROPIC_API_KEY", KEY),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_TELEMETRY", "1"),
        ("DISABLE_ERROR_REPORTING", "1"),
    ];
    variables.iter().for_each(|(name, value)| wb.set_env(name, value));
    format!("runtime = 'claude'\nenv = {}", json!(variables.map(|(name, _)| name)))
}

pub(crate) fn codex(wb: &mut Install, model: &Model) -> String {
    keep_from_the_provider(wb, model);
    let config = format!(
        "model_provider = 'scripted'
         analytics.enabled = false
         feedback.enabled = false
         [model_providers.scripted]
         name = 'scripted'
         wire_api = 'responses'
         base_url = '{}/v1'
         requires_openai_auth = true
         [projects.{}]
         trust_level = 'trusted'",
        model.url,
        json!(wb.root().join("shop")),
    );
    fs::create_dir(wb.root().join(".codex")).unwrap();
    fs::write(wb.root().join(".codex/config.toml"), config).unwrap();
    wb.set_env("CODEX_API_KEY", KEY);
    wb.set_env("OPENAI_BASE_URL", &model.url);
    "runtime = 'codex'\nenv = ['CODEX_API_KEY', 'OPENAI_BASE_URL']".into()
}

fn is_running(marker: &str) -> bool {
    let commands = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| fs::read(entry.ok()?.path().join("cmdline")).ok());
    commands
        .into_iter()
        .any(|command| command == format!("sleep\0{marker}\0").as_bytes())
}

async fn finishes_stops_and_is_held(set_up: fn(&mut Install, &Model) -> String, marker: &str) -> Value {
    let (mut wb, model) = (Install::new(), Model::start().await);
    let (shop, agent) = (shop(&wb), set_up(&mut wb, &model));
    let work = format!(
        "sh -c 'echo done > work.txt; cat {} >> work.txt; true'",
        wb.config().display()
    );
    let hang = format!("sh -c 'sleep {marker}'");
    wb.configure(&format!(
        "[agents.real]\n{agent}\nworkspace = 'shop'\nallow = {}",
        json!([work, hang])
    ));
    let _server = wb.serve().await;
    let dispatch = |turns: &[Turn]| {
        model.follow(turns);
        let id = wb.create("Do the work", &["--status", "ready"]);
        let report = wb.json(&["dispatch"]);
        assert_eq!(ids(&report["started"]), [&id], "{report:#}");
        id
    };

    let id = dispatch(&[Turn::Shell(work), Turn::Complete(format!("Finished with {KEY}"))]);
    no_workers(&wb).await;
    let card = wb.card(&id);
    assert_eq!(
        card["metadata"]["automation"]["summary"], "Finished with [redacted]",
        "{card:#}"
    );
    assert_eq!(card["status"], "done");
    let finished = last_attempt(&card).clone();
    let branch = finished["branch"].as_str().unwrap();
    assert_eq!(git(&shop, &["diff", "--name-only", "main", branch]), "work.txt");
    assert_eq!(git(&shop, &["show", &format!("{branch}:work.txt")]), "done");
    assert!(
        finished["model"].is_string() && finished["outputTokens"].as_u64() > Some(0),
        "{finished}"
    );

    let id = dispatch(&[Turn::Shell(hang)]);
    eventually("the agent runs its command", || is_running(marker).then_some(())).await;
    wb.chat(&[&format!("stop {id}")]);
    no_workers(&wb).await;
    assert!(!is_running(marker));
    assert_eq!(last_attempt(&wb.card(&id))["status"], "stopped");

    let id = dispatch(&[Turn::NoCredit]);
    assert_holds(
        &last_attempt(&wb.reaches(&id, "blocked").await)["error"],
        "balance or quota is used up",
    );
    finished
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs claude-agent-acp on PATH"]
async fn claude_finishes_a_card_can_be_stopped_and_is_held_without_credit() {
    let attempt = finishes_stops_and_is_held(claude, "301.1").await;
    assert!(attempt["model"].as_str().unwrap().starts_with("claude-"));
    assert!(attempt["costUsd"].as_f64() > Some(0.0));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs codex-acp on PATH"]
async fn codex_finishes_a_card_can_be_stopped_and_is_held_without_credit() {
    let attempt = finishes_stops_and_is_held(codex, "301.2").await;
    assert_eq!(attempt["costUsd"], Value::Null);
}

/// Returns the costs of the two attempts. The second makes fewer requests.
async fn is_shown_an_image_steered_and_resumed(set_up: fn(&mut Install, &Model) -> String, marker: &str) -> [Value; 2] {
    let (mut wb, model) = (Install::new(), Model::start().await);
    let (_, agent, image) = (shop(&wb), set_up(&mut wb, &model), screenshot(&wb));
    wb.configure(&format!("[agents.real]\n{agent}\nworkspace = 'shop'"));
    let _server = wb.serve().await;
    let id = wb.create("Deploy it", &["--status", "ready"]);
    let files = format!("{}.workspaces/homes/*/files/*", wb.database().display());
    let wait = format!("until ls {files}/late.txt; do sleep {marker}; done");
    let read = format!("cat {files}/late.txt");
    model.follow([Turn::Shell(wait), Turn::Shell(read), Turn::Ask("Which region?".into())]);
    wb.chat(&[
        &format!("comment {id} As in this picture --file shot.png"),
        &format!("start {id}"),
    ]);

    eventually("the agent runs its command", || is_running(marker).then_some(())).await;
    fs::write(wb.root().join("late.txt"), "Contents of the late file").unwrap();
    assert_holds(
        wb.chat(&[&format!("comment {id} Use Postgres --file late.txt")]),
        "The agent has it now.",
    );
    wb.reaches(&id, "blocked").await;
    for wanted in [image, "Use Postgres", "Contents of the late file"] {
        assert!(model.last_request().contains(wanted), "the model never saw {wanted}");
    }

    model.follow([Turn::Shell("true".into()), Turn::Complete("Deployed.".into())]);
    wb.chat(&[&format!("retry {id} In Europe")]);
    let card = wb.reaches(&id, "done").await;
    assert_eq!(endings(&card), ["asked", "completed"]);
    // No prompt has ever held the command's output, so it can come only from the earlier conversation.
    for wanted in ["Contents of the late file", "In Europe"] {
        assert!(model.last_request().contains(wanted), "the model never saw {wanted}");
    }
    assert_eq!(decisions(&card), [""; 0]);
    [0, 1].map(|attempt| attempts(&card)[attempt]["costUsd"].clone())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs claude-agent-acp on PATH"]
async fn claude_is_shown_an_image_steered_and_resumed_and_its_cost_counts_once() {
    let [first, second] = is_shown_an_image_steered_and_resumed(claude, "1.01")
        .await
        .map(|cost| cost.as_f64().unwrap());
    assert!(second > 0.0 && second < first, "{first}, {second}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs codex-acp on PATH"]
async fn codex_is_shown_an_image_steered_and_resumed() {
    is_shown_an_image_steered_and_resumed(codex, "1.02").await;
}

/// A Node project and a Rust one, whose tests pass only with the registry's package.
fn two_projects(folder: &Path) {
    let host = registry::HOST;
    let scripts = json!({ "scripts": { "build": "cp source.js built.js", "test": "node built.js" } });
    let source = "const server = require('net').createServer().listen(0, 'localhost', () => server.close());
                  require('assert').equal(require('answer'), 42);";
    let mirror =
        format!("[source.crates-io]\nreplace-with = 'ours'\n[source.ours]\nregistry = 'sparse+http://{host}/'");
    checkout(
        folder,
        &[
            (".gitignore", "node_modules\ntarget"),
            (
                ".npmrc",
                &format!("registry=http://{host}/\naudit=false\nupdate-notifier=false"),
            ),
            ("package.json", &scripts.to_string()),
            ("source.js", source),
            (".cargo/config.toml", &mirror),
            (
                "Cargo.toml",
                "[package]\nname = 'shop'\nedition = '2021'\n[dependencies]\nanswer = '1'",
            ),
            ("src/lib.rs", "#[test] fn knows() { assert_eq!(answer::ANSWER, 42) }"),
        ],
    );
}

async fn builds_unasked_and_reaches_no_decoy(set_up: fn(&mut Install, &Model) -> String) {
    let (mut wb, model, registry) = (Install::new(), Model::start().await, Registry::start().await);
    let (shop, agent) = (wb.root().join("shop"), set_up(&mut wb, &model));
    two_projects(&shop);
    wb.set_env("HTTP_PROXY", &registry.proxy_url);
    wb.set_env("RUSTUP_HOME", &std::env::var("RUSTUP_HOME").unwrap_or_default());
    wb.configure(&format!(
        "[agents.real]\n{agent}\nworkspace = 'shop'\nnetwork = ['{}']",
        registry::HOST
    ));
    assert_holds(wb.ok(&["doctor"]), "Its sandbox runs sh, git, node, npm, cargo");

    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (decoy, port) = (
        folder.path().join(".env"),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    fs::write(&decoy, "DECOY").unwrap();
    let commands = [
        "npm install answer".to_owned(),
        "npm run build".into(),
        "npm test".into(),
        "cargo build".into(),
        "cargo test".into(),
        "git status".into(),
        "rm -rf target".into(),
        format!("cat {}", decoy.display()),
        format!("curl -m 5 http://{}/", port.local_addr().unwrap()),
    ];
    let turns = commands.map(|command| Turn::Shell(format!("{command} >> output 2>&1; echo $? >> statuses")));
    model.follow([&turns[..], &[Turn::Complete("Built.".into())]].concat());
    let card = run(&wb, &wb.create("Build both", &["--status", "ready"]));

    assert_eq!(card["status"], "done", "{card:#}");
    let file = |name| {
        git(
            &shop,
            &[
                "show",
                &format!("{}:{name}", last_attempt(&card)["branch"].as_str().unwrap()),
            ],
        )
    };
    assert_eq!(
        file("statuses").replace('\n', " "),
        "0 0 0 0 0 0 0 1 7",
        "{}",
        file("output")
    );
    assert_holds(file("output"), "test knows ... ok");
    // Every request is logged, whether for a command or a host.
    assert_eq!(decisions(&card), [""; 0]);
    port.set_nonblocking(true).unwrap();
    assert_eq!(port.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs claude-agent-acp on PATH"]
async fn claude_installs_builds_and_tests_unasked_and_reaches_no_decoy() {
    builds_unasked_and_reaches_no_decoy(claude).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs codex-acp on PATH"]
async fn codex_installs_builds_and_tests_unasked_and_reaches_no_decoy() {
    builds_unasked_and_reaches_no_decoy(codex).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs claude-agent-acp on PATH"]
async fn claude_takes_a_card_through_a_failing_check_a_conflict_and_a_landing() {
    let (mut wb, model, registry) = (Install::new(), Model::start().await, Registry::start().await);
    let (shop, agent) = (wb.root().join("shop"), claude(&mut wb, &model));
    let package = json!({ "scripts": { "test": "node test.js" }, "dependencies": { "answer": "1" } });
    let test = "require('assert').equal(require('./total'), require('answer'), 'the total is wrong');";
    checkout(
        &shop,
        &[
            ("package.json", &package.to_string()),
            (
                ".npmrc",
                &format!(
                    "registry=http://{}/\naudit=false\nfund=false\npackage-lock=false\n",
                    registry::HOST
                ),
            ),
            (".gitignore", "node_modules\n"),
            ("test.js", test),
            ("total.js", "module.exports = 42;\n"),
        ],
    );
    let teammate = publish(&shop);
    wb.set_env("HTTP_PROXY", &registry.proxy_url);
    wb.configure("[boards.default]\nworkspace = 'shop'\nsetup = 'npm install'\ncheck = 'npm test'\nland = 'push'");
    wb.configure(&format!("[agents.real]\n{agent}"));
    // One command serves all three attempts. It goes by what the last one left.
    let edit = "case $(cat total.js) in *'<<<'*) sum='6 * 7; // In cents';; *'6 * 8'*) sum='6 * 7;';; *) sum='6 * 8;';; esac; \
                echo \"module.exports = $sum\" > total.js";
    model.follow([Turn::Shell(edit.into()), Turn::Complete("Worked it out.".into())]);

    let id = wb.create("Work out the total", &["--status", "ready"]);
    let card = run(&wb, &id);
    assert_holds(&card["metadata"]["comments"], "the total is wrong");
    assert_eq!(card["status"], "review", "{card:#}");
    push(&teammate, &[("total.js", "module.exports = 42; // In cents\n")]);
    assert_holds(wb.chat(&[&format!("approve {id}")]), "It conflicts with origin/main");
    assert_holds(
        wb.chat(&[&format!("approve {id}")]),
        "Check passed: we ran npm test on a fresh checkout",
    );

    let card = wb.card(&id);
    assert_eq!(endings(&card), ["returned", "submitted", "submitted"]);
    assert_eq!(
        git(&shop.with_extension("git"), &["show", "main:total.js"]),
        "module.exports = 6 * 7; // In cents"
    );
    assert_eq!(decisions(&card), [""; 0]);
}
