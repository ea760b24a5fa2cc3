//! The commands that start, stop and watch agents.

use crate::auth::Grant;
use crate::commands::buttons::start_buttons;
use crate::commands::command::Room;
use crate::commands::service::Commands;
use crate::commands::views;
use crate::dispatch::{AgentChoice, PassOptions, Reason, Resumed, Start};
use crate::model::{BoardId, CardId, Note, Result, Seen, Summary};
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
        Ok(reply)
    }

    pub(super) async fn stop(&self, grant: &Grant, id: &CardId, seen: Option<Seen>) -> Result<Reply> {
        Ok(present::stop_reply(id, self.actions.stop(grant, id, seen).await?))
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
        } = self.dispatcher.resume(grant, board).await?;
        let state = if was_paused {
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
        Ok(reply)
    }
}
