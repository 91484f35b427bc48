//! Ways of writing a secret in which its name, or the program that takes it, is not right before it.

use std::{ops::Range, sync::LazyLock};

use regex::{Regex, RegexSet};

use super::names::Names;

/// `secret` is what is hidden. Where there is a `name`, only if that is a secret's.
const IDIOMS: &[&str] = &[
    // YAML: a Kubernetes variable, and a block scalar.
    r#"name: *["']?(?<name>[A-Za-z0-9_.-]+)["']?\r?\n[ \t]*value: *["']?(?<secret>[^\r\n"']+)"#,
    r"(?<name>[A-Za-z0-9_.-]+): *[|>][+-]?\r?\n[ \t]+(?<secret>[^\r\n]+)",
    r"<(?<name>[A-Za-z0-9_.-]+)>(?<secret>[^<\s][^<]*)</",
    // A printed argument list, or PHP's `define`. A value in capitals would be the next name of a list.
    r#"["'](?<name>--[A-Za-z0-9-]+|[A-Z0-9_]+)["'],\s*["'](?<secret>[^"'\s-][^"'\n]*[a-z0-9][^"'\n]*)["']"#,
    r#"curl [^\n]*?(?:-u|--user) +["']?[^\s:"']+:(?<secret>[^\s"']+)"#,
    r#"(?:mysql|mysqldump|mariadb) (?:[^\n|;&]*? )?-p["']?(?<secret>[^\s"']+)"#,
    r"(?i-u:PASSWORD|IDENTIFIED BY) '(?<secret>[^'\n]+)'",
];

static ANY: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(IDIOMS).expect("the idioms are valid"));
static EACH: LazyLock<Vec<Regex>> =
    LazyLock::new(|| IDIOMS.iter().map(|idiom| Regex::new(idiom).expect("the idioms are valid")).collect());

pub(super) fn find(names: &Names, text: &str, secrets: &mut Vec<Range<usize>>) {
    // Each idiom has a space, a comma or a tag, which most keys and short values lack.
    if memchr::memchr3(b' ', b',', b'<', text.as_bytes()).is_none() {
        return;
    }
    for idiom in ANY.matches(text) {
        let named =
            |found: &regex::Captures| found.name("name").is_none_or(|name| names.is_secret(name.as_str()));
        secrets.extend(
            EACH[idiom]
                .captures_iter(text)
                .filter(named)
                .filter_map(|found| Some(found.name("secret")?.range())),
        );
    }
}
