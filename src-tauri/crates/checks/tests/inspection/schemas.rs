use scry_checks::{Revision, input_faults};
use serde_json::json;

use crate::conversation::{Client, Conversation, Server};

#[test]
fn an_array_needs_an_object_as_its_items() {
    let unportable = &["server schema-unportable"][..];
    for (property, expected) in [
        (json!({"type": "array", "items": {}}), &[][..]),
        (json!({"type": "array", "prefixItems": [{}], "items": false}), &[]),
        (json!({"type": "array", "items": true}), unportable),
        (json!({"type": ["array", "null"]}), unportable),
        (json!({"anyOf": [{"type": "array", "items": true}]}), unportable),
    ] {
        let tool = json!({"name": "t", "description": "T", "inputSchema": {"type": "object", "properties": {"a": property}}});
        Conversation::open(Revision::Nov2025)
            .ask(Client, "tools/list", json!({}))
            .result(Server, json!({"tools": [tool]}))
            .finds(expected);
    }
}

#[test]
fn a_fault_names_its_field_and_never_its_value() {
    let faults =
        input_faults(r#"{"properties":{"a":{"type":"number"}},"required":["a","b"]}"#, r#"{"a":"hunter2"}"#);
    let mut fields: Vec<_> = faults.iter().filter_map(|fault| fault.field.as_deref()).collect();
    fields.sort_unstable();
    assert_eq!(fields, ["a", "b"]);
    assert!(faults.iter().all(|fault| !fault.message.contains("hunter2")));
}

#[test]
fn a_schema_that_cannot_be_followed_in_bounded_time_blocks_nothing() {
    let level = |n: u32| {
        (format!("l{n}"), json!({"anyOf": vec![json!({"$ref": format!("#/$defs/l{}", n + 1)}); 10]}))
    };
    let levels: serde_json::Map<_, _> = (0..15).map(level).chain([("l15".into(), json!(false))]).collect();
    for schema in [
        json!({"$ref": "#/$defs/l0", "$defs": levels}),
        json!({"allOf": [{"$ref": "#"}]}),
        json!({"$ref": "file:///none.json"}),
    ] {
        assert_eq!(input_faults(&schema.to_string(), "{}"), []);
    }
}
