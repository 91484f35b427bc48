use chrono::{DateTime, Local};
use scry_filter::{Argument, Field, Filter, Value};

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
        ("timeout sever:x", "sever:x", "Did you mean `server`?"),
        ("Sever:x", "Sever:x", "Did you mean `server`?"),
        ("latency>5s", "latency>5s", "is not a key"),
        ("after.runing:a/b", "after.runing:a/b", "Did you mean `after.running`?"),
        ("arg:path", "arg:path", "after a dot"),
        ("arg.path", "arg.path", "`arg.path:*`"),
        ("arg.path:", "arg.path:", "a value is missing"),
        ("arg.path!=a", "arg.path!=a", "`-arg.path:a`"),
        ("arg.a..b:c", "arg.a..b:c", "name is missing"),
        ("arg.mode=fast", "arg.mode=fast", "compares numbers"),
        ("arg.q~(", "arg.q~(", "unclosed group"),
        ("arg.q#size>1", "arg.q#size>1", "`#length`"),
        ("arg.q#length:1", "arg.q#length:1", "takes a comparison"),
        ("arg.q#type:strng", "arg.q#type:strng", "Did you mean `string`?"),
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

#[test]
fn pasted_text_is_searched_as_it_is() {
    for pasted in [
        "Error: timeout",
        "error: pathspec did not match",
        "Error:",
        "Unknown tool: echo",
        "MCP error -32602: Invalid params",
        "Status: 400",
        "localhost:3000",
        "Table shop:orders was not found",
        r"C:\Users\me",
        "expected Vec<String>",
        "unknown option --force",
    ] {
        let terms = Filter::terms(pasted, &Local::now()).unwrap();
        assert!(terms.iter().all(|term| term.key.is_none() && !term.negated), "{pasted}");
    }
}

#[test]
fn a_term_on_arguments_looks_at_values_paths_lengths_and_types() {
    let arguments = r#"{"path": "/tmp/A b.md", "limit": 50, "text": "50", "id": 9007199254740993, "all": true, "to": "",
        "tags": ["x", "née"], "none": [], "range": null, "a.b": {"c d": 1}, "edits": [{"line": 1}, {"line": 9}]}"#;
    let verdict = |query: &str, json| {
        let filter = Filter::parse(query, &Local::now()).unwrap();
        filter.matches(|field| (field == Field::Arguments).then_some(Value::Text(json)))
    };
    let odd = Argument::key(["a.b", "c d"]) + "=1";
    #[rustfmt::skip]
    let (holding, failing) = ([
        "arg.path:/tmp/a*", r#"arg.path:"/tmp/A b.md""#, r#"arg.path~"\sb\.""#, "arg.path:*.txt,*.md", "arg.limit:50",
        "arg.limit>49.5", "arg.limit<=50", "arg.limit:>-1", "arg.text:50", "arg.id>9007199254740992", "arg.all:true",
        "arg.to:*", r#"arg.to:"""#, r#"arg.none:"""#, "arg.tags:x", "arg.tags.1#length=3", "arg.tags#length=2",
        "arg.range#type:null", "arg.text#type:string", "arg.edits.line>8", "arg.edits.*.line=1", "arg.*:*.md", &odd,
    ], [
        "arg.Path:*", "arg.path:/tmp", r#"arg.path:"/tmp/a b.md""#, r#"arg.path:"*""#, "arg.limit>50", "arg.text=50",
        "arg.range:*", r#"arg.range:"""#, r#"arg.path:"""#, "arg.edits.0.line>8", "arg.line:*", "arg.limit#length>0",
    ]);
    for (term, holds) in holding.map(|it| (it, true)).into_iter().chain(failing.map(|it| (it, false))) {
        assert_eq!(verdict(term, arguments), Some(holds), "{term}");
        assert_eq!(verdict(&format!("-{term}"), arguments), Some(!holds), "-{term}");
    }
    assert_eq!(verdict("-arg.path:*", r#"{"path": "cut sh"#), None);
}
