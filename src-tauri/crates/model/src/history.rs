//! Conversations in `library.db`: each query's prompt and answer.

use rusqlite::params;
use scry_home::{DataDir, Settings};
use scry_journal::wall_us;
use scry_library::db;

use crate::{Conversation, Error};

const DAY_US: i64 = 24 * 3600 * 1_000_000;
/// The model gets the latest turns that fit in this, and always the last.
pub const RECALLED_BYTES: usize = 200_000;

/// A new conversation, or the one with this id, whose earlier turns pass today's redaction rules.
pub fn open(data: &DataDir, instructions: &str, id: Option<String>) -> Result<Conversation, Error> {
    // Also for a new one: a library that cannot take the answer should fail before the model is paid for it.
    let (db, mut conversation) = (db::open(data)?, Conversation::new(instructions));
    let Some(id) = id else { return Ok(conversation) };
    let mut find =
        db.prepare("SELECT prompt, answer FROM conversation_turns WHERE session_id = ? ORDER BY id DESC")?;
    let (mut turns, mut bytes) = (Vec::new(), 0);
    for turn in find.query_map([&id], |row| <(String, String)>::try_from(row))? {
        let (prompt, answer) = turn?;
        bytes += prompt.len() + answer.len();
        if bytes > RECALLED_BYTES && !turns.is_empty() {
            break;
        }
        turns.push((prompt, answer));
    }
    if turns.is_empty() {
        return Err(Error::UnknownSession);
    }
    let redactor = scry_home::redactor(data)?;
    for (prompt, answer) in turns.iter().rev() {
        conversation.recall(&redactor.text(prompt), &redactor.text(answer));
    }
    conversation.id = id;
    Ok(conversation)
}

/// Returns how many messages the conversation has now. Under an age limit, those that nobody has continued go.
pub fn add(data: &DataDir, id: &str, prompt: &str, answer: &str) -> Result<u32, Error> {
    let (db, now) = (db::open(data)?, wall_us());
    let sql = "INSERT INTO conversation_turns (session_id, at, prompt, answer) VALUES (?, ?, ?, ?)";
    db.execute(sql, params![id, now, prompt, answer])?;
    let sql = "DELETE FROM conversation_turns WHERE session_id IN
               (SELECT session_id FROM conversation_turns GROUP BY session_id HAVING max(at) < ?)";
    if let Some(days) = Settings::load(data)?.retention.and_then(|limits| limits.days) {
        db.execute(sql, [now.saturating_sub(i64::from(days.get()).saturating_mul(DAY_US))])?;
    }
    Ok(db.query_row("SELECT 2 * count(*) FROM conversation_turns WHERE session_id = ?", [id], |row| {
        row.get(0)
    })?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::Message;

    #[test]
    fn a_conversation_goes_on_with_the_latest_turns_that_fit() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        assert!(matches!(open(&data, "", Some("a".into())), Err(Error::UnknownSession)));
        let long = "word ".repeat(RECALLED_BYTES / 12);
        let counts = ["one", "two", "three"].map(|prompt| add(&data, "a", prompt, &long).unwrap());
        add(&data, "b", "other", "").unwrap();
        let messages = open(&data, "", Some("a".into())).unwrap().messages;
        let prompts = messages
            .iter()
            .filter_map(|it| if let Message::Prompt(text) = it { Some(text.as_str()) } else { None });
        assert_eq!((counts, Vec::from_iter(prompts)), ([2, 4, 6], vec!["two", "three"]));
    }
}
