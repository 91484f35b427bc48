use scry_db::Cause;
use scry_insight::{
    notices::{self, NoticeKind},
    runs,
};
use scry_journal::{Event, Exchange, Header, Recorder};
use scry_query::{Selection, findings};
use scry_recorder::{Store, request, text};
use scry_wire::Status;
use serde_json::{Value, json};

const SENT: [(&str, &str); 2] =
    [("accept", "application/json, text/event-stream"), ("mcp-protocol-version", "2025-11-25")];
const STREAM: [(&str, &str); 1] = [("content-type", "text/event-stream")];

fn remote(store: &Store, server: &str, url: &str) -> Recorder {
    let header = Header { transport: "http".into(), command: vec![url.into()], ..Header::new(server) };
    Recorder::start(&store.data, header, |cause| panic!("{cause}"), || {})
}

fn post(recorder: &Recorder, own_ids: bool, body: Value) -> Exchange {
    let exchange = recorder.exchange("POST", own_ids);
    exchange.request(SENT, body.to_string().as_bytes());
    exchange
}

fn reply(exchange: &Exchange, id: u64, words: &str) {
    exchange.message(json!({"jsonrpc": "2.0", "id": id, "result": text(words)}).to_string().as_bytes());
}

fn broken_rules(store: &Store) -> Vec<String> {
    let report = findings::recorded(&store.indexed(), None, &Selection::all()).unwrap();
    report.findings.into_iter().map(|finding| finding.rule).collect()
}

#[test]
fn clients_without_a_session_may_share_ids_and_tokens_across_batches() {
    let store = Store::new();
    let recorder = remote(&store, "web", "http://127.0.0.1:1/mcp");
    let mut exchanges = ["first", "second", "third"].map(|tool| {
        let mut body = request(1, tool, json!({}));
        body["params"]["_meta"] = json!({"progressToken": 1});
        post(&recorder, true, body)
    });
    store.indexed();
    exchanges.iter_mut().for_each(|exchange| exchange.response(200, STREAM));
    let [first, second, third] = exchanges;
    first.message(
        br#"{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":5}}"#,
    );
    reply(&second, 1, "for the second");
    third.abandon();
    store.indexed();
    reply(&first, 1, "for the first");
    drop((first, second));

    let calls = store.calls("http:200 transport:http");
    let seen: Vec<_> = calls.iter().map(|call| (call.status, call.progress.is_some())).collect();
    assert_eq!(seen, [(Status::Ok, true), (Status::Ok, false), (Status::Cancelled, false)]);
    assert_eq!(store.calls("\"for the second\"")[0].tool.as_deref(), Some("second"));
    assert_eq!(broken_rules(&store), [""; 0]);
}

#[test]
fn a_cancellation_without_a_session_counts_only_if_one_call_can_be_meant() {
    let store = Store::new();
    let recorder = remote(&store, "web", "http://127.0.0.1:1/mcp");
    let _open = [1, 1, 2].map(|id| post(&recorder, true, request(id, "slow", json!({}))));
    for id in [1, 2] {
        let cancel =
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
        post(&recorder, true, cancel);
    }
    let statuses: Vec<_> = store.calls("").iter().map(|call| call.status).collect();
    assert_eq!(statuses, [Status::Pending, Status::Pending, Status::Cancelled]);
}

#[test]
fn a_refused_request_fails_its_call_and_is_diagnosed() {
    let unread = r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Invalid Host"}}"#;
    let unknown = r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"No such method"}}"#;
    for (status, body, error_type, message, cause) in [
        (
            401,
            r#"{"error":"expired"}"#,
            "http_error",
            r#"HTTP 401: {"error":"expired"}"#,
            Some(Cause::Unauthorized),
        ),
        (403, unread, "-32000", "Invalid Host", Some(Cause::Forbidden)),
        (404, "<p>\nNot here", "http_error", "HTTP 404: <p> Not here", Some(Cause::EndpointNotFound)),
        (404, unknown, "-32601", "No such method", None),
        (429, "", "http_error", "HTTP 429", Some(Cause::RateLimited)),
        (503, "Down", "http_error", "HTTP 503: Down", Some(Cause::ServerError)),
    ] {
        let store = Store::new();
        let recorder = remote(&store, "web", "http://127.0.0.1:1/mcp");
        let mut exchange = post(&recorder, false, request(1, "search", json!({})));
        exchange.response(status, [("www-authenticate", "Bearer")]);
        exchange.message(body.as_bytes());
        store.indexed();
        drop(exchange);

        let [call] = store.calls(&format!("status:error http:{}xx", status / 100)).try_into().unwrap();
        assert_eq!(call.http_status, Some(status));
        assert_eq!(
            (call.error_type.as_deref(), call.error_message.as_deref()),
            (Some(error_type), Some(message))
        );
        let [run] = runs::list(&store.indexed(), None, None, 0).unwrap().try_into().unwrap();
        assert_eq!(run.diagnosis.map(|found| found.cause), cause);
        assert_eq!(broken_rules(&store), [""; 0], "{status}");
    }
}

