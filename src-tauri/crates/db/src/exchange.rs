//! A call's arguments and answer, read from its stored frames.

use std::sync::LazyLock;

use rusqlite::{Connection, OptionalExtension};
use scry_wire::{
    Message,
    describe::{Answer, Request},
};

use crate::body::{Body, FRAME_TEXT};

/// Stderr is a pipe of its own, so a line about a call can arrive a little before or after it.
pub const STDERR_MARGIN_US: i64 = 500_000;
/// Roles, for [`last_frame`].
pub const REQUESTS: &str = "'request'";
pub const RECEIVED: &str = "'received'";
pub const DELIVERED: &str = "'delivered'";
pub const ANSWERS: &str = "'response', 'late'";

/// A call's arguments as a JSON object, in a query of `calls`. Null unless its request is stored whole.
pub static ARGUMENTS: LazyLock<String> = LazyLock::new(|| {
    format!(
        "(SELECT arguments({FRAME_TEXT}) FROM frames WHERE call_id = calls.id AND role = 'request'
          ORDER BY frames.id LIMIT 1)"
    )
});

pub struct StoredAnswer {
    /// JSON, unless the frame was cut.
    pub text: String,
    pub is_rpc_error: bool,
}

/// The arguments in a request's frame.
pub fn arguments(frame: &str) -> String {
    whole_arguments(frame).unwrap_or_else(|| {
        from_key(frame, "arguments").or_else(|| from_key(frame, "params")).unwrap_or(frame).to_owned()
    })
}

/// `None` if the frame was cut.
pub fn whole_arguments(frame: &str) -> Option<String> {
    Some(Request::of(&Message::parse(frame)?)?.arguments_json())
}

/// The call's last word: its response, or else a reply that came after it was cancelled.
pub fn answer(db: &Connection, call: i64) -> rusqlite::Result<Option<StoredAnswer>> {
    Ok(last_frame(db, call, ANSWERS)?.map(|frame| StoredAnswer::of(&frame)))
}

impl StoredAnswer {
    pub fn of(frame: &str) -> Self {
        match Answer::of(frame) {
            Some(answer) => Self { text: answer.value.text().to_owned(), is_rpc_error: answer.is_rpc_error },
            None => {
                let (result, error) = (from_key(frame, "result"), from_key(frame, "error"));
                Self {
                    text: result.or(error).unwrap_or(frame).to_owned(),
                    is_rpc_error: result.is_none() && error.is_some(),
                }
            }
        }
    }
}

/// The text blocks of a frame's result, each on its own lines.
pub fn texts(frame: &str) -> String {
    let Some(answer) = Answer::of(frame) else { return StoredAnswer::of(frame).text };
    let blocks = answer.value.object().get("content").map(|content| content.objects()).unwrap_or_default();
    Vec::from_iter(blocks.iter().filter_map(|block| block.string("text"))).join("\n")
}

/// A cut frame cannot be parsed, so this takes all that follows a key near its start.
fn from_key<'a>(frame: &'a str, key: &str) -> Option<&'a str> {
    let at = frame[..frame.floor_char_boundary(4096)].find(&format!("\"{key}\""))?;
    frame[at + key.len() + 2..].trim_start().strip_prefix(':').map(str::trim_start)
}

/// The text of a call's latest frame in one of these roles.
pub fn last_frame(db: &Connection, call: i64, roles: &str) -> rusqlite::Result<Option<String>> {
    let sql = format!(
        "SELECT {FRAME_TEXT} FROM frames WHERE call_id = ? AND role IN ({roles}) ORDER BY id DESC LIMIT 1"
    );
    Ok(db.prepare_cached(&sql)?.query_row([call], |row| row.get(0)).optional()?.map(|Body(text)| text))
}
