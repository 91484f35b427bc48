//! Requests that a server should refuse, each with the codes that it may refuse it with.

use scry_checks::{Rule, rules::*};
use scry_wire::handshake::{CAPABILITIES_KEY, DISCOVER, VERSION_KEY};
use serde_json::{Value, json};

use super::{
    exchange::Exchange,
    survey::{Lists, Offer, needs_arguments},
};

const INVALID_PARAMS: i64 = -32602;

pub(super) async fn all(exchange: &mut Exchange<'_>, offer: &Offer, lists: &Lists) {
    let modern = exchange.hello.is_modern();
    let mut refuse = async |rule: &'static Rule, what: &str, method: &str, params: Value, codes: &[i64]| {
        let reply = exchange.ask(method, params).await;
        if let Some(reply) = reply.filter(|reply| !reply.code().is_some_and(|code| codes.contains(&code))) {
            exchange.find(rule, format!("{what} {}", reply.outcome()), Some(&reply));
        }
    };
    refuse(&METHOD_UNKNOWN_CODE, "An unknown method", "scry/unknown", json!({}), &[-32601]).await;
    if offer.has("tools") {
        let params = json!({"name": "scry-check-no-such-tool", "arguments": {}});
        refuse(&TOOL_UNKNOWN_CODE, "A call of an unknown tool", "tools/call", params, &[INVALID_PARAMS])
            .await;
    }
    if offer.has("resources") {
        let params = json!({"uri": "scry-check://no-such-resource"});
        let (what, codes) = ("Reading a missing resource", [INVALID_PARAMS, -32002]);
        refuse(&RESOURCE_MISSING_CODE, what, "resources/read", params, &codes).await;
    }
    if let Some(prompt) = lists.prompts.iter().find(|prompt| needs_arguments(prompt)) {
        let (what, params) =
            ("A prompt without its required argument", json!({"name": prompt["name"], "arguments": {}}));
        refuse(&PROMPT_ARGUMENTS_UNCHECKED, what, "prompts/get", params, &[INVALID_PARAMS]).await;
    }
    // A server that never issues a cursor has no reason to read one.
    for method in &lists.paged {
        let (what, params) =
            (format!("`{method}` with an invalid cursor"), json!({"cursor": "scry-check-no-such-cursor"}));
        refuse(&CURSOR_UNCHECKED, &what, method, params, &[INVALID_PARAMS]).await;
    }
    if modern {
        let method = if offer.has("tools") { "tools/list" } else { DISCOVER };
        let params = json!({"_meta": {VERSION_KEY: "2999-01-01"}});
        refuse(&VERSION_UNCHECKED, "A request in the version 2999-01-01", method, params, &[-32022]).await;
        let params = json!({"_meta": {CAPABILITIES_KEY: null}});
        refuse(&META_UNCHECKED, "A request without `clientCapabilities`", method, params, &[INVALID_PARAMS])
            .await;
    }
    malformed_json(exchange, if modern { DISCOVER } else { "ping" }).await;
}

/// This comes last, because some servers do not survive it. The request after it shows whether this one did.
async fn malformed_json(exchange: &mut Exchange<'_>, harmless: &str) {
    exchange.unaddressed = None;
    exchange
        .send(r#"{"jsonrpc": "2.0", "method": scry check sends this malformed line on purpose"#.to_owned());
    let survived = exchange.ask(harmless, json!({})).await.is_some() && !exchange.is_over();
    exchange.drain().await;
    match exchange.unaddressed.take() {
        Some(reply) if reply.code() != Some(-32700) => {
            exchange.find(&PARSE_ERROR_CODE, format!("A malformed line {}", reply.outcome()), Some(&reply));
        }
        // Over HTTP, a status alone is a sound refusal.
        None if survived && !exchange.is_remote() => {
            exchange.find(&PARSE_ERROR_CODE, "A malformed line got no response", None)
        }
        _ => {}
    }
}
