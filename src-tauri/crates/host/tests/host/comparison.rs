use scry_host::{CallResult, Comparison, DifferenceKind};
use scry_wire::Status;

/// Each difference on one line: `path -old +new`.
fn described(comparison: Comparison) -> Vec<String> {
    let sign = |side| match side {
        Some(DifferenceKind::Added) => " +",
        Some(_) => " -",
        None => " ",
    };
    let lines = comparison
        .changes
        .into_iter()
        .map(|change| change.lines.iter().fold(change.path, |all, line| all + sign(line.side) + &line.text));
    lines.collect()
}

fn diff(before: &str, after: &str) -> Vec<String> {
    described(Comparison::of_json(before, after))
}

fn answered(result: &str) -> CallResult {
    CallResult {
        status: Status::Ok,
        result: Some(result.into()),
        error: None,
        message: None,
        duration_ms: None,
    }
}

#[test]
fn order_spacing_and_spelling_are_no_difference() {
    assert_eq!(diff(r#"{"a":1.0,"b":["\u00e9"]}"#, r#"{ "b": [ "é" ], "a": 1 }"#), [""; 0]);
}

#[test]
fn large_integers_differ_in_their_last_digit() {
    assert_eq!(diff("[9007199254740993]", "[9007199254740992]"), ["[0] -9007199254740993 +9007199254740992"]);
}

#[test]
fn an_inserted_item_leaves_the_rest_alone() {
    assert_eq!(diff(r#"{"a b":[1,2,3]}"#, r#"{"a b":[0,1,2,3],"c":null}"#), [r#"["a b"][0] +0"#, "c +null"]);
}

#[test]
fn long_text_shows_the_changed_line_among_its_neighbours() {
    assert_eq!(diff(r#"{"t":"a\nb\nc\nd\n"}"#, r#"{"t":"a\nb\nc\ne\n"}"#), ["t b c -d +e"]);
}

#[test]
fn a_long_value_is_shown_where_it_changes() {
    let long = |end| format!("\"{}{end}\"", "é".repeat(5000));
    let [found] = diff(&long("old"), &long("new")).try_into().unwrap();
    assert!(found.contains("old") && found.contains("new") && found.len() < 400, "{found}");
}

#[test]
fn a_mask_stands_only_for_a_mask() {
    let before = r#"["ok, token=[REDACTED]"]"#;
    assert_eq!(diff(before, before), [""; 0]);
    for after in [r"[REDACTED] FATAL: dropped\nall rows lost", "[REDACTED],expired", "null", ""] {
        assert_eq!(diff(before, &format!(r#"["ok, token={after}"]"#)).len(), 1, "{after}");
    }
}

#[test]
fn a_rounded_number_is_a_difference() {
    assert_eq!(diff("[123456789012345678901234567890]", "[1.2345678901234568e+29]").len(), 1);
    assert_eq!(diff("[100,0.50,-0.0]", "[1e2,5E-1,0]"), [""; 0]);
}

#[test]
fn the_envelope_of_an_era_is_no_difference_but_other_meta_is() {
    let legacy = answered(r#"{"content":[],"isError":false}"#);
    let modern = answered(
        r#"{"content":[],"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":{},"own":1}}"#,
    );
    assert_eq!(described(Comparison::of_outcomes(&legacy, &modern, &[])), ["_meta.own +1"]);
}

#[test]
fn deep_and_wide_values_give_a_bounded_answer() {
    let deep = |leaf| format!("{}{leaf}{}", "[".repeat(100), "]".repeat(100));
    assert_eq!(diff(&deep(1), &deep(2)).len(), 1);
    let wide = |value| format!("[{}0]", format!("{value},").repeat(600));
    let comparison = Comparison::of_json(&wide(1), &wide(2));
    assert_eq!((comparison.changes.len(), comparison.more), (500, 100));
}
