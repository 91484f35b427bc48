use std::{fs, path::Path};

use scry_transcripts::{
    Bookmark, Tail,
    clients::claude_code::CLIENT,
    layout::{Kind, Listing},
};

/// The lines after the bookmark, which moves past them.
fn read(path: &Path, bookmark: &mut Bookmark) -> Vec<String> {
    let (mut tail, mut lines) = (Tail::open(path, *bookmark).unwrap(), Vec::new());
    while let Some(line) = tail.line().unwrap() {
        lines.push(str::from_utf8(line).unwrap().trim_end().to_owned());
    }
    *bookmark = tail.bookmark().unwrap();
    lines
}

#[test]
fn a_half_written_line_waits_and_a_rewritten_file_is_read_from_its_start() {
    let dir = tempfile::tempdir().unwrap();
    let (path, mut bookmark) = (dir.path().join("s.jsonl"), Bookmark::default());
    for (text, new) in [
        ("{\"a\":1}\n{\"b\":{}", &[r#"{"a":1}"#][..]),
        ("{\"a\":1}\n{\"b\":{}}", &[r#"{"b":{}}"#]),
        ("{\"a\":1}\n{\"b\":{}}", &[]),
        ("{\"c\":1}\n{\"b\":{}}", &[r#"{"c":1}"#, r#"{"b":{}}"#]),
        ("{}\n", &["{}"]),
    ] {
        fs::write(&path, text).unwrap();
        assert_eq!(read(&path, &mut bookmark), new, "{text}");
    }
}

#[test]
fn sessions_come_before_their_agents_and_other_files_are_only_noted() {
    let dir = tempfile::tempdir().unwrap();
    let session = dir.path().join((CLIENT.session_file)("/code/my.shop", "s").unwrap());
    assert_eq!(session, dir.path().join("-code-my-shop/s.jsonl"));
    let agents = session.with_extension("").join("subagents");
    fs::create_dir_all(&agents).unwrap();
    for file in ["agent-a.jsonl", "agent-a.meta.json", "notes.md"]
        .map(|name| agents.join(name))
        .iter()
        .chain([&session])
    {
        fs::write(file, "").unwrap();
    }
    let mut listing = Listing::new(&CLIENT, dir.path());
    listing.add_new(i64::MAX);
    assert_eq!(listing.files, []);
    [dir.path(), &session, &dir.path().join("missing")].iter().for_each(|path| listing.add(path));
    let kinds = Vec::from_iter(listing.in_order().into_iter().map(|file| file.kind));
    assert_eq!(kinds, [Kind::Session, Kind::AgentMeta("a".into()), Kind::Agent]);
    assert_eq!((listing.unknown, listing.unreadable.len()), (Some(agents.join("notes.md")), 0));
}
