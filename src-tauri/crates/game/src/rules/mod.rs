//! A game and its moves. A move that is refused may leave the game half changed, so it is made on a copy.

mod changes;
mod labels;
mod selector;
#[cfg(test)]
pub(crate) mod tests;
pub mod words;

use chrono::{DateTime, Utc};
pub(crate) use selector::Selector;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use words::{line, quote};

use crate::{
    GameEnding, GamePhase, GamePhase::*, GameTurn, GameView, JsonObject, PastChoice, RefusalCode,
    RefusalCode::*,
};

pub(crate) const HISTORY: usize = 10;
const STATE_BYTES: usize = 256 << 10;
const STATE_DEPTH: usize = 32;
const PASSAGES: usize = 10;
const CHANGES: usize = 200;
const SITUATION_LENGTH: usize = 200;

type Time = DateTime<Utc>;

/// Why a move was not made.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Refusal {
    pub code: RefusalCode,
    pub message: String,
}

impl RefusalCode {
    pub(crate) fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Game {
    pub view: GameView,
    /// The last choices, oldest first.
    pub history: Vec<PastChoice>,
    /// What a restart begins with.
    opening: JsonObject,
    /// The state when this turn began. The turn's changes are its difference from the present one.
    baseline: JsonObject,
    /// List members whose name was set in this turn, and which are still the same thing.
    renamed: Vec<String>,
}

impl Game {
    pub fn new(state: JsonObject, now: Time) -> Result<Self, Refusal> {
        check_size(&state)?;
        let view = GameView {
            id: uuid::Uuid::new_v4().to_string(),
            title: title(&state),
            revision: 1,
            phase: Opening,
            state: state.clone(),
            turn: GameTurn { number: 1, ..GameTurn::default() },
            last_choice: None,
            ending: None,
            created_at: now,
            updated_at: now,
        };
        Ok(Self { view, history: Vec::new(), opening: state.clone(), baseline: state, renamed: Vec::new() })
    }

    pub fn narrate(&mut self, passage: &str, now: Time) -> Result<(), Refusal> {
        self.narrators_move()?;
        let (passage, passages) = (passage.trim(), &mut self.view.turn.passages);
        if passage.is_empty() {
            return Err(BadArgument.because("`progress` is blank. It must tell what happens."));
        }
        if passages.last().is_some_and(|last| last == passage) {
            return Err(OutOfTurn.because("This passage has just been told."));
        }
        if passages.len() == PASSAGES {
            return Err(TooLarge.because(format!("A turn has at most {PASSAGES} passages.")));
        }
        passages.push(passage.to_owned());
        self.advance(Narrated, now);
        Ok(())
    }

    pub fn prompt(&mut self, options: &[String], now: Time) -> Result<(), Refusal> {
        self.narrators_move()?;
        if self.view.phase != Narrated {
            return Err(
                OutOfTurn.because("Nothing has been told in this turn, so there is nothing to answer.")
            );
        }
        let options: Vec<_> = options.iter().map(|option| option.trim().to_owned()).collect();
        for (index, option) in options.iter().enumerate() {
            if option.is_empty() {
                return Err(BadArgument.because(format!("Option [{index}] is blank.")));
            }
            if options[..index].contains(option) {
                return Err(BadArgument.because(format!("{} is offered twice.", quote(option, 80))));
            }
        }
        self.view.turn.options = options;
        self.advance(Waiting, now);
        Ok(())
    }

    /// Returns the turn that the choice ends. `turn` is the one that the player was looking at.
    pub fn select(
        &mut self,
        option: &str,
        index: u32,
        turn: Option<u32>,
        now: Time,
    ) -> Result<GameTurn, Refusal> {
        self.not_over()?;
        let number = self.view.turn.number;
        if let Some(turn) = turn.filter(|turn| *turn < number) {
            return Err(AlreadyChosen.because(format!("The player has already chosen in turn {turn}.")));
        }
        match (self.view.phase, &self.view.last_choice) {
            (Waiting, _) if turn.is_none_or(|turn| turn == number) => {}
            (Chosen | Updated, Some(choice)) => {
                let chosen = quote(&choice.selected_option, 80);
                return Err(AlreadyChosen.because(format!("The player has already chosen {chosen}.")));
            }
            _ => return Err(OutOfTurn.because("No options have been offered for that turn yet.")),
        }
        let options = &self.view.turn.options;
        let asked = quote(option, 80);
        match options.iter().position(|offered| offered == option.trim()) {
            Some(at) if at == index as usize => {}
            Some(at) => return Err(NotOffered.because(format!("{asked} is option [{at}], not [{index}]."))),
            None => return Err(NotOffered.because(format!("{asked} is not one of the options."))),
        }
        let choice = PastChoice {
            turn: number,
            situation: self.situation(),
            options: options.clone(),
            selected_option: option.trim().to_owned(),
            selected_index: index,
            timestamp: now,
        };
        self.history.push(choice.clone());
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        self.view.last_choice = Some(choice);
        self.baseline = self.view.state.clone();
        self.renamed.clear();
        self.advance(Chosen, now);
        let next = GameTurn { number: number + 1, ..GameTurn::default() };
        Ok(GameTurn { selected_index: Some(index), ..std::mem::replace(&mut self.view.turn, next) })
    }

