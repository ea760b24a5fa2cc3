//! Answering a worker's request, and listing and withdrawing the answers that last.

use super::service::Actions;
use crate::auth::Grant;
use crate::dispatch::PermissionRequest;
use crate::model::{Access, Allowance, Error, Lasting, Result};

impl Actions {
    /// A writer may deny; allowing takes an admin.
    pub fn decide(&self, grant: &Grant, request: &str, allow: bool) -> Result<PermissionRequest> {
        self.dispatcher.decide(grant, request, allow)
    }

    /// Allows the request, and the same again. It is stored before the worker hears, which may ask again at once.
    pub async fn allow(&self, grant: &Grant, request: &str, lasting: Lasting) -> Result<PermissionRequest> {
        grant.require(Access::Admin)?;
        let open = self.dispatcher.take_request(grant, request)?;
        let request = open.request.clone();
        let stored = self.store.write(grant, move |tx| {
            let card = tx.card(&request.card)?;
            let only_for = (lasting == Lasting::Card).then_some(&card);
            tx.add_allowance(&request.board, only_for, &request.agent, request.kind, &request.what)
        });
        let (stored, request) = (stored.await, open.request.clone());
        match (stored, open.answer(grant, true, Some(lasting))) {
            // Even if the worker has stopped waiting meanwhile, its next request passes.
            (Ok(()), _) => Ok(request),
            (Err(error), Ok(_)) => Err(Error::refused(format!(
                "It was allowed, but will be asked again. {error}"
            ))),
            (Err(error), Err(_)) => Err(error),
        }
    }

    /// Newest first, from below the id `before`.
    pub fn allowances(&self, grant: &Grant, before: Option<i64>, limit: u32) -> Result<Vec<Allowance>> {
        self.store.read(grant, |tx| tx.allowances(before, limit))
    }

    /// Whoever may deny a request may do this.
    pub async fn withdraw(&self, grant: &Grant, id: i64) -> Result<Allowance> {
        let withdrawn = self.store.write(grant, move |tx| tx.delete_allowance(id)).await?;
        withdrawn.ok_or_else(|| Error::refused("That is no longer allowed: it was withdrawn, or its card is done."))
    }
}
