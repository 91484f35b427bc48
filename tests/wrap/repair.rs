//! Wrapped entries keep starting, and are mended when they would not.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
};

use serde_json::json;

use crate::world::{CONFIG, World, assert_has, write};

/// Starts an entry as a client would: by its words alone, with no variable of Scry's.
fn start(world: &World, name: &str) -> Child {
    let entry = world.entry(name);
    let mut command = world.command(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    command.env_remove("SCRY_DATA_DIR").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn assert_echoes(server: &mut Child) {
    writeln!(server.stdin.as_mut().unwrap(), "hello").unwrap();
    let mut line = String::new();
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "hello\n");
}

fn assert_starts(world: &World, name: &str) {
    let mut server = start(world, name);
    assert_echoes(&mut server);
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_wrapped_server_starts_after_the_installation_and_the_data_are_gone() {
    let world = World::new();
    let mount = world.root().join("appimage-mount");
    fs::create_dir(&mount).unwrap();
    assert!(world.command("cp").arg(&world.scry).arg(&mount).status().unwrap().success());
    let mut wrap = world.command(mount.join("scry"));
    assert!(wrap.arg("wrap").env("XDG_DATA_HOME", &mount).output().unwrap().status.success());
    fs::remove_dir_all(&mount).unwrap();
    world.clear_data();
    assert_starts(&world, "echo");
}

#[test]
fn the_relay_is_replaced_under_a_running_server_without_stopping_it() {
    let world = World::new();
    world.stdout(&["wrap"]);
    let mut server = start(&world, "echo");
    assert_echoes(&mut server);

    let stamp = world.relay().with_file_name("version.json");
    let mut older: serde_json::Value = serde_json::from_slice(&fs::read(&stamp).unwrap()).unwrap();
    older["version"] = json!("0.0.1");
    write(&stamp, older.to_string());
    world.stdout(&["wrap"]);
    assert_has(&fs::read_to_string(&stamp).unwrap(), &[env!("CARGO_PKG_VERSION")]);
    assert_echoes(&mut server);
    assert!(server.wait().unwrap().success());
}

#[test]
fn reading_replaces_a_relay_that_works_only_from_a_release_build() {
    let world = World::new();
    world.stdout(&["wrap"]);
    let other = "#!/bin/sh\n";
    write(&world.relay(), other);
    world.stdout(&["calls"]);
    assert_eq!(fs::read(world.relay()).unwrap() == other.as_bytes(), cfg!(debug_assertions));
    write(&world.relay(), "");
    world.stdout(&["calls"]);
    assert_starts(&world, "echo");
}

#[test]
fn a_deleted_relay_is_put_back_although_the_file_needs_no_change() {
    let world = World::new();
    world.stdout(&["wrap"]);
    fs::remove_dir_all(world.home.join(".local")).unwrap();
    assert_eq!(world.json(&["wrap"])[0]["written"], false);
    assert_starts(&world, "echo");
}

#[test]
fn names_and_commands_that_look_like_options_still_start() {
    let world = World::with(r#"{"mcpServers": {"--help": {"command": "cat", "args": ["--", "-"]}}}"#);
    world.stdout(&["wrap", "--server", "--help"]);
    assert_starts(&world, "--help");
}

#[test]
fn a_teammates_wrapped_file_is_repaired_and_never_wrapped_twice() {
    let teammate = World::new();
    teammate.stdout(&["wrap"]);
    let world = World::with(teammate.text());
    assert_eq!(world.states()[..2], ["github:misdirected", "echo:misdirected"]);
    assert_has(&world.stdout(&["wrap"]), &["repaired"]);
    assert_eq!(
        world.entry("echo"),
        json!({ "command": world.relay(), "args": world.relay_args("echo", &["cat"]) })
    );
    world.stdout(&["unwrap"]);
    assert_eq!(world.text(), CONFIG);
}

#[test]
fn an_entry_with_a_dead_windows_path_and_no_data_directory_is_repaired() {
    let entry =
        json!({ "command": "C:\\Users\\bob\\Scry.exe", "args": ["relay", "--name=mine", "--", "cat"] });
    let world = World::with(json!({ "mcpServers": { "s": entry } }).to_string());
    world.stdout(&["wrap"]);
    assert_eq!(
        world.entry("s")["args"],
        json!(["relay", "--data-dir", world.data, "--name=mine", "--", "cat"])
    );
    assert_starts(&world, "s");
}

#[test]
fn an_entry_written_to_work_for_the_whole_team_is_left_as_it_is() {
    let entry = json!({ "command": "${HOME}/.local/lib/scry/scry", "args": ["relay", "--", "cat"] });
    let world = World::with(json!({ "mcpServers": { "s": entry } }).to_string());
    world.stdout(&["wrap"]);
    assert_eq!(world.entry("s"), entry);
}

#[test]
fn relays_stacked_by_hand_all_come_out() {
    let entry = r#"{"command": "scry", "args": ["relay", "--", "/opt/scry", "relay", "--", "cat", "-u"]}"#;
    let world = World::with(format!(r#"{{"mcpServers": {{"s": {entry}}}}}"#));
    world.stdout(&["unwrap"]);
    assert_eq!(world.entry("s"), json!({ "command": "cat", "args": ["-u"] }));
}
