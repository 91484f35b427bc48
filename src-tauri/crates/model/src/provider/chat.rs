//! Chat completions, with the variations of the servers that offer them.

use serde_json::{Map, Value, json};

use super::{
    Request,
    events::{self, Progress, items, text},
    reply::{self, ReplyWriter},
};
use crate::{
    Ending, ModelSettings,
    conversation::{Call, Message, ProviderData},
};

pub(crate) const PATH: &str = "chat/completions";

/// Gemini's thought signatures, on a message or on a call.
const EXTRA: &str = "extra_content";
/// DeepSeek and Kimi refuse a call without it. Servers that say `reasoning` refuse a message with it.
const REASONING: &str = "reasoning_content";
/// OpenRouter's signed and encrypted thinking.
const DETAILS: &str = "reasoning_details";

pub(super) fn body(settings: &ModelSettings, request: Request) -> Value {
    let name = settings.name.trim();
    let system = request.system.map(|system| json!({ "role": "system", "content": system }));
    let messages: Vec<_> = system.into_iter().chain(request.messages.iter().flat_map(message)).collect();
    let mut body = json!({
        "model": name,
        "stream": true,
        "stream_options": { "include_usage": true },
        "messages": messages,
    });
    // OpenAI refuses an empty list.
    if !request.tools.is_empty() {
        body["tools"] =
            request.tools.iter().map(|tool| json!({ "type": "function", "function": tool })).collect();
    }
    if let Some(limit) = settings.max_tokens {
        // OpenAI's reasoning models take only the new name, and many other servers only the old one.
        let is_reasoner = ["gpt-5", "gpt-6", "o1", "o3", "o4"].iter().any(|start| name.starts_with(start));
        body[if is_reasoner { "max_completion_tokens" } else { "max_tokens" }] = limit.into();
    }
    if settings.thinking {
        body["reasoning_effort"] = "medium".into();
    }
    body
}

fn message(message: &Message) -> Vec<Value> {
    match message {
        Message::Prompt(text) => vec![json!({ "role": "user", "content": text })],
        Message::Results(results) => results
            .iter()
            .map(|it| json!({ "role": "tool", "tool_call_id": it.id, "content": it.text }))
            .collect(),
        Message::Reply { text, calls, provider_data } => {
            let mut reply = json!({ "role": "assistant", "content": text });
            let call = |call: &Call| {
                let function = json!({ "name": call.name, "arguments": call.object().to_string() });
                json!({ "id": call.id, "type": "function", "function": function })
            };
            let mut calls: Vec<_> = calls.iter().map(call).collect();
            if let ProviderData::Chat(members, extras) = provider_data {
                members.iter().for_each(|(name, value)| reply[name] = value.clone());
                for (call, extra) in calls.iter_mut().zip(extras) {
                    extra.iter().for_each(|extra| call[EXTRA] = extra.clone());
                }
            }
            if !calls.is_empty() {
                reply["tool_calls"] = calls.into();
            }
            vec![reply]
        }
    }
}

#[derive(Default)]
pub(super) struct Decoder {
    calls: Vec<Partial>,
    reasoning: String,
    details: Vec<Value>,
    extra: Option<Value>,
    finish: Option<String>,
}

#[derive(Default)]
struct Partial {
    index: Option<u64>,
    call: Call,
    extra: Option<Value>,
}

impl events::Decoder for Decoder {
    fn read(&mut self, mut event: Value, writer: &mut ReplyWriter) -> Result<Progress, Value> {
        if let Some(error) = event.get_mut("error").filter(|error| !error.is_null()) {
            return Err(error.take());
        }
        let (choice, counts) = (&event["choices"][0], &event["usage"]);
        self.read_delta(&choice["delta"], writer);
        let usage = reply::openai_usage(counts, "prompt_tokens", "completion_tokens");
        writer.reply.usage = usage.or(writer.reply.usage);
        match text(&choice["finish_reason"]) {
            "" => {}
            reason => self.finish = Some(reason.into()),
        }
        Ok(if self.finish.is_some() { Progress::Finished } else { Progress::Going })
    }

