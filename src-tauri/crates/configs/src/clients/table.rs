//! The clients. Adding one takes a row here, and a dialect if it spells entries in its own way.

use super::{
    Client, EACH_PROJECT, Location,
    Os::{self, Linux, Mac, Windows},
    PROJECT_FILE,
    Root::{self, Apps, Below, Extra, Home, System, Variable},
    Table,
    dialect::*,
};
use crate::ConfigScope::{self, Agent, Managed, Plugin, User};

pub(super) const ALL: &[Os] = &[Linux, Mac, Windows];
pub(super) const UNIX: &[Os] = &[Linux, Mac];

pub(super) const fn at(
    scope: ConfigScope,
    systems: &'static [Os],
    root: Root,
    path: &'static str,
    tables: &'static [Table],
) -> Location {
    Location { scope, systems, root, path, tables }
}

const fn user(root: Root, path: &'static str, tables: &'static [Table]) -> Location {
    at(User, ALL, root, path, tables)
}

const fn project(path: &'static str, tables: &'static [Table]) -> Location {
    at(ConfigScope::Project, ALL, Root::Project, path, tables)
}

const fn under(keys: &'static [&'static str], dialect: &'static Dialect) -> Table {
    Table { keys, dialect }
}

const MCP_SERVERS: &[&str] = &["mcpServers"];
const PLAIN: &[Table] = &[under(MCP_SERVERS, &STANDARD)];
const BOTH_SHAPES: &[Table] = &[under(MCP_SERVERS, &STANDARD), under(&["servers"], &ENDPOINTS)];
const IN_CLAUDE: &[Table] = &[under(MCP_SERVERS, &CLAUDE_CODE)];
const IN_CLAUDE_PROJECT: &[Table] = &[under(MCP_SERVERS, &CLAUDE_CODE), under(&["servers"], &ENDPOINTS)];
const IN_CLAUDE_STATE: &[Table] =
    &[under(MCP_SERVERS, &CLAUDE_CODE), under(&["projects", EACH_PROJECT, "mcpServers"], &CLAUDE_CODE)];
const IN_PLUGIN: &[Table] = &[under(MCP_SERVERS, &CLAUDE_CODE), under(&[], &LOOSE)];
const IN_MANIFEST: &[Table] = &[under(&["server"], &MANIFEST)];
const IN_CURSOR: &[Table] = &[under(MCP_SERVERS, &CURSOR)];
const IN_CODE: &[Table] = &[under(&["servers"], &VS_CODE)];
const IN_CODE_SETTINGS: &[Table] = &[under(&["mcp", "servers"], &VS_CODE)];
const IN_WINDSURF: &[Table] = &[under(MCP_SERVERS, &WINDSURF)];
const IN_ZED: &[Table] = &[under(&["context_servers"], &ZED)];
const IN_CODEX: &[Table] = &[under(&["mcp_servers"], &CODEX)];
const IN_GEMINI: &[Table] = &[under(MCP_SERVERS, &GEMINI)];
/// Its manual gives the first key, and version 0.72 reads the second.
const IN_GEMINI_AGENT: &[Table] =
    &[under(MCP_SERVERS, &GEMINI_AGENT), under(&["mcp_servers"], &GEMINI_AGENT)];
const IN_COPILOT_AGENT: &[Table] = &[under(&["mcp-servers"], &STANDARD)];
const IN_CLINE: &[Table] = &[under(MCP_SERVERS, &CLINE)];
const IN_OPENCODE: &[Table] = &[under(&["mcp"], &OPENCODE), under(&["mcp", "servers"], &OPENCODE)];
const IN_GOOSE: &[Table] = &[under(&["extensions"], &GOOSE)];
const IN_CONTINUE: &[Table] = &[under(MCP_SERVERS, &CONTINUE)];

pub(super) const XDG: Root = Variable("XDG_CONFIG_HOME", &Home, ".config");
pub(super) const CLAUDE_DIR: Root = Variable("CLAUDE_CONFIG_DIR", &Home, ".claude");
const CODEX_HOME: Root = Variable("CODEX_HOME", &Home, ".codex");
const COPILOT_HOME: Root = Variable("COPILOT_HOME", &Home, ".copilot");
const GEMINI_HOME: Root = Variable("GEMINI_CLI_HOME", &Home, "");
pub(super) const QWEN_HOME: Root = Variable("QWEN_HOME", &Home, ".qwen");
const LOCAL_APPS: Root = Variable("LOCALAPPDATA", &Home, "AppData/Local");

