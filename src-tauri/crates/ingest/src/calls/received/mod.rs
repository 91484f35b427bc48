//! Holding what a client got, from its server or from a rule, against what it gave the model.
//!
//! What a transcript says that the model got waits in `received` until its tool use is surely joined to a wire call.
//! Then the call gets its `result_changes`, and if there are any, that text as a frame. Otherwise the text goes.

mod compare;

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::{ResultChange, ResultChanges, body, columns::Word, edit::delivered, exchange};
use scry_journal::Moment;
use scry_redact::Redactor;
use scry_transcripts::{Mark, Output, Part};
use scry_wire::{CallId, Direction, Link, Role};
use serde_json::{Value, json};

use self::compare::Received;
use super::frames::{self, FrameInfo};

/// More than any client gives a model by default.
const KEPT_BYTES: usize = 256 << 10;

/// Notes what the model got for a tool use: `size` bytes, which `output` may only stand for. Without `has_text`, the
/// text is that of the tool use's own call.
pub(crate) fn note(
    db: &Connection,
    redactor: &Redactor,
    tool_use: i64,
    output: &Output,
    size: usize,
    has_text: bool,
) -> rusqlite::Result<()> {
    let cut = size > KEPT_BYTES || size != output.texts().map(str::len).sum::<usize>();
    let frame = has_text.then(|| {
        let text = Vec::from_iter(output.texts()).join("\n");
        // A client may have cut JSON in two, or put words of its own around it.
        let text = redactor.damaged(&redactor.excerpt(&text, KEPT_BYTES)).into_owned();
        json!({"jsonrpc": "2.0", "result": {"content": [{"type": "text", "text": text}]}}).to_string()
    });
    let media = output.parts.iter().filter(|part| matches!(part, Part::Media(_))).count();
    let sql = "INSERT OR REPLACE INTO received (tool_use, notice, media, size, frame, cut) VALUES (?, ?, ?, ?, ?, ?)";
    let values = params![tool_use, notice(output).map(Word), media as i64, size as i64, frame, cut];
    db.prepare_cached(sql)?.execute(values).map(drop)
}

pub(crate) fn notice(output: &Output) -> Option<ResultChange> {
    output.mark.map(|mark| if mark == Mark::File { ResultChange::File } else { ResultChange::Cut })
}

/// A call that only a transcript had told of is about to be deleted.
pub(crate) fn take_text_of(db: &Connection, told: CallId) -> rusqlite::Result<()> {
    let sql = "SELECT cut FROM frames WHERE call_id = ? AND role = 'response'";
    let Some(cut): Option<bool> = db.prepare_cached(sql)?.query_row([told], |row| row.get(0)).optional()?
    else {
        return Ok(());
    };
    let sql = "UPDATE received SET frame = ?, cut = ?
               WHERE frame IS NULL AND call_id IS NULL AND tool_use IN (SELECT id FROM tool_uses WHERE call_id = ?)";
    db.prepare_cached(sql)?.execute(params![stored(db, told, exchange::ANSWERS)?, cut, told]).map(drop)
}

/// What waits for a call.
struct Waiting {
    tool_use: i64,
    /// The call that it has been held against.
    compared: Option<CallId>,
    notice: Option<Word<ResultChange>>,
    media: u32,
    size: i64,
    frame: Option<String>,
    cut: bool,
}

/// Brings a wire call's changes into line with its join.
pub(crate) fn review(db: &Connection, call: CallId) -> rusqlite::Result<()> {
    // A call that the client gave up on, or refused, gave the model no result at all.
    let sql = "SELECT c.result_changes IS NOT NULL, r.tool_use, r.call_id, notice, media, r.size, frame, r.cut FROM calls c
        LEFT JOIN tool_uses u ON u.call_id = c.id AND u.tool_use_id = c.tool_use_id
            AND c.status IN ('ok', 'tool_error') AND u.status IN ('ok', 'tool_error')
        LEFT JOIN received r ON r.tool_use = u.id WHERE c.id = ? AND c.source = 'wire' AND c.origin_id IS NULL";
    let read = |row: &rusqlite::Row| {
        let waiting = |tool_use| -> rusqlite::Result<_> {
            let (compared, notice, media) = (row.get(2)?, row.get(3)?, row.get(4)?);
            Ok(Waiting {
                tool_use,
                compared,
                notice,
                media,
                size: row.get(5)?,
                frame: row.get(6)?,
                cut: row.get(7)?,
            })
        };
        Ok((row.get(0)?, row.get::<_, Option<i64>>(1)?.map(waiting).transpose()?))
    };
    let Some((is_compared, waiting)) = db.prepare_cached(sql)?.query_row([call], read).optional()? else {
        return Ok(());
    };
    if waiting.as_ref().is_some_and(|it| it.compared == Some(call) && it.frame.is_none()) {
        // If its join was in doubt for a while, the text would be back unless it was the same.
        return if is_compared { Ok(()) } else { set(db, call, Some(Vec::new())) };
    }
    if is_compared {
        withdraw(db, call)?;
    }
    waiting.map_or(Ok(()), |waiting| hold_against(db, call, &waiting))
}

