//! A client's copy of a part of a capped result, or of a search of one.
//!
//! A part can begin or end inside a secret, or between a secret and its name, where no rule of redaction can know it.
//! So its text is never taken from a transcript. The store has it in the server's whole reply.

use rusqlite::Connection;
use scry_db::{body, exchange};
use scry_transcripts::{Output, Part};
use scry_wire::{CallId, Status, json::Object};

const WITHHELD: &str = "[part of a result that a rule cut, not imported]";

/// `call` is the one that `output` answers, if it is of an MCP tool.
pub(super) fn is_part(
    db: &Connection,
    call: Option<CallId>,
    status: Status,
    output: &Output,
) -> rusqlite::Result<bool> {
    if output.texts().any(scry_rules::has_footer) {
        return Ok(true);
    }
    // The last part has no footer. An error in reading on quotes nothing.
    let Some(call) = call.filter(|_| status == Status::Ok) else { return Ok(false) };
    let request = match exchange::last_frame(db, call, exchange::REQUESTS) {
        Err(error) if body::is_unreadable(&error) => None,
        request => request?,
    };
    let request = request.as_deref().filter(|frame| frame.contains(scry_rules::READER));
    Ok(request.and_then(Object::parse).is_some_and(|request| scry_rules::reads_on(&request.object("params"))))
}

pub(super) fn withhold(output: &mut Output) {
    output.parts.retain(|part| matches!(part, Part::Media(_)));
    output.parts.insert(0, Part::Text(WITHHELD.into()));
}
