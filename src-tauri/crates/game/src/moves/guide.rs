//! The way forward from each point of a turn. Every tool's advice comes from here, so `getGame` cannot differ.

use serde_json::{Value, json};

use crate::{
    GameCall,
    GamePhase::*,
    GameReply, GameStatus, GameTool,
    GameTool::*,
    GameView,
    rules::{Selector, words::quote},
};

/// A reply that says what `game` needs next. Without a game, that is to create one.
pub(super) fn reply(tool: GameTool, game: Option<&GameView>, outcome: impl Into<String>) -> GameReply {
    GameReply {
        status: GameStatus::Success,
        tool,
        error: None,
        outcome: outcome.into(),
        game_id: game.map(|game| game.id.clone()),
        game: game.cloned(),
        key_state: Vec::new(),
        step: game.map_or(1, step),
        next: game.map_or_else(|| Some(creation()), next),
        waiting_for: game.map(players_moves).unwrap_or_default(),
        notes: game.map(notes).unwrap_or_default(),
        history: None,
    }
}

fn step(game: &GameView) -> u8 {
    match game.phase {
        Opening => 1,
        Narrated => 2,
        Waiting => 3,
        Chosen => 4,
        Updated | Over => 5,
    }
}

pub(super) fn standing(game: &GameView) -> &'static str {
    match game.phase {
        Opening => "the story has not begun",
        Narrated => "the passage is told, and the player needs options",
        Waiting => "awaiting the player's choice",
        Chosen => "the player has chosen",
        Updated => "the choice has had its consequences, which are not yet told",
        Over => "game over",
    }
}

fn next(game: &GameView) -> Option<GameCall> {
    let id = &game.id;
    let passage = |progress: &str, reason| {
        call(ProgressStory, json!({"gameId": id, "progress": progress}), &["progress"], reason)
    };
    match game.phase {
        Opening => Some(passage(
            "Describe the opening scene: where the player is, and what is at stake.",
            "The story begins with a passage for the player to answer.",
        )),
        Narrated => Some(call(
            PromptUserActions,
            json!({"gameId": id, "options": ["A bold way to act", "A careful way to act"]}),
            &["options"],
            "The player needs 2 to 4 options that answer the situation and lead to different outcomes.",
        )),
        Waiting => None,
        Chosen => Some(update(game, &format!("Apply the consequences of {}.", last_choice(game)))),
        Updated => Some(passage(
            "Describe what the choice has led to, and the situation now.",
            &format!("Tell the player what came of {}.", last_choice(game)),
        )),
        Over => {
            let again = game.ending.as_ref()?.restarted_as.as_ref()?;
            Some(inspection(again, "The player has restarted. Go on with the new game."))
        }
    }
}

/// The calls that the player can make now.
pub fn players_moves(game: &GameView) -> Vec<GameCall> {
    let (id, turn) = (&game.id, &game.turn);
    match (game.phase, &game.ending) {
        (Waiting, _) => Vec::from_iter(turn.options.iter().enumerate().map(|(index, option)| {
            let choice =
                json!({"gameId": id, "selectedOption": option, "selectedIndex": index, "turn": turn.number});
            call(SelectAction, choice, &[], &format!("The player chooses option [{index}]."))
        })),
        (_, Some(ending)) if ending.restarted_as.is_none() => {
            vec![call(SelectRestart, json!({"gameId": id}), &[], "The player wants to play again.")]
        }
        _ => Vec::new(),
    }
}

fn notes(game: &GameView) -> Vec<String> {
    let wait = format!("call waitForAction with gameId \"{}\"", game.id);
    let notes: &[&str] = match game.phase {
        Opening => &["updateGame can still adjust the opening state."],
        Narrated => &[
            "If this passage ends the story, call updateGame with isGameOver true and a gameOverReason instead.",
        ],
        Waiting => &[
            "PAUSED: do not choose for the player. Their button calls selectAction; if they answer in words, make that call for them.",
            &format!("If they play in Scry's Game screen, {wait}."),
        ],
        Chosen => &[
            "updateGame is optional and repeatable: call it once for each field that changes, then progressStory. If nothing changes, call progressStory now.",
            &format!("Fields that may change: {}.", fields(game)),
        ],
        Updated => &["Call updateGame again first if the choice has more consequences."],
        Over if next(game).is_some() => &[],
        Over => &[
            "The story is finished, and stays saved. For a different adventure, call createGame.",
            &format!("To hear of a restart in Scry's Game screen, {wait}."),
        ],
    };
    notes.iter().map(|note| (*note).to_owned()).collect()
}

fn fields(game: &GameView) -> String {
    let selectors: Vec<_> = Selector::suggestions(&game.state, 5).iter().map(Selector::to_string).collect();
    if selectors.is_empty() { "any that you name".to_owned() } else { selectors.join(", ") }
}

/// Its example is a field of this game with its present value, so that a call which copies it does no harm.
pub(super) fn update(game: &GameView, reason: &str) -> GameCall {
    let selectors = Selector::suggestions(&game.state, 1);
    let known =
        selectors.first().and_then(|field| Some((field.to_string(), field.get(&game.state)?.clone())));
    let (field, value) = known.unwrap_or(("situation".to_owned(), Value::Null));
    let parameters = json!({"gameId": game.id, "fieldSelector": field, "value": value});
    call(UpdateGame, parameters, &["fieldSelector", "value"], reason)
}

fn inspection(id: &str, reason: &str) -> GameCall {
    call(GetGame, json!({"gameId": id}), &[], reason)
}

pub(super) fn wait_again(game: &GameView) -> GameCall {
    call(WaitForAction, json!({"gameId": game.id}), &[], "The player is still deciding.")
}

fn creation() -> GameCall {
    let state = json!({
        "title": "A New Adventure",
        "characters": [{"name": "Hero", "hp": 20}],
        "world": {"location": "Crossroads"},
        "inventory": [],
    });
    call(
        CreateGame,
        json!({"initialStateInJson": state}),
        &["initialStateInJson"],
        "Every other tool needs a game.",
    )
}

fn last_choice(game: &GameView) -> String {
    game.last_choice.as_ref().map_or_else(String::new, |choice| quote(&choice.selected_option, 200))
}

fn call(tool: GameTool, parameters: Value, examples: &[&str], reason: &str) -> GameCall {
    GameCall {
        tool,
        parameters: parameters.as_object().cloned().unwrap_or_default(),
        examples: examples.iter().map(|name| (*name).to_owned()).collect(),
        reason: reason.to_owned(),
    }
}
