//! Where `tracing`'s events go.
//!
//! Unasked, only Scry's own `error!`s are kept, in `scry.log`. That is meant for bug reports, so it holds neither what
//! an error quotes nor what a panic was formatted with. `--verbose` and `SCRY_LOG` ask for more, and keep the quotes.
//! Every line is redacted, and none goes to stdout.

use std::{
    cell::Cell,
    env,
    fmt::{self, Write as _},
    fs,
    io::{self, Write},
    panic::PanicHookInfo,
    path::Path,
    sync::{Mutex, OnceLock, PoisonError},
    time::SystemTime,
};

use chrono::{SecondsFormat, Utc};
use scry_redact::{Fingerprints, MASK, Redactor};
use tracing::{
    Event, Level, Metadata, Subscriber,
    field::{Field, Visit},
    level_filters::LevelFilter,
    span,
};
use tracing_subscriber::filter::Targets;

use crate::{DataDir, files, text};

/// The target of an event that is no failure, and belongs in `scry.log` all the same.
pub const ALWAYS: &str = "scry";
pub const VARIABLE: &str = "SCRY_LOG";

/// What the targets of Scry's crates start with.
const OWN: &str = "scry";
/// A file of this size becomes `scry.log.1`, in place of the one before.
const MAX_BYTES: u64 = 512 << 10;
const MAX_LINE: usize = 1000;

struct Log {
    data: Option<DataDir>,
    program: String,
    asked: Targets,
    on_stderr: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_failure: String,
    /// Made for the first line, since a relay that logs nothing must not pay for compiling them.
    rules: Option<Rules>,
}

struct Rules {
    settings_changed: Option<SystemTime>,
    redactor: Redactor,
    has_users_rules: bool,
}

static ASKED: OnceLock<String> = OnceLock::new();

/// From now on events and panics are logged. No file is touched until there is a line for it.
///
/// What is asked for goes to `scry.log`, and `on_stderr` there too.
pub fn start(data: Option<&DataDir>, program: &str, verbose: bool, on_stderr: bool) {
    let variable = env::var(VARIABLE).unwrap_or_default();
    let parts = verbose.then_some("debug").into_iter().chain(variable.split(',').map(str::trim));
    let mut asked = Targets::new();
    let mut unread = false;
    for part in parts.filter(|part| !part.is_empty()) {
        match part.parse::<Targets>() {
            // Libraries log whole messages, so a bare level is not for them.
            Ok(targets) => asked
                .extend(targets.default_level().map(|level| (OWN.into(), level)).into_iter().chain(targets)),
            Err(_) => unread = true,
        }
    }
    ASKED.get_or_init(|| asked.to_string());
    let log = Log { data: data.cloned(), program: program.into(), asked, on_stderr, state: Mutex::default() };
    if tracing::subscriber::set_global_default(log).is_ok() {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            tracing::error!("{}", describe(panic));
            print(panic);
        }));
    }
    if unread && on_stderr {
        // Nothing is lost with a closed stderr.
        let _ = writeln!(
            io::stderr(),
            "{program}: {VARIABLE} takes levels and targets, as in info,scry_relay=debug"
        );
    }
}

/// The value of [`VARIABLE`] that makes another run of Scry log as this one does, if this one was asked to.
pub fn asked() -> Option<&'static str> {
    ASKED.get().map(String::as_str).filter(|asked| !asked.is_empty())
}

/// Spans are not logged.
impl Subscriber for Log {
    fn enabled(&self, event: &Metadata) -> bool {
        event.is_event() && (is_kept(event) || self.asked.would_enable(event.target(), event.level()))
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        self.asked.iter().map(|(_, level)| level).chain([LevelFilter::INFO]).max()
    }

