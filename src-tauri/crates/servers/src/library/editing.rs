//! The writing tools that both servers have.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use scry_api::library::{
    self, ContentType, ItemAction, ItemDraft, ItemHead, ItemSave, LibraryError, PromptArgument, template,
};
use scry_serve::{Answer, Failure};
use serde::Deserialize;

use super::{
    LibraryServer, lock,
    lookup::{Lines, with_lines},
};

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

pub fn set<T: Clone>(field: &mut T, given: &Option<T>) {
    if let Some(given) = given {
        field.clone_from(given);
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
    fn apply(&self, draft: &mut ItemDraft) {
        set(&mut draft.title, &self.title);
        set(&mut draft.description, &self.description);
        set(&mut draft.tags, &self.tags);
    }
}

impl Replacement {
    fn within(&self, content: &str) -> Result<String, LibraryError> {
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
        Err(LibraryError::invalid("old_str", problem))
    }
}

impl LibraryServer {
    pub fn create(&self, kind: ContentType, labels: Labels, mut draft: ItemDraft) -> Result<Answer, Failure> {
        labels.apply(&mut draft);
        let item = library::create(&self.context(), kind, draft)?;
        Answer::json(&self.hand_out(&item, None)?)
    }

    /// `own` sets the fields that only the item's type has.
    pub fn update(&self, id: &str, update: Update, own: impl Fn(&mut ItemDraft)) -> Result<Answer, Failure> {
        let expected = update.expected_updated_at.map(|typed| typed.parse::<DateTime<Utc>>()).transpose();
        let expected = expected.map_err(|_| {
            Failure::new(
                "`expected_updated_at` must be the item's `updated_at`, such as 2026-01-31T09:30:00.123Z.",
            )
        })?;
        let (context, based_on) = (self.context(), expected.or(lock(&self.versions).get(id).copied()));
        let saved = library::update(&context, id, based_on, |draft| {
            for field in update.clear.iter().flatten() {
                match field {
                    Clearable::Title => draft.title.clear(),
                    Clearable::Description => draft.description.clear(),
                    Clearable::Tags => draft.tags.clear(),
                    Clearable::Content => draft.content.clear(),
                }
            }
            update.labels.apply(draft);
            set(&mut draft.content, &update.content);
            own(draft);
        });
        let mut item = match saved? {
            ItemSave::Saved { item } => item,
            ItemSave::Stale { current, .. } => {
                let shown = self.hand_out(&current, Some(Lines::default()))?;
                let stale = LibraryError::Stale(current.into());
                return Err(Failure::new(format_args!(
                    "Conflict: {stale}. Make your change to the current version:\n{shown}"
                )));
            }
        };
        if let Some(archived) = update.archived {
            library::act(&context, id, if archived { ItemAction::Archive } else { ItemAction::Unarchive })?;
            item.head = ItemHead { updated_at: item.head.updated_at, ..library::item(&context, id)?.head };
        }
        Answer::json(&self.hand_out(&item, None)?)
    }

    /// Needs no version: it leaves all else as it now is.
    pub fn replace(
        &self,
        id: &str,
        replacement: &Replacement,
        arguments: Option<Vec<PromptArgument>>,
    ) -> Result<Answer, Failure> {
        let mut was_known = false;
        let item = library::edit(&self.context(), id, |item| {
            was_known = lock(&self.versions).get(id) == Some(&item.head.updated_at);
            let mut draft =
                ItemDraft { content: replacement.within(&item.fields.content)?, ..item.fields.clone() };
            declare(&mut draft, arguments);
            Ok(draft)
        })?;
        // A client that has not seen another's edit still has not.
        Answer::json(&if was_known { self.hand_out(&item, None)? } else { with_lines(&item, None)? })
    }
}

#[cfg(test)]
mod tests {
    use scry_api::contexts::ContextSubject;
    use serde_json::{Value, from_value, json};

    use super::*;

    #[test]
    fn a_passage_is_replaced_only_where_it_is_the_only_one() {
        let within =
            |content, old: &str| Replacement { old_str: old.into(), new_str: "x".into() }.within(content);
        assert_eq!(within("é\nb", "é").unwrap(), "x\nb");
        for (content, old, problem) in
            [("a", "b", "does not occur"), ("aaa", "aa", "lines 1, 1"), ("é\né", "é", "lines 1, 2")]
        {
            assert!(within(content, old).unwrap_err().to_string().contains(problem), "{content}");
        }
    }

    #[test]
    fn an_update_without_a_version_is_based_on_the_one_last_handed_out() {
        let dir = tempfile::tempdir().unwrap();
        let (data, (versions, given)) = (scry_home::DataDir::at(dir.path()), Default::default());
        let server = LibraryServer { subject: ContextSubject::Content, data, versions, given };
        let labels = from_value(json!({ "title": "Plan" })).unwrap();
        let created = server
            .create(ContentType::Note, labels, ItemDraft::default())
            .unwrap()
            .0
            .structured_content
            .unwrap();
        let id = created["id"].as_str().unwrap();
        let update = |given: Value| server.update(id, from_value(given).unwrap(), |_| {});

        library::update(&server.context(), id, None, |draft| draft.content = "the user's".into()).unwrap();
        let refusal = update(json!({ "content": "the agent's" })).unwrap_err().message;
        assert!(refusal.starts_with("Conflict: ") && refusal.contains("the user's"), "{refusal}");
        let saved =
            update(json!({ "content": "both", "archived": true })).unwrap().0.structured_content.unwrap();
        assert_eq!(saved["state"], "archived");
    }
}
