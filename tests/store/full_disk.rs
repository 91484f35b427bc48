//! The indexer or a deletion runs out of room. A limit on the size of files stands in for the disk, since it needs no root.

use std::{fs, os::unix::process::CommandExt, process::Output};

use fastrand::Rng;
use scry_sandbox::Sandbox;

use crate::{sandbox, stderr, traffic::*};

fn with_room(sandbox: &Sandbox, bytes: u64, args: &[&str]) -> Output {
    let (mut scry, limit) = (sandbox.scry(args), libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
    // SAFETY: both calls are safe between fork and exec, and the pointer is to a live value.
    unsafe {
        scry.pre_exec(move || {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            Ok(())
        });
    }
    scry.output().unwrap()
}

#[test]
fn wherever_the_room_ends_the_journal_waits_and_each_call_lands_once() {
    let (sandbox, mut random) = (sandbox(), Rng::with_seed(8));
    let _held = hold_background_indexing(&sandbox);
    let runs = [("a", 0..40), ("b", 0..200), ("c", 0..600)];
    runs.iter().for_each(|(name, numbers)| record(&sandbox, name, numbers.clone()));

    let mut room = 0;
    while let output = with_room(&sandbox, room, &["index"])
        && !output.status.success()
    {
        assert_eq!(output.status.code(), Some(2), "{}", stderr(&output));
        assert!(
            stderr(&output).contains("traces.db") && stderr(&output).contains("disk"),
            "{}",
            stderr(&output)
        );
        room += random.u64(1..30_000 + room / 4);
    }
    assert!(room > 200_000, "the limit had no effect");
    assert_eq!(stored(&sandbox, "status:ok"), calls_of(runs));
    assert_eq!(stderr(&sandbox.run(&["calls", "--limit", "0"])), "");
    assert_sound(&sandbox);
}

#[test]
fn earlier_calls_can_be_read_meanwhile() {
    let sandbox = sandbox();
    let _held = hold_background_indexing(&sandbox);
    record(&sandbox, "early", 0..3);
    sandbox.stdout(&["index"]);
    record(&sandbox, "late", 0..200);

    let without_any = stderr(&with_room(&sandbox, 1000, &["calls"]));
    assert!(without_any.contains("its disk has no room left"), "{without_any}");
    let meanwhile = with_room(&sandbox, 40_000, &["calls", "--json"]);
    let calls = serde_json::from_slice(&meanwhile.stdout).unwrap();
    assert_eq!(crate::column(&calls, "server"), serde_json::json!(vec!["early"; 3]));
    assert!(stderr(&meanwhile).contains("waits on disk"), "{}", stderr(&meanwhile));
    assert_eq!(stored(&sandbox, "status:ok"), calls_of([("early", 0..3), ("late", 0..200)]));
}

#[test]
fn a_deletion_needs_no_file_to_grow_past_the_size_of_the_database() {
    let sandbox = sandbox();
    let _held = hold_background_indexing(&sandbox);
    [("a", 0..1500), ("b", 0..200), ("c", 0..100)]
        .into_iter()
        .for_each(|(name, numbers)| record(&sandbox, name, numbers));
    sandbox.stdout(&["index"]);
    let size = || fs::metadata(sandbox.data.join("traces.db")).unwrap().len();
    for (args, left) in [(&["delete", "--server", "a", "--yes"][..], 2), (&["delete", "--all", "--yes"], 0)] {
        let before = size();
        let output = with_room(&sandbox, before, args);
        assert!(output.status.success() && size() < before, "{}", stderr(&output));
        assert_eq!(stored(&sandbox, "w9").len(), left);
    }
    assert_sound(&sandbox);
}
