//! What each tool does, and what it says of it.
//!
//! `facts` and `refusals` are the parts that replies share, and `guide` has the next call at each point of a turn.

mod arguments;
mod facts;
mod guide;
mod refusals;
mod wait;

use arguments::{Choice, Creation, Named, Offer, Passage, Update};
use chrono::Utc;
use facts::*;
pub use guide::players_moves;
use refusals::refused;
use scry_home::text::decode_lossy;
use serde_json::Value;

use crate::{
    GamePhase, GameReply, GameTool,
    GameTool::*,
    GameView, JsonObject,
    RefusalCode::BadArgument,
    Saves,
    rules::{
        Game, Refusal, Selector,
        words::{json, quote},
    },
    saves::MoveEffects,
};

#[derive(Clone)]
pub struct Moves {
    pub saves: Saves,
}

impl Moves {
    pub fn create(&self, given: Creation) -> GameReply {
        let game = match state_in(given.initial_state_in_json).and_then(|state| Game::new(state, Utc::now()))
        {
            Ok(game) => game,
            Err(refusal) => return refused(CreateGame, None, refusal),
        };
        match self.saves.add(&game) {
            Ok(()) => {
                created(CreateGame, &game, "Created and saved a new game with the given state.".to_owned())
            }
            Err(error) => self.unavailable(CreateGame, None, &error),
        }
    }

    pub fn narrate(&self, given: Passage) -> GameReply {
        let play =
            |game: &mut Game| game.narrate(&given.progress, Utc::now()).map(|()| MoveEffects::default());
        self.play(ProgressStory, &given.game_id, play, |game, _| {
            let outcome = format!("Story advanced: {}", quote(given.progress.trim(), 60));
            let chapter = format!("Chapter: {}", game.fact("story", "chapter").as_deref().unwrap_or("N/A"));
            let mut reply =
                told(ProgressStory, game, outcome, [chapter, location(game), pending(&game.view)]);
            reply.notes.extend(changes_note(&game.view));
            reply
        })
    }

    pub fn prompt(&self, given: Offer) -> GameReply {
        let play = |game: &mut Game| game.prompt(&given.options, Utc::now()).map(|()| MoveEffects::default());
        self.play(PromptUserActions, &given.game_id, play, |game, _| {
            let outcome =
                format!("Presented {} choices to the player: {}", given.options.len(), options(&game.view));
            let situation = format!("Situation: {}", quote(&game.situation(), usize::MAX));
            let shown = format!("Changes shown and cleared: {}", game.view.turn.changes.len());
            let mut reply = told(PromptUserActions, game, outcome, [situation, shown]);
            reply.notes.extend(changes_note(&game.view));
            reply
        })
    }

    pub fn select(&self, given: Choice) -> GameReply {
        let play = |game: &mut Game| {
            let turn = game.select(&given.selected_option, given.selected_index, given.turn, Utc::now())?;
            Ok(MoveEffects { finished_turn: Some(turn), restarted: None })
        };
        self.play(SelectAction, &given.game_id, play, |game, _| chosen(SelectAction, game))
    }

    pub fn update(&self, given: Update) -> GameReply {
        let reason = given.game_over_reason.unwrap_or_default();
        let ends = given.is_game_over == Some(true);
        let done = std::cell::OnceCell::new();
        let play = |game: &mut Game| {
            let field = Selector::parse(&given.field_selector, &game.view.state)?;
            let value = unwrapped(given.value, field.get(&game.view.state));
            _ = done.set((field.to_string(), json(&value, 200), field.effect(&game.view.state, &value)));
            game.update(&field, value, Utc::now())?;
            if ends {
                game.end(&reason, Utc::now());
            }
            Ok(MoveEffects::default())
        };
        self.play(UpdateGame, &given.game_id, play, |game, _| {
            let (field, value, mut outcome) = done.get().cloned().unwrap_or_default();
            outcome.extend(ending(&game.view).map(|ending| format!(" {ending}")));
            let facts =
                [format!("Updated field: {field}"), format!("New value: {value}"), pending(&game.view)];
            let mut reply = GameReply { step: 5, ..told(UpdateGame, game, outcome, facts) };
            reply.notes.extend(changes_note(&game.view));
            if ends {
                reply.notes.push("If the player has not been shown the ending, getGame shows it.".to_owned());
            } else if !reason.trim().is_empty() {
                reply
                    .notes
                    .push("The game goes on: gameOverReason counts only with isGameOver true.".to_owned());
            }
            reply
        })
    }

