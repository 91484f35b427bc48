//! A Markdown file as an item: a note unless its front matter or its folder says otherwise.

use std::path::Path;

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, SubsecRound, Utc};
use serde_json::Value;

use super::{FileRemark, Incoming, Origin, command, export, front_matter::FrontMatter, sources::Source};
use crate::{
    ContentType, Error, ItemDraft, ItemHead, LibraryItem, PromptArgument,
    item::{NAME_LENGTH, now},
    template, text,
};

const TAG_KEYS: &[&str] = &["tags", "tag", "keywords", "categories"];
const CREATED_KEYS: &[&str] = &["created_at", "created", "date_created", "date"];
const UPDATED_KEYS: &[&str] = &["updated_at", "updated", "modified", "date_modified", "lastmod"];

pub fn read(source: &Source, warnings: &mut Vec<FileRemark>) -> Result<Incoming, Error> {
    // An export keeps a note's own line ends, unless the whole file has since been converted.
    let as_exported = source.text.starts_with(&format!("{} ", export::OPENING));
    let text =
        if as_exported { source.text.clone() } else { source.text.replace("\r\n", "\n").replace('\r', "\n") };
    let (front, body) = FrontMatter::split(&text);
    let id = front.text(&["id"]).and_then(|id| uuid::Uuid::try_parse(&id).ok()).map(|id| id.to_string());
    let exported = front.text(&["scry"]).zip(id);
    let body = if exported.is_some() { body } else { without_blank_ends(body) };

    let (kind, fields) = fields(source, &front, body)?;
    let mut head = head(kind, &front, source, warnings);
    let origin = if let Some((digest, id)) = exported {
        head.id = id;
        Origin::Export {
            digest,
            order: front.text(&["order"]).and_then(|order| order.parse().ok()).unwrap_or(0),
        }
    } else {
        // A date to come would hold the top of the recent lists.
        [&mut head.created_at, &mut head.updated_at, &mut head.last_used_at]
            .into_iter()
            .for_each(|at| *at = now().min(*at));
        Origin::File(source.canonical.clone())
    };
    Ok(Incoming {
        item: LibraryItem { head, fields: fields.checked(kind)? },
        origin,
        file: source.file.clone(),
    })
}

fn without_blank_ends(body: &str) -> &str {
    let blank: usize =
        body.split_inclusive('\n').take_while(|line| line.trim().is_empty()).map(str::len).sum();
    body[blank..].trim_end()
}

fn fields(source: &Source, front: &FrontMatter, body: &str) -> Result<(ContentType, ItemDraft), Error> {
    let mut fields = ItemDraft {
        title: front.text(&["title"]).unwrap_or_default(),
        description: front.text(&["description", "summary"]).unwrap_or_default(),
        content: body.to_owned(),
        tags: TAG_KEYS.iter().flat_map(|key| front.list(key)).collect(),
        ..ItemDraft::default()
    };
    let file_name = Path::new(source.file.file_name().unwrap_or_default());
    let (url, hint) = (front.text(&["url"]).unwrap_or_default(), front.raw(&["argument_hint"]));
    let kind = match front.text(&["type"]).unwrap_or_default().to_lowercase().as_str() {
        "note" => ContentType::Note,
        "bookmark" => ContentType::Bookmark,
        "prompt" => ContentType::Prompt,
        _ if source.command.is_some() || hint.is_some() => {
            let path = source.command.as_deref().unwrap_or(file_name);
            let hint = hint.unwrap_or_default().trim().trim_matches(['"', '\'']);
            (fields.content, fields.arguments) = command::to_template(body, hint);
            fields.name = name_from(path);
            fields.tags.extend(
                path.parent().into_iter().flatten().map(|folder| folder.to_string_lossy().into_owned()),
            );
            return Ok((ContentType::Prompt, fields));
        }
        _ if front.value(&["arguments"]).is_array() => ContentType::Prompt,
        _ if url.starts_with("http://") || url.starts_with("https://") => ContentType::Bookmark,
        _ => ContentType::Note,
    };
    match kind {
        ContentType::Bookmark => fields.url = url,
        ContentType::Prompt => {
            fields.name = front.text(&["name"]).unwrap_or_else(|| name_from(file_name));
            fields.arguments = arguments(front, body)?;
        }
        ContentType::Note if fields.title.trim().is_empty() => {
            fields.title =
                heading(body).unwrap_or(&file_name.with_extension("").to_string_lossy()).to_owned();
        }
        ContentType::Note => {}
    }
    Ok((kind, fields))
}

