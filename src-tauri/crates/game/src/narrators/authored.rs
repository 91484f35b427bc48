//! The narrator that reads from a story file.

use serde_json::{Value, json};

use super::{
    PlayError,
    client::{GameClient, accepted},
};
use crate::{
    GameTool, GameTurn, GameView,
    story::{Page, Story},
};

/// Plays the rest of the turn, from wherever it stands. `turns` are the game's so far.
pub async fn narrate(
    client: &GameClient,
    story: &Story,
    mut game: GameView,
    turns: &[GameTurn],
) -> Result<(), PlayError> {
    let (page, turn) = (page_after(story, &game, turns)?, game.turn.number);
    while let Some((tool, arguments)) = next_call(&page, &game).filter(|_| game.turn.number == turn) {
        let reply = client.play(&game, tool, arguments).await?;
        // If the game has moved although the call was refused, another window has made the same move.
        game = match reply.game.clone().filter(|after| after.revision > game.revision) {
            Some(after) => after,
            None => return accepted(reply).map(drop),
        };
    }
    Ok(())
}

/// The game's id seeds its dice, so a restart has new ones and a resumed turn has the same.
fn page_after(story: &Story, game: &GameView, turns: &[GameTurn]) -> Result<Page, PlayError> {
    let earlier = turns.iter().filter(|turn| turn.number < game.turn.number);
    let choices: Vec<_> = earlier.filter_map(|turn| Some(turn.selected_index? as usize)).collect();
    Ok(story.page(&game.id, &choices)?)
}

/// The first thing that the game still lacks of `page`. Updates set values and never add to them.
fn next_call(page: &Page, game: &GameView) -> Option<(GameTool, Value)> {
    if game.is_told() {
        return None;
    }
    let mut fields = page.state.iter();
    let stale = fields.find_map(|(name, wanted)| {
        difference(name.clone(), game.state.get(name).unwrap_or(&Value::Null), wanted)
    });
    Some(match (stale, &page.ending) {
        (Some((field, value)), _) => {
            (GameTool::UpdateGame, json!({ "fieldSelector": field, "value": value }))
        }
        _ if !game.turn.passages.contains(&page.passage) => {
            (GameTool::ProgressStory, json!({ "progress": page.passage }))
        }
        (None, None) => (GameTool::PromptUserActions, json!({ "options": page.options })),
        (None, Some(ending)) => (
            GameTool::UpdateGame,
            json!({ "fieldSelector": "ending", "value": ending, "isGameOver": true, "gameOverReason": ending }),
        ),
    })
}

/// The narrowest field that differs. A thing that has another name is another thing, and is replaced whole.
fn difference<'a>(field: String, actual: &Value, wanted: &'a Value) -> Option<(String, &'a Value)> {
    let is_same_thing = |(actual, wanted): (&Value, &Value)| actual["name"] == wanted["name"];
    match (actual, wanted) {
        _ if actual == wanted => None,
        (Value::Object(_), Value::Object(fields)) if is_same_thing((actual, wanted)) => fields
            .iter()
            .find_map(|(name, wanted)| difference(format!("{field}.{name}"), &actual[name], wanted)),
        (Value::Array(have), Value::Array(want))
            if have.len() == want.len() && have.iter().zip(want).all(is_same_thing) =>
        {
            let mut members = have.iter().zip(want).enumerate();
            members
                .find_map(|(index, (actual, wanted))| difference(format!("{field}[{index}]"), actual, wanted))
        }
        _ => Some((field, wanted)),
    }
}

#[cfg(test)]
mod tests {
    use chrono::Utc;

    use super::*;
    use crate::{
        rules::{Game, Selector},
        story::BUILT_IN,
    };

    fn apply(game: &mut Game, (tool, arguments): (GameTool, Value)) {
        let (text, now) = (|name: &str| arguments[name].as_str().unwrap(), Utc::now());
        match tool {
            GameTool::ProgressStory => game.narrate(text("progress"), now),
            GameTool::PromptUserActions => game
                .prompt(&serde_json::from_value::<Vec<String>>(arguments["options"].clone()).unwrap(), now),
            _ => {
                let selector = Selector::parse(text("fieldSelector"), &game.view.state).unwrap();
                game.update(&selector, arguments["value"].clone(), now)
            }
        }
        .unwrap();
        if arguments["isGameOver"] == true {
            game.end(text("gameOverReason"), now);
        }
    }

    /// Each call is worked out from the saved game alone, as it is after a kill.
    #[test]
    fn a_turn_that_is_cut_off_after_every_call_makes_each_change_once() {
        let story = Story::parse(BUILT_IN).unwrap();
        for seed in 0..8 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut game = Game::new(story.page("", &[]).unwrap().state, Utc::now()).unwrap();
            game.view.id = seed.to_string();
            let mut turns = Vec::new();
            loop {
                let (page, mut calls) = (page_after(&story, &game.view, &turns).unwrap(), Vec::new());
                while let Some(call) = next_call(&page_after(&story, &game.view, &turns).unwrap(), &game.view)
                {
                    assert!(!calls.contains(&call), "{call:?} was made twice");
                    calls.push(call.clone());
                    apply(&mut game, call);
                }
                let view = game.view.clone();
                assert_eq!((view.turn.passages, &view.turn.options), (vec![page.passage], &page.options));
                assert!(page.state.iter().all(|(name, value)| view.state[name] == *value));
                assert_eq!(view.ending.map(|ending| ending.reason), page.ending);
                if page.options.is_empty() {
                    break;
                }
                let index = random.usize(..page.options.len());
                turns.push(game.select(&page.options[index], index as u32, None, Utc::now()).unwrap());
            }
        }
    }
}
