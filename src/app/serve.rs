//! `workboard serve`.

use super::Parts;
use super::tasks::Tasks;
use crate::dispatch::Lock;

pub(super) async fn run(parts: Parts) -> anyhow::Result<()> {
    let tasks = Tasks::new()?;
    let _lock = Lock::acquire(&parts.store, "serve")?;
    tracing::info!(board = %parts.store.path().display(), "workboard is ready");
    tasks.finish().await
}