/// The top-level heading that `body` opens with.
fn heading(body: &str) -> Option<&str> {
    let mut lines = body.lines().map(str::trim);
    let (first, second) = (lines.next()?, lines.next().unwrap_or_default());
    let is_underlined = !second.is_empty() && second.bytes().all(|byte| byte == b'=');
    let marked = first.strip_prefix('#').filter(|title| title.starts_with(char::is_whitespace));
    let closed = |title: &'_ str| title.trim_end_matches('#').ends_with(' ');
    marked
        .map(|title| if closed(title) { title.trim_end_matches('#') } else { title })
        .or(is_underlined.then_some(first))
}

/// `frontend/New page.md` is `frontend-New-page`.
fn name_from(path: &Path) -> String {
    let stem = path.with_extension("").to_string_lossy().into_owned();
    let words: Vec<_> = stem.split(|c| !text::fits_name(c)).filter(|word| !word.is_empty()).collect();
    format!("{:.NAME_LENGTH$}", words.join("-"))
}

/// Those that the front matter lists, or else the template's variables.
fn arguments(front: &FrontMatter, body: &str) -> Result<Vec<PromptArgument>, Error> {
    let listed = match front.value(&["arguments"]) {
        Value::Array(listed) => listed,
        _ => template::variables(body)?.into_iter().map(Value::from).collect(),
    };
    let argument = |listed: &Value| PromptArgument {
        name: listed.as_str().or(listed["name"].as_str()).unwrap_or_default().to_owned(),
        description: listed["description"].as_str().map(str::to_owned),
        required: listed.is_string() || listed["required"].as_str().is_some_and(is_yes),
    };
    Ok(listed.iter().map(argument).collect())
}

fn is_yes(word: &str) -> bool {
    ["true", "yes"].contains(&word.to_lowercase().as_str())
}

fn head(kind: ContentType, front: &FrontMatter, source: &Source, warnings: &mut Vec<FileRemark>) -> ItemHead {
    let mut at = |keys: &[&str]| {
        let typed = front.text(keys)?;
        let read = time(typed.trim());
        if read.is_none() {
            let message =
                format!("ignored the date `{typed:.40}`. Write it as 2026-01-31 or 2026-01-31T09:30:00Z");
            warnings.push(FileRemark::new(&source.file, message));
        }
        read
    };
    let (created, updated) = (at(CREATED_KEYS), at(UPDATED_KEYS));
    let mut head = ItemHead::new(kind, created.or(updated).unwrap_or(source.modified));
    head.updated_at = updated.unwrap_or(head.created_at);
    head.last_used_at = at(&["last_used_at"]).unwrap_or(head.updated_at);
    let is_archived = front.text(&["archived"]).is_some_and(|word| is_yes(&word));
    head.archived_at = at(&["archived_at"]).or(is_archived.then(now));
    head.trashed_at = at(&["trashed_at"]);
    head.settle();
    head
}

/// A time without a zone is local, and a day is its start in UTC. A day and a month that could be each other
/// are not guessed at.
fn time(typed: &str) -> Option<DateTime<Utc>> {
    let zoned =
        typed.parse::<DateTime<Utc>>().ok().or(DateTime::parse_from_rfc2822(typed).ok().map(Into::into));
    let local = ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"].into_iter().find_map(|format| {
        let naive = NaiveDateTime::parse_from_str(&typed.replace('T', " "), format).ok()?;
        Some(naive.and_local_timezone(Local).earliest()?.to_utc())
    });
    let day = ["%Y-%m-%d", "%Y/%m/%d", "%B %d, %Y", "%d %B %Y"].into_iter().find_map(|format| {
        Some(NaiveDate::parse_from_str(typed, format).ok()?.and_hms_opt(0, 0, 0)?.and_utc())
    });
    // `01/02/03` would otherwise be in the year 1.
    let is_plausible = |time: &DateTime<Utc>| (1000..=9999).contains(&chrono::Datelike::year(time));
    zoned.or(local).or(day).filter(is_plausible).map(|time| time.trunc_subsecs(3))
}
