//! What people ask about the agents: their slots, holds and spend, and whether each can work.

use futures_util::future::join_all;
use jiff::tz::TimeZone;

use super::day;
use super::dispatcher::Dispatcher;
use super::settings::RuntimeKind;
use super::terms::Terms;
use crate::auth::Grant;
use crate::model::{BoardId, Card, Land, Millis, Rest, Result, Summary};
use crate::store::{DayUse, Filter, Tag, Tx};

const NO_CHECKOUT: &str = "`land`, `base` and `copy` need a git checkout. Set the board's `workspace` to one";

/// As far as the grant reaches: from one board, only that board's agents, workers, starts and spend.
#[derive(Clone, Debug, PartialEq)]
pub struct Overview {
    pub auto: bool,
    pub running: usize,
    pub max_running: usize,
    pub starts_today: u32,
    pub daily_starts: u32,
    /// `None` if no run reported a cost today.
    pub spent_today_usd: Option<f64>,
    pub daily_spend_usd: Option<f64>,
    pub paused: Vec<BoardId>,
    /// The archived boards that have queued cards, or the grant's own board if that is archived.
    pub archived: Vec<BoardId>,
    /// The boards that start nothing until `resume`, each with the cause.
    pub held: Vec<(BoardId, String)>,
    pub agents: Vec<AgentStatus>,
    /// The repeating cards are among these.
    pub queued: u64,
    pub repeating: u64,
    /// The cards whose approvals wait to be landed, oldest first.
    pub landing: Vec<Summary>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AgentStatus {
    pub name: String,
    pub runtime: RuntimeKind,
    pub model: Option<String>,
    pub slots: u32,
    pub filled_slots: u32,
    /// Why it takes no cards until `resume`.
    pub hold: Option<String>,
    pub rest: Option<Rest>,
    /// One of its boards. Resuming that lifts the hold.
    pub board: BoardId,
    pub starts_today: u32,
    /// `None` is unknown, not free.
    pub spent_today_usd: Option<f64>,
    /// The spending cap cannot cover it: its kind reports no cost, or one of today's runs did not.
    pub reports_no_cost: bool,
    pub has_price: bool,
}

/// What trying one agent showed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentCheck {
    pub name: String,
    /// What answered, or what is wrong and the fix.
    pub outcome: Result<String, String>,
    pub hold: Option<String>,
}

/// What to add to the config, for a board that no agent serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WayToServe {
    AddAgent,
    /// An agent that lists no boards serves each one that has a `workspace`.
    SetWorkspace,
    ListBoard,
}

/// What trying one board's repository showed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoardCheck {
    /// For each workspace that its cards can get: where they would start, or what is wrong.
    pub outcomes: Vec<Result<String, String>>,
    pub hold: Option<String>,
}

impl Dispatcher {
    pub(crate) fn land_of(&self, board: &BoardId) -> Option<Land> {
        self.0.settings.boards.get(board)?.land
    }

    /// The zone that the config gives `board`.
    pub(crate) fn zone_of(&self, board: &BoardId) -> Option<TimeZone> {
        TimeZone::get(self.0.settings.boards.get(board)?.timezone.as_ref()?).ok()
    }

    /// The boards that the config names.
    pub(crate) fn configured_boards(&self) -> impl Iterator<Item = &BoardId> {
        let served = self.0.agents.serving(None).flat_map(|agent| agent.settings.boards());
        self.0.settings.boards.keys().chain(served)
    }

    /// Spend is kept by the day. This gives the day that holds `since`, and each agent's use from its start.
    pub(crate) fn use_since(tx: &Tx, since: Millis) -> Result<(String, Vec<(String, DayUse)>)> {
        let first = day::of(since);
        tx.use_by_agent(&first).map(|used| (first, used))
    }

    /// What the config lacks, if no agent serves `board`.
    pub(crate) fn way_to_serve(&self, board: &BoardId) -> Option<WayToServe> {
        let has_workspace = self
            .0
            .settings
            .boards
            .get(board)
            .is_some_and(|board| board.workspace.is_some());
        let mut agents = self.0.agents.serving(None);
        self.0
            .agents
            .serving(Some(board))
            .next()
            .is_none()
            .then(|| match agents.next() {
                None => WayToServe::AddAgent,
                Some(first) if has_workspace || (first.lists_boards && agents.all(|agent| agent.lists_boards)) => {
                    WayToServe::ListBoard
                }
                Some(_) => WayToServe::SetWorkspace,
            })
    }

