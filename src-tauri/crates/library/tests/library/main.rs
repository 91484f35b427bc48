//! The library over a real `library.db`.

mod context;
mod damage;
mod exports;
mod imports;
mod items;
#[cfg(unix)]
mod links;
mod listing;
mod prompts;
mod versions;

use scry_home::DataDir;
use scry_library::*;
use tempfile::TempDir;

struct Fixture {
    library: Library,
    dir: TempDir,
}

impl std::ops::Deref for Fixture {
    type Target = Library;

    fn deref(&self) -> &Library {
        &self.library
    }
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

/// A name that ends in `?` is optional.
fn arguments(names: &[&str]) -> Vec<PromptArgument> {
    let argument = |name: &&str| PromptArgument {
        name: name.trim_end_matches('?').to_owned(),
        description: None,
        required: !name.ends_with('?'),
    };
    names.iter().map(argument).collect()
}

fn draft(title: &str, content: &str, tags: &[&str]) -> ItemDraft {
    ItemDraft { title: title.into(), content: content.into(), tags: strings(tags), ..ItemDraft::default() }
}

/// Added, updated, unchanged and not imported.
fn tally(report: LibraryImport) -> [u32; 4] {
    [report.added, report.updated, report.unchanged, report.problems.len() as u32]
}

impl Fixture {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { library: Library::open(&DataDir::at(dir.path().join("data"))).unwrap(), dir }
    }

    fn note(&self, title: &str, content: &str, tags: &[&str]) -> LibraryItem {
        self.create(ContentType::Note, draft(title, content, tags)).unwrap()
    }

    fn bookmark(&self, url: &str, title: &str, tags: &[&str]) -> Result<LibraryItem, Error> {
        self.create(ContentType::Bookmark, ItemDraft { url: url.into(), ..draft(title, "", tags) })
    }

    fn add_prompt(&self, name: &str, content: &str, names: &[&str]) -> Result<LibraryItem, Error> {
        let fields = ItemDraft { name: name.into(), arguments: arguments(names), ..draft("", content, &[]) };
        self.create(ContentType::Prompt, fields)
    }

    fn add_filter(&self, name: &str, content_types: &[ContentType], groups: &[&[&str]]) -> SavedFilter {
        let draft = FilterDraft {
            name: name.into(),
            content_types: content_types.to_vec(),
            groups: groups.iter().map(|tags| strings(tags)).collect(),
            default_sort_by: SortBy::Title,
        };
        let Ok(FilterSave::Saved { filter }) = self.save_filter(None, draft) else {
            panic!("{name} was not saved")
        };
        filter
    }

    /// Writes a file beside the data directory.
    fn file(&self, path: &str, bytes: impl AsRef<[u8]>) -> std::path::PathBuf {
        let path = self.dir.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    fn import_from(&self, path: &str) -> LibraryImport {
        self.import(&self.dir.path().join(path)).unwrap()
    }

    /// Every item, oldest first within each state.
    fn everything(&self) -> Vec<LibraryItem> {
        let (sort_by, sort_order) = (Some(SortBy::CreatedAt), Some(SortOrder::Asc));
        let listed =
            [ItemState::Active, ItemState::Archived, ItemState::Trashed].into_iter().flat_map(|state| {
                self.list(&ItemQuery { state, sort_by, sort_order, limit: 1000, ..ItemQuery::default() })
                    .unwrap()
                    .items
            });
        listed.map(|item| self.get(&item.head.id).unwrap()).collect()
    }

    fn titled(&self, label: &str) -> LibraryItem {
        self.everything().into_iter().find(|item| item.fields.label() == label).expect(label)
    }

    fn rewrite(&self, label: &str, change: impl FnOnce(&mut ItemDraft)) {
        let LibraryItem { head, mut fields } = self.titled(label);
        change(&mut fields);
        self.update(&head.id, Some(head.updated_at), |it| *it = fields).unwrap();
    }

    fn labels(&self, query: ItemQuery) -> Vec<String> {
        let query = ItemQuery { limit: 100, sort_by: query.sort_by.or(Some(SortBy::Title)), ..query };
        self.list(&query).unwrap().items.into_iter().map(|item| item.label).collect()
    }

    fn search(&self, text: &str) -> Vec<String> {
        self.labels(ItemQuery { text: text.into(), ..ItemQuery::default() })
    }

    fn in_state(&self, state: ItemState) -> Vec<String> {
        self.labels(ItemQuery { state, ..ItemQuery::default() })
    }
}
