//! Whether a replay passed. It does only if both answers are whole and alike, and the server did not crash.

use scry_redact::{MASK, Redactor};
use serde::Serialize;

use super::Recorded;
use crate::{CallResult, Comparison};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Same,
    Changed,
    /// The server did not start, crashed, or gave no answer either time.
    Failed,
    /// It was answered, but the recording has no whole answer.
    Uncompared,
    Skipped,
    /// Not sent, for want of consent.
    Unapproved,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Judged {
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub comparison: Comparison,
}

impl Judged {
    pub fn without_comparison(verdict: Verdict, reason: impl ToString) -> Self {
        Self { verdict, reason: Some(reason.to_string()), comparison: Comparison::default() }
    }

    /// `crash` is from [`crate::Session::finish`], after this call.
    pub fn ending_in(self, crash: Option<String>) -> Self {
        let Some(crash) = crash else { return self };
        let verdict = if self.verdict == Verdict::Changed { Verdict::Changed } else { Verdict::Failed };
        let before = self.reason.map_or(String::new(), |reason| reason + " ");
        Self { verdict, reason: Some(format!("{before}The server {crash}.")), ..self }
    }
}

impl Recorded {
    /// `after` has been through the same redactor.
    pub fn judge(&self, after: &CallResult, redactor: &Redactor, ignored: &[String]) -> Judged {
        if !after.is_answered() && !self.is_comparable() {
            let reason = after.message.as_deref().unwrap_or("The server was not reached.");
            return Judged::without_comparison(Verdict::Failed, reason);
        }
        if self.answer_is_cut {
            return Judged::without_comparison(
                Verdict::Uncompared,
                "The first response was not stored whole.",
            );
        }
        let comparison = self.compare(after, redactor, ignored);
        let is_masked = [&after.result, &after.error].into_iter().flatten().any(|text| text.contains(MASK));
        let (verdict, reason) = match comparison.changes.is_empty() {
            false => (Verdict::Changed, after.message.as_deref()),
            true if !self.is_comparable() => (Verdict::Uncompared, Some("The first call got no response.")),
            true => (Verdict::Same, is_masked.then_some("Its secrets are masked, and were not compared.")),
        };
        Judged { verdict, reason: reason.map(Into::into), comparison }
    }
}
