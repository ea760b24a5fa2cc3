//! Checks a file that nothing is writing to: SQLite finds it sound, and all that is kept ready equals a recount.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, Params};
use serde_json::json;
use workboard::model::{List, Priority, Status, Tally};

/// Where each card belongs, worked out from its row alone.
const DUE_SHELVES: &str = "
    WITH tags (card, tag) AS (
        SELECT row, 'l' || octet_length(value) || ':' || lower(value) FROM cards, json_each(labels)
        UNION SELECT row, 't' || octet_length(tenant) || ':' || tenant FROM cards WHERE tenant IS NOT NULL
        UNION SELECT row, 'w' FROM cards WHERE open_parents > 0
        UNION SELECT row, 'u' FROM cards WHERE status = 'triage' AND worker_protocol ->> 'state' IS NOT 'idle'
        UNION SELECT row, 'q' FROM cards WHERE queued IS NOT NULL
        UNION SELECT row, 'r' FROM cards WHERE repeat IS NOT NULL
    ), facets (card, facet) AS (
        SELECT row, '' FROM cards
        UNION SELECT row, '@' || coalesce(agent_id, '') FROM cards
        UNION SELECT card, tag FROM tags
        UNION SELECT card, tag || '@' || agent_id FROM tags JOIN cards ON row = card WHERE agent_id IS NOT NULL
        UNION SELECT row, 'p:' || creator_id FROM cards WHERE creator_id <> 'system' AND creator_id NOT LIKE 'agent:%'
        UNION SELECT card, 'p:' || person FROM followers
    )
    SELECT facet, board, twin * 128 + (archived_at IS NOT NULL) * 64 + statuses.key * 4 + priorities.key,
           iif(twin, (1 << 42) - coalesce(status_changed_at, completed_at, created_at), position),
           iif(twin, 0, created_at), card
    FROM facets JOIN cards ON row = card
    JOIN (SELECT 0 AS twin UNION SELECT 1) ON NOT twin OR (status = 'done' AND archived_at IS NULL)
    JOIN json_each(?1) AS statuses ON statuses.value = status
    JOIN json_each(?2) AS priorities ON priorities.value = priority";

const EVERY_LAST_MOVE: &str = "SELECT row, (SELECT to_status FROM events WHERE card = row AND to_status IS NOT NULL
                                            ORDER BY sequence DESC LIMIT 1) FROM cards";

/// It cannot checkpoint, so it leaves the log as a crash left it.
pub fn read_only(file: &Path) -> Connection {
    Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap()
}

pub fn number(file: &Connection, sql: &str, values: impl Params) -> u32 {
    file.prepare_cached(sql)
        .unwrap()
        .query_row(values, |row| row.get(0))
        .unwrap()
}

pub fn texts(file: &Connection, sql: &str) -> Vec<String> {
    file.prepare(sql)
        .unwrap()
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

pub fn assert_lists_are_whole(file: &Connection) {
    let names = [json!(Status::NAMES).to_string(), json!(Priority::NAMES).to_string()];
    assert_eq!(
        differences(file, "SELECT * FROM list_index", DUE_SHELVES, names),
        0,
        "list_index"
    );
    let recount = "SELECT facet, board, lane, count(*) FROM list_index WHERE lane < 128 GROUP BY 1, 2, 3";
    assert_eq!(
        differences(file, "SELECT * FROM list_counts", recount, []),
        0,
        "shelf counts"
    );
}

pub fn assert_sound(file: &Connection) {
    assert_eq!(texts(file, "PRAGMA integrity_check"), ["ok"]);
    assert_eq!(texts(file, "PRAGMA foreign_key_check"), [""; 0]);
    assert_lists_are_whole(file);
    let searchable = "SELECT row FROM cards WHERE row <= (SELECT value FROM counters WHERE name = 'searchable')";
    let count = |rows| format!("SELECT count(*) FROM ({rows})");
    assert_eq!(
        differences(file, &count("SELECT rowid FROM search"), &count(searchable), []),
        0,
        "search"
    );
    assert_eq!(
        differences(file, "SELECT row, status FROM cards", EVERY_LAST_MOVE, []),
        0,
        "the log of moves"
    );

    let mut cards = file.prepare("SELECT row, tally FROM cards").unwrap();
    for card in cards
        .query_map([], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))
        .unwrap()
    {
        let (row, kept) = card.unwrap();
        assert_eq!(
            serde_json::from_str::<Tally>(&kept).unwrap(),
            tally(file, row),
            "the tally of row {row}"
        );
    }
}

/// How many rows only one of two queries gives.
fn differences(file: &Connection, one: &str, other: &str, values: impl Params) -> u32 {
    let only =
        |these, those| format!("(SELECT count(*) FROM (SELECT * FROM ({these}) EXCEPT SELECT * FROM ({those})))");
    number(
        file,
        &format!("SELECT {} + {}", only(one, other), only(other, one)),
        values,
    )
}

fn tally(file: &Connection, card: i64) -> Tally {
    let count = |rows: &str| number(file, &format!("SELECT count(*) FROM {rows}"), [card]);
    Tally {
        entries: std::array::from_fn(|list| count(&format!("entries WHERE card = ? AND list = '{}'", List::ALL[list]))),
        events: count("events WHERE card = ?"),
        notifications: count("notifications WHERE card = ?"),
        parents: count("dependencies WHERE child = ?"),
        open_parents: count("dependencies JOIN cards ON row = parent WHERE child = ? AND status <> 'done'"),
        children: count("dependencies WHERE parent = ?"),
        failed_proof: count("entries WHERE card = ? AND list = 'proof' AND body ->> 'status' = 'failed'"),
    }
}
