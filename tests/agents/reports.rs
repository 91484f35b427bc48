use std::{collections::BTreeMap, fs};

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use scry_home::DataDir;
use scry_journal::{Header, Moment, Stream, Writer, wall_us};
use serde_json::{Value, json};

use crate::run::Run;

#[derive(Debug, Clone)]
struct Made {
    server: &'static str,
    agent: Option<&'static str>,
    tool: &'static str,
    status: &'static str,
    micros: u64,
    days_ago: i64,
}

fn made() -> impl Strategy<Value = Made> {
    let statuses = vec!["ok", "ok", "ok", "ok", "tool_error", "rpc_error", "cancelled", "lost"];
    let who = (
        select(vec!["files", "git hub"]),
        select(vec![None, Some("main"), Some("reviewer")]),
        select(vec!["read", "write", ""]),
    );
    (who, select(statuses), 2.0..16.0_f64, select(vec![0, 1, 6, 8])).prop_map(
        |((server, agent, tool), status, scale, days_ago)| Made {
            server,
            agent,
            tool,
            status,
            micros: scale.exp() as u64,
            days_ago,
        },
    )
}

/// A call with no tool is a `ping`, which the reports must leave out.
fn record(run: &Run, calls: &[Made]) {
    let mut writers = BTreeMap::new();
    for (id, call) in calls.iter().enumerate() {
        let writer = writers
            .entry(call.server)
            .or_insert_with(|| Writer::create(&DataDir::at(&run.data), Header::new(call.server)).unwrap());
        let start = Moment {
            wall_us: wall_us() - call.days_ago * 86_400_000_000 - 60_000_000,
            mono_ns: id as u64 * 100_000_000_000,
        };
        let mut write = |stream, at, message: Value| {
            writer.append_data(at, stream, format!("{message}\n").as_bytes()).unwrap()
        };
        let method = if call.tool.is_empty() { "ping" } else { "tools/call" };
        write(
            Stream::Client,
            start,
            json!({"id": id, "method": method, "params": {"name": call.tool, "_meta": {"scry/agent": call.agent}}}),
        );
        let end = Moment { mono_ns: start.mono_ns + call.micros * 1000, ..start };
        match call.status {
            "lost" => {}
            "cancelled" => write(
                Stream::Client,
                end,
                json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}),
            ),
            "rpc_error" => write(Stream::Server, end, json!({"id": id, "error": {"code": -32603}})),
            status => {
                write(Stream::Server, end, json!({"id": id, "result": {"isError": status == "tool_error"}}))
            }
        }
    }
}

