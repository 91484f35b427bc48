//! In Claude Code's local scope, unwrapping keeps the user's own entries and deletes private copies.

use std::{io::Write, process::Stdio};

use serde_json::{Value, json};

use crate::world::{World, read, write};

/// The shared entry is the same as the local one, so that only the relay's options tell whose the local one is.
fn world_with(local: impl Fn(&World) -> Value) -> World {
    let world = World::with(r#"{"mcpServers": {"echo": {"command": "cat", "args": ["-u"]}}}"#);
    write(&world.claude_state(), state(&world, json!({ "echo": local(&world) })));
    world
}

fn state(world: &World, servers: Value) -> String {
    format!("{:#}", json!({ "projects": { world.project.to_str().unwrap(): { "mcpServers": servers } } }))
}

fn assert_runs(world: &World) {
    let entry = &world.locals()["echo"];
    let mut command = world.command(&world.scry);
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    server.stdin.take().unwrap().write_all(b"hello\n").unwrap();
    assert_eq!(server.wait_with_output().unwrap().stdout, b"hello\n");
}

fn assert_unwraps_to(world: &World, servers: Value) {
    // As after the data was cleared, but with no race against the indexer that a relay leaves behind.
    world.stdout(&["unwrap", "--all", "--data-dir", world.root().join("empty").to_str().unwrap()]);
    assert_eq!(read(&world.claude_state()), state(world, servers));
}

#[test]
fn the_users_own_entry_says_so_and_stays() {
    let world = world_with(|_| json!({ "command": "cat", "args": ["-u"] }));
    world.stdout(&["wrap", world.claude_state().to_str().unwrap()]);
    let expected =
        json!(["relay", "--name", "echo", "--data-dir", world.data, "--scope", "local", "--", "cat", "-u"]);
    assert_eq!(world.locals()["echo"]["args"], expected);
    assert_runs(&world);
    assert_unwraps_to(&world, json!({ "echo": { "command": "cat", "args": ["-u"] } }));
}

#[test]
fn a_copy_goes_whatever_the_order_of_its_options() {
    let world = world_with(|world| {
        let args = json!([
            "relay",
            "--data-dir",
            world.data,
            "--copy-of",
            world.config,
            "--name",
            "echo",
            "--",
            "cat",
            "-u"
        ]);
        json!({ "command": world.relay(), "args": args })
    });
    assert_runs(&world);
    assert_unwraps_to(&world, json!({}));
}

#[test]
fn the_first_releases_entries_run_and_are_told_apart_by_their_order() {
    for (is_own, left) in
        [(true, json!({ "echo": { "command": "cat", "args": ["-u"] } })), (false, json!({}))]
    {
        let world = world_with(|world| {
            let mut options = [["--name", "echo"], ["--data-dir", world.data.to_str().unwrap()]];
            options.rotate_left(is_own.into());
            let args = [&["relay"][..], &options.concat(), &["--", "cat", "-u"]].concat();
            json!({ "command": world.relay(), "args": args })
        });
        assert_runs(&world);
        assert_unwraps_to(&world, left);
    }
}

#[test]
fn a_repaired_local_entry_does_not_turn_into_a_copy() {
    let args = ["relay", "--name", "echo", "--data-dir", "/old", "--", "cat", "-u"];
    let world = world_with(|_| json!({ "command": "/old/scry", "args": args }));
    world.stdout(&["wrap", world.claude_state().to_str().unwrap()]);
    assert_runs(&world);
    assert_unwraps_to(&world, json!({ "echo": { "command": "cat", "args": ["-u"] } }));
}
