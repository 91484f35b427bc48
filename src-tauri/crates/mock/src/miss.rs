//! The errors for requests to which the capture has no answer.

use scry_db::capture::Question;
use scry_host::{Comparison, DifferenceKind};
use scry_wire::{describe::shorten, handshake, json::Json};
use serde_json::json;

use crate::{
    masks, nearest,
    recording::Recording,
    reply::{INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, Outcome, RESOURCE_NOT_FOUND, object},
};

/// Tells the mock's own errors from the recorded ones.
const SOURCE: &str = "scry mock";
const MAX_DIFFERENCES: usize = 10;
const MAX_VALUE: usize = 200;
const MAX_REQUEST: usize = 600;
/// A larger request is only in the message, cut short.
const MAX_DATA: usize = 64 << 10;

pub fn unanswered(line: u64, why: &str) -> Outcome {
    let message = format!(
        "{SOURCE}: this call was recorded without a whole answer (line {line} of the capture): {why}."
    );
    Outcome::error(
        INTERNAL_ERROR,
        &message,
        json!({ "source": SOURCE, "reason": "unanswered", "line": line }),
    )
}

/// The call was recorded, but not with what the client has now answered to its question.
pub fn other_answer(line: u64, question: &Question) -> Outcome {
    let recorded = question.result.as_deref().map_or("an error".into(), |it| shorten(it, MAX_REQUEST));
    let message = format!(
        "{SOURCE}: this answer to `{}` was not recorded. The call in line {line} of the capture got {recorded}",
        question.method
    );
    Outcome::error(
        INVALID_PARAMS,
        &message,
        json!({ "source": SOURCE, "reason": "other-answer", "line": line }),
    )
}

pub fn unrecorded(recording: &Recording, method: &str, subject: &str, sent: &str) -> Outcome {
    let shown = shorten(method, MAX_VALUE);
    let Some(nearest) = nearest::find(recording, method, subject, sent).map(|at| &recording.requests[at])
    else {
        let message = format!("{SOURCE}: no `{shown}` was recorded.");
        let data = json!({ "source": SOURCE, "reason": "unrecorded" });
        return Outcome::error(code(recording, method), &message, data);
    };
    let (line, recorded) = (nearest.takes[0].line, &*nearest.params);
    let differences = differences(recorded, sent);
    let message = format!(
        "{SOURCE}: this `{shown}` was not recorded. The nearest, in line {line} of the capture, is {}\n{}",
        shorten(recorded, MAX_REQUEST),
        differences.join("\n")
    );
    let params = if recorded.len() <= MAX_DATA { recorded } else { "null" };
    let data = object([
        ("source", json!(SOURCE).to_string()),
        ("reason", json!("unrecorded").to_string()),
        ("nearest", object([("line", line.to_string().as_str()), ("params", params)])),
        ("differences", json!(differences).to_string()),
    ]);
    Outcome::error(code(recording, method), &message, data)
}

/// The code with which a server would refuse it.
fn code(recording: &Recording, method: &str) -> i64 {
    let is_offered = recording.greeting.offers_method(method);
    match method {
        "resources/read" if is_offered => RESOURCE_NOT_FOUND,
        "tools/call" | "prompts/get" | "completion/complete" if is_offered => INVALID_PARAMS,
        _ if recording.groups.contains_key(method) => INVALID_PARAMS,
        // A server need not have templates, so clients take this well.
        "resources/templates/list" => METHOD_NOT_FOUND,
        _ if is_offered && handshake::is_list(method) => INTERNAL_ERROR,
        _ => METHOD_NOT_FOUND,
    }
}

fn differences(recorded: &str, sent: &str) -> Vec<String> {
    let both = Json::parse(recorded).zip(Json::parse(sent));
    let comparison = Comparison::of_json(
        recorded,
        &both.map_or(sent.into(), |(old, new)| masks::masked_alike(old, new, 0)),
    );
    let described = comparison.changes.iter().take(MAX_DIFFERENCES).map(|change| {
        let side = |side| {
            let lines = change.lines.iter().filter(|line| line.side == Some(side));
            let text = Vec::from_iter(lines.map(|line| line.text.trim())).join(" ");
            if text.is_empty() { "nothing".into() } else { shorten(&text, MAX_VALUE) }
        };
        let path = shorten(&change.path, MAX_VALUE);
        format!("{path}: recorded {}, sent {}", side(DifferenceKind::Removed), side(DifferenceKind::Added))
    });
    let mut lines: Vec<_> = described.collect();
    match (comparison.changes.len() + comparison.more - lines.len(), lines.len()) {
        (_, 0) => lines.push("They differ only in how the JSON inside a string is written.".into()),
        (0, _) => {}
        (more, _) => lines.push(format!("and {more} more")),
    }
    lines
}
