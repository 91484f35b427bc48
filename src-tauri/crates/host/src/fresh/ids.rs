//! Whether two words are one random id of two runs.
//!
//! A content hash looks just like a random id. So but for a UUID or a ULID, the look is not enough: there has to be
//! a sign that it is an id, and none that it is a hash.

use super::tokens::SHORTEST;

const HASHES: [&str; 18] = [
    "hash",
    "hashes",
    "sha",
    "blake",
    "crc",
    "digest",
    "checksum",
    "etag",
    "fingerprint",
    "signature",
    "integrity",
    "commit",
    "revision",
    "rev",
    "oid",
    "version",
    "color",
    "colour",
];
const QUANTITIES: [&str; 11] =
    ["count", "total", "size", "bytes", "length", "price", "amount", "balance", "cost", "quantity", "sum"];
/// These may be as long as a hash.
const NONCES: [&str; 5] = ["token", "nonce", "session", "handle", "cursor"];
const IDS: [&str; 17] = [
    "id",
    "uid",
    "uuid",
    "guid",
    "ulid",
    "ref",
    "reference",
    "uri",
    "url",
    "ticket",
    "job",
    "order",
    "request",
    "created",
    "started",
    "opened",
    "new",
];
/// What a broken server gives in place of an id.
const STOCK: [&str; 8] =
    ["undefined", "null", "none", "unknown", "default", "missing", "pending", "redacted"];
const CROCKFORD: &str = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
/// How many words before a value may say what it is.
const NEAR: usize = 3;
const MAX_PATH: usize = 512;

/// Where a recorded word stands.
pub(super) struct Context<'a> {
    /// Of the member that holds the text.
    pub name: &'a str,
    pub before: &'a str,
    pub after: &'a str,
    /// Whether the recorded client sends it later.
    pub is_handle: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Hash,
    Nonce,
    Id,
}

/// Names that are made from content have the versions 3 and 5.
pub(super) fn are_uuids(old: &str, new: &str, context: &Context) -> bool {
    let version = |uuid: &str| b"89abAB".contains(&uuid.as_bytes()[19]).then(|| uuid.as_bytes()[14]);
    let is_alike = has_case_of(old, new) && is_varied(old) && is_varied(new) && distance(old, new) >= 4;
    is_alike
        && match (version(old), version(new)) {
            (Some(b'1' | b'4' | b'6' | b'7'), _) => version(old) == version(new),
            (Some(b'3' | b'5'), _) | (_, Some(b'3' | b'5')) => false,
            _ => distance(old, new) >= 16 && context.sign("") != Some(Sign::Hash),
        }
}

/// When a ULID or a UUID of version 7 was made, in microseconds.
pub(super) fn time_in(id: &str) -> Option<i64> {
    let millis = if is_ulid(id) {
        id[..10].chars().try_fold(0, |sum, c| Some(sum * 32 + CROCKFORD.find(c)? as i64))?
    } else if id.len() == 36 && id.get(13..15) == Some("-7") {
        i64::from_str_radix(&id.get(..13)?.replace('-', ""), 16).ok()?
    } else {
        return None;
    };
    millis.checked_mul(1000)
}

/// For ids that begin with a clock's reading, how many milliseconds lie between the two, by each way to read them:
/// `Date.now()` in base 36, which a cuid has after a letter, and the kinds of Snowflake id.
pub(super) fn spans_between(old: &str, new: &str) -> Vec<i64> {
    let span = |read: &dyn Fn(&str) -> Option<i64>| Some(read(new)? - read(old)?).filter(|span| *span > 0);
    if old.len().abs_diff(new.len()) > 3 || !has_case_of(old, new) {
        return Vec::new();
    }
    if is_number(old) {
        let shifted =
            |bits| span(&|id| Some((id.parse::<u64>().ok().filter(|_| id.len() >= 15)? >> bits) as i64));
        return [16, 22, 23].into_iter().filter_map(shifted).collect();
    }
    let from = |at: usize| span(&|id| i64::from_str_radix(id.get(at..at + 8)?, 36).ok());
    [0, 1].into_iter().filter_map(from).collect()
}

/// The two words without the prefix and suffix that they share, such as `ord_`.
pub(super) fn cores<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let shared = |pairs: &mut dyn Iterator<Item = (u8, u8)>| {
        let alike = pairs.take_while(|(old, new)| old == new).enumerate();
        alike.filter(|(_, (byte, _))| b"-_".contains(byte)).last().map_or(0, |(at, _)| at + 1)
    };
    let start = shared(&mut old.bytes().zip(new.bytes()));
    let (old, new) = (&old[start..], &new[start..]);
    let end = shared(&mut old.bytes().rev().zip(new.bytes().rev()));
    (&old[..old.len() - end], &new[..new.len() - end])
}

