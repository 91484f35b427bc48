//! What passes between the client and the server's process, shared by the pumps and the supervisor.
//!
//! With no rule, chunks pass uncut. With one, a client's line goes to the [`Editor`] and then to the [`Conversation`],
//! and a server's line the other way round. Nothing here waits for a pipe: bytes are left with an [`Outlet`].

mod client;
mod earlier;
mod editing;
mod lines;
mod server;

use std::{
    collections::{HashSet, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc::Sender},
    time::{Instant, SystemTime},
};

use earlier::Earlier;
use lines::Lines;
use scry_journal::{Edit, Event, Recorder, Stream};
use scry_rules::{Action, Editor, Problem, Rule, Time};
use scry_wire::{AppliedAction, AppliedRule};

use crate::{
    keep_alive::{Busy, Command, Conversation},
    outlet::Outlet,
    stderr::Stderr,
    supervisor::Change,
};

#[derive(Clone)]
pub struct Shared(Arc<Mutex<Traffic>>);

pub struct Traffic {
    server: String,
    recorder: Recorder,
    stderr: Arc<Stderr>,
    changes: Sender<Change>,
    pub to_client: Arc<Outlet>,
    pub to_server: Arc<Outlet>,
    from_client: Lines,
    from_server: Lines,
    earlier: Earlier,
    /// Scry's own lines for the client, which wait for the end of the server's.
    own_lines: Vec<Vec<u8>>,
    is_client_mid_line: bool,
    is_server_mid_line: bool,
    /// The rest of the client's line has no process to go to.
    is_skipping: bool,

    editor: Option<Editor>,
    reported: HashSet<Problem>,
    keep_alive: Option<Rule>,
    /// It outlives the rule until a restart that is under way has ended.
    conversation: Option<Conversation>,
    held: VecDeque<client::Held>,
    held_bytes: usize,
    pub busy: Busy,

    has_input_ended: bool,
    /// The client has asked for the end, or one of its pipes is closed.
    is_ending: bool,
    is_signalled: bool,
    fault: Option<Fault>,
    first_answer: Option<SystemTime>,
    told: Progress,
}

/// Why a process that has not ended is of no more use.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// As when it dies, just before its status is known.
    ClosedPipe,
    /// The words complete "The server …".
    Handshake(&'static str),
}

/// What the supervisor acts on. It is woken whenever this changes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Progress {
    pub keeps_alive: bool,
    pub is_ending: bool,
    /// The client's requests wait.
    pub is_holding: bool,
    /// They do, and earlier ones are still in flight.
    pub awaits_calls: bool,
    pub fault: Option<Fault>,
    pub first_answer: Option<SystemTime>,
    pub due: Option<Instant>,
}

impl Shared {
    /// For the pumps, which write what they leave with the outlets.
    pub fn lock(&self) -> MutexGuard<'_, Traffic> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For everyone else, who must not wait for either side.
    pub fn with<T>(&self, change: impl FnOnce(&mut Traffic) -> T) -> T {
        let mut traffic = self.lock();
        let result = change(&mut traffic);
        traffic.conclude();
        traffic.to_client.write_later();
        traffic.to_server.write_later();
        result
    }
}

impl Traffic {
    pub fn share(
        server: String,
        recorder: Recorder,
        (to_client, stderr): (Arc<Outlet>, Arc<Stderr>),
        changes: Sender<Change>,
    ) -> Shared {
        Shared(Arc::new(Mutex::new(Self {
            server,
            recorder,
            stderr,
            changes,
            to_client,
            to_server: Outlet::new(None),
            from_client: Lines::new(),
            from_server: Lines::new(),
            earlier: Earlier::default(),
            own_lines: Vec::new(),
            is_client_mid_line: false,
            is_server_mid_line: false,
            is_skipping: false,
            editor: None,
            reported: HashSet::new(),
            keep_alive: None,
            conversation: None,
            held: VecDeque::new(),
            held_bytes: 0,
            busy: Busy::default(),
            has_input_ended: false,
            is_ending: false,
            is_signalled: false,
            fault: None,
            first_answer: None,
            told: Progress::default(),
        })))
    }

    pub fn progress(&self) -> Progress {
        let conversation = self.conversation.as_ref();
        let is_holding = self.is_holding();
        let dues =
            [self.editor.as_ref().and_then(Editor::next_due), conversation.and_then(Conversation::next_due)];
        Progress {
            keeps_alive: self.keeps_alive(),
            is_ending: self.is_ending,
            is_holding,
            awaits_calls: is_holding && conversation.is_some_and(Conversation::has_calls),
            fault: self.fault,
            first_answer: self.first_answer,
            due: dues.into_iter().flatten().min(),
        }
    }

