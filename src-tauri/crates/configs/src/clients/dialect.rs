//! How each client spells an entry.

use scry_home::Os;

#[derive(Debug)]
pub struct Dialect {
    /// The keys of a YAML entry that differ from the standard ones: its own, then the standard.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Whether `command` is a list that holds the arguments too.
    pub command_list: bool,
    pub env: &'static str,
    pub type_key: &'static str,
    /// Whether an entry has to state its type.
    pub typed: bool,
    pub stdio_type: &'static str,
    /// The type's value for `http`, `sse` and `ws`.
    pub remote_types: [&'static str; 3],
    /// The transport of a remote entry when neither its type nor its URL tells.
    pub untyped: &'static str,
    pub url: &'static str,
    /// A key for the URL that implies Streamable HTTP.
    pub http_url: Option<&'static str>,
    pub headers: &'static str,
    pub oauth: OAuthKeys,
    pub by_variable: Option<VariableKeys>,
    /// Whether `auth` may hold `{"type": "bearer", "token": …}`.
    pub bearer_auth: bool,
    /// Whether the client keeps an OAuth client's secret in its keychain rather than in the entry.
    pub keeps_client_secret: bool,
    pub placeholders: Placeholders,
    /// Whether `${…}` in a command's words and variables is only text to the client.
    pub is_literal: bool,
    /// Whether a word that starts with `~` starts with the home folder.
    pub expands_home: bool,
    /// For a file that defines one server, the key at its top that holds the name.
    pub named_by: Option<&'static str>,
    /// Whether the table also holds settings for servers that come with the client or an extension.
    pub has_builtins: bool,
    /// The keys that lead from the file's top to a list of servers that are turned off.
    pub excluded: &'static [&'static str],
}

#[derive(Debug)]
pub struct OAuthKeys {
    pub object: &'static str,
    pub client_id: &'static str,
    pub client_secret: &'static str,
    pub callback_port: &'static str,
    /// From the entry, as not every client has them inside the object.
    pub scopes: &'static [&'static str],
    /// Whether the scopes are one string, with spaces between them.
    pub joins_scopes: bool,
}

/// For a client that expands nothing, and takes the names of variables instead.
#[derive(Debug)]
pub struct VariableKeys {
    pub headers: &'static str,
    pub bearer: &'static str,
    /// The variables that a stdio server inherits.
    pub forwarded: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placeholders {
    /// `${NAME}`
    Braced,
    /// `${env:NAME}`
    Prefixed,
    /// `$NAME`, `${NAME}` and `%NAME%`
    Shell,
    /// `{env:NAME}`
    Bare,
    /// `${{ secrets.NAME }}`
    Doubled,
}

const OAUTH: OAuthKeys = OAuthKeys {
    object: "oauth",
    client_id: "clientId",
    client_secret: "clientSecret",
    callback_port: "callbackPort",
    scopes: &["oauth", "scopes"],
    joins_scopes: false,
};

const SNAKE_OAUTH: OAuthKeys = OAuthKeys {
    client_id: "client_id",
    client_secret: "client_secret",
    callback_port: "callback_port",
    ..OAUTH
};

pub const STANDARD: Dialect = Dialect {
    aliases: &[],
    command_list: false,
    env: "env",
    type_key: "type",
    typed: false,
    stdio_type: "stdio",
    remote_types: ["http", "sse", "ws"],
    untyped: "http",
    url: "url",
    http_url: None,
    headers: "headers",
    oauth: OAUTH,
    by_variable: None,
    bearer_auth: false,
    keeps_client_secret: false,
    placeholders: Placeholders::Braced,
    is_literal: false,
    expands_home: false,
    named_by: None,
    has_builtins: false,
    excluded: &[],
};

pub const CLAUDE_CODE: Dialect = Dialect {
    typed: true,
    keeps_client_secret: true,
    oauth: OAuthKeys { joins_scopes: true, ..OAUTH },
    ..STANDARD
};

pub const CURSOR: Dialect = Dialect {
    oauth: OAuthKeys {
        object: "auth",
        client_id: "CLIENT_ID",
        client_secret: "CLIENT_SECRET",
        scopes: &["auth", "scopes"],
        ..OAUTH
    },
    placeholders: Placeholders::Prefixed,
    expands_home: true,
    ..STANDARD
};

pub const VS_CODE: Dialect = Dialect {
    typed: true,
    keeps_client_secret: true,
    expands_home: true,
    placeholders: Placeholders::Prefixed,
    ..STANDARD
};

pub const WINDSURF: Dialect = Dialect { url: "serverUrl", placeholders: Placeholders::Prefixed, ..STANDARD };

pub const ZED: Dialect = Dialect {
    oauth: SNAKE_OAUTH,
    keeps_client_secret: true,
    is_literal: true,
    has_builtins: true,
    ..STANDARD
};

pub const CODEX: Dialect = Dialect {
    headers: "http_headers",
    is_literal: true,
    oauth: OAuthKeys { scopes: &["scopes"], ..SNAKE_OAUTH },
    by_variable: Some(VariableKeys {
        headers: "env_http_headers",
        bearer: "bearer_token_env_var",
        forwarded: "env_vars",
    }),
    ..STANDARD
};

pub const GEMINI: Dialect = Dialect {
    http_url: Some("httpUrl"),
    placeholders: Placeholders::Shell,
    excluded: &["mcp", "excluded"],
    ..STANDARD
};

/// In an agent's front matter, where keys are in snake case.
pub const GEMINI_AGENT: Dialect = Dialect { aliases: &[("http_url", "httpUrl")], excluded: &[], ..GEMINI };

pub const CLINE: Dialect = Dialect {
    remote_types: ["streamableHttp", "sse", "ws"],
    untyped: "sse",
    placeholders: Placeholders::Prefixed,
    ..STANDARD
};

pub const OPENCODE: Dialect = Dialect {
    command_list: true,
    env: "environment",
    typed: true,
    stdio_type: "local",
    remote_types: ["remote"; 3],
    oauth: OAuthKeys { scopes: &["oauth", "scope"], joins_scopes: true, ..OAUTH },
    placeholders: Placeholders::Bare,
    has_builtins: true,
    ..STANDARD
};

pub const GOOSE: Dialect = Dialect {
    aliases: &[("cmd", "command"), ("envs", "env"), ("uri", "url")],
    remote_types: ["streamable_http", "sse", "ws"],
    has_builtins: true,
    ..STANDARD
};

pub const CONTINUE: Dialect = Dialect {
    remote_types: ["streamable-http", "sse", "ws"],
    placeholders: Placeholders::Doubled,
    ..STANDARD
};

/// `servers` with `endpoint` and `transport`.
pub const ENDPOINTS: Dialect = Dialect {
    type_key: "transport",
    remote_types: ["http", "sse", "websocket"],
    url: "endpoint",
    bearer_auth: true,
    ..STANDARD
};

/// The top of a plugin's `.mcp.json`, which may also hold other things than entries.
pub const LOOSE: Dialect = Dialect { has_builtins: true, ..CLAUDE_CODE };

/// The `server` of a Claude Desktop extension's manifest, whose `mcp_config` is the entry.
pub const MANIFEST: Dialect = Dialect { named_by: Some("name"), has_builtins: true, ..STANDARD };

impl Placeholders {
    /// How the client refers to a variable of its environment.
    pub fn of(self, variable: &str) -> String {
        match self {
            Self::Braced | Self::Shell => format!("${{{variable}}}"),
            Self::Prefixed => format!("${{env:{variable}}}"),
            Self::Bare => format!("{{env:{variable}}}"),
            Self::Doubled => format!("${{{{ secrets.{variable} }}}}"),
        }
    }

