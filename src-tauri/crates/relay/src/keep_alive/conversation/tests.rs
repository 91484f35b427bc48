use scry_rules::Line;
use serde_json::{Value, json};

use super::*;

/// A conversation, with what each side has got from it.
#[derive(Default)]
struct Script {
    conversation: Conversation,
    server: Vec<Value>,
    client: Vec<Value>,
    others: Vec<Command>,
}

impl Script {
    fn legacy() -> Self {
        let mut script = Self::default();
        script.call(0, "initialize", json!({ "protocolVersion": "2025-11-25" }));
        script.answer(json!(0));
        script.client_sends(json!({ "method": INITIALIZED }));
        script.take();
        script
    }

    fn call(&mut self, id: u32, method: &str, params: Value) -> Option<Admission> {
        self.client_sends(json!({ "id": id, "method": method, "params": params }))
    }

    fn answer(&mut self, id: Value) {
        self.server_sends(json!({ "id": id, "result": {} }));
    }

    /// `Some` if the line has to wait.
    fn client_sends(&mut self, message: Value) -> Option<Admission> {
        let line = text(message);
        match self.conversation.admit(&line) {
            Admission::Now(fate) => {
                let sent = passed(fate, line).filter(|line| self.conversation.sending(line));
                self.server.extend(sent.map(|line| parsed(&line)));
            }
            later => return Some(later),
        }
        None
    }

    fn server_sends(&mut self, message: Value) {
        let line = text(message);
        let fate = self.conversation.server_line(&line, Instant::now());
        self.client.extend(passed(fate, line).map(|line| parsed(&line)));
    }

    fn crash(&mut self) {
        self.conversation.server_ended("exited with code 3");
        self.conversation.try_again();
        self.conversation.server_started(Instant::now());
    }

    /// Answers Scry's requests until there are no more, and gives what the server and the client have got.
    fn come_up(&mut self) -> (Vec<Value>, Vec<Value>) {
        let (mut sent, mut got) = (Vec::new(), Vec::new());
        loop {
            let (server, client) = self.take();
            got.extend(client);
            if server.is_empty() {
                return (sent, got);
            }
            server
                .iter()
                .filter(|line| line["id"].is_string())
                .for_each(|line| self.answer(line["id"].clone()));
            sent.extend(server);
        }
    }

    /// What the server and the client have got since last time.
    fn take(&mut self) -> (Vec<Value>, Vec<Value>) {
        for command in self.conversation.take_commands() {
            match command {
                Command::ToServer(line) => self.server.push(parsed(line.as_bytes())),
                Command::ToClient(line) | Command::Fail { line, .. } => {
                    self.client.push(parsed(line.as_bytes()))
                }
                other => self.others.push(other),
            }
        }
        (mem::take(&mut self.server), mem::take(&mut self.client))
    }
}

fn text(mut message: Value) -> Vec<u8> {
    if message.is_object() {
        message["jsonrpc"] = "2.0".into();
    }
    message.to_string().into()
}

fn parsed(line: &[u8]) -> Value {
    serde_json::from_slice(line).unwrap()
}

fn passed(fate: Line, line: Vec<u8>) -> Option<Vec<u8>> {
    match fate {
        Line::Pass => Some(line),
        Line::Replace(other) => Some(other),
        Line::Drop => None,
    }
}

fn each(lines: &[Value], pointer: &str) -> Value {
    lines.iter().map(|line| line.pointer(pointer).cloned().unwrap_or_default()).collect()
}

fn modern(mut params: Value) -> Value {
    params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "progressToken": 1 });
    params
}

#[test]
fn a_legacy_setup_is_repeated_as_it_stands_and_unseen() {
    let mut script = Script::legacy();
    let steps = [
        ("logging/setLevel", json!({ "level": "info" })),
        ("logging/setLevel", json!({ "level": "debug" })),
        ("resources/subscribe", json!({ "uri": "kept" })),
        ("resources/subscribe", json!({ "uri": "left" })),
        ("resources/unsubscribe", json!({ "uri": "left" })),
    ];
    for (id, (method, params)) in (1..).zip(steps) {
        script.call(id, method, params);
        script.answer(id.into());
    }
    script.call(9, "resources/subscribe", json!({ "uri": "refused" }));
    script.server_sends(json!({ "id": 9, "error": { "code": 1 } }));
    script.take();

    script.crash();
    assert_eq!(
        script.call(10, "tools/call", json!({})),
        Some(Admission::Later(Some(Id::Other("10".into()))))
    );
    let (sent, got) = script.come_up();
    assert_eq!(
        each(&sent, "/method"),
        json!(["initialize", INITIALIZED, "logging/setLevel", "resources/subscribe"])
    );
    let params = json!([{ "protocolVersion": "2025-11-25" }, null, { "level": "debug" }, { "uri": "kept" }]);
    assert_eq!((each(&sent, "/params"), got), (params, vec![]));
    assert_eq!(script.others, [Command::Ready { lists_changed: true }]);
}

