//! Numbers for the names that calls repeat. Each table has the columns of `calls` that it stands for, so a
//! filter's terms on those columns can be tried once per label rather than once per call.

use std::collections::HashMap;

use rusqlite::{
    Connection, OptionalExtension, Row, params_from_iter,
    types::{Value, ValueRef},
};
use scry_filter::Field;
use scry_wire::{Direction, Status};

use crate::{
    Source, Where,
    columns::{self, Word},
};

pub struct Table {
    pub name: &'static str,
    pub fields: &'static [Field],
}

pub const TABLES: [Table; 4] = [
    Table { name: "callers", fields: &[Field::Project, Field::Client, Field::Agent] },
    Table {
        name: "subjects",
        fields: &[
            Field::Server,
            Field::Tool,
            Field::Method,
            Field::Transport,
            Field::Direction,
            Field::Source,
        ],
    },
    Table { name: "outcomes", fields: &[Field::Status, Field::ErrorType, Field::Cause, Field::Intervention] },
    Table { name: "contexts", fields: &[Field::Session, Field::AgentId, Field::Connection] },
];
/// The place of the one table that grows with the store.
pub const CONTEXTS: usize = 3;

impl Table {
    /// The column that holds a field. A cause is stored here, and worked out in `calls`.
    pub fn column(field: Field) -> &'static str {
        match field {
            Field::Cause => "cause",
            Field::Intervention => "intervention",
            _ => crate::calls::expression(field),
        }
    }

    /// One more than the highest number.
    pub fn end(&self, db: &Connection) -> rusqlite::Result<usize> {
        let sql = format!("SELECT coalesce(max(id), 0) + 1 FROM {}", self.name);
        db.prepare_cached(&sql)?.query_row([], |row| Ok(row.get::<_, u32>(0)? as usize))
    }

    /// For each number, whether its label meets `clause`.
    pub fn meeting(&self, db: &Connection, clause: &Where) -> rusqlite::Result<Vec<bool>> {
        let mut meets = vec![false; self.end(db)?];
        let sql = format!("SELECT id FROM {} WHERE {}", self.name, clause.sql());
        for id in columns::all(db, &sql, clause.params(), |row| row.get::<_, u32>(0))? {
            meets[id as usize] = true;
        }
        Ok(meets)
    }

    /// The number of the label that starts at `row`'s column `first`, which is added if it is new.
    pub fn store(&self, db: &Connection, row: &Row, first: usize) -> rusqlite::Result<usize> {
        let values: Vec<Value> =
            (first..first + self.fields.len()).map(|column| row.get(column)).collect::<Result<_, _>>()?;
        let (name, columns, marks) = (self.name, self.names(), vec!["?"; values.len()].join(", "));
        let ask =
            |sql: String| db.prepare_cached(&sql)?.query_row(params_from_iter(&values), |row| row.get(0));
        let id: u32 = match ask(format!("SELECT id FROM {name} WHERE ({columns}) IS ({marks})")).optional()? {
            Some(id) => id,
            None => ask(format!("INSERT INTO {name} ({columns}) VALUES ({marks}) RETURNING id"))?,
        };
        Ok(id as usize)
    }

    fn names(&self) -> String {
        self.fields.iter().copied().map(Self::column).collect::<Vec<_>>().join(", ")
    }
}

/// Makes the number of a label that has not come before, from its table, its row and its first column.
type NewLabel<'a> = &'a mut dyn FnMut(usize, &Row, usize) -> rusqlite::Result<usize>;

/// Gives rows of `calls` their numbers.
pub struct Numbering<'a> {
    known: HashMap<Vec<u8>, usize>,
    key: Vec<u8>,
    new: NewLabel<'a>,
}

impl<'a> Numbering<'a> {
    pub fn new(new: NewLabel<'a>) -> Self {
        Self { known: HashMap::new(), key: Vec::new(), new }
    }

