//! `traces.db` is damaged, and whoever meets the damage has it repaired.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::fs::FileExt,
    process::Stdio,
};

use fastrand::Rng;
use scry_home::DataDir;
use scry_journal::{Header, Stream, Writer};
use scry_sandbox::Sandbox;

use crate::{sandbox, stderr, traffic::*};

const PAGE: usize = 4096;

fn garble(sandbox: &Sandbox, page: u32, random: &mut Rng) {
    let mut noise = [0; PAGE];
    random.fill(&mut noise);
    // No page of a table begins like this.
    noise[0] = 0xff;
    let file = fs::File::options().write(true).open(sandbox.data.join("traces.db")).unwrap();
    file.write_all_at(&noise, u64::from(page - 1) * PAGE as u64).unwrap();
}

#[test]
fn a_bad_page_fails_one_command_at_most_and_recording_goes_on() {
    let (original, mut random) = (sandbox(), Rng::with_seed(8));
    let _held = hold_background_indexing(&original);
    record(&original, "early", 0..300);
    original.stdout(&["index"]);
    let db = rusqlite::Connection::open(original.data.join("traces.db")).unwrap();
    let mut leaves =
        db.prepare("SELECT pageno FROM dbstat WHERE name = ? AND pagetype = 'leaf' ORDER BY path").unwrap();

    // The indexer meets some of these. Only a reader gets to an old page of the calls or the frames.
    for table in ["sqlite_schema", "connections", "retention", "calls", "frames"] {
        let pages: Vec<u32> =
            leaves.query_map([table], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
        let sandbox = sandbox();
        let _held = hold_background_indexing(&sandbox);
        fs::copy(original.data.join("traces.db"), sandbox.data.join("traces.db")).unwrap();
        garble(&sandbox, pages[random.usize(..pages.len().div_ceil(2))], &mut random);

        let first = stderr(&sandbox.run(&["export", "--format", "jsonl"]));
        assert!(first.contains("corrupt"), "{table}: {first}");
        record(&sandbox, "late", 0..5);
        let second = sandbox.run(&["export", "--format", "jsonl"]);
        assert!(second.status.success(), "{table}: {}", stderr(&second));
        assert!(stderr(&second).contains("traces.db.corrupt-"), "{table}: {}", stderr(&second));
        let stored = stored(&sandbox, "");
        assert!(stored["early"].len() >= if table == "calls" { 260 } else { 300 }, "{table}");
        assert_eq!((stored["late"].len(), set_aside(&sandbox)), (5, 1), "{table}");
    }
}

#[test]
fn a_follower_goes_on_in_the_repaired_database() {
    let sandbox = sandbox();
    let _held = hold_background_indexing(&sandbox);
    record(&sandbox, "early", 0..3);
    let mut follow = sandbox.scry(&["calls", "--follow", "--json"]);
    let mut follow = follow.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(follow.stdout.take().unwrap()).lines();
    let (sender, printed) = std::sync::mpsc::channel();
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let sees = |server: &str| {
        scry_sandbox::wait_until(server, || printed.try_recv().is_ok_and(|line| line.contains(server)))
    };
    sees("early");

    let indexing = scry_home::files::lock(&DataDir::at(&sandbox.data).lock_file("index")).unwrap();
    let db = rusqlite::Connection::open(sandbox.data.join("traces.db")).unwrap();
    db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).unwrap();
    drop(db);
    garble(&sandbox, 1, &mut Rng::with_seed(8));
    drop(indexing);
    record(&sandbox, "late", 0..1);
    sees("late");
    follow.kill().unwrap();
    follow.wait().unwrap();
    assert_eq!((stored(&sandbox, ""), set_aside(&sandbox)), (calls_of([("early", 0..3), ("late", 0..1)]), 1));
}

#[test]
fn a_running_relay_goes_on_and_the_rest_of_a_line_from_before_is_dropped() {
    let sandbox = sandbox();
    let mut writer = Writer::create(&DataDir::at(&sandbox.data), Header::new("shop")).unwrap();
    let say = |writer: &mut Writer, stream, text: &str| {
        writer.append_data(writer.now(), stream, text.as_bytes()).unwrap()
    };
    say(&mut writer, Stream::Server, r#"{"jsonrpc":"2.0","id":7,"result":{"password":"#);
    writer.seal().unwrap();
    say(&mut writer, Stream::Server, "\"hunter2\"}}\n");
    sandbox.stdout(&["index"]);
    assert_eq!(segments(&sandbox).len(), 1);

    fs::write(sandbox.data.join("traces.db"), "not a database ".repeat(500)).unwrap();
    say(&mut writer, Stream::Client, &format!("{}\n", numbered(0)));
    say(&mut writer, Stream::Server, "{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{}}\n");
    drop(writer);
    assert_eq!(stored(&sandbox, "status:ok"), calls_of([("shop", 0..1)]));
    assert!(!sandbox.stored_text().contains("hunter2"));
}

#[test]
fn a_garbled_checkpoint_holds_up_no_other_connection() {
    let sandbox = sandbox();
    let writer = Writer::create(&DataDir::at(&sandbox.data), Header::new("garbled")).unwrap();
    sandbox.stdout(&["index"]);
    let db = rusqlite::Connection::open(sandbox.data.join("traces.db")).unwrap();
    assert_eq!(db.execute("UPDATE checkpoints SET state = '{\"nex' || x'00'", []), Ok(1));
    drop(writer);
    fs::remove_dir_all(sandbox.data.join("journal")).unwrap();

    record(&sandbox, "late", 0..5);
    assert_eq!(stored(&sandbox, ""), calls_of([("late", 0..5)]));
    assert_eq!(stored(&sandbox, "status:ok").len(), 1);
}
