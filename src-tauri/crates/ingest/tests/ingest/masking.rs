//! A redaction rule that comes after the calls that it matches.

use scry_home::Settings;
use scry_ingest::{Error, Writer, deletion, deletion::Deletion, masking, masking::Hidden};
use scry_journal::{Event, Header, Stream};
use scry_query::{Selection, connections, definitions, detail, reports, values};
use scry_recorder::{Store, failure, request, text};
use serde_json::json;

const VALUE: &str = "acct48151623";
const PATTERN: &str = r"acct\d{8}";

fn set_rules(store: &Store, keys: &[&str], patterns: &[&str]) {
    let owned = |rules: &[&str]| rules.iter().map(|rule| rule.to_string()).collect();
    let change = |settings: &mut Settings| {
        (settings.redaction.keys, settings.redaction.patterns) = (owned(keys), owned(patterns));
    };
    Settings::update(&store.data, change).unwrap();
}

/// Five calls, with the value wherever traffic can put it.
fn store_with_value_everywhere() -> Store {
    let store = Store::new();
    let command = vec!["shop".to_owned(), format!("--for={VALUE}")];
    let folder = Some(format!("/code/{VALUE}"));
    let mut run = store.record_with(Header {
        command,
        cwd: folder.clone(),
        project: folder,
        ..Header::new(format!("shop-{VALUE}"))
    });
    let info = json!({"name": format!("of {VALUE}"), "version": VALUE});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
    run.client(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}));
    let greeting = json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}, "experimental": {VALUE: {}}},
                          "serverInfo": info, "instructions": format!("Use {VALUE}.")});
    run.server(json!({"jsonrpc": "2.0", "id": 1, "result": greeting}));
    run.client(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}));
    // Each is a finding, and the two differ only in what is masked.
    let tools =
        [VALUE, "acct27182818"].map(|name| json!({"name": format!("get {name}"), "description": name}));
    run.server(json!({"jsonrpc": "2.0", "id": 2, "result": {"tools": tools}}));
    let mut asked = request(3, &format!("get {VALUE}"), json!({VALUE: 1, "for": VALUE}));
    asked["params"]["_meta"] = json!({"progressToken": 3, "scry/agent": VALUE, "scry/session": VALUE});
    run.client(asked);
    let progress = json!({"progressToken": 3, "progress": 1, "message": VALUE});
    run.server(json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress}));
    run.bytes(Stream::Stderr, format!("looking up {VALUE}\n"));
    run.server(json!({"jsonrpc": "2.0", "id": 3, "result": failure(&format!("{VALUE} is closed"))}));
    run.client(json!({"jsonrpc": "2.0", "id": 4, "method": "resources/read", "params": {"uri": format!("shop://{VALUE}")}}));
    run.server(json!({"jsonrpc": "2.0", "id": 4, "note": VALUE, "result": text(&format!("{} {VALUE}", "long ".repeat(900)))}));
    // The summaries of this one are cut in the middle of the value.
    let (early, late) = (format!("{} {VALUE}", "a".repeat(144)), format!("{} {VALUE}", "b".repeat(390)));
    run.call("cut", json!({"q": early}), 1, failure(&late));
    run.event(Event::Exit { code: Some(1), signal: None });
    assert_eq!(store.calls("").len(), 5);
    store
}

/// What the readers and a capture give, without indexing first.
fn everything_read(store: &Store) -> String {
    let (traces, all) = (Writer::open(&store.data).unwrap(), Selection::all());
    let mut capture = Vec::new();
    crate::capture_export(true).write(&traces, &all, &mut capture).unwrap();
    let capture = String::from_utf8(capture).unwrap();
    let details = Vec::from_iter((1..=5).map(|id| detail::get(&traces, id).unwrap()));
    let server = &details[0].call.server;
    format!(
        "{details:?} {:?} {:?} {:?} {:?} {}",
        connections::servers(&traces).unwrap(),
        definitions::listed_tools(&traces, server, None).unwrap(),
        reports::tool_usage(&traces, &all).unwrap(),
        values::complete(&traces, "cause:", 6).unwrap(),
        capture.split_once('\n').unwrap().1,
    )
}

