//! What the supervisor asks of a way to run agents. A runtime gets a launch and reports; it never sees the store.

use futures_util::future::BoxFuture;
use std::path::PathBuf;
use std::time::Duration;
use tokio::sync::{Mutex, mpsc};

use super::reporter::Reporter;
use crate::model::{CardId, ClaimKey, Millis};
use crate::project::Folder;
use crate::sandbox::HostRule;

/// A way to run one configured agent.
pub(crate) trait Runtime: Send + Sync {
    /// Runs one attempt to its end, and returns only when the worker is gone.
    ///
    /// It calls [`Reporter::accepted`] once the agent has taken the work: an outcome before that is a failed launch.
    /// When [`Reporter::stop_requested`] completes it ends the worker and returns [`Outcome::Stopped`].
    fn run<'a>(&'a self, launch: Launch, reporter: &'a Reporter) -> BoxFuture<'a, Outcome>;

    /// Takes over an attempt that an earlier process left open, accepted or not, on the same terms as [`Self::run`].
    /// A run that is lost gives [`Outcome::Interrupted`].
    fn recover<'a>(&'a self, run: RunName, time_left: Duration, reporter: &'a Reporter) -> BoxFuture<'a, Outcome>;

    /// Whether runs go on without this process. At shutdown such a run's future is dropped and its attempt stays
    /// open for [`Self::recover`]. Its card gets a folder here only if the agent has a `workspace`.
    fn is_remote(&self) -> bool;

    /// The part of the prompt that says how to reach our tools.
    fn tool_advice(&self, claim_key: &ClaimKey) -> String;

    /// Tries the agent without giving it work. `Ok` says what answered; `Err` says what is wrong and how to fix it.
    fn check(&self) -> BoxFuture<'_, Result<String, String>>;
}

/// The names of a run. Both are stored before the launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunName {
    /// The same for every attempt of one agent on one card.
    pub session_key: String,
    /// New for each attempt, so it serves as an idempotency key.
    pub run_id: String,
}

/// Everything a runtime needs to start one attempt.
#[derive(Debug)]
pub(crate) struct Launch {
    pub name: RunName,
    pub card: CardId,
    pub title: String,
    /// Complete, with [`Runtime::tool_advice`] in it.
    pub prompt: Message,
    /// The conversation to go on with. If that cannot be done, a new one gets `prompt`.
    pub resume: Option<Resume>,
    /// What people say meanwhile. Whatever a runtime does not deliver goes to a further attempt.
    pub messages: Mutex<mpsc::Receiver<Message>>,
    pub claim_key: ClaimKey,
    /// Our MCP endpoint on this host.
    pub tools_url: String,
    /// Always there for a local runtime.
    pub folder: Option<Folder>,
    /// The hosts that its board opens, beside the agent's own.
    pub network: Vec<HostRule>,
    /// The supervisor enforces this. A remote runtime passes it on too, in case we are gone by then.
    pub time_limit: Duration,
}

/// Something to tell a worker.
#[derive(Clone, Debug)]
pub(crate) struct Message {
    pub text: String,
    pub images: Vec<Image>,
    /// The position after the last of the card's comments that it holds.
    pub position: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub path: PathBuf,
    pub mime_type: &'static str,
}

#[derive(Debug)]
pub(crate) struct Resume {
    pub session: String,
    pub prompt: Message,
}

/// How a run ended. Whether the work is done is told by the card, not by this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// The worker ended its turn.
    Ended,
    /// This run failed, with the cause.
    Failed(String),
    /// No run of this agent can work until the operator acts, so it is held. The text gives the cause and the fix.
    Unusable(String),
    /// The same for the card's board, whatever the agent.
    BoardUnusable(String),
    /// Its provider refuses work for now, so the agent rests.
    Limited(Limit),
    /// It ended because the supervisor asked.
    Stopped,
    /// It was lost when one side restarted.
    Interrupted,
}

/// A usage limit, a throttle or an outage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Limit {
    pub cause: String,
    /// When it ends, if the provider said.
    pub resets_at: Option<Millis>,
}

impl Outcome {
    /// For trouble that should pass, though nobody has said when.
    pub(crate) fn throttled(cause: String) -> Self {
        Self::Limited(Limit { cause, resets_at: None })
    }
}
