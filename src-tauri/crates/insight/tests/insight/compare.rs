//! Before and after, from recorded runs.

use scry_insight::compare::{self, BeforeAfter, MomentKind, Trend, moments};
use scry_query::Selection;
use scry_recorder::{Recorder, Store, failure, text};
use serde_json::json;

const HOUR_US: i64 = 3_600_000_000;

/// A run of this version, which started so many hours ago and describes `find` in these words.
fn start(store: &Store, hours_ago: i64, version: &str, description: &str) -> Recorder {
    let mut header = scry_journal::Header::new("shop");
    header.started_at -= hours_ago * HOUR_US;
    let mut run = store.record_with(header);
    run.now.wall_us -= hours_ago * HOUR_US;
    let info = |version| json!({"name": "it", "version": version});
    run.client(
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"clientInfo": info("1")}}),
    );
    let greeting =
        json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info(version)});
    run.server(json!({"jsonrpc": "2.0", "id": 0, "result": greeting}));
    list(&mut run, description);
    run
}

fn list(run: &mut Recorder, description: &str) {
    let tool = |name, description| json!({"name": name, "description": description, "inputSchema": {"type": "object"}});
    run.client(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    run.server(
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool("find", description), tool("buy", "")]}}),
    );
    run.pass_ms(1000);
}

/// Ten calls of `find`, and one of `buy`.
fn work(run: &mut Recorder, failures: usize, words: usize) {
    for call in 0..10 {
        let result = if call < failures { failure("no") } else { text(&vec!["tea"; words].join(" ")) };
        run.call("find", json!({}), 20, result);
    }
    run.call("buy", json!({}), 20, text("done"));
}

fn of(store: &Store, kind: MomentKind) -> BeforeAfter {
    let traces = store.indexed();
    let moment = moments::list(&traces, None, None).unwrap().into_iter().rfind(|it| it.kind == kind).unwrap();
    let compared = compare::of_moment(&traces, &Selection::all(), &moment.id).unwrap().unwrap();
    for side in [&compared.before, &compared.after] {
        assert_eq!(store.calls(&side.query).len(), side.calls as usize, "{}", side.query);
    }
    compared
}

#[test]
fn a_changed_definition_is_judged_by_its_tool_in_the_runs_that_got_it() {
    let store = Store::new();
    (0..6).for_each(|run| work(&mut start(&store, 40 - run, "1", "Finds"), 5 + run as usize % 2, 100));
    let (mut stale, mut told) = (start(&store, 30, "1", "Finds"), start(&store, 29, "1", "Finds"));
    (0..5).for_each(|run| work(&mut start(&store, 20 - run, "1", "Finds by name"), 0, 400));
    for run in [&mut stale, &mut told] {
        run.pass_ms(15 * 3_600_000);
    }
    list(&mut told, "Finds by name");
    work(&mut told, 0, 400);
    work(&mut stale, 10, 0);
    work(&mut start(&store, 5, "1", "Finds by number"), 10, 0);

    let BeforeAfter { moment, before, after, failures, tokens, latency, .. } =
        of(&store, MomentKind::Definition);
    assert_eq!(moment.unwrap().label, "`find` has a new description");
    assert_eq!([before.calls, before.sessions, after.calls, after.sessions], [60, 6, 60, 6]);
    assert_eq!((failures.before, failures.after, failures.verdict), (Some(55.0), Some(0.0), Trend::Better));
    assert_eq!(tokens.summary, "Tokens per call rose by 300%, likely between 300 and 300%.");
    assert_eq!((latency.after, latency.verdict), (Some(20.0), Trend::Unclear));
}

#[test]
fn a_new_version_bears_on_all_tools_and_few_runs_are_not_enough() {
    let store = Store::new();
    for (hours_ago, version) in [(9, "1"), (8, "1"), (7, "2"), (6, "2"), (5, "1"), (4, "2")] {
        work(&mut start(&store, hours_ago, version, "Finds"), 0, 5);
    }
    let listed = moments::list(&store.indexed(), Some("shop"), None).unwrap();
    let labels = Vec::from_iter(listed.iter().map(|moment| moment.label.as_str()));
    assert_eq!(labels, ["Version `1` became `2`", "Version `2` became `1`", "Version `1` became `2`"]);
    let BeforeAfter { before, after, failures, .. } = of(&store, MomentKind::Version);
    assert_eq!(
        (before.calls, after.calls, failures.change, failures.verdict),
        (22, 22, None, Trend::NotEnoughCalls)
    );
    assert_eq!(compare::of_moment(&store.indexed(), &Selection::all(), "version:1").unwrap(), None);
}

#[test]
fn a_definition_that_was_taken_back_is_judged_only_while_it_held() {
    let store = Store::new();
    for (hours_ago, description) in [(9, "Finds"), (8, "Seeks"), (7, "Seeks"), (6, "Finds")] {
        work(&mut start(&store, hours_ago, "1", description), 0, 5);
    }
    assert_eq!(of(&store, MomentKind::Definition).after.calls, 20);
}

#[test]
fn more_calls_of_a_tool_that_always_failed_more_are_no_change() {
    let store = Store::new();
    for run in 0..12 {
        let mut recorder = start(&store, 20 - run, "1", "Finds");
        work(&mut recorder, 5, 100);
        (0..if run < 6 { 50 } else { 0 }).for_each(|_| recorder.call("buy", json!({}), 20, text("done")));
    }
    let at = chrono::Utc::now() - chrono::TimeDelta::minutes(14 * 60 + 30);
    let BeforeAfter { before, after, failures, tokens, .. } =
        compare::around(&store.indexed(), &Selection::all(), at).unwrap();
    assert_eq!((before.calls, after.calls), (366, 66));
    assert_eq!(
        (failures.before, failures.verdict, tokens.verdict),
        (failures.after, Trend::Unclear, Trend::Unclear)
    );
}
