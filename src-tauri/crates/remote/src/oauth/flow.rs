//! The code flow with PKCE, refreshing and revoking.

use std::{collections::HashMap, time::Duration};

use oauth2::{CsrfToken, PkceCodeChallenge};
use url::Url;

use super::{
    Account, SignInEvent, browser,
    callback::Callback,
    challenge::Challenge,
    client::Client,
    discovery::{Discovery, Issuer, is_same_issuer},
    error::SignInError,
    grant::{Credentials, Grant, Tokens, now},
    requests::JsonResponse,
};

const USER_LIMIT: Duration = Duration::from_secs(300);
const REVOCATION_LIMIT: Duration = Duration::from_secs(5);
const OFFLINE_ACCESS: &str = "offline_access";
/// What an issuer sends the browser back with when the fault is the client's, not the user's choice.
const CLIENT_REFUSALS: &[&str] = &["invalid_client", "unauthorized_client", "unsupported_response_type"];

impl Account {
    /// The user's, or else those that the server names.
    pub(super) fn first_scopes(&self, found: &Discovery, challenge: Option<&Challenge>) -> Vec<String> {
        if !self.options.scopes.is_empty() {
            return self
                .options
                .scopes
                .iter()
                .flat_map(|it| it.split_whitespace())
                .map(String::from)
                .collect();
        }
        let mut scopes = found.wanted_scopes(challenge);
        if found.issuer.offers_offline_access
            && !scopes.is_empty()
            && !scopes.iter().any(|it| it == OFFLINE_ACCESS)
        {
            scopes.push(OFFLINE_ACCESS.into());
        }
        scopes
    }

    /// Unless `attended`, it gives up when no browser opens.
    pub(super) async fn authorize(
        &self,
        found: &Discovery,
        challenge: Option<Challenge>,
        scopes: Vec<String>,
        attended: bool,
    ) -> Result<Grant, SignInError> {
        let issuer = &found.issuer;
        if !matches!(issuer.authorization.scheme(), "http" | "https") {
            return Err(SignInError::permanent("its sign-in page is not a web address"));
        }
        let port = self.options.callback_port.unwrap_or(0);
        let mut callback = Callback::listen(port).await.map_err(|cause| {
            SignInError::transient(format!("cannot listen for the browser on port {port}: {cause}"))
        })?;
        let (client, redirect) = self.client_for(found, callback.port, &scopes).await?;
        let (state, (proof, verifier)) = (CsrfToken::new_random(), PkceCodeChallenge::new_random_sha256());
        let scope = scopes.join(" ");
        // OpenID Connect grants offline access only after a page of consent.
        let prompt = if scopes.iter().any(|it| it == OFFLINE_ACCESS) { "consent" } else { "" };
        let parameters = [
            ("response_type", "code"),
            ("client_id", &client.id),
            ("state", state.secret()),
            ("code_challenge", proof.as_str()),
            ("code_challenge_method", "S256"),
            ("redirect_uri", &redirect),
            ("scope", &scope),
            ("prompt", prompt),
            ("resource", found.resource.as_deref().unwrap_or_default()),
        ];
        let page = with_parameters(&issuer.authorization, &parameters);

        tracing::info!(port = callback.port, "waiting for the browser");
        (self.tell)(SignInEvent::Page(page.to_string()));
        let outcome = async {
            let code =
                code_in(&self.await_user(&page, state.secret(), &mut callback, attended).await?, issuer)?;
            let fields = [
                ("grant_type", "authorization_code"),
                ("code", &code),
                ("code_verifier", verifier.secret()),
                ("redirect_uri", &redirect),
            ];
            let answer = self.ask_for_tokens(found, &client, &fields).await?;
            let refusal = || answer.error("its issuer gave no token", answer.refuses_client());
            let granted =
                answer.text("scope").unwrap_or(&scope).split_whitespace().map(String::from).collect();
            Ok::<_, SignInError>((Tokens::read(&answer).ok_or_else(refusal)?, granted))
        };
        let outcome = outcome.await;
        (self.tell)(SignInEvent::Over);
        callback.finish(outcome.as_ref().err().map(|error| self.failed(error.clone())).as_ref()).await;
        let (tokens, granted_scopes) = outcome?;
        Ok(Grant {
            credentials: Credentials {
                client_id: client.id,
                tokens,
                granted_scopes,
                token_received_at: Some(now()),
                issuer: Some(issuer.identity().into()),
            },
            client_secret: client.secret.filter(|_| self.options.client_id.is_none()),
            auth_method: client.auth_method,
            asked: scopes,
            challenge,
            revocation_endpoint: issuer.revocation.as_ref().map(Url::to_string),
            is_taken: true,
        })
    }

