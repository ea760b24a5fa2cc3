//! Putting a card at a chosen place in a column, for someone who sees neighbours and not positions.

use super::create::POSITION_STEP;
use super::draft::Draft;
use crate::model::input::MAX_WHOLE;
use crate::model::{Card, CardId, Error, Result, Status, Summary};
use crate::store::{Cursor, Filter, Order, WriteTx};

/// How many cards may shift to make room. Where that is not enough, the card lands near its place.
const MOST_SHIFTED: usize = 200;
/// Cards that shift end at least this far apart, so that the next few drops there shift none.
const ROOMY_STEP: i64 = 16;

/// Moves a card to `status`, directly below the card `after`, or with none at the top.
pub fn place(tx: &WriteTx, id: &CardId, status: Status, after: Option<&CardId>) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    if draft.card.status != status {
        draft.move_to(status)?;
    }
    let above = after
        .map(|id| tx.find_card(id))
        .transpose()?
        .flatten()
        .filter(|card| card.status == status);
    if let (Some(gone), None) = (after, &above) {
        return Err(Error::refused(format!(
            "{} left {status} meanwhile, so {} was not put below it.",
            gone.short(),
            id.short()
        )));
    }
    // Over every board and the archive, since the order of the whole is the order of each view of it.
    let column = Filter {
        status: Some(status),
        ..Filter::everything(None)
    };
    let mut below = tx.summaries(&column, Order::Columns, above.as_ref().map(Cursor::below), MOST_SHIFTED)?;
    below.items.retain(|other| other.id != *id);

    let floor = above.map_or(0, |card| card.position);
    let (shifted, step) = find_room(floor, &below.items, below.next.is_none());
    let position = |place: usize| floor.saturating_add(step * place as i64).min(MAX_WHOLE);
    for (index, other) in below.items[..shifted].iter().enumerate() {
        // They keep their order, so this is no change that anyone needs to hear of.
        let mut other = Draft::of(tx, tx.card(&other.id)?);
        other.card.position = position(index + 2);
        other.store(&[])?;
    }
    draft.card.position = position(1);
    draft.save()
}

/// How many of the cards `below` must shift to let one in above them, and how far apart they then stand.
fn find_room(floor: i64, below: &[Summary], ends_column: bool) -> (usize, i64) {
    let steps = below
        .iter()
        .zip(2..)
        .map(|(card, gaps)| card.position.saturating_sub(floor) / gaps);
    let room = steps
        .enumerate()
        .find(|&(shifted, step)| step >= if shifted == 0 { 1 } else { ROOMY_STEP });
    room.unwrap_or(if ends_column {
        (below.len(), POSITION_STEP)
    } else {
        (0, 0)
    })
}
