//! Which names hold secrets. Names are compared by their letters alone, so `apiKey`, `API_KEY` and
//! `x-api-key` are one name, and by their ending, so `db_password` is secret and `password_hint` is not.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{built_in, compile, values};

pub(crate) const MAX_NAME: usize = 128;

/// People choose these, so any word can be one.
#[rustfmt::skip]
const PASSWORD_ENDINGS: &[&str] = &[
    "password", "passwords", "passwd", "passphrase", "passcode", "pswd", "passwort", "kennwort", "mnemonic",
    "seedphrase", "recoveryphrase", "dbpass", "smtppass", "mailpass", "userpass", "adminpass", "rootpass",
    "redispass", "mysqlpass", "storepass", "keypass", "sshpass", "requirepass", "masterauth", "pwd", "bindpw",
    "rootpw", "psk", "paswd", "pasword", "psswd",
];

#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "secret", "secrets", "token", "credential", "credentials", "authorization", "cookie", "cookies", "bearer", "jwt",
    "apikeys", "accesstokens", "apitokens", "authtokens", "refreshtokens", "codeverifier", "basicauth", "githubpat",
    "gitlabpat", "keydata", "dockerconfig", "accesssignature", "honeycombteam", "clientassertion", "authident",
];

/// A `key` is a secret when it is one of these kinds, or belongs to one of these services.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "access", "secret", "private", "priv", "signing", "encryption", "decryption", "master", "license",
    "client", "app", "application", "auth", "session", "service", "role", "ssh", "subscription", "account", "shared",
    "deploy", "unseal", "admin", "consumer", "hmac", "jwt", "openai", "anthropic", "gemini", "groq", "stripe", "sendgrid",
    "mailgun", "twilio", "aws", "azure", "supabase",
];

/// Too short to be matched as an ending: `bypass` and `oauth` are no secrets.
const SECRET_NAMES: &[&str] = &["pass", "auth", "pat", "otp", "cvv"];

/// On their own these are everyday words of parsers, test runners and settings too.
#[rustfmt::skip]
const VAGUE_NAMES: &[&str] = &[
    "token", "pass", "auth", "pat", "cookie", "cookies", "secrets", "credential", "credentials", "authorization",
    "bearer", "jwt", "mnemonic",
];

/// Positions, symbols, and the names of secrets. They are matched as whole words, or `developer_token` would be a
/// `per_token`.
#[rustfmt::skip]
const ORDINARY_ENDINGS: &[&str] = &[
    "progresstoken", "nextpagetoken", "prevpagetoken", "previouspagetoken", "startpagetoken", "nexttoken",
    "continuationtoken", "paginationtoken", "cursortoken", "synctoken", "resumptiontoken", "cancellationtoken",
    "idempotencytoken", "maxtoken", "pertoken", "firsttoken", "stoptoken", "eostoken", "bostoken", "padtoken",
    "unktoken", "septoken", "clstoken", "masktoken", "designtoken", "unexpectedtoken", "pullsecret", "pullsecrets",
    "existingsecret", "oldpwd", "nopasswd",
];

/// These say which copy or form of the secret it is: `secret_value`, `API_KEY_PROD`.
#[rustfmt::skip]
const NEUTRAL_ENDINGS: &[&str] = &[
    "value", "string", "hash", "confirmation", "confirm", "header", "base", "pem", "json", "prod", "production",
    "dev", "staging", "test", "live", "old", "new", "plain", "plaintext", "hex",
];

/// Keys that are published, or that look something up.
#[rustfmt::skip]
const ORDINARY_KEYS: &[&str] = &[
    "public", "pub", "virtual", "order", "publishable", "primary", "foreign", "sort", "partition", "cache", "project", "issue", "space",
    "storage", "idempotency", "object", "row", "host", "site", "routing", "item", "parent", "dedup", "websocket",
];

/// Before other words, as in `API_KEY_MAPS`, these may still name a secret, unless one of the endings below follows.
const INNER_WORDS: &[&str] = &["password", "secret", "token", "apikey", "privatekey", "accesskey"];

#[rustfmt::skip]
const DESCRIBING_ENDINGS: &[&str] = &[
    "id", "ids", "name", "names", "ref", "arn", "url", "uri", "endpoint", "path", "file", "dir", "address", "hint", "type",
    "version", "at", "count", "tokens", "digest", "checksum", "fingerprint", "algorithm", "policy", "class", "izer",
];

