//! Refusals, each with the way forward.

use super::{Moves, facts::turn, guide};
use crate::{
    GameReply, GameStatus, GameTool,
    GameTool::{CreateGame, UpdateGame},
    RefusalCode::{BadArgument, Storage, UnknownGame},
    SaveError,
    rules::{
        Game, Refusal,
        words::{line, quote},
    },
};

const SAVES_SUGGESTED: usize = 5;

impl Moves {
    pub fn refuse_arguments(&self, tool: GameTool, id: Option<&str>, why: String) -> GameReply {
        self.refuse(tool, id, BadArgument.because(why))
    }

    /// For a call that did not get as far as its game, which may or may not exist.
    fn refuse(&self, tool: GameTool, id: Option<&str>, refusal: Refusal) -> GameReply {
        if let Some(game) = id.and_then(|id| self.saves.load(id).ok()) {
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

    pub(super) fn unavailable(&self, tool: GameTool, id: Option<&str>, error: &SaveError) -> GameReply {
        let refusal = match error {
            SaveError::Unknown(id) => UnknownGame.because(format!("There is no game {}.", quote(id, 64))),
            _ => {
                tracing::error!(%error, "cannot use the saved games");
                Storage.because(format!("Storage failed: {error}."))
            }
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
        if tool == UpdateGame && !view.is_told() {
            reply.next = Some(guide::update(view, "Make the update again, with the fault put right."));
        }
    }
    reply
}