    pub fn inspect(&self, given: Named) -> GameReply {
        let game = match self.find(GetGame, &given.game_id) {
            Ok(game) => game,
            Err(refusal) => return *refusal,
        };
        let view = &game.view;
        let mut outcome =
            format!("Read the game, and changed nothing. Current status: {}.", guide::standing(view));
        outcome.extend(ending(view).map(|ending| format!(" {ending}")));
        let story = match (view.turn.passages.last(), &view.last_choice) {
            (Some(passage), _) => quote(passage, usize::MAX),
            (None, Some(choice)) => quote(&choice.situation, usize::MAX),
            (None, None) => "Not started".to_owned(),
        };
        let selection = match (view.phase, &view.last_choice) {
            (GamePhase::Waiting, _) => "Pending".to_owned(),
            (GamePhase::Chosen | GamePhase::Updated, Some(choice)) => {
                format!("Made, {}", quote(&choice.selected_option, usize::MAX))
            }
            _ => "None".to_owned(),
        };
        let facts = [
            characters(view),
            location(&game),
            format!("Story: {story}"),
            format!("Player options: {}", options(view)),
            format!("Player selection: {selection}"),
            pending(view),
            history(&game),
            format!("Last updated: {}", time(view.updated_at)),
        ];
        let mut reply = told(GetGame, &game, outcome, facts);
        reply.notes.extend(changes_note(view).filter(|_| !view.is_told()));
        GameReply { history: Some(game.history), ..reply }
    }

    pub fn restart(&self, given: Named) -> GameReply {
        let play = |game: &mut Game| {
            Ok(MoveEffects { finished_turn: None, restarted: Some(game.restart(Utc::now())?) })
        };
        self.play(SelectRestart, &given.game_id, play, |game, effects| {
            restarted(SelectRestart, &game.view, effects.restarted.as_ref().unwrap_or(game))
        })
    }

    pub(super) fn find(&self, tool: GameTool, id: &str) -> Result<Game, Box<GameReply>> {
        self.saves.load(id).map_err(|error| self.unavailable(tool, Some(id), &error).into())
    }

    fn play(
        &self,
        tool: GameTool,
        id: &str,
        play: impl FnOnce(&mut Game) -> Result<MoveEffects, Refusal>,
        tell: impl FnOnce(&Game, MoveEffects) -> GameReply,
    ) -> GameReply {
        match self.saves.change(id.trim(), play) {
            Ok((game, Ok(effects))) => tell(&game, effects),
            Ok((game, Err(refusal))) => refused(tool, Some(&game), refusal),
            Err(error) => self.unavailable(tool, Some(id), &error),
        }
    }
}

pub(super) fn told(
    tool: GameTool,
    game: &Game,
    outcome: String,
    facts: impl IntoIterator<Item = String>,
) -> GameReply {
    let key_state = std::iter::once(turn(&game.view)).chain(facts).collect();
    GameReply { key_state, ..guide::reply(tool, Some(&game.view), outcome) }
}

fn created(tool: GameTool, game: &Game, outcome: String) -> GameReply {
    let facts = [characters(&game.view), location(game), format!("Created: {}", time(game.view.created_at))];
    told(tool, game, outcome, facts)
}

pub(super) fn restarted(tool: GameTool, ended: &GameView, again: &Game) -> GameReply {
    let outcome = format!(
        "The player restarted. Game {} ended after {} choice(s): {} This is a new game with the same opening state, and a new id.",
        ended.id,
        ended.turn.number - 1,
        quote(ended.ending.as_ref().map_or("", |ending| &ending.reason), 200),
    );
    created(tool, again, outcome)
}

pub(super) fn chosen(tool: GameTool, game: &Game) -> GameReply {
    let Some(choice) = &game.view.last_choice else { return told(tool, game, String::new(), []) };
    let option = quote(&choice.selected_option, usize::MAX);
    let facts = [
        format!("Situation: {}", quote(&choice.situation, usize::MAX)),
        format!("Selected: [{}] {option}", choice.selected_index),
        history(game),
    ];
    let mut reply = told(tool, game, format!("The player's choice is recorded: {option}"), facts);
    let recent = &game.history[game.history.len().saturating_sub(3)..];
    let recent: Vec<_> = recent.iter().map(|choice| quote(&choice.selected_option, 80)).collect();
    reply.notes.push(format!("Recent player choices: {}", recent.join(" → ")));
    reply
}

fn state_in(given: Value) -> Result<JsonObject, Refusal> {
    let state = match given {
        Value::String(text) => serde_json::from_str(&decode_lossy(text.as_bytes()))
            .map_err(|cause| BadArgument.because(format!("`initialStateInJson` is not JSON: {cause}.")))?,
        state => state,
    };
    match state {
        Value::Object(state) => Ok(state),
        _ => Err(BadArgument.because("`initialStateInJson` must hold a JSON object.")),
    }
}

/// Some clients send an argument that has no declared type as JSON text. Text that spells a value of the field's
/// present type is taken for that value.
fn unwrapped(value: Value, old: Option<&Value>) -> Value {
    let parsed = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    match (parsed, old.filter(|old| !old.is_string() && !old.is_null())) {
        (Some(parsed), Some(old)) if std::mem::discriminant(&parsed) == std::mem::discriminant(old) => parsed,
        _ => value,
    }
}