pub(super) fn are_ids(old_word: &str, new_word: &str, context: &Context) -> bool {
    let (old, new) = cores(old_word, new_word);
    let prefix = &old_word[..super::align::place_in(old_word, old).start];
    let sign = context.sign(prefix);
    if sign == Some(Sign::Hash) || !are_random(old, new) {
        return false;
    }
    if is_ulid(old) || is_ulid(new) {
        return is_ulid(old) && is_ulid(new);
    }
    if is_hex(old) && [40, 56, 64, 96, 128].contains(&old.len()) {
        return sign == Some(Sign::Nonce);
    }
    // A bundler names a file after its content, and people choose their addresses.
    let is_named_otherwise = context.has_extension() || context.after.starts_with('@');
    context.is_handle || (!is_named_otherwise && (sign.is_some() || !prefix.is_empty()))
}

/// Whether they are names that `mkdtemp` or its like made: one stem, and a short random end.
pub(super) fn are_temporary(old: &str, new: &str, context: &Context) -> bool {
    let before =
        &context.before[context.before.ceil_char_boundary(context.before.len().saturating_sub(MAX_PATH))..];
    let path = before.rsplit([' ', '\n', '"', '\'']).next().unwrap_or_default().to_lowercase();
    let is_temp = |folder: &str| ["tmp", "temp", "t", "shm"].contains(&folder.trim_matches(['.', '_']));
    let is_in_temp = path.contains(['/', '\\']) && path.split(['/', '\\']).any(is_temp);
    let is_named_so = old.starts_with("tmp") || context.before.ends_with("tmp.");
    if !(is_named_so || (is_in_temp && !context.has_extension())) || !old.is_ascii() || !new.is_ascii() {
        return false;
    }
    let shared = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    let stem = shared.min(old.len().min(new.len()).saturating_sub(SHORTEST));
    let (old, new) = (&old[stem..], &new[stem..]);
    // Go ends them with a random number.
    let are_numbers =
        is_number(old) && is_number(new) && old.len().min(new.len()) >= 7 && distance(old, new) >= 4;
    old.len().max(new.len()) <= 12 && (are_numbers || are_random(old, new))
}

/// Whether the member's name or the word just before it says so.
pub(super) fn is_called_hash(name: &str, text: &str, place: std::ops::Range<usize>) -> bool {
    let word = &text[place.clone()];
    let labels = || {
        if place.len() == text.len() {
            words(name)
        } else {
            Vec::from_iter(words(tail(&text[..place.start])).pop())
        }
    };
    word.len() >= SHORTEST && is_hex(word) && labels().iter().any(|label| HASHES.contains(&label.as_str()))
}

/// Whether a number is said to be a count or a price, and so is no time however much it looks like one.
pub(super) fn is_quantity(name: &str, before: &str) -> bool {
    let last = words(tail(before)).pop().or_else(|| words(name).pop());
    let first = words(name).into_iter().next().filter(|word| word == "total");
    last.into_iter().chain(first).any(|word| QUANTITIES.contains(&word.as_str()))
}

/// Whether a word could be an id of any kind, however it was made.
pub(super) fn is_opaque(word: &str) -> bool {
    word.len() >= SHORTEST && word.is_ascii() && !is_plain(word)
}

pub(super) fn is_stock(word: &str) -> bool {
    STOCK.iter().any(|stock| stock.eq_ignore_ascii_case(word))
}

impl Context<'_> {
    /// The nearest word that says what it is, but the member's name has the last word on a hash.
    fn sign(&self, prefix: &str) -> Option<Sign> {
        let of_word = |word: &String| {
            let is_in =
                |list: &[&str]| list.contains(&word.as_str()) || list.contains(&word.trim_end_matches('s'));
            let signs = [(&HASHES[..], Sign::Hash), (&NONCES[..], Sign::Nonce), (&IDS[..], Sign::Id)];
            signs.into_iter().find(|(list, _)| is_in(list)).map(|(_, sign)| sign)
        };
        let name = words(self.name);
        if name.iter().any(|word| of_word(word) == Some(Sign::Hash)) {
            return Some(Sign::Hash);
        }
        let near = words(&format!("{} {prefix}", tail(self.before)));
        let of_name = name.last().and_then(of_word).filter(|_| !self.before.contains(char::is_whitespace));
        near.iter().rev().take(NEAR).find_map(of_word).or(of_name)
    }

    fn has_extension(&self) -> bool {
        self.after.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))
    }
}

/// The end of the last line.
fn tail(text: &str) -> &str {
    text[text.ceil_char_boundary(text.len().saturating_sub(60))..].rsplit('\n').next().unwrap_or_default()
}

/// In lower case: `contentSHA256` has `content` and `sha`.
fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for c in text.replace("md5", " sha ").replace("Md5", " sha ").replace("MD5", " sha ").chars() {
        spaced.extend((c.is_uppercase() && last.is_lowercase()).then_some(' '));
        spaced.push(c.to_ascii_lowercase());
        last = c;
    }
    spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// Either may look tame by chance, so it is the two together that have to look random.
