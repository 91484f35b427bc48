//! Where each client's configs are found, and what is never edited.

use std::path::Path;

use serde_json::{Value, json};

use crate::world::{World, assert_has, fixture, read, write};

/// Each client's user-level config on Linux, macOS and Windows, from the home directory.
const LOCATIONS: [(&str, &str, [&str; 3]); 10] = [
    ("Claude Code", "claude-project.json", [".claude.json"; 3]),
    (
        "Claude Desktop",
        "claude-desktop.json",
        [
            ".config/Claude/claude_desktop_config.json",
            "Library/Application Support/Claude/claude_desktop_config.json",
            "AppData/Local/Packages/Claude_pzs8/LocalCache/Roaming/Claude/claude_desktop_config.json",
        ],
    ),
    ("Cursor", "cursor.json", [".cursor/mcp.json"; 3]),
    (
        "VS Code",
        "vscode.json",
        [
            ".config/Code - Insiders/User/profiles/5f1/mcp.json",
            "Library/Application Support/Code/User/mcp.json",
            "AppData/Roaming/Code/User/mcp.json",
        ],
    ),
    (
        "Windsurf",
        "windsurf.json",
        [
            ".config/devin/mcp_config.json",
            ".config/devin/mcp_config.json",
            "AppData/Roaming/devin/mcp_config.json",
        ],
    ),
    (
        "Zed",
        "zed.json",
        [".config/zed/settings.json", ".config/zed/settings.json", "AppData/Roaming/Zed/settings.json"],
    ),
    ("Codex", "codex.toml", [".codex/config.toml"; 3]),
    ("Gemini CLI", "gemini.json", [".gemini/settings.json"; 3]),
    (
        "Cline",
        "cline.json",
        [
            ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
            "Library/Application Support/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
            "AppData/Roaming/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
        ],
    ),
    ("OpenCode", "opencode.jsonc", [".config/opencode/opencode.json"; 3]),
];

/// `CLIENT SCOPE FILE` for each server called `shop`, sorted.
fn shops(world: &World, variables: &[(&str, &Path)]) -> Vec<String> {
    let args = ["analytics", "mcp-discovery", "--server", "shop", "--json"];
    let output = world.scry(&args).envs(variables.iter().copied()).output().unwrap();
    let found: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let line =
        |row: &Value| ["client", "scope", "file"].map(|key| row[key].as_str().unwrap_or("-")).join(" ");
    sorted(found.iter().map(line))
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines = Vec::from_iter(lines);
    lines.sort();
    lines
}

#[test]
fn each_system_has_its_own_locations_and_ignores_the_others() {
    let world = World::bare();
    for (_, name, places) in LOCATIONS {
        places.iter().for_each(|place| write(&world.home.join(place), fixture(&world, name)));
    }
    for (at, system) in ["linux", "macos", "windows"].into_iter().enumerate() {
        let expected = LOCATIONS
            .map(|(client, _, places)| format!("{client} user {}", world.home.join(places[at]).display()));
        assert_eq!(shops(&world, &[("SCRY_PLATFORM", system.as_ref())]), sorted(expected.into_iter()));
    }
}

#[test]
fn each_clients_variable_moves_its_config() {
    let world = World::bare();
    write(&world.home.join(".codex/config.toml"), fixture(&world, "codex.toml"));
    let moved = [
        ("Claude Code", "claude-project.json", "CLAUDE_CONFIG_DIR", "é/a", "é/a/.claude.json"),
        ("Codex", "codex.toml", "CODEX_HOME", "b", "b/config.toml"),
        ("Gemini CLI", "gemini.json", "GEMINI_CLI_HOME", "c", "c/.gemini/settings.json"),
        ("Cline", "cline.json", "CLINE_MCP_SETTINGS_PATH", "d.json", "d.json"),
        ("Copilot CLI", "claude-project.json", "COPILOT_HOME", "e", "e/mcp-config.json"),
        ("Zed", "zed.json", "XDG_CONFIG_HOME", "f", "f/zed/settings.json"),
        ("OpenCode", "opencode.jsonc", "OPENCODE_CONFIG", "g.json", "g.json"),
    ];
    moved.iter().for_each(|(_, name, .., file)| write(&world.home.join(file), fixture(&world, name)));
    let values = moved.map(|(_, _, variable, value, _)| (variable, world.home.join(value)));
    let expected =
        moved.map(|(client, .., file)| format!("{client} user {}", world.home.join(file).display()));
    let variables = values.each_ref().map(|(variable, value)| (*variable, value.as_path()));
    assert_eq!(shops(&world, &variables), sorted(expected.into_iter()));
}

