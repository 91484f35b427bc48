//! What a client got from Scry in place of the server's reply.

use scry_db::{Db, Error, columns, edit::delivered, exchange::StoredAnswer};
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Delivered {
    /// JSON text, as in a call's detail.
    pub result: Option<String>,
    pub error: Option<String>,
    /// A part of a capped result is shown from the stored original. If that has been masked, the part's ends are near
    /// where they were, and if it has been cut short or deleted, the part is only named.
    pub approximate: bool,
    /// The calls that read on in this one's result.
    pub read_on_by: Vec<i64>,
}

pub fn of_call(db: &Db, call: i64) -> Result<Option<Delivered>, Error> {
    let Some(found) = delivered::of_call(db, call)? else { return Ok(None) };
    let StoredAnswer { text, is_rpc_error } = StoredAnswer::of(&found.frame);
    let (error, result) = if is_rpc_error { (Some(text), None) } else { (None, Some(text)) };
    let sql = "SELECT id FROM calls WHERE kept = (SELECT kept FROM calls WHERE id = ?1) AND continues = ?1 ORDER BY id";
    let read_on_by = columns::all(db, sql, [call], |row| row.get(0))?;
    Ok(Some(Delivered { result, error, approximate: !found.is_exact, read_on_by }))
}
