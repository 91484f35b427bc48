//! Joining by content and by thread: an agent may be unknown but is never wrong, and no call counts twice.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Write,
    path::PathBuf,
};

use scry_db::{Call, Evidence, Source};
use scry_ingest::{
    deletion::{self, Deletion},
    transcripts::{self, Client},
};
use scry_journal::{Header, Moment, wall_us};
use scry_query::{turn, turns};
use scry_recorder::{Recorder, Store, request, text};
use serde_json::{Value, json};

/// One call as it really happened. Times are milliseconds into the session.
#[derive(Debug, Clone)]
struct Made {
    agent: usize,
    word: u8,
    asked: i64,
    sent: i64,
    answered: i64,
    noted: i64,
    /// It went to a server that no relay stood in front of.
    is_unseen: bool,
}

const AGENTS: [&str; 3] = ["main", "buyer", "packer"];

/// A session of Qwen Code, whose wire and files can be written in any order.
struct Scene {
    store: Store,
    home: tempfile::TempDir,
    start: i64,
    wire: Recorder,
}

enum Event {
    Frame(bool, Value),
    Line(usize, Value),
}

impl Scene {
    fn new(client: &str) -> Self {
        Self::behind(client, Header::new("shop"))
    }

    fn behind(client: &str, relay: Header) -> Self {
        let (store, home, client) =
            (Store::new(), tempfile::tempdir().unwrap(), Client::by_id(client).unwrap());
        transcripts::follow(&store.data, client, home.path()).unwrap();
        let mut wire = store.record_with(relay);
        wire.greet(client.wire_name);
        Self { store, home, start: wall_us() / 1000, wire }
    }

    fn time(&self, ms: i64) -> Value {
        json!(chrono::DateTime::from_timestamp_millis(self.start + ms))
    }

    /// The wire's events, and then each agent's.
    fn streams(&self, made: &[Made]) -> Vec<Vec<(i64, Event)>> {
        let mut streams = Vec::from_iter((0..=AGENTS.len()).map(|_| Vec::new()));
        let line = |agent: usize, at, kind, uuid: String, part: Value| {
            let mut line = json!({"uuid": uuid, "sessionId": "s", "timestamp": self.time(at), "type": kind, "cwd": "/shop",
                                  "message": {"parts": [part]}});
            if agent > 0 {
                (line["agentId"], line["agentName"]) = (json!(format!("a{agent}")), json!(AGENTS[agent]));
            }
            if kind == "assistant" {
                line["usageMetadata"] = json!({"promptTokenCount": 10, "candidatesTokenCount": 1});
            }
            (at, Event::Line(agent, line))
        };
        for agent in 0..AGENTS.len() {
            streams[agent + 1].push(line(
                agent,
                agent as i64,
                "user",
                format!("p{agent}"),
                json!({"text": "Go"}),
            ));
        }
        for (number, it) in made.iter().enumerate() {
            // Each agent numbers its calls from 0, so their ids collide.
            let id =
                format!("call_{}", made[..number].iter().filter(|other| other.agent == it.agent).count());
            let arguments = json!({"word": it.word});
            let call = json!({"functionCall": {"id": id, "name": "mcp__shop__echo", "args": arguments}});
            let response = json!({"functionResponse": {"id": id, "response": {"output": "fine"}}});
            streams[it.agent + 1].push(line(it.agent, it.asked, "assistant", format!("c{number}"), call));
            streams[it.agent + 1].push(line(
                it.agent,
                it.noted,
                "tool_result",
                format!("r{number}"),
                response,
            ));
            if !it.is_unseen {
                let id = number as u64 + 1;
                streams[0].push((it.sent, Event::Frame(true, request(id, "echo", arguments))));
                let answer = json!({"jsonrpc": "2.0", "id": id, "result": text("fine")});
                streams[0].push((it.answered, Event::Frame(false, answer)));
            }
        }
        streams.iter_mut().for_each(|events| events.sort_by_key(|(at, _)| *at));
        streams
    }

