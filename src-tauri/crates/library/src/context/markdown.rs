//! The contexts as text for a model. Whatever a person wrote stays on one line, inside a list item, so it
//! cannot pass for a section of the summary.

use std::collections::HashSet;

use super::objects::*;
use crate::{PromptArgument, TagCount, text::one_line};

const URL_LENGTH: usize = 200;

pub fn content(context: &ContentContext) -> String {
    let ContentCounts { bookmarks, notes } = &context.counts;
    let mut page = Page::new("Notes and bookmarks", &[("Notes", notes), ("Bookmarks", bookmarks)]);
    page.inline(
        "Top tags",
        context.top_tags.iter().map(|TagCount { name, count, content_types }| {
            match content_types.as_slice() {
                [only] => format!("{name} ({count}, {only}s)"),
                _ => format!("{name} ({count}, both)"),
            }
        }),
    );
    let pairs = context.tag_pairs.iter().map(|pair| format!("{} ({})", pair.tags.join(" + "), pair.count));
    page.inline("Tags used together", pairs);
    page.filters(&context.filters);
    page.recent([&context.recent_items, &context.recently_created, &context.recently_modified], |item| {
        let url = format!("{:.URL_LENGTH$}", item.url);
        let address = item.entry.title.as_ref().filter(|_| !url.is_empty()).map(|_| url.clone());
        let name = item.entry.title.clone().unwrap_or(url);
        Listed {
            entry: &item.entry,
            name,
            facts: format!("{} {}", item.kind, item.entry.id),
            detail: address,
        }
    });
    page.text
}

pub fn prompts(context: &PromptContext) -> String {
    let mut page = Page::new("Prompts", &[("Prompts", &context.counts)]);
    page.inline("Top tags", context.top_tags.iter().map(|tag| format!("{} ({})", tag.name, tag.count)));
    page.filters(&context.filters);
    page.inline(
        "Common arguments",
        context.common_arguments.iter().map(|argument| {
            let usually = if argument.usually_required { "usually required" } else { "often optional" };
            format!("{} ({} prompts, {usually})", argument.name, argument.appears_in)
        }),
    );
    page.recent([&context.recently_used, &context.recently_created, &context.recently_modified], |prompt| {
        Listed {
            entry: &prompt.entry,
            name: prompt.name.clone(),
            facts: signature(&prompt.arguments),
            detail: prompt.entry.title.clone(),
        }
    });
    page.text
}

fn signature(arguments: &[PromptArgument]) -> String {
    let names =
        arguments.iter().map(|argument| argument.name.clone() + if argument.required { "" } else { "?" });
    names.reduce(|left, right| format!("{left}, {right}")).unwrap_or("no arguments".to_owned())
}

struct Listed<'a> {
    entry: &'a ContextEntry,
    name: String,
    /// What a call needs, to get or use the item.
    facts: String,
    detail: Option<String>,
}

impl Listed<'_> {
    fn in_full(&self, day: &str) -> String {
        let ContextEntry { description, preview, tags, truncated, .. } = self.entry;
        let tags = if tags.is_empty() { String::new() } else { format!(", tags: {}", tags.join(", ")) };
        let mut text = format!("- **{}** ({}) {day}{tags}", one_line(&self.name), self.facts);
        let about: Vec<_> = self.detail.iter().chain(description).map(|part| one_line(part)).collect();
        if !about.is_empty() {
            text += &format!("\n  About: {}", about.join(" — "));
        }
        if let Some(preview) = preview {
            text += &format!("\n  Text: {}{}", one_line(preview), if *truncated { "…" } else { "" });
        }
        text
    }
}

struct Page {
    text: String,
}

impl Page {
    fn new(title: &str, counts: &[(&str, &StateCounts)]) -> Self {
        let counts: Vec<_> = counts
            .iter()
            .map(|(what, StateCounts { active, archived })| {
                format!("{what}: {active} active, {archived} archived.")
            })
            .collect();
        Self { text: format!("# {title}\n{}\n", counts.join(" ")) }
    }

    /// A section without entries is left out.
    fn section(&mut self, title: &str, entries: Vec<String>, separator: &str) {
        if !entries.is_empty() {
            self.text += &format!("\n## {title}\n{}\n", entries.join(separator));
        }
    }

    fn inline(&mut self, title: &str, entries: impl Iterator<Item = String>) {
        self.section(title, entries.collect(), ", ");
    }

    fn filters(&mut self, filters: &[ContextFilter]) {
        let lines =
            (1..).zip(filters).map(|(place, ContextFilter { id, name, content_types, description, .. })| {
                let types: Vec<_> = content_types.iter().map(|kind| format!("{kind}s")).collect();
                format!("{place}. **{name}**: {description} ({}; filter_id {id})", types.join(", "))
            });
        self.section("Filters, in the user's order", lines.collect(), "\n");
    }

    /// An item is given in full once, and after that by name, unless two have that name.
    fn recent<'a, T>(&mut self, lists: [&'a Vec<T>; 3], listed: impl Fn(&'a T) -> Listed<'a>) {
        let mut shown = HashSet::new();
        for (place, title) in
            ["Recently used", "Recently created", "Recently modified"].into_iter().enumerate()
        {
            let mut lines = Vec::new();
            for item in lists[place].iter().map(&listed) {
                let ContextEntry { id, last_used_at, created_at, updated_at, .. } = item.entry;
                let day = [last_used_at, created_at, updated_at][place].date_naive().to_string();
                let has_namesake = shown.iter().any(|(other, name)| *other != id && *name == item.name);
                lines.push(match shown.insert((id, item.name.clone())) {
                    true => item.in_full(&day),
                    false if has_namesake => format!("- **{}** ({}) {day}", one_line(&item.name), item.facts),
                    false => format!("- **{}** (above) {day}", one_line(&item.name)),
                });
            }
            self.section(title, lines, "\n");
        }
    }
}
