//! What the relay costs, beside a bare byte copy in the same run.
//!
//! `cargo bench --no-default-features --bench relay`. With `-- weight` it measures only size and memory, with
//! `-- rules` only what rules add, and with `SCRY_BENCH_BINARY` another `scry` than this build's.
//! This program is also the server and the copy.

use std::{
    env, fs,
    io::{self, BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, ChildStdin, ChildStdout, Command, ExitCode, Stdio},
    thread,
    time::{Duration, Instant},
};

use scry_sandbox::Sandbox;

struct Case {
    label: &'static str,
    /// Of the request, and of the reply.
    bytes: usize,
    calls_per_turn: usize,
    limit: f64,
}

const CASES: [Case; 3] = [
    Case { label: "200 B", bytes: 200, calls_per_turn: 50, limit: 1.2 },
    Case { label: "16 KB", bytes: 16_000, calls_per_turn: 10, limit: 2.0 },
    Case { label: "1 MB", bytes: 1_000_000, calls_per_turn: 1, limit: 2.0 },
];
/// Which cores the processes land on changes a round trip severalfold, so all are started several
/// times, and the table shows the start with the median ratio.
const STARTS: usize = 15;
const TURNS: usize = 30;
const MEMORY_LIMIT_KIB: u64 = 8 << 10;
const BURST: usize = 100_000;
const SIZE_LIMIT_MB: f64 = 35.0;
const RELAYS: usize = 40;
const PSS_LIMIT_MB: f64 = 2.0;
const RULES_LIMIT_US: f64 = 100.0;
/// Each call is held against all of them, and none changes it.
const RULES: [&[&str]; 6] = [
    &["--tool", "other", "--hide"],
    &["--tool", "echo", "--note", "Says it back."],
    &["--hint", "Try again."],
    &["--cap", "2000"],
    &["--when", "arg.text:absent", "--fail", "Planned."],
    &["--keep-alive"],
];

fn main() -> io::Result<ExitCode> {
    match env::args().nth(1).as_deref() {
        Some("server") => serve()?,
        Some("copy") => copy()?,
        // `cargo test --all-targets` passes no `--bench`, and a debug build's times mean nothing.
        _ if env::args().any(|arg| arg == "--bench") => return Ok(ExitCode::from(u8::from(!report()?))),
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn scry() -> PathBuf {
    let other = env::var_os("SCRY_BENCH_BINARY").and_then(|path| std::path::absolute(path).ok());
    other.unwrap_or(env!("CARGO_BIN_EXE_scry").into())
}

/// Prints the tables, and says whether every target was met.
fn report() -> io::Result<bool> {
    let (mut met, is_only) = (true, |part| env::args().any(|arg| arg == part));
    let mut verdict = |holds: bool| {
        met &= holds;
        if holds { "" } else { " (missed)" }
    };
    if !is_only("weight") {
        println!("| Small call | No rules | With rules | Added | Target |\n|---|--:|--:|--:|--:|");
        for (label, rules) in [("Keep-alive", &RULES[5..]), ("Six rules", &RULES[..])] {
            let mut starts = (0..STARTS).map(|_| with_and_without(rules)).collect::<io::Result<Vec<_>>>()?;
            starts.sort_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
            let [without, with] = starts[STARTS / 2];
            let (added, verdict) = (with - without, verdict(with - without < RULES_LIMIT_US));
            println!(
                "| {label} | {without:.1} µs | {with:.1} µs | {added:.1} µs{verdict} | {RULES_LIMIT_US} µs |"
            );
        }
        println!();
    }
    if is_only("rules") {
        return Ok(met);
    }
    println!("| Weight | Measured | Target |\n|---|--:|--:|");
    let size = fs::metadata(scry())?.len() as f64 / 1e6;
    println!("| The `scry` program | {size:.1} MB{} | {SIZE_LIMIT_MB} MB |", verdict(size <= SIZE_LIMIT_MB));
    if cfg!(target_os = "linux") {
        let pss = pss_of_a_relay_mb()?;
        println!(
            "| A relay and its watchdog, PSS, with {RELAYS} running | {pss:.2} MB{} | {PSS_LIMIT_MB} MB |",
            verdict(pss <= PSS_LIMIT_MB)
        );
    }
    if is_only("weight") {
        return Ok(met);
    }
    println!(
        "\n| Message | Direct | Bare copy | Scry | Scry / copy | Target | Range over {STARTS} starts | Peak memory |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for case in CASES {
        let mut starts = (0..STARTS).map(|_| round_trips(&case)).collect::<io::Result<Vec<_>>>()?;
        starts.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        let peak = starts.iter().filter_map(|start| start.peak_kib).max();
        let [lowest, middle, highest] = [0, STARTS / 2, STARTS - 1].map(|rank| &starts[rank]);
        let Medians { direct, copy, scry, .. } = middle;
        println!(
            "| {} | {direct:.1} µs | {copy:.1} µs | {scry:.1} µs | {:.2}×{} | {}× | {:.2} to {:.2} | {}{} |",
            case.label,
            middle.ratio(),
            verdict(middle.ratio() <= case.limit),
            case.limit,
            lowest.ratio(),
            highest.ratio(),
            mebibytes(peak),
            verdict(peak < Some(MEMORY_LIMIT_KIB)),
        );
    }
    println!(
        "\n| Load | Time through the relay | Calls stored with their reply | Peak memory |\n|---|--:|--:|--:|"
    );
    for (label, calls, bytes) in [("Burst of 100,000 calls", BURST, 200), ("100 MiB each way", 1, 100 << 20)]
    {
        let (time, stored, peak) = burst(calls, bytes)?;
        let (complete, lean) = (verdict(stored == calls), verdict(peak < Some(MEMORY_LIMIT_KIB)));
        println!(
            "| {label} | {} ms | {stored} of {calls}{complete} | {}{lean} |",
            time.as_millis(),
            mebibytes(peak)
        );
    }
    Ok(met)
}

/// The mean over relays that have each passed a few calls and had them indexed.
fn pss_of_a_relay_mb() -> io::Result<f64> {
    let (sandbox, text) = (Sandbox::new(scry()), filler(CASES[1].bytes));
    let mut clients = (0..RELAYS).map(|_| Client::through_scry(&sandbox)).collect::<io::Result<Vec<_>>>()?;
    for client in &mut clients {
        (0..3).try_for_each(|id| client.call(&request(id, &text)).map(drop))?;
    }
    // By then each has sealed its segment and started an indexer, which would share the program's pages.
    thread::sleep(Duration::from_secs(2));
    let relays: Vec<_> = clients.iter().map(|client| u64::from(client.child.id())).collect();
    let mut watchdogs = Vec::new();
    scry_sandbox::wait_until("the indexers end", || {
        watchdogs = scry_children(&relays);
        watchdogs.len() == RELAYS
    });
    let pss = relays.iter().chain(&watchdogs).map(|pid| process_fact(*pid, "smaps_rollup", "Pss:"));
    let kib: u64 = pss.sum::<Option<_>>().expect("every relay and watchdog runs");
    clients.into_iter().try_for_each(Client::finish)?;
    assert_eq!(stored_calls(&sandbox), 3 * RELAYS);
    Ok((kib << 10) as f64 / 1e6 / RELAYS as f64)
}

/// The children of `parents` that are not servers.
fn scry_children(parents: &[u64]) -> Vec<u64> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|pid| process_fact(*pid, "status", "PPid:").is_some_and(|parent| parents.contains(&parent)))
        .filter(|pid| fs::read_link(format!("/proc/{pid}/exe")).ok() != env::current_exe().ok())
        .collect()
}