    /// `None` if only a new sign-in will do.
    pub(super) async fn refresh(
        &self,
        found: &Discovery,
        grant: &Grant,
    ) -> Result<Option<Grant>, SignInError> {
        let Some(token) = grant.refresh_token() else { return Ok(None) };
        if !grant.credentials.issuer.as_deref().is_some_and(|it| is_same_issuer(it, found.issuer.identity()))
        {
            return found
                .guess_cause
                .clone()
                .filter(|guess_cause| !guess_cause.is_permanent)
                .map_or(Ok(None), Err);
        }
        let (client, scope) = (self.client_of(grant), grant.credentials.granted_scopes.join(" "));
        let fields = [("grant_type", "refresh_token"), ("refresh_token", token), ("scope", &scope)];
        let mut answer = self.ask_for_tokens(found, &client, &fields).await?;
        // Some issuers need the scope repeated, and others refuse it.
        let may_be_the_scope = !(scope.is_empty() || is_busy(&answer) || answer.refuses_client());
        if Tokens::read(&answer).is_none() && may_be_the_scope {
            answer = self.ask_for_tokens(found, &client, &fields[..2]).await?;
        }
        if is_busy(&answer) {
            return Err(answer.error("its issuer cannot refresh the token now", false));
        }
        Ok(Tokens::read(&answer).map(|tokens| grant.refreshed(tokens)))
    }

    /// An issuer need not offer it, and the tokens are forgotten either way.
    pub(super) async fn revoke(&self, grant: &Grant) {
        let Some(endpoint) = grant.revocation_endpoint.as_deref().and_then(|it| Url::parse(it).ok()) else {
            return;
        };
        let mut client = self.client_of(grant);
        client.auth_method.get_or_insert_with(|| "client_secret_post".into());
        for token in grant.refresh_token().into_iter().chain([grant.access_token()]) {
            let fields = [("token", token)];
            let revocation = self.requests.post_as(&client, &[], &endpoint, &fields);
            let answer = tokio::time::timeout(REVOCATION_LIMIT, revocation).await;
            if !matches!(answer, Ok(Ok(answer)) if answer.status.is_success()) {
                tracing::warn!(server = self.place(), "the issuer did not confirm that a token is revoked");
            }
        }
    }

    /// The client and its redirect URI. Each sign-in registers anew, as an issuer that has forgotten a client
    /// says so only on its own page.
    async fn client_for(
        &self,
        found: &Discovery,
        port: u16,
        scopes: &[String],
    ) -> Result<(Client, String), SignInError> {
        if let Some(id) = self.options.client_id.clone() {
            // Other clients tell people to register the name, and an issuer compares the text.
            let redirect = format!("http://localhost:{port}/callback");
            return Ok((
                Client { id, secret: self.options.client_secret.clone(), auth_method: None },
                redirect,
            ));
        }
        let registered = self.requests.register(&found.issuer, port, scopes).await;
        let (client, redirect) = registered.map_err(|error| match &found.guess_cause {
            Some(guess_cause) => guess_cause.clone(),
            None if found.issuer.name.is_some() || found.resource.is_some() => error,
            // With headers of the user's, the likely fault is a wrong key among them.
            None => SignInError {
                is_permanent: error.is_permanent && self.requests.headers.is_empty(),
                ..SignInError::transient(
                    "it offers no OAuth sign-in. If it needs a key, give that in a header",
                )
            },
        })?;
        client.secret.iter().for_each(|secret| self.secrets.add_token(secret));
        Ok((client, redirect))
    }

