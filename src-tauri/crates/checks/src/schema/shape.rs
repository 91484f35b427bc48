//! Walks a schema as a validator would, through its references, within a fixed budget.

use serde_json::{Map, Value};

/// A walk may take this many steps, and two for each byte of the schema. References cannot multiply that.
const FREE_STEPS: usize = 2000;
const MAX_DEPTH: usize = 40;
/// Compiling and running a pattern costs far more than any other keyword.
const PATTERN_WEIGHT: usize = 100;

const HOLD_SCHEMAS: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const HOLD_NAMED_SCHEMAS: &[&str] = &["properties", "patternProperties", "dependentSchemas", "dependencies"];
/// With these, the work of a validator is not bounded by the walk's.
const UNBOUNDED: &[&str] = &["$dynamicRef", "$recursiveRef", "unevaluatedItems", "unevaluatedProperties"];

pub(super) struct Node<'a> {
    pub keywords: &'a Map<String, Value>,
    /// It is a property that is reached through `properties` alone.
    pub is_plain_property: bool,
}

#[derive(Default)]
pub(super) struct Shape<'a> {
    pub nodes: Vec<Node<'a>>,
    /// What validating one part of a value may cost, counting each use of a reference again.
    pub weight: usize,
    pub has_patterns: bool,
    pub too_complex: bool,
    pub recursive: bool,
    pub external: Option<&'a str>,
    pub dangling: Option<&'a str>,
    /// It uses something that this walk cannot follow.
    opaque: bool,
    /// A nested `$id` changes what the references below it mean.
    rebased: bool,
    path: Vec<&'a Value>,
    steps_left: usize,
}

impl<'a> Shape<'a> {
    pub fn of(root: &'a Value, bytes: usize) -> Self {
        let mut shape = Self { steps_left: FREE_STEPS + 2 * bytes, ..Self::default() };
        shape.visit(root, root, true);
        if shape.rebased {
            (shape.external, shape.dangling) = (None, None);
        }
        shape
    }

    /// Whether validating a value takes at most `weight` steps for each part of it.
    pub fn is_bounded(&self) -> bool {
        !(self.too_complex || self.recursive || self.opaque || self.rebased)
            && self.external.or(self.dangling).is_none()
    }

    fn visit(&mut self, root: &'a Value, schema: &'a Value, plain: bool) {
        self.weight += 1;
        self.spend(1 + schema.as_object().map_or(0, Map::len));
        self.too_complex |= self.path.len() > MAX_DEPTH;
        let Some(keywords) = schema.as_object().filter(|_| !self.too_complex) else { return };
        if self.path.iter().any(|outer| std::ptr::eq(*outer, schema)) {
            self.recursive = true;
            return;
        }
        self.nodes.push(Node { keywords, is_plain_property: plain && !self.path.is_empty() });
        self.rebased |= !self.path.is_empty() && ["$id", "id"].iter().any(|key| schema[key].is_string());
        self.path.push(schema);
        for (keyword, value) in keywords {
            self.keyword(root, keyword, value, plain);
        }
        self.path.pop();
    }

    fn spend(&mut self, steps: usize) {
        self.too_complex |= steps > self.steps_left;
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    fn keyword(&mut self, root: &'a Value, keyword: &str, value: &'a Value, plain: bool) {
        self.opaque |= UNBOUNDED.contains(&keyword);
        self.has_patterns |= matches!(keyword, "pattern" | "patternProperties");
        self.weight += match (keyword, value) {
            ("pattern", _) => PATTERN_WEIGHT,
            ("patternProperties", Value::Object(patterns)) => PATTERN_WEIGHT * patterns.len(),
            (_, Value::Array(items)) => items.len() / 16,
            _ => 0,
        };
        match value {
            Value::String(target) if keyword == "$ref" => self.follow(root, target),
            Value::Object(named) if HOLD_NAMED_SCHEMAS.contains(&keyword) => {
                named.values().for_each(|schema| self.visit(root, schema, plain && keyword == "properties"));
            }
            _ if !HOLD_SCHEMAS.contains(&keyword) => {}
            Value::Array(schemas) => schemas.iter().for_each(|schema| self.visit(root, schema, false)),
            schema => self.visit(root, schema, false),
        }
    }

    fn follow(&mut self, root: &'a Value, target: &'a str) {
        self.spend(target.len() / 16);
        let own = root["$id"].as_str().and_then(|id| target.strip_prefix(id)).unwrap_or(target);
        match own.strip_prefix('#').or(own.is_empty().then_some("")) {
            None if self.opaque || self.external.is_some() => {}
            // It may name a definition by the `$id` that it has there.
            None if has_id(root, target) => self.opaque = true,
            None => self.external = Some(target),
            Some(pointer) if pointer.contains('%') => self.opaque = true,
            Some(anchor) if !anchor.is_empty() && !anchor.starts_with('/') => self.opaque = true,
            Some(pointer) => match root.pointer(pointer) {
                Some(schema) => self.visit(root, schema, false),
                None => self.dangling = Some(target),
            },
        }
    }
}

fn has_id(root: &Value, id: &str) -> bool {
    let definitions = ["$defs", "definitions"].into_iter().filter_map(|key| root[key].as_object());
    definitions.flat_map(Map::values).any(|definition| definition["$id"] == id)
}
