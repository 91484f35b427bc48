//! Anthropic's messages, through genai, which knows each model's token limit and its way of thinking.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use futures_util::StreamExt;
use genai::{
    ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{
        CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, ContentPart, ReasoningEffort,
        StopReason, StreamEnd, Tool, ToolCall, ToolResponse,
    },
    resolver::{AuthData, Endpoint},
};
use serde_json::Value;

use super::{
    Definition, Model, Request, SILENCE_LIMIT,
    failure::Failure,
    reply::{self, Arriving, CLOSED_EARLY, Reply, TOO_LONG},
};
use crate::{
    Ending,
    conversation::{Call, Echo, Message},
};

pub(crate) const PATH: &str = "messages";

impl Model {
    pub(super) async fn ask_anthropic(
        &self,
        request: Request<'_>,
        arriving: &mut Arriving<'_>,
    ) -> Result<(), Failure> {
        // genai runs the blocks together, so their starts are taken from the raw events.
        let opens_block = Arc::new(AtomicBool::new(false));
        let seen = opens_block.clone();
        let options = self.options().with_raw_frame_fn(move |_, frame| {
            seen.fetch_or(frame.event == Some("content_block_start"), Relaxed);
        });
        let opened = self.client.exec_chat_stream(self.target(), chat_request(request), Some(&options)).await;
        let mut stream = opened.map_err(|error| self.explain(error))?.stream;
        let mut has_begun = false;
        while let Some(event) = stream.next().await {
            arriving.opens_block |= opens_block.swap(false, Relaxed);
            match event.map_err(|error| self.explain(error))? {
                ChatStreamEvent::Start => continue,
                ChatStreamEvent::Chunk(chunk) => arriving.say(&chunk.content),
                ChatStreamEvent::ReasoningChunk(chunk) => arriving.think(&chunk.content),
                ChatStreamEvent::ToolCallChunk(chunk) => {
                    arriving.bytes = arriving.bytes.max(chunk.tool_call.size()) + 1;
                }
                ChatStreamEvent::End(ended) => {
                    end(ended, arriving.reply);
                    return Ok(());
                }
                _ => {}
            }
            has_begun = true;
            if arriving.is_too_long() {
                return Err(self.broken_off(TOO_LONG).into());
            }
        }
        Err(if has_begun { self.broken_off(CLOSED_EARLY) } else { self.foreign() }.into())
    }

    /// With the address and headers given in full, genai reads no variable and falls back on no host.
    fn target(&self) -> ServiceTarget {
        // genai takes the end of a name such as `mistral-medium` for a reasoning effort. The body has the real one.
        let name = match ReasoningEffort::from_model_name(self.name()) {
            (Some(_), _) => format!("{}-latest", self.name()),
            (None, name) => name.to_owned(),
        };
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.base.as_str()),
            auth: AuthData::RequestOverride {
                url: format!("{}{PATH}", self.base),
                headers: self.headers().into(),
            },
            model: ModelIden::new(AdapterKind::Anthropic, name),
        }
    }

    fn options(&self) -> ChatOptions {
        let mut options = ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_reasoning_content(true)
            .with_capture_tool_calls(true)
            .with_stream_header_timeout(SILENCE_LIMIT)
            .with_stream_read_timeout(SILENCE_LIMIT)
            .with_extra_body(serde_json::json!({ "model": self.name() }));
        options.max_tokens = self.settings.max_tokens;
        options.reasoning_effort = self.settings.thinking.then_some(ReasoningEffort::Medium);
        options
    }
}

/// The cache holds what comes before a mark: the tools and the system prompt for the next conversation, and
/// everything for the next reply.
fn chat_request(Request { system, messages, tools }: Request) -> ChatRequest {
    let mark = |message: ChatMessage| message.with_options(CacheControl::Ephemeral);
    let define = |tool: &Definition| {
        Tool::new(tool.name.clone()).with_description(&tool.description).with_schema(tool.parameters.clone())
    };
    let mut tools: Vec<_> = tools.iter().map(define).collect();
    if let Some(last) = tools.last_mut() {
        last.cache_control = Some(CacheControl::Ephemeral);
    }
    let mut messages: Vec<_> = messages.iter().map(message).collect();
    let last = messages.pop().map(mark);
    let system = system.map(|system| mark(ChatMessage::system(system)));
    let messages = system.into_iter().chain(messages).chain(last).collect();
    ChatRequest { tools: (!tools.is_empty()).then_some(tools), ..ChatRequest::new(messages) }
}

fn message(message: &Message) -> ChatMessage {
    match message {
        Message::Prompt(text) => ChatMessage::user(text.as_str()),
        Message::Results(results) => results
            .iter()
            .map(|result| ToolResponse::new(&result.id, &result.text))
            .collect::<Vec<_>>()
            .into(),
        Message::Reply { text, calls, echo } => {
            let mut parts = if let Echo::Anthropic(signed) = echo { signed.clone() } else { Vec::new() };
            parts.extend((!text.is_empty()).then(|| ContentPart::from_text(text.as_str())));
            parts.extend(calls.iter().map(|call| {
                ContentPart::ToolCall(ToolCall {
                    call_id: call.id.clone(),
                    fn_name: call.name.clone(),
                    fn_arguments: call.object(),
                    thought_signatures: None,
                })
            }));
            ChatMessage::assistant(parts)
        }
    }
}

fn end(end: StreamEnd, reply: &mut Reply) {
    reply.usage = end.captured_usage.and_then(|counts| {
        let cache = counts.prompt_tokens_details.unwrap_or_default();
        let thinking = counts.completion_tokens_details.and_then(|details| details.reasoning_tokens);
        let counts = [
            counts.prompt_tokens,
            counts.completion_tokens,
            cache.cache_creation_tokens,
            cache.cached_tokens,
            thinking,
        ];
        reply::usage(counts.map(|tokens| tokens.map(i64::from)))
    });
    reply.cut = match end.captured_stop_reason {
        Some(StopReason::MaxTokens(_)) => Some(Ending::TokenLimit),
        Some(StopReason::ContentFilter(_)) => Some(Ending::Filtered),
        _ => None,
    };
    let (mut calls, mut signed) = (Vec::new(), Vec::new());
    for part in end.captured_content.map(|content| content.into_parts()).unwrap_or_default() {
        match part {
            ContentPart::ToolCall(ToolCall { call_id: id, fn_name: name, fn_arguments, .. }) => {
                let arguments = match fn_arguments {
                    // What genai could not parse, it leaves as text.
                    Value::String(written) => written,
                    Value::Null => String::new(),
                    parsed => parsed.to_string(),
                };
                calls.push(Call { id, name, arguments });
            }
            ContentPart::Text(_) => {}
            part => signed.push(part),
        }
    }
    let block = |part: &ContentPart| match part {
        ContentPart::ReasoningContent(text) => Some(text.clone()),
        ContentPart::Custom(_) => Some(String::new()),
        _ => None,
    };
    if !signed.is_empty() {
        reply.thoughts = signed.iter().filter_map(block).collect();
    }
    let echo = if calls.is_empty() { Echo::Nothing } else { Echo::Anthropic(signed) };
    reply.end(calls, echo);
}
