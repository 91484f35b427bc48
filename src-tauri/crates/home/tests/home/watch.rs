use std::{
    fs,
    path::Path,
    sync::mpsc::channel,
    time::{Duration, Instant},
};

use scry_home::watch::{Changed, Pace, Target, Watcher};

/// Only ends a test that hangs.
const PATIENCE: Duration = Duration::from_secs(60);
const MOMENT: Duration = Duration::from_millis(100);
const AT_ONCE: Pace = Pace::Throttle(Duration::ZERO);

fn watching(target: Target) -> Watcher {
    Watcher::new(AT_ONCE, move || vec![target.clone()])
}

fn write(file: &Path) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, "text").unwrap();
}

/// Waits until `path` or a folder above it is reported, and then for the burst to end.
fn expect(watcher: &mut Watcher, path: &Path) {
    let covers =
        |changed| matches!(changed, Changed::Paths(paths) if paths.iter().any(|it| path.starts_with(it)));
    while !covers(watcher.wait(Some(PATIENCE)).expect("the change is reported")) {}
    while watcher.wait(Some(MOMENT)).is_some() {}
}

#[test]
fn a_target_is_followed_into_folders_that_appear_later_or_are_replaced() {
    let dir = tempfile::tempdir().unwrap();
    let (top, file) = (dir.path().join("a"), dir.path().join("a/b/file"));
    for target in [Target::file(&file), Target::folder(top.join("b")), Target::tree(&top)] {
        let mut watcher = watching(target);
        for _ in 0..2 {
            for _ in 0..2 {
                write(&file);
                expect(&mut watcher, &file);
            }
            fs::remove_dir_all(&top).unwrap();
            expect(&mut watcher, &file);
        }
        assert_eq!(watcher.failure(), None);
    }
}

#[test]
fn reading_and_other_files_wake_nobody() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("file.json");
    write(&file);
    let is_json = |path: &Path| path.extension().is_some_and(|extension| extension == "json");
    for target in [Target::file(&file), Target::folder(dir.path()).only(is_json)] {
        let mut watcher = watching(target);
        fs::read(&file).unwrap();
        drop(fs::File::options().write(true).open(&file).unwrap());
        write(&dir.path().join("other.txt"));
        write(&dir.path().join("below/file.json"));
        assert_eq!(watcher.wait(Some(MOMENT)), None);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_close_and_a_change_of_mode_count_as_asked() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("file");
    let open = fs::File::create(&file).unwrap();
    let mut contents = watching(Target::folder(dir.path()).contents_only());
    let mut closes = watching(Target::folder(dir.path()).and_closes());
    open.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    expect(&mut closes, &file);
    drop(open);
    expect(&mut closes, &file);
    assert_eq!(contents.wait(Some(MOMENT)), None);
}

#[cfg(unix)]
#[test]
fn what_is_behind_a_link_is_reported_under_the_link() {
    let dir = tempfile::tempdir().unwrap();
    let [real, link, linked_folder] = ["elsewhere/real", "link", "folder"].map(|name| dir.path().join(name));
    write(&real);
    std::os::unix::fs::symlink(&real, &link).unwrap();
    std::os::unix::fs::symlink("elsewhere", &linked_folder).unwrap();
    let (mut file, mut folder) = (watching(Target::file(&link)), watching(Target::folder(&linked_folder)));
    write(&real);
    expect(&mut file, &link);
    expect(&mut folder, &linked_folder.join("real"));
}

#[test]
fn a_new_folder_that_the_plan_takes_in_is_reported_for_what_it_already_holds() {
    let (dir, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (root, built) = (dir.path().to_owned(), dir.path().join("built"));
    let mut watcher = Watcher::new(AT_ONCE, move || {
        [root.clone(), root.join("built")].into_iter().filter(|it| it.is_dir()).map(Target::folder).collect()
    });
    write(&elsewhere.path().join("built/file"));
    fs::rename(elsewhere.path().join("built"), &built).unwrap();
    assert_eq!(watcher.wait(Some(PATIENCE)), Some(Changed::Paths([built].into())));
}

#[test]
fn a_throttle_does_not_hold_back_the_first_change_and_the_other_paces_do() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("file");
    for (pace, least) in [
        (Pace::Throttle(PATIENCE), Duration::ZERO),
        (Pace::Delay(MOMENT), MOMENT),
        (Pace::Quiet(MOMENT), MOMENT),
    ] {
        let target = Target::file(&file);
        let (mut watcher, start) = (Watcher::new(pace, move || vec![target.clone()]), Instant::now());
        write(&file);
        assert!(watcher.wait(Some(PATIENCE)).is_some() && (least..PATIENCE).contains(&start.elapsed()));
    }
}

#[test]
fn a_subscription_ends_when_it_is_dropped() {
    let dir = tempfile::tempdir().unwrap();
    let (sender, changes) = channel();
    let subscription = watching(Target::folder(dir.path())).spawn(move |changed| _ = sender.send(changed));
    write(&dir.path().join("file"));
    changes.recv_timeout(PATIENCE).unwrap();
    drop(subscription);
    changes.iter().for_each(drop);
}
