//! Secrets on command lines, where only the program says what `-p` means.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{
    built_in, lines,
    names::{Kind, Names},
    values,
};

/// How deep commands are read inside each other's quotes, which keeps the time linear.
const MAX_DEPTH: u8 = 4;

/// How a program takes its secret.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// After one of these flags, in the same word or the next.
    Flag(&'static [&'static str]),
    /// Only in the same word as the flag. Alone, the flag asks for it.
    Joined(&'static str),
    /// After a user's name and this sign, in the value of one of these flags.
    Login(&'static [&'static str], char),
    /// After a user's name and a slash, in any word.
    Oracle,
    /// As this argument after the subcommand, counted from 1 and without flags.
    Argument(u8),
    /// It has none, and its flags are not those of the program that starts it.
    Nothing,
}

/// Programs, the subcommand if one is needed, and how they take a secret.
#[rustfmt::skip]
const PROGRAMS: &[(&[&str], &str, Takes)] = &[
    (&["mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlsh", "mariadb", "mariadb-dump"], "", Takes::Joined("-p")),
    (&["7z", "7za", "rar", "unrar"], "", Takes::Joined("-p")),
    (&["docker", "podman", "buildah", "skopeo", "nerdctl", "helm", "oras", "crane", "oc", "az", "cf"], "login", Takes::Flag(&["-p"])),
    (&["sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport"], "", Takes::Flag(&["-p"])),
    (&["cqlsh", "cypher-shell", "psexec", "PsExec", "twine"], "", Takes::Flag(&["-p"])),
    (&["redis-cli", "valkey-cli"], "", Takes::Flag(&["-a", "AUTH"])),
    (&["sqlcmd", "bcp", "osql", "mosquitto_pub", "mosquitto_sub", "ipmitool", "zip", "unzip"], "", Takes::Flag(&["-P"])),
    (&["ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami"], "", Takes::Flag(&["-w"])),
    (&["security"], "add-generic-password", Takes::Flag(&["-w"])),
    (&["ssh-keygen"], "", Takes::Flag(&["-N", "-P"])),
    (&["openssl"], "", Takes::Login(&["-pass", "-passin", "-passout", "-password"], ':')),
    (&["openssl"], "enc", Takes::Flag(&["-k"])),
    (&["gh"], "secret", Takes::Flag(&["-b", "--body"])),
    (&["kubectl", "oc"], "secret", Takes::Login(&["--from-literal"], '=')),
    (&["az"], "secret", Takes::Flag(&["--value"])),
    (&["az"], "server", Takes::Flag(&["-p"])),
    (&["aws"], "put-parameter", Takes::Flag(&["--value"])),
    (&["net"], "user", Takes::Argument(2)),
    (&["nuget"], "push", Takes::Flag(&["-k"])),
    (&["curl"], "", Takes::Login(&["-u", "-U", "--user", "--proxy-user"], ':')),
    (&["smbclient", "rpcclient"], "", Takes::Login(&["-U", "--user"], '%')),
    (&["lftp"], "", Takes::Login(&["-u"], ',')),
    (&["sqlplus", "expdp", "impdp", "sqlldr", "rman"], "", Takes::Oracle),
    (&["vault", "cargo"], "login", Takes::Argument(1)),
    (&["rabbitmqctl"], "add_user", Takes::Argument(2)),
    (&["rabbitmqctl"], "change_password", Takes::Argument(2)),
    (&["htpasswd"], "-b", Takes::Argument(3)),
    (&["htpasswd"], "-bc", Takes::Argument(3)),
    (&["htpasswd"], "-cb", Takes::Argument(3)),
    (&["htpasswd"], "-nb", Takes::Argument(2)),
    (&["ConvertTo-SecureString"], "", Takes::Argument(1)),
    (&["ssh", "scp", "sftp", "rsync"], "", Takes::Nothing),
];

static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    let taking = PROGRAMS.iter().filter(|(.., takes)| *takes != Takes::Nothing);
    let names: Vec<_> = taking.flat_map(|(names, ..)| names.iter().copied()).collect();
    built_in(&format!(r#"(?-u:\b)(?:{})(?:\.exe)?(?:[ \t]|["'],)"#, names.join("|")))
});

