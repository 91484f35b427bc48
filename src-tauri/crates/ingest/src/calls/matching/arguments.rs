//! Whether two stored requests can have had the same arguments. Doubt counts as yes: a candidate too many can leave an
//! agent unknown, but one too few can make it wrong.

use rusqlite::Connection;
use scry_db::{body, exchange};
use scry_redact::MASK;
use scry_wire::CallId;
use serde_json::{Map, Value};

/// Only requests above this are ever cut.
const LARGE_BYTES: i64 = 16 << 10;
/// Gemini CLI adds it to every tool for its own use.
const CLIENTS_OWN: &str = "wait_for_previous";

pub(super) struct Arguments {
    text: String,
    /// `None` if they were cut, or cannot be read.
    value: Option<Value>,
    is_large: bool,
}

impl Arguments {
    pub fn of(db: &Connection, call: CallId) -> rusqlite::Result<Self> {
        let size: i64 = db
            .prepare_cached("SELECT request_bytes FROM calls WHERE id = ?")?
            .query_row([call], |row| row.get(0))?;
        let text = exchange::arguments(&request(db, call)?);
        Ok(Self { value: serde_json::from_str(&text).ok(), text, is_large: size > LARGE_BYTES })
    }

    pub fn fit(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Some(ours), Some(theirs)) => same(ours, theirs),
            _ => (self.is_large && other.is_large) || self.text == other.text,
        }
    }
}

/// Empty if it is damaged.
pub(super) fn request(db: &Connection, call: CallId) -> rusqlite::Result<String> {
    match exchange::last_frame(db, call, exchange::REQUESTS) {
        Err(error) if body::is_unreadable(&error) => Ok(String::new()),
        frame => Ok(frame?.unwrap_or_default()),
    }
}

/// The two were redacted apart, and a client may drop a null or turn a string into what the schema asks for.
fn same(ours: &Value, theirs: &Value) -> bool {
    let within = |ours: &Map<_, _>, theirs: &Map<String, Value>| {
        ours.iter().all(|(name, value): (&String, &Value)| {
            name == CLIENTS_OWN || value.is_null() || theirs.contains_key(name)
        })
    };
    match (ours, theirs) {
        (Value::String(ours), Value::String(theirs)) if ours.contains(MASK) || theirs.contains(MASK) => {
            let ((our_start, our_end), (their_start, their_end)) =
                (unmasked_ends(ours), unmasked_ends(theirs));
            (our_start.starts_with(their_start) || their_start.starts_with(our_start))
                && (our_end.ends_with(their_end) || their_end.ends_with(our_end))
        }
        (Value::String(text), _) | (_, Value::String(text)) if text.contains(MASK) => true,
        (Value::Object(ours), Value::Object(theirs)) => {
            let agrees = |(name, value)| theirs.get::<String>(name).is_none_or(|other| same(value, other));
            within(ours, theirs) && within(theirs, ours) && ours.iter().all(agrees)
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| same(ours, theirs))
        }
        (Value::Number(ours), Value::Number(theirs)) => ours.as_f64() == theirs.as_f64(),
        (Value::String(ours), Value::String(theirs)) => ours == theirs,
        (Value::String(text), other) | (other, Value::String(text)) => {
            serde_json::from_str(text).is_ok_and(|parsed: Value| !parsed.is_string() && same(&parsed, other))
        }
        _ => ours == theirs,
    }
}

/// What stands before the first mask and after the last. A mask in JSON brings quotes of its own, which are left out.
fn unmasked_ends(text: &str) -> (&str, &str) {
    let (start, end) = (text.split(MASK).next().unwrap_or(text), text.rsplit(MASK).next().unwrap_or(text));
    (start.trim_end_matches(['"', '\\']), end.trim_start_matches(['"', '\\']))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::same;

    #[test]
    fn order_spelling_and_masks_make_no_difference_and_values_do() {
        for (ours, theirs, is_same) in [
            (json!({"a": {"x": 1, "y": 2}, "b": null}), json!({"a": {"y": 2.0, "x": "1"}}), true),
            (
                json!({"on": "true", "ids": "[1]", "wait_for_previous": true}),
                json!({"on": true, "ids": [1]}),
                true,
            ),
            (json!({"key": "a [REDACTED]", "n": 1}), json!({"key": "a b", "n": 1}), true),
            (json!({"key": "[REDACTED]", "n": 1}), json!({"key": "b", "n": 2}), false),
            (json!("a [REDACTED] c"), json!("[REDACTED] b c"), true),
            (json!(r#"{"pin":"[REDACTED]"}"#), json!(r#"{"pin":1234}"#), true),
            (json!("password=[REDACTED]"), json!("lamp"), false),
            (json!("[REDACTED]@shop/orders"), json!("[REDACTED]@shop/stock"), false),
            (json!({"ids": [1, 2]}), json!({"ids": [2, 1]}), false),
            (json!({"a": 1}), json!({"a": 1, "b": 1}), false),
        ] {
            assert_eq!((same(&ours, &theirs), same(&theirs, &ours)), (is_same, is_same), "{ours} {theirs}");
        }
    }
}
