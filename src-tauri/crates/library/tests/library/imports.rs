use scry_library::template;

use crate::*;

const BOOKMARKS: &str = r#"<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<H1>Bookmarks</H1>
<DL><p>
    <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Lesezeichenleiste</H3>
    <DL><p>
        <DT><H3>Rust Lang</H3>
        <DD>About the folder
        <DL><p>
            <DT><A HREF="https://example.com/?a=1&amp;b=2" ADD_DATE="1700000000" TAGS="Docs,Справка">Q &amp; A</A>
            <DD>First line
        </DL><p>
        <DT><A HREF="javascript:void(0)">Bookmarklet</A>
        <DT><A HREF="place:sort=8">Most visited</A>
        <dt><a href="https://example.org/" add_date="1700000000000000">Plain</a>
    </DL><p>
    <DT><H3>Later</H3>
    <DL><p><DT><A HREF="https://EXAMPLE.com/?a=1&b=2">Again</A></DL><p>
</DL>"#;

#[test]
fn a_browsers_export_gives_bookmarks_with_their_folders_as_tags() {
    let library = Fixture::new();
    library.file("bookmarks.html", BOOKMARKS);
    let report = library.import_from("bookmarks.html");
    assert_eq!(report.warnings.len(), 1);
    assert!(report.warnings[0].message.contains("\"Bookmarklet\""));
    assert_eq!(tally(report), [2, 0, 0, 0]);

    let LibraryItem { head, fields } = library.titled("Q & A");
    assert_eq!(
        (fields.url.as_str(), fields.description.as_str()),
        ("https://example.com/?a=1&b=2", "First line")
    );
    assert_eq!(fields.tags, ["rust-lang", "docs", "справка", "later"]);
    assert_eq!(head.created_at.timestamp(), 1_700_000_000);
    let plain = library.titled("Plain");
    assert_eq!((plain.fields.tags.len(), plain.head.created_at), (0, head.created_at));
}

#[test]
fn bookmarks_imported_again_keep_what_was_edited_or_trashed() {
    let library = Fixture::new();
    library.file("bookmarks.html", BOOKMARKS);
    library.import_from("bookmarks.html");
    library.rewrite("Q & A", |fields| {
        (fields.title, fields.url, fields.tags) = ("Mine".into(), "example.net".into(), vec![])
    });
    library.set_trashed(&library.titled("Plain").head.id, true).unwrap();
    let before = library.everything();
    assert_eq!(tally(library.import_from("bookmarks.html")), [0, 0, 2, 0]);
    assert_eq!(library.everything(), before);

    library.file("newer.html", BOOKMARKS.replace("Q &amp; A", "Theirs").replace(">Plain", ">Renamed"));
    library.import_from("newer.html");
    assert_eq!(library.in_state(ItemState::Active), ["Mine"]);
    assert_eq!(library.in_state(ItemState::Trashed), ["Renamed"]);
}

#[test]
fn front_matter_is_read_as_people_write_it() {
    let library = Fixture::new();
    for (place, (text, title, tags, content)) in [
        ("Just text\n", "0", &[][..], "Just text"),
        ("\n# C#\nBody", "C#", &[], "# C#\nBody"),
        ("---\ntitle: 007\ntags: [A, 1.10, 日本語]\n---\n\nBody", "007", &["a", "1.10", "日本語"], "Body"),
        ("---\nTitle: Fix: a crash\nTags: #a #B\n---\nBody", "Fix: a crash", &["a", "b"], "Body"),
        ("---\ntitle: [WIP] x\ntags: a b, c\n---\n", "[WIP] x", &["a-b", "c"], ""),
        ("--- \ntitle: >\n  Two\n  lines\ntags:\n- a\n- #b c\n...\nBody", "Two lines", &["a", "b-c"], "Body"),
        ("---\ntitle: 'It''s'\ntags:\n\t- a\n\t- b\n---", "It's", &["a", "b"], ""),
        ("+++\ntitle = \"Hugo\"\ntags = [\"a\"]\n+++\nBody", "Hugo", &["a"], "Body"),
        ("---\nA rule, then prose.\n---\nMore", "8", &[], "---\nA rule, then prose.\n---\nMore"),
        ("---\ntitle: Unclosed", "9", &[], "---\ntitle: Unclosed"),
    ]
    .into_iter()
    .enumerate()
    {
        library.import(&library.file(&format!("{place}.md"), text)).unwrap();
        assert_eq!(library.titled(title).fields, draft(title, content, tags), "{text}");
    }
}

#[test]
fn a_date_is_read_unless_it_is_ambiguous() {
    let library = Fixture::new();
    library.file("in/a.md", "---\ndate: 2024-03-01\nupdated: 2024-03-02 10:00:00 +0200\n---\n");
    library.file("in/b.md", "---\ndate: 01/02/24\n---\n");
    let report = library.import_from("in");
    let head = library.titled("a").head;
    assert_eq!(
        [head.created_at, head.updated_at].map(|at| at.to_string()),
        ["2024-03-01 00:00:00 UTC", "2024-03-02 08:00:00 UTC"]
    );
    assert!(matches!(&report.warnings[..], [only] if only.message.contains("`01/02/24`")), "{report:?}");
}

