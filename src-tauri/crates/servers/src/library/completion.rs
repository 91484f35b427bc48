//! What a client may offer while the user fills in a prompt's argument or a resource's URI.

use std::collections::{HashSet, VecDeque};

use rmcp::model::ArgumentInfo;

use scry_api::{
    Result,
    contexts::ContextSubject,
    library::{
        self,
        template::{self, Values},
        text::words::folded,
    },
};

use super::{LibraryServer, lock, recall};

const REMEMBERED: usize = 500;
const VALUE_BYTES: usize = 200;

/// The short values that prompts were last given, by argument. They may be private, so they are not stored.
#[derive(Default)]
pub struct GivenValues(VecDeque<(String, String)>);

impl GivenValues {
    pub fn remember(&mut self, values: Values) {
        let is_short = |value: &str| (1..=VALUE_BYTES).contains(&value.len()) && !value.contains('\n');
        values.into_iter().filter(|(_, value)| is_short(value)).for_each(|given| self.0.push_front(given));
        self.0.truncate(REMEMBERED);
    }
}

impl LibraryServer {
    /// The values that the template tells apart, those given before, and for `tag` or `tags` the library's.
    pub fn complete_argument(&self, prompt: &str, typed: &ArgumentInfo) -> Result<Vec<String>> {
        let prompt = library::prompt(&self.context(), prompt)?.fields;
        if !prompt.arguments.iter().any(|argument| argument.name == typed.name) {
            return Ok(Vec::new());
        }
        let mut values = template::choices(&prompt.content, &typed.name);
        values.extend(
            lock(&self.given)
                .0
                .iter()
                .filter(|(name, _)| *name == typed.name)
                .map(|(_, value)| value.clone()),
        );
        if matches!(typed.name.as_str(), "tag" | "tags") {
            values.extend(library::tags(&self.context(), &[])?.into_iter().map(|tag| tag.name));
        }
        Ok(starting_with(&typed.value, values))
    }

    pub fn complete_topic(&self, prompt: &str, typed: &ArgumentInfo) -> Result<Vec<String>> {
        recall::check_name(prompt)?;
        let tags = library::tags(&self.context(), ContextSubject::Content.types())?;
        let topics = tags.into_iter().map(|tag| tag.name).filter(|_| typed.name == recall::TOPIC);
        Ok(starting_with(&typed.value, topics.collect()))
    }
}

/// In any case, and each once.
fn starting_with(typed: &str, mut values: Vec<String>) -> Vec<String> {
    let (start, mut offered) = (folded(typed), HashSet::new());
    values.retain(|value| {
        !value.is_empty() && folded(value).starts_with(&start) && offered.insert(value.clone())
    });
    values
}
