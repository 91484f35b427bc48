//! The words of a text argument that errors single out, such as a program in a command or a file in a path.
//!
//! Each is too rare to stand out from chance, and any word that was only sent in failures "always fails". So the calls
//! are gone through in order, and the evidence is what a quoted word then foretold in other sessions.

use std::{
    cell::LazyCell,
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use super::{
    MIN_FAILURES, MIN_SESSIONS, Sample,
    candidates::Candidate,
    chance::Tally,
    condition::{Condition, Form, Measure},
    errors,
};
use crate::playbook::untrusted;

const MAX_WORDS: usize = 8;
/// Encoded data is one long word with very many ends.
const MAX_WORD_BYTES: usize = 256;

/// For each word, the sessions whose errors quoted it.
type Quoted<'a> = HashMap<&'a str, BTreeSet<usize>>;

/// The words that several sessions were refused and that have never worked, for each argument that has some.
pub fn refused(samples: &[Sample], allowance: f64) -> Vec<Condition> {
    let blamed = Vec::from_iter(samples.iter().map(blamed));
    let mut arguments = BTreeMap::<&str, Quoted>::new();
    for (sample, blamed) in samples.iter().zip(&blamed) {
        for (argument, word) in blamed {
            arguments.entry(argument).or_default().entry(word).or_default().insert(sample.call.session);
        }
    }
    let allowance = allowance / arguments.len() as f64;
    let lesson = |(argument, quoted): (&str, Quoted)| {
        if quoted.values().all(|sessions| sessions.len() < MIN_SESSIONS) {
            return None;
        }
        let trial = Trial::of(samples, &blamed, argument, &quoted);
        let words = commonest(&quoted, &trial.worked);
        let support: usize = words.iter().map(|word| quoted[word.as_str()].len()).sum();
        (support >= MIN_FAILURES as usize && trial.chance() <= allowance)
            .then(|| Condition::Words(vec![argument.to_owned()], words))
    };
    arguments.into_iter().filter_map(lesson).collect()
}

/// Whether `candidate` guesses at a text's length, marks or first word, and most of its failures have one of the
/// `refused` words.
pub fn outweigh(refused: &[Condition], samples: &[Sample], candidate: &Candidate) -> bool {
    let refused = refused.iter().filter_map(|condition| match condition {
        Condition::Words(path, words) => Some((&path[0], words)),
        _ => None,
    });
    let is_guess = match &candidate.condition {
        Condition::Beyond { measure: Measure::Characters, .. } => !candidate.is_stated,
        Condition::Has(_, Form::FirstWord(word)) => refused.clone().all(|(_, words)| !words.contains(word)),
        Condition::Has(_, Form::Mark(_)) | Condition::Lacks(_, Form::Mark(_) | Form::FirstWord(_)) => true,
        _ => false,
    };
    let has_word = |sample: &&Sample| {
        refused.clone().any(|(argument, refused)| {
            let text = sample.arguments.string(argument).unwrap_or_default();
            words(&text).any(|word| refused.iter().any(|it| it == word))
        })
    };
    let failed = candidate.calls.0.iter().map(|call| &samples[*call as usize]).filter(|it| it.failed);
    is_guess && failed.clone().filter(has_word).count() * 2 > failed.count()
}

/// In the order of the alphabet. Of a path and its ends, the longest stands for all that as many sessions sent.
fn commonest(quoted: &Quoted, worked: &BTreeSet<&str>) -> Vec<String> {
    let recurring = quoted.iter().filter(|(word, it)| it.len() >= MIN_SESSIONS && !worked.contains(*word));
    let mut recurring = Vec::from_iter(recurring);
    recurring.sort_unstable_by_key(|(word, sessions)| (Reverse((sessions.len(), word.len())), **word));
    let ends_in = |path, end| words(path).any(|it| it == end);
    let mut chosen = BTreeSet::new();
    for (&word, _) in recurring {
        if chosen.len() < MAX_WORDS && !chosen.iter().any(|&it| ends_in(it, word) || ends_in(word, it)) {
            chosen.insert(word);
        }
    }
    chosen.into_iter().map(str::to_owned).collect()
}

/// What would have come of warning of each word from when an error quoted it until it worked.
struct Trial<'a> {
    warned: Tally,
    others: Tally,
    worked: BTreeSet<&'a str>,
}

impl<'a> Trial<'a> {
    fn of(samples: &[Sample], blamed: &[Vec<(&str, &'a str)>], argument: &str, quoted: &Quoted<'a>) -> Self {
        let (mut warned, mut others, mut worked) = (Vec::new(), Vec::new(), BTreeSet::new());
        let mut first_session = HashMap::new();
        for (sample, blamed) in samples.iter().zip(blamed) {
            let (text, session) =
                (sample.arguments.string(argument).unwrap_or_default(), sample.call.session);
            let sent = Vec::from_iter(words(&text).filter_map(|word| Some(*quoted.get_key_value(word)?.0)));
            let is_foretold =
                |word| !worked.contains(word) && first_session.get(word).is_some_and(|it| *it != session);
            if sent.iter().any(is_foretold) { &mut warned } else { &mut others }.push(sample.outcome());
            if !sample.failed {
                worked.extend(sent);
            }
            for (_, word) in blamed.iter().filter(|(name, _)| *name == argument) {
                first_session.entry(*word).or_insert(session);
            }
        }
        Self { warned: Tally::from_iter(warned), others: Tally::from_iter(others), worked }
    }

    fn chance(&self) -> f64 {
        let (warned, others) = (self.warned.share(), self.others.share());
        let stands_out = self.warned.mostly_fails() && others.rate() * 2.0 <= warned.rate();
        if stands_out { warned.against(others) } else { 1.0 }
    }
}

/// Each word that its error quotes, after the shortest argument that has it.
fn blamed<'a>(sample: &'a Sample) -> Vec<(&'a str, &'a str)> {
    let quoted = errors::quoted(sample.call.message.as_deref().unwrap_or_default());
    // A server may quote the whole of a path that was sent without its folders.
    let quoted = quoted.filter(|text| text.chars().all(is_in_word)).flat_map(words);
    let quoted = quoted.filter(|word| word.contains(char::is_alphabetic)).filter_map(untrusted::value);
    let texts = LazyCell::new(|| {
        Vec::from_iter(sample.arguments.members().filter_map(|(name, value)| Some((name, value.string()?))))
    });
    let with_argument = |word| {
        let holders =
            texts.iter().filter(|(_, text)| text.contains(word) && words(text).any(|it| it == word));
        let (name, _) = holders.min_by_key(|(_, text)| text.len())?;
        Some((untrusted::recurring_argument(name)?, word))
    };
    quoted.filter_map(with_argument).collect()
}

/// Its words, and after each the ends that follow its slashes. [`pattern`] finds the same.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let with_ends = text
        .split(|c| !is_in_word(c))
        .flat_map(|word| [word].into_iter().chain(word.match_indices('/').map(|(at, _)| &word[at + 1..])));
    with_ends.filter(|word| (1..=MAX_WORD_BYTES).contains(&word.len()))
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || "_-./".contains(c)
}

/// The regular expression for a text that has one of these.
pub fn pattern(words: &[String]) -> String {
    format!(r"(^|[^\w.-])({})($|[^\w./-])", words.join("|").replace('.', "[.]"))
}