fn process_fact(pid: u64, file: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

/// One start's median round trips, in microseconds.
struct Medians {
    direct: f64,
    copy: f64,
    scry: f64,
    peak_kib: Option<u64>,
}

impl Medians {
    fn ratio(&self) -> f64 {
        self.scry / self.copy
    }
}

/// A direct connection, the copy and Scry take turns.
fn round_trips(case: &Case) -> io::Result<Medians> {
    let (sandbox, this) = (Sandbox::new(scry()), env::current_exe()?);
    let mut clients = [
        Client::start(sandbox.command(&this).arg("server"))?,
        Client::start(sandbox.command(&this).arg("copy"))?,
        Client::through_scry(&sandbox)?,
    ];
    let [direct, copy, scry] = take_turns(&mut clients, case)?;
    let peak_kib = clients[2].peak_kib();
    clients.into_iter().try_for_each(Client::finish)?;
    // Shows that recording was on, and leaves no indexing to run into the next start.
    assert_eq!(stored_calls(&sandbox), (TURNS + 1) * case.calls_per_turn);
    Ok(Medians { direct, copy, scry, peak_kib })
}

/// The median round trips of a relay with no rules and of one with `rules`.
fn with_and_without(rules: &[&[&str]]) -> io::Result<[f64; 2]> {
    let sandboxes = [Sandbox::new(scry()), Sandbox::new(scry())];
    for rule in rules {
        sandboxes[1].stdout(&[&["rules", "add", "--server", "bench"], *rule].concat());
    }
    let mut clients = [Client::through_scry(&sandboxes[0])?, Client::through_scry(&sandboxes[1])?];
    let medians = take_turns(&mut clients, &CASES[0])?;
    // It fails unless the relay has taken up the rules.
    sandboxes[1].stdout(&["restart", "bench"]);
    clients.into_iter().try_for_each(Client::finish)?;
    for sandbox in &sandboxes {
        assert_eq!(stored_calls(sandbox), (TURNS + 1) * CASES[0].calls_per_turn);
    }
    Ok(medians)
}

/// Each client's median round trip.
fn take_turns<const N: usize>(clients: &mut [Client; N], case: &Case) -> io::Result<[f64; N]> {
    let (mut times, text) = ([const { Vec::new() }; N], filler(case.bytes));
    for turn in 0..=TURNS {
        for side in (0..N).map(|side| (side + turn) % N) {
            for call in 0..case.calls_per_turn {
                let time = clients[side].call(&request(turn * case.calls_per_turn + call, &text))?;
                // The first turn warms up.
                times[side].extend((turn > 0).then_some(time));
            }
        }
    }
    Ok(times.map(median_us))
}

/// Sends every request without waiting for a reply.
fn burst(calls: usize, bytes: usize) -> io::Result<(Duration, usize, Option<u64>)> {
    let sandbox = Sandbox::new(scry());
    let mut client = Client::through_scry(&sandbox)?;
    let text = filler(bytes);
    let requests: Vec<_> = (0..calls).map(|id| request(id, &text)).collect();
    let start = Instant::now();
    thread::scope(|scope| {
        scope.spawn(|| requests.iter().try_for_each(|request| client.stdin.write_all(request)));
        (0..calls).try_for_each(|_| client.stdout.skip_until(b'\n').map(|read| assert!(read > 0)))
    })?;
    let (time, peak) = (start.elapsed(), client.peak_kib());
    client.finish()?;
    Ok((time, stored_calls(&sandbox), peak))
}

fn stored_calls(sandbox: &Sandbox) -> usize {
    let calls = sandbox.json(&["calls", "--limit", "0"]);
    calls.as_array().into_iter().flatten().filter(|call| call["status"] == "ok").count()
}

struct Client {
    child: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
}

impl Client {
    fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Self { child, stdin, stdout: BufReader::with_capacity(64 << 10, stdout) })
    }

    fn through_scry(sandbox: &Sandbox) -> io::Result<Self> {
        Self::start(sandbox.scry(&["relay", "--name", "bench", "--"]).arg(env::current_exe()?).arg("server"))
    }

    fn call(&mut self, request: &[u8]) -> io::Result<Duration> {
        let start = Instant::now();
        self.stdin.write_all(request)?;
        let read = self.stdout.skip_until(b'\n')?;
        let time = start.elapsed();
        assert_eq!(read, request.len());
        Ok(time)
    }

    fn peak_kib(&self) -> Option<u64> {
        scry_sandbox::peak_memory_kib(self.child.id())
    }

    fn finish(mut self) -> io::Result<()> {
        drop(self.stdin);
        self.child.wait().map(|status| assert!(status.success()))
    }
}

