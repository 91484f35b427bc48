//! Where the app was left and how it was laid out, for its next start.
//!
//! The page decides what it holds. Its `screens` have filters and searches, which can quote a call or a secret.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use scry_home::{DataDir, files, text};
use scry_redact::{Fingerprints, Redactor};
use serde_json::{Map, Value};

use crate::{Error, Result};

const SCREENS: &str = "screens";

fn path(data: &DataDir) -> PathBuf {
    data.root().join("view.json")
}

/// A JSON object, under today's redaction rules. It is empty if nothing readable was saved, and has
/// `isProjectGone` if the folder that was open no longer exists.
pub fn load(data: &DataDir) -> String {
    let Some(state) = read(data) else { return "{}".into() };
    let mut state = without_secrets(data, state);
    if state["scope"]["project"].as_str().is_some_and(|folder| !Path::new(folder).is_dir()) {
        state["isProjectGone"] = true.into();
    }
    state.to_string()
}

/// A data directory that the user has cleared is not made again.
pub fn save(data: &DataDir, json: &str) -> Result<()> {
    let state = serde_json::from_str(json).map_err(Error::refused)?;
    if data.root().is_dir() { write(data, &without_secrets(data, state)) } else { Ok(()) }
}

/// Drops the filters and selections, when what they may quote is deleted. The layout stays.
pub(crate) fn forget_screens(data: &DataDir) -> Result<()> {
    let Some(mut state) = read(data) else { return Ok(()) };
    if state.remove(SCREENS).is_none() {
        return Ok(());
    }
    // On a full disk the file can only go whole.
    write(data, &state.into()).or_else(|_| fs::remove_file(path(data)).map_err(failed(data)))
}

fn read(data: &DataDir) -> Option<Map<String, Value>> {
    serde_json::from_str(&text::decode_lossy(&fs::read(path(data)).ok()?)).ok()
}

fn write(data: &DataDir, state: &Value) -> Result<()> {
    files::write_private(&path(data), state.to_string().as_bytes()).map_err(failed(data))
}

fn failed(data: &DataDir) -> impl FnOnce(io::Error) -> Error {
    let path = path(data);
    move |cause| scry_home::Error::io("write", path)(cause).into()
}

fn without_secrets(data: &DataDir, mut state: Map<String, Value>) -> Value {
    match (scry_home::redactor(data), state.get_mut(SCREENS)) {
        (Ok(rules), Some(screens)) => {
            drop_secrets(&rules.knowing(&Fingerprints::of_environment([])), screens)
        }
        // Any text may be what the unreadable rules hide.
        _ => _ = state.remove(SCREENS),
    }
    state.into()
}

/// Text with a secret goes whole, because a filter with a mask in it would find other calls.
fn drop_secrets(redactor: &Redactor, value: &mut Value) {
    match value {
        Value::String(text) if has_secret(redactor, text) => *value = Value::Null,
        Value::Array(items) => items.iter_mut().for_each(|item| drop_secrets(redactor, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| drop_secrets(redactor, field)),
        _ => {}
    }
}

/// The rules know `password:x`, but not a filter's `arg.password~x`.
fn has_secret(redactor: &Redactor, text: &str) -> bool {
    [text, &text.replace('~', ":")].iter().any(|text| redactor.text(text) != *text)
}

#[cfg(test)]
mod tests {
    use scry_home::Settings;
    use serde_json::json;

    use super::*;
    use crate::{
        Context,
        retention::{Deleter, Deletion},
    };

    fn with_filter(filter: Option<&str>) -> Value {
        json!({ "layout": { "zoom": 1.25 }, "screens": { "traffic": { "filter": filter, "call": 7 } } })
    }

    fn loaded(data: &DataDir) -> Value {
        serde_json::from_str(&load(data)).unwrap()
    }

    #[test]
    fn a_filter_is_kept_unless_a_rule_hides_part_of_it() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        let token = format!("ghp_{}", "a1B2".repeat(9));
        for secret in [
            token.as_str(),
            "tool:login password=hunter2hunter2",
            r#"arg.password:"hunter2hunter2""#,
            "arg.password~hunter2hunter2",
        ] {
            save(&data, &with_filter(Some(secret)).to_string()).unwrap();
            assert_eq!(read(&data).map(Value::from), Some(with_filter(None)), "{secret}");
        }

        let plain = with_filter(Some(
            r#"server:"shop" tokens>10k session:0b9c1c52-7d0e-4a55-9d0f-3f3a6c1e8b21 ACME-7"#,
        ));
        save(&data, &plain.to_string()).unwrap();
        assert_eq!(loaded(&data), plain);
        Settings::update(&data, |settings| settings.redaction.patterns = vec![r"ACME-\d".into()]).unwrap();
        assert_eq!(loaded(&data), with_filter(None));
        fs::write(data.settings(), "{ torn").unwrap();
        assert_eq!(loaded(&data), json!({ "layout": { "zoom": 1.25 } }));
    }

    #[test]
    fn deleting_calls_takes_the_filters_and_leaves_the_layout() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        save(&data, &with_filter(Some("quokka")).to_string()).unwrap();
        Deleter::open(&Context::new(&data), drop).unwrap().delete(&Deletion::Everything).unwrap();
        assert_eq!(loaded(&data), json!({ "layout": { "zoom": 1.25 } }));
    }

    #[test]
    fn the_page_is_told_that_its_project_is_gone() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        for (project, is_gone) in
            [(dir.path().to_owned(), Value::Null), (dir.path().join("shop"), json!(true))]
        {
            save(&data, &json!({ "scope": { "project": project } }).to_string()).unwrap();
            assert_eq!(loaded(&data)["isProjectGone"], is_gone);
        }
    }

    #[test]
    fn a_missing_or_torn_file_is_a_fresh_start() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        assert_eq!(load(&data), "{}");
        fs::write(path(&data), "{ torn").unwrap();
        assert_eq!(load(&data), "{}");
    }
}