    fn play(&mut self, events: impl IntoIterator<Item = (i64, Event)>) {
        for (at, event) in events {
            self.wire.now = Moment { wall_us: (self.start + at) * 1000, mono_ns: at as u64 * 1_000_000 };
            match event {
                Event::Frame(true, frame) => self.wire.client(frame),
                Event::Frame(false, frame) => self.wire.server(frame),
                Event::Line(0, line) => self.append("projects/shop/chats/s.jsonl", &line),
                Event::Line(agent, line) => {
                    self.append(&format!("projects/shop/subagents/s/agent-a{agent}.jsonl"), &line)
                }
            }
        }
    }

    fn append(&self, file: &str, line: &Value) {
        let path: PathBuf = self.home.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        writeln!(File::options().create(true).append(true).open(path).unwrap(), "{line}").unwrap();
    }

    fn calls(&self) -> Vec<Call> {
        self.store.calls("tool:echo")
    }

    fn turns(&self) -> Vec<turn::Turn> {
        let (db, mut found) = (self.store.indexed(), Vec::new());
        turns::each_id(&db, None, 0, |id| turn::get(&db, id).map(|detail| found.push(detail.turn))).unwrap();
        found
    }

    /// The calls, none of which has a wrong agent.
    fn checked(&self, made: &[Made]) -> Vec<Call> {
        let calls = self.calls();
        for call in calls.iter().filter(|call| call.source == Source::Wire && call.agent.is_some()) {
            let truth =
                made.iter().find(|it| self.start + it.sent == call.started_at.timestamp_millis()).unwrap();
            assert_eq!(
                (call.agent.as_deref(), call.evidence),
                (Some(AGENTS[truth.agent]), Some(Evidence::Match)),
                "{made:?}"
            );
        }
        calls
    }
}

/// Each agent makes one call after another, from few enough words that many are identical and overlap.
fn session(random: &mut fastrand::Rng) -> Vec<Made> {
    let mut made = Vec::new();
    for agent in 0..AGENTS.len() {
        let mut now = 10;
        for _ in 0..random.usize(1..4) {
            let asked = now + random.i64(1..1500);
            // No two agents send in the same millisecond, so that the test can tell their calls apart.
            let sent = (asked + random.i64(3..60)) / 3 * 3 + agent as i64;
            let answered = sent + [5, 300, 2500][random.usize(..3)];
            now = answered + random.i64(1..80);
            made.push(Made {
                agent,
                word: random.u8(..2),
                asked,
                sent,
                answered,
                noted: now,
                is_unseen: false,
            });
        }
    }
    made
}

fn agents(calls: &[Call]) -> Vec<Option<String>> {
    calls.iter().map(|call| call.agent.clone()).collect()
}

#[test]
fn in_whichever_order_they_arrive_no_agent_is_ever_wrong_and_each_call_counts_once() {
    let (mut random, mut named, mut all) = (fastrand::Rng::with_seed(15), 0, 0);
    for _ in 0..6 {
        let made = session(&mut random);
        let mut outcomes = Vec::new();
        for order in ["wire first", "history first", "live"] {
            let mut scene = Scene::new("qwen");
            let mut streams = scene.streams(&made);
            let mut steps = 0;
            while streams.iter().any(|events| !events.is_empty()) {
                steps += 1;
                for index in 0..streams.len() {
                    let has_history = streams[1..].iter().any(|events| !events.is_empty());
                    let events = &mut streams[index];
                    let until = |limit: i64| events.iter().take_while(|(at, _)| *at <= limit).count();
                    let count = match (order, index) {
                        ("wire first", 0) => events.len(),
                        ("history first", 0) if has_history => 0,
                        ("live", 0) => until(steps * 1500),
                        // A file lags the wire, by any amount.
                        ("live", _) => until(steps * 1500 - random.i64(0..3000)),
                        _ => random.usize(0..=events.len().min(6)),
                    };
                    scene.play(events.drain(..count));
                }
                assert!(scene.checked(&made).len() <= made.len(), "{order}: {made:?}");
            }
            let calls = scene.checked(&made);
            assert_eq!(calls.iter().filter(|call| call.source == Source::Wire).count(), made.len());
            assert_eq!(calls.len(), made.len(), "{order}: {made:?}");
            let [turn] = &scene.turns()[..] else { panic!("{order}: one prompt is one turn: {made:?}") };
            let usage = turn.usage.unwrap();
            assert_eq!(
                (usage.input_tokens, usage.api_messages as usize),
                (10 * made.len() as i64, made.len())
            );
            assert_eq!(
                (turn.summary.mcp_calls as usize, turn.metadata.tools.len()),
                (made.len(), made.len())
            );
            for tool in &turn.metadata.tools {
                let call = calls.iter().find(|call| Some(call.id) == tool.call_id);
                assert!(tool.server_name.is_some() && call.is_none_or(|call| call.agent == tool.agent));
            }
            outcomes.push(agents(&calls));
        }
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}: {made:?}");
        (named, all) = (named + outcomes[0].iter().flatten().count(), all + made.len());
    }
    assert!(named * 4 > all * 3, "only {named} of {all} have an agent");
}

