//! The flags that describe a remote server, beside its `--url`.

use scry_api::launch::{BadRemote, OAuthOptions, Remote, Transport};

#[derive(clap::Args)]
pub struct RemoteArgs {
    /// With --url: the transport [default: ws for a ws:// or wss:// URL, else http and, if the server refuses that, sse]
    #[arg(long, value_name = "http|sse|ws", requires = "url")]
    transport: Option<Transport>,
    /// Send this header; may be repeated. Other users can see a command line, so prefer --header-env for a key
    #[arg(short = 'H', long, value_name = "NAME: VALUE", requires = "url")]
    header: Vec<String>,
    /// Send this header with the value of that variable; may be repeated
    #[arg(long, value_name = "HEADER=VARIABLE", requires = "url")]
    header_env: Vec<String>,
    /// Like --header-env, but leave the header out if the variable is not set or blank
    #[arg(long, value_name = "HEADER=VARIABLE", requires = "url")]
    optional_header_env: Vec<String>,
    /// Send the value of this variable as a bearer token
    #[arg(long, value_name = "VARIABLE", requires = "url")]
    bearer_env: Option<String>,
    /// Sign in as this OAuth client, where the server does not let Scry register itself
    #[arg(long, value_name = "ID", requires = "url", allow_hyphen_values = true)]
    oauth_client_id: Option<String>,
    /// The variable that holds the OAuth client's secret
    #[arg(long, value_name = "VARIABLE", requires = "url")]
    oauth_client_secret_env: Option<String>,
    /// Ask for this scope; may be repeated [default: those that the server names]
    #[arg(long, value_name = "SCOPE", requires = "url")]
    oauth_scope: Vec<String>,
    /// The loopback port that the browser comes back to [default: a free one]
    #[arg(long, value_name = "PORT", requires = "url")]
    oauth_callback_port: Option<u16>,
}

impl RemoteArgs {
    /// As much as could be read, and the first fault.
    pub fn read(&self, url: &str) -> (Remote, Option<BadRemote>) {
        let oauth = OAuthOptions {
            client_id: self.oauth_client_id.clone(),
            client_secret: None,
            scopes: self.oauth_scope.clone(),
            callback_port: self.oauth_callback_port,
        };
        let mut remote = Remote { url: url.into(), transport: self.transport, headers: Vec::new(), oauth };
        let fault = self.add_secrets(&mut remote).and_then(|()| remote.check()).err();
        (remote, fault)
    }

    fn add_secrets(&self, remote: &mut Remote) -> Result<(), BadRemote> {
        self.header.iter().try_for_each(|line| remote.add_header_line(line))?;
        for pair in &self.header_env {
            let (name, variable) = pair.split_once('=').ok_or(BadRemote::HeaderVariable)?;
            remote.headers.push((name.into(), value_of(variable, format!("the header `{name}`"))?));
        }
        for pair in &self.optional_header_env {
            let (name, variable) = pair.split_once('=').ok_or(BadRemote::HeaderVariable)?;
            if let Some(value) = std::env::var(variable).ok().filter(|value| !value.trim().is_empty()) {
                remote.headers.retain(|(fixed, _)| !fixed.eq_ignore_ascii_case(name));
                remote.headers.push((name.into(), value));
            }
        }
        if let Some(variable) = &self.bearer_env {
            let token = value_of(variable, "the bearer token".into())?;
            remote.headers.push(("Authorization".into(), format!("Bearer {}", token.trim())));
        }
        if let Some(variable) = &self.oauth_client_secret_env {
            remote.oauth.client_secret = Some(value_of(variable, "the OAuth client's secret".into())?);
        }
        Ok(())
    }
}

pub fn value_of(variable: &str, what: String) -> Result<String, BadRemote> {
    // A value given by mistake in a name's place must not be printed.
    let is_name = variable.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let shown = if is_name { format!("`{variable}`") } else { "the variable".into() };
    std::env::var(variable).map_err(|_| BadRemote::Unset { variable: shown, what })
}
