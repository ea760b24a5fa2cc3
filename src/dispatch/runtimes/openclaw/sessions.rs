//! What people do with an OpenClaw agent's sessions: list them, put one on the board, open one for a card.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;
use url::Url;

use super::advice::Trouble;
use super::gateway::Gateway;
use crate::auth::Grant;
use crate::board::{self, CardFields, Reclaim, SessionReport};
use crate::dispatch::scrub::Scrubber;
use crate::dispatch::settings::RuntimeKind;
use crate::model::input::Patch;
use crate::model::{
    Access, Attempt, BoardId, Card, CardId, Error, List, Millis, Result, SessionState, Status, Text, Title, shorten,
};
use crate::store::{Store, WriteTx};

const LISTED: usize = 50;
/// A page waits for the state, so a Gateway that is slower counts as unavailable.
const STATE_TIMEOUT: Duration = Duration::from_secs(3);
const MESSAGES_READ: u32 = 100;
/// Of the prompt and of the reply. Both fit in a card's notes.
const QUOTED_LENGTH: usize = 1900;

/// The sessions of the configured OpenClaw agents. A board reaches only those of the agents that serve it.
pub struct Sessions {
    pub(super) store: Store,
    pub(super) gateways: Vec<Arc<Gateway>>,
    pub(super) scrubber: Scrubber,
}

#[derive(Clone, Debug)]
pub struct SessionSummary {
    pub key: String,
    /// It is users' text.
    pub title: String,
    pub state: SessionState,
    pub updated_at: Millis,
}

#[derive(Clone, Debug)]
pub struct LinkedSession {
    pub state: SessionState,
    /// Its page in the Gateway's own web interface, at the address by which we know the Gateway.
    pub url: Option<Url>,
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        Self::refused(trouble.to_string())
    }
}

impl Sessions {
    pub(crate) fn new(store: Store, gateways: Vec<Arc<Gateway>>, scrubber: Scrubber) -> Self {
        Self {
            store,
            gateways,
            scrubber,
        }
    }

    /// The OpenClaw agents that serve `board`.
    pub fn agents(&self, grant: &Grant, board: &BoardId) -> Vec<String> {
        self.serving(board)
            .filter(|_| grant.sees(board))
            .map(|gateway| gateway.name.clone())
            .collect()
    }

    /// The agent's newest sessions. They are its owner's conversations, so a reader is not shown them.
    pub async fn list(&self, grant: &Grant, agent: &str) -> Result<Vec<SessionSummary>> {
        let gateway = self.named(grant, agent, None)?;
        let filter = json!({ "limit": LISTED, "excludeSubagents": true, "includeDerivedTitles": true });
        let summaries = gateway.sessions(filter).await?.sessions.into_iter().map(|session| {
            let SessionReport { state, at, .. } = session.report(gateway.clock_lag());
            let title = self.title([session.label, session.display_name, session.derived_title]);
            let title = title.map_or_else(|| session.key.clone(), String::from);
            SessionSummary {
                key: session.key,
                title,
                state,
                updated_at: at,
            }
        });
        Ok(summaries.collect())
    }

    /// The card of a session, made on `board` if it has none.
    pub async fn capture(&self, grant: &Grant, agent: &str, key: &str, board: BoardId) -> Result<Card> {
        let gateway = self.named(grant, agent, Some(&board))?;
        let found = if gateway.could_have(key) {
            gateway.session(key).await?
        } else {
            None
        };
        let session = found.ok_or_else(|| Error::not_found("Session", key))?;
        if let Some(card) = self.store.read(grant, |tx| tx.card_by_session(&session.key))?
            && let Some(other) = self
                .home_of(grant, &card, &session.key)
                .filter(|home| home.name != gateway.name)
        {
            let (id, other) = (card.id.short(), &other.name);
            return Err(Error::refused(format!(
                "{id} is linked to {other}'s session by the same key. Unlink it first."
            )));
        }
        let messages = gateway.history(&session.key, MESSAGES_READ, None).await?.messages;
        let [prompt, reply] =
            ["user", "assistant"].map(|role| messages.iter().rev().find_map(|said| said.words_of(role)));
        let quotes = [("Last prompt", &prompt), ("Latest reply", &reply)]
            .into_iter()
            .filter_map(|(heading, words)| {
                Some(format!(
                    "{heading}:\n{}",
                    shorten(self.scrubber.scrub(words.as_ref()?).trim(), QUOTED_LENGTH)
                ))
            });
        let notes = Text::cut(&quotes.collect::<Vec<_>>().join("\n\n"));

        let report = self.scrubbed(session.report(gateway.clock_lag()));
        let fields = CardFields {
            title: self.title([session.label, prompt, session.display_name, Some(session.key.clone())]),
            notes: notes.into(),
            agent_id: Patch::Set(gateway.name.parse()?),
            session_key: Patch::Set(session.key.parse()?),
            board_id: Some(board),
            ..CardFields::default()
        };
        self.store
            .write(grant, move |tx| {
                board::follow_session(tx, &board::capture_session(tx, fields)?.id, &report)
            })
            .await
    }

