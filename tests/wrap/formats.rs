//! Files as people and their tools save them.

use std::fs;

use serde_json::json;

use crate::world::{CONFIG, World, assert_has, write};

/// Wraps each config, checks that `relays` entries changed, and unwraps it with the data gone.
fn round_trips(configs: &[(&[u8], usize)]) {
    let world = World::new();
    for &(config, relays) in configs {
        let shown = String::from_utf8_lossy(&config[..config.len().min(300)]);
        write(&world.config, config);
        world.stdout(&["wrap"]);
        let wrapped = world.states().iter().filter(|state| state.ends_with(":wrapped")).count();
        assert_eq!(wrapped, relays, "{shown}");
        world.clear_data();
        world.stdout(&["unwrap"]);
        assert!(fs::read(&world.config).unwrap() == config, "{shown}");
    }
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_way_to_write_arguments_comes_back_byte_for_byte() {
    let entries = [
        r#"{"command":"x"}"#,
        r#"{"command": "x", "args": []}"#,
        r#"{"command": "x", "args": [ ]}"#,
        r#"{"command": "x", "args": null}"#,
        r#"{"args": ["a",], "command": "x",}"#,
        "{\"command\": \"x\", \"args\": [ // why\n\t\"a\", /* \"b\", */\n]}",
        r#"{"command": "\u0078\/y", "args": ["\ud83d\ude00", "--", "relay"]}"#,
        r#"{"command": "old", "args": [1], "command": "x", "args": ["a"]}"#,
        r#"{"command": "scry", "args": ["serve", "traces"]}"#,
    ];
    let configs = entries.map(|entry| format!("{{\"mcpServers\":{{\"s\":{entry}}}}}"));
    round_trips(&configs.each_ref().map(|config| (config.as_bytes(), 1)));
}

#[test]
fn every_encoding_and_line_end_comes_back_byte_for_byte() {
    let windows = format!("\u{feff}{}", CONFIG.replace('\n', "\r\n").replace("cat", "cät😀"));
    round_trips(&[
        (windows.as_bytes(), 2),
        (CONFIG.replace("  ", "\t").trim_end().as_bytes(), 2),
        (CONFIG.replace('\n', "\r").as_bytes(), 2),
        (&utf16(&windows, u16::to_le_bytes), 2),
        (&utf16(&windows, u16::to_be_bytes), 2),
        (CONFIG.replace("cat", "cut\\ud83d").replace("echo", "\\ude00").as_bytes(), 2),
        (CONFIG.replace("\"docs\"", "\"cut \\ud83d\"").as_bytes(), 2),
    ]);
}

#[test]
fn a_wrapped_file_in_another_encoding_is_left_alone_and_unwraps_once_saved_as_utf8() {
    let plain = format!("\n// café\n{CONFIG}");
    let world = World::with(&plain);
    world.stdout(&["wrap"]);
    let wrapped = world.text();
    let latin1 = Vec::from_iter(wrapped.chars().map(|c| c as u8));
    for (bytes, line) in [(latin1, ".mcp.json:2:"), (utf16(&wrapped, u16::to_le_bytes), ".mcp.json:")] {
        write(&world.config, &bytes);
        for command in ["wrap", "unwrap"] {
            assert_has(&world.refusal(&[command]), &[line, "save the file as UTF-8", "left alone"]);
            assert!(fs::read(&world.config).unwrap() == bytes);
        }
    }
    write(&world.config, wrapped);
    world.stdout(&["unwrap"]);
    assert_eq!(world.text(), plain);
}

#[test]
fn a_deny_rule_counts_in_settings_that_are_not_utf8() {
    let world = World::new();
    let settings = b"{\"note\": \"caf\xE9\", \"deniedMcpServers\": [{\"serverCommand\": [\"cat\"]}]}";
    write(&world.home.join(".claude/settings.json"), settings);
    assert_has(&world.refusal(&["wrap", "--server", "echo"]), &["A deny rule"]);
}

#[test]
fn a_bom_and_crlf_stay_and_new_lines_follow_them() {
    let world = World::with(format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")));
    world.stdout(&["wrap"]);
    let text = world.text();
    assert!(text.starts_with("\u{feff}{") && !text.replace("\r\n", "").contains(['\r', '\n']), "{text:?}");

    write(&world.config, CONFIG);
    world.stdout(&["wrap"]);
    assert!(world.text().starts_with('{'), "a BOM makes some clients discard every server");
}

#[test]
fn a_neighbours_empty_values_and_comments_are_never_tidied() {
    let neighbour = "// keep me\n\"other\": {\"command\": \"y\", \"args\": [], \"env\": {}},";
    let config = format!("{{\"mcpServers\": {{{neighbour} \"s\": {{\"command\": \"x\"}}}}, \"inputs\": []}}");
    let world = World::with(&config);
    world.stdout(&["wrap", "--server", "s"]);
    assert_has(&world.text(), &[neighbour, "\"inputs\": []"]);
    world.stdout(&["unwrap"]);
    assert_eq!(world.text(), config);
}

#[test]
fn placeholders_stay_although_the_variable_is_set() {
    let world = World::new();
    assert!(
        world.scry(&["wrap"]).env("TOKEN", "real").env("HOST", "real").output().unwrap().status.success()
    );
    let entry = world.entry("github");
    assert_eq!(entry["args"], world.relay_args("github", &["npx", "-y", "github-server", "${TOKEN}"]));
    assert_eq!(entry["env"], json!({ "HOST": "${HOST}" }));
}

#[test]
fn of_two_entries_with_one_name_the_one_that_clients_use_is_wrapped() {
    let world = World::with(r#"{"mcpServers": {"s": {"command": "first"}, "s": {"command": "last"}}}"#);
    world.stdout(&["wrap"]);
    assert_has(&world.text(), &[r#""s": {"command": "first"}"#]);
    assert_eq!(world.entry("s")["args"], world.relay_args("s", &["last"]));
}

#[test]
fn arguments_on_their_own_lines_keep_their_indentation() {
    let world = World::with("{\"mcpServers\": {\"s\": {\"command\": \"x\", \"args\": [\n\t\t\"a\"\n\t]}}}");
    world.stdout(&["wrap"]);
    assert_has(&world.text(), &["[\n\t\t\"relay\", \"--name\"", "\"--\",\n\t\t\"x\",\n\t\t\"a\"\n\t]"]);
}

#[test]
fn damage_is_located_and_the_file_left_alone() {
    let world = World::new();
    for (text, expected) in [("", ":1:1: the file is empty"), ("\u{feff}{'a': 1}", ":1:2: single-quoted")] {
        write(&world.config, text);
        assert_has(&world.refusal(&["wrap"]), &[expected, "left alone"]);
        assert_eq!(world.text(), text);
    }
}

#[test]
fn deep_values_beside_the_servers_are_no_obstacle() {
    let config = format!("{{\"a\": {}1{},{}", "{\"a\":".repeat(200), "}".repeat(200), &CONFIG[1..]);
    round_trips(&[(config.as_bytes(), 2)]);
}
