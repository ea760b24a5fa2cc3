//! A whole card with its history.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::attempt::AttemptEntry;
use super::execution::Execution;
use super::launch::Launch;
use crate::model::{Card, CardView, Event, History, Metadata, Omitted, is_default};

#[derive(Serialize)]
struct WireCard<'a> {
    #[serde(flatten)]
    card: &'a Card,
    #[serde(skip_serializing_if = "Option::is_none")]
    execution: Option<Execution>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    events: &'a [Event],
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<WireMetadata<'a>>,
    #[serde(skip_serializing_if = "Omitted::is_empty")]
    omitted: &'a Omitted,
}

#[derive(Serialize)]
struct WireMetadata<'a> {
    #[serde(flatten)]
    state: Cow<'a, Metadata>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attempts: Vec<AttemptEntry>,
    #[serde(flatten)]
    history: &'a History,
}

impl Serialize for CardView {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self {
            card,
            events,
            history,
            omitted,
        } = self;
        let metadata = (!is_default(&card.metadata) || !is_default(history)).then(|| {
            let mut state = Cow::Borrowed(&card.metadata);
            if let Some(launch) = Launch::of(&history.attempts) {
                state.to_mut().automation.launch.get_or_insert_with(|| launch.to_json());
            }
            WireMetadata {
                state,
                attempts: history.attempts.iter().map(AttemptEntry::from).collect(),
                history,
            }
        });
        WireCard {
            card,
            execution: Execution::of(card),
            events,
            metadata,
            omitted,
        }
        .serialize(serializer)
    }
}
