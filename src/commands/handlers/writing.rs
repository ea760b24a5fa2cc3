//! The commands that change one card.

use crate::actions::{self, NewFile};
use crate::auth::Grant;
use crate::board::{self, CardFields};
use crate::commands::buttons::start_buttons;
use crate::commands::service::Commands;
use crate::dispatch::AgentChoice;
use crate::model::{Card, CardId, Result, Seen, Status};
use crate::present::{self, Line, Reply};
use crate::store::WriteTx;

impl Commands {
    pub(super) async fn create(
        &self,
        grant: &Grant,
        fields: CardFields,
        files: Vec<NewFile>,
        run: bool,
    ) -> Result<Reply> {
        let (card, files) = self
            .actions
            .write_with_files(grant, files, |tx| board::create(tx, fields))
            .await?;
        let mut reply = present::changed("Created ", &card, grant);
        present::add_files(&mut reply, &files);
        if !run {
            reply.line(present::whereabouts(&card));
            let agents = self.dispatcher.agent_names(grant, Some(&card.board))?;
            match &card.agent_id {
                _ if agents.is_empty() => {}
                Some(named) if !agents.contains(named) => {
                    reply.line(format!(
                        "No agent named {named} is configured here, only {}.",
                        agents.join(", ")
                    ));
                }
                _ => reply.buttons = start_buttons(&[card]),
            }
            return Ok(reply);
        }
        // The card exists whatever comes of the start, and a reply that hid that would have it created twice.
        match self.actions.start(grant, &card.id, AgentChoice::default(), None).await {
            Ok(start) => present::add_start(&mut reply, &start, card.status),
            Err(error) => present::add_not_started(&mut reply, &error, card.status),
        }
        Ok(reply)
    }

    pub(super) async fn edit(
        &self,
        grant: &Grant,
        id: CardId,
        fields: CardFields,
        files: Vec<NewFile>,
        after: Option<CardId>,
    ) -> Result<Reply> {
        let moves_it = after.is_some() || !fields.scheduled_at.is_keep();
        let edit = move |tx: &WriteTx| actions::edit(tx, &id, fields, after.as_ref());
        let (card, files) = self.actions.write_with_files(grant, files, edit).await?;
        let mut reply = present::changed("Updated ", &card, grant);
        present::add_files(&mut reply, &files);
        if moves_it {
            reply.line(present::whereabouts(&card));
        }
        Ok(seen_by_next_attempt(reply, &card))
    }

    pub(super) async fn move_card(&self, grant: &Grant, id: CardId, status: Status) -> Result<Reply> {
        let card = self
            .store
            .write(grant, move |tx| board::move_card(tx, &id.into(), status.into()))
            .await?;
        let mut reply = present::changed(
            Line::from("Moved to ").strong(card.status.as_str()).text(": "),
            &card,
            grant,
        );
        present::nothing_landed(&card)
            .into_iter()
            .for_each(|line| reply.line(line));
        Ok(reply)
    }

    pub(super) async fn approve(&self, grant: &Grant, id: CardId, seen: Option<Seen>) -> Result<Reply> {
        Ok(present::approved(&self.actions.approve(grant, &id, seen).await?))
    }

    pub(super) async fn comment(&self, grant: &Grant, id: &CardId, text: &str, files: Vec<NewFile>) -> Result<Reply> {
        Ok(present::said(
            &self.actions.comment(grant, id, text, files).await?,
            grant,
        ))
    }

    pub(super) async fn archive(&self, grant: &Grant, id: CardId, archived: bool) -> Result<Reply> {
        let card = self
            .store
            .write(grant, move |tx| board::archive(tx, &id.into(), archived))
            .await?;
        Ok(present::changed(
            if archived { "Archived " } else { "Brought back " },
            &card,
            grant,
        ))
    }
}

fn seen_by_next_attempt(mut reply: Reply, card: &Card) -> Reply {
    if card.status == Status::Running {
        reply.line("Its agent is already at work. The next attempt will see this. To tell it now, comment.");
    }
    reply
}
