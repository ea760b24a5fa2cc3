//! The commands that change one card.

use crate::actions::{self, NewFile, ParentChange};
use crate::auth::Grant;
use crate::board::{self, CardFields};
use crate::commands::buttons::start_buttons;
use crate::commands::command::Command;
use crate::commands::help::typed_command;
use crate::commands::service::Commands;
use crate::dispatch::{Reason, Start};
use crate::model::{Card, CardId, Error, Result, Seen, Status, Upload};
use crate::present::{self, Line, Reply, Surface, Tone};
use crate::store::{Filter, WriteTx};

impl Commands {
    pub(super) async fn create(
        &self,
        grant: &Grant,
        fields: CardFields,
        files: Vec<NewFile>,
        run: bool,
    ) -> Result<Reply> {
        let files = self.actions.upload(grant, files).await?;
        let (mut cards, starts) = self.make_cards(grant, vec![(fields, files.clone())], run).await?;
        let card = cards.pop().ok_or_else(|| Error::internal("no card was made"))?;
        let mut reply = present::changed("Created ", &card, grant);
        present::add_files(&mut reply, &files);
        if grant.board().is_none() && self.is_first_of_unknown_board(grant, &card)? {
            reply.line(format!(
                "There was no board named {}, so this card begins one.",
                card.board
            ));
        }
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
        if let Some(repeat) = &card.metadata.repeat {
            // It was queued as it was made, and may have started already.
            let wait = self.store.read(grant, |tx| self.dispatcher.wait_of(tx, &card))?;
            reply.line(present::queued(wait.as_ref(), Surface::Chat));
            let every = Line::from(format!("It repeats {}. ", present::every(repeat)));
            reply.line(
                every
                    .code(typed_command("list --repeating"))
                    .text(" shows the next card, and stopping that ends the repeat."),
            );
            return Ok(reply);
        }
        starts
            .iter()
            .for_each(|(_, start)| present::add_start(&mut reply, start, card.status));
        Ok(reply)
    }

    /// Makes all of the cards or none. If they are to `run`, that is asked for in the same transaction.
    async fn make_cards(
        &self,
        grant: &Grant,
        each: Vec<(CardFields, Vec<Upload>)>,
        run: bool,
    ) -> Result<(Vec<Card>, Vec<(CardId, Start)>)> {
        // A repeat is queued as it is made, and only a pass starts it.
        let (repeats, dispatcher) = (
            each.iter().any(|(fields, _)| fields.repeat.is_some()),
            self.dispatcher.clone(),
        );
        let create = move |tx: &WriteTx| {
            let create = |(fields, files): (_, Vec<_>)| {
                let card = board::create(tx, fields)?;
                if repeats && let Some(reason) = dispatcher.wait_of(tx, &card)?.filter(|it| !it.can_be_waited_out()) {
                    let why = present::why_not_started(&reason);
                    return Err(Error::refused(format!(
                        "Nothing was created, since it could never start. {why}"
                    )));
                }
                if files.is_empty() {
                    Ok(card)
                } else {
                    board::attach(tx, &card.id, &files)
                }
            };
            each.into_iter().map(create).collect::<Result<Vec<_>>>()
        };
        if run && !repeats {
            self.actions.create_and_start(grant, create).await
        } else {
            Ok((self.store.write(grant, create).await?, Vec::new()))
        }
    }

    fn is_first_of_unknown_board(&self, grant: &Grant, card: &Card) -> Result<bool> {
        let mut in_config = self.dispatcher.configured_boards().chain(
            self.gate
                .people()
                .configured_channels()
                .iter()
                .map(|channel| &channel.board),
        );
        if card.board.is_default() || in_config.any(|board| *board == card.board) {
            return Ok(false);
        }
        self.store.read(grant, |tx| {
            let is_alone = tx.counts(&Filter::everything(Some(card.board.clone())))?.total == 1;
            Ok(is_alone
                && tx.board(&card.board)?.is_none()
                && tx.bindings()?.iter().all(|bound| bound.board != card.board))
        })
    }

    pub(super) async fn create_each(&self, grant: &Grant, each: Vec<Command>) -> Result<Reply> {
        let (mut all_fields, mut all_files, mut run) = (Vec::new(), Vec::new(), false);
        for command in each {
            if let Command::Create {
                fields,
                files,
                run: runs,
            } = command
            {
                all_fields.push(*fields);
                all_files.push(self.actions.upload(grant, files).await?);
                run = runs;
            }
        }
        let first_files = all_files.first().cloned().unwrap_or_default();
        let (cards, starts) = self
            .make_cards(grant, all_fields.into_iter().zip(all_files).collect(), run)
            .await?;
        let mut reply = Reply::saying(
            Tone::Success,
            format!("Created {}:", present::counted(cards.len() as u64, "card")),
        );
        for (index, card) in cards.iter().enumerate() {
            reply.line(present::card_row(&card.into(), grant.board().is_none()));
            present::add_files(&mut reply, if index == 0 { &first_files } else { &[] });
        }
        if !run {
            reply.buttons = start_buttons(&cards);
        } else if !starts.is_empty() {
            reply
                .blocks
                .extend(self.after_starts(grant, starts).unwrap_or_else(Reply::from).blocks);
        }
        Ok(reply)
    }

    pub(super) async fn edit(
        &self,
        grant: &Grant,
        id: CardId,
        fields: CardFields,
        files: Vec<NewFile>,
        parents: ParentChange,
    ) -> Result<Reply> {
        let moves_it = parents != ParentChange::default() || !fields.scheduled_at.is_keep();
        let edit = move |tx: &WriteTx| actions::edit(tx, &id, fields, parents);
        let (card, files) = self.actions.write_with_files(grant, files, edit).await?;
        let mut reply = present::changed("Updated ", &card, grant);
        present::add_files(&mut reply, &files);
        if moves_it {
            let wait = self.store.read(grant, |tx| self.dispatcher.wait_of(tx, &card))?;
            let is_held_up = |reason: &Reason| matches!(reason, Reason::Behind(..)) || !reason.can_be_waited_out();
            reply.line(match wait.filter(|reason| card.is_queued() && is_held_up(reason)) {
                Some(reason) => present::queued(Some(&reason), Surface::Chat),
                None => present::whereabouts(&card),
            });
        }
        Ok(seen_by_next_attempt(reply, &card))
    }

    pub(super) async fn approve(&self, grant: &Grant, id: CardId, seen: Option<Seen>) -> Result<Reply> {
        let approved = self.actions.approve(grant, &id, seen).await?;
        Ok(Reply {
            buttons: start_buttons(&approved.made),
            ..present::approved(&approved)
        })
    }

    pub(super) async fn comment(&self, grant: &Grant, id: &CardId, text: &str, files: Vec<NewFile>) -> Result<Reply> {
        Ok(present::said(
            &self.actions.comment(grant, id, text, files).await?,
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
