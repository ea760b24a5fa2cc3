//! How the running `serve` is connected to each chat platform. Only that process knows.

use super::findings::Findings;
use crate::gateway::LocalServer;
use crate::health::State;
use crate::model::now;
use crate::present::duration;
use crate::store::Store;

pub(super) async fn check(store: &Store, findings: &mut Findings) {
    let Some(server) = LocalServer::find(store) else { return };
    let platforms = match server.platforms().await {
        Ok(platforms) => platforms,
        Err(error) => {
            let cause = anyhow::Error::new(error);
            return findings.broken(
                "serve",
                format_args!("it is running, but did not say how it is connected: {cause:#}. Restart it"),
            );
        }
    };
    for platform in platforms.0 {
        let span = duration(now() - platform.since);
        let text = match &platform.state {
            State::Connecting => format!("`serve` has been connecting for {span}"),
            State::Connected => format!("`serve` has been connected for {span}"),
            State::Down(reason) => format!("down for {span}, and `serve` keeps trying: {reason}"),
            State::Stopped(fix) => format!("stopped {span} ago, until `serve` is restarted: {fix}"),
        };
        match platform.state {
            _ if platform.is_failing => findings.broken(&platform.name, text),
            State::Connected => findings.fine(&platform.name, text),
            _ => findings.note(&platform.name, text),
        }
    }
}
