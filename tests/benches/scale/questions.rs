//! The queries that are timed. Each opens the database anew, as the window and the command line do.

use std::{hint::black_box, time::Instant};

use chrono::{Local, TimeDelta};
use scry_ingest::Writer;
use scry_insight::{
    compare, cost, notices,
    playbook::{ToolsOptions, tools_playbook},
    tokens,
};
use scry_query::{
    Scope, Selection,
    calls::{self, Page, Sort},
    causes, overview, reports, timeline,
    turns::{self, TurnPage, TurnSort},
};

use crate::building::Built;

const RUNS: usize = 5;
const FAILED: &str = "sum(status IN ('tool_error', 'rpc_error', 'lost'))";
const TOOL_CALLS: &str = "FROM calls WHERE method = 'tools/call'";
const TIMES_FASTER: f64 = 20.0;

type Ask = fn(&Writer, &Selection);

const TIMELINE: Ask = |traces, calls| drop(black_box(timeline::of(traces, calls).unwrap()));
const OVERVIEW: Ask = |traces, calls| drop(black_box(overview::of(traces, calls).unwrap()));
const USAGE: Ask = |traces, calls| drop(black_box(reports::tool_usage(traces, calls).unwrap()));
const PERFORMANCE: Ask = |traces, calls| drop(black_box(reports::performance(traces, calls).unwrap()));
const PATTERNS: Ask = |traces, calls| drop(black_box(reports::patterns(traces, calls).unwrap()));
const TOKENS: Ask = |traces, calls| drop(black_box(tokens::ranking(traces, calls).unwrap()));
const BEFORE_AND_AFTER: Ask = |traces, calls| {
    black_box(compare::around(traces, calls, calls.now.to_utc() - TimeDelta::days(100)).unwrap());
};
const COUNT: Ask = |traces, calls| assert!(calls::count(traces, calls).unwrap().total > 0);
const PAGE: Ask = |traces, calls| page(traces, calls, Sort::Time, 0);

/// Name, filter, query, and the aim in milliseconds.
const QUESTIONS: &[(&str, &str, Ask, u32)] = &[
    ("Calls over time", "since:7d", TIMELINE, 100),
    ("Overview", "since:7d", OVERVIEW, 100),
    ("Overview", "project:project-0 agent:agent-3", OVERVIEW, 200),
    ("Page", "", PAGE, 10),
    ("Page", "agent:agent-19", PAGE, 10),
    ("Page", "server:server-29", PAGE, 10),
    ("Page", "server:absent", PAGE, 10),
    ("Page", "tool:delete_event", PAGE, 10),
    ("Page", "status:error", PAGE, 10),
    ("Page", "checkpoint", PAGE, 50),
    ("Page", "closed", PAGE, 50),
    ("Page", "zeppelin", PAGE, 50),
    ("Page", "error", PAGE, 50),
    ("Page", "get", PAGE, 50),
    ("Page", "server_name", PAGE, 50),
    ("Page", "-closed", PAGE, 50),
    ("Page", "re", PAGE, 50),
    ("Page", "server:server-29 agent:agent-19 status:error", PAGE, 200),
    ("Page", "size>900kb", PAGE, 200),
    ("Page", "session:absent", PAGE, 200),
    ("Page", "body:zeppelin since:7d", PAGE, 1000),
    ("Page at row 90,000", "", |traces, calls| page(traces, calls, Sort::Time, 90_000), 200),
    ("Page by duration", "", |traces, calls| page(traces, calls, Sort::Duration, 0), 200),
    ("Page by size", "", |traces, calls| page(traces, calls, Sort::Size, 0), 200),
    ("Page by tokens", "", |traces, calls| page(traces, calls, Sort::Tokens, 0), 200),
    ("Page by tool", "", |traces, calls| page(traces, calls, Sort::Tool, 0), 200),
    ("Count", "", COUNT, 200),
    ("Count", "closed", COUNT, 200),
    ("Calls over time", "\"rate limit\"", TIMELINE, 200),
    ("Calls over time", "size>10kb", TIMELINE, 200),
    ("Notices", "", |traces, calls| drop(notices::list(traces, calls).unwrap()), 200),
    ("Turns", "", |traces, calls| turn_page(traces, calls, TurnSort::Time), 200),
    ("Turns by errors", "server:server-0", |traces, calls| turn_page(traces, calls, TurnSort::Errors), 1000),
    ("Servers seen", "", |traces, _| drop(reports::seen_servers(traces).unwrap()), 200),
    ("Failures by cause", "", |traces, calls| drop(causes::of(traces, calls, 50).unwrap()), 200),
    ("Tools by tokens", "since:7d", TOKENS, 200),
    ("Tools by tokens", "", TOKENS, 500),
    ("Before and after", "server:server-0", BEFORE_AND_AFTER, 500),
    ("One server's cost", "", |traces, calls| drop(cost::of(traces, "server-0", calls).unwrap()), 200),
    ("Tools playbook, 30 days", "", |traces, _| playbook(traces, 30), 200),
    ("Tools playbook, a year", "", |traces, _| playbook(traces, 365), 200),
];

