//! The summaries of the library that an agent gets from `get_context`.

use scry_checks::tokens;
pub use scry_library::context::{
    AgentContext, ContentContext, ContextFilter, ContextLimits, ContextSubject, PromptContext,
};
use serde::Serialize;

use crate::{Context, Result, library::open};

#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct LibraryContext {
    markdown: String,
    /// What a file gets instead.
    file_markdown: String,
    json: String,
    tokens: u32,
    json_tokens: u32,
    /// Each heading, with the tokens of the text from there to the next.
    sections: Vec<(String, u32)>,
}

pub fn get(context: &Context, subject: ContextSubject, limits: ContextLimits) -> Result<AgentContext> {
    Ok(open(context)?.context(subject, limits)?)
}

/// The text for a file such as AGENTS.md, which holds no item.
pub fn for_file(context: &Context, subject: ContextSubject, limits: ContextLimits) -> Result<String> {
    Ok(open(context)?.context_for_file(subject, limits)?)
}

pub fn filters(context: &Context, subject: ContextSubject) -> Result<Vec<ContextFilter>> {
    Ok(open(context)?.context_filters(subject)?)
}

/// Every form of it, with what each costs in tokens.
pub fn measure(context: &Context, subject: ContextSubject, limits: ContextLimits) -> Result<LibraryContext> {
    let (file_markdown, context) = (for_file(context, subject, limits)?, get(context, subject, limits)?);
    let (markdown, json) = (context.markdown, format!("{:#}", context.object));
    let count = |text: &str| tokens::count(text) as u32;
    let (mut sections, mut length, mut counted) = (Vec::new(), 0, 0);
    // Each is a difference of counts from the start, so that they add up to the whole.
    for (index, section) in markdown.split_inclusive("\n## ").enumerate() {
        length += section.len();
        let heading = if index == 0 { "Intro" } else { section.lines().next().unwrap_or_default() };
        let before = std::mem::replace(&mut counted, count(&markdown[..length]));
        sections.push((heading.to_owned(), counted.saturating_sub(before)));
    }
    Ok(LibraryContext { tokens: counted, json_tokens: count(&json), markdown, file_markdown, json, sections })
}
