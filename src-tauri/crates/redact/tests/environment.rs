use scry_redact::{Fingerprints, Lines, Redactor};

fn prints(name: &str, value: &str) -> Fingerprints {
    Fingerprints::of([(name.to_owned(), value.to_owned())], 7)
}

fn knowing(value: &str) -> Redactor {
    Redactor::default().knowing(&prints("DB_PASS", value))
}

#[test]
fn a_value_is_hidden_wherever_it_stands() {
    for value in ["zebramadeup77", "zèbra \"made\" up\\", "/k3Jq+madeup", "1234567890"] {
        let redactor = knowing(value);
        assert_eq!(redactor.text(&format!("é{value}, not zebramade")), "é[REDACTED], not zebramade");
        let frame = serde_json::json!({ "result": { "text": format!("as {value}") } }).to_string();
        assert_eq!(redactor.frame(&frame), r#"{"result":{"text":"as [REDACTED]"}}"#);
        assert_eq!(redactor.text(&format!("got {frame}")), r#"got {"result":{"text":"as [REDACTED]"}}"#);
    }
    assert_eq!(knowing("1234567890").text("[1234567890]"), r#"["[REDACTED]"]"#);
    assert_eq!(knowing(r#"{"a":"zebra"}"#).text(r#"{"a":"zebra"}"#), r#""[REDACTED]""#);
    assert_eq!(knowing("first line\nsecond line").line(&mut Lines::default(), "second line"), "[REDACTED]");
}

#[test]
fn ordinary_names_and_values_have_no_fingerprint() {
    assert!(prints("REGION", "europe-west").is_empty());
    for value in ["short", "disabled", "postgres", "/run/secrets/db", "C:\\keys\\db", "${DB_PASS}"] {
        assert!(prints("DB_PASS", value).is_empty(), "{value}");
    }
}

#[test]
fn a_kept_name_keeps_its_value() {
    let redactor = Redactor::new(&[], &[], &["db_pass".into()]).unwrap();
    assert_eq!(redactor.knowing(&prints("DB_PASS", "zebramadeup77")).text("zebramadeup77"), "zebramadeup77");
}

#[test]
fn fingerprints_hold_neither_name_nor_value() {
    let text = serde_json::to_string(&prints("DB_PASS", "zebramadeup77")).unwrap();
    assert!(!text.contains("zebra") && !text.contains("PASS"), "{text}");
}
