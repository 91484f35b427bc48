//! The manual's page on the command line, made from the same tree as `--help`. Only tests compile it.

use std::{fs, path::Path};

use clap::{Arg, Args, Command, CommandFactory, Parser};

use crate::{Cli, filter_words, remote::RemoteArgs, session::SessionArgs};

const REWRITE: &str = "SCRY_WRITE_MANUAL=1 cargo test -p scry-cli manual";

/// Options that several commands take, which the page lists once.
struct Shared {
    title: &'static str,
    args: Vec<Arg>,
}

impl Shared {
    fn of<A: Args>(title: &'static str) -> Self {
        // Some require `--url`, and clap checks that it exists.
        let mut command = A::augment_args(Command::new("").arg(Arg::new("url").long("url").hide(true)));
        command.build();
        Self { title, args: own_args(&command).cloned().collect() }
    }

    fn has(&self, arg: &Arg) -> bool {
        self.args.iter().any(|own| row(own) == row(arg))
    }

    fn is_in(&self, command: &Command) -> bool {
        own_args(command).filter(|arg| self.has(arg)).count() == self.args.len()
    }
}

fn root() -> Command {
    let mut root = <Cli>::command().disable_help_subcommand(true);
    root.build();
    root
}

fn children(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|child| !child.is_hide_set())
}

/// Every command below this one, each before its own.
fn descendants(command: &Command) -> Vec<&Command> {
    children(command).flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

fn own_args(command: &Command) -> impl Iterator<Item = &Arg> {
    let is_everywhere = |arg: &Arg| matches!(arg.get_long(), Some("help" | "data-dir" | "verbose"));
    command.get_arguments().filter(move |arg| !arg.is_hide_set() && !is_everywhere(arg))
}

fn name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

fn link(title: &str, text: &str) -> String {
    format!("[{text}](#{})", title.to_lowercase().replace(' ', "-"))
}

/// Help text as Markdown: outside code, flags and variables become code, and marks stay text.
fn prose(text: impl ToString) -> String {
    let word = |word: &str| {
        let bare = word.trim_end_matches([',', '.', ';', ':', ']']);
        if bare.starts_with(['$', '~']) || bare.starts_with("--") || bare.contains("://") {
            format!("`{bare}`{}", &word[bare.len()..])
        } else {
            word.replace('<', "\\<").replace('*', "\\*")
        }
    };
    let part = |(at, part): (usize, &str)| match at % 2 {
        0 => part.split(' ').map(word).collect::<Vec<_>>().join(" "),
        _ => part.to_owned(),
    };
    text.to_string().split('`').enumerate().map(part).collect::<Vec<_>>().join("`")
}

fn row(arg: &Arg) -> String {
    let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let dashes = if arg.is_last_set() { "-- " } else { "" };
    let mut notes = Vec::from_iter(arg.get_long_help().or(arg.get_help()).map(prose));
    if arg.get_action().takes_values() {
        let mut values = arg.get_possible_values();
        values.retain(|value| !value.is_hide_set());
        let separator = if values.iter().any(|value| value.get_help().is_some()) { "<br>" } else { ", " };
        let listed = values.iter().map(|value| {
            let help = value.get_help().map(|help| format!(": {}", prose(help))).unwrap_or_default();
            format!("`{}`{help}", value.get_name())
        });
        notes.extend(listed.reduce(|all, value| all + separator + &value));
        let defaults = arg.get_default_values().iter().filter(|_| !arg.is_hide_default_value_set());
        notes.extend(defaults.map(|value| format!("Default: `{}`", value.to_string_lossy())));
    }
    let aliases = arg.get_visible_aliases().unwrap_or_default();
    notes.extend(aliases.iter().map(|alias| format!("Also `--{alias}`")));
    let cells = [format!("`{short}{dashes}{arg}`"), notes.join("<br>").replace('\n', " ")];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

fn table<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let rows: String = args.map(row).collect();
    if rows.is_empty() { rows } else { format!("| Argument | Means |\n|---|---|\n{rows}\n") }
}

fn after_help(command: &Command) -> String {
    command.get_after_long_help().or(command.get_after_help()).map(ToString::to_string).unwrap_or_default()
}

/// The text after the options. Its indented lines are code.
fn notes(command: &Command) -> String {
    let text = after_help(command);
    let is_code = |line: &str| line.starts_with("  ");
    let lines: Vec<_> = text.lines().filter(|line| !matches!(*line, "Example:" | "Examples:")).collect();
    let block = |lines: &[&str]| match lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n") {
        text if is_code(lines[0]) => format!("```sh\n{text}\n```\n\n"),
        text if text.trim().is_empty() => String::new(),
        text => format!("{}\n\n", prose(text.trim())),
    };
    lines.chunk_by(|a, b| is_code(a) == is_code(b)).map(block).collect()
}

