//! The [`Runtime`] of one ACP agent: start its process, hold the conversation, and end all that it started.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::process::ChildStdout;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::end::End;
use super::hosts::Hosts;
use super::permission::SERVER_NAME;
use super::session::Session;
use super::sign_in::SignIns;
use super::state::{StateFolder, operators_folder};
use super::{checkup, earlier_cost, failure, job, preset, transport};
use crate::dispatch::runtimes::reporter::Reporter;
use crate::dispatch::runtimes::runtime::{Launch, Outcome, RunName, Runtime};
use crate::dispatch::scrub::Scrubber;
use crate::dispatch::settings::{AgentSettings, RuntimeKind};
use crate::model::ClaimKey;
use crate::project::{self, Folder};
use crate::sandbox::{self, Destination, HostRule, Input, Launcher, Mount, Process};

/// How long the output of an agent that has exited is still read. A child of its own may keep the pipe open.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// What all local agents share.
pub(crate) struct Host {
    pub launcher: Launcher,
    pub sign_ins: SignIns,
    /// Tells our workers from those of another board on this machine, even a copy of ours.
    pub database: PathBuf,
    pub stop_grace: Duration,
    pub scrubber: Scrubber,
}

impl Host {
    /// What all the processes of a run have in their environment.
    pub(crate) fn mark(&self, run_id: &str) -> String {
        format!("{run_id} {}", self.database.display())
    }
}

pub(crate) struct AcpRuntime {
    pub agent: AgentSettings,
    pub host: Arc<Host>,
}

impl AcpRuntime {
    async fn work(&self, run_id: &str, folder: &Folder, launch: Option<&Launch>, reporter: &Reporter) -> Outcome {
        let outcome = self.try_work(run_id, folder, launch, reporter).await;
        match outcome.unwrap_or_else(Outcome::Unusable) {
            Outcome::Unusable(cause) => Outcome::Unusable(match checkup::old_node(&self.agent).await {
                Some(fix) => format!("{fix}\n{cause}"),
                None => cause,
            }),
            outcome => outcome,
        }
    }

    /// The error says why the agent cannot be started, and the fix.
    async fn try_work(
        &self,
        run_id: &str,
        folder: &Folder,
        launch: Option<&Launch>,
        reporter: &Reporter,
    ) -> Result<Outcome, String> {
        let (agent, mut policy) = (&self.agent, self.agent.policy());
        policy
            .network
            .extend(launch.iter().flat_map(|launch| launch.network.iter().cloned()));
        let site = match folder.site(policy.isolation).await {
            Ok(site) => site,
            Err(error) => return Ok(Outcome::Failed(format!("Its workspace could not be prepared: {error}"))),
        };
        let mut job = job::build(agent, site, self.host.mark(run_id))?;
        job.services
            .extend(launch.and_then(|launch| Destination::of_url(&launch.tools_url)));
        // It is there before it has a file, since one may arrive while the worker runs.
        if let Err(error) = std::fs::create_dir_all(folder.files()) {
            return Ok(Outcome::Failed(format!(
                "The folder for its card's files could not be made: {error}"
            )));
        }
        job.site.mounts.push((folder.files(), Mount::Read(folder.files())));
        preset::apply(agent, folder, &mut job);
        let resume = launch.and_then(|launch| launch.resume.as_ref());
        let (mut state, mut side_hosts) = (None, &[][..]);
        if let Some(preset) = preset::of(agent.runtime) {
            let hosts = preset.model_hosts.iter();
            policy.network.extend(
                hosts
                    .filter_map(|host| Destination::parse(host, Some(443)))
                    .map(HostRule::only),
            );
            side_hosts = preset.side_hosts;
            let made = StateFolder::make(preset, agent, &self.host.sign_ins, resume.is_some(), &mut job);
            state = made.map_err(|error| format!("Its settings and sign-in could not be lent: {error}."))?;
            if let Some(resume) = resume.filter(|_| agent.runtime == RuntimeKind::Claude) {
                let operators = || operators_folder(&preset.state, &job).join(preset.state.transcripts);
                let transcripts = state.as_ref().map_or_else(operators, |state| state.transcripts.clone());
                if let Some(cost) = earlier_cost::in_transcript(transcripts, &resume.session).await {
                    reporter.conversed(|conversation| conversation.cost_usd = cost);
                }
            }
        }
        let sign_in = state.as_ref().and_then(|state| state.sign_in.clone());
        let learn_tokens = || {
            sign_in
                .iter()
                .for_each(|loan| self.host.scrubber.learn_from(&loan.contents()))
        };
        learn_tokens();
        let hosts = Arc::new(Hosts::new(reporter.clone(), side_hosts, sign_in.clone()));
        let started = self.host.launcher.start(&policy, job, hosts).await;
        let outcome = self
            .see_through(started.map_err(|error| error.to_string())?, folder, launch, reporter)
            .await;
        // They may have been renewed meanwhile.
        drop(state);
        learn_tokens();
        Ok(outcome)
    }