    fn event(&self, event: &Event) {
        thread_local!(static IS_LOGGING: Cell<bool> = const { Cell::new(false) });
        // Reading the rules may itself log, or panic.
        if !IS_LOGGING.replace(true) {
            let mut fields = Fields::default();
            event.record(&mut fields);
            self.add(event.metadata(), &(fields.message + &fields.others));
            IS_LOGGING.set(false);
        }
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

fn is_kept(event: &Metadata) -> bool {
    event.target() == ALWAYS || (*event.level() == Level::ERROR && event.target().starts_with(OWN))
}

impl Log {
    fn add(&self, event: &Metadata, message: &str) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let rules = self.rules(&mut state.rules);
        // Libraries print JSON as `"password": String("…")`, where no rule finds the value beside its key.
        let mut message = rules.redactor.excerpt(&message.replace(": String(\"", ": \""), MAX_LINE);
        let failure = is_kept(event).then(|| unquoted(&message));
        if !rules.has_users_rules {
            // Any text may be what those rules hide.
            let place = || format!("{MASK} at line {}", event.line().unwrap_or_default());
            message = failure.clone().unwrap_or_else(place);
        }
        let is_asked = self.asked.would_enable(event.target(), event.level());
        let message = text::inert(&message).replace('\n', "\\n");
        let full = format!("{} {}: {message}", event.level(), event.target());
        if is_asked && self.on_stderr {
            // There is nowhere left to report this.
            let _ = io::stderr().write_all(self.line(SecondsFormat::Millis, &full).as_bytes());
        }
        if is_asked {
            self.save(SecondsFormat::Millis, &full);
        } else if let Some(failure) = failure.filter(|failure| *failure != state.last_failure) {
            self.save(SecondsFormat::Secs, &failure);
            state.last_failure = failure;
        }
    }

    fn rules<'a>(&self, known: &'a mut Option<Rules>) -> &'a Rules {
        let settings_changed =
            self.data.as_ref().and_then(|data| fs::metadata(data.settings()).ok()?.modified().ok());
        known.take_if(|rules| rules.settings_changed != settings_changed);
        known.get_or_insert_with(|| {
            let users = self.data.as_ref().map_or(Ok(Redactor::default()), crate::redactor);
            let has_users_rules = users.is_ok();
            let rules = users.unwrap_or_default();
            let words: Vec<_> = env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
            let secrets = Fingerprints::of_environment(rules.secrets_of_launch(&[], &words, &[]));
            Rules { settings_changed, redactor: rules.knowing(&secrets), has_users_rules }
        })
    }

    fn line(&self, precision: SecondsFormat, message: &str) -> String {
        let now = Utc::now().to_rfc3339_opts(precision, true);
        format!("{now} {} {} [{}] {message}\n", self.program, env!("CARGO_PKG_VERSION"), std::process::id())
    }

    fn save(&self, precision: SecondsFormat, message: &str) {
        if let Some(data) = &self.data {
            // There is nowhere left to report this.
            let _ = append(&data.log(), &self.line(precision, message));
        }
    }
}

/// A data directory that the user has cleared is not made again.
fn append(path: &Path, line: &str) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.len() + line.len() as u64 > MAX_BYTES) {
        fs::rename(path, path.with_extension("log.1"))?;
    }
    files::private_options().append(true).create(true).open(path)?.write_all(line.as_bytes())
}

/// The first line, without anything from its first quote to its last.
fn unquoted(message: &str) -> String {
    const QUOTES: [char; 2] = ['"', '`'];
    let line = message.lines().next().unwrap_or_default();
    text::inert(&match line.split_once(QUOTES) {
        None => line.to_owned(),
        Some((before, rest)) => {
            let is_whole = line.len() == message.len() && message.len() + char::MAX_LEN_UTF8 <= MAX_LINE;
            let closed = rest.rsplit_once(QUOTES).filter(|_| is_whole);
            format!("{before}[…]{}", closed.map_or("", |(_, after)| after))
        }
    })
}

fn describe(panic: &PanicHookInfo) -> String {
    let place = panic.location().map_or_else(String::new, |place| format!(" at {place}"));
    // Only a literal is sure to hold nothing of the traffic.
    match panic.payload().downcast_ref::<&str>() {
        Some(literal) => format!("panicked{place}: {literal}"),
        None => format!("panicked{place}"),
    }
}

