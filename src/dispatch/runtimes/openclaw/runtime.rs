//! The [`Runtime`] of one OpenClaw agent: hand it a run, and end that run when asked.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::advice::Trouble;
use super::follow::Follower;
use super::gateway::Gateway;
use crate::dispatch::runtimes::reporter::{Accepted, Reporter};
use crate::dispatch::runtimes::runtime::{Launch, Outcome, RunName, Runtime};
use crate::model::ClaimKey;
use crate::retry::Retry;

const RETRY: Retry = Retry::new(Duration::from_secs(1), Duration::from_secs(4));
const USUAL_MCP_SERVER: &str = "workboard";
/// How long a launch waits for a Gateway that is restarting.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(45);
/// The Gateway's own limit comes this much after ours, so that it acts only if we are gone.
const LIMIT_MARGIN: Duration = Duration::from_secs(30);

pub(crate) struct OpenclawRuntime {
    pub gateway: Arc<Gateway>,
    pub stop_grace: Duration,
}

#[derive(Deserialize)]
struct ListedAgents {
    agents: Vec<ListedAgent>,
}

#[derive(Deserialize)]
struct ListedAgent {
    id: String,
}

impl OpenclawRuntime {
    /// Keys of dispatched sessions come back from the Gateway in lower case.
    fn on_gateway(&self, run: &RunName) -> RunName {
        RunName {
            session_key: self.gateway.own_key(&run.session_key).to_lowercase(),
            run_id: run.run_id.clone(),
        }
    }

    async fn work(&self, launch: Launch, reporter: &Reporter) -> Outcome {
        let run = self.on_gateway(&launch.name);
        let prepared = tokio::select! {
            prepared = persist(|| self.prepare(&run, &launch)) => prepared,
            () = reporter.stop_requested() => return Outcome::Stopped,
        };
        let model = match prepared {
            Ok(model) => model,
            Err(Trouble::Refused(failure)) if failure.detail("code") == Some("MISSING_SCOPE") => {
                let cause = format!("The Gateway does not let us choose this model ({failure}).");
                return Outcome::Unusable(format!(
                    "{cause} Write `model` as provider/model, as the Gateway lists it."
                ));
            }
            Err(trouble) => return not_launched(&trouble),
        };
        let follower = Follower::new(&self.gateway, &run, reporter);
        // A stop waits for the answer, since an abort that overtook the request would find nothing to end.
        match persist(|| self.send(&run, &launch)).await {
            Ok(_) => {}
            // The request may have arrived, and only the Gateway can say whether there is a run.
            Err(Trouble::Passing(_)) => return self.see_through(follower, &run, launch.time_limit, reporter).await,
            Err(trouble) => return not_launched(&trouble),
        }
        reporter.accepted(Accepted {
            session_key: Some(run.session_key.clone()),
            model,
        });
        self.see_through(follower.accepted(), &run, launch.time_limit, reporter)
            .await
    }

    async fn check_set_up(&self) -> Result<(), Trouble> {
        self.find_agent().await?;
        if self.gateway.settings.workspace.is_none() {
            return Ok(());
        }
        let answer: Value = self.gateway.call("config.get", json!({})).await?;
        if answer["config"]["agents"]["defaults"]["skipBootstrap"] == true {
            return Ok(());
        }
        Err(Trouble::SetUp(
            "OpenClaw would write SOUL.md and its other starter files into each card's folder, and they would be \
             committed. Set agents.defaults.skipBootstrap to true in openclaw.json, or remove `workspace`."
                .into(),
        ))
    }

    async fn find_agent(&self) -> Result<(), Trouble> {
        let Gateway { agent_id, url, .. } = &*self.gateway;
        let listed: ListedAgents = self.gateway.call("agents.list", json!({})).await?;
        let ids: Vec<_> = listed.agents.into_iter().map(|agent| agent.id).collect();
        if ids.contains(agent_id) {
            return Ok(());
        }
        let known = ids.join(", ");
        Err(Trouble::SetUp(format!(
            "The Gateway at {url} has no agent \"{agent_id}\". Set `agent_id` to one of: {known}."
        )))
    }

    /// Makes the session, or takes up that of an earlier attempt. Returns the model that it will use.
    async fn prepare(&self, run: &RunName, launch: &Launch) -> Result<Option<String>, Trouble> {
        self.check_set_up().await?;
        let params = json!({
            "key": run.session_key,
            // Not `label`, which no two sessions may share.
            "displayName": launch.title,
            "model": self.gateway.settings.model,
            "cwd": launch.folder.as_ref().map(|folder| folder.cwd.to_string_lossy()),
        });
        let created: Value = self.gateway.call("sessions.create", params).await?;
        let resolved = |field: &str| created["resolved"][field].as_str();
        Ok(resolved("modelProvider")
            .zip(resolved("model"))
            .map(|(provider, model)| format!("{provider}/{model}")))
    }

