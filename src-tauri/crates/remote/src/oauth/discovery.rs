//! Finding a server's issuer and its endpoints, by RFC 9728, RFC 8414 and OpenID Connect.

use url::Url;

use super::{
    challenge::Challenge,
    error::SignInError,
    requests::{JsonResponse, Requests},
};
use crate::{redirect::is_within_origin, remote::place};

const RESOURCE: &str = "/.well-known/oauth-protected-resource";
const OAUTH: &str = "/.well-known/oauth-authorization-server";
const OPENID: &str = "/.well-known/openid-configuration";
const MAX_ISSUERS: usize = 4;

pub(super) struct Issuer {
    /// `None` if it publishes no metadata. Its endpoints are then guesses, as revision 2025-03-26 allows.
    pub name: Option<String>,
    pub authorization: Url,
    pub token: Url,
    pub registration: Option<Url>,
    pub revocation: Option<Url>,
    pub auth_methods: Vec<String>,
    pub offers_offline_access: bool,
    /// It promises `iss` in what it sends the browser back with.
    pub names_itself: bool,
}

pub(super) struct Discovery {
    pub issuer: Issuer,
    /// What the server calls itself, as it spells it. An issuer without that metadata may refuse the parameter.
    pub resource: Option<String>,
    scopes: Vec<String>,
    /// Why the endpoints had to be guessed, if something failed.
    pub guess_cause: Option<SignInError>,
}

impl Discovery {
    /// Those that the challenge names, or else all that the server has.
    pub fn wanted_scopes(&self, challenge: Option<&Challenge>) -> Vec<String> {
        let named = challenge.map(Challenge::scopes).filter(|scopes| !scopes.is_empty());
        named.unwrap_or_else(|| self.scopes.clone())
    }
}

impl Issuer {
    /// What its tokens are stored under, so that no other issuer is sent them.
    pub fn identity(&self) -> &str {
        self.name.as_deref().unwrap_or(self.token.as_str())
    }

    fn guessed(mut base: Url) -> Self {
        base.set_query(None);
        let at = |path: &str| with_path(&base, path);
        Self {
            name: None,
            authorization: at("/authorize"),
            token: at("/token"),
            registration: Some(at("/register")),
            revocation: None,
            auth_methods: Vec::new(),
            offers_offline_access: false,
            names_itself: false,
        }
    }

    /// `None` if the answer is no such metadata.
    fn read(metadata: &JsonResponse, expected: &Url) -> Option<Result<Self, SignInError>> {
        let url = |name: &str| metadata.text(name).and_then(|text| Url::parse(text).ok());
        let (authorization, token) = (url("authorization_endpoint")?, url("token_endpoint")?);
        let lacks =
            |list: &str, item: &str| metadata.list(list).is_some_and(|all| !all.iter().any(|it| it == item));
        let (name, place) = (metadata.text("issuer").unwrap_or_default(), place(expected));
        // Otherwise one issuer could pose as another, and be sent its codes.
        let fault = if !is_same_issuer(name, expected.as_str()) {
            format!("the metadata at {place} is for another issuer, `{name}`")
        } else if lacks("response_types_supported", "code") {
            format!("its issuer {place} does not offer the authorization code flow")
        } else if lacks("code_challenge_methods_supported", "S256") {
            format!("its issuer {place} does not offer PKCE with S256")
        } else {
            return Some(Ok(Self {
                name: Some(name.into()),
                registration: url("registration_endpoint"),
                revocation: url("revocation_endpoint").filter(|it| it.origin() == token.origin()),
                authorization,
                token,
                auth_methods: metadata.list("token_endpoint_auth_methods_supported").unwrap_or_default(),
                offers_offline_access: metadata.list("scopes_supported").is_some()
                    && !lacks("scopes_supported", "offline_access"),
                names_itself: metadata.json["authorization_response_iss_parameter_supported"] == true,
            }));
        };
        Some(Err(SignInError::permanent(fault)))
    }
}

pub(super) fn is_same_issuer(one: &str, other: &str) -> bool {
    let tidy = |text: &str| Url::parse(text).ok().map(|url| url.as_str().trim_end_matches('/').to_owned());
    tidy(one).is_some() && tidy(one) == tidy(other)
}

