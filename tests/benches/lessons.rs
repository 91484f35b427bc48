//! How well lessons foresee the failures of calls that they were not learned from, and how long `scry advise` takes.
//!
//! `cargo bench --bench lessons -- PATH` scores a data directory or a capture instead, and only reads it.
//! Everything goes through the command line: each lesson's `when` is given to `scry calls`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use scry_filter::term_or_unknown;
use scry_recorder::{
    Store,
    mistakes::{self, Failures},
};
use scry_sandbox::Sandbox;
use serde_json::Value;

const SIZES: [usize; 2] = [5_000, 50_000];
const MOST_RATIO: f64 = 12.0;
const LEAST_WARNED: f64 = 0.25;
const LEAST_RIGHT: f64 = 0.7;
const HEADING: &str = "| Calls | Held out by | Lessons in a fold | Failures warned of | Warnings right |\n|---|---|---|---|---|";

fn main() -> ExitCode {
    println!("{HEADING}");
    if let Some(given) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        score("Given", &copy_of(Path::new(&given)));
        return ExitCode::SUCCESS;
    }
    let (warned, right) = score("Generated", &generated(2_000, Failures::Caused));
    score("Random failures", &generated(2_000, Failures::Random));
    score("Sessions that fail throughout", &generated(2_000, Failures::BadSessions));

    let [small, large] = SIZES.map(|calls| time(&generated(calls, Failures::Caused)));
    let ratio = large.div_duration_f64(small);
    println!(
        "\n| `scry advise` | 5,000 calls | 50,000 calls (aim 1 s) | Ratio (target 12×) |\n|---|---|---|---|"
    );
    println!("| Median of 3 | {small:.1?} | {large:.1?} | {ratio:.2}× |");
    ExitCode::from(u8::from(ratio > MOST_RATIO || warned < LEAST_WARNED || right < LEAST_RIGHT))
}

fn generated(calls: usize, failures: Failures) -> Sandbox {
    let store = Store::new();
    mistakes::record(&store, calls / mistakes::CALLS, failures, 1);
    drop(store.indexed());
    copy_of(store.data.root())
}

fn copy_of(given: &Path) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_scry"));
    if given.is_dir() {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        let db =
            rusqlite::Connection::open_with_flags(given.join("traces.db"), flags).expect("a data directory");
        std::fs::create_dir_all(&sandbox.data).unwrap();
        db.execute("VACUUM INTO ?", [sandbox.data.join("traces.db").to_str().unwrap()]).unwrap();
    } else {
        sandbox.stdout(&["import", "capture", std::path::absolute(given).unwrap().to_str().unwrap()]);
    }
    sandbox
}

fn list(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    serde_json::from_value(sandbox.json(args)).unwrap()
}

/// Whether each tool call failed, by its id.
fn calls(sandbox: &Sandbox, query: &str) -> BTreeMap<i64, bool> {
    let failed =
        |call: &Value| ["tool_error", "rpc_error", "lost"].iter().any(|status| call["status"] == *status);
    let calls = list(sandbox, &["calls", &format!("tool:* {query}"), "--limit", "0"]);
    calls.iter().map(|call| (call["id"].as_i64().unwrap(), failed(call))).collect()
}

/// For each fold, the filters of the calls to learn from and of those to try on: each agent by the others, or with
/// only one agent, each later quarter by what came before it.
fn folds(sandbox: &Sandbox) -> (&'static str, Vec<[String; 2]>) {
    let all = list(sandbox, &["calls", "tool:*", "--limit", "0"]);
    let agents = BTreeSet::from_iter(all.iter().map(|call| term_or_unknown("agent", call["agent"].as_str())));
    if agents.len() > 1 {
        return ("agent", agents.into_iter().map(|agent| [format!("-{agent}"), agent]).collect());
    }
    let start = |quarter: usize| all[all.len() * (4 - quarter) / 4]["startedAt"].as_str().unwrap();
    let fold = |quarter| {
        let until = if quarter < 3 { format!(" until:{}", start(quarter + 1)) } else { String::new() };
        [format!("until:{}", start(quarter)), format!("since:{}{until}", start(quarter))]
    };
    ("time", (1..4).filter(|_| !all.is_empty()).map(fold).collect())
}

fn score(name: &str, sandbox: &Sandbox) -> (f64, f64) {
    let (held_out_by, folds) = folds(sandbox);
    let (mut tried, mut warned, mut lessons) = (BTreeMap::new(), BTreeMap::new(), 0);
    for [learned, held_out] in &folds {
        tried.extend(calls(sandbox, held_out));
        for when in list(sandbox, &["advise", learned]).iter().filter_map(|advice| advice["when"].as_str()) {
            warned.extend(calls(sandbox, &format!("{when} {held_out}")));
            lessons += 1;
        }
    }
    let [failures, right] = [&tried, &warned].map(|calls| calls.values().filter(|failed| **failed).count());
    let shares = (right as f64 / failures.max(1) as f64, right as f64 / warned.len().max(1) as f64);
    println!(
        "| {name} | {held_out_by} | {:.1} | {right} of {failures} ({:.0}%) | {right} of {} ({:.0}%) |",
        f64::from(lessons) / folds.len().max(1) as f64,
        shares.0 * 100.0,
        warned.len(),
        shares.1 * 100.0
    );
    shares
}

fn time(sandbox: &Sandbox) -> Duration {
    let mut times = [(); 3].map(|()| {
        let start = Instant::now();
        assert!(!list(sandbox, &["advise"]).is_empty());
        start.elapsed()
    });
    times.sort();
    times[1]
}
