//! Answers one interaction: at once if the answer is ready, and otherwise after a deferral.

use reqwest::Method;
use serde::Serialize;
use serde_json::json;
use serenity::all::{ApplicationId, CreateInteractionResponse, InteractionId, MessageFlags};

use super::render::Payload;
use super::rest::{Call, Failure, Rest, Route, code};
use crate::present::File;

/// [Interaction callback types](https://discord.com/developers/docs/interactions/receiving-and-responding).
const NEW_MESSAGE: u8 = 4;
const DEFERRED_NEW_MESSAGE: u8 = 5;
const DEFERRED_UPDATE: u8 = 6;
const UPDATE: u8 = 7;

/// Which message an answer becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    Public,
    Private,
    /// The one whose button was pressed.
    Pressed,
}

pub(super) struct Responder<'a> {
    rest: &'a Rest,
    application_id: ApplicationId,
    pub interaction_id: InteractionId,
    token: &'a str,
    deferred: Option<Slot>,
}

#[derive(Serialize)]
struct Callback<'a> {
    r#type: u8,
    data: &'a Payload,
}

impl<'a> Responder<'a> {
    pub(super) fn new(
        rest: &'a Rest,
        application_id: ApplicationId,
        interaction_id: InteractionId,
        token: &'a str,
    ) -> Self {
        Self {
            rest,
            application_id,
            interaction_id,
            token,
            deferred: None,
        }
    }

    /// For the answers that cannot be deferred: a modal, and autocomplete's choices.
    pub(super) async fn at_once(self, response: &CreateInteractionResponse) -> Result<(), Failure> {
        self.acknowledge(response, &[]).await
    }

    pub(super) async fn defer(&mut self, slot: Slot) -> Result<(), Failure> {
        self.deferred = Some(slot);
        let callback = match slot {
            Slot::Public => json!({ "type": DEFERRED_NEW_MESSAGE }),
            Slot::Private => json!({ "type": DEFERRED_NEW_MESSAGE, "data": { "flags": MessageFlags::EPHEMERAL } }),
            Slot::Pressed => json!({ "type": DEFERRED_UPDATE }),
        };
        self.acknowledge(&callback, &[]).await
    }

    pub(super) async fn finish(self, slot: Slot, payload: Payload) -> Result<(), Failure> {
        let (application_id, token) = (self.application_id, self.token);
        let original = Route::Original(application_id, token);
        if self.deferred == Some(slot) {
            return self
                .rest
                .send(Call::patch(original, &payload)?.with_files(payload.files()))
                .await
                .map(drop);
        }
        let payload = payload.private(slot == Slot::Private);
        let Some(deferred) = self.deferred else {
            let r#type = if slot == Slot::Pressed { UPDATE } else { NEW_MESSAGE };
            return self
                .acknowledge(&Callback { r#type, data: &payload }, payload.files())
                .await;
        };
        // A deferred message cannot change its privacy, and a follow-up would just fill it in. So delete it first.
        if deferred != Slot::Pressed {
            match self.rest.send(Call::new(Method::DELETE, original)).await {
                Err(failure) if !failure.has_code(code::UNKNOWN_MESSAGE) => return Err(failure),
                _ => {}
            }
        }
        let follow_up = Call::post(Route::FollowUp(application_id, token), &payload)?;
        self.rest.send(follow_up.with_files(payload.files())).await.map(drop)
    }

    async fn acknowledge(&self, callback: &impl Serialize, files: &[File]) -> Result<(), Failure> {
        let route = Route::Callback(self.interaction_id, self.token);
        match self.rest.send(Call::post(route, callback)?.with_files(files)).await {
            // An earlier try got through, and only its answer was lost.
            Err(failure) if failure.has_code(code::ALREADY_ACKNOWLEDGED) => Ok(()),
            result => result.map(drop),
        }
    }
}