    async fn see_through(
        &self,
        (mut process, input, output): (Process, Input, ChildStdout),
        folder: &Folder,
        launch: Option<&Launch>,
        reporter: &Reporter,
    ) -> Outcome {
        let grace = self.host.stop_grace;
        let session = Session::new(&self.agent, folder, reporter, grace / 4);
        let (transport, feed) = transport::open(input, output);
        let mut feed = Box::pin(feed);
        let mut asked_to_stop = None;

        let end = tokio::select! {
            biased;
            end = session.hold(transport, launch) => end,
            () = &mut feed => End::Gone,
            () = async {
                tokio::select! {
                    () = reporter.stop_requested() => asked_to_stop = Some(Instant::now()),
                    () = process.exited() => {}
                }
                process.note_descendants().await;
                process.exited().await;
                sleep(LAST_WORDS).await;
            } => End::Gone,
        };
        process.note_descendants().await;
        drop(feed);
        let exit = process.end(asked_to_stop.unwrap_or_else(Instant::now) + grace).await;
        match end {
            End::With(outcome) => outcome,
            End::Gone if asked_to_stop.is_some() => Outcome::Stopped,
            End::Gone => failure::from_exit(&exit, session.answered(), &self.host.scrubber),
        }
    }

    async fn try_session(&self) -> Result<String, String> {
        let no_folder = |error| format!("No folder could be made to try it in: {error}");
        let temporary = tempfile::tempdir().map_err(no_folder)?;
        let folder =
            project::scratch(&temporary.path().join("card"), temporary.path().join("storage")).map_err(no_folder)?;
        let run_id = format!("check:{}", uuid::Uuid::new_v4());
        let mut found = Vec::new();
        if self.agent.is_isolated() {
            let site = folder
                .site(self.agent.isolation)
                .await
                .map_err(|error| error.to_string())?;
            found.push(checkup::try_sandbox(&self.agent, &self.host.launcher, &site, &self.host.mark(&run_id)).await?);
        }
        let (reporter, _) = Reporter::new(self.host.scrubber.clone(), CancellationToken::new());
        match self.work(&run_id, &folder, None, &reporter).await {
            Outcome::Failed(cause) | Outcome::Unusable(cause) => Err(cause),
            Outcome::Limited(limit) => Err(limit.cause),
            // No prompt is sent, since that would cost money, and a wrong key shows only then.
            _ => {
                found.insert(0, "starts and opens a session; its key is first tried by a card".into());
                found.extend(checkup::old_node(&self.agent).await);
                Ok(found.join(". "))
            }
        }
    }
}

impl Runtime for AcpRuntime {
    fn run<'a>(&'a self, launch: Launch, reporter: &'a Reporter) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            match &launch.folder {
                Some(folder) => self.work(&launch.name.run_id, folder, Some(&launch), reporter).await,
                None => Outcome::Failed("The card has no folder to work in.".into()),
            }
        })
    }

    fn recover<'a>(&'a self, run: RunName, _: Duration, _: &'a Reporter) -> BoxFuture<'a, Outcome> {
        Box::pin(async move {
            sandbox::end_leftovers(&self.host.mark(&run.run_id), self.host.stop_grace).await;
            Outcome::Interrupted
        })
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn tool_advice(&self, _: &ClaimKey) -> String {
        format!(
            "The workboard_* tools come from the MCP server `{SERVER_NAME}`. Search for them if they are not listed. \
             They already know who you are, so pass no token."
        )
    }

    fn check(&self) -> BoxFuture<'_, Result<String, String>> {
        Box::pin(self.try_session())
    }
}
