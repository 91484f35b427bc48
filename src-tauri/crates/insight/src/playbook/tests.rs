//! What only the window is given: queries, token counts and what was left out.

use chrono::{Local, TimeDelta};
use scry_checks::tokens;
use scry_recorder::{
    Store, failure,
    mistakes::{self, Failures},
    text,
};
use serde_json::json;

use super::{LeftOutReason, StatementKind, ToolsOptions, ToolsPlaybook, tools_playbook};

fn busy_store() -> Store {
    let store = Store::new();
    mistakes::record(&store, 24, Failures::Caused, 1);
    let mut run = store.record("git hub");
    (0..3).for_each(|_| run.call("log", json!({}), 1, text(&"row of text ".repeat(5000))));
    store
}

fn playbook(store: &Store, options: ToolsOptions) -> ToolsPlaybook {
    tools_playbook(&store.indexed(), &options, &[], Local::now()).unwrap()
}

#[test]
fn each_statement_opens_exactly_its_calls() {
    let store = busy_store();
    let mut run = store.record("git hub");
    run.client(scry_recorder::request(1, "log", json!({})));
    run.event(scry_journal::Event::Edit(scry_journal::Edit {
        request: Some("1".into()),
        rules: vec![scry_wire::AppliedRule { id: "1".into(), action: scry_wire::AppliedAction::Fail }],
        answered: true,
        ..Default::default()
    }));
    let playbook = playbook(&store, ToolsOptions { budget: 20_000, ..Default::default() });
    let statements: Vec<_> = playbook.sections.iter().flat_map(|section| &section.statements).collect();
    for statement in &statements {
        assert_eq!(store.calls(&statement.query).len() as u32, statement.calls, "{statement:?}");
        assert_eq!(playbook.markdown.lines().nth(statement.line as usize - 1), Some(&*statement.text));
    }
    use StatementKind::*;
    for kind in [Intro, Lesson, Heavy] {
        assert!(statements.iter().any(|statement| statement.kind == kind), "{kind:?}");
    }
    assert_eq!(playbook.left_out, []);
}

#[test]
fn a_file_gets_no_value_that_the_user_has_not_accepted() {
    let store = busy_store();
    let options = ToolsOptions { file: true, ..Default::default() };
    let first = playbook(&store, options.clone());
    assert!(!first.markdown.contains("newest") && !first.json.contains("newest"));
    assert!(first.left_out.iter().all(|line| line.reason == LeftOutReason::NotAccepted));
    let mut decided = first.lessons.into_iter().find(|it| it.text.contains("newest")).unwrap().record;
    decided.state = crate::lessons::LessonState::Accepted;
    let second = tools_playbook(&store.indexed(), &options, &[decided], Local::now()).unwrap();
    assert!(second.markdown.contains("newest"));
}

#[test]
fn it_keeps_to_any_budget_and_accounts_for_every_line() {
    let store = busy_store();
    let lines = |playbook: &ToolsPlaybook| playbook.markdown.matches("\n- ").count();
    let all = lines(&playbook(&store, ToolsOptions::default()));
    for budget in [100, 170, 260, 900] {
        let playbook = playbook(&store, ToolsOptions { budget, max_tools: 5, ..Default::default() });
        assert_eq!(u64::from(playbook.tokens), tokens::count(&playbook.markdown));
        assert!(
            playbook.tokens <= budget && (1..=5).contains(&lines(&playbook)),
            "{budget}: {}",
            playbook.markdown
        );
        assert_eq!(playbook.sections.iter().map(|section| section.tokens).sum::<u32>(), playbook.tokens);
        assert_eq!(lines(&playbook) + playbook.left_out.len(), all);
    }
}

#[test]
fn calls_before_the_period_do_not_count() {
    let store = Store::new();
    store.record("files").call("read", json!({}), 1, text(""));
    let calls = |days| {
        let options = ToolsOptions { days, ..Default::default() };
        tools_playbook(&store.indexed(), &options, &[], Local::now() + TimeDelta::hours(36))
            .unwrap()
            .context
            .calls
    };
    assert_eq!([calls(1), calls(2)], [0, 1]);
}

#[test]
fn the_count_is_that_of_the_chosen_servers() {
    let store = Store::new();
    for server in ["a", "b", "b", "c"] {
        store.record(server).call("read", json!({}), 1, text(""));
    }
    for (servers, calls) in [(&["b"][..], 2), (&["a", "b"], 3)] {
        let servers = Some(servers.iter().map(|name| name.to_string()).collect());
        let intro = playbook(&store, ToolsOptions { servers, ..Default::default() }).sections[0].statements
            [0]
        .clone();
        assert_eq!((intro.calls, store.calls(&intro.query).len() as u32), (calls, calls));
    }
}

#[test]
fn a_recurring_message_is_quoted_and_an_echoed_page_is_not() {
    let store = Store::new();
    let mut run = store.record("web");
    for (page, error) in
        [("a", "Buy more tea"), ("a", "Buy more tea"), ("b", "No page b here"), ("c", "No page c here")]
    {
        run.call("fetch", json!({"page": page}), 1, failure(error));
    }
    let playbook = playbook(&store, ToolsOptions::default());
    assert!(playbook.json.contains("No page … here") && !playbook.json.contains("tea"), "{}", playbook.json);
}
