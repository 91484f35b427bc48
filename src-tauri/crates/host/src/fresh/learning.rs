//! Finding the new pairs in one answer.

use std::collections::HashSet;

use scry_diff::Differ;
use scry_wire::json;

use super::{
    Fresh, FreshKind, Substitutions,
    align::{self, Alignment, Edits, Leaves},
    ids::{self, Context},
    rules::overlaps,
    tokens::{self, Kind, SHORTEST, Token},
};

struct Learning<'a> {
    fresh: &'a mut Fresh,
    /// From the replay to the recording, for this answer's pairs alone.
    learnt: Substitutions,
    /// Handles, each with a new value that is no pair of it.
    changed: Vec<(String, String)>,
}

/// `known` has the earlier pairs in the recording's terms. Gives it with its times and declared values in those
/// terms too, and the new pairs that are still to be put in.
pub(super) fn learn(fresh: &mut Fresh, recorded: &str, known: &str) -> (String, Substitutions) {
    let visits_equals = fresh.rules.declares_any();
    let mut learning = Learning { fresh, learnt: Substitutions::default(), changed: Vec::new() };
    let settled =
        Alignment { visit: &mut |leaves| learning.leaves(&leaves), visits_equals }.rewrite(recorded, known);
    if recorded != known {
        learning.find_moved_handle(recorded, known);
    }
    let Learning { fresh, learnt, changed } = learning;
    for (old, new) in changed {
        if fresh.forward.apply(&old) == old && fresh.back.apply(&new) == new {
            fresh.forward.add(&old, &new);
            fresh.renamed.add(&old, &new);
        }
    }
    (settled, learnt)
}

