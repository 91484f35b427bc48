//! What a client may offer while the user fills in a prompt's argument or a resource's URI.

use std::collections::{HashSet, VecDeque};

use rmcp::model::ArgumentInfo;

use super::{Desk, recall, resources};
use crate::{
    ContentType, ContextSubject, Error, ItemState,
    template::{self, Values},
    text::words::folded,
};

const REMEMBERED: usize = 500;
const VALUE_BYTES: usize = 200;
const MOST_TAGS: u32 = 1000;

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

impl Desk {
    /// The values that the template tells apart, those given before, and for `tag` or `tags` the library's.
    pub fn complete_argument(&self, prompt: &str, typed: &ArgumentInfo) -> Result<Vec<String>, Error> {
        let prompt = self.library.prompt(prompt)?.fields;
        if !prompt.arguments.iter().any(|argument| argument.name == typed.name) {
            return Ok(Vec::new());
        }
        let mut values = template::choices(&prompt.content, &typed.name);
        values.extend(
            self.given.0.iter().filter(|(name, _)| *name == typed.name).map(|(_, value)| value.clone()),
        );
        if matches!(typed.name.as_str(), "tag" | "tags") {
            values.extend(
                self.library.tags(&[], ItemState::Active, MOST_TAGS)?.into_iter().map(|tag| tag.name),
            );
        }
        Ok(starting_with(&typed.value, values))
    }

    pub fn complete_topic(&self, prompt: &str, typed: &ArgumentInfo) -> Result<Vec<String>, Error> {
        recall::check_name(prompt)?;
        let tags = self.library.tags(ContextSubject::Content.types(), ItemState::Active, MOST_TAGS)?;
        let topics = tags.into_iter().map(|tag| tag.name).filter(|_| typed.name == recall::TOPIC);
        Ok(starting_with(&typed.value, topics.collect()))
    }

    /// The items whose id or name starts with what was typed, or whose title holds it.
    pub fn complete_uri(&self, kind: ContentType, typed: &str) -> Result<Vec<String>, Error> {
        let sql = "SELECT id, name FROM items WHERE state = 'active' AND kind = ?1
            AND (instr(iif(name = '', id, lower(name)), ?2) = 1 OR instr(label, ?2)) ORDER BY last_used_at DESC";
        Ok(scry_store::columns::all(&self.library.db, sql, (kind.to_string(), folded(typed)), |row| {
            Ok(resources::key(&row.get::<_, String>(0)?, &row.get::<_, String>(1)?).to_owned())
        })?)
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