    /// Safe to repeat: the Gateway starts one run for each idempotency key.
    async fn send(&self, run: &RunName, launch: &Launch) -> Result<Value, Trouble> {
        let params = json!({
            "sessionKey": run.session_key,
            "idempotencyKey": run.run_id,
            "message": launch.prompt.text,
            "deliver": false,
            // A lane of its own, so that it does not queue behind the agent's other work.
            "lane": format!("workboard:{}", run.session_key),
            "bootstrapContextMode": "lightweight",
            "cleanupBundleMcpOnRunEnd": true,
            "timeout": (launch.time_limit + LIMIT_MARGIN).as_secs(),
        });
        self.gateway.call("agent", params).await
    }

    /// Returns only when the run is known to be over, so that its card cannot get a second worker.
    async fn see_through(
        &self,
        mut follower: Follower<'_>,
        run: &RunName,
        time_left: Duration,
        reporter: &Reporter,
    ) -> Outcome {
        let surely_over = Instant::now() + time_left + 2 * LIMIT_MARGIN;
        let outcome = tokio::select! {
            biased;
            () = reporter.stop_requested() => Outcome::Stopped,
            outcome = follower.until_end() => outcome,
        };
        if outcome == Outcome::Stopped {
            tokio::select! {
                () = self.abort(run) => {}
                _ = follower.until_end() => {}
                () = sleep_until(surely_over.max(Instant::now() + self.stop_grace)) => {
                    tracing::warn!(run = run.run_id, "the Gateway never confirmed the stop, and the run's time is up");
                    return outcome;
                }
            }
        }
        follower.report_totals().await;
        outcome
    }

    /// Completes once the Gateway has aborted the run, or says that there is none.
    async fn abort(&self, run: &RunName) {
        let aborted = RETRY
            .run(|| self.gateway.abort(&run.session_key, &run.run_id), |_| true)
            .await;
        if aborted.is_ok_and(|there_was_one| there_was_one) {
            // It is aborted either way. The wait is for its last words and cost.
            let _ = self.gateway.end_of(&run.run_id, self.stop_grace).await;
        }
    }
}

/// Repeats `request` while the Gateway restarts. One that was unreachable from the first is not waited for.
async fn persist<T, F: Future<Output = Result<T, Trouble>>>(request: impl Fn() -> F) -> Result<T, Trouble> {
    let mut was_there = false;
    let should_retry = |trouble: &Trouble| {
        was_there |= matches!(trouble, Trouble::Passing(_));
        was_there && matches!(trouble, Trouble::Passing(_) | Trouble::Unreachable(_))
    };
    match RETRY
        .until(Instant::now() + LAUNCH_PATIENCE)
        .run(request, should_retry)
        .await
    {
        // An earlier try may have been carried out.
        Err(Trouble::Unreachable(cause)) if was_there => Err(Trouble::Passing(cause)),
        answer => answer,
    }
}

fn not_launched(trouble: &Trouble) -> Outcome {
    match trouble {
        Trouble::Refused(_) => Outcome::Failed(trouble.to_string()),
        Trouble::Unreachable(_) | Trouble::Passing(_) | Trouble::SetUp(_) => Outcome::Unusable(trouble.to_string()),
    }
}

impl Runtime for OpenclawRuntime {
    fn run<'a>(&'a self, launch: Launch, reporter: &'a Reporter) -> BoxFuture<'a, Outcome> {
        Box::pin(self.work(launch, reporter))
    }

    fn recover<'a>(&'a self, run: RunName, time_left: Duration, reporter: &'a Reporter) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            let run = self.on_gateway(&run);
            self.see_through(Follower::new(&self.gateway, &run, reporter), &run, time_left, reporter)
                .await
        })
    }

    fn is_remote(&self) -> bool {
        true
    }

    /// OpenClaw masks whatever follows the word "token" in a transcript, and its model is fed that copy after a retry.
    /// So the key stands under a neutral label, on a line of its own.
    fn tool_advice(&self, claim_key: &ClaimKey) -> String {
        let server = self.gateway.settings.mcp_server.as_deref().unwrap_or(USUAL_MCP_SERVER);
        format!(
            "The workboard_* tools come from the MCP server `{server}`, so their full names are like \
             `{server}__workboard_complete`. If they are not listed, call `tool_call` with \
             {{\"id\": \"{server}__workboard_complete\", \"args\": {{...}}}}. Do not use tools of the same name without \
             that prefix: they belong to another board.\n\
             In every call, pass the key below as the argument `token`. Copy it from here each time, since earlier \
             calls show it masked, and keys of earlier attempts no longer work.\n\
             Claim key {}",
            claim_key.expose()
        )
    }

    fn check(&self) -> BoxFuture<'_, Result<String, String>> {
        Box::pin(async move {
            self.check_set_up().await.map_err(|trouble| trouble.to_string())?;
            let Gateway { agent_id, url, .. } = &*self.gateway;
            Ok(format!(
                "is \"{agent_id}\" at {url}; its model and its way to our tools are first tried by a card"
            ))
        })
    }
}
