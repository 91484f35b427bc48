//! Telling what a person typed from what a client or an editor put around it.

use crate::Text;

/// Besides those that begin with `ide_`.
const INJECTED_TAGS: &[&str] = &[
    "system-reminder",
    "system_reminder",
    "local-command-caveat",
    "user-prompt-submit-hook",
    "session_context",
    "hook_context",
    "environment_context",
    "user_instructions",
    "current_datetime",
];
/// Codex's editors list the open files under headings, and put the question under one of these.
const REQUEST_HEADINGS: &[&str] = &["\n## My request for Codex:", "\n## My request:"];

/// `text` without the injected elements at its start and its end. It is empty if there is nothing else.
pub fn typed_text(text: &str) -> &str {
    let is_injected = |tag: &&str| tag.starts_with("ide_") || INJECTED_TAGS.contains(tag);
    let mut rest = text.trim();
    while let Some(tag) =
        rest.strip_prefix('<').and_then(|it| it.split(['>', ' ']).next()).filter(is_injected)
        && let Some((_, after)) = rest.split_once(&format!("</{tag}>"))
    {
        rest = after.trim_start();
    }
    while let Some((_, tag)) = rest.strip_suffix('>').and_then(|it| it.rsplit_once("</"))
        && is_injected(&tag)
        && let Some((before, _)) = rest.rsplit_once(&format!("<{tag}>"))
    {
        rest = before.trim_end();
    }
    let request =
        REQUEST_HEADINGS.iter().filter(|_| rest.starts_with("# ")).find_map(|it| rest.split_once(it));
    request.map_or(rest, |(_, request)| request.trim_start())
}

/// A prompt as a person would read it. Clients also wrap slash commands and their own notifications in tags.
pub fn readable_prompt(text: &str) -> Text<'_> {
    let text = typed_text(text);
    let inside =
        |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim());
    if !text.starts_with('<') {
        return text.into();
    }
    match (
        inside("command-name"),
        text.starts_with("<task-notification>").then(|| inside("summary")).flatten(),
    ) {
        (Some(command), _) => {
            format!("{command} {}", inside("command-args").unwrap_or_default()).trim_end().to_owned().into()
        }
        (_, summary) => summary.unwrap_or(text).into(),
    }
}
