//! The remote entry that a wrapped one stands for, from its present words alone.

use super::{Options, editor, server, type_keys};
use crate::{
    RemoteServer,
    edit::Editor,
    entry::{
        Entry,
        remote::{TRANSPORTS, likely_transport},
    },
    format::{list, quote},
};

/// Members that are written out already.
type Members = Vec<(String, String)>;

pub fn unwrap(entry: &Entry) -> Option<String> {
    let (dialect, server) = (entry.dialect, server(entry)?);
    let options = Options::read(&entry.launch()?.args);
    let mut editor = editor(entry);
    let had_env = !editor.keys(&[dialect.env]).is_empty();

    let by_key = options.transport == Some("http") && type_keys(entry).next().is_none();
    let implied = dialect.http_url.filter(|_| by_key);
    let url_key = implied.unwrap_or(dialect.url);
    let url = options.url_variable.as_deref().and_then(|variable| take(entry, &mut editor, variable));
    editor.remove(&["args"]);
    editor.rename(&["command"], url_key)?;
    editor.set(&[url_key], &url.unwrap_or_else(|| quote(&server.url)))?;

    let kind = quote(dialect.remote_types[TRANSPORTS.iter().position(|known| *known == server.transport)?]);
    type_keys(entry).try_for_each(|key| editor.set(&[key], &kind))?;
    let is_unclear = server.transport != likely_transport(&server.url, dialect);
    if type_keys(entry).next().is_none() && implied.is_none() && (is_unclear || (dialect.typed && by_key)) {
        editor.insert_after(&[url_key], dialect.type_key, &kind)?;
    }
    restore_oauth(entry, &mut editor, &options, &server, url_key)?;
    restore_headers(entry, &mut editor, &options, url_key)?;
    if had_env && editor.keys(&[dialect.env]).is_empty() {
        editor.remove(&[dialect.env]);
    }
    Some(editor.text)
}

/// Removes a variable from the entry's `env`, and returns its value as it was written.
fn take(entry: &Entry, editor: &mut Editor, variable: &str) -> Option<String> {
    let path = [entry.dialect.env, variable];
    editor.literal(&path).inspect(|_| editor.remove(&path))
}

fn restore_oauth(
    entry: &Entry,
    editor: &mut Editor,
    options: &Options,
    server: &RemoteServer,
    anchor: &str,
) -> Option<()> {
    let (keys, oauth) = (&entry.dialect.oauth, &server.oauth);
    if let Some(variable) = &options.secret_variable {
        take(entry, editor, variable);
    }
    let scopes = (!oauth.scopes.is_empty()).then(|| match keys.joins_scopes {
        true => quote(&oauth.scopes.join(" ")),
        false => list(oauth.scopes.iter().map(|scope| quote(scope))),
    });
    let mut members = vec![
        (keys.client_id, oauth.client_id.as_deref().map(quote)),
        (keys.client_secret, oauth.client_secret.as_deref().map(quote)),
        (keys.callback_port, oauth.callback_port.map(|port| port.to_string())),
    ];
    match (keys.scopes, scopes) {
        ([key], Some(scopes)) => editor.insert_after(&[anchor], key, &scopes)?,
        ([.., key], scopes) => members.push((*key, scopes)),
        ([], _) => {}
    }
    let members: Members =
        members.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
    editor.extend(keys.object, anchor, &members)
}

fn restore_headers(entry: &Entry, editor: &mut Editor, options: &Options, anchor: &str) -> Option<()> {
    let (dialect, env) = (entry.dialect, entry.dialect.env);
    let value_of = |variable: &str| entry.body()[env][variable].as_str();
    let (mut headers, mut named) = (Members::new(), Members::new());

    if let Some(variable) = &options.bearer_variable {
        take(entry, editor, variable);
        match (value_of(variable), &dialect.by_variable) {
            (None, Some(keys)) => editor.insert_after(&[anchor], keys.bearer, &quote(variable))?,
            (Some(token), _) if dialect.bearer_auth => {
                editor.extend(
                    "auth",
                    anchor,
                    &[("type".into(), quote("bearer")), ("token".into(), quote(token))],
                )?;
            }
            (token, _) => {
                let token = token.map_or_else(|| dialect.placeholders.of(variable), String::from);
                let (name, value) = crate::entry::remote::bearer_header(&token);
                headers.push((name, quote(&value)));
            }
        }
    }

    let (own, inherited): (Vec<_>, Vec<_>) =
        options.all_headers().partition(|(_, variable)| value_of(variable).is_some());
    let is_all_of_env = editor.keys(&[env]).iter().eq(own.iter().map(|(_, variable)| variable));
    if is_all_of_env && !own.is_empty() && editor.can_rename(&[env]) && !editor.has(&[dialect.headers]) {
        own.iter().try_for_each(|(name, variable)| editor.rename(&[env, variable], name))?;
        editor.rename(&[env], dialect.headers)?;
    } else {
        for (name, variable) in own {
            headers.push((name.clone(), quote(value_of(variable)?)));
            take(entry, editor, variable);
        }
    }
    for (name, variable) in inherited {
        match dialect.by_variable {
            Some(_) => named.push((name.clone(), quote(variable))),
            None => headers.push((name.clone(), quote(&dialect.placeholders.of(variable)))),
        }
    }
    if let Some(keys) = &dialect.by_variable {
        editor.remove(&[keys.forwarded]);
        editor.extend(keys.headers, anchor, &named)?;
    }
    editor.extend(dialect.headers, anchor, &headers)
}
