//! Every reader means the same by a name, a project and Scry's own calls.

use std::{fs, path::Path};

use chrono::{DurationRound, Local, TimeDelta};
use scry_insight::{
    clock, cost,
    playbook::{ToolsOptions, tools_playbook},
};
use scry_journal::Header;
use scry_query::{Scope, Selection, calls, causes, connections, overview, projects, reports};
use scry_recorder::{Store, failure, text};
use serde_json::json;

const NAMES: [&str; 11] =
    ["shop", "Shop", "sh*", "a,b", "a", "two words", r#"say "hi" \"#, "unknown", "É", "é", "s_op%"];

#[test]
fn each_rows_filter_finds_exactly_its_count_whatever_the_names() {
    let store = Store::new();
    for (index, name) in NAMES.into_iter().enumerate() {
        let agent = (index % 4 != 0).then(|| name.to_owned());
        let mut run = store.record_with(Header { agent, ..Header::new(name) });
        run.greet(name);
        for tool in &NAMES[..=index] {
            run.call(tool, json!({ *tool: 1 }), 1, if index % 2 == 0 { text("yes") } else { failure("no") });
        }
    }
    store.record("shop").call("", json!({}), 1, text("from nobody"));
    let (traces, all) = (store.indexed(), Selection::all());

    let mut rows: Vec<(String, u64)> = Vec::new();
    for row in reports::tool_usage(&traces, &all).unwrap() {
        let names =
            [("client", row.client), ("agent", row.agent), ("server", Some(row.server)), ("tool", row.tool)];
        rows.push((
            names.map(|(key, name)| scry_filter::term_or_unknown(key, name.as_deref())).join(" "),
            row.calls.into(),
        ));
    }
    let overview = overview::of(&traces, &all).unwrap();
    let periods =
        overview.servers.iter().map(|it| &it.totals).chain(overview.agents.iter().map(|it| &it.totals));
    for period in periods {
        rows.push((period.query.clone(), period.calls.into()));
        rows.push((format!("{} status:error", period.rate.query), period.rate.errors.into()));
        rows.push((format!("{} status:ok,error", period.rate.query), period.rate.calls.into()));
    }
    rows.extend(
        overview.heat.rows.into_iter().flat_map(|row| row.cells).map(|cell| (cell.query, cell.calls.into())),
    );
    rows.extend(
        causes::of(&traces, &all, 50)
            .unwrap()
            .causes
            .into_iter()
            .map(|cause| (cause.query, cause.calls.into())),
    );
    for server in NAMES {
        let cost = cost::of(&traces, server, &all).unwrap();
        for (agent, tool) in
            cost.agents.iter().flat_map(|agent| cost.tools.iter().map(move |tool| (agent, tool)))
        {
            let calls = agent.tools.iter().find(|used| used.name == tool.name).map_or(0, |used| used.calls);
            rows.push((format!("{} {}", tool.query, agent.query), calls));
        }
    }
    let options = ToolsOptions { budget: 20_000, max_tools: 200, ..ToolsOptions::default() };
    let sections = tools_playbook(&traces, &options, &[], Local::now()).unwrap().sections;
    rows.extend(sections.into_iter().flat_map(|it| it.statements).map(|it| (it.query, it.calls.into())));

    assert!(rows.len() > 200);
    for (query, calls) in rows {
        assert_eq!(
            calls::count(&traces, &Selection::of(&query).unwrap()).unwrap().matching as u64,
            calls,
            "{query}"
        );
    }
    let meant = ["Shop", "SHOP", "TWO WORDS"].map(|typed| connections::server_meant(&traces, typed).unwrap());
    assert_eq!(meant, ["Shop", "SHOP", "two words"]);
}

#[test]
fn the_error_rate_is_the_reports_and_leaves_out_handshakes_and_scrys_own_calls() {
    let store = Store::new();
    for (client, failures) in [("editor", 1), ("scry", 3)] {
        let mut run = store.record("shop");
        run.greet(client);
        (0..4).for_each(|call| {
            run.call("work", json!({}), 1, if call < failures { failure("no") } else { text("") })
        });
    }
    let (traces, all) = (store.indexed(), Selection::all());
    let totals = overview::of(&traces, &all).unwrap().totals;
    assert_eq!((totals.calls, totals.errors, totals.rate.calls, totals.rate.errors), (10, 4, 4, 1));
    let [row] = reports::performance(&traces, &all).unwrap().try_into().unwrap();
    assert_eq!((row.calls, row.success_rate), (4, Some(75.0)));
    assert_eq!(
        (reports::tool_usage(&traces, &all).unwrap().len(), reports::patterns(&traces, &all).unwrap().len()),
        (1, 1)
    );
    assert_eq!(cost::of(&traces, "shop", &all).unwrap().tools[0].calls, 4);
    assert_eq!(
        tools_playbook(&traces, &ToolsOptions::default(), &[], Local::now()).unwrap().servers[0].calls,
        4
    );
}

#[cfg(unix)]
#[test]
fn a_scope_a_filter_and_the_playbook_find_the_same_calls_of_a_project() {
    let (store, dir) = (Store::new(), tempfile::tempdir().unwrap());
    let root = dir.path().canonicalize().unwrap();
    let at = |path: &str| format!("{}/{path}", root.display());
    for folder in ["a/shop/.git", "a/shop/web", "a/shop/trees/fix", "a/shop-fix", "a/Shop", "b/shop/web"] {
        fs::create_dir_all(at(folder)).unwrap();
    }
    for worktree in ["a/shop/trees/fix", "a/shop-fix"] {
        fs::write(Path::new(&at(worktree)).join(".git"), "gitdir: elsewhere").unwrap();
    }
    std::os::unix::fs::symlink(at("a/shop"), at("link")).unwrap();
    let recorded = [
        "a/shop",
        "a/shop/",
        "link",
        "link/web",
        "a/shop/gone",
        "a/shop/trees/fix",
        "a/shop-fix",
        "b/shop",
        "b/shop/web",
    ];
    for folder in recorded {
        let header = Header { project: Some(at(folder)), ..Header::new("shop") };
        store.record_with(header).call("work", json!({}), 1, text("fine"));
    }
    let traces = store.indexed();
    let count = |query: &str, project| {
        let scope = Scope { project, ..Scope::default() };
        calls::count(&traces, &Selection::new(query, scope, Local::now()).unwrap()).unwrap().matching
    };
    for (folder, calls) in [
        ("a/shop", 6),
        ("a/shop/", 6),
        ("link", 6),
        ("a/shop/web", 1),
        ("a/shop/trees/fix", 1),
        ("a/shop-fix", 1),
        // Neither is a project's root.
        ("b/shop", 1),
        ("a", 0),
    ] {
        let options = ToolsOptions { project: Some(at(folder)), ..ToolsOptions::default() };
        let servers = tools_playbook(&traces, &options, &[], Local::now()).unwrap().servers;
        let told = servers.iter().map(|server| i64::from(server.calls)).sum();
        let found =
            [count("", Some(at(folder))), count(&scry_filter::term("project", &at(folder)), None), told];
        assert_eq!(found, [calls; 3], "{folder}");
    }
    assert_eq!([count("project:shop", None), count("project:b/SHOP/*", None)], [7, 1]);
    assert_eq!(
        scry_home::project::meant("shop", &projects::list(&traces).unwrap()),
        [at("a/shop"), at("b/shop")]
    );
    assert_eq!(scry_home::project::meant(&at("link/"), &projects::list(&traces).unwrap()), [at("a/shop")]);
    assert_eq!(projects::list(&traces).unwrap().len(), recorded.len() - 2);
}

#[test]
fn after_finds_what_the_playbook_calls_a_sequence_and_keeps_two_windows_apart() {
    let store = Store::new();
    let (mut one, mut two) = (store.record("shop"), store.record("shop"));
    two.now = one.now;
    two.pass_ms(5);
    for tool in ["find", "open", "find", "open"] {
        one.call(tool, json!({}), 10, text(""));
        two.call("poll", json!({}), 10, text(""));
    }
    one.pass_ms(400_000);
    one.call("find", json!({}), 10, text(""));
    let tools = |query: &str| Vec::from_iter(store.calls(query).into_iter().filter_map(|call| call.tool));
    assert_eq!(tools("after:shop/find since:1h"), ["open", "open"]);
    assert_eq!(tools("after:*/OPEN,nothing"), ["find"]);
    let json = tools_playbook(&store.indexed(), &ToolsOptions::default(), &[], Local::now()).unwrap().json;
    assert_eq!(
        Vec::from_iter(json.lines().map(str::trim).filter(|it| it.contains("nextTool"))),
        [r#""nextTool": "open","#]
    );
}

#[test]
fn a_range_keeps_its_calls_until_the_moment_that_it_names() {
    let store = Store::new();
    store.record("shop").call("work", json!({}), 1, text(""));
    let (traces, made) = (store.indexed(), store.calls("")[0].started_at);
    let at = |since: &str, now| {
        Selection::new("", Scope { since: Some(since.into()), ..Scope::default() }, now).unwrap()
    };
    for since in ["15m", "7d", "today"] {
        let change = clock::next_change(&traces, &at(since, made.into())).unwrap().unwrap();
        let counts = [change - TimeDelta::microseconds(1), change]
            .map(|now| calls::count(&traces, &at(since, now.into())).unwrap().matching);
        assert_eq!(counts, [1, 0], "{since}");
        assert_eq!(change.duration_trunc(TimeDelta::seconds(5)), Ok(change));
        assert_eq!(clock::next_change(&traces, &at(since, change.into())).unwrap(), None);
    }
}

#[test]
fn causes_past_the_most_frequent_are_counted() {
    let store = Store::new();
    let mut run = store.record("shop");
    (1..=53).for_each(|length| run.call("work", json!({}), 1, failure(&"x".repeat(length))));
    let found = causes::of(&store.indexed(), &Selection::all(), 50).unwrap();
    assert_eq!((found.causes.len(), found.more), (50, 3));
}
