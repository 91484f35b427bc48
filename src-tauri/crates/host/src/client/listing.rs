//! A server's tools, resources, templates and prompts, a page at a time.

use scry_wire::{
    Status,
    json::{Json, Object},
};
use serde::{Deserialize, Serialize};

use super::{ItemPage, Paging, Request, Session};
use crate::Error;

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

impl ItemKind {
    pub(super) const ALL: [Self; 4] = [Self::Tool, Self::Resource, Self::Template, Self::Prompt];

    /// The method that lists it, the member that holds the list, and the member that names an item.
    pub(crate) fn listing(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Tool => ("tools/list", "tools", "name"),
            Self::Resource => ("resources/list", "resources", "uri"),
            Self::Template => ("resources/templates/list", "resourceTemplates", "uriTemplate"),
            Self::Prompt => ("prompts/list", "prompts", "name"),
        }
    }

    pub(crate) fn capability(self) -> &'static str {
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
    pub async fn page(&self, kind: ItemKind, at: Paging) -> Result<ItemPage, Error> {
        let (method, member, _) = kind.listing();
        let reply = self.request(Request::new(method, at.params())).await;
        let outcome = reply.outcome(None);
        if at.may_be_past_the_end() && outcome.status == Status::RpcError {
            return Ok(ItemPage::default());
        }
        let result = outcome.result.unwrap_or_default();
        let page = Object::parse(&result).unwrap_or_default();
        let Some(items) = page.get(member) else {
            let failed = reply.outcome(Some(&self.redactor));
            let reason =
                failed.error.or(failed.message).unwrap_or_else(|| format!("its result has no `{member}`"));
            return Err(Error::Listing { method, reason });
        };
        let items = items.items().into_iter().filter_map(|item| Item::read(kind, item)).collect();
        at.turn(items, page.string("nextCursor").map(String::from))
            .map_err(|reason| Error::Listing { method, reason: reason.into() })
    }

    pub async fn list(&self, kind: ItemKind) -> Result<Vec<Item>, Error> {
        let (items, failure) = self.list_as_far_as_possible(kind).await;
        failure.map_or(Ok(items), Err)
    }

    /// With the reason why the list was cut, if it was.
    pub async fn list_as_far_as_possible(&self, kind: ItemKind) -> (Vec<Item>, Option<Error>) {
        let (mut items, mut next, mut bytes) = (Vec::new(), Some(Paging::default()), 0);
        while let Some(at) = next {
            bytes += at.cursor.as_ref().map_or(0, String::len);
            if bytes > MAX_LIST_BYTES {
                let reason = format!("its pages had not ended after {} MiB", MAX_LIST_BYTES >> 20);
                return (items, Some(Error::Listing { method: kind.listing().0, reason }));
            }
            let page = match self.page(kind, at).await {
                Ok(page) => page,
                Err(error) => return (items, Some(error)),
            };
            bytes += page.items.iter().map(|item| item.definition.len()).sum::<usize>();
            items.extend(page.items);
            next = page.next;
        }
        (items, None)
    }
}
