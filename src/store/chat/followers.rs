//! Who follows a card. A reader may choose this for themselves, since it changes nothing on the board.

use rusqlite::named_params;

use crate::auth::Grant;
use crate::model::{Card, CardId, Error, PersonId, Result};
use crate::store::engine::{Store, Tx, WriteTx};

/// As many as one notice can ping.
pub(crate) const MOST_FOLLOWERS: usize = 50;

impl Tx<'_> {
    pub fn followers(&self, card: &Card) -> Result<Vec<PersonId>> {
        self.all(
            "SELECT person FROM followers WHERE card = :card",
            named_params! { ":card": card.row },
            |columns| columns.next(),
        )
    }
}

impl WriteTx<'_> {
    /// Whether that changed anything. `card` must be as it is stored.
    pub fn set_follower(&self, card: &Card, person: &PersonId, following: bool) -> Result<bool> {
        let sql = if following {
            "INSERT OR IGNORE INTO followers (card, person) VALUES (:card, :person)"
        } else {
            "DELETE FROM followers WHERE card = :card AND person = :person"
        };
        self.change_followers(card, || {
            Ok(self.run(sql, named_params! { ":card": card.row, ":person": person })? > 0)
        })
    }
}

impl Store {
    pub async fn set_following(&self, grant: &Grant, id: CardId, person: PersonId, following: bool) -> Result<Card> {
        self.write_for_reader(grant, move |tx| {
            let card = tx.card(&id)?;
            tx.set_follower(&card, &person, following)?;
            if following && tx.followers(&card)?.len() > MOST_FOLLOWERS {
                return Err(Error::refused(format!(
                    "A card takes at most {MOST_FOLLOWERS} followers."
                )));
            }
            Ok(card)
        })
        .await
    }
}