const REQUEST: [&str; 2] =
    [r#","method":"tools/call","params":{"name":"echo","arguments":{"text":""#, "\"}}}\n"];
/// Padded to the request's length, so that the server can answer in place.
const REPLY: [&str; 2] =
    [r#","result":{"isError":false,"content":[{"type":"text",       "text":""#, "\"}]}}\n"];

fn request(id: usize, text: &str) -> Vec<u8> {
    format!("{{\"jsonrpc\":\"2.0\",\"id\":{id:<6}{}{text}{}", REQUEST[0], REQUEST[1]).into_bytes()
}

/// The text that makes a request `bytes` long.
fn filler(bytes: usize) -> String {
    let len = bytes - request(0, "").len();
    let mut text = "the quick brown fox jumps over the lazy dog ".repeat(len / 44 + 1);
    text.truncate(len);
    text
}

/// Does as little as a server can, so that nothing hides the relay's cost.
fn serve() -> io::Result<()> {
    let (mut stdin, mut stdout) = (BufReader::with_capacity(64 << 10, io::stdin()), raw_stdout()?);
    let body = request(0, "").len() - REQUEST.concat().len();
    let mut line = Vec::new();
    while stdin.read_until(b'\n', &mut line)? > 0 {
        let end = line.len() - REPLY[1].len();
        line[body..][..REPLY[0].len()].copy_from_slice(REPLY[0].as_bytes());
        line[end..].copy_from_slice(REPLY[1].as_bytes());
        stdout.write_all(&line)?;
        line.clear();
    }
    Ok(())
}

/// The baseline: a thread each way that reads up to 64 KiB and writes it, and nothing else.
fn copy() -> io::Result<()> {
    fn pass(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match from.read(&mut buffer)? {
                0 => return Ok(()),
                read => to.write_all(&buffer[..read])?,
            }
        }
    }
    let Client { mut child, stdin, stdout } = Client::start(Command::new(env::current_exe()?).arg("server"))?;
    thread::spawn(|| pass(io::stdin().lock(), stdin));
    pass(stdout.into_inner(), raw_stdout()?)?;
    child.wait().map(drop)
}

/// Without the line buffering, which would scan every byte.
fn raw_stdout() -> io::Result<fs::File> {
    #[cfg(unix)]
    let owned = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let owned = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    owned.map(Into::into)
}

fn median_us(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64() * 1e6
}

fn mebibytes(kib: Option<u64>) -> String {
    kib.map_or("unknown".into(), |kib| format!("{:.1} MiB", kib as f64 / 1024.0))
}
