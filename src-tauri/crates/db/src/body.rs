//! A frame's text as it is stored: short ones as they are, long ones compressed, and a long result only once.

use std::{cell::RefCell, io::Read};

use rusqlite::{
    OptionalExtension, ToSql,
    functions::FunctionFlags,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use scry_wire::json;
use zstd::zstd_safe::{DCtx, ResetDirective};

/// Compressing a shorter frame would save some 70 bytes, at a sixth of the time that indexing it takes.
const COMPRESS_FROM: usize = 256;
/// What short messages have in common. Stored bodies refer to it, so it must never change.
const DICTIONARY: &[u8] = include_bytes!("../migrations/dictionary.bin");
const SHARE_FROM: usize = 2048;

/// A frame's whole text, in a query of `frames`. Read it as a [`Body`].
pub const FRAME_TEXT: &str = "iif(result_id IS NULL, own, with_result(own, result_at, (SELECT body FROM results WHERE id = result_id)))";

thread_local! {
    /// Setting one up costs more than compressing a typical frame.
    static COMPRESSOR: RefCell<Option<zstd::bulk::Compressor<'static>>> = RefCell::new(zstd::bulk::Compressor::with_dictionary(3, DICTIONARY).ok());
    /// The dictionary is plain content, so this also reads what was compressed without it.
    static DECOMPRESSOR: RefCell<DCtx<'static>> = {
        let mut context = DCtx::create();
        context.load_dictionary(DICTIONARY).expect("the dictionary is plain content");
        RefCell::new(context)
    };
}

pub struct Body<T>(pub T);

impl ToSql for Body<&str> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match (self.0.len() >= COMPRESS_FROM).then(|| compress(self.0)).flatten() {
            Some(compressed) => to.assign_transient_blob(compressed),
            None => to.assign_transient_text(self.0),
        }
    }
}

impl FromSql for Body<String> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let ValueRef::Blob(compressed) = value else { return String::column_result(value).map(Self) };
        let mut bytes = Vec::new();
        let read = DECOMPRESSOR.with_borrow_mut(|context| {
            // The last body may have been damaged, and left it in mid-frame.
            context.reset(ResetDirective::SessionOnly).expect("a session can always be reset");
            zstd::Decoder::with_context(compressed, context).read_to_end(&mut bytes)
        });
        let text = read
            .map_err(FromSqlError::other)
            .and_then(|_| String::from_utf8(bytes).map_err(FromSqlError::other));
        // SQLite cannot tell that a page in the middle of a long value is damaged.
        text.map(Self).inspect_err(|_| scry_store::damage::suspect(crate::FILE_NAME))
    }
}

/// Whether reading a body failed on its own bytes, in [`Body`] or in [`FRAME_TEXT`], and not on the database.
pub fn is_unreadable(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), None | Some(rusqlite::ErrorCode::Unknown))
}

pub fn compress(text: &str) -> Option<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|compressor| compressor.as_mut()?.compress(text.as_bytes()).ok())
}

/// A frame whose result has gone to `results`.
pub struct Shared {
    /// The rest of the frame, which differs from call to call by its id.
    pub own: String,
    pub result_at: i64,
    pub result_id: i64,
}

/// Stores the frame's result if it is long and no frame has had it before.
pub fn share(db: &rusqlite::Connection, frame: &str) -> rusqlite::Result<Option<Shared>> {
    let result = (frame.len() >= SHARE_FROM).then(|| json::Object::parse(frame)?.get("result")).flatten();
    let Some((result, stored)) = result.and_then(|result| Some((result.text(), compress(result.text())?)))
    else {
        return Ok(None);
    };
    let values = (xxhash_rust::xxh3::xxh3_64(&stored) as u32, &stored);
    let ask = |sql| db.prepare_cached(sql)?.query_row(values, |row| row.get(0));
    let result_id = match ask("SELECT id FROM results WHERE digest = ? AND body = ?").optional()? {
        Some(id) => id,
        None => db.prepare_cached("INSERT INTO results (digest, body) VALUES (?, ?)")?.insert(values)?,
    };
    let at = result.as_ptr().addr() - frame.as_ptr().addr();
    Ok(Some(Shared {
        own: [&frame[..at], &frame[at + result.len()..]].concat(),
        result_at: at as i64,
        result_id,
    }))
}

/// A result has been cut short, so its frames lose what followed it.
pub fn end_frames_with_result(db: &rusqlite::Connection, result: i64) -> rusqlite::Result<()> {
    let sql = "SELECT id, own, result_at FROM frames WHERE result_id = ?";
    let frames: Vec<(i64, Body<String>, u32)> = crate::columns::all(db, sql, [result], |row| row.try_into())?;
    for (id, Body(own), at) in frames {
        let start = Body(&own[..own.floor_char_boundary(at as usize)]);
        db.prepare_cached("UPDATE frames SET own = ? WHERE id = ?")?.execute((start, id))?;
    }
    Ok(())
}

/// Adds the SQL function that [`FRAME_TEXT`] needs, and `body_contains(body, lowercase_text)`, which looks at a
/// frame as sent and as decoded.
pub(crate) fn register(db: &rusqlite::Connection, flags: FunctionFlags) -> rusqlite::Result<()> {
    db.create_scalar_function("with_result", 3, flags, |call| {
        let (Body::<String>(own), Body::<String>(result)) = (call.get(0)?, call.get(2)?);
        let (before, after) = own.split_at(own.floor_char_boundary(call.get::<u32>(1)? as usize));
        Ok([before, &result, after].concat())
    })?;
    db.create_scalar_function("body_contains", 2, flags, |call| {
        let (Body::<String>(body), wanted) = (call.get(0)?, call.get::<String>(1)?);
        let holds = |text: &str| text.to_lowercase().contains(&wanted);
        Ok(holds(&body) || (body.contains('\\') && json::words(&body).any(|word| holds(&word))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(blob: &[u8]) -> Option<String> {
        Body::column_result(ValueRef::Blob(blob)).ok().map(|Body(text)| text)
    }

    #[test]
    fn bodies_with_and_without_the_dictionary_are_read_even_after_a_damaged_one() {
        let text =
            r#"{"result":{"content":[{"type":"text","text":"née"}]},"jsonrpc":"2.0","id":7}"#.repeat(9);
        let (with, without) = (compress(&text).unwrap(), zstd::bulk::compress(text.as_bytes(), 1).unwrap());
        assert!(with.len() < without.len());
        assert_eq!(read(&with[..with.len() - 3]), None);
        assert_eq!([read(&with), read(&without)], [Some(text.clone()), Some(text)]);
    }

    #[test]
    fn the_dictionary_is_the_released_one() {
        assert_eq!(
            (DICTIONARY.len(), DICTIONARY.iter().map(|byte| u32::from(*byte)).sum::<u32>()),
            (1639, 145_026)
        );
    }
}
