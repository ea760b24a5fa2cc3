//! A dispatch pass: update the board, start what may start, and say why the rest did not.

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::capacity::{Asker, data_only};
use super::launching::{LAUNCH_WAIT, SLOT_WAIT, begin, launched, slot_freed, started, to_the_end};
use super::report::{Report, Skipped, Start, Started};
use super::select::{self, Allowance, Pick, Plan};
use super::skipping::{skip, waiting};
use crate::auth::Grant;
use crate::board::{self, Begun, Sweep};
use crate::dispatch::agents::Agent;
use crate::dispatch::attempt::{self, Context, LaunchState, Worker};
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::reason::Reason;
use crate::model::{Access, BoardId, Error, Result, Summary};
use crate::store::WriteTx;

#[derive(Clone, Debug, Default)]
pub struct PassOptions {
    /// `None` is every board within reach.
    pub board: Option<BoardId>,
    /// In place of the config's `max_starts`.
    pub max_starts: Option<usize>,
    /// Report what would happen, and change nothing.
    pub dry_run: bool,
}

/// One transaction's part of a pass.
#[derive(Default)]
struct Round {
    /// What the data pass did.
    report: Report,
    begun: Vec<(Arc<Agent>, Begun)>,
    skipped: Vec<Skipped>,
}

impl Dispatcher {
    pub async fn pass(&self, grant: &Grant, options: PassOptions) -> Result<Report> {
        grant.require(Access::Write)?;
        let board = grant.scope(options.board.as_ref())?;
        let most = options.max_starts.unwrap_or(self.0.settings.max_starts.get());
        if most == 0 {
            return Err(Error::invalid("max-starts must be at least 1"));
        }
        let allowance = Allowance::new(board, most);
        let board = allowance.board.clone();
        let mut report = if options.dry_run {
            self.rehearse(grant, allowance).await
        } else {
            self.rounds(grant, allowance).await
        }?;
        if !options.dry_run {
            report.waiting = self.0.store.read(grant, |tx| waiting(tx, board.as_ref()))?;
        }
        report.data_only = data_only(&self.0);
        Ok(report.counted())
    }

    /// The cards that start with nobody asking again.
    pub(in crate::dispatch) fn unasked_sweep(&self) -> Sweep {
        if self.0.settings.auto {
            Sweep::Everything
        } else {
            Sweep::Queued(self.0.queue_from())
        }
    }

    /// Waits for no launch: whatever comes of one changes the board, which brings the next pass.
    pub(crate) async fn unasked_pass(&self) -> Result<Report> {
        let allowance = Allowance {
            sweep: self.unasked_sweep(),
            is_unasked: true,
            ..Allowance::new(None, self.0.settings.max_starts.get())
        };
        let (mut report, workers) = self.round(&self.0.system, allowance).await?;
        report.started = workers.iter().map(|worker| started(worker)).collect();
        Ok(report.counted())
    }

    async fn rehearse(&self, grant: &Grant, allowance: Allowance) -> Result<Report> {
        let (context, allowance) = (
            Arc::clone(&self.0),
            Allowance {
                asker: Asker::LastPass,
                vouched: None,
                ..allowance
            },
        );
        // What is left waiting must be read before the rehearsal is undone, or a card would be both promoted and not.
        let rehearsal = move |tx: &WriteTx| {
            Ok((
                write_round(&context, tx, &allowance)?,
                waiting(tx, allowance.board.as_ref())?,
            ))
        };
        let (round, waiting) = self.0.store.rehearse(grant, rehearsal).await?;
        let started = round
            .begun
            .iter()
            .map(|(_, begun)| Started::of(&begun.open, &begun.card.title))
            .collect();
        Ok(Report {
            started,
            skipped: round.skipped,
            waiting,
            dry_run: true,
            ..round.report
        })
    }

