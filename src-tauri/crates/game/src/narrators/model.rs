//! The narrator that is a language model. Each turn is a fresh conversation, briefed from the saved game.

use scry_model::{Agent, CancellationToken, Conversation, Ending, Event, Supervisor, ToolCall, ToolRun};
use serde::Serialize;
use serde_json::{Value, json};

use super::PlayError;
use crate::{GamePhase, GameTool, GameTurn, GameView, SaveError, Saves, rules::words::line};

pub const AGENT: &str = "model-narrator";
/// Choosing is the player's.
const TOOLS: [GameTool; 4] =
    [GameTool::UpdateGame, GameTool::ProgressStory, GameTool::PromptUserActions, GameTool::GetGame];
const TURNS_RECALLED: usize = 8;
/// Small models often answer in prose at first, and use the tools when told again.
const ATTEMPTS: usize = 2;

const INSTRUCTIONS: &str = "You narrate a text adventure. The player sees only what you send through the tools. \
In each turn: call updateGame once for each thing that changes, with its new value; then call progressStory with \
60 to 150 words in the second person; then call promptUserActions with 2 to 4 short options, and stop. Never choose \
for the player. Let choices cost something, and bring the story to an end in about fifteen turns: tell the last \
passage, then call updateGame with isGameOver and gameOverReason.";

/// What the model is doing, while the player waits.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum NarratorProgress {
    Asking,
    Thinking,
    /// The next piece of what it says outside the tools.
    Saying {
        text: String,
    },
    Calling {
        tool: String,
    },
    RateLimited {
        seconds: u32,
    },
}

pub struct Turn<'a, F> {
    pub saves: &'a Saves,
    pub id: &'a str,
    pub on_progress: F,
}

pub fn opening_state(hero: &str, premise: &str) -> Value {
    let hero = Some(hero.trim()).filter(|name| !name.is_empty()).unwrap_or("Mira");
    let mut state = json!({
        "title": format!("{hero}’s Tale"),
        "characters": [{ "name": hero, "hp": 20, "maxHp": 20 }],
        "inventory": [],
        "world": {},
    });
    if !premise.trim().is_empty() {
        state["premise"] = json!(premise.trim());
    }
    state
}

impl<F: Fn(NarratorProgress) + Sync> Turn<'_, F> {
    pub async fn narrate(&self, mut agent: Agent, cancel: &CancellationToken) -> Result<(), PlayError> {
        agent.tools.only = TOOLS.map(|tool| tool.name().to_owned()).into();
        let mut conversation = Conversation::new(INSTRUCTIONS);
        conversation.id = self.id.into();
        let mut prompt = briefing(&self.saves.game(self.id)?, &self.saves.story(self.id)?);
        let mut said = String::new();
        for _ in 0..ATTEMPTS {
            let answer = agent.ask(&mut conversation, &prompt, self, cancel).await?;
            let game = self.saves.game(self.id)?;
            if game.is_told() || answer.ending == Ending::Cancelled {
                return Ok(());
            }
            if let Some(shortfall) = answer.ending.shortfall() {
                return Err(PlayError::Unfinished(format!("the model did not finish the turn. {shortfall}")));
            }
            prompt = format!("The player has not seen that, and is waiting. {}", to_do(&game));
            said = answer.text;
        }
        let said = if said.is_empty() { "nothing".into() } else { format!("“{}”", line(&said, 160)) };
        Err(PlayError::Unfinished(format!(
            "the model offered no choices, and said {said}. Try again, or choose a model that can call tools"
        )))
    }
}

impl<F: Fn(NarratorProgress) + Sync> Supervisor for Turn<'_, F> {
    fn on_event(&self, event: Event) {
        (self.on_progress)(match event {
            Event::Asking(_) => NarratorProgress::Asking,
            Event::Thinking(_) => NarratorProgress::Thinking,
            Event::Text(text) => NarratorProgress::Saying { text },
            Event::ToolStarted(call) => NarratorProgress::Calling { tool: call.tool },
            Event::Waiting(seconds) => NarratorProgress::RateLimited { seconds: seconds.ceil() as u32 },
            _ => return,
        });
    }

    /// Choosing this narrator allows its moves in this game, and in none of the user's others. A mistyped id is left
    /// for the server to explain.
    async fn approve(&self, call: &ToolCall) -> Result<(), String> {
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let other = arguments["gameId"].as_str().map(str::trim).filter(|id| *id != self.id);
        match other.is_none_or(|id| matches!(self.saves.game(id), Err(SaveError::Unknown(_)))) {
            true => Ok(()),
            false => {
                Err(format!("That is another game, which you may not change. Yours is \"{}\".", self.id))
            }
        }
    }

    fn is_done(&self, _run: &ToolRun) -> bool {
        self.saves.game(self.id).ok().is_none_or(|game| game.is_told())
    }
}

fn briefing(game: &GameView, turns: &[GameTurn]) -> String {
    let mut parts =
        vec![format!("Narrate turn {} of the game with gameId \"{}\".", game.turn.number, game.id)];
    for turn in &turns[turns.len().saturating_sub(TURNS_RECALLED)..] {
        parts.extend(turn.passages.iter().map(|passage| format!("Told in turn {}: {passage}", turn.number)));
        let chosen = turn.selected_index.and_then(|index| turn.options.get(index as usize));
        parts.extend(chosen.map(|option| format!("The player chose: {option}")));
    }
    parts.push(format!("The state now: {}", json!(game.state)));
    if !game.turn.changes.is_empty() {
        let changes: Vec<_> = game.turn.changes.iter().map(|change| change.description.as_str()).collect();
        parts.push(format!("Already applied in this turn, so do not apply again: {}.", changes.join("; ")));
    }
    parts.push(to_do(game).into());
    parts.join("\n\n")
}

fn to_do(game: &GameView) -> &'static str {
    match game.phase {
        GamePhase::Opening => {
            "Begin the story, from its premise if it has one. Use updateGame to set title, world.location and \
             inventory, then call progressStory, then promptUserActions."
        }
        GamePhase::Narrated => "This turn's passage is told. Call promptUserActions.",
        _ => {
            "Call updateGame for what the choice changes, if anything, then progressStory, then promptUserActions."
        }
    }
}
