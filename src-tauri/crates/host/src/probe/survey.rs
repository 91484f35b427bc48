//! Using each feature as a well-behaved client would. The inspector judges the replies.

use std::time::Duration;

use scry_checks::{MAX_PAGES, rules::*};
use scry_wire::{
    describe::shorten,
    handshake::INITIALIZED,
    json::{Json, Object},
};
use serde_json::{Value, json};

use super::{calls, exchange::Exchange};
use crate::{ItemKind, Paging, client::list_changes};

/// How many of the listed resources are read, and how many of the prompts are fetched.
const SAMPLED: usize = 5;
/// How many items of a list are remembered.
const KEPT: usize = 100;
const OPTIONAL: [&str; 5] = ["tools", "resources", "prompts", "completions", "logging"];

/// What the server said of itself.
pub(super) struct Offer {
    pub version: String,
    capabilities: Value,
}

impl Offer {
    pub fn has(&self, feature: &str) -> bool {
        !self.capabilities[feature].is_null()
    }
}

#[derive(Default)]
pub(super) struct Lists {
    pub prompts: Vec<Value>,
    /// The methods whose lists came in several pages.
    pub paged: Vec<&'static str>,
}

/// `None` if the server does not speak this era. `last_chance` says that it does not speak the other.
pub(super) async fn open(
    exchange: &mut Exchange<'_>,
    patience: Duration,
    last_chance: bool,
) -> Option<Offer> {
    let (revision, modern) = (exchange.hello.version.clone(), exchange.hello.is_modern());
    let (method, params) = exchange.hello.opening();
    let reply = exchange.ask_within(method, params, patience).await?;
    // An older server may answer any method, discovery included, with an empty result.
    let is_greeting =
        |result: &Object| !modern || result.has("supportedVersions") || result.has("resultType");
    let Some(result) = reply.result().filter(is_greeting) else {
        if last_chance && reply.code() == Some(-32601) {
            // If this works, the inspector finds that only discovery is missing.
            exchange.ask("tools/list", json!({})).await;
        }
        if exchange.count(&DISCOVERY_INVALID) == 0 {
            let message = format!(
                "`{method}` {}, and the other protocol versions did not initialize either",
                reply.outcome()
            );
            exchange.find(&HANDSHAKE_FAILED, message, Some(&reply));
        }
        return None;
    };
    let supported = result.get("supportedVersions").map(Json::items).unwrap_or_default();
    let is_ours = |version: &Json| version.string().as_deref() == Some(&*revision);
    // The inspector has judged an empty list.
    if modern && !supported.is_empty() && !supported.iter().any(is_ours) {
        let message = format!("`{method}` does not list {revision} in `supportedVersions`");
        exchange.find(&HANDSHAKE_FAILED, message, Some(&reply));
        return None;
    }
    if !modern {
        exchange.notify(INITIALIZED);
    }
    let version = shorten(&result.string("protocolVersion").unwrap_or(revision.into()), 40);
    Some(Offer { version, capabilities: result.get("capabilities").map(value).unwrap_or_default() })
}

pub(super) async fn use_features(
    exchange: &mut Exchange<'_>,
    offer: &Offer,
    calls: &[(String, Value)],
) -> Lists {
    let absent: Vec<_> =
        OPTIONAL.iter().filter(|name| !offer.has(name)).map(|name| format!("`{name}`")).collect();
    if !absent.is_empty() {
        exchange.find(&FEATURE_ABSENT, format!("The server does not declare {}", absent.join(", ")), None);
    }
    if !exchange.hello.is_modern() {
        exchange.ask("ping", json!({})).await;
        if offer.has("logging") {
            exchange.ask("logging/setLevel", json!({"level": "error"})).await;
        }
    }
    // Undeclared lists are asked for too, in case they work.
    let mut lists = Lists::default();
    let tools = list(exchange, offer, ItemKind::Tool, &mut lists).await;
    lists.prompts = list(exchange, offer, ItemKind::Prompt, &mut lists).await;
    let resources = list(exchange, offer, ItemKind::Resource, &mut lists).await;
    if offer.has("resources") {
        list(exchange, offer, ItemKind::Template, &mut lists).await;
    }
    // Not sooner: a server of both eras takes a first message without `_meta` for the older one.
    exchange.notify("notifications/scry/unknown");
    // A client fetches a web address itself, so the server need not serve it.
    let uris = resources
        .iter()
        .filter_map(|resource| resource["uri"].as_str())
        .filter(|uri| !uri.starts_with("http"));
    let uris: Vec<_> = uris.take(SAMPLED).collect();
    read(exchange, &uris).await;
    subscribe(exchange, offer, uris.first().copied()).await;
    prompts(exchange, offer, &lists.prompts).await;
    for (tool, arguments) in calls {
        calls::make(exchange, &tools, tool, arguments).await;
    }
    lists
}

