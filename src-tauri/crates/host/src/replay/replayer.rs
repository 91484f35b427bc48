//! What one call of a replay means for the next: its fresh values, and the secrets that the server has issued.

use scry_redact::Redactor;
use scry_wire::{
    Status,
    json::{Json, Object},
};
use serde_json::{Value, json};

use super::{
    Judged, Recorded, RecordedAnswer, Verdict, masks,
    secrets::{LONG, Secrets},
};
use crate::{CallResult, Comparison, Error, Fresh, FreshRules, Item, Reply, Request, Window};

pub struct Replayer {
    pub fresh: Fresh,
    /// By the user.
    given: Secrets,
    /// By the server, where the recording has masks. They only ever go back to it.
    issued: Secrets,
    /// The names of the members that are not compared.
    ignored: Vec<String>,
}

pub struct Judgement {
    pub judged: Judged,
    /// Redacted.
    pub outcome: CallResult,
    /// If it changed, the new outcome as it is to be recorded.
    pub accepted: Option<CallResult>,
}

impl Replayer {
    /// `calls` are all that will be replayed.
    pub fn new<'a>(
        rules: FreshRules,
        ignored: &[String],
        calls: impl IntoIterator<Item = &'a Recorded>,
    ) -> Self {
        let mut fresh = Fresh::new(rules);
        for call in calls {
            fresh.read_request(&call.arguments);
            call.answers.iter().flat_map(|it| &it.result).for_each(|text| fresh.read_request(text));
            call.outcome.result.iter().chain(&call.outcome.error).for_each(|text| fresh.read_answer(text));
        }
        Self { fresh, given: Secrets::default(), issued: Secrets::default(), ignored: ignored.into() }
    }

    /// `name` is that of a masked argument, or its path, which may start with the tool's name.
    pub fn give_secret(&mut self, name: &str, value: &str) {
        self.given.add(name, value);
    }

    /// For the server's other words, once they are redacted.
    pub fn hide_secrets(&self, text: &str) -> String {
        self.issued.hide_in_text(&self.given.hide_in_text(text))
    }

    /// With this run's values in place of the recorded ones, and of the masks.
    pub fn request(
        &mut self,
        call: &Recorded,
        edited: Option<&str>,
        tools: &[Item],
    ) -> Result<Request, Error> {
        let params = call.params_to_send(edited)?;
        let name = params["name"].as_str().unwrap_or_default();
        let tool = tools.iter().find(|tool| tool.id == name);
        let tool: Value =
            tool.and_then(|tool| serde_json::from_str(&tool.definition).ok()).unwrap_or_default();
        let schema = json!({ "properties": { "arguments": tool["inputSchema"] } });
        call.request_with(self.prepared(name, &params.to_string(), &schema)?)
    }

    /// The same for what the client answered, by method. `None` declines.
    pub fn answers(&mut self, call: &Recorded) -> Result<Vec<(String, Option<Value>)>, Error> {
        let prepare = |RecordedAnswer { method, result }: &RecordedAnswer| {
            let result = result.as_ref().map(|text| self.prepared("", text, &Value::Null)).transpose()?;
            result.iter().try_for_each(|result| call.check_unmasked(result))?;
            Ok((method.clone(), result))
        };
        call.answers.iter().map(prepare).collect()
    }

    fn prepared(&mut self, tool: &str, json: &str, schema: &Value) -> Result<Value, Error> {
        let carried = serde_json::from_str(&self.fresh.carry(json));
        let mut value = carried.map_err(|cause| Error::BadJson { what: "what was recorded", cause })?;
        for secrets in [&self.given, &self.issued] {
            secrets.fill(tool, ("", ""), &mut value, schema);
        }
        Ok(value)
    }

    /// `ran` is when the replay of `call` did.
    pub fn judge_reply(
        &mut self,
        call: &Recorded,
        reply: &Reply,
        ran: Window,
        redactor: &Redactor,
    ) -> Judgement {
        if let Some((recorded, sent)) = call.outcome.result.as_ref().zip(reply.outcome(None).result) {
            let uncovered =
                masks::uncovered(recorded, &sent).into_iter().filter(|(_, value)| value.len() >= LONG);
            uncovered.for_each(|(name, value)| self.issued.add(&name, &value));
        }
        self.judge(call, reply.outcome(Some(redactor)), ran, redactor)
    }

    /// `outcome` has been through the same redactor.
    pub fn judge(
        &mut self,
        call: &Recorded,
        outcome: CallResult,
        ran: Window,
        redactor: &Redactor,
    ) -> Judgement {
        self.fresh.pass(call.ran, ran);
        let before = self.given.hide(call.outcome.clone().redacted(redactor));
        let outcome = each_text(self.given.hide(outcome), &before, masks::cover);
        let settled = each_text(outcome.clone(), &before, |recorded, text| self.settle(recorded, text));
        // Only now, since the recording may show in one place a token that it masks in another.
        let [before, settled, outcome] = [before, settled, outcome].map(|it| self.issued.hide(it));
        let judged = call.judge(&before, &settled, &self.ignored);
        let accepted = (judged.verdict == Verdict::Changed && settled.is_answered())
            .then(|| each_text(settled, &before, |_, text| self.fresh.accept(text)));
        Judgement { judged, outcome, accepted }
    }

    /// `recorded` is a JSON array. If they changed, this also gives the definitions as they are to be recorded,
    /// in which those that did not change keep their text.
    pub fn judge_tools(
        &mut self,
        recorded: &str,
        tools: &[Item],
        redactor: &Redactor,
    ) -> (Judged, Option<Vec<String>>) {
        let listed = format!("[{}]", Vec::from_iter(tools.iter().map(|it| it.definition.as_str())).join(","));
        let [before, after] = [recorded, &listed].map(|tools| {
            self.given
                .hide(answered(format!(r#"{{"tools":{tools}}}"#)).redacted(redactor))
                .result
                .unwrap_or_default()
        });
        let after = self.settle(&before, &after);
        let (olds, news) = (named_tools(&before), named_tools(&after));
        let compare = |olds: &[(String, &str)], news: &[(String, &str)]| {
            let [before, after] = [olds, news].map(|tools| {
                let members = tools.iter().map(|(name, text)| format!("{}:{text}", json!(name)));
                answered(format!("{{{}}}", Vec::from_iter(members).join(",")))
            });
            Comparison::of_outcomes(&before, &after, &self.ignored)
        };
        let comparison = compare(&olds, &news);
        if comparison.changes.is_empty() {
            return (Judged { verdict: Verdict::Same, reason: None, comparison }, None);
        }
        let accepted = news.chunks(1).map(|new| {
            let same =
                olds.chunks(1).find(|old| old[0].0 == new[0].0 && compare(old, new).changes.is_empty());
            same.unwrap_or(new)[0].1.to_owned()
        });
        let accepted = Some(accepted.collect());
        (Judged { verdict: Verdict::Changed, reason: None, comparison }, accepted)
    }

    /// A line with both a mask and a fresh value fits its record only once that value is settled.
    fn settle(&mut self, recorded: &str, replayed: &str) -> String {
        masks::cover(recorded, &self.fresh.settle(recorded, replayed))
    }
}

/// `change` gets the recorded result or error, and then the new one.
fn each_text(
    outcome: CallResult,
    recorded: &CallResult,
    mut change: impl FnMut(&str, &str) -> String,
) -> CallResult {
    let mut change = |text: Option<String>, recorded: &Option<String>| {
        text.map(|text| change(recorded.as_deref().unwrap_or("null"), &text))
    };
    let (result, error) = (change(outcome.result, &recorded.result), change(outcome.error, &recorded.error));
    CallResult { result, error, ..outcome }
}

fn answered(result: String) -> CallResult {
    CallResult { status: Status::Ok, result: Some(result), error: None, message: None, duration_ms: None }
}

fn named_tools(result: &str) -> Vec<(String, &str)> {
    let tools = Object::parse(result).and_then(|it| it.get("tools")).map(Json::items).unwrap_or_default();
    tools
        .into_iter()
        .filter_map(|tool| Some((tool.object().string("name")?.into_owned(), tool.text())))
        .collect()
}
