//! What becomes of a worker's connections to hosts that are not listed: each host is put to people once.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::sign_in::Loan;
use crate::dispatch::runtimes::reporter::Reporter;
use crate::model::RequestKind;
use crate::sandbox::{Destination, HostRequests};

/// In one attempt. Later ones are refused unasked, so that no worker can ping people without end.
const MOST_HOSTS: usize = 20;

pub(crate) struct Hosts {
    reporter: Reporter,
    /// Refused without a word.
    side_hosts: &'static [&'static str],
    sign_in: Option<Arc<Loan>>,
    answers: Mutex<HashMap<String, Shared<BoxFuture<'static, bool>>>>,
    refusals: Mutex<HashSet<String>>,
}

impl Hosts {
    /// For a command that is no agent.
    pub(crate) fn asking(reporter: Reporter) -> Self {
        Self::new(reporter, &[], None)
    }

    pub(super) fn new(reporter: Reporter, side_hosts: &'static [&'static str], sign_in: Option<Arc<Loan>>) -> Self {
        Self {
            reporter,
            side_hosts,
            sign_in,
            answers: Mutex::default(),
            refusals: Mutex::default(),
        }
    }

    fn answer(&self, host: String) -> BoxFuture<'_, bool> {
        let mut answers = self.answers.lock();
        if answers.len() >= MOST_HOSTS && !answers.contains_key(&host) {
            return self
                .refused(host, "the worker has asked for too many hosts")
                .map(|()| false)
                .boxed();
        }
        // A yes may have been withdrawn since, so it is checked for each connection.
        if answers.get(&host).and_then(|answer| answer.clone().now_or_never()) == Some(true) {
            answers.remove(&host);
        }
        // Programs give up sooner than people answer, and then try again. So the request outlives its connection.
        let ask = |host: &String| {
            let (reporter, host) = (self.reporter.clone(), host.clone());
            let asking =
                AbortOnDropHandle::new(tokio::spawn(async move { reporter.ask(RequestKind::Host, host).await }));
            asking.map(|allowed| allowed.unwrap_or(false)).boxed().shared()
        };
        answers.entry(host).or_insert_with_key(ask).clone().boxed()
    }

    async fn refused(&self, host: String, why: &'static str) {
        let is_news = {
            let mut refusals = self.refusals.lock();
            refusals.len() < MOST_HOSTS && refusals.insert(host.clone())
        };
        if is_news {
            self.reporter.refused(host, why).await;
        }
    }
}

impl HostRequests for Hosts {
    fn allows<'a>(&'a self, destination: &'a Destination) -> BoxFuture<'a, bool> {
        let host = destination.to_string();
        match &self.sign_in {
            Some(loan) if host == loan.file.renewal_host => loan.may_renew().boxed(),
            _ if self.side_hosts.contains(&host.as_str()) => async { false }.boxed(),
            _ => self.answer(host),
        }
    }

    fn refused_as_private(&self, destination: &Destination) -> BoxFuture<'_, ()> {
        self.refused(
            destination.to_string(),
            "it is a local or private address that is not in `network`",
        )
        .boxed()
    }
}
