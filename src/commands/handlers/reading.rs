//! `list`, `show` and `diagnostics`.

use crate::auth::Grant;
use crate::commands::buttons::{ButtonAction, CardRef, card_buttons, page_buttons, whole_card_button};
use crate::commands::command::Room;
use crate::commands::filters::{ListFilters, Only};
use crate::commands::service::Commands;
use crate::commands::views::{self, Depth, Rows};
use crate::model::{BoardId, CardId, Result};
use crate::present::{About, File, Line, Reply, Tone, card_row};
use crate::store::{Cursor, Order, Tx};

/// About a phone's screen.
const PAGE_CARDS: usize = 10;

impl Commands {
    pub(super) fn list(&self, grant: &Grant, filters: ListFilters, cursor: Option<Cursor>) -> Result<Reply> {
        let (mut reply, previous, next) = self.store.read(grant, |tx| {
            let rows = self.rows(grant, tx, filters.board.as_ref())?;
            if filters.only == Some(Only::WithFindings) {
                let page = tx.findings_page(filters.board.as_ref(), cursor, PAGE_CARDS)?;
                return Ok((
                    views::diagnostics(
                        &page,
                        &self.dispatcher.stuck(tx, filters.board.as_ref())?,
                        rows.board.is_none(),
                        tx.now(),
                    ),
                    page.previous,
                    page.next,
                ));
            }
            let page = tx.summaries(&filters.clone().into(), Order::Attention, cursor, PAGE_CARDS)?;
            Ok((views::list(&page, &filters, &rows)?, page.previous, page.next))
        })?;
        let turn = |cursor: Option<Cursor>| Some(ButtonAction::List(cursor?.to_string(), filters.clone()));
        reply.buttons = page_buttons(turn(previous), turn(next));
        Ok(reply)
    }

    pub(super) fn show(&self, grant: &Grant, id: &CardId, part: usize, room: Room) -> Result<Reply> {
        let (card, sheet) = self.store.read(grant, |tx| {
            let card = tx.card(id)?;
            views::sheet(tx, &self.dispatcher, &card, Depth::Recent).map(|sheet| (card, sheet))
        })?;
        let mut reply = sheet.reply;
        reply.buttons = card_buttons(&card);
        reply.about = Some(About::showing(&card));
        if room == Room::Message {
            let (part, parts) = views::keep_part(&mut reply, part);
            let turn = |part| ButtonAction::Show(CardRef::to(&card), part);
            reply.buttons.extend(page_buttons(
                part.checked_sub(1).map(turn),
                (part + 1 < parts).then(|| turn(part + 1)),
            ));
            reply.footer = (parts > 1).then(|| format!("Page {} of {parts}", part + 1));
        }
        reply.buttons.extend(sheet.abridged.then(|| whole_card_button(&card)));
        Ok(reply)
    }

    pub(super) async fn show_all(&self, grant: &Grant, id: CardId, room: Room) -> Result<Reply> {
        let dispatcher = self.dispatcher.clone();
        self.store
            .read_long(grant, move |tx| {
                let card = tx.card(&id)?;
                let whole = views::sheet(tx, &dispatcher, &card, Depth::Everything)?.reply;
                if room == Room::Unlimited {
                    return Ok(whole);
                }
                let heading = Line::from("The whole history of ").then(card_row(&(&card).into(), false));
                let file = File::of_text("card.txt", whole.to_string());
                Ok(Reply {
                    files: vec![file],
                    about: Some(About::showing(&card)),
                    ..Reply::saying(Tone::Neutral, heading)
                })
            })
            .await
    }

    /// `named` is the board that the sender asked for.
    pub(super) fn rows<'a>(&'a self, grant: &Grant, tx: &'a Tx, named: Option<&BoardId>) -> Result<Rows<'a>> {
        Ok(Rows {
            tx,
            dispatcher: &self.dispatcher,
            requests: self.dispatcher.requests(grant),
            board: grant.scope(named)?,
        })
    }
}