fn are_random(old: &str, new: &str) -> bool {
    let (length, both) = (old.len().min(new.len()), |test: fn(&str) -> bool| test(old) && test(new));
    // The digits of `Math.random()` in base 36 vary in number.
    let is_base_36 = |word: &str| (9..=13).contains(&word.len()) && !word.contains(char::is_uppercase);
    let leeway = if both(is_base_36) && !both(is_hex) { 2 } else { 0 };
    let is_alike = length >= SHORTEST
        && old.len().abs_diff(new.len()) <= leeway
        && both(|word| word.is_ascii() && is_varied(word) && !is_stock(word))
        && distance(old, new) >= if length < 8 { 3 } else { 4 }
        && (length < 16 || is_hex(old) == is_hex(new))
        && (length < 8 || has_case_of(old, new));
    is_alike
        && !both(is_number)
        && !both(|word| word.split_once(['-', '_']).is_some_and(|(prefix, _)| is_label(prefix)))
        && !both(|word| word.rsplit_once(['-', '_']).is_some_and(|(_, suffix)| is_label(suffix)))
        && (both(is_hex)
            || if length < 12 { oddness(old) + oddness(new) >= 2 } else { !is_plain(old) && !is_plain(new) })
}

/// Whether it reads as words and numbers, such as `draft2`, `big-red-7` or `inProgress`.
fn is_plain(word: &str) -> bool {
    word.split(['-', '_']).all(|part| !is_shuffled(part) && is_sayable(part))
}

/// How many signs of chance it shows. A word of a language seldom has more than one.
fn oddness(word: &str) -> usize {
    let of_part = |part: &str| {
        let lower = part.to_lowercase();
        let rare = lower.replace("qu", "").matches(['j', 'q', 'x', 'z']).count();
        let starts_oddly = part.starts_with(|c: char| c.is_ascii_digit()) && !is_number(part);
        let signs = rare + usize::from(!is_sayable(part)) + usize::from(starts_oddly);
        // A code such as `XQ1234` is made of any letters.
        let is_code = !part.contains(char::is_lowercase) && part.matches(char::is_uppercase).count() < 4;
        if is_shuffled(part) {
            2
        } else if is_code {
            0
        } else {
            signs
        }
    };
    word.split(['-', '_']).map(of_part).sum()
}

/// Whether it mixes digits with letters, or capitals with small ones, as no name does.
fn is_shuffled(part: &str) -> bool {
    let letters = part.trim_matches(|c: char| c.is_ascii_digit());
    let words = words(letters);
    let is_cased =
        words.len() < 2 || (words.iter().all(|word| word.len() > 1) && letters.len() >= 4 * words.len());
    let is_shouted = |run: &[u8]| run[..2].iter().all(u8::is_ascii_uppercase) && run[2].is_ascii_lowercase();
    let has_one_number = part.starts_with(letters) || part.ends_with(letters) || letters.len() < 2;
    letters.contains(|c: char| c.is_ascii_digit())
        || !has_one_number
        || !is_cased
        || letters.as_bytes().windows(3).any(is_shouted)
}

fn is_sayable(part: &str) -> bool {
    words(part).iter().all(|word| word.split(['a', 'e', 'i', 'o', 'u', 'y']).all(|run| run.len() < 4))
}

/// Such as the `ord` of `ord_3f9a1c2e`, which says what kind of thing it is.
fn is_label(part: &str) -> bool {
    let is_all = |test: fn(&u8) -> bool| part.bytes().all(|byte| test(&byte));
    part.len() >= 2 && (is_all(u8::is_ascii_lowercase) || is_all(u8::is_ascii_uppercase)) && is_plain(part)
}

fn has_case_of(old: &str, new: &str) -> bool {
    let case = |word: &str| (word.contains(char::is_lowercase), word.contains(char::is_uppercase));
    match (case(old), case(new)) {
        ((true, false), (false, true)) | ((false, true), (true, false)) => false,
        (one, other) => old.len() < 20 || one == other || one == (false, false) || other == (false, false),
    }
}

/// Unlike a run of zeros.
fn is_varied(word: &str) -> bool {
    let mut bytes: Vec<_> = word.bytes().collect();
    bytes.sort_unstable();
    bytes.dedup();
    bytes.len() >= if word.len() < 16 { 2 } else { 6 }
}

fn distance(old: &str, new: &str) -> usize {
    old.bytes().zip(new.bytes()).filter(|(old, new)| old != new).count()
}

fn is_hex(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit() || b"-_".contains(&byte))
}

fn is_ulid(word: &str) -> bool {
    word.len() == 26 && word.starts_with("01") && word.chars().all(|c| CROCKFORD.contains(c))
}
