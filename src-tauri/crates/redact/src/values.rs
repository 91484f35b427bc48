//! What a value's look says: that it only stands in for a secret, that it is an ordinary word, or that it was made
//! to be a secret. The relay asks these as it starts, so they compile no pattern.

use crate::{MASK, names::fold};

/// What stands under a secret's name in code, settings and messages about it.
#[rustfmt::skip]
const STOCK_WORDS: &[&str] = &[
    "string", "str", "number", "int", "integer", "bool", "boolean", "bytes", "any", "object", "unknown", "true",
    "false", "yes", "no", "on", "off", "null", "none", "nil", "undefined", "required", "optional", "missing",
    "expired", "invalid", "enabled", "disabled", "unset", "not set", "empty", "n/a", "redacted", "hidden", "masked",
    "read", "write", "inherit", "include", "omit", "same-origin", "bearer", "basic", "oauth", "oauth2", "u8", "u16", "u32", "u64", "i32", "i64", "usize", "int64", "0", "1",
];

/// How a secret manager's address, or a template's way to the environment, starts.
#[rustfmt::skip]
const REFERENCE_STARTS: &[&str] = &[
    "op://", "vault:", "vault://", "ref+", "secret/", "secrets/", "kv/", "arn:aws:", "ssm:", "sm://", "env:", "env(",
    "env.", "%env(", "file:", "keyring:", "@Microsoft.KeyVault(", "os.environ", "process.env", "import.meta.env", "$env:",
    "$ENV{", "ENV[", "!Ref ", "!Sub ", "!GetAtt ", "!secret ", "!vault", "!env ",
];

/// The brackets of the templates that take any expression.
const TEMPLATES: &[(&str, &str)] = &[("${{", "}}"), ("{{", "}}"), ("<%", "%>"), ("$(", ")"), ("#{", "}")];

#[rustfmt::skip]
const SENTENCE_STARTS: &[&str] = &[
    "Enter", "Please", "The", "Your", "Forgot", "Reset", "Confirm", "Invalid", "Incorrect", "Wrong", "Password", "Token",
    "API", "Missing", "Show", "Hide", "Change", "Optional", "Required", "Must",
];

/// Words that end in a number and are no passwords.
#[rustfmt::skip]
const NUMBERED_WORDS: &[&str] = &[
    "sha", "md", "base", "oauth", "utf", "aes", "rsa", "argon", "pbkdf", "int", "uint", "float", "http", "ed", "hs",
    "rs", "es", "pkcs", "rfc", "iso", "ipv", "v", "x", "u", "win", "python",
];

/// Whether there is nothing to hide, even by the user's own rule.
pub(crate) fn is_absent(value: &str) -> bool {
    value.is_empty() || value == MASK || is_variable(value)
}

/// Whether a value only says where a secret will come from, or where to put it.
pub(crate) fn is_placeholder(value: &str) -> bool {
    let value = without_scheme(value.trim());
    is_absent(value) || is_reference(value) || is_blank(value)
}

/// Whether a value is made only of variables, which the program that reads it replaces. A default, as in
/// `${KEY:-abc}`, may be a secret.
pub fn is_variable(value: &str) -> bool {
    let mut rest = without_scheme(value);
    while let Some(after) = after_variable(rest) {
        rest = after.trim_start_matches([':', '/', ' ']);
    }
    rest.is_empty()
}