    /// Links the card to a new, empty session for work by hand. The agent is sent nothing but the title, as its name.
    pub async fn open(&self, grant: &Grant, id: &CardId, agent: &str) -> Result<Card> {
        #[derive(Deserialize)]
        struct Created {
            key: String,
        }

        let card = self.store.read(grant, |tx| tx.card(id))?;
        let gateway = self.named(grant, agent, Some(&card.board))?;
        board::check_open_to_manual_work(&card)?;
        if self
            .state(grant, &card)
            .await
            .is_some_and(|linked| linked.state == SessionState::Active)
        {
            return Err(Error::refused(format!(
                "{} is linked to a session that is still at work.",
                id.short()
            )));
        }
        let params = json!({ "agentId": gateway.agent_id, "displayName": card.title, "model": gateway.settings.model });
        let Created { key } = gateway.call("sessions.create", params).await?;
        let agent = gateway.name.clone();
        self.store
            .write(grant, move |tx| board::link_for_manual_work(tx, &card.id, &key, &agent))
            .await
    }

    /// How the card's session stands now. `None` if it has none on a Gateway that its board reaches.
    pub async fn state(&self, grant: &Grant, card: &Card) -> Option<LinkedSession> {
        let key = card.session().filter(|_| grant.sees(&card.board))?;
        let gateway = self.home_of(grant, card, key)?;
        let state = match timeout(STATE_TIMEOUT, gateway.session(key)).await {
            Ok(Ok(Some(session))) => session.report(gateway.clock_lag()).state,
            Ok(Ok(None)) => SessionState::Missing,
            Ok(Err(_)) | Err(_) => SessionState::Unavailable,
        };
        Some(LinkedSession {
            state,
            url: gateway.page_of(key).filter(|_| state != SessionState::Missing),
        })
    }

    /// Frees a card that is `running` only on the word of a session that has since gone, or gone stale.
    pub(crate) async fn reclaim_if_deserted(&self, grant: &Grant, id: &CardId) -> Result<()> {
        let card = self.store.read(grant, |tx| tx.card(id))?;
        if card.status != Status::Running || card.metadata.claim.is_some() || card.is_archived() {
            return Ok(());
        }
        let Some(state @ (SessionState::Missing | SessionState::Stale)) =
            self.state(grant, &card).await.map(|linked| linked.state)
        else {
            return Ok(());
        };
        let reclaim = Reclaim {
            status: None,
            reason: Text::cut(&format!("The linked session is {state}.")),
        };
        let free = move |tx: &WriteTx| {
            let unchanged = tx.card(&card.id)?.updated_at == card.updated_at;
            if unchanged {
                board::reclaim(tx, &card.id, reclaim).map(drop)
            } else {
                Ok(())
            }
        };
        self.store.write(grant, free).await
    }

    /// Where the card's session `key` is. Two machines may each have one by that key: then it is with the agent that
    /// last worked in it, or else the card's own.
    pub(super) fn home_of(&self, grant: &Grant, card: &Card, key: &str) -> Option<&Gateway> {
        let attempts: Vec<Attempt> = self
            .store
            .read(grant, |tx| tx.newest(card, List::Attempts.window()))
            .ok()?;
        let last = attempts
            .iter()
            .rfind(|last| last.session_key.as_deref() == Some(key) && last.agent_id.is_some());
        // A local worker's key has the same form, and names no session anywhere.
        let local = [RuntimeKind::Acp, RuntimeKind::Claude, RuntimeKind::Codex].map(RuntimeKind::as_str);
        if last
            .and_then(|last| last.engine.as_deref())
            .is_some_and(|engine| local.contains(&engine))
        {
            return None;
        }
        let agent = last
            .map_or(&card.agent_id, |last| &last.agent_id)
            .as_deref()
            .unwrap_or_default();
        let possible = self.serving(&card.board).filter(|gateway| gateway.could_have(key));
        possible.min_by_key(|gateway| !gateway.name.eq_ignore_ascii_case(agent))
    }

    pub(super) fn scrubbed(&self, report: SessionReport) -> SessionReport {
        SessionReport {
            error: report.error.map(|error| self.scrubber.scrub(&error).into_owned()),
            ..report
        }
    }

    fn serving(&self, board: &BoardId) -> impl Iterator<Item = &Gateway> {
        self.gateways
            .iter()
            .map(Arc::as_ref)
            .filter(move |gateway| gateway.settings.boards().contains(board))
    }

    /// The agent so named, for a writer who reaches one of its boards; if `board` is given, that one.
    fn named(&self, grant: &Grant, agent: &str, board: Option<&BoardId>) -> Result<&Gateway> {
        grant.require(Access::Write)?;
        let fits = |served: &BoardId| grant.sees(served) && board.is_none_or(|board| board == served);
        let mut gateways = self.gateways.iter().map(Arc::as_ref);
        gateways
            .find(|gateway| {
                gateway.name.eq_ignore_ascii_case(agent.trim()) && gateway.settings.boards().iter().any(fits)
            })
            .ok_or_else(|| Error::not_found("OpenClaw agent of this board", agent))
    }

    /// The first of `names` that is not blank, on one line.
    fn title(&self, names: impl IntoIterator<Item = Option<String>>) -> Option<Title> {
        let one_line = |name: String| {
            self.scrubber
                .scrub(&name)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        };
        names.into_iter().flatten().find_map(|name| Title::cut(&one_line(name)))
    }
}
