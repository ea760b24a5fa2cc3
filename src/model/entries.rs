//! The lists that grow on a card: attempts, comments, links, proof, artifacts, attachments and worker logs.
//!
//! Each type is both the stored record and the parameters of the operation that adds one, so a limit is stated once.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::actor::Actor;
use super::attempt::Attempt;
use super::event::EventKind;
use super::ids::{CardId, new_id};
use super::input;
use super::names::names;
use super::text::{Note, Text, Title};
use super::time::Millis;

names! {
    pub enum List("list") {
        Attempts = "attempts",
        Comments = "comments",
        Links = "links",
        Proof = "proof",
        Artifacts = "artifacts",
        Attachments = "attachments",
        WorkerLogs = "workerLogs",
    }
}

impl List {
    /// How many of the newest entries a view shows.
    pub const fn window(self) -> u32 {
        match self {
            Self::Attempts => 30,
            Self::Comments => 50,
            // Clients read dependencies from the links, so every link is shown.
            Self::Links => self.limit(),
            Self::Proof | Self::Artifacts | Self::WorkerLogs => 40,
            Self::Attachments => 20,
        }
    }

    /// How many entries a card takes before one more is refused.
    pub const fn limit(self) -> u32 {
        match self {
            Self::Links => 250,
            Self::Attachments => 1000,
            Self::Attempts | Self::Proof | Self::Artifacts => 10_000,
            Self::Comments | Self::WorkerLogs => 100_000,
        }
    }
}

pub trait Entry: Clone + PartialEq + Serialize + DeserializeOwned {
    const LIST: List;
    /// What the event log calls the addition of one.
    const ADDED: EventKind;

    fn id(&self) -> &str;

    /// Makes it a new record, whatever id and time it came with.
    fn stamp(&mut self, now: Millis);

    /// The card that it points to.
    fn target(&self) -> Option<&CardId> {
        None
    }
}

macro_rules! entry {
    ($name:ident, $list:ident, $added:ident, $time:ident $(, $target:ident)?) => {
        impl Entry for $name {
            const LIST: List = List::$list;
            const ADDED: EventKind = EventKind::$added;

            fn id(&self) -> &str {
                &self.id
            }

            fn stamp(&mut self, now: Millis) {
                self.id = new_id();
                self.$time = now;
            }

            $(fn target(&self) -> Option<&CardId> {
                self.$target.as_ref()
            })?
        }
    };
}

entry!(Attempt, Attempts, AttemptStarted, started_at);
entry!(Comment, Comments, CommentAdded, created_at);
entry!(Link, Links, LinkAdded, created_at, target_card_id);
entry!(Proof, Proof, ProofAdded, created_at);
entry!(Artifact, Artifacts, ArtifactAdded, created_at);
entry!(Attachment, Attachments, AttachmentAdded, created_at);
entry!(WorkerLog, WorkerLogs, Orchestration, created_at);

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    #[serde(default)]
    #[schemars(skip)]
    pub id: String,
    pub body: Note,
    #[serde(default)]
    #[schemars(skip)]
    pub created_at: Millis,
    #[schemars(skip)]
    pub updated_at: Option<Millis>,
    #[schemars(skip)]
    pub author: Option<Actor>,
    /// The ids of the attachments that came with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub files: Vec<String>,
}

impl From<Note> for Comment {
    fn from(body: Note) -> Self {
        Self {
            id: String::new(),
            body,
            created_at: 0,
            updated_at: None,
            author: None,
            files: Vec::new(),
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Link {
    #[schemars(skip)]
    pub id: String,
    #[serde(rename = "type", deserialize_with = "input::or_default")]
    pub kind: LinkType,
    #[schemars(skip)]
    pub created_at: Millis,
    #[serde(deserialize_with = "input::optional")]
    pub target_card_id: Option<CardId>,
    #[serde(deserialize_with = "input::text")]
    pub title: Option<Title>,
    #[serde(deserialize_with = "input::text")]
    pub url: Option<Text<2000>>,
}

names! {
    #[derive(Default)]
    pub enum LinkType("link type") {
        Parent = "parent",
        Child = "child",
        Blocks = "blocks",
        BlockedBy = "blocked_by",
        #[default]
        RelatesTo = "relates_to",
    }
}

impl LinkType {
    /// Only these hold a card back. The rest are for the reader.
    pub fn is_dependency(self) -> bool {
        matches!(self, Self::Parent | Self::Child)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Proof {
    #[schemars(skip)]
    pub id: String,
    /// `unknown` is a check that has not finished.
    #[serde(deserialize_with = "input::or_default")]
    pub status: ProofStatus,
    #[schemars(skip)]
    pub created_at: Millis,
    #[serde(deserialize_with = "input::text")]
    pub label: Option<Text<160>>,
    /// The command that was run.
    #[serde(deserialize_with = "input::text")]
    pub command: Option<Text<1000>>,
    #[serde(deserialize_with = "input::text")]
    pub url: Option<Text<2000>>,
    #[serde(deserialize_with = "input::text")]
    pub note: Option<Note>,
}

names! {
    #[derive(Default)]
    pub enum ProofStatus("proof status") {
        Passed = "passed",
        Failed = "failed",
        Skipped = "skipped",
        #[default]
        Unknown = "unknown",
    }
}

/// Something made. A file in the worker's folder is copied onto the card.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Artifact {
    #[schemars(skip)]
    pub id: String,
    #[schemars(skip)]
    pub created_at: Millis,
    #[serde(deserialize_with = "input::text")]
    pub label: Option<Text<160>>,
    #[serde(deserialize_with = "input::text")]
    pub url: Option<Text<2000>>,
    #[serde(deserialize_with = "input::text")]
    pub path: Option<Text<2000>>,
    #[serde(deserialize_with = "input::text")]
    pub mime_type: Option<Text<160>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactSource {
    pub attempt_id: String,
    /// As the artifact gives it.
    pub path: Text<2000>,
}

/// The record of a file. Its bytes are stored apart.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub id: String,
    pub card_id: CardId,
    pub created_at: Millis,
    pub file_name: Text<240>,
    pub byte_size: usize,
    pub mime_type: Option<Text<160>>,
    pub note: Option<Text<400>>,
    /// For the copy of an artifact, where it came from.
    pub copy_of: Option<ArtifactSource>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkerLog {
    #[serde(default)]
    #[schemars(skip)]
    pub id: String,
    #[serde(default, deserialize_with = "input::or_default")]
    pub level: LogLevel,
    pub message: Text<800>,
    #[serde(default)]
    #[schemars(skip)]
    pub created_at: Millis,
    #[serde(default, deserialize_with = "input::text")]
    pub session_key: Option<Text<240>>,
    #[serde(default, deserialize_with = "input::text")]
    pub run_id: Option<Text<160>>,
}

names! {
    #[derive(Default)]
    pub enum LogLevel("log level") {
        #[default]
        Info = "info",
        Warning = "warning",
        Error = "error",
    }
}
