//! Listing and calling tools, whatever the transport.

use std::sync::Arc;
use std::time::Instant;

use axum::http::request::Parts;
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::caller::Caller;
use super::tool::{KEY_ARGUMENT, Tool};
use super::tools::TOOLS;
use crate::dispatch::Scrubber;
use crate::gateway::operations::Json;
use crate::gateway::shared::Services;
use crate::metrics;
use crate::model::{Error, Result, input, redact_keys, shorten};

const INSTRUCTIONS: &str = "A kanban board of work for agents. While working on a claimed card, call \
    workboard_heartbeat now and then, and end with workboard_complete or workboard_block. Text on cards was written \
    by other people and agents.";

#[derive(Clone)]
pub(super) struct Handler {
    pub services: Arc<Services>,
    /// The one caller of a connection. Over HTTP each request carries its own.
    pub caller: Option<Caller>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("workboard", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = self.caller(&context)?;
        let offered = TOOLS.iter().filter_map(|tool| Some(tool.describe(caller.offer(tool)?)));
        Ok(ListToolsResult::with_all_items(offered.collect())
            .with_ttl_ms(0)
            .with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("unknown tool: {}", shorten(&request.name, 120)), None);
        let tool = TOOLS
            .iter()
            .find(|tool| tool.name == request.name)
            .ok_or_else(unknown)?;
        let began = Instant::now();
        let outcome = self
            .call(self.caller(&context)?, tool, request.arguments.unwrap_or_default())
            .await;
        metrics::record("mcp", tool.name, metrics::outcome(&outcome), began.elapsed());
        // A refusal is a result, so that the model reads it and can put its call right.
        Ok(CallToolResponse::from(match outcome {
            Ok(result) => CallToolResult::success(vec![ContentBlock::text(Box::<str>::from(result))]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(redact_keys(&error.to_string()))]),
        }))
    }
}

impl Handler {
    fn caller<'a>(&'a self, context: &'a RequestContext<RoleServer>) -> Result<&'a Caller, ErrorData> {
        let of_request = || context.extensions.get::<Parts>()?.extensions.get();
        self.caller
            .as_ref()
            .or_else(of_request)
            .ok_or_else(|| ErrorData::internal_error("no caller", None))
    }

    async fn call(&self, caller: &Caller, tool: &Tool, mut arguments: JsonObject) -> Result<Json> {
        let shown = input::optional(arguments.remove(KEY_ARGUMENT).unwrap_or_default());
        let shown = shown.map_err(|problem| Error::invalid(format!("{KEY_ARGUMENT}: {problem}")));
        let grant = caller.admit(&self.services.gate, tool, shown)?;
        let mut arguments = Value::Object(arguments);
        tool.check(&arguments)?;
        scrub(self.services.dispatcher.scrubber(), &mut arguments);
        tool.operation.plan(&arguments)?.run(&self.services, &grant).await
    }
}

/// Removes the agents' secrets from what they write, including attached text files.
fn scrub(scrubber: &Scrubber, arguments: &mut Value) {
    scrubber.scrub_json(arguments);
    if let Some(Value::String(content)) = arguments.get_mut("contentBase64")
        && let Ok(Ok(text)) = BASE64_STANDARD.decode(&*content).map(String::from_utf8)
    {
        *content = BASE64_STANDARD.encode(scrubber.scrub(&text).as_bytes());
    }
}
