//! A card with its history.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::card::Card;
use super::entries::{Artifact, Attachment, Comment, Link, Proof, WorkerLog};
use super::event::Event;
use super::notification::Notification;

/// How many older entries each list leaves out, by the list's name.
pub(crate) type Omitted = BTreeMap<&'static str, u32>;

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
    /// `wire` writes these in another shape.
    #[serde(skip)]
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