/// Secret only as parameters of a URL.
const QUERY_NAMES: &[&str] = &["key", "sig", "signature", "xamzsignature", "xgoogsignature", "code"];

/// Part of every built-in name. Searching for these spares a look at each word of a text.
const HINTS: &str = concat!(
    r"(?i-u:pas[sw]|pwd|ps+wd|kennwort|secret|token|cred|auth|cookie|bearer|jwt|mnemonic|phrase|key|verifier",
    r"|dockerconfig|honeycomb|assertion|(?:pat|otp|cvv|psk|pw)(?:[0-9_]|\b)|signature|(?:sig|code)=)",
);

/// How sure a name is to hold a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// Such as `maps_key`: only a value that looks generated is one.
    Possible,
    /// See [`QUERY_NAMES`]. A short word is no secret there, as in `?code=US`.
    Query,
    /// See [`VAGUE_NAMES`].
    Vague,
    Secret,
    Password,
    /// One of the user's `keys`, which hides a value whatever it looks like.
    Users,
}

impl Kind {
    /// Whether `value` is a secret under `name`, which is of this kind.
    pub fn hides(self, name: &str, value: &str) -> bool {
        match self {
            Self::Users => !values::is_absent(value),
            Self::Possible if fold(name).contains("password") => {
                values::is_password_like(value) && Self::Secret.hides(name, value)
            }
            Self::Query if value.len() < 6 || (name == "code" && values::is_words(value)) => false,
            // An id is often a prefix and a short random part.
            Self::Possible => {
                let is_long = value.len() >= 32 || value.split(['_', '-', '.']).any(|part| part.len() >= 16);
                is_long && values::is_generated(value) && Self::Secret.hides(name, value)
            }
            _ => !values::is_placeholder(value) && !values::is_harmless(name, value),
        }
    }
}

/// The default compiles no pattern until it is asked for [`Names::hints`].
#[derive(Debug, Default)]
pub(crate) struct Names {
    secret: Vec<String>,
    /// [`HINTS`] and the user's names, if there are any.
    hints: Option<Regex>,
    pub keep: Vec<String>,
}

impl Names {
    pub fn new(secret: &[String], keep: &[String]) -> Self {
        let fold_all = |names: &[String]| -> Vec<String> {
            names.iter().map(|name| fold(name)).filter(|name| !name.is_empty()).collect()
        };
        let (secret, mut keep) = (fold_all(secret), fold_all(keep));
        keep.retain(|name| !secret.contains(name));
        let spelt = |name: &String| name.chars().map(String::from).collect::<Vec<_>>().join("[-_. /:]*");
        let own: Vec<_> = secret.iter().map(spelt).collect();
        // With more names than a pattern can hold, every word is looked at.
        let hints =
            || compile(&format!("(?i:{})|{HINTS}", own.join("|"))).unwrap_or_else(|_| built_in(r"\w+"));
        Self { hints: (!own.is_empty()).then(hints), secret, keep }
    }

    /// The places in `text` that may be part of a secret's name.
    pub fn hints(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        static BUILT_IN: LazyLock<Regex> = LazyLock::new(|| built_in(HINTS));
        self.hints.as_ref().unwrap_or_else(|| &BUILT_IN).find_iter(text).map(|hint| hint.range())
    }

    /// As [`Self::kind`], but quicker on the many names that are ordinary.
    pub fn kind_if_hinted(&self, name: &str) -> Option<Kind> {
        (name.len() <= MAX_NAME && self.hints(name).next().is_some()).then(|| self.kind(name)).flatten()
    }

    pub fn kind(&self, name: &str) -> Option<Kind> {
        if name.len() > MAX_NAME {
            return None;
        }
        let folded = fold(name);
        if self.secret.iter().any(|secret| ends_with_word(name, &folded, secret)) {
            return Some(Kind::Users);
        }
        if self.keep.contains(&folded) { None } else { built_in_kind(name, &folded) }
    }

    pub fn kind_in_url(&self, name: &str) -> Option<Kind> {
        let is_secret = QUERY_NAMES.contains(&fold(name).as_str()) && !self.is_kept(name);
        self.kind(name).or(is_secret.then_some(Kind::Query))
    }

