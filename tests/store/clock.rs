//! The wall clock jumps. No test may set it, so these write the times that a relay would have read from it.

use std::fs;

use fastrand::Rng;
use scry_home::DataDir;
use scry_journal::{Event, Header, Moment, Stream, Writer, wall_us};
use scry_sandbox::Sandbox;
use serde_json::json;

use crate::{sandbox, traffic::*};

const DAY_US: i64 = 86_400_000_000;
const YEAR_US: i64 = 365 * DAY_US;

/// Each call takes 7 ms, and has its request and its reply at the given readings of the wall clock.
fn record_at(sandbox: &Sandbox, name: &str, readings: &[[i64; 2]]) {
    let header = Header { started_at: readings[0][0], ..Header::new(name) };
    let mut writer = Writer::create(&DataDir::at(&sandbox.data), header).unwrap();
    let mut at = Moment::default();
    for (number, [asked, answered]) in (0..).zip(readings) {
        let reply = json!({"jsonrpc": "2.0", "id": number, "result": {}});
        for (wall_us, stream, message) in
            [(*asked, Stream::Client, numbered(number)), (*answered, Stream::Server, reply)]
        {
            at = Moment { wall_us, mono_ns: at.mono_ns + 7_000_000 };
            writer.append_data(at, stream, format!("{message}\n").as_bytes()).unwrap();
        }
    }
    writer.append_at(at, &Event::Exit { code: Some(0), signal: None }).unwrap();
}

#[test]
fn jumps_in_mid_call_lose_nothing_and_change_no_duration() {
    let (sandbox, mut random, now) = (sandbox(), Rng::with_seed(8), wall_us());
    let jumps = [0, DAY_US / 24, -DAY_US / 24, -20 * YEAR_US, 200 * YEAR_US, -now, -now - DAY_US];
    let mut reading = || now + random.choice(jumps).unwrap();
    record_at(&sandbox, "shop", &Vec::from_iter((0..60).map(|_| [reading(), reading()])));

    assert_eq!(stored(&sandbox, "status:ok duration=7ms"), calls_of([("shop", 0..60)]));
    let report = sandbox.json(&["analytics", "mcp-performance", "--days", "36500"]);
    assert_eq!(report[0]["maxMs"], 7.0);

    let (teammate, capture) = (crate::sandbox(), sandbox.project.join("capture.jsonl"));
    fs::write(&capture, sandbox.stdout(&["export", "--format", "jsonl"])).unwrap();
    teammate.stdout(&["import", "capture", capture.to_str().unwrap()]);
    assert_eq!(stored(&teammate, "status:ok duration=7ms"), calls_of([("shop", 0..60)]));
    for format in ["csv", "har", "otlp"] {
        assert!(sandbox.stdout(&["export", "--format", format]).contains("shop"), "{format}");
    }
}

#[test]
fn retention_takes_nothing_because_the_date_is_years_ahead() {
    let (now, true_time) = (wall_us(), wall_us() - 10 * YEAR_US);
    // When the wrong date was first seen: not before, two days ago, and as another wrong date.
    for leap in [None, Some(now - 2 * DAY_US + 1_000_000_000), Some(now - 5 * YEAR_US)] {
        let sandbox = sandbox();
        record_at(&sandbox, "old", &[[true_time - 40 * DAY_US; 2]]);
        record_at(&sandbox, "recent", &[[true_time - DAY_US; 2]; 3]);
        sandbox.stdout(&["index"]);
        let db = rusqlite::Connection::open(sandbox.data.join("traces.db")).unwrap();
        db.execute("UPDATE retention SET clock = ?, leap = ?", (true_time, leap)).unwrap();
        fs::write(sandbox.data.join("settings.json"), r#"{"retention": {"days": 30}}"#).unwrap();

        record(&sandbox, "meanwhile", 0..2);
        for _ in 0..2 {
            assert_eq!(stored(&sandbox, ""), calls_of([("meanwhile", 0..2), ("recent", 0..3)]), "{leap:?}");
        }
    }
}

#[test]
fn an_unfinished_line_holds_no_segment_back_after_the_clock_is_set_back() {
    let sandbox = sandbox();
    let mut writer = Writer::create(&DataDir::at(&sandbox.data), Header::new("shop")).unwrap();
    let before = Moment { wall_us: wall_us() + DAY_US, mono_ns: 1 };
    writer.append_data(before, Stream::Stderr, b"Loading...").and_then(|()| writer.seal()).unwrap();
    let after = Moment { wall_us: wall_us(), mono_ns: 60_000_000_000 };
    let request = format!("{}\n", numbered(0));
    writer.append_data(after, Stream::Client, request.as_bytes()).and_then(|()| writer.seal()).unwrap();

    assert_eq!(sandbox.json(&["connections"])[0]["stderrTail"], "Loading...");
    assert!(segments(&sandbox).is_empty());
}
