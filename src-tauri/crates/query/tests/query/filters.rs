use chrono::Local;
use rusqlite::types::Value as Stored;
use scry_filter::{Field, Filter, Value};
use scry_journal::Header;
use scry_query::{
    Scope, Selection,
    calls::{self, Page, Sort},
    values,
};
use scry_recorder::{Store, failure, request, text};
use serde_json::json;

fn store() -> Store {
    let store = Store::new();
    let mut github =
        store.record_with(Header { project: Some("/code/shop".into()), ..Header::new("github") });
    github.now.wall_us -= 3 * 3_600_000_000;
    github.client(
        json!({"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "cursor-vscode"}}}),
    );
    github.server(json!({"id": 0, "result": {"protocolVersion": "2025-11-25"}}));
    github.call("search_code", json!({"q": "unit_price"}), 900, failure("API rate limit exceeded"));
    github.pass_ms(2 * 3_600_000);
    github.call("searchXissues", json!({"q": "Café limit"}), 20, text("the rate is fine, 東京都に行く 100%"));
    let mut files =
        store.record_with(Header { project: Some("/code/shop-2".into()), ..Header::new("my \"files\"") });
    files.call(
        "read",
        json!({"url": "https://a.example/x"}),
        500,
        text(&format!("{} needle", "hay ".repeat(3000))),
    );
    files.client(request(1, "hang", json!({})));
    store
}

fn names(calls: Vec<scry_db::Call>) -> String {
    calls.into_iter().map(|call| call.tool.unwrap_or(call.method)).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_term_picks_its_calls() {
    let store = store();
    for (query, expected) in [
        ("server:GitHub tool:search*", "search_code searchXissues"),
        ("tool:search_*", "search_code"),
        ("tool:read,hang", "read hang"),
        ("-tool:search* -tool:read", "initialize hang"),
        (&scry_filter::term("server", "my \"files\""), "read hang"),
        ("client:cursor method:initialize", "initialize"),
        ("client:unknown agent:unknown", "read hang"),
        ("agent:main", ""),
        ("status:error", "search_code hang"),
        ("status:lost", "hang"),
        ("error:tool_error", "search_code"),
        ("duration>500ms", "search_code"),
        ("duration>=0.5s duration:<1s", "search_code read"),
        ("-duration>100ms", "initialize searchXissues hang"),
        ("size>10kb", "read"),
        ("since:2h", "searchXissues read hang"),
        ("until:2h", "initialize search_code"),
        ("project:shop", "initialize search_code searchXissues"),
        ("project:/code/shop-2/ transport:stdio source:wire from:client", "read hang"),
        ("connection:2 -id:4", "hang"),
        ("arg.q:*limit", "searchXissues"),
        ("method:tools/call -arg.q:*", "read hang"),
        ("arg.clientInfo.name~^cursor", "initialize"),
        ("Error: exceeded", ""),
        ("fault:outage,crash", "search_code hang"),
        ("rate limit", "search_code searchXissues"),
        ("\"rate limit\"", "search_code"),
        ("“rate limit”", "search_code"),
        ("limit -exceeded", "searchXissues"),
        ("unit_pri", "search_code"),
        ("cafe", "searchXissues"),
        ("exceeded: API", "search_code"),
        ("京都", "searchXissues"),
        ("%", "searchXissues"),
        ("https://a.example/x", "read"),
        ("needle", "read"),
        ("body:NEEDLE", "read"),
        ("OR NEAR( \"a\\\"b\" ');DROP", ""),
    ] {
        assert_eq!(names(store.calls(query)), expected, "{query}");
    }
}

#[test]
fn calls_sort_with_unfinished_ones_last_and_page() {
    let store = store();
    let page = |sort, descending, offset, limit| {
        names(
            calls::page(&store.indexed(), &Selection::all(), Page { sort, descending, offset, limit })
                .unwrap(),
        )
    };
    assert_eq!(page(Sort::Duration, true, 0, 0), "search_code read searchXissues initialize hang");
    assert_eq!(page(Sort::Duration, false, 3, 5), "search_code hang");
    assert_eq!(page(Sort::Size, true, 0, 1), "read");
    assert_eq!(page(Sort::Time, true, 1, 2), "read searchXissues");
}

#[test]
fn a_scope_narrows_by_project_time_and_last_call() {
    let store = store();
    let count = |scope| {
        let counts =
            calls::count(&store.indexed(), &Selection::new("tool:search*", scope, Local::now()).unwrap())
                .unwrap();
        (counts.matching, counts.total)
    };
    assert_eq!(count(Scope { project: Some("/code/shop".into()), ..Scope::default() }), (2, 3));
    assert_eq!(
        count(Scope { project: Some("/code/shop/".into()), since: Some("2h".into()), ..Scope::default() }),
        (1, 1)
    );
    assert_eq!(count(Scope { last_call: Some(2), ..Scope::default() }), (1, 2));
}

#[test]
fn completion_offers_keys_and_stored_values_for_the_term_at_the_cursor() {
    let store = store();
    let complete = |text: &str, cursor| {
        let found = values::complete(&store.indexed(), text, cursor).unwrap();
        (
            text[found.span.start..found.span.end].to_owned(),
            found.items.into_iter().map(|item| item.text).collect::<Vec<_>>(),
        )
    };
    assert_eq!(complete("a du b", 4), ("du".into(), vec!["duration>".into()]));
    assert_eq!(complete("-status:c", 9).1, ["-status:cancelled", "-status:closed"]);
    assert_eq!(complete("server:", 7).1, [r#"server:"github""#, r#"server:"my \"files\"""#]);
    assert_eq!(complete("tool:code x", 6).1, [r#"tool:"search_code""#]);
    assert_eq!(complete("ar", 2).1, ["arg."]);
    assert_eq!(complete("arg.", 4).1, ["arg.q:", "arg.url:"]);
    assert_eq!(complete("tool:read -arg.", 15).1, ["-arg.url:"]);
    assert_eq!(complete("arg.q:caf", 9).1, [r#"arg.q:"Café limit""#]);
    assert_eq!(complete("arg.q#l", 7).1, ["arg.q#length>"]);
}

#[test]
fn a_filter_says_the_same_of_a_call_in_memory_as_in_the_store() {
    let store = store();
    let db = store.indexed();
    let in_memory = |filter: &Filter, id: i64| {
        let value = |field| {
            let sql = format!("SELECT {} FROM calls WHERE id = {id}", scry_db::calls::expression(field));
            Some(
                match (field != Field::Previous).then(|| db.query_row(&sql, [], |row| row.get(0)))?.unwrap() {
                    Stored::Text(text) => Value::Text(text.leak()),
                    Stored::Integer(number) => Value::Number(number),
                    _ => Value::Missing,
                },
            )
        };
        filter.matches(value)
    };
    let terms = [
        "server:GitHub",
        "server:\"GitHub\"",
        "tool:s*_*E",
        "tool:search_*",
        "tool:read*d",
        "tool:*a*a*",
        "tool:read,hang",
        "client:cursor",
        "client:unknown",
        "status:error",
        "cause:*limit*",
        "shape:q:string",
        "duration>500ms",
        "duration<=500ms",
        "size>10kb",
        "since:2h",
        "until:2h",
        "project:shop",
        "project:/code/shop-2",
        "http:4xx",
        "id:2",
        "arg.q:*",
        "arg.q:\"unit_price\"",
        "arg.url~^https",
        "arg.*#length>10",
    ];
    for query in
        terms.iter().flat_map(|term| [term.to_string(), format!("-{term}"), format!("{term} -tool:read")])
    {
        let (filter, stored) = (Filter::parse(&query, &Local::now()).unwrap(), store.calls(&query));
        for id in 1..=5 {
            assert_eq!(
                in_memory(&filter, id),
                Some(stored.iter().any(|call| call.id == id)),
                "{query}, call {id}"
            );
        }
    }
    // Only the store knows words and earlier calls, unless another term has already ruled the call out.
    for (query, verdict) in [("limit", None), ("after:github/*", None), ("body:x server:other", Some(false))]
    {
        assert_eq!(in_memory(&Filter::parse(query, &Local::now()).unwrap(), 2), verdict, "{query}");
    }
}

#[test]
fn after_knows_what_had_succeeded_and_what_still_ran_in_the_session() {
    let store = Store::new();
    let (mut first, mut other) = (store.record("db"), store.record("db"));
    first.call("a", json!({}), 5, text(""));
    first.call("connect", json!({}), 5, failure("no"));
    first.client(request(1, "connect", json!({})));
    first.pass_ms(1);
    first.call("b", json!({}), 5, text(""));
    first.server(json!({"id": 1, "result": text("")}));
    first.call("c", json!({}), 3_600_000, text(""));
    first.call("d", json!({}), 5, text(""));
    other.pass_ms(12);
    other.call("e", json!({}), 5, text(""));
    assert_eq!(names(store.calls("after.ok:db/connect")), "c d");
    assert_eq!(names(store.calls("-after.ok:db/connect -tool:connect")), "a b e");
    assert_eq!(names(store.calls("after.running:db/*")), "b");
}

#[test]
fn arguments_that_were_cut_meet_neither_a_term_nor_its_negation() {
    let store = store();
    drop(store.indexed());
    store.execute("UPDATE frames SET own = substr(own, 1, 70) WHERE call_id = 2 AND role = 'request'");
    assert_eq!(names(store.calls("tool:search* arg.q:*")), "searchXissues");
    assert_eq!(names(store.calls("tool:search* -arg.q:*")), "");
}
