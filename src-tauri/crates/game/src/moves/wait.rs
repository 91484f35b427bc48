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

enum WaitState {
    Final(Box<GameReply>),
    PlayersMove(Box<Game>),
}

impl Moves {
    pub async fn wait(self: Arc<Self>, given: Wait) -> Result<GameReply, JoinError> {
        let seconds = given.timeout_seconds.unwrap_or(LONGEST_WAIT);
        let deadline = Instant::now() + Duration::from_secs(seconds.into());
        let changed = Arc::new(Notify::new());
        let announce = changed.clone();
        // Before the first look, so that no move falls between the two.
        let _watch = self.saves.watch(move || announce.notify_one());
        let look = |since| {
            let (server, id) = (self.clone(), given.game_id.clone());
            spawn_blocking(move || server.look(&id, since))
        };
        let mut state = look(None).await?;
        loop {
            let game = match state {
                WaitState::Final(reply) => return Ok(*reply),
                WaitState::PlayersMove(game) => game,
            };
            let next_look = async {
                _ = tokio::time::timeout(LOOK_AGAIN, changed.notified()).await;
                look(Some(game.view.turn.number)).await
            };
            match timeout_at(deadline, next_look).await {
                Ok(seen) => state = seen?,
                Err(_) => return Ok(still_waiting(&game, seconds)),
            }
        }
    }

    /// `since` is the turn in which the wait began.
    fn look(&self, id: &str, since: Option<u32>) -> WaitState {
        let game = match self.find(WaitForAction, id) {
            Ok(game) => game,
            Err(refusal) => return WaitState::Final(refusal),
        };
        let view = &game.view;
        let again = view.ending.as_ref().and_then(|ending| ending.restarted_as.as_deref());
        let reply = match (view.phase, again) {
            (_, Some(again)) => match self.find(WaitForAction, again) {
                Ok(again) => restarted(WaitForAction, view, &again),
                Err(refusal) => *refusal,
            },
            // Another narrator may have gone on already.
            _ if since.is_some_and(|turn| turn < view.turn.number) => chosen(WaitForAction, &game),
            (Chosen | Updated, _) => chosen(WaitForAction, &game),
            (Waiting | Over, _) => return WaitState::PlayersMove(game.into()),
            (Opening | Narrated, _) => refused(
                WaitForAction,
                Some(&game),
                OutOfTurn.because("The player has no options to choose from."),
            ),
        };
        WaitState::Final(reply.into())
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
