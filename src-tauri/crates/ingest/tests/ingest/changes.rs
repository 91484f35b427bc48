use std::{collections::BTreeSet, fs, time::Duration};

use scry_ingest::{Changed, Changes};
use scry_recorder::Store;

/// Only ends a test that hangs.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

#[test]
fn what_is_written_in_a_new_folder_after_its_report_is_reported_too() {
    let store = Store::new();
    let scratch = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(scratch.path()).unwrap();
    let (projects, prepared) = (root.join("projects"), root.join("prepared"));
    fs::create_dir(&projects).unwrap();
    scry_ingest::follow_transcripts(&store.data, &projects).unwrap();
    let mut changes = Changes::watch(&store.data).unwrap();
    // So many folders at once keep the watcher busy for a while after it has reported the first.
    let sessions: Vec<_> = (0..1000).map(|number| format!("session-{number}")).collect();
    for session in &sessions {
        fs::create_dir_all(prepared.join(session)).unwrap();
    }

    let shop = projects.join("shop");
    fs::rename(prepared, &shop).unwrap();
    assert_eq!(changes.wait(PATIENCE).unwrap(), Changed::Paths([shop.clone()].into()));
    let mut unreported: BTreeSet<_> = sessions.iter().map(|name| shop.join(name).join("a.jsonl")).collect();
    let last = projects.join("last.jsonl");
    for file in unreported.iter().chain([&last]) {
        fs::write(file, "").unwrap();
    }

    let mut ended = false;
    while !ended {
        let Changed::Paths(paths) = changes.wait(PATIENCE).unwrap() else { panic!("events were lost") };
        ended = paths.contains(&last);
        unreported.retain(|file| !paths.contains(file));
    }
    assert_eq!(unreported.len(), 0);
}