    pub fn update(&mut self, selector: &Selector, value: Value, now: Time) -> Result<(), Refusal> {
        self.narrators_move()?;
        let state = &mut self.view.state;
        selector.set(state, value)?;
        check_size(state)?;
        self.renamed.extend(selector.renames().filter(|member| !self.renamed.contains(member)));
        let changes = changes::between(&self.baseline, state, &self.renamed, &self.view.turn.changes, now);
        if changes.len() > CHANGES {
            return Err(TooLarge.because(format!("A turn changes at most {CHANGES} fields.")));
        }
        self.view.turn.changes = changes;
        self.view.title = title(state);
        self.advance(if self.view.phase == Chosen { Updated } else { self.view.phase }, now);
        Ok(())
    }

    pub fn end(&mut self, reason: &str, now: Time) {
        let reason =
            Some(reason.trim()).filter(|reason| !reason.is_empty()).unwrap_or("The story has ended.");
        self.view.ending = Some(GameEnding { reason: reason.to_owned(), restarted_as: None });
        self.advance(Over, now);
    }

    /// Returns a new game with this one's opening state.
    pub fn restart(&mut self, now: Time) -> Result<Self, Refusal> {
        let Some(ending) = &mut self.view.ending else {
            return Err(OutOfTurn.because("This game is not over. To leave it for another, call createGame."));
        };
        if let Some(id) = &ending.restarted_as {
            return Err(AlreadyChosen.because(format!("This game has already been restarted, as {id}.")));
        }
        let again = Self::new(self.opening.clone(), now)?;
        ending.restarted_as = Some(again.view.id.clone());
        self.advance(Over, now);
        Ok(again)
    }

    /// Lets the game be restarted again, if `id` is the game that it was restarted as.
    pub fn forget_restart(&mut self, id: &str) {
        if let Some(ending) = &mut self.view.ending
            && ending.restarted_as.take_if(|again| again == id).is_some()
        {
            self.view.revision += 1;
        }
    }

    /// The start of this turn's last passage.
    pub fn situation(&self) -> String {
        line(self.view.turn.passages.last().map_or("", String::as_str), SITUATION_LENGTH)
    }

    pub fn location(&self) -> Option<String> {
        self.fact("world", "location")
    }

    /// A conventional field such as `world.location`, in its group or at the top of the state.
    pub fn fact(&self, group: &str, key: &str) -> Option<String> {
        let state = &self.view.state;
        let value = state.get(group).and_then(|group| group.get(key)).or_else(|| state.get(key))?;
        labels::name_of(value).map(|name| line(&name, 80)).filter(|name| !name.is_empty())
    }

    fn not_over(&self) -> Result<(), Refusal> {
        match &self.view.ending {
            Some(ending) => {
                Err(GameOver.because(format!("The game is over: {}", quote(&ending.reason, 200))))
            }
            None => Ok(()),
        }
    }

    fn narrators_move(&self) -> Result<(), Refusal> {
        self.not_over()?;
        if self.view.phase == Waiting {
            return Err(OutOfTurn.because("The player has options and has not chosen yet."));
        }
        Ok(())
    }

    fn advance(&mut self, phase: GamePhase, now: Time) {
        self.view.phase = phase;
        self.view.revision += 1;
        self.view.updated_at = now;
    }
}

fn title(state: &JsonObject) -> String {
    let title = state.get("title").and_then(labels::name_of).map(|title| line(&title, 120));
    title.filter(|title| !title.is_empty()).unwrap_or_else(|| "Untitled game".to_owned())
}

/// Every reply carries the state, and a save that is nested too deeply could not be read back.
fn check_size(state: &JsonObject) -> Result<(), Refusal> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(members) => 1 + members.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    if state.values().any(|value| depth(value) >= STATE_DEPTH) {
        return Err(
            TooLarge.because(format!("The state would be nested more than {STATE_DEPTH} levels deep."))
        );
    }
    let bytes = serde_json::to_vec(state).map_or(0, |json| json.len());
    if bytes > STATE_BYTES {
        let (size, limit) = (bytes.div_ceil(1024), STATE_BYTES >> 10);
        return Err(
            TooLarge.because(format!("The state would be {size} KiB of JSON; the limit is {limit} KiB."))
        );
    }
    Ok(())
}
