//! What the agents are doing, and what one did.

use crate::actions::Transcript;
use crate::commands::command::Room;
use crate::dispatch::{AgentStatus, Overview, PermissionRequest, Reason};
use crate::model::{CardId, Summary};
use crate::present::{
    Block, File, Line, Reply, Surface, Tone, add_rows, attempt_facts, attempt_state, card_row, counted, grouped,
    next_step, resting, short_id, usd, why_not_started,
};

/// As much of a transcript's end as is worth scrolling through on a phone.
const TAIL_BYTES: usize = 1500;

pub(crate) fn status(overview: &Overview, requests: &[PermissionRequest]) -> Reply {
    let mut reply = Reply::titled(Tone::Neutral, "Agents");
    if overview.agents.is_empty() {
        reply.line(format!(
            "No agent is configured here. {}",
            next_step(&Reason::NoAgents, Surface::Chat)
        ));
    }
    overview.agents.iter().for_each(|agent| add_agent(&mut reply, agent));

    if !requests.is_empty() {
        reply.tone = Tone::Attention;
        reply.heading("Waiting for permission");
        let rows = requests
            .iter()
            .map(|request| short_id(&request.card).text(format!(" {} · {}", request.title, request.agent)));
        add_rows(&mut reply, rows, requests.len() as u64);
    }
    if !overview.landing.is_empty() {
        reply.heading("Landing");
        let rows = overview.landing.iter().map(|card| {
            card_row(
                &Summary {
                    is_landing: false,
                    ..card.clone()
                },
                false,
            )
        });
        add_rows(&mut reply, rows, overview.landing.len() as u64);
    }
    reply.heading("Today");
    let mode = if overview.auto {
        "ready cards start by themselves"
    } else {
        "cards start when asked"
    };
    reply.line(format!(
        "Running {} of {} · {mode}",
        overview.running, overview.max_running
    ));
    if overview.queued > 0 {
        let repeating = match overview.repeating {
            0 => String::new(),
            count => format!(", {} of them repeating", grouped(count)),
        };
        reply.line(
            Line::from(format!("Queued {}{repeating} · ", grouped(overview.queued))).code("/workboard list --queued"),
        );
    }
    reply.line(format!("Starts {} of {}", overview.starts_today, overview.daily_starts));
    let cap = overview
        .daily_spend_usd
        .map_or_else(|| " · no cap".to_owned(), |cap| format!(" of {}", usd(Some(cap))));
    let spent = overview.spent_today_usd.or((overview.starts_today == 0).then_some(0.0));
    reply.line(format!("Spend {}{cap}", usd(spent)));
    let unpriced: Vec<_> = overview
        .agents
        .iter()
        .filter(|agent| agent.reports_no_cost && !agent.has_price)
        .map(|a| a.name.as_str())
        .collect();
    if !unpriced.is_empty() {
        reply.line(format!(
            "No cost is reported by {}, so a spending cap covers it only if the config gives its price.",
            unpriced.join(", ")
        ));
    }
    let archived = overview.archived.iter().cloned().map(Reason::BoardArchived);
    for halt in archived.chain(overview.paused.iter().cloned().map(Reason::Paused)) {
        reply.tone = Tone::Attention;
        reply.line(
            Line::new()
                .strong(why_not_started(&halt))
                .text(" ")
                .text(next_step(&halt, Surface::Chat)),
        );
    }
    for (board, cause) in &overview.held {
        reply.tone = Tone::Attention;
        reply.line(
            Line::new()
                .strong(format!("Board {board} is held"))
                .text(" until ")
                .code("/workboard resume")
                .text(":"),
        );
        reply.quote(cause.clone());
    }
    reply
}

fn add_agent(reply: &mut Reply, agent: &AgentStatus) {
    let engine = agent.model.as_deref().unwrap_or(agent.runtime.as_str());
    let slots = format!(
        " · {engine} · {} of {} in use",
        agent.filled_slots,
        counted(agent.slots.into(), "slot")
    );
    reply.line(Line::new().strong(agent.name.clone()).text(slots));
    if agent.starts_today > 0 {
        reply.line(format!(
            "{} today · cost {}",
            counted(agent.starts_today.into(), "start"),
            usd(agent.spent_today_usd)
        ));
    }
    if let Some(rest) = &agent.rest {
        reply.tone = Tone::Attention;
        reply.line(
            resting(rest)
                .text(" ")
                .code("/workboard resume")
                .text(" ends the rest now."),
        );
        reply.quote(rest.cause.clone());
    }
    if let Some(cause) = &agent.hold {
        reply.tone = Tone::Attention;
        reply.line(Line::from("It is held until ").code("/workboard resume").text(":"));
        reply.quote(cause.clone());
    }
}

pub(crate) fn log(id: &CardId, log: Option<Transcript>, room: Room) -> Reply {
    let Some(Transcript {
        attempt,
        text: transcript,
    }) = log
    else {
        return Reply::saying(Tone::Neutral, short_id(id).text(" has not run yet."));
    };
    let state = short_id(id).text(" ").strong(attempt_state(&attempt));
    let mut reply = Reply::saying(Tone::Neutral, state.text(format!(" · {}", attempt_facts(&attempt))));
    attempt.error.into_iter().for_each(|error| reply.quote(error));
    if transcript.is_empty() {
        reply.line("There is no transcript of this attempt.");
    } else if room == Room::Unlimited || transcript.len() <= TAIL_BYTES {
        reply.blocks.push(Block::Verbatim(transcript));
    } else {
        let tail = &transcript[transcript.ceil_char_boundary(transcript.len() - TAIL_BYTES)..];
        reply.blocks.push(Block::Verbatim(format!("…{tail}")));
        reply.footer = Some("That is the end. The file has the rest.".to_owned());
        reply.files.push(File::of_text("transcript.txt", transcript));
    }
    reply
}
