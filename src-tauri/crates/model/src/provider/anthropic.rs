//! Anthropic's messages.

use serde_json::{Map, Value, json};

use super::{
    Definition, Request,
    events::{self, Progress, text},
    reply::{self, CLOSED_EARLY, ReplyWriter},
};
use crate::{
    Ending, ModelSettings,
    conversation::{Call, Message, ProviderData},
};

pub(crate) const PATH: &str = "messages";

pub(super) fn body(settings: &ModelSettings, request: Request) -> Value {
    let (most_tokens, thinking) = abilities(&settings.name);
    let define = |Definition { name, description, parameters }: &Definition| json!({ "name": name, "description": description, "input_schema": parameters });
    let mut body = json!({
        "model": settings.name.trim(),
        "stream": true,
        "max_tokens": settings.max_tokens.unwrap_or(most_tokens),
        "messages": Value::from_iter(request.messages.iter().map(message)),
    });
    if let Some(system) = request.system {
        body["system"] = json!([text_block(system)]);
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(define).collect();
    }
    // The cache holds what comes before a mark: the tools and the system prompt for the next conversation, and
    // everything for the next reply.
    for blocks in ["/tools", "/system", &format!("/messages/{}/content", request.messages.len() - 1)] {
        if let Some(last) = body.pointer_mut(blocks).and_then(|blocks| blocks.as_array_mut()?.last_mut()) {
            last["cache_control"] = json!({ "type": "ephemeral" });
        }
    }
    match thinking {
        _ if !settings.thinking => {}
        Thinking::Budget => body["thinking"] = json!({ "type": "enabled", "budget_tokens": 8000 }),
        Thinking::Effort => body["output_config"] = json!({ "effort": "medium" }),
        Thinking::Adaptive => {
            body["output_config"] = json!({ "effort": "medium" });
            body["thinking"] = json!({ "type": "adaptive", "display": "summarized" });
        }
    }
    body
}

/// How a model is asked to think. Each refuses the ways of other generations.
#[derive(Debug, PartialEq)]
enum Thinking {
    Budget,
    Effort,
    Adaptive,
}

/// A model's longest reply, which every request must name, and its way of thinking.
fn abilities(name: &str) -> (u32, Thinking) {
    // A gateway's name may have a prefix and a suffix. A number of more than two digits is a date.
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).skip_while(|word| *word != "claude");
    let mut numbers = words.clone().filter(|word| word.len() <= 2).filter_map(|word| word.parse::<u8>().ok());
    let version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    let is = |family: &str| words.clone().any(|word| word == family);
    match version {
        _ if name.contains("fable") || name.contains("mythos") => (128_000, Thinking::Adaptive),
        (4, 8..) | (5.., _) if !is("sonnet") => (128_000, Thinking::Adaptive),
        (4, 6..) | (5.., _) => (64_000, Thinking::Adaptive),
        (4, 5) if is("opus") => (64_000, Thinking::Effort),
        (4, _) if is("opus") => (32_000, Thinking::Budget),
        (3, 5) => (8192, Thinking::Budget),
        (3, 0) => (4096, Thinking::Budget),
        _ => (64_000, Thinking::Budget),
    }
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn message(message: &Message) -> Value {
    let (role, blocks) = match message {
        Message::Prompt(text) => ("user", vec![text_block(text)]),
        Message::Results(results) => {
            let blocks = results
                .iter()
                .map(|it| json!({ "type": "tool_result", "tool_use_id": it.id, "content": it.text }));
            ("user", blocks.collect())
        }
        Message::Reply { text, calls, provider_data } => {
            let mut blocks =
                if let ProviderData::Anthropic(signed) = provider_data { signed.clone() } else { Vec::new() };
            blocks.extend((!text.is_empty()).then(|| text_block(text)));
            blocks.extend(
                calls.iter().map(
                    |it| json!({ "type": "tool_use", "id": it.id, "name": it.name, "input": it.object() }),
                ),
            );
            ("assistant", blocks)
        }
    };
    json!({ "role": role, "content": blocks })
}

#[derive(Default)]
pub(super) struct Decoder {
    calls: Vec<Call>,
    /// The blocks of thinking, hidden ones included.
    thinking: Vec<Value>,
    /// The latest of each count. Some come at the start, and some at the end.
    counts: Map<String, Value>,
    has_stopped: bool,
}

