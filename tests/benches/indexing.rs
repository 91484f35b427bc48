//! What indexing costs: for one lone call through a relay, for a backlog of small calls, and to prune those. And the
//! memory that listing them takes.
//!
//! `SCRY_BENCH_BINARY` names another `scry` than this build's. This program is also the server. It needs Linux.

#[allow(dead_code)]
#[path = "scale/text.rs"]
mod text;

use std::{
    env,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    process::{ExitCode, Stdio},
    thread::sleep,
    time::{Duration, Instant, SystemTime},
};

use scry_home::DataDir;
use scry_journal::{Header, Moment, Stream, Writer, wall_us};
use scry_sandbox::{Sandbox, wait_until};
use serde_json::{Value, json};

const SERVE_FLAG: &str = "--serve";
const LONE_CALLS: u32 = 20;
const OLD_TRANSCRIPTS: u32 = 20_000;
const SMALL_CALLS: u32 = 200_000;
const DAY_US: i64 = 86_400_000_000;

fn main() -> ExitCode {
    if env::args().any(|word| word == SERVE_FLAG) {
        for line in io::stdin().lines() {
            answer(&serde_json::from_str(&line.unwrap()).unwrap()).inspect(|reply| println!("{reply}"));
        }
        return ExitCode::SUCCESS;
    }
    let other = env::var_os("SCRY_BENCH_BINARY").and_then(|path| std::path::absolute(path).ok());
    let scry = other.unwrap_or_else(|| env!("CARGO_BIN_EXE_scry").into());
    let ((alone_ms, kib, _), (with_history_ms, _, turns_mib)) =
        (lone_call(&scry, 0), lone_call(&scry, OLD_TRANSCRIPTS));
    let (indexing, pruning, calls_mib) = small_calls(&scry);
    println!("| Measure | Result | Aim |\n|---|--:|--:|");
    println!("| Background CPU for one lone call | {alone_ms:.1} ms | 10 ms |");
    println!("| The same with {OLD_TRANSCRIPTS} old transcripts | {with_history_ms:.1} ms | 10 ms |");
    println!("| Written for one lone call | {kib:.0} KiB | 32 KiB |");
    println!("| Small calls indexed in a second | {:.0} | 25,000 |", 1e6 / indexing.wall_us);
    println!("| CPU to index one | {:.0} µs | |", indexing.cpu_us);
    println!("| CPU to prune one | {:.0} µs | Less |", pruning.cpu_us);
    let listings = [("calls", SMALL_CALLS, calls_mib), ("turns", OLD_TRANSCRIPTS, turns_mib)];
    for (command, count, [half, all]) in listings {
        println!(
            "| Memory of `{command} --json`, for {count} over half as many | {all:.1} / {half:.1} MiB | Flat |"
        );
    }
    let is_flat = listings.iter().all(|(.., [half, all])| *all < 1.2 * half);
    // Only the ratios do not depend on the machine.
    ExitCode::from(u8::from(
        !is_flat || with_history_ms > 1.5 * alone_ms || pruning.cpu_us >= indexing.cpu_us,
    ))
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"method": method, "params": params, "jsonrpc": "2.0", "id": id})
}

fn answer(request: &Value) -> Option<Value> {
    let schema = json!({"type": "object", "properties": {"message": {"type": "string"}}});
    let result = match request["method"].as_str()? {
        "initialize" => greeting("serverInfo"),
        "tools/list" => json!({"tools": [{"name": "echo", "description": "Echoes", "inputSchema": schema}]}),
        _ => json!({"content": [{"type": "text", "text": request["params"]["arguments"]["message"]}]}),
    };
    Some(json!({"result": result, "jsonrpc": "2.0", "id": request.get("id")?}))
}

fn greeting(side: &str) -> Value {
    json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, side: {"name": "echo", "version": "1"}})
}

