//! The commands about workers' requests.

use crate::auth::Grant;
use crate::commands::buttons::{ButtonAction, page_buttons, withdraw_button};
use crate::commands::command::Room;
use crate::commands::service::Commands;
use crate::model::{Lasting, Result};
use crate::present::{self, Reply};

const PAGE: u32 = 10;

impl Commands {
    pub(super) fn decide(&self, grant: &Grant, request: &str, allow: bool) -> Result<Reply> {
        Ok(present::decided(&self.actions.decide(grant, request, allow)?, allow))
    }

    pub(super) async fn allow(&self, grant: &Grant, request: &str, lasting: Lasting) -> Result<Reply> {
        Ok(present::allowed(
            &self.actions.allow(grant, request, lasting).await?,
            lasting,
            present::Surface::Chat,
        ))
    }

    pub(super) fn allowances(&self, grant: &Grant, before: Option<i64>, room: Room) -> Result<Reply> {
        let most = if room == Room::Message { PAGE } else { u32::MAX };
        let mut found = self.actions.allowances(grant, before, most.saturating_add(1))?;
        let has_more = found.len() > most as usize;
        found.truncate(most as usize);
        let mut reply = present::allowance_list(&found);
        let next = found
            .last()
            .filter(|_| has_more)
            .map(|last| ButtonAction::Allowances(last.id));
        reply.buttons = found
            .iter()
            .map(withdraw_button)
            .chain(page_buttons(None, next))
            .collect();
        Ok(reply)
    }

    pub(super) async fn withdraw(&self, grant: &Grant, id: i64) -> Result<Reply> {
        Ok(present::withdrawn(&self.actions.withdraw(grant, id).await?))
    }
}
