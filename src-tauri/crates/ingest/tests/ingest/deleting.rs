//! Deleting on request, and the ids that come after it.

use std::fs;

use scry_home::Settings;
use scry_ingest::{Writer, captures, deletion, deletion::Deletion};
use scry_journal::{Event, Stream};
use scry_query::{Selection, connections, detail, follow::Follower, frames, overview};
use scry_recorder::{Recorder, Store, failure, request, text};
use serde_json::json;

fn delete(store: &Store, query: &str) {
    let calls = store.calls(query).iter().map(|call| call.id).collect();
    deletion::delete(&mut store.indexed(), &Deletion::Calls(calls)).unwrap();
}

#[test]
fn what_is_deleted_leaves_no_word_in_the_files() {
    let store = Store::new();
    for (server, word) in [("shop", "quagga"), ("mail", "xylograph"), ("shop", "zeugma")] {
        let mut run = store.record(server);
        run.bytes(Stream::Stderr, format!("starting{word}\n"));
        run.call("find", json!({"word": word}), 1, failure(word));
        (0..520).for_each(|_| run.call("fill", json!({}), 1, text("fine")));
        run.event(Event::Exit { code: Some(0), signal: None });
    }
    fs::write(store.data.root().join("traces.db.corrupt-1"), "zeugma").unwrap();
    let one = Deletion::Calls(vec![store.calls("quagga")[0].id]);
    // The search index stores words without the letters that they share with the one before.
    let holds = |word: &str| store.bytes().contains(&word[1..]);
    for (deletion, word, calls) in [
        (one, "quagga", 1),
        (Deletion::Server("mail".into()), "xylograph", 521),
        (Deletion::Everything, "zeugma", 1041),
    ] {
        let mut traces = store.indexed();
        assert!(holds(word));
        assert_eq!(
            (
                deletion::count(&traces, &deletion).unwrap(),
                deletion::delete(&mut traces, &deletion).unwrap().calls
            ),
            (calls, calls)
        );
        drop(traces);
        assert!(!holds(word) && store.calls(word).is_empty(), "{word}");
    }
    assert!(!store.bytes().contains("starting"));
    let traces = store.indexed();
    assert_eq!(
        (connections::recording(&traces).unwrap().connections, connections::servers(&traces).unwrap().len()),
        (0, 0)
    );
}

#[test]
fn recording_goes_on_after_everything_is_deleted_in_mid_call() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.client(request(1, "slow", json!({})));
    deletion::delete(&mut store.indexed(), &Deletion::Everything).unwrap();
    run.server(json!({"jsonrpc": "2.0", "id": 1, "result": text("afterthought")}));
    run.call("next", json!({}), 1, text("fine"));
    assert!(store.calls("").iter().map(|call| call.tool.as_deref()).eq([Some("next")]));
    let traces = Writer::open(&store.data).unwrap();
    assert_eq!(frames::of_call(&traces, 1).unwrap(), []);
    assert_eq!(overview::of(&traces, &Selection::all()).unwrap().totals.calls, 1);
}

#[test]
fn a_call_takes_its_stderr_and_leaves_that_of_its_neighbours() {
    let store = Store::new();
    let mut run = store.record("shop");
    let log = |run: &mut Recorder, line: &str, then_ms| {
        run.bytes(Stream::Stderr, format!("{line}\n"));
        run.pass_ms(then_ms);
    };
    log(&mut run, "listening", 2000);
    for (id, tool, word) in [(1, "doomed", "quagga"), (2, "other", "zeugma")] {
        run.client(request(id, tool, json!({"word": word})));
        log(&mut run, &format!("working on {tool}"), 5);
        log(&mut run, "the doomed one gave xylograph", 5);
        run.server(
            json!({"jsonrpc": "2.0", "id": id, "result": text(if id == 1 { "xylograph" } else { "fine" })}),
        );
        run.pass_ms(5);
    }
    run.pass_ms(60_000);
    log(&mut run, "served quagga", 1);
    log(&mut run, "served zeugma", 1);
    run.event(Event::Exit { code: Some(0), signal: None });
    drop(run);

    delete(&store, "tool:doomed");
    assert_eq!(
        connections::get(&store.indexed(), 1).unwrap().stderr_tail,
        "listening\nworking on other\nserved zeugma"
    );
    assert!(!store.bytes().contains("uagga") && !store.bytes().contains("ylograph"));
}

/// Follows a transcript with a turn for each word, which the turn repeats wherever it can.
fn follow_transcript(store: &Store, words: &[&str]) -> tempfile::TempDir {
    let (transcripts, mut lines) = (tempfile::tempdir().unwrap(), String::new());
    for word in words {
        let id = format!("use-{}", word.as_bytes()[0]);
        let using = json!({"type": "tool_use", "id": id, "name": "mcp__shop__find", "input": {"q": word}});
        let input = json!({"command": format!("echo {word}")});
        let writing = json!({"type": "tool_use", "id": "bash", "name": "Bash", "input": input});
        let said = json!({"type": "text", "text": format!("I found {word}")});
        for (role, content) in
            [("user", json!(format!("Find {word}"))), ("assistant", json!([using, writing, said]))]
        {
            let line = json!({"type": role, "uuid": lines.len().to_string(), "sessionId": "s", "timestamp": chrono::Utc::now(),
                              "message": {"role": role, "content": content}});
            lines += &format!("{line}\n");
        }
    }
    fs::create_dir(transcripts.path().join("project")).unwrap();
    fs::write(transcripts.path().join("project/s.jsonl"), lines).unwrap();
    Settings::update(&store.data, |settings| settings.transcript_dirs = vec![transcripts.path().into()])
        .unwrap();
    store.indexed();
    transcripts
}

