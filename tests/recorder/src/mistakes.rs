//! Generated sessions with a mistake of each kind that a lesson can tell of, among failures that mean nothing.

use serde_json::{Value, json};

use crate::{Recorder, Store, failure, request, text};

pub const AGENTS: [&str; 4] = ["main", "planner", "reviewer", "tester"];
/// About so many, in each session.
pub const CALLS: usize = 25;

#[derive(Clone, Copy, PartialEq)]
pub enum Failures {
    /// Every mistake fails, and one other call in thirty.
    Caused,
    /// A quarter of all calls, whatever they send.
    Random,
    /// Nearly all the calls of a quarter of the sessions.
    BadSessions,
}

struct Session<'a> {
    run: &'a mut Recorder,
    random: &'a mut fastrand::Rng,
    number: usize,
    failures: Failures,
    is_bad: bool,
    id: u64,
}

pub fn record(store: &Store, sessions: usize, failures: Failures, seed: u64) {
    let (mut run, mut random) = (store.record("shop"), fastrand::Rng::with_seed(seed));
    run.now.wall_us -= sessions as i64 * 1_000_000;
    for number in 0..sessions {
        let (is_bad, id) = (random.u8(..4) == 0, number as u64 * 100);
        Session { run: &mut run, random: &mut random, number, failures, is_bad, id }.play();
    }
}

impl Session<'_> {
    fn play(&mut self) {
        if self.errs() {
            self.call("query", json!({"table": "orders"}), true);
        }
        self.call("connect", json!({}), false);
        for _ in 0..2 {
            self.call("query", json!({"table": "orders"}), false);

            let (wrong, order) = (self.errs(), self.pick(&["name", "price", "date"]));
            self.call("list", json!({"options": {"order": if wrong { "newest" } else { order }}}), wrong);

            let (wrong, unit) = (self.errs(), self.word());
            self.call("weigh", json!({"unit": if wrong { &unit } else { "kg" }}), wrong);

            let (wrong, query) = (self.errs(), self.word());
            self.call("search", json!({"q": if wrong { "" } else { &query }}), wrong);

            let (wrong, id) = (self.errs(), self.random.u16(..));
            self.call(
                "update",
                if wrong { json!({"id": id}) } else { json!({"id": id, "version": 1}) },
                wrong,
            );

            let (wrong, one) = (self.errs(), self.pick(&["head", "tail"]));
            self.call("read", if wrong { json!({"head": 5, "tail": 5}) } else { json!({one: 5}) }, wrong);

            let (wrong, name) = (self.errs(), self.word());
            self.call("open", json!({"path": format!("{}{name}.txt", if wrong { "" } else { "/" })}), wrong);

            let wrong = self.errs();
            let limit = if wrong { self.random.u16(101..900) } else { self.random.u16(1..=100) };
            self.call("page", json!({"limit": limit}), wrong);

            let (wrong, size) = (self.errs(), self.random.u8(..));
            self.call(
                "resize",
                json!({"size": if wrong { json!(size.to_string()) } else { json!(size) }}),
                wrong,
            );

            let (wrong, name) = (self.errs(), self.word());
            let first = self.send("commit", json!({"message": name}));
            if wrong {
                self.call("commit", json!({"message": name}), true);
            }
            self.answer(first, false);
        }
    }

    fn errs(&mut self) -> bool {
        self.random.u8(..4) == 0
    }

    fn pick(&mut self, among: &[&'static str]) -> &'static str {
        among[self.random.usize(..among.len())]
    }

    fn word(&mut self) -> String {
        (0..6).map(|_| self.random.lowercase()).collect()
    }

    fn call(&mut self, tool: &str, arguments: Value, is_wrong: bool) {
        let id = self.send(tool, arguments);
        self.answer(id, is_wrong);
    }

    fn send(&mut self, tool: &str, arguments: Value) -> u64 {
        self.id += 1;
        let mut request = request(self.id, tool, arguments);
        request["params"]["_meta"] = json!({"scry/session": format!("s{}", self.number), "scry/agent": AGENTS[self.number % AGENTS.len()]});
        self.run.client(request);
        self.run.pass_ms(5);
        self.id
    }

    fn answer(&mut self, id: u64, is_wrong: bool) {
        let fails = match self.failures {
            Failures::Caused => is_wrong || self.random.u8(..30) == 0,
            Failures::Random => self.errs(),
            Failures::BadSessions => self.is_bad && self.random.u8(..10) > 0,
        };
        let result = if fails { failure("Refused") } else { text("done") };
        self.run.server(json!({"jsonrpc": "2.0", "id": id, "result": result}));
        self.run.pass_ms(5);
    }
}
