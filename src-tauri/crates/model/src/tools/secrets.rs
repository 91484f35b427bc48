//! The secrets that an agent's servers were started with, so that they are found wherever a server repeats one.

use scry_host::Launch;
use scry_redact::{Fingerprints, Redactor};

pub(crate) fn of<'a>(launches: impl Iterator<Item = &'a Launch>, rules: &Redactor) -> Fingerprints {
    Fingerprints::of_environment(launches.flat_map(|Launch { args, env, remote, .. }| {
        let arguments = args.iter().map(|word| word.to_string_lossy().into_owned());
        let words = Vec::from_iter(remote.iter().map(|it| it.url.clone()).chain(arguments));
        rules.secrets_of_launch(
            &Vec::from_iter(env.clone()),
            &words,
            remote.as_ref().map_or(&[], |it| &it.headers),
        )
    }))
}
