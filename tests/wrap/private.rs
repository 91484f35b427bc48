//! "Only for me": wrapped copies in Claude Code's local scope.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use scry_home::{DataDir, files};
use scry_sandbox::wait_until;
use serde_json::{Value, json};

use crate::world::{CONFIG, World, assert_has, read, replace, write};

fn approving_all() -> Value {
    json!({ "mcpServers": {}, "enabledMcpjsonServers": ["github", "echo", "docs"] })
}

/// A committed project for which `.claude.json` holds `record`.
fn team(record: Value) -> World {
    let world = World::new();
    world.commit_all();
    write(&world.claude_state(), serde_json::to_string_pretty(&state_with(&world, record)).unwrap());
    world
}

fn state_with(world: &World, record: Value) -> Value {
    json!({ "numStartups": 3, "projects": { "/elsewhere": {}, world.project.to_str().unwrap(): record } })
}

fn local_names(world: &World) -> Vec<String> {
    world.locals().as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect()
}

fn stale(world: &World) -> Vec<(String, bool)> {
    let entries = scry_configs::stale_private_entries(&DataDir::at(&world.data));
    entries.into_iter().map(|entry| (entry.server, entry.gone)).collect()
}

#[test]
fn a_tracked_file_in_a_known_project_is_wrapped_without_touching_it() {
    let world = team(approving_all());
    let before = read(&world.claude_state());
    assert_has(&world.stdout(&["wrap"]), &["+++ ", ".claude.json", "only for you", "Restart Claude Code"]);
    assert_eq!(world.git(&["status", "--porcelain"]), "", "a clone must get no personal path");
    let args = world.copy_args("github", &["npx", "-y", "github-server", "${TOKEN}"]);
    let expected = json!({ "command": world.relay(), "args": args, "env": { "HOST": "${HOST}" } });
    assert_eq!(world.locals()["github"], expected);
    let wrapped = read(&world.claude_state());
    assert_eq!(
        wrapped,
        serde_json::to_string_pretty(&serde_json::from_str::<Value>(&wrapped).unwrap()).unwrap()
    );

    assert_eq!(world.states(), ["github:private", "echo:private", "docs:remote"]);
    assert_eq!(world.json(&["wrap"])[0]["written"], false);
    world.stdout(&["unwrap", "--server", "github"]);
    assert_eq!(local_names(&world), ["echo"]);
    world.stdout(&["unwrap"]);
    assert_eq!(read(&world.claude_state()), before);
}

#[test]
fn claude_json_comes_back_byte_for_byte_even_after_the_data_is_cleared() {
    let world = team(json!({}));
    let own = json!({ "mcpServers": { "mine": { "command": "x" } } });
    for record in [json!({}), json!({ "allowedTools": [] }), json!({ "mcpServers": {} }), own] {
        let value = state_with(&world, record);
        let pretty = serde_json::to_string_pretty(&value).unwrap();
        for text in [value.to_string(), pretty.replace('\n', "\r\n").replace("  ", "\t"), pretty] {
            write(&world.claude_state(), &text);
            world.stdout(&["wrap", "--server", "github", "--server", "echo"]);
            assert!(local_names(&world).ends_with(&["github".into(), "echo".into()]));
            world.clear_data();
            assert!(
                world.scry(&["unwrap", "--all"]).current_dir(&world.home).output().unwrap().status.success()
            );
            assert_eq!(read(&world.claude_state()), text);
        }
    }
}

#[test]
fn a_20_mb_claude_json_gets_a_short_diff_and_comes_back_the_same() {
    let world = team(json!({}));
    let mut value = state_with(&world, approving_all());
    value["projects"]["/elsewhere"]["history"] =
        json!(vec!["a pasted \"prompt\"\n".repeat(500) + "CUT"; 2000]);
    let text = serde_json::to_string_pretty(&value).unwrap().replacen("CUT", "\\ud83d", 1);
    assert!(text.len() > 20_000_000);
    write(&world.claude_state(), &text);
    let printed = world.stdout(&["wrap"]);
    assert!(printed.contains("\"relay\"") && printed.len() < 5000, "{printed}");
    world.stdout(&["unwrap"]);
    assert!(read(&world.claude_state()) == text);
}

#[test]
fn comments_in_the_shared_entry_do_not_reach_claude_json() {
    let world = team(approving_all());
    replace(&world.config, "\"cat\"", "\"cat\", // the echo");
    world.stdout(&["wrap"]);
    assert_eq!(world.locals()["echo"]["args"], world.copy_args("echo", &["cat"]));
}

