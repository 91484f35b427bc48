//! The words that a model will get from a rule, and what the rule would have done to the recorded calls.

use std::{cmp::Reverse, collections::BTreeSet};

use scry_checks::tokens;
use scry_db::{Db, Error, columns, exchange, fault};
use scry_query::Selection;
use scry_rules::{Action, READER, preview};
use scry_wire::{Status, describe::shorten, json::Object, tokens::estimate};
use serde::Serialize;
use serde_json::json;

use super::{
    RuleDraft,
    listed::{self, ListedTool},
};
use crate::{
    history::{self, ToolCall},
    playbook::wording::{count, number},
};

/// Of the tools whose description a note changes.
const SHOWN_TOOLS: usize = 3;
/// Of what the server said before Scry's words.
const SHOWN_CHARS: usize = 600;
/// The latest calls that are tried for an example. Retention may have cut their results.
const TRIED_EXAMPLES: usize = 5;

/// One place where a model reads a rule's words. The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ModelText {
    /// Where that is. Names are in backticks.
    pub place: String,
    /// The server's own words that come first, from a recorded list or call. A long result shows only its end.
    pub before: String,
    /// Exactly what Scry adds.
    pub added: String,
}

/// The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct PastEffect {
    /// The calls that it would have touched, which `query` opens.
    pub calls: u32,
    pub sessions: u32,
    pub query: String,
    /// Estimated, and at most, since a model may read on.
    pub tokens_kept_out: u64,
    /// Estimated, of Scry's own words.
    pub tokens_added: u64,
    /// The successful calls that it would have refused, which `blocked_query` opens.
    pub blocked: u32,
    pub blocked_query: Option<String>,
    /// One or two sentences.
    pub summary: String,
}

/// Without the store there are no words of the server's to show around Scry's.
pub fn texts_alone(draft: &RuleDraft) -> Vec<ModelText> {
    texts(draft, &[], None)
}

pub fn of(db: &Db, draft: &RuleDraft) -> Result<(Vec<ModelText>, PastEffect), Error> {
    let _snapshot = columns::snapshot(db)?;
    let outcome = match draft.action {
        Action::Hint { .. } => "status:tool_error,rpc_error".to_owned(),
        Action::Cap { tokens } => format!("tokens>{tokens} -status:rpc_error"),
        Action::KeepAlive { .. } => format!("fault:{}", fault::CRASH),
        _ => String::new(),
    };
    let terms = [draft.subject(), draft.when.clone().unwrap_or_default(), outcome];
    let terms = Vec::from_iter(terms.into_iter().filter(|terms| !terms.is_empty())).join(" ");
    let read = |terms: &str| {
        history::of(db, &Selection::of(terms).map_err(Error::BadFilter)?.without_own(), history::MAX_CALLS)
    };
    let history = read(&terms)?;
    let (calls, tools) = (&history.calls, listed::of(db, draft)?);
    // A list is given to each session that has the server, whichever tools it calls.
    let contexts = match draft.action.kind().changes_lists() {
        true => read(&RuleDraft { tool: None, ..draft.clone() }.subject())?.sessions.len() as u64,
        false => 0,
    };
    let sessions = BTreeSet::from_iter(calls.iter().map(|call| call.session)).len() as u32;
    let mut past = PastEffect {
        calls: calls.len() as u32,
        sessions,
        query: format!("{terms} {}", history.terms()),
        tokens_kept_out: 0,
        tokens_added: 0,
        blocked: 0,
        blocked_query: None,
        summary: String::new(),
    };
    if matches!(draft.action, Action::Hide | Action::Fail { .. }) {
        past.blocked = calls.iter().filter(|call| call.status == Status::Ok).count() as u32;
        past.blocked_query = (past.blocked > 0).then(|| format!("{} status:ok", past.query));
    }
    past.summary = weigh(&mut past, &draft.action, calls, &tools, contexts);
    let example = example(db, &draft.action, calls)?;
    Ok((texts(draft, &tools, example), past))
}

/// Fills in the tokens, and gives the summary.
fn weigh(
    past: &mut PastEffect,
    action: &Action,
    calls: &[ToolCall],
    tools: &[ListedTool],
    contexts: u64,
) -> String {
    let these = format!("{} in {}", count(past.calls, "call"), count(past.sessions, "session"));
    let failed = calls.iter().filter(|call| call.status.is_error()).count() as u64;
    let each_session = match contexts {
        0 | 1 => "each session".to_owned(),
        _ => format!("each of the server's {}", count(contexts, "session")),
    };
    let refused = match past.blocked {
        _ if calls.is_empty() => "It would have refused no recorded call.".to_owned(),
        0 => format!("It would have refused {these}, none of which worked."),
        blocked => format!("It would have refused {these}, of which {} worked.", number(blocked)),
    };
    match action {
        Action::Hide if tools.is_empty() => refused,
        Action::Hide => {
            let each: u64 = tools.iter().map(|tool| tool.tokens).sum();
            past.tokens_kept_out = each * contexts;
            let tools = count(tools.len() as u64, "tool");
            format!("{refused} It takes {tools}, about {}, out of {each_session}.", count(each, "token"))
        }
        Action::Fail { .. } => refused,
        Action::Note { text } => {
            let each = tokens::count(text) * tools.len().max(1) as u64;
            past.tokens_added = each * contexts;
            let cost = format!("It adds about {} to {each_session}.", count(each, "token"));
            match calls.is_empty() {
                true => cost,
                false => format!(
                    "Agents would have had it for {these}, of which {} failed. {cost}",
                    number(failed)
                ),
            }
        }
        Action::KeepAlive { .. } if calls.is_empty() => {
            "No recorded call of this server broke off.".to_owned()
        }
        Action::KeepAlive { .. } => {
            format!(
                "{these} broke off. Where the server's process had ended, it would have been started again."
            )
        }
        _ if calls.is_empty() => "It would have touched no recorded call.".to_owned(),
        Action::Hint { text } => {
            past.tokens_added = estimate(text) * u64::from(past.calls);
            format!(
                "It would have followed the failures of {these}, for about {}.",
                count(past.tokens_added, "token")
            )
        }
        Action::Cap { tokens } => {
            let sent = calls.iter().map(|call| call.result_tokens);
            past.tokens_kept_out = sent.clone().map(|sent| sent.saturating_sub((*tokens).into())).sum();
            past.tokens_added = listed::reader_tokens() * contexts;
            format!(
                "It would have cut {these}, and kept about {} of their {} out if no agent read on. The tool for \
                 reading on adds about {} to {each_session}.",
                number(past.tokens_kept_out),
                count(sent.sum::<u64>(), "token"),
                count(listed::reader_tokens(), "token"),
            )
        }
        Action::Delay { .. } => format!("It would have delayed {these}."),
    }
}

