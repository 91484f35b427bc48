//! The writing tools that both servers have.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use scry_serve::{Answer, Failure};
use serde::Deserialize;

use super::{
    Desk,
    lookup::{Lines, with_lines},
};
use crate::{ContentType, Error, ItemDraft, LibraryItem, PromptArgument, template};

/// How many places of an ambiguous match an error lists.
const PLACES: usize = 10;

/// The fields that every type of item has. One that is left out, or empty, stays as it is.
#[derive(Deserialize, JsonSchema)]
pub struct Labels {
    /// One line.
    title: Option<String>,
    /// What it is about or for.
    description: Option<String>,
    /// The whole list. Prefer tags that are in use.
    tags: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Update {
    #[serde(flatten)]
    labels: Labels,
    /// Replaces all of the content.
    content: Option<String>,
    /// Fields to make empty. An empty value for a field changes nothing.
    clear: Option<Vec<Clearable>>,
    /// Moves it into the archive, or out.
    archived: Option<bool>,
    /// The `updated_at` that you read. If it has changed since, nothing is saved and you get the current version.
    expected_updated_at: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Clearable {
    Title,
    Description,
    Tags,
    Content,
}

#[derive(Deserialize, JsonSchema)]
pub struct Replacement {
    /// Text that occurs exactly once in the content.
    #[schemars(length(min = 1))]
    old_str: String,
    /// What takes its place.
    new_str: String,
}

pub fn set<T>(field: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *field = given;
    }
}

/// Sets a prompt's arguments once its template has been edited. One without a description keeps the one it had.
pub fn declare(draft: &mut ItemDraft, given: Option<Vec<PromptArgument>>) {
    let Some(mut given) = given else {
        // An empty list counts as none given, so a template without variables drops the arguments by itself.
        if !draft.arguments.is_empty() && template::check(&draft.content, &[]).is_ok() {
            draft.arguments.clear();
        }
        return;
    };
    for argument in &mut given {
        if argument.description.as_deref().is_none_or(|text| text.trim().is_empty()) {
            let before = draft.arguments.iter().find(|before| before.name == argument.name.trim());
            argument.description = before.and_then(|before| before.description.clone());
        }
    }
    draft.arguments = given;
}

impl Labels {
    fn onto(self, mut draft: ItemDraft) -> ItemDraft {
        set(&mut draft.title, self.title);
        set(&mut draft.description, self.description);
        set(&mut draft.tags, self.tags);
        draft
    }
}

impl Replacement {
    fn within(&self, content: &str) -> Result<String, Error> {
        // Matches may overlap: `aa` is in `aaa` twice.
        let step = self.old_str.chars().next().map_or(1, char::len_utf8);
        let next = |from: usize| content[from..].find(&self.old_str).map(|at| from + at);
        let places: Vec<_> = std::iter::successors(next(0), |at| next(at + step)).take(PLACES).collect();
        let problem = match places.as_slice() {
            [_] => return Ok(content.replacen(&self.old_str, &self.new_str, 1)),
            [] => "does not occur in the content. It must match exactly, white space too; read the content again".to_owned(),
            places => {
                let lines: Vec<_> = places.iter().map(|at| (content[..*at].matches('\n').count() + 1).to_string()).collect();
                format!("occurs more than once, on lines {}. Add some of the text around it", lines.join(", "))
            }
        };
        Err(Error::invalid("old_str", problem))
    }
}

impl Desk {
    pub fn create(&mut self, kind: ContentType, labels: Labels, draft: ItemDraft) -> Result<Answer, Failure> {
        let item = self.library.create(kind, labels.onto(draft))?;
        Answer::json(&self.hand_out(&item, None)?)
    }

    /// `own` sets the fields that only the item's type has.
    pub fn update(
        &mut self,
        id: &str,
        update: Update,
        own: impl FnOnce(&mut ItemDraft),
    ) -> Result<Answer, Failure> {
        let expected = update.expected_updated_at.map(|typed| typed.parse::<DateTime<Utc>>()).transpose();
        let expected = expected.map_err(|_| {
            Failure::new(
                "`expected_updated_at` must be the item's `updated_at`, such as 2026-01-31T09:30:00.123Z.",
            )
        })?;
        let based_on = expected.or(self.versions.get(id).copied());
        let saved = self.library.edit(id, |item| {
            if based_on.is_some_and(|version| version != item.head.updated_at) {
                return Err(Error::Stale(item.clone().into()));
            }
            let mut draft = item.fields.clone();
            for field in update.clear.iter().flatten() {
                match field {
                    Clearable::Title => draft.title.clear(),
                    Clearable::Description => draft.description.clear(),
                    Clearable::Tags => draft.tags.clear(),
                    Clearable::Content => draft.content.clear(),
                }
            }
            let mut draft = update.labels.onto(draft);
            set(&mut draft.content, update.content);
            own(&mut draft);
            Ok(draft)
        });
        let item = match (saved, update.archived) {
            (Err(Error::Stale(current)), _) => {
                let shown = self.hand_out(&current, Some(Lines::default()))?;
                let stale = Error::Stale(current);
                return Err(Failure::new(format_args!(
                    "Conflict: {stale}. Make your change to the current version:\n{shown}"
                )));
            }
            (Ok(saved), Some(archived)) => {
                let moved = self.library.set_archived(id, archived)?.head;
                LibraryItem { head: crate::ItemHead { updated_at: saved.head.updated_at, ..moved }, ..saved }
            }
            (saved, _) => saved?,
        };
        Answer::json(&self.hand_out(&item, None)?)
    }

    /// Needs no version: it leaves all else as it now is.
    pub fn replace(
        &mut self,
        id: &str,
        replacement: &Replacement,
        arguments: Option<Vec<PromptArgument>>,
    ) -> Result<Answer, Failure> {
        let mut was_known = false;
        let item = self.library.edit(id, |item| {
            was_known = self.versions.get(id) == Some(&item.head.updated_at);
            let mut draft =
                ItemDraft { content: replacement.within(&item.fields.content)?, ..item.fields.clone() };
            declare(&mut draft, arguments);
            Ok(draft)
        })?;
        // A client that has not seen another's edit still has not.
        Answer::json(&if was_known { self.hand_out(&item, None)? } else { with_lines(&item, None)? })
    }
}