    fn end(self, writer: &mut ReplyWriter) -> Result<(), &'static str> {
        writer.reply.cut = match self.finish.as_deref().unwrap_or_default() {
            "length" | "model_length" | "max_tokens" => Some(Ending::TokenLimit),
            "content_filter" | "refusal" => Some(Ending::Filtered),
            "error" => return Err("it ended with an error, and gave no reason"),
            "tool_calls" | "function_call" if self.calls.is_empty() => {
                return Err("it announced a tool call, and sent none");
            }
            _ => None,
        };
        let (mut calls, mut extras) = (Vec::<Call>::new(), Vec::new());
        for Partial { mut call, extra, .. } in self.calls {
            // A result names its call by this alone.
            if call.id.is_empty() || calls.iter().any(|earlier| earlier.id == call.id) {
                call.id = format!("call_{}", uuid::Uuid::new_v4().simple());
            }
            calls.push(call);
            extras.push(extra);
        }
        let members = [
            (REASONING, (!self.reasoning.is_empty()).then(|| self.reasoning.into())),
            (DETAILS, (!self.details.is_empty()).then(|| self.details.into())),
            (EXTRA, self.extra),
        ];
        let members: Map<_, _> =
            members.into_iter().filter_map(|(name, it)| Some((name.into(), it?))).collect();
        let provider_data =
            if calls.is_empty() { ProviderData::Nothing } else { ProviderData::Chat(members, extras) };
        writer.reply.end(calls, provider_data);
        Ok(())
    }
}

impl Decoder {
    fn read_delta(&mut self, delta: &Value, writer: &mut ReplyWriter) {
        let reasoning = text(&delta[REASONING]);
        self.reasoning.push_str(reasoning);
        writer.think(if reasoning.is_empty() { text(&delta["reasoning"]) } else { reasoning });
        // Mistral's reasoning models send a list of typed parts.
        for part in items(&delta["content"]) {
            writer.think(text(&part["thinking"]));
            items(&part["thinking"]).iter().for_each(|part| writer.think(text(&part["text"])));
            writer.say(text(&part["text"]));
        }
        writer.say(text(&delta["content"]));
        writer.say(text(&delta["refusal"]));
        self.extra = present(&delta[EXTRA]).or(self.extra.take());
        for detail in items(&delta[DETAILS]) {
            writer.bytes += self.add_detail(detail);
        }
        for piece in items(&delta["tool_calls"]) {
            writer.bytes += self.add_piece(piece);
        }
    }

    /// A block of thinking comes in pieces, with its signature last, and has to go back whole. Returns its bytes.
    fn add_detail(&mut self, piece: &Value) -> usize {
        let member = if piece["type"] == "reasoning.summary" { "summary" } else { "text" };
        let is_open = |block: &&mut Value| {
            (&block["type"], &block["index"]) == (&piece["type"], &piece["index"])
                && block[member].is_string()
                && text(&block["signature"]).is_empty()
        };
        let Some(block) = self.details.last_mut().filter(is_open) else {
            self.details.push(piece.clone());
            return piece.to_string().len();
        };
        if let Value::String(so_far) = &mut block[member] {
            so_far.push_str(text(&piece[member]));
        }
        present(&piece["signature"]).into_iter().for_each(|signature| block["signature"] = signature);
        text(&piece[member]).len()
    }

    /// Gemini sends no `index`, and others give every call the same one, or no `id`. Returns its bytes.
    fn add_piece(&mut self, piece: &Value) -> usize {
        let (index, id, name) =
            (piece["index"].as_u64(), text(&piece["id"]), text(&piece["function"]["name"]));
        let arguments = match &piece["function"]["arguments"] {
            written @ (Value::Null | Value::String(_)) => text(written).to_owned(),
            parsed => parsed.to_string(),
        };
        let is_here = |it: &Partial| index.is_none() || it.index.is_none() || it.index == index;
        let by_id = self.calls.iter().rposition(|it| is_here(it) && !id.is_empty() && it.call.id == id);
        let open = by_id.or_else(|| self.calls.iter().rposition(is_here));
        let is_new = |open: &Call| {
            let is_whole = || serde_json::from_str::<Map<_, _>>(&open.arguments).is_ok();
            let has_other_id = !id.is_empty() && !open.id.is_empty() && id != open.id;
            !open.name.is_empty()
                && (open.name != name || has_other_id || (!arguments.is_empty() && is_whole()))
        };
        let at = match open {
            // Some servers repeat the whole call at its end, and it must not run twice.
            Some(at) if by_id.is_some() && !name.is_empty() && self.calls[at].is(name, &arguments) => {
                self.calls[at].call.arguments.clear();
                Some(at)
            }
            Some(at) if name.is_empty() || !is_new(&self.calls[at].call) => Some(at),
            None if name.is_empty() && id.is_empty() => self.calls.len().checked_sub(1),
            _ => None,
        };
        let at = at.unwrap_or_else(|| {
            self.calls.push(Partial { index, ..Partial::default() });
            self.calls.len() - 1
        });
        let Partial { call, extra, .. } = &mut self.calls[at];
        for (known, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if known.is_empty() {
                known.push_str(given);
            }
        }
        call.arguments.push_str(&arguments);
        *extra = present(&piece[EXTRA]).or(extra.take());
        1 + id.len() + name.len() + arguments.len()
    }
}

