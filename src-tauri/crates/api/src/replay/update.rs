//! Writing a run's new answers into its capture. Only the lines of what changed are touched, and none of their times.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::Path,
};

use scry_db::capture::{Capture, CapturedCall, CapturedFrame, Part};
use scry_home::{FileError, TextFile};
use scry_host::{CallResult, Fresh};
use scry_wire::{
    Direction, Message, Role, Status,
    describe::{Answer, Request},
    json::{Json, Object},
    tokens,
};
use serde_json::{Value, json};

use super::{
    runner::Changes,
    scripts::{as_array, tools_of},
};
use crate::{Error, ErrorCode, Result};

#[derive(Default)]
pub(super) struct Update {
    /// By number.
    lines: BTreeMap<u64, Edit>,
    /// The calls that it touches, by their lines.
    calls: BTreeSet<u64>,
}

#[derive(Default)]
struct Edit {
    /// A member by which the line is known to be the one that was replayed.
    expected: Option<(&'static str, Value)>,
    /// Null takes one away.
    members: Vec<(&'static str, Value)>,
    /// A new line to follow it.
    added: Option<String>,
}

impl Update {
    pub fn of(capture: &Capture, changes: &Changes, fresh: &Fresh) -> Self {
        let mut update = Self::default();
        let outcomes: HashMap<_, _> =
            changes.outcomes.iter().map(|(line, it)| (u64::from(*line), it)).collect();
        let frames = capture.calls.iter().flat_map(|call| &call.frames);
        let mut last_id = frames.map(|frame| frame.id).max().unwrap_or_default();
        for call in &capture.calls {
            update.rename(call, fresh);
            if let Some(outcome) = outcomes.get(&call.line) {
                last_id += 1;
                update.answer(capture, call, outcome, last_id);
            }
        }
        for (server, recorded, tools) in &changes.tools {
            let lists = capture.lists(server, "tools/list").into_iter();
            let alike =
                lists.filter(|pages| as_array(tools_of(pages).into_iter().map(Json::text)) == *recorded);
            alike.for_each(|pages| update.list(&pages, tools));
        }
        update
    }

    /// A handle that has a new form has it in the later requests too.
    fn rename(&mut self, call: &CapturedCall, fresh: &Fresh) {
        let sent =
            call.frames.iter().filter(|frame| frame.direction == Direction::ClientToServer && !frame.cut);
        for frame in sent {
            let text = fresh.rename(&frame.text);
            if text == frame.text {
                continue;
            }
            let request = Message::parse(&text).as_ref().and_then(Request::of);
            if let Some(request) = request.filter(|_| frame.role == Role::Request) {
                let fingerprint = format!("{:016x}", request.fingerprint());
                let summary = [("preview", json!(request.preview())), ("fingerprint", json!(fingerprint))];
                self.set_call(
                    call,
                    summary
                        .into_iter()
                        .chain([("target", json!(request.target)), ("requestBytes", json!(text.len()))]),
                );
            }
            self.set_frame(frame, text);
        }
    }

    fn answer(&mut self, capture: &Capture, call: &CapturedCall, outcome: &CallResult, new_id: i64) {
        let (key, value) = match (&outcome.result, &outcome.error) {
            (Some(result), _) => ("result", result),
            (None, Some(error)) => ("error", error),
            (None, None) => return,
        };
        let text = match call.response().zip(call.answer()) {
            Some((frame, old)) if old.is_rpc_error == outcome.error.is_some() => {
                replaced(&frame.text, old.value, value)
            }
            _ => {
                let asked = call
                    .frames
                    .iter()
                    .rfind(|frame| matches!(frame.role, Role::Request | Role::Retry | Role::Poll));
                let id =
                    asked.and_then(|frame| Object::parse(&frame.text)?.get("id")).map_or("null", Json::text);
                format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#)
            }
        };
        let code =
            outcome.error.as_deref().and_then(|error| Object::parse(error)?.get("code")).map(Json::text);
        let error_type = match outcome.status {
            Status::ToolError => Some("tool_error"),
            Status::RpcError => code.or(Some("rpc_error")),
            _ => None,
        };
        if call.response().is_none_or(|frame| frame.role == Role::Response) {
            self.set_call(call, [("status", json!(outcome.status)), ("errorType", json!(error_type))]);
        }
        self.sum_up(call, &text);
        match (call.response(), call.frames.last()) {
            (Some(frame), _) => self.set_frame(frame, text),
            (None, Some(last)) => {
                let at = scry_db::columns::time(call.started_at + call.duration_us.unwrap_or_default());
                let frame = json!({
                    "type": "frame",
                    "id": new_id,
                    "connection": call.connection.map(|at| &capture.connections[at].key),
                    "call": call.id,
                    "at": at,
                    "direction": Direction::ServerToClient,
                    "role": Role::Response,
                    "size": text.len(),
                    "text": text,
                });
                self.lines.entry(last.line).or_default().added = Some(frame.to_string());
            }
            (None, None) => {}
        }
    }

    /// Each tool stays on its page, and new ones go on the last.
    fn list(&mut self, pages: &[&CapturedCall], tools: &[String]) {
        let name = |tool: &str| Some(Object::parse(tool)?.string("name")?.into_owned());
        let mut left: Vec<_> = tools.iter().map(|tool| (name(tool), tool.as_str())).collect();
        for (at, page) in pages.iter().enumerate() {
            let Some((frame, old)) =
                page.response().zip(page.answer().and_then(|it| it.value.object().get("tools")))
            else {
                continue;
            };
            let olds: Vec<_> = old.items().into_iter().map(Json::text).collect();
            let mut take = |tool: &&str| {
                let wanted = name(tool);
                left.iter().position(|(name, _)| *name == wanted).map(|at| left.remove(at).1)
            };
            let mut kept: Vec<_> = olds.iter().filter_map(&mut take).collect();
            if at + 1 == pages.len() {
                kept.extend(left.drain(..).map(|(_, tool)| tool));
            }
            if kept != olds {
                let text = replaced(&frame.text, old, &as_array(kept));
                self.sum_up(page, &text);
                self.set_frame(frame, text);
            }
        }
    }

    /// What a call's line says of its response.
    fn sum_up(&mut self, call: &CapturedCall, response: &str) {
        let Some(answer) = Answer::of(response) else { return };
        let tokens = tokens::METHODS.contains(&call.method.as_str()).then(|| tokens::of_answer(&answer));
        self.set_call(
            call,
            [
                ("errorMessage", json!(answer.error_message())),
                ("resultBytes", json!(response.len())),
                ("resultTokens", json!(tokens)),
                ("resultType", json!(answer.result_type())),
            ],
        );
    }

    fn set_call(&mut self, call: &CapturedCall, members: impl IntoIterator<Item = (&'static str, Value)>) {
        self.calls.insert(call.line);
        if call.part != Part::Setup {
            let edit = self.lines.entry(call.line).or_default();
            edit.expected = Some(("id", json!(call.id)));
            edit.members.extend(members);
        }
    }

    fn set_frame(&mut self, frame: &CapturedFrame, text: String) {
        let edit = self.lines.entry(frame.line).or_default();
        edit.expected = Some(("text", json!(frame.text)));
        edit.members = vec![("size", json!(text.len())), ("text", json!(text))];
    }

    /// All at once or not at all, in the file's own encoding and with its line ends.
    pub fn write(&self, path: &Path) -> Result<u32> {
        let failed = |error: FileError| Error::new(ErrorCode::Storage, error);
        let changed = || {
            Error::refused(format_args!("{} changed during the replay, and was left alone", path.display()))
        };
        let Some(last) = self.lines.keys().next_back() else { return Ok(0) };
        let file = TextFile::read(path).map_err(failed)?;
        let (mut text, mut added, mut count) = (String::with_capacity(file.text.len()), 0, 0);
        for line in file.text.split_inclusive('\n') {
            count += 1;
            let (body, end) = line.split_at(line.trim_end().len());
            let object = || Object::parse(body).unwrap_or_default();
            if let Some(edit) = self.lines.get(&count) {
                let holds = |(name, value): &(&str, Value)| {
                    object().get(name).and_then(|it| serde_json::from_str::<Value>(it.text()).ok()).as_ref()
                        == Some(value)
                };
                if !edit.expected.iter().all(holds) {
                    return Err(changed());
                }
                text += &if edit.members.is_empty() {
                    body.to_owned()
                } else {
                    with_members(&object(), &edit.members)
                };
                text += end;
                text.extend(edit.added.iter().flat_map(|line| [line, end]));
                added += u64::from(edit.added.is_some());
            } else if added > 0 && body.len() < 100 && object().string("type").is_some_and(|it| it == "end") {
                let lines = object().get("lines").and_then(Json::number).unwrap_or_default() as u64;
                text +=
                    &(with_members(&object(), &[("lines", json!(lines + std::mem::take(&mut added)))]) + end);
            } else {
                text += line;
            }
        }
        if count < *last {
            return Err(changed());
        }
        file.replace(&text).map_err(failed)?;
        Ok(self.calls.len() as u32)
    }
}

/// `part` is a slice of `frame`.
fn replaced(frame: &str, part: Json, with: &str) -> String {
    let start = part.text().as_ptr().addr() - frame.as_ptr().addr();
    format!("{}{with}{}", &frame[..start], &frame[start + part.text().len()..])
}

/// The other members keep their order and their text, also those that this Scry does not know.
fn with_members(object: &Object, members: &[(&str, Value)]) -> String {
    let mut all: Vec<_> = object.members().map(|(name, value)| (name, value.text().to_owned())).collect();
    for (name, value) in members {
        match all.iter().position(|(known, _)| known == name) {
            Some(at) if value.is_null() => _ = all.remove(at),
            Some(at) => all[at].1 = value.to_string(),
            None if value.is_null() => {}
            None => all.push((name, value.to_string())),
        }
    }
    format!(
        "{{{}}}",
        Vec::from_iter(all.iter().map(|(name, value)| format!("{}:{value}", json!(name)))).join(",")
    )
}
