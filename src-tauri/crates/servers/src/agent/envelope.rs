//! What `query` returns, as JSON and as text. The field names are a public contract.

use std::collections::BTreeSet;

use scry_api::{
    agent::{Answered, ToolRun},
    turns::{ServerUse, ToolStatus},
};
use scry_wire::Status;
use serde_json::{Value, json};

pub(super) fn json(Answered { answer, session_id, message_count }: &Answered) -> Value {
    let uses =
        answer.tools.iter().filter_map(|run| Some((run.call.server.as_ref()?, &run.call.tool, status(run))));
    let thinking = json!({
        "hasThinking": !answer.thoughts.is_empty(),
        "thinkingCount": answer.thoughts.len(),
        "thinkingLength": answer.thoughts.iter().map(|thought| thought.chars().count()).sum::<usize>(),
    });
    let tools = Vec::from_iter(answer.tools.iter().map(tool));
    let mut envelope = json!({
        "content": answer.text,
        "metadata": { "mcpServers": ServerUse::tally(uses), "tools": tools, "thinking": thinking },
        "session": { "sessionId": session_id, "messageCount": message_count },
    });
    if let Some(usage) = answer.usage {
        envelope["usage"] = json!({
            "inputTokens": usage.input,
            "outputTokens": usage.output,
            "cacheCreationInputTokens": usage.cache_creation,
            "cacheReadInputTokens": usage.cache_read,
        });
    }
    envelope["stopReason"] = json!(answer.ending);
    envelope
}

fn status(run: &ToolRun) -> ToolStatus {
    if ToolStatus::from(run.status) == ToolStatus::Success { ToolStatus::Success } else { ToolStatus::Error }
}

fn tool(run: &ToolRun) -> Value {
    let mut tool = json!({
        "serverName": run.call.server,
        "toolName": run.call.tool,
        "status": status(run),
        "executionTime": run.duration_ms.map_or(0.0, |ms| (ms * 1000.0).round() / 1000.0),
    });
    if status(run) == ToolStatus::Error {
        tool["error"] = json!(run.result);
    }
    tool
}

pub(super) fn text(Answered { answer, session_id, .. }: &Answered) -> String {
    // The JSON says why a call was not allowed in that tool's `error`.
    let refused =
        answer.tools.iter().filter(|run| run.status == Status::Cancelled && run.duration_ms.is_none());
    let notes = BTreeSet::from_iter(refused.map(|run| run.result.as_str()))
        .into_iter()
        .chain(answer.ending.shortfall());
    let mut footer = format!("---\nSession ID: {session_id}");
    if let Some(usage) = answer.usage {
        footer += &format!("\nTokens - Input: {}, Output: {}", usage.input, usage.output);
        if usage.cache_creation + usage.cache_read > 0 {
            footer += &format!(", Cache write: {}, Cache read: {}", usage.cache_creation, usage.cache_read);
        }
    }
    let said = Some(answer.text.clone()).filter(|text| !text.is_empty());
    Vec::from_iter(said.into_iter().chain(notes.map(|words| format!("[{words}]"))).chain([footer]))
        .join("\n\n")
}
