//! Turns: one prompt and all the work that it caused.

pub use scry_db::TurnSource;
use scry_query::{turn, turns};
pub use scry_query::{
    turn::{ServerUse, Thinking, ToolStatus, Turn, TurnDetail},
    turns::{ListedTurn, TurnList, TurnPage, TurnSort, TurnSummary},
};

use crate::{Context, Error, Result, Selection};

pub fn list(context: &Context, selection: &Selection, page: TurnPage) -> Result<TurnList> {
    Ok(turns::list(context.db()?, selection, page)?)
}

pub fn get(context: &Context, id: i64) -> Result<TurnDetail> {
    Ok(turn::get(context.db()?, id)?)
}

/// Visits the latest `limit` turns, or all for 0, oldest first and in flat memory. `session` is the start of an id.
/// Says whether there are earlier ones.
pub fn each<E: From<Error> + From<scry_db::Error>>(
    context: &Context,
    session: Option<&str>,
    limit: u32,
    mut visit: impl FnMut(Turn) -> Result<(), E>,
) -> Result<bool, E> {
    let db = context.db()?;
    turns::each_id(db, session, limit, |id| visit(turn::get(db, id)?.turn))
}
