//! `move` and `archive`, which change all of their cards or none.

use crate::auth::Grant;
use crate::board;
use crate::commands::buttons::{ButtonAction, plain_button};
use crate::commands::service::Commands;
use crate::model::{Card, CardId, Millis, Result, Status, Summary};
use crate::present::{self, Line, Reply, Tone, add_rows, card_row, counted, short_id, total_cards};
use crate::store::{ARRIVALS_COUNTED, Arrivals, WriteTx};

const CARDS_NAMED: usize = 5;

/// Each card before and after its change.
type Changed = Vec<(Card, Card)>;

fn change_all(tx: &WriteTx, ids: &[CardId], change: impl Fn(board::Target) -> Result<Card>) -> Result<Changed> {
    ids.iter()
        .map(|id| Ok((tx.card(id)?, change(id.clone().into())?)))
        .collect()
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
            .iter()
            .filter_map(|(_, card)| Some((card, present::nothing_landed(card)?)));
        if let Some((card, line)) = unlanded.next() {
            reply.line(if moved.len() == 1 {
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
        if total.count == 0 {
            return Ok(Reply::saying(
                Tone::Neutral,
                format!("No card has been in {status} for that long."),
            ));
        }
        let mut reply = if is_confirmed {
            let archive_all = move |tx: &WriteTx| {
                let ids: Vec<_> = tx
                    .arrivals(&old, ARRIVALS_COUNTED)?
                    .0
                    .into_iter()
                    .map(|card| card.id)
                    .collect();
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
    let count = changed.len() as u64;
    let mut reply = if let [(_, card)] = &changed[..] {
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
        add_rows(&mut reply, changed.iter().map(row), count);
        reply
    };
    let taken_out = changed
        .iter()
        .filter(|(before, card)| before.is_queued() && !card.is_queued());
    // A repeating card that is finished by hand has handed its repeat on.
    let (repeats, others): (Vec<_>, Vec<_>) = taken_out
        .filter(|(_, card)| card.status.is_waiting())
        .partition(|(before, _)| before.metadata.repeat.is_some());
    if !repeats.is_empty() {
        reply.line(format!("That ended {}.", counted(repeats.len() as u64, "repeat")));
    }
    if !others.is_empty() {
        reply.line(format!(
            "That took {} out of the queue.",
            counted(others.len() as u64, "card")
        ));
    }
    reply
}
