//! Making this process the one that dispatches, with a server for its workers' tools.

use tokio_util::sync::CancellationToken;

use super::parts::Parts;
use super::tasks::Tasks;
use crate::dispatch::Lock;
use crate::gateway::Server;

pub(super) fn take_charge(parts: &Parts, lock: Lock, server: Server, tasks: &mut Tasks) -> anyhow::Result<()> {
    super::authors::check_for(parts);
    let dispatching = parts.dispatcher.run(lock, server.mcp_url(), tasks.stop())?;
    // The tools outlast the workers, one of which may report as it is being stopped.
    let workers_ended = CancellationToken::new();
    let ending = workers_ended.clone().drop_guard();
    tasks.spawn("dispatcher", async move {
        dispatching.await;
        drop(ending);
        anyhow::Ok(())
    });
    tasks.spawn("gateway", async move {
        server.run(workers_ended).await;
        anyhow::Ok(())
    });
    Ok(())
}
