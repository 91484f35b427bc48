//! Imports each client's history, beside only parsing the same lines or rows with serde_json.
//!
//! Name clients after `--` to run only those, and set the size with `--megabytes=N`. With `--dense` the recorded runs are
//! copied as they are, so that nearly every line is part of a short MCP call. That has no target for time.

mod history;

use std::{
    fs::File,
    hint::black_box,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{ExitCode, Stdio},
    time::{Duration, Instant},
};

use history::{CLIENTS, files};
use scry_sandbox::Sandbox;
use serde_json::Value;

fn main() -> ExitCode {
    let (flags, named): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let (is_dense, mut missed) = (flags.iter().any(|flag| flag == "--dense"), false);
    let megabytes = flags.iter().find_map(|flag| flag.strip_prefix("--megabytes=")?.parse::<usize>().ok());
    println!(
        "| Client | Input | Turns | MCP calls | Time over parsing (3×) | Memory (100 MiB) | Second import |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for client in CLIENTS.iter().filter(|it| named.is_empty() || named.iter().any(|name| name == it.id)) {
        let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_scry"));
        let megabytes = megabytes.unwrap_or(client.megabytes);
        let turns = history::generate(client, &sandbox.home, megabytes * 1_000_000, is_dense);
        let transcripts = files(&sandbox.home.join(client.folder));

        let before = parse_only(&transcripts);
        let (first, took, peak) = import(&sandbox, client.id);
        let parsing = before.min(parse_only(&transcripts));
        let (second, again, _) = import(&sandbox, client.id);
        assert_eq!((&first["turns"], &first["unreadableLines"]), (&turns.into(), &0.into()), "{first}");
        let ratio = took.div_duration_f64(parsing);
        let cells = [
            first["clients"][0]["name"].as_str().unwrap().to_owned(),
            format!("{megabytes} MB in {} files", first["files"]),
            turns.to_string(),
            first["mcpCalls"].to_string(),
            format!("{ratio:.2}× ({took:.1?} over {parsing:.1?})"),
            format!("{peak:.0} MiB"),
            format!("{} lines, {again:.2?}", second["linesRead"]),
        ];
        println!("| {} |", cells.join(" | "));
        missed |= (ratio > 3.0 && !is_dense) || peak >= 100.0 || second["linesRead"] != 0;
    }
    ExitCode::from(u8::from(missed))
}

fn parse_only(transcripts: &[PathBuf]) -> Duration {
    let start = Instant::now();
    for path in transcripts {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("jsonl") => parse_lines(path),
            Some("db") => parse_rows(path),
            _ => {}
        }
    }
    start.elapsed()
}

fn parse_lines(path: &Path) {
    let (mut input, mut line) = (BufReader::with_capacity(128 << 10, File::open(path).unwrap()), Vec::new());
    while input.read_until(b'\n', &mut line).unwrap() > 0 {
        black_box(serde_json::from_slice::<Value>(&line).unwrap());
        line.clear();
    }
}

fn parse_rows(path: &Path) {
    let db = rusqlite::Connection::open(path).unwrap();
    let mut select = db.prepare("SELECT data FROM message UNION ALL SELECT data FROM part").unwrap();
    let mut rows = select.query([]).unwrap();
    while let Some(row) = rows.next().unwrap() {
        black_box(serde_json::from_str::<Value>(row.get_ref(0).unwrap().as_str().unwrap()).unwrap());
    }
}

/// The report, the time, and the peak memory in MiB, which Linux gives while the process lives.
fn import(sandbox: &Sandbox, client: &str) -> (Value, Duration, f64) {
    let start = Instant::now();
    let mut scry = sandbox.scry(&["import", client, "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut peak = 0.0;
    while scry.try_wait().unwrap().is_none() {
        peak = scry_sandbox::peak_memory_kib(scry.id()).map_or(peak, |kib| kib as f64 / 1024.0);
        std::thread::sleep(Duration::from_millis(5));
    }
    let took = start.elapsed();
    (serde_json::from_slice(&scry.wait_with_output().unwrap().stdout).unwrap(), took, peak)
}
