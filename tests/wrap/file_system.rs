//! Modes, owners, links, backups and other writers.

use std::{
    fs,
    os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink},
    path::Path,
    process::Stdio,
};

use scry_home::files;
use scry_sandbox::wait_until;

use crate::world::{CONFIG, World, assert_has, read, replace, write};

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o7777
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn the_file_is_replaced_whole_and_keeps_its_mode_and_owner() {
    let world = World::new();
    set_mode(&world.config, 0o640);
    // Only root may give a file away; for anybody else the owner to keep is themselves.
    let _ = chown(&world.config, Some(4321), Some(4321));
    let reader = fs::File::open(&world.config).unwrap();
    let before = reader.metadata().unwrap();
    world.stdout(&["wrap"]);
    let after = fs::metadata(&world.config).unwrap();
    assert_eq!((mode(&world.config), after.uid(), after.gid()), (0o640, before.uid(), before.gid()));
    assert_eq!(std::io::read_to_string(reader).unwrap(), CONFIG, "a reader in mid-read sees no mix");
    assert_eq!(fs::read_dir(&world.project).unwrap().count(), 1);
}

#[test]
fn a_symlink_stays_and_its_target_is_edited() {
    let world = World::new();
    let target = world.home.join("dotfiles/mcp.json");
    write(&target, CONFIG);
    fs::remove_file(&world.config).unwrap();
    symlink("../home/dotfiles/mcp.json", &world.config).unwrap();
    world.stdout(&["wrap"]);
    assert_has(&read(&target), &["\"relay\""]);
    world.stdout(&["unwrap"]);
    assert!(world.config.is_symlink());
    assert_eq!(read(&target), CONFIG);
}

#[test]
fn hard_links_stay_one_file() {
    let world = World::new();
    let other = world.home.join("linked.json");
    fs::hard_link(&world.config, &other).unwrap();
    world.stdout(&["wrap"]);
    assert_has(&read(&other), &["\"relay\""]);
    world.stdout(&["unwrap"]);
    assert_eq!((read(&other).as_str(), fs::metadata(&other).unwrap().nlink()), (CONFIG, 2));
}

#[test]
fn a_writable_file_in_a_read_only_folder_is_wrapped() {
    let world = World::new();
    set_mode(&world.project, 0o555);
    world.stdout(&["wrap"]);
    set_mode(&world.project, 0o755);
    assert_eq!(world.states()[0], "github:wrapped");
}

#[test]
fn a_read_only_file_is_refused_even_for_root() {
    let world = World::new();
    set_mode(&world.config, 0o444);
    assert_has(&world.refusal(&["wrap"]), &["read-only", "Make it writable"]);
    assert_eq!((world.text().as_str(), mode(&world.config)), (CONFIG, 0o444));
}

#[test]
fn a_config_that_is_a_pipe_is_refused_rather_than_read() {
    let world = World::new();
    assert!(world.command("mkfifo").arg("pipe.json").status().unwrap().success());
    assert_has(&world.refusal(&["wrap", "pipe.json"]), &["not an ordinary file"]);
}

#[test]
fn the_last_five_backups_are_kept_for_the_owner_only() {
    let world = World::new();
    let mut backups = Vec::new();
    for action in ["wrap", "unwrap"].repeat(4) {
        let before = world.text();
        let backup = std::path::PathBuf::from(world.json(&[action])[0]["backups"][0].as_str().unwrap());
        assert_eq!(read(&backup), before);
        assert_eq!((mode(&backup), mode(backup.parent().unwrap())), (0o600, 0o700));
        backups.push(backup);
    }
    let kept: Vec<_> = backups.iter().map(|backup| backup.exists()).collect();
    assert_eq!(kept, [false, false, false, true, true, true, true, true]);
}

#[test]
fn without_a_usable_data_directory_wrap_refuses_but_unwrap_still_works() {
    let world = World::new();
    world.stdout(&["wrap"]);
    world.clear_data();
    write(&world.data, "not a directory");
    let output = world.run(&["unwrap"]);
    assert!(output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), &["warning: cannot save a backup"]);
    assert_eq!(world.text(), CONFIG);

    assert_has(&world.refusal(&["wrap"]), &["data directory"]);
    assert_eq!(world.text(), CONFIG);
}

#[test]
fn an_entry_written_between_reading_and_writing_is_not_lost() {
    let world = World::new();
    fs::create_dir(&world.data).unwrap();
    // Scry takes this lock after it has read the config, and lists the file just before.
    let lock = files::lock(&world.data.join("configs.lock")).unwrap();
    let wrap = world.scry(&["wrap"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("scry has planned", || world.data.join("settings.json").exists());
    replace(&world.config, "\"docs\":", "\"late\": {\"command\": \"x\"}, \"docs\":");
    lock.unlock().unwrap();

    let output = wrap.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), &["changed meanwhile"]);
    assert_has(&String::from_utf8_lossy(&output.stdout), &["\"--name\", \"late\""]);
    assert_eq!(world.states(), ["github:wrapped", "echo:wrapped", "late:wrapped", "docs:remote"]);
}