    /// `text` with each variable spelled `${NAME}`. Other spellings that start with `${` stay.
    pub fn standardize(self, text: &str) -> String {
        let text = if self == Self::Bare { text.replace("{file:", "${file:") } else { text.into() };
        let (mut standard, mut rest) = (String::new(), text.as_str());
        while let Some(first) = rest.chars().next() {
            match self.variable_at(Os::CURRENT, rest).filter(|_| !standard.ends_with('$')) {
                Some((name, after)) => {
                    standard += &Self::Braced.of(name);
                    rest = after;
                }
                None => {
                    standard.push(first);
                    rest = &rest[first.len_utf8()..];
                }
            }
        }
        standard
    }

    /// The name of the variable that `text` starts with, and what follows it.
    fn variable_at(self, os: Os, text: &str) -> Option<(&str, &str)> {
        let spellings: &[(&str, &str)] = match self {
            Self::Braced => &[],
            Self::Prefixed => &[("${env:", "}")],
            // Elsewhere, `%C3%A9` in a URL is far likelier than a variable.
            Self::Shell if os == Os::Windows => &[("$", ""), ("%", "%")],
            Self::Shell => &[("$", "")],
            Self::Bare => &[("{env:", "}")],
            Self::Doubled => &[("${{ secrets.", " }}"), ("${{secrets.", "}}")],
        };
        spellings.iter().find_map(|(open, close)| {
            let inside = text.strip_prefix(open)?;
            let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inside.len());
            let is_name = inside[..end].starts_with(|c: char| !c.is_ascii_digit());
            Some((&inside[..end], inside[end..].strip_prefix(close)?)).filter(|_| is_name)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{
        Os,
        Placeholders::{self, *},
    };

    #[test]
    fn each_clients_variables_become_standard_ones() {
        let cases: [(Placeholders, &str, &str); 5] = [
            (Braced, "$A ${B:-c}", "$A ${B:-c}"),
            (Prefixed, "Bearer ${env:A} ${input:key}", "Bearer ${A} ${input:key}"),
            (Shell, "$A_1/é ${B:-c} $1 $", "${A_1}/é ${B:-c} $1 $"),
            (Bare, "{env:A}{env:B} {file:x} {env:", "${A}${B} ${file:x} {env:"),
            (Doubled, "${{ secrets.A }}", "${A}"),
        ];
        for (style, text, expected) in cases {
            assert_eq!(style.standardize(text), expected);
            assert_eq!(style.standardize(&style.of("KEY")), "${KEY}");
        }
    }

    #[test]
    fn percent_signs_name_a_variable_only_on_windows() {
        let found = [Os::Linux, Os::Mac, Os::Windows].map(|os| Placeholders::Shell.variable_at(os, "%C3%A9"));
        assert_eq!(found, [None, None, Some(("C3", "A9"))]);
    }
}
