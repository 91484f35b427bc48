//! A private copy starts what Claude Code would start without it, in each folder and after each change.

use std::{fs, io::Write, path::Path, process::Stdio};

use serde_json::{Value, json};

use crate::world::{World, assert_has, read, replace, write};

/// A server that says which it is, and ends.
fn entry(word: &str) -> Value {
    json!({ "command": "sh", "args": ["-c", format!("echo {word} $ONE $TWO")] })
}

fn config(name: &str, entry: Value) -> String {
    json!({ "mcpServers": { name: entry } }).to_string()
}

/// A repository whose server `shop` the user has approved, or not.
fn team(is_approved: bool) -> World {
    let mut shop = entry("first");
    shop["env"] = json!({ "ONE": "one" });
    let world = World::with(config("shop", shop));
    world.commit_all();
    let record = json!({ "enableAllProjectMcpServers": is_approved });
    write(
        &world.claude_state(),
        json!({ "projects": { world.project.to_str().unwrap(): record } }).to_string(),
    );
    world
}

/// The stdout and the stderr of a local entry that Claude Code starts in `folder`.
fn start(world: &World, name: &str, folder: &Path) -> (String, String) {
    let copy = world.locals()[name].take();
    let mut command = world.command(copy["command"].as_str().unwrap());
    command.args(copy["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    command.envs(
        copy["env"].as_object().into_iter().flatten().map(|(name, value)| (name, value.as_str().unwrap())),
    );
    command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": { "protocolVersion": "2025-11-25" } });
    // The server may have ended already.
    let _ = writeln!(server.stdin.take().unwrap(), "{hello}");
    let output = server.wait_with_output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn answer(world: &World, name: &str, folder: &Path) -> Value {
    serde_json::from_str(&start(world, name, folder).0).unwrap()
}

#[test]
fn a_change_to_an_approved_server_is_followed_and_told() {
    let world = team(true);
    world.stdout(&["wrap"]);
    assert_eq!(start(&world, "shop", &world.project), ("first one\n".into(), String::new()));
    let mut second = entry("second");
    second["env"] = json!({ "TWO": "${UNSET:-two}" });
    write(&world.config, config("shop", second));
    let (said, told) = start(&world, "shop", &world.project);
    assert_eq!(said, "second two\n");
    assert_has(&told, &["`shop` has changed", "scry wrap"]);
    assert_has(&world.stdout(&["analytics", "mcp-discovery", "--json"]), &["echo second"]);

    write(&world.config, "{ half saved");
    assert_eq!(start(&world, "shop", &world.project).0, "first one\n");
}

#[test]
fn a_variable_that_a_change_leaves_alone_keeps_the_value_that_the_client_gave_it() {
    let world = team(true);
    replace(&world.config, "\"one\"", "\"${ONE}-more\"");
    world.stdout(&["wrap"]);
    let before = start(&world, "shop", &world.project).0;
    replace(&world.config, "first", "second");
    assert_eq!(start(&world, "shop", &world.project).0, before.replace("first", "second"));
}

#[test]
fn copies_that_start_together_all_follow_their_removal() {
    let (world, names) = (team(true), ["shop", "till", "stock", "post"]);
    let before = read(&world.claude_state());
    let servers = Value::from_iter(names.map(|name| (name, entry(name))));
    write(&world.config, json!({ "mcpServers": servers }).to_string());
    world.stdout(&["wrap"]);
    write(&world.config, config("other", entry("other")));
    std::thread::scope(|scope| {
        for name in names {
            let world = &world;
            scope.spawn(move || assert_has(&start(world, name, &world.project).1, &["was removed"]));
        }
    });
    assert_eq!(read(&world.claude_state()), before);
}

#[test]
fn a_change_to_a_server_that_was_only_named_starts_nothing_and_the_client_is_told_why() {
    let world = team(false);
    world.stdout(&["wrap", "--server", "shop"]);
    assert_eq!(start(&world, "shop", &world.project).0, "first one\n");
    replace(&world.config, "first", "second");
    let refusal = answer(&world, "shop", &world.project);
    assert_has(
        refusal["error"]["message"].as_str().unwrap(),
        &["has changed", "not approved", "--server shop"],
    );
}

#[test]
fn a_removal_is_followed_but_a_copy_with_the_users_edits_is_only_stopped() {
    for is_edited in [false, true] {
        let world = team(true);
        let before = read(&world.claude_state());
        world.stdout(&["wrap"]);
        if is_edited {
            replace(&world.claude_state(), "\"one\"", "\"mine\"");
        }
        write(&world.config, config("till", entry("other")));
        assert_has(
            answer(&world, "shop", &world.project)["error"]["message"].as_str().unwrap(),
            &["is gone"],
        );
        assert_eq!(read(&world.claude_state()) == before, !is_edited);
    }
}

#[test]
fn a_later_refusal_or_deny_rule_holds_for_the_copy() {
    let world = team(true);
    world.stdout(&["wrap"]);
    let settings = world.project.join(".claude/settings.local.json");
    write(&settings, r#"{"disabledMcpjsonServers": ["shop"]}"#);
    assert_eq!(answer(&world, "shop", &world.project)["result"]["capabilities"], json!({}));
    let command = ["sh", "-c", "echo first $ONE $TWO"];
    write(&settings, json!({ "deniedMcpServers": [{ "serverCommand": command }] }).to_string());
    assert_has(answer(&world, "shop", &world.project)["error"]["message"].as_str().unwrap(), &["deny rule"]);
}

#[test]
fn worktrees_share_the_main_checkouts_scope_and_each_starts_its_own_entry() {
    let world = team(true);
    let before = read(&world.claude_state());
    let tree = world.project.with_file_name("tree");
    world.git(&["worktree", "add", "--quiet", "-b", "feature", tree.to_str().unwrap()]);
    replace(&tree.join(".mcp.json"), "first", "feature");
    world.stdout_in(&tree, &["wrap"]);
    assert!(!read(&tree.join(".mcp.json")).contains("relay"));
    assert_eq!(start(&world, "shop", &tree).0, "feature one\n");
    assert_eq!(start(&world, "shop", &world.project).0, "first one\n");
    assert_eq!(world.states(), ["shop:private"]);

    world.git(&["worktree", "remove", "--force", tree.to_str().unwrap()]);
    assert_eq!(start(&world, "shop", &world.project).0, "first one\n");
    world.stdout(&["unwrap", "--all"]);
    assert_eq!(read(&world.claude_state()), before);
}

#[test]
fn a_folder_that_only_claims_to_be_a_worktree_gets_none_of_the_projects_approvals() {
    let world = team(true);
    let (tree, claimant) = (world.project.with_file_name("tree"), world.project.with_file_name("claimant"));
    world.git(&["worktree", "add", "--quiet", "-b", "feature", tree.to_str().unwrap()]);
    [".git", ".mcp.json"].iter().for_each(|name| write(&claimant.join(name), read(&tree.join(name))));
    assert_has(&world.stdout_in(&claimant, &["wrap", "--private"]), &["not approved"]);
}

#[test]
fn a_subfolder_means_the_file_above_it_and_its_own_servers_start_nowhere_else() {
    let world = team(true);
    let (plain, package) = (world.project.join("src"), world.project.join("package"));
    fs::create_dir(&plain).unwrap();
    write(&package.join(".mcp.json"), config("till", entry("package")));
    world.commit_all();
    let before = read(&world.claude_state());
    world.stdout_in(&plain, &["wrap"]);
    world.stdout_in(&package, &["wrap"]);
    assert_eq!(start(&world, "shop", &package).0, "first one\n");
    assert_eq!(start(&world, "till", &package).0, "package\n");
    assert_eq!(answer(&world, "till", &world.project)["result"]["capabilities"], json!({}));
    assert_eq!(world.states(), ["shop:private"]);

    let own = format!("{{\"mcpServers\":{},\"projects\"", json!({ "till": entry("own") }));
    replace(&world.claude_state(), "{\"projects\"", &own);
    assert_eq!(start(&world, "till", &world.project).0, "own\n");
    replace(&world.claude_state(), &own, "{\"projects\"");

    world.stdout_in(&plain, &["unwrap"]);
    assert_eq!(Vec::from_iter(world.locals().as_object().unwrap().keys()), ["till"]);
    world.stdout_in(&package, &["unwrap"]);
    assert_eq!(read(&world.claude_state()), before);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}
