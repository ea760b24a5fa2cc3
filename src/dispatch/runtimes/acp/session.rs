//! One attempt's part of an ACP conversation: its turns, and the answers to its requests.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agent_client_protocol::v1::schema::{
    CancelNotification, PermissionOption, PromptRequest, RequestPermissionRequest, RequestPermissionResponse,
    SessionNotification, StopReason,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    Agent, Client, ConnectTo, Error, UntypedMessage, on_receive_notification, on_receive_request,
};
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

use super::end::{End, unusable};
use super::opening::{self, Opened};
use super::permission::{self, Ruling};
use super::steering::{Steering, blocks};
use super::updates::Updates;
use crate::dispatch::runtimes::reporter::{Accepted, Reporter, Tokens};
use crate::dispatch::runtimes::runtime::{Launch, Outcome};
use crate::dispatch::settings::AgentSettings;
use crate::model::{RequestKind, tree};
use crate::project::Folder;

/// Long enough for a first start through `npx`.
const OPENING_TIME: Duration = Duration::from_secs(120);
/// Requests that may wait behind the one that a person is looking at. More are denied.
const WAITING_REQUESTS: usize = 16;
/// Codex ends its turn when a command is denied. It is asked to go on this many times.
const NUDGES: usize = 3;
const NUDGE: &str = "That action was not allowed. Go on without it, or call workboard_block and say what you need.";

struct Unanswered {
    action: String,
    options: Vec<PermissionOption>,
    responder: Responder<RequestPermissionResponse>,
}

