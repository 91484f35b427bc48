//! The secrets that an agent's servers were started with, so that they are found wherever a server repeats one.

use scry_host::Launch;
use scry_wire::{Fingerprints, MASK, Redactor, credentials};

/// Their variables' own, and whatever the rules find in their variables, arguments and addresses.
pub(crate) fn of<'a>(launches: impl Iterator<Item = &'a Launch>, rules: &Redactor) -> Fingerprints {
    let (mut secrets, built_in) = (Vec::new(), Redactor::default());
    for Launch { args, env, remote, .. } in launches {
        // There is room for only so many fingerprints, so no variable is described twice.
        let others = env.iter().filter(|(name, value)| !built_in.hides(name, value));
        let variables = others.map(|(name, value)| format!("{name}={value}"));
        let arguments = args.iter().map(|word| word.to_string_lossy().into_owned());
        let words: Vec<_> =
            variables.chain(remote.iter().map(|it| it.url.clone())).chain(arguments).collect();
        for (word, masked) in words.iter().zip(rules.words(&words)) {
            secrets.extend(hidden(word, &masked).map(|secret| ("SCRY_SECRET".to_owned(), secret.to_owned())));
        }
        // The bridge gets every header in a variable with a secret's name, also one that only picks a set of tools.
        let is_plain_header = |value: &String| {
            let mut headers =
                remote.iter().flat_map(|it| &it.headers).filter(|(_, given)| given == value).peekable();
            headers.peek().is_some()
                && headers.all(|(name, given)| credentials::in_header(name, given).is_empty())
        };
        secrets.extend(env.clone().into_iter().filter(|(_, value)| !is_plain_header(value)));
    }
    scry_relay::environment_secrets(secrets)
}

/// The parts of `word` that are masks in `masked`.
fn hidden<'a>(word: &'a str, masked: &'a str) -> impl Iterator<Item = &'a str> {
    let mut kept = masked.split(MASK);
    let mut rest = kept.next().and_then(|start| word.strip_prefix(start));
    kept.map_while(move |next| {
        let (secret, after) = if next.is_empty() { (rest?, "") } else { rest?.split_once(next)? };
        rest = Some(after);
        Some(secret)
    })
}
