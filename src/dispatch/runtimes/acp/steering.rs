//! Getting people's messages to a worker: into its turn if the agent can take them there, or else in a further prompt.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::pending;

use agent_client_protocol::Agent;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{ContentBlock, ImageContent};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tokio::sync::{mpsc, watch};

use super::opening::{Opened, call};
use crate::dispatch::runtimes::reporter::Reporter;
use crate::dispatch::runtimes::runtime::Message;

pub(super) struct Steering<'a> {
    pub connection: &'a ConnectionTo<Agent>,
    pub session: &'a Opened,
    pub reporter: &'a Reporter,
    pub messages: &'a mut mpsc::Receiver<Message>,
    /// How many of the worker's requests wait for an answer.
    pub open_requests: watch::Receiver<usize>,
    /// Those that the worker is not yet sure to have read, oldest first.
    pub unread: VecDeque<Message>,
    /// How many of `unread` have gone into the present turn.
    pub injected: usize,
}

impl Steering<'_> {
    /// Runs beside a turn. It can be dropped at any point, and no message is lost.
    pub(super) async fn inject(&mut self) -> Infallible {
        while self.session.can_steer {
            if self.unread.len() == self.injected {
                let Some(message) = self.messages.recv().await else {
                    break;
                };
                self.unread.push_back(message);
            }
            let message = &self.unread[self.injected];
            let prompt = blocks(self.session, message).await;
            // While a request is open, Claude puts a message off until it has finished, and Codex may drop it.
            drop(self.open_requests.wait_for(|open| *open == 0).await);
            // Without this, an agent whose turn has just ended would begin one whose end we never hear of.
            let meta = json!({ "steering": { "idleBehavior": "promptRequired" } });
            let params = json!({ "sessionId": self.session.id, "prompt": prompt, "_meta": meta });
            let answer = call(self.connection, "_session/steering", params).await;
            if !answer.is_ok_and(|answer| answer["outcome"] == "injected") {
                break;
            }
            self.injected += 1;
            note_given(self.reporter, message);
        }
        pending().await
    }

    /// The worker has finished its turn, and so has read all that it was given.
    pub(super) fn finish_turn(&mut self) {
        self.unread.drain(..self.injected);
        self.reporter
            .conversed(|conversation| conversation.heard = Some(conversation.given));
    }

    /// All that is unread, for the next prompt. That includes what went into a turn that was cut short.
    pub(super) async fn further_prompt(&mut self) -> Vec<ContentBlock> {
        self.unread.extend(std::iter::from_fn(|| self.messages.try_recv().ok()));
        self.injected = self.unread.len();
        let mut prompt = Vec::new();
        for message in &self.unread {
            prompt.extend(blocks(self.session, message).await);
            note_given(self.reporter, message);
        }
        prompt
    }
}

fn note_given(reporter: &Reporter, message: &Message) {
    reporter.did("Was given a new comment");
    reporter.conversed(|conversation| conversation.given = message.position);
}

pub(super) async fn blocks(session: &Opened, message: &Message) -> Vec<ContentBlock> {
    let mut blocks = vec![message.text.as_str().into()];
    for image in message.images.iter().filter(|_| session.takes_images) {
        // The text has its path either way.
        if let Ok(bytes) = tokio::fs::read(&image.path).await {
            blocks.push(ContentBlock::Image(ImageContent::new(
                BASE64_STANDARD.encode(bytes),
                image.mime_type,
            )));
        }
    }
    blocks
}
