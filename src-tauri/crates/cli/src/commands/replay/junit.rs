//! A replay as JUnit XML: a suite for each connection, and a case for each call and list.

use scry_api::replay::{Replay, Verdict};

use super::report::{differences, fresh_values, name};
use crate::{terminal, units};

/// `error` is why the command exits with 2. It gets a case of its own unless a call's case says the same.
pub fn xml(title: &str, replays: &[Replay], error: Option<&anyhow::Error>) -> String {
    let mut suites = String::new();
    for suite in
        replays.chunk_by(|one, next| (one.connection, &one.server) == (next.connection, &next.server))
    {
        let name = escaped(&format!("{}, connection {}", suite[0].server, suite[0].connection));
        let cases = String::from_iter(suite.iter().map(|replay| case(title, replay)));
        suites += &format!("  <testsuite name=\"{name}\" {}>\n{cases}  </testsuite>\n", figures(suite, 0));
    }
    let error = error.filter(|_| !replays.iter().any(|replay| element(replay) == Some("error")));
    let title = escaped(title);
    if let Some(error) = error {
        suites += &format!(
            "  <testsuite name=\"{title}\" {}>\n    <testcase name=\"replay\" classname=\"{title}\">\n      \
             <error message=\"{}\"/>\n    </testcase>\n  </testsuite>\n",
            figures(&[], 1),
            escaped(&terminal::one_line(&format!("{error:#}")))
        );
    }
    let figures = figures(replays, error.iter().count());
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{title}\" {figures}>\n{suites}</testsuites>\n"
    )
}

/// A call that was not compared is an error, since CI takes a skipped one for a pass.
fn element(replay: &Replay) -> Option<&'static str> {
    match replay.judged.verdict {
        Verdict::Same => None,
        Verdict::Changed | Verdict::Failed => Some("failure"),
        Verdict::Uncompared | Verdict::Skipped | Verdict::Unapproved => Some("error"),
    }
}

fn seconds(replay: &Replay) -> f64 {
    replay.outcome.as_ref().and_then(|outcome| outcome.duration_ms).unwrap_or_default() / 1000.0
}

fn figures(replays: &[Replay], more_errors: usize) -> String {
    let count = |wanted| replays.iter().filter(|replay| element(replay) == Some(wanted)).count();
    let (tests, failures, errors) =
        (replays.len() + more_errors, count("failure"), count("error") + more_errors);
    let time = replays.iter().map(seconds).fold(0.0, |sum, seconds| sum + seconds);
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{time:.3}""#)
}

fn case(file: &str, replay: &Replay) -> String {
    let (judged, mut body) = (&replay.judged, String::new());
    if let Some(element) = element(replay) {
        let paths = Vec::from_iter(judged.comparison.changes.iter().take(5).map(|it| it.path.as_str()));
        let message = judged.reason.clone().unwrap_or_else(|| format!("It differs at {}", paths.join(", ")));
        body += &format!(
            "      <{element} type=\"{}\" message=\"{}\">{}</{element}>\n",
            units::word(judged.verdict),
            escaped(&terminal::one_line(&message)),
            escaped(&differences(&judged.comparison).join("\n"))
        );
    }
    for (element, lines) in
        [("system-out", &fresh_values(&replay.fresh, usize::MAX)), ("system-err", &replay.stderr)]
    {
        if !lines.is_empty() {
            body += &format!("      <{element}>{}</{element}>\n", escaped(&lines.join("\n")));
        }
    }
    let place =
        replay.line.map_or(String::new(), |line| format!(r#" file="{}" line="{line}""#, escaped(file)));
    let (name, class, time) =
        (escaped(&name(replay).replace("  ", " ")), escaped(&replay.server), seconds(replay));
    format!(
        "    <testcase name=\"{name}\" classname=\"{class}\" time=\"{time:.3}\"{place}>\n{body}    </testcase>\n"
    )
}

/// XML has no way to hold most control characters, even as references, so they are spelled out.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '<' | '>' | '&' | '"' | '\'' => format!("&#{};", u32::from(c)),
        '\n' | '\t' => c.into(),
        '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    terminal::inert(text).chars().map(escape).collect()
}
