//! What only the window is given: queries, token counts and what was left out.

use chrono::{Local, TimeDelta};
use scry_checks::tokens;
use scry_recorder::{Store, failure, request, text};
use serde_json::json;

use super::{LeftOutReason, StatementKind, ToolsOptions, ToolsPlaybook, tools_playbook};

/// Two servers in one session and three more runs without one, all taking turns.
fn busy_store() -> Store {
    let store = Store::new();
    let mut runs = ["git hub", "files", "git hub", "files", "files"].map(|server| store.record(server));
    let (mut random, mut now) = (fastrand::Rng::with_seed(5), runs[0].now);
    let tools = ["read", "read", "read", "list", "list", "write"].map(|name| json!({"name": name}));
    let listed = [&tools[..], &[json!({"name": "unused"})]].concat();
    runs[1].client(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    runs[1].server(json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": listed}}));
    for id in 2..400 {
        let turn = random.usize(..runs.len());
        let run = &mut runs[turn];
        let tool = tools[random.usize(..tools.len())]["name"].as_str().unwrap();
        let arguments = [json!({}), json!({"a": 1, "b": "x"}), json!({"b": "y", "a": 2}), json!({"a": "1"})];
        let result = match random.u8(..8) {
            0 => failure(&format!("No \"row\", or row {}", random.u8(..))),
            1 => failure("Busy"),
            _ => text(&"word ".repeat(if tool == "write" { 3000 } else { 1 })),
        };
        run.now = now;
        run.pass_ms(if random.u8(..30) == 0 { 400_000 } else { 1 });
        let mut request = request(id, tool, arguments[random.usize(..4)].clone());
        request["params"]["_meta"] = if turn < 2 { json!({"scry/session": "one"}) } else { json!({}) };
        run.client(request);
        run.pass_ms(random.u64(..1500));
        run.server(json!({"jsonrpc": "2.0", "id": id, "result": result}));
        now = run.now;
    }
    store
}

fn playbook(store: &Store, options: ToolsOptions) -> ToolsPlaybook {
    tools_playbook(&store.indexed(), &options, Local::now()).unwrap()
}

#[test]
fn each_statement_opens_exactly_its_calls() {
    let store = busy_store();
    let playbook = playbook(&store, ToolsOptions { budget: 20_000, ..Default::default() });
    let statements: Vec<_> = playbook.sections.iter().flat_map(|section| &section.statements).collect();
    for statement in &statements {
        assert_eq!(store.calls(&statement.query).len() as u32, statement.calls, "{statement:?}");
        assert_eq!(playbook.markdown.lines().nth(statement.line as usize - 1), Some(&*statement.text));
    }
    use StatementKind::*;
    for kind in [Intro, Usage, Shape, Failure, Slow, Heavy, Sequence] {
        assert!(statements.iter().any(|statement| statement.kind == kind), "{kind:?}");
    }
    let left_out: Vec<_> = playbook.left_out.iter().map(|item| (item.reason, &*item.tool)).collect();
    assert_eq!(left_out, [(LeftOutReason::NeverCalled, "unused")]);
}

#[test]
fn it_fills_any_budget_and_accounts_for_every_tool() {
    let store = busy_store();
    for budget in (100..900).step_by(67) {
        let playbook = playbook(&store, ToolsOptions { budget, max_tools: 5, ..Default::default() });
        assert_eq!(u64::from(playbook.tokens), tokens::count(&playbook.markdown));
        assert!((budget * 2 / 3..=budget).contains(&playbook.tokens), "{budget}: {}", playbook.markdown);
        assert_eq!(playbook.sections.iter().map(|section| section.tokens).sum::<u32>(), playbook.tokens);
        let shown: u32 = playbook.servers.iter().map(|server| server.tools_shown).sum();
        let left_out = playbook.left_out.iter().filter(|item| item.statement.is_none()).count() as u32;
        assert_eq!(shown + left_out, playbook.servers.iter().map(|server| server.tools).sum::<u32>());
    }
}

#[test]
fn calls_before_the_period_do_not_count() {
    let store = Store::new();
    store.record("files").call("read", json!({}), 1, text(""));
    let calls = |days| {
        let options = ToolsOptions { days, ..Default::default() };
        tools_playbook(&store.indexed(), &options, Local::now() + TimeDelta::hours(36)).unwrap().context.calls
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
    for text in [playbook.markdown, playbook.json] {
        assert!(text.contains("No page … here") && !text.contains("tea"), "{text}");
    }
}
