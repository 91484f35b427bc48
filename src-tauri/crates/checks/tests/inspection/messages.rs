use scry_checks::Revision::{self, *};
use serde_json::{Value, json};

use crate::conversation::{Client, Conversation, Server};

const ELICIT: &str = "elicitation/create";
const SAMPLE: &str = "sampling/createMessage";

fn text() -> Value {
    json!({"type": "text", "text": "Hello"})
}

fn form(field: Value) -> Value {
    json!({"message": "Where to?", "requestedSchema": {"type": "object", "properties": {"city": field}}})
}

fn visit() -> Value {
    json!({"mode": "url", "message": "Sign in", "url": "https://shop.example", "elicitationId": "1"})
}

fn sample(messages: &[(&str, Value)]) -> Value {
    let messages: Vec<_> =
        messages.iter().map(|(role, content)| json!({"role": role, "content": content})).collect();
    json!({"messages": messages, "maxTokens": 10})
}

fn task(status: &str) -> Value {
    let at = "2026-01-02T03:04:05Z";
    json!({"taskId": "t", "status": status, "createdAt": at, "lastUpdatedAt": at, "ttl": null})
}

/// `value` once for each member at any depth, without that member, and once with a wrong value for it.
fn damaged(value: &Value) -> Vec<Value> {
    let mut all = Vec::new();
    match value {
        Value::Array(items) => all.extend(items.iter().flat_map(damaged).map(|item| json!([item]))),
        Value::Object(members) => {
            for (key, member) in members {
                let mut without = members.clone();
                without.remove(key);
                let wrong = damaged(member).into_iter().chain([json!(0.5)]);
                all.extend(wrong.map(|wrong| {
                    without.clone().into_iter().chain([(key.clone(), wrong)]).collect::<Value>()
                }));
                all.push(without.into());
            }
        }
        _ => {}
    }
    all
}

#[test]
fn the_least_that_each_message_needs_passes_and_any_damage_to_it_is_its_senders_fault() {
    let (none, uri) = (json!({}), json!({"uri": "note://a"}));
    let reference =
        json!({"ref": {"type": "ref/prompt", "name": "p"}, "argument": {"name": "a", "value": ""}});
    let empty_form = json!({"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}});
    let exchanges = [
        (Client, "tools/call", json!({"name": "t"}), json!({"content": [text()]})),
        (
            Client,
            "prompts/get",
            json!({"name": "p"}),
            json!({"messages": [{"role": "user", "content": text()}]}),
        ),
        (Client, "resources/read", uri.clone(), json!({"contents": [{"uri": "note://a", "text": ""}]})),
        (Client, "resources/subscribe", uri, none.clone()),
        (Client, "completion/complete", reference, json!({"completion": {"values": []}})),
        (Client, "logging/setLevel", json!({"level": "info"}), none.clone()),
        (Client, "tasks/get", json!({"taskId": "t"}), task("working")),
        (Client, "tasks/list", none.clone(), json!({"tasks": [task("failed")]})),
        (Server, "roots/list", none, json!({"roots": [{"uri": "file:///shop"}]})),
        (Server, ELICIT, empty_form, json!({"action": "cancel"})),
        (Server, ELICIT, visit(), json!({"action": "accept"})),
        (
            Server,
            SAMPLE,
            sample(&[("user", text())]),
            json!({"role": "assistant", "model": "m", "content": text()}),
        ),
    ];
    for (from, method, params, result) in exchanges {
        let (asker, answerer) = if from == Client { ("client", "server") } else { ("server", "client") };
        let blames =
            |found: Vec<String>, side| !found.is_empty() && found.iter().all(|it| it.starts_with(side));
        let mut it = Conversation::open(Nov2025);
        it.ask(from, method, params.clone()).result(from.reversed(), result.clone()).finds(&[]);
        for params in damaged(&params) {
            assert!(blames(it.ask(from, method, params.clone()).take(), asker), "{method} {params}");
        }
        for result in damaged(&result) {
            let found = it.ask(from, method, params.clone()).result(from.reversed(), result.clone()).take();
            assert!(blames(found, answerer), "{method} {result}");
        }
    }
}

#[test]
fn one_fault_breaks_only_its_most_specific_rule() {
    let link = json!({"type": "resource_link", "uri": "note://a", "name": "a"});
    let embedded = json!({"type": "resource", "resource": {"uri": "note://a", "text": ""}});
    let tool = json!({"name": "t", "description": "T", "inputSchema": {"type": "object"}});
    let reference =
        json!({"ref": {"type": "ref/prompt", "name": "p"}, "argument": {"name": "a", "value": ""}});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}});
    for (method, params, result) in [
        ("tools/call", json!({"name": "t"}), json!({"content": [text(), link, embedded]})),
        ("prompts/get", json!({"name": "p"}), json!({"messages": [{"role": "user", "content": link}]})),
        ("resources/read", json!({"uri": "note://a"}), json!({"contents": [embedded["resource"]]})),
        ("tools/list", json!({}), json!({"tools": [tool]})),
        ("prompts/list", json!({}), json!({"prompts": [{"name": "p"}]})),
        ("resources/list", json!({}), json!({"resources": [{"name": "a", "uri": "note://a"}]})),
        (
            "resources/templates/list",
            json!({}),
            json!({"resourceTemplates": [{"name": "a", "uriTemplate": "a"}]}),
        ),
        ("completion/complete", reference, json!({"completion": {"values": []}})),
        (
            "initialize",
            hello.clone(),
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": hello["clientInfo"]}),
        ),
    ] {
        for result in damaged(&result) {
            let found = Conversation::open(Nov2025)
                .ask(Client, method, params.clone())
                .result(Server, result.clone())
                .take();
            let rules: std::collections::BTreeSet<_> = found.iter().map(|it| it.split(':').next()).collect();
            assert_eq!(rules.len(), 1, "{method} {result}: {found:#?}");
        }
    }
    let mut it = Conversation::open(Nov2025);
    it.ask(Client, "tools/call", json!({"name": "t"})).result(Server, json!({"content": "not an array"}));
    it.finds(&["server tool-result-invalid"]);
}

