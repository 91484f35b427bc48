//! A filter as a `WHERE` clause.

use rusqlite::types::Value;
use scry_db::{Where, body::FRAME_TEXT, sequences};
use scry_filter::{Condition, Field, Filter, Test, Words};
use scry_home::project::Project;

/// Over `calls`.
pub(crate) fn of(filter: &Filter) -> Where {
    over(filter, scry_db::calls::expression)
}

/// Over a table that has each field in the given `column`.
pub(crate) fn over(filter: &Filter, column: fn(Field) -> &'static str) -> Where {
    filter.clauses.iter().fold(Where::default(), |all, clause| {
        let mut values = Vec::new();
        let sql = match &clause.test {
            Test::Field(field, any_of) => {
                let sql = either(any_of.iter().map(|it| condition(column(*field), it, &mut values)).collect());
                match field {
                    // This lets the index of edited calls serve.
                    Field::Rule | Field::Action => format!("rules IS NOT NULL AND ({sql})"),
                    Field::Previous => sequences::following(&sql, filter.time_range().0),
                    Field::Succeeded => sequences::after_success(&sql),
                    Field::Running => sequences::while_running(&sql),
                    _ => sql,
                }
            }
            Test::Words(words) => {
                values.push(phrase(words).into());
                "id IN (SELECT rowid FROM search WHERE search MATCH ?)".to_owned()
            }
            Test::Body(text) => {
                values.push(text.clone().into());
                format!("EXISTS (SELECT 1 FROM frames WHERE call_id = calls.id AND body_contains({FRAME_TEXT}, ?))")
            }
        };
        let negation = match (clause.negated, &clause.test) {
            (false, _) => "",
            // Arguments that were not stored may or may not have met it.
            (true, Test::Field(Field::Arguments, _)) => " IS FALSE",
            // A call without a tool is not `tool:echo`, so it is `-tool:echo`; plain NOT would give NULL.
            (true, _) => " IS NOT TRUE",
        };
        all.and_with(format!("({sql}){negation}"), values)
    })
}

fn condition(column: &str, condition: &Condition, values: &mut Vec<Value>) -> String {
    let mut with = |text: &str, sql: String| {
        values.extend(sql.matches('?').map(|_| text.to_owned().into()));
        sql
    };
    match condition {
        // The index on tools ignores case.
        Condition::Exactly(text) => with(text, format!("({column} = ? COLLATE NOCASE AND {column} = ?)")),
        Condition::Is(text) => with(text, format!("{column} = ? COLLATE NOCASE")),
        Condition::Wildcard(pattern) => with(&like(pattern), format!("{column} LIKE ? ESCAPE '\\'")),
        Condition::InProject(Project::Folder(path)) => with(path, format!("in_project({column}, ?)")),
        Condition::InProject(Project::Named(name)) => with(name, format!("in_project_named({column}, ?)")),
        Condition::Argument(argument) => with(argument.term(), format!("argument_holds({column}, ?)")),
        Condition::Missing => format!("{column} IS NULL"),
        Condition::OneOf(words) => format!("{column} IN ('{}')", words.join("', '")),
        Condition::Within(range) => {
            let (test, bounds) = match range.clone().into_inner() {
                (least, most) if least == most => ("= ?", vec![least]),
                (least, i64::MAX) => (">= ?", vec![least]),
                (i64::MIN, most) => ("<= ?", vec![most]),
                (least, most) => ("BETWEEN ? AND ?", vec![least, most]),
            };
            values.extend(bounds.into_iter().map(Value::from));
            format!("{column} {test}")
        }
    }
}

/// In groups, because SQLite nests a chain of ORs as deep as it is long, and refuses a depth of 1,000.
fn either(conditions: Vec<String>) -> String {
    const GROUP: usize = 50;
    if conditions.len() <= GROUP {
        return conditions.join(" OR ");
    }
    Vec::from_iter(conditions.chunks(GROUP).map(|group| format!("({})", group.join(" OR ")))).join(" OR ")
}

/// A query of the search index.
pub(crate) fn phrase(Words { text, prefix }: &Words) -> String {
    format!("\"{}\"{}", text.replace('"', "\"\""), if *prefix { "*" } else { "" })
}

/// A `LIKE` pattern in which only `*` is wild. The escape character is the backslash.
pub(crate) fn like(value: &str) -> String {
    value.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_").replace('*', "%")
}
