//! What state one server is in, and what wrapping or unwrapping does to it. No I/O.

use std::path::Path;

use crate::{
    ServerState as State, Step, WrapMode,
    claude_code::Approval,
    clients::Policy,
    entry::{Entry, Kind, Launch, Owner, Relay},
};

/// Everything known about one server name.
pub struct Facts<'a> {
    pub shared: Option<&'a Entry>,
    pub local: Option<&'a Entry>,
    /// The fingerprint of the shared entry when Scry copied it, unless the data was cleared since.
    pub copied: Option<&'a str>,
    /// Whether the local entry was copied from another worktree or folder of the repository.
    pub is_borrowed: bool,
    pub approval: Approval,
    pub policy: &'a Policy,
    pub relay: &'a Relay,
    /// The shared file.
    pub file: &'a Path,
}

pub struct Decision {
    pub state: State,
    pub note: Option<String>,
    pub offer: Option<Offer>,
}

pub struct Offer {
    pub step: Step,
    /// Whether it takes the user's word, as it runs something unapproved or drops their edits.
    pub only_by_name: bool,
    /// Whether that is because it may stop the server from working.
    pub is_risky: bool,
    /// The shared entry as it becomes.
    pub shared: Option<Entry>,
    pub local: Option<LocalEdit>,
}

pub enum LocalEdit {
    /// Make a private copy with this value, taken from the shared file.
    Copy(serde_json::Value),
    /// Give the private copy this text; it stays a private copy.
    Repoint(String),
    /// Give it this text and leave it to the user.
    Release(String),
    Remove,
}

impl Decision {
    fn is(state: State) -> Self {
        Self { state, note: None, offer: None }
    }

    fn note(self, note: impl ToString) -> Self {
        Self { note: Some(note.to_string()), ..self }
    }

    fn offer(self, step: Step, shared: Option<Entry>, local: Option<LocalEdit>) -> Self {
        Self { offer: Some(Offer { step, only_by_name: false, is_risky: false, shared, local }), ..self }
    }

    fn only_by_name(self, only_by_name: bool) -> Self {
        Self { offer: self.offer.map(|offer| Offer { only_by_name, ..offer }), ..self }
    }

    fn caution(self, caution: Option<String>) -> Self {
        let Some(caution) = caution else { return self };
        let offer = self.offer.map(|offer| Offer { only_by_name: true, is_risky: true, ..offer });
        let note = self.note.map_or(caution.clone(), |note| format!("{note}. {caution}"));
        Self { note: Some(note), offer, ..self }
    }
}

const UNUSUAL: &str = "Scry cannot put the relay into an entry that is written this way";
const SHADOWED: &str = "Claude Code starts your own local entry of this name instead";