/// What is piped to a program that reads a password.
static PIPED: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r#"(?:echo|printf) +(?:-n +)?(?:"([^"\n]+)"|'([^'\n]+)'|([^ \n|"']+)) *\| *"#,
        r"(?:sudo +-S|(?:sudo +)?chpasswd|[^\n|]*--(?:password-stdin|with-token))",
    ))
});

/// Reads a command line word by word.
#[derive(Clone, Copy, Default)]
pub(crate) struct Command {
    program: &'static str,
    takes: Option<Takes>,
    arguments: u8,
    /// The last word was one of the program's own flags for a secret.
    after_own_flag: bool,
    /// The last word was a flag with a secret's name, or such a name after `set`.
    after_name: Option<Kind>,
    after_set: bool,
}

impl Command {
    /// The part of the next word that is secret.
    pub fn read(&mut self, names: &Names, word: &str) -> Option<Range<usize>> {
        let assignment = word.split_once('=');
        let is_name = word.starts_with('-') || self.after_set;
        let after_name =
            std::mem::replace(&mut self.after_name, is_name.then(|| names.kind_of_word(word)).flatten());
        self.after_set = word == "set";
        let own = self.read_own(word);
        let is_value = |kind: Kind| !word.starts_with("--") && kind.hides("", word);
        // The value is the rest of the word, spaces and all.
        let assigned = || {
            assignment
                .filter(|(name, value)| names.kind_of_word(name).is_some_and(|kind| kind.hides(name, value)))
        };
        let secret = after_name.is_some_and(is_value).then_some(word).or(own).or_else(|| Some(assigned()?.1));
        secret.map(|secret| lines::range_in(word, secret))
    }

    /// As [`Self::read`], by the program's own ways alone.
    fn read_own<'w>(&mut self, word: &'w str) -> Option<&'w str> {
        let after_flag = std::mem::take(&mut self.after_own_flag);
        if !after_flag && self.starts(word) {
            return None;
        }
        let mut value_of = |flags: &[&str]| {
            // The last of several short flags, as in `-sSu`.
            let is_cluster = word.starts_with('-')
                && word.len() < 8
                && word[1..].bytes().all(|byte| b"fsSLkvi".contains(&byte) || byte == b'u');
            let word = if is_cluster && word.ends_with('u') { "-u" } else { word };
            self.after_own_flag = !after_flag && flags.contains(&word);
            let joined = |flag: &&str| match word.strip_prefix(flag)? {
                rest if flag.len() == 2 => Some(rest.strip_prefix('=').unwrap_or(rest)),
                rest => rest.strip_prefix('='),
            };
            if after_flag {
                Some(word).filter(|word| !word.starts_with("--"))
            } else {
                flags.iter().find_map(joined)
            }
        };
        let secret = match self.takes? {
            Takes::Flag(flags) => value_of(flags),
            Takes::Joined(flag) => word.strip_prefix(flag),
            // An API key is often given as the user, with no password.
            Takes::Login(flags, sign) => match unquoted(value_of(flags)?).split_once(sign)? {
                ("env" | "file" | "fd", _) => None,
                (user, "") => Some(user).filter(|user| values::is_password_like(user)),
                (_, password) => Some(password),
            },
            Takes::Oracle => {
                let (user, rest) = word.split_once('/')?;
                let is_user = !user.is_empty() && !user.contains(['.', '@', '$', '~']) && !rest.contains('/');
                rest.rsplit_once('@').map(|(password, _)| password).or(is_user.then_some(rest))
            }
            Takes::Argument(_) if word.starts_with('-') => None,
            Takes::Argument(number) => {
                self.arguments = self.arguments.saturating_add(1);
                let is_word = (number == 1 || self.program == "net")
                    && (values::is_words(word) || word.starts_with('$') || word.contains('='));
                (self.arguments == number && !is_word).then_some(word)
            }
            Takes::Nothing => None,
        };
        secret.map(unquoted).filter(|secret| !values::is_placeholder(secret))
    }

    /// Whether `word` is a program or its subcommand, which is then remembered.
    fn starts(&mut self, word: &str) -> bool {
        if word.len() > lines::GLANCE {
            return false;
        }
        let name = word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe");
        let subcommand = PROGRAMS
            .iter()
            .find(|(names, it, _)| *it == word && !word.is_empty() && names.contains(&self.program));
        if let Some((.., takes)) = subcommand {
            (self.takes, self.arguments) = (Some(*takes), 0);
            return true;
        }
        // An image or a database is often called after a program: `docker run mongo -p 27017:27017`.
        let is_argument = matches!(self.takes, Some(Takes::Joined(_) | Takes::Login(..) | Takes::Oracle));
        let program = PROGRAMS.iter().find_map(|(names, subcommand, takes)| {
            Some((*names.iter().find(|it| **it == name)?, subcommand.is_empty().then_some(*takes)))
        });
        let Some((program, takes)) = program.filter(|_| !is_argument) else { return false };
        (self.program, self.takes, self.arguments) = (program, takes, 0);
        true
    }
}

