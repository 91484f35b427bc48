use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use scry_journal::{Event, Stream};
use scry_query::{Selection, calls, connections, frames, values};
use scry_recorder::{Store, failure, request, text};
use serde_json::{Value, json};

/// One write: a message, stray bytes, or a line with a secret.
fn write() -> impl Strategy<Value = (Stream, Vec<u8>)> {
    let line = |stream, value: Value| (stream, format!("{value}\n").into_bytes());
    let stream = || select(Stream::ALL.to_vec());
    prop_oneof![
        3 => (0..3_u64, ".{0,12}").prop_map(move |(id, word)| line(Stream::Client, request(id, "work", json!({"word": word, "token": "x"})))),
        3 => (0..3, any::<bool>()).prop_map(move |(id, ok)| line(Stream::Server, json!({"id": id, "result": if ok { text("é") } else { failure("no") }}))),
        1 => (0..3).prop_map(move |id| line(Stream::Client, json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}))),
        1 => (stream(), prop::collection::vec(prop_oneof![Just(b'\n'), any::<u8>()], 0..20)),
        1 => stream().prop_map(|stream| (stream, b"API_KEY=hunter2\n".to_vec())),
    ]
}

/// All that the store holds after `writes`, cut into chunks of `sizes`. After a chunk, `steps` may seal and index.
fn stored(writes: &[(Stream, Vec<u8>)], sizes: &[usize], steps: &[u8]) -> Value {
    let store = Store::new();
    let mut run = store.record("any");
    // In the future, so that no unfinished line is ever given up on, however slowly this runs.
    run.now.wall_us = 4_000_000_000_000_000;
    let (mut sizes, mut steps) = (sizes.iter().cycle(), steps.iter().cycle());
    for (stream, bytes) in writes {
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(rest.len().min(*sizes.next().unwrap()));
            run.bytes(*stream, chunk);
            rest = after;
            let step = *steps.next().unwrap();
            if step % 5 == 1 {
                run.writer.seal().unwrap();
            }
            if step % 7 == 1 {
                store.indexed();
            }
        }
        run.pass_ms(3);
    }
    run.event(Event::Exit { code: Some(0), signal: None });
    drop(run);
    let traces = store.indexed();
    assert_eq!(store.journal_files(), 0);
    let frames = (1..).map_while(|id| frames::text(&traces, id).ok()).collect::<Vec<_>>();
    let with_frames = |call: &scry_db::Call| json!([call, frames::of_call(&traces, call.id).unwrap()]);
    json!({
        "calls": store.calls("").iter().map(with_frames).collect::<Vec<_>>(),
        "frames": frames,
        "output": connections::detail(&traces, 1).unwrap().output,
        "found": store.calls("work no").len(),
    })
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(3), cases, failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_chunking_sealing_and_batching_is_indexed_alike(
        writes in prop::collection::vec(write(), 1..16),
        sizes in prop::collection::vec(1..60_usize, 1..8),
        steps in prop::collection::vec(0..35_u8, 5..20),
    ) {
        prop_assert_eq!(stored(&writes, &sizes, &steps), stored(&writes, &[usize::MAX], &[0]));
    }
}

#[test]
fn any_filter_either_runs_or_names_a_term() {
    let store = Store::new();
    store.record("any").call("work", json!({}), 1, text("fine"));
    let traces = store.indexed();
    let piece = select(vec![
        "server",
        "since",
        "size",
        "body",
        "project",
        "id",
        ":",
        ">",
        "=",
        "-",
        "\"",
        "“",
        "\\",
        "*",
        ",",
        " ",
        "é",
        "1",
        "9999999999999999999",
        "d",
        "\0",
        "'",
        "(",
    ]);
    proptest!(seeded(1500), |(pieces in prop::collection::vec(piece, 0..9), cursor in 0..30_usize)| {
        let query = pieces.concat();
        values::complete(&traces, &query, cursor).unwrap();
        match Selection::of(&query) {
            Ok(selection) => prop_assert!(calls::count(&traces, &selection).unwrap().matching <= 1),
            Err(error) => prop_assert!(error.to_string().starts_with("bad filter term `")),
        }
    });
}
