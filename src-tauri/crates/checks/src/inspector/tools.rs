//! Tools: their definitions, the arguments that they get, and their results.

use std::collections::BTreeSet;

use scry_wire::json::{Json, Object};

use super::{
    Inspector, Open, content, hash, is_a,
    members::{self, Type},
    shapes,
};
use crate::{
    Catalog,
    finding::Notes,
    rules::*,
    schema::{self, Purpose},
};

/// How the text of a failure begins, in lower case.
const FAILURES: &[&str] = &[
    "error:",
    "error -",
    "error executing ",
    "error calling ",
    "mcp error ",
    "an error occurred",
    "failed to ",
    "exception:",
    "traceback (most recent call last)",
];
/// A longer text that begins like a failure is more likely a log or a document that the tool was asked for.
const LONGEST_FAILURE: usize = 2000;

pub(crate) fn is_plain_name(name: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

pub(super) fn definition(tool: &Object, names: &mut BTreeSet<u64>, notes: &mut Notes) {
    let Some(name) = tool.string("name") else { return };
    let quoted = notes.quote(&name);
    members::check(format_args!("the definition of {quoted}"), tool, Type::Shaped(shapes::TOOL), notes);
    if !is_plain_name(&name, 128) {
        let odd = name.chars().any(|c| !is_plain_name(c.encode_utf8(&mut [0; 4]), 1));
        let fault = if odd { "has a character that is not allowed" } else { "is empty or too long" };
        notes.add(&TOOL_NAME, format!("The name {quoted} {fault}"));
    }
    if !names.insert(hash(&name)) {
        notes.add(&TOOL_NAME_DUPLICATE, format!("{quoted} is listed more than once"));
    }
    // One of another type has been reported as that.
    if tool.string("description").map_or(!tool.has("description"), |text| text.trim().is_empty()) {
        notes.add(&TOOL_UNDESCRIBED, format!("{quoted} has no description"));
    }
    match tool.get("inputSchema") {
        Some(input) => schema::review(&quoted, Purpose::Input, input, notes),
        None => notes.add(&SCHEMA_ROOT, format!("{quoted} has no `inputSchema`")),
    }
    // Any other has the wrong type, which has been reported.
    if let Some(output) = tool.get("outputSchema").filter(|schema| schema.type_name() == "object") {
        schema::review(&quoted, Purpose::Output, output, notes);
    }
}

impl Inspector {
    pub(super) fn tool_call(
        &self,
        params: &Object,
        open: &mut Open,
        catalog: &mut Catalog,
        notes: &mut Notes,
    ) {
        // A refusal of a request that is faulty in another way says nothing about the tool.
        let Some(name) = params.string("name").filter(|_| !open.faulty) else { return };
        open.tool = Some(notes.safe(&name));
        let arguments = params.get("arguments").map_or("{}", Json::text);
        if let Some(mismatch) = self.knows_tools.then(|| catalog.input_mismatch(&name, arguments)).flatten() {
            let message = format!("In the arguments of {}, {}", notes.quote(&name), mismatch.describe(notes));
            notes.add(&ARGUMENTS_INVALID, message);
            open.faulty = true;
        }
    }

    pub(super) fn tool_result(&self, open: &Open, result: &Object, catalog: &mut Catalog, notes: &mut Notes) {
        let tool = open.tool.as_ref().unwrap_or(&open.method);
        let blocks: Vec<_> = result
            .get("content")
            .map(Json::items)
            .unwrap_or_default()
            .into_iter()
            .map(Json::object)
            .collect();
        let subject = format_args!("the result of `{tool}`");
        members::check(subject, result, shapes::TOOL_OUTPUT, notes);
        // In a success, any other value that is no object breaks the rule about structured content.
        if result.get("structuredContent").is_none() || result.is_true("isError") {
            members::check(subject, result, shapes::STRUCTURED_OUTPUT, notes);
        }
        let fault = if !is_a(result.get("content"), "array") {
            Some("no array `content`".to_owned())
        } else {
            blocks.iter().find_map(|block| content::block_fault(block, notes))
        };
        if let Some(fault) = fault {
            notes.add(&TOOL_RESULT_INVALID, format!("The result of `{tool}` has {fault}"));
        }
        if result.is_true("isError") {
            return;
        }
        if blocks.len() == 1 && reads_as_failure(&blocks[0]) {
            notes.add(
                &FAILURE_UNFLAGGED,
                format!("The result of `{tool}` reads as a failure, but has no `isError`"),
            );
        } else if open.faulty && open.tool.is_some() {
            notes.add(
                &ARGUMENTS_UNCHECKED,
                format!("`{tool}` succeeded with arguments that break its schema"),
            );
        }
        let structured = result.get("structuredContent");
        if structured.is_some() && blocks.is_empty() {
            notes.add(&STRUCTURED_CONTENT_ALONE, format!("The result of `{tool}` has nothing in `content`"));
        }
        let problem = match structured {
            Some(value) if value.type_name() != "object" && !notes.is_modern() => {
                Some("the value is not an object".to_owned())
            }
            _ if !self.knows_tools || !catalog.has_output_schema(tool) => None,
            Some(value) => {
                catalog.output_mismatch(tool, value.text()).map(|mismatch| mismatch.describe(notes))
            }
            // From revision 2026-07-28 on, null is a value like any other.
            None if notes.is_modern() && result.has("structuredContent") => None,
            None => Some("the value is missing".to_owned()),
        };
        if let Some(problem) = problem {
            notes.add(
                &STRUCTURED_CONTENT_INVALID,
                format!("In the `structuredContent` of `{tool}`, {problem}"),
            );
        }
    }
}

fn reads_as_failure(block: &Object) -> bool {
    let Some(text) =
        block.get("text").filter(|text| text.text().len() <= LONGEST_FAILURE).and_then(Json::string)
    else {
        return false;
    };
    if let Some(json) = text.starts_with('{').then(|| Object::parse(&text)).flatten() {
        let has_error =
            json.get("error").is_some_and(|error| !matches!(error.text(), "false" | "\"\"" | "0" | "{}"));
        let denies_success =
            ["success", "ok"].iter().any(|key| json.get(key).is_some_and(|flag| flag.text() == "false"));
        return has_error && (denies_success || json.members().count() <= 2);
    }
    // Servers like to put an emoji first.
    let start = text.trim_start_matches(|c: char| !c.is_alphanumeric()).as_bytes();
    FAILURES.iter().any(|words| {
        start.get(..words.len()).is_some_and(|start| start.eq_ignore_ascii_case(words.as_bytes()))
    })
}
