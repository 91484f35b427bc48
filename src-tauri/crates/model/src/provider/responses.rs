//! OpenAI's Responses API. The endpoint is asked to store nothing, so each request holds the whole conversation.

use serde_json::{Value, json};

use super::{
    Request,
    events::{self, Progress, items, text},
    reply::{self, ReplyWriter},
};
use crate::{
    Ending, ModelSettings,
    conversation::{Call, Message, ProviderData},
};

pub(crate) const PATH: &str = "responses";

pub(super) fn body(settings: &ModelSettings, request: Request) -> Value {
    let input: Vec<_> = request.messages.iter().flat_map(input).collect();
    let mut body = json!({ "model": settings.name.trim(), "stream": true, "store": false, "input": input });
    if let Some(system) = request.system {
        body["instructions"] = system.into();
    }
    if !request.tools.is_empty() {
        let define = |tool| {
            let mut tool = json!(tool);
            // The default here is strict, under which the model fills in every optional argument.
            (tool["type"], tool["strict"]) = ("function".into(), false.into());
            tool
        };
        body["tools"] = request.tools.iter().map(define).collect();
    }
    if let Some(limit) = settings.max_tokens {
        body["max_output_tokens"] = limit.into();
    }
    // A model that does not reason refuses both. A summary would need a verified organization.
    if settings.thinking {
        body["reasoning"] = json!({ "effort": "medium" });
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    body
}

fn input(message: &Message) -> Vec<Value> {
    match message {
        Message::Prompt(text) => vec![json!({ "role": "user", "content": text })],
        Message::Reply { provider_data: ProviderData::Responses(items), .. } => items.clone(),
        Message::Reply { text, calls, .. } => {
            let said = (!text.is_empty()).then(|| json!({ "role": "assistant", "content": text }));
            let call = |call: &Call| {
                let arguments = call.object().to_string();
                json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments })
            };
            said.into_iter().chain(calls.iter().map(call)).collect()
        }
        Message::Results(results) => results
            .iter()
            .map(|result| json!({ "type": "function_call_output", "call_id": result.id, "output": result.text }))
            .collect(),
    }
}

#[derive(Default)]
pub(super) struct Decoder {
    output: Vec<Value>,
}

impl events::Decoder for Decoder {
    fn read(&mut self, event: Value, writer: &mut ReplyWriter) -> Result<Progress, Value> {
        let (response, delta) = (&event["response"], text(&event["delta"]));
        match text(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => writer.say(delta),
            "response.reasoning_text.delta" | "response.reasoning_summary_text.delta" => writer.think(delta),
            "response.function_call_arguments.delta" => writer.bytes += delta.len(),
            "response.output_item.added" | "response.reasoning_summary_part.added" => {
                writer.opens_block = true
            }
            "response.output_item.done" => {
                writer.bytes += event["item"].to_string().len();
                self.output.push(event["item"].clone());
            }
            "response.failed" => return Err(response["error"].clone()),
            "error" => return Err(event),
            kind @ ("response.completed" | "response.incomplete") => {
                if self.output.is_empty() {
                    self.output = items(&response["output"]).into();
                }
                writer.reply.cut = match text(&response["incomplete_details"]["reason"]) {
                    _ if kind == "response.completed" => None,
                    "content_filter" => Some(Ending::Filtered),
                    _ => Some(Ending::TokenLimit),
                };
                writer.reply.usage = reply::openai_usage(&response["usage"], "input_tokens", "output_tokens");
                return Ok(Progress::Ended);
            }
            _ => {}
        }
        Ok(Progress::Going)
    }

    fn end(self, writer: &mut ReplyWriter) -> Result<(), &'static str> {
        let of_kind = |kind: &'static str| self.output.iter().filter(move |item| item["type"] == kind);
        if writer.reply.text.is_empty() {
            let parts = of_kind("message").flat_map(|message| items(&message["content"]));
            parts.for_each(|part| writer.say(text(&part["text"])));
        }
        if writer.reply.thoughts.is_empty() {
            writer.reply.thoughts = of_kind("reasoning").map(|_| String::new()).collect();
        }
        let call = |item: &Value| Call {
            id: text(&item["call_id"]).into(),
            name: text(&item["name"]).into(),
            arguments: text(&item["arguments"]).into(),
        };
        let calls: Vec<_> = of_kind("function_call").map(call).collect();
        // Reasoning without its content is only the id of something that was not stored.
        let has_content =
            |item: &Value| item["encrypted_content"].is_string() || !items(&item["content"]).is_empty();
        let is_sound = of_kind("reasoning").all(has_content)
            && calls
                .iter()
                .all(|call| serde_json::from_str::<Value>(&call.arguments).is_ok_and(|it| it.is_object()));
        let provider_data = if is_sound && !self.output.is_empty() {
            ProviderData::Responses(self.output)
        } else {
            ProviderData::Nothing
        };
        writer.reply.end(calls, provider_data);
        Ok(())
    }
}
