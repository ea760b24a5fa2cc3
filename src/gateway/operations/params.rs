//! The small parameter types that several bindings share.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::model::{BoardId, CardId, input};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Nothing {}

#[derive(Deserialize, JsonSchema)]
pub(super) struct OfCard {
    /// The card's whole id.
    pub id: CardId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct OnBoard {
    /// Left out, every board.
    #[serde(default, deserialize_with = "input::optional")]
    pub board_id: Option<BoardId>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Archiving {
    /// `false` brings it back from the archive.
    #[serde(default)]
    #[schemars(with = "Option<bool>")]
    archived: Value,
}

impl Archiving {
    /// Clients count on anything but `false` archiving.
    pub(super) fn archives(&self) -> bool {
        self.archived != false
    }
}
