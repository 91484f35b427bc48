use std::fs;

use scry_home::DataDir;
use scry_rules::{Action, Rule, file};
use serde_json::{Value, json};

use crate::connection::*;

fn data() -> (tempfile::TempDir, DataDir) {
    let dir = tempfile::tempdir().unwrap();
    let data = DataDir::at(dir.path());
    (dir, data)
}

fn ids(data: &DataDir) -> Vec<u32> {
    file::load(data).unwrap().rules.iter().map(|rule| rule.id).collect()
}

#[test]
fn an_id_is_never_given_twice_and_an_undo_restores_it_in_its_place() {
    let (_dir, data) = data();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| file::add(&data, vec![rule("a", Action::Hide)]).unwrap());
        }
    });
    assert!(matches!(file::remove(&data, &[1, 9]), Err(file::Error::NoSuchRule(9))));
    assert!(file::add(&data, vec![rule("a", note("x")), rule("a", note(""))]).is_err());
    let removed = file::remove(&data, &[2]).unwrap();
    assert_eq!(ids(&data), [1, 3]);
    for _ in 0..2 {
        file::restore(&data, removed.clone()).unwrap();
    }
    assert_eq!(ids(&data), [1, 2, 3]);
    file::remove_all(&data).unwrap();
    assert_eq!(file::add(&data, removed).unwrap()[0].id, 4);
}

#[test]
fn an_unreadable_rule_is_reported_and_kept_and_the_others_work() {
    let (_dir, data) = data();
    let good = json!(Rule { id: 1, ..rule("a", Action::Hide) });
    let changed = |id: u32, key: &str, value: Value| {
        let mut rule = good.clone();
        (rule["id"], rule[key]) = (id.into(), value);
        rule
    };
    let rules = [
        changed(1, "future", true.into()),
        changed(2, "action", json!({"kind": "sing"})),
        changed(3, "when", "nonsense:1".into()),
        changed(4, "tools", json!(["a"])),
        json!({"id": 7, "server": "other"}),
        json!(5),
    ];
    fs::write(file::path(&data), json!({"version": 1, "rules": rules, "future": 1}).to_string()).unwrap();
    let (working, problems) = file::for_connection(&data, "shop", Some("reviewer"));
    assert_eq!(working.len(), 1);
    assert_eq!(Vec::from_iter(problems.iter().map(|it| it.rule)), [Some(2), Some(3), Some(4), None]);
    assert_eq!(file::for_connection(&data, "shop", Some("scry")), Default::default());

    assert_eq!(file::add(&data, working).unwrap()[0].id, 8);
    let stored: Value = serde_json::from_slice(&fs::read(file::path(&data)).unwrap()).unwrap();
    assert_eq!((&stored["rules"].as_array().unwrap()[..6], &stored["future"]), (&rules[..], &json!(1)));
}

#[test]
fn a_damaged_or_newer_file_lets_traffic_through_and_is_not_overwritten() {
    let (_dir, data) = data();
    for (text, cause) in [
        ("{\n\"version\": 1,", "line 2"),
        (r#"{"version": 2, "rules": {}}"#, "newer Scry"),
        ("{}", "version"),
    ] {
        fs::write(file::path(&data), text).unwrap();
        let (rules, problems) = file::for_connection(&data, "shop", None);
        assert!(rules.is_empty() && problems[0].message.contains(cause), "{problems:?}");
        assert!(file::add(&data, vec![rule("a", Action::Hide)]).is_err());
        assert_eq!(fs::read_to_string(file::path(&data)).unwrap(), text);
    }
}

#[test]
fn an_export_reads_back_as_windows_saves_it() {
    let rules = [Rule { id: 1, ..rule("a", fail("Thé")) }];
    let text = format!("\u{feff}{}", file::to_text(&rules).replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(file::parse("rules.json".as_ref(), &bytes).unwrap().rules, rules);
    }
}
