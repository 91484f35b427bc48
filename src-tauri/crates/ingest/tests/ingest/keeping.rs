//! Retention and pins.

use std::{fs, num::NonZeroU32};

use scry_db::RetentionNotice;
use scry_home::{Retention, Settings};
use scry_ingest::{Writer, retention};
use scry_insight::notices::NoticeKind;
use scry_journal::{Event, Header, Stream, wall_us};
use scry_query::{Selection, calls, connections};
use scry_recorder::{Recorder, Store, noise, request, text};
use serde_json::json;

const DAY_US: i64 = 86_400_000_000;

fn run(store: &Store, server: &str, days_ago: i64) -> Recorder {
    let started_at = wall_us() - days_ago * DAY_US;
    let mut run = store.record_with(Header { started_at, ..Header::new(server) });
    run.now.wall_us = started_at;
    run
}

fn end(mut run: Recorder) {
    run.event(Event::Exit { code: Some(0), signal: None });
}

fn limit(store: &Store, days: u32, megabytes: u32) {
    let limits = Retention { days: NonZeroU32::new(days), megabytes: NonZeroU32::new(megabytes) };
    Settings::update(&store.data, |settings| settings.retention = Some(limits)).unwrap();
}

fn tools(store: &Store) -> Vec<String> {
    store.calls("").into_iter().filter_map(|call| call.tool).collect()
}

fn file_size(store: &Store) -> u64 {
    fs::metadata(store.data.traces_db()).unwrap().len()
}

fn told(store: &Store) -> Vec<(NoticeKind, String)> {
    scry_insight::retention::notices(&store.indexed())
        .unwrap()
        .into_iter()
        .map(|notice| (notice.kind, notice.message))
        .collect()
}

#[test]
fn age_takes_old_calls_and_their_runs_but_not_the_pinned_or_the_running() {
    let store = Store::new();
    for (server, days_ago, tools) in
        [("gone", 900, &["ancient"][..]), ("shop", 40, &["old", "pinned"]), ("shop", 2, &["new"])]
    {
        let mut run = run(&store, server, days_ago);
        tools.iter().for_each(|tool| run.call(tool, json!({}), 1, text("fine")));
        end(run);
    }
    let mut live = run(&store, "slow", 35);
    live.client(request(1, "running", json!({})));
    assert_eq!(tools(&store).len(), 5);

    retention::set_pinned(&store.indexed(), &[store.calls("tool:pinned")[0].id], true).unwrap();
    limit(&store, 30, 0);
    assert_eq!(tools(&store), ["pinned", "running", "new"]);
    assert!(store.calls("is:pinned").iter().map(|call| call.pinned).eq([true]));
    let traces = store.indexed();
    assert_eq!(connections::list(&traces, None, 0).unwrap().len(), 3);
    assert!(!connections::servers(&traces).unwrap().contains(&"gone".to_owned()));
}

#[test]
fn size_takes_the_oldest_first_and_gives_the_space_back() {
    let (store, mut random) = (Store::new(), fastrand::Rng::with_seed(3));
    for day in (1..=10).rev() {
        let mut run = run(&store, "shop", day);
        (0..20).for_each(|_| run.call(&format!("day{day}"), json!({}), 1, text(&noise(&mut random, 20_000))));
        end(run);
    }
    retention::set_pinned(&store.indexed(), &[store.calls("tool:day10")[0].id], true).unwrap();
    assert!(file_size(&store) > 3_000_000);

    limit(&store, 0, 2);
    let kept = tools(&store);
    assert!((1_400_000..=2_000_000).contains(&file_size(&store)), "{}", file_size(&store));
    assert_eq!((kept[0].as_str(), kept.iter().filter(|tool| *tool == "day1").count()), ("day10", 20));
    assert!(!kept[1..].iter().any(|tool| ["day10", "day9", "day8"].contains(&tool.as_str())));

    assert_eq!(retention::shrink_to(&mut store.indexed(), 1).unwrap().calls as usize, kept.len() - 1);
    assert_eq!(tools(&store), ["day10"]);
}

#[test]
fn a_flood_on_stderr_is_trimmed_without_the_later_calls() {
    let (store, mut random) = (Store::new(), fastrand::Rng::with_seed(4));
    let mut run = run(&store, "noisy", 1);
    for _ in 0..150 {
        run.bytes(Stream::Stderr, noise(&mut random, 20_000) + "\n");
        run.pass_ms(1);
    }
    run.call("kept", json!({}), 1, text("fine"));
    limit(&store, 0, 1);
    assert_eq!(tools(&store), ["kept"]);
    assert!(file_size(&store) <= 1_000_000);
}