fn after_variable(text: &str) -> Option<&str> {
    let is_name_char = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let inside = |open: &str, close: &str| text.strip_prefix(open)?.split_once(close);
    if let Some((inner, after)) = TEMPLATES.iter().find_map(|(open, close)| inside(open, close)) {
        return (!inner.split([' ', '"', '\'']).any(is_generated)).then_some(after);
    }
    if let Some((inner, after)) = inside("${", "}") {
        let default = inner.split_once(":-").or_else(|| inner.split_once(":=")).map(|(_, default)| default);
        let is_sourced = |(source, rest): (&str, &str)| {
            is_words(source) && !source.contains(['_', '.']) && source.contains(char::is_lowercase)
                || rest.starts_with('?')
        };
        let is_name = default.map_or_else(|| inner.split_once(':').is_none_or(is_sourced), str::is_empty);
        return (is_name && !inner.is_empty() && !is_generated(inner)).then_some(after);
    }
    // A password may start with `$` too, but is rarely all in capitals.
    let is_capitals = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && !name.contains(|c: char| c.is_lowercase() || !is_name_char(c))
    };
    if let Some((name, after)) = inside("%", "%") {
        return is_capitals(name).then_some(after);
    }
    let name = text.strip_prefix('$')?;
    let after = name.trim_start_matches(is_name_char);
    is_capitals(&name[..name.len() - after.len()]).then_some(after)
}

fn is_reference(value: &str) -> bool {
    let is_address = REFERENCE_STARTS.iter().any(|start| value.starts_with(start))
        || (value.starts_with("projects/") && value.contains("/secrets/"))
        || (value.starts_with("https://") && value.contains(".vault.azure.net/"));
    let field = |open: &str, close: &str| value.strip_prefix(open)?.strip_suffix(close);
    let is_field = [("{", "}"), ("%(", ")s"), ("%{", "}"), ("@", "@"), ("__", "__")]
        .iter()
        .any(|(open, close)| field(open, close).is_some_and(|name| name.len() < 2 || is_words(name)));
    let is_script_variable = value.strip_prefix('$').is_some_and(|name| {
        matches!(name.as_bytes(), [b'0'..=b'9']) || (is_words(name) && names_secret(name))
    });
    (is_address && !value.contains("||"))
        || is_field
        || is_script_variable
        || matches!(value, "%s" | "%v" | "%q" | "{:?}")
}

/// `<your token>`, `YOUR_API_KEY`, `********`, `sk-xxxxxxxx`.
fn is_blank(value: &str) -> bool {
    if value.len() > 100 {
        return false;
    }
    let is_filler = |text: &str| text.chars().all(|c| "*xX•●.…_-:?".contains(c));
    let in_brackets = [('<', '>'), ('[', ']'), ('(', ')')]
        .iter()
        .find_map(|(open, close)| value.strip_prefix(*open)?.strip_suffix(*close));
    let after_prefix = value.rfind(['-', '_']).filter(|at| *at < 14).map(|at| &value[at + 1..]);
    let asks = || {
        let folded = fold(value);
        ((folded.starts_with("insert") || folded.contains("your") || folded.ends_with("here"))
            && names_secret(value))
            || ["replaceme", "replacewith", "placeholder"].iter().any(|word| folded.contains(word))
    };
    (is_filler(value) && value != "x")
        || after_prefix.is_some_and(|rest| rest.len() >= 3 && is_filler(rest))
        || in_brackets.is_some_and(|inner| inner.split(' ').all(is_words))
        || (value.split(' ').all(is_words) && asks())
}

/// Whether a value shows that its name meant something else: a setting, a package's version, a count, a
/// file, or a sentence about the secret.
pub(crate) fn is_harmless(name: &str, value: &str) -> bool {
    let numbers: Vec<_> = value.trim_start_matches(['^', '~', '>', '=']).splitn(4, '.').collect();
    let is_number =
        |text: &&str| (1..=4).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    let last_word = name.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or(name);
    is_stock(value.trim())
        || (numbers.len() == 3 && numbers.iter().all(is_number))
        || (["pass", "token"].iter().any(|word| last_word.eq_ignore_ascii_case(word))
            && value.len() < 4
            && is_number(&value))
        || (name.eq_ignore_ascii_case("pwd") && value.starts_with(['/', '~']))
        || is_path(value)
        || is_sentence(value)
}

