use chrono::{DateTime, Local};
use scry_filter::Filter;

#[test]
fn a_bad_filter_points_at_its_term_and_says_why() {
    for (query, term, why) in [
        ("é sever:github x", "sever:github", "Did you mean `server`?"),
        ("colour:red", "colour:red", "put it in quotes"),
        ("tool:a -status:eror", "-status:eror", "Did you mean `error`?"),
        ("status:great", "status:great", "Choose from error, ok,"),
        ("duration>fast", "duration>fast", "`500ms`"),
        ("duration>500", "duration>500", "`500ms`"),
        ("duration:5s", "duration:5s", "takes a comparison"),
        ("server>a", "server>a", "takes a colon"),
        ("size>1parsec", "size>1parsec", "`10kb`"),
        ("since:2026-02-30", "since:2026-02-30", "a date"),
        ("tool: echo", "tool:", "a value is missing"),
        ("a \"rate limit", "\"rate limit", "not closed"),
        ("since:1M", "since:1M", "a span"),
        ("tool!=echo", "tool!=echo", "`-tool:echo`"),
        ("!tool:echo", "!tool:echo", "`-tool:echo`"),
        ("http:6xx", "http:6xx", "an HTTP status"),
        ("http:+40", "http:+40", "an HTTP status"),
        ("connection:x", "connection:x", "whole number"),
    ] {
        let error = Filter::parse(query, &Local::now()).unwrap_err();
        assert_eq!(&query[error.span.start..error.span.end], term);
        assert!(error.problem.contains(why), "{query}: {error}");
    }
}

#[test]
fn days_are_local_and_until_includes_its_day() {
    let now = DateTime::parse_from_rfc3339("2026-03-10T01:30:00+09:00").unwrap();
    for (typed, meant) in [
        ("since:today", "since:2026-03-09T15:00:00Z"),
        ("until:yesterday", "until:2026-03-09T15:00:00Z"),
        ("since:2026-03-01 until:2026-03-01", "since:2026-02-28T15:00:00Z until:2026-03-01T15:00:00Z"),
        ("since:\"2026-03-10 01:00\"", "since:30m"),
    ] {
        assert_eq!(Filter::parse(typed, &now).unwrap(), Filter::parse(meant, &now).unwrap(), "{typed}");
    }
}