impl<'a> Facts<'a> {
    /// The local entry, if Scry wrote it.
    pub fn private_copy(&self) -> Option<&'a Entry> {
        let local = self.local.filter(|local| local.owner().is_some_and(|owner| owner != Owner::User))?;
        (self.copied.is_some() || self.relay.made_copy(local.launch()?)).then_some(local)
    }

    /// What the private copy was made from, as far as anything tells.
    pub fn origin(&self) -> Option<String> {
        let (copy, shared) = (self.private_copy()?.fingerprint(), self.shared_fingerprint());
        if copy == shared { shared } else { self.copied.map(String::from) }
    }

    pub fn wrap(&self, mode: WrapMode) -> Decision {
        let copy = self.private_copy();
        if let Some(objection) = self.objection(mode) {
            let is_wrapped = copy.is_some() || self.shared.is_some_and(Entry::is_wrapped);
            return self.describe().note(if is_wrapped {
                format!("{objection}. Unwrap it")
            } else {
                objection
            });
        }
        match (self.shared.filter(|_| self.has_original()), copy, mode) {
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

    /// With `everything`, an entry for one of Scry's own servers goes too.
    pub fn unwrap(&self, everything: bool) -> Decision {
        let shared = self.shared.filter(|shared| shared.is_wrapped()).map(Entry::unwrapped);
        let decision = self.describe();
        if shared.as_ref().is_some_and(Entry::is_wrapped) {
            return decision.note("Scry cannot take the relay out of an entry that is written this way");
        }
        let step = if everything && self.shared.is_some_and(Entry::is_built_in) {
            Step::Delete
        } else {
            Step::Unwrap
        };
        match self.private_copy() {
            Some(copy) if self.is_edited() && !(everything && copy.is_built_in()) => decision
                .note("The private copy differs from what Scry copied, so it stays, unwrapped, as your own entry")
                .offer(step, shared, Some(LocalEdit::Release(copy.unwrapped().text))),
            Some(_) => decision.offer(step, shared, Some(LocalEdit::Remove)),
            None if shared.is_some() || step == Step::Delete => decision.offer(step, shared, None),
            None => decision,
        }
    }

    /// Why the client's allow or deny list stands in the way.
    fn objection(&self, mode: WrapMode) -> Option<String> {
        let shared = self.shared.filter(|_| !self.policy.is_empty())?;
        let wrapped = match mode {
            WrapMode::Shared if shared.is_wrapped() => shared.clone(),
            WrapMode::Shared => shared.wrapped(self.relay)?,
            WrapMode::Private => self.copy_from(shared)?,
        };
        self.policy.objection(&shared.unwrapped(), wrapped.launch()?)
    }

    fn copy_from(&self, entry: &Entry) -> Option<Entry> {
        entry.wrapped_for(self.relay, &Owner::CopyOf(self.file.into()))
    }

    /// Whether there is a shared entry to wrap. Nobody chose the bridge for one that has turned remote.
    fn has_original(&self) -> bool {
        self.shared.is_some_and(|shared| match &shared.kind {
            Kind::Stdio(_) => true,
            Kind::Remote(remote) => {
                remote.obstacle.is_none() && self.private_copy().is_none_or(Entry::is_remote)
            }
            Kind::Invalid(_) => false,
        })
    }

    fn describe(&self) -> Decision {
        let misdirected =
            || Decision::is(State::Misdirected).note("Its relay or data directory is not yours");
        let kind = self.shared.map(|shared| &shared.kind);
        match (kind, self.private_copy().and_then(Entry::launch)) {
            (Some(_), Some(_)) if !self.has_original() => Decision::is(State::Orphaned)
                .note("The shared entry that you copied is no longer that kind of server"),
            (Some(_), Some(copy)) if self.is_borrowed && self.is_followed(copy) => {
                Decision::is(State::Private)
            }
            (Some(_), Some(_)) if self.origin() != self.shared_fingerprint() => Decision::is(State::Stale)
                .note(match self.is_edited() {
                    true => {
                        "Your private copy and the shared entry differ; refreshing drops any edits of yours"
                    }
                    false => "The shared entry has changed since your private copy was made",
                }),
            (Some(_), Some(copy)) if self.relay.accepts(copy) => Decision::is(State::Private),
            (Some(_), Some(_)) => misdirected(),
            (Some(Kind::Stdio(launch)), None) if !launch.is_wrapped() => Decision::is(State::Unwrapped),
            (Some(Kind::Stdio(launch)), None) if self.relay.accepts(launch) => Decision::is(State::Wrapped),
            (Some(Kind::Stdio(_)), None) => misdirected(),
            (Some(Kind::Remote(remote)), None) => {
                Decision { note: remote.obstacle.clone(), ..Decision::is(State::Remote) }
            }
            (Some(Kind::Invalid(error)), None) => Decision::is(State::Invalid).note(error),
            (None, _) => Decision::is(State::Orphaned).note("The shared entry that you copied is gone"),
        }
    }

    fn wrap_shared(&self, shared: &Entry) -> Decision {
        // A private copy would hide the entry that is being wrapped.
        let replaces_copy = self.private_copy().is_some() && !self.is_edited() && !self.is_borrowed;
        let local = replaces_copy.then_some(LocalEdit::Remove);
        let decision = self.describe();
        let decision =
            if self.local.is_some() && !replaces_copy { decision.note(SHADOWED) } else { decision };
        let (step, new) = match shared.launch().filter(|launch| launch.is_wrapped()) {
            None => (Step::Wrap, shared.wrapped(self.relay)),
            Some(launch) if !self.relay.accepts(launch) => (Step::Repair, shared.repointed(self.relay)),
            Some(_) if replaces_copy => return decision.offer(Step::Remove, None, local),
            Some(_) => return decision,
        };
        match new {
            None => decision.note(UNUSUAL),
            new => decision.offer(step, new, local).caution(shared.caution()),
        }
    }

    fn copy(&self, shared: &Entry) -> Decision {
        let decision = match (self.describe(), self.approval) {
            _ if self.local.is_some() => return Decision::is(State::Shadowed).note(SHADOWED),
            (decision, _) if decision.state == State::Wrapped => return decision,
            (decision, _) if shared.table != ["mcpServers"] => {
                return decision
                    .note("Claude Code reads only \"mcpServers\", so a private copy would add a server");
            }
            (_, approval) if shared.disabled || approval == Approval::Refused => {
                Decision::is(State::Disabled).note("It is turned off")
            }
            (_, Approval::Missing) => Decision::is(State::Unapproved)
                .note("You have not approved it in Claude Code, and a private copy starts without asking"),
            (decision, _) => decision,
        };
        let needs_consent = matches!(decision.state, State::Disabled | State::Unapproved);
        // Until it is chosen, what matters about a remote server is that it is remote.
        let decision = match shared.kind {
            Kind::Remote(_) => Decision { state: State::Remote, ..decision },
            _ => decision,
        };
        match self.copy_from(shared) {
            Some(copy) => {
                let decision = decision.offer(Step::Wrap, None, Some(LocalEdit::Copy(copy.value)));
                decision.only_by_name(needs_consent).caution(shared.caution())
            }
            None => decision.note(UNUSUAL),
        }
    }

    fn renew(&self, shared: &Entry, copy: &Entry) -> Decision {
        let decision = self.describe();
        let knows_its_file = self.is_borrowed || copy.owner() == Some(Owner::CopyOf(self.file.into()));
        let repair = |decision: Decision, repaired: Entry| {
            decision.offer(Step::Repair, None, Some(LocalEdit::Repoint(repaired.text)))
        };
        match (decision.state, self.copy_from(shared), self.copy_from(copy)) {
            (State::Stale, Some(fresh), _) => decision
                .offer(Step::Refresh, None, Some(LocalEdit::Copy(fresh.value)))
                .only_by_name(self.is_edited() || self.is_borrowed || self.approval != Approval::Given)
                .caution(shared.caution()),
            (State::Misdirected, _, Some(repaired)) => repair(decision, repaired),
            (State::Private, _, Some(repaired)) if !knows_its_file => repair(
                decision.note("The private copy does not follow this file until it is repaired"),
                repaired,
            ),
            _ if self.approval == Approval::Refused => {
                decision.note("It is turned off in Claude Code, so its private copy starts no server")
            }
            _ => decision,
        }
    }

    /// Whether `copy` starts this folder's entry here, whatever it was made from.
    fn is_followed(&self, copy: &Launch) -> bool {
        matches!(copy.owner(), Owner::CopyOf(_))
            && self.relay.accepts(copy)
            && self.approval == Approval::Given
            && !self.is_edited()
    }

    fn shared_fingerprint(&self) -> Option<String> {
        self.shared?.fingerprint()
    }

    /// Whether the private copy holds, or may hold, something that only the user has.
    fn is_edited(&self) -> bool {
        self.private_copy().is_some_and(|copy| copy.fingerprint() != self.origin())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{clients::CLAUDE_CODE, format::json};

    const FILE: &str = "/shop/.mcp.json";

    fn relay() -> Relay {
        Relay::new("/home/ann/scry", "/data")
    }

    fn entry(command: &str) -> Entry {
        let text = format!(r#"{{"s": {{"command": "{command}"}}}}"#);
        let entry = Entry::all(&text, &json::reparse(&text), &CLAUDE_CODE).remove(0);
        Entry { table: vec!["mcpServers".into()], ..entry }
    }

    fn wrapped(command: &str, owner: Owner) -> Option<Entry> {
        entry(command).wrapped_for(&relay(), &owner)
    }

    fn copy(command: &str) -> Option<Entry> {
        wrapped(command, Owner::CopyOf(FILE.into()))
    }

    /// Any private copy was made from the command `cat`.
    fn decide(
        shared: Option<&str>,
        local: Option<Entry>,
        approval: Approval,
        rule: fn(&Facts) -> Decision,
    ) -> Decision {
        let (shared, copied) = (shared.map(entry), entry("cat").fingerprint());
        rule(&Facts {
            shared: shared.as_ref(),
            local: local.as_ref(),
            copied: copied.as_deref(),
            is_borrowed: false,
            approval,
            policy: &Policy::default(),
            relay: &relay(),
            file: FILE.as_ref(),
        })
    }

    #[test]
    fn wrapping_privately_needs_a_name_to_start_what_is_unapproved_or_to_drop_edits() {
        use Approval::{Given, Missing, Refused};
        for (shared, local, approval, state, offer) in [
            (Some("cat"), None, Given, State::Unwrapped, Some((Step::Wrap, false))),
            (Some("cat"), None, Missing, State::Unapproved, Some((Step::Wrap, true))),
            (Some("cat"), None, Refused, State::Disabled, Some((Step::Wrap, true))),
            (Some("ssh"), None, Given, State::Unwrapped, Some((Step::Wrap, true))),
            (Some("cat"), wrapped("cat", Owner::User), Given, State::Shadowed, None),
            (Some("cat"), copy("cat"), Given, State::Private, None),
            (
                Some("cat"),
                wrapped("cat", Owner::Unstated),
                Given,
                State::Private,
                Some((Step::Repair, false)),
            ),
            (Some("new"), copy("cat"), Given, State::Stale, Some((Step::Refresh, false))),
            (Some("new"), copy("cat"), Missing, State::Stale, Some((Step::Refresh, true))),
            (Some("new"), copy("edited"), Given, State::Stale, Some((Step::Refresh, true))),
            (None, copy("cat"), Given, State::Orphaned, Some((Step::Remove, false))),
            (None, copy("edited"), Given, State::Orphaned, Some((Step::Remove, true))),
        ] {
            let decision = decide(shared, local, approval, |facts| facts.wrap(WrapMode::Private));
            assert_eq!((decision.state, decision.offer.map(|it| (it.step, it.only_by_name))), (state, offer));
        }
    }

    #[test]
    fn unwrapping_removes_only_a_copy_that_nobody_has_edited() {
        let edit =
            |local| decide(Some("cat"), local, Approval::Given, |facts| facts.unwrap(true)).offer?.local;
        assert!(matches!(edit(copy("cat")), Some(LocalEdit::Remove)));
        assert!(
            matches!(edit(copy("edited")), Some(LocalEdit::Release(text)) if text == entry("edited").text)
        );
        assert!(edit(wrapped("cat", Owner::User)).is_none() && edit(Some(entry("cat"))).is_none());
    }
}