#[test]
fn the_file_itself_is_edited_if_it_is_untracked_or_with_a_warning_if_that_is_chosen() {
    let warns = |world: &World, args: &[&str]| {
        let output = world.run(args);
        assert_has(&world.text(), &["\"relay\""]);
        String::from_utf8_lossy(&output.stderr).contains("tracked by git")
    };
    assert!(warns(&team(approving_all()), &["wrap", "--shared"]));

    let untracked = team(approving_all());
    untracked.git(&["rm", "--cached", "--quiet", ".mcp.json"]);
    assert!(!warns(&untracked, &["wrap"]));
}

#[test]
fn a_broken_claude_json_is_reported_rather_than_the_shared_file_edited() {
    let world = team(approving_all());
    write(&world.claude_state(), "{\"projects\": {");
    assert_has(&world.refusal(&["wrap"]), &[".claude.json:1:14", "--shared"]);
    assert_eq!(world.text(), CONFIG);
    world.stdout(&["wrap", "--shared"]);
}

#[test]
fn only_approved_servers_are_copied_unless_picked_by_name() {
    let world = team(json!({ "enabledMcpjsonServers": ["echo"] }));
    assert_has(&world.stdout(&["wrap"]), &["github  not approved", "--server github"]);
    assert_eq!(local_names(&world), ["echo"]);
    world.stdout(&["wrap", "--server", "github"]);
    assert_eq!(local_names(&world), ["echo", "github"]);
}

