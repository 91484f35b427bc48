use std::collections::HashMap;

use scry_wire::json::{Json, Object};

/// How much of an offending frame a report holds.
const EXCERPT_BYTES: usize = 4000;

/// What is shown of one redacted frame. It is made once, because a frame may have hundreds of findings.
pub struct Excerpts {
    start: String,
    pub(super) is_cut: bool,
    /// The start of a long list of tools says nothing about one that is further down.
    tools: HashMap<String, String>,
}

impl Excerpts {
    pub fn of(frame: &str) -> Self {
        let is_cut = frame.len() > EXCERPT_BYTES;
        let listed = is_cut.then(|| Object::parse(frame)?.object("result").get("tools")).flatten();
        let named = |tool: Json| Some((tool.object().string("name")?.into_owned(), start(tool.text())));
        let tools = listed.map(Json::items).unwrap_or_default().into_iter().filter_map(named).collect();
        Self { start: start(frame), is_cut, tools }
    }

    /// A finding about a tool quotes its name first.
    pub(super) fn for_message(&self, message: &str) -> &str {
        message.split('`').nth(1).and_then(|name| self.tools.get(name)).unwrap_or(&self.start)
    }
}

fn start(text: &str) -> String {
    text[..text.floor_char_boundary(EXCERPT_BYTES)].to_owned()
}
