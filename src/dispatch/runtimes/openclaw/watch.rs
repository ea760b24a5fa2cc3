//! Feeds the board with what the Gateways say of their sessions: events as they come, and a sweep for what they miss.
//!
//! The work starts from the Gateway's lists and looks each entry up by index, so it does not grow with the board.

use std::convert::Infallible;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::{MissedTickBehavior, interval};

use super::advice::Trouble;
use super::gateway::Gateway;
use super::records::{RunEvent, STALE_AFTER, Task};
use super::sessions::Sessions;
use crate::auth::Grant;
use crate::board::{self, SessionReport};
use crate::model::{Attempt, MINUTE, Result, SessionKey};
use crate::protocol::Event;
use crate::retry::Retry;

const SWEEP_EVERY: Duration = Duration::from_secs(60);
const RECONNECT: Retry = Retry::new(Duration::from_secs(1), SWEEP_EVERY);
/// Far enough back to see a session turn stale, even if some sweeps are late.
const RECENT_MINUTES: i64 = STALE_AFTER / MINUTE + 5;
const SESSIONS_PER_PAGE: usize = 100;
const MOST_SESSIONS: usize = 10_000;
/// The most that the Gateway gives in one answer.
const MOST_TASKS: usize = 500;
const RECENT_TASKS: usize = 50;

struct SessionWatch<'a> {
    sessions: &'a Sessions,
    gateway: &'a Gateway,
    grant: &'a Grant,
}

impl Sessions {
    /// Runs until it is dropped.
    pub(crate) async fn watch(&self, grant: &Grant) -> Infallible {
        join_all(self.gateways.iter().map(|gateway| {
            SessionWatch {
                sessions: self,
                gateway,
                grant,
            }
            .run()
        }))
        .await;
        std::future::pending().await
    }
}

impl SessionWatch<'_> {
    async fn run(self) {
        let (mut backoff, mut logged) = (RECONNECT.backoff(), None);
        loop {
            let mut swept = false;
            let Err(trouble) = self.while_connected(&mut swept).await;
            if swept {
                backoff.reset();
                logged = None;
            }
            let trouble = trouble.to_string();
            if logged.as_ref() != Some(&trouble) {
                tracing::warn!(
                    agent = self.gateway.name,
                    "linked sessions are not being followed: {trouble}"
                );
                logged = Some(trouble);
            }
            backoff.pause().await;
        }
    }

    async fn while_connected(&self, swept: &mut bool) -> Result<Infallible, Trouble> {
        let mut events = self.gateway.events();
        let client = self.gateway.client().await?;
        let mut changes = self
            .sessions
            .store
            .changes()
            .map_err(|error| Trouble::Passing(error.to_string()))?;
        changes.mark_changed();
        let mut sweeps = interval(SWEEP_EVERY);
        sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                () = client.closed() => return Err(Trouble::Passing("The connection to the Gateway ended.".into())),
                _ = sweeps.tick() => {
                    // Any write may have linked a card to a session that has long been quiet.
                    let whole = changes.borrow_and_update().has_changed();
                    self.sweep(whole).await?;
                    *swept = true;
                }
                // The next sweep makes up for missed events.
                event = events.recv() => if let Ok(event) = event {
                    self.hear(&event).await;
                }
            }
        }
    }

    async fn hear(&self, event: &Event) {
        if let Some(task) = Task::in_event(event) {
            self.take_task(&task).await;
        } else if let Some(report) = RunEvent::parse(event).and_then(|event| event.report(self.gateway.clock_lag())) {
            self.take(report).await;
        }
    }

    /// Tasks come first: after a crash they know that a run is dead, while its session still says that it is running.
    async fn sweep(&self, whole: bool) -> Result<(), Trouble> {
        let newest = json!({ "limit": if whole { MOST_TASKS } else { RECENT_TASKS }, "sortBy": "updatedAt" });
        for filter in [newest, json!({ "limit": MOST_TASKS, "status": Task::LIVE })] {
            for task in self.gateway.tasks(filter).await?.iter().rev() {
                self.take_task(task).await;
            }
        }
        let mut next = Some(0);
        while let Some(offset) = next {
            let minutes = (!whole).then_some(RECENT_MINUTES);
            let filter = json!({ "limit": SESSIONS_PER_PAGE, "offset": offset, "activeMinutes": minutes });
            let page = self.gateway.sessions(filter).await?;
            for session in &page.sessions {
                self.take(session.report(self.gateway.clock_lag())).await;
            }
            next = page
                .next_offset
                .filter(|next| (offset + 1..MOST_SESSIONS).contains(next));
        }
        Ok(())
    }

    async fn take_task(&self, task: &Task) {
        if let (Some(key), Some(run_id)) = (task.session(), &task.run_id)
            && task.is_live()
            && self.is_left_over(key, run_id).unwrap_or(false)
        {
            match self.gateway.abort(key, run_id).await {
                Ok(_) => tracing::info!(run = run_id, "aborted a run that had outlived its attempt"),
                Err(trouble) => tracing::warn!(run = run_id, "cannot abort a run that outlived its attempt: {trouble}"),
            }
        }
        self.take(task.report(self.gateway.clock_lag())).await;
    }

    /// Whether this is a run of ours that was given up while its Gateway could not be told.
    fn is_left_over(&self, key: &str, run_id: &str) -> Result<bool> {
        let Some(id) = SessionKey::parse(key).dispatched_card() else {
            return Ok(false);
        };
        self.sessions.store.read(self.grant, |tx| {
            let attempt: Option<Attempt> = tx.find_card(&id)?.map_or(Ok(None), |card| tx.entry(&card, run_id))?;
            let given_up = attempt.is_some_and(|attempt| {
                !attempt.is_running()
                    && attempt.agent_id.as_ref() == Some(&self.gateway.name)
                    && attempt.engine.as_deref() == Some(self.gateway.settings.runtime.as_str())
            });
            Ok(given_up && tx.open_attempts()?.iter().all(|open| open.id != run_id))
        })
    }

    async fn take(&self, report: SessionReport) {
        let Sessions { store, .. } = self.sessions;
        let report = self.sessions.scrubbed(report);
        let warn = |error| {
            tracing::warn!(
                session = report.session_key,
                "a card could not follow its session: {error}"
            )
        };
        let behind = store
            .read(self.grant, |tx| board::cards_behind(tx, &report))
            .map_err(warn)
            .unwrap_or_default();
        for card in behind {
            // A task or run id names one thing on any machine, and a session key does not.
            let by_id = (card.task_id.is_some() && card.task_id == report.task_id)
                || (card.run().is_some() && card.run() == report.run_id.as_deref());
            let home = report
                .session_key
                .as_deref()
                .and_then(|key| self.sessions.home_of(self.grant, &card, key));
            let is_ours = home.is_some_and(|home| home.name == self.gateway.name)
                || (by_id && self.gateway.settings.boards().contains(&card.board));
            if is_ours {
                let followed = report.clone();
                if let Err(error) = store
                    .write(self.grant, move |tx| board::follow_session(tx, &card.id, &followed))
                    .await
                {
                    warn(error);
                }
            }
        }
    }
}
