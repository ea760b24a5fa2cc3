//! Keeps one session with Discord's gateway: logs in, resumes when the socket is lost, and logs in again if it must.
//!
//! serenity's `Shard` can be read only by serenity's own runner, which has no time-outs, and which spins without
//! yielding on a closed socket. So this loop has a socket of its own.

use std::convert::Infallible;
use std::time::Duration;

use reqwest::StatusCode;
use serde_json::{Value, json};
use serenity::all::GatewayIntents;
use serenity::constants::{Opcode, close_codes};
use tokio::time::{Instant, timeout};
use url::Url;

use super::error::Error;
use super::ids::DISCORD;
use super::logins::Logins;
use super::rest::{Failure, Rest};
use super::settings::{Settings, Token};
use super::socket::{ANSWER_LIMIT, Dispatch, Lost, Socket};
use crate::chat::outage::{self, RECONNECT};
use crate::health::{self, State};

/// After a connection has lasted this long, the pause before the next is short again.
const STEADY: Duration = Duration::from_secs(30);
/// After this many failures in a row, a session is given up.
const RESUME_TRIES: usize = 6;

pub(super) fn record_outage(reason: String) {
    outage::record_outage(DISCORD, reason);
}

pub(super) struct Shard<'a> {
    rest: &'a Rest,
    settings: &'a Settings,
    token: &'a Token,
    logins: Logins,
    session: Option<Session>,
    socket: Option<Socket>,
    /// When the present socket's login or resume was accepted.
    connected_at: Option<Instant>,
}

struct Session {
    id: String,
    sequence: Option<u64>,
    /// Where to resume, and then where it began. They are tried in turn, since the first may be what has failed.
    urls: [Url; 2],
    tries: usize,
}

impl<'a> Shard<'a> {
    pub(super) fn new(rest: &'a Rest, settings: &'a Settings, token: &'a Token) -> Self {
        Self {
            rest,
            settings,
            token,
            logins: Logins::new(),
            session: None,
            socket: None,
            connected_at: None,
        }
    }

    /// Hands each event to `deliver`, until something happens that the operator must fix.
    pub(super) async fn run(&mut self, deliver: impl Fn(Dispatch)) -> Error {
        let (mut pauses, mut was_reached) = (RECONNECT.backoff(), false);
        loop {
            match self.next_url().await {
                Ok(url) => {
                    was_reached = true;
                    let Err(lost) = self.listen(url, &deliver).await;
                    if let Some(error) = Error::from_lost(&lost) {
                        return error;
                    }
                    if self.connected_at.is_some_and(|at| at.elapsed() > STEADY) {
                        pauses.reset();
                    }
                    self.give_up_socket(&lost);
                }
                Err(failure) if failure.has_status(StatusCode::UNAUTHORIZED) => return failure.into(),
                // At the start a refusal means a wrong setting. Later it is trouble at Discord's end.
                Err(failure @ Failure::Rejected { .. }) if !was_reached => return failure.into(),
                Err(failure) => record_outage(failure.to_string()),
            }
            pauses.pause().await;
        }
    }

    pub(super) async fn log_off(self) {
        if let Some(socket) = self.socket {
            socket.log_off().await;
        }
    }

    async fn next_url(&mut self) -> Result<Url, Failure> {
        let Some(session) = &mut self.session else {
            return self.logins.turn(self.rest, record_outage).await;
        };
        let url = session.urls[session.tries % 2].clone();
        session.tries += 1;
        Ok(url)
    }

    async fn listen(&mut self, url: Url, deliver: &impl Fn(Dispatch)) -> Result<Infallible, Lost> {
        let sequence = self.session.as_ref().and_then(|session| session.sequence);
        let socket = self.socket.insert(Socket::open(url.clone(), sequence).await?);
        let token = self.token.authorization();
        if let Some(session) = &self.session {
            let resume = json!({ "token": token, "session_id": session.id, "seq": sequence });
            socket.send(Opcode::Resume, resume).await?;
        } else {
            self.logins.spend();
            socket.send(Opcode::Identify, identify(self.settings, token)).await?;
        }
        // A resume replays what was missed before it says that it has succeeded.
        loop {
            let event = timeout(ANSWER_LIMIT, socket.next_event()).await;
            let event = event.map_err(|_| Lost::Unanswered("the login"))??;
            match (&*event.kind, &mut self.session) {
                ("READY", session) => break *session = Session::new(&event.data, url, self.settings),
                ("RESUMED", Some(session)) => break session.tries = 0,
                _ => deliver(event),
            }
        }
        self.connected_at = Some(Instant::now());
        outage::record_connected(DISCORD);
        loop {
            deliver(socket.next_event().await?);
        }
    }

    /// Keeps the session, if it may yet be resumed.
    fn give_up_socket(&mut self, lost: &Lost) {
        let was_connected = self.connected_at.take().is_some();
        if let (Some(socket), Some(session)) = (self.socket.take(), &mut self.session) {
            session.sequence = socket.sequence;
        }
        let is_over = match lost {
            Lost::Invalidated | Lost::Closed(close_codes::INVALID_SEQUENCE | close_codes::SESSION_TIMEOUT) => true,
            // This can mean that the session has ended. One try at resuming finds out.
            Lost::Closed(close_codes::NOT_AUTHENTICATED) => !was_connected,
            _ => false,
        };
        self.session.take_if(|session| is_over || session.tries >= RESUME_TRIES);
        match lost {
            // Discord does this every few hours.
            Lost::Reconnect if was_connected => health::record(DISCORD.as_str(), State::Connecting),
            _ => record_outage(lost.to_string()),
        }
    }
}

impl Session {
    fn new(ready: &Value, began_at: Url, settings: &Settings) -> Option<Self> {
        // A stand-in for Discord may pass on Discord's own address, and the token must not follow it there.
        let is_allowed = |url: &Url| {
            url.scheme() == began_at.scheme() && (!settings.has_api_base() || url.host() == began_at.host())
        };
        let resume_at = ready["resume_gateway_url"].as_str().and_then(|url| url.parse().ok());
        let resume_at = resume_at.filter(is_allowed).unwrap_or_else(|| began_at.clone());
        Some(Self {
            id: ready["session_id"].as_str()?.to_owned(),
            sequence: None,
            urls: [resume_at, began_at],
            tries: 0,
        })
    }
}

fn identify(settings: &Settings, token: &str) -> Value {
    let mut intents = GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
    intents.set(GatewayIntents::MESSAGE_CONTENT, settings.message_content);
    let program = env!("CARGO_PKG_NAME");
    json!({
        "token": token,
        "intents": intents.bits(),
        "properties": { "os": std::env::consts::OS, "browser": program, "device": program },
    })
}
