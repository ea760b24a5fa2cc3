//! Autocomplete. It shows titles, so it passes the same gate as the command that it helps to type.

use super::grammar::{bare_word, find_verb};
use super::input::Suggestion;
use super::service::Commands;
use super::verbs::{Kind, VERBS, Verb};
use crate::auth::{Budget, Grant, Sender};
use crate::model::{Result, Status, Summary, shorten};
use crate::store::{Filter, Order, Tag, Tx};

/// Discord's limits.
const MOST: usize = 25;
const CHARS: usize = 100;

impl Commands {
    /// Values for an option of a verb, given what has been typed. Someone who is refused gets none.
    pub fn suggest(&self, sender: &Sender, verb: &str, option: &str, typed: &str) -> Vec<Suggestion> {
        let Ok(spec) = find_verb(verb) else { return Vec::new() };
        let Some(param) = spec.params.iter().find(|param| param.name == option) else {
            return Vec::new();
        };
        let offer = || {
            self.gate.spend(sender, Budget::Autocomplete)?;
            self.candidates(
                &self.gate.admit(sender, spec.access)?,
                spec.verb,
                param.kind,
                bare_word(typed),
            )
        };
        // There is nowhere to show a refusal. Sending the command will show it.
        offer().unwrap_or_default()
    }

    fn candidates(&self, grant: &Grant, verb: Verb, kind: Kind, typed: &str) -> Result<Vec<Suggestion>> {
        let typed = typed.to_lowercase();
        let names: Vec<String> = match kind {
            Kind::Card => return self.store.read(grant, |tx| cards(tx, verb, &typed)),
            Kind::Board => {
                // Only the sender sees suggestions, and this option is how an owner names another board.
                let wider = grant.widened();
                let boards = self
                    .store
                    .read(wider.as_ref().unwrap_or(grant), |tx| tx.board_ids(None))?;
                boards.iter().map(ToString::to_string).collect()
            }
            Kind::Agent => self.dispatcher.agent_names(grant, None)?,
            Kind::Verb => VERBS.iter().map(|spec| spec.name.to_owned()).collect(),
            Kind::Text | Kind::File | Kind::Time | Kind::Flag | Kind::Count | Kind::Choice(_) | Kind::Who => Vec::new(),
        };
        let matching = names
            .into_iter()
            .filter(|name| name.len() <= CHARS && name.to_lowercase().contains(&typed));
        Ok(matching
            .take(MOST)
            .map(|name| Suggestion {
                label: name.clone(),
                value: name,
            })
            .collect())
    }
}

/// Those whose id starts with `typed`, then those whose text holds it.
fn cards(tx: &Tx, verb: Verb, typed: &str) -> Result<Vec<Suggestion>> {
    // A letter or two is the start of a word far more often than of an id, so ids must not crowd titles out.
    let id_room = if typed.len() < 3 { MOST / 5 } else { MOST };
    let mut found = if typed.is_empty() {
        Vec::new()
    } else {
        tx.summaries_by_prefix(typed, id_room)?
    };
    let include_archived = verb == Verb::Archive;
    found.retain(|card| !card.archived || include_archived || typed.len() >= 4);
    let status = (verb == Verb::Stop).then_some(Status::Running);
    let filter = Filter {
        status,
        search: Some(typed.to_owned()),
        include_archived,
        ..Filter::default()
    };
    let mut matching = tx.summaries(&filter, Order::Attention, None, MOST)?.items;
    if verb == Verb::Stop {
        let queued = Filter {
            status: None,
            tag: Some(Tag::Queued),
            ..filter
        };
        matching.extend(tx.summaries(&queued, Order::Attention, None, MOST)?.items);
    }
    for card in matching {
        if found.iter().all(|known| known.id != card.id) {
            found.push(card);
        }
    }
    Ok(found.iter().take(MOST).map(suggestion).collect())
}

fn suggestion(card: &Summary) -> Suggestion {
    let state = if card.archived {
        "archived"
    } else {
        card.status.as_str()
    };
    let label = format!("{} · {state} · {}", card.id.short(), card.title);
    let id = card.id.as_str();
    Suggestion {
        label: shorten(&label, CHARS).into_owned(),
        value: id[..id.floor_char_boundary(CHARS)].to_owned(),
    }
}
