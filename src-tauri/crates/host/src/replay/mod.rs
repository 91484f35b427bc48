//! A recorded call, made ready to be sent again. Nothing here says how to start its server.

mod verdict;

use std::path::{Path, PathBuf};

use scry_traces::{Call, CallDetail, Handshake, Source, Traces};
use scry_wire::{Direction, MASK, Message, Redactor, Role, Status};
use serde_json::Value;

use crate::{Comparison, Error, Outcome, Request, ServerKey, compare::member_path, numbers, parse_object};
pub use verdict::{Judged, Verdict};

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

pub struct Recorded {
    pub call: Call,
    pub handshake: Option<Handshake>,
    /// A tool's or prompt's arguments, or any other request's parameters, as JSON text.
    pub arguments: String,
    pub outcome: Outcome,
    /// Whether Scry made it up, as a replay or as part of a check.
    pub is_synthetic: bool,
    /// `None` if the request was not stored whole.
    params: Option<Value>,
    answer_is_cut: bool,
    /// It comes from a capture or a transcript, which anyone may have written.
    is_imported: bool,
}

impl Recorded {
    pub fn load(traces: &Traces, id: i64) -> Result<Self, Error> {
        let CallDetail { call, arguments, result, error, .. } = traces.call_detail(id)?;
        let (frames, is_from_transcript) = (traces.frames(id)?, call.source != Source::Wire);
        let request = frames.iter().find(|frame| frame.role == Role::Request && !frame.cut);
        let request = request.map(|frame| traces.frame_text(frame.id)).transpose()?;
        let is_probe = request.as_deref().and_then(Message::parse).is_some_and(|sent| sent.is_probing());
        let request = request.and_then(|text| serde_json::from_str::<Value>(&text).ok());
        let mut params =
            request.map(|frame| frame.get("params").and_then(Value::as_object).cloned().unwrap_or_default());
        // These belong to the first conversation: its tokens, its tool-use id and its rounds of input.
        let [meta, ..] =
            ["_meta", "inputResponses", "requestState", "task"].map(|key| params.as_mut()?.shift_remove(key));
        Ok(Self {
            handshake: call.connection_id.map(|id| traces.handshake(id)).transpose()?.flatten(),
            arguments: arguments.unwrap_or_else(|| "{}".into()),
            outcome: Outcome {
                // A refusal that a check asked for is not stored as a failure, but its replay is one.
                status: if call.status == Status::Closed && error.is_some() {
                    Status::RpcError
                } else {
                    call.status
                },
                result,
                error,
                message: None,
                duration_ms: call.duration_ms,
            },
            is_synthetic: is_probe || meta.is_some_and(|meta| meta.get(REPLAY_OF).is_some()),
            params: params.map(Value::from),
            is_imported: is_from_transcript || traces.is_imported(id)?,
            // A transcript has only what the model was shown of an answer.
            answer_is_cut: is_from_transcript
                || frames.iter().any(|frame| frame.cut && matches!(frame.role, Role::Response | Role::Late)),
            call,
        })
    }

    /// Whether a query's replay takes this call. Handshakes and lists are left out.
    pub fn is_work(call: &Call) -> bool {
        call.direction == Direction::ClientToServer && WORK.contains(&call.method.as_str())
    }

    /// Whether there is a whole answer to compare a new one with.
    pub fn is_comparable(&self) -> bool {
        !self.answer_is_cut && self.outcome.is_answered()
    }

    /// The server to send it to. That is in the call's own project, since the same name elsewhere may be another
    /// server. But an import never chooses the folder whose config is run: for that it is `here`, where the user is.
    pub fn server(&self, here: Option<&Path>) -> ServerKey {
        let own = || self.call.project.as_ref().map(PathBuf::from).filter(|folder| folder.is_dir());
        let project = if self.is_imported { here.map(Into::into) } else { own() };
        ServerKey { name: self.call.server.clone(), project }
    }

    /// The request as it was, or with `edited` in place of its arguments. It never holds a mask.
    pub fn request(&self, edited: Option<&str>) -> Result<Request, Error> {
        let (id, method) = (self.call.id, self.call.method.as_str());
        let refuse = |reason| Error::NotReplayable { id, reason };
        if self.call.direction != Direction::ClientToServer {
            return Err(refuse("the server sent it, not the client"));
        }
        if !WORK.contains(&method) && !READS.contains(&method) {
            return Err(refuse("it only has a meaning in the connection that it was part of"));
        }
        let mut params = self.params.clone().ok_or_else(|| refuse("its request was not stored whole"))?;
        match edited.map(|text| parse_object("the arguments", text)).transpose()? {
            Some(arguments) if matches!(method, "tools/call" | "prompts/get") => {
                params["arguments"] = arguments.into()
            }
            Some(all) => params = all.into(),
            None => numbers::check("the recorded arguments", &self.arguments)?,
        }
        let mut paths = Vec::new();
        find_masks("", &params, &mut paths);
        if !paths.is_empty() {
            let shown = |path: &String| path.strip_prefix("arguments.").unwrap_or(path).to_owned();
            return Err(Error::Masked { id, paths: paths.iter().map(shown).collect() });
        }
        let mut request = Request::new(method, params);
        request.meta.insert(REPLAY_OF.into(), id.into());
        Ok(request)
    }

    /// `after` has been through the same redactor.
    pub fn compare(&self, after: &Outcome, redactor: &Redactor, ignored: &[String]) -> Comparison {
        Comparison::of_outcomes(&self.outcome.clone().redacted(redactor), after, ignored)
    }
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