#[test]
fn a_modern_subscription_goes_on_under_its_id() {
    let mut script = Script::default();
    script.call(1, "subscriptions/listen", modern(json!({ "notifications": {} })));
    script.call(2, "subscriptions/listen", modern(json!({})));
    script.client_sends(json!({ "method": CANCELLED, "params": { "requestId": 2 } }));
    let listen = script.take().0.remove(0);

    script.conversation.server_stopping();
    script.answer(json!(1));
    script.server_sends(json!({ "method": CANCELLED, "params": { "requestId": 1 } }));
    script.crash();
    let (sent, got) = script.come_up();
    assert_eq!(
        sent[0]["params"],
        json!({ "_meta": { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } })
    );
    assert_eq!((&sent[0]["method"], &sent[1..], got), (&json!("server/discover"), &[listen][..], vec![]));
    assert!(script.conversation.is_holding());
    let params = json!({ "_meta": { "io.modelcontextprotocol/subscriptionId": 1 } });
    script.server_sends(json!({ "method": "notifications/subscriptions/acknowledged", "params": params }));
    assert!(script.conversation.is_running());
}

#[test]
fn a_probe_that_killed_the_server_is_not_repeated() {
    let mut script = Script::default();
    script.call(0, "server/discover", modern(json!({})));
    script.take();
    script.crash();
    let (sent, got) = script.come_up();
    assert_eq!((sent, each(&got, "/error/code")), (vec![], json!([-32603])));
    assert!(script.conversation.is_running());
}

#[test]
fn only_calls_in_flight_fail_and_none_is_sent_twice() {
    let mut script = Script::legacy();
    let call = |id: Value| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call" });
    script.client_sends(json!([
        call(json!("a")),
        call(json!(2)),
        call(json!(3)),
        call(json!(4)),
        call(json!(5))
    ]));
    script.answer(json!("2"));
    script.client_sends(json!({ "method": CANCELLED, "params": { "requestId": 3 } }));
    script.take();
    script.conversation.server_stopping();
    script.answer(json!(4));
    script.crash();
    let (sent, got) = script.come_up();
    assert_eq!(each(&sent, "/method"), json!(["initialize", INITIALIZED]));
    assert_eq!(
        (each(&got, "/id"), each(&got, "/error/code")),
        (json!([4, "a", 5]), json!([null, -32603, -32603]))
    );
    assert!(got[1]["error"]["message"].as_str().unwrap().contains("exited with code 3"));
}

#[test]
fn an_unanswered_handshake_is_the_clients_own_to_finish() {
    let mut script = Script::default();
    script.call(7, "initialize", json!({ "protocolVersion": "2025-11-25" }));
    let first = script.take().0;
    script.crash();
    assert_eq!(script.take(), (first, vec![]));
    script.answer(json!(7));
    assert_eq!(each(&script.take().1, "/id"), json!([7]));
    assert_eq!(script.others, [Command::Ready { lists_changed: false }]);
}

#[test]
fn a_late_answer_to_the_dead_never_reaches_the_next() {
    let mut script = Script::legacy();
    let question = json!({ "id": 0, "method": "elicitation/create" });
    script.server_sends(question.clone());
    script.crash();
    let got = script.come_up().1;
    assert_eq!(each(&got, "/params/requestId"), json!([null, 0]));

    script.server_sends(question.clone());
    let id = script.take().1[0]["id"].clone();
    script.client_sends(json!({ "id": 0, "result": { "for": "the dead" } }));
    script.client_sends(json!({ "id": id, "result": { "for": "the living" } }));
    assert_eq!(script.take().0, [json!({ "id": 0, "result": { "for": "the living" }, "jsonrpc": "2.0" })]);

    script.server_sends(question);
    script.server_sends(json!({ "method": CANCELLED, "params": { "requestId": 0 } }));
    let got = script.take().1;
    assert!(got[0]["id"] != id && got[0]["id"] == got[1]["params"]["requestId"]);
}

#[test]
fn a_call_that_is_finishing_can_still_be_answered_and_cancelled() {
    let mut script = Script::legacy();
    script.call(1, "tools/call", json!({}));
    script.conversation.finish_calls();
    script.server_sends(json!({ "id": 0, "method": "roots/list" }));
    let cancel = |id: u32| json!({ "method": CANCELLED, "params": { "requestId": id } });
    assert_eq!(script.client_sends(json!({ "id": 0, "result": {} })), None);
    assert_eq!(script.client_sends(cancel(2)), Some(Admission::Cancels(Id::Other("2".into()))));
    assert_eq!(script.client_sends(cancel(1)), None);
    assert_eq!((script.take().0.len(), script.conversation.has_calls()), (3, false));
}

#[test]
fn a_server_that_refuses_or_ignores_the_handshake_is_unusable() {
    let mut script = Script::legacy();
    script.crash();
    let id = script.take().0[0]["id"].clone();
    script.server_sends(json!({ "id": id, "error": { "code": 1 } }));
    script.crash();
    script.conversation.tick(Instant::now() + OPENING_LIMIT);
    assert!(script.take().1.is_empty());
    assert!(matches!(script.others[..], [Command::Unusable(_), Command::Unusable(_)]));

    script.conversation.give_up("why".into());
    script.call(1, "tools/list", json!({}));
    let (sent, got) = script.take();
    assert_eq!((sent, each(&got, "/error/message")), (vec![], json!(["why"])));
}
