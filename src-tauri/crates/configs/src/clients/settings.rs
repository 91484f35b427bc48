//! Where clients keep what they allow to start. Scry only reads these files.

use super::{
    Location,
    Os::{Linux, Mac, Windows},
    Root::{self, Apps, Extra, System},
    table::{ALL, CLAUDE_DIR, QWEN_HOME, UNIX, at},
};
use crate::ConfigScope::{Managed, Project, User};

#[rustfmt::skip]
pub const CLAUDE_CODE: &[Location] = &[
    at(Managed, &[Linux], System, "etc/claude-code/managed-settings.json", &[]),
    at(Managed, &[Linux], System, "etc/claude-code/managed-settings.d/*.json", &[]),
    at(Managed, &[Mac], System, "Library/Application Support/ClaudeCode/managed-settings.json", &[]),
    at(Managed, &[Mac], System, "Library/Application Support/ClaudeCode/managed-settings.d/*.json", &[]),
    at(Managed, &[Windows], System, "Program Files/ClaudeCode/managed-settings.json", &[]),
    at(Managed, &[Windows], System, "Program Files/ClaudeCode/managed-settings.d/*.json", &[]),
    at(Managed, ALL, CLAUDE_DIR, "remote-settings.json", &[]),
    at(User, ALL, CLAUDE_DIR, "settings.json", &[]),
    at(Project, ALL, Root::Project, ".claude/settings.json|settings.local.json", &[]),
];

/// Copilot's managed settings hold for VS Code and for its command line alike.
#[rustfmt::skip]
pub const VS_CODE: &[Location] = &[
    at(Managed, &[Linux], System, "etc/github-copilot/managed-settings.json", &[]),
    at(Managed, &[Mac], System, "Library/Application Support/GitHubCopilot/managed-settings.json", &[]),
    at(Managed, &[Windows], System, "Program Files/GitHubCopilot/managed-settings.json", &[]),
    at(Managed, &[Linux], System, "etc/vscode/policy.json", &[]),
    at(User, ALL, Apps, "Code|Code - Insiders|VSCodium/User/settings.json", &[]),
    at(Project, ALL, Root::Project, ".vscode/settings.json", &[]),
];

pub const CODEX: &[Location] = &[
    at(Managed, UNIX, System, "etc/codex/requirements.toml", &[]),
    at(Managed, &[Windows], System, "ProgramData/OpenAI/Codex/requirements.toml", &[]),
];

pub const QWEN_APPROVALS: &[Location] = &[
    at(User, ALL, Extra("QWEN_CODE_MCP_APPROVALS_PATH"), "", &[]),
    at(User, ALL, QWEN_HOME, "mcpApprovals.json", &[]),
];
