//! Opening a session with our tools: the card's earlier one if the agent still has it, or else a new one.

use std::sync::atomic::{AtomicBool, Ordering};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    HttpHeader, Implementation, InitializeRequest, McpServer, McpServerHttp, NewSessionRequest, SessionId,
};
use agent_client_protocol::{Agent, Error, UntypedMessage, is_incoming_transport_closed};
use serde_json::{Value, json};

use super::end::{End, unusable};
use super::permission::SERVER_NAME;
use super::{failure, preset};
use crate::dispatch::runtimes::runtime::{Launch, Outcome};
use crate::dispatch::settings::AgentSettings;
use crate::project::Folder;

pub(super) struct Opened {
    pub id: SessionId,
    pub model: Option<String>,
    pub is_resumed: bool,
    pub can_resume: bool,
    pub can_steer: bool,
    pub takes_images: bool,
}

/// `answered` is set as soon as the agent has spoken ACP.
pub(super) async fn open(
    connection: &ConnectionTo<Agent>,
    agent: &AgentSettings,
    folder: &Folder,
    launch: Option<&Launch>,
    answered: &AtomicBool,
) -> Result<Opened, End> {
    let us = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    let hello = InitializeRequest::new(ProtocolVersion::V1).client_info(us);
    let hello = connection.send_request(hello).block_task().await?;
    answered.store(true, Ordering::Relaxed);
    let offers = &hello.agent_capabilities;
    if hello.protocol_version != ProtocolVersion::V1 || !offers.mcp_capabilities.http {
        return Err(unusable(
            "It does not offer ACP version 1 with MCP over HTTP. Use a release that does.".into(),
        ));
    }

    let tools = launch.map(|launch| {
        let bearer = HttpHeader::new("Authorization", format!("Bearer {}", launch.claim_key.expose()));
        McpServer::Http(McpServerHttp::new(SERVER_NAME, &launch.tools_url).headers(vec![bearer]))
    });
    let request = NewSessionRequest::new(&folder.cwd)
        .mcp_servers(tools.into_iter().collect())
        .meta(preset::session_meta(agent, folder));
    let way_back = (offers.session_capabilities.resume.as_ref().map(|_| "session/resume"))
        .or(offers.load_session.then_some("session/load"));
    let resumed = match way_back.zip(launch.and_then(|launch| launch.resume.as_ref())) {
        Some((method, earlier)) => resume(connection, method, &request, &earlier.session).await?,
        None => None,
    };
    let is_resumed = resumed.is_some();
    let (id, session) = match resumed {
        Some(resumed) => resumed,
        None => {
            let session = connection.send_request(request).block_task().await?;
            (session.session_id.clone(), json!(session))
        }
    };

    // A resumed session takes these from its transcript, which the worker could edit.
    if let Some(mode) = preset::mode(agent) {
        let set = call(
            connection,
            "session/set_mode",
            json!({ "sessionId": id, "modeId": mode }),
        )
        .await;
        set.map_err(|error| refused("mode", mode, error))?;
    }
    if let Some(model) = &agent.model {
        set_model(connection, &id, model)
            .await
            .map_err(|error| refused("model", model, error))?;
    }
    Ok(Opened {
        id,
        model: agent.model.clone().or_else(|| current_model(&session)),
        is_resumed,
        can_resume: way_back.is_some(),
        can_steer: json!(hello.meta)["steering"]["supported"] == true,
        takes_images: offers.prompt_capabilities.image,
    })
}

/// `None` if the agent refuses. Each has its own error for a session that it has lost.
async fn resume(
    connection: &ConnectionTo<Agent>,
    method: &str,
    request: &NewSessionRequest,
    session: &str,
) -> Result<Option<(SessionId, Value)>, Error> {
    let mut params = json!(request);
    params["sessionId"] = session.into();
    match call(connection, method, params).await {
        Ok(answer) => Ok(Some((SessionId::new(session), answer))),
        Err(error) if is_incoming_transport_closed(&error) => Err(error),
        Err(error) => {
            tracing::info!(
                code = i32::from(error.code),
                "the agent has lost the conversation, so a new one begins"
            );
            Ok(None)
        }
    }
}

fn current_model(session: &Value) -> Option<String> {
    let option = session["configOptions"]
        .as_array()?
        .iter()
        .find(|option| option["id"] == "model")?;
    option["currentValue"]
        .as_str()
        .filter(|name| *name != "default")
        .map(str::to_owned)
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

pub(super) async fn call(connection: &ConnectionTo<Agent>, method: &str, params: Value) -> Result<Value, Error> {
    connection
        .send_request(UntypedMessage::new(method, params)?)
        .block_task()
        .await
}

fn refused(key: &str, value: &str, error: Error) -> End {
    let said = failure::words(&error);
    match End::from(error) {
        End::With(Outcome::Failed(_)) => unusable(format!("It refused the {key} {value} ({said}). Correct `{key}`.")),
        end => end,
    }
}
