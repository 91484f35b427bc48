//! The rules about a tool's schema itself.

use std::collections::HashSet;

use jsonschema::{Draft, error::ValidationErrorKind};
use scry_wire::json::Json;
use serde_json::Value;

use super::shape::Shape;
use crate::{Revision, finding::Notes, rules::*};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Input,
    Output,
}

/// `tool` is the tool's name, quoted.
pub(crate) fn review(tool: &str, purpose: Purpose, schema: Json, notes: &mut Notes) {
    let it = format!("The {} schema of {tool}", if purpose == Purpose::Input { "input" } else { "output" });
    let is_object = schema.object().string("type").as_deref() == Some("object");
    let any_output = notes.revision.is_none_or(Revision::is_modern);
    let is_root_at_fault = !is_object && (purpose == Purpose::Input || !any_output);
    if is_root_at_fault {
        notes.add(&SCHEMA_ROOT, format!("{it} does not have the type `object`"));
    }
    let (bytes, schema) = (schema.text().len(), super::parse(schema.text()));
    let shape = schema.as_ref().map(|schema| Shape::of(schema, bytes)).filter(|shape| !shape.too_complex);
    let (Some(schema), Some(shape)) = (&schema, shape) else {
        return notes.add(&SCHEMA_TOO_COMPLEX, format!("{it} is too large or deep, so it is not checked"));
    };
    if shape.recursive {
        notes.add(&SCHEMA_RECURSIVE, format!("{it} is recursive, so values are not checked against it"));
    }
    if let Some(target) = shape.external {
        notes.add(&SCHEMA_EXTERNAL_REF, format!("{it} refers to {}", notes.quote(target)));
    }
    if let Some(target) = shape.dangling {
        notes.add(&SCHEMA_INVALID, format!("{it} refers to {}, which does not exist", notes.quote(target)));
    }
    match super::dialect(schema) {
        Some(draft) => validity(&it, schema, draft, is_root_at_fault, notes),
        None => notes.add(&SCHEMA_UNPORTABLE, format!("{it} names an unknown dialect in `$schema`")),
    }
    // JSON Schema allows it, but the TypeScript SDK 1 rejects the whole list.
    if schema["properties"].as_object().is_some_and(|properties| properties.values().any(Value::is_boolean)) {
        notes.add(&SCHEMA_UNPORTABLE, format!("{it} has `true` or `false` as a property's schema"));
    }
    if purpose == Purpose::Input {
        portability(&it, schema, &shape, notes);
        headers(&it, &shape, notes);
    }
}

fn validity(it: &str, schema: &Value, draft: Draft, is_root_at_fault: bool, notes: &mut Notes) {
    // Before 2025-11-25 there was no default dialect, and draft 7 was the custom.
    let undecided = schema.get("$schema").is_none() && notes.revision < Some(Revision::Nov2025);
    if let Some(pointer) = fault(schema, draft)
        && !(is_root_at_fault && matches!(pointer.as_str(), "" | "/type"))
        && !(undecided && fault(schema, Draft::Draft7).is_none())
    {
        notes.add(&SCHEMA_INVALID, format!("{it} has an invalid value at {}", notes.pointer(&pointer)));
    }
}

fn fault(schema: &Value, draft: Draft) -> Option<String> {
    let validate = || match draft {
        Draft::Draft4 => jsonschema::draft4::meta::validate(schema),
        Draft::Draft6 => jsonschema::draft6::meta::validate(schema),
        Draft::Draft7 => jsonschema::draft7::meta::validate(schema),
        Draft::Draft201909 => jsonschema::draft201909::meta::validate(schema),
        _ => jsonschema::draft202012::meta::validate(schema),
    };
    // Engines disagree about which patterns and URIs are well formed.
    let error = super::contained(validate)?
        .err()
        .filter(|error| !matches!(error.kind(), ValidationErrorKind::Format { .. }))?;
    Some(error.instance_path().to_string())
}

/// Valid schemas that the model APIs behind common clients refuse.
fn portability(it: &str, schema: &Value, shape: &Shape, notes: &mut Notes) {
    if let Some(keyword) = ["anyOf", "oneOf", "allOf"].into_iter().find(|key| schema.get(key).is_some()) {
        notes.add(&SCHEMA_UNPORTABLE, format!("{it} has `{keyword}` at its root"));
    }
    let mut names = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    if let Some(name) = names.find(|name| !crate::inspector::is_plain_name(name, 64)) {
        notes.add(&SCHEMA_UNPORTABLE, format!("{it} has a property named {}", notes.quote(name)));
    }
    for keywords in shape.nodes.iter().map(|node| node.keywords) {
        let names_array = |kind: &Value| {
            kind == "array" || kind.as_array().is_some_and(|all| all.contains(&"array".into()))
        };
        if !keywords.get("type").is_some_and(names_array)
            || ["prefixItems", "$ref"].iter().any(|key| keywords.contains_key(*key))
        {
            continue;
        }
        match keywords.get("items") {
            None => notes.add(&SCHEMA_UNPORTABLE, format!("{it} has an array without `items`")),
            Some(Value::Bool(_)) => {
                notes.add(&SCHEMA_UNPORTABLE, format!("{it} has `true` or `false` as an array's `items`"))
            }
            Some(_) => {}
        }
    }
}

fn headers(it: &str, shape: &Shape, notes: &mut Notes) {
    let mut used = HashSet::new();
    for node in &shape.nodes {
        let Some(header) = node.keywords.get("x-mcp-header") else { continue };
        let header = header.as_str().unwrap_or_default();
        let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
        let kind = node.keywords.get("type").and_then(Value::as_str);
        let problem = if header.is_empty() || !header.chars().all(is_token) {
            "that is not a header token"
        } else if !node.is_plain_property {
            "outside its plain properties"
        } else if matches!(kind, Some("number" | "object" | "array" | "null")) {
            "on a property that is no string, integer or boolean"
        } else if !used.insert(header.to_ascii_lowercase()) {
            "that it uses twice"
        } else {
            continue;
        };
        notes.add(&HEADER_ANNOTATION, format!("{it} has an `x-mcp-header` {problem}"));
    }
}
