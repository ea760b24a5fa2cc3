//! `workboard dispatch`: only a running `serve` can start workers, so this asks one.

use std::convert::Infallible;
use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::output::write_json;
use crate::auth::Sender;
use crate::dispatch::PassOptions;
use crate::gateway::{LocalServer, Services, Settings, report_json};
use crate::model::{Access, BoardId};
use crate::present::printable_line;
use crate::protocol::{ClientError, Connect, Failure, Opening, check_url};

#[derive(Debug, clap::Args)]
pub(crate) struct DispatchCommand {
    /// Only this board [default: every board]
    #[arg(long, value_name = "ID")]
    board: Option<BoardId>,
    /// The most workers to start [default: dispatch.max_starts in the server's config]
    #[arg(long, value_name = "N")]
    max_starts: Option<NonZeroUsize>,
    /// Ask for operator.admin as well as operator.write
    #[arg(long)]
    admin: bool,
    /// The gateway to ask, as in ws://127.0.0.1:18790 [default: the `serve` that runs on this database]
    #[arg(long, env = "WORKBOARD_URL", value_parser = socket_url)]
    url: Option<Url>,
    /// A token of that gateway's. With --url it may come from WORKBOARD_TOKEN, where other users cannot see it
    #[arg(long, value_parser = |token: &str| Ok::<_, Infallible>(SecretString::from(token)))]
    token: Option<SecretString>,
    /// How long to wait for the answer
    #[arg(long, value_name = "MILLISECONDS", default_value = "30000")]
    timeout: NonZeroU64,
    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
}

fn socket_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text.trim()).map_err(|_| "it takes an address, as in ws://127.0.0.1:18790")?;
    check_url(&url).map(|()| url)
}

impl DispatchCommand {
    /// `open` is not called where the flags name the gateway, since there need be no board on this host.
    pub(crate) async fn run(&self, open: impl FnOnce() -> anyhow::Result<(Services, Settings)>) -> anyhow::Result<()> {
        if let Some(url) = &self.url {
            let token = self
                .token
                .clone()
                .or_else(|| std::env::var("WORKBOARD_TOKEN").ok().map(Into::into));
            let Some(token) = token else {
                bail!("{url} needs a token: pass --token, or set WORKBOARD_TOKEN")
            };
            return self.ask_only(url.as_str(), &token).await;
        }
        let (services, settings) = open()?;
        let server = LocalServer::find(&services.store);
        if let Some(token) = &self.token {
            let url = server.map_or_else(|| format!("ws://{}", settings.listen), |server| server.url());
            return self.ask_only(&url, token).await;
        }
        if let Some(server) = server {
            match self.ask(&server.url(), &server.token, true).await? {
                Err(error) if did_nothing(&error) => tracing::debug!("the gateway is unavailable: {error}"),
                answer => return self.print(&answer?),
            }
        }
        let grant = services.gate.admit(&Sender::Local { reader: false }, Access::Write)?;
        let options = PassOptions {
            board: self.board.clone(),
            ..PassOptions::default()
        };
        let mut result = serde_json::to_value(report_json(&services.dispatcher.pass(&grant, options).await?)?)?;
        result["gatewayUnavailable"] = true.into();
        self.print(&result)
    }

    /// A gateway that was named is never replaced by this host's board.
    async fn ask_only(&self, url: &str, token: &SecretString) -> anyhow::Result<()> {
        self.print(
            &self
                .ask(url, token.expose_secret(), self.admin)
                .await?
                .with_context(|| url.to_owned())?,
        )
    }

    async fn ask(&self, url: &str, token: &str, admin: bool) -> anyhow::Result<Result<Value, ClientError>> {
        let scopes = [Access::Read, Access::Write, Access::Admin].map(Access::as_str);
        let connect = Connect::operator(Some(token), if admin { &scopes } else { &scopes[..2] });
        let mut params = self
            .board
            .as_ref()
            .map_or_else(|| json!({}), |board| json!({ "boardId": board }));
        let mut method = "workboard.cards.dispatch";
        if let Some(most) = self.max_starts {
            params["maxStarts"] = most.get().into();
            method = "workboard.cards.dispatchWithOptions";
        }
        let call = async {
            Opening::open(url)
                .await?
                .connect(&connect)
                .await?
                .0
                .call(method, &params)
                .await
        };
        let answer = tokio::time::timeout(Duration::from_millis(self.timeout.get()), call).await;
        answer.map_err(|_| {
            anyhow!(
                "{url} did not answer within {} ms. It may still be dispatching",
                self.timeout
            )
        })
    }

    /// The result is one line, as in OpenClaw. Why cards did not start goes to standard error.
    fn print(&self, result: &Value) -> anyhow::Result<()> {
        let mut out = io::stdout().lock();
        if self.json {
            return Ok(write_json(&mut out, result)?);
        }
        let list = |name: &str| result[name].as_array().map_or(&[][..], Vec::as_slice);
        if result["gatewayUnavailable"] == true {
            let (promoted, blocked) = (list("promoted").len(), list("blocked").len());
            writeln!(
                out,
                "gateway unavailable; data dispatch only: promoted={promoted} blocked={blocked}"
            )?;
        } else {
            let (started, failures) = (list("started").len(), list("startFailures").len());
            writeln!(out, "dispatch complete: started={started} failures={failures}")?;
        }
        let text = |entry: &Value, field: &str| printable_line(entry[field].as_str().unwrap_or_default()).to_string();
        for failure in list("startFailures") {
            writeln!(
                io::stderr(),
                "failed {:.8}: {}",
                text(failure, "cardId"),
                text(failure, "error")
            )?;
        }
        for group in list("skipped") {
            let count = group["count"].as_u64().unwrap_or_default();
            writeln!(
                io::stderr(),
                "skipped {count}: {} {}",
                text(group, "message"),
                text(group, "nextStep")
            )?;
        }
        Ok(())
    }
}

/// Whether the gateway is as good as absent. A refusal must not be got round, and a lost answer may hide a dispatch.
fn did_nothing(error: &ClientError) -> bool {
    match error {
        ClientError::Unreachable(_) => true,
        // The protocol has no code of its own for this.
        ClientError::Refused(failure) => {
            failure.code == Failure::INVALID_REQUEST && failure.message.starts_with("unknown method")
        }
        ClientError::Lost(_) | ClientError::Garbled(_) => false,
    }
}
