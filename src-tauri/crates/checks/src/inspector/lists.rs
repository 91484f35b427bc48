//! The four paged lists.

use std::collections::BTreeSet;

use scry_wire::json::{Json, Object};
use serde::{Deserialize, Serialize};

use super::{Inspector, Open, ToolsPage, hash, is_a, tools};
use crate::{finding::Notes, rules::*};

/// A list with more pages is taken to be endless.
pub const MAX_PAGES: usize = 200;
/// Tools past this many in one list are not reviewed.
const MAX_TOOLS: usize = 2000;

pub(super) struct List {
    method: &'static str,
    key: &'static str,
    /// The strings that each item must have.
    required: &'static [&'static str],
}

const LISTS: &[List] = &[
    List { method: "tools/list", key: "tools", required: &["name"] },
    List { method: "prompts/list", key: "prompts", required: &["name"] },
    List { method: "resources/list", key: "resources", required: &["name", "uri"] },
    List { method: "resources/templates/list", key: "resourceTemplates", required: &["name", "uriTemplate"] },
];

pub(super) fn kind(method: &str) -> Option<&'static List> {
    LISTS.iter().find(|list| list.method == method)
}

impl List {
    pub fn items<'a>(&self, result: &Object<'a>) -> Vec<Json<'a>> {
        result.get(self.key).map(Json::items).unwrap_or_default()
    }

    fn check(&self, result: &Object, items: &[Object], notes: &mut Notes) {
        let Self { method, key, required } = self;
        if !is_a(result.get(key), "array") {
            notes.add(&LIST_INVALID, format!("The result of `{method}` has no array `{key}`"));
        }
        let arguments = items.iter().filter(|_| *key == "prompts").filter_map(|item| item.get("arguments"));
        if arguments.flat_map(Json::objects).any(|argument| !argument.has("name")) {
            notes.add(&LIST_INVALID, "An argument of a prompt has no `name`");
        }
        for field in required.iter().filter(|field| items.iter().any(|item| !is_a(item.get(field), "string")))
        {
            notes.add(&LIST_INVALID, format!("An item of `{method}` has no `{field}`"));
        }
    }
}

/// A list that has more pages to come, as hashes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Listing {
    cursors: Vec<u64>,
    names: BTreeSet<u64>,
    #[serde(default)]
    cache_scope: Option<u64>,
}

impl Inspector {
    pub(super) fn page(
        &mut self,
        list: &List,
        open: &Open,
        result: &Object,
        notes: &mut Notes,
    ) -> Option<ToolsPage> {
        let method = list.method;
        let items: Vec<_> = list.items(result).into_iter().map(Json::object).collect();
        list.check(result, &items, notes);
        let first = open.cursor.is_none();
        let earlier =
            self.listings.remove(method).filter(|so_far| so_far.cursors.last() == open.cursor.as_ref());
        let unbroken = first || earlier.is_some();
        let mut listing = earlier.unwrap_or_default();
        let is_tools = list.key == "tools" && is_a(result.get("tools"), "array");
        let next = result.string("nextCursor").map(|cursor| hash(&cursor));
        // A page that has come round again does not list its tools twice.
        let is_known =
            |tool: &Object| tool.string("name").is_some_and(|name| listing.names.contains(&hash(&name)));
        let is_repeat =
            next.is_some_and(|next| listing.cursors.contains(&next)) && items.iter().all(is_known);
        if is_tools && !is_repeat {
            for tool in items.iter().take(MAX_TOOLS - listing.names.len()) {
                tools::definition(tool, &mut listing.names, notes);
            }
        }
        let scope = result.string("cacheScope").map(|scope| hash(&scope));
        if std::mem::replace(&mut listing.cache_scope, scope)
            .zip(scope)
            .is_some_and(|(before, now)| before != now)
        {
            notes.add(&CACHE_HINTS_MISSING, format!("The pages of `{method}` differ in `cacheScope`"));
        }
        // The only page was given again, so it is the whole list.
        let is_whole = is_repeat && listing.cursors.len() == 1 && listing.names.len() == items.len();
        match next {
            Some(next) if listing.cursors.contains(&next) => {
                notes.add(&PAGINATION_LOOP, format!("`{method}` gave a cursor that it had given before"));
            }
            Some(_) if listing.cursors.len() + 1 >= MAX_PAGES => {
                notes.add(&PAGINATION_ENDLESS, format!("`{method}` had not ended after {MAX_PAGES} pages"));
            }
            Some(next) if unbroken => {
                listing.cursors.push(next);
                self.listings.insert(method.to_owned(), listing);
            }
            _ => {}
        }
        let page = (is_tools && unbroken)
            .then_some(ToolsPage { first: first || is_whole, last: next.is_none() || is_whole })?;
        self.knows_tools = page.last;
        Some(page)
    }
}
