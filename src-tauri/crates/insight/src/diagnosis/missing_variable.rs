//! Whether a server's last words say that it died for want of an environment variable. No I/O.

use std::sync::LazyLock;

use regex::Regex;

struct Patterns {
    complaint: Regex,
    /// A remark after which the server went on.
    remark: Regex,
    /// A fault in the code, whose constants look like variables.
    bug: Regex,
    error: Regex,
    environ: Regex,
    name: Regex,
    /// A name of one word looks like any shouted word, so it needs more said about it.
    one_word: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let pattern = |source| Regex::new(source).expect("a constant pattern");
    Patterns {
        complaint: pattern(
            r"(?i)not (set|defined|provided|configured)|unset|missing|required|must be set|please (set|provide)|unbound",
        ),
        remark: pattern(
            r"\b(WARN|WARNING|INFO)\b|(?i)(^|\[)(warn|warning|info|debug|notice)[\]:]|[,;:.(-] ?(using|defaulting|falling back|skipping|continuing|disabling)\b|defaults? to|will be disabled",
        ),
        bug: pattern(r"\b(Reference|Name|UnboundLocal|Import|ModuleNotFound|Attribute|Syntax|Type)Error\b"),
        error: pattern(r"(?i)(error|exception)\b|\bpanic|\bfatal\b"),
        environ: pattern(r#"environ\b|<frozen os>|\bos\.py""#),
        name: pattern(r"(?:^|[^\w/\\])([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)(?:$|[^\w/\\.]|\.(?:\s|$))"),
        one_word: pattern(
            r#"(?i:variable|env var):? ['"`$]?([A-Z][A-Z0-9]+)\b|\b([A-Z][A-Z0-9]+)['"`]?(?: env|: unbound|: parameter not set| (?:is )?not set| must be set)"#,
        ),
    }
});

/// The variable and the line that names it. `lines` is stderr, the latest line first.
pub(super) fn find<'a>(lines: &[&'a str]) -> Option<(&'a str, &'a str)> {
    let patterns = &*PATTERNS;
    // npm adds its own report after whatever it ran.
    for line in lines.iter().copied().filter(|line| !line.starts_with("npm ")) {
        if let Some(key) = line.strip_prefix("KeyError: ") {
            let from_environment = lines.iter().any(|line| patterns.environ.is_match(line));
            return from_environment
                .then(|| (key.trim_matches(['\'', '"']), line))
                .filter(|(key, _)| is_name(key));
        }
        if patterns.bug.is_match(line) {
            return None;
        }
        if patterns.remark.is_match(line) {
            continue;
        }
        let named = patterns.name.captures_iter(line).chain(patterns.one_word.captures_iter(line));
        let name = named
            .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
            .find(|name| is_name(name));
        if let Some(name) = name.filter(|_| patterns.complaint.is_match(line)) {
            return Some((name, line));
        }
        // The server died of this, whatever it complained of before.
        if patterns.error.is_match(line) {
            return None;
        }
    }
    None
}

/// Node's own error codes look like variables.
fn is_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with("ERR_")
        && !name.ends_with("_NOT_FOUND")
        && !["", "ERROR", "FATAL"].contains(&name)
}

#[cfg(test)]
mod tests {
    fn blamed(stderr: &str) -> Option<&str> {
        super::find(&stderr.lines().rev().collect::<Vec<_>>()).map(|(name, _)| name)
    }

    #[test]
    fn a_variable_that_the_server_died_for_is_named() {
        for (stderr, name) in [
            ("os.environ[\"TOKEN\"]\nKeyError: 'TOKEN'", "TOKEN"),
            ("LOG_LEVEL not set, using info\nError: API_KEY is required\nnpm error code 1", "API_KEY"),
            ("run.sh: line 2: TOKEN: unbound variable", "TOKEN"),
            ("ERROR: environment variable TOKEN is missing", "TOKEN"),
            ("Please set API_KEY.", "API_KEY"),
        ] {
            assert_eq!(blamed(stderr), Some(name), "{stderr}");
        }
    }

    #[test]
    fn a_remark_a_constant_or_a_file_is_not_blamed() {
        for stderr in [
            "warn: LOG_LEVEL not set, using info\nModuleNotFoundError: No module named 'x'",
            "LOG_LEVEL not set\nError: listen EADDRINUSE",
            "LOG_LEVEL not set, using info",
            "ReferenceError: JSON_CONFIG is not defined",
            "NameError: name 'JSON_CONFIG' is not defined",
            "prices[\"TEA_POT\"]\nKeyError: 'TEA_POT'",
            "missing file /srv/MY_SERVER/x or READ_ME.txt",
        ] {
            assert_eq!(blamed(stderr), None, "{stderr}");
        }
    }
}
