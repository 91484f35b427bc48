//! Whether a replay passed. It does only if both answers are whole and alike, and the server did not crash.

use scry_redact::MASK;
use serde::Serialize;

use super::Recorded;
use crate::{CallResult, Comparison};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Same,
    Changed,
    /// The server did not start, crashed, gave no answer either time, or took too long.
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
        self.because(verdict, format_args!("The server {crash}."))
    }

    /// With another verdict, and one more sentence in its reason.
    pub fn because(self, verdict: Verdict, reason: impl std::fmt::Display) -> Self {
        let before = self.reason.map_or(String::new(), |reason| reason + " ");
        Self { verdict, reason: Some(format!("{before}{reason}")), ..self }
    }
}

impl Recorded {
    /// `before` is its outcome and `after` the new one, both under the same rules and in the same terms.
    pub(super) fn judge(&self, before: &CallResult, after: &CallResult, ignored: &[String]) -> Judged {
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
        let comparison = Comparison::of_outcomes(before, after, ignored);
        let is_masked = [&after.result, &after.error].into_iter().flatten().any(|text| text.contains(MASK));
        let (verdict, reason) = match comparison.changes.is_empty() {
            false => (Verdict::Changed, after.message.as_deref()),
            true if !self.is_comparable() => (Verdict::Uncompared, Some("The first call got no response.")),
            true => (Verdict::Same, is_masked.then_some("Its secrets are masked, and were not compared.")),
        };
        Judged { verdict, reason: reason.map(Into::into), comparison }
    }
}