#[test]
fn the_users_settings_approve_but_settings_from_the_repository_do_not() {
    let world = team(json!({}));
    let (user, local) =
        (world.home.join(".claude/settings.json"), world.project.join(".claude/settings.local.json"));
    write(&world.project.join(".claude/settings.json"), r#"{"enableAllProjectMcpServers": true}"#);
    write(&local, r#"{"enabledMcpjsonServers": ["echo"]}"#);
    assert_eq!(world.states()[..2], ["github:unapproved", "echo:unwrapped"]);
    world.commit_all();
    assert_eq!(world.states()[..2], ["github:unapproved", "echo:unapproved"]);
    write(&user, r#"{"enableAllProjectMcpServers": true}"#);
    assert_eq!(world.states()[..2], ["github:unwrapped", "echo:unwrapped"]);
}

#[test]
fn a_disabled_server_is_not_copied_although_all_are_approved() {
    for list in ["disabledMcpjsonServers", "disabledMcpServers"] {
        let world = team(json!({ "enableAllProjectMcpServers": true, list: ["github"] }));
        assert_has(&world.stdout(&["wrap"]), &["github  disabled"]);
        assert_eq!(local_names(&world), ["echo"]);
    }
}

#[test]
fn a_local_entry_that_the_user_wrote_is_never_replaced_or_removed() {
    let mine = json!({ "command": "my-github" });
    let world = team(json!({ "enableAllProjectMcpServers": true, "mcpServers": { "github": mine } }));
    assert_has(&world.stdout(&["wrap"]), &["github  shadowed"]);
    assert_has(&world.refusal(&["wrap", "--server", "github"]), &["your own local entry"]);
    world.stdout(&["unwrap"]);
    assert_eq!(world.locals(), json!({ "github": mine }));
}

#[test]
fn a_changed_shared_entry_is_noticed_and_refreshed_only_by_wrap() {
    let world = team(approving_all());
    world.stdout(&["wrap"]);
    replace(
        &world.config,
        "\"args\": [\"-y\", ",
        "\"type\": \"stdio\", \"args\": [ // laid out anew\n\"-y\",",
    );
    assert_eq!(stale(&world), []);

    replace(&world.config, "github-server", "github-server@2");
    let before = read(&world.claude_state());
    assert_eq!(stale(&world), [("github".into(), false)]);
    assert_eq!(world.states()[0], "github:stale");
    assert_eq!(read(&world.claude_state()), before);

    assert_has(&world.stdout(&["wrap"]), &["github  refreshed"]);
    assert_eq!(world.locals()["github"]["args"][10], "github-server@2");
    assert_eq!(stale(&world), []);
}

#[test]
fn a_server_picked_by_name_has_to_be_picked_again_when_its_command_changes() {
    let world = team(json!({}));
    world.stdout(&["wrap", "--server", "echo"]);
    replace(&world.config, "\"cat\"", "\"something-else\"");
    assert_has(&world.stdout(&["wrap"]), &["echo    stale"]);
    assert_eq!(world.locals()["echo"]["args"][8], "cat");
    world.stdout(&["wrap", "--server", "echo"]);
    assert_eq!(world.locals()["echo"]["args"][8], "something-else");
}

#[test]
fn the_copy_of_an_entry_that_is_gone_is_noticed_and_removed() {
    let world = team(approving_all());
    let before = read(&world.claude_state());
    world.stdout(&["wrap"]);
    replace(&world.config, "\"echo\"", "\"renamed\"");
    assert_eq!(stale(&world), [("echo".into(), true)]);
    assert_has(&world.stdout(&["wrap"]), &["copy removed"]);
    assert_eq!(local_names(&world), ["github"]);

    fs::remove_file(&world.config).unwrap();
    assert_eq!(stale(&world), [("github".into(), true)]);
    world.stdout(&["unwrap"]);
    assert_eq!((read(&world.claude_state()), stale(&world)), (before, vec![]));
}

#[test]
fn edits_to_a_private_copy_survive_both_wrap_and_unwrap() {
    let world = team(approving_all());
    world.stdout(&["wrap"]);
    replace(&world.claude_state(), "${HOST}", "my.host");
    assert_eq!(world.states()[0], "github:private");
    replace(&world.config, "github-server", "github-server@2");
    assert_has(&world.stdout(&["wrap"]), &["github  stale"]);
    assert_has(&world.stdout(&["unwrap"]), &["as your own entry"]);
    let mine = json!({ "command": "npx", "args": ["-y", "github-server", "${TOKEN}"], "env": { "HOST": "my.host" } });
    assert_eq!(world.locals(), json!({ "github": mine }));
}

#[test]
fn switching_to_the_shared_file_removes_the_copies_that_would_hide_it() {
    let world = team(approving_all());
    let before = read(&world.claude_state());
    world.stdout(&["wrap"]);
    world.stdout(&["wrap", "--shared"]);
    assert_eq!(read(&world.claude_state()), before);
    assert_eq!(world.json(&["wrap"])[0]["written"], false);
    assert_eq!(world.states()[..2], ["github:wrapped", "echo:wrapped"]);
}

#[test]
fn claude_config_dir_is_followed_and_remembered_for_an_app_that_lacks_it() {
    let world = team(approving_all());
    let (before, moved) = (read(&world.claude_state()), world.home.join("work/.claude.json"));
    write(&moved, &before);
    let wrap = world.scry(&["wrap"]).env("CLAUDE_CONFIG_DIR", moved.parent().unwrap()).output().unwrap();
    assert!(wrap.status.success());
    assert_has(&read(&moved), &["\"relay\""]);
    assert_eq!(read(&world.claude_state()), before);
    assert_eq!(world.states()[0], "github:private");
    world.stdout(&["unwrap"]);
    assert_eq!(read(&moved), before);
}

#[test]
fn what_claude_code_saves_meanwhile_is_kept() {
    let world = team(approving_all());
    fs::create_dir(&world.data).unwrap();
    let lock = files::lock(&world.data.join("configs.lock")).unwrap();
    let wrap = world.scry(&["wrap"]).stdout(Stdio::piped()).spawn().unwrap();
    wait_until("scry has planned", || world.data.join("settings.json").exists());
    replace(&world.claude_state(), "\"numStartups\": 3", "\"numStartups\": 4");
    lock.unlock().unwrap();
    assert!(wrap.wait_with_output().unwrap().status.success());
    assert_has(&read(&world.claude_state()), &["\"numStartups\": 4", "\"relay\""]);
}

#[test]
fn looking_at_a_project_runs_no_program_that_it_names() {
    let world = team(approving_all());
    let (program, trace) = (world.project.join("git"), world.root().join("ran"));
    write(&program, format!("#!/bin/sh\ntouch {}\n", trace.display()));
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    world.git(&["config", "core.fsmonitor", program.to_str().unwrap()]);

    let path = format!(".:{}", std::env::var("PATH").unwrap());
    let output = world.scry(&["wrap", "--dry-run", "--json"]).env("PATH", path).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()[0]["tracked"], true);
    assert!(!trace.exists());
    world.git(&["ls-files"]);
    assert!(trace.exists(), "plain git does run it");
}

#[test]
fn a_copy_of_a_server_that_was_turned_off_since_is_pointed_out() {
    let world = team(approving_all());
    world.stdout(&["wrap"]);
    write(&world.project.join(".claude/settings.local.json"), r#"{"disabledMcpjsonServers": ["echo"]}"#);
    assert_has(&world.stdout(&["wrap"]), &["turned off in Claude Code", "starts no server"]);
}

#[test]
fn a_project_that_was_deleted_and_that_claude_code_forgot_is_forgotten_too() {
    let world = team(approving_all());
    world.stdout(&["wrap"]);
    fs::remove_file(&world.config).unwrap();
    write(&world.claude_state(), "{}");
    world.stdout(&["unwrap", "--all"]);
    assert_eq!(world.json(&["unwrap", "--all"]), json!([]));
}
