//! Joining the causes of one server that a person would take for the same, which only their differences show.

use std::collections::{BTreeMap, BTreeSet};

use scry_db::cause::{GAP, MAX_CHARS, bare, is_code, leads_to_cause};
use scry_filter::{Condition, Field, Filter, Value, term};

/// In a template, for any text. No cause has one.
const ANY: &str = "*";
/// A filter has at most twice as many terms.
const MAX_TEMPLATES: usize = 100;

/// Causes that are one.
pub(super) struct Group {
    /// Places in the list that was given.
    pub causes: Vec<usize>,
    /// What they share.
    pub text: String,
    /// Of that list, these terms match its causes and no other.
    pub terms: String,
}

#[derive(Clone)]
struct Template<'a> {
    words: Vec<&'a str>,
    causes: usize,
}

/// The `causes` differ in more than case.
pub(super) fn group(causes: &[&str]) -> Vec<Group> {
    let each = causes.iter().map(|cause| Template { words: cause.split(' ').collect(), causes: 1 });
    let mut templates = join_roots(join_variants(each.collect()));
    templates.retain(|template| template.causes > 1);
    templates.sort_by_key(|template| std::cmp::Reverse(template.causes));
    templates.truncate(MAX_TEMPLATES);
    // A cause may fit several, and goes to the one that says most.
    templates.sort_by_key(|template| std::cmp::Reverse(count_words(&template.words)));

    let patterns = Vec::from_iter(templates.iter().map(Template::pattern));
    let filter =
        |pattern: &String| Filter::default().with(Field::Cause, Condition::Wildcard(pattern.clone()));
    let filters = Vec::from_iter(patterns.iter().map(filter));
    let mut taken = vec![(Vec::new(), BTreeSet::new()); templates.len()];
    let mut groups = Vec::new();
    let alone = |place: usize| Group {
        causes: vec![place],
        text: causes[place].to_owned(),
        terms: term("cause", causes[place]),
    };
    for (place, cause) in causes.iter().enumerate() {
        let mut fitting =
            (0..filters.len()).filter(|it| filters[*it].matches(|_| Some(Value::Text(cause))) == Some(true));
        match fitting.next() {
            Some(first) => {
                taken[first].0.push(place);
                fitting.for_each(|later| _ = taken[later].1.insert(first));
            }
            None => groups.push(alone(place)),
        }
    }
    for (index, (members, rivals)) in taken.into_iter().enumerate().filter(|(_, it)| !it.0.is_empty()) {
        let others = rivals.into_iter().map(|rival| format!(" -{}", term("cause", &patterns[rival])));
        let terms = term("cause", &patterns[index]) + &String::from_iter(others);
        groups.push(match members[..] {
            [only] => alone(only),
            _ => Group { causes: members, text: templates[index].text(), terms },
        });
    }
    groups
}

/// Joins those that differ in one word which is a value, such as a table's name.
fn join_variants(templates: Vec<Template>) -> Vec<Template> {
    let mut variants = BTreeMap::<_, Vec<usize>>::new();
    for (index, Template { words, .. }) in templates.iter().enumerate() {
        for at in (1..words.len()).filter(|at| !is_code(words[*at]) && !leads_to_cause(words[at - 1])) {
            variants.entry((&words[..at], &words[at + 1..])).or_default().push(index);
        }
    }
    let mut variants = Vec::from_iter(variants.into_iter().filter(|(_, members)| members.len() > 1));
    variants.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    let (mut is_joined, mut joined) = (vec![false; templates.len()], Vec::new());
    for ((before, after), mut members) in variants {
        members.retain(|member| !is_joined[*member]);
        let words = Vec::from_iter(members.iter().map(|member| templates[*member].words[before.len()]));
        let is_name = |word: &&str| word.contains(GAP) || word.contains(char::is_uppercase);
        let shared = count_words(before) + count_words(after);
        let ends_label = before.last().is_some_and(|word| word.ends_with(':'));
        // The less that speaks for a value, the more they must share. "Connection reset" is not "Connection refused".
        let enough = if words.iter().all(is_name) || ends_label {
            2
        } else if words.len() > 2 {
            3
        } else {
            6
        };
        let negates = words.iter().any(|word| ["not", "no"].contains(word));
        if members.len() > 1 && shared >= enough && !negates {
            members.iter().for_each(|member| is_joined[*member] = true);
            joined.push(Template { words: [before, &[ANY], after].concat(), causes: members.len() });
        }
    }
    joined.extend(
        templates.iter().zip(is_joined).filter(|(_, is_joined)| !is_joined).map(|(it, _)| it.clone()),
    );
    joined
}

/// Joins those with the same codes that end in the same reason, whatever each layer above has put before it.
fn join_roots(templates: Vec<Template>) -> Vec<Template> {
    let mut joined = BTreeMap::<_, Template>::new();
    for template in templates {
        let codes = BTreeSet::from_iter(template.words.iter().filter(|it| is_code(it)).map(|it| bare(it)));
        let root = root(&template.words)
            .iter()
            .filter(|word| !is_gap(word) && !is_code(word))
            .map(|it| it.to_ascii_lowercase());
        joined
            .entry((codes, Vec::from_iter(root)))
            .and_modify(|earlier| earlier.absorb(&template))
            .or_insert(template);
    }
    joined.into_values().collect()
}

