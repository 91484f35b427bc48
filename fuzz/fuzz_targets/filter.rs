//! A filter either runs in SQLite or names the term at fault, and any text can be quoted into one term.
#![no_main]

use std::sync::{LazyLock, Mutex};

use scry_home::DataDir;
use scry_ingest::Writer;
use scry_journal::{Header, Stream};
use scry_query::{Selection, calls, overview, values};
use scry_wire::describe::shorten;

static TRACES: LazyLock<Mutex<Writer>> = LazyLock::new(|| {
    let data = DataDir::at(scry_fuzz::scratch());
    let mut writer = scry_journal::Writer::create(&data, Header::new("shop")).unwrap();
    let request = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo"}}"#;
    writer.append_data(writer.now(), Stream::Client, request).unwrap();
    drop(writer);
    let mut traces = Writer::open(&data).unwrap();
    assert_eq!(traces.index().unwrap().calls, 1);
    Mutex::new(traces)
});

libfuzzer_sys::fuzz_target!(|query: &str| {
    let traces = TRACES.lock().unwrap();
    let count =
        |query: &str| Selection::of(query).map(|chosen| calls::count(&traces, &chosen).unwrap().matching);
    match count(query) {
        Ok(matching) => {
            assert!(matching <= 1);
            overview::of(&traces, &Selection::of(query).unwrap()).unwrap();
            // A term and its negation divide the calls between them.
            if !query.contains(|c: char| c.is_whitespace() || "-\"“”".contains(c)) && !query.is_empty() {
                assert_eq!(matching + count(&format!("-{query}")).unwrap(), 1);
            }
        }
        Err(bad) => {
            assert!(bad.to_string().contains(&shorten(&query[bad.span.start..bad.span.end], 200)));
        }
    }
    if (1..=1024).contains(&query.len()) {
        count(&scry_filter::term("tool", query)).unwrap();
    }
    let completions = values::complete(&traces, query, query.len() / 2).unwrap();
    assert!(query.get(completions.span.start..completions.span.end).is_some());
});