/// What the rule makes of a recorded answer.
fn example(db: &Db, action: &Action, calls: &[ToolCall]) -> Result<Option<ModelText>, Error> {
    if !matches!(action, Action::Hint { .. } | Action::Cap { .. }) {
        return Ok(None);
    }
    let mut latest = Vec::from_iter(calls.iter().rev().take(TRIED_EXAMPLES));
    latest.sort_by_key(|call| Reverse(call.status == Status::Ok));
    for call in latest {
        let Some(answer) = exchange::answer(db, call.id)? else { continue };
        let Some(fields) = Object::parse(&answer.text) else { continue };
        let like = format!("as for call {}", call.id);
        let text = match action {
            Action::Hint { text } if answer.is_rpc_error => {
                let before = end_of(&fields.string("message").unwrap_or_default());
                Some(continued(format!("The message of an error, {like}"), before, text))
            }
            Action::Hint { text } => Some(ModelText {
                place: format!("A further block of a failed result, {like}"),
                before: end_of(&blocks(&answer.text).join("\n")),
                added: text.clone(),
            }),
            Action::Cap { tokens } => preview::capped(&answer.text, *tokens).map(|part| {
                let mut blocks = blocks(&part.result);
                blocks.pop();
                let place = format!("The last block of a cut result, {like}");
                ModelText { place, before: end_of(&blocks.join("\n")), added: part.footer }
            }),
            _ => None,
        };
        if text.is_some() {
            return Ok(text);
        }
    }
    Ok(None)
}

fn texts(draft: &RuleDraft, tools: &[ListedTool], example: Option<ModelText>) -> Vec<ModelText> {
    let alone = |place: &str, added: &str| ModelText {
        place: place.into(),
        before: String::new(),
        added: added.into(),
    };
    match &draft.action {
        Action::Hide => {
            let tool = draft.tool.as_deref().or(tools.first().map(|tool| &*tool.name)).unwrap_or("TOOL");
            let error =
                if listed::is_about_calls(draft) { preview::refused_error } else { preview::hidden_error };
            vec![alone("The error for a call of it", &error(tool))]
        }
        Action::Note { text } if tools.is_empty() => vec![alone("The end of the tool's description", text)],
        Action::Note { text } => {
            let described = |tool: &ListedTool| {
                continued(format!("The description of `{}`", tool.name), tool.description.clone(), text)
            };
            tools.iter().take(SHOWN_TOOLS).map(described).collect()
        }
        Action::Hint { text } => {
            vec![example.unwrap_or_else(|| alone("A further block of a failed result", text))]
        }
        Action::Cap { tokens } => {
            let made_up =
                || Some(alone("The last block of a cut result, for example", &made_up_part(*tokens)?.footer));
            let reader = preview::reader_tool();
            let about =
                Object::parse(&reader).and_then(|tool| tool.string("description")).unwrap_or_default();
            let reader =
                alone(&format!("The description of `{READER}`, which the server's list gains"), &about);
            example.or_else(made_up).into_iter().chain([reader]).collect()
        }
        Action::Fail { text } => vec![alone("The tool error for each call", text)],
        Action::Delay { .. } | Action::KeepAlive { .. } => Vec::new(),
    }
}

/// `before` and `added`, joined, are the whole text.
fn continued(place: String, before: String, text: &str) -> ModelText {
    let added = preview::description(&before, text).split_off(before.len());
    ModelText { place, before, added }
}

/// The first part of a result of about twice the cap. A cap of millions has a footer like any other.
fn made_up_part(tokens: u32) -> Option<preview::FirstPart> {
    let tokens = tokens.min(100_000);
    let text = "word ".repeat(tokens as usize * 2);
    preview::capped(&json!({"content": [{"type": "text", "text": text}]}).to_string(), tokens)
}

fn blocks(result: &str) -> Vec<String> {
    let content = Object::parse(result).and_then(|result| result.get("content"));
    let blocks = content.map(|content| content.objects()).unwrap_or_default();
    blocks.iter().filter_map(|block| Some(block.string("text")?.into_owned())).collect()
}

fn end_of(text: &str) -> String {
    let backwards = String::from_iter(text.chars().rev().take(SHOWN_CHARS + 1));
    shorten(&backwards, SHOWN_CHARS).chars().rev().collect()
}
