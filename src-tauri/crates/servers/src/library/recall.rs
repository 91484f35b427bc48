//! The content server's one prompt: a question to the library, with the items that may answer it.

use rmcp::model::{GetPromptResult, Prompt, PromptArgument};
use scry_api::{
    Context, Result,
    contexts::ContextSubject,
    library::{self, ItemQuery, LibraryError},
};
use scry_serve::{Values, user_message};

const NAME: &str = "recall";
pub const TOPIC: &str = "topic";
const LISTED: u32 = 10;

pub fn prompt() -> Prompt {
    let topic =
        PromptArgument::new(TOPIC).with_description("A tag, or words to search for").with_required(true);
    Prompt::new(NAME, Some("Sum up what your notes and bookmarks say about a topic"), Some(vec![topic]))
}

pub fn check_name(name: &str) -> Result<()> {
    if name == NAME {
        Ok(())
    } else {
        Err(LibraryError::NotFound { what: "prompt", key: name.to_owned() }.into())
    }
}

pub fn get(context: &Context, name: &str, values: &Values) -> Result<GetPromptResult> {
    check_name(name)?;
    let topic = values.get(TOPIC).map(|topic| topic.trim()).filter(|topic| !topic.is_empty());
    let topic = topic.ok_or(LibraryError::invalid(TOPIC, "is required"))?;
    let types = ContextSubject::Content.types().to_vec();
    let found = library::search(
        context,
        &ItemQuery { types, text: topic.to_owned(), limit: LISTED, ..ItemQuery::default() },
    )?;
    let mut request = format!(
        "Sum up what my notes and bookmarks say about: {topic}\n\nRead them with get_item, try other words with \
         search_items, and name the item that each point comes from. Items with these words: {}.",
        found.total
    );
    for item in found.items {
        request += &format!("\n- {:.200} ({} {})", item.label, item.head.kind, item.head.id);
    }
    Ok(user_message(request))
}