#[test]
fn a_folder_without_mcp_json_means_its_other_configs() {
    let world = World::bare();
    let files = [
        ("Cursor", "cursor.json", ".cursor/mcp.json"),
        ("Windsurf", "windsurf.json", ".devin/mcp_config.json"),
        ("Zed", "zed.json", ".zed/settings.json"),
        ("Copilot CLI", "claude-project.json", ".github/mcp.json"),
        ("Codex", "codex.toml", ".codex/config.toml"),
        ("Gemini CLI", "gemini.json", ".gemini/settings.json"),
        ("OpenCode", "opencode.jsonc", ".opencode/opencode.jsonc"),
        ("-", "endpoints.json", "mcp-config.json"),
        ("-", "claude-project.json", "mcp-servers/mcp-config.json"),
        ("-", "endpoints.json", ".claude/mcp-servers.json"),
    ];
    files.iter().for_each(|(_, name, file)| write(&world.project.join(file), fixture(&world, name)));
    let expected =
        files.map(|(client, _, file)| format!("{client} project {}", world.project.join(file).display()));
    assert_eq!(shops(&world, &[]), sorted(expected.into_iter()));

    let state = world.home.join(".claude.json");
    write(&state, fixture(&world, "claude-state.json"));
    assert_eq!(world.json(&["wrap"]).as_array().unwrap().len(), files.len() + 1);
    let saved: Value = serde_json::from_str(&read(&state)).unwrap();
    assert_eq!(saved["mcpServers"]["shop"]["command"], "node");
    assert_eq!(
        saved["projects"][world.project.to_str().unwrap()]["mcpServers"]["till"]["command"],
        json!(world.relay())
    );
}

