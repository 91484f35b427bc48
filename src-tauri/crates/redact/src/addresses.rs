//! The password before the `@` of a URL or a connection string. One that has a name, as in ODBC, JDBC and libpq,
//! is found by that. The relay asks as it starts, so this compiles no pattern.

use std::ops::Range;

use crate::{lines, values};

/// Before a colon, these say what kind of thing follows, and are no users.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "mailto", "from", "to", "cc", "bcc", "email", "user", "author", "sip", "xmpp", "acct", "npm", "jsr", "git",
    "github", "serviceaccount", "group",
];

pub(crate) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let is_edge = |c: char| c.is_whitespace() || c == '"';
    let mut done = 0;
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        if at < done {
            continue;
        }
        let start = text[..at].trim_end_matches(|c| !is_edge(c)).len();
        done = text[at..].find(is_edge).map_or(text.len(), |end| at + end);
        let word = &text[start..done];
        let mut found = |secret: &str| secrets.push(lines::range_in(text, secret));
        word.split("://").skip(1).for_each(|rest| in_url(rest).into_iter().flatten().for_each(&mut found));
        in_data_source(word).into_iter().for_each(&mut found);
    }
}

/// After a URL's scheme: a token in place of the user, and the password, which may hold an `@` or a slash.
fn in_url(rest: &str) -> [Option<&str>; 2] {
    let Some(first) = rest.find('@') else { return [None; 2] };
    let (user, password) = rest[..first].split_once(':').unwrap_or((&rest[..first], ""));
    let is_token = user.len() >= 24 && user.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let is_token =
        (is_token && !values::is_words(user)) || (values::is_generated(user) && !user.contains(['/', '.']));
    // In `me@corp.example:password@host` the user has an `@` too.
    let password = rest.split_once(':').filter(|(user, _)| !user.contains(['/', '[', '?', ';'])).and_then(
        |(_, after)| {
            let first = after.find('@')?;
            let host_end =
                after[first..].find(['/', '?', ',', '\'', '<']).map_or(after.len(), |end| first + end);
            let whole = &after[..after[..host_end].rfind('@')?];
            let after_port = whole.trim_start_matches(|c: char| c.is_ascii_digit());
            let is_port = after_port.len() < whole.len() && after_port.starts_with(['/', '?', '#', ';', ',']);
            let is_path = password.ends_with('/') || whole.contains("}/");
            (!is_port && !is_path).then_some(whole)
        },
    );
    [is_token.then_some(user), password]
}

/// Without a scheme: Go's `user:password@tcp(host)/db`, Oracle's `user/password@//host`, `user:password@host:5432`.
fn in_data_source(word: &str) -> Option<&str> {
    let networks = ["@tcp(", "@tcp4(", "@tcp6(", "@unix(", "@udp(", "@cloudsql(", "@("];
    let network = networks.iter().find_map(|network| word.rfind(network));
    let (login, host) = word.split_at(network.or_else(|| word.rfind('@'))?);
    let host = &host[1..];
    if let Some((_, oracle)) = login.split_once("jdbc:oracle:") {
        return Some(oracle.split_once('/')?.1);
    }
    if login.contains("://") {
        return None;
    }
    let is_user_char = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let after_name = host.trim_start_matches(is_user_char);
    let port = after_name
        .strip_prefix(':')
        .map(|port| &port[..port.find(|c| !is_user_char(c)).unwrap_or(port.len())]);
    let has_port = port.is_some_and(|port| port.len() > 1 && port.parse::<u16>().is_ok());
    let is_oracle = host.starts_with("//") || host.starts_with("(DESCRIPTION") || port == Some("1521");
    // Unlike `owner/repository@branch`, which has the same form.
    let is_oracle = is_oracle
        || login.split_once('/').is_some_and(|(user, password)| {
            values::is_words(user)
                && after_name.len() < 2
                && values::is_password_like(password)
                && password.starts_with(char::is_uppercase)
                && !password.contains(['-', '.'])
        });
    let (before, password) = login.split_once(':').or_else(|| login.split_once('/').filter(|_| is_oracle))?;
    let user = &before[before.trim_end_matches(is_user_char).len()..];
    let is_plain = !password.contains(['/', ':', '\\', '=', ',', '<', '(', '\''])
        && !LABELS.iter().any(|label| {
            user.eq_ignore_ascii_case(label) && (*label != "user" || (!has_port && host.contains('.')))
        });
    let is_sure = network.is_some() || is_oracle || (host.starts_with('/') && is_plain);
    let is_likely = is_plain
        && after_name.len() < host.len()
        && !host.starts_with("sha256:")
        && (has_port || (host.starts_with(char::is_alphabetic) && values::is_password_like(password)));
    (user.contains(char::is_alphabetic) && (is_sure || is_likely)).then_some(password)
}

/// The segments of a URL's path that look like keys.
pub(crate) fn keys_in_path(url: &str) -> impl Iterator<Item = Range<usize>> {
    let is_opaque = |segment: &&str| {
        segment.len() >= 20
            && segment.contains(|c: char| c.is_ascii_digit())
            && segment.chars().all(|c| c.is_ascii_alphanumeric() || "-_=".contains(c))
    };
    let path = url.split(['?', '#']).next().unwrap_or(url).trim_end_matches([')', ':', ',', '.']);
    path.split('/').skip(3).filter(is_opaque).map(move |segment| lines::range_in(url, segment))
}