pub(super) struct Session<'a> {
    agent: &'a AgentSettings,
    folder: &'a Folder,
    reporter: &'a Reporter,
    /// How long a cancelled prompt may take to answer.
    cancel_time: Duration,
    updates: Arc<Mutex<Updates>>,
    answered: AtomicBool,
    denied: AtomicBool,
    /// How many requests wait for an answer.
    open_requests: watch::Sender<usize>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        agent: &'a AgentSettings,
        folder: &'a Folder,
        reporter: &'a Reporter,
        cancel_time: Duration,
    ) -> Self {
        let updates = Arc::new(Mutex::new(Updates::new(reporter.clone())));
        Self {
            agent,
            folder,
            reporter,
            cancel_time,
            updates,
            answered: false.into(),
            denied: false.into(),
            open_requests: watch::Sender::new(0),
        }
    }

    /// Whether the agent ever spoke ACP.
    pub(super) fn answered(&self) -> bool {
        self.answered.load(Ordering::Relaxed)
    }

    /// Holds the conversation. Without a launch it only opens a session, to see that this works.
    pub(super) async fn hold(&self, transport: impl ConnectTo<Client> + 'static, launch: Option<&Launch>) -> End {
        let (queue, requests) = mpsc::channel(WAITING_REQUESTS);
        let (updates, calls) = (Arc::clone(&self.updates), Arc::clone(&self.updates));
        let (agent, folder) = (self.agent.clone(), self.folder.clone());
        let open_requests = self.open_requests.clone();
        // Handlers hold up every later message, so neither of them waits for anything.
        let conversation = Client
            .v1()
            .on_receive_notification(
                async move |message: UntypedMessage, _| {
                    updates.lock().signs.note(message.params());
                    // Agents send notifications of their own, and kinds of update newer than this release.
                    if let Ok(known) = tree::read::<SessionNotification>(message.params()) {
                        updates.lock().take(known.update);
                    }
                    Ok(())
                },
                on_receive_notification!(),
            )
            .on_receive_request(
                async move |request: RequestPermissionRequest, responder, _| {
                    let call = calls.lock().completed(request.tool_call);
                    let Ruling::Ask(action) = permission::rule(&call, &agent, &folder.root) else {
                        return answer(responder, &request.options, true);
                    };
                    open_requests.send_modify(|open| *open += 1);
                    queue
                        .try_send(Unanswered {
                            action,
                            options: request.options,
                            responder,
                        })
                        .or_else(|full| {
                            open_requests.send_modify(|open| *open -= 1);
                            let request = full.into_inner();
                            answer(request.responder, &request.options, false)
                        })
                },
                on_receive_request!(),
            )
            .connect_with(transport, async |connection: ConnectionTo<Agent>| {
                tokio::select! {
                    end = self.converse(&connection, launch) => Ok(end.map_or_else(|end| end, End::With)),
                    never = self.ask_people(requests) => match never {},
                }
            });
        match conversation.await.unwrap_or_else(End::from) {
            End::With(outcome) => {
                let updates = self.updates.lock();
                End::With(updates.signs.explain(outcome, updates.provider_failed))
            }
            gone => gone,
        }
    }

    async fn ask_people(&self, mut requests: mpsc::Receiver<Unanswered>) -> Infallible {
        while let Some(request) = requests.recv().await {
            let allow = tokio::select! {
                biased;
                () = self.reporter.stop_requested() => None,
                allow = self.reporter.ask(RequestKind::Action, request.action) => Some(allow),
            };
            self.denied.fetch_or(allow == Some(false), Ordering::Relaxed);
            // ACP wants the requests of a cancelled turn answered as cancelled, which is the answer with no option.
            let options = if allow.is_some() {
                request.options.as_slice()
            } else {
                &[]
            };
            // An agent that has gone is noticed by the prompt.
            let _ = answer(request.responder, options, allow == Some(true));
            self.open_requests.send_modify(|open| *open -= 1);
        }
        std::future::pending().await
    }

    async fn converse(&self, connection: &ConnectionTo<Agent>, launch: Option<&Launch>) -> Result<Outcome, End> {
        let too_slow = |_| {
            unusable(format!(
                "It did not open a session within {} s.",
                OPENING_TIME.as_secs()
            ))
        };
        let open = opening::open(connection, self.agent, self.folder, launch, &self.answered);
        let session = tokio::select! {
            opened = timeout(OPENING_TIME, open) => opened.map_err(too_slow)??,
            () = self.reporter.stop_requested() => return Ok(Outcome::Stopped),
        };
        let mut cost_before = 0.0;
        self.reporter.conversed(|conversation| {
            if !session.is_resumed {
                (conversation.heard, conversation.cost_usd) = (None, 0.0);
            }
            conversation.session = session.can_resume.then(|| session.id.to_string());
            conversation.can_steer = session.can_steer;
            cost_before = conversation.cost_usd;
        });
        self.updates.lock().begin(cost_before);
        self.reporter.accepted(Accepted {
            model: session.model.clone(),
            session_key: None,
        });
        match launch {
            Some(launch) => self.take_turns(connection, &session, launch).await,
            None => Ok(Outcome::Ended),
        }
    }

    /// Prompts until the worker has finished a turn with nothing left for it to read.
    async fn take_turns(
        &self,
        connection: &ConnectionTo<Agent>,
        session: &Opened,
        launch: &Launch,
    ) -> Result<Outcome, End> {
        let mut steering = Steering {
            connection,
            session,
            reporter: self.reporter,
            messages: &mut *launch.messages.lock().await,
            open_requests: self.open_requests.subscribe(),
            unread: VecDeque::new(),
            injected: 0,
        };
        let resumed = launch.resume.as_ref().filter(|_| session.is_resumed);
        let mut prompt = blocks(session, resumed.map_or(&launch.prompt, |resumed| &resumed.prompt)).await;
        let (mut tokens, mut nudges) = (Tokens::default(), 0);
        while !prompt.is_empty() {
            let request = PromptRequest::new(session.id.clone(), std::mem::take(&mut prompt));
            let mut turn = pin!(connection.send_request(request).block_task());
            let (reply, stopped) = tokio::select! {
                biased;
                () = self.reporter.stop_requested() => {
                    connection.send_notification(CancelNotification::new(session.id.clone()))?;
                    let Ok(Ok(reply)) = timeout(self.cancel_time, turn).await else { return Ok(Outcome::Stopped) };
                    (reply, true)
                }
                never = steering.inject() => match never {},
                reply = &mut turn => (reply?, false),
            };
            if let Some(usage) = reply.usage {
                tokens.input = tokens
                    .input
                    .saturating_add(usage.total_tokens.saturating_sub(usage.output_tokens));
                tokens.output = tokens.output.saturating_add(usage.output_tokens);
                self.reporter.used(tokens);
            }
            if stopped {
                return Ok(Outcome::Stopped);
            }
            if reply.stop_reason != StopReason::Cancelled || !self.denied.swap(false, Ordering::Relaxed) {
                match self.outcome(reply.stop_reason) {
                    Outcome::Ended => steering.finish_turn(),
                    outcome => return Ok(outcome),
                }
            } else if nudges < NUDGES {
                nudges += 1;
                prompt.push(format!("{NUDGE}\n\nCard id: {}", launch.card).into());
            } else {
                return Ok(Outcome::Failed(
                    "The worker kept asking for actions that were not allowed.".into(),
                ));
            }
            prompt.extend(steering.further_prompt().await);
        }
        Ok(Outcome::Ended)
    }

    fn outcome(&self, reason: StopReason) -> Outcome {
        Outcome::Failed(match reason {
            StopReason::EndTurn if self.updates.lock().provider_failed => {
                let mut reported = self.reporter.reported();
                reported.transcript.end_message();
                format!("The agent's provider failed: {}", reported.transcript.last_message())
            }
            StopReason::EndTurn => return Outcome::Ended,
            StopReason::MaxTokens => "The model reached its token limit.".into(),
            StopReason::MaxTurnRequests => "The agent reached its limit of steps for one turn.".into(),
            StopReason::Refusal => "The model refused the task.".into(),
            _ => "The agent cancelled its own turn.".into(),
        })
    }
}

fn answer(
    responder: Responder<RequestPermissionResponse>,
    options: &[PermissionOption],
    allow: bool,
) -> Result<(), Error> {
    responder.respond(RequestPermissionResponse::new(permission::outcome(options, allow)))
}