async fn list(exchange: &mut Exchange<'_>, offer: &Offer, kind: ItemKind, lists: &mut Lists) -> Vec<Value> {
    let ((method, member, _), feature) = (kind.listing(), kind.capability());
    let (mut items, mut at) = (Vec::new(), Paging::default());
    for turned in 0..MAX_PAGES {
        let Some(reply) = exchange.ask(method, at.params()).await else { break };
        let Some(result) = reply.result() else {
            // The inspector has judged "not found".
            if offer.has(feature) && reply.code() != Some(-32601) {
                let message = format!("`{feature}` is declared, but `{method}` {}", reply.outcome());
                exchange.find(&CAPABILITY_UNANSWERED, message, Some(&reply));
            }
            break;
        };
        let mut page = result.get(member).map(Json::items).unwrap_or_default();
        let cursor = result.string("nextCursor").map(String::from);
        lists.paged.extend((cursor.is_none() && turned > 0).then_some(method));
        let next = at.advance(&mut page, |item| item.text().into(), cursor);
        items.extend(page.into_iter().take(KEPT - items.len()).map(value));
        // The inspector has judged a list without end.
        let Ok(Some(next)) = next else { break };
        at = next;
    }
    items
}

async fn read(exchange: &mut Exchange<'_>, uris: &[&str]) {
    for (at, uri) in uris.iter().enumerate() {
        let Some(reply) = exchange.ask("resources/read", json!({"uri": uri})).await else { return };
        if reply.code().is_some_and(|code| code != -32601) {
            let message = format!("Reading resource {} of the list {}", at + 1, reply.outcome());
            exchange.find(&RESOURCE_UNREADABLE, message, Some(&reply));
        }
    }
}

async fn subscribe(exchange: &mut Exchange<'_>, offer: &Offer, uri: Option<&str>) {
    let uri = uri.filter(|_| offer.capabilities["resources"]["subscribe"] == true);
    if exchange.hello.is_modern() {
        let mut filter = list_changes(&offer.capabilities);
        filter.extend(uri.map(|uri| ("resourceSubscriptions".to_owned(), json!([uri]))));
        if !filter.is_empty()
            && let Some(reply) = exchange.listen(filter.into()).await.filter(|reply| reply.code().is_some())
        {
            let message =
                format!("Change notifications are declared, but `subscriptions/listen` {}", reply.outcome());
            exchange.find(&CAPABILITY_UNANSWERED, message, Some(&reply));
        }
    } else if let Some(uri) = uri {
        for method in ["resources/subscribe", "resources/unsubscribe"] {
            let Some(reply) = exchange.ask(method, json!({"uri": uri})).await else { return };
            if reply.code().is_some_and(|code| code != -32601) {
                return exchange.find(
                    &SUBSCRIBE_REFUSED,
                    format!("`{method}` {}", reply.outcome()),
                    Some(&reply),
                );
            }
        }
    }
}

async fn prompts(exchange: &mut Exchange<'_>, offer: &Offer, prompts: &[Value]) {
    // One without a name cannot be asked for, which the inspector has found.
    let named = || prompts.iter().enumerate().filter(|(_, prompt)| prompt["name"].is_string());
    for (at, prompt) in named().filter(|(_, prompt)| !needs_arguments(prompt)).take(SAMPLED) {
        let Some(reply) = exchange.ask("prompts/get", json!({"name": prompt["name"]})).await else {
            continue;
        };
        let rule = match reply.code() {
            None => continue,
            Some(_) if reply.needs_more_of_client() => continue,
            // It may need one of several arguments, none of which is required by itself.
            Some(-32602) if prompt["arguments"][0].is_object() => continue,
            Some(-32601) if offer.has("prompts") => &CAPABILITY_UNANSWERED,
            Some(_) => &PROMPT_FAILED,
        };
        exchange.find(
            rule,
            format!("Getting prompt {} of the list {}", at + 1, reply.outcome()),
            Some(&reply),
        );
    }
    let completable =
        named().filter(|(_, prompt)| offer.has("completions") && prompt["arguments"][0].is_object());
    for (at, prompt) in completable.take(SAMPLED) {
        let argument = json!({"name": prompt["arguments"][0]["name"], "value": ""});
        let reference = json!({"type": "ref/prompt", "name": prompt["name"]});
        let reply =
            exchange.ask("completion/complete", json!({"ref": reference, "argument": argument})).await;
        // The inspector has judged "not found", and the made-up empty value may rightly be refused.
        if let Some(reply) = reply.filter(|reply| !matches!(reply.code(), None | Some(-32601 | -32602))) {
            let message =
                format!("Completing an argument of prompt {} of the list {}", at + 1, reply.outcome());
            exchange.find(&COMPLETION_FAILED, message, Some(&reply));
        }
    }
}

pub(super) fn needs_arguments(prompt: &Value) -> bool {
    prompt["arguments"].as_array().is_some_and(|all| all.iter().any(|argument| argument["required"] == true))
}

fn value(json: Json) -> Value {
    const LARGEST: usize = 64 << 10;
    (json.text().len() <= LARGEST)
        .then(|| serde_json::from_str(json.text()).ok())
        .flatten()
        .unwrap_or_default()
}
