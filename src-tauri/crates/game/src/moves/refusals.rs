//! Refusals, each with the way forward.

use super::{GameServer, facts::turn, guide};
use crate::{
    GamePhase, GameReply, GameStatus, GameTool,
    GameTool::{CreateGame, UpdateGame},
    RefusalCode::{Storage, UnknownGame},
    SaveError,
    rules::{
        Game, Refusal,
        words::{line, quote},
    },
};

const SAVES_SUGGESTED: usize = 5;

impl GameServer {
    /// For a call that did not get as far as its game, which may or may not exist.
    pub fn refuse(&self, tool: GameTool, id: Option<&str>, refusal: Refusal) -> GameReply {
        if let Some(game) = id.and_then(|id| self.saves.load(id.trim()).ok()?) {
            return refused(tool, Some(&game), refusal);
        }
        let mut reply = refused(tool, None, refusal);
        reply.game_id = id.map(|id| line(id, 64));
        if tool != CreateGame {
            let saves = self.saves.list().unwrap_or_default();
            reply.notes.extend(saves.iter().take(SAVES_SUGGESTED).map(|game| {
                let (title, turn, id) = (quote(&game.title, usize::MAX), game.turn, &game.id);
                format!("To go on with {title} (turn {turn}) instead, call getGame with gameId \"{id}\".")
            }));
        }
        reply
    }

    pub fn unavailable(&self, tool: GameTool, id: Option<&str>, error: &SaveError) -> GameReply {
        let refusal = match error {
            SaveError::Unknown(id) => UnknownGame.because(format!("There is no game {}.", quote(id, 64))),
            _ => Storage.because(format!("Storage failed: {error}.")),
        };
        self.refuse(tool, id, refusal)
    }
}

pub(super) fn refused(tool: GameTool, game: Option<&Game>, refusal: Refusal) -> GameReply {
    let view = game.map(|game| &game.view);
    let mut reply = guide::reply(tool, view, format!("{} Nothing was changed.", refusal.message));
    (reply.status, reply.error) = (GameStatus::Error, Some(refusal.code));
    if let Some(view) = view {
        reply.key_state = vec![turn(view), format!("Current status: {}", guide::standing(view))];
        let may_update = !matches!(view.phase, GamePhase::Waiting | GamePhase::Over);
        if tool == UpdateGame && may_update {
            reply.next = Some(guide::update(view, "Make the update again, with the fault put right."));
        }
    }
    reply
}
