//! Where a paged list ends. No I/O.
//!
//! The specification lets a cursor be empty, but many servers end their last page with an empty one. So it is
//! followed, and what comes back says which was meant.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Item;

const MAX_PAGES: u32 = 1000;
const ENDLESS: &str = "its pages never end. The last page must have no `nextCursor`";

/// The place of a list's next page, with what the pages before it held.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, specta::Type)]
pub struct Paging {
    /// Absent for the first page.
    pub(super) cursor: Option<String>,
    pages: u32,
    cursors: BTreeSet<String>,
    ids: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, specta::Type)]
pub struct ItemPage {
    /// Without those of earlier pages.
    pub items: Vec<Item>,
    pub next: Option<Paging>,
}

impl Paging {
    /// Whether the server may have meant the page before to be its last.
    pub(super) fn may_be_past_the_end(&self) -> bool {
        self.cursor.as_deref() == Some("")
    }

    pub(crate) fn params(&self) -> Value {
        self.cursor.as_ref().map_or(json!({}), |cursor| json!({ "cursor": cursor }))
    }

    /// Takes the page that was asked for, drops those of its `items` that earlier ones had, and gives the next place.
    /// The error says why the list cannot be finished.
    pub(crate) fn advance<T>(
        mut self,
        items: &mut Vec<T>,
        key: impl Fn(&T) -> String,
        next: Option<String>,
    ) -> Result<Option<Self>, &'static str> {
        items.retain(|item| !self.ids.contains(&key(item)));
        let Some(next) = next else { return Ok(None) };
        // A server that keeps its own place may give the same cursor each time, with new items.
        let is_circle = !self.cursors.insert(next.clone()) && items.is_empty();
        if is_circle && self.may_be_past_the_end() {
            return Ok(None);
        }
        self.pages += 1;
        if is_circle || self.pages >= MAX_PAGES {
            return Err(ENDLESS);
        }
        self.ids.extend(items.iter().map(key));
        Ok(Some(Self { cursor: Some(next), ..self }))
    }

    pub(super) fn turn(self, mut items: Vec<Item>, next: Option<String>) -> Result<ItemPage, &'static str> {
        // A tool's twin that may write is no repeat, or it would run unasked as the one that only reads.
        let next = self.advance(&mut items, |item| format!("{} {}", item.read_only, item.id), next)?;
        Ok(ItemPage { items, next })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each page is its items' names, a letter each, and its `nextCursor`. All of them must be asked for.
    /// A capital is the read-only item of that name.
    fn listed(pages: &[(&str, Option<&str>)]) -> Result<String, &'static str> {
        let item = |id: char| Item {
            id: id.to_ascii_lowercase().into(),
            title: None,
            description: None,
            read_only: id.is_ascii_uppercase(),
            needs_task: false,
            definition: String::new(),
        };
        let (mut all, mut at) = (String::new(), Some(Paging::default()));
        for (names, next) in pages {
            let page = at.unwrap().turn(names.chars().map(item).collect(), next.map(Into::into))?;
            all.extend(page.items.into_iter().map(|item| item.id));
            at = page.next;
        }
        assert_eq!(at, None);
        Ok(all)
    }

    #[test]
    fn an_empty_cursor_is_followed_and_ends_the_list_if_it_brings_nothing_new() {
        assert_eq!(listed(&[("a", Some("")), ("b", None)]).unwrap(), "ab");
        assert_eq!(listed(&[("a", Some("")), ("a", Some(""))]).unwrap(), "a");
        assert_eq!(listed(&[("a", Some("2")), ("b", Some("")), ("a", Some("2"))]).unwrap(), "ab");
    }

    #[test]
    fn a_repeated_cursor_is_followed_only_while_it_brings_new_items() {
        assert_eq!(listed(&[("a", Some("on")), ("b", Some("on")), ("c", None)]).unwrap(), "abc");
        assert_eq!(listed(&[("a", Some("on")), ("a", Some("on"))]), Err(ENDLESS));
    }

    #[test]
    fn a_twin_that_may_write_is_kept_on_a_later_page() {
        assert_eq!(listed(&[("A", Some("2")), ("a", None)]).unwrap(), "aa");
        assert_eq!(listed(&[("A", Some("2")), ("A", None)]).unwrap(), "a");
    }

    #[test]
    fn an_empty_page_does_not_end_a_list() {
        assert_eq!(listed(&[("", Some("2")), ("a", None)]).unwrap(), "a");
    }
}