    /// Fetches the board's base as a start would, but makes no worktree.
    pub async fn check_board(&self, board: &BoardId) -> Result<BoardCheck> {
        let context = &self.0;
        let (mut outcomes, mut tried) = (Vec::new(), Vec::new());
        for agent in context.agents.serving(Some(board)) {
            let Terms { rules, sees_files, .. } = context.terms(agent, board);
            let needs_git = rules.land.is_some() || rules.base.is_some() || !rules.copy.is_empty();
            if !sees_files || tried.contains(&rules.workspace) {
                continue;
            }
            tried.push(rules.workspace.clone());
            outcomes.extend(match context.workspaces.check(&rules).await {
                Ok(None) if needs_git => Some(Err(NO_CHECKOUT.to_owned())),
                Ok(found) => found.map(Ok),
                Err(error) => Some(Err(context.scrubber.scrub(&error.to_string()).into_owned())),
            });
            let missing = rules.copy.iter().filter(|entry| rules.files_to_copy(entry).is_empty());
            outcomes.extend(
                missing.map(|entry| Err(format!("`copy` names {}, which is missing or a link", entry.display()))),
            );
        }
        Ok(BoardCheck {
            outcomes,
            hold: context.read(|tx| tx.board_hold(board))?,
        })
    }

    pub fn status(&self, grant: &Grant) -> Result<Overview> {
        let settings = &self.0.settings;
        self.0.store.read(grant, |tx| {
            let board = grant.scope(None)?;
            let (runs, today) = (tx.open_attempts()?, day::of(tx.now()));
            let mut agents = Vec::new();
            for agent in self.0.agents.serving(board.as_ref()) {
                let used = tx.day_use(&today, board.as_ref(), Some(&agent.name))?;
                let never_reports = matches!(agent.settings.runtime, RuntimeKind::Codex | RuntimeKind::Openclaw);
                let has_price = agent.settings.price.is_some();
                agents.push(AgentStatus {
                    name: agent.name.clone(),
                    runtime: agent.settings.runtime,
                    model: agent.settings.model.clone(),
                    slots: agent.settings.slots.get(),
                    filled_slots: agent.filled_slots(tx, &runs)?,
                    hold: tx.agent_hold(&agent.name)?,
                    rest: tx.agent_rest(&agent.name)?,
                    board: board
                        .as_ref()
                        .or(agent.settings.boards().first())
                        .cloned()
                        .unwrap_or_default(),
                    starts_today: used.starts,
                    spent_today_usd: used.spent_usd,
                    reports_no_cost: used.unpriced > 0 || (never_reports && !has_price && used.spent_usd.is_none()),
                    has_price,
                });
            }
            let used = tx.day_use(&today, board.as_ref(), None)?;
            let (mut paused, mut held, mut archived) = (Vec::new(), Vec::new(), Vec::new());
            for board in tx.board_ids(None)? {
                let queued = Filter {
                    board: Some(board.clone()),
                    tag: Some(Tag::Queued),
                    ..Filter::default()
                };
                if tx.is_board_archived(&board)? && (grant.board().is_some() || tx.counts(&queued)?.total > 0) {
                    archived.push(board.clone());
                }
                held.extend(tx.board_hold(&board)?.map(|cause| (board.clone(), cause)));
                paused.extend(tx.is_paused(&board)?.then_some(board));
            }
            let count = |tag| {
                tx.counts(&Filter {
                    tag: Some(tag),
                    ..Filter::default()
                })
            };
            let is_shown = |card: &&Card| card.is_landing() && grant.sees(&card.board);
            Ok(Overview {
                queued: count(Tag::Queued)?.total,
                repeating: count(Tag::Repeating)?.total,
                landing: tx.cards_to_land()?.iter().filter(is_shown).map(Summary::from).collect(),
                auto: settings.auto,
                running: runs.iter().filter(|open| grant.sees(&open.board)).count(),
                max_running: settings.max_running.get(),
                starts_today: used.starts,
                daily_starts: settings.daily_starts,
                spent_today_usd: used.spent_usd,
                daily_spend_usd: settings.daily_spend_usd,
                paused,
                archived,
                held,
                agents,
            })
        })
    }

    /// The agents that take cards from `board`, or from any board within reach.
    pub fn agent_names(&self, grant: &Grant, board: Option<&BoardId>) -> Result<Vec<String>> {
        Ok(self
            .0
            .agents
            .serving(grant.scope(board)?.as_ref())
            .map(|agent| agent.name.clone())
            .collect())
    }

    /// Tries every agent as a launch would, but gives it no work.
    pub async fn check_agents(&self) -> Result<Vec<AgentCheck>> {
        let checks = self.0.agents.serving(None).map(async |agent| {
            let hold = self.0.store.read(&self.0.system, |tx| tx.agent_hold(&agent.name))?;
            let outcome = agent
                .check()
                .await
                .map_err(|cause| self.0.scrubber.scrub(&cause).into_owned());
            Ok(AgentCheck {
                name: agent.name.clone(),
                outcome,
                hold,
            })
        });
        join_all(checks).await.into_iter().collect()
    }
}