#[test]
fn any_mark_and_line_end_gives_the_same_note_and_another_encoding_is_refused() {
    let (library, text) = (Fixture::new(), "---\ntitle: Note\ntags: [a]\n---\nЗаметка, café\nEnd\n");
    let marked = format!("\u{feff}{text}");
    let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    library.file("in/bom.md", marked.replace('\n', "\r\n"));
    library.file("in/cr.MD", text.replace('\n', "\r"));
    library.file("in/be.md", utf16(u16::to_be_bytes));
    library.file("in/le.md", utf16(u16::to_le_bytes));
    library.file("in/legacy.markdown", b"Note\ncaf\xe9");
    let report = library.import_from("in");
    assert_eq!(report.problems[0].message, "line 2 is not UTF-8 text; save the file as UTF-8");
    assert_eq!(tally(report), [1, 0, 3, 1]);
    assert_eq!(library.titled("Note").fields, draft("Note", "Заметка, café\nEnd", &["a"]));
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_rest_go_on() {
    let library = Fixture::new();
    let binary = library.file("in/a.md", b"\x89PNG\r\n\x1a\n\0\0\0\r");
    let broken = library.file("in/b.md", "---\ntype: prompt\n---\n{% if %}");
    for path in ["in/c.md", "in/photo.png", "in/.git/d.md", "in/node_modules/e.md", "in/.claude/agents/f.md"]
    {
        library.file(path, "Text");
    }
    let report = library.import_from("in");
    let named: Vec<_> = report.problems.iter().map(|problem| std::path::Path::new(&problem.file)).collect();
    assert_eq!(named, [&binary, &broken]);
    assert_eq!((report.other_files, library.in_state(ItemState::Active)), (1, strings(&["c"])));
    assert!(library.import(&library.dir.path().join("missing")).unwrap_err().to_string().contains("missing"));
}

#[test]
fn importing_again_takes_a_files_edit_and_never_loses_scrys() {
    let library = Fixture::new();
    ["file", "scry", "both"].into_iter().for_each(|name| drop(library.file(&format!("in/{name}.md"), "old")));
    assert_eq!(tally(library.import_from("in")), [3, 0, 0, 0]);
    ["file", "both"]
        .into_iter()
        .for_each(|name| drop(library.file(&format!("in/{name}.md"), "from the file")));
    ["scry", "both"]
        .into_iter()
        .for_each(|name| library.rewrite(name, |fields| fields.content = "from Scry".into()));

    let report = library.import_from("in");
    assert!(report.problems[0].file.ends_with("both.md"));
    assert_eq!(tally(report), [0, 1, 1, 1]);
    let contents = ["file", "scry", "both"].map(|name| library.titled(name).fields.content);
    assert_eq!(contents, ["from the file", "from Scry", "from Scry"]);

    std::fs::remove_file(library.dir.path().join("in/both.md")).unwrap();
    std::fs::rename(library.dir.path().join("in"), library.dir.path().join("moved")).unwrap();
    assert_eq!(tally(library.import_from("moved")), [0, 0, 2, 0]);
}

#[test]
fn files_that_were_alike_become_two_notes_when_they_differ() {
    for changed in ["in/a/README.md", "in/b/README.md"] {
        let library = Fixture::new();
        ["in/a/README.md", "in/b/README.md"].into_iter().for_each(|path| drop(library.file(path, "same")));
        library.import_from("in");
        library.file(changed, "other");
        library.import_from("in");
        assert_eq!((library.search("same").len(), library.search("other").len()), (1, 1), "{changed}");
        assert_eq!(tally(library.import_from("in")), [0, 0, 2, 0]);
    }
}

#[test]
fn a_command_renders_as_claude_code_would_fill_it_in_and_runs_nothing() {
    let library = Fixture::new();
    let body = "!`touch ran` @a.ts ${{ secrets.X }} {%x%} {#y#} {{{ costs $10 or $1.50";
    let front = "---\nallowed-tools: Bash(git add:*)\nargument-hint: <pr-number> [priority]\ndescription: Review: a PR\n---\n";
    library
        .file("app/.claude/commands/git/review.md", format!("{front}PR {{$1}} at $2 ($ARGUMENTS). {body}"));
    library.file("app/.claude/commands/new style.md", "$0 then $ARGUMENTS[1] and $1");
    assert_eq!(tally(library.import_from("app")), [2, 0, 0, 0]);
    assert_eq!(tally(library.import_from("app/.claude/commands/git")), [0, 0, 1, 0]);

    let review = library.prompt("git-review").unwrap().fields;
    assert_eq!((review.description.as_str(), &review.tags), ("Review: a PR", &strings(&["git"])));
    let declared: Vec<_> =
        review.arguments.iter().map(|argument| (argument.name.as_str(), argument.required)).collect();
    assert_eq!(declared, [("arguments", true), ("pr_number", true), ("priority", false)]);
    let values = [("arguments", "7 high"), ("pr_number", "7"), ("priority", "high")]
        .map(|(name, value)| (name.into(), value.into()));
    assert_eq!(
        template::render(&review.content, &review.arguments, &values.into()).unwrap(),
        format!("PR {{7}} at high (7 high). {body}")
    );
    assert_eq!(
        library.prompt("new-style").unwrap().fields.content,
        "{{ arg1 }} then {{ arg2 }} and {{ arg2 }}"
    );
}
