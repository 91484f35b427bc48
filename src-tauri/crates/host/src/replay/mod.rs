//! A recorded call, made ready to be sent again. Nothing here says how to start its server.

mod masks;
mod replayer;
mod secrets;
mod verdict;

use std::path::{Path, PathBuf};

pub use replayer::{Judgement, Replayer};
use scry_redact::{MASK, Redactor};
use scry_wire::{Body, Direction, Message, handshake::Handshake};
use serde_json::Value;
pub use verdict::{Judged, Verdict};

use crate::{
    CallResult, Comparison, Error, Request, ServerKey, Window, compare::member_path, numbers, parse_object,
};

/// In a replay's `_meta`, the id of the original.
const REPLAY_OF: &str = "dev.scry/replayOf";
/// The requests that do a server's work, as opposed to describing it.
const WORK: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];
const READS: [&str; 6] = [
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "completion/complete",
    "ping",
];

/// What the store or a capture has of a call.
pub struct Recorded {
    pub id: i64,
    pub server: String,
    pub project: Option<String>,
    pub direction: Direction,
    pub method: String,
    pub handshake: Option<Handshake>,
    /// The request's frame. `None` if it was not stored whole.
    pub frame: Option<String>,
    /// A tool's or prompt's arguments, or any other request's parameters, as JSON text.
    pub arguments: String,
    pub outcome: CallResult,
    pub answer_is_cut: bool,
    /// It comes from a capture or a transcript, which anyone may have written.
    pub is_imported: bool,
    pub ran: Window,
    /// When its server was started, in microseconds since 1970.
    pub connected_at: i64,
    /// To the questions that the server asked meanwhile, in order.
    pub answers: Vec<RecordedAnswer>,
}

/// What a client said to an elicitation or a sampling request.
#[derive(Clone)]
pub struct RecordedAnswer {
    pub method: String,
    /// As JSON text. `None` for a refusal.
    pub result: Option<String>,
}

impl Recorded {
    /// Whether a query's replay takes such a call. Handshakes and lists are left out.
    pub fn is_work(direction: Direction, method: &str) -> bool {
        direction == Direction::ClientToServer && WORK.contains(&method)
    }

    /// Whether Scry made it up, as a replay or as part of a check.
    pub fn is_synthetic(&self) -> bool {
        self.frame.as_deref().and_then(Message::parse).is_some_and(|sent| {
            sent.is_probing()
                || matches!(&sent.body, Body::Request { params, .. } if params.object("_meta").has(REPLAY_OF))
        })
    }

    fn params(&self) -> Option<Value> {
        let frame: Value = serde_json::from_str(self.frame.as_ref()?).ok()?;
        let mut params = frame["params"].as_object().cloned().unwrap_or_default();
        // These belong to the first conversation: its tokens, its tool-use id and its rounds of input.
        params.retain(|key, _| !["_meta", "inputResponses", "requestState", "task"].contains(&key.as_str()));
        Some(params.into())
    }

    /// Whether there is a whole answer to compare a new one with.
    pub fn is_comparable(&self) -> bool {
        !self.answer_is_cut && self.outcome.is_answered()
    }

    /// The server to send it to. That is in the call's own project, since the same name elsewhere may be another
    /// server. But an import never chooses the folder whose config is run: for that it is `here`, where the user is.
    pub fn server(&self, here: Option<&Path>) -> ServerKey {
        let own = || self.project.as_ref().map(PathBuf::from).filter(|folder| folder.is_dir());
        let project = if self.is_imported { here.map(Into::into) } else { own() };
        ServerKey { name: self.server.clone(), project }
    }

    /// The request as it was, or with `edited` in place of its arguments. It never holds a mask.
    pub fn request(&self, edited: Option<&str>) -> Result<Request, Error> {
        self.request_with(self.params_to_send(edited)?)
    }

    /// Where its arguments and answers hold masks.
    pub fn masked(&self) -> Vec<String> {
        let answers = self.answers.iter().filter_map(|it| serde_json::from_str(it.result.as_ref()?).ok());
        self.params().into_iter().chain(answers).flat_map(|value| masks_in(&value)).collect()
    }

    fn params_to_send(&self, edited: Option<&str>) -> Result<Value, Error> {
        let (id, method) = (self.id, self.method.as_str());
        let refuse = |reason| Error::NotReplayable { id, reason };
        if self.direction != Direction::ClientToServer {
            return Err(refuse("the server sent it, not the client"));
        }
        if !WORK.contains(&method) && !READS.contains(&method) {
            return Err(refuse("it only has a meaning in the connection that it was part of"));
        }
        let mut params = self.params().ok_or_else(|| refuse("its request was not stored whole"))?;
        match edited.map(|text| parse_object("the arguments", text)).transpose()? {
            Some(arguments) if matches!(method, "tools/call" | "prompts/get") => {
                params["arguments"] = arguments.into()
            }
            Some(all) => params = all.into(),
            None => numbers::check("the recorded arguments", &self.arguments)?,
        }
        Ok(params)
    }

    fn request_with(&self, params: Value) -> Result<Request, Error> {
        self.check_unmasked(&params)?;
        let mut request = Request::new(&self.method, params);
        request.meta.insert(REPLAY_OF.into(), self.id.into());
        Ok(request)
    }

    fn check_unmasked(&self, value: &Value) -> Result<(), Error> {
        let paths = masks_in(value);
        if paths.is_empty() { Ok(()) } else { Err(Error::Masked { id: self.id, paths }) }
    }

    /// `after` has been through the same redactor.
    pub fn compare(&self, after: &CallResult, redactor: &Redactor, ignored: &[String]) -> Comparison {
        Comparison::of_outcomes(&self.outcome.clone().redacted(redactor), after, ignored)
    }
}

fn masks_in(value: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    find_masks("", value, &mut paths);
    paths.iter().map(|path| shown_path(path).to_owned()).collect()
}

fn shown_path(path: &str) -> &str {
    path.strip_prefix("arguments.").unwrap_or(path)
}

fn find_masks(path: &str, value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) if text.contains(MASK) => found.push(path.into()),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| find_masks(&format!("{path}[{at}]"), item, found));
        }
        Value::Object(members) => {
            for (key, member) in members {
                match key.contains(MASK) {
                    true => found.push(member_path(path, key)),
                    false => find_masks(&member_path(path, key), member, found),
                }
            }
        }
        _ => {}
    }
}