fn assert_figures(row: &Value, group: &[&Made], fields: &[&str]) {
    let count =
        |statuses: &[&str]| group.iter().filter(|call| statuses.contains(&call.status)).count() as f64;
    let answered = group.iter().filter(|call| !["cancelled", "lost"].contains(&call.status));
    let mut ms: Vec<f64> = answered.map(|call| call.micros as f64 / 1000.0).collect();
    ms.sort_by(f64::total_cmp);
    let rank = |percent: usize| {
        ms.iter()
            .enumerate()
            .find(|(index, _)| (index + 1) * 100 >= ms.len() * percent)
            .map_or(f64::NAN, |(_, ms)| *ms)
    };
    assert_eq!(row["calls"], group.len());
    for field in fields {
        let plain = match *field {
            "successRate" => 100.0 * count(&["ok"]) / count(&["ok", "tool_error", "rpc_error", "lost"]),
            "avgMs" => ms.iter().sum::<f64>() / ms.len() as f64,
            "minMs" => rank(0),
            "maxMs" => rank(100),
            percentile => rank(percentile[1..3].parse().unwrap()),
        };
        match row[field].as_f64() {
            Some(reported) => {
                assert!((reported - plain).abs() <= 0.001, "{field}: {reported} against {plain}")
            }
            None => assert!(plain.is_nan(), "{field}: null against {plain}"),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 6, failure_persistence: None, ..Default::default() })]

    #[test]
    fn reports_agree_with_a_plain_recomputation(calls in prop::collection::vec(made(), 1..1500)) {
        let run = Run::new("foreground");
        record(&run, &calls);
        let week: Vec<_> = calls.iter().filter(|call| call.days_ago < 7 && !call.tool.is_empty()).collect();
        let total = |rows: &[Value]| rows.iter().map(|row| row["calls"].as_u64().unwrap() as usize).sum::<usize>();

        let usage = run.list(&["analytics", "mcp-usage"]);
        prop_assert_eq!(total(&usage), week.len());
        for row in &usage {
            let same = |call: &&Made| row["agent"] == json!(call.agent) && row["server"] == call.server && row["tool"] == call.tool;
            assert_figures(row, &week.iter().copied().filter(same).collect::<Vec<_>>(), &["avgMs", "successRate"]);
        }

        let performance = run.list(&["analytics", "mcp-performance", "--days", "30", "--server", "git hub"]);
        let month = || calls.iter().filter(|call| call.server == "git hub" && !call.tool.is_empty());
        prop_assert_eq!(total(&performance), month().count());
        for row in &performance {
            let group: Vec<_> = month().filter(|call| row["tool"] == call.tool).collect();
            assert_figures(row, &group, &["minMs", "avgMs", "maxMs", "p50Ms", "p90Ms", "p99Ms", "successRate"]);
        }

        let mut plain = BTreeMap::<_, BTreeMap<_, usize>>::new();
        week.iter().for_each(|call| *plain.entry(call.agent).or_default().entry(call.server).or_default() += 1);
        let patterns = run.list(&["analytics", "mcp-patterns"]);
        prop_assert_eq!(patterns.len(), plain.len());
        for row in &patterns {
            let servers = &plain[&row["agent"].as_str()];
            prop_assert_eq!((&row["servers"], &row["uniqueServers"]), (&json!(servers), &json!(servers.len())));
        }
    }
}

#[test]
fn transcript_times_are_labelled_and_kept_out_of_wire_percentiles() {
    let run = Run::new("foreground");
    run.write_transcripts();
    run.import();
    record(
        &run,
        &[Made { server: "everything", agent: None, tool: "echo", status: "ok", micros: 2000, days_ago: 0 }],
    );
    let rows = run.list(&["analytics", "mcp-performance", "--days", "0"]);
    let figures = |row: &Value| {
        json!([
            row["tool"],
            row["calls"],
            row["transcriptCalls"],
            row["maxMs"],
            row["transcriptAvgMs"].is_number()
        ])
    };
    assert_eq!(
        (figures(&rows[0]), figures(&rows[1])),
        (json!(["echo", 4, 3, 2.0, true]), json!(["trigger-long-running-operation", 2, 2, null, true]))
    );
    assert!(run.stdout(&["analytics", "mcp-usage", "--days", "0"]).contains("wait for permission"));
}

#[test]
fn the_registry_joins_configs_with_what_was_seen() {
    let run = Run::new("foreground");
    let servers = json!({"everything": {"command": "serve", "args": ["--token", "hunter2"]}, "docs": {"type": "sse", "url": "https://docs.example/sse"}});
    fs::write(run.project.join(".mcp.json"), json!({"mcpServers": servers}).to_string()).unwrap();
    run.replay_wire();
    run.run(&["relay", "--name", "loose", "--", "true"]);

    let rows = run.list(&["analytics", "mcp-discovery"]);
    let facts = |row: &Value| {
        json!([
            row["name"],
            row["scope"],
            row["transport"],
            row["command"],
            row["endpoint"],
            row["lastSeen"].is_string()
        ])
    };
    assert_eq!(
        Value::from_iter(rows.iter().map(facts)),
        json!([
            ["docs", "project", "sse", null, "https://docs.example/sse", false],
            ["everything", "project", "stdio", ["serve", "--token", "[REDACTED]"], null, true],
            ["loose", null, "stdio", ["true"], null, true],
        ])
    );
    assert_eq!(
        (&rows[1]["capabilities"]["tools"], &rows[1]["file"]),
        (&json!({"listChanged": true}), &json!(run.project.join(".mcp.json")))
    );
}
