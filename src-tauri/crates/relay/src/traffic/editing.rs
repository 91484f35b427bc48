//! Taking up rules in the middle of a connection, and keeping a fault in one from the traffic.

use std::{
    panic::{self, AssertUnwindSafe},
    time::{Instant, SystemTime},
};

use scry_rules::{ActionKind, Editor, Line, Problem, Rule, Step, Time};
use scry_wire::Direction;

use super::Traffic;
use crate::keep_alive::Conversation;

impl Traffic {
    pub fn set_rules(&mut self, rules: &[Rule], problems: Vec<Problem>) {
        problems.into_iter().for_each(|problem| self.report(problem));
        self.keep_alive = rules.iter().find(|rule| rule.action.kind() == ActionKind::KeepAlive).cloned();
        if self.keep_alive.is_some() && self.conversation.is_none() {
            self.conversation = Some(self.recall_conversation());
            self.first_answer = self.first_answer.or((!self.earlier.is_empty()).then(SystemTime::now));
        }
        if !rules.is_empty() && self.editor.is_none() {
            self.editor = Some(self.recall_editor());
        }
        self.edit(|editor| editor.set_rules(rules, Time::now()));
    }

    /// Records a step of the editor's and takes its own lines. What becomes of the line is left to the caller.
    pub(super) fn edit(&mut self, run: impl FnOnce(&mut Editor) -> Step) -> Line {
        let Some(editor) = &mut self.editor else { return Line::Pass };
        let mut step =
            panic::catch_unwind(AssertUnwindSafe(|| run(editor))).unwrap_or_else(|_| self.replace_editor());
        std::mem::take(&mut step.problems).into_iter().for_each(|problem| self.report(problem));
        step.events().for_each(|event| self.recorder.event(&event));
        self.own_lines.append(&mut step.to_client);
        step.line
    }

    /// One that has panicked may be in any state. Keep-alive goes on with a new one.
    fn replace_editor(&mut self) -> Step {
        let finish = |mut editor: Editor| panic::catch_unwind(AssertUnwindSafe(|| editor.finish())).ok();
        let mut step = self.editor.take().and_then(finish).unwrap_or_default();
        let fresh = panic::catch_unwind(AssertUnwindSafe(|| {
            let mut editor = self.recall_editor();
            drop(editor.set_rules(self.keep_alive.as_slice(), Time::now()));
            editor
        }));
        self.editor = Some(fresh.unwrap_or_else(|_| Editor::new(&*self.server)));
        let message =
            "Scry failed on a message, and passes this connection's unchanged until the rules change";
        step.problems.push(Problem { rule: None, message: message.into() });
        step
    }

    fn report(&mut self, problem: Problem) {
        if !self.reported.contains(&problem) {
            self.recorder.event(&problem.event());
            self.stderr.notify(&problem);
            self.reported.insert(problem);
        }
    }

    fn recall_editor(&self) -> Editor {
        let mut editor = Editor::new(&*self.server);
        if !self.earlier.is_empty() {
            editor.missed_lines(self.earlier.has_listed_tools);
            self.earlier.setup().for_each(|line| editor.recall(line));
        }
        editor
    }

    fn recall_conversation(&self) -> Conversation {
        let mut conversation = Conversation::default();
        self.earlier.setup().for_each(|line| conversation.recall(line));
        // The call that a half-sent line answers would seem to be in flight for ever.
        let recent = if self.is_client_mid_line { Vec::new() } else { self.earlier.recent() };
        for (direction, line) in recent {
            match direction {
                Direction::ServerToClient => drop(conversation.server_line(&line, Instant::now())),
                Direction::ClientToServer => drop((conversation.admit(&line), conversation.sending(&line))),
            }
        }
        conversation
    }
}

/// The line that goes on, if one does.
pub(super) fn apply(fate: Line, line: Vec<u8>) -> Option<Vec<u8>> {
    match fate {
        Line::Pass => Some(line),
        Line::Replace(other) => Some(other),
        Line::Drop => None,
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::{self, BufRead, BufReader},
        sync::mpsc,
    };

    use scry_journal::Recorder;
    use scry_rules::Action;

    use super::*;
    use crate::{os, outlet::Outlet, stderr::Stderr};

    #[test]
    fn after_a_panic_traffic_passes_and_the_user_is_told() {
        let [stdout, stderr, server] = [(); 3].map(|()| io::pipe().unwrap());
        let client = (Outlet::new(Some(os::file(stdout.1))), Stderr::new(os::file(stderr.1)));
        let shared = Traffic::share("s".into(), Recorder::off(), client, mpsc::channel().0);
        let call = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"t\"}}\n";
        shared.with(|traffic| {
            traffic.server_started(os::file(server.1));
            let fail = Rule::new("s", Action::Fail { text: "planned".into() }, Time::now().wall);
            traffic.set_rules(&[fail], Vec::new());
            assert_eq!(traffic.edit(|_| panic!("a fault in a rule")), Line::Pass);
            assert!(!traffic.client_chunk(call.as_bytes()));
        });
        let line = |pipe| BufReader::new(pipe).lines().next().unwrap().unwrap();
        assert_eq!(line(server.0), call.trim_end());
        assert!(line(stderr.0).starts_with("scry: rules are not applied: Scry failed on a message"));
    }
}
