use scry_wire::{
    Direction::{self, ClientToServer as Client, ServerToClient as Server},
    Link, Message, Pairing,
    Role::{self, *},
    Status::{self, *},
    describe,
};
use serde_json::{Value, json};

/// A conversation in which each message takes one second, and the state is saved and loaded after each.
#[derive(Default)]
struct Script {
    pairing: Pairing,
    seconds: u64,
    /// Status, error type and seconds of each call, whose id is its index.
    calls: Vec<(Status, Option<String>, u64)>,
}

impl Script {
    fn raw(&mut self, from: Direction, text: &str) -> (Option<i64>, Role) {
        self.seconds += 1;
        let message = Message::parse(text).unwrap();
        let fingerprint = describe::Request::of(&message).map_or(0, |request| request.fingerprint());
        let Link { call, role } =
            self.pairing.observe(from, &message, fingerprint, self.seconds, self.calls.len() as i64);
        if role == Request {
            self.calls.push((Pending, None, 0));
        }
        self.settle();
        (call, role)
    }

    fn send(&mut self, from: Direction, mut message: Value) -> (Option<i64>, Role) {
        message["jsonrpc"] = "2.0".into();
        self.raw(from, &message.to_string())
    }

    fn ask(&mut self, id: Value, method: &str, params: Value) -> (Option<i64>, Role) {
        self.send(Client, json!({"id": id, "method": method, "params": params}))
    }

    fn tool(&mut self, id: Value) -> (Option<i64>, Role) {
        self.ask(id, "tools/call", json!({"name": "work"}))
    }

    fn reply(&mut self, id: Value, result: Value) -> (Option<i64>, Role) {
        self.send(Server, json!({"id": id, "result": result}))
    }

    fn refuse(&mut self, id: Value, code: i32) -> (Option<i64>, Role) {
        self.send(Server, json!({"id": id, "error": {"code": code, "message": "no"}}))
    }

    fn notify(&mut self, from: Direction, method: &str, params: Value) -> (Option<i64>, Role) {
        self.send(from, json!({"method": format!("notifications/{method}"), "params": params}))
    }

    fn close(&mut self) {
        self.pairing.close(self.seconds);
        self.settle();
    }

    fn settle(&mut self) {
        for outcome in self.pairing.take_outcomes() {
            self.calls[outcome.call as usize] = (outcome.status, outcome.error_type, outcome.duration_ns);
        }
        self.pairing = serde_json::from_str(&serde_json::to_string(&self.pairing).unwrap()).unwrap();
    }

    fn statuses(&self) -> Vec<Status> {
        self.calls.iter().map(|call| call.0).collect()
    }
}

#[test]
fn results_tool_errors_and_rpc_errors_are_told_apart_and_leave_no_state() {
    let mut script = Script::default();
    (1..=3).for_each(|id| _ = script.tool(json!(id)));
    script.refuse(json!(3), -32602);
    script.reply(json!(2), json!({"content": [], "isError": true}));
    script.reply(json!(1), json!({"content": [], "isError": false}));
    let error = |text: &str| Some(text.to_owned());
    assert_eq!(
        script.calls,
        [(Ok, None, 5), (ToolError, error("tool_error"), 3), (RpcError, error("-32602"), 1)]
    );
    assert_eq!(script.pairing, Pairing::default());
}

#[test]
fn ids_are_typed_and_belong_to_their_sender() {
    let mut script = Script::default();
    script.tool(json!(1));
    script.tool(json!("1"));
    script.send(Server, json!({"id": 1, "method": "roots/list"}));
    assert_eq!(script.reply(json!("1"), json!({})), (Some(1), Response));
    assert_eq!(script.send(Client, json!({"id": 1, "result": {}})), (Some(2), Response));
    assert_eq!(script.statuses(), [Pending, Ok, Ok]);
}

