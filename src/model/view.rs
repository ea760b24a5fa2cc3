//! A card with its history, in the shape that RPC, MCP, `--json` and exports share.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::card::{Card, Metadata, is_default};
use super::entries::{Artifact, Attachment, Attempt, Comment, Link, Proof, WorkerLog};
use super::event::Event;
use super::notification::Notification;

/// How many older entries each list leaves out, by the list's name.
pub type Omitted = BTreeMap<&'static str, u32>;

#[derive(Clone, Debug, PartialEq)]
pub struct CardView {
    pub card: Card,
    pub events: Vec<Event>,
    pub history: History,
    pub omitted: Omitted,
}

/// Each list runs oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct History {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proof: Vec<Proof>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Artifact>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub worker_logs: Vec<WorkerLog>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notifications: Vec<Notification>,
}

#[derive(Default, Serialize, Deserialize)]
struct WireMetadata<M, H> {
    #[serde(flatten)]
    state: M,
    #[serde(flatten)]
    history: H,
}

impl Serialize for CardView {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Wire<'a> {
            #[serde(flatten)]
            card: &'a Card,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            events: &'a [Event],
            #[serde(skip_serializing_if = "Option::is_none")]
            metadata: Option<WireMetadata<&'a Metadata, &'a History>>,
            #[serde(skip_serializing_if = "Omitted::is_empty")]
            omitted: &'a Omitted,
        }

        let (state, history) = (&self.card.metadata, &self.history);
        let metadata = (!is_default(state) || !is_default(history)).then_some(WireMetadata { state, history });
        Wire {
            card: &self.card,
            events: &self.events,
            metadata,
            omitted: &self.omitted,
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CardView {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Wire {
            #[serde(flatten)]
            card: Card,
            #[serde(default)]
            events: Vec<Event>,
            #[serde(default)]
            metadata: WireMetadata<Metadata, History>,
        }

        let Wire {
            mut card,
            events,
            metadata,
        } = Wire::deserialize(deserializer)?;
        card.board = metadata.state.automation.board_id.clone().unwrap_or_default();
        card.metadata = metadata.state;
        Ok(Self {
            card,
            events,
            history: metadata.history,
            omitted: Omitted::new(),
        })
    }
}
