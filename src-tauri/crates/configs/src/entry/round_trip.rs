//! Seeded properties of the text layer, over configs written every way that a person might.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::{Entry, Kind, Original, Owner, Relay};
use crate::{
    RemoteServer,
    clients::STANDARD,
    edit::{self, Layout},
    format::{json, quote},
};

fn relay(user: &str) -> Relay {
    Relay::new(format!("/home/{user}/.local/lib/scry/scry"), format!("C:\\Users\\{user} \"é\""))
}

fn gap() -> impl Strategy<Value = &'static str> {
    select(vec![
        "",
        "",
        "",
        " ",
        " ",
        "  ",
        "\t",
        "\n",
        "\n    ",
        "\r\n\t\t",
        "\r",
        " \n\n  ",
        "/* ], \"a\" */",
        " /**/ ",
        " // , \"b\" }\n",
        "\r\n  // é\r\n  ",
    ])
}

fn word() -> impl Strategy<Value = String> {
    let spelled = [
        r#""--""#,
        r#""relay""#,
        r#""--data-dir""#,
        r#""${TOKEN}""#,
        r#""\u00e9\/\\""#,
        r#""cut \ud83d""#,
        r#""\ude00\\ud83d\ud83d\ude00""#,
        r#""""#,
    ];
    prop_oneof![
        select(spelled.to_vec()).prop_map(String::from),
        any::<String>().prop_map(|word| quote(&word))
    ]
}

/// Items between brackets, with any space or comment around each, and perhaps a trailing comma.
fn enclosed(
    items: impl Strategy<Value = Vec<String>>,
    open: char,
    close: char,
) -> impl Strategy<Value = String> {
    (items, prop::collection::vec((gap(), gap()), 8), any::<bool>(), gap()).prop_map(
        move |(items, gaps, trailing_comma, end)| {
            let spaced =
                items.iter().zip(gaps).map(|(item, (before, after))| format!("{before}{item}{after}"));
            let comma = if trailing_comma && !items.is_empty() { "," } else { "" };
            format!("{open}{}{comma}{end}{close}", spaced.collect::<Vec<_>>().join(","))
        },
    )
}

fn member(key: &'static str, value: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    (gap(), gap(), value).prop_map(move |(before, after, value)| format!("\"{key}\"{before}:{after}{value}"))
}

