//! Which handler takes which command.

use super::talking;
use crate::auth::Grant;
use crate::commands::command::Command;
use crate::commands::service::Commands;
use crate::commands::{help, views};
use crate::model::Result;
use crate::present::Reply;

impl Commands {
    pub(in crate::commands) async fn handle(&self, grant: &Grant, command: Command) -> Result<Reply> {
        match command {
            Command::List { filters, cursor } => self.list(grant, filters, cursor),
            Command::Show { card, part, room } => self.show(grant, &card, part, room),
            Command::ShowAll { card, room } => self.show_all(grant, card, room).await,
            Command::Changes {
                card,
                attempt,
                view,
                room,
            } => self.changes(grant, &card, attempt, view, room),
            Command::Status => Ok(views::status(
                &self.dispatcher.status(grant)?,
                &self.dispatcher.requests(grant),
            )),
            Command::CatchUp(since) => self
                .store
                .read(grant, |tx| views::catch_up(tx, &self.rows(grant, tx, None)?, since)),
            Command::Help(verb) => Ok(verb.map_or_else(help::overview, help::explain)),
            Command::Create { fields, files, run } => self.create(grant, *fields, files, run).await,
            Command::Edit {
                card,
                fields,
                files,
                parents,
            } => self.edit(grant, card, *fields, files, parents).await,
            Command::Move { cards, status } => self.move_cards(grant, cards, status).await,
            Command::Approve { card, seen } => self.approve(grant, card, seen).await,
            Command::Comment { card, text, files } => self.comment(grant, &card, &text, files).await,
            Command::Archive { cards, archived } => self.archive(grant, cards, archived).await,
            Command::ArchiveOld {
                status,
                before,
                is_confirmed,
            } => self.archive_old(grant, status, before, is_confirmed).await,
            Command::RetryAll(at) => self.after_starts(grant, self.actions.retry_interrupted(grant, at).await?),
            Command::Dispatch(options) => self.dispatch(grant, options).await,
            Command::Start { cards, agent, seen } => self.start(grant, cards, agent, seen).await,
            Command::Stop { card, seen } => self.stop(grant, &card, seen).await,
            Command::Retry {
                card,
                note,
                files,
                seen,
            } => {
                if !files.is_empty() {
                    self.actions.comment(grant, &card, "", files).await?;
                }
                self.retry(grant, &card, note, seen).await
            }
            Command::Say {
                card,
                text,
                files,
                may_start,
            } => self.say(grant, &card, &text, files, may_start).await,
            Command::Offer(offer, guess) => talking::offer(*offer, guess),
            Command::CreateEach(each) => self.create_each(grant, each).await,
            Command::Log { card, room } => self.log(grant, &card, room),
            Command::Pause(board) => self.pause(grant, &board).await,
            Command::Resume(board) => self.resume(grant, &board).await,
            Command::Decide { request, allow } => self.decide(grant, &request, allow),
            Command::Allow { request, lasting } => self.allow(grant, &request, lasting).await,
            Command::Allowances { before, room } => self.allowances(grant, before, room),
            Command::Withdraw(id) => self.withdraw(grant, id).await,
            Command::Follow {
                card,
                person,
                following,
            } => self.follow(grant, card, person, following).await,
            Command::LiveBoard => self.live_board(grant).await,
            Command::Bind {
                channel,
                board,
                is_shared,
            } => self.bind(grant, channel, board, is_shared).await,
            Command::Grants(board) => self.grants(grant, &board),
            Command::Grant { board, who, access } => self.grant(grant, board, who, access).await,
            Command::Unbind(channel) => self.unbind(grant, channel).await,
            Command::Refuse(error) => Err(error),
        }
    }
}
