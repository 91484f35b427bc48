use std::collections::BTreeMap;

/// Takes apart the client's `mcp__<server>__<tool>`.
///
/// The client writes `_` for each character of a name that it dislikes, and a name may itself hold `__`,
/// so the text alone does not say where the server ends or what it is really called.
#[derive(Debug, Clone, Default)]
pub struct ServerNames {
    /// By how they start a tool's name.
    known: BTreeMap<String, String>,
}

impl ServerNames {
    /// How the names of `server`'s tools start.
    pub fn prefix(server: &str) -> String {
        let allowed =
            |unit| char::from_u32(u32::from(unit)).filter(|c| c.is_ascii_alphanumeric() || *c == '-');
        format!(
            "mcp__{}__",
            server.encode_utf16().map(|unit| allowed(unit).unwrap_or('_')).collect::<String>()
        )
    }

    /// Two servers that the client writes alike cannot be told apart, and go by that spelling.
    pub fn learn(&mut self, server: &str) {
        let prefix = Self::prefix(server);
        let spelling = prefix["mcp__".len()..prefix.len() - 2].to_owned();
        let known = self.known.entry(prefix).or_insert_with(|| server.to_owned());
        if known != server {
            *known = spelling;
        }
    }

    /// The server and tool of a known server's tool.
    pub fn find<'a>(&'a self, name: &'a str) -> Option<(&'a str, &'a str)> {
        // Of two prefixes of one name, the longer sorts later.
        self.known
            .iter()
            .rev()
            .find_map(|(prefix, server)| Some((server.as_str(), name.strip_prefix(prefix)?)))
    }

    /// As [`Self::find`], or else the likeliest reading. `None` for a built-in tool.
    pub fn split<'a>(&'a self, name: &'a str) -> Option<(&'a str, &'a str)> {
        self.find(name).or_else(|| name.strip_prefix("mcp__")?.split_once("__"))
    }

    /// Whether the tool's server is unknown, and could have another name than [`Self::split`] gives it.
    pub fn is_in_doubt(&self, name: &str) -> bool {
        let is_unclear = |(server, tool): (&str, &str)| {
            server.contains('_') || tool.starts_with('_') || tool.contains("__")
        };
        self.split(name).is_some_and(is_unclear) && self.find(name).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_servers_decide_where_a_name_splits() {
        let mut names = ServerNames::default();
        ["my.server", "a..b", "a", "dbl__under", "dup.x", "dup_x", "café"]
            .iter()
            .for_each(|server| names.learn(server));
        for (name, split) in [
            ("mcp__my_server__echo", Some(("my.server", "echo"))),
            ("mcp__a__b__echo", Some(("a..b", "echo"))),
            ("mcp__a__c__echo", Some(("a", "c__echo"))),
            ("mcp__dbl__under__echo", Some(("dbl__under", "echo"))),
            ("mcp__dup_x__echo", Some(("dup_x", "echo"))),
            ("mcp__caf___order", Some(("café", "order"))),
            ("mcp__other__get__thing", Some(("other", "get__thing"))),
            ("Read", None),
            ("my__tool", None),
        ] {
            assert_eq!(names.split(name), split, "{name}");
        }
    }
}