#[test]
fn a_sign_in_or_a_resumption_leaves_no_failure_behind() {
    let store = Store::new();
    let recorder = remote(&store, "web", "http://127.0.0.1:1/mcp");
    let mut signed_in = post(&recorder, false, request(1, "search", json!({})));
    signed_in.response(401, [("www-authenticate", "Bearer")]);
    signed_in.message(br#"{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Sign in"}}"#);
    store.indexed();
    signed_in.response(200, STREAM);
    reply(&signed_in, 1, "found");
    let mut broken = post(&recorder, false, request(2, "search", json!({})));
    broken.response(200, STREAM);
    broken.fail("connection reset");
    drop((signed_in, broken));
    assert_eq!(store.calls("error:stream_ended").len(), 1);
    let (mut resumed, mut refused) = (recorder.exchange("GET", false), recorder.exchange("GET", false));
    resumed.response(200, STREAM);
    reply(&resumed, 2, "found later");
    refused.response(405, STREAM);
    drop(refused);

    let calls = store.calls("status:ok http:200");
    assert_eq!(calls.iter().map(|call| call.error_message.as_deref()).collect::<Vec<_>>(), [None, None]);
    let [run] = runs::list(&store.indexed(), None, None, 0).unwrap().try_into().unwrap();
    assert_eq!((run.connection.http_status, run.diagnosis), (Some(200), None));
}

#[test]
fn an_unreachable_server_is_a_notice_without_the_secrets_of_its_address() {
    let store = Store::new();
    let url = "wss://me:hunter2hunter2@mcp.example/s/a1b2c3d4e5f6a7b8c9d0e1f2/mcp?api_key=swordfish99";
    let recorder = remote(&store, "web", url);
    post(&recorder, false, request(1, "search", json!({})))
        .fail(format!("cannot connect to {url} (refused)"));
    recorder.finish(&Event::Exit { code: Some(0), signal: None });
    drop(recorder);

    let [call] = store.calls("error:unreachable").try_into().unwrap();
    assert_eq!((call.status, call.http_status), (Status::Lost, None));
    let [notice] = notices::list(&store.indexed(), &Selection::all()).unwrap().try_into().unwrap();
    assert_eq!(notice.kind, NoticeKind::RemoteFailed);
    assert!(notice.message.contains("could not be reached") && notice.message.contains("refused"));
    let stored = store.bytes();
    assert!(["hunter2", "a1b2c3d4e5", "swordfish"].iter().all(|secret| !stored.contains(secret)));
}

#[test]
fn a_checkpoint_from_before_exchanges_were_indexed_still_pairs() {
    let store = Store::new();
    let mut recorder = store.record("files");
    recorder.client(request(1, "read", json!({})));
    store.indexed();
    let db = rusqlite::Connection::open(store.data.traces_db()).unwrap();
    let added = "'$.conversation.exchanges', '$.conversation.pairing.calls.1.scope'";
    let sql =
        format!("UPDATE checkpoints SET state = json_remove(state, {added}) WHERE state LIKE '%\"scope\"%'");
    assert_eq!(db.execute(&sql, []).unwrap(), 1);
    assert_eq!(db.execute(&sql, []).unwrap(), 0);
    recorder.server(json!({"jsonrpc": "2.0", "id": 1, "result": text("done")}));
    assert_eq!(store.calls("status:ok -http:2xx").len(), 1);
}

#[test]
fn a_status_that_is_none_is_a_bad_term() {
    assert!(Selection::of("http:ok").is_err_and(|error| error.to_string().contains("such as `401`")));
}
