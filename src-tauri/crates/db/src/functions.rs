//! The functions that SQL may call, beyond SQLite's own.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
};

use rusqlite::{Connection, functions::FunctionFlags};
use scry_filter::Argument;
use scry_home::project::Project;
use scry_wire::{Status, json::Object};

use crate::{
    body::{self, Body},
    cause,
    columns::Word,
    exchange, fault, sequences,
};

pub(crate) fn register(db: &Connection) -> rusqlite::Result<()> {
    let direct = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DIRECTONLY;
    let pure = direct | FunctionFlags::SQLITE_DETERMINISTIC;
    body::register(db, pure)?;
    db.create_aggregate_function("followers", 6, pure, sequences::Followers)?;
    db.create_scalar_function("fault", 4, pure, |call| {
        let (Word(status), text) = (call.get(0)?, |at| call.get_raw(at).as_str().ok());
        Ok(fault::of(status, text(1), text(2), call.get(3)?))
    })?;
    db.create_scalar_function("arguments", 1, pure, |call| {
        Ok(exchange::whole_arguments(&call.get::<Body<String>>(0)?.0))
    })?;
    db.create_scalar_function("argument_holds", 2, pure, |call| {
        let term = call.get_or_create_aux(1, |term| Argument::parse(term.as_str().unwrap_or_default()))?;
        Ok(call.get_raw(0).as_str().ok().and_then(Object::parse).map(|arguments| term.holds(&arguments)))
    })?;
    db.create_scalar_function("shape", 1, pure, |call| Ok(shape(&call.get::<String>(0)?)))?;
    db.create_scalar_function("cause", 3, pure, |call| {
        let Word::<Status>(status) = call.get(0)?;
        status.is_error().then(|| Ok(cause::of(status, call.get(1)?, call.get(2)?))).transpose()
    })?;
    let kinds = [("in_project", Project::Folder as fn(_) -> _), ("in_project_named", Project::Named)];
    for (name, project) in kinds {
        // Each looks at the disk once for a folder.
        let verdicts = RefCell::new(HashMap::<(String, Project), bool>::new());
        db.create_scalar_function(name, 2, direct, move |call| {
            let asked = (call.get::<Option<String>>(0)?.unwrap_or_default(), project(call.get(1)?));
            Ok(*verdicts
                .borrow_mut()
                .entry(asked)
                .or_insert_with_key(|(folder, project)| project.contains(folder)))
        })?;
    }
    Ok(())
}

/// The value of `shape:` for these argument types: `limit:number+query:string`, or `none`.
pub fn shape(argument_types: &str) -> String {
    let types = Object::parse(argument_types).unwrap_or_default();
    let members: BTreeSet<_> =
        types.members().map(|(name, kind)| format!("{name}:{}", kind.string().unwrap_or_default())).collect();
    if members.is_empty() { "none".to_owned() } else { Vec::from_iter(members).join("+") }
}