    /// Does what has fallen due.
    pub fn tick(&mut self) {
        let now = Time::now();
        self.edit(|editor| editor.release(now));
        self.converse(|conversation| conversation.tick(now.steady));
    }

    pub fn conversation(&self) -> Option<&Conversation> {
        self.conversation.as_ref()
    }

    /// Tells the conversation of something, and carries out what follows.
    pub fn converse(&mut self, tell: impl FnOnce(&mut Conversation)) {
        if let Some(conversation) = &mut self.conversation {
            tell(conversation);
            self.obey();
            self.release_held();
        }
    }

    /// Whether the client takes the server for working, or a change of files may yet make it work.
    pub fn is_worth_keeping(&self) -> bool {
        let watches = |rule: &Rule| matches!(&rule.action, Action::KeepAlive { watch } if !watch.is_empty());
        self.conversation().is_some_and(Conversation::is_established)
            || self.keep_alive.as_ref().is_some_and(watches)
    }

    /// The client has asked the server to stop, so no other follows it.
    pub fn signalled(&mut self) {
        (self.is_ending, self.is_signalled) = (true, true);
    }

    /// No more comes from any server, so the client gets all that it is still owed.
    pub fn end(&mut self) {
        self.is_ending = true;
        if self.is_holding() {
            let message =
                "The server was being restarted when the connection ended. The request was not sent.";
            self.converse(|conversation| conversation.give_up(message.into()));
        }
        self.edit(Editor::finish);
        self.send_own_lines();
    }

    fn keeps_alive(&self) -> bool {
        self.keep_alive.is_some() && !self.is_ending
    }

    fn is_holding(&self) -> bool {
        self.conversation().is_some_and(Conversation::is_holding)
    }

    fn obey(&mut self) {
        for command in self.conversation.as_mut().map(Conversation::take_commands).unwrap_or_default() {
            match command {
                Command::ToServer(line) => {
                    let line = with_newline(line.into());
                    self.recorder.data(Stream::Client, &line);
                    self.to_server.push(line);
                }
                Command::ToClient(line) => self.say(None, line),
                Command::Fail { request, line } => self.say(Some(request), line),
                Command::Ready { lists_changed: true } => _ = self.edit(Editor::lists_changed),
                Command::Ready { lists_changed: false } => {}
                Command::Unusable(why) => self.fault = Some(Fault::Handshake(why)),
            }
        }
    }

    /// Speaks in the server's place. The editor hears it too, so that it forgets the call.
    fn say(&mut self, request: Option<String>, line: String) {
        let applied = |rule: &Rule| AppliedRule { id: rule.id.to_string(), action: AppliedAction::KeepAlive };
        let (rules, answered) = (self.keep_alive.iter().map(applied).collect(), request.is_some());
        let message = Some(line.clone());
        self.recorder.event(&Event::Edit(Edit { request, rules, answered, message, ..Edit::default() }));
        let edited = self.edit(|editor| editor.server_line(line.as_bytes(), Time::now()));
        self.own_lines.extend(editing::apply(edited, line.into()));
    }

    fn send_to_client(&mut self, bytes: Vec<u8>) {
        self.note_sent_to_client(&bytes);
        self.to_client.push(bytes);
    }

    fn note_sent_to_client(&mut self, bytes: &[u8]) {
        self.earlier.client_got(bytes);
        self.is_client_mid_line = bytes.last() != Some(&b'\n');
    }

    fn send_own_lines(&mut self) {
        if !self.is_client_mid_line {
            for line in std::mem::take(&mut self.own_lines) {
                self.send_to_client(with_newline(line));
            }
        }
    }

    /// Ends each piece of work: goes back to copying if no rule has more to do, and tells the supervisor what is new.
    fn conclude(&mut self) {
        self.send_own_lines();
        if self.keep_alive.is_none() && self.conversation().is_none_or(Conversation::is_idle) {
            self.conversation = None;
            self.editor.take_if(|editor| editor.is_idle(Time::now()));
        }
        self.busy.note(self.conversation().is_some_and(Conversation::has_calls), SystemTime::now);
        let progress = self.progress();
        if std::mem::replace(&mut self.told, progress) != progress {
            let _ = self.changes.send(Change::Progress);
        }
    }
}

fn with_newline(mut line: Vec<u8>) -> Vec<u8> {
    line.push(b'\n');
    line
}
