//! One ACP conversation: open a session with our tools, set the mode and model, prompt, and answer its requests.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    CancelNotification, HttpHeader, Implementation, InitializeRequest, McpServer, McpServerHttp, NewSessionRequest,
    NewSessionResponse, PermissionOption, PromptRequest, RequestPermissionRequest, RequestPermissionResponse,
    SessionConfigKind, SessionId, SessionNotification, StopReason,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    Agent, Client, ConnectTo, Error, UntypedMessage, is_incoming_transport_closed, on_receive_notification,
    on_receive_request,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::permission::{self, Ruling, SERVER_NAME};
use super::updates::Updates;
use super::{failure, preset};
use crate::dispatch::runtimes::reporter::{Accepted, Reporter, Tokens};
use crate::dispatch::runtimes::runtime::{Launch, Outcome};
use crate::dispatch::settings::AgentSettings;
use crate::model::RequestKind;
use crate::project::Folder;

/// Long enough for a first start through `npx`.
const OPENING_TIME: Duration = Duration::from_secs(120);
/// Requests that may wait behind the one that a person is looking at. More are denied.
const WAITING_REQUESTS: usize = 16;
/// Codex ends its turn when a command is denied. It is asked to go on this many times.
const NUDGES: usize = 3;
const NUDGE: &str = "That action was not allowed. Go on without it, or call workboard_block and say what you need.";

/// Why a conversation is over.
pub(super) enum End {
    With(Outcome),
    /// The agent went away. Its exit tells why.
    Gone,
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        if is_incoming_transport_closed(&error) {
            Self::Gone
        } else {
            Self::With(failure::from_error(&error))
        }
    }
}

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
        // Handlers hold up every later message, so neither of them waits for anything.
        let conversation = Client
            .v1()
            .on_receive_notification(
                async move |message: UntypedMessage, _| {
                    // Agents send notifications of their own, and kinds of update newer than this release.
                    if let Ok(known) = serde_json::from_value::<SessionNotification>(message.into_parts().1) {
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
                    queue
                        .try_send(Unanswered {
                            action,
                            options: request.options,
                            responder,
                        })
                        .or_else(|full| {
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
        conversation.await.unwrap_or_else(End::from)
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
        let session = tokio::select! {
            opened = timeout(OPENING_TIME, self.open(connection, launch)) => opened.map_err(too_slow)??,
            () = self.reporter.stop_requested() => return Ok(Outcome::Stopped),
        };
        let model = self.agent.model.clone().or_else(|| current_model(&session));
        self.reporter.accepted(Accepted {
            model,
            session_key: None,
        });
        let Some(launch) = launch else {
            return Ok(Outcome::Ended);
        };

        let mut tokens = Tokens::default();
        for text in [launch.prompt.as_str()].into_iter().chain([NUDGE; NUDGES]) {
            let prompt = PromptRequest::new(session.session_id.clone(), vec![text.into()]);
            let mut turn = pin!(connection.send_request(prompt).block_task());
            let (reply, stopped) = tokio::select! {
                biased;
                () = self.reporter.stop_requested() => {
                    connection.send_notification(CancelNotification::new(session.session_id.clone()))?;
                    let Ok(Ok(reply)) = timeout(self.cancel_time, turn).await else { return Ok(Outcome::Stopped) };
                    (reply, true)
                }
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
                return Ok(self.outcome(reply.stop_reason));
            }
        }
        Ok(Outcome::Failed(
            "The worker kept asking for actions that were not allowed.".into(),
        ))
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

    async fn open(&self, connection: &ConnectionTo<Agent>, launch: Option<&Launch>) -> Result<NewSessionResponse, End> {
        let us = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let hello = InitializeRequest::new(ProtocolVersion::V1).client_info(us);
        let hello = connection.send_request(hello).block_task().await?;
        self.answered.store(true, Ordering::Relaxed);
        if hello.protocol_version != ProtocolVersion::V1 || !hello.agent_capabilities.mcp_capabilities.http {
            return Err(unusable(
                "It does not offer ACP version 1 with MCP over HTTP. Use a release that does.".into(),
            ));
        }

        let tools = launch.map(|launch| {
            let bearer = HttpHeader::new("Authorization", format!("Bearer {}", launch.claim_key.expose()));
            McpServer::Http(McpServerHttp::new(SERVER_NAME, &launch.tools_url).headers(vec![bearer]))
        });
        let request = NewSessionRequest::new(&self.folder.cwd)
            .mcp_servers(tools.into_iter().collect())
            .meta(preset::session_meta(self.agent));
        let session = connection.send_request(request).block_task().await?;

        let id = &session.session_id;
        if let Some(mode) = preset::mode(self.agent) {
            let set = call(
                connection,
                "session/set_mode",
                json!({ "sessionId": id, "modeId": mode }),
            )
            .await;
            set.map_err(|error| refused("mode", mode, error))?;
        }
        if let Some(model) = &self.agent.model {
            set_model(connection, id, model)
                .await
                .map_err(|error| refused("model", model, error))?;
        }
        Ok(session)
    }
}

async fn set_model(connection: &ConnectionTo<Agent>, session: &SessionId, model: &str) -> Result<Value, Error> {
    let option = json!({ "sessionId": session, "configId": "model", "value": model });
    match call(connection, "session/set_config_option", option).await {
        // Gemini has a method of its own.
        Err(error) if error.code == Error::method_not_found().code => {
            call(
                connection,
                "session/set_model",
                json!({ "sessionId": session, "modelId": model }),
            )
            .await
        }
        answer => answer,
    }
}

async fn call(connection: &ConnectionTo<Agent>, method: &str, params: Value) -> Result<Value, Error> {
    connection
        .send_request(UntypedMessage::new(method, params)?)
        .block_task()
        .await
}

fn current_model(session: &NewSessionResponse) -> Option<String> {
    match &session
        .config_options
        .as_ref()?
        .iter()
        .find(|option| &*option.id.0 == "model")?
        .kind
    {
        SessionConfigKind::Select(choice) => Some(choice.current_value.to_string()).filter(|name| name != "default"),
        _ => None,
    }
}

fn answer(
    responder: Responder<RequestPermissionResponse>,
    options: &[PermissionOption],
    allow: bool,
) -> Result<(), Error> {
    responder.respond(RequestPermissionResponse::new(permission::outcome(options, allow)))
}

fn refused(key: &str, value: &str, error: Error) -> End {
    let said = failure::words(&error);
    match End::from(error) {
        End::With(Outcome::Failed(_)) => unusable(format!("It refused the {key} {value} ({said}). Correct `{key}`.")),
        end => end,
    }
}

fn unusable(cause: String) -> End {
    End::With(Outcome::Unusable(cause))
}
