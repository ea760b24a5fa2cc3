//! Gathering what a worker is told: its first prompt, and then what people say while it runs.
//!
//! Comments are read from the board, so they arrive whichever process wrote them.

use std::convert::Infallible;
use std::future::pending;

use tokio::sync::mpsc;

use super::context::{Context, changed};
use super::files::{self, LaidOut};
use super::prompt::{self, Advice};
use super::workers::Worker;
use crate::board;
use crate::dispatch::runtimes::{Message, Resume};
use crate::model::{Attachment, Attempt, Card, Conversation, Ending, List, Result};
use crate::project::Folder;
use crate::store::Tx;

/// How many of the newest files a prompt gives.
const FILES_GIVEN: usize = 50;
const COMMENTS_IN_A_MESSAGE: u32 = 20;

pub(super) struct Telling<'a> {
    pub context: &'a Context,
    pub worker: &'a Worker,
    /// `None` for a worker that cannot see our files.
    pub folder: Option<&'a Folder>,
}

pub(super) struct Opening {
    pub card: Card,
    pub prompt: Message,
    pub resume: Option<Resume>,
}

/// What one read of the board gave.
struct Briefing {
    card: Card,
    whole: String,
    files: Vec<Attachment>,
    conversation: Conversation,
    /// For a worker that has finished a turn in this conversation: what is new, and the ids of the new files.
    news: Option<(String, Vec<String>)>,
}

impl Telling<'_> {
    pub(super) async fn opening(&self, advice: &Advice) -> Result<Opening> {
        let Briefing {
            card,
            whole,
            files,
            conversation,
            news,
        } = self.context.read(|tx| self.briefing(tx))?;
        let (files, position) = (self.lay_out(files).await, conversation.prompted);
        let message = |opening, about: &str, new_files: Option<&[String]>| Message {
            text: prompt::write(opening, &card.id, advice, about) + &files::section(&files),
            images: files::images(&files, |id| new_files.is_none_or(|new| new.contains(id))),
            position,
        };
        let resume = conversation.session.clone().map(|session| Resume {
            session,
            prompt: match &news {
                Some((news, new_files)) => message(prompt::AGAIN, news, Some(new_files)),
                None => message(prompt::AGAIN, &whole, None),
            },
        });
        let prompt = message(prompt::FIRST, &whole, None);
        self.worker.reporter.reported().conversation = Some(conversation);
        Ok(Opening { card, prompt, resume })
    }

    /// Sends on what people say, from the comment at `position`.
    pub(super) async fn pass_on_comments(&self, mut position: u32, messages: mpsc::Sender<Message>) -> Infallible {
        let Ok(mut changes) = self.context.store.changes() else {
            return pending().await;
        };
        // A runtime that takes no messages leaves them for a further attempt.
        while let Ok(room) = messages.reserve().await {
            match self.next_message(&mut position).await {
                Ok(Some(message)) => room.send(message),
                // What cannot be read now is read at the next change.
                Ok(None) | Err(_) => changed(&mut changes).await,
            }
        }
        pending().await
    }

    async fn next_message(&self, position: &mut u32) -> Result<Option<Message>> {
        let open = &self.worker.open;
        let (comments, files) = self.context.read(|tx| {
            let (card, mut files) = (tx.card(&open.card)?, Vec::new());
            if !board::is_held_by(&card, open) {
                return Ok(Default::default());
            }
            let comments = tx.comments_by_people(&card, *position, COMMENTS_IN_A_MESSAGE)?;
            for id in comments.iter().flat_map(|(_, comment)| &comment.files) {
                files.extend(tx.entry::<Attachment>(&card, id)?);
            }
            *position = comments
                .last()
                .map_or_else(|| tx.end_of_comments(&card), |(after, _)| Ok(*after))?;
            Ok((comments, files))
        })?;
        if comments.is_empty() {
            return Ok(None);
        }
        let said = board::comments_section(comments.iter().map(|(_, comment)| comment));
        let files = self.lay_out(files).await;
        Ok(Some(Message {
            text: prompt::steer(&open.card, &said) + &files::section(&files),
            images: files::images(&files, |_| true),
            position: *position,
        }))
    }

    fn briefing(&self, tx: &Tx) -> Result<Briefing> {
        let open = &self.worker.open;
        let card = tx.card(&open.card)?;
        // The conversation itself may be why an attempt failed, as when it has grown too long.
        let last: Option<Attempt> = tx.entries(&card, 1, 1)?.pop();
        let has_failed = last.is_some_and(|last| last.ending == Some(Ending::Failed));
        let earlier = tx
            .conversation(&card)?
            .filter(|earlier| earlier.agent == open.agent && !has_failed);
        let position = tx.end_of_comments(&card)?;
        let conversation = Conversation {
            attempt: open.id.clone(),
            agent: open.agent.clone(),
            prompted: position,
            given: position,
            ..earlier.unwrap_or_default()
        };
        let news = |heard| -> Result<_> {
            let comments = tx.comments_by_people(&card, heard, List::Comments.window())?;
            let new_files = comments.into_iter().flat_map(|(_, comment)| comment.files);
            Ok((board::worker_news(tx, &card, heard)?, new_files.collect()))
        };
        let mut files: Vec<Attachment> = tx.newest(&card, List::Attachments.limit())?;
        files.retain(|file| file.copy_of.is_none());
        files.drain(..files.len().saturating_sub(FILES_GIVEN));
        Ok(Briefing {
            whole: board::worker_context(tx, &card)?,
            news: conversation.heard.map(news).transpose()?,
            files,
            conversation,
            card,
        })
    }

    async fn lay_out(&self, records: Vec<Attachment>) -> Vec<LaidOut> {
        match self.folder {
            Some(folder) => files::lay_out(self.context, &folder.files(), records).await,
            None => Vec::new(),
        }
    }
}
