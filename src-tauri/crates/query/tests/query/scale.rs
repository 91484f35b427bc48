//! What keeps a large store quick and small must change no answer.

use chrono::Local;
use rusqlite::Connection;
use scry_ingest::Writer;
use scry_journal::Header;
use scry_query::{
    Scope, Selection,
    calls::{self, Page, Sort},
    frames, overview, reports, timeline,
};
use scry_recorder::{Store, failure, request, text};
use serde_json::json;

/// Three blocks and some loose calls. The second run is older than the first, as imported history is.
fn store() -> Store {
    let (store, mut random) = (Store::new(), fastrand::Rng::with_seed(8));
    for (run, (server, hours_ago)) in [("shop", 5), ("Mail", 70), ("shop", 2)].into_iter().enumerate() {
        let (agent, project) = ((run > 0).then(|| format!("agent-{run}")), Some(format!("/code/{run}")));
        let mut recorder = store.record_with(Header { agent, project, ..Header::new(server) });
        recorder.now.wall_us -= hours_ago * 3_600_000_000;
        for call in 0..1100 {
            let word = random.choice(["plum", "plumber", "pear", "crème"]).unwrap();
            let result = if random.u8(..9) == 0 { failure(&format!("No {word} {call}")) } else { text(word) };
            let mut asked = request(call, random.choice(["find", "Buy"]).unwrap(), json!({}));
            asked["params"]["_meta"] = json!({"scry/session": (run > 0).then(|| format!("S{}", call / 400))});
            recorder.client(asked);
            recorder.pass_ms(random.u64(..900));
            // A call without a reply has neither a duration nor a size.
            if call % 97 > 0 {
                recorder.server(json!({"jsonrpc": "2.0", "id": call, "result": result}));
            }
            recorder.pass_ms(random.u64(..2) * 4000);
        }
    }
    store
}

fn number(store: &Store, sql: &str) -> i64 {
    Connection::open(store.data.traces_db()).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}

/// `id:0` is no call's, and a term on ids makes a query read rows.
fn assert_blocks_agree_with_rows(traces: &Writer, filter: &str, scope: &Scope) {
    let now = Local::now();
    let answers = |filter: &str| {
        let calls = Selection::new(filter, scope.clone(), now).unwrap();
        let pages = [(true, 0), (false, 0), (true, 1090), (false, 9000)].map(|(descending, offset)| {
            calls::page(traces, &calls, Page { descending, offset, ..Page::newest(30) }).unwrap()
        });
        let sorts =
            [Sort::Duration, Sort::Size, Sort::Tokens, Sort::Server, Sort::Tool, Sort::Status, Sort::Agent];
        let sorted = sorts.map(|sort| {
            [(true, 0), (false, 3), (false, 3280)].map(|(descending, offset)| {
                calls::page(traces, &calls, Page { sort, descending, offset, limit: 20 }).unwrap()
            })
        });
        let charts = (overview::of(traces, &calls).unwrap(), timeline::of(traces, &calls).unwrap());
        let reports =
            (reports::tool_usage(traces, &calls).unwrap(), reports::performance(traces, &calls).unwrap());
        (calls::count(traces, &calls).unwrap(), pages, sorted, charts, reports)
    };
    assert!(answers(filter) == answers(&format!("{filter} -id:0")), "{filter} in {scope:?}");
}

#[test]
fn blocks_give_the_same_answers_as_rows() {
    let store = store();
    let traces = store.indexed();
    assert_eq!(number(&store, "SELECT count(*) FROM blocks"), 3);
    let filters = [
        "",
        "server:mail",
        "server:absent",
        "server:\"Mail\" -tool:\"buy\"",
        "project:1,/code/2",
        "-tool:b* status:error",
        "agent:unknown",
        "-agent:agent-1",
        "since:290m",
        "since:3d until:270m",
        "duration>450ms duration<=800ms",
        "cause:\"No plum …\"",
        "size>=80",
        "tokens>2",
        "tokens<2 -tokens=0",
        "size<80 session:s1",
        "-session:S* connection:1",
        "agentid:unknown -session:s0",
        "plum",
        "\"plum\"",
        "-plu pear",
        "crem",
        "CRÈME",
        "absent",
    ];
    filters.iter().for_each(|filter| assert_blocks_agree_with_rows(&traces, filter, &Scope::default()));
    let scope = Scope { project: Some("/code/1".into()), last_call: Some(1500), ..Scope::default() };
    assert_blocks_agree_with_rows(&traces, "", &scope);
    assert_blocks_agree_with_rows(&traces, "", &Scope { last_call: Some(2047), ..Scope::default() });
}

#[test]
fn a_call_that_changes_or_goes_is_seen_at_once_and_packed_again() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.client(request(1, "slow", json!({})));
    (0..2100).for_each(|_| run.call("quick", json!({}), 1, text("done")));
    let count =
        |traces: &Writer, filter| calls::count(traces, &Selection::of(filter).unwrap()).unwrap().matching;
    assert_eq!(count(&store.indexed(), "status:pending"), 1);

    run.server(json!({"jsonrpc": "2.0", "id": 1, "result": failure("late")}));
    let traces = store.indexed();
    assert_eq!((count(&traces, "status:pending"), count(&traces, "status:error")), (0, 1));

    Connection::open(store.data.traces_db())
        .unwrap()
        .execute("DELETE FROM calls WHERE id = 1500", [])
        .unwrap();
    assert_eq!((count(&traces, ""), number(&store, "SELECT count(*) FROM blocks")), (2100, 1));
    assert_eq!((count(&store.indexed(), ""), number(&store, "SELECT count(*) FROM blocks")), (2100, 2));
}

#[test]
fn a_repeated_result_is_stored_once_and_each_frame_reads_as_sent() {
    let store = Store::new();
    let long = |end: &str| text(&format!("{} {end}", "née ".repeat(2000)));
    let mut run = store.record("shop");
    ["same", "other", "same"].into_iter().for_each(|end| run.call("read", json!({}), 1, long(end)));
    let traces = store.indexed();
    assert_eq!(number(&store, "SELECT count(*) FROM results"), 2);
    let reply = frames::of_call(&traces, 3).unwrap()[1].id;
    assert_eq!(
        frames::text(&traces, reply).unwrap(),
        json!({"result": long("same"), "jsonrpc": "2.0", "id": 1003}).to_string()
    );
    assert_eq!(store.calls("body:same").len(), 2);

    let db = Connection::open(store.data.traces_db()).unwrap();
    for (call, left) in [(1, 2), (3, 1)] {
        db.execute("DELETE FROM frames WHERE call_id = ?", [call]).unwrap();
        assert_eq!(number(&store, "SELECT count(*) FROM results"), left);
    }
}

#[test]
fn a_query_can_be_cancelled_from_another_thread() {
    let store = store();
    let traces = store.indexed();
    let (interrupter, search) = (traces.get_interrupt_handle(), Selection::of("body:absent").unwrap());
    let searcher = std::thread::spawn(move || {
        std::iter::repeat_with(|| calls::count(&traces, &search)).find_map(Result::err)
    });
    while !searcher.is_finished() {
        interrupter.interrupt();
        std::thread::yield_now();
    }
    assert!(matches!(searcher.join().unwrap(), Some(scry_query::Error::Cancelled)));
}
