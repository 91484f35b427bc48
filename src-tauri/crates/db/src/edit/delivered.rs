//! The reply that a client got from Scry.
//!
//! A part of a capped result is stored as a [`reference`] to the server's reply, and filled in from that when it is
//! read. So no cut can leave half a secret behind, and masking or deleting the original reaches every part.

use std::{borrow::Cow, ops::Range};

use rusqlite::{Connection, OptionalExtension};
use scry_wire::{describe::Answer, json::Json};

use crate::{body, exchange};

const OPENING: &str = "[bytes ";
/// A message may have any number of references, and one from a capture may be made up.
const MAX_FILLED_BYTES: usize = 16 << 20;
const MAX_REFERENCE: usize = 300;

pub struct Delivered {
    pub frame: String,
    /// If not, the original has been masked or is gone, so a part is cut near where it was, or only named.
    pub is_exact: bool,
}

/// Stands inside a JSON string for these `bytes` of the `length` at `pointer` in the server's result.
pub fn reference(pointer: &str, bytes: &Range<usize>, length: usize) -> String {
    escaped(&format!("{OPENING}{}-{} of {length} at {pointer}]", bytes.start, bytes.end))
}

/// `None` if the client got the server's own reply.
pub fn of_call(db: &Connection, call: i64) -> rusqlite::Result<Option<Delivered>> {
    let sql = "SELECT iif(kept IS NULL, NULL, coalesce(continues, id)) FROM calls WHERE id = ? AND rules IS NOT NULL";
    let Some(capped): Option<Option<i64>> =
        db.prepare_cached(sql)?.query_row([call], |row| row.get(0)).optional()?
    else {
        return Ok(None);
    };
    let Some(frame) = exchange::last_frame(db, call, exchange::DELIVERED)? else { return Ok(None) };
    let Some(capped) = capped else { return Ok(Some(Delivered { frame, is_exact: true })) };
    let original = match exchange::last_frame(db, capped, exchange::ANSWERS) {
        Err(error) if body::is_unreadable(&error) => None,
        original => original?,
    };
    Ok(Some(filled(&frame, original.as_deref().and_then(Answer::of).map(|answer| answer.value))))
}

fn filled(frame: &str, result: Option<Json>) -> Delivered {
    let (mut text, mut rest, mut is_exact) = (String::new(), frame, true);
    // A search quotes one text many times.
    let mut source: Option<(&str, Option<Cow<str>>)> = None;
    while let Some((before, after)) = rest.split_once(OPENING) {
        text += before;
        let found = parse(after).and_then(|(pointer, bytes, length, next)| {
            if source.as_ref().is_none_or(|(known, _)| *known != pointer) {
                source = Some((pointer, result.and_then(|result| text_at(result, pointer))));
            }
            let whole = source.as_ref()?.1.as_deref().filter(|_| text.len() < MAX_FILLED_BYTES);
            is_exact &= whole.is_some_and(|whole| whole.len() == length);
            let whole = whole?;
            let place = |at: usize| {
                whole.floor_char_boundary((at as u128 * whole.len() as u128 / length.max(1) as u128) as usize)
            };
            Some((escaped(&whole[place(bytes.start)..place(bytes.end)]), next))
        });
        let (piece, next) = found.unwrap_or_else(|| (OPENING.to_owned(), after));
        text += &piece;
        rest = next;
    }
    Delivered { frame: text + rest, is_exact }
}

/// What follows an [`OPENING`]: the pointer, the bytes, the length, and the text after the reference.
fn parse(text: &str) -> Option<(&str, Range<usize>, usize, &str)> {
    let end = text[..text.floor_char_boundary(MAX_REFERENCE)].find(']')?;
    let (bytes, rest) = text[..end].split_once(" of ")?;
    let ((from, to), (length, pointer)) = (bytes.split_once('-')?, rest.split_once(" at ")?);
    let (from, to, length) = (from.parse().ok()?, to.parse().ok()?, length.parse().ok()?);
    (from <= to && to <= length).then(|| (pointer, from..to, length, &text[end + 1..]))
}

fn text_at<'a>(result: Json<'a>, pointer: &str) -> Option<Cow<'a, str>> {
    let value = pointer.split('/').skip(1).try_fold(result, |value, step| match value.type_name() {
        "array" => value.items().get(step.parse::<usize>().ok()?).copied(),
        _ => value.object().get(&step.replace("~1", "/").replace("~0", "~")),
    })?;
    Some(value.string().unwrap_or(value.text().into()))
}

fn escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn part(result: Option<&str>, pointer: &str, bytes: Range<usize>, length: usize) -> (String, bool) {
        let frame = format!("<{}> [bytes or so]", reference(pointer, &bytes, length));
        let Delivered { frame, is_exact } = filled(&frame, result.and_then(Json::parse));
        (frame.strip_suffix(" [bytes or so]").unwrap().to_owned(), is_exact)
    }

    #[test]
    fn a_reference_is_filled_exactly_or_nearly_or_stays() {
        let (result, at) = (Some(r#"{"content":[{},{"text":"é\n\"abcd"}],"n":[1,2]}"#), "/content/1/text");
        assert_eq!(part(result, at, 0..5, 8), (r#"<é\n\"a>"#.to_owned(), true));
        assert_eq!(part(result, "/n", 1..4, 5), ("<1,2>".to_owned(), true));
        assert_eq!(part(result, at, 8..16, 16), ("<abcd>".to_owned(), false));
        assert_eq!(part(None, at, 0..5, 8), ("<[bytes 0-5 of 8 at /content/1/text]>".to_owned(), false));
        assert_eq!(part(result, at, 0..9, 8).0, "<[bytes 0-9 of 8 at /content/1/text]>");
    }
}