impl Requests {
    pub async fn discover(&self, challenge: Option<&Challenge>) -> Result<Discovery, SignInError> {
        let mut guess_cause = None;
        let described = self.resource_metadata(challenge, &mut guess_cause).await?;
        let listed = |name: &str| described.as_ref().and_then(|it| it.list(name)).unwrap_or_default();
        let mut named = listed("authorization_servers");
        // A draft of RFC 9728 had one issuer.
        named.extend(described.as_ref().and_then(|it| it.text("authorization_server")).map(String::from));
        let root = with_path(&self.server, "/");
        let mut bases: Vec<_> = named.iter().filter_map(|it| root.join(it).ok()).map(issuer_of).collect();
        bases.truncate(MAX_ISSUERS);
        if bases.is_empty() {
            bases = vec![root, with_path(&self.server, self.server.path())];
            bases.dedup();
        }
        let (mut published, mut first_error) = (None, None);
        for base in &bases {
            match self.issuer_metadata(base).await {
                Ok(None) => {}
                Ok(found) => {
                    published = found;
                    break;
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        let issuer = match (published, first_error) {
            (Some(issuer), _) => issuer,
            (None, Some(error)) => return Err(guess_cause.unwrap_or(error)),
            (None, None) => Issuer::guessed(bases.swap_remove(0)),
        };
        tracing::info!(issuer = place(&issuer.token), is_guessed = issuer.name.is_none(), "found an issuer");
        self.check(&issuer.token)?;
        Ok(Discovery {
            resource: described.as_ref().and_then(|it| it.text("resource")).map(String::from),
            scopes: listed("scopes_supported"),
            guess_cause: guess_cause.filter(|_| issuer.name.is_none()),
            issuer,
        })
    }

    /// A server need have none, so most failures only go into `guess_cause`.
    async fn resource_metadata(
        &self,
        challenge: Option<&Challenge>,
        guess_cause: &mut Option<SignInError>,
    ) -> Result<Option<JsonResponse>, SignInError> {
        let advertised =
            challenge.and_then(Challenge::resource_metadata).and_then(|it| self.server.join(&it).ok());
        let path = self.server.path().trim_end_matches('/');
        let guesses = [format!("{RESOURCE}{path}"), RESOURCE.into(), format!("{path}{RESOURCE}")];
        let guesses = guesses.map(|path| with_path(&self.server, &path));
        let mut with_query = guesses[0].clone();
        with_query.set_query(self.server.query());
        for url in distinct(advertised.clone().into_iter().chain([with_query]).chain(guesses)) {
            let is_advertised = advertised.as_ref() == Some(&url);
            let error = match self.get(&url).await {
                Ok(answer) => match answer.text("resource").filter(|_| answer.status.is_success()) {
                    Some(resource) if covers(resource, &self.server) => return Ok(Some(answer)),
                    // A token for that would be good at another server.
                    Some(resource) => {
                        let error = SignInError::permanent(format!(
                            "its metadata is for another server, `{resource}`"
                        ));
                        if is_advertised { return Err(error) } else { error }
                    }
                    None if is_advertised || answer.is_transient() => {
                        answer.error("its resource metadata cannot be read", false)
                    }
                    None => continue,
                },
                Err(error) if is_advertised => error,
                // The other guesses are at the same host.
                Err(error) => {
                    guess_cause.get_or_insert(error);
                    break;
                }
            };
            guess_cause.get_or_insert(error);
        }
        Ok(None)
    }

    async fn issuer_metadata(&self, base: &Url) -> Result<Option<Issuer>, SignInError> {
        let path = base.path().trim_end_matches('/');
        let paths = [
            format!("{OAUTH}{path}"),
            format!("{OPENID}{path}"),
            format!("{path}{OPENID}"),
            format!("{path}{OAUTH}"),
            OAUTH.into(),
        ];
        let mut first_error = None;
        for (url, rank) in distinct(paths.map(|path| with_path(base, &path))).into_iter().zip(0..) {
            let answer = self.get(&url).await?;
            let error = match Issuer::read(&answer, base).filter(|_| answer.status.is_success()) {
                Some(Ok(issuer)) => return Ok(Some(issuer)),
                // The last two are no standard's, so what they say counts only if it fits.
                _ if rank > 2 => continue,
                Some(Err(error)) => error,
                // Some gateways answer 502 for a path that they have no route for.
                None if answer.is_transient() && answer.status != 502 => {
                    answer.error("its issuer's metadata cannot be read", false)
                }
                None => continue,
            };
            first_error.get_or_insert(error);
        }
        first_error.map_or(Ok(None), Err)
    }
}

/// Whether `resource` is the server, or a path above it.
fn covers(resource: &str, server: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    Url::parse(resource)
        .is_ok_and(|it| is_within_origin(server, &it) && folder(server).starts_with(&folder(&it)))
}

/// Some servers name an issuer by the address of its metadata.
fn issuer_of(named: Url) -> Url {
    with_path(&named, &named.path().replace(OAUTH, "").replace(OPENID, ""))
}

fn with_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

fn distinct(urls: impl IntoIterator<Item = Url>) -> Vec<Url> {
    let mut seen = std::collections::HashSet::new();
    urls.into_iter().filter(|url| seen.insert(url.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_counts_for_the_server_and_the_paths_above_it() {
        let server = "https://a.example/v1/mcp?team=1".parse().unwrap();
        for resource in ["https://a.example", "https://A.example:443/v1/", "https://a.example/v1/mcp/"] {
            assert!(covers(resource, &server), "{resource}");
        }
        for resource in ["https://b.example/v1/mcp", "http://a.example", "https://a.example/v", "a.example"] {
            assert!(!covers(resource, &server), "{resource}");
        }
    }
}
