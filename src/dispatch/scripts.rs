//! Running a board's `setup` or `check` in the sandbox, and saying how that went.

use std::sync::Arc;
use std::time::Duration;

use super::attempt::Context;
use super::terms::Terms;
use crate::model::{CheckResult, Text};
use crate::project::Folder;
use crate::sandbox::{self, HostRequests, Job, Policy};

/// With the words before it, this fits in a comment.
const OUTPUT_CHARS: usize = 1400;

/// Where a board's commands are run.
pub(super) struct Scripts<'a> {
    pub context: &'a Context,
    pub terms: &'a Terms,
    pub folder: &'a Folder,
    /// Tells its processes from all others.
    pub run_id: &'a str,
}

pub(super) struct Ran {
    pub command: Text<200>,
    pub result: CheckResult,
    /// The end of what it wrote, or why it could not be run.
    output: String,
}

impl Scripts<'_> {
    /// Runs any `setup` on work that people have approved, and returns its failure. See [`Ran::failure`] for `place`.
    pub(super) async fn set_up_approved(&self, hosts: Arc<dyn HostRequests>, place: &str) -> Option<String> {
        let (command, policy) = (self.terms.board.setup.as_ref()?, self.terms.policy_with_public_hosts());
        self.run(command, &policy, hosts).await.failure("setup", place)
    }

    pub(super) async fn run(&self, command: &str, policy: &Policy, hosts: Arc<dyn HostRequests>) -> Ran {
        let (result, output) = self
            .try_run(command, policy, hosts)
            .await
            .unwrap_or_else(|cause| (CheckResult::Unfinished, cause));
        let clean = |text: &str| {
            self.context
                .scrubber
                .scrub(&anstream::adapter::strip_str(text).to_string())
                .into_owned()
        };
        Ran {
            command: shown(self.context, command),
            result,
            output: end_of(clean(&output).trim()),
        }
    }

    async fn try_run(
        &self,
        command: &str,
        policy: &Policy,
        hosts: Arc<dyn HostRequests>,
    ) -> Result<(CheckResult, String), String> {
        let (host, seconds) = (self.context.agents.host(), self.terms.board.timeout_seconds.get());
        let site = self
            .folder
            .site(policy.isolation)
            .await
            .map_err(|error| error.to_string())?;
        // One stream keeps errors in order with the rest.
        let mut job = Job::shell(&format!("exec 2>&1\n{command}"), site, host.mark(self.run_id));
        // Test runners then run once, and do not wait for changes.
        job.variables.insert("CI".into(), "true".into());
        let finished = host
            .launcher
            .run(policy, job, hosts, Duration::from_secs(seconds.into()))
            .await;
        let finished = finished.map_err(|error| error.to_string())?;
        let result = match finished.exit.status {
            Some(status) if status.success() => CheckResult::Passed,
            Some(status) => CheckResult::Failed { code: status.code() },
            None => CheckResult::TimedOut { seconds },
        };
        Ok((result, finished.stdout + &finished.exit.stderr))
    }
}

/// Waits until nothing is left of a script that was cut short, in this process or an earlier one.
pub(super) async fn end_leftovers(context: &Context, run_id: &str) {
    sandbox::end_leftovers(&context.agents.host().mark(run_id), context.settings.stop_grace()).await;
}

/// A command as cards show it.
pub(super) fn shown(context: &Context, command: &str) -> Text<200> {
    Text::cut(&context.scrubber.scrub(command)).expect("the config refuses a blank command")
}

impl Ran {
    pub(super) fn not_run(context: &Context, command: &str, cause: &str) -> Self {
        Self {
            command: shown(context, command),
            result: CheckResult::Unfinished,
            output: cause.to_owned(),
        }
    }

    /// `None` if it passed. `name` is its key in the config, and `place` says where it ran, as in " on 1a2b3c4".
    pub(super) fn failure(&self, name: &str, place: &str) -> Option<String> {
        if self.result == CheckResult::Passed {
            return None;
        }
        let head = format!("The {name} ({}) {}{place}.", self.command, self.result);
        Some(match self.result {
            _ if self.output.is_empty() => format!("{head} It wrote nothing."),
            CheckResult::Unfinished => format!("{head} {}", self.output),
            _ => format!("{head} Its output ends:\n\n{}", self.output),
        })
    }
}

fn end_of(output: &str) -> String {
    match output.char_indices().nth_back(OUTPUT_CHARS) {
        Some((cut, _)) => format!("…{}", &output[cut..]),
        None => output.to_owned(),
    }
}