#[test]
fn a_notification_needs_its_members() {
    for (method, params) in [
        ("notifications/cancelled", json!({"requestId": 9})),
        ("notifications/resources/updated", json!({"uri": "note://a"})),
        ("notifications/elicitation/complete", json!({"elicitationId": "1"})),
        ("notifications/tasks/status", task("working")),
    ] {
        let mut it = Conversation::open(Nov2025);
        it.tell(Server, method, params.clone()).finds(&[]);
        for params in damaged(&params) {
            it.tell(Server, method, params).finds(&["server member-"]);
        }
    }
}

#[test]
fn a_form_is_flat_and_has_only_the_fields_of_its_revision() {
    let choices = form(json!({"type": "array", "items": {"type": "string", "enum": ["a"]}}));
    Conversation::open(Jun2025).ask(Server, ELICIT, choices.clone()).finds(&["server member-type"]);
    Conversation::open(Nov2025)
        .ask(Server, ELICIT, choices)
        .finds(&[])
        .ask(Server, ELICIT, form(json!({"type": "object"})))
        .finds(&[
            "server member-type: In `elicitation/create`, `/requestedSchema/properties/*/type` is not one of",
        ]);
}

#[test]
fn a_part_of_a_capability_is_used_only_if_declared() {
    let open = |client| Conversation::declaring(Nov2025, client, json!({"tools": {}}));
    let (ignored, field) = (["server capability-ignored"], json!({"type": "string"}));
    open(json!({"elicitation": {}}))
        .ask(Server, ELICIT, form(field.clone()))
        .finds(&[])
        .ask(Server, ELICIT, visit())
        .finds(&ignored);
    open(json!({"elicitation": {"url": {}}}))
        .ask(Server, ELICIT, visit())
        .finds(&[])
        .ask(Server, ELICIT, form(field))
        .finds(&ignored);
    open(json!({"sampling": {}}))
        .ask(Server, SAMPLE, json!({"messages": [], "maxTokens": 1, "tools": []}))
        .finds(&ignored)
        .ask(Client, "tools/call", json!({"name": "t", "task": {}}))
        .finds(&["client capability-ignored"])
        .tell(Server, "notifications/tools/list_changed", json!({}))
        .finds(&["server notification-undeclared"]);
}

