use scry_sandbox::Puppet;
use serde_json::{Value, json};

use crate::run::Run;

/// Makes a call with each `_meta`, and returns the agent, agent id and session of each.
fn attributed(run: &Run, client: &str, agent_variable: &str, metas: &[Value]) -> Value {
    let mut puppet = Puppet::start_with(run, "shop", |relay| {
        relay.env("SCRY_AGENT", agent_variable).env("CLAUDE_CODE_SESSION_ID", "may-be-stale");
    });
    puppet.client(json!({"id": 0, "method": "initialize", "params": {"clientInfo": {"name": client}}}));
    puppet.server(json!({"id": 0, "result": {}}));
    for meta in metas {
        puppet.client(json!({"id": 1, "method": "tools/call", "params": {"name": "work", "_meta": meta}}));
        puppet.server(json!({"id": 1, "result": {"content": []}}));
    }
    puppet.finish();
    let calls = run.list(&["calls", "tool:work", &format!("client:\"{client}\"")]);
    calls.iter().rev().map(|call| json!([call["agent"], call["agentId"], call["sessionId"]])).collect()
}

#[test]
fn codex_vs_code_and_goose_are_grouped_by_their_meta_and_stay_unknown_agents() {
    let run = Run::new("foreground");
    let codex = |thread: &str| json!({"session_id": "root", "thread_id": thread, "turn_id": "t1"});
    let metas = [
        json!({"threadId": "root", "x-codex-turn-metadata": codex("root")}),
        json!({"x-codex-turn-metadata": codex("child").to_string()}),
        json!({"threadId": "alone"}),
    ];
    assert_eq!(
        attributed(&run, "codex-mcp-client", "", &metas),
        json!([[null, null, "root"], [null, "child", "root"], [null, null, "alone"]])
    );
    let metas = ["r1", "r1", "r2"]
        .map(|request| json!({"vscode.conversationId": "chat", "vscode.requestId": request}));
    assert_eq!(
        attributed(&run, "Visual Studio Code", "", &metas),
        json!(vec![json!([null, null, "chat"]); 3])
    );
    assert_eq!(
        attributed(&run, "goose-cli", "", &[json!({"agent-session-id": "g"})]),
        json!([[null, null, "g"]])
    );
    assert_eq!(
        attributed(&run, "cursor-vscode", "", &[json!({"progressToken": 1})]),
        json!([[null, null, null]])
    );

    let turns: Vec<_> = run
        .list(&["turns"])
        .iter()
        .map(|turn| json!([turn["sessionId"], turn["mcpCalls"], turn["agentCount"], turn["usage"]]))
        .collect();
    assert_eq!(
        json!(turns),
        json!([
            ["root", 2, 2, null],
            ["alone", 1, 1, null],
            ["chat", 2, 1, null],
            ["chat", 1, 1, null],
            ["g", 1, 1, null]
        ])
    );
    let patterns = run.list(&["analytics", "mcp-patterns"]);
    assert_eq!(patterns.len(), 4);
    assert!(patterns.iter().all(|pattern| pattern["agent"].is_null() && pattern["client"].is_string()));
}

#[test]
fn a_custom_agent_names_itself_in_meta_or_the_environment() {
    let run = Run::new("foreground");
    let metas = [
        json!({}),
        json!({"scry/agent": "planner", "scry/agentId": "p1", "scry/session": "job-7"}),
        json!({"scry/agent": 7}),
    ];
    let expected = json!([["nightly", null, null], ["planner", "p1", "job-7"], ["nightly", null, null]]);
    assert_eq!(attributed(&run, "my-agent", "nightly", &metas), expected);
}