impl Partial {
    fn is(&self, name: &str, arguments: &str) -> bool {
        self.call.name == name && self.call.arguments == arguments
    }
}

fn present(value: &Value) -> Option<Value> {
    (!value.is_null()).then(|| value.clone())
}

#[cfg(test)]
mod tests {
    use super::{events::Decoder as _, *};
    use crate::provider::Reply;

    fn reply_to(deltas: Vec<Value>) -> Reply {
        let (mut reply, mut decoder) = (Reply::default(), Decoder::default());
        let mut writer = ReplyWriter::new(&mut reply, &drop);
        for delta in deltas {
            decoder.read(json!({ "choices": [{ "delta": delta }] }), &mut writer).unwrap();
        }
        decoder.end(&mut writer).unwrap();
        reply
    }

    /// An index, an id, a name and arguments.
    type Piece<'a> = (Option<u64>, &'a str, &'a str, &'a str);

    fn calls_of(pieces: &[Piece]) -> Vec<Call> {
        let delta = |(index, id, name, arguments): &Piece| json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }] });
        reply_to(pieces.iter().map(delta).collect()).calls
    }

    #[test]
    fn two_calls_stay_two_however_they_are_numbered() {
        let (zero, one, x, y) = (Some(0), Some(1), r#"{"n":1}"#, r#"{"n":2}"#);
        let (start, x_end, y_end) = (r#"{"n":"#, "1}", "2}");
        let streams: &[&[Piece]] = &[
            &[(zero, "a", "f", start), (one, "b", "f", start), (zero, "", "", x_end), (one, "", "", y_end)],
            &[(None, "a", "f", x), (None, "b", "f", y)],
            &[(None, "", "f", x), (None, "", "f", y)],
            &[(None, "a", "f", start), (None, "", "", x_end), (None, "b", "f", ""), (None, "", "", y)],
            &[(zero, "a", "f", ""), (zero, "", "", x), (zero, "b", "f", ""), (zero, "", "", y)],
            &[(zero, "", "f", ""), (zero, "", "", x), (zero, "", "f", start), (zero, "", "", y_end)],
            &[
                (zero, "a", "f", start),
                (zero, "b", "f", start),
                (zero, "a", "", x_end),
                (zero, "b", "", y_end),
            ],
            &[(zero, "a", "f", x), (zero, "a", "f", y)],
            &[(zero, "a", "f", x), (one, "a", "f", y)],
            &[(zero, "a", "f", start), (zero, "a", "f", x_end), (zero, "a", "f", ""), (one, "b", "f", y)],
            &[
                (zero, "a", "f", start),
                (zero, "", "", x_end),
                (zero, "a", "f", x),
                (Some(u64::MAX), "b", "f", y),
            ],
            &[(zero, "a", "f", start), (zero, "c", "", x_end), (one, "b", "", ""), (one, "", "f", y)],
        ];
        for stream in streams {
            let calls = calls_of(stream);
            let seen: Vec<_> = calls.iter().map(|call| (&*call.name, &*call.arguments)).collect();
            assert_eq!(seen, [("f", x), ("f", y)], "{stream:?}");
            assert!(calls[0].id != calls[1].id && calls.iter().all(|call| !call.id.is_empty()), "{stream:?}");
        }
    }

    #[test]
    fn thinking_and_signatures_go_back_as_they_came() {
        let signature = json!({ "google": { "thought_signature": "c2ln" } });
        let call = |id: &str| json!({ "id": id, "type": "function", "function": { "name": "f", "arguments": "{}" } });
        let mut signed = call("a");
        signed[EXTRA] = signature;
        let detail = |text, signature| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
        let reply = reply_to(vec![
            json!({ "reasoning": "Fir", DETAILS: [detail("Fir", "")] }),
            json!({ "reasoning": "st", DETAILS: [detail("st", "sig")] }),
            json!({ "tool_calls": [signed, call("b")] }),
        ]);
        assert_eq!(reply.thoughts, ["First"]);
        let expected = json!({
            "role": "assistant",
            "content": "",
            DETAILS: [detail("First", "sig")],
            "tool_calls": [signed, call("b")],
        });
        assert_eq!(message(&reply.message().unwrap()), [expected]);

        let reply = reply_to(vec![json!({ REASONING: "First", "tool_calls": [call("a")] })]);
        assert_eq!(message(&reply.message().unwrap())[0][REASONING], "First");
    }
}
