//! Which transcripts are read, what their servers are called, and erasing their folders and sessions.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use scry_home::{DataDir, Settings};
use scry_ingest::{
    Hooks, Writer,
    deletion::{self, Deletion},
    index,
    masking::{self, Hidden},
    transcripts::{self, Transcripts},
};
use scry_journal::Header;
use scry_recorder::Store;
use serde_json::json;

/// A config directory that a store follows.
struct Client(tempfile::TempDir);

impl Client {
    fn followed_by(store: &Store) -> Self {
        let dir = tempfile::tempdir().unwrap();
        fs::create_dir(dir.path().join("projects")).unwrap();
        transcripts::follow(&store.data, transcripts::CLIENTS[0], dir.path()).unwrap();
        Self(dir)
    }

    fn file(&self, folder: &str, name: &str) -> PathBuf {
        self.0.path().join(format!("projects/{}/{name}.jsonl", folder.replace('/', "-")))
    }

    /// Appends one use of a tool to a session's file, or to that of `name` = `session/subagents/agent-id`.
    fn use_tool(&self, folder: &str, name: &str, tool: &str) {
        let (path, id, session) =
            (self.file(folder, name), fastrand::u64(..).to_string(), name.split('/').next());
        let line = json!({
            "type": "assistant", "uuid": id, "sessionId": session, "cwd": folder, "timestamp": chrono::Utc::now(),
            "message": {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": tool, "input": {}}]},
        });
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        writeln!(File::options().create(true).append(true).open(path).unwrap(), "{line}").unwrap();
    }
}

fn date_back(path: &Path, days: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
}

#[test]
#[cfg(unix)]
fn a_relays_indexer_reads_what_is_new_or_in_use_and_the_rest_once_a_day() {
    let store = Store::new();
    let client = Client::followed_by(&store);
    for age in 1..100 {
        client.use_tool("/shop", &format!("s{age}"), "Read");
        date_back(&client.file("/shop", &format!("s{age}")), age);
    }
    date_back(client.file("/shop", "s1").parent().unwrap(), 1);
    let read =
        || index::run(&mut Writer::open(&store.data).unwrap(), &Transcripts::Recent, |_| {}).unwrap().lines;
    assert_eq!(read(), 99);

    client.use_tool("/shop", "s1", "Task");
    client.use_tool("/bank", "new", "Read");
    assert_eq!(read(), 2);
    client.use_tool("/bank", "new/subagents/agent-a", "Read");
    read();
    client.use_tool("/bank", "new/subagents/agent-b", "Read");
    client.use_tool("/bank", "new", "Read");
    assert!(read() >= 2);

    let (project, session_hint) = (Some("/shop".to_owned()), Some("s98".to_owned()));
    let _run = store.record_with(Header { project, session_hint, ..Header::new("files") });
    ["s98", "s99"].iter().for_each(|resumed| client.use_tool("/shop", resumed, "Read"));
    assert_eq!(read(), 1);
    date_back(&store.data.lock_file("transcripts"), 1);
    assert_eq!(read(), 1);
    client.use_tool("/shop", "s97", "Read");
    assert_eq!(store.indexed().query_row("SELECT count(*) FROM steps", [], |row| row.get(0)), Ok(107));
}

#[test]
fn a_name_in_doubt_is_asked_of_the_configs_while_no_transaction_is_open() {
    fn server_names(data: &DataDir, project: Option<&Path>) -> Vec<String> {
        let other = rusqlite::Connection::open(data.traces_db()).unwrap();
        other.execute_batch("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; COMMIT").unwrap();
        vec![if project == Some("/shop".as_ref()) { "a..b" } else { "my.bank" }.to_owned()]
    }
    let store = Store::new();
    let client = Client::followed_by(&store);
    ["Read", "mcp__a__b__echo", "mcp__no_such__echo"]
        .iter()
        .for_each(|tool| client.use_tool("/shop", "s", tool));
    client.use_tool("/bank", "t", "mcp__my_bank__pay");
    let mut writer = Writer::connect(&store.data, Hooks { server_names, ..Hooks::NONE }).unwrap();
    assert_eq!(writer.index().unwrap().lines, 4);
    let named = store.calls("").into_iter().map(|call| format!("{} {}", call.server, call.tool.unwrap()));
    assert_eq!(Vec::from_iter(named), ["a..b echo", "no_such echo", "my.bank pay"]);
}

#[test]
fn erased_folders_and_sessions_stay_apart_and_their_transcripts_are_not_read_again() {
    let store = Store::new();
    let client = Client::followed_by(&store);
    for (folder, session) in
        [("/acme1", "acme3"), ("/acme1", "acme3"), ("/acme1", "acme4"), ("/acme2", "acme5")]
    {
        client.use_tool(folder, session, "mcp__shop__echo");
    }
    client.use_tool("/acme2", "acme5", "mcp__shop__echo");
    let last = store.calls("")[4].id;
    deletion::delete(&mut store.indexed(), &Deletion::Calls(vec![last])).unwrap();
    let set = |patterns: &[&str]| {
        let patterns = Vec::from_iter(patterns.iter().map(|it| it.to_string()));
        Settings::update(&store.data, |settings| settings.redaction.patterns = patterns).unwrap();
    };
    // The second also matches the tag of what has been erased.
    set(&[r"acme\d", "#[0-9a-f]+"]);
    let mut writer = store.indexed();
    let hidden = masking::hidden(&writer).unwrap();
    assert_eq!(hidden, Hidden { calls: 0, other_records: 8 });

    masking::erase(&mut writer, hidden).unwrap();
    assert_eq!(writer.index().unwrap().lines, 0);
    assert_eq!(masking::hidden(&writer).unwrap(), Hidden::default());
    set(&[]);
    assert!(!store.bytes().contains("acme"));
    let calls = store.calls("");
    let alike =
        |other: &scry_db::Call| (other.project == calls[0].project, other.session_id == calls[0].session_id);
    assert_eq!(
        Vec::from_iter(calls.iter().map(alike)),
        [(true, true), (true, true), (true, false), (false, false)]
    );
}
