//! A rule before it is added, and the sentence that says what it does.

use chrono::{DateTime, TimeDelta, Utc};
use scry_filter::term;
use scry_rules::{Action, Rule};
use serde::{Deserialize, Serialize};

use crate::playbook::{
    untrusted,
    wording::{count, number},
};

/// The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct RuleDraft {
    pub server: String,
    /// `None` for every tool.
    pub tool: Option<String>,
    /// A filter that a call must match too.
    pub when: Option<String>,
    pub action: Action,
    /// How long a delay or a failure lasts from when it is added. `None` for an hour.
    pub for_ms: Option<i64>,
    /// The id of the advice that proposes it.
    pub advice: Option<String>,
}

impl RuleDraft {
    pub fn new(server: &str, tool: Option<&str>, action: Action) -> Self {
        let (server, tool) = (server.to_owned(), tool.map(str::to_owned));
        Self { server, tool, when: None, action, for_ms: None, advice: None }
    }

    pub fn of(rule: &Rule) -> Self {
        let Rule { server, tool, when, action, advice, created_at, until, .. } = rule.clone();
        let for_ms = until.map(|until| (until - created_at).num_milliseconds());
        Self { server, tool, when, action, for_ms, advice }
    }

    pub fn to_rule(&self, now: DateTime<Utc>) -> Rule {
        let Self { server, tool, when, action, for_ms, advice } = self.clone();
        let rule = Rule::new(server, action, now);
        let until = for_ms.and_then(|ms| now.checked_add_signed(TimeDelta::try_milliseconds(ms)?));
        Rule { tool, when, advice, until: until.or(rule.until), ..rule }
    }

    /// Whether `rule` does the same already. A second fault lasts longer than the first, and so is another.
    pub fn is_like(&self, rule: &Rule) -> bool {
        !self.action.kind().is_fault()
            && (&self.server, &self.tool, &self.when, &self.action)
                == (&rule.server, &rule.tool, &rule.when, &rule.action)
    }

    /// The filter for the calls of its server and tool.
    pub fn subject(&self) -> String {
        let tool = self.tool.as_ref().map_or("tool:*".to_owned(), |tool| term("tool", tool));
        format!("{} {tool}", term("server", &self.server))
    }

    /// One line, without its text. Names are in backticks.
    pub fn summary(&self) -> String {
        let server = format!("`{}`", self.server);
        let subject = match (&self.tool, &self.when) {
            (Some(tool), _) => format!("`{tool}` of {server}"),
            (None, Some(_)) => format!("the tools of {server}"),
            (None, None) => format!("every tool of {server}"),
        };
        let done = match &self.action {
            Action::Hide => format!("Hide {subject}"),
            Action::Note { .. } => format!("Add a note to {subject}"),
            Action::Hint { .. } => format!("Add a hint to failures of {subject}"),
            Action::Cap { tokens } => format!("Cap {subject} at {}", count(*tokens, "token")),
            Action::Delay { ms } => format!("Delay {subject} by {}", span_text((*ms).into())),
            Action::Fail { .. } => format!("Make {subject} fail"),
            Action::KeepAlive { watch } if watch.is_empty() => format!("Keep {server} alive"),
            Action::KeepAlive { watch } => {
                let paths = Vec::from_iter(watch.iter().map(|path| format!("`{}`", path.display())));
                format!("Keep {server} alive, and restart it when {} changes", paths.join(" or "))
            }
        };
        let when = self.when.as_ref().map_or(String::new(), |when| format!(", for `{when}`"));
        untrusted::visible(&(done + &when))
    }
}

/// In the largest unit that it is a whole number of.
fn span_text(ms: i64) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "min"), (1000, "s")];
    let (size, unit) = units.into_iter().find(|(size, _)| ms >= *size && ms % size == 0).unwrap_or((1, "ms"));
    format!("{} {unit}", number((ms / size).unsigned_abs()))
}

/// The first character of `text` that a model would read and a preview would not show.
pub fn hidden_character(text: &str) -> Option<char> {
    // Emoji and some scripts are written with these, one at a time.
    let joins = |before: char, c: char| match c {
        '\u{200d}' if before == '\u{fe0f}' => true,
        '\u{200c}' | '\u{200d}' | '\u{fe0f}' => !before.is_ascii() && !untrusted::is_invisible(before),
        _ => false,
    };
    let text = text.replace("\r\n", "\n");
    let mut pairs = " ".chars().chain(text.chars()).zip(text.chars());
    let is_hidden = |&(before, c): &(char, char)| {
        untrusted::is_invisible(c) && !matches!(c, '\n' | '\t') && !joins(before, c)
    };
    pairs.find(is_hidden).map(|(_, c)| c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_person_cannot_see_is_hidden() {
        for text in ["Two\r\nlines\tand a tab", "⚠️ größe 検索", "👩‍💻 ❤️‍🔥", "می‌خواهم"]
        {
            assert_eq!(hidden_character(text), None, "{text}");
        }
        for (text, hidden) in [
            ("ok\u{e0041}", '\u{e0041}'),
            ("a\u{200d}b", '\u{200d}'),
            ("é\u{200c}\u{200d}", '\u{200d}'),
            ("shown\rnot", '\r'),
            ("\u{1b}[8m", '\u{1b}'),
            ("\u{202e}txt", '\u{202e}'),
        ] {
            assert_eq!(hidden_character(text), Some(hidden));
        }
    }
}
