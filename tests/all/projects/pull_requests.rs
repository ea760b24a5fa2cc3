//! `land = "pull-request"`, with the real `gh` against a GitHub of our own on loopback.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::*;

const ADDRESS: &str = "http://github.localhost/team/shop/pull/7";

type Opened = Arc<Mutex<Vec<Value>>>;

/// The three GraphQL operations that `gh pr create` uses.
async fn graphql(State(opened): State<Opened>, Json(request): Json<Value>) -> Json<Value> {
    let (query, mut opened) = (request["query"].as_str().unwrap(), opened.lock());
    let data = if query.contains("createPullRequest") {
        opened.push(request["variables"]["input"].clone());
        json!({ "createPullRequest": { "pullRequest": { "id": "PR_7", "url": ADDRESS } } })
    } else if query.contains("pullRequests(") {
        let node = |input: &Value| json!({ "id": "PR_7", "number": 7, "state": "OPEN", "url": ADDRESS, "headRefName": input["headRefName"], "baseRefName": "main" });
        json!({ "repository": { "pullRequests": { "nodes": Vec::from_iter(opened.iter().map(node)) }, "defaultBranchRef": { "name": "main" } } })
    } else {
        let repository = json!({ "id": "R_1", "name": "shop", "owner": { "login": "team" }, "viewerPermission": "WRITE", "defaultBranchRef": { "name": "main" } });
        json!({ "viewer": { "login": "bot" }, "repository": repository, "repo_000": repository })
    };
    Json(json!({ "data": data }))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs gh"]
async fn gh_opens_one_pull_request_for_the_approved_commit() {
    let (listener, opened) = (
        tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(),
        Opened::default(),
    );
    let mut shop = Shop::new("land = 'pull-request'\ncheck = 'true'");
    // gh speaks plain HTTP to this one host name. Everything that it sends goes to the proxy, which is the fake.
    for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
        shop.wb
            .set_env(name, &format!("http://{}", listener.local_addr().unwrap()));
    }
    for (name, value) in [
        ("GH_HOST", "github.localhost"),
        ("GH_TOKEN", "made-up"),
        ("GIT_SSH_VARIANT", "simple"),
        ("GH_TELEMETRY", "false"),
    ] {
        shop.wb.set_env(name, value);
    }
    let routes = Router::new()
        .route("/graphql", post(graphql))
        .with_state(Arc::clone(&opened));
    let _github = AbortOnDropHandle::new(tokio::spawn(async { axum::serve(listener, routes).await.unwrap() }));
    shop.publish();
    // gh takes the repository's name from this address. Git reaches the bare remote through a stand-in for ssh.
    shop.git(&["remote", "set-url", "origin", "git@github.localhost:team/shop.git"]);
    let ssh = shop.wb.root().join("ssh");
    write_script(&ssh, &format!("exec ${{2%% *}} {}", shop.remote().display()));
    shop.wb.set_env("GIT_SSH", ssh.to_str().unwrap());

    let card = shop.wb.create(
        "Add it @everyone",
        &["--notes", "run echo x >> new\ncomplete Closes #1"],
    );
    shop.say("start", &card);
    assert_holds(shop.say("approve", &card), &format!("Pull request: {ADDRESS}"));
    let (branch, input) = (shop.branch(&card), opened.lock()[0].clone());
    assert_eq!(
        [&input["title"], &input["headRefName"], &input["baseRefName"]],
        ["Add it @everyone", &branch, "main"]
    );
    assert_holds(
        input["body"].as_str().unwrap(),
        &format!("    Closes #1\n    \n    Workboard-Card: {card}\n"),
    );
    assert_eq!(
        (shop.status(&card), files(&shop.remote(), "main")),
        ("done".into(), String::new())
    );

    shop.say("retry", &card);
    assert_holds(shop.say("approve", &card), ADDRESS);
    assert_eq!(opened.lock().len(), 1);
    assert_eq!(
        git(&shop.remote(), &["rev-parse", &branch]),
        shop.attempt(&card)["headCommit"]
    );
}

#[test]
fn with_no_gh_nothing_is_pushed_and_the_card_stays_in_review() {
    let mut shop = Shop::new("land = 'pull-request'");
    shop.publish();
    let card = shop.work("touch new");
    let (programs, path) = (shop.wb.root().join("bin"), std::env::var("PATH").unwrap());
    write_script(&programs.join("git"), &format!("PATH='{path}' exec git \"$@\""));
    shop.wb.set_env("PATH", programs.to_str().unwrap());
    assert_holds(shop.say("approve", &card), "gh, is not installed");
    assert_holds(shop.wb.run(&["doctor"]).stdout, "gh, is not installed");
    assert_eq!(
        (shop.status(&card), git(&shop.remote(), &["branch"])),
        ("review".into(), "* main".into())
    );
}

/// A shop whose `gh` only prints an address, with a teammate's clone and a card that has a pull request, to which the
/// teammate has added a commit.
fn reviewed_pull_request() -> (Shop, PathBuf, String) {
    let mut shop = Shop::new("land = 'pull-request'");
    let programs = shop.wb.root().join("bin");
    write_script(&programs.join("gh"), &format!("echo {ADDRESS}"));
    shop.wb.set_env(
        "PATH",
        &format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()),
    );
    let (teammate, card) = (shop.publish(), shop.work("echo mine >> work"));
    assert_holds(shop.say("approve", &card), ADDRESS);
    git(&teammate, &["fetch", "-q"]);
    git(&teammate, &["switch", "-q", &shop.branch(&card)]);
    push(&teammate, &[("work", "reviewed\n")]);
    (shop, teammate, card)
}

#[test]
fn a_retry_takes_in_what_a_reviewer_pushed_to_the_pull_request() {
    let (shop, _, card) = reviewed_pull_request();
    shop.say("retry", &card);
    assert_holds(shop.say("approve", &card), ADDRESS);
    assert_eq!(
        git(&shop.remote(), &["show", &format!("{}:work", shop.branch(&card))]),
        "reviewed\nmine"
    );
}

#[test]
fn a_child_does_not_get_a_pull_request_again_that_was_changed_and_squashed() {
    let (shop, teammate, parent) = reviewed_pull_request();
    git(&teammate, &["switch", "-q", "main"]);
    git(&teammate, &["merge", "-q", "--squash", &shop.branch(&parent)]);
    git(&teammate, &["commit", "-q", "--no-edit"]);
    git(&teammate, &["push", "-q"]);
    let child = shop.card("cat work");
    shop.wb
        .chat(&[&format!("edit {child} --after {parent}"), &format!("start {child}")]);
    assert_eq!(shop.printed(&child), "reviewed");
}
