//! What came with an input in chat: the card or the message that it answers, its files, and when it was sent.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use hyper::body::Bytes;
use serde::{Deserialize, Serialize};

use crate::model::{Millis, PersonId};
use crate::present::About;

#[derive(Clone, Default)]
pub struct Context {
    /// Names the input, if it may be delivered again. It is then carried out once.
    pub key: Option<String>,
    pub sent_at: Option<Millis>,
    /// The card of the message that was answered or pressed.
    pub about: Option<About>,
    /// That message has a headline that says what the card needs.
    pub is_on_notice: bool,
    /// Somebody's message that was replied to, forwarded or picked.
    pub quoted: Option<Quoted>,
    pub files: Vec<Attached>,
    pub downloads: Option<Arc<dyn Downloads>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quoted {
    pub text: String,
    /// The address that leads back to it.
    pub link: Option<String>,
    /// `None` for a bot, or someone who cannot be named.
    pub author: Option<PersonId>,
    pub files: Vec<Attached>,
    /// The bot itself wrote it.
    pub is_ours: bool,
}

/// A file that is still on the platform. Nothing is fetched for a sender who is refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attached {
    pub name: String,
    /// As the platform claims.
    pub bytes: Option<u64>,
    /// Whatever the platform needs to fetch it. It holds no token.
    pub source: String,
}

pub type Download = BoxStream<'static, std::io::Result<Bytes>>;

pub trait Downloads: Send + Sync {
    /// The error tells the sender why the file could not be fetched.
    fn open<'a>(&'a self, file: &'a Attached) -> BoxFuture<'a, Result<Download, String>>;
}