fn playbook(traces: &Writer, days: u32) {
    black_box(
        tools_playbook(traces, &ToolsOptions { days, ..Default::default() }, &[], Local::now()).unwrap(),
    );
}

fn turn_page(traces: &Writer, calls: &Selection, sort: TurnSort) {
    black_box(turns::list(traces, calls, TurnPage { sort, descending: true, limit: 100 }).unwrap());
}

fn page(traces: &Writer, calls: &Selection, sort: Sort, offset: u32) {
    black_box(calls::page(traces, calls, Page { sort, descending: true, offset, limit: 100 }).unwrap());
}

/// Says whether the whole-year queries beat the plain ones by enough, in the largest store.
pub fn print(stores: &[Built]) -> bool {
    let largest = stores.last().unwrap();
    let week = "started_at / 604800000000";
    let whole_year = [
        (
            "Calls over time",
            TIMELINE,
            format!("SELECT {week}, server, agent, count(*), {FAILED} FROM calls GROUP BY 1, 2, 3"),
        ),
        (
            "Overview",
            OVERVIEW,
            format!(
                "SELECT server, agent, client, transport, count(*), {FAILED}, avg(duration_us) FROM calls GROUP BY 1, 2, 3, 4"
            ),
        ),
        (
            "`mcp-usage`",
            USAGE,
            format!(
                "SELECT client, agent, server, tool, count(*), {FAILED}, avg(duration_us) {TOOL_CALLS} GROUP BY 1, 2, 3, 4"
            ),
        ),
        (
            "`mcp-performance`",
            PERFORMANCE,
            format!(
                "SELECT server, tool, count(*), {FAILED}, avg(duration_us), min(duration_us), max(duration_us) {TOOL_CALLS} GROUP BY 1, 2"
            ),
        ),
        (
            "`mcp-patterns`",
            PATTERNS,
            format!("SELECT client, agent, server, count(*) {TOOL_CALLS} GROUP BY 1, 2, 3"),
        ),
    ];
    let mut met = true;
    println!(
        "| The whole year, {} calls | Scry | Plain `GROUP BY` | Times faster |\n|---|--:|--:|--:|",
        largest.calls
    );
    for (name, ask, sql) in whole_year {
        let (own, plain) = (time_question(largest, "", ask), median_ms(|| group_by(largest, &sql)));
        println!("| {name} | {own:.0} ms | {plain:.0} ms | {:.0}× |", plain / own);
        met &= plain / own >= TIMES_FASTER || largest.calls < 1_000_000;
    }
    let heads: String = stores.iter().map(|store| format!("{} calls | ", store.calls)).collect();
    println!("\n| Query | Filter | {heads}Aim |\n|---|---|{}--:|", "--:|".repeat(stores.len()));
    for (name, filter, ask, aim) in QUESTIONS {
        let times: String =
            stores.iter().map(|store| format!("{:.1} ms | ", time_question(store, filter, *ask))).collect();
        let filter = if filter.is_empty() { String::new() } else { format!("`{filter}`") };
        println!("| {name} | {filter} | {times}{aim} ms |");
    }
    met
}

fn time_question(store: &Built, filter: &str, ask: Ask) -> f64 {
    let calls = Selection::new(filter, Scope::default(), Local::now()).unwrap();
    median_ms(|| ask(&Writer::open(&store.data()).unwrap(), &calls))
}

fn group_by(store: &Built, sql: &str) {
    let db = rusqlite::Connection::open(store.data().traces_db()).unwrap();
    assert!(db.prepare(sql).unwrap().query_map([], |_| Ok(())).unwrap().count() > 0);
}

fn median_ms(work: impl Fn()) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: Vec<f64> = (0..RUNS).map(timed).collect();
    times.sort_by(f64::total_cmp);
    times[RUNS / 2]
}