#[test]
fn a_new_pattern_hides_the_value_from_every_reader_and_removing_it_brings_all_back() {
    let store = store_with_value_everywhere();
    let before = everything_read(&store);
    assert!(before.matches(VALUE).count() > 40);
    let searches =
        [VALUE, "acct", "body:acct", "tool:*acct*", "server:*acct*", "agent:acct*", "shape:*acct*"];
    assert!(searches.iter().all(|search| !store.calls(search).is_empty()));

    set_rules(&store, &[], &[PATTERN]);
    let after = everything_read(&store);
    assert_eq!(after.find("acct").map(|at| &after[at - 60..at + 20]), None);
    for search in searches {
        assert_eq!(store.calls(search), [], "{search}");
    }
    assert_eq!(store.calls("closed redacted").len(), 1);

    set_rules(&store, &[], &[]);
    assert_eq!(everything_read(&store), before);
    assert_eq!(store.calls(VALUE).len(), 5);
    assert_eq!(masking::hidden(&store.indexed()).unwrap(), Hidden::default());
}

#[test]
fn a_new_key_hides_its_values_as_if_it_had_always_been_there() {
    let (late, early) = (Store::new(), Store::new());
    set_rules(&early, &["pin"], &[]);
    for store in [&late, &early] {
        store.record("bank").call("pay", json!({"card": {"pin": 4921}}), 1, failure(r#"{"pin": "4921"}"#));
        store.indexed();
    }
    set_rules(&late, &["pin"], &[]);
    let read = |store: &Store| {
        let detail = detail::get(&store.indexed(), 1).unwrap();
        (
            detail.arguments,
            detail.argument_types,
            detail.result,
            detail.call.preview,
            detail.call.error_message,
        )
    };
    assert_eq!(read(&late), read(&early));
    assert_eq!(late.calls("4921"), []);
}

#[test]
fn a_rule_that_cannot_be_read_reveals_nothing_and_stops_no_other() {
    let store = store_with_value_everywhere();
    set_rules(&store, &[], &[PATTERN]);
    store.indexed();
    let detail = || format!("{:?}", detail::get(&Writer::open(&store.data).unwrap(), 3).unwrap());
    set_rules(&store, &[], &[r"acct(\d{8}", "closed"]);
    assert!(!detail().contains(VALUE) && !detail().contains("is closed"));
    std::fs::write(store.data.settings(), "{").unwrap();
    assert!(!detail().contains(VALUE));
}

#[test]
fn erasing_takes_the_count_that_was_shown_and_leaves_nothing_in_the_file() {
    let store = store_with_value_everywhere();
    set_rules(&store, &[], &[PATTERN]);
    let mut traces = store.indexed();
    let hidden = masking::hidden(&traces).unwrap();
    assert!(hidden.calls == 5 && hidden.other_records > 3, "{hidden:?}");
    assert!(matches!(masking::erase(&mut traces, Hidden { calls: 4, ..hidden }), Err(Error::HiddenChanged)));
    assert!(store.bytes().contains(VALUE));

    masking::erase(&mut traces, hidden).unwrap();
    assert_eq!(masking::hidden(&traces).unwrap(), Hidden::default());
    // The search index stores a word without the letters that it shares with the one before.
    assert!(!store.bytes().contains("48151623"));
    set_rules(&store, &[], &[]);
    assert!(!everything_read(&store).contains(VALUE));
}

#[test]
fn deleting_a_call_deletes_what_was_hidden_in_it() {
    let store = Store::new();
    let mut run = store.record("bank");
    run.call("pay", json!({"to": VALUE}), 1, text("paid"));
    run.call("pay", json!({"to": "acct27182818"}), 1, text("paid"));
    store.indexed();
    set_rules(&store, &[], &[PATTERN]);
    let mut traces = store.indexed();
    deletion::delete(&mut traces, &Deletion::Calls(vec![1])).unwrap();
    assert_eq!(masking::hidden(&traces).unwrap(), Hidden { calls: 1, other_records: 0 });
    let db = std::fs::read(store.data.traces_db()).unwrap();
    let holds = |value: &str| db.windows(value.len()).any(|bytes| bytes == value.as_bytes());
    assert_eq!((holds(VALUE), holds("acct27182818")), (false, true));
}

#[test]
fn a_result_that_calls_share_is_hidden_in_all_and_comes_back_only_where_it_was() {
    let store = Store::new();
    let result = |value: &str| text(&format!("{} {value}", "long ".repeat(900)));
    let mut run = store.record("bank");
    (0..2).for_each(|_| run.call("get", json!({}), 1, result(VALUE)));
    store.indexed();
    set_rules(&store, &[], &[PATTERN]);
    run.call("get", json!({}), 1, result("acct27182818"));
    assert_eq!((store.calls(VALUE).len(), store.calls("redacted").len()), (0, 3));
    set_rules(&store, &[], &[]);
    assert_eq!((store.calls(VALUE).len(), store.calls("redacted").len()), (2, 1));
}