/// The last clause that says something, or its part after a value if that says enough.
fn root<'a, 'b>(words: &'b [&'a str]) -> &'b [&'a str] {
    // One that had to be cut goes on to repeat some input, so its reason is its first long clause.
    if words.iter().map(|word| word.chars().count() + 1).sum::<usize>() >= MAX_CHARS {
        let mut clauses = words.split_inclusive(|word| word.ends_with(':'));
        return clauses.find(|clause| count_words(clause) >= 5).unwrap_or(words);
    }
    let starts_root = |at: &usize| {
        let (before, said) = (words[at - 1], count_words(&words[*at..]));
        (before.ends_with(':') && said >= 3) || (is_gap(before) && said >= 5)
    };
    &words[(1..words.len()).rfind(starts_root).unwrap_or(0)..]
}

fn is_gap(word: &str) -> bool {
    word == ANY || bare(word) == GAP
}

fn count_words(words: &[&str]) -> usize {
    words.iter().filter(|word| word.contains(char::is_alphanumeric)).count()
}

impl Template<'_> {
    /// Keeps the longest sequence of words that the two share.
    fn absorb(&mut self, other: &Self) {
        let (ours, theirs) = (&self.words, &other.words);
        let is_shared = |a: usize, b: usize| ours[a].eq_ignore_ascii_case(theirs[b]);
        // How many are shared from each pair of places on.
        let mut shared = vec![vec![0; theirs.len() + 1]; ours.len() + 1];
        for (a, b) in (0..ours.len()).flat_map(|a| (0..theirs.len()).map(move |b| (a, b))).rev() {
            let taking = if is_shared(a, b) { shared[a + 1][b + 1] + 1 } else { 0 };
            shared[a][b] = taking.max(shared[a + 1][b]).max(shared[a][b + 1]);
        }
        let (mut a, mut b, mut words) = (0, 0, Vec::new());
        while a < ours.len() || b < theirs.len() {
            let are_left = a < ours.len() && b < theirs.len();
            let (word, steps) = match are_left {
                true if is_shared(a, b) => (ours[a], (1, 1)),
                true if shared[a + 1][b] < shared[a][b + 1] => (ANY, (0, 1)),
                _ => (ANY, if a < ours.len() { (1, 0) } else { (0, 1) }),
            };
            words.push(word);
            (a, b) = (a + steps.0, b + steps.1);
        }
        words.dedup_by(|a, b| *a == ANY && *b == ANY);
        *self = Self { words, causes: self.causes + other.causes };
    }

    /// What stands for [`ANY`] may be nothing, so it takes the spaces around it.
    fn pattern(&self) -> String {
        self.words.join(" ").replace(" *", ANY).replace("* ", ANY)
    }

    fn text(&self) -> String {
        let mut words = Vec::from_iter(self.words.iter().map(|word| if *word == ANY { GAP } else { word }));
        words.dedup_by(|a, b| is_gap(a) && is_gap(b));
        words.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(causes: &[&str]) -> Vec<String> {
        let groups = group(causes);
        for Group { causes: members, terms, .. } in &groups {
            let filter = Filter::parse(terms, &chrono::Utc::now()).unwrap();
            let found =
                (0..causes.len()).filter(|it| filter.matches(|_| Some(Value::Text(causes[*it]))).unwrap());
            assert_eq!(&Vec::from_iter(found), members, "{terms} in {causes:?}");
        }
        assert_eq!(groups.iter().map(|group| group.causes.len()).sum::<usize>(), causes.len());
        groups.into_iter().map(|group| group.text).collect()
    }

    #[test]
    fn causes_that_differ_in_a_value_or_in_what_wraps_them_are_one() {
        for (causes, shared) in [
            (&["Shelf Teas is empty", "Shelf Cups is empty", "Shelf … is empty"][..], "Shelf … is empty"),
            (&["no shelf named teas", "no shelf named cups", "no shelf named pots"], "no shelf named …"),
            (&["Unknown field: size", "Unknown field: colour"], "Unknown field: …"),
            (&["Denied: step …: lid is not shut", "Denied: lid is not shut"], "Denied: … lid is not shut"),
            (
                &["400 Unknown shelf name: …", "400 GET …: Unknown shelf name: …"],
                "400 … Unknown shelf name: …",
            ),
            (&["cannot brew: 404 Not Found", "cannot pour tea: 404 Not Found"], "cannot … 404 Not Found"),
        ] {
            assert_eq!(texts(causes), [shared]);
        }
    }

    #[test]
    fn causes_that_call_for_different_fixes_stay_apart() {
        for causes in [
            &["Connection refused", "Connection reset", "Connection closed"][..],
            &["Fetching the page gave HTTP error: 403", "Fetching the page gave HTTP error: 404"],
            &["Error (400): the call went wrong", "Error (500): the call went wrong"],
            &["An API error occurred: token_revoked", "An API error occurred: rate_limited"],
            &["Cup not found", "Pot not found"],
            &["the token has expired", "the token has changed"],
        ] {
            assert_eq!(texts(causes), causes);
        }
    }

    #[test]
    fn each_groups_terms_find_exactly_its_causes() {
        let words = ["no", "tea", "Pot", "cup:", "…", "…:", "404", "error:", "50%", "a_b", "\"", "left"];
        let mut random = fastrand::Rng::with_seed(16);
        for _ in 0..40 {
            let mut cause =
                |_| Vec::from_iter((0..random.usize(2..7)).flat_map(|_| random.choice(words))).join(" ");
            // No cause ends with a stop.
            let causes = (0..150).map(&mut cause).map(|it| it.trim_end_matches(':').to_owned());
            let causes = BTreeSet::from_iter(causes);
            texts(&Vec::from_iter(causes.iter().map(String::as_str)));
        }
    }
}
