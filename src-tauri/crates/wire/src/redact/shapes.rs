//! Secrets that can be told by their look, wherever they stand.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

/// Where a shape has a group, only the group is secret. Each starts at a word boundary.
const SHAPES: &[&str] = &[
    r"(?:sk|xai|tvly|pplx)-[A-Za-z0-9_-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{12,}",
    r"(?:gh[pousr]|npm|hf|gsk|ntn|sbp|whsec|lin_api|dop_v1|shpat|r8)_[A-Za-z0-9]{20,}",
    r"(?:github_pat_|glpat-|figd_|sntry[su]_|sb_secret_|pypi-AgE|ATATT3|GOCSPX-|ya29\.)[A-Za-z0-9_=-]{18,}",
    r"secret_[A-Za-z0-9]{40,}",
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}(?-u:\b)",
    r"AIza[A-Za-z0-9_-]{35,}",
    r"SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
    r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{2,}\.[A-Za-z0-9_-]*",
    // Long, or with a digit, so that "bearer authentication" stays.
    r"(?:Bearer|bearer|BEARER) +([A-Za-z0-9._~+/-]{16,}=*|[A-Za-z._~+/-]*[0-9][A-Za-z0-9._~+/-]*=*)",
    r"Basic +([A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]{6,}=+)",
    r"hooks\.slack\.com/(?:services|workflows)/([A-Za-z0-9/]{20,})",
    r"discord(?:app)?\.com/api/webhooks/([A-Za-z0-9/_-]{20,})",
    r"api\.telegram\.org/bot([0-9]+:[A-Za-z0-9_-]{20,})",
    // A URL's password, which may hold an @ or a slash but is not a port; and a token given in place of its user.
    r#"://[^\s:/"\[]*:([0-9]*[^\s"0-9/?#@][^\s"@]*(?:@[^\s"/@]*)*|[0-9]+)@"#,
    r"://([A-Za-z0-9_-]{24,})@",
];

/// To its end line, or to the end of a text that was cut. Code that only mentions the first line has no key after it.
const PRIVATE_KEY: &str = concat!(
    r#"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:[\s"'+,]|\\+[nr])*(?:[A-Za-z0-9+/]{16}|Proc-Type|Version:|Comment:)"#,
    r"(?s:.*?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|.*)",
);

static ANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?-u:\b)(?:{})|{PRIVATE_KEY}", SHAPES.join("|"))).expect("the shapes are valid")
});

pub(super) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    if text.len() > 7 && ANY_SHAPE.is_match(text) {
        secrets.extend(matches(&ANY_SHAPE, text));
    }
}

/// What `pattern` finds secret: the first group that took part in each match, or else the whole match.
pub(super) fn matches(pattern: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    pattern
        .captures_iter(text)
        .map(|found| found.iter().skip(1).flatten().next().unwrap_or(found.get_match()).range())
        .filter(|secret| !secret.is_empty())
}

pub(super) fn opens_private_key(line: &str) -> bool {
    line.rsplit_once("-----BEGIN ")
        .is_some_and(|(_, rest)| rest.contains("PRIVATE KEY") && !rest.contains("-----END"))
}

/// A logger may put a prefix on each line, so only the last word is looked at.
pub(super) fn continues_private_key(line: &str) -> bool {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let word = line.trim_end().trim_end_matches(['\'', '"', '+', ',', ' ']).trim_end_matches("\\n");
    let body = word.len() - word.trim_end_matches(is_base64).len();
    let header = line.contains("Proc-Type:") || line.contains("DEK-Info:");
    !line.contains("-----END")
        && (header || body >= 24 || body == word.trim_start().len() || word.ends_with('='))
}
