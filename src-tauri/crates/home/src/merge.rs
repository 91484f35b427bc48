//! Three-way merges of settings, so that a save changes only what its author changed.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// `current` with the changes that lead from `base` to `edited`. A list gains and loses single entries.
pub fn merge_json(base: &Value, edited: &Value, current: &Value) -> Value {
    match (edited, current) {
        _ if base == edited => current.clone(),
        (Value::Object(edited), Value::Object(current)) => {
            let mut merged = current.clone();
            merged.retain(|key, _| edited.contains_key(key) || base.get(key).is_none());
            for (key, value) in edited.iter().filter(|(key, value)| base.get(key) != Some(value)) {
                let now = current.get(key).unwrap_or(&Value::Null);
                merged.insert(key.clone(), merge_json(&base[key], value, now));
            }
            Value::Object(merged)
        }
        (Value::Array(edited), Value::Array(current)) => {
            let base = base.as_array().map_or(&[][..], Vec::as_slice);
            let kept = edited.iter().filter_map(|entry| {
                let stored = current.iter().find(|stored| is_entry(stored, entry));
                stored.or((!base.contains(entry)).then_some(entry))
            });
            let added_elsewhere = current
                .iter()
                .filter(|stored| !base.iter().chain(edited).any(|entry| is_entry(stored, entry)));
            kept.chain(added_elsewhere).cloned().collect()
        }
        _ => edited.clone(),
    }
}

/// [`merge_json`] for a form, which showed `base` and was changed to `edited`.
pub fn merge<T: Serialize + DeserializeOwned>(base: &T, edited: T, current: &T) -> T {
    // Only two variants of an enum could merge into something that is no `T`.
    serde_json::from_value(merge_json(&json!(base), &json!(edited), &json!(current))).unwrap_or(edited)
}

/// A stored entry may have keys that this Scry does not know.
fn is_entry(stored: &Value, entry: &Value) -> bool {
    match entry {
        Value::Object(members) => members.iter().all(|(key, value)| stored[key] == *value),
        _ => stored == entry,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sides_changes_are_kept() {
        for [base, edited, current, merged] in [
            [json!(["a"]), json!(["a", "mine"]), json!(["a", "theirs"]), json!(["a", "mine", "theirs"])],
            [json!(["a", "b", "c"]), json!(["b", "c"]), json!(["a", "b"]), json!(["b"])],
            [json!([]), json!(["both"]), json!(["both"]), json!(["both"])],
            [json!(["a", "b"]), json!(["b", "a"]), json!(["a", "b"]), json!(["b", "a"])],
            [
                json!({"a": 1, "b": 1}),
                json!({"a": 2, "b": 1}),
                json!({"a": 1, "b": null}),
                json!({"a": 2, "b": null}),
            ],
            [json!({"a": 1, "b": 1}), json!({"b": 1}), json!({"a": 1, "c": 1}), json!({"c": 1})],
            [json!({"a": 1}), json!({"a": 2}), json!({"a": 3}), json!({"a": 2})],
            [
                json!([{"n": 1}, {"n": 2}]),
                json!([{"n": 2}]),
                json!([{"n": 1, "new": 1}, {"n": 2, "new": 2}]),
                json!([{"n": 2, "new": 2}]),
            ],
        ] {
            assert_eq!(merge_json(&base, &edited, &current), merged, "{base} to {edited}, over {current}");
        }
    }
}