    /// The columns of [`TABLES`] start at `first`.
    pub fn of(&mut self, row: &Row, mut first: usize) -> rusqlite::Result<[usize; TABLES.len()]> {
        let mut numbers = [0; TABLES.len()];
        for (index, table) in TABLES.iter().enumerate() {
            self.key.clear();
            self.key.push(index as u8);
            for column in first..first + table.fields.len() {
                // Neither byte occurs in UTF-8.
                match row.get_ref(column)? {
                    ValueRef::Integer(number) => self.key.extend(number.to_le_bytes()),
                    text => self.key.extend(text.as_bytes_or_null()?.unwrap_or(&[0xfe])),
                }
                self.key.push(0xff);
            }
            numbers[index] = match self.known.get(&self.key) {
                Some(number) => *number,
                None => *self.known.entry(self.key.clone()).or_insert((self.new)(index, row, first)?),
            };
            first += table.fields.len();
        }
        Ok(numbers)
    }
}

#[derive(Debug, Clone)]
pub struct Caller {
    pub client: Option<String>,
    pub agent: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Subject {
    pub server: String,
    pub tool: Option<String>,
    pub method: String,
    pub transport: Option<String>,
    pub direction: Direction,
    pub source: Source,
}

impl Subject {
    /// The tool, or else the method.
    pub fn name(&self) -> &str {
        self.tool.as_deref().unwrap_or(&self.method)
    }
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub status: Status,
    /// Set if the call failed.
    pub cause: Option<String>,
}

/// What one model has before it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Context {
    pub session: Session,
    /// `None` for the main agent.
    pub agent_id: Option<String>,
}

/// One conversation, as far as it can be told apart.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Session {
    Named(String),
    /// The client names none, so its connection stands for it.
    OfConnection(Option<i64>),
}

/// What a scan's numbers stand for. Two numbers may stand for the same.
#[derive(Debug, Default)]
pub struct Legend {
    pub callers: Vec<Caller>,
    pub subjects: Vec<Subject>,
    pub outcomes: Vec<Outcome>,
    /// A detail.
    pub contexts: Vec<Context>,
}

impl Legend {
    pub fn load(db: &Connection, details: bool) -> rusqlite::Result<Self> {
        let mut legend = Self::default();
        for (index, table) in TABLES.iter().enumerate().filter(|(index, _)| details || *index != CONTEXTS) {
            let sql = format!("SELECT id, {} FROM {} ORDER BY id", table.names(), table.name);
            columns::all(db, &sql, [], |row| {
                // The numbers that are not in use are filled with copies.
                while legend.push(index, row, 1)? < row.get::<_, u32>(0)? as usize {}
                Ok(())
            })?;
        }
        Ok(legend)
    }

    /// Makes one session of the connections that keep-alive has started in each other's place.
    pub fn join_restarts(&mut self, db: &Connection) -> rusqlite::Result<()> {
        let sql = "SELECT run.id, first.id FROM connections run
                   JOIN connections first ON first.journal_id = run.continues_first WHERE run.continues IS NOT NULL";
        let firsts: HashMap<i64, i64> = HashMap::from_iter(columns::all(db, sql, [], |row| row.try_into())?);
        for context in &mut self.contexts {
            if let Session::OfConnection(Some(id)) = &mut context.session {
                *id = *firsts.get(id).unwrap_or(id);
            }
        }
        Ok(())
    }

    /// Adds the label of `table` that starts at `row`'s column `first`, and returns its number.
    pub fn push(&mut self, table: usize, row: &Row, first: usize) -> rusqlite::Result<usize> {
        fn add<T>(labels: &mut Vec<T>, label: T) -> usize {
            labels.push(label);
            labels.len() - 1
        }
        Ok(match table {
            0 => add(&mut self.callers, Caller { client: row.get(first + 1)?, agent: row.get(first + 2)? }),
            1 => {
                let subject = Subject {
                    server: row.get(first)?,
                    tool: row.get(first + 1)?,
                    method: row.get(first + 2)?,
                    transport: row.get(first + 3)?,
                    direction: row.get::<_, Word<_>>(first + 4)?.0,
                    source: row.get::<_, Word<_>>(first + 5)?.0,
                };
                add(&mut self.subjects, subject)
            }
            CONTEXTS => {
                let session = match row.get(first)? {
                    Some(name) => Session::Named(name),
                    None => Session::OfConnection(row.get(first + 2)?),
                };
                add(&mut self.contexts, Context { session, agent_id: row.get(first + 1)? })
            }
            _ => {
                let outcome = Outcome { status: row.get::<_, Word<_>>(first)?.0, cause: row.get(first + 2)? };
                add(&mut self.outcomes, outcome)
            }
        })
    }
}
