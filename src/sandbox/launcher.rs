//! Starting a job under a policy.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::process::{ChildStdout, Command};
use tokio::time::{Instant, timeout};

use super::bubblewrap;
use super::entry::{self, Orders};
use super::error::Error;
use super::files::{self, View};
use super::job::{Job, Private};
use super::network::{HostRequests, Network};
use super::policy::{Isolation, Policy};
use super::process::{Exit, Input, Process, Tail};

/// Entering takes milliseconds, unless a mount hangs.
const ENTRY_TIME: Duration = Duration::from_secs(60);
/// For a process that has no more to do to go away.
const GRACE: Duration = Duration::from_secs(2);

/// Starts commands, and keeps our own files from them.
#[derive(Clone, Debug)]
pub(crate) struct Launcher {
    private: Private,
    /// Found at start-up, since an upgrade may rename or delete the file that we run from.
    our_program: PathBuf,
}

/// How a job that was run to its end went.
pub(crate) struct Finished {
    /// It has no status if it ran out of time.
    pub exit: Exit,
    /// The end of its standard output.
    pub stdout: String,
}

impl Launcher {
    pub(crate) fn new(private: Private) -> Self {
        // This fails only without `/proc`, and then so does bubblewrap.
        let our_program = std::env::current_exe().unwrap_or_default();
        Self { private, our_program }
    }

    /// Dropping the process kills all that it started.
    pub(crate) async fn start(
        &self,
        policy: &Policy,
        job: Job,
        requests: Arc<dyn HostRequests>,
    ) -> Result<(Process, Input, ChildStdout), Error> {
        if policy.isolation == Isolation::Bubblewrap {
            return self.start_isolated(policy, job, requests).await;
        }
        let mut command = Command::new(&job.program);
        command.args(&job.arguments).current_dir(&job.site.cwd);
        command.env_clear().envs(&job.variables);
        Process::spawn(command, &job.mark, policy.isolation)
    }

    /// Runs the job with no input until it exits or `time_limit` passes, and then ends whatever it left running.
    pub(crate) async fn run(
        &self,
        policy: &Policy,
        job: Job,
        requests: Arc<dyn HostRequests>,
        time_limit: Duration,
    ) -> Result<Finished, Error> {
        let (mut process, input, output) = self.start(policy, job, requests).await?;
        drop(input);
        let stdout = Tail::of(output);
        let in_time = timeout(time_limit, process.exited()).await.is_ok();
        let mut exit = process.end(Instant::now() + GRACE).await;
        exit.status = exit.status.filter(|_| in_time);
        Ok(Finished {
            exit,
            stdout: stdout.text().await,
        })
    }

    async fn start_isolated(
        &self,
        policy: &Policy,
        job: Job,
        requests: Arc<dyn HostRequests>,
    ) -> Result<(Process, Input, ChildStdout), Error> {
        let network = Network::new(policy.network.clone(), job.services.clone(), requests)?;
        let home = job.site.storage.join("home");
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&home)
            .map_err(Error::Files)?;
        let View {
            mounts,
            links,
            variables,
        } = files::view(policy, &job, &self.private, home, &self.our_program)?;
        // Bubblewrap binds these, and they must stay for as long as it runs.
        let made = tempfile::tempdir_in(&job.site.storage).map_err(Error::Files)?;
        let orders = Orders {
            limits: policy.limits,
            links,
            listen: network.addresses(),
        };
        let orders_text = serde_json::to_string(&orders).map_err(|error| Error::Files(error.into()))?;

        let mut command = bubblewrap::command(&mounts, policy.limits, &job.site.cwd, made.path()).await?;
        command.args([files::OUR_PROGRAM, entry::FLAG, &orders_text]);
        command.arg(&job.program).args(&job.arguments).current_dir("/");
        command
            .env_clear()
            .envs(&job.variables)
            .envs(variables)
            .envs(network.variables());
        let (mut process, input, output) = Process::spawn(command, &job.mark, policy.isolation)?;

        let mut listeners = Vec::new();
        while listeners.len() < orders.listen.len() {
            let Ok(Ok(listener)) = timeout(ENTRY_TIME, entry::receive(&input)).await else {
                let said = process.end(Instant::now() + GRACE).await.stderr;
                let said = Some(said.trim()).filter(|said| !said.is_empty());
                return Err(Error::NotEntered(said.unwrap_or("it gave no reason").into()));
            };
            listeners.push(listener);
        }
        process.keep(network.serve(listeners), made);
        Ok((process, input, output))
    }
}
