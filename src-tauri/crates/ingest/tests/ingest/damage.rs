//! A damaged page of `traces.db` costs only its own rows.

use std::{collections::BTreeSet, fs};

use rusqlite::Connection;
use scry_ingest::Writer;
use scry_insight::notices;
use scry_journal::{Event, Stream};
use scry_query::{Selection, calls, detail, overview};
use scry_recorder::{Store, noise, request, text};
use scry_share::Error;
use serde_json::json;

const PAGE: usize = 4096;
const CALLS: usize = 90;

/// Its closed file.
fn original() -> Vec<u8> {
    let (store, mut random) = (Store::new(), fastrand::Rng::with_seed(12));
    let mut run = store.record("shop");
    for number in 0..CALLS {
        run.bytes(Stream::Stderr, "working\n");
        let result = noise(&mut random, if number == 40 { 15_000 } else { 20 });
        run.call("find", json!({"order": format!("order{number}")}), 1, text(&result));
    }
    run.event(Event::Exit { code: Some(0), signal: None });
    drop(run);
    store.indexed();
    fs::read(store.data.traces_db()).unwrap()
}

fn store_of(bytes: &[u8]) -> Store {
    let store = Store::new();
    fs::write(store.data.traces_db(), bytes).unwrap();
    store
}

/// Reads all there is. Gives how many calls there are, and how many of them are whole.
fn read(store: &Store) -> Result<(usize, usize), Error> {
    let (mut traces, all) = (Writer::open(&store.data)?, Selection::all());
    traces.index()?;
    crate::capture_export(true).write(&traces, &all, &mut std::io::sink())?;
    overview::of(&traces, &all)?;
    let calls = calls::page(&traces, &Selection::of("find").unwrap(), calls::Page::newest(0))?;
    let mut whole = 0;
    for call in &calls {
        let detail = detail::get(&traces, call.id)?;
        assert_eq!(call.cut, detail.arguments.is_none() || detail.result.is_none());
        whole += usize::from(!call.cut);
    }
    Ok((calls.len(), whole))
}

#[test]
fn each_kind_of_page_costs_only_its_own_rows_and_the_loss_is_told() {
    let (original, mut tried) = (original(), BTreeSet::new());
    let sound = store_of(&original);
    let db = Connection::open(sound.data.traces_db()).unwrap();
    let sql = "SELECT name, pagetype, pageno, ncell FROM dbstat
               WHERE name IN ('sqlite_schema', 'sqlite_sequence', 'calls', 'frames', 'results', 'connections', 'retention',
                              'frames_by_call', 'search_data')
               UNION ALL SELECT 'pointer map', '', 2, 0";
    let pages: Vec<(String, String, u32, u32)> =
        db.prepare(sql).unwrap().query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    for (table, kind, number, cells) in pages {
        // Any page of the schema may be the one that names a table, and SQLite sees no damage to a value's last page.
        if !tried.insert((table.clone(), kind.clone())) && table != "sqlite_schema" && table != "results" {
            continue;
        }
        let (mut damaged, place) = (original.clone(), format!("{kind} page {number} of {table}"));
        damaged[(number as usize - 1) * PAGE..][..PAGE].fill(0xa5);
        let store = store_of(&damaged);
        if ["pointer map", "search_data"].contains(&table.as_str()) {
            // No query here need come across it.
            fs::write(store.data.root().join("traces.suspect"), "").unwrap();
        }
        let (calls, whole) = read(&store).or_else(|_| read(&store)).expect(&place);

        let cells = cells as usize;
        let told = notices::gaps(&store.indexed(), &Selection::all()).unwrap().pop().expect(&place).message;
        let (lost, partial, words) = match (table.as_str(), kind.as_str()) {
            ("calls", "leaf") => (cells, 0..=0, format!("Calls lost: {cells}.")),
            ("frames", "leaf") => (0, 1..=cells, format!("arguments or result: {}.", calls - whole)),
            ("results", _) => (0, 1..=1, "arguments or result: 1.".to_owned()),
            ("connections", _) => (0, 0..=0, "exit codes of connections".to_owned()),
            _ => (0, 0..=0, "Nothing was lost.".to_owned()),
        };
        assert!(calls == CALLS - lost && partial.contains(&(calls - whole)), "{place}: {calls}, {whole}");
        assert!(told.contains(&words), "{place}: {told}");
        let kept = fs::read(told.rsplit_once(" kept in ").unwrap().1).unwrap();
        assert!(kept[(number as usize - 1) * PAGE..][..PAGE].iter().all(|byte| *byte == 0xa5), "{place}");

        store.record("shop").call("later", json!({}), 1, text("fine"));
        assert_eq!(store.calls("later")[0].id as usize, CALLS + 1, "{place}");
    }
    assert!(["calls", "frames"].iter().all(|table| tried.contains(&(table.to_string(), "internal".into()))));
}

#[test]
fn a_file_that_is_cut_short_keeps_what_is_left() {
    let original = original();
    let (calls, _) = read(&store_of(&original[..original.len() - 3 * PAGE - 100])).unwrap();
    assert!(calls > CALLS / 2, "{calls}");
}

#[test]
fn a_running_connection_goes_on_after_its_checkpoint_is_damaged_and_doubles_nothing() {
    for damage in ["DELETE FROM checkpoints", "UPDATE checkpoints SET state = '{\"nex'"] {
        let store = Store::new();
        let mut run = store.record("shop");
        run.call("before", json!({}), 1, text("fine"));
        run.client(request(1, "running", json!({})));
        store.indexed();
        store.execute(damage);
        run.pass_ms(1);
        run.call("after", json!({}), 1, text("fine"));
        let tools = |query| Vec::from_iter(store.calls(query).into_iter().filter_map(|call| call.tool));
        assert_eq!(
            (tools("status:ok"), tools("status:lost")),
            (vec!["before".into(), "after".into()], vec!["running".into()])
        );
    }
}
