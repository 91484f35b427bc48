//! `waitForAction`: hearing of a move that the player makes through any process.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::Notify,
    task::{JoinError, spawn_blocking},
    time::{Instant, timeout_at},
};

use super::{
    Moves,
    arguments::{LONGEST_WAIT, Wait},
    chosen, guide,
    refusals::refused,
    restarted, told,
};
use crate::{GamePhase::*, GameReply, GameTool::WaitForAction, RefusalCode::OutOfTurn, rules::Game};

/// A writer that is killed just after its commit announces nothing.
const LOOK_AGAIN: Duration = Duration::from_secs(2);

impl Moves {
    pub async fn wait(&self, given: Wait) -> Result<GameReply, JoinError> {
        let seconds = given.timeout_seconds.unwrap_or(LONGEST_WAIT);
        let deadline = Instant::now() + Duration::from_secs(seconds.into());
        let changed = Arc::new(Notify::new());
        let announce = changed.clone();
        // Before the first look, so that no move falls between the two.
        let _watch = self.saves.watch(move || announce.notify_one());
        let mut since = None;
        loop {
            let (moves, id) = (self.clone(), given.game_id.clone());
            let game = match spawn_blocking(move || moves.look(&id, since)).await? {
                Ok(game) if Instant::now() >= deadline => return Ok(still_waiting(&game, seconds)),
                Ok(game) => game,
                Err(reply) => return Ok(*reply),
            };
            since = Some(game.view.turn.number);
            _ = timeout_at(deadline.min(Instant::now() + LOOK_AGAIN), changed.notified()).await;
        }
    }

    /// The game while it is the player's move, or else the reply that ends the wait.
    /// `since` is the turn in which the wait began.
    fn look(&self, id: &str, since: Option<u32>) -> Result<Game, Box<GameReply>> {
        let game = self.find(WaitForAction, id)?;
        let view = &game.view;
        let again = view.ending.as_ref().and_then(|ending| ending.restarted_as.as_deref());
        let reply = match (view.phase, again) {
            (_, Some(again)) => restarted(WaitForAction, view, &self.find(WaitForAction, again)?),
            // Another narrator may have gone on already.
            _ if since.is_some_and(|turn| turn < view.turn.number) => chosen(WaitForAction, &game),
            (Chosen | Updated, _) => chosen(WaitForAction, &game),
            (Waiting | Over, _) => return Ok(game),
            (Opening | Narrated, _) => refused(
                WaitForAction,
                Some(&game),
                OutOfTurn.because("The player has no options to choose from."),
            ),
        };
        Err(reply.into())
    }
}

fn still_waiting(game: &Game, seconds: u8) -> GameReply {
    if game.view.phase == Over {
        let outcome =
            format!("The game is over, and the player has not restarted in {seconds} s. You can stop here.");
        return told(WaitForAction, game, outcome, []);
    }
    let outcome = format!("The player has not chosen in {seconds} s: call again.");
    let notes = vec!["Do not choose for the player.".to_owned()];
    GameReply { next: Some(guide::wait_again(&game.view)), notes, ..told(WaitForAction, game, outcome, []) }
}