fn section(command: &Command, shared: &[Shared]) -> String {
    let about = command.get_long_about().or(command.get_about()).map(prose).unwrap_or_default();
    let about = about.split("\n\n").map(|part| format!("{}.", part.trim_end_matches('.')));
    let usage = command.clone().render_usage().to_string();
    let usage = usage.trim_start_matches("Usage:").lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let shared: Vec<_> = shared.iter().filter(|group| group.is_in(command)).collect();
    let links: Vec<_> = shared
        .iter()
        .map(|group| format!("the {}", link(group.title, &group.title.to_lowercase())))
        .collect();
    format!(
        "{} {}\n\n{}\n\n```\n{usage}\n```\n\n{}{}{}",
        "#".repeat(name(command).split(' ').count()),
        name(command),
        about.collect::<Vec<_>>().join(" "),
        table(own_args(command).filter(|arg| !shared.iter().any(|group| group.has(arg)))),
        if links.is_empty() { String::new() } else { format!("It also takes {}.\n\n", links.join(" and ")) },
        notes(command),
    )
}

fn page() -> String {
    let root = root();
    let shared = [
        Shared::of::<SessionArgs>("Connection options"),
        Shared::of::<RemoteArgs>("Options for a remote server"),
    ];
    let mut page = format!(
        "<!-- Generated from the program's help. To write it again: {REWRITE} -->\n\n# The command line\n\n\
         `scry COMMAND --help` prints the same. `QUERY` is a [filter](filters.md). With `--json`, stdout holds only JSON.\n\
         Unless a command says otherwise, it exits with 0 when all is well, 1 when the thing checked has errors, and 2 for\n\
         bad input, with the cause on stderr.\n\n| Command | Does |\n|---|---|\n"
    );
    for command in children(&root) {
        let about = command.get_about().map(prose).unwrap_or_default();
        page += &format!("| {} | {about} |\n", link(name(command), &format!("`{}`", command.get_name())));
    }
    page += "\n## Options of every command\n\n";
    page += &table(root.get_arguments().filter(|arg| arg.is_global_set()));
    page.extend(descendants(&root).into_iter().map(|command| section(command, &shared)));
    page.extend(shared.iter().map(|group| format!("## {}\n\n{}", group.title, table(group.args.iter()))));
    format!("{}\n", page.trim_end())
}

#[test]
fn the_page_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/reference/command-line.md");
    if std::env::var_os("SCRY_WRITE_MANUAL").is_some() {
        fs::write(&path, page()).unwrap();
    }
    let committed = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(committed == page(), "docs/reference/command-line.md is stale; run `{REWRITE}`");
}

#[test]
fn every_argument_is_explained() {
    let root = root();
    let mut bare = Vec::new();
    for command in descendants(&root) {
        let unexplained = own_args(command).filter(|arg| arg.get_help().is_none());
        bare.extend(unexplained.map(|arg| format!("{} {arg}", name(command))));
    }
    assert_eq!(bare, [""; 0]);
}

/// The words of each `scry` command in a line of shell.
fn invocations(line: &str) -> Vec<Vec<String>> {
    let words = shlex::split(line).unwrap_or_else(|| panic!("a shell cannot read: {line}"));
    let commands = words.split(|word| matches!(word.as_str(), "&&" | "&" | "|" | ">" | "<"));
    commands.filter(|words| words.first().is_some_and(|word| word == "scry")).map(<[_]>::to_vec).collect()
}

#[test]
fn every_command_has_an_example_that_parses() {
    let root = root();
    let mut faults = Vec::new();
    for command in descendants(&root) {
        let text = after_help(command);
        let examples: Vec<_> =
            text.lines().filter(|line| line.starts_with("  ") && line.contains("scry ")).collect();
        if !examples.iter().any(|line| line.contains(name(command))) {
            faults.push(format!("{} has no example", name(command)));
        }
        for words in examples.into_iter().flat_map(invocations) {
            let args = filter_words::protect(words.iter().map(Into::into).collect());
            faults.extend(<Cli>::try_parse_from(args).err().map(|error| format!("{words:?}: {error}")));
        }
    }
    assert_eq!(faults, [""; 0]);
}
