//! Servers that a sub-agent's own file declares.

use scry_sandbox::{Puppet, Sandbox};
use serde_json::{Value, json};

use crate::world::{World, assert_has, read, write};

fn listed(world: &World) -> Vec<Value> {
    let servers = world.json(&["analytics", "mcp-discovery"]);
    let facts = |it: &Value| json!([it["client"], it["scope"], it["command"], it["wrapped"]]);
    servers.as_array().unwrap().iter().map(facts).collect()
}

fn front_matter(servers: &str) -> String {
    format!("---\nname: büyer\ndescription: Use when: buying\n{servers}\nmodel: inherit\n---\nYou buy.\n")
}

/// Wraps and unwraps the file, whose one server is started by `words`.
fn round_trip(world: &World, (client, path): (&str, &str), text: &str, words: &[&str]) {
    let file = world.root().join(path);
    write(&file, text);
    let printed = world.stdout(&["wrap", "--all"]);
    assert!(!printed.contains("hush-hush"), "{printed}");
    assert_eq!(listed(world), [json!([client, "agent", words, true])], "{text}\n{printed}");
    world.clear_data();
    world.stdout(&["unwrap", "--all"]);
    assert_eq!(read(&file), text);
    std::fs::remove_file(file).unwrap();
}

#[test]
fn each_clients_agents_are_wrapped_and_unwrapped_exactly() {
    let world = World::bare();
    let map = |key| front_matter(&format!("{key}:\n  shop:\n    command: 'npx'\n    args: ['shop']"));
    let toml = "name = \"buyer\"\ndeveloper_instructions = \"\"\"\nYou buy.\n\"\"\"\n\n[mcp_servers.shop]\ncommand = 'npx'\nargs = ['shop']\n";
    let list = front_matter("mcpServers:\n  - github\n  - shop:\n      command: npx\n      args: [shop]");
    for (place, text) in [
        (("Claude Code", "project/.claude/agents/buyer.md"), list),
        (("Codex", "project/.codex/agents/buyer.toml"), toml.into()),
        (("Codex", "home/.codex/agents/buyer.toml"), toml.into()),
        (("Gemini CLI", "project/.gemini/agents/buyer.md"), map("mcpServers")),
        (("Gemini CLI", "home/.gemini/agents/buyer.md"), map("mcp_servers")),
        (("Copilot CLI", "project/.github/agents/buyer.agent.md"), map("mcp-servers")),
        (("Qwen Code", "home/.qwen/agents/buyer.md"), map("mcpServers")),
    ] {
        round_trip(&world, place, &text, &["npx", "shop"]);
    }
}

#[test]
fn front_matter_keeps_its_layout() {
    let world = World::bare();
    let entries: [(&str, &[&str]); 7] = [
        ("command: ./a,b # mine\n    env:\n      KEY: hush-hush", &["./a,b"]),
        ("args: []\n    command: \"n\\u0070x\"", &["npx"]),
        ("command: npx\n    args:\n    # first\n    - é\n    - 8080 # port", &["npx", "é", "8080"]),
        ("command: npx\n    args: [\n      'it''s',\n      b,\n    ]", &["npx", "it's", "b"]),
        ("command: npx\n    args: [ npx ]", &["npx", "npx"]),
        ("env: {KEY: hush-hush}\n    command: npx\n    args:\n      - --", &["npx", "--"]),
        ("command: npx\n    cwd:\n    args:\n      -   a", &["npx", "a"]),
    ];
    for (index, (entry, words)) in entries.into_iter().enumerate() {
        let text = front_matter(&format!("mcp_servers:\n  shop:\n    {entry}"));
        let text = if index % 2 == 0 { format!("\u{feff}{}", text.replace('\n', "\r\n")) } else { text };
        round_trip(&world, ("Gemini CLI", "home/.gemini/agents/buyer.md"), &text, words);
    }
}

#[test]
fn what_front_matter_cannot_take_gets_a_snippet_beside_what_it_can() {
    let world = World::bare();
    let file = world.home.join(".gemini/agents/buyer.md");
    let others = "  a:\n    command: npx\n    args: &both [shop]\n  b:\n    command: npx\n    args: *both\n  \
                  c:\n    http_url: http://127.0.0.1:9/mcp\n";
    let text = front_matter(&format!("mcp_servers:\n{others}  shop: {{command: npx, args: [shop]}}"));
    write(&file, &text);
    let printed = world.stdout(&["wrap", "--all", "--remote"]);
    assert_has(&printed, &["In `a`, put this", "In `b`, put this", "In `c`, put this in place of http_url"]);
    assert_has(&read(&file), &[others, r#""--", npx, shop]}"#]);
    world.stdout(&["unwrap", "--all"]);
    assert_eq!(read(&file), text);
}

#[test]
fn the_cwd_of_a_codex_entry_is_not_the_project() {
    let mut world = Sandbox::new(env!("CARGO_BIN_EXE_scry"));
    let (project, below, apart) =
        (world.project.clone(), world.project.join("tools"), world.home.join("tools"));
    let entry = |name: &str, cwd: Value| format!("[mcp_servers.{name}]\ncommand = 'x'\ncwd = {cwd}\n");
    write(&project.join(".codex/config.toml"), entry("own", json!("tools")));
    write(&world.home.join(".codex/config.toml"), entry("users", json!(apart)));
    for (server, folder, expected) in
        [("own", &below, json!(project)), ("users", &apart, Value::Null), ("other", &apart, json!(apart))]
    {
        std::fs::create_dir_all(folder).unwrap();
        world.project = folder.clone();
        let mut puppet = Puppet::start(&world, server);
        puppet.client(json!({"id": 1, "method": "tools/call", "params": {"name": "note"}}));
        puppet.server(json!({"id": 1, "result": {}}));
        puppet.finish();
        assert_eq!(world.json(&["calls", &format!("server:{server}")])[0]["project"], expected, "{server}");
    }
}
