use chrono::{TimeDelta, Utc};
use scry_insight::{
    advice::{self, Advice, AdviceKind},
    rules::{
        RuleDraft,
        effect::{self, RuleVerdict},
        preview,
    },
};
use scry_journal::{Event, Header};
use scry_query::{Selection, causes};
use scry_recorder::{Recorder, Store, failure, text};
use scry_rules::{Action, Rule};
use scry_wire::RestartCause;
use serde_json::json;

fn session(store: &Store, minutes_ago: i64) -> Recorder {
    let mut run = store.record("shop");
    run.now.wall_us -= minutes_ago * 60_000_000;
    run
}

fn advised(store: &Store, query: &str, rules: &[Rule]) -> Vec<Advice> {
    advice::of(&store.indexed(), &Selection::of(query).unwrap(), &[], rules).unwrap()
}

fn added(draft: &RuleDraft) -> Rule {
    Rule { id: 7, ..draft.to_rule(Utc::now()) }
}

#[test]
fn a_cap_lets_the_tools_ordinary_results_through_and_its_advice_then_comes_last() {
    let store = Store::new();
    let mut run = session(&store, 0);
    for (tool, words) in [("rows", 3000), ("rows", 14_000), ("rows", 15_000), ("logs", 10), ("logs", 26_000)]
    {
        run.call(tool, json!({"words": words}), 1, text(&"row ".repeat(words)));
    }
    let caps = |all: &[Advice]| Vec::from_iter(all.iter().map(|it| it.rule.clone().unwrap().action));
    let all = advised(&store, "", &[]);
    assert_eq!(caps(&all), [Action::Cap { tokens: 4000 }, Action::Cap { tokens: 2000 }]);

    let by_hand = added(&RuleDraft::new("shop", Some("rows"), Action::Cap { tokens: 900 }));
    let later = advised(&store, "", &[by_hand]);
    assert_eq!((&later[0], &later[1].id, later[1].answered_by), (&all[1], &all[0].id, Some(7)));
}

#[test]
fn a_hide_spares_a_tool_that_was_called_outside_the_filter_and_ends_its_advice() {
    let store = Store::new();
    session(&store, 600).call("seldom", json!({}), 1, text(""));
    let tool = |name| json!({"name": name, "description": "A long description. ".repeat(80)});
    let mut run = session(&store, 1);
    run.client(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    let tools = ["used", "USED", "seldom", "idle", "also-idle"].map(tool);
    run.server(json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}}));
    (0..50).for_each(|page| run.call("used", json!({"page": page}), 1, text("")));

    let [advice] = advised(&store, "since:1h", &[]).try_into().unwrap();
    let draft = advice.rule.unwrap();
    assert_eq!((advice.kind, draft.when.as_deref()), (AdviceKind::UnusedTools, Some("tool:also-idle,idle")));
    assert_eq!(advised(&store, "", &[added(&draft)]), []);
}

#[test]
fn keep_alive_is_proposed_only_where_a_process_has_ended() {
    for (answers, proposed) in [(true, false), (false, true)] {
        let store = Store::new();
        for minute in 1..4 {
            let mut run = session(&store, minute);
            match answers {
                true => run.call("sync", json!({}), 1, failure("Connection closed")),
                false => run.client(scry_recorder::request(1, "sync", json!({}))),
            }
        }
        let [advice] = advised(&store, "", &[]).try_into().unwrap();
        assert_eq!((advice.kind, advice.rule.is_some()), (AdviceKind::Crashes, proposed));
    }
}

#[test]
fn a_note_helps_only_if_failures_fall() {
    for (sessions, failures_after, verdict, words) in [
        (6, 0, RuleVerdict::Helps, "It helps. Failures fell by 50 points"),
        (6, 4, RuleVerdict::DoesNotHelp, "It does not help so far"),
        (6, 8, RuleVerdict::DoesNotHelp, "It does not help. Failures rose"),
        (2, 0, RuleVerdict::NotEnoughCalls, "Not enough calls"),
    ] {
        let store = Store::new();
        for (minutes_ago, failures) in [(60, 4), (10, failures_after)].repeat(sessions) {
            let mut run = session(&store, minutes_ago);
            (0..8).for_each(|at| {
                run.call("ship", json!({}), 1, if at < failures { failure("No") } else { text("") })
            });
        }
        let note = RuleDraft::new("shop", Some("ship"), Action::Note { text: "By sea.".into() });
        let rule = Rule { created_at: Utc::now() - TimeDelta::minutes(30), ..added(&note) };
        let effect = effect::of(&store.indexed(), &rule, &[]).unwrap();
        assert!(effect.verdict == verdict && effect.summary.starts_with(words), "{effect:#?}");
        assert_eq!((effect.calls as usize, store.calls(&effect.query).len()), (sessions * 8, sessions * 8));
    }
}

/// Each process fails one call and crashes. Returns the header of the next.
fn crash_under_keep_alive(store: &Store, processes: usize) -> Header {
    (0..processes).fold(Header::new("shop"), |header, _| {
        let mut run = store.record_with(header.clone());
        run.call("sync", json!({}), 1, failure("No such shelf"));
        run.event(Event::Exit { code: Some(1), signal: None });
        header.continued(RestartCause::Crash)
    })
}

#[test]
fn a_client_is_one_session_however_often_its_server_is_restarted() {
    let store = Store::new();
    crash_under_keep_alive(&store, 4);
    crash_under_keep_alive(&store, 2);
    let (db, all) = (store.indexed(), Selection::all());
    let [cause] = causes::of(&db, &all, 5).unwrap().causes.try_into().unwrap();
    assert_eq!((cause.calls, cause.sessions), (6, 2));
    assert_eq!(Vec::from_iter(advised(&store, "", &[]).iter().map(|it| it.sessions)), [2]);
    assert_eq!((store.calls("repeat:yes").len(), store.calls("after:shop/sync").len()), (4, 4));
}

#[test]
fn keep_alive_does_not_help_while_its_server_is_given_up() {
    let store = Store::new();
    let draft = RuleDraft::new("shop", None, Action::KeepAlive { watch: Vec::new() });
    let rule = Rule { created_at: Utc::now() - TimeDelta::minutes(1), ..added(&draft) };
    let verdict = || effect::of(&store.indexed(), &rule, &[]).unwrap().verdict;
    let last = crash_under_keep_alive(&store, 2);
    assert_eq!(verdict(), RuleVerdict::Helps);

    let mut run = store.record_with(last.clone());
    run.event(Event::Exit { code: Some(1), signal: None });
    run.event(Event::GaveUp { attempts: 6 });
    drop(run);
    assert_eq!(verdict(), RuleVerdict::DoesNotHelp);
    // Another client's first start is none of its doing.
    store.record("shop").call("sync", json!({}), 1, text(""));
    assert_eq!(verdict(), RuleVerdict::DoesNotHelp);

    store.record_with(last.continued(RestartCause::Files)).call("sync", json!({}), 1, text(""));
    assert_eq!(verdict(), RuleVerdict::Helps);
}

#[test]
fn a_notes_preview_names_the_sessions_that_its_tokens_are_of() {
    let store = Store::new();
    for tool in ["ship", "pack", "pack"] {
        session(&store, 1).call(tool, json!({}), 1, text(""));
    }
    let note = RuleDraft::new("shop", Some("ship"), Action::Note { text: "By sea.".into() });
    let (_, past) = preview::of(&store.indexed(), &note).unwrap();
    assert_eq!((past.sessions, past.tokens_added), (1, 9));
    assert!(past.summary.ends_with("about 3 tokens to each of the server's 3 sessions."), "{}", past.summary);
}
