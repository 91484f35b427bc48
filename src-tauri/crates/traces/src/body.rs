//! A frame's text as it is stored: short ones as they are, long ones compressed.

use std::cell::RefCell;

use rusqlite::{
    ToSql,
    functions::FunctionFlags,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use scry_wire::json;

const COMPRESS_FROM: usize = 512;

thread_local! {
    /// Setting one up costs more than compressing a typical frame.
    static COMPRESSOR: RefCell<Option<zstd::bulk::Compressor<'static>>> = RefCell::new(zstd::bulk::Compressor::new(1).ok());
}

pub(crate) struct Body<T>(pub T);

impl ToSql for Body<&str> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let compress =
            || COMPRESSOR.with_borrow_mut(|compressor| compressor.as_mut()?.compress(self.0.as_bytes()).ok());
        match (self.0.len() >= COMPRESS_FROM).then(compress).flatten() {
            Some(compressed) => to.assign_transient_blob(compressed),
            None => to.assign_transient_text(self.0),
        }
    }
}

impl FromSql for Body<String> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let ValueRef::Blob(compressed) = value else { return String::column_result(value).map(Self) };
        let bytes = zstd::decode_all(compressed).map_err(FromSqlError::other)?;
        String::from_utf8(bytes).map(Self).map_err(FromSqlError::other)
    }
}

/// Adds the SQL function `body_contains(body, lowercase_text)`, which looks at a frame as sent and as decoded.
pub(crate) fn register(db: &rusqlite::Connection) -> rusqlite::Result<()> {
    let flags =
        FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    db.create_scalar_function("body_contains", 2, flags, |call| {
        let (Body::<String>(body), wanted) = (call.get(0)?, call.get::<String>(1)?);
        let holds = |text: &str| text.to_lowercase().contains(&wanted);
        Ok(holds(&body) || (body.contains('\\') && json::words(&body).any(|word| holds(&word))))
    })
}