#[test]
fn calls_that_were_not_recorded_count_once_too_and_take_no_other_calls_agent() {
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..8 {
        let mut made = session(&mut random);
        made.iter_mut().for_each(|it| it.is_unseen = random.u8(..4) == 0);
        let mut scene = Scene::new("qwen");
        let mut streams = scene.streams(&made);
        random.shuffle(&mut streams);
        for events in streams {
            scene.play(events);
            scene.store.indexed();
        }
        let (calls, mut counts) = (scene.checked(&made), BTreeMap::new());
        assert_eq!(calls.len(), made.len(), "{made:?}");
        calls
            .iter()
            .filter_map(|call| call.agent.as_deref())
            .for_each(|agent| *counts.entry(agent).or_insert(0) += 1);
        for (agent, count) in counts {
            assert!(count <= made.iter().filter(|it| AGENTS[it.agent] == agent).count(), "{agent}: {made:?}");
        }
    }
}

fn made(agent: usize, sent: i64, answered: i64) -> Made {
    Made { agent, word: 0, asked: sent - 10, sent, answered, noted: answered + 10, is_unseen: false }
}

#[test]
fn a_late_record_withdraws_a_join_and_gives_an_unrecorded_call_its_place_back() {
    let names =
        |scene: &Scene| Vec::from_iter(scene.calls().into_iter().map(|call| (call.source, call.agent)));
    let (wire, told) = (Source::Wire, Source::Transcript);
    // The main agent's call went elsewhere, and looks like the buyer's.
    let both = [Made { is_unseen: true, ..made(0, 1000, 2000) }, made(1, 1020, 2000)];
    let mut scene = Scene::new("qwen");
    let mut streams = scene.streams(&both);
    let late = streams.remove(2);
    scene.play(streams.into_iter().flatten());
    assert_eq!(scene.calls().len(), 1);
    scene.play(late);
    assert_eq!(names(&scene), [(told, Some("buyer".into())), (wire, None)]);

    // Its call had ended long before the buyer's began, but had seemed to be running.
    let both = [Made { is_unseen: true, ..made(0, 1000, 1100) }, made(1, 9000, 9100)];
    let mut scene = Scene::new("qwen");
    let mut streams = scene.streams(&both);
    let late = Vec::from_iter(streams[1].pop().into_iter().chain(streams.remove(2)));
    scene.play(streams.into_iter().flatten());
    assert_eq!(names(&scene), [(wire, None)]);
    scene.play(late);
    assert_eq!(names(&scene), [(told, Some("main".into())), (wire, Some("buyer".into()))]);
    assert_eq!(scene.calls()[0].preview, "word: 0");
}

