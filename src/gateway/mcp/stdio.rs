//! MCP over standard input and output, for an agent that the owner starts.

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::io::stdio_pipes;

use super::caller::Caller;
use super::handler::Handler;
use crate::gateway::limits;
use crate::gateway::shared::Services;
use crate::model::{Error, Result};

/// Serves the tools as `agent` until the input ends.
pub(crate) async fn serve_stdio(services: Services, agent: String) -> Result<()> {
    let handler = Handler {
        services: Arc::new(services),
        caller: Some(Caller::Local { agent }),
    };
    let (input, output) = stdio_pipes();
    let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(limits::MESSAGE_BYTES);
    match handler.serve(transport).await {
        Ok(session) => session.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // The library's own message would print the request, and any key in it.
        Err(_) => Err(Error::invalid(
            "the MCP handshake failed: the first request must be `initialize`",
        )),
    }
}
