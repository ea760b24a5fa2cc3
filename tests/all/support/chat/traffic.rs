//! The requests that reach a fake: counting them, the trouble that a test asks for, and files going either way.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::rules::Refusal;

/// The kind of request that fetches a person's file.
pub const DOWNLOAD: &str = "download";

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Answers with this status and does nothing. 400 stands for however the platform refuses a message's content.
    Status(u16),
    /// Answers 429, and holds it against the bot if it comes back sooner.
    RateLimit(Duration),
    /// Does what was asked, then drops the connection.
    LoseAnswer,
    /// Does what was asked, then never answers.
    Hang,
}

#[derive(Default)]
pub struct Traffic {
    /// The fake's own address.
    pub origin: String,
    pub broken_rules: Vec<String>,
    faults: Vec<(String, Fault)>,
    counts: HashMap<String, usize>,
    limited_until: HashMap<String, Instant>,
    files: Vec<Bytes>,
}

impl Traffic {
    /// Gives the next requests of this kind one fault each.
    pub fn inject(&mut self, kind: &str, faults: impl IntoIterator<Item = Fault>) {
        self.faults
            .extend(faults.into_iter().map(|fault| (kind.to_owned(), fault)));
    }

    pub fn clear_faults(&mut self) {
        self.faults.clear();
    }

    /// How many requests of this kind have arrived, failed ones included.
    pub fn count(&self, kind: &str) -> usize {
        self.counts.get(kind).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    /// Counts a request, and returns its fault. A rate limit holds for every request on the same `account`.
    pub fn arrive(&mut self, kind: &str, account: &str) -> Option<Fault> {
        *self.counts.entry(kind.to_owned()).or_default() += 1;
        if self
            .limited_until
            .get(account)
            .is_some_and(|until| *until > Instant::now())
        {
            self.broken_rules
                .push(format!("{kind} came before its rate limit allowed"));
        }
        let (_, fault) = self
            .faults
            .remove(self.faults.iter().position(|(wanted, _)| wanted == kind)?);
        if let Fault::RateLimit(wait) = fault {
            self.limited_until.insert(account.to_owned(), Instant::now() + wait);
        }
        Some(fault)
    }

    pub fn note(&mut self, kind: &str, refusal: &Refusal) {
        if refusal.is_bots_fault {
            self.broken_rules.push(format!("{kind}: {}", refusal.message));
        }
    }

    /// Returns the number to download it by.
    pub fn keep_file(&mut self, bytes: &Bytes) -> usize {
        self.files.push(bytes.clone());
        self.files.len() - 1
    }

    pub fn file(&self, number: &str) -> Bytes {
        self.files[number.parse::<usize>().unwrap()].clone()
    }

    pub fn download(&mut self, number: &str) -> (Option<Fault>, Response) {
        match self.arrive(DOWNLOAD, DOWNLOAD) {
            Some(Fault::Status(status)) => (None, StatusCode::from_u16(status).unwrap().into_response()),
            fault => (fault, self.file(number).into_response()),
        }
    }
}

/// `response`, unless the fault is one that loses it.
pub async fn deliver((fault, response): (Option<Fault>, Response)) -> Response {
    match fault {
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::LoseAnswer) => {
            let broken = futures_util::stream::iter([Err::<Bytes, _>(std::io::Error::other("cut"))]);
            Body::from_stream(broken).into_response()
        }
        _ => response,
    }
}

/// Each part of a multipart body: its name, its file's name if it is a file, and its text. `None` for any other body.
pub fn parts_of<'a>(content_type: &str, body: &'a str) -> Option<Vec<(&'a str, Option<&'a str>, &'a str)>> {
    let boundary = format!("\r\n--{}", content_type.split_once("boundary=")?.1);
    let quoted = |head: &'a str, key: &str| head.split_once(key)?.1.split('"').next();
    let read = |part: &'a str| {
        let (head, content) = part.split_once("\r\n\r\n")?;
        Some((quoted(head, " name=\"")?, quoted(head, "filename=\""), content))
    };
    Some(body.split(&boundary).filter_map(read).collect())
}
