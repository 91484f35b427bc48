//! Entries that wrapping would or might break.

use serde_json::{Value, json};

use crate::world::{World, assert_has, read, write};

const MANAGED: &str = "system/etc/claude-code/managed-settings.json";

/// The names of the servers that `scry wrap --remote` takes.
fn taken(world: &World, file: &str) -> Vec<String> {
    let report = world.json(&["wrap", file, "--remote", "--dry-run"]);
    let rows = report[0]["servers"].as_array().unwrap();
    assert!(rows.iter().all(|row| row["picked"] == true || row["note"].is_string()), "no reason in {rows:?}");
    rows.iter().filter(|row| row["picked"] == true).map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_server_that_a_list_names_by_command_or_url_is_left_even_when_named() {
    let allow = |rule: Value| json!({ "allowedMcpServers": [rule] });
    let deny = |rule: Value| json!({ "deniedMcpServers": [rule] });
    let cases: [(&str, Value, &[&str]); 9] = [
        (MANAGED, allow(json!({ "serverCommand": ["cat"] })), &[]),
        (MANAGED, allow(json!({ "serverUrl": "https://docs.example/*" })), &["github", "echo"]),
        (MANAGED, allow(json!({ "serverName": "echo" })), &["github", "echo", "docs"]),
        (MANAGED, json!("no object"), &[]),
        (
            "system/etc/claude-code/managed-settings.d/a.json",
            deny(json!({ "serverCommand": ["cat"] })),
            &["github", "docs"],
        ),
        (
            "home/.claude/remote-settings.json",
            deny(json!({ "serverUrl": "https://*.example" })),
            &["github", "echo"],
        ),
        (
            "home/.claude/settings.json",
            deny(json!({ "serverCommand": ["cat", "-u"] })),
            &["github", "echo", "docs"],
        ),
        (
            "project/.claude/settings.json",
            deny(json!({ "serverCommand": ["npx", "-y", "github-server", "a"] })),
            &["echo", "docs"],
        ),
        (
            "system/etc/github-copilot/managed-settings.json",
            deny(json!({ "serverCommand": ["cat"] })),
            &["github", "docs"],
        ),
    ];
    for (file, rules, expected) in cases {
        let world = World::new();
        write(&world.root().join(file), rules.to_string());
        assert_eq!(taken(&world, "."), expected, "{file} {rules}");
    }

    let world = World::new();
    write(&world.root().join(MANAGED), allow(json!({ "serverCommand": ["cat"] })).to_string());
    for mode in ["--shared", "--private"] {
        assert_has(
            &world.refusal(&["wrap", mode, "--server", "echo"]),
            &["allow list", "managed-settings.json"],
        );
    }
    let mut relayed = world.relay_args("echo", &["cat"]);
    relayed.as_array_mut().unwrap().insert(0, json!(world.relay()));
    write(&world.root().join(MANAGED), allow(json!({ "serverCommand": relayed })).to_string());
    assert_eq!(taken(&world, "."), ["echo"]);
}

#[test]
fn each_clients_lists_hold_for_its_own_files_only() {
    let world = World::new();
    write(&world.project.join(".codex/config.toml"), "[mcp_servers.echo]\ncommand = 'cat'\n");
    write(&world.project.join(".vscode/mcp.json"), r#"{"servers": {"echo": {"command": "cat"}}}"#);
    write(&world.project.join(".cursor/mcp.json"), r#"{"mcpServers": {"echo": {"command": "cat"}}}"#);
    write(
        &world.root().join("system/etc/codex/requirements.toml"),
        "[mcp_servers.echo]\nidentity = { command = 'cat' }\n",
    );
    write(
        &world.home.join(".config/Code/User/settings.json"),
        r#"{"chat.mcp.deniedServers": [{"serverCommand": ["cat"]}]}"#,
    );
    let files = [".codex/config.toml", ".vscode/mcp.json", ".cursor/mcp.json"];
    assert_eq!(files.map(|file| taken(&world, file).len()), [0, 0, 1]);
}

#[test]
fn what_may_prompt_or_may_not_sign_in_is_wrapped_only_by_name_in_either_mode() {
    let remote = |url: &str, more: (&str, Value)| json!({ "type": "http", "url": url, more.0: more.1 });
    let servers = json!({
        "far": { "command": "ssh", "args": ["box", "server"] },
        "keychain": remote("https://docs.example/mcp", ("oauth", json!({ "clientId": "shop" }))),
        "choosy": remote("https://mcp.slack.com/mcp", ("timeout", json!(5))),
        "closed": remote("https://mcp.figma.com/mcp", ("timeout", json!(5))),
        "unknown": remote("https://docs.example/mcp", ("pinnedCertificate", json!("a.pem"))),
        "token": remote("https://mcp.slack.com/mcp", ("headers", json!({ "Authorization": "Bearer ${TOKEN}" }))),
    });
    let world = World::with(json!({ "mcpServers": servers }).to_string());
    assert_eq!(taken(&world, "."), ["token"]);
    world.commit_all();
    write(&world.home.join(".claude/settings.json"), r#"{"enableAllProjectMcpServers": true}"#);
    assert_eq!(taken(&world, "."), ["token"]);

    world.stdout(&["wrap", "--remote", "--server", "far", "--server", "keychain", "--server", "choosy"]);
    let refusal = world.refusal(&["wrap", "--remote", "--server", "closed", "--server", "unknown"]);
    assert_has(&refusal, &["only the clients that it lists", "pinnedCertificate"]);
    assert_eq!(Vec::from_iter(world.locals().as_object().unwrap().keys()), ["far", "keychain", "choosy"]);
}

#[test]
fn a_codex_entry_keeps_its_helper_and_its_optional_header_stays_optional() {
    let world = World::bare();
    let file = world.home.join(".codex/config.toml");
    let helped = "[mcp_servers.helped]\nurl = 'http://a.example'\nhttp_headers_helper = 'print'\n";
    let text = format!(
        "{helped}\n[mcp_servers.docs]\nurl = \"http://a.example\"\nenv_http_headers = {{ X-Key = \"KEY\" }}\n"
    );
    write(&file, &text);
    assert_has(
        &world.stdout(&["wrap", "--all", "--remote"]),
        &["cannot take over its \"http_headers_helper\""],
    );
    assert_has(&read(&file), &[helped, r#""--optional-header-env", "X-Key=KEY""#, r#"env_vars = ["KEY"]"#]);
    world.clear_data();
    // By its name alone, as the bridge's errors advise.
    world.stdout(&["unwrap", "--server", "docs"]);
    assert_eq!(read(&file), text);
}

#[test]
fn an_edit_that_withdraws_qwen_codes_approval_names_the_step_that_renews_it() {
    let world = World::new();
    let approved =
        json!({ world.project.to_str().unwrap(): { "echo": { "hash": "0", "status": "approved" } } });
    write(&world.home.join(".qwen/mcpApprovals.json"), approved.to_string());
    for action in ["wrap", "unwrap"] {
        let printed = world.stdout(&[action]);
        assert!(
            printed.contains("`qwen mcp approve echo`") && !printed.contains("approve github"),
            "{printed}"
        );
    }
    assert!(!world.stdout(&["wrap", "--private", "--server", "echo"]).contains("qwen"));

    write(&world.project.join(".qwen/settings.json"), r#"{"mcpServers": {"a b": {"command": "cat"}}}"#);
    assert_has(
        &world.stdout(&["wrap", ".qwen/settings.json"]),
        &["`qwen mcp approve 'a b'`, then restart Qwen Code"],
    );
}

#[test]
fn an_entry_of_endless_relays_is_invalid() {
    let args = [["relay", "--", "scry"].repeat(20_000), vec!["serve", "traces"]].concat();
    let world =
        World::with(json!({ "mcpServers": { "deep": { "command": "scry", "args": args } } }).to_string());
    assert_eq!(world.states(), ["deep:invalid"]);
}
