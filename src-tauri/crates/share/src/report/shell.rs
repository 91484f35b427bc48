//! Words for a POSIX shell, from text that anyone may have written.

use scry_home::Os;
use scry_home::text::inert;

use super::{homes::Homes, markdown::MOST_BACKTICKS};

/// One word with the value of `text`, but for the reader's home in place of the user's. No word can hold a NUL.
pub fn word(text: &str, homes: &Homes) -> Option<String> {
    let word = Vec::from_iter(homes.split(text).into_iter().map(literal)).join("\"$HOME\"");
    (!text.contains('\0')).then(|| if word.is_empty() { Os::Linux.shell_word("") } else { word })
}

/// A JSON text on one line, with the same value.
pub fn json(text: &str, homes: &Homes) -> Option<String> {
    word(&inert(&text.replace(['\t', '\r', '\n'], " ")), homes)
}

/// What a terminal would act on, even between quotes, is left to `printf`.
fn literal(text: &str) -> String {
    let (mut word, mut run, mut backticks) = (String::new(), String::new(), 0);
    let quoted = |run: &mut String| {
        if run.is_empty() { String::new() } else { Os::Linux.shell_word(&std::mem::take(run)) }
    };
    for c in text.chars() {
        backticks = if c == '`' { backticks + 1 } else { 0 };
        if backticks > MOST_BACKTICKS {
            word += &quoted(&mut run);
            backticks = 1;
        }
        let mut bytes = [0; 4];
        let character = &*c.encode_utf8(&mut bytes);
        if c == '\t' || (!c.is_ascii_graphic() && inert(character) != character) {
            let octal = String::from_iter(character.bytes().map(|byte| format!("\\{byte:03o}")));
            word += &format!("{}\"$(printf '{octal}')\"", quoted(&mut run));
        } else {
            run.push(c);
        }
    }
    word + &quoted(&mut run)
}
