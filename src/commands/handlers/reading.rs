//! `list`, `show` and `diagnostics`.

use crate::auth::Grant;
use crate::commands::buttons::{ButtonAction, CardRef, FiltersRef, card_buttons, page_buttons, whole_card_button};
use crate::commands::command::Room;
use crate::commands::filters::ListFilters;
use crate::commands::service::Commands;
use crate::commands::views::{self, Depth};
use crate::model::{BoardId, CardId, Result};
use crate::present::{File, Line, Reply, Tone, card_row};
use crate::store::{Cursor, Order, Total};

/// About a phone's screen.
const PAGE_CARDS: usize = 10;
/// Counting stops here, so that it costs the same on any board.
const FINDINGS_COUNTED: u32 = 100;

impl Commands {
    pub(super) async fn list(
        &self,
        grant: &Grant,
        filters: ListFilters,
        cursor: Option<Cursor>,
        room: Room,
    ) -> Result<Reply> {
        let filter = filters.clone().into();
        let page = self
            .store
            .read(grant, |tx| tx.summaries(&filter, Order::Attention, cursor, PAGE_CARDS))?;
        let board = grant.scope(filters.board.as_ref())?;
        let mut reply = views::list(&page, &filters, board.as_ref(), &self.dispatcher.requests(grant));

        let turn = |cursor: Option<Cursor>, filters: &FiltersRef| {
            Some(ButtonAction::List(cursor?.to_string(), filters.clone()))
        };
        let mut carried = FiltersRef::Inline(filters.clone());
        let mut turns = [page.previous, page.next]
            .into_iter()
            .filter_map(|cursor| turn(cursor, &carried));
        if room == Room::Message && turns.any(|turn| !turn.fits_an_id()) {
            carried = FiltersRef::Saved(self.store.save_filters(grant, &filters).await?);
        }
        reply.buttons = page_buttons(turn(page.previous, &carried), turn(page.next, &carried));
        Ok(reply)
    }

    pub(super) fn show(&self, grant: &Grant, id: &CardId, part: usize, room: Room) -> Result<Reply> {
        let (card, sheet) = self.store.read(grant, |tx| {
            let card = tx.card(id)?;
            views::sheet(tx, &card, Depth::Recent).map(|sheet| (card, sheet))
        })?;
        let mut reply = sheet.reply;
        reply.buttons = card_buttons(&card);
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
        self.store
            .read_long(grant, move |tx| {
                let card = tx.card(&id)?;
                let whole = views::sheet(tx, &card, Depth::Everything)?.reply;
                if room == Room::Unlimited {
                    return Ok(whole);
                }
                let heading = Line::from("The whole history of ").then(card_row(&(&card).into(), false));
                let file = File {
                    name: "card.txt".to_owned(),
                    text: whole.to_string(),
                };
                Ok(Reply {
                    files: vec![file],
                    ..Reply::saying(Tone::Neutral, heading)
                })
            })
            .await
    }

    pub(super) fn diagnostics(&self, grant: &Grant, board: Option<&BoardId>) -> Result<Reply> {
        self.store.read(grant, |tx| {
            let (mut cards, mut total) = (Vec::new(), Total { count: 0, exact: true });
            for board in tx.board_ids(board)? {
                cards.extend(tx.cards_with_findings(&board, PAGE_CARDS - cards.len())?);
                let found = tx.count_with_findings(&board, FINDINGS_COUNTED)?;
                total = Total {
                    count: total.count + found.count,
                    exact: total.exact && found.exact,
                };
            }
            Ok(views::diagnostics(&cards, total, board.is_none(), tx.now()))
        })
    }
}