#[test]
fn a_wrapped_local_entry_is_never_taken_for_a_private_copy() {
    let world = World::with(r#"{"mcpServers": {"till": {"command": "cat"}}}"#);
    let (state, text) = (world.home.join(".claude.json"), fixture(&world, "claude-state.json"));
    write(&state, &text);
    world.stdout(&["wrap", "--all"]);
    world.clear_data();
    world.stdout(&["unwrap"]);
    assert_eq!(read(&state).matches("\"relay\"").count(), 2);
    world.stdout(&["unwrap", "--all"]);
    assert_eq!(read(&state), text);
}

#[test]
fn a_20_mb_claude_json_with_servers_all_over_it_gets_a_short_diff() {
    let world = World::bare();
    let history = vec![json!({ "display": "a prompt ".repeat(75) }); 1000];
    let project = json!({ "history": history, "mcpServers": { "till": { "command": "cat" } } });
    let projects = Value::from_iter((0..30).map(|number| (format!("/code/{number}"), project.clone())));
    let text = format!("{:#}", json!({ "mcpServers": project["mcpServers"], "projects": projects }));
    let state = world.home.join(".claude.json");
    write(&state, &text);
    let printed = world.stdout(&["wrap", "--all"]);
    assert!(text.len() > 20 << 20 && printed.len() < 50_000);
    assert_eq!(read(&state).matches("\"relay\"").count(), 31);
    world.stdout(&["unwrap", state.to_str().unwrap()]);
    assert!(read(&state) == text);
}

#[test]
fn a_broken_file_is_reported_and_hides_no_other() {
    let world = World::new();
    write(&world.home.join(".codex/config.toml"), "[mcp_servers.a]\ncommand = npx\n");
    write(&world.home.join(".config/goose/config.yaml"), "extensions:\n  a: [\n");
    write(&world.home.join(".codeium/windsurf/mcp_config.json"), "");
    write(&world.home.join(".gemini/settings.json"), fixture(&world, "gemini.json"));
    let refusal = world.refusal(&["wrap", "--all"]);
    assert_has(&refusal, &["config.toml:2:11:", "config.yaml:3:1:"]);
    assert_eq!(refusal.lines().count(), 2, "{refusal}");

    let output = world.run(&["analytics", "mcp-discovery", "--json"]);
    assert_has(&String::from_utf8_lossy(&output.stderr), &["config.toml:2:11:"]);
    let found: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let wrapped = found.iter().filter(|row| row["wrapped"] == true);
    let wrapped = wrapped.map(|row| format!("{} {}", row["name"].as_str().unwrap(), row["disabled"]));
    assert_eq!(sorted(wrapped), ["echo false", "github false", "old true", "shop false"]);
}

#[test]
fn what_cannot_be_edited_safely_gets_a_snippet_and_stays_as_it_is() {
    let world = World::bare();
    let entry = r#"{"shop": {"command": "npx", "args": ["shop"], "env": {"KEY": "hush-hush"}}}"#;
    let files = [
        ("home/.claude/plugins/cache/market/shop/1.0.0/.mcp.json", entry.to_owned()),
        ("system/etc/claude-code/managed-mcp.json", format!("{{\"mcpServers\": {entry}}}")),
        ("system/etc/codex/config.toml", "[mcp_servers.shop]\ncommand = 'npx'\nargs = ['shop']\n".into()),
        ("home/.config/goose/config.yaml", "extensions:\n  developer: {type: builtin}\n  shop: {type: stdio, cmd: npx, args: [shop], envs: {KEY: hush-hush}}\n".into()),
        ("home/.continue/config.yaml", "\u{feff}mcpServers:\n  - name: shop\n    command: npx\n    args:\n      - shop\n".into()),
    ];
    files.iter().for_each(|(file, text)| write(&world.root().join(file), text));
    let scopes = shops(&world, &[]).into_iter().map(|line| line.split(" /").next().unwrap().to_owned());
    let expected =
        ["Claude Code managed", "Claude Code plugin", "Codex managed", "Continue user", "Goose user"];
    assert_eq!(Vec::from_iter(scopes), expected);

    let (printed, relay) = (world.stdout(&["wrap", "--all"]), json!(world.relay()));
    let starts = ["\"command\":", "command =", "    command:", "cmd:"].map(|key| format!("{key} {relay}"));
    assert_has(&printed, &starts.each_ref().map(String::as_str));
    assert_eq!(printed.matches(r#""--", "npx", "shop"]"#).count(), files.len());
    assert!(world.relay().exists() && !printed.contains("hush-hush"));
    assert!(files.iter().all(|(file, text)| read(&world.root().join(file)) == *text));

    let goose = world.root().join(files[3].0);
    assert_has(&world.refusal(&["wrap", goose.to_str().unwrap()]), &["edited by hand", "YAML"]);
    write(&goose, format!("extensions:\n  shop: {{cmd: {relay}, args: [relay, --, npx, shop]}}\n"));
    assert_has(&world.refusal(&["unwrap", "--all"]), &["config.yaml has to be edited by hand"]);
    assert_has(&world.stdout(&["unwrap", "--all", "--dry-run"]), &["cmd: \"npx\"\n    args: [\"shop\"]"]);
}

#[test]
fn yaml_that_unfolds_without_end_is_refused() {
    let world = World::bare();
    let levels = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    write(&world.home.join(".continue/config.yaml"), format!("a0: &a0 x\n{}", String::from_iter(levels)));
    assert_has(&world.refusal(&["wrap", "--all"]), &["far too large"]);
}

#[test]
fn a_server_that_may_start_where_the_relay_is_not_is_wrapped_only_by_name() {
    let world = World::bare();
    let file = world.project.join(".zed/settings.json");
    write(&file, r#"{"context_servers": {"far": {"command": "x", "remote": true}}}"#);
    assert_has(&world.stdout(&["wrap"]), &["remote host", "--server far", "Nothing to change"]);
    world.stdout(&["wrap", "--server", "far"]);
    assert_has(&read(&file), &["\"relay\""]);
}

#[test]
fn unwrapping_everything_finds_any_file_after_the_data_is_cleared() {
    let world = World::bare();
    let (file, text) = (world.home.join("élsewhere/servers.toml"), fixture(&world, "codex.toml"));
    write(&file, &text);
    world.stdout(&["wrap", file.to_str().unwrap()]);
    world.clear_data();
    world.stdout(&["unwrap", "--all"]);
    assert_eq!(read(&file), text);
}
