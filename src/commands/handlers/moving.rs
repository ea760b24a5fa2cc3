//! `move` and `archive`, which change all of their cards or none.

use super::aftermath::aftermath;
use crate::auth::Grant;
use crate::board;
use crate::commands::buttons::{ButtonAction, plain_button};
use crate::commands::service::Commands;
use crate::model::{Card, CardId, Error, Millis, Result, Status, Summary};
use crate::present::{self, Line, Reply, Tone, add_rows, card_row, counted, short_id, total_cards};
use crate::store::{ARRIVALS_COUNTED, Arrivals, Filter, WriteTx};

const CARDS_NAMED: usize = 5;

struct Changed {
    /// Each card before and after its change.
    cards: Vec<(Card, Card)>,
    aftermath: Vec<Line>,
}

fn change_all(tx: &WriteTx, ids: &[CardId], change: impl Fn(board::Target) -> Result<Card>) -> Result<Changed> {
    let change = |id: &CardId| Ok((tx.card(id)?, change(id.clone().into())?));
    let cards = ids.iter().map(change).collect::<Result<Vec<_>>>()?;
    Ok(Changed {
        aftermath: aftermath(tx, &cards)?,
        cards,
    })
}

impl Commands {
    pub(super) async fn move_cards(&self, grant: &Grant, ids: Vec<CardId>, status: Status) -> Result<Reply> {
        let move_all = move |tx: &WriteTx| change_all(tx, &ids, |card| board::move_card(tx, &card, status.into()));
        let moved = self.store.write(grant, move_all).await?;
        let mut reply = told(
            Line::from("Moved to ").strong(status.as_str()).text(": "),
            &moved,
            grant,
        );
        let mut unlanded = moved
            .cards
            .iter()
            .filter_map(|(_, card)| Some((card, present::nothing_landed(card)?)));
        if let Some((card, line)) = unlanded.next() {
            reply.line(if moved.cards.len() == 1 {
                line
            } else {
                short_id(&card.id).text(": ").then(line)
            });
        }
        match unlanded.count() {
            0 => {}
            others => reply.line(format!(
                "Nor was anything landed for {}.",
                counted(others as u64, "other card")
            )),
        }
        Ok(reply)
    }

    pub(super) async fn archive(&self, grant: &Grant, ids: Vec<CardId>, archived: bool) -> Result<Reply> {
        let archive_all = move |tx: &WriteTx| change_all(tx, &ids, |card| board::archive(tx, &card, archived));
        let changed = self.store.write(grant, archive_all).await?;
        Ok(told(
            Line::from(if archived { "Archived " } else { "Brought back " }),
            &changed,
            grant,
        ))
    }

    /// A card that comes to the column after the question is later than `before`, so the answer cannot take it.
    pub(super) async fn archive_old(
        &self,
        grant: &Grant,
        status: Status,
        before: Millis,
        is_confirmed: bool,
    ) -> Result<Reply> {
        let old = Arrivals {
            status,
            during: Millis::MIN..=before,
            include_archived: false,
        };
        let (first, total) = self.store.read(grant, |tx| tx.arrivals(&old, CARDS_NAMED))?;
        if total.count == 0 && !is_confirmed {
            let column = Filter {
                status: Some(status),
                ..Filter::default()
            };
            let answer = match self.store.read(grant, |tx| tx.counts(&column))?.total {
                0 => format!("No card is in {status}."),
                _ => format!("No card has been in {status} for that long."),
            };
            return Ok(Reply::saying(Tone::Neutral, answer));
        }
        let mut reply = if is_confirmed {
            let archive_all = move |tx: &WriteTx| {
                let ids: Vec<_> = tx
                    .arrivals(&old, ARRIVALS_COUNTED)?
                    .0
                    .into_iter()
                    .map(|card| card.id)
                    .collect();
                if ids.is_empty() {
                    return Err(Error::refused(format!(
                        "No such card is left in {status}, so nothing was archived."
                    )));
                }
                change_all(tx, &ids, |card| board::archive(tx, &card, true))
            };
            told("Archived ".into(), &self.store.write(grant, archive_all).await?, grant)
        } else {
            let place = grant
                .board()
                .map_or_else(|| "all boards".to_owned(), |board| format!("board {board}"));
            let mut reply = Reply::saying(
                Tone::Attention,
                format!("Archive {} in {status}, on {place}?", total_cards(total)),
            );
            add_rows(
                &mut reply,
                first.iter().map(|card| card_row(card, grant.board().is_none())),
                total.count,
            );
            let label = format!("Archive {}", counted(total.count, "card"));
            reply
                .buttons
                .push(plain_button(&label, &ButtonAction::Archive(status, before)));
            reply
        };
        if !total.exact {
            reply.line(format!(
                "One command takes {ARRIVALS_COUNTED} cards. Give it again for the rest."
            ));
        }
        Ok(reply)
    }
}

fn told(deed: Line, changed: &Changed, grant: &Grant) -> Reply {
    let count = changed.cards.len() as u64;
    let mut reply = if let [(_, card)] = &changed.cards[..] {
        present::changed(deed, card, grant)
    } else {
        let mut reply = Reply::saying(Tone::Success, deed.text(counted(count, "card")));
        let row = |(_, card): &(Card, Card)| {
            card_row(
                &Summary {
                    archived: false,
                    ..card.into()
                },
                grant.board().is_none(),
            )
        };
        add_rows(&mut reply, changed.cards.iter().map(row), count);
        reply
    };
    changed.aftermath.iter().for_each(|line| reply.line(line.clone()));
    reply
}
