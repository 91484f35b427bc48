use scry_query::{
    Selection,
    turns::{self, ListedTurn, TurnList, TurnPage, TurnSort},
};
use scry_recorder::{Recorder, Store, failure, text};
use serde_json::{Value, json};

fn send(server: &mut Recorder, session: &str, tool: &str) {
    let meta = json!({"scry/session": session, "scry/agent": format!("{session}-bot")});
    let params = json!({"name": tool, "arguments": {}, "_meta": meta});
    server.client(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
}

fn call(server: &mut Recorder, session: &str, tool: &str, ms: u64, result: Value) {
    send(server, session, tool);
    server.pass_ms(ms);
    server.server(json!({"jsonrpc": "2.0", "id": 1, "result": result}));
}

fn store() -> Store {
    let store = Store::new();
    let (mut github, mut files) = (store.record("github"), store.record("files"));
    github.now.wall_us -= 3_600_000_000;
    for tool in ["get_me", "search", "search", "get_issue"] {
        call(&mut github, "busy", tool, 1, text("fine"));
    }
    files.now = github.now;
    call(&mut files, "busy", "write", 1, text("fine"));
    call(&mut files, "failing", "read", 1, failure("no such walrus"));
    call(&mut files, "slow", "read", 9000, text("fine"));
    store
}

fn list(store: &Store, query: &str, sort: TurnSort, limit: u32) -> TurnList {
    let page = TurnPage { sort, descending: true, limit };
    turns::list(&store.indexed(), &Selection::of(query).unwrap(), page).unwrap()
}

fn sessions(list: TurnList) -> String {
    Vec::from_iter(list.turns.into_iter().filter_map(|turn| turn.summary.session_id)).join(" ")
}

#[test]
fn a_sort_is_over_all_turns_and_not_the_page() {
    let store = store();
    for (sort, first) in [
        (TurnSort::Time, "slow"),
        (TurnSort::Calls, "busy"),
        (TurnSort::Errors, "failing"),
        (TurnSort::Duration, "slow"),
        (TurnSort::Tokens, "slow"),
        (TurnSort::Agents, "slow"),
    ] {
        let page = list(&store, "", sort, 1);
        assert_eq!((page.matching, sessions(page).as_str()), (3, first), "{sort:?}");
    }
}

#[test]
fn a_filter_picks_turns_by_their_calls_and_their_own_words() {
    let store = store();
    for (query, expected) in [
        ("server:files", "slow failing busy"),
        ("server:files tool:search", ""),
        ("status:error", "failing"),
        ("-status:error", "slow busy"),
        ("-server:github agent:slow*", "slow"),
        ("session:busy", "busy"),
        ("-session:busy duration>1s", "slow"),
        ("walrus", "failing"),
        ("ILIN", "failing"),
        ("-walrus", "slow busy"),
        ("since:5m", ""),
    ] {
        let page = list(&store, query, TurnSort::Time, 9);
        assert_eq!((page.total, sessions(page).as_str()), (3, expected), "{query}");
    }
}

#[test]
fn a_turn_without_a_prompt_is_titled_by_the_tools_that_it_used_most() {
    let turn = list(&store(), "session:busy", TurnSort::Time, 1).turns.remove(0);
    assert_eq!(turn.summary.title, "github: search, get_me · files: write");
    assert_eq!(turn.caller.as_deref(), Some("busy-bot"));
}

#[test]
fn a_turn_is_live_only_while_its_server_runs() {
    let store = Store::new();
    let state = || {
        let ListedTurn { running, live_until, .. } = list(&store, "", TurnSort::Time, 1).turns.remove(0);
        (running, live_until.is_some())
    };
    let mut server = store.record("files");
    call(&mut server, "job", "read", 1, text("fine"));
    assert_eq!(state(), (false, true));
    send(&mut server, "job", "hang");
    assert_eq!(state(), (true, true));
    drop(server);
    assert_eq!(state(), (false, false));
}

#[test]
fn a_call_that_was_cut_off_says_so_in_words() {
    let store = Store::new();
    send(&mut store.record("files"), "job", "hang");
    let id = list(&store, "", TurnSort::Time, 1).turns[0].summary.id;
    let tools = scry_query::turn::get(&store.indexed(), id).unwrap().turn.metadata.tools;
    assert_eq!(tools[0].error.as_deref(), Some("The connection ended before a response came."));
}
