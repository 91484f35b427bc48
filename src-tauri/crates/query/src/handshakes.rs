//! How clients introduced themselves to servers.

use scry_db::{Call, Db, Error, OWN_NAME, columns, exchange};
pub use scry_wire::handshake::Handshake;
use scry_wire::{Message, describe::Request};

use crate::calls;

/// A run's opening is within its first few calls.
pub const OPENING_CALLS: u32 = 6;

/// A legacy client says it in `initialize`, a modern one in every request.
pub fn of_connection(db: &Db, connection: i64) -> Result<Option<Handshake>, Error> {
    let opening = calls::at_edge(db, connection, "ASC", OPENING_CALLS)?;
    let call = opening.iter().find(|call| call.method == "initialize").or(opening.last());
    Ok(call.map(|call| in_call(db, call)).transpose()?.flatten())
}

/// The latest handshake of each other client.
pub fn latest(db: &Db) -> Result<Vec<Handshake>, Error> {
    let sql = "SELECT max(id) FROM connections WHERE client != ? AND protocol_version IS NOT NULL
               GROUP BY client, protocol_version ORDER BY 1 DESC LIMIT 20";
    let mut found = Vec::new();
    for connection in columns::all(db, sql, [OWN_NAME], |row| row.get(0))? {
        found.extend(of_connection(db, connection)?.filter(|handshake| !found.contains(handshake)));
    }
    Ok(found)
}

pub fn in_call(db: &Db, call: &Call) -> Result<Option<Handshake>, Error> {
    let frame = exchange::last_frame(db, call.id, exchange::REQUESTS)?.unwrap_or_default();
    let Some(request) = Message::parse(&frame).as_ref().and_then(Request::of) else { return Ok(None) };
    let said = |legacy: &str, modern: &str| match request.method.as_str() {
        "initialize" => request.arguments.iter().find(|(name, _)| name == legacy).map(|(_, value)| *value),
        _ => request.meta.get(&format!("io.modelcontextprotocol/{modern}")),
    };
    let version = said("protocolVersion", "protocolVersion").and_then(|version| version.string());
    Ok(version.map(|version| Handshake {
        client: call.client.clone().unwrap_or_else(|| "an unnamed client".into()),
        protocol_version: version.into(),
        capabilities: said("capabilities", "clientCapabilities").map_or("{}", |json| json.text()).into(),
    }))
}