/// Another session's call that is the same as `made(_, 1000, 2000)`, and that no relay has seen.
fn elsewhere(scene: &Scene, project: &str, server: &str) {
    let call =
        json!({"functionCall": {"id": "c", "name": format!("mcp__{server}__echo"), "args": {"word": 0}}});
    let response = json!({"functionResponse": {"id": "c", "response": {"output": "fine"}}});
    for (at, kind, part) in
        [(0, "user", json!({"text": "Go"})), (980, "assistant", call), (2020, "tool_result", response)]
    {
        let line = json!({"uuid": kind, "sessionId": "other", "timestamp": scene.time(at), "type": kind, "cwd": project,
                          "message": {"parts": [part]}});
        scene.append("projects/other/chats/other.jsonl", &line);
    }
}

#[test]
fn the_same_call_in_another_project_or_to_another_server_stays_apart() {
    for (project, server) in [("/blog", "shop"), ("/shop", "depot")] {
        for is_own_first in [true, false] {
            let mut scene =
                Scene::behind("qwen", Header { project: Some("/shop".into()), ..Header::new("shop") });
            let mut streams = scene.streams(&[made(1, 1000, 2000)]);
            scene.play(streams.drain(..if is_own_first { 4 } else { 1 }).flatten());
            scene.store.indexed();
            elsewhere(&scene, project, server);
            scene.store.indexed();
            scene.play(streams.into_iter().flatten());
            let calls = scene
                .calls()
                .into_iter()
                .map(|call| json!([call.source, call.project, call.server, call.agent]));
            assert_eq!(
                Value::from_iter(calls),
                json!([["transcript", project, server, "main"], ["wire", "/shop", "shop", "buyer"]])
            );
        }
    }
}

#[test]
fn a_server_that_is_recorded_under_another_name_has_each_call_once() {
    let all = [made(0, 1000, 1100), made(1, 3000, 3100)];
    for is_wire_first in [true, false] {
        let mut scene = Scene::behind("qwen", Header::new("127.0.0.1:3000"));
        let mut streams = scene.streams(&all);
        streams.rotate_left(usize::from(!is_wire_first));
        for events in streams {
            scene.play(events);
            scene.store.indexed();
        }
        assert_eq!(agents(&scene.checked(&all)), [Some("main".into()), Some("buyer".into())]);
    }

    // The transcript's own server is recorded too, so this is another.
    let mut scene = Scene::behind("qwen", Header::new("depot"));
    let mut own = scene.store.record("shop");
    own.greet("qwen-cli-mcp-client");
    scene.play(scene.streams(&all[..1]).into_iter().flatten());
    assert_eq!(agents(&scene.calls()), [Some("main".into()), None]);
}

#[test]
fn a_deleted_call_does_not_come_back_with_its_transcript() {
    let mut scene = Scene::new("qwen");
    let mut streams = scene.streams(&[made(0, 1000, 1100), Made { word: 1, ..made(0, 2000, 2100) }]);
    scene.play(streams.remove(0));
    deletion::delete(&mut scene.store.indexed(), &Deletion::Calls(vec![scene.calls()[0].id])).unwrap();
    scene.play(streams.into_iter().flatten());
    assert_eq!(Vec::from_iter(scene.calls().into_iter().map(|call| call.preview)), ["word: 1"]);
    assert_eq!(scene.turns()[0].summary.prompt, None);
}

#[test]
fn forgetting_one_client_leaves_the_wire_as_it_was_and_the_other_clients_alone() {
    let mut scene = Scene::new("qwen");
    let mut streams = scene.streams(&[made(0, 1000, 2000), made(1, 1020, 2000), made(2, 5000, 5100)]);
    scene.play(streams.remove(0));
    let before = scene.calls();
    scene.play(streams.into_iter().flatten());
    let joined = scene.calls();
    assert_eq!(agents(&joined), [None, None, Some("packer".into())]);
    let forget = |id| transcripts::forget(&mut scene.store.indexed(), &[Client::by_id(id).unwrap()]).unwrap();
    forget("claude-code");
    assert_eq!(scene.calls(), joined);
    forget("qwen");
    assert_eq!((scene.calls(), scene.turns()), (before, Vec::new()));
}

