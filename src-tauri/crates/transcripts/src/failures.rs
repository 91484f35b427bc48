//! Telling the client's own words from a tool's, in a result that is marked as an error.

use scry_wire::{Status, is_timeout};

const REFUSALS: &[&str] = &[
    "The user doesn't want to",
    "[Request interrupted by user",
    "Permission to use ",
    "Claude requested permissions to use",
    // The SDK gives an interrupted call the code of a timeout.
    "MCP error -32001: user-cancel",
    // Gemini CLI and Qwen Code, Codex, and then OpenCode and Copilot CLI.
    "[Operation Cancelled]",
    "user rejected MCP tool call",
    "user cancelled MCP tool call",
    "The user rejected ",
    "The user has specified a rule which prevents",
    "Tool execution aborted",
];
/// How Claude Code and the SDK begin when they stop waiting. A tool may well report a timeout of its own.
const GIVING_UP: &[&str] = &["MCP server \"", "MCP error -32001: "];

/// `Cancelled` if the user refused or interrupted the call, and `Lost` if the client timed it out.
pub fn status_of_error(error: &str) -> Status {
    let opens = |openings: &[&str]| openings.iter().any(|opening| error.starts_with(opening));
    if opens(GIVING_UP) && is_timeout(error) {
        Status::Lost
    } else if opens(REFUSALS) {
        Status::Cancelled
    } else {
        Status::ToolError
    }
}
