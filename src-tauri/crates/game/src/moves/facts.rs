//! The lines about a game that replies are made of.

use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::Value;

use crate::{
    GameView,
    rules::{Game, HISTORY, words::quote},
};

pub(super) fn turn(game: &GameView) -> String {
    format!("Turn: {}", game.turn.number)
}

pub(super) fn characters(game: &GameView) -> String {
    let count = match game.state.get("characters") {
        Some(Value::Array(characters)) => characters.len(),
        Some(Value::Object(characters)) => characters.len(),
        _ => 0,
    };
    format!("Characters: {count}")
}

pub(super) fn location(game: &Game) -> String {
    format!("Location: {}", game.location().as_deref().unwrap_or("Unknown"))
}

pub(super) fn history(game: &Game) -> String {
    format!("History: {}/{HISTORY} entries", game.history.len())
}

pub(super) fn options(game: &GameView) -> String {
    let listed = game.turn.options.iter().enumerate();
    let listed: Vec<_> =
        listed.map(|(index, option)| format!("[{index}] {}", quote(option, usize::MAX))).collect();
    if listed.is_empty() { "None".to_owned() } else { listed.join(", ") }
}

pub(super) fn ending(game: &GameView) -> Option<String> {
    game.ending.as_ref().map(|ending| format!("The game is over: {}", quote(&ending.reason, usize::MAX)))
}

pub(super) fn pending(game: &GameView) -> String {
    format!("Pending changes: {}", if game.is_told() { 0 } else { game.turn.changes.len() })
}

pub(super) fn changes_note(game: &GameView) -> Option<String> {
    let changes: Vec<_> = game.turn.changes.iter().map(|change| change.description.as_str()).collect();
    let when = if game.is_told() { "Shown to the player" } else { "The next promptUserActions will show" };
    (!changes.is_empty()).then(|| format!("{when}: {}", changes.join("; ")))
}

pub(super) fn time(at: DateTime<Utc>) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, true)
}
