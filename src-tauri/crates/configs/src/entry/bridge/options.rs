//! The words of `scry relay --url`.

use crate::entry::{launch, remote::transport_named};

/// What the bridge is told. Every value that may be secret is in a variable.
#[derive(Default)]
pub struct Options {
    pub url: Option<String>,
    pub url_variable: Option<String>,
    pub transport: Option<&'static str>,
    /// Each header's name, and its variable.
    pub headers: Vec<(String, String)>,
    /// The same for those that are left out when their variable is not set.
    pub optional_headers: Vec<(String, String)>,
    pub bearer_variable: Option<String>,
    pub client_id: Option<String>,
    pub secret_variable: Option<String>,
    pub scopes: Vec<String>,
    pub callback_port: Option<u16>,
}

impl Options {
    pub fn read(args: &[String]) -> Self {
        let mut options = Self::default();
        let mut words = args.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if !word.starts_with("--") {
                continue;
            }
            let Some((flag, value)) = word.split_once('=').or_else(|| Some((word, words.next()?))) else {
                break;
            };
            let header = value.split_once('=').map(|(name, variable)| (name.to_owned(), variable.to_owned()));
            match flag {
                "--url" => options.url = Some(value.into()),
                "--url-env" => options.url_variable = Some(value.into()),
                "--transport" => options.transport = transport_named(value),
                "--header-env" => options.headers.extend(header),
                "--optional-header-env" => options.optional_headers.extend(header),
                "--bearer-env" => options.bearer_variable = Some(value.into()),
                "--oauth-client-id" => options.client_id = Some(value.into()),
                "--oauth-client-secret-env" => options.secret_variable = Some(value.into()),
                "--oauth-scope" => options.scopes.push(value.into()),
                "--oauth-callback-port" => options.callback_port = value.parse().ok(),
                _ => {}
            }
        }
        options
    }

    pub fn all_headers(&self) -> impl Iterator<Item = &(String, String)> {
        self.headers.iter().chain(&self.optional_headers)
    }

    pub fn words(&self) -> Vec<String> {
        let header = |(name, variable): &(String, String)| format!("{name}={variable}");
        let flags: [(&str, Vec<String>); 10] = [
            ("--url", Vec::from_iter(self.url.clone())),
            ("--url-env", Vec::from_iter(self.url_variable.clone())),
            ("--transport", Vec::from_iter(self.transport.map(String::from))),
            ("--header-env", self.headers.iter().map(header).collect()),
            ("--optional-header-env", self.optional_headers.iter().map(header).collect()),
            ("--bearer-env", Vec::from_iter(self.bearer_variable.clone())),
            ("--oauth-client-id", Vec::from_iter(self.client_id.clone())),
            ("--oauth-client-secret-env", Vec::from_iter(self.secret_variable.clone())),
            ("--oauth-scope", self.scopes.clone()),
            ("--oauth-callback-port", Vec::from_iter(self.callback_port.map(|port| port.to_string()))),
        ];
        let each =
            flags.into_iter().flat_map(|(flag, values)| values.into_iter().map(move |value| (flag, value)));
        each.flat_map(|(flag, value)| launch::option(flag, &value)).collect()
    }
}