    /// Whether `key` on its own may be a secret's name after this word. "Public key" is none.
    pub fn may_qualify_key(&self, word: &str) -> bool {
        !self.is_kept("key") && !ORDINARY_KEYS.contains(&fold(word).as_str())
    }

    pub fn is_kept(&self, name: &str) -> bool {
        !self.keep.is_empty() && self.keep.contains(&fold(name))
    }

    pub fn hides(&self, name: &str, value: &str) -> bool {
        self.kind(name).is_some_and(|kind| kind.hides(name, value))
    }

    /// Of a flag or a variable's name, and nothing more.
    pub fn kind_of_word(&self, word: &str) -> Option<Kind> {
        match word {
            "--key" => Some(Kind::Secret),
            _ if word.starts_with("--no-") || !word.chars().all(is_name_char) => None,
            _ => self.kind_if_hinted(word),
        }
    }

    /// Of a name that is given as a value: a parameter's path, a column, or the label or selector of a field.
    pub fn kind_of_label(&self, label: &str) -> Option<Kind> {
        if label.len() > MAX_NAME || self.hints(label).next().is_none() {
            return None;
        }
        let mut words = label.split(|c: char| !is_name_char(c));
        let field = words.find(|word| label.len() <= 40 && word.eq_ignore_ascii_case("password"));
        let is_short = label.split(' ').count() <= 4;
        is_short.then(|| self.kind(label)).flatten().max(field.and_then(|field| self.kind(field)))
    }
}

fn built_in_kind(name: &str, folded: &str) -> Option<Kind> {
    let ends_with_any = |name: &str, endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let has_last_word = |words: &[&str]| words.iter().any(|word| ends_with_word(name, folded, word));
    let numbered = folded.trim_end_matches(|c: char| c.is_ascii_digit());
    let encoded = folded.strip_suffix("b64");
    let stem = encoded.or_else(|| NEUTRAL_ENDINGS.iter().find_map(|ending| numbered.strip_suffix(ending)));
    let stem = stem.unwrap_or(numbered);
    let is_variable = ends_with_any(name, &["_KEY", "_PAT", "_AUTH"]);
    // On its own `page_token` is a place in a list, but `FB_PAGE_TOKEN` is a credential.
    if folded == "pagetoken" || has_last_word(ORDINARY_ENDINGS) {
        None
    } else if VAGUE_NAMES.contains(&folded) {
        Some(Kind::Vague)
    } else if ends_with_any(stem, PASSWORD_ENDINGS) || ends_with_any(name, &["_PASS", "_PW"]) {
        Some(Kind::Password)
    } else if SECRET_NAMES.contains(&numbered) || ends_with_any(stem, SECRET_ENDINGS) {
        Some(Kind::Secret)
    } else if let Some(kind) = stem.strip_suffix("key") {
        if ends_with_any(kind, SECRET_KEYS) {
            Some(Kind::Secret)
        } else if kind.is_empty() || ends_with_any(kind, ORDINARY_KEYS) {
            None
        } else {
            Some(if is_variable { Kind::Vague } else { Kind::Possible })
        }
    } else if is_variable {
        Some(Kind::Secret)
    } else if has_last_word(&["pass", "pw"]) {
        Some(Kind::Vague)
    } else {
        let has_word =
            INNER_WORDS.iter().any(|word| stem.contains(word)) && !ends_with_any(stem, DESCRIBING_ENDINGS);
        (has_word || has_last_word(&["auth", "pat", "creds"])).then_some(Kind::Possible)
    }
}

pub(crate) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

pub(crate) fn fold(name: &str) -> String {
    let mut folded = String::with_capacity(name.len());
    for c in name.chars().filter(|c| c.is_alphanumeric()) {
        if c.is_ascii() { folded.push(c.to_ascii_lowercase()) } else { folded.extend(c.to_lowercase()) }
    }
    folded
}

/// The user's `pin` covers `card_pin` and `cardPin`, but not `spin`.
fn ends_with_word(name: &str, folded: &str, folded_word: &str) -> bool {
    let starts_word = |at: usize, c: char| {
        at == 0 || !c.is_alphanumeric() || (c.is_uppercase() && !name[..at].ends_with(char::is_uppercase))
    };
    folded.ends_with(folded_word)
        && name.char_indices().any(|(at, c)| starts_word(at, c) && fold(&name[at..]) == folded_word)
}
