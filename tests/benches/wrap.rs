//! The CPU time of each command on a `~/.claude.json` with ten times the projects, over that on the smaller one.
//!
//! `SCRY_BENCH_BINARY` names another `scry` than this build's.

use std::{env, fs, process::ExitCode, time::Duration};

use scry_sandbox::Sandbox;
use serde_json::{Value, json};

/// Ten times as many, with two servers each, still fit a config's limit of 2,000 servers.
const PROJECTS: usize = 99;
const RUNS: usize = 5;
/// Linear is 10×, and less where starting the program counts.
const TARGET: f64 = 12.0;

/// In this order, each leaves the file as the next needs it. A folder without a config is listed as Setup lists it.
const COMMANDS: [(&str, &[&str]); 5] = [
    ("Listing", &["wrap", "--dry-run", "../home/p0"]),
    ("`wrap --dry-run`", &["wrap", "--dry-run", "../home/.claude.json"]),
    ("`wrap`", &["wrap", "../home/.claude.json"]),
    ("`unwrap`", &["unwrap", "../home/.claude.json"]),
    ("`unwrap --all`, deleting built-in servers", &["unwrap", "--all"]),
];

fn main() -> ExitCode {
    let mut worst = 0.0_f64;
    println!(
        "| Command | Layout | {PROJECTS} projects | {} projects | Ratio |\n|---|---|---|---|---|",
        10 * PROJECTS
    );
    for (layout, is_indented) in [("Indented", true), ("One line", false)] {
        let [small, large] = [PROJECTS, 10 * PROJECTS].map(|projects| measure(projects, is_indented));
        for (((name, _), small), large) in COMMANDS.iter().zip(small).zip(large) {
            let ratio = large.div_duration_f64(small);
            println!(
                "| {name} | {layout} | {} ms | {} ms | {ratio:.1}× |",
                small.as_millis(),
                large.as_millis()
            );
            worst = worst.max(ratio);
        }
    }
    println!("\nThe worst ratio is {worst:.1}×, and the target {TARGET}×.");
    ExitCode::from(u8::from(worst > TARGET))
}

/// The least time of each command.
fn measure(projects: usize, is_indented: bool) -> [Duration; COMMANDS.len()] {
    let other = env::var_os("SCRY_BENCH_BINARY").and_then(|path| std::path::absolute(path).ok());
    let sandbox = Sandbox::new(other.unwrap_or(env!("CARGO_BIN_EXE_scry").into()));
    fs::create_dir(sandbox.home.join("p0")).unwrap();
    let record = json!({
        "allowedTools": [],
        "history": vec![json!({ "display": "a prompt ".repeat(20), "pastedContents": {} }); 10],
        "mcpServers": {
            "shop": { "type": "stdio", "command": "npx", "args": ["-y", "shop"], "env": { "REGION": "eu" } },
            "scry-traces": { "command": sandbox.home.join(".local/lib/scry/scry"), "args": ["serve", "traces"] },
        },
    });
    let project = |number| (format!("{}/p{number}", sandbox.home.display()), record.clone());
    let state = json!({ "numStartups": 3, "projects": Value::from_iter((0..projects).map(project)) });
    let text = if is_indented { format!("{state:#}") } else { state.to_string() };

    let mut least = [Duration::MAX; COMMANDS.len()];
    for _ in 0..RUNS {
        fs::write(sandbox.home.join(".claude.json"), &text).unwrap();
        for ((_, args), least) in COMMANDS.iter().zip(&mut least) {
            let before = children_cpu();
            sandbox.stdout(args);
            *least = (children_cpu() - before).min(*least);
        }
        assert!(!fs::read_to_string(sandbox.home.join(".claude.json")).unwrap().contains("scry-traces"));
    }
    least
}

#[cfg(unix)]
fn children_cpu() -> Duration {
    // SAFETY: all zeroes is a valid `rusage`, and the call only fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    time(usage.ru_utime) + time(usage.ru_stime)
}

/// Elsewhere the clock stands in.
#[cfg(not(unix))]
fn children_cpu() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap()
}
