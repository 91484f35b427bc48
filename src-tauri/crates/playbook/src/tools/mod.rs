//! The MCP server of the tools playbook.

pub mod server;

pub use scry_insight::playbook::*;
