//! A file that git tracks changes only when the user chooses that.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::{Value, json};

use crate::world::{CONFIG, World, assert_has, fixture, read, write};

const CURSOR: &str = ".cursor/mcp.json";

fn is_clean(world: &World) -> bool {
    world.git(&["status", "--porcelain"]).is_empty()
}

#[test]
fn no_way_of_wrapping_edits_any_clients_tracked_file_without_shared() {
    let world = World::bare();
    for (name, file) in [
        ("cursor.json", CURSOR),
        ("vscode.json", ".vscode/mcp.json"),
        ("codex.toml", ".codex/config.toml"),
        ("gemini.json", ".qwen/settings.json"),
        ("opencode.jsonc", "opencode.jsonc"),
        ("endpoints.json", "mcp-config.json"),
    ] {
        write(&world.project.join(file), fixture(&world, name));
    }
    world.commit_all();
    for args in [&["wrap"][..], &["wrap", "--all", "--remote"], &["wrap", "--all", "--private"]] {
        assert_eq!(world.stdout(args).matches("only with --shared").count(), 6, "{args:?}");
    }
    for args in [&["wrap", CURSOR][..], &["wrap", "--server", "shop"], &["wrap", CURSOR, "--private"]] {
        assert_has(&world.refusal(args), &["--shared"]);
    }
    assert!(is_clean(&world));

    world.stdout(&["wrap", "--shared"]);
    assert_eq!(world.git(&["status", "--porcelain"]).lines().count(), 6);
    world.stdout(&["unwrap"]);
    assert!(is_clean(&world));
}

#[test]
fn a_teammates_committed_relay_is_neither_repaired_nor_taken_out_without_shared() {
    let teammate = World::new();
    teammate.stdout(&["wrap"]);
    let world = World::bare();
    write(&world.project.join(CURSOR), teammate.text());
    world.commit_all();
    for args in [&["wrap"][..], &["unwrap"], &["unwrap", "--all"]] {
        assert_has(&world.stdout(args), &["--shared"]);
    }
    assert!(is_clean(&world));
    world.stdout(&["unwrap", "--shared"]);
    assert_eq!(read(&world.project.join(CURSOR)), CONFIG);
}

#[test]
fn a_link_into_a_repository_of_dotfiles_counts_also_for_the_private_way() {
    let world = World::new();
    for (link, text) in [(CURSOR, CONFIG), (".claude.json", "{}")] {
        let (target, link) = (world.project.join("dotfiles").join(link), world.home.join(link));
        write(&target, text);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(target, link).unwrap();
    }
    world.commit_all();
    assert_has(
        &world.refusal(&["wrap", "--all", "--server", "echo"]),
        &["git tracks", ".claude.json", CURSOR],
    );
    assert!(is_clean(&world));
}

#[test]
fn a_file_counts_as_tracked_by_an_inner_or_an_outer_repository_and_when_git_cannot_tell() {
    let world = World::bare();
    let [inner, outer] = ["inner", "outer"].map(|name| world.project.join(name).join(CURSOR));
    write(&outer, CONFIG);
    world.commit_all();
    write(&inner, CONFIG);
    world.git(&["init", "--quiet", "outer"]);
    world.git(&["init", "--quiet", "inner"]);
    let bin = world.root().join("bin");
    let is_tracked = |folder: &str, has_git: bool| {
        let mut wrap = world.scry(&["wrap", folder, "--dry-run", "--json"]);
        let output = wrap.envs((!has_git).then_some(("PATH", &bin))).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()[0]["diffs"] == json!([])
    };
    assert!(is_tracked("outer", true) && !is_tracked("inner", true) && is_tracked("inner", false));
    write(&bin.join("git"), "#!/bin/sh\nexit 1\n");
    fs::set_permissions(bin.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(is_tracked("inner", false));
    world.git(&["-C", "inner", "add", "--all"]);
    assert!(is_tracked("inner", true));
}

#[test]
fn a_fresh_clone_gets_copies_of_the_named_servers_and_neither_trust_nor_approval() {
    let world = World::new();
    world.commit_all();
    assert_has(&world.stdout(&["wrap"]), &["not approved", "--server github"]);
    assert!(!world.claude_state().exists());

    for before in [None, Some("{\n  \"numStartups\": 3\n}"), Some(r#"{"projects":{"/elsewhere":{}}}"#)] {
        before.iter().for_each(|text| write(&world.claude_state(), text));
        world.stdout(&["wrap", "--server", "echo"]);
        let state: Value = serde_json::from_str(&read(&world.claude_state())).unwrap();
        let copy = json!({ "command": world.relay(), "args": world.copy_args("echo", &["cat"]) });
        assert_eq!(
            state["projects"][world.project.to_str().unwrap()],
            json!({ "mcpServers": { "echo": copy } })
        );
        world.stdout(&["unwrap"]);
        assert_eq!(read(&world.claude_state()), before.unwrap_or("{}\n"));
    }
    assert!(is_clean(&world));
}
