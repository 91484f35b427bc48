//! The moves over a real `library.db`, as the server makes them.

use scry_game::{GameCall, GamePhase, GameReply, GameTool, RefusalCode, Saves, moves::Moves};
use scry_home::DataDir;
use serde_json::{Value, from_value, json};

fn moves(dir: &tempfile::TempDir) -> Moves {
    Moves { saves: Saves::new(&DataDir::at(dir.path())) }
}

fn make(moves: &Moves, call: &GameCall) -> GameReply {
    let given = Value::from(call.parameters.clone());
    match call.tool {
        GameTool::CreateGame => moves.create(from_value(given).unwrap()),
        GameTool::ProgressStory => moves.narrate(from_value(given).unwrap()),
        GameTool::PromptUserActions => moves.prompt(from_value(given).unwrap()),
        GameTool::SelectAction => moves.select(from_value(given).unwrap()),
        GameTool::UpdateGame => moves.update(from_value(given).unwrap()),
        tool => panic!("{tool:?} is no step of a turn"),
    }
}

fn look(moves: &Moves, id: &str) -> GameReply {
    moves.inspect(from_value(json!({ "gameId": id })).unwrap())
}

/// Follows the advice from a game that does not exist to the player's first move.
fn waiting(moves: &Moves) -> GameReply {
    let mut reply = look(moves, "none");
    assert_eq!(reply.error, Some(RefusalCode::UnknownGame));
    while let Some(next) = &reply.next {
        reply = make(moves, next);
        assert_eq!(reply.error, None, "{}", reply.outcome);
    }
    reply
}

#[test]
fn each_advised_call_succeeds_as_it_stands_and_get_game_advises_the_same() {
    let dir = tempfile::tempdir().unwrap();
    let moves = moves(&dir);
    let mut reply = waiting(&moves);
    for step in [4, 5, 2, 3, 4] {
        reply = make(&moves, reply.next.as_ref().or(reply.waiting_for.first()).unwrap());
        let seen = look(&moves, reply.game_id.as_ref().unwrap());
        assert_eq!((reply.error, reply.step), (None, step), "{}", reply.outcome);
        assert_eq!((&seen.next, &seen.waiting_for), (&reply.next, &reply.waiting_for));
    }
}

#[test]
fn a_second_click_is_refused_and_changes_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let moves = moves(&dir);
    let choices = waiting(&moves).waiting_for;
    let [first, second] = [0, 1].map(|index| make(&moves, &choices[index]));
    assert_eq!((second.error, second.game), (Some(RefusalCode::AlreadyChosen), first.game));
}

#[tokio::test]
async fn a_wait_ends_with_a_choice_from_another_connection() {
    let dir = tempfile::tempdir().unwrap();
    let (narrator, player) = (moves(&dir), moves(&dir));
    let reply = waiting(&narrator);
    let wait = |seconds: u8| {
        narrator.wait(from_value(json!({ "gameId": reply.game_id, "timeoutSeconds": seconds })).unwrap())
    };
    assert_eq!(wait(0).await.unwrap().next.unwrap().tool, GameTool::WaitForAction);
    let (heard, _) = tokio::join!(wait(25), async { make(&player, &reply.waiting_for[1]) });
    assert_eq!(heard.unwrap().game.unwrap().phase, GamePhase::Chosen);
}
