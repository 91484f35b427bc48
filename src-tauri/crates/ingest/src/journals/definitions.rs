//! Keeping each version of a server's tools and instructions.

use rusqlite::{Connection, OptionalExtension, params};
use scry_checks::{Catalog, Inspector, Revision, ToolsPage, drift};
use scry_db::{
    OWN_NAME, Part,
    body::{Body, FRAME_TEXT},
    columns::Word,
};
use scry_wire::json::{Json, Object};
use serde::{Deserialize, Serialize};

/// A longer list of tools is not kept. No client could give it to a model.
const MAX_LIST_BYTES: usize = 16 << 20;

/// Row ids only, because this is saved with the checkpoint.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Versions {
    /// The frames of the list that is under way.
    pages: Vec<i64>,
    /// The version that the connection last listed.
    tools: Option<i64>,
}

/// The connection that saw a version, and when.
pub(super) struct Listing<'a> {
    pub db: &'a Connection,
    pub connection: i64,
    pub inspector: &'a Inspector,
    pub at: i64,
}

impl Versions {
    pub fn catalog(&self, db: &Connection) -> rusqlite::Result<Catalog> {
        let mut catalog = Catalog::default();
        let tools = body(db, "SELECT body FROM definitions WHERE id = ?", self.tools)?;
        if let Some(tools) = tools.as_deref().and_then(Json::parse) {
            catalog.extend(tools);
        }
        Ok(catalog)
    }

    pub fn add_page(&mut self, source: &Listing, page: ToolsPage, frame: i64) -> rusqlite::Result<()> {
        if page.first {
            self.pages.clear();
        }
        self.pages.push(frame);
        if page.last {
            let tools = join(source.db, &std::mem::take(&mut self.pages))?;
            let save = |tools: String| source.save(Part::Tools, drift::tools_digest(&tools), &tools);
            self.tools = tools.map(save).transpose()?;
        }
        Ok(())
    }
}

impl Listing<'_> {
    /// Having none is a version too, so that instructions which appear later are a change.
    pub fn save_instructions(&self, greeting: &str) -> rusqlite::Result<()> {
        let result = Object::parse(greeting).unwrap_or_default().object("result");
        let text = result.string("instructions").unwrap_or_default();
        self.save(Part::Instructions, drift::text_digest(&text), &text).map(drop)
    }

    /// A viewer's first version needs no accepting, nor does one that the user accepted for another viewer.
    fn save(&self, part: Part, digest: u64, text: &str) -> rusqlite::Result<i64> {
        let sql = "SELECT server, coalesce(project, ''), client FROM connections WHERE id = ?";
        let (server, project, client): (String, String, Option<String>) =
            self.db.prepare_cached(sql)?.query_row([self.connection], |row| row.try_into())?;
        let mut viewer = client.clone().unwrap_or_default();
        if viewer == OWN_NAME {
            // Scry connects in several ways, and a server may answer each differently.
            let revision = self.inspector.revision().map_or("", Revision::name);
            viewer += &format!(" {revision} {}", self.inspector.client_features());
        }
        let sql = "INSERT INTO definitions (server, project, viewer, part, digest, client, first_seen, last_seen, body, accepted)
                   SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8, total(viewer = ?3) = 0 OR total(reviewed AND digest = ?5) > 0
                   FROM definitions WHERE server = ?1 AND project = ?2 AND part = ?4
                   ON CONFLICT DO UPDATE SET first_seen = min(first_seen, ?7), last_seen = max(last_seen, ?7)
                   RETURNING id";
        let values = params![server, project, viewer, Word(part), digest as i64, client, self.at, Body(text)];
        self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0))
    }
}

/// The tools of some stored pages as one array. `None` if a page is gone, or they are too many.
fn join(db: &Connection, pages: &[i64]) -> rusqlite::Result<Option<String>> {
    let mut joined = String::new();
    for page in pages {
        let frame = body(db, &format!("SELECT {FRAME_TEXT} FROM frames WHERE id = ?"), Some(*page))?;
        let tools =
            frame.as_deref().and_then(Object::parse).and_then(|frame| frame.object("result").get("tools"));
        let Some(tools) = tools.filter(|tools| joined.len() + tools.text().len() <= MAX_LIST_BYTES) else {
            return Ok(None);
        };
        for tool in tools.items() {
            joined += if joined.is_empty() { "" } else { "," };
            joined += tool.text();
        }
    }
    Ok(Some(format!("[{joined}]")))
}

fn body(db: &Connection, sql: &str, id: Option<i64>) -> rusqlite::Result<Option<String>> {
    Ok(db.prepare_cached(sql)?.query_row([id], |row| row.get(0)).optional()?.map(|Body(text)| text))
}
