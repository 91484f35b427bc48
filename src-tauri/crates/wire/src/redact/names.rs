//! Which names hold secrets. Names are compared by their letters alone, so `apiKey`, `API_KEY` and
//! `x-api-key` are one name, and by their ending, so `db_password` is secret and `password_hint` is not.

#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "password", "passwords", "passwd", "passphrase", "passcode", "secret", "secrets", "token", "credential",
    "credentials", "authorization", "cookie", "cookies", "bearer", "jwt", "mnemonic", "seedphrase", "apikeys",
    "accesstokens", "apitokens", "authtokens", "refreshtokens", "codeverifier", "basicauth", "dbpass", "smtppass",
    "mailpass", "userpass", "adminpass", "redispass", "mysqlpass", "dbpwd", "mysqlpwd", "userpwd", "githubpat",
    "gitlabpat",
];

/// A `key` is a secret when it is one of these kinds, or belongs to one of these services.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "access", "secret", "private", "signing", "encryption", "master", "license", "client", "app",
    "application", "auth", "session", "service", "role", "ssh", "subscription", "account", "shared", "deploy",
    "admin", "consumer", "openai", "anthropic", "gemini", "groq", "stripe", "sendgrid", "mailgun", "twilio", "aws",
    "azure", "supabase",
];

/// Too short to be matched as an ending: `bypass` and `oauth` are no secrets.
const SECRET_NAMES: &[&str] = &["pass", "pwd", "auth", "pat", "otp", "cvv"];

/// Tokens that are positions or symbols. They are matched as whole words, or `developer_token` would be a `per_token`.
#[rustfmt::skip]
const ORDINARY_TOKENS: &[&str] = &[
    "progresstoken", "nextpagetoken", "prevpagetoken", "previouspagetoken", "startpagetoken", "nexttoken",
    "continuationtoken", "paginationtoken", "cursortoken", "synctoken", "resumptiontoken", "cancellationtoken",
    "idempotencytoken", "maxtoken", "pertoken", "firsttoken", "stoptoken", "eostoken", "bostoken", "padtoken",
    "designtoken", "unexpectedtoken",
];

/// These say which copy or form of the secret it is: `secret_value`, `API_KEY_PROD`.
#[rustfmt::skip]
const NEUTRAL_ENDINGS: &[&str] = &[
    "value", "string", "hash", "confirmation", "confirm", "header", "base", "pem", "json", "prod", "production",
    "dev", "staging", "test", "live", "old", "new",
];

/// In a variable's name, `_KEY` is a secret unless it is one of these.
#[rustfmt::skip]
const ORDINARY_KEYS: &[&str] = &[
    "publickey", "primarykey", "foreignkey", "sortkey", "partitionkey", "cachekey", "projectkey", "issuekey",
    "spacekey", "storagekey",
];

/// Secret only as parameters of a URL.
const QUERY_NAMES: &[&str] = &["key", "sig", "signature", "xamzsignature", "xgoogsignature", "code"];

#[derive(Debug, Clone, Default)]
pub(super) struct Names {
    secret: Vec<String>,
    pub keep: Vec<String>,
}

impl Names {
    pub fn new(secret: &[String], keep: &[String]) -> Self {
        let fold_all =
            |names: &[String]| names.iter().map(|name| fold(name)).filter(|name| !name.is_empty()).collect();
        Self { secret: fold_all(secret), keep: fold_all(keep) }
    }

    pub fn is_secret(&self, name: &str) -> bool {
        if name.len() > 128 {
            return false;
        }
        let folded = fold(name);
        if self.keep.contains(&folded) {
            return false;
        }
        if self.secret.iter().any(|secret| folded == *secret || ends_with_word(name, secret)) {
            return true;
        }
        let ends_with_any =
            |name: &str, endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let numbered = folded.trim_end_matches(|c: char| c.is_ascii_digit());
        let stem =
            NEUTRAL_ENDINGS.iter().find_map(|ending| numbered.strip_suffix(ending)).unwrap_or(numbered);
        let variable = ends_with_any(name, &["_KEY", "_PASS", "_PWD", "_PAT", "_AUTH"]);
        SECRET_NAMES.contains(&numbered)
            || (ends_with_any(stem, SECRET_ENDINGS) && !is_ordinary_token(name, &folded))
            || stem.strip_suffix("key").is_some_and(|kind| ends_with_any(kind, SECRET_KEYS))
            || (variable && !ends_with_any(stem, ORDINARY_KEYS))
    }

    pub fn is_secret_in_url(&self, name: &str) -> bool {
        let folded = fold(name);
        self.is_secret(name) || (QUERY_NAMES.contains(&folded.as_str()) && !self.keep.contains(&folded))
    }

    /// A flag or a variable's name, and nothing more.
    pub fn is_secret_word(&self, word: &str) -> bool {
        word.chars().all(is_name_char) && (self.is_secret(word) || word == "--key")
    }

    /// A secret's name, or the label or selector of a password field.
    pub fn labels_secret(&self, label: &str) -> bool {
        let mut words = label.split(|c: char| !is_name_char(c));
        let names_field = |word: &str| word.eq_ignore_ascii_case("password") && self.is_secret(word);
        self.is_secret_word(label) || (label.len() <= 40 && words.any(names_field))
    }

    /// A flag whose next word is a secret, such as `--api-key`.
    pub fn is_secret_flag(&self, word: &str) -> bool {
        word.starts_with('-') && !word.starts_with("--no-") && self.is_secret_word(word)
    }
}

/// Whether a value shows that its name meant something else: a package's version, a count of tests, a directory.
pub(super) fn is_harmless(name: &str, value: &str) -> bool {
    let numbers: Vec<_> = value.trim_start_matches(['^', '~', '>', '=']).splitn(4, '.').collect();
    let is_number =
        |text: &&str| (1..=4).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_path = || value.starts_with(['/', '~']) || value.get(1..3) == Some(":\\");
    (numbers.len() == 3 && numbers.iter().all(is_number))
        || (name.eq_ignore_ascii_case("pass") && is_number(&value))
        || (name.eq_ignore_ascii_case("pwd") && is_path())
}

fn is_ordinary_token(name: &str, folded: &str) -> bool {
    // On its own this is a place in a list, but `FB_PAGE_TOKEN` is a credential.
    folded == "pagetoken"
        || ORDINARY_TOKENS
            .iter()
            .any(|token| folded == *token || (folded.ends_with(token) && ends_with_word(name, token)))
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

pub(super) fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The user's `pin` covers `card_pin` and `cardPin`, but not `spin`.
fn ends_with_word(name: &str, folded_word: &str) -> bool {
    name.char_indices().any(|(at, c)| {
        let starts_word =
            !c.is_alphanumeric() || (c.is_uppercase() && !name[..at].ends_with(char::is_uppercase));
        starts_word && fold(&name[at..]) == folded_word
    })
}
