use std::collections::BTreeMap;

/// How a client makes one name of a server's and a tool's.
#[derive(Debug, Clone, Copy)]
pub struct Spelling {
    pub opening: &'static str,
    pub separator: &'static str,
    /// Those of its own tools that would pass for a server's.
    pub built_in: &'static [&'static str],
    /// What it finally does to a name, given as it is and with only the characters that it likes.
    pub finish: fn(&str, String) -> String,
}

impl Spelling {
    /// `mcp__<server>__<tool>`.
    pub const PREFIXED: Self =
        Self { opening: "mcp__", separator: "__", built_in: &[], finish: |_, name| name };

    /// How the names of `server`'s tools start.
    pub fn prefix(&self, server: &str) -> String {
        [self.opening, &liked(server), self.separator].concat()
    }

    pub fn name(&self, server: &str, tool: &str) -> String {
        let name = [self.opening, server, self.separator, tool].concat();
        (self.finish)(&name, liked(&name))
    }
}

/// Clients write `_` for each character that they dislike.
fn liked(name: &str) -> String {
    let allowed = |unit| char::from_u32(u32::from(unit)).filter(|c| c.is_ascii_alphanumeric() || *c == '-');
    name.encode_utf16().map(|unit| allowed(unit).unwrap_or('_')).collect()
}

/// Takes a client's tool names apart.
///
/// A name may itself hold the separator, so the text alone does not say where the server ends or what it is really
/// called.
#[derive(Debug, Clone)]
pub struct ServerNames {
    spelling: Spelling,
    /// By how they start a tool's name.
    known: BTreeMap<String, String>,
}

impl ServerNames {
    pub fn new(spelling: Spelling) -> Self {
        Self { spelling, known: BTreeMap::new() }
    }

    /// Two servers that the client writes alike cannot be told apart, and go by that spelling.
    pub fn learn(&mut self, server: &str) {
        let known = self.known.entry(self.spelling.prefix(server)).or_insert_with(|| server.to_owned());
        if known != server {
            *known = liked(server);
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
        let Spelling { opening, separator, built_in, .. } = self.spelling;
        let likeliest =
            name.strip_prefix(opening)?.split_once(separator).filter(|_| !built_in.contains(&name))?;
        Some(self.find(name).unwrap_or(likeliest))
    }

    /// Whether the tool's server is unknown, and could have another name than [`Self::split`] gives it.
    pub fn is_in_doubt(&self, name: &str) -> bool {
        let is_unclear = |(server, tool): (&str, &str)| {
            server.contains('_') || tool.starts_with('_') || tool.contains(self.spelling.separator)
        };
        self.split(name).is_some_and(is_unclear) && self.find(name).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_servers_decide_where_a_name_splits() {
        let mut names = ServerNames::new(Spelling::PREFIXED);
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