    async fn await_user(
        &self,
        page: &Url,
        state: &str,
        callback: &mut Callback,
        attended: bool,
    ) -> Result<HashMap<String, String>, SignInError> {
        let no_browser = async {
            if browser::open(page, &self.secrets).await || attended {
                std::future::pending::<()>().await;
            }
        };
        tokio::select! {
            answer = callback.answer(state) => Ok(answer),
            () = no_browser => {
                self.slot.reserve().await;
                Err(SignInError::transient("no browser could be opened. Run `scry login` for this server in a terminal"))
            }
            () = tokio::time::sleep(USER_LIMIT) => {
                // An issuer that admits only listed clients may say so on its page, and never send the browser back.
                let unwrap_advice = self.unwrap_advice().map(|words| format!(". If the page refused Scry, {words}"));
                let reason = format!("the sign-in was not finished in 5 minutes{}", unwrap_advice.unwrap_or_default());
                Err(SignInError::transient(reason))
            }
        }
    }

    async fn ask_for_tokens(
        &self,
        Discovery { issuer, resource, .. }: &Discovery,
        client: &Client,
        fields: &[(&str, &str)],
    ) -> Result<JsonResponse, SignInError> {
        let mut fields = fields.to_vec();
        fields.push(("resource", resource.as_deref().unwrap_or_default()));
        fields.retain(|(_, value)| !value.is_empty());
        self.requests.post_as(client, &issuer.auth_methods, &issuer.token, &fields).await
    }

    fn client_of(&self, grant: &Grant) -> Client {
        let id = grant.credentials.client_id.clone();
        let is_given = self.options.client_id.as_ref() == Some(&id);
        let secret = if is_given { &self.options.client_secret } else { &grant.client_secret };
        Client { id, secret: secret.clone(), auth_method: grant.auth_method.clone() }
    }
}

/// A 500 is not among these: issuers answer it to a token that they do not know, and would do so for ever.
fn is_busy(answer: &JsonResponse) -> bool {
    (answer.is_transient() && answer.status != 500) || answer.text("error") == Some("temporarily_unavailable")
}

/// The endpoint keeps the parameters of its own. Empty ones are left out.
fn with_parameters(endpoint: &Url, parameters: &[(&str, &str)]) -> Url {
    let added: Vec<_> = parameters.iter().copied().filter(|(_, value)| !value.is_empty()).collect();
    let kept = endpoint.query_pairs().filter(|(name, _)| !added.iter().any(|(ours, _)| ours == name));
    let mut page = endpoint.clone();
    page.query_pairs_mut().clear().extend_pairs(kept).extend_pairs(&added);
    page
}

/// The code in what the browser came back with, if that is from the issuer that it was sent to (RFC 9207).
fn code_in(answer: &HashMap<String, String>, issuer: &Issuer) -> Result<String, SignInError> {
    let is_expected = |given: &str| match &issuer.name {
        Some(name) => is_same_issuer(given, name),
        None => Url::parse(given).is_ok_and(|given| given.origin() == issuer.token.origin()),
    };
    match (answer.get("iss"), answer.get("code")) {
        (Some(given), _) if !is_expected(given) => {
            Err(SignInError::permanent(format!("the browser came back from another issuer, `{given}`")))
        }
        (None, Some(_)) if issuer.names_itself => {
            Err(SignInError::permanent("its issuer promises to name itself in its answer, and did not"))
        }
        (_, Some(code)) => Ok(code.clone()),
        (_, None) => {
            let why: Vec<_> =
                ["error", "error_description"].iter().filter_map(|it| answer.get(*it).cloned()).collect();
            let is_permanent =
                answer.get("error").is_some_and(|error| CLIENT_REFUSALS.contains(&error.as_str()));
            Err(SignInError {
                is_permanent,
                ..SignInError::transient(format!("it was declined ({})", why.join(": ")))
            })
        }
    }
}
