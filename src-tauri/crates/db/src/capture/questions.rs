//! What a server asked its client in the middle of a call, in either era.

use std::collections::HashMap;

use scry_wire::{Direction, Role, json::Object};

use super::{Capture, CapturedCall};

/// A legacy server sends these as requests of its own, which name no call.
const QUESTIONS: [&str; 2] = ["elicitation/create", "sampling/createMessage"];
const ASKERS: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];

pub struct Question {
    /// Questions of one round were asked together.
    pub round: usize,
    /// Among the `inputRequests`. A legacy question has none.
    pub key: Option<String>,
    pub method: String,
    /// As JSON text, like the result.
    pub params: Option<String>,
    /// `None` if the client gave an error, or nothing.
    pub result: Option<String>,
}

impl Capture {
    /// By the line of the call that asked, each call's in their order.
    pub fn questions(&self) -> HashMap<u64, Vec<Question>> {
        let (mut found, mut running) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<&CapturedCall>>::new());
        for call in &self.calls {
            let open = running.entry(call.connection).or_default();
            open.retain(|it| call.started_at <= it.started_at + it.duration_us.unwrap_or_default());
            if call.direction == Direction::ClientToServer && ASKERS.contains(&call.method.as_str()) {
                open.push(call);
                found.extend(Some((call.line, in_rounds(call))).filter(|(_, asked)| !asked.is_empty()));
            } else if QUESTIONS.contains(&call.method.as_str()) {
                // Of calls that overlap, each is taken to ask once before any asks again.
                let Some(asker) = open.iter().min_by_key(|it| found.get(&it.line).map_or(0, Vec::len)) else {
                    continue;
                };
                let asked = found.entry(asker.line).or_default();
                let request = call.request().and_then(|frame| Object::parse(&frame.text));
                asked.push(Question {
                    round: asked.len(),
                    key: None,
                    method: call.method.clone(),
                    params: request.and_then(|it| it.get("params")).map(|it| it.text().into()),
                    result: call.answer().filter(|it| !it.is_rpc_error).map(|it| it.value.text().into()),
                });
            }
        }
        found
    }
}

/// From protocol version 2026-07-28 a server asks in a result, and the client answers by sending the call again.
fn in_rounds(call: &CapturedCall) -> Vec<Question> {
    let (mut questions, mut asked) = (Vec::new(), Object::default());
    for (round, frame) in call.frames.iter().enumerate() {
        let message = || Object::parse(&frame.text).unwrap_or_default();
        if frame.role == Role::Interim {
            asked = message().object("result").object("inputRequests");
        } else if frame.role == Role::Retry {
            let given = message().object("params").object("inputResponses");
            questions.extend(asked.members().filter_map(|(key, question)| {
                let question = question.object();
                Some(Question {
                    round,
                    key: Some(key.into()),
                    method: question.string("method")?.into_owned(),
                    params: question.get("params").map(|it| it.text().into()),
                    result: given.get(key).map(|it| it.text().into()),
                })
            }));
        }
    }
    questions
}