impl events::Decoder for Decoder {
    fn read(&mut self, event: Value, writer: &mut ReplyWriter) -> Result<Progress, Value> {
        let (block, delta) = (&event["content_block"], &event["delta"]);
        for counts in [&event["message"]["usage"], &event["usage"]].into_iter().filter_map(Value::as_object) {
            self.counts
                .extend(counts.clone().into_iter().filter(|(_, count)| !count.is_null() && count != 0));
        }
        match text(&event["type"]) {
            "content_block_start" => {
                writer.opens_block = true;
                writer.bytes += block.to_string().len();
                writer.say(text(&block["text"]));
                writer.think(text(&block["thinking"]));
                match text(&block["type"]) {
                    "thinking" | "redacted_thinking" => self.thinking.push(block.clone()),
                    "tool_use" => self.calls.push(Call {
                        id: text(&block["id"]).into(),
                        name: text(&block["name"]).into(),
                        arguments: String::new(),
                    }),
                    _ => {}
                }
            }
            "content_block_delta" => {
                writer.say(text(&delta["text"]));
                writer.think(text(&delta["thinking"]));
                writer.bytes += text(&delta["partial_json"]).len() + text(&delta["signature"]).len();
                if let Some(call) = self.calls.last_mut() {
                    call.arguments += text(&delta["partial_json"]);
                }
                for member in ["thinking", "signature"] {
                    if let (Some(block), Some(piece)) = (self.thinking.last_mut(), delta[member].as_str()) {
                        match &mut block[member] {
                            Value::String(so_far) => so_far.push_str(piece),
                            absent => *absent = piece.into(),
                        }
                    }
                }
            }
            "message_delta" => {
                writer.reply.cut = match text(&delta["stop_reason"]) {
                    "max_tokens" | "model_context_window_exceeded" | "length" => Some(Ending::TokenLimit),
                    "refusal" | "content_filter" => Some(Ending::Filtered),
                    _ => writer.reply.cut,
                }
            }
            "message_stop" => self.has_stopped = true,
            "error" => return Err(event),
            _ => {}
        }
        Ok(if self.has_stopped { Progress::Ended } else { Progress::Going })
    }

    fn end(mut self, writer: &mut ReplyWriter) -> Result<(), &'static str> {
        if !self.has_stopped {
            return Err(CLOSED_EARLY);
        }
        let counts = Value::from(self.counts);
        let [input, output, written, read] =
            ["input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]
                .map(|name| counts[name].as_i64());
        // This API alone leaves the cache out of the input.
        let input = [input, written, read].into_iter().flatten().reduce(i64::saturating_add);
        let thought = counts["output_tokens_details"]["thinking_tokens"].as_i64();
        writer.reply.usage = reply::usage([input, output, written, read, thought]);

        // Thinking without a signature would be refused.
        self.thinking.retain(|block| block["type"] != "thinking" || !text(&block["signature"]).is_empty());
        if !self.thinking.is_empty() {
            writer.reply.thoughts =
                self.thinking.iter().map(|block| text(&block["thinking"]).into()).collect();
        }
        let provider_data = if self.calls.is_empty() {
            ProviderData::Nothing
        } else {
            ProviderData::Anthropic(self.thinking)
        };
        writer.reply.end(self.calls, provider_data);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{Thinking::*, events::Decoder as _, *};
    use crate::provider::Reply;

    #[test]
    fn a_models_name_gives_its_token_limit_and_its_way_of_thinking() {
        for (name, expected) in [
            ("claude-3-haiku-20240307", (4096, Budget)),
            ("claude-3-5-sonnet-latest", (8192, Budget)),
            ("claude-3-7-sonnet-20250219", (64_000, Budget)),
            ("claude-opus-4-20250514", (32_000, Budget)),
            ("us.anthropic.claude-opus-4-1-20250805-v1:0", (32_000, Budget)),
            ("us.anthropic.claude-3-opus-20240229-v1:0", (4096, Budget)),
            ("claude-haiku-4-5", (64_000, Budget)),
            ("claude-opus-4-5@20251101", (64_000, Effort)),
            ("claude-sonnet-4-6", (64_000, Adaptive)),
            ("claude-sonnet-5", (64_000, Adaptive)),
            ("claude-opus-4-8", (128_000, Adaptive)),
            ("qwen-3-5", (64_000, Budget)),
        ] {
            assert_eq!(abilities(name), expected, "{name}");
        }
    }

    #[test]
    fn signed_and_hidden_thinking_goes_back_as_it_came() {
        let start = |block| json!({ "type": "content_block_start", "content_block": block });
        let delta = |delta| json!({ "type": "content_block_delta", "delta": delta });
        let hidden = json!({ "type": "redacted_thinking", "data": "eA" });
        let (mut reply, mut decoder) = (Reply::default(), Decoder::default());
        let mut writer = ReplyWriter::new(&mut reply, &drop);
        for event in [
            json!({ "type": "message_start", "message": { "usage": { "input_tokens": 5, "cache_read_input_tokens": 7 } } }),
            start(json!({ "type": "thinking", "thinking": "Fir" })),
            delta(json!({ "thinking": "st" })),
            delta(json!({ "signature": "sig" })),
            start(hidden.clone()),
            start(json!({ "type": "tool_use", "id": "a", "name": "f", "input": {} })),
            delta(json!({ "partial_json": "{\"n\":" })),
            delta(json!({ "partial_json": "1}" })),
            json!({ "type": "message_delta", "usage": { "input_tokens": null, "output_tokens": 3 } }),
            json!({ "type": "message_stop" }),
        ] {
            decoder.read(event, &mut writer).unwrap();
        }
        decoder.end(&mut writer).unwrap();
        assert_eq!(reply.thoughts, ["First", ""]);
        assert_eq!(reply.usage.map(|it| (it.input, it.cache_read, it.output)), Some((5, 7, 3)));
        let signed = json!({ "type": "thinking", "thinking": "First", "signature": "sig" });
        let call = json!({ "type": "tool_use", "id": "a", "name": "f", "input": { "n": 1 } });
        assert_eq!(message(&reply.message().unwrap())["content"], json!([signed, hidden, call]));
    }
}
