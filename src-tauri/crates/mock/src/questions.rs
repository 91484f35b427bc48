//! Asking a client what the server asked in a call. The recorded result follows only from the recorded answers.

use scry_db::capture::Question;
use scry_wire::json::{Json, Object};
use serde_json::json;

use crate::{
    masks, params,
    recording::{Recording, Take, on_one_line},
    reply::{Outcome, object},
};

const ELICITATION: &str = "elicitation/create";
const PREFIX: &str = "scry-mock-";

/// How far a call has come: which time that its request was made, and which of that one's questions is next.
#[derive(Clone, Copy)]
pub struct Place {
    pub request: usize,
    pub take: usize,
    pub question: usize,
}

impl Place {
    pub fn take(self, recording: &Recording) -> &Take {
        &recording.requests[self.request].takes[self.take]
    }

    /// From a retry's `requestState`.
    pub fn read(recording: &Recording, request: usize, state: &str) -> Option<Self> {
        let (take, question) = state.strip_prefix(PREFIX)?.split_once('-')?;
        let place = Self { request, take: take.parse().ok()?, question: question.parse().ok()? };
        recording.requests[request].takes.get(place.take)?.questions.get(place.question).map(|_| place)
    }

    /// The next question that this client can answer, with its place.
    pub fn next<'a>(self, recording: &'a Recording, capabilities: &Object) -> Option<(Self, &'a Question)> {
        let mut left = self.take(recording).questions.iter().enumerate().skip(self.question);
        let (question, found) = left.find(|(_, question)| can_answer(capabilities, question))?;
        Some((Self { question, ..self }, found))
    }

    /// After this answer to its question. It is in another take if only that one had such an answer.
    pub fn after(self, recording: &Recording, answer: Option<&Object>) -> Option<Self> {
        let takes = &recording.requests[self.request].takes;
        let own = &takes[self.take].questions[..=self.question];
        let is_like = |take: &usize| {
            takes[*take].questions.get(..=self.question).is_some_and(|other| {
                let results = |questions: &[Question]| {
                    Vec::from_iter(questions[..self.question].iter().map(|it| it.result.clone()))
                };
                let asked = &other[self.question];
                results(other) == results(own)
                    && asked.method == own[self.question].method
                    && is_recorded(asked, answer)
            })
        };
        let take = (self.take..takes.len()).chain(0..self.take).find(is_like)?;
        Some(Self { take, question: self.question + 1, ..self })
    }

    pub fn key(self, question: &Question) -> String {
        question.key.clone().unwrap_or_else(|| format!("question-{}", self.question + 1))
    }

    /// The modern result that asks all that is left of its round.
    pub fn input_required(self, recording: &Recording, capabilities: &Object) -> Outcome {
        let round = self.take(recording).questions[self.question].round;
        let next = |place: Self| place.next(recording, capabilities);
        let asked = std::iter::successors(next(self), |(place, _)| {
            next(Self { question: place.question + 1, ..*place })
        });
        let asked = asked.take_while(|(_, question)| question.round == round).map(|(place, question)| {
            (
                place.key(question),
                object([("method", json!(question.method).to_string()), ("params", sent(question))]),
            )
        });
        let asked = Vec::from_iter(asked);
        let result = object([
            ("resultType", json!("input_required").to_string()),
            ("inputRequests", object(asked.iter().map(|(key, question)| (key.as_str(), question)))),
            ("requestState", json!(format!("{PREFIX}{}-{}", self.take, self.question)).to_string()),
        ]);
        Outcome::Result(result.into())
    }
}

/// The legacy request that asks it.
pub fn request(id: &str, question: &Question) -> String {
    let (id, method, params) = (json!(id), json!(question.method), sent(question));
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{method},"params":{params}}}"#)
}

fn recorded(question: &Question) -> Option<Object<'_>> {
    Object::parse(question.params.as_ref()?)
}

fn sent(question: &Question) -> String {
    on_one_line(&params::relevant(&recorded(question).unwrap_or_default())).into()
}

/// A capture is untrusted, so nobody is asked to visit a URL of it.
fn can_answer(capabilities: &Object, question: &Question) -> bool {
    recorded(question).is_some_and(|params| match question.method.as_str() {
        ELICITATION => capabilities
            .get("elicitation")
            .map(Json::object)
            .is_some_and(|modes| !params.has("url") && (modes.has("form") || !modes.has("url"))),
        "sampling/createMessage" => {
            capabilities.get("sampling").is_some_and(|it| !params.has("tools") || it.object().has("tools"))
        }
        _ => false,
    })
}

/// A person has to choose as was recorded. A model never says the same twice, so any answer of its will do.
fn is_recorded(question: &Question, answer: Option<&Object>) -> bool {
    match (question.result.as_deref().and_then(Object::parse), answer) {
        (Some(old), Some(new)) if question.method == ELICITATION => {
            let [old, new] = [&old, new].map(params::relevant);
            Json::parse(&old).zip(Json::parse(&new)).is_some_and(|(old, new)| masks::fits(old, new, 0))
        }
        (old, new) => old.is_some() == new.is_some(),
    }
}
