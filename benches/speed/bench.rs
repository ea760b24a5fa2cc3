//! An installation with a fresh copy of a seeded board, and the cards in it that the cases name.

use workboard::auth::Policy;
use workboard::model::{CardId, Status};
use workboard::store::{Filter, Order, Store};

use crate::seed::{self, AWKWARD_BOARD, CHAIN_TITLE, TALKATIVE_TITLE};
use crate::support::team::Team;

/// Reads of the whole board are left out above this size.
const LARGEST_READ_WHOLE: usize = 100_000;

pub struct Bench {
    pub team: Team,
    pub known: Known,
}

pub struct Known {
    pub cards: usize,
    /// Worked on and finished, spread over the board, so that one hot page does not stand for all.
    pub finished: Vec<CardId>,
    pub talkative: CardId,
    pub chain: [CardId; 2],
    /// Near the end of the chat list.
    pub deep_cursor: String,
}

impl Bench {
    pub async fn new(cards: usize) -> Self {
        let team = Team::with("", 100_000_000).await;
        seed::copy_board(cards, &team.install.database()).await;
        team.install
            .configure("[dispatch]\ndaily_starts = 100000\nstop_grace_seconds = 1");
        let command = format!("[{:?}, '--agent']", std::env::current_exe().unwrap());
        team.install
            .configure(&format!("[agents.builder]\ncommand = {command}\nisolation = 'none'"));
        Self {
            known: Known::find(&Store::open(&team.install.database()).unwrap(), cards),
            team,
        }
    }
}

impl Known {
    fn find(store: &Store, cards: usize) -> Self {
        let known = store.read(&store.gate(Policy::default()).system(), |tx| {
            let awkward = |title: String| {
                let filter = Filter {
                    search: Some(title),
                    ..Filter::everything(Some(AWKWARD_BOARD.parse()?))
                };
                tx.summaries(&filter, Order::Columns, None, 1)
                    .map(|mut page| page.items.remove(0).id)
            };
            let main = Filter {
                board: Some(Default::default()),
                ..Filter::default()
            };
            let listed = tx.summaries(&main, Order::Attention, None, cards * 7 / 10)?;
            let in_review = listed
                .items
                .iter()
                .filter(|card| card.status == Status::Review)
                .collect::<Vec<_>>();
            Ok(Self {
                cards,
                finished: in_review
                    .iter()
                    .step_by(in_review.len().div_ceil(1000))
                    .map(|card| card.id.clone())
                    .collect(),
                talkative: awkward(TALKATIVE_TITLE.into())?,
                chain: [
                    awkward(format!("{CHAIN_TITLE} 000"))?,
                    awkward(format!("{CHAIN_TITLE} 999"))?,
                ],
                deep_cursor: listed.next.map(|cursor| cursor.to_string()).unwrap_or_default(),
            })
        });
        known.unwrap()
    }

    pub fn finished(&self, round: usize) -> &str {
        self.finished[round % self.finished.len()].as_str()
    }

    pub fn is_read_whole(&self) -> bool {
        self.cards <= LARGEST_READ_WHOLE
    }
}

/// A line of `/proc/PID/status` in megabytes, such as `VmRSS`. `None` once the process has ended.
pub fn memory(pid: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kilobytes = status
        .lines()
        .find(|line| line.starts_with(field))?
        .split_whitespace()
        .nth(1)?;
    Some(kilobytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}
