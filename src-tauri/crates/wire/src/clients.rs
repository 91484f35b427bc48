//! What particular clients do on the wire.

pub const COPILOT: &str = "copilot-cli";
pub const QWEN: &str = "qwen-cli-mcp-client";

/// Qwen Code puts the server's name after its own.
pub fn one_name(name: String) -> String {
    if name.strip_prefix(QWEN).is_some_and(|rest| rest.starts_with('-')) { QWEN.into() } else { name }
}
