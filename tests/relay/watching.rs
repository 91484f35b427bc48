//! Restarts for changed files.

use std::{fs, thread, time::Duration};

use scry_rules::Action;

use crate::{
    mcp::{Session, TOOLS_CHANGED, number},
    rig::Rig,
};

pub fn watching() -> Rig {
    let rig = Rig::new();
    for folder in ["src", ".git", "node_modules/dependency", "__pycache__"] {
        fs::create_dir_all(rig.sandbox.project.join(folder)).unwrap();
    }
    rig.add_rule(None, Action::KeepAlive { watch: vec![rig.sandbox.project.clone()] });
    rig
}

#[test]
fn a_burst_of_saves_is_one_restart_which_lets_a_call_finish() {
    let rig = watching();
    let mut session = Session::open(&rig);
    let (first, slow) = (session.pid(), session.begin("slow"));
    ["src/a.js", "src/b.js", "src/a.js"].into_iter().for_each(|file| rig.touch(file));
    assert_eq!(number(&session.answer(slow)), first);
    assert_eq!(session.next()["method"], TOOLS_CHANGED);
    assert_ne!(session.pid(), first);
    assert_eq!(rig.starts(), 2);

    fs::create_dir_all(rig.sandbox.project.join("src/new/deep")).unwrap();
    rig.touch("src/new/deep/c.py");
    assert_eq!(session.next()["method"], TOOLS_CHANGED);
}

#[test]
fn tools_editors_and_the_server_itself_restart_nothing() {
    let rig = watching();
    rig.touch("writes");
    let mut session = Session::open(&rig);
    session.pid();
    rig.touch("src/a.js");
    assert_eq!(session.next()["method"], TOOLS_CHANGED);
    let second = session.pid();

    let files =
        ".git/index node_modules/dependency/a.js __pycache__/a.py src/.a.js.swp src/a.js~ app.log app.db-wal";
    files.split(' ').for_each(|file| rig.touch(file));
    thread::sleep(Duration::from_millis(800));
    assert_eq!((session.pid(), rig.starts()), (second, 2));
}

#[test]
fn what_a_call_writes_restarts_no_connection_and_an_edit_restarts_each() {
    let rig = watching();
    let (mut busy, mut idle) = (Session::open(&rig), Session::open(&rig));
    let pids = (busy.pid(), idle.pid());
    // Clear of the starts, whose writes are told apart anyway.
    thread::sleep(Duration::from_millis(50));
    busy.call("save");
    busy.call("save");
    thread::sleep(Duration::from_millis(1100));
    assert_eq!(rig.starts(), 2);

    fs::write(rig.sandbox.project.join("config.json"), "{}").unwrap();
    assert_eq!([busy.next(), idle.next()].map(|told| told["method"].clone()), [TOOLS_CHANGED; 2]);
    assert!(busy.pid() != pids.0 && idle.pid() != pids.1);
}