fn stdio_entry() -> impl Strategy<Value = String> {
    let program =
        select(vec![r#""npx""#, r#""-odd""#, r#""--""#, r#""C:\\My Tools\\\u0061.exe""#, r#""scry""#]);
    let args =
        prop_oneof![4 => enclosed(prop::collection::vec(word(), 0..3), '[', ']'), 1 => Just("null".into())];
    let others =
        select(vec![r#""env": {"command": "x", "args": []}"#, r#""type":"stdio""#, r#""timeout": 1.50e3"#]);
    let members = (
        prop::collection::vec(member("command", program.prop_map(String::from)), 1..3),
        prop::collection::vec(member("args", args), 0..3),
        prop::collection::vec(others.prop_map(String::from), 0..3),
    );
    let members = members.prop_map(|(command, args, others)| [command, args, others].concat()).prop_shuffle();
    enclosed(members, '{', '}').prop_filter("is not wrapped yet", |text| !read(text).is_wrapped())
}

/// A remote entry with any of the settings that the bridge takes over.
fn remote_entry() -> impl Strategy<Value = String> {
    let url = select(vec![
        r#""https://a.example/mcp""#,
        r#""https:\/\/a.example/sse?key=hush""#,
        r#""${BASE}/mcp""#,
    ]);
    let header =
        prop_oneof![member("Authorization", Just(quote("hush")).boxed()), member("X-Team", word().boxed())];
    let headers = enclosed(prop::collection::vec(header, 0..3), '{', '}');
    let others = vec![
        r#""type": "streamable-http""#,
        r#""env": {"KEEP": "1"}"#,
        r#""oauth": {"clientId": "-id", "clientSecret": "hush", "scopes": "a b", "callbackPort": 8}"#,
        r#""timeout": 1.50e3"#,
    ];
    let members = (
        member("url", url.prop_map(String::from)),
        prop::option::of(member("headers", headers)),
        prop::sample::subsequence(others, 0..=4),
    );
    let all = |(url, headers, others): (String, Option<String>, Vec<&str>)| {
        Vec::from_iter([url].into_iter().chain(headers).chain(others.into_iter().map(String::from)))
    };
    enclosed(members.prop_map(all).prop_shuffle(), '{', '}')
}

fn server(entry: &Entry) -> RemoteServer {
    let Kind::Remote(remote) = &entry.kind else { panic!("{} is not remote", entry.text) };
    remote.server.clone()
}

fn read(entry: &str) -> Entry {
    let text = format!("{{\"server\": {entry}}}");
    Entry::all(&text, &json::parse(&text).unwrap(), &STANDARD).remove(0)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn unwrapping_gives_back_the_same_text(text in stdio_entry(), name in "-{0,2}\\PC{0,6}") {
        let entry = Entry { name, ..read(&text) };
        prop_assert_eq!(entry.wrapped(&relay("ann")).unwrap().unwrapped().text, text);
    }

    #[test]
    fn wrapping_puts_the_relay_before_the_same_words_and_changes_nothing_else(text in stdio_entry()) {
        let relay = relay("ann");
        let wrapped = read(&text).wrapped(&relay).unwrap().text;
        let mut expected = read(&text).value;
        let own = read(&text).launch().unwrap().server_words();
        expected["args"] = [relay.options("server", &Owner::Unstated), vec!["--".into()], own].concat().into();
        expected["command"] = relay.program.clone().into();
        prop_assert_eq!(read(&wrapped).value, expected);
        prop_assert!(relay.accepts(read(&wrapped).launch().unwrap()));
        prop_assert_eq!(read(&wrapped).fingerprint(), read(&text).fingerprint());
    }

    #[test]
    fn repairing_a_teammates_entry_equals_wrapping_it_oneself(text in stdio_entry()) {
        let theirs = read(&text).wrapped(&relay("bob")).unwrap();
        prop_assert_eq!(theirs.repointed(&relay("ann")).unwrap().text, read(&text).wrapped(&relay("ann")).unwrap().text);
    }

    #[test]
    fn removing_an_appended_member_gives_back_the_same_text(
        text in enclosed(prop::collection::vec(member("old", word()), 0..3), '{', '}'),
        style in select(vec!["{\"a\":1}", "{\n  \"a\": 1}", "{\r\n\t\"a\": 1}"]),
    ) {
        let layout = Layout::of(style, &json::reparse(style));
        let added = edit::apply(&text, &[layout.append(&json::reparse(&text), "\"new\": {}", 2)]);
        let object = json::parse(&added).unwrap();
        let edits = layout.remove(&added, &object, &[object.properties.len() - 1].into(), 2);
        prop_assert_eq!(edit::apply(&added, &edits), text);
    }

    #[test]
    fn removing_any_members_at_once_leaves_the_others_and_every_comment_between(
        text in enclosed(prop::collection::vec(word().prop_map(|word| format!("\"a\": {word}")), 0..6), '{', '}'),
        gone in prop::collection::btree_set(0..6_usize, 0..6),
    ) {
        let object = json::reparse(&text);
        let gone = gone.into_iter().filter(|at| *at < object.properties.len()).collect();
        let after = edit::apply(&text, &Layout::of(&text, &object).remove(&text, &object, &gone, 1));
        let kept = object.properties.iter().enumerate().filter(|(at, _)| !gone.contains(at));
        let left = json::parse(&after).unwrap().properties;
        prop_assert!(kept.map(|(_, it)| &text[json::span(it)]).eq(left.iter().map(|it| &after[json::span(it)])));
        prop_assert_eq!(json::comments(&after, 0..after.len()).len(), json::comments(&text, 0..text.len()).len());
    }

    #[test]
    fn an_entry_says_whose_it_is_whatever_its_server_is_given(text in stdio_entry()) {
        for owner in [Owner::User, Owner::CopyOf("/shop/.mcp.json".into()), Owner::Unstated] {
            let wrapped = read(&text).wrapped_for(&relay("bob"), &owner).unwrap().repointed(&relay("ann")).unwrap();
            prop_assert_eq!(wrapped.owner(), Some(owner));
            prop_assert_eq!(&wrapped.unwrapped().text, &text);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_remote_entry_comes_back_exactly_with_its_original_and_the_same_server_without(text in remote_entry()) {
        let plain = read(&text);
        let wrapped = plain.wrapped(&relay("ann")).unwrap();
        prop_assert!(!wrapped.launch().unwrap().args.concat().contains("hush"));
        prop_assert!(server(&wrapped.unwrapped()) == server(&plain), "{}", wrapped.unwrapped().text);
        prop_assert_eq!(Original::new(&plain, &wrapped).unwrap().restore(&wrapped), Some(text));
    }
}
