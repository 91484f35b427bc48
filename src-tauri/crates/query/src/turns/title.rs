//! What a turn is called in lists.

use std::cmp::Reverse;

use scry_db::{Db, Error, columns};
use scry_transcripts::typed_text;

use super::TurnSummary;

const SERVERS: usize = 3;
const TOOLS_OF_A_SERVER: usize = 2;

pub(super) fn of(db: &Db, turn: &TurnSummary) -> Result<String, Error> {
    // The prompt of a turn that nobody typed is the client's own.
    Ok(match (turn.origin.as_deref(), turn.prompt.as_deref().map_or("", typed)) {
        (Some("task-notification"), _) => "A background task finished".to_owned(),
        (Some(origin), _) => format!("Started by {origin}"),
        (None, "") => most_used(db, turn.id)?.unwrap_or_else(|| "No prompt".to_owned()),
        (None, prompt) => prompt.to_owned(),
    })
}

/// Earlier versions stored an editor's blocks with the prompt, and cut a long one off before the question.
fn typed(prompt: &str) -> &str {
    Some(typed_text(prompt)).filter(|text| !text.starts_with("<ide_")).unwrap_or_default()
}

/// Such as `github: search_code, get_issue · files: write_file`.
fn most_used(db: &Db, turn: i64) -> Result<Option<String>, Error> {
    let sql = "SELECT server, coalesce(tool, method), count(*) FROM calls WHERE turn_id = ?
               GROUP BY 1, 2 ORDER BY 3 DESC, min(started_at), min(id)";
    let mut servers: Vec<(String, Vec<String>, i64)> = Vec::new();
    for (server, tool, calls) in columns::all(db, sql, [turn], |row| <(String, String, i64)>::try_from(row))?
    {
        match servers.iter_mut().find(|(name, ..)| *name == server) {
            Some((_, tools, sum)) => {
                tools.push(tool);
                *sum += calls;
            }
            None => servers.push((server, vec![tool], calls)),
        }
    }
    servers.sort_by_key(|(.., calls)| Reverse(*calls));
    let describe = |(server, tools, _): &(String, Vec<String>, i64)| {
        format!("{server}: {}", tools[..tools.len().min(TOOLS_OF_A_SERVER)].join(", "))
    };
    Ok((!servers.is_empty()).then(|| Vec::from_iter(servers.iter().take(SERVERS).map(describe)).join(" · ")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_clients_markup_is_no_part_of_the_title() {
        for (prompt, title) in [
            ("<ide_opened_file>The user opened a.ts</ide_opened_file>\nWhy is it slow?", "Why is it slow?"),
            ("<ide_selection>The user selected lines 1 to 900, which go on and", ""),
            ("<div>Why is this red?</div>", "<div>Why is this red?</div>"),
        ] {
            assert_eq!(super::typed(prompt), title);
        }
    }
}
