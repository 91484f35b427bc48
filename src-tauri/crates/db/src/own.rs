//! Scry's own traffic: that of the workbench, `scry call`, replays, the probe, the game and the model loop.
//!
//! Lists show it. Whatever speaks of how agents use tools leaves it out.

use crate::Where;

/// What Scry calls itself as a client, and the agent that its own calls are recorded under.
pub const OWN_NAME: &str = scry_wire::handshake::CLIENT_NAME;

pub fn is_own(client: Option<&str>) -> bool {
    client == Some(OWN_NAME)
}

/// In any table with a `client`.
pub fn left_out(clause: Where) -> Where {
    clause.and("client IS NOT ?", OWN_NAME.to_owned())
}

/// The same as a term of a filter.
pub fn not_own() -> String {
    format!("-{}", scry_filter::term("client", OWN_NAME))
}

/// The condition for a row of `connections`. A run that failed at once has no client yet.
pub fn run(table: &str) -> String {
    format!("(coalesce({table}.client, {table}.agent) IS '{OWN_NAME}')")
}
