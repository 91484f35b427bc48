//! What `query` returns, as JSON and as text. The field names are a public contract.

use std::collections::BTreeSet;

use scry_api::agent::{Answer, Answered, Ending, ToolRun};
use scry_api::turns::{ServerUse, ToolStatus};
use scry_wire::Status;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Envelope {
    content: String,
    metadata: Metadata,
    session: Session,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Tokens>,
    pub stop_reason: Ending,
    /// Why calls were not allowed. The JSON has that in each tool's `error`.
    #[serde(skip)]
    refusals: BTreeSet<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    mcp_servers: Vec<ServerUse>,
    tools: Vec<Tool>,
    thinking: Thinking,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tool {
    server_name: Option<String>,
    tool_name: String,
    status: ToolStatus,
    /// Milliseconds.
    execution_time: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Thinking {
    has_thinking: bool,
    thinking_count: usize,
    thinking_length: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    session_id: String,
    message_count: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    input_tokens: i64,
    output_tokens: i64,
    cache_creation_input_tokens: i64,
    cache_read_input_tokens: i64,
}

impl Envelope {
    pub fn of(Answered { answer, session_id, message_count }: Answered) -> Self {
        let Answer { text, ending, tools, thoughts, usage } = answer;
        let refused = tools.iter().filter(|run| run.status == Status::Cancelled && run.duration_ms.is_none());
        let refusals = refused.map(|run| run.result.clone()).collect();
        let tools: Vec<_> = tools.into_iter().map(Tool::of).collect();
        let uses =
            tools.iter().filter_map(|tool| Some((tool.server_name.as_ref()?, &tool.tool_name, tool.status)));
        let thinking = Thinking {
            has_thinking: !thoughts.is_empty(),
            thinking_count: thoughts.len(),
            thinking_length: thoughts.iter().map(|thought| thought.chars().count()).sum(),
        };
        Self {
            content: text,
            metadata: Metadata { mcp_servers: ServerUse::tally(uses), tools, thinking },
            session: Session { session_id, message_count },
            usage: usage.map(|usage| Tokens {
                input_tokens: usage.input,
                output_tokens: usage.output,
                cache_creation_input_tokens: usage.cache_creation,
                cache_read_input_tokens: usage.cache_read,
            }),
            stop_reason: ending,
            refusals,
        }
    }

    pub fn text(&self) -> String {
        let notes = self.refusals.iter().map(String::as_str).chain(self.stop_reason.shortfall());
        let said = Some(self.content.clone()).filter(|text| !text.is_empty());
        let mut parts: Vec<_> = said.into_iter().chain(notes.map(|words| format!("[{words}]"))).collect();
        let mut footer = format!("---\nSession ID: {}", self.session.session_id);
        if let Some(tokens) = &self.usage {
            footer += &format!("\nTokens - Input: {}, Output: {}", tokens.input_tokens, tokens.output_tokens);
            let (written, read) = (tokens.cache_creation_input_tokens, tokens.cache_read_input_tokens);
            if written + read > 0 {
                footer += &format!(", Cache write: {written}, Cache read: {read}");
            }
        }
        parts.push(footer);
        parts.join("\n\n")
    }
}

impl Tool {
    fn of(ToolRun { call, status, duration_ms, result }: ToolRun) -> Self {
        let succeeded = ToolStatus::from(status) == ToolStatus::Success;
        Self {
            server_name: call.server,
            tool_name: call.tool,
            status: if succeeded { ToolStatus::Success } else { ToolStatus::Error },
            execution_time: duration_ms.map_or(0.0, |ms| (ms * 1000.0).round() / 1000.0),
            error: (!succeeded).then_some(result),
        }
    }
}