pub const CLAUDE_CODE_NAME: &str = "Claude Code";
pub const VS_CODE_NAME: &str = "VS Code";
pub const COPILOT_NAME: &str = "Copilot CLI";
pub const CODEX_NAME: &str = "Codex";
pub const QWEN_NAME: &str = "Qwen Code";

/// For a file in no known place. Its content tells its shape.
pub const ANY: Client = Client {
    name: None,
    restart: "Restart the client that reads this file",
    locations: &[user(
        Home,
        "",
        &[
            under(MCP_SERVERS, &STANDARD),
            under(&["servers"], &ENDPOINTS),
            under(&["context_servers"], &ZED),
            under(&["mcp_servers"], &CODEX),
            under(&["mcp"], &OPENCODE),
            under(&["mcp", "servers"], &OPENCODE),
            under(&["extensions"], &GOOSE),
        ],
    )],
};

#[rustfmt::skip]
pub const CLIENTS: &[Client] = &[
    Client { name: Some(CLAUDE_CODE_NAME), restart: "Restart Claude Code", locations: &[
        project(PROJECT_FILE, IN_CLAUDE_PROJECT),
        user(Variable("CLAUDE_CONFIG_DIR", &Home, ""), ".claude.json", IN_CLAUDE_STATE),
        at(Plugin, ALL, CLAUDE_DIR, "plugins/cache/*/.mcp.json", IN_PLUGIN),
        at(Plugin, ALL, CLAUDE_DIR, "plugins/cache/*/*/.mcp.json", IN_PLUGIN),
        at(Plugin, ALL, CLAUDE_DIR, "plugins/cache/*/*/*/.mcp.json", IN_PLUGIN),
        at(Plugin, ALL, CLAUDE_DIR, "plugins/cache/*/*/*/.claude-plugin/plugin.json", IN_CLAUDE),
        at(Agent, ALL, Root::Project, ".claude/agents/*.md", IN_CLAUDE),
        at(Agent, ALL, Root::Project, ".claude/agents/*/*.md", IN_CLAUDE),
        at(Agent, ALL, CLAUDE_DIR, "agents/*.md", IN_CLAUDE),
        at(Agent, ALL, CLAUDE_DIR, "agents/*/*.md", IN_CLAUDE),
        at(Managed, &[Linux], System, "etc/claude-code/managed-mcp.json", IN_CLAUDE),
        at(Managed, &[Mac], System, "Library/Application Support/ClaudeCode/managed-mcp.json", IN_CLAUDE),
        at(Managed, &[Windows], System, "Program Files/ClaudeCode/managed-mcp.json", IN_CLAUDE),
    ] },
    Client { name: Some("Claude Desktop"), restart: "Quit Claude Desktop fully and start it again", locations: &[
        at(User, &[Windows], LOCAL_APPS,
            "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json", PLAIN),
        user(Below(&Apps, "Claude"), "claude_desktop_config.json", PLAIN),
        at(Plugin, ALL, Apps, "Claude/Claude Extensions/*/manifest.json", IN_MANIFEST),
        at(Plugin, &[Windows], LOCAL_APPS,
            "Packages/Claude_*/LocalCache/Roaming/Claude/Claude Extensions/*/manifest.json", IN_MANIFEST),
    ] },
    Client { name: Some("Cursor"), restart: "Restart Cursor", locations: &[
        project(".cursor/mcp.json", IN_CURSOR),
        user(Home, ".cursor/mcp.json", IN_CURSOR),
    ] },
    Client { name: Some(VS_CODE_NAME), restart: "Restart the servers in VS Code, and trust them again", locations: &[
        project(".vscode/mcp.json", IN_CODE),
        project(".vscode/settings.json", IN_CODE_SETTINGS),
        user(Apps, "Code|Code - Insiders|VSCodium/User/mcp.json", IN_CODE),
        user(Apps, "Code|Code - Insiders|VSCodium/User/profiles/*/mcp.json", IN_CODE),
        user(Apps, "Code|Code - Insiders|VSCodium/User/settings.json", IN_CODE_SETTINGS),
    ] },
    Client { name: Some(COPILOT_NAME), restart: "Restart Copilot CLI, and VS Code if it uses these servers", locations: &[
        project(".github/mcp.json", PLAIN),
        user(COPILOT_HOME, "mcp-config.json", PLAIN),
        at(Agent, ALL, Root::Project, ".github/agents/*.md", IN_COPILOT_AGENT),
        at(Agent, ALL, COPILOT_HOME, "agents/*.md", IN_COPILOT_AGENT),
    ] },
    Client { name: Some("Windsurf"), restart: "Restart Windsurf", locations: &[
        project(".devin/mcp_config.json", IN_WINDSURF),
        at(User, UNIX, XDG, "devin/mcp_config.json", IN_WINDSURF),
        at(User, &[Windows], Apps, "devin/mcp_config.json", IN_WINDSURF),
        user(Home, ".codeium/windsurf/mcp_config.json", IN_WINDSURF),
    ] },
    Client { name: Some("Zed"), restart: "Restart Zed", locations: &[
        project(".zed/settings.json", IN_ZED),
        at(User, &[Linux], XDG, "zed/settings.json", IN_ZED),
        at(User, &[Mac], Home, ".config/zed/settings.json", IN_ZED),
        at(User, &[Windows], Apps, "Zed/settings.json", IN_ZED),
    ] },
    Client { name: Some(CODEX_NAME), restart: "Restart Codex", locations: &[
        project(".codex/config.toml", IN_CODEX),
        user(CODEX_HOME, "config.toml", IN_CODEX),
        at(Agent, ALL, Root::Project, ".codex/agents/*.toml", IN_CODEX),
        at(Agent, ALL, CODEX_HOME, "agents/*.toml", IN_CODEX),
        at(Managed, UNIX, System, "etc/codex/config.toml|managed_config.toml", IN_CODEX),
    ] },
    Client { name: Some("Gemini CLI"), restart: "Restart Gemini CLI", locations: &[
        project(".gemini/settings.json", IN_GEMINI),
        user(GEMINI_HOME, ".gemini/settings.json", IN_GEMINI),
        at(Agent, ALL, Root::Project, ".gemini/agents/*.md", IN_GEMINI_AGENT),
        at(Agent, ALL, GEMINI_HOME, ".gemini/agents/*.md", IN_GEMINI_AGENT),
        at(Plugin, ALL, GEMINI_HOME, ".gemini/extensions/*/gemini-extension.json", IN_GEMINI),
        at(Managed, &[Linux], System, "etc/gemini-cli/settings.json", IN_GEMINI),
        at(Managed, &[Mac], System, "Library/Application Support/GeminiCli/settings.json", IN_GEMINI),
        at(Managed, &[Windows], System, "ProgramData/gemini-cli/settings.json", IN_GEMINI),
    ] },
    Client { name: Some(QWEN_NAME), restart: "Restart Qwen Code", locations: &[
        project(".qwen/settings.json", IN_GEMINI),
        user(QWEN_HOME, "settings.json", IN_GEMINI),
        at(Agent, ALL, Root::Project, ".qwen/agents/*.md", IN_GEMINI),
        at(Agent, ALL, QWEN_HOME, "agents/*.md", IN_GEMINI),
    ] },
    Client { name: Some("Cline"), restart: "Restart the servers in Cline", locations: &[
        user(Variable("CLINE_MCP_SETTINGS_PATH", &Home, ".cline/data/settings/cline_mcp_settings.json"), "", IN_CLINE),
        user(Below(&Apps, "Code|Code - Insiders|VSCodium|Cursor|Windsurf/User/globalStorage/saoudrizwan.claude-dev/settings"),
            "cline_mcp_settings.json", IN_CLINE),
    ] },
    Client { name: Some("OpenCode"), restart: "Restart OpenCode", locations: &[
        project("opencode.json|opencode.jsonc", IN_OPENCODE),
        project(".opencode/opencode.json|opencode.jsonc", IN_OPENCODE),
        user(XDG, "opencode/opencode.json|opencode.jsonc", IN_OPENCODE),
        user(Extra("OPENCODE_CONFIG"), "", IN_OPENCODE),
        user(Extra("OPENCODE_CONFIG_DIR"), "opencode.json|opencode.jsonc", IN_OPENCODE),
    ] },
    Client { name: Some("Goose"), restart: "Restart Goose", locations: &[
        at(User, UNIX, XDG, "goose/config.yaml", IN_GOOSE),
        at(User, &[Windows], Apps, "Block/goose/config/config.yaml", IN_GOOSE),
    ] },
    Client { name: Some("Continue"), restart: "Reload Continue's config", locations: &[
        project(".continue/mcpServers/*.yaml|*.yml|*.json", IN_CONTINUE),
        user(Home, ".continue/config.yaml", IN_CONTINUE),
        user(Home, ".continue/mcpServers/*.yaml|*.yml|*.json", IN_CONTINUE),
    ] },
    Client { locations: &[
        project("mcp-config.json", BOTH_SHAPES),
        project("mcp-servers/mcp-config.json", BOTH_SHAPES),
        project(".claude/mcp-servers.json", BOTH_SHAPES),
    ], ..ANY },
];
