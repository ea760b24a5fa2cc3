//! The commands that start, stop and watch agents.

use super::aftermath::repeat_goes_on;
use crate::auth::Grant;
use crate::commands::buttons::{retry_all_button, start_buttons};
use crate::commands::command::Room;
use crate::commands::help::typed_command;
use crate::commands::service::Commands;
use crate::commands::views;
use crate::dispatch::{AgentChoice, PassOptions, Reason, Resumed, Start};
use crate::model::{BoardId, CardId, Error, Note, Result, Seen, Summary};
use crate::present::{self, Line, Reply, Surface, Tone};

impl Commands {
    pub(super) async fn dispatch(&self, grant: &Grant, options: PassOptions) -> Result<Reply> {
        let every_board = options.board.is_none();
        let report = self.dispatcher.pass(grant, options).await?;
        let mut reply = present::dispatch_reply(&report, every_board, Surface::Chat);
        if let Some(todo) = report.waiting.iter().find(|group| group.reason == Reason::InTodo) {
            let named = todo.cards.iter().take(present::CARDS_NAMED);
            let cards: Vec<_> = self.store.read(grant, |tx| {
                named.filter_map(|card| tx.find_card(&card.id).transpose()).collect()
            })?;
            reply.buttons = start_buttons(&cards);
        }
        Ok(reply)
    }

    pub(super) async fn start(
        &self,
        grant: &Grant,
        ids: Vec<CardId>,
        agent: Option<String>,
        seen: Option<Seen>,
    ) -> Result<Reply> {
        let choice = AgentChoice {
            agent,
            ..AgentChoice::default()
        };
        let [id] = &ids[..] else {
            return self.after_starts(grant, self.actions.start_all(grant, ids, choice).await?);
        };
        let start = self.actions.start(grant, id, choice, seen).await?;
        if matches!(start, Start::Skipped(_)) {
            present::require_started(start.clone(), Surface::Chat)?;
        }
        self.after_start(grant, id, &start, None)
    }

    pub(super) fn after_starts(&self, grant: &Grant, starts: Vec<(CardId, Start)>) -> Result<Reply> {
        let starts: Vec<_> = self.store.read(grant, |tx| {
            starts
                .into_iter()
                .map(|(id, start)| Ok((Summary::from(&tx.card(&id)?), start)))
                .collect()
        })?;
        Ok(present::started_many(&starts, grant.board().is_none(), Surface::Chat))
    }

    pub(super) async fn retry(
        &self,
        grant: &Grant,
        id: &CardId,
        note: Option<Note>,
        seen: Option<Seen>,
    ) -> Result<Reply> {
        let said = note.as_deref().map(present::excerpt);
        let start = self.actions.retry(grant, id, note, seen).await?;
        self.after_start(grant, id, &start, said)
    }

    fn after_start(&self, grant: &Grant, id: &CardId, start: &Start, said: Option<String>) -> Result<Reply> {
        let card = self.store.read(grant, |tx| tx.card(id))?;
        let mut reply = present::changed(Line::new(), &card, grant);
        reply
            .blocks
            .extend(said.iter().flat_map(|said| present::markdown(said)));
        present::add_start(&mut reply, start, card.status);
        if matches!(start, Start::Queued(Reason::Until(_))) {
            let edit = typed_command(&format!("edit {} --at now", id.short()));
            reply.line(Line::from("To run it now, use ").code(edit).text("."));
        }
        Ok(reply)
    }

    pub(super) async fn stop(&self, grant: &Grant, id: &CardId, seen: Option<Seen>) -> Result<Reply> {
        let stopped = self.actions.stop(grant, id, seen).await;
        let next = self.store.read(grant, |tx| tx.next_of_repeat(id))?;
        let goes_on = next.map(|next| repeat_goes_on(&next));
        match (stopped, goes_on) {
            (Err(Error::Refused(why)), Some(goes_on)) => Err(Error::refused(format!("{why} {goes_on}"))),
            (stopped, goes_on) => {
                let mut reply = present::stop_reply(id, stopped?);
                goes_on.into_iter().for_each(|line| reply.line(line));
                Ok(reply)
            }
        }
    }

    pub(super) fn log(&self, grant: &Grant, id: &CardId, room: Room) -> Result<Reply> {
        Ok(views::log(id, self.actions.transcript(grant, id, None)?, room))
    }

    pub(super) async fn pause(&self, grant: &Grant, board: &BoardId) -> Result<Reply> {
        self.dispatcher.pause(grant, board).await?;
        let mut reply = Reply::saying(
            Tone::Success,
            Line::from("Paused board ").strong(board.to_string()).text("."),
        );
        reply.line(
            Line::from("Running cards carry on. No more start until ")
                .code("/workboard resume")
                .text("."),
        );
        Ok(reply)
    }

    pub(super) async fn resume(&self, grant: &Grant, board: &BoardId) -> Result<Reply> {
        let Resumed {
            was_paused,
            released,
            woken,
            interrupted,
        } = self.dispatcher.resume(grant, board).await?;
        let state = if was_paused || !woken.is_empty() || !released.is_empty() {
            " can start cards again."
        } else {
            " was not paused."
        };
        let mut reply = Reply::saying(
            Tone::Success,
            Line::from("Board ").strong(board.to_string()).text(state),
        );
        if !woken.is_empty() {
            reply.line(format!("No longer resting: {}.", woken.join(", ")));
        }
        if !released.is_empty() {
            reply.line(format!("No longer held: {}.", released.join(", ")));
        }
        if let Some(first) = interrupted.first() {
            reply.heading("Blocked, since their workers did not come with the import");
            let rows = interrupted.iter().map(|card| present::card_row(card, false));
            present::add_rows(&mut reply, rows, interrupted.len() as u64);
            reply.buttons.push(retry_all_button(first.in_column_since));
        }
        Ok(reply)
    }
}
