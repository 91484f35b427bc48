use chrono::{DateTime, Utc};
use scry_db::{
    Call, Db, Error, Source, Where,
    body::{Body, FRAME_TEXT},
    columns::{self, time},
    exchange::{self, STDERR_MARGIN_US},
};
use scry_wire::{Message, Role, Status, describe::Progress};
use serde::Serialize;

use crate::{
    calls::{self, Page},
    connections::{self, Connection},
    delivered::{self, Delivered},
    frames::{self, Frame, OutputLine},
    received::{self, Received},
    turns::{self, TurnSummary},
};

const STDERR_LINES: usize = 200;
const SAME_ARGUMENTS: u32 = 8;
pub const PROGRESS_UPDATES: u32 = 500;

/// One call in full. Payloads are JSON *text*, so that big integers keep every digit; a cut one is not valid JSON.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct CallDetail {
    pub call: Call,
    /// A tool's or prompt's arguments, or any other request's parameters.
    pub arguments: Option<String>,
    /// A JSON object from each argument's name to its type.
    pub argument_types: String,
    pub result: Option<String>,
    /// The JSON-RPC error, in place of a result.
    pub error: Option<String>,
    /// What the client got, if a rule edited the reply or Scry gave it. The two above are always the server's.
    pub delivered: Option<Delivered>,
    /// What the model got, if the client changed a recorded result.
    pub received: Option<Received>,
    pub frames: Vec<Frame>,
    pub connection: Option<Connection>,
    /// What the server wrote to stderr around the time of the call.
    pub stderr: Vec<OutputLine>,
    /// There was more, and these are the last lines.
    pub stderr_cut: bool,
    /// The latest calls to this server with the same arguments. It may include this one.
    pub same_arguments: Vec<Call>,
    /// From the main agent down to the one that made the call, if a transcript tells.
    pub lineage: Vec<String>,
    pub turn: Option<TurnSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ProgressUpdate {
    pub id: i64,
    pub at: DateTime<Utc>,
    #[serde(flatten)]
    pub progress: Progress,
}

pub fn get(db: &Db, id: i64) -> Result<CallDetail, Error> {
    let _snapshot = db.unchecked_transaction()?;
    let call = calls::get(db, id)?;
    let frames = frames::of_call(db, id)?;
    let request = frames.iter().find(|frame| frame.role == Role::Request);
    let sql = "SELECT argument_types, fingerprint FROM calls WHERE id = ?";
    let (argument_types, fingerprint): (_, i64) = db.query_row(sql, [id], |row| row.try_into())?;
    let (error, result) = match exchange::answer(db, id)? {
        Some(answer) if answer.is_rpc_error => (Some(answer.text), None),
        answer => (None, answer.map(|answer| answer.text)),
    };
    let same = Where::default().and("fingerprint = ?", fingerprint).and("server = ?", call.server.clone());
    let (stderr, stderr_cut) = stderr_around(db, &call, &frames)?;
    Ok(CallDetail {
        arguments: request
            .map(|frame| frames::text(db, frame.id))
            .transpose()?
            .map(|frame| exchange::arguments(&frame)),
        argument_types,
        result,
        error,
        delivered: delivered::of_call(db, id)?,
        received: received::of_call(db, id)?,
        connection: call.connection_id.map(|id| connections::get(db, id)).transpose()?,
        stderr,
        stderr_cut,
        // The arguments of a cut request are not known well enough to compare.
        same_arguments: match request {
            Some(frame) if frame.cut => Vec::new(),
            _ => calls::matching(db, &same, Page::newest(SAME_ARGUMENTS))?,
        },
        lineage: turns::lineage(db, &call)?,
        turn: call.turn_id.map(|turn| turns::summary(db, turn)).transpose()?,
        // A transcript's call is stored in the shape of frames, but none crossed a wire that Scry saw.
        frames: if call.source == Source::Wire { frames } else { Vec::new() },
        call,
    })
}

/// A call's last 500 progress notifications, oldest first.
pub fn progress(db: &Db, call: i64) -> Result<Vec<ProgressUpdate>, Error> {
    let sql = format!(
        "SELECT id, at, {FRAME_TEXT} FROM frames WHERE call_id = ? AND role = 'progress' ORDER BY id DESC LIMIT {PROGRESS_UPDATES}"
    );
    let mut updates = columns::all(db, &sql, [call], |row| {
        let (id, at, Body::<String>(text)) = row.try_into()?;
        let progress = Message::parse(&text).as_ref().map(Progress::of).unwrap_or_default();
        Ok(ProgressUpdate { id, at: time(at), progress })
    })?;
    updates.reverse();
    Ok(updates)
}

fn stderr_around(db: &Db, call: &Call, frames: &[Frame]) -> Result<(Vec<OutputLine>, bool), Error> {
    let Some(connection) = call.connection_id else { return Ok((Vec::new(), false)) };
    let mut around = frames::stderr().and("at >= ?", call.started_at.timestamp_micros() - STDERR_MARGIN_US);
    // What explains an unanswered call may come at any later time.
    let has_ended = call.timed_out() || !matches!(call.status, Status::Pending | Status::Lost);
    if let Some(last) = frames.last().filter(|_| has_ended) {
        around = around.and("at <= ?", last.at.timestamp_micros() + STDERR_MARGIN_US);
    }
    frames::output_tail(db, connection, around, STDERR_LINES)
}
