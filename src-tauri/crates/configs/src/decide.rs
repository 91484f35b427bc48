//! What state one server is in, and what wrapping or unwrapping does to it. No I/O.

use crate::{
    ServerState as State, Step, WrapMode,
    claude_code::Approval,
    entry::{Entry, Kind},
    launch::Relay,
    rewrite,
};

/// Everything known about one server name.
pub struct Facts<'a> {
    pub shared: Option<&'a Entry>,
    pub local: Option<&'a Entry>,
    /// The fingerprint of the shared entry when Scry copied it, unless the data was cleared since.
    pub copied: Option<&'a str>,
    pub approval: Approval,
    pub relay: &'a Relay,
}

pub struct Verdict {
    pub state: State,
    pub note: Option<String>,
    pub offer: Option<Offer>,
}

pub struct Offer {
    pub step: Step,
    /// Whether it takes the user's word, as it runs something unapproved or drops their edits.
    pub only_by_name: bool,
    /// The shared entry's new text.
    pub shared: Option<String>,
    pub local: Option<LocalEdit>,
}

pub enum LocalEdit {
    /// Make a private copy with this text, taken from the shared file.
    Copy(String),
    /// Give the private copy this text; it stays a private copy.
    Repoint(String),
    /// Give it this text and leave it to the user.
    Release(String),
    Remove,
}

impl Verdict {
    fn is(state: State) -> Self {
        Self { state, note: None, offer: None }
    }

    fn note(self, note: impl ToString) -> Self {
        Self { note: Some(note.to_string()), ..self }
    }

    fn offer(self, step: Step, shared: Option<String>, local: Option<LocalEdit>) -> Self {
        Self { offer: Some(Offer { step, only_by_name: false, shared, local }), ..self }
    }

    fn only_by_name(self, only_by_name: bool) -> Self {
        Self { offer: self.offer.map(|offer| Offer { only_by_name, ..offer }), ..self }
    }
}

const SHADOWED: &str =
    "Claude Code starts your own local entry of this name instead, and Scry leaves that alone";

