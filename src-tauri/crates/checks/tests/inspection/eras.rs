//! A client may try the newer era on any server.

use scry_checks::{Headers, HttpExchange};
use scry_wire::Message;
use serde_json::{Value, json};

use crate::conversation::{Client, Conversation, Server};

/// The rules that the server breaks by answering discovery with 200, a session and `reply`.
fn over_http(reply: Value) -> Vec<&'static str> {
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {"_meta": meta}})
        .to_string();
    let headers =
        |all: [(&str, &str); 2]| Headers::from(all.map(|(name, value)| (name.into(), value.into())));
    let mut exchange = HttpExchange::new(
        "POST",
        headers([("mcp-protocol-version", "2026-07-28"), ("mcp-method", "server/discover")]),
    );
    exchange.sent(&Message::parse(&request).unwrap(), None);
    let mut found =
        exchange.response(200, &headers([("content-type", "application/json"), ("mcp-session-id", "1")]));
    found.extend(exchange.received(&Message::parse(&reply.to_string()).unwrap()));
    found.into_iter().chain(exchange.finished()).map(|finding| finding.rule.id).collect()
}

#[test]
fn only_a_server_that_answers_in_the_newer_era_is_held_to_its_transport() {
    assert!(over_http(json!({"id": 1, "error": {"code": -32601, "message": "No"}})).is_empty());
    assert!(over_http(json!({"id": 1, "result": {}})).is_empty());
    assert_eq!(over_http(json!({"id": 1, "result": {"resultType": "complete"}})), ["http-session-removed"]);
}

#[test]
fn a_server_that_refused_discovery_is_older_until_it_shows_otherwise() {
    Conversation::attempting(json!({}))
        .ask(Client, "server/discover", json!({}))
        .error(Server, -32601, json!({}))
        .ask(Client, "tools/list", json!({}))
        .error(Server, -32002, json!({}))
        .ask(Client, "tools/list", json!({}))
        .result(Server, json!({"tools": []}))
        .finds(&[])
        .ask(Client, "tools/list", json!({}))
        .result(Server, json!({"resultType": "complete", "tools": []}))
        .finds(&["server discovery-invalid", "server cache-hints-missing"]);
}
