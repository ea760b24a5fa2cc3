//! For someone who has been away: what needs a person, what finished and failed, and what it cost.

use super::lists::Rows;
use crate::commands::help::typed_command;
use crate::dispatch::{Dispatcher, Reason};
use crate::model::{Millis, Result, Status, shorten};
use crate::present::{Line, Reply, Tone, add_rows, card_row, counted, resting, total_cards, usd, why_not_started};
use crate::store::{Arrivals, Filter, Tag, Tx};

/// Of each section. With the longest titles, all of them still fit one message.
const ROWS: usize = 4;
const TITLE_CHARS: usize = 60;
const REASON_CHARS: usize = 120;
const AGENTS: usize = 10;

pub(crate) fn catch_up(tx: &Tx, rows: &Rows, since: Millis) -> Result<Reply> {
    let mut reply = Reply::saying(Tone::Neutral, Line::new().strong("Since ").time(since));
    // What needs a person does so however long it has waited.
    let sections = [
        ("Blocked", Status::Blocked, Millis::MIN),
        ("In review", Status::Review, Millis::MIN),
        ("Finished", Status::Done, since),
    ];
    for (heading, status, from) in sections {
        let which = Arrivals {
            status,
            during: from..=Millis::MAX,
            include_archived: status == Status::Done,
        };
        let (cards, total) = tx.arrivals(&which, ROWS)?;
        if total.count == 0 {
            continue;
        }
        reply.heading(format!("{heading}: {}", total_cards(total)));
        let rest = total.count.saturating_sub(cards.len() as u64);
        for mut card in cards {
            card.title = shorten(&card.title, TITLE_CHARS).into_owned();
            reply.line(rows.of(&card)?);
            if status == Status::Blocked
                && let Some(reason) = tx.reason_for_status(&tx.card(&card.id)?)?
            {
                reply.quote(shorten(&reason, REASON_CHARS).replace('\n', " "));
            }
        }
        add_rows(&mut reply, [], if total.exact { rest } else { 0 });
        if status != Status::Done {
            reply.tone = Tone::Attention;
        }
    }
    for request in rows.requests.iter().take(ROWS) {
        reply.gap();
        reply.line(rows.of(&(&tx.card(&request.card)?).into())?);
        reply.tone = Tone::Attention;
    }
    let (failed, total) = tx.failures(since, ROWS)?;
    if total.count > 0 {
        reply.heading(format!("Failed: {}", total_cards(total)));
        let lines = failed.into_iter().map(|mut card| {
            card.title = shorten(&card.title, TITLE_CHARS).into_owned();
            card_row(&card, rows.board.is_none()).text(format!(" · now in {}", card.status))
        });
        add_rows(&mut reply, lines, total.count);
    }
    let holdups = rows.dispatcher.holdups(tx)?;
    if reply.blocks.len() == 1 && holdups.is_empty() {
        reply.line("Nothing finished or failed, and nothing needs a person.");
    }
    add_queue(&mut reply, tx, &holdups)?;
    add_spend(&mut reply, tx, since)?;
    reply.footer = Some(rows.place());
    Ok(reply)
}

fn add_queue(reply: &mut Reply, tx: &Tx, holdups: &[Reason]) -> Result<()> {
    let queued = tx
        .counts(&Filter {
            tag: Some(Tag::Queued),
            ..Filter::default()
        })?
        .total;
    if queued > 0 {
        reply.heading(format!("Queued: {}", counted(queued, "card")));
        for reason in holdups.iter().take(ROWS) {
            reply.tone = Tone::Attention;
            reply.line(match reason {
                Reason::Resting(rest) => resting(rest),
                _ => shorten(&why_not_started(reason), REASON_CHARS)
                    .replace('\n', " ")
                    .into(),
            });
        }
        reply.line(
            Line::new()
                .code(typed_command("list --queued"))
                .text(" says what each waits for."),
        );
    }
    Ok(())
}

fn add_spend(reply: &mut Reply, tx: &Tx, since: Millis) -> Result<()> {
    let (first_day, agents) = Dispatcher::use_since(tx, since)?;
    if agents.is_empty() {
        return Ok(());
    }
    let total = agents
        .iter()
        .filter_map(|(_, used)| used.spent_usd)
        .reduce(|sum, spent| sum + spent);
    reply.heading(format!("Spend from the start of {first_day}: {}", usd(total)));
    let lines = agents.iter().take(AGENTS).map(|(agent, used)| {
        let line = Line::new().strong(shorten(agent, TITLE_CHARS).into_owned());
        let line = line.text(format!(
            " · {} · {}",
            counted(used.starts.into(), "start"),
            usd(used.spent_usd)
        ));
        match used.spent_usd.filter(|_| used.unpriced > 0) {
            Some(_) => line.text(format!(
                ", and {} of unknown cost",
                counted(used.unpriced.into(), "run")
            )),
            None => line,
        }
    });
    add_rows(reply, lines, agents.len() as u64);
    Ok(())
}