pub(crate) fn is_stock(value: &str) -> bool {
    STOCK_WORDS.iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Base64 may start with a slash too, so a path's first folder must look like a word.
fn is_path(value: &str) -> bool {
    let is_word = |folder: &str| folder.chars().skip(1).all(|c| c.is_ascii_lowercase() || "._-".contains(c));
    let first_folder = value.strip_prefix('/').and_then(|rest| rest.split_once('/'));
    let is_file =
        |(stem, kind)| is_words(stem) && ["json", "pem", "key", "p12", "txt", "yaml", "yml"].contains(&kind);
    value.rsplit('/').next().and_then(|name| name.rsplit_once('.')).is_some_and(is_file)
        || ["~/", "./", "../", "\\\\", "$HOME/", "${HOME}/"].iter().any(|start| value.starts_with(start))
        || (matches!(value.get(1..3), Some(":\\" | ":/")) && !is_generated(&value[3..]))
        || first_folder.is_some_and(|(folder, _)| folder.len() > 2 && is_word(folder))
}

/// A label or a message, such as "Enter a password". Only its first word tells it from a passphrase.
fn is_sentence(value: &str) -> bool {
    value.split_once(' ').is_some_and(|(first, _)| SENTENCE_STARTS.contains(&first))
        && value.chars().all(|c| c.is_alphabetic() || " .,:'!?()-".contains(c))
        && (names_secret(value) || value.ends_with('.'))
}

/// Whether some part of `text` speaks of a secret.
pub(crate) fn names_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["pass", "pw", "secret", "token", "key", "cred", "auth", "cookie"].iter().any(|word| text.contains(word))
}

/// `Bearer abc` without its first word.
pub(crate) fn without_scheme(value: &str) -> &str {
    let is_scheme = |word: &str| {
        ["bearer", "basic", "token", "apikey", "bot"].iter().any(|it| word.eq_ignore_ascii_case(it))
    };
    let space = value.bytes().take(7).position(|byte| byte == b' ');
    space.filter(|at| is_scheme(&value[..*at])).map_or(value, |at| &value[at + 1..])
}

/// Letters that read as words, as in a sentence or an identifier.
pub(crate) fn is_words(value: &str) -> bool {
    let is_readable =
        |piece: &str| piece.len() <= 20 || !piece.is_ascii() || piece[1..].contains(char::is_uppercase);
    value.contains(char::is_alphabetic)
        && value.chars().all(|c| c.is_alphabetic() || "_-.".contains(c))
        && value.split(['_', '-', '.']).all(is_readable)
        && (value.len() < 12 || 4 * changes(value) < value.len())
}

/// Whether it looks drawn at random, as keys and tokens are.
pub(crate) fn is_generated(value: &str) -> bool {
    let is_mixed = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        part.len() >= 20 && digits >= 5 && part.len() - digits >= 5
    };
    let is_uuid = || value.len() == 36 && value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let is_varied =
        || changes(value) * if value.contains(|c: char| c.is_ascii_digit()) { 6 } else { 4 } >= value.len();
    value.len() >= 16
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~".contains(&byte))
        && (is_varied() || is_uuid() || value.split(['_', '-', '.', '/']).any(is_mixed))
}

/// Whether a word mixes letters and digits as a password does, and a name, a version or a date does not.
pub(crate) fn is_password_like(value: &str) -> bool {
    let is_mixed = |piece: &str| {
        let letters = piece.trim_end_matches(|c: char| c.is_ascii_digit());
        piece.len() >= 6
            && piece.contains(|c: char| c.is_ascii_digit())
            && piece.chars().filter(char::is_ascii_alphabetic).count() > 2
            && !NUMBERED_WORDS.iter().any(|word| letters.eq_ignore_ascii_case(word))
    };
    is_generated(value)
        || (value.is_ascii()
            && !value.contains([' ', '(', '[', '<', '/', '\\', '=', '"', '`'])
            && !(value.contains('@') && value.rsplit('.').next().is_some_and(is_words))
            && value.split(['-', '_', '.', ':']).any(is_mixed))
}

/// How often neighbours change between letter and digit, or from a small letter to a capital.
fn changes(value: &str) -> usize {
    let changes = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()))
    };
    value.as_bytes().windows(2).filter(changes).count()
}