#[test]
fn an_id_matches_however_it_is_spelled_and_big_ones_stay_distinct() {
    let mut script = Script::default();
    for id in ["7", r#""é""#, "9007199254740992", "9007199254740993"] {
        script.raw(Client, &format!(r#"{{"id":{id},"method":"ping"}}"#));
    }
    for (id, call) in [("9007199254740993", 3), ("7.0", 0), (r#""\u00e9""#, 1)] {
        assert_eq!(
            script.raw(Server, &format!(r#"{{"id":{id},"result":{{}},"error":null}}"#)),
            (Some(call), Response)
        );
    }
    assert_eq!(script.statuses(), [Ok, Ok, Pending, Ok]);
}

#[test]
fn overlapping_calls_with_one_id_are_answered_in_order() {
    let mut script = Script::default();
    script.tool(json!(1));
    script.tool(json!(1));
    assert_eq!(script.reply(json!(1), json!({})), (Some(0), Response));
    assert_eq!(script.refuse(json!(1), -32603), (Some(1), Response));
    assert_eq!(script.reply(json!(1), json!({})), (None, Unmatched));
    assert_eq!(script.refuse(Value::Null, -32700), (None, Unmatched));
}

#[test]
fn a_late_reply_joins_its_cancelled_call_and_does_not_revive_it() {
    let mut script = Script::default();
    script.tool(json!(1));
    assert_eq!(script.notify(Client, "cancelled", json!({"requestId": 1})), (Some(0), Cancel));
    assert_eq!(script.reply(json!(1), json!({})), (Some(0), Late));
    script.close();
    assert_eq!(script.calls, [(Cancelled, None, 1)]);
}

#[test]
fn an_id_reused_after_cancellation_belongs_to_the_new_call() {
    let mut script = Script::default();
    script.tool(json!(1));
    script.notify(Client, "cancelled", json!({"requestId": 1}));
    script.tool(json!(1));
    assert_eq!(script.reply(json!(1), json!({})), (Some(1), Response));
    assert_eq!(script.statuses(), [Cancelled, Ok]);
}

#[test]
fn a_side_cannot_cancel_the_other_sides_call() {
    let mut script = Script::default();
    script.tool(json!(0));
    assert_eq!(script.notify(Server, "cancelled", json!({"requestId": 0})), (None, Notification));
    assert_eq!(script.statuses(), [Pending]);
}

#[test]
fn progress_follows_its_token_until_the_call_ends() {
    let mut script = Script::default();
    script.ask(json!(1), "tools/call", json!({"_meta": {"progressToken": "1"}}));
    script.ask(json!(2), "tools/call", json!({"_meta": {"progressToken": 1}}));
    assert_eq!(script.notify(Server, "progress", json!({"progressToken": 1})), (Some(1), Progress));
    assert_eq!(script.notify(Client, "progress", json!({"progressToken": 1})), (None, Notification));
    script.reply(json!(2), json!({}));
    assert_eq!(script.notify(Server, "progress", json!({"progressToken": 1})), (None, Notification));
    assert_eq!(script.notify(Server, "progress", json!({"progressToken": "1"})), (Some(0), Progress));
}

#[test]
fn input_rounds_are_one_call_linked_by_their_state() {
    let mut script = Script::default();
    let needs = |state| json!({"resultType": "input_required", "requestState": state});
    let again = |state| json!({"name": "work", "requestState": state, "inputResponses": {}});
    script.tool(json!(1));
    script.tool(json!(2));
    assert_eq!(script.reply(json!(1), needs("a")), (Some(0), Interim));
    script.reply(json!(2), needs("b"));
    assert_eq!(script.ask(json!(3), "tools/call", again("b")), (Some(1), Retry));
    script.reply(json!(3), needs("c"));
    assert_eq!(script.ask(json!(4), "tools/call", again("c")), (Some(1), Retry));
    assert_eq!(script.reply(json!(4), json!({"resultType": "complete"})), (Some(1), Response));
    assert_eq!(script.calls, [(Pending, None, 0), (Ok, None, 6)]);
}

#[test]
fn rounds_without_state_are_linked_by_their_arguments_in_any_order() {
    let mut script = Script::default();
    for (id, city) in [(1, "Oslo"), (2, "Lima")] {
        script.ask(
            json!(id),
            "tools/call",
            json!({"name": "book", "arguments": {"city": city, "nights": 2}}),
        );
        script.reply(json!(id), json!({"resultType": "input_required", "inputRequests": {"ok": {}}}));
    }
    let mut params = json!({"name": "book", "arguments": {"nights": 2, "city": "Lima"}});
    assert_eq!(script.ask(json!(3), "tools/call", params.clone()), (Some(2), Request));
    params["inputResponses"] = json!({"ok": {"action": "accept"}});
    assert_eq!(script.ask(json!(4), "tools/call", params), (Some(1), Retry));
}

#[test]
fn a_retry_continues_the_latest_identical_call_and_a_waiting_one_can_be_cancelled() {
    let mut script = Script::default();
    for id in 1..=2 {
        script.tool(json!(id));
        script.reply(json!(id), json!({"resultType": "input_required", "inputRequests": {"ok": {}}}));
    }
    assert_eq!(
        script.ask(json!(3), "tools/call", json!({"name": "work", "inputResponses": {}})),
        (Some(1), Retry)
    );
    assert_eq!(script.notify(Client, "cancelled", json!({"requestId": 1})), (Some(0), Cancel));
    assert_eq!(script.statuses(), [Cancelled, Pending]);
}

#[test]
fn a_task_outlives_a_failed_poll_and_ends_by_a_listing_or_by_cancelling_the_wait_for_it() {
    let mut script = Script::default();
    for (id, task) in [(1, "listed"), (2, "awaited"), (3, "expired")] {
        script.tool(json!(id));
        script.reply(json!(id), json!({"task": {"taskId": task, "status": "working"}}));
    }
    for (id, task, code) in [(4, "listed", -32603), (5, "expired", -32602)] {
        script.ask(json!(id), "tasks/get", json!({"taskId": task}));
        script.refuse(json!(id), code);
    }
    script.ask(json!(6), "tasks/result", json!({"taskId": "awaited"}));
    script.notify(Client, "cancelled", json!({"requestId": 6}));
    script.ask(json!(7), "tasks/list", json!({}));
    script.reply(json!(7), json!({"tasks": [{"taskId": "listed", "status": "completed"}]}));
    script.close();
    assert_eq!(script.statuses(), [Ok, Cancelled, RpcError, Ok]);
}

#[test]
fn a_legacy_task_is_one_call_that_took_until_it_completed() {
    let mut script = Script::default();
    let task = json!({"taskId": "t"});
    script.tool(json!(1));
    assert_eq!(
        script.reply(json!(1), json!({"task": {"taskId": "t", "status": "working"}})),
        (Some(0), Interim)
    );
    assert_eq!(script.ask(json!(2), "tasks/get", task.clone()), (Some(0), Poll));
    script.reply(json!(2), json!({"taskId": "t", "status": "working"}));
    assert_eq!(script.statuses(), [Pending]);
    script.notify(Server, "tasks/status", json!({"taskId": "t", "status": "completed"}));
    script.ask(json!(3), "tasks/result", task.clone());
    assert_eq!(script.reply(json!(3), json!({"content": [], "isError": true})), (Some(0), Response));
    script.ask(json!(4), "tasks/get", task);
    script.reply(json!(4), json!({"taskId": "t", "status": "completed"}));
    script.close();
    assert_eq!(script.calls, [(ToolError, Some("tool_error".into()), 4)]);
}

#[test]
fn a_modern_task_ends_as_its_state_says() {
    for (state, status) in [
        (json!({"status": "completed", "result": {"content": []}}), Ok),
        (json!({"status": "completed", "result": {"content": [], "isError": true}}), ToolError),
        (json!({"status": "failed", "error": {"code": -32603}}), RpcError),
        (json!({"status": "failed"}), ToolError),
        (json!({"status": "cancelled"}), Cancelled),
        (json!({"status": "input_required", "inputRequests": {}}), Pending),
    ] {
        let mut script = Script::default();
        script.tool(json!(1));
        script.reply(json!(1), json!({"resultType": "task", "taskId": "t", "status": "working"}));
        script.ask(json!(2), "tasks/update", json!({"taskId": "t", "inputResponses": {}}));
        script.reply(json!(2), json!({}));
        script.ask(json!(3), "tasks/get", json!({"taskId": "t"}));
        script.reply(json!(3), state.clone());
        assert_eq!(script.statuses(), [status], "{state}");
    }
}

#[test]
fn a_cancelled_task_is_cancelled_and_an_unknown_task_is_its_own_call() {
    let mut script = Script::default();
    script.tool(json!(1));
    script.reply(json!(1), json!({"resultType": "task", "taskId": "t", "status": "working"}));
    script.ask(json!(2), "tasks/cancel", json!({"taskId": "t"}));
    script.reply(json!(2), json!({}));
    assert_eq!(script.ask(json!(3), "tasks/get", json!({"taskId": "other"})), (Some(1), Request));
    assert_eq!(script.statuses(), [Cancelled, Pending]);
}

#[test]
fn a_tool_that_returns_its_own_task_member_has_ended() {
    let mut script = Script::default();
    script.tool(json!(1));
    script.reply(json!(1), json!({"content": [], "task": {"taskId": "42"}}));
    assert_eq!(script.statuses(), [Ok]);
}

#[test]
fn a_subscription_is_closed_however_it_ends() {
    let mut script = Script::default();
    (1..=4).for_each(|id| _ = script.ask(json!(id), "subscriptions/listen", json!({})));
    let meta = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": 2}});
    assert_eq!(script.notify(Server, "subscriptions/acknowledged", meta), (Some(1), Notification));
    script.reply(json!(1), json!({}));
    script.notify(Server, "cancelled", json!({"requestId": 2}));
    script.notify(Client, "cancelled", json!({"requestId": 3}));
    assert_eq!(script.statuses(), [Closed, Closed, Closed, Pending]);
    script.close();
    assert_eq!(script.statuses(), [Closed; 4]);
}

#[test]
fn a_probe_that_is_refused_ignored_or_fatal_is_no_failure() {
    let mut script = Script::default();
    script.ask(json!("a"), "server/discover", json!({}));
    script.refuse(json!("a"), -32601);
    script.ask(json!("b"), "server/discover", json!({}));
    script.ask(json!(0), "initialize", json!({}));
    assert_eq!(script.refuse(json!("b"), -32601), (Some(1), Late));
    script.ask(json!("c"), "server/discover", json!({}));
    script.reply(json!("c"), json!({"supportedVersions": []}));
    script.ask(json!("d"), "server/discover", json!({}));
    script.close();
    assert_eq!(script.statuses(), [Closed, Closed, Lost, Ok, Closed]);
    assert_eq!(script.calls[0].1, None);
}

#[test]
fn a_call_open_at_a_gap_is_lost_unless_its_reply_still_comes() {
    let mut script = Script::default();
    script.tool(json!(1));
    script.tool(json!(2));
    script.pairing.gap(2);
    assert_eq!(script.reply(json!(2), json!({})), (Some(1), Response));
    assert_eq!(script.calls, [(Lost, Some("recording_gap".into()), 1), (Ok, None, 1)]);
}

#[test]
fn cancelled_calls_that_never_hear_back_do_not_pile_up() {
    let mut pairing = Pairing::default();
    let mut sizes = Vec::new();
    for id in 100_000..105_000 {
        let request = format!(r#"{{"id":{id},"method":"ping"}}"#);
        let cancel = format!(
            r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#
        );
        for text in [request, cancel] {
            pairing.observe(Client, &Message::parse(&text).unwrap(), 0, 0, id);
        }
        sizes.extend((id % 2000 == 0).then(|| serde_json::to_string(&pairing).unwrap().len()));
    }
    assert!(sizes[2] < sizes[1] * 101 / 100, "{sizes:?}");
}

#[test]
fn a_cancellation_is_a_timeout_in_each_clients_words_and_never_in_a_users() {
    let timeouts = [
        "McpError: MCP error -32001: Request timed out",
        "SdkError: Request timed out",
        "timed out after 30.0s",
        "request timeout",
        "maximum total timeout exceeded",
        "context deadline exceeded",
        "Timeout",
        "TimeoutError: The operation was aborted due to timeout",
        "Error: MCP tool 'cancel_user' on server 'shop' did not respond within 300000ms idle timeout",
        "REQUEST_TIMED_OUT",
    ];
    let others = [
        "",
        "AbortError: The operation was aborted.",
        "User requested cancellation",
        "McpError: MCP error -32001: user-cancel",
        "context canceled",
        "caller cancelled",
        "Cancelled by the user before the timeout",
        "Stopped 'set_timeout'",
        "runtime out of memory",
    ];
    for reason in timeouts.into_iter().chain(others) {
        let mut script = Script::default();
        script.tool(json!(1));
        script.notify(Client, "cancelled", json!({"requestId": 1, "reason": reason}));
        assert_eq!(script.reply(json!(1), json!({})), (Some(0), Late));
        let expected =
            if timeouts.contains(&reason) { (Lost, Some("timeout".into()), 1) } else { (Cancelled, None, 1) };
        assert_eq!(script.calls, [expected], "{reason}");
    }
}

#[test]
fn a_status_has_one_spelling() {
    for status in [Ok, ToolError, RpcError, Cancelled, Pending, Lost, Closed] {
        assert_eq!(json!(status), status.word());
    }
}
