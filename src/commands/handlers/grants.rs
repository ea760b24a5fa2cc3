//! `grant`: access to one board, given from chat.

use crate::auth::Grant;
use crate::commands::help::typed_command;
use crate::commands::service::Commands;
use crate::model::{Access, BoardId, Result, Who};
use crate::present::{Line, Reply, Tone};
use crate::store::BoardGrant;

impl Commands {
    pub(super) async fn grant(&self, grant: &Grant, board: BoardId, who: Who, access: Option<Access>) -> Result<Reply> {
        let (on, to) = (board.clone(), who.clone());
        let had_one = self
            .store
            .write(grant, move |tx| tx.set_board_grant(&on, &to, access))
            .await?;
        let change = match access {
            Some(access) => format!(" may now {} on board ", may(access)),
            None if had_one => " no longer has a grant on board ".to_owned(),
            None => " had no grant on board ".to_owned(),
        };
        let line = Line::new().who(&who).text(change).strong(board.to_string()).text(".");
        let mut reply = Reply::saying(Tone::Success, line);
        let people = self.gate.people();
        if people.holders(who.platform(), None, Access::Owner)?.contains(&who) {
            reply.line("They are an owner, and so may still do everything.");
        } else if let Some(kept) = people.configured_access(&who).filter(|kept| Some(*kept) > access) {
            reply.line(format!("The config still lets them {}.", may(kept)));
        } else if had_one && access.is_none() {
            reply.line("They keep whatever their channel or a role gives them.");
        }
        Ok(reply)
    }

    pub(super) fn grants(&self, grant: &Grant, board: &BoardId) -> Result<Reply> {
        let grants = self.store.read(grant, |tx| tx.board_grants(board))?;
        let mut reply = Reply::titled(Tone::Neutral, format!("Grants on board {board}"));
        if grants.is_empty() {
            reply.line(
                Line::from("None yet. Add one with ")
                    .code(typed_command("grant <who> write"))
                    .text("."),
            );
        }
        for BoardGrant {
            who,
            access,
            giver,
            given_at,
        } in &grants
        {
            let level = access.as_str().trim_start_matches("operator.");
            let held = Line::new().who(who).text(" · ").strong(level);
            reply.line(held.text(" · from ").actor(giver).text(" · ").time(*given_at));
        }
        reply.footer = Some("Owners, and grants in the config, are not listed.".to_owned());
        Ok(reply)
    }
}

fn may(access: Access) -> &'static str {
    match access {
        Access::Read => "read cards",
        Access::Write => "create, start and approve cards",
        Access::Admin | Access::Owner => "change cards and allow agents' requests",
    }
}
