//! Builds a year of 100,000 and of 1,000,000 calls through the indexer, and times what the window asks of them.
//!
//! `-- --keep DIR` builds the data directories in `DIR` and leaves them, or uses those that are there.
//! `-- --calls N` takes that one size.

mod building;
mod questions;
mod text;
mod traffic;

use std::{env, path::PathBuf, process::ExitCode};

use building::Built;
use scry_home::DataDir;

fn main() -> ExitCode {
    let option = |name: &str| env::args().skip_while(|word| word != name).nth(1);
    if let Some(dir) = option(building::INDEX_FLAG) {
        building::index_and_report(&DataDir::at(dir));
        return ExitCode::SUCCESS;
    }
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    // SAFETY: no other thread has started.
    unsafe { env::set_var("HOME", scratch.path()) };
    let root = option("--keep").map_or(scratch.path().to_owned(), PathBuf::from);
    let sizes = option("--calls").map_or(vec![100_000, 1_000_000], |calls| vec![calls.parse().unwrap()]);
    let stores: Vec<Built> = sizes.iter().map(|calls| building::year(&root, *calls)).collect();
    let met = print_indexing(&stores) & questions::print(&stores);
    ExitCode::from(u8::from(!met))
}

/// Says whether the targets that do not depend on the machine's speed are met.
fn print_indexing(stores: &[Built]) -> bool {
    let row = |name: &str, figure: fn(&Built) -> String, target: &str| {
        println!("| {name} | {} | {target} |", stores.iter().map(figure).collect::<Vec<_>>().join(" | "));
    };
    row("Indexing", |store| format!("{} calls", store.calls), "Target");
    println!("|---|{}--:|", "--:|".repeat(stores.len()));
    row("Raw traffic", |store| format!("{} MB", store.raw_bytes / 1_000_000), "");
    row("Time a call", |store| format!("{:.0} µs", store.micros_a_call()), "Linear");
    row("Peak memory", |store| format!("{:.0} MiB", store.peak_mib), "100 MiB");
    row("Database over raw traffic", |store| format!("{:.2}×", store.size_ratio()), "1×");
    println!();
    let is_linear = stores.windows(2).all(|pair| pair[1].micros_a_call() <= 1.5 * pair[0].micros_a_call());
    is_linear && stores.iter().all(|store| store.peak_mib < 100.0 && store.size_ratio() <= 1.0)
}
