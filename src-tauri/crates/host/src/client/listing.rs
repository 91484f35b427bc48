//! A server's tools, resources, templates and prompts, a page at a time.

use std::collections::HashSet;

use scry_wire::json::{Json, Object};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Request, Session};
use crate::Error;

const MAX_PAGES: usize = 1000;
const MAX_LIST_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Tool,
    Resource,
    Template,
    Prompt,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    /// What a request names it by: a name, a URI or a URI template.
    pub id: String,
    pub title: Option<String>,
    pub description: Option<String>,
    /// Whether the server says that calling it changes nothing.
    pub read_only: bool,
    /// Whether it can only be called as a task.
    pub needs_task: bool,
    /// All that the server said, as JSON text.
    pub definition: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ItemPage {
    pub items: Vec<Item>,
    pub next: Option<String>,
}

impl ItemKind {
    pub(super) const ALL: [Self; 4] = [Self::Tool, Self::Resource, Self::Template, Self::Prompt];

    /// The method that lists it, the member that holds the list, and the member that names an item.
    fn listing(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Tool => ("tools/list", "tools", "name"),
            Self::Resource => ("resources/list", "resources", "uri"),
            Self::Template => ("resources/templates/list", "resourceTemplates", "uriTemplate"),
            Self::Prompt => ("prompts/list", "prompts", "name"),
        }
    }

    pub(super) fn capability(self) -> &'static str {
        self.listing().0.split('/').next().unwrap_or_default()
    }
}

impl Item {
    fn read(kind: ItemKind, json: Json) -> Option<Self> {
        let fields = json.object();
        let text = |key| fields.string(key).map(String::from);
        let id = text(kind.listing().2)?;
        Some(Self {
            title: text("title").or_else(|| text("name")).filter(|title| *title != id),
            id,
            description: text("description"),
            read_only: kind != ItemKind::Tool || fields.object("annotations").is_true("readOnlyHint"),
            needs_task: fields
                .object("execution")
                .string("taskSupport")
                .is_some_and(|word| word == "required"),
            definition: json.text().into(),
        })
    }
}

impl Session {
    pub async fn page(&self, kind: ItemKind, cursor: Option<String>) -> Result<ItemPage, Error> {
        let (method, member, _) = kind.listing();
        let params = cursor.map_or(json!({}), |cursor| json!({ "cursor": cursor }));
        let reply = self.request(Request::new(method, params)).await;
        let result = reply.outcome(None).result.unwrap_or_default();
        let page = Object::parse(&result).unwrap_or_default();
        let Some(items) = page.get(member) else {
            let failed = reply.outcome(Some(&self.redactor));
            let reason =
                failed.error.or(failed.message).unwrap_or_else(|| format!("its result has no `{member}`"));
            return Err(Error::Listing { method, reason });
        };
        Ok(ItemPage {
            items: items.items().into_iter().filter_map(|item| Item::read(kind, item)).collect(),
            next: page.string("nextCursor").map(String::from),
        })
    }

    pub async fn list(&self, kind: ItemKind) -> Result<Vec<Item>, Error> {
        let (mut items, mut cursor, mut seen, mut bytes) = (Vec::new(), None, HashSet::new(), 0);
        loop {
            let page = self.page(kind, cursor).await?;
            bytes += page.items.iter().map(|item| item.definition.len()).sum::<usize>();
            items.extend(page.items);
            let Some(next) = page.next else { return Ok(items) };
            bytes += next.len();
            if !seen.insert(next.clone()) || seen.len() >= MAX_PAGES || bytes > MAX_LIST_BYTES {
                let reason = "its pages never end. The last page must have no `nextCursor`".into();
                return Err(Error::Listing { method: kind.listing().0, reason });
            }
            cursor = Some(next);
        }
    }
}
