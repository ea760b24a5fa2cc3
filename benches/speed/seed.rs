//! Boards to measure on, made through the real operations: mixed scripts, skewed labels and agents, and real history.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};
use workboard::auth::Policy;
use workboard::board;
use workboard::model::input::params;
use workboard::model::{CardId, HOUR, Result, Status};
use workboard::store::{Store, WriteTx};

/// In about a third of all titles.
pub const COMMON_WORD: &str = "invoice";
/// In the titles of the three oldest cards.
pub const RARE_WORD: &str = "zeppelin";
pub const COMMON_LABEL: &str = "label-0";
pub const COMMON_AGENT: &str = "agent-0";
/// Holds the awkward cards, so that the main board has exactly as many as were asked for.
pub const AWKWARD_BOARD: &str = "awkward";
pub const TALKATIVE_TITLE: &str = "Ten thousand comments";
pub const CHAIN_TITLE: &str = "Chain link";

const WORDS: &[&str] = &[
    "fix",
    "the",
    "login",
    "retry",
    "checkout",
    "cache",
    "migrate",
    "search",
    "flaky",
    "test",
    "export",
    "webhook",
    "timeout",
    "upgrade",
    "billing",
    "docs",
    "mobile",
    "layout",
    "crash",
    "report",
    "خطای",
    "ورود",
    "پرداخت",
    "إصلاح",
    "請求書",
    "合計が合わない",
    "修复重连",
    "ошибка",
    "оплаты",
    "déploiement",
    "größe",
    "🚀",
];
const CARDS_PER_COMMIT: usize = 2000;

/// Puts a board of `cards` cards at `target`. Making a large one takes minutes, so each is kept for the next run.
pub async fn copy_board(cards: usize, target: &Path) {
    let kept = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("board-{cards}.db"));
    if !kept.exists() {
        eprintln!("making a board of {cards} cards");
        let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        make(cards, &draft.path().join("board.db")).await;
        fs::rename(draft.path().join("board.db"), &kept).unwrap();
    }
    fs::copy(kept, target).unwrap();
    fs::File::open(target).unwrap().sync_all().unwrap();
}

async fn make(cards: usize, path: &Path) {
    let store = Store::open(path).unwrap();
    let grant = store.gate(Policy::default()).system();
    store.write(&grant, awkward_cards).await.unwrap();
    for first in (0..cards).step_by(CARDS_PER_COMMIT) {
        let mut rng = Rng::with_seed(first as u64);
        let mut numbers = first..cards.min(first + CARDS_PER_COMMIT);
        store
            .write(&grant, move |tx| {
                numbers.try_for_each(|number| card(tx, &mut rng, number))
            })
            .await
            .unwrap();
    }
}

pub fn sentence(rng: &mut Rng, words: usize) -> String {
    let word = |rng: &mut Rng| match rng.u8(..8) {
        0 => format!("{}-{}", rng.alphabetic(), rng.u32(..100_000)),
        _ => WORDS[rng.usize(..WORDS.len())].to_owned(),
    };
    (0..words).map(|_| word(rng)).collect::<Vec<_>>().join(" ")
}

/// Below `count`, with each number about half as likely as the one before.
fn skewed(rng: &mut Rng, count: u32) -> u32 {
    rng.u32(..).trailing_zeros() % count
}

fn create(tx: &WriteTx, fields: &Value) -> Result<CardId> {
    Ok(board::create(tx, params(fields)?)?.id)
}

/// No card is left ready or due, so that a dispatch has nothing to do.
fn card(tx: &WriteTx, rng: &mut Rng, number: usize) -> Result<()> {
    let marker = match number {
        0..3 => RARE_WORD,
        _ if rng.u8(..3) == 0 => COMMON_WORD,
        _ => "",
    };
    let (fate, agent) = (
        if number < 3 { 0 } else { rng.u8(..100) },
        format!("agent-{}", skewed(rng, 8)),
    );
    let status = match fate {
        0..25 | 40.. => Status::Todo,
        25..33 => Status::Backlog,
        33..38 => Status::Triage,
        38..40 => Status::Scheduled,
    };
    let fields = json!({
        "title": format!("{} {marker}", sentence(rng, 5)),
        "notes": rng.bool().then(|| sentence(rng, 25)),
        "status": status,
        "priority": (["normal", "high", "low", "urgent"][skewed(rng, 4) as usize]),
        "labels": (0..rng.u8(..3)).map(|_| format!("label-{}", skewed(rng, 20))).collect::<Vec<_>>(),
        "agentId": (fate >= 40 || rng.bool()).then_some(&agent),
        "scheduledAt": (status == Status::Scheduled).then(|| tx.now() + 10 * 365 * 24 * HOUR),
    });
    let id = create(tx, &fields)?;
    for _ in 0..skewed(rng, 6) {
        board::comment(tx, &id, sentence(rng, 12).parse()?)?;
    }
    if fate < 40 {
        return Ok(());
    }

    board::claim(tx, &id, params(&json!({ "ownerId": agent }))?)?;
    let execution = json!({ "runId": format!("run-{number}"), "engine": "claude", "status": "running" });
    let target = id.clone().into();
    board::update(tx, &target, params(&json!({ "execution": execution }))?)?;
    match fate {
        40..44 => board::block(tx, &id, params(&json!({ "reason": sentence(rng, 15) }))?)?,
        _ => {
            let proof = (rng.u8(..10) > 0).then(|| json!({ "status": "passed", "command": "cargo test" }));
            board::complete(
                tx,
                &id,
                params(&json!({ "summary": sentence(rng, 15), "proof": proof }))?,
            )?
        }
    };
    match fate {
        44..48 => board::move_card(tx, &target, Status::Review.into()).map(drop),
        75.. => board::archive(tx, &target, true).map(drop),
        _ => Ok(()),
    }
}

fn awkward_cards(tx: &WriteTx) -> Result<()> {
    let mut rng = Rng::with_seed(0);
    let talkative = create(tx, &json!({ "title": TALKATIVE_TITLE, "boardId": AWKWARD_BOARD }))?;
    for _ in 0..10_000 {
        board::comment(tx, &talkative, sentence(&mut rng, 12).parse()?)?;
    }
    let mut parents = Vec::new();
    for number in 0..1000 {
        let link =
            json!({ "title": format!("{CHAIN_TITLE} {number:03}"), "boardId": AWKWARD_BOARD, "parents": parents });
        parents = vec![create(tx, &link)?];
    }
    Ok(())
}
