//! A capture of a few calls that is short enough to stand in a command. It has only what a replay needs: no folder,
//! session, agent or command line.

use scry_db::{capture::VERSION, exchange::StoredAnswer};
use scry_query::connections::Connection;
use scry_wire::{Direction, json::Object};
use serde_json::{Value, json};

use super::case::Exchange;

const CONNECTION: &str = "report";

/// `None` if a request was not stored whole.
pub fn lines(connection: &Connection, exchanges: &[&Exchange]) -> Option<Vec<String>> {
    let mut lines = vec![
        json!({"type": "capture", "version": VERSION}),
        json!({
            "type": "connection", "key": CONNECTION, "server": connection.server, "transport": connection.transport,
            "command": [], "startedAt": connection.started_at, "protocolVersion": connection.protocol_version,
            "state": "captured",
        }),
    ];
    for (id, Exchange { call, request, response, rounds }) in (1_u32..).zip(exchanges) {
        let request = plain_request(id, request)?;
        lines.push(json!({
            "type": "call", "id": id, "connection": CONNECTION, "source": "wire", "startedAt": call.started_at,
            "server": call.server, "direction": call.direction, "method": call.method, "tool": call.tool,
            "status": call.status, "requestBytes": request.len(), "fingerprint": format!("{id:016x}"), "rounds": 1,
            "progressUpdates": 0, "preview": "", "argumentTypes": {},
            "durationUs": call.duration_ms.map(|ms| (ms * 1000.0) as i64),
        }));
        let response = response.as_deref().filter(|_| !call.cut).map(|frame| {
            let StoredAnswer { text, is_rpc_error } = StoredAnswer::of(frame);
            format!(
                r#"{{"jsonrpc":"2.0","id":{id},"{}":{text}}}"#,
                if is_rpc_error { "error" } else { "result" }
            )
        });
        let back = match call.direction {
            Direction::ClientToServer => Direction::ServerToClient,
            Direction::ServerToClient => Direction::ClientToServer,
        };
        let rounds = rounds.iter().map(|(role, text)| match role.as_str() {
            "retry" => ("retry", call.direction, plain_request(id, text)),
            _ => ("interim", back, Some(text.clone())),
        });
        let first = [("request", call.direction, Some(request))].into_iter();
        for (role, direction, text) in first.chain(rounds).chain([("response", back, response)]) {
            let Some(text) = text else { continue };
            lines.push(json!({
                "type": "frame", "id": lines.len(), "connection": CONNECTION, "call": id, "at": call.started_at,
                "direction": direction, "role": role, "size": text.len(), "text": text,
            }));
        }
    }
    lines.push(json!({"type": "end", "lines": lines.len() + 1}));
    Some(lines.into_iter().map(without_nulls).collect())
}

fn without_nulls(mut line: Value) -> String {
    if let Some(fields) = line.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    line.to_string()
}

/// Of `_meta` it keeps only the protocol's own members. The rest names the user's sessions and traces.
fn plain_request(id: u32, frame: &str) -> Option<String> {
    let frame = Object::parse(frame)?;
    let params = frame.object("params");
    let members = |object: &Object, keep: fn(&str) -> bool| {
        let kept = object.members().filter(|(name, _)| keep(name));
        Vec::from_iter(kept.map(|(name, value)| format!("{}:{}", json!(name), value.text())))
    };
    let mut kept = members(&params, |name| name != "_meta");
    let meta = members(&params.object("_meta"), |name| name.starts_with("io.modelcontextprotocol/"));
    kept.extend((!meta.is_empty()).then(|| format!(r#""_meta":{{{}}}"#, meta.join(","))));
    let (method, params) = (frame.get("method")?.text(), kept.join(","));
    Some(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{method},"params":{{{params}}}}}"#))
}
