use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use scry_wire::json::Json;

use crate::schema::{Mismatch, Validator};

/// Validation takes microseconds. A schema is given up once its slow ones have used up its patience.
const SLOW: Duration = Duration::from_millis(5);
const PATIENCE: Duration = Duration::from_secs(2);

/// A server's current tools, whose schemas are compiled when a call first needs them.
#[derive(Default)]
pub struct Catalog {
    tools: HashMap<String, Tool>,
}

struct Tool {
    input: Schema,
    output: Schema,
}

enum Schema {
    Absent,
    Text(String),
    /// With the time that its slow validations took.
    Compiled(Box<Validator>, Duration),
    /// Broken, too costly, or changed by redaction.
    Unusable,
}

impl Catalog {
    /// Adds an array of tool definitions.
    pub fn extend(&mut self, tools: Json) {
        for tool in tools.items().into_iter().map(Json::object) {
            let Some(name) = tool.string("name") else { continue };
            let schema =
                |key| tool.get(key).map_or(Schema::Absent, |json| Schema::Text(json.text().to_owned()));
            self.tools
                .entry(name.into_owned())
                // Nothing says which of two tools with one name a call reaches.
                .and_modify(|twin| *twin = Tool { input: Schema::Absent, output: Schema::Absent })
                .or_insert_with(|| Tool { input: schema("inputSchema"), output: schema("outputSchema") });
        }
    }

    pub fn has(&self, tool: &str) -> bool {
        self.tools.contains_key(tool)
    }

    pub(crate) fn has_output_schema(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|tool| !matches!(tool.output, Schema::Absent))
    }

    pub(crate) fn input_mismatch(&mut self, tool: &str, arguments: &str) -> Option<Mismatch> {
        self.tools.get_mut(tool)?.input.mismatch(arguments)
    }

    pub(crate) fn output_mismatch(&mut self, tool: &str, content: &str) -> Option<Mismatch> {
        self.tools.get_mut(tool)?.output.mismatch(content)
    }
}

impl Schema {
    fn mismatch(&mut self, instance: &str) -> Option<Mismatch> {
        if let Self::Text(text) = self {
            *self = Validator::compile(text)
                .map_or(Self::Unusable, |compiled| Self::Compiled(compiled.into(), Duration::ZERO));
        }
        let Self::Compiled(validator, spent) = self else { return None };
        let started = Instant::now();
        let mismatch = validator.mismatch(instance);
        *spent += Some(started.elapsed()).filter(|took| *took > SLOW).unwrap_or_default();
        if *spent > PATIENCE {
            *self = Self::Unusable;
        }
        mismatch
    }
}