#[test]
fn a_call_takes_the_text_of_its_turn_and_of_no_other_even_if_the_transcript_comes_later() {
    for is_later in [false, true] {
        let (store, mut asked) = (Store::new(), request(1, "find", json!({"q": "quagga"})));
        asked["params"]["_meta"] = json!({"claudecode/toolUseId": format!("use-{}", b'q')});
        store.record("shop").client(asked);
        if is_later {
            delete(&store, "quagga");
        }
        let _transcripts = follow_transcript(&store, &["quagga", "zeugma"]);
        if !is_later {
            assert!(store.bytes().contains("I found quagga"));
            delete(&store, "quagga");
        }
        assert_eq!(store.calls("").len(), 1);
        let left = store.bytes();
        assert!(!left.contains("uagga"));
        assert!(["Find zeugma", "echo zeugma", "I found zeugma"].iter().all(|text| left.contains(text)));
    }
}

#[test]
fn the_next_run_finishes_a_deletion_that_was_killed_and_spares_later_calls() {
    // What is left by a kill before the rows go, and by one after.
    for left in [
        r#"INSERT INTO deletions (deletion, last_call) VALUES ('{"of":"everything"}', 1)"#,
        "PRAGMA secure_delete = ON; DELETE FROM calls; DELETE FROM frames; DELETE FROM search WHERE rowid = 1;
         UPDATE retention SET erase_at = 0",
    ] {
        let store = Store::new();
        store.record("shop").call("find", json!({"word": "quagga"}), 1, text("fine"));
        store.indexed();
        store.execute(left);
        assert!(store.bytes().contains("uagga"));
        store.record("shop").call("later", json!({}), 1, text("fine"));
        assert_eq!((store.calls("").len(), store.calls("later").len()), (1, 1));
        assert!(!store.bytes().contains("uagga"));
    }
}

#[test]
fn followers_and_captures_miss_nothing_that_comes_after_a_deletion() {
    type Loss = fn(&Store);
    let losses: [Loss; 4] = [
        |store| delete(store, "tool:first"),
        |store| _ = deletion::delete(&mut store.indexed(), &Deletion::Everything).unwrap(),
        |store| fs::remove_file(store.data.traces_db()).unwrap(),
        |store| fs::write(store.data.traces_db(), "not a database ".repeat(500)).unwrap(),
    ];
    for (number, lose) in losses.into_iter().enumerate() {
        let (store, teammate, all) = (Store::new(), Store::new(), Selection::all());
        let (mut run, mut follower) = (store.record("shop"), Follower::default());
        let mut call_and_share = |tools: &[&str]| {
            tools.iter().for_each(|tool| run.call(tool, json!({"say": tool}), 1, text(tool)));
            run.writer.seal().unwrap();
            let followed = follower.ended(&store.indexed(), &all, 0).unwrap();
            assert!(
                followed.iter().filter_map(|call| call.tool.as_deref()).eq(tools.iter().copied()),
                "{number}"
            );
            share(&store, &teammate);
            Vec::from_iter(
                followed
                    .iter()
                    .flat_map(|call| frames::of_call(&store.indexed(), call.id).unwrap())
                    .map(|it| it.id),
            )
        };
        let before = call_and_share(&["kept", "first"]);
        lose(&store);
        assert_eq!(call_and_share(&[]), [0; 0]);
        assert!(
            call_and_share(&["second", "third", "fourth"]).iter().min() > before.iter().max(),
            "{number}"
        );
        assert_whole(&teammate, 5);
    }
}

#[test]
fn a_capture_whose_ids_were_given_twice_loses_nothing() {
    let (store, teammate) = (Store::new(), Store::new());
    let mut run = store.record("shop");
    for tool in ["first", "second"] {
        run.call(tool, json!({"say": tool}), 1, text(tool));
        run.pass_ms(1);
        run.writer.seal().unwrap();
        assert_eq!(store.calls("")[0].id, 1);
        share(&store, &teammate);
        fs::remove_file(store.data.traces_db()).unwrap();
        fs::remove_file(store.data.root().join("last-ids.json")).unwrap();
    }
    assert_whole(&teammate, 2);
}

fn share(from: &Store, to: &Store) {
    let mut capture = tempfile::NamedTempFile::new().unwrap();
    crate::capture_export(false).write(&from.indexed(), &Selection::all(), &mut capture).unwrap();
    captures::import(&mut to.indexed(), capture.path(), false).unwrap();
}

/// Each call has its own name as its argument and its result.
fn assert_whole(store: &Store, calls: usize) {
    assert_eq!(store.calls("").len(), calls);
    for call in store.calls("") {
        let (detail, tool) = (detail::get(&store.indexed(), call.id).unwrap(), call.tool.unwrap());
        assert!([detail.arguments, detail.result].iter().all(|part| part.as_ref().unwrap().contains(&tool)));
    }
}
