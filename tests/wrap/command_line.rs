//! Choosing files and servers, and what is printed.

use serde_json::json;

use crate::world::{CONFIG, World, assert_has, read, replace, write};

#[test]
fn wrap_prints_the_diff_then_the_servers_and_the_client_to_restart() {
    let world = World::new();
    let printed = world.stdout(&["wrap"]).replace(world.home.parent().unwrap().to_str().unwrap(), "");
    let (report, backup) = printed.split_once("Backup: ").unwrap();
    assert_eq!(
        report,
        r#"--- /project/.mcp.json
+++ /project/.mcp.json
@@ -1,12 +1,13 @@
 {
   "mcpServers": {
     "github": {
-      "command": "npx",
-      "args": ["-y", "github-server", "${TOKEN}"],
+      "command": "/home/.local/lib/scry/scry",
+      "args": ["relay", "--name", "github", "--data-dir", "/data", "--", "npx", "-y", "github-server", "${TOKEN}"],
       "env": { "HOST": "${HOST}" }
     },
     "echo": {
-      "command": "cat"
+      "command": "/home/.local/lib/scry/scry",
+      "args": ["relay", "--name", "echo", "--data-dir", "/data", "--", "cat"]
     },
     "docs": { "type": "http", "url": "https://docs.example/mcp" }
   }

/project/.mcp.json
  github  wrapped             npx -y github-server ${TOKEN}
  echo    wrapped             cat
  docs    remote, left alone  https://docs.example/mcp
"#
    );
    assert_has(backup, &["/data/backups/", "Restart Claude Code"]);
    assert_eq!(world.entry("echo")["command"], json!(world.relay()));
}

#[test]
fn a_dry_run_shows_the_diff_and_creates_nothing() {
    let world = World::new();
    assert_has(
        &world.stdout(&["wrap", "--dry-run"]),
        &["+      \"args\": [\"relay\"", "would wrap", "Dry run"],
    );
    assert_eq!(world.text(), CONFIG);
    assert!(!world.data.exists() && !world.relay().exists());

    world.stdout(&["wrap"]);
    let wrapped = world.text();
    assert_has(&world.stdout(&["unwrap", "--dry-run"]), &["-      \"args\": [\"relay\"", "would unwrap"]);
    assert_eq!(world.text(), wrapped);
}

#[test]
fn wrapping_or_unwrapping_twice_changes_nothing() {
    let world = World::new();
    for action in ["wrap", "unwrap"] {
        assert_eq!(world.json(&[action])[0]["written"], true);
        let once = world.text();
        let again = world.json(&[action]);
        assert_eq!((&again[0]["written"], &again[0]["backups"]), (&json!(false), &json!([])));
        assert_eq!(world.text(), once);
    }
    assert_eq!(world.text(), CONFIG);
}

#[test]
fn server_limits_both_commands_to_the_named_entries() {
    let world = World::new();
    world.stdout(&["wrap", "--server", "echo"]);
    assert_eq!(world.states(), ["github:unwrapped", "echo:wrapped", "docs:remote"]);
    world.stdout(&["wrap"]);
    world.stdout(&["unwrap", "--server", "echo"]);
    assert_eq!(world.states(), ["github:wrapped", "echo:unwrapped", "docs:remote"]);
}

#[test]
fn a_misspelt_server_stops_everything_and_lists_the_real_names() {
    let world = World::new();
    let refusal = world.refusal(&["wrap", "--server", "echo", "--server", "gihtub"]);
    assert_has(&refusal, &["`gihtub`", "docs, echo, github"]);
    assert_eq!(world.text(), CONFIG);
}

#[test]
fn naming_a_remote_server_is_refused_with_the_reason() {
    assert_has(&World::new().refusal(&["wrap", "--server", "docs"]), &["`docs`", "remote"]);
}

#[test]
fn invalid_entries_are_listed_with_their_flaw_and_the_rest_is_wrapped() {
    let invalid = r#""a": 3, "b": {}, "c": {"command": ["x"]}, "d": {"command": "x", "args": "-y"},
        "e": {"command": "x", "args": [8080]}, "f": {"command": "npx -y server"}, "g": {"command": ""}"#;
    let world =
        World::with(format!(r#"{{"mcpServers": {{{invalid}, "ok": {{"command": "/My Tools/x"}}}}}}"#));
    let printed = world.stdout(&["wrap"]);
    assert_eq!(printed.matches("invalid, left alone").count(), 7);
    assert_has(&printed, &["not an object", "neither", "not a list of strings", "several words"]);
    assert_has(&world.text(), &[invalid]);
    assert_eq!(world.entry("ok")["args"], world.relay_args("ok", &["/My Tools/x"]));
}

#[test]
fn a_broken_file_gets_its_line_and_column_and_the_other_files_go_on() {
    let world = World::new();
    let broken = world.project.join("broken.json");
    let text = "{\n  \"mcpServers\": {\n    \"é\": {\"command\": \"x\" \"args\": []}\n  }\n}";
    write(&broken, text);
    assert_has(&world.refusal(&["wrap", "broken.json", "."]), &["broken.json:3:25: expected comma"]);
    assert_eq!(read(&broken), text);
    assert_eq!(world.states()[0], "github:wrapped");

    let report: serde_json::Value =
        serde_json::from_slice(&world.run(&["wrap", "broken.json", "--json"]).stdout).unwrap();
    assert_eq!(report[0]["error"]["syntax"], json!({ "line": 3, "column": 25, "problem": "expected comma" }));
}

#[test]
fn a_missing_file_or_one_of_another_shape_says_what_to_do() {
    let world = World::with(r#"{"servers": {}}"#);
    assert_has(&world.refusal(&["wrap"]), &["no \"mcpServers\" object"]);
    assert_has(&world.stdout(&["unwrap", "--all"]), &["Nothing is wrapped"]);
    assert_has(&world.refusal(&["unwrap", "absent.json"]), &["absent.json does not exist", "name a config"]);
    assert_has(&world.refusal(&["wrap", "--private", "--shared"]), &["cannot be used with"]);
}

#[test]
fn all_covers_this_folder_known_projects_and_files_wrapped_before() {
    let world = World::new();
    let (cursor, other) = (world.home.join(".cursor/mcp.json"), world.home.join("other/.mcp.json"));
    let gone = world.home.join("gone/.mcp.json");
    [&cursor, &other, &gone].into_iter().for_each(|file| write(file, CONFIG));
    assert_has(&world.stdout(&["wrap", cursor.to_str().unwrap()]), &["Restart Cursor"]);
    world.stdout(&["wrap", "../home/other", "../home/gone", "--server", "echo"]);
    std::fs::remove_dir_all(gone.parent().unwrap()).unwrap();

    assert_eq!(world.json(&["wrap", "--all"]).as_array().unwrap().len(), 3);
    for file in [&world.config, &cursor, &other] {
        assert_eq!(read(file).matches("\"relay\"").count(), 2, "{file:?}");
    }
    assert!(world.scry(&["unwrap", "--all"]).current_dir(&world.home).output().unwrap().status.success());
    assert_eq!([world.text(), read(&cursor), read(&other)], [CONFIG; 3]);
}

#[test]
fn edits_made_while_wrapped_survive_unwrapping() {
    let world = World::new();
    world.stdout(&["wrap"]);
    let mut expected = CONFIG.to_owned();
    for (old, new) in [
        ("\"github-server\"", "\"github-server@2\", /* pinned */ \"--read-only\""),
        ("\"npx\"", "\"bunx\""),
        ("\"HOST\"", "\"DEBUG\": \"1\", \"HOST\""),
        ("\"docs\":", "// new\n    \"added\": {\"command\": \"x\"},\n    \"docs\":"),
    ] {
        replace(&world.config, old, new);
        expected = expected.replacen(old, new, 1);
    }
    replace(&world.config, "\"cat\"]", "\"cat\", \"-u\"]");
    world.stdout(&["unwrap"]);
    assert_eq!(world.text(), expected.replace("\"cat\"", "\"cat\",\n      \"args\": [\"-u\"]"));
}

#[test]
fn a_wrapped_file_that_a_formatter_rewrote_unwraps_to_the_same_servers() {
    let world = World::new();
    world.stdout(&["wrap"]);
    let parsed = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    write(&world.config, serde_json::to_string_pretty(&parsed(&world.text())).unwrap());
    world.stdout(&["unwrap"]);
    let mut expected = parsed(CONFIG);
    expected["mcpServers"]["echo"]["args"] = json!([]);
    assert_eq!(world.text(), serde_json::to_string_pretty(&expected).unwrap());
}

#[test]
fn escapes_in_a_config_never_reach_the_terminal() {
    let world =
        World::with("{\"mcpServers\": { // \x1b[2J\n\"a\\u001b[31m\\n\": {\"command\": \"x\\u0007\"}}}");
    let printed = world.stdout(&["wrap", "--dry-run"]);
    assert_has(&printed, &["a\\u001b[31m\\n  would wrap"]);
    assert!(!printed.contains(['\x1b', '\x07']), "{printed:?}");
}
