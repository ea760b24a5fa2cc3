//! Notices and workers' requests, printed between the answers.
//!
//! A terminal hears only what happens while it is open, so its place in the log is not stored.

use std::pin::pin;

use super::screen::Screen;
use crate::auth::Grant;
use crate::chat::outbox::{News, request_notice};
use crate::dispatch::Dispatcher;
use crate::model::LoggedEvent;
use crate::present::Reply;
use crate::store::Store;

const BATCH: u32 = 256;

pub(crate) struct Announcer {
    store: Store,
    /// The terminal's own actor. Its changes are not announced, since the replies already show them.
    grant: Grant,
    dispatcher: Dispatcher,
    screen: Screen,
    cursor: i64,
    /// Printed text cannot be edited, so a notice about a worker waits until the worker has ended.
    held: Vec<LoggedEvent>,
    shown_requests: Vec<String>,
}

impl Announcer {
    pub(crate) fn new(store: Store, grant: Grant, dispatcher: Dispatcher, screen: Screen) -> anyhow::Result<Self> {
        let cursor = store.read(&grant, |tx| tx.last_event())?;
        Ok(Self {
            store,
            grant,
            dispatcher,
            screen,
            cursor,
            held: Vec::new(),
            shown_requests: Vec::new(),
        })
    }

    /// Announces during `conversation`, and after it until the workers have ended.
    pub(crate) async fn accompany(
        mut self,
        conversation: impl Future<Output = std::io::Result<()>>,
    ) -> anyhow::Result<()> {
        let dispatcher = self.dispatcher.clone();
        let attendance = dispatcher.attend();
        self.during(conversation).await??;
        drop(attendance);
        for unanswered in dispatcher.requests(&self.grant) {
            // It can only fail by having closed already.
            _ = dispatcher.decide(&self.grant, &unanswered.id, false);
        }
        self.during(dispatcher.idle()).await
    }

    async fn during<T>(&mut self, work: impl Future<Output = T>) -> anyhow::Result<T> {
        let (mut changes, mut activity, mut work) = (self.store.changes()?, self.dispatcher.activity(), pin!(work));
        loop {
            self.announce()?;
            tokio::select! {
                outcome = &mut work => return self.announce().map(|()| outcome),
                Ok(()) = changes.changed() => {}
                Ok(()) = activity.changed() => {}
            }
        }
    }

    fn announce(&mut self) -> anyhow::Result<()> {
        let running = self.dispatcher.running(&self.grant);
        self.read_log()?;
        let is_final = |news: &mut LoggedEvent| running.iter().all(|it| Some(&it.run_id) != news.event.run_id.as_ref());
        for logged in self.held.extract_if(.., is_final) {
            if let Some(news) = self.store.read(&self.grant, |tx| News::load(tx, logged))? {
                self.screen.show(&Reply {
                    files: Vec::new(),
                    ..news.notice()
                })?;
            }
        }
        let requests = self.dispatcher.requests(&self.grant);
        for request in requests
            .iter()
            .filter(|request| !self.shown_requests.contains(&request.id))
        {
            self.screen.show(&request_notice(request))?;
        }
        self.shown_requests = requests.into_iter().map(|request| request.id).collect();
        Ok(())
    }

    fn read_log(&mut self) -> anyhow::Result<()> {
        loop {
            let events = self.store.read(&self.grant, |tx| tx.events_after(self.cursor, BATCH))?;
            let Some(last) = events.last() else { return Ok(()) };
            self.cursor = last.sequence;
            let is_others = |logged: &LoggedEvent| logged.event.actor.as_ref() != Some(self.grant.actor());
            self.held
                .extend(events.into_iter().filter(News::is_news).filter(is_others));
        }
    }
}