fn hold_against(db: &Connection, call: CallId, waiting: &Waiting) -> rusqlite::Result<()> {
    let Some(frame) = &waiting.frame else { return Ok(()) };
    let parse = |frame: &str| serde_json::from_str::<Value>(frame).ok().map(|mut it| it["result"].take());
    let sent = given_to_client(db, call)?.as_deref().and_then(parse).filter(|_| !waiting.cut);
    let notice = waiting.notice.as_ref().map(|word| word.0);
    let changes = match (sent, notice) {
        (Some(sent), _) => {
            let text = exchange::texts(frame);
            compare::changes(&sent, &Received { text: &text, media: waiting.media as usize, notice })
        }
        // One side is not stored whole, so there is only the client's word.
        (None, Some(notice)) => vec![notice],
        (None, None) => return Ok(()),
    };
    if changes.iter().any(|change| !matches!(change, ResultChange::Images | ResultChange::Structured)) {
        // A call's tokens are those that the model read.
        let text = exchange::texts(frame);
        let scale = if waiting.cut { waiting.size as f64 / text.len().max(1) as f64 } else { 1.0 };
        let tokens = (scry_wire::tokens::estimate(&text) as f64 * scale) as i64;
        db.prepare_cached("UPDATE calls SET result_tokens = ? WHERE id = ?")?.execute([tokens, call])?;
    }
    // The client's copy of a part may begin or end in the middle of a secret.
    let is_part =
        db.prepare_cached("SELECT 1 FROM calls WHERE id = ? AND kept IS NOT NULL")?.exists([call])?;
    if !changes.is_empty() && !is_part {
        let sql = "SELECT coalesce(max(at), 0) FROM frames WHERE call_id = ?";
        let at = Moment { wall_us: db.prepare_cached(sql)?.query_row([call], |row| row.get(0))?, mono_ns: 0 };
        let seen = FrameInfo {
            cut: waiting.cut,
            ..FrameInfo::new(Direction::ServerToClient, at, waiting.size as u64)
        };
        frames::store(db, None, Link { call: Some(call), role: Role::Received }, seen, frame)?;
    }
    let sql = "UPDATE received SET frame = NULL, call_id = ? WHERE tool_use = ?";
    db.prepare_cached(sql)?.execute([call, waiting.tool_use])?;
    set(db, call, Some(changes))
}

/// `None` unless it is known exactly.
fn given_to_client(db: &Connection, call: CallId) -> rusqlite::Result<Option<String>> {
    let delivered = match delivered::of_call(db, call) {
        Err(error) if body::is_unreadable(&error) => return Ok(None),
        delivered => delivered?,
    };
    // An edited reply may have been too long to record.
    let sql = "SELECT 1 FROM calls WHERE id = ? AND (rules GLOB '*:cap,*' OR rules GLOB '*:hint,*')";
    match delivered {
        Some(delivered) => Ok(delivered.is_exact.then_some(delivered.frame)),
        None if db.prepare_cached(sql)?.exists([call])? => Ok(None),
        None => stored(db, call, "'response'"),
    }
}

/// The join is gone or in doubt, so the text goes back to its tool use, if that is still there.
fn withdraw(db: &Connection, call: CallId) -> rusqlite::Result<()> {
    if let Some(frame) = stored(db, call, exchange::RECEIVED)? {
        super::tokens::count(db, call)?;
        db.prepare_cached("UPDATE received SET frame = ?, call_id = NULL WHERE call_id = ?")?
            .execute((frame, call))?;
    }
    db.prepare_cached("DELETE FROM frames WHERE call_id = ? AND role = 'received'")?.execute([call])?;
    set(db, call, None)
}

pub(crate) fn set(db: &Connection, call: CallId, changes: Option<Vec<ResultChange>>) -> rusqlite::Result<()> {
    let sql = "UPDATE calls SET result_changes = ? WHERE id = ?";
    db.prepare_cached(sql)?.execute((changes.map(ResultChanges), call)).map(drop)
}

/// A damaged frame is as good as none.
fn stored(db: &Connection, call: CallId, roles: &str) -> rusqlite::Result<Option<String>> {
    exchange::last_frame(db, call, roles)
        .or_else(|error| if body::is_unreadable(&error) { Ok(None) } else { Err(error) })
}