    /// A launch that fails leaves room for the next card, up to twice as many claims as starts.
    async fn rounds(&self, grant: &Grant, mut allowance: Allowance) -> Result<Report> {
        let (running, most, began) = (&self.0.workers, allowance.starts, Instant::now());
        let mut report = Report::default();
        loop {
            let (round, workers) = match self.round(grant, allowance.clone()).await {
                Ok(round) => round,
                // What earlier rounds started must still be told.
                Err(error) if !report.started.is_empty() || !report.start_failures.is_empty() => {
                    tracing::warn!("a dispatch ended early: {error}");
                    return Ok(report);
                }
                Err(error) => return Err(error),
            };
            report.absorb(round);
            let failures = report.start_failures.len();
            for worker in &workers {
                match launched(&self.0, worker, began + LAUNCH_WAIT).await {
                    Start::Started(started) => report.started.push(started),
                    Start::Failed(failure) => report.start_failures.push(failure),
                    Start::Queued(_) | Start::Skipped(_) => {}
                }
            }
            let claims = report.started.len() + report.start_failures.len();
            allowance.starts = (most - report.started.len()).min(most.saturating_mul(2).saturating_sub(claims));
            let skipped_for = |is: fn(&Reason) -> bool| report.skipped.iter().any(|group| is(&group.reason));

            let again = if report.start_failures.len() > failures {
                true
            } else if allowance.starts == 0 {
                false
            } else if skipped_for(|reason| *reason == Reason::AuthorUnchecked) {
                true
            } else if skipped_for(|reason| matches!(reason, Reason::FirstStart { .. })) {
                let all_launched = || running.has_none(|worker| worker.launch() == LaunchState::Pending);
                // The launch that its agent waits for may be slow, or belong to another process.
                if timeout_at(began + LAUNCH_WAIT, running.until(all_launched))
                    .await
                    .is_err()
                    || workers.is_empty()
                {
                    allowance.asker = Asker::LastPass;
                }
                true
            } else {
                skipped_for(Reason::may_pass_when_a_worker_ends)
                    && slot_freed(&self.0, &workers, began + SLOT_WAIT).await
            };
            if !again {
                return Ok(report);
            }
        }
    }

    /// Only reads, unless there is something to write.
    async fn round(&self, grant: &Grant, mut allowance: Allowance) -> Result<(Report, Vec<Arc<Worker>>)> {
        let foreseen = self.0.store.read(grant, |tx| {
            let due = board::next_sweep_at(tx, allowance.board.as_ref(), allowance.sweep)?;
            let is_settled = due.is_none_or(|due| due > tx.now());
            is_settled.then(|| select::plan(&self.0, tx, &allowance)).transpose()
        })?;
        if let Some(Plan { picks, skipped, untold }) = foreseen {
            if picks.is_empty() && untold.is_empty() {
                return Ok((
                    Report {
                        skipped,
                        ..Report::default()
                    },
                    Vec::new(),
                ));
            }
            let cards: Vec<_> = picks.into_iter().map(|pick| pick.card).collect();
            allowance.vouched = Some(self.vouch_for(cards).await?);
        }
        let (context, grant) = (Arc::clone(&self.0), grant.clone());
        let claim_and_launch = async move {
            let writer = Arc::clone(&context);
            let round = context
                .store
                .write(&grant, move |tx| write_round(&writer, tx, &allowance))
                .await?;
            let workers = round
                .begun
                .into_iter()
                .map(|(agent, begun)| attempt::launch(&context, agent, begun))
                .collect();
            Ok((
                Report {
                    skipped: round.skipped,
                    ..round.report
                },
                workers,
            ))
        };
        to_the_end(&self.0, claim_and_launch).await
    }
}

fn write_round(context: &Context, tx: &WriteTx, allowance: &Allowance) -> Result<Round> {
    let data = board::sweep(tx, allowance.board.as_ref(), allowance.sweep)?;
    let report = Report {
        promoted: tx.views(data.promoted)?,
        reclaimed: tx.views(data.reclaimed)?,
        blocked: tx.views(data.blocked)?,
        orchestrated: tx.views(data.orchestrated)?,
        ..Report::default()
    };
    let Plan { picks, skipped, untold } = select::plan(context, tx, allowance)?;
    untold.into_iter().try_for_each(|untold| untold.tell(tx))?;
    let mut round = Round {
        report,
        skipped,
        begun: Vec::new(),
    };
    for Pick { card, agent } in picks {
        let summary = Summary::from(&card);
        let is_vouched = allowance
            .vouched
            .as_ref()
            .is_none_or(|vouched| vouched.contains(&card.id));
        if card.metadata.repeat.is_some() && !is_vouched {
            skip(&mut round.skipped, Reason::AuthorUnchecked, 1, [summary]);
            continue;
        }
        match begin(context, tx, card, &agent, false)? {
            Ok(begun) => round.begun.push((agent, begun)),
            Err(reason) => skip(&mut round.skipped, reason, 1, [summary]),
        }
    }
    Ok(round)
}
