//! Pairing as many calls with tool uses as can be, and finding what else would have been as good.

use std::collections::VecDeque;

/// A maximum matching of a bipartite graph. Calls and tool uses are numbered from 0.
pub(super) struct Matching {
    uses_of: Vec<Vec<usize>>,
    pub use_of: Vec<Option<usize>>,
    pub call_of: Vec<Option<usize>>,
    /// The calls that some maximum matching leaves out.
    is_spare: Vec<bool>,
}

impl Matching {
    /// `calls_of` has the calls that each tool use may have made. Where there is a choice, lower numbers come first.
    pub fn of(calls_of: &[Vec<usize>], calls: usize) -> Self {
        let mut uses_of = vec![Vec::new(); calls];
        for (tool_use, calls) in calls_of.iter().enumerate() {
            calls.iter().for_each(|call| uses_of[*call].push(tool_use));
        }
        let (use_of, call_of) = (vec![None; calls], vec![None; calls_of.len()]);
        let mut matching = Self { uses_of, use_of, call_of, is_spare: vec![false; calls] };
        (0..calls_of.len()).for_each(|tool_use| matching.augment(calls_of, tool_use));
        let free = Vec::from_iter((0..calls).filter(|call| matching.use_of[*call].is_none()));
        matching.is_spare = matching.displaced_by(free, None);
        matching
    }

    pub fn size(&self) -> usize {
        self.use_of.iter().flatten().count()
    }

    /// The tool uses that a call has in any maximum matching. It has none if one of those leaves it out, since its
    /// own record may then be missing.
    pub fn candidates(&self, call: usize) -> Vec<usize> {
        let Some(own) = self.use_of[call].filter(|_| !self.is_spare[call]) else { return Vec::new() };
        let can_take = |tool_use: &usize| match self.call_of[*tool_use] {
            Some(other) if other != call => {
                let is_open = |next: &usize| *next == own || self.call_of[*next].is_none();
                let displaced = self.displaced_by(vec![other], Some(call));
                displaced
                    .iter()
                    .zip(&self.uses_of)
                    .any(|(is_displaced, uses)| *is_displaced && uses.iter().any(is_open))
            }
            _ => true,
        };
        self.uses_of[call].iter().copied().filter(can_take).collect()
    }

    /// These calls, and all that can lose their tool use as these look for another.
    fn displaced_by(&self, mut waiting: Vec<usize>, except: Option<usize>) -> Vec<bool> {
        let mut displaced = vec![false; self.use_of.len()];
        while let Some(call) = waiting.pop() {
            if Some(call) != except && !std::mem::replace(&mut displaced[call], true) {
                waiting.extend(self.uses_of[call].iter().filter_map(|tool_use| self.call_of[*tool_use]));
            }
        }
        displaced
    }

    /// Finds the tool use a call, along the shortest chain of others that can move on to another.
    fn augment(&mut self, calls_of: &[Vec<usize>], start: usize) {
        let (mut wanted_by, mut waiting) = (std::collections::HashMap::new(), VecDeque::from([start]));
        while let Some(tool_use) = waiting.pop_front() {
            for &call in &calls_of[tool_use] {
                if wanted_by.contains_key(&call) {
                    continue;
                }
                wanted_by.insert(call, tool_use);
                if let Some(holder) = self.use_of[call] {
                    waiting.push_back(holder);
                    continue;
                }
                let mut freed = Some(call);
                while let Some(call) = freed {
                    self.use_of[call] = Some(wanted_by[&call]);
                    freed = self.call_of[wanted_by[&call]].replace(call);
                }
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Matching;

    /// Every way to pair them, as the tool use of each call.
    fn all_matchings(calls_of: &[Vec<usize>], calls: usize) -> Vec<Vec<Option<usize>>> {
        let mut found = vec![vec![None; calls]];
        for (tool_use, calls) in calls_of.iter().enumerate() {
            for matching in found.clone() {
                for call in calls.iter().filter(|call| matching[**call].is_none()) {
                    found.push(matching.clone());
                    found.last_mut().unwrap()[*call] = Some(tool_use);
                }
            }
        }
        found
    }

    #[test]
    fn the_candidates_are_those_of_every_maximum_matching() {
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..2000 {
            let calls = random.usize(1..6);
            let calls_of: Vec<Vec<_>> = (0..random.usize(1..6))
                .map(|_| (0..calls).filter(|_| random.u8(..5) < 2).collect())
                .collect();
            let size = |matching: &Vec<Option<usize>>| matching.iter().flatten().count();
            let mut best = all_matchings(&calls_of, calls);
            let most = best.iter().map(size).max().unwrap();
            best.retain(|matching| size(matching) == most);
            let matching = Matching::of(&calls_of, calls);
            assert!(best.contains(&matching.use_of), "{calls_of:?}");
            for call in 0..calls {
                let expected: Option<BTreeSet<_>> = best.iter().map(|matching| matching[call]).collect();
                assert_eq!(
                    BTreeSet::from_iter(matching.candidates(call)),
                    expected.unwrap_or_default(),
                    "{calls_of:?}"
                );
            }
        }
    }
}
