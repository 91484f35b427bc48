//! What differs from one MCP client to the next.

use std::path::Path;

/// A project's config, and the only file that can be wrapped privately.
pub const PROJECT_FILE: &str = ".mcp.json";

#[derive(Debug)]
pub struct Client {
    /// `None` for a file that Scry cannot place.
    pub name: Option<&'static str>,
    /// How the path of one of its configs ends.
    files: &'static [&'static str],
    pub servers_key: &'static str,
    /// What the user has to do before an edit takes effect.
    pub restart: &'static str,
}

const ANY: Client = Client {
    name: None,
    files: &[],
    servers_key: "mcpServers",
    restart: "Restart the client that reads this file",
};

const CLIENTS: &[Client] = &[
    Client {
        name: Some("Claude Code"),
        files: &[PROJECT_FILE, ".claude.json"],
        restart: "Restart Claude Code",
        ..ANY
    },
    Client {
        name: Some("Claude Desktop"),
        files: &["claude_desktop_config.json"],
        restart: "Quit Claude Desktop fully and start it again",
        ..ANY
    },
    Client { name: Some("Cursor"), files: &[".cursor/mcp.json"], restart: "Restart Cursor", ..ANY },
];

impl Client {
    pub fn of(file: &Path) -> &'static Self {
        CLIENTS.iter().find(|client| client.files.iter().any(|end| file.ends_with(end))).unwrap_or(&ANY)
    }
}
