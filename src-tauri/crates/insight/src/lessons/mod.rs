//! Lessons: what sets a tool's failures apart from its successes, found with no model.
//!
//! `columns` indexes the arguments, `candidates` lists the conditions to try, and `search` keeps those that `chance`
//! does not explain or that agents `corrected`. `words` finds what the `errors` quote, and `limits` where a number
//! becomes too much. Each condition is then counted again through its filter, so that a lesson says what its `when` finds.
//! `expiry` ends it, and `decisions` keeps what the user made of it.

mod candidates;
mod chance;
mod columns;
mod condition;
mod corrected;
mod decisions;
mod errors;
mod expiry;
mod limits;
mod search;
mod verify;
mod words;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use chance::Tally;
use condition::Condition;
pub use condition::LessonKind;
pub use decisions::{Decided, LessonState};
use scry_db::{Db, Error};
use scry_filter::{Field, Test, term};
use scry_home::{Digest, project::Project};
use scry_query::Selection;
use scry_rules::Action;
use scry_wire::json::Object;
use serde::{Deserialize, Serialize};
use verify::{Server, Tool};

use crate::{
    earlier::Earlier,
    history::{self, History, ToolCall},
    playbook::untrusted,
    rules::RuleDraft,
};

/// The calls that a lesson warns of have failed in this many sessions,
const MIN_SESSIONS: usize = 2;
/// at this rate,
const MIN_RATE: f64 = 0.66;
/// and at this rate if each session counts once.
const MIN_SESSION_RATE: f64 = 0.5;
/// Unless the errors name the argument, a lesson needs this many failures.
const MIN_FAILURES: u32 = 3;
/// The accepted chance that a tool whose failures are random gets a lesson,
const ALLOWANCE: f64 = 0.1;
/// and the most that those chances may add up to over all tools.
const ALLOWANCE_IN_ALL: f64 = 2.0;
/// A tool that fails whatever it is sent is held against the others, which are taken to fail at least this often.
const MIN_USUAL_RATE: f64 = 0.05;

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Lesson {
    /// It stays the same as more calls come.
    pub id: String,
    pub kind: LessonKind,
    pub server: String,
    /// `None` for every tool of the server.
    pub tool: Option<String>,
    /// The user's words, or else Scry's.
    pub text: String,
    pub learned_text: String,
    /// What the server itself said in most of the failures.
    pub server_text: Option<String>,
    pub state: LessonState,
    /// Why it no longer holds.
    pub expired: Option<String>,
    /// The filter for the calls that it warns of, in any store.
    pub when: String,
    /// Those of them that worked or were refused.
    pub calls: u32,
    pub failed: u32,
    /// Those in which one failed.
    pub sessions: u32,
    /// Narrows the selection to its `calls`.
    pub query: String,
    /// The successes that keep to it.
    pub contrast: LessonContrast,
    /// The note or the hint that would tell a model of it.
    pub rule: RuleDraft,
    /// It repeats text from arguments.
    #[serde(skip)]
    pub quotes_values: bool,
    /// The ids of its `calls`, and of those that failed.
    #[serde(skip)]
    pub(crate) met: Vec<i64>,
    #[serde(skip)]
    failures: Vec<i64>,
    /// What a decision on it would store.
    #[serde(skip)]
    pub record: Decided,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct LessonContrast {
    pub calls: u32,
    pub query: String,
}

impl Lesson {
    /// Whether an agent should hear of it.
    pub fn holds(&self) -> bool {
        self.state != LessonState::Dropped && self.expired.is_none()
    }

    /// Makes its queries complete, given the terms that picked the calls.
    pub fn narrow(&mut self, terms: &str) {
        for query in [&mut self.query, &mut self.contrast.query] {
            *query = format!("{query} {terms}").trim_end().to_owned();
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Rule {
    server: String,
    tool: Option<String>,
    condition: Condition,
}

impl Rule {
    fn id(&self) -> String {
        let identity = serde_json::json!([self.server, self.tool, self.condition.identity()]);
        Digest::of(identity.to_string().as_bytes())[..10].to_owned()
    }

    /// The terms for the calls that it is about.
    fn subject(&self) -> String {
        let tool = self.tool.as_ref().map_or("tool:*".to_owned(), |tool| term("tool", tool));
        format!("{} {tool}", term("server", &self.server))
    }

    /// A note is read before the mistake is made. One on every tool would cost more than the failures do, so a lesson
    /// about a whole server is a hint. Neither has the figures, which change with every call.
    fn draft(&self, users_words: Option<&str>) -> RuleDraft {
        let (server, tool) = (&self.server, self.tool.as_deref());
        let text = match (users_words, &self.condition) {
            (Some(words), _) => words.to_owned(),
            (None, Condition::Always) => "Avoid this tool: most calls of it fail.".to_owned(),
            (None, condition) => {
                let mut action = condition.advice(tool).0;
                action[..1].make_ascii_uppercase();
                action + "."
            }
        };
        if tool.is_some() {
            return RuleDraft::new(server, tool, Action::Note { text });
        }
        let when = Some(self.condition.terms(server).join(" "));
        RuleDraft { when, ..RuleDraft::new(server, None, Action::Hint { text }) }
    }

    fn when(&self) -> String {
        [vec![self.subject()], self.condition.terms(&self.server)].concat().join(" ")
    }
}

/// A call that worked or was refused, and whose arguments are known.
struct Sample<'a> {
    call: &'a ToolCall,
    arguments: &'a Object<'a>,
    failed: bool,
}

impl Sample<'_> {
    fn outcome(&self) -> (usize, bool) {
        (self.call.session, self.failed)
    }
}

/// The lessons of a selection's calls, dropped and expired ones too.
pub fn list(db: &Db, selection: &Selection, decided: &[Decided]) -> Result<Vec<Lesson>, Error> {
    let _snapshot = scry_db::columns::snapshot(db)?;
    let selection = &whatever_the_outcome(selection).without_own();
    let history = history::of(db, selection, history::MAX_CALLS)?;
    let mut lessons = learn(db, selection, &history, &Earlier::of(db, &history)?, decided)?;
    lessons.iter_mut().for_each(|lesson| lesson.narrow(&history.terms()));
    Ok(lessons)
}

/// Whether a term of the filter picks calls by how they ended.
pub fn is_about_outcome(test: &Test) -> bool {
    use Field::*;
    match test {
        Test::Field(field, _) => {
            matches!(
                field,
                Status | ErrorType | Cause | Fault | Duration | Size | Tokens | HttpStatus | Repeat | Changed
            )
        }
        Test::Words(_) | Test::Body(_) => true,
    }
}

/// Among failures alone, everything would seem to fail.
pub(crate) fn whatever_the_outcome(selection: &Selection) -> Selection {
    let mut selection = selection.clone();
    selection.filter.clauses.retain(|clause| !is_about_outcome(&clause.test));
    selection
}

/// The most sessions first. `history` has the calls of `selection`.
pub(crate) fn learn(
    db: &Db,
    selection: &Selection,
    history: &History,
    earlier: &Earlier,
    decided: &[Decided],
) -> Result<Vec<Lesson>, Error> {
    let mut servers = BTreeMap::<&str, Vec<Tool>>::new();
    for calls in history.by_tool() {
        servers.entry(&calls[0].server).or_default().push(Tool::new(calls));
    }
    let tools = || servers.values().flatten();
    let tested = tools().filter(|tool| tool.tally.failing_sessions() >= MIN_SESSIONS).count();
    let allowance = ALLOWANCE.min(ALLOWANCE_IN_ALL / tested as f64);
    let (failed, units) = tools()
        .map(|it| it.tally.share())
        .fold((0.0, 0.0), |sum, it| (sum.0 + it.failed, sum.1 + it.sessions));
    let usual_rate = (failed / units).clamp(MIN_USUAL_RATE, 0.99);
    for decided in decided {
        servers.entry(&decided.rule.server).or_default();
    }

    let mut lessons = Vec::new();
    for (name, tools) in servers {
        let server = Server { db, history, earlier, project: selection.scope.project.as_deref(), tools };
        let learned = of_server(&server, name, allowance, usual_rate)?;
        let decided = Vec::from_iter(decided.iter().filter(|decided| decided.rule.server == name));
        lessons.extend(with_decisions(&server, selection, learned, &decided)?);
    }
    lessons.sort_by_key(|it| {
        (!it.holds(), it.state != LessonState::Accepted, Reverse((it.sessions, it.failed)))
    });
    Ok(lessons)
}

fn of_server(server: &Server, name: &str, allowance: f64, usual_rate: f64) -> Result<Vec<Lesson>, Error> {
    let failing = Vec::from_iter(server.tools.iter().filter(|tool| tool.tally.failing_sessions() > 0));
    let failures = failing.iter().flat_map(|tool| &tool.calls).filter(|call| call.is_refused());
    if BTreeSet::from_iter(failures.map(|call| call.session)).len() < MIN_SESSIONS {
        return Ok(Vec::new());
    }
    let arguments = failing.iter().map(|tool| tool.parsed(server.db)).collect::<Result<Vec<_>, _>>()?;
    let samples = |explained: &HashSet<i64>, keep: &dyn Fn(&ToolCall, &Object) -> bool| {
        let calls =
            arguments.iter().flatten().filter(|(call, it)| keep(call, it) && !explained.contains(&call.id));
        Vec::from_iter(calls.map(|(call, arguments)| Sample { call, arguments, failed: call.is_refused() }))
    };
    let (mut lessons, mut explained) = (Vec::new(), HashSet::new());
    let mut keep = |tool: Option<&str>, condition, explained: &mut HashSet<i64>| {
        let rule = Rule { server: name.to_owned(), tool: tool.map(str::to_owned), condition };
        if let Some(lesson) = server.lesson(rule, None)? {
            explained.extend(&lesson.met);
            lessons.push(lesson);
        }
        Ok::<_, Error>(())
    };

    let shared = shared_names(&arguments);
    for argument in &shared {
        let samples = samples(&explained, &|_, arguments| arguments.get(argument).is_some());
        let candidates = candidates::across_tools(&samples, argument);
        for condition in search::explain(&samples, candidates, allowance / shared.len() as f64) {
            keep(None, condition, &mut explained)?;
        }
    }
    for tool in failing.iter().filter(|tool| tool.tally.failing_sessions() >= MIN_SESSIONS) {
        let (own, before) = (tool.calls[0], explained.len());
        let left =
            |explained: &HashSet<i64>| samples(explained, &|call, _| call.tool_number == own.tool_number);
        let samples = left(&explained);
        // As much as one family of the other conditions has.
        let refused_words = |samples: &[Sample]| words::refused(samples, allowance / 5.0);
        let (quoted, mut candidates) = (refused_words(&samples), candidates::of(&samples, server.earlier));
        candidates.retain(|candidate| !words::outweigh(&quoted, &samples, candidate));
        for condition in search::explain(&samples, candidates, allowance) {
            keep(Some(&own.tool), condition, &mut explained)?;
        }
        let rest = Tally::from_iter(samples.iter().map(Sample::outcome));
        if explained.len() == before
            && rest.mostly_fails()
            && rest.share().at_rate(usual_rate) <= allowance / 20.0
        {
            keep(Some(&own.tool), search::made_up(&samples).unwrap_or(Condition::Always), &mut explained)?;
        }
        for condition in if explained.len() == before { quoted } else { refused_words(&left(&explained)) } {
            keep(Some(&own.tool), condition, &mut explained)?;
        }
    }
    Ok(lessons)
}

/// The text arguments that failures of several tools have.
fn shared_names(of_tools: &[Vec<(&ToolCall, Object)>]) -> Vec<String> {
    let mut tools = BTreeMap::<&str, usize>::new();
    for calls in of_tools {
        let members = calls.iter().filter(|(call, _)| call.is_refused()).flat_map(|(_, it)| it.members());
        let names = members.filter(|(_, value)| value.type_name() == "string").map(|(name, _)| name);
        BTreeSet::from_iter(names).into_iter().for_each(|name| *tools.entry(name).or_default() += 1);
    }
    let shared = tools.into_iter().filter(|(_, tools)| *tools >= 2);
    shared.filter_map(|(name, _)| untrusted::recurring_argument(name)).map(str::to_owned).collect()
}

/// Adds the lessons that the user has decided on, and leaves out those that would only say the same in another way.
fn with_decisions(
    server: &Server,
    selection: &Selection,
    mut learned: Vec<Lesson>,
    decided: &[&Decided],
) -> Result<Vec<Lesson>, Error> {
    let mut lessons = Vec::new();
    for decided in decided {
        let relearned = learned.iter().position(|it| it.id == decided.id).map(|at| learned.remove(at));
        // The user's words may name the limit or the values as they were.
        let rule =
            relearned.filter(|_| decided.text.is_none()).map_or(decided.rule.clone(), |it| it.record.rule);
        let is_called = |tool: &Tool| rule.tool.as_ref().is_none_or(|name| *name == tool.calls[0].tool);
        let is_in_project = match (server.project, &decided.project) {
            (Some(chosen), Some(own)) => Project::Folder(chosen.to_owned()).contains(own),
            _ => true,
        };
        let is_chosen = selection.filter.matches(|field| match field {
            Field::Server => Some(scry_filter::Value::Text(&rule.server)),
            Field::Tool => rule.tool.as_deref().map(scry_filter::Value::Text),
            _ => None,
        });
        if server.tools.iter().any(is_called) || (is_in_project && is_chosen != Some(false)) {
            lessons.extend(server.lesson(rule, Some(decided))?);
        }
    }
    let covered: HashSet<_> =
        lessons.iter().filter(|it| it.expired.is_none()).flat_map(|it| &it.failures).collect();
    learned.retain(|it| it.failures.iter().filter(|id| covered.contains(id)).count() * 2 < it.failures.len());
    lessons.append(&mut learned);
    Ok(lessons)
}
