//! Filters as separate shell words: `scry calls -tool:echo status:error --json`.
//!
//! clap takes a negated term for short flags or, if told to allow hyphens, takes `--json` for a term.
//! So negated terms pass through it behind a mark that no argument can contain.

use std::ffi::OsString;

const COMMANDS: &[&str] = &["advise", "calls", "export", "analytics", "cost", "compare"];
const MARK: &str = "\0";

pub fn protect(mut args: Vec<OsString>) -> Vec<OsString> {
    let is_command =
        |pair: &[OsString]| pair[0] != "--data-dir" && !pair[1].as_encoded_bytes().starts_with(b"-");
    let command = args.windows(2).position(is_command).map(|at| at + 1);
    if let Some(at) = command.filter(|at| COMMANDS.iter().any(|name| args[*at] == *name)) {
        for arg in &mut args[at + 1..] {
            let negated = |word: &&str| word.starts_with('-') && !word.starts_with("--") && word.len() > 2;
            if let Some(word) = arg.to_str().filter(negated) {
                *arg = format!("{MARK}{word}").into();
            }
        }
    }
    args
}

pub fn join(words: &[String]) -> String {
    // Among several words, one with a space was quoted in the shell: `server:"My Server" "rate limit"`.
    let requote = |word: &String| {
        let word = word.replace(MARK, "");
        let start = word
            .find([':', ' '])
            .filter(|at| word[*at..].starts_with(':'))
            .map_or(usize::from(word.starts_with('-')), |at| at + 1);
        let (key, value) = word.split_at(start);
        let is_phrase = words.len() > 1
            && value.contains(' ')
            && !value.contains(['"', ':', '<', '>'])
            && !value.contains(" -");
        if is_phrase { format!("{key}\"{value}\"") } else { word }
    };
    words.iter().map(requote).collect::<Vec<_>>().join(" ")
}