/// Two prompts of Codex. In the first the buyer works before the main agent does. Each is a thread, a turn and a time.
const THREADS: [(&str, &str, &str, i64); 4] = [
    ("buyer", "b1", "t1", 2000),
    ("root", "t1", "t1", 3000),
    ("root", "t2", "t2", 11_000),
    ("packer", "p1", "t2", 12_000),
];

fn codex_wire(scene: &mut Scene, with_ids: bool) {
    for (number, (thread, turn, _, at)) in THREADS.into_iter().enumerate() {
        let mut frame = request(number as u64 + 1, "echo", json!({}));
        let (source, began) =
            if thread == "root" { ("user", at / 10_000 * 10_000) } else { ("subagent", at - 500) };
        let turn = json!({"session_id": "root", "turn_id": turn, "thread_source": source, "turn_started_at_unix_ms": scene.start + began});
        frame["params"]["_meta"] = json!({"callId": with_ids.then_some(number.min(2).to_string()), "threadId": thread, "x-codex-turn-metadata": turn});
        let answer = json!({"jsonrpc": "2.0", "id": number + 1, "result": text("fine")});
        scene.play([(at, Event::Frame(true, frame)), (at + 10, Event::Frame(false, answer))]);
        scene.store.indexed();
    }
}

fn codex_history(scene: &Scene) {
    for (number, (thread, turn, root_turn, at)) in THREADS.into_iter().enumerate() {
        let write = |at, kind, payload: Value| {
            let line = json!({"timestamp": scene.time(at), "type": kind, "payload": payload});
            scene.append(&format!("sessions/2026/01/01/rollout-{thread}.jsonl"), &line);
        };
        let began = if thread == "root" { at / 10_000 * 10_000 } else { at - 500 };
        let item =
            |item| json!({"type": "item_completed", "item": item, "started_at_ms": scene.start + at - 1});
        write(
            began,
            "session_meta",
            json!({"id": thread, "session_id": "root", "agent_role": thread, "cwd": "/shop"}),
        );
        write(
            began,
            "event_msg",
            json!({"type": "task_started", "turn_id": turn, "root_turn_id": root_turn}),
        );
        write(began, "event_msg", item(json!({"type": "UserMessage", "content": [{"text": turn}]})));
        let id = number.min(2).to_string();
        let call = json!({"type": "McpToolCall", "id": id, "server": "shop", "tool": "echo", "arguments": {}, "status": "completed"});
        write(at + 12, "event_msg", item(call));
    }
}

#[test]
fn two_codex_prompts_are_two_turns_with_or_without_its_history() {
    let told = |scene: &Scene| {
        let (calls, turns) = (scene.calls(), scene.turns());
        let turn_of = |call: &Call| turns.iter().position(|turn| Some(turn.summary.id) == call.turn_id);
        json!([
            agents(&calls),
            Vec::from_iter(calls.iter().map(turn_of)),
            Vec::from_iter(turns.iter().map(|it| &it.summary.prompt))
        ])
    };
    let alone = json!([[null, "main", "main", null], [0, 0, 1, 1], [null, null]]);
    for (is_wire_first, with_ids) in [(true, true), (false, true), (true, false), (false, false)] {
        let mut scene = Scene::new("codex");
        if is_wire_first {
            codex_wire(&mut scene, with_ids);
            assert_eq!(told(&scene), alone);
            codex_history(&scene);
        } else {
            codex_history(&scene);
            codex_wire(&mut scene, with_ids);
        }
        assert_eq!(
            told(&scene),
            json!([["buyer", "main", "main", "packer"], [0, 0, 1, 1], ["t1", "t2"]]),
            "{with_ids}"
        );
        let evidence = Some(if with_ids { Evidence::Transcript } else { Evidence::Match });
        assert!(
            scene
                .calls()
                .iter()
                .all(|call| call.evidence == evidence && call.project.as_deref() == Some("/shop"))
        );
        transcripts::forget(&mut scene.store.indexed(), &transcripts::CLIENTS).unwrap();
        assert_eq!(told(&scene), alone);
    }
}