#[derive(Default)]
struct Fields {
    message: String,
    others: String,
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        // Writing to a string fails only if the value's own formatting does.
        let _ = match field.name() {
            "message" => write!(self.message, "{value:?}"),
            name => write!(self.others, " {name}={value:?}"),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `events` leave in `scry.log`, without each line's time and process.
    fn logged(settings: &str, asked: &[(&str, Level)], events: impl FnOnce()) -> Vec<String> {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        fs::write(data.settings(), settings).unwrap();
        let (asked, state) = (asked.iter().copied().collect(), Mutex::default());
        let log = Log { data: Some(data.clone()), program: "test".into(), asked, on_stderr: false, state };
        tracing::subscriber::with_default(log, events);
        let text = fs::read_to_string(data.log()).unwrap();
        text.lines().map(|line| line.split_once("] ").unwrap().1.replace(module_path!(), "here")).collect()
    }

    #[test]
    fn unasked_only_own_failures_are_kept_once_and_without_what_they_quote() {
        let lines = logged("", &[], || {
            tracing::warn!("a warning");
            tracing::error!(target: "library", "a library's failure");
            tracing::info!(target: ALWAYS, "started");
            for message in [
                "cannot open /a/b: disk full",
                "cannot open /a/b: disk full",
                r#"invalid type: string "hun\"ter2", expected a list"#,
                "the pattern `hunter2(` is bad:\n  hunter2(",
                "cut off in \"hunter2",
                "red \u{1b}[31m",
            ] {
                tracing::error!("{message}");
            }
        });
        let expected = [
            "started",
            "cannot open /a/b: disk full",
            "invalid type: string […], expected a list",
            "the pattern […]",
            "cut off in […]",
            r"red \u001b[31m",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn what_is_asked_for_is_redacted_by_the_users_rules_and_stays_one_line() {
        let lines = logged(r#"{"redaction": {"patterns": ["acme-[0-9]+"]}}"#, &[(OWN, Level::DEBUG)], || {
            tracing::debug!(password = "Hq7madeUp42x9", "`acme-17`\nsaid\u{7}");
            tracing::trace!("too fine");
        });
        assert_eq!(lines, [r"DEBUG here: `[REDACTED]`\nsaid\u0007 password=[REDACTED]"]);
    }

    #[test]
    fn a_secret_in_json_that_a_library_prints_is_masked() {
        let lines = logged("", &[("library", Level::DEBUG)], || {
            let arguments = serde_json::json!({ "password": "Hq7madeUp42x9" });
            tracing::debug!(target: "library", ?arguments);
        });
        assert!(lines[0].contains(MASK) && !lines[0].contains("Hq7"), "{lines:?}");
    }

    #[test]
    fn while_the_users_rules_cannot_be_read_nothing_but_failures_is_spelled_out() {
        let lines = logged(r#"{"redaction": {"patterns": ["acme-("]}}"#, &[(OWN, Level::DEBUG)], || {
            tracing::debug!("acme-17");
            tracing::error!("cannot index: the pattern `acme-(` is bad");
        });
        assert!(lines[0].starts_with("DEBUG here: [REDACTED] at line "), "{lines:?}");
        assert_eq!(lines[1], "ERROR here: cannot index: the pattern […] is bad");
    }

    #[test]
    fn the_log_is_bounded_and_keeps_the_latest_lines() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("scry.log");
        for number in 0..2000 {
            append(&path, &format!("failure {number} {}\n", "x".repeat(MAX_LINE))).unwrap();
        }
        let sizes = fs::read_dir(dir.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert_eq!(sizes.map(|size| size <= MAX_BYTES).collect::<Vec<_>>(), [true, true]);
        assert!(fs::read_to_string(&path).unwrap().contains("failure 1999 "));
    }

    #[test]
    fn a_panic_is_recorded_by_its_place_and_never_with_its_values() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        start(Some(&data), "test", false, false);
        let secret = std::hint::black_box("hunter2");
        std::panic::catch_unwind(|| panic!("cannot take {secret}")).unwrap_err();
        let logged = fs::read_to_string(data.log()).unwrap();
        assert!(logged.contains(&format!("panicked at {}", file!())) && !logged.contains(secret), "{logged}");
    }
}
