//! The built-in MCP servers, which `scry serve` runs. Each parses a request, calls `scry-api` and shows the result.

pub mod agent;
pub mod game;
pub mod library;
pub mod traces;

use rmcp::ErrorData;
use scry_api::{Error, ErrorCode};
pub use scry_serve::{DEFAULT_PORT, ToolSummary, Transport};

fn not_served(error: scry_serve::Error) -> Error {
    Error::new(ErrorCode::Server, error)
}

/// For a request that is no tool call.
fn rpc_error(error: Error) -> ErrorData {
    error.log();
    match error.code {
        ErrorCode::Storage | ErrorCode::Internal => scry_serve::internal_error(error),
        _ => scry_serve::invalid_params(error),
    }
}
