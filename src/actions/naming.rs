//! Questioning the name of a board or an agent that looks like a slip.
//!
//! Any other unknown name stands: a board needs no record, and a card may be for an outside agent.

use super::service::Actions;
use crate::auth::{ChannelSettings, Grant};
use crate::model::{BoardId, Result};
use crate::store::{Assignee, Filter};

impl Actions {
    /// The known board that was probably meant, if `named` is not one itself. `channels` are those of the config.
    pub(crate) fn board_meant(
        &self,
        grant: &Grant,
        named: &BoardId,
        channels: &[ChannelSettings],
    ) -> Result<Option<String>> {
        if grant.board().is_some() {
            return Ok(None);
        }
        let mut known = self.store.read(grant, |tx| {
            let bound = tx.bindings()?.into_iter().map(|binding| binding.board);
            Ok(tx.board_ids(None)?.into_iter().chain(bound).collect::<Vec<_>>())
        })?;
        known.extend(self.dispatcher.configured_boards().cloned());
        known.extend(channels.iter().map(|channel| channel.board.clone()));
        Ok(meant(named.as_str(), known.iter().map(BoardId::as_str)))
    }

    /// The configured agent that was probably meant, if `named` is not one and has no card.
    pub(crate) fn agent_meant(&self, grant: &Grant, named: &str) -> Result<Option<String>> {
        let known = self.dispatcher.agent_names(grant, None)?;
        let Some(meant) = meant(named, known.iter().map(String::as_str)) else {
            return Ok(None);
        };
        let its_own = Filter {
            assignee: Some(Assignee::Agent(named.to_owned())),
            ..Filter::everything(None)
        };
        Ok((self.store.read(grant, |tx| tx.counts(&its_own))?.total == 0).then_some(meant))
    }
}

fn meant<'a>(named: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let named = named.to_lowercase();
    let (slips, nearest) = known
        .map(|name| (strsim::osa_distance(&named, &name.to_lowercase()), name))
        .min()?;
    (1..=(nearest.len() / 3).clamp(1, 2))
        .contains(&slips)
        .then(|| nearest.to_owned())
}