impl<'a> Facts<'a> {
    /// The local entry, if Scry wrote it.
    pub fn private_copy(&self) -> Option<&'a Entry> {
        let launch = self.local?.launch().filter(|launch| launch.is_wrapped())?;
        self.local.filter(|_| self.copied.is_some() || launch.command == self.relay.program)
    }

    /// What the private copy was made from, as far as anything tells.
    pub fn origin(&self) -> Option<String> {
        let (copy, shared) = (self.private_copy()?.fingerprint(), self.shared_fingerprint());
        if copy == shared { shared } else { self.copied.map(String::from) }
    }

    pub fn wrap(&self, mode: WrapMode) -> Verdict {
        let stdio = self.shared.filter(|shared| shared.launch().is_some());
        match (stdio, self.private_copy(), mode) {
            (None, Some(_), _) => self
                .describe()
                .offer(Step::Remove, None, Some(LocalEdit::Remove))
                .only_by_name(self.is_edited()),
            (None, None, _) => self.describe(),
            (Some(shared), _, WrapMode::Shared) => self.wrap_shared(shared),
            (Some(shared), None, WrapMode::Private) => self.copy(shared),
            (Some(shared), Some(copy), WrapMode::Private) => self.renew(shared, copy),
        }
    }

    pub fn unwrap(&self) -> Verdict {
        let shared =
            self.shared.filter(|shared| shared.is_wrapped()).map(|shared| rewrite::unwrap(&shared.text));
        let verdict = self.describe();
        match self.private_copy() {
            Some(copy) if self.is_edited() => verdict
                .note("The private copy differs from what Scry copied, so it stays, unwrapped, as your own entry")
                .offer(Step::Unwrap, shared, Some(LocalEdit::Release(rewrite::unwrap(&copy.text)))),
            Some(_) => verdict.offer(Step::Unwrap, shared, Some(LocalEdit::Remove)),
            None if shared.is_some() => verdict.offer(Step::Unwrap, shared, None),
            None => verdict,
        }
    }

    fn describe(&self) -> Verdict {
        let misdirected = || Verdict::is(State::Misdirected).note("Its relay or data directory is not yours");
        let kind = self.shared.map(|shared| &shared.kind);
        match (kind, self.private_copy().and_then(Entry::launch)) {
            (Some(Kind::Stdio(_)), Some(_)) if self.origin() != self.shared_fingerprint() => {
                Verdict::is(State::Stale).note(match self.is_edited() {
                    true => {
                        "Your private copy and the shared entry differ; refreshing drops any edits of yours"
                    }
                    false => "The shared entry has changed since your private copy was made",
                })
            }
            (Some(Kind::Stdio(_)), Some(copy)) if self.relay.accepts(copy) => Verdict::is(State::Private),
            (Some(Kind::Stdio(_)), Some(_)) => misdirected(),
            (Some(Kind::Stdio(launch)), None) if !launch.is_wrapped() => Verdict::is(State::Unwrapped),
            (Some(Kind::Stdio(launch)), None) if self.relay.accepts(launch) => Verdict::is(State::Wrapped),
            (Some(Kind::Stdio(_)), None) => misdirected(),
            (Some(Kind::Remote { .. }), None) => Verdict::is(State::Remote),
            (Some(Kind::Invalid(flaw)), None) => Verdict::is(State::Invalid).note(flaw),
            (Some(_), Some(_)) => Verdict::is(State::Orphaned)
                .note("The shared entry that you copied is no longer a stdio server"),
            (None, _) => Verdict::is(State::Orphaned).note("The shared entry that you copied is gone"),
        }
    }

    fn wrap_shared(&self, shared: &Entry) -> Verdict {
        // A private copy would hide the entry that is being wrapped.
        let replaces_copy = self.private_copy().is_some() && !self.is_edited();
        let local = replaces_copy.then_some(LocalEdit::Remove);
        let verdict = self.describe();
        let verdict = if self.local.is_some() && !replaces_copy { verdict.note(SHADOWED) } else { verdict };
        match shared.launch() {
            Some(launch) if !launch.is_wrapped() => {
                verdict.offer(Step::Wrap, Some(self.wrapped(shared)), local)
            }
            Some(launch) if !self.relay.accepts(launch) => {
                verdict.offer(Step::Repair, Some(rewrite::repoint(&shared.text, self.relay)), local)
            }
            _ if replaces_copy => verdict.offer(Step::Remove, None, local),
            _ => verdict,
        }
    }

    fn copy(&self, shared: &Entry) -> Verdict {
        let verdict = match (self.describe(), self.approval) {
            _ if self.local.is_some() => return Verdict::is(State::Shadowed).note(SHADOWED),
            (verdict, _) if verdict.state == State::Wrapped => return verdict,
            (_, approval) if shared.disabled || approval == Approval::Refused => {
                Verdict::is(State::Disabled).note("It is turned off, and a private copy may start it")
            }
            (_, Approval::Missing) => Verdict::is(State::Unapproved)
                .note("You have not approved it in Claude Code, and a private copy starts without asking"),
            (verdict, _) => verdict,
        };
        let needs_consent = matches!(verdict.state, State::Disabled | State::Unapproved);
        verdict
            .offer(Step::Wrap, None, Some(LocalEdit::Copy(self.wrapped(shared))))
            .only_by_name(needs_consent)
    }

    fn renew(&self, shared: &Entry, copy: &Entry) -> Verdict {
        let verdict = self.describe();
        match verdict.state {
            State::Stale => verdict
                .offer(Step::Refresh, None, Some(LocalEdit::Copy(self.wrapped(shared))))
                .only_by_name(self.is_edited() || self.approval != Approval::Given),
            State::Misdirected => verdict.offer(
                Step::Repair,
                None,
                Some(LocalEdit::Repoint(rewrite::repoint(&copy.text, self.relay))),
            ),
            _ if self.approval == Approval::Refused => verdict
                .note("It is turned off in Claude Code, but the private copy may still start; unwrap it"),
            _ => verdict,
        }
    }

    fn wrapped(&self, shared: &Entry) -> String {
        rewrite::wrap(&rewrite::unwrap(&shared.text), &shared.name, self.relay)
    }

    fn shared_fingerprint(&self) -> Option<String> {
        self.shared?.fingerprint()
    }

    /// Whether the private copy holds, or may hold, something that only the user has.
    fn is_edited(&self) -> bool {
        self.private_copy().is_some_and(|copy| copy.fingerprint() != self.origin())
    }
}