#[test]
fn what_the_newer_era_asks_in_a_result_is_judged_as_a_request_is() {
    let mut it = Conversation::declaring(Jul2026, json!({"elicitation": {}}), json!({"tools": {}}));
    for (request, expected) in [
        (json!({"method": ELICIT, "params": form(json!({"type": "string"}))}), &[][..]),
        (json!({"method": ELICIT, "params": {"message": "?"}}), &["server member-missing"]),
        (json!({"method": ELICIT, "params": visit()}), &["server input-required-invalid"]),
        (json!({"method": "ping"}), &["server member-type"]),
    ] {
        it.ask(Client, "tools/call", json!({"name": "t"}))
            .result(Server, json!({"resultType": "input_required", "inputRequests": {"a": request}}))
            .finds(expected);
    }
    it.ask(Client, "tools/call", json!({"name": "t", "inputResponses": {"a": {"action": "maybe"}}}))
        .finds(&["client member-type"]);
}

#[test]
fn each_tool_use_in_sampling_has_its_result_and_nothing_beside_it() {
    let used = ("assistant", json!({"type": "tool_use", "id": "1", "name": "t", "input": {}}));
    let result = |id| json!({"type": "tool_result", "toolUseId": id, "content": []});
    let mut it = Conversation::open(Nov2025);
    it.ask(Server, SAMPLE, sample(&[used.clone(), ("user", result("1"))])).finds(&[]);
    for answer in [result("2"), text(), json!([result("1"), text()])] {
        it.ask(Server, SAMPLE, sample(&[used.clone(), ("user", answer)])).finds(&["server sampling-invalid"]);
    }
}

#[test]
fn a_tasks_handle_its_states_and_its_result_are_all_judged() {
    let about = json!({"taskId": "t"});
    Conversation::open(Nov2025)
        .ask(Client, "tools/call", json!({"name": "t", "task": {}}))
        .result(Server, json!({"task": task("working")}))
        .finds(&[])
        .ask(Client, "tasks/get", about.clone())
        .result(Server, task("busy"))
        .finds(&["server member-type"])
        .ask(Client, "tasks/result", about)
        .result(Server, json!({"content": "done"}))
        .finds(&["server tool-result-invalid"])
        .ask(Client, "tools/call", json!({"name": "t"}))
        .result(Server, json!({"taskId": "only a member"}))
        .finds(&["server tool-result-invalid"]);
}

#[test]
fn an_error_that_a_client_acts_on_has_its_data() {
    for (revision, code, data) in [
        (Nov2025, -32042, json!({"elicitations": [visit()]})),
        (Jul2026, -32021, json!({"requiredCapabilities": {}})),
        (Jul2026, -32022, json!({"supported": [], "requested": "1"})),
    ] {
        let mut it = Conversation::open(revision);
        it.ask(Client, "tools/call", json!({"name": "t"})).error(Server, code, data.clone()).finds(&[]);
        for data in damaged(&data) {
            it.ask(Client, "tools/call", json!({"name": "t"}))
                .error(Server, code, data)
                .finds(&["server member-"]);
        }
    }
}

#[test]
fn a_method_has_its_side_and_its_kind_but_an_unknown_one_has_neither() {
    for revision in Revision::ALL {
        Conversation::open(revision)
            .tell(Client, "tools/list", json!({}))
            .ask(Client, "notifications/cancelled", json!({"requestId": 9}))
            .tell(Client, "notifications/tools/list_changed", json!({}))
            .finds(&["client method-misused"; 3])
            .ask(Client, "example/own", json!({"name": 1}))
            .tell(Server, "notifications/example", json!({}))
            .finds(&[]);
    }
}

#[test]
fn half_a_surrogate_pair_is_found_but_not_a_whole_one_or_an_escaped_backslash() {
    let mut it = Conversation::open(Nov2025);
    let mut say = |text: &str| {
        it.line(Server, &format!(r#"{{"jsonrpc":"2.0","method":"x","params":{{"a":"{text}"}}}}"#)).take()
    };
    for text in [r"\ud83d\uDE00", r"\\ud83d", r"\ud7ff é"] {
        assert!(say(text).is_empty(), "{text}");
    }
    for text in [r"\ud83d", r"\uDE00\ud83d", r"\\\ud83d x", r"\ud83d\ud83d\ude00"] {
        assert!(say(text)[0].starts_with("server surrogate-unpaired"), "{text}");
    }
}

#[test]
fn a_page_that_comes_round_again_is_one_fault() {
    let page = json!({"tools": [{"name": "t", "description": "T", "inputSchema": {"type": "object"}}], "nextCursor": ""});
    Conversation::open(Nov2025)
        .ask(Client, "tools/list", json!({}))
        .result(Server, page.clone())
        .ask(Client, "tools/list", json!({"cursor": ""}))
        .result(Server, page)
        .finds(&["server pagination-loop"]);
}
