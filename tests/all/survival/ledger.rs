//! The writes that were acknowledged, each as something that must be true of the file ever after.

use std::collections::{BTreeMap, HashMap};

use rusqlite::Connection;
use tokio::sync::watch;

use super::audit::texts;

/// Every fact that a writer can have been promised, in the words of [`Ledger::record`].
const FACTS: &str = "
    SELECT 'card ' || title FROM cards
    UNION ALL SELECT 'comment ' || (body ->> 'body') FROM entries WHERE list = 'comments'
    UNION ALL SELECT 'label ' || id || ' ' || labels FROM cards WHERE labels IS NOT NULL
    UNION ALL SELECT 'status ' || id || ' ' || status FROM cards
    UNION ALL SELECT 'archived ' || id FROM cards WHERE archived_at IS NOT NULL
    UNION ALL SELECT 'deleted ' || detail FROM events WHERE card IS NULL AND detail NOT IN (SELECT id FROM cards)";

/// The facts promised to each kind of writer.
type Promises = BTreeMap<&'static str, Vec<String>>;

#[derive(Default)]
pub struct Ledger(watch::Sender<Promises>);

impl Ledger {
    /// `fact` is `card TITLE`, `comment BODY`, `label ID JSON`, `status ID STATUS`, `archived ID` or `deleted ID`.
    pub fn record(&self, writer: &'static str, fact: String) {
        self.0
            .send_modify(|promises| promises.entry(writer).or_default().push(fact));
    }

    /// What has been promised so far.
    pub fn snapshot(&self) -> Self {
        Self(watch::Sender::new(self.0.borrow().clone()))
    }

    pub fn counts(&self) -> BTreeMap<&'static str, usize> {
        self.0
            .borrow()
            .iter()
            .map(|(writer, facts)| (*writer, facts.len()))
            .collect()
    }

    /// Waits for `more` writes by the writers whose name starts with `writers`.
    pub async fn grows(&self, writers: &str, more: usize) {
        let total = |promises: &Promises| -> usize {
            promises
                .iter()
                .filter(|(name, _)| name.starts_with(writers))
                .map(|(_, facts)| facts.len())
                .sum()
        };
        let wanted = total(&self.0.borrow()) + more;
        self.0
            .subscribe()
            .wait_for(|promises| total(promises) >= wanted)
            .await
            .unwrap();
    }

    /// Each promised fact is in the file, and once.
    pub fn assert_kept(&self, file: &Connection) {
        let mut found = HashMap::<String, u32>::new();
        texts(file, FACTS)
            .into_iter()
            .for_each(|fact| *found.entry(fact).or_default() += 1);
        for (writer, facts) in &*self.0.borrow() {
            for fact in facts {
                assert_eq!(found.get(fact), Some(&1), "{writer} was promised: {fact}");
            }
        }
    }
}
