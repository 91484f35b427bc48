//! The types of the optional members of what a server sends.
//!
//! The official clients check each member that they know, and reject the whole message over one, even a
//! null. Members that are not listed here are ignored, as they are there. Required ones have rules of their own.

use scry_wire::json::{Json, Object};

use super::is_integer;
use crate::{finding::Notes, rules::*};
use Type::{Array, Block, Boolean, Fraction, Integer, Map, Number, OneOf, Shaped, Text};

type Shape = &'static [(&'static str, Type)];

#[derive(Clone, Copy)]
enum Type {
    Text,
    Boolean,
    Number,
    Integer,
    /// From 0 to 1.
    Fraction,
    OneOf(&'static [&'static str]),
    Shaped(Shape),
    /// A content block, whose shape depends on its `type`.
    Block,
    Array(&'static Type),
    /// An object with keys of the sender's choosing.
    Map(&'static Type),
}

const OBJECT: Type = Shaped(&[]);
const META: (&str, Type) = ("_meta", OBJECT);
const TITLE: (&str, Type) = ("title", Text);
const DESCRIPTION: (&str, Type) = ("description", Text);
const MIME_TYPE: (&str, Type) = ("mimeType", Text);
const CURSOR: (&str, Type) = ("nextCursor", Text);
const LIST_CHANGED: (&str, Type) = ("listChanged", Boolean);
const ICON: Shape =
    &[("src", Text), MIME_TYPE, ("sizes", Array(&Text)), ("theme", OneOf(&["light", "dark"]))];
const ICONS: (&str, Type) = ("icons", Array(&Shaped(ICON)));
const ANNOTATIONS: (&str, Type) = (
    "annotations",
    Shaped(&[
        ("audience", Array(&OneOf(&["user", "assistant"]))),
        ("priority", Fraction),
        ("lastModified", Text),
    ]),
);

const TASKS: Shape =
    &[("list", OBJECT), ("cancel", OBJECT), ("requests", Shaped(&[("tools", Shaped(&[("call", OBJECT)]))]))];
const CAPABILITIES: Shape = &[
    ("tools", Shaped(&[LIST_CHANGED])),
    ("prompts", Shaped(&[LIST_CHANGED])),
    ("resources", Shaped(&[LIST_CHANGED, ("subscribe", Boolean)])),
    ("logging", OBJECT),
    ("completions", OBJECT),
    ("tasks", Shaped(TASKS)),
    ("experimental", Map(&OBJECT)),
    ("extensions", Map(&OBJECT)),
];
const GREETING: Shape = &[
    META,
    ("capabilities", Shaped(CAPABILITIES)),
    ("serverInfo", Shaped(&[TITLE, DESCRIPTION, ICONS, ("websiteUrl", Text)])),
    ("supportedVersions", Array(&Text)),
    ("instructions", Text),
];
const HINTS: Shape = &[
    TITLE,
    ("readOnlyHint", Boolean),
    ("destructiveHint", Boolean),
    ("idempotentHint", Boolean),
    ("openWorldHint", Boolean),
];
const TOOL: Shape = &[
    META,
    TITLE,
    DESCRIPTION,
    ICONS,
    ("outputSchema", OBJECT),
    ("annotations", Shaped(HINTS)),
    ("execution", Shaped(&[("taskSupport", OneOf(&["forbidden", "optional", "required"]))])),
];
const ARGUMENT: Shape = &[("name", Text), DESCRIPTION, ("required", Boolean)];
const PROMPT: Shape = &[META, TITLE, DESCRIPTION, ICONS, ("arguments", Array(&Shaped(ARGUMENT)))];
const RESOURCE: Shape = &[META, TITLE, DESCRIPTION, ICONS, MIME_TYPE, ANNOTATIONS, ("size", Number)];
const TEMPLATE: Shape = &[META, TITLE, DESCRIPTION, ICONS, MIME_TYPE, ANNOTATIONS];
const CONTENTS: Type = Shaped(&[META, MIME_TYPE]);

/// A result, whose tools are judged one by one so that a finding can name them.
pub(super) fn result(method: &str, result: &Object, notes: &mut Notes) {
    let shape: Shape = match method {
        "initialize" | "server/discover" => GREETING,
        "tools/list" => &[META, CURSOR],
        "prompts/list" => &[META, CURSOR, ("prompts", Array(&Shaped(PROMPT)))],
        "resources/list" => &[META, CURSOR, ("resources", Array(&Shaped(RESOURCE)))],
        "resources/templates/list" => &[META, CURSOR, ("resourceTemplates", Array(&Shaped(TEMPLATE)))],
        "resources/read" => &[META, ("contents", Array(&CONTENTS))],
        "prompts/get" => &[META, DESCRIPTION, ("messages", Array(&Shaped(&[("content", Block)])))],
        "completion/complete" => &[META, ("completion", Shaped(&[("total", Integer), ("hasMore", Boolean)]))],
        "tools/call" => &[META, ("isError", Boolean)],
        _ => &[META],
    };
    report(format_args!("the result of `{method}`"), of_object(result, shape), notes);
}

pub(super) fn notification(method: &str, params: &Object, notes: &mut Notes) {
    let shape: Shape = match method {
        "notifications/progress" => &[META, ("total", Number), ("message", Text)],
        "notifications/message" => &[META, ("logger", Text)],
        _ => return,
    };
    report(format_args!("`{method}`"), of_object(params, shape), notes);
}

/// `name` is quoted.
pub(super) fn tool(name: &str, tool: &Object, notes: &mut Notes) {
    report(format_args!("the definition of {name}"), of_object(tool, TOOL), notes);
}

pub(super) fn tool_result(tool: &str, result: &Object, blocks: &[Object], notes: &mut Notes) {
    let mut faults = under("content/*", first(blocks.iter().map(of_block)));
    // Any other value that is no object breaks the rule about structured content.
    if notes.revision.is_some_and(|revision| !revision.is_modern())
        && result.get("structuredContent").is_none()
    {
        faults.extend(of_object(result, &[("structuredContent", OBJECT)]));
    }
    report(format_args!("the result of `{tool}`"), faults, notes);
}

/// It holds nothing that was sent, so it needs no redaction.
struct Fault {
    pointer: String,
    problem: String,
}

fn report(subject: std::fmt::Arguments, faults: Vec<Fault>, notes: &mut Notes) {
    for Fault { pointer, problem } in faults {
        notes.add(&MEMBER_TYPE, format!("In {subject}, `{pointer}` {problem}"));
    }
}

fn of_object(object: &Object, shape: Shape) -> Vec<Fault> {
    let of_member = |(key, wanted): &(&str, Type)| {
        // Unlike `Object::get`, this sees a null.
        let (_, value) = object.members().filter(|(name, _)| name == key).last()?;
        Some(under(key, of_value(value, *wanted)))
    };
    shape.iter().filter_map(of_member).flatten().collect()
}

fn of_block(block: &Object) -> Vec<Fault> {
    let shape: Shape = match block.string("type").as_deref() {
        Some("resource_link") => RESOURCE,
        Some("resource") => &[META, ANNOTATIONS, ("resource", CONTENTS)],
        _ => &[META, ANNOTATIONS],
    };
    of_object(block, shape)
}

fn of_value(value: Json, wanted: Type) -> Vec<Fault> {
    let expected = match (wanted, value.type_name()) {
        (Text, "string") | (Boolean, "boolean") | (Number, "number") | (Shaped([]), "object") => {
            return Vec::new();
        }
        (Integer, _) if is_integer(value) => return Vec::new(),
        (Fraction, _) if value.number().is_some_and(|number| (0.0..=1.0).contains(&number)) => {
            return Vec::new();
        }
        (OneOf(words), _) if value.string().is_some_and(|word| words.contains(&&*word)) => return Vec::new(),
        (Shaped(shape), "object") => return of_object(&value.object(), shape),
        (Block, "object") => return of_block(&value.object()),
        (Array(item), "array") => {
            return under("*", first(value.items().into_iter().map(|value| of_value(value, *item))));
        }
        (Map(item), "object") => {
            return under("*", first(value.object().members().map(|(_, value)| of_value(value, *item))));
        }
        (Text, _) => "a string".to_owned(),
        (Boolean, _) => "a boolean".to_owned(),
        (Number, _) => "a number".to_owned(),
        (Integer, _) => "an integer".to_owned(),
        (Fraction, _) => "a number from 0 to 1".to_owned(),
        (OneOf(words), _) => format!("one of `{}`", words.join("`, `")),
        (Array(_), _) => "an array".to_owned(),
        (Shaped(_) | Block | Map(_), _) => "an object".to_owned(),
    };
    let null = if value.type_name() == "null" { "null, " } else { "" };
    vec![Fault { pointer: String::new(), problem: format!("is {null}not {expected}") }]
}

/// Items tend to share their faults, so the first that has any stands for the rest.
fn first(mut items: impl Iterator<Item = Vec<Fault>>) -> Vec<Fault> {
    items.find(|faults| !faults.is_empty()).unwrap_or_default()
}

fn under(step: &str, mut faults: Vec<Fault>) -> Vec<Fault> {
    for fault in &mut faults {
        fault.pointer = format!("/{step}{}", fault.pointer);
    }
    faults
}