#[test]
fn by_default_no_age_is_too_old() {
    let store = Store::new();
    let mut old = run(&store, "shop", 4000);
    old.call("ancient", json!({}), 1, text("fine"));
    end(old);
    store.indexed();
    store.execute("UPDATE retention SET defaults_since = 1");
    assert_eq!((tools(&store), told(&store)), (vec!["ancient".to_owned()], vec![]));

    limit(&store, 365, 0);
    let [(NoticeKind::Pruned, message)] = &told(&store)[..] else { panic!() };
    assert!(message.contains("age limit of 365 days, Scry deleted the oldest 1 call."), "{message}");
}

#[test]
fn the_size_limit_warns_then_cuts_large_payloads_before_any_call_and_says_so() {
    let (store, mut random) = (Store::new(), fastrand::Rng::with_seed(5));
    let mut shop = run(&store, "shop", 1);
    shop.call("small", json!({}), 1, text("fine"));
    let mut large = |shop: &mut Recorder, tool: &str| {
        let payload = format!("head{tool} {} tail{tool}", noise(&mut random, 300_000));
        match tool {
            "upload" => shop.call(tool, json!({"file": payload}), 1, text("fine")),
            _ => shop.call(tool, json!({}), 1, text(&payload)),
        }
        shop.pass_ms(1);
    };
    ["pinned", "upload", "download", "a", "b", "c", "d", "e"].iter().for_each(|tool| large(&mut shop, tool));
    retention::set_pinned(&store.indexed(), &[store.calls("tool:pinned")[0].id], true).unwrap();
    let megabytes = retention::status(&store.indexed()).unwrap().bytes as u32 / 1_000_000 + 1;
    limit(&store, 0, megabytes);
    assert!(matches!(&told(&store)[..], [(NoticeKind::NearSizeLimit, _)]));
    assert!(store.calls("").iter().all(|call| !call.cut));

    ["f", "g", "h", "i", "newest"].iter().for_each(|tool| large(&mut shop, tool));
    end(shop);
    let calls = store.calls("");
    let cut = Vec::from_iter(calls.iter().filter(|call| call.cut).filter_map(|call| call.tool.as_deref()));
    assert_eq!((calls.len(), &cut[..2]), (14, &["upload", "download"][..]));
    assert!(!cut.contains(&"newest") && file_size(&store) <= u64::from(megabytes) * 1_000_000);
    for tool in ["upload", "download"] {
        let found = ["head", "tail"].map(|end| store.calls(&format!("{end}{tool}")).len());
        assert_eq!((found, store.bytes().contains(&format!("ail{tool}"))), ([1, 0], false), "{tool}");
    }
    let [(NoticeKind::Pruned, message)] = &told(&store)[..] else { panic!() };
    assert!(
        message.contains(&format!("cut the large payloads of {} calls to 32 KiB.", cut.len())),
        "{message}"
    );
    store.indexed().dismiss_retention_notice(RetentionNotice::Size).unwrap();
    assert_eq!(told(&store), []);
}

#[test]
fn an_unreadable_journal_transcript_state_or_row_holds_up_neither_limit() {
    let (store, mut random) = (Store::new(), fastrand::Rng::with_seed(6));
    for days_ago in [40, 1] {
        let mut run = run(&store, "shop", days_ago);
        (0..40).for_each(|_| {
            run.call(&format!("day{days_ago}"), json!({}), 1, text(&noise(&mut random, 20_000)))
        });
        end(run);
    }
    store.indexed();
    store.execute(
        "UPDATE calls SET status = 'no such status' WHERE id = 1;
         INSERT INTO transcripts (path, state) VALUES ('/garbled.jsonl', '{\"place');
         INSERT INTO turns (key, source, started_at, ended_at) VALUES ('old', 'transcript', 1, 1)",
    );
    fs::write(store.data.journal().join("newer.000000.seg"), b"SCRYJRNL\xe7\x03\0\0").unwrap();
    limit(&store, 30, 1);
    let mut traces = Writer::open(&store.data).unwrap();
    assert!(traces.index().unwrap_err().to_string().contains("journal format 999"));
    let count = |query| calls::count(&traces, &Selection::of(query).unwrap()).unwrap().matching;
    assert!(count("tool:day40") == 0 && (1..40).contains(&count("tool:day1")));
}

#[test]
fn a_pin_waits_for_an_indexer_however_long_its_batch_takes() {
    let store = Store::new();
    let mut shop = run(&store, "shop", 0);
    shop.call("order", json!({}), 1, text("done"));
    let traces = store.indexed();
    let lock = scry_home::files::lock(&store.data.lock_file("index")).unwrap();
    let batch = rusqlite::Connection::open(store.data.traces_db()).unwrap();
    batch.execute_batch("BEGIN IMMEDIATE").unwrap();
    let pinning = std::thread::spawn(move || retention::set_pinned(&traces, &[1], true));
    // SQLite alone gives up after five seconds.
    std::thread::sleep(std::time::Duration::from_millis(5500));
    drop((batch, lock));
    pinning.join().unwrap().unwrap();
    assert!(calls::get(&store.indexed(), 1).unwrap().pinned);
}
