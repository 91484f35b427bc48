//! Imports 1 GB of transcripts, beside only parsing the same lines with serde_json.
//!
//! The transcripts are copies of the recorded runs with fresh ids. Their lines are short and each fifth
//! message is an MCP call that no relay saw, which is more work per byte than real history gives.

use std::{
    fs::{self, File},
    hint::black_box,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{ExitCode, Stdio},
    time::{Duration, Instant},
};

use scry_sandbox::Sandbox;
use serde_json::Value;

const TOTAL_BYTES: usize = 1_000_000_000;
const TURNS_PER_SESSION: usize = 20;
const ID_FIELDS: &[&str] =
    &["uuid", "promptId", "id", "tool_use_id", "toolUseId", "agentId", "parentAgentId"];

fn main() -> ExitCode {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_scry"));
    let projects = sandbox.home.join(".claude/projects");
    generate(&projects);
    let transcripts: Vec<_> =
        files(&projects).into_iter().filter(|path| path.extension().unwrap() == "jsonl").collect();

    let (before, lines) = parse_only(&transcripts);
    let (first, took, peak) = import(&sandbox);
    let parsing = before.min(parse_only(&transcripts).0);
    let (second, again, _) = import(&sandbox);
    assert_eq!(first["linesRead"], lines);
    let (ratio, database) =
        (took.div_duration_f64(parsing), fs::metadata(sandbox.data.join("traces.db")).unwrap().len());

    println!(
        "{} files, {lines} lines, {} turns, {} MCP calls; traces.db is {} MB\n",
        first["files"],
        first["turns"],
        first["mcpCalls"],
        database / 1_000_000
    );
    println!("| Measure | Result | Target |\n|---|---|---|");
    println!("| Import time over parsing time | {ratio:.2}× ({took:.1?} over {parsing:.1?}) | 3× |");
    println!("| Peak memory | {peak:.0} MiB | 100 MiB |");
    println!("| Lines read by a second import | {} (it took {again:.2?}) | 0 |", second["linesRead"]);
    ExitCode::from(u8::from(ratio > 3.0 || peak >= 100.0 || second["linesRead"] != 0))
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn generate(projects: &Path) {
    let fixture =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/claude-code-run/foreground/projects");
    let marked = |text: String| {
        ID_FIELDS
            .iter()
            .fold(text, |text, field| text.replace(&format!("\"{field}\":\""), &format!("\"{field}\":\"§")))
    };
    let originals: Vec<_> =
        files(&fixture).into_iter().map(|path| (marked(fs::read_to_string(&path).unwrap()), path)).collect();
    let mut written = 0;
    for session in 0_u64.. {
        let dir = projects.join(format!("project-{}", session % 30));
        let (agents, mut main) = (dir.join(format!("{session}/subagents")), String::new());
        fs::create_dir_all(&agents).unwrap();
        for turn in 0..TURNS_PER_SESSION as u64 {
            // Scattered like real ids, so that index inserts are not in order.
            let prefix = format!("{:016x}", (session * 100 + turn + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
            for (text, path) in &originals {
                let text = text
                    .replace('§', &prefix)
                    .replace("\"sessionId\":\"", &format!("\"sessionId\":\"{session}-"));
                written += text.len();
                match path.file_name().unwrap().to_str().unwrap().strip_prefix("agent-") {
                    Some(rest) => fs::write(agents.join(format!("agent-{prefix}{rest}")), text).unwrap(),
                    None => main += &text,
                }
            }
        }
        fs::write(dir.join(format!("{session}.jsonl")), main).unwrap();
        if written >= TOTAL_BYTES {
            return;
        }
    }
}

fn parse_only(transcripts: &[PathBuf]) -> (Duration, usize) {
    let (start, mut lines, mut line) = (Instant::now(), 0, Vec::new());
    for path in transcripts {
        let mut input = BufReader::with_capacity(128 << 10, File::open(path).unwrap());
        while input.read_until(b'\n', &mut line).unwrap() > 0 {
            black_box(serde_json::from_slice::<Value>(&line).unwrap());
            line.clear();
            lines += 1;
        }
    }
    (start.elapsed(), lines)
}

/// The report, the time, and the peak memory in MiB, which Linux gives while the process lives.
fn import(sandbox: &Sandbox) -> (Value, Duration, f64) {
    let start = Instant::now();
    let mut scry = sandbox.scry(&["import", "claude-code", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut peak = 0.0;
    while scry.try_wait().unwrap().is_none() {
        peak = scry_sandbox::peak_memory_kib(scry.id()).map_or(peak, |kib| kib as f64 / 1024.0);
        std::thread::sleep(Duration::from_millis(5));
    }
    let took = start.elapsed();
    (serde_json::from_slice(&scry.wait_with_output().unwrap().stdout).unwrap(), took, peak)
}
