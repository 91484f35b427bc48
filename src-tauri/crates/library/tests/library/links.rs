use std::{fs, os::unix::fs::symlink};

use scry_library::block::{BlockError, BlockPlan, Playbook};

use crate::*;

#[test]
fn no_block_is_written_through_a_link_that_leaves_the_project() {
    let library = Fixture::new();
    for file in
        ["shop/.git/config", "shop/real/CLAUDE.md", "other/.git/config", "other/AGENTS.md", "plain/own.md"]
    {
        library.file(file, "mine");
    }
    for (link, target, written, is_followed) in [
        ("shop/in.md", "real/CLAUDE.md", "shop/in.md", true),
        ("shop/docs", "real", "shop/docs/CLAUDE.md", true),
        ("alias", "shop", "alias/new.md", true),
        ("shop/out.md", "../other/AGENTS.md", "shop/out.md", false),
        ("shop/real/twice.md", "../out.md", "alias/docs/twice.md", false),
        ("shop/git.md", ".git/config", "shop/git.md", false),
        ("shop/vendor", "../other", "shop/vendor/AGENTS.md", false),
        ("shop/up", "..", "shop/up/plain/new.md", false),
        ("plain/out.md", "../other/AGENTS.md", "plain/out.md", false),
    ] {
        symlink(target, library.dir.path().join(link)).unwrap();
        match BlockPlan::new(&library.dir.path().join(written), Playbook::Tools, "new") {
            Ok(_) => assert!(is_followed, "{written}"),
            Err(error) => assert!(!is_followed && matches!(error, BlockError::Link(_)), "{written}: {error}"),
        }
    }
}

#[test]
fn an_export_follows_no_link_out_of_its_folder() {
    let library = Fixture::new();
    library.note("Plan", "private", &[]);
    library.file("shop/.git/config", "");
    let outside = library.file("outside/kept", "mine");
    let (shop, folder) = (library.dir.path().join("shop"), outside.parent().unwrap());
    for (link, dir) in [("backup", "backup"), ("above", "above/library"), ("notes", "")] {
        symlink(folder, shop.join(link)).unwrap();
        assert!(matches!(library.export(&shop.join(dir)), Err(Error::Link(_))), "{link}");
    }
    fs::remove_file(shop.join("notes")).unwrap();
    for link in ["scry-filters.json", "scry-filters.partial"] {
        symlink(&outside, shop.join(link)).unwrap();
    }
    library.export(&shop).unwrap();
    assert_eq!(
        (fs::read_dir(folder).unwrap().count(), fs::read_to_string(&outside).unwrap()),
        (1, "mine".into())
    );
}
