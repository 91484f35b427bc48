//! Ids, times and temporary paths that a server makes anew on each run. No I/O, and no clock.
//!
//! [`Fresh`] follows one replay. It puts each new answer into the recording's terms, so that the ordinary diff
//! judges it, and each recorded request into the replay's terms. It only ever swaps one value for another, and
//! whatever it does not swap is left for the diff to find.
//!
//! [`align`] finds the values that stand in the same place, and [`tokens`] the words within them. [`ids`] and
//! [`clock`] say whether two of those may be a pair. [`rules`] are the user's word on that.

pub(crate) mod align;
mod clock;
mod ids;
mod learning;
mod rules;
mod substitutions;
mod times;
mod tokens;

use std::collections::{HashMap, HashSet};

use clock::Clock;
pub use clock::Window;
pub use rules::FreshRules;
use serde::Serialize;
pub(crate) use substitutions::Substitutions;
use tokens::Words;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct FreshValue {
    pub kind: FreshKind,
    pub recorded: String,
    pub replayed: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum FreshKind {
    Id,
    Time,
    Path,
    /// By the user.
    Declared,
}

/// Every text that it takes or gives is JSON.
#[derive(Default)]
pub struct Fresh {
    rules: FreshRules,
    /// Of the whole recording. A value that is in it was not made by the replay.
    recorded: Words,
    /// Of the recording's requests. An answer's value that is among them is a handle.
    sent: Words,
    sent_declared: HashSet<String>,
    /// What the recording calls a hash, or the user stable, in any place. It is then fresh in no other.
    lasting: Words,
    /// Of the replay so far, both ways. A recorded value that is among them has lasted, or is the client's.
    replayed: Words,
    /// Of the replay's requests so far.
    supplied: Words,
    /// From the recording to the replay: every pair, and every renamed handle.
    forward: Substitutions,
    /// The other way, for ids and paths. Times and declared values are swapped only where they stand.
    back: Substitutions,
    /// Handles whose new value is a real change. Later calls get it all the same, so that it is one difference.
    renamed: Substitutions,
    /// Declared handles, by their recorded values. They may be as short as `7`.
    declared: HashMap<String, String>,
    clock: Clock,
    found: Vec<FreshValue>,
}

impl Fresh {
    pub fn new(rules: FreshRules) -> Self {
        Self { rules, ..Self::default() }
    }

    /// Takes note of what the recorded client sent. The whole recording is read before the replay begins.
    pub fn read_request(&mut self, json: &str) {
        self.recorded.add_json(json);
        self.sent.add_json(json);
        align::map_leaves(json, &mut |name, text| {
            let places = self.rules.declared_in(name, text);
            self.sent_declared.extend(places.into_iter().map(|place| text[place].to_owned()));
            None
        });
    }

    pub fn read_answer(&mut self, json: &str) {
        self.recorded.add_json(json);
        align::map_leaves(json, &mut |name, text| {
            if text.len() >= tokens::SHORTEST && !scry_wire::json::is_binary(text) {
                let forbidden = self.rules.forbidden_in(name, text);
                for tokens::Token { place, .. } in tokens::of(text, &[]) {
                    if rules::overlaps(&forbidden, &place) || ids::is_called_hash(name, text, place.clone()) {
                        self.lasting.add(&text[place]);
                    }
                }
            }
            None
        });
    }

    /// Says that a folder or file of the recording is now elsewhere. The first word on a path holds.
    pub fn move_path(&mut self, recorded: &str, replayed: &str) {
        if !self.forward.has(recorded) {
            self.forward.add(recorded, replayed);
            if !self.back.has(replayed) {
                self.back.add(replayed, recorded);
            }
            if recorded != replayed {
                self.note(FreshKind::Path, recorded, replayed);
            }
        }
    }

    /// When a server started or a call ran, in the recording and in the replay. It comes before [`Self::settle`].
    pub fn pass(&mut self, recorded: Window, replayed: Window) {
        self.clock.pass(recorded, replayed);
    }

    /// What the recorded client sent, as it is to be sent now.
    pub fn carry(&mut self, json: &str) -> String {
        let carried = align::map_leaves(json, &mut |name, text| {
            let (mut carried, mut done) = (String::new(), 0);
            for place in self.rules.declared_in(name, text) {
                let value = &text[place.clone()];
                carried += &self.forward.apply(&text[done..place.start]);
                // One that the server has not given is the client's own, and must come back as it is.
                let own = self.forward.apply(value).into_owned();
                carried += self.declared.entry(value.into()).or_insert(own);
                done = place.end;
            }
            Some(carried + &self.forward.apply(&text[done..]))
        });
        self.replayed.add_json(&carried);
        self.supplied.add_json(&carried);
        carried
    }

    /// The new answer, with its fresh values replaced by the recorded ones that they stand for.
    pub fn settle(&mut self, recorded: &str, replayed: &str) -> String {
        self.replayed.add_json(replayed);
        let known = self.back.apply_to_json(replayed);
        let (settled, learnt) = learning::learn(self, recorded, &known);
        learnt.apply_to_json(&settled)
    }

    /// A settled answer as it is to be recorded. Its new times are moved into the recording's own, or the next
    /// replay would take them for stored dates.
    pub fn accept(&mut self, settled: &str) -> String {
        align::map_leaves(settled, &mut |name, text| {
            let forbidden = self.rules.forbidden_in(name, text);
            let moved = tokens::of(text, &[]).into_iter().filter_map(|token| {
                let (tokens::Kind::Time(time), value) = (&token.kind, &text[token.place.clone()]) else {
                    return None;
                };
                let is_kept = self.recorded.has(value)
                    || rules::overlaps(&forbidden, &token.place)
                    || (time.is_number() && ids::is_quantity(name, &text[..token.place.start]));
                (!is_kept).then(|| Some((token.place, self.clock.move_back(time, value)?)))?
            });
            Some(align::edited(text, moved.collect()))
        })
    }

    /// A recorded request as it is to be recorded, once the new answers before it are.
    pub fn rename(&self, json: &str) -> String {
        self.renamed.apply_to_json(json)
    }

    pub fn has_found(&self, kind: FreshKind) -> bool {
        self.found.iter().any(|found| found.kind == kind)
    }

    /// The pairs that were made since this was last asked.
    pub fn take_found(&mut self) -> Vec<FreshValue> {
        std::mem::take(&mut self.found)
    }

    fn note(&mut self, kind: FreshKind, recorded: &str, replayed: &str) {
        self.found.push(FreshValue { kind, recorded: recorded.into(), replayed: replayed.into() });
    }
}
