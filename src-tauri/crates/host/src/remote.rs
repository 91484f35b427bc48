//! Reaching a remote server through `scry relay --url`.

use std::collections::BTreeMap;

use scry_configs::RemoteServer;
use scry_remote::{OAuthOptions, Remote, SignInEvent};

pub(crate) fn configured(server: RemoteServer) -> Remote {
    let scry_configs::OAuthSettings { client_id, client_secret, scopes, callback_port } = server.oauth;
    Remote {
        url: server.url,
        // Clients differ on what an entry with no type means, and with none the bridge tries both.
        transport: server.transport.parse().ok().filter(|_| server.transport != "http"),
        headers: server.headers,
        oauth: OAuthOptions { client_id, client_secret, scopes, callback_port },
    }
}

pub(crate) fn expanded(remote: &Remote, mut expand: impl FnMut(&String) -> String) -> Remote {
    let mut remote = remote.clone();
    let Remote { url, headers, oauth, .. } = &mut remote;
    let is_optional = |value: &String| value.starts_with("${") && value.ends_with(":-}");
    headers.retain(|(_, value)| !is_optional(value) || !expand(value).trim().is_empty());
    let texts = headers.iter_mut().map(|(_, value)| value).chain(&mut oauth.scopes);
    for text in [url].into_iter().chain(texts).chain(&mut oauth.client_id).chain(&mut oauth.client_secret) {
        *text = expand(text);
    }
    remote
}

/// The bridge's flags. Secrets go into `env`, under names that mark them as such.
pub(crate) fn flags(remote: &Remote, env: &mut BTreeMap<String, String>) -> Vec<String> {
    // The URL may hold a key, and other users can read a command line.
    env.insert("SCRY_URL".into(), remote.url.clone());
    env.insert(SignInEvent::AS_JSON.into(), "1".into());
    let mut made = 0;
    let mut variable = |value: &String| {
        made += 1;
        let name = format!("SCRY_SECRET_{made}");
        env.insert(name.clone(), value.clone());
        name
    };
    let Remote { transport, headers, oauth, .. } = remote;
    let mut flags = vec!["--url-env=SCRY_URL".to_owned()];
    flags.extend(transport.map(|transport| format!("--transport={}", transport.name())));
    flags.extend(headers.iter().map(|(name, value)| format!("--header-env={name}={}", variable(value))));
    flags.extend(oauth.client_id.iter().map(|id| format!("--oauth-client-id={id}")));
    flags.extend(oauth.client_secret.iter().map(|it| format!("--oauth-client-secret-env={}", variable(it))));
    flags.extend(oauth.scopes.iter().map(|scope| format!("--oauth-scope={scope}")));
    flags.extend(oauth.callback_port.map(|port| format!("--oauth-callback-port={port}")));
    flags
}