impl Learning<'_> {
    fn leaves(&mut self, leaves: &Leaves) -> Option<String> {
        let Leaves { name, before, after } = *leaves;
        if json::is_binary(before) {
            return None;
        }
        let rules = &self.fresh.rules;
        let [olds, news] = [before, after].map(|text| tokens::of(text, &rules.declared_in(name, text)));
        let [old_bans, new_bans] = [before, after].map(|text| rules.forbidden_in(name, text));
        if matches!(&olds[..], [only] if only.place.len() == before.len())
            && !after.contains(char::is_whitespace)
        {
            self.note_change(before, after);
            if news.len() != 1 {
                return None;
            }
        }
        let (mut edits, mut temp) = (Edits::new(), None);
        for (old, new) in partners((before, &olds), (after, &news)) {
            let (recorded, replayed) = (&before[old.place.clone()], &after[new.place.clone()]);
            if overlaps(&old_bans, &old.place) || overlaps(&new_bans, &new.place) {
                continue;
            }
            match (&old.kind, &new.kind) {
                (Kind::Declared, Kind::Declared) => {
                    edits.push((new.place.clone(), self.declared(recorded, replayed)))
                }
                (Kind::TempFolder, Kind::TempFolder) => {
                    temp = Some((old, new)).filter(|_| recorded != replayed)
                }
                _ if recorded == replayed => {}
                // A Snowflake id may look like a time in nanoseconds.
                (Kind::Time(time), Kind::Time(again)) if !self.are_stamped(recorded, replayed) => {
                    let is_quantity = time.is_number() && ids::is_quantity(name, &before[..old.place.start]);
                    let fresh = &mut *self.fresh;
                    if is_quantity {
                        continue;
                    }
                    if !fresh.clock.has_paired(recorded, replayed) {
                        if fresh.supplied.has(recorded)
                            || !fresh.clock.pair((time, recorded), (again, replayed))
                        {
                            continue;
                        }
                        fresh.forward.add(recorded, replayed);
                        fresh.note(FreshKind::Time, recorded, replayed);
                    }
                    edits.push((new.place.clone(), recorded.into()));
                }
                _ => {
                    let is_pair = self.ids(leaves, old, new);
                    // Another machine has another folder for them.
                    if let Some((folder, other)) = temp.filter(|_| is_pair)
                        && !before[folder.place.end..old.place.start].contains(['/', '\\', ' ', '\n'])
                    {
                        let path = &before[folder.place.start..old.place.end];
                        self.join(FreshKind::Path, path, &after[other.place.start..new.place.end]);
                    }
                }
            }
        }
        Some(align::edited(after, edits))
    }

    fn ids(&mut self, leaves: &Leaves, old: &Token, new: &Token) -> bool {
        let (recorded, replayed) = (&leaves.before[old.place.clone()], &leaves.after[new.place.clone()]);
        let cores = if matches!(old.kind, Kind::Word) {
            ids::cores(recorded, replayed)
        } else {
            (recorded, replayed)
        };
        let context = Context {
            name: leaves.name,
            before: &leaves.before[..old.place.start],
            after: &leaves.before[old.place.end..],
            is_handle: self.fresh.sent.has(recorded) || self.fresh.sent.has(cores.0),
        };
        let pair = match (&old.kind, &new.kind) {
            _ if !self.are_free(recorded, replayed) || !self.are_free(cores.0, cores.1) => None,
            _ if self.fresh.lasting.has(recorded) => None,
            _ if ids::time_in(cores.0).is_some_and(|at| self.fresh.clock.is_long_ago(at)) => None,
            (Kind::Uuid, Kind::Uuid) => {
                ids::are_uuids(recorded, replayed, &context).then_some((FreshKind::Id, cores))
            }
            (Kind::Word, Kind::Word) if ids::are_temporary(recorded, replayed, &context) => {
                Some((FreshKind::Path, (recorded, replayed)))
            }
            _ if self.are_stamped(cores.0, cores.1) => Some((FreshKind::Id, cores)),
            (Kind::Word, Kind::Word) => {
                ids::are_ids(recorded, replayed, &context).then_some((FreshKind::Id, cores))
            }
            _ => None,
        };
        match pair {
            Some((kind, (recorded, replayed))) => self.join(kind, recorded, replayed),
            None if ids::is_opaque(replayed) => self.note_change(recorded, replayed),
            None => {}
        }
        pair.is_some()
    }

    /// Whether each has the time of one and the same call in it.
    fn are_stamped(&self, recorded: &str, replayed: &str) -> bool {
        ids::spans_between(recorded, replayed).into_iter().any(|span| self.fresh.clock.is_gap(span))
    }

    /// Whether neither has a partner, and neither is in both runs.
    fn are_free(&self, recorded: &str, replayed: &str) -> bool {
        let Fresh { forward, back, .. } = &*self.fresh;
        let has_partner = forward.has(recorded) || back.has(replayed);
        let is_in_both = self.fresh.replayed.has(recorded) || self.fresh.recorded.has(replayed);
        !has_partner && !is_in_both
    }

    fn join(&mut self, kind: FreshKind, recorded: &str, replayed: &str) {
        self.fresh.forward.add(recorded, replayed);
        self.fresh.back.add(replayed, recorded);
        // Should the recorded value turn up after all, it was not fresh, and must not pass for its partner.
        self.fresh.back.add(recorded, replayed);
        self.learnt.add(replayed, recorded);
        self.fresh.note(kind, recorded, replayed);
    }

    fn note_change(&mut self, recorded: &str, replayed: &str) {
        let is_handle = self.fresh.sent.has(recorded) && ids::is_opaque(recorded);
        if is_handle && !replayed.is_empty() && !ids::is_stock(replayed) && self.are_free(recorded, replayed)
        {
            self.changed.push((recorded.into(), replayed.into()));
        }
    }

    /// What stands for `replayed` in the recording. Any value will do for one that no later call uses.
    fn declared(&mut self, recorded: &str, replayed: &str) -> String {
        let fresh = &mut *self.fresh;
        let is_long = recorded.len() >= SHORTEST;
        // The earlier pairs have been put in already.
        if recorded == replayed && is_long {
            return recorded.into();
        }
        if fresh.sent_declared.contains(recorded) || (is_long && fresh.sent.has(recorded)) {
            match fresh.declared.get(recorded) {
                Some(partner) if partner == replayed => return recorded.into(),
                Some(partner) if recorded == replayed => return partner.clone(),
                Some(_) => return replayed.into(),
                None => {}
            }
            if let Some((taken, _)) = fresh.declared.iter().find(|(_, partner)| *partner == replayed) {
                return taken.clone();
            }
            fresh.declared.insert(recorded.into(), replayed.into());
            if is_long {
                fresh.forward.add(recorded, replayed);
            }
            if is_long && replayed.len() >= SHORTEST && !fresh.recorded.has(replayed) {
                fresh.back.add(replayed, recorded);
                self.learnt.add(replayed, recorded);
            }
        }
        if recorded != replayed {
            fresh.note(FreshKind::Declared, recorded, replayed);
        }
        recorded.into()
    }

    /// An answer that has a new structure is a difference in any case. If one handle is left, and one word that
    /// could be its partner, the later calls get that word.
    fn find_moved_handle(&mut self, recorded: &str, known: &str) {
        let words = |json, is_wanted: &dyn Fn(&str) -> bool| {
            let mut words = HashSet::new();
            align::map_leaves(json, &mut |_, text| {
                let found =
                    tokens::of(text, &[]).into_iter().filter(|it| matches!(it.kind, Kind::Word | Kind::Uuid));
                words.extend(found.map(|it| &text[it.place]).filter(|it| is_wanted(it)).map(str::to_owned));
                None
            });
            Vec::from_iter(words)
        };
        let fresh = &*self.fresh;
        let is_left = |word: &str| {
            fresh.sent.has(word) && !fresh.replayed.has(word) && fresh.forward.apply(word) == word
        };
        let [old] = &words(recorded, &|word| is_left(word) && ids::is_opaque(word))[..] else { return };
        let is_new = |word: &str| !fresh.recorded.has(word) && fresh.back.apply(word) == word;
        if let [new] =
            &words(known, &|word| word.len() == old.len() && is_new(word) && ids::is_opaque(word))[..]
        {
            self.changed.push((old.clone(), new.clone()));
        }
    }
}

/// The tokens that stand in the same place, going by those that both texts have.
fn partners<'a>(
    (before, olds): (&str, &'a [Token]),
    (after, news): (&str, &'a [Token]),
) -> Vec<(&'a Token, &'a Token)> {
    fn words<'t>(text: &'t str, tokens: &[Token]) -> Vec<&'t str> {
        let lasts = |token: &Token| matches!(token.kind, Kind::Word | Kind::Uuid);
        tokens.iter().map(|token| if lasts(token) { &text[token.place.clone()] } else { "" }).collect()
    }
    let (mut old_words, mut new_words) = (words(before, olds), words(after, news));
    let [in_old, in_new] =
        [&old_words, &new_words].map(|words| HashSet::<_>::from_iter(words.iter().copied()));
    for word in old_words.iter_mut().chain(&mut new_words) {
        if !in_old.contains(word) || !in_new.contains(word) {
            *word = "";
        }
    }
    let (mut pairs, mut done) = (Vec::new(), (0, 0));
    for (removed, added) in Differ::start().changes(&old_words, &new_words) {
        pairs.extend(olds[done.0..removed.start].iter().zip(&news[done.1..]));
        done = (removed.end, done.1 + (removed.start - done.0) + added.len());
    }
    pairs.extend(olds[done.0..].iter().zip(&news[done.1..]));
    pairs
}
