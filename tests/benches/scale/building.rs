//! Indexing journals in a process of its own, whose time and memory are then the indexer's alone.

use std::{env, fs, path::Path, process::Command, time::Instant};

use scry_home::DataDir;
use scry_ingest::Writer;
use serde::{Deserialize, Serialize};

use crate::traffic::Traffic;

pub const INDEX_FLAG: &str = "--index";
/// How many calls wait in journals before they are indexed.
const BACKLOG: u64 = 20_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Built {
    pub dir: std::path::PathBuf,
    pub calls: u64,
    pub raw_bytes: u64,
    pub peak_mib: f64,
    seconds: f64,
}

impl Built {
    pub fn data(&self) -> DataDir {
        DataDir::at(&self.dir)
    }

    pub fn micros_a_call(&self) -> f64 {
        self.seconds * 1e6 / self.calls as f64
    }

    pub fn size_ratio(&self) -> f64 {
        fs::metadata(self.data().traces_db()).unwrap().len() as f64 / self.raw_bytes as f64
    }

    fn index(&mut self) {
        let start = Instant::now();
        let child =
            Command::new(env::current_exe().unwrap()).arg(INDEX_FLAG).arg(&self.dir).output().unwrap();
        assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stderr));
        let (calls, peak_kib): (u64, f64) = serde_json::from_slice(&child.stdout).unwrap();
        self.seconds += start.elapsed().as_secs_f64();
        self.calls += calls;
        self.peak_mib = self.peak_mib.max(peak_kib / 1024.0);
    }
}

pub fn index_and_report(data: &DataDir) {
    let calls = Writer::open(data).unwrap().index().unwrap().calls;
    println!("[{calls}, {}]", scry_sandbox::peak_memory_kib(std::process::id()).unwrap_or(0));
}

pub fn year(root: &Path, calls: u64) -> Built {
    let note = root.join(format!("{calls}.json"));
    if let Ok(kept) = fs::read(&note) {
        return serde_json::from_slice(&kept).unwrap();
    }
    let mut built = Built { dir: root.join(calls.to_string()), ..Built::default() };
    let mut traffic = Traffic::new(built.data(), calls);
    while built.calls < calls {
        traffic.record_sessions(BACKLOG.min(calls - built.calls));
        built.index();
        eprint!("\rIndexed {} of {calls} calls", built.calls);
    }
    eprintln!();
    assert_eq!(built.calls, calls);
    built.raw_bytes = traffic.bytes;
    fs::write(note, serde_json::to_vec(&built).unwrap()).unwrap();
    built
}
