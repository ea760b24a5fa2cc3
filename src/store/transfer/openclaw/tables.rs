//! The tables of `workboard.sqlite`. Older files lack some tables and columns, so each is read for what it has.

use rusqlite::types::ValueRef;
use rusqlite::{Row, Rows, Statement};
use serde_json::{Map, Value};

use super::file::{OpenClawFile, SourceError};
use crate::model::Result;
use crate::store::transfer::limit::{RecordLimit, RecordSize};

const CARDS: &str = "workboard_cards";
const BOARDS: &str = "workboard_boards";
const SUBSCRIPTIONS: &str = "workboard_notification_subscriptions";
const ATTACHMENTS: &str = "workboard_card_attachments";
const BLOBS: &str = "workboard_attachment_blobs";
const MIGRATIONS: &str = "workboard_schema_migrations";

/// The tables whose rows belong to a card: each with its name in a card's JSON, and the column that orders it.
const PARTS: [(&str, &str, &str); 12] = [
    ("workboard_card_labels", "labels", "ordinal"),
    ("workboard_card_events", "events", "ordinal"),
    ("workboard_card_attempts", "attempts", "ordinal"),
    ("workboard_card_comments", "comments", "ordinal"),
    ("workboard_card_links", "links", "ordinal"),
    ("workboard_card_proof", "proof", "ordinal"),
    ("workboard_card_artifacts", "artifacts", "ordinal"),
    (ATTACHMENTS, "attachments", "ordinal"),
    ("workboard_card_diagnostics", "diagnostics", "ordinal"),
    ("workboard_card_notifications", "notifications", "ordinal"),
    ("workboard_worker_logs", "workerLogs", "ordinal"),
    ("workboard_worker_protocol", "workerProtocol", "card_id"),
];

/// A row's columns under their names in camel case, without those that are null or empty.
pub(crate) type Fields = Map<String, Value>;

pub(crate) enum TableItem {
    Board(Fields),
    /// A card's own row, and its rows in other tables under the name that each has in a card's JSON.
    Card(Fields, Vec<(&'static str, Vec<Fields>)>),
    Subscription(Fields),
    Content {
        attachment: String,
        card: String,
        bytes: Vec<u8>,
    },
    /// Rows that belong to no card, or are in a table that we do not know.
    Unread {
        table: String,
        rows: u64,
        known: bool,
    },
}

type Visit<'a> = dyn FnMut(TableItem) -> Result<()> + 'a;

impl OpenClawFile {
    pub(crate) fn count_cards(&self) -> Result<u64> {
        self.count(CARDS).map_err(|SourceError(error)| error)
    }

    /// Cards come before the contents of their attachments, and before subscriptions.
    pub(crate) fn each_item(&self, mut visit: impl FnMut(TableItem) -> Result<()>) -> Result<()> {
        self.read_tables(&mut visit).map_err(|SourceError(error)| error)
    }

    fn read_tables(&self, visit: &mut Visit) -> Result<(), SourceError> {
        let mut filled = Vec::new();
        for table in self
            .tables()?
            .into_iter()
            .filter(|table| table.starts_with("workboard_") && table != MIGRATIONS)
        {
            let rows = self.count(&table)?;
            filled.extend((rows > 0).then_some((table, rows)));
        }
        let has = |name: &str| filled.iter().any(|(table, _)| table == name);

        let mut read = self.read_cards(has, visit)?;
        for (table, item) in [
            (BOARDS, TableItem::Board as fn(_) -> _),
            (SUBSCRIPTIONS, TableItem::Subscription),
        ] {
            if has(table) {
                let mut statement = self.prepare(table, &format!("SELECT rowid, * FROM {table} ORDER BY rowid"))?;
                let mut cursor = TableReader::open(table, &mut statement, self.limit)?;
                while let Some((_, fields)) = cursor.pop(&mut RecordSize::default())? {
                    visit(item(fields))?;
                }
                read.push((table, cursor.read));
            }
        }
        if has(ATTACHMENTS) && has(BLOBS) {
            read.push((BLOBS, self.read_contents(visit)?));
        }

        for (table, stored) in filled {
            let taken = read.iter().find(|&&(name, _)| name == table).map(|&(_, rows)| rows);
            let rows = stored.saturating_sub(taken.unwrap_or(0));
            if rows > 0 {
                visit(TableItem::Unread {
                    known: taken.is_some() || table == BLOBS,
                    table,
                    rows,
                })?;
            }
        }
        Ok(())
    }

    /// Reads all the tables side by side, in card order. This avoids a query for each card, and sorting a whole table.
    /// Returns how many rows it read of each.
    fn read_cards(
        &self,
        has: impl Fn(&str) -> bool,
        visit: &mut Visit,
    ) -> Result<Vec<(&'static str, u64)>, SourceError> {
        let mut statements = Vec::new();
        for (table, name, order) in PARTS.into_iter().filter(|(table, ..)| has(table)) {
            let sql = format!(
                "SELECT card.rowid, part.* FROM {CARDS} AS card CROSS JOIN {table} AS part ON part.card_id = card.id
                 ORDER BY card.rowid, part.{order}"
            );
            statements.push((table, name, self.prepare(table, &sql)?));
        }
        let mut parts = Vec::new();
        for (table, name, statement) in &mut statements {
            parts.push((*name, TableReader::open(table, statement, self.limit)?));
        }
        let mut statement = self.prepare(CARDS, &format!("SELECT rowid, * FROM {CARDS} ORDER BY rowid"))?;
        let mut cards = TableReader::open(CARDS, &mut statement, self.limit)?;

        let mut size = RecordSize::default();
        while let Some((card, fields)) = cards.pop(&mut size)? {
            let mut lists = Vec::new();
            for (name, part) in &mut parts {
                let rows = part.pop_all_of(card, &mut size)?;
                lists.extend((!rows.is_empty()).then_some((*name, rows)));
            }
            visit(TableItem::Card(fields, lists))?;
            size = RecordSize::default();
        }
        Ok(parts
            .iter()
            .map(|(_, part)| part)
            .chain([&cards])
            .map(|cursor| (cursor.table, cursor.read))
            .collect())
    }

    fn read_contents(&self, visit: &mut Visit) -> Result<u64, SourceError> {
        let sql = format!(
            "SELECT id, card_id, CAST(content AS BLOB) FROM {ATTACHMENTS} CROSS JOIN {BLOBS} ON attachment_id = id"
        );
        let mut statement = self.prepare(BLOBS, &sql)?;
        let content = |row: &Row| {
            Ok(TableItem::Content {
                attachment: row.get(0)?,
                card: row.get(1)?,
                bytes: row.get(2)?,
            })
        };
        let mut read = 0;
        for content in statement.query_map([], content)? {
            visit(content.map_err(|error| SourceError::in_row(BLOBS, self.limit, error))?)?;
            read += 1;
        }
        Ok(read)
    }

    fn count(&self, table: &str) -> Result<u64, SourceError> {
        let sql = format!("SELECT count(*) FROM \"{}\"", table.replace('"', "\"\""));
        let count = self.connection.query_row(&sql, [], |row| row.get::<_, i64>(0));
        count
            .map(i64::unsigned_abs)
            .map_err(|error| SourceError::in_table(table, error))
    }

    fn prepare(&self, table: &str, sql: &str) -> Result<Statement<'_>, SourceError> {
        self.connection
            .prepare(sql)
            .map_err(|error| SourceError::in_table(table, error))
    }
}

/// The rows of a query whose first column is a row id, with one row of lookahead.
struct TableReader<'a> {
    table: &'static str,
    /// Of the columns after the first. `None` for one that only says where the row belongs.
    names: Vec<Option<String>>,
    rows: Rows<'a>,
    ahead: Option<(i64, Fields)>,
    read: u64,
    limit: RecordLimit,
}