fn unquoted(word: &str) -> &str {
    lines::quoted(word).unwrap_or(word)
}

/// Flags with a secret's name are left to [`super::named`], which can tell them from a sentence about them.
pub(crate) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    if !text.contains(' ') {
        return;
    }
    find_in_script(text, 0, &mut |secret| secrets.push(lines::range_in(text, secret)));
    if text.contains('|') && (text.contains("echo ") || text.contains("printf ")) {
        secrets.extend(super::shapes::matches(&PIPED, text));
    }
}

/// `depth` is how many quoted words lie around `text`.
fn find_in_script(text: &str, depth: u8, found: &mut dyn FnMut(&str)) {
    let mut done = 0;
    for program in PROGRAM.find_iter(text) {
        // A folder may be called after a program: `find /var/lib/mysql -print`.
        let before = &text[..program.start()];
        if program.start() < done
            || (before.ends_with('/') && !before.ends_with("bin/") && !before.ends_with("./"))
        {
            continue;
        }
        let (mut command, is_list) = (Command::default(), program.as_str().ends_with(','));
        command.read_own(program.as_str().trim_end_matches([' ', '\t', '"', '\'', ',']));
        let mut rest = &text[program.end()..];
        while let Some((word, after)) = next_word(rest, is_list) {
            rest = after;
            // A port that a container publishes.
            let is_ports = |secret: &&str| {
                (secret.contains(':') || program.as_str() == "mongo ")
                    && secret.chars().all(|c| c.is_ascii_digit() || ":.".contains(c))
            };
            let secret = command.read_own(if is_list { unquoted(word) } else { word });
            if let Some(secret) = secret.filter(|secret| !is_ports(secret)) {
                found(secret);
            }
            // A quoted word may be a command of its own: `docker exec db sh -c "mysql -p…"`.
            if depth < MAX_DEPTH && word.contains(' ') {
                find_in_script(word, depth + 1, found);
            }
        }
        done = text.len() - rest.len();
    }
}

/// The next word of a shell's command or of a printed list, with its quotes, and what follows it.
fn next_word(text: &str, is_list: bool) -> Option<(&str, &str)> {
    let mut text = text.trim_start_matches(|c| c == ' ' || c == '\t' || (is_list && c == ','));
    while let Some(next) = text.strip_prefix("\\\n").or_else(|| text.strip_prefix("\\\r\n")) {
        text = lines::without_prefix(next).trim_start_matches([' ', '\t', '+']);
    }
    if text.starts_with(['|', ';', '&', '#', ']', ')', '`']) {
        return None;
    }
    let mut end = 0;
    while let Some(c) = text[end..].chars().next() {
        // A quote further in is part of a password, or closes the string that the command is in.
        let may_open = end == 0 || (end == 2 && text.starts_with('-')) || text[..end].ends_with(['=', ':']);
        let after = &text[end + c.len_utf8()..];
        let ends_here =
            after.chars().next().is_none_or(|next| next.is_whitespace() || ",;)]}.".contains(next));
        if let Some(inside) =
            may_open.then(|| lines::quoted(&text[end..])).flatten().filter(|_| c != '`' && !ends_here)
        {
            let closing = &text[lines::range_in(text, inside).end..];
            end = text.len() - closing.trim_start_matches(['\\', '"', '\'']).len();
        } else if let Some(close) = ["${{", "{{"]
            .iter()
            .find(|open| text[end..].starts_with(**open))
            .and_then(|_| lines::glance(&text[end..]).find("}}"))
        {
            end += close + 2;
        } else if c.is_whitespace()
            || (is_list && ",]".contains(c))
            || ("\"'`;".contains(c) && ends_here && end > 0)
        {
            break;
        } else {
            end += c.len_utf8();
        }
    }
    (end > 0).then(|| text.split_at(end))
}
