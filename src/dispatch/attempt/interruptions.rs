//! The attempts that a crash cut short are settled in one transaction, so that people hear of them in one notice.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::context::Context;
use crate::board::{self, Findings};
use crate::dispatch::day;
use crate::model::Ending;
use crate::store::{OpenAttempt, Tx, WriteTx};

/// Nothing is settled until every clone has been used or dropped.
#[derive(Clone)]
pub(crate) struct Interruptions {
    attempts: mpsc::UnboundedSender<OpenAttempt>,
    settled: CancellationToken,
}

impl Interruptions {
    pub(crate) fn collect(context: &Arc<Context>) -> Self {
        let ((attempts, mut given), settled) = (mpsc::unbounded_channel(), CancellationToken::new());
        let (shared, ending) = (Arc::clone(context), settled.clone().drop_guard());
        context.tasks.spawn(async move {
            let mut all = Vec::new();
            while given.recv_many(&mut all, usize::MAX).await > 0 {}
            let settle = move |tx: &WriteTx| {
                let today = day::of(tx.now());
                all.iter()
                    .try_for_each(|open| board::settle_attempt(tx, open, &Findings::default(), &today))
            };
            shared.write_until_stored(settle).await;
            drop(ending);
        });
        Self { attempts, settled }
    }

    /// If the frozen attempt was cut short, waits until it is settled with the others, and returns true.
    pub(super) async fn settle(self, context: &Context, open: &OpenAttempt) -> bool {
        let was_cut_short = |tx: &Tx| {
            let card = tx.card(&open.card)?;
            let verdict = tx.attempt(&card, &open.id)?.and_then(|attempt| attempt.verdict);
            Ok(board::is_held_by(&card, open) && verdict.is_some_and(|verdict| verdict.ending == Ending::Interrupted))
        };
        let Self { attempts, settled } = self;
        let is_given = context.read(was_cut_short).unwrap_or(false) && attempts.send(open.clone()).is_ok();
        drop(attempts);
        if is_given {
            settled.cancelled().await;
        }
        is_given
    }
}
