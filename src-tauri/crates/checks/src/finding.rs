use std::cell::OnceCell;

use scry_redact::MASK;
use scry_wire::{Direction, describe::shorten, json};

use crate::{Revision, Rule, Side};

const MAX_QUOTE: usize = 80;
/// One frame may hold thousands of faulty items.
const MAX_PER_FRAME: usize = 200;

/// One breach of a rule. Its message holds no value from a payload, so repeats of a fault are equal.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub rule: &'static Rule,
    pub side: Side,
    pub message: String,
}

impl Finding {
    pub fn of_server(rule: &'static Rule, message: impl Into<String>) -> Self {
        Self { rule, side: Side::Server, message: message.into() }
    }
}

/// Collects the findings on one frame.
pub(crate) struct Notes<'a> {
    pub revision: Option<Revision>,
    pub findings: Vec<Finding>,
    from: Direction,
    /// The frame after redaction, if that changed it.
    redacted: Option<&'a str>,
    /// Its strings without their escapes.
    decoded: OnceCell<String>,
}

impl<'a> Notes<'a> {
    pub fn new(from: Direction, revision: Option<Revision>, redacted: Option<&'a str>) -> Self {
        Self { revision, findings: Vec::new(), from, redacted, decoded: OnceCell::new() }
    }

    /// Does nothing if the rule is not one of this revision.
    pub fn add(&mut self, rule: &'static Rule, message: impl Into<String>) {
        if rule.applies_to(self.revision) && self.findings.len() < MAX_PER_FRAME {
            let side = if rule.side == Side::Sender { Side::sending(self.from) } else { rule.side };
            let finding = Finding { rule, side, message: message.into() };
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
    }

    pub fn is_modern(&self) -> bool {
        self.revision.is_some_and(Revision::is_modern)
    }

    /// Rules read a frame as it was sent, so text from it may be repeated only if redaction left it there.
    pub fn safe(&self, text: &str) -> String {
        let decoded = |frame| self.decoded.get_or_init(|| json::words(frame).collect::<Vec<_>>().join("\0"));
        let kept = self.redacted.is_none_or(|frame| frame.contains(text) || decoded(frame).contains(text));
        if kept { shorten(text, MAX_QUOTE) } else { MASK.to_owned() }
    }

    pub fn quote(&self, text: &str) -> String {
        format!("`{}`", self.safe(text))
    }

    /// A JSON pointer, without array positions so that one fault in many items is one finding.
    pub fn pointer(&self, pointer: &str) -> String {
        let step = |step: &str| if step.parse::<usize>().is_ok() { "*".to_owned() } else { self.safe(step) };
        let steps: Vec<_> = pointer.split('/').skip(1).map(step).collect();
        format!("`/{}`", shorten(&steps.join("/"), MAX_QUOTE))
    }
}
