//! What a server offers besides its tools.

use std::collections::BTreeMap;

use rmcp::{
    ErrorData,
    model::{
        ArgumentInfo, GetPromptResult, Prompt, PromptMessage, Reference, Resource, ResourceContents,
        ResourceTemplate, Role,
    },
};

/// A prompt's arguments by name.
pub type Values = BTreeMap<String, String>;

/// A part of a list, and the cursor for the next part.
pub type Page<T> = (Vec<T>, Option<String>);

/// Each method runs on a thread of its own, and may block.
pub trait Handler: Send + Sync + 'static {
    fn resources(&self, cursor: Option<String>) -> Result<Page<Resource>, ErrorData>;

    fn resource_templates(&self) -> Vec<ResourceTemplate> {
        Vec::new()
    }

    fn read(&self, uri: &str) -> Result<ResourceContents, ErrorData>;

    fn prompts(&self, cursor: Option<String>) -> Result<Page<Prompt>, ErrorData>;

    fn prompt(&self, name: &str, values: Values) -> Result<GetPromptResult, ErrorData>;

    /// Every value that fits. The client gets as many as the protocol allows.
    fn complete(&self, of: Reference, typed: ArgumentInfo) -> Result<Vec<String>, ErrorData>;
}

/// A whole list. It refuses a cursor, since it never gives one out.
pub fn one_page<T>(cursor: Option<String>, items: Vec<T>) -> Result<Page<T>, ErrorData> {
    match cursor {
        Some(_) => Err(invalid_params("This list is one page: send no `cursor`.")),
        None => Ok((items, None)),
    }
}

/// For a server with one prompt, refuses any other.
pub fn only_prompt(only: &str, asked: &str) -> Result<(), ErrorData> {
    if asked == only { Ok(()) } else { Err(invalid_params(format!("The only prompt is `{only}`."))) }
}

pub fn user_message(text: String) -> GetPromptResult {
    GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
}

/// For a resource. Its code is fitted to the client's era.
pub fn not_found(message: String) -> ErrorData {
    ErrorData::resource_not_found(message, None)
}

pub fn invalid_params(why: impl ToString) -> ErrorData {
    ErrorData::invalid_params(why.to_string(), None)
}

pub fn internal_error(cause: impl ToString) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}