/// The mean CPU time in ms, the KiB that the relay and its indexer write, and the memory of listing turns.
fn lone_call(scry: &Path, transcripts: u32) -> (f64, f64, [f64; 2]) {
    let sandbox = Sandbox::new(scry);
    if transcripts > 0 {
        write_transcripts(&sandbox.home.join(".claude/projects"), transcripts);
        sandbox.stdout(&["import", "claude-code"]);
    }
    let mut relay = sandbox.scry(&["relay", "--name", "echo", "--"]);
    relay.arg(env::current_exe().unwrap()).arg(SERVE_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut relay = relay.spawn().unwrap();
    let (mut input, mut output) = (relay.stdin.take().unwrap(), BufReader::new(relay.stdout.take().unwrap()));
    let (pid, mut send) = (relay.id(), |message: Value| {
        input.write_all(format!("{message}\n").as_bytes()).unwrap();
        if message.get("id").is_some() {
            output.read_line(&mut String::new()).unwrap();
        }
    });
    send(request(0, "initialize", greeting("clientInfo")));
    send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    send(request(1, "tools/list", json!({})));
    let mut call = |id: u32| {
        let (faults, meta) =
            (stat(pid)[CHILD_FAULTS], json!({"claudecode/toolUseId": format!("toolu_{id}")}));
        let arguments = json!({"message": format!("hello from call {id}")});
        send(request(id, "tools/call", json!({"name": "echo", "arguments": arguments, "_meta": meta})));
        wait_until("the relay's indexer has ended", || stat(pid)[CHILD_FAULTS] > faults);
    };
    // The first creates the database, and any earlier indexer has ended before the next.
    call(2);
    sleep(Duration::from_secs(3));
    call(3);
    let before = (children_cpu_us(pid), written_bytes(pid));
    (0..LONE_CALLS).for_each(|index| call(4 + index));
    let (cpu_us, bytes) = (children_cpu_us(pid) - before.0, written_bytes(pid) - before.1);
    drop(input);
    relay.wait().unwrap();
    (
        cpu_us / 1000.0 / f64::from(LONE_CALLS),
        bytes / 1024.0 / f64::from(LONE_CALLS),
        listing_mib(&sandbox, "turns", transcripts),
    )
}

fn write_transcripts(projects: &Path, count: u32) {
    let last_week = SystemTime::now() - Duration::from_secs(7 * 86_400);
    for session in 0..count {
        let folder = projects.join(format!("project-{}", session % 50));
        fs::create_dir_all(&folder).unwrap();
        let line = json!({
            "type": "user", "uuid": session.to_string(), "sessionId": session.to_string(),
            "timestamp": chrono::DateTime::<chrono::Utc>::from(last_week), "message": {"role": "user", "content": "Hello"},
        });
        let mut file = File::create(folder.join(format!("{session}.jsonl"))).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).and_then(|()| file.set_modified(last_week)).unwrap();
    }
}

struct PerCall {
    wall_us: f64,
    cpu_us: f64,
}

/// Indexes calls of about 200 bytes each way from four servers, and then prunes the older half.
fn small_calls(scry: &Path) -> (PerCall, PerCall, [f64; 2]) {
    let (sandbox, corpus, mut random) =
        (Sandbox::new(scry), text::Corpus::read(), fastrand::Rng::with_seed(1));
    for (server, days_ago) in [3, 3, 1, 1].into_iter().enumerate() {
        let started_at = wall_us() - days_ago * DAY_US;
        let header = Header { started_at, ..Header::new(format!("server-{server}")) };
        let mut journal = Writer::create(&DataDir::at(&sandbox.data), header).unwrap();
        for id in 0..SMALL_CALLS / 4 {
            let message = format!("{} {id}", corpus.words(&mut random, 12));
            let call = request(id, "tools/call", json!({"name": "echo", "arguments": {"message": message}}));
            for (stream, message, ms) in
                [(Stream::Client, &call, 2 * id), (Stream::Server, &answer(&call).unwrap(), 2 * id + 1)]
            {
                let at =
                    Moment { wall_us: started_at + i64::from(ms) * 1000, mono_ns: u64::from(ms) * 1_000_000 };
                journal.append_data(at, stream, format!("{message}\n").as_bytes()).unwrap();
            }
        }
    }
    let measure = |args: &[&str], calls: u32| {
        let (start, cpu_us) = (Instant::now(), children_cpu_us(std::process::id()));
        assert_eq!(sandbox.json(args)["calls"], calls);
        PerCall {
            wall_us: start.elapsed().as_secs_f64() * 1e6 / f64::from(calls),
            cpu_us: (children_cpu_us(std::process::id()) - cpu_us) / f64::from(calls),
        }
    };
    let (indexing, listing) = (measure(&["index"], SMALL_CALLS), listing_mib(&sandbox, "calls", SMALL_CALLS));
    (indexing, measure(&["prune", "--older-than", "2d"], SMALL_CALLS / 2), listing)
}

/// The peak for half of them, and for all. The pipe holds the program back, so it is still there to be asked.
fn listing_mib(sandbox: &Sandbox, command: &str, count: u32) -> [f64; 2] {
    [count / 2, 0].map(|limit| {
        let mut lister = sandbox.scry(&[command, "--json", "--limit", &limit.to_string()]);
        let mut lister = lister.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut output, mut chunk, mut kib) = (lister.stdout.take().unwrap(), [0; 32 << 10], 0);
        while output.read(&mut chunk).unwrap() > 0 {
            kib = scry_sandbox::peak_memory_kib(lister.id()).unwrap_or(kib);
        }
        assert!(lister.wait().unwrap().success());
        kib as f64 / 1024.0
    })
}

// Places in `stat`. Each is a sum over the children that have ended.
const CHILD_FAULTS: usize = 8;
const CHILD_USER_TICKS: usize = 13;
const CHILD_SYSTEM_TICKS: usize = 14;
const TICK_US: f64 = 10_000.0;

/// The fields after the program's name.
fn stat(pid: u32) -> Vec<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    text.rsplit_once(") ").unwrap().1.split(' ').map(|field| field.parse().unwrap_or(0.0)).collect()
}

fn children_cpu_us(pid: u32) -> f64 {
    let stat = stat(pid);
    (stat[CHILD_USER_TICKS] + stat[CHILD_SYSTEM_TICKS]) * TICK_US
}

/// Those handed to the system. What it counts for the disk depends on the size of its cache's pages.
fn written_bytes(pid: u32) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/io")).unwrap();
    text.lines().find_map(|line| line.strip_prefix("wchar: ")).unwrap().parse().unwrap()
}