impl<'a> TableReader<'a> {
    fn open(table: &'static str, statement: &'a mut Statement, limit: RecordLimit) -> Result<Self, SourceError> {
        let is_field = |column: &str| {
            column != "ordinal" && (column != "card_id" || [ATTACHMENTS, SUBSCRIPTIONS].contains(&table))
        };
        let names = statement
            .column_names()
            .skip(1)
            .map(|column| is_field(column).then(|| camel_case(column)))
            .collect();
        let mut cursor = Self {
            table,
            names,
            rows: statement.query([])?,
            ahead: None,
            read: 0,
            limit,
        };
        cursor.pop(&mut RecordSize::default())?;
        Ok(cursor)
    }

    /// Adds the row to `size`, which is that of its record, and fails if that takes it over the limit.
    fn pop(&mut self, size: &mut RecordSize) -> Result<Option<(i64, Fields)>, SourceError> {
        let next = self
            .rows
            .next()
            .and_then(|row| row.map(|row| fields(&self.names, row)).transpose());
        let popped = std::mem::replace(
            &mut self.ahead,
            next.map_err(|error| SourceError::in_row(self.table, self.limit, error))?,
        );
        if let Some((_, fields)) = &popped {
            self.read += 1;
            measure(fields, size);
            let within_limit = self.limit.check(*size);
            within_limit.map_err(|error| error.in_field(&format!("table {}", self.table)))?;
        }
        Ok(popped)
    }

    fn pop_all_of(&mut self, card: i64, size: &mut RecordSize) -> Result<Vec<Fields>, SourceError> {
        let mut rows = Vec::new();
        while self.ahead.as_ref().is_some_and(|&(owner, _)| owner == card) {
            rows.extend(self.pop(size)?.map(|(_, fields)| fields));
        }
        Ok(rows)
    }
}

fn measure(fields: &Fields, size: &mut RecordSize) {
    size.values += fields.len().max(1);
    for (name, value) in fields {
        match value {
            Value::String(json) if name.ends_with("Json") => size.add_json(json.as_bytes()),
            Value::String(text) => size.bytes += text.len(),
            _ => {}
        }
    }
}

fn fields(names: &[Option<String>], row: &Row) -> rusqlite::Result<(i64, Fields)> {
    let mut fields = Fields::with_capacity(names.len());
    for (index, name) in (1_usize..).zip(names) {
        let Some(name) = name else { continue };
        let value = match row.get_ref(index)? {
            ValueRef::Null | ValueRef::Text([]) => continue,
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) if number.fract() == 0.0 => (number as i64).into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
        };
        fields.insert(name.clone(), value);
    }
    Ok((row.get(0)?, fields))
}

fn camel_case(column: &str) -> String {
    let mut words = column.split('_');
    let mut name = words.next().unwrap_or_default().to_owned();
    for mut letters in words.map(str::chars) {
        name.extend(
            letters
                .next()
                .map(|first| first.to_ascii_uppercase())
                .into_iter()
                .chain(letters),
        );
    }
    name
}
