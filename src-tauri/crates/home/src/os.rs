//! The operating system as a value, so that what depends on it can be tested for all three on one.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Os {
    /// And any other Unix.
    Linux,
    Mac,
    Windows,
}

impl Os {
    pub const CURRENT: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::Mac,
        _ => Self::Linux,
    };

    /// `word` as it is safe to paste into a shell, which on Windows is PowerShell.
    pub fn shell_word(self, word: &str) -> String {
        let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:@".contains(c));
        if is_plain && !(self == Self::Windows && word.starts_with('@')) {
            word.into()
        } else {
            self.quoted(word)
        }
    }

    /// As [`Self::shell_word`], but always in quotes.
    pub fn quoted(self, word: &str) -> String {
        match self {
            Self::Linux | Self::Mac => format!("'{}'", word.replace('\'', r"'\''")),
            // PowerShell also ends a string at a typographic quote.
            Self::Windows => {
                let doubled = |c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 });
                format!("'{}'", String::from_iter(word.chars().flat_map(doubled)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Os::*;

    #[test]
    fn a_word_cannot_end_its_own_quotes() {
        for (word, posix, powershell) in [
            ("a-b/c.json", "a-b/c.json", "a-b/c.json"),
            ("", "''", "''"),
            ("@shop", "@shop", "'@shop'"),
            (r"C:\a b", r"'C:\a b'", r"'C:\a b'"),
            ("a'; b", r"'a'\''; b'", "'a''; b'"),
            ("a’; b", "'a’; b'", "'a’’; b'"),
        ] {
            assert_eq!([Linux, Mac, Windows].map(|os| os.shell_word(word)), [posix, posix, powershell]);
        }
    }
}
