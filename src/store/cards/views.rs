//! Joining a card to its history.

use crate::model::{Card, CardView, Entry, History, List, Omitted, Result};
use crate::store::engine::Tx;

const EVENTS_SHOWN: u32 = 50;
const NOTIFICATIONS_SHOWN: u32 = 20;

impl Tx<'_> {
    /// The card with the newest of each list, and how many older entries there are.
    pub fn view(&self, card: Card) -> Result<CardView> {
        self.view_through(card, |window| window)
    }

    /// The card with all of its history.
    pub fn whole_view(&self, card: Card) -> Result<CardView> {
        self.view_through(card, |_| u32::MAX)
    }

    pub fn views(&self, cards: Vec<Card>) -> Result<Vec<CardView>> {
        cards.into_iter().map(|card| self.view(card)).collect()
    }

    fn view_through(&self, card: Card, shown: fn(u32) -> u32) -> Result<CardView> {
        fn list<E: Entry>(tx: &Tx, card: &Card, shown: fn(u32) -> u32) -> Result<Vec<E>> {
            tx.newest(card, shown(E::LIST.window()))
        }

        let history = History {
            attempts: list(self, &card, shown)?,
            comments: list(self, &card, shown)?,
            links: list(self, &card, shown)?,
            proof: list(self, &card, shown)?,
            artifacts: list(self, &card, shown)?,
            attachments: list(self, &card, shown)?,
            worker_logs: list(self, &card, shown)?,
            notifications: self.notifications_of(&card, shown(NOTIFICATIONS_SHOWN))?,
        };
        let lists = List::ALL
            .iter()
            .map(|&list| (list.as_str(), card.tally.of(list), list.window()));
        let logs = [
            ("events", card.tally.events, EVENTS_SHOWN),
            ("notifications", card.tally.notifications, NOTIFICATIONS_SHOWN),
        ];
        let omitted: Omitted = lists
            .chain(logs)
            .filter(|&(_, stored, window)| stored > shown(window))
            .map(|(name, stored, window)| (name, stored - window))
            .collect();
        Ok(CardView {
            events: self.events(&card, 0, shown(EVENTS_SHOWN))?,
            card,
            history,
            omitted,
        })
    }
}
