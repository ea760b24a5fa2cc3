//! How the model's types go into columns and come out again.

use rusqlite::Row;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::{
    Actor, BoardId, CardId, ChannelId, Ending, EventKind, List, NotificationKind, PersonId, Placement, PlatformId,
    Priority, RequestKind, Status, TemplateId, Who,
};

/// Reads a row's columns in the order that the query names them, which is faster than finding each by name.
pub(crate) struct Columns<'a> {
    row: &'a Row<'a>,
    index: usize,
}

impl<'a> Columns<'a> {
    pub(crate) fn new(row: &'a Row<'a>) -> Self {
        Self { row, index: 0 }
    }

    pub(crate) fn next<T: FromSql>(&mut self) -> rusqlite::Result<T> {
        self.index += 1;
        self.row.get(self.index - 1)
    }

    /// The next column, which stays the next.
    pub(crate) fn peek<T: FromSql>(&self) -> rusqlite::Result<T> {
        self.row.get(self.index)
    }

    /// A text column without a copy, and empty where it is null.
    pub(crate) fn text(&mut self) -> rusqlite::Result<&'a str> {
        self.index += 1;
        Ok(self.row.get_ref(self.index - 1)?.as_str_or_null()?.unwrap_or_default())
    }

    /// A JSON column that cannot be null.
    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> rusqlite::Result<T> {
        self.next().map(|Json(value)| value)
    }

    /// A JSON column written with [`sparse`].
    pub(crate) fn sparse<T: DeserializeOwned + Default>(&mut self) -> rusqlite::Result<T> {
        Ok(self
            .next::<Option<Json<T>>>()?
            .map_or_else(T::default, |Json(value)| value))
    }

    /// An id column and a name column.
    pub(crate) fn actor(&mut self) -> rusqlite::Result<Option<Actor>> {
        let (id, name): (Option<String>, Option<String>) = (self.next()?, self.next()?);
        Ok(id.zip(name).map(|(id, name)| Actor { id, name }))
    }
}

pub(crate) struct Json<T>(pub(crate) T);

/// `value` as JSON, or null where it is empty.
pub(crate) fn sparse<T: Serialize + Default + PartialEq>(value: &T) -> Option<Json<&T>> {
    (*value != T::default()).then_some(Json(value))
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let json = serde_json::to_string(&self.0);
        json.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?)
            .map(Self)
            .map_err(FromSqlError::other)
    }
}

/// Stores types that have `as_str` and `FromStr` as their text.
macro_rules! stored_as_text {
    ($($name:ty),+) => {$(
        impl ToSql for $name {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                self.as_str().to_sql(column)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_str()?.parse().map_err(FromSqlError::other)
            }
        }
    )+};
}

stored_as_text!(
    BoardId,
    CardId,
    ChannelId,
    PersonId,
    PlatformId,
    Who,
    Ending,
    EventKind,
    List,
    NotificationKind,
    Placement,
    Priority,
    RequestKind,
    Status,
    TemplateId
);
