//! Rules in the bridge: the [`Editor`] sees each line of the client's and each line for it, and its steps are
//! carried out here.

use std::sync::{
    Mutex, MutexGuard,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use scry_journal::{Edit, Event};
use scry_rules::{Editor, Line, Step, Time};
use tokio::{sync::Notify, time::timeout_at};

use super::{client::Client, outgoing::Outgoing};
use crate::lock;

pub(super) struct Rules {
    editor: Mutex<Editor>,
    /// Lines for the client from where nothing can wait for it.
    queued: Mutex<Vec<Vec<u8>>>,
    /// The queue has changed, or the next answer that is due.
    changed: Notify,
    /// Held while the queue is written, so that it keeps its order.
    writing: tokio::sync::Mutex<()>,
    /// A message of the server's has held a credential, which a cut could part beyond a mask's finding it.
    pub saw_credential: AtomicBool,
}

impl Rules {
    pub fn new(server: &str) -> Self {
        Self {
            editor: Editor::new(server).into(),
            queued: Mutex::default(),
            changed: Notify::new(),
            writing: tokio::sync::Mutex::default(),
            saw_credential: AtomicBool::default(),
        }
    }

    pub fn editor(&self) -> MutexGuard<'_, Editor> {
        lock(&self.editor)
    }
}

impl Client {
    /// What is left of `sent` for the server.
    pub async fn edit_request(&self, sent: Outgoing) -> Option<Outgoing> {
        let step = match sent.is_too_large {
            true => Step::default(),
            false => self.rules.editor().client_line(&sent.body, Time::now()),
        };
        if step.line != Line::Pass {
            self.record(&sent, None);
        }
        match self.carry_out_now(step).await {
            Line::Pass => Some(sent),
            Line::Replace(rest) => Some(Outgoing { recorded: true.into(), ..Outgoing::new(rest) }),
            Line::Drop => None,
        }
    }

    /// Gives the client a line of the server's, or what the rules make of it.
    pub async fn pass_on(&self, line: &[u8]) {
        let mut step = self.rules.editor().server_line(line, Time::now());
        self.record_step(&mut step);
        match &step.line {
            Line::Pass => self.stdout.line(line).await,
            Line::Replace(edited) => self.stdout.line(edited).await,
            Line::Drop => {}
        }
        self.send_all(step.to_client).await;
    }

    /// For a step that is about no line. It does not wait for the client.
    pub fn carry_out(&self, make: impl FnOnce(&mut Editor) -> Step) {
        let mut editor = self.rules.editor();
        let mut step = make(&mut editor);
        lock(&self.rules.queued).append(&mut step.to_client);
        drop(editor);
        self.record_step(&mut step);
        self.rules.changed.notify_one();
    }

    /// Sends what is queued, and delayed answers when they are due. With neither it sleeps.
    pub async fn send_when_due(&self) -> ! {
        loop {
            let due = self.rules.editor().next_due();
            match due {
                Some(due) => _ = timeout_at(due.into(), self.rules.changed.notified()).await,
                None => self.rules.changed.notified().await,
            }
            self.send_queued(|editor| editor.release(Time::now())).await;
        }
    }

    pub async fn send_queued(&self, more: impl FnOnce(&mut Editor) -> Step) {
        let _writing = self.rules.writing.lock().await;
        let mut lines = std::mem::take(&mut *lock(&self.rules.queued));
        lines.extend(more(&mut self.rules.editor()).to_client);
        for line in lines {
            self.stdout.line(&line).await;
        }
    }

    async fn carry_out_now(&self, mut step: Step) -> Line {
        self.record_step(&mut step);
        self.send_all(step.to_client).await;
        step.line
    }

    async fn send_all(&self, lines: Vec<Vec<u8>>) {
        if self.rules.editor().next_due().is_some() {
            self.rules.changed.notify_one();
        }
        for line in lines {
            self.stdout.line(&line).await;
        }
    }

    fn record_step(&self, step: &mut Step) {
        for problem in &step.problems {
            self.stderr.note(&problem.to_string());
        }
        for event in step.events() {
            self.recorder.event(&match event {
                Event::Edit(edit) => Event::Edit(self.masked(edit)),
                other => other,
            });
        }
    }

    /// Credentials stay out of the journal. The store takes only a quote's offsets, so there filler will do.
    fn masked(&self, mut edit: Edit) -> Edit {
        let Some(message) = edit.message.take() else { return edit };
        let (mut masked, mut from) = (String::new(), 0);
        for quote in &mut edit.quotes {
            masked += &self.secrets.mask_text(&message[from..quote.at.start]);
            let start = masked.len();
            match self.rules.saw_credential.load(Relaxed) {
                true => masked.extend(" cut".chars().cycle().take(quote.at.len())),
                false => masked += &message[quote.at.clone()],
            }
            from = std::mem::replace(&mut quote.at, start..masked.len()).end;
        }
        masked += &self.secrets.mask_text(&message[from..]);
        Edit { message: Some(masked), ..edit }
    }
}
