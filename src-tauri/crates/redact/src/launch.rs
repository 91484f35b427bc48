//! The secrets in how a server is started: its variables, its arguments, its address and its headers.

use crate::{MASK, Redactor, credentials};

/// Under these keys of a config every value is taken for a secret, whatever its name.
pub const SECRET_MAPS: [&str; 4] = ["env", "environment", "headers", "http_headers"];
const ENV_FLAGS: [&str; 2] = ["-e", "--env"];

type Pair = (String, String);

impl Redactor {
    /// [`Self::words`] for a config's command, where what `docker run -e NAME=VALUE` passes is as secret as a value
    /// in one of the [`SECRET_MAPS`]. A value that only says where its secret comes from `is_placeholder`.
    pub fn config_words(&self, words: &[String], is_placeholder: impl Fn(&str) -> bool) -> Vec<String> {
        let mask = |(at, masked): (usize, String)| match words[at].split_once('=') {
            Some((name, value))
                if at > 0 && ENV_FLAGS.contains(&&*words[at - 1]) && !is_placeholder(value) =>
            {
                if masked.starts_with(&format!("{name}=")) {
                    format!("{name}={MASK}")
                } else {
                    MASK.to_owned()
                }
            }
            _ => masked,
        };
        self.words(words).into_iter().enumerate().map(mask).collect()
    }

    /// For [`crate::Fingerprints`]: a server's variables, and whatever the rules find in those and in the `words` of
    /// its address and arguments, under a secret's name.
    pub fn secrets_of_launch(&self, env: &[Pair], words: &[String], headers: &[Pair]) -> Vec<Pair> {
        // There is room for only so many fingerprints, so no variable is described twice.
        let built_in = Self::default();
        let others = env.iter().filter(|(name, value)| !built_in.hides(name, value));
        let words: Vec<_> =
            others.map(|(name, value)| format!("{name}={value}")).chain(words.to_vec()).collect();
        let masked = self.words(&words);
        let found = words.iter().zip(&masked).flat_map(|(word, masked)| hidden(word, masked));
        // The bridge gets every header in a variable with a secret's name, also one that only picks a set of tools.
        let is_plain_header = |value: &String| {
            let mut headers = headers.iter().filter(|(_, given)| given == value).peekable();
            headers.peek().is_some()
                && headers.all(|(name, given)| credentials::in_header(name, given).is_empty())
        };
        let variables = env.iter().filter(|(_, value)| !is_plain_header(value)).cloned();
        found.map(|secret| ("SCRY_SECRET".to_owned(), secret.to_owned())).chain(variables).collect()
    }
}

/// The parts of `word` that are masks in `masked`.
fn hidden<'a>(word: &'a str, masked: &'a str) -> impl Iterator<Item = &'a str> {
    let mut kept = masked.split(MASK);
    let mut rest = kept.next().and_then(|start| word.strip_prefix(start));
    kept.map_while(move |next| {
        let (secret, after) = if next.is_empty() { (rest?, "") } else { rest?.split_once(next)? };
        rest = Some(after);
        Some(secret)
    })
}
