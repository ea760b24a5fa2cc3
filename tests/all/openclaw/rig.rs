//! A running `serve` whose agent `main` is on a fake Gateway.

use serde_json::{Value, json};

use crate::support::agent::no_workers;
use crate::support::gateway::{Gateway, secret};
use crate::support::install::Install;
use crate::support::openclaw::{Openclaw, Run};

pub const TOKEN: &str = "the-token-of-the-gateway";

pub struct Rig {
    pub claw: Openclaw,
    pub ours: Gateway,
}

pub async fn guarded_gateway() -> Openclaw {
    let claw = Openclaw::start().await;
    claw.with(|state| state.token = Some(TOKEN.into()));
    claw
}

pub fn add_agent(install: &mut Install, name: &str, url: &str, settings: &str) {
    install.configure(&format!(
        "[agents.{name}]\nruntime = 'openclaw'\nurl = '{url}'\ntoken_env = 'CLAW_TOKEN'\n{settings}"
    ));
    // As read from a file, with its line end.
    install.set_env("CLAW_TOKEN", &format!("{TOKEN}\n"));
}

pub async fn say(ours: &Gateway, command: &str) -> String {
    ours.rpc("admin").await.say(&format!("/workboard {command}")).await
}

pub async fn ready_card(ours: &Gateway) -> String {
    ours.rpc("write")
        .await
        .create(json!({ "title": "Fix the login test", "status": "ready" }))
        .await
}

/// Waits until no attempt is open, so that the last word on each card has been written.
pub async fn settled(ours: &Gateway, id: &str) -> Value {
    no_workers(&ours.install).await;
    ours.install.card(id)
}

impl Rig {
    pub async fn new() -> Self {
        Self::with(guarded_gateway().await, "").await
    }

    pub async fn with(claw: Openclaw, settings: &str) -> Self {
        let mut install = Install::new();
        add_agent(&mut install, "main", &claw.url, settings);
        Self {
            claw,
            ours: Gateway::on(install).await,
        }
    }

    pub async fn say(&self, command: &str) -> String {
        say(&self.ours, command).await
    }

    /// A new card, dispatched, and its run.
    pub async fn dispatch(&self) -> (String, Run) {
        let (id, earlier) = (ready_card(&self.ours).await, self.claw.with(|state| state.runs.len()));
        let report = self.ours.rpc("write").await.ok("cards.dispatch", json!({})).await;
        assert_eq!(report["started"][0]["cardId"], id, "{report:#}");
        (id, self.claw.run(earlier).await)
    }

    /// Calls a tool as the Gateway would for the worker: under its own bearer, with the key from the prompt.
    pub async fn report(&self, run: &Run, tool: &str, mut arguments: Value) -> Result<Value, String> {
        (arguments["id"], arguments["token"]) = (run.line("Card id: ").into(), run.line("Claim key ").into());
        self.ours.tools(&secret("worker")).call(tool, arguments).await
    }

    pub async fn settled(&self, id: &str) -> Value {
        settled(&self.ours, id).await
    }

    pub async fn reaches(&self, id: &str, status: &str) -> Value {
        self.ours.install.reaches(id, status).await
    }

    /// Returns once a sweep that began after this call has ended. Each new connection begins with one.
    pub async fn sweep(&self) {
        let marker = format!("agent:main:marker-{}", workboard::model::new_id());
        let id = self
            .ours
            .rpc("write")
            .await
            .create(json!({ "title": "Marker", "sessionKey": marker }))
            .await;
        self.claw.with(|state| {
            // The oldest session is the last that a sweep comes to.
            let oldest = state
                .sessions
                .values()
                .filter_map(|session| session["updatedAt"].as_i64())
                .min();
            state.set_session(
                &marker,
                json!({ "status": "failed", "updatedAt": oldest.unwrap_or(state.now()) - 1 }),
            );
            state.cut_lines();
        });
        self.reaches(&id, "blocked").await;
    }
}
