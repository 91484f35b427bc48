//! Scry as an issuer's client: registering, and proving who it is when it asks for tokens.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use serde_json::json;
use url::{Url, form_urlencoded::byte_serialize};

use super::{
    discovery::Issuer,
    error::SignInError,
    requests::{JsonResponse, Requests},
};

const NAME: &str = "Scry";
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";
const NONE: &str = "none";

pub(super) struct Client {
    pub id: String,
    pub secret: Option<String>,
    /// The `token_endpoint_auth_method` that it was registered with.
    pub auth_method: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
enum ClientAuth {
    /// The id and the secret, as they go into `Authorization`.
    Basic(String),
    SecretInForm,
    IdAlone,
}

impl Client {
    /// The way that the issuer has named, and then the others that a secret allows.
    fn auth_methods(&self, supported: &[String]) -> Vec<ClientAuth> {
        let Some(secret) = &self.secret else { return vec![ClientAuth::IdAlone] };
        let offers = |method: &&str| supported.is_empty() || supported.iter().any(|it| it == method);
        let known = [BASIC, POST, NONE];
        let registered = self.auth_method.as_deref().filter(|method| known.contains(method));
        let plain = ClientAuth::Basic(format!("{}:{secret}", self.id));
        let mut auth_methods = vec![match registered.into_iter().chain(known).find(offers) {
            Some(BASIC) => plain.clone(),
            Some(NONE) => ClientAuth::IdAlone,
            _ => ClientAuth::SecretInForm,
        }];
        // RFC 6749 has both parts escaped. The SDK does not escape them, and issuers follow either.
        let escape = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
        let escaped = ClientAuth::Basic(format!("{}:{}", escape(&self.id), escape(secret)));
        for proof in [plain, escaped, ClientAuth::SecretInForm] {
            if !auth_methods.contains(&proof) {
                auth_methods.push(proof);
            }
        }
        auth_methods
    }
}

impl JsonResponse {
    pub fn refuses_client(&self) -> bool {
        match self.text("error") {
            Some(error) => matches!(error, "invalid_client" | "unauthorized_client"),
            None => self.status == StatusCode::UNAUTHORIZED,
        }
    }
}

impl Requests {
    /// The client, and the redirect URI that the issuer took.
    pub async fn register(
        &self,
        issuer: &Issuer,
        port: u16,
        scopes: &[String],
    ) -> Result<(Client, String), SignInError> {
        let Some(endpoint) = &issuer.registration else {
            return Err(SignInError::permanent(
                "its issuer lets no new client register. Give a client id or a key in a header",
            ));
        };
        let listed = |method: &&str| issuer.auth_methods.iter().any(|it| it == method);
        let mut methods = vec![NONE];
        methods.extend([NONE, BASIC, POST].into_iter().find(listed).filter(|method| *method != NONE));
        // RFC 8252 prefers the address, but some issuers allow only the name.
        let mut attempts: Vec<_> = ["127.0.0.1", "localhost"]
            .into_iter()
            .flat_map(|host| methods.iter().map(move |it| (host, *it)))
            .collect();
        let mut first_refusal = None;
        loop {
            let (host, method) = attempts.remove(0);
            let redirect = format!("http://{host}:{port}/callback");
            let mut request = json!({
                "client_name": NAME,
                "application_type": "native",
                "redirect_uris": [redirect],
                "grant_types": ["authorization_code", "refresh_token"],
                "response_types": ["code"],
                "token_endpoint_auth_method": method,
            });
            if !scopes.is_empty() {
                request["scope"] = scopes.join(" ").into();
            }
            let answer = self.post_json(endpoint, &request).await?;
            let text = |name: &str| answer.text(name).map(String::from);
            if let Some(id) = text("client_id").filter(|_| answer.status.is_success()) {
                let (secret, auth_method) = (text("client_secret"), text("token_endpoint_auth_method"));
                return Ok((Client { id, secret, auth_method }, redirect));
            }
            let refusal = first_refusal.take().unwrap_or_else(|| {
                answer.error("its issuer did not register Scry as a client", !answer.is_transient())
            });
            if answer.status != StatusCode::BAD_REQUEST || attempts.is_empty() {
                return Err(refusal);
            }
            first_refusal = Some(refusal);
        }
    }

    /// An issuer that does not know the client has not used the code or the token, so another proof may follow.
    pub async fn post_as(
        &self,
        client: &Client,
        supported: &[String],
        url: &Url,
        fields: &[(&str, &str)],
    ) -> Result<JsonResponse, SignInError> {
        let mut auth_methods = client.auth_methods(supported);
        let first = self.post_with(client, &auth_methods.remove(0), url, fields).await?;
        if first.refuses_client() {
            for proof in &auth_methods {
                let answer = self.post_with(client, proof, url, fields).await?;
                if answer.status.is_success() && !answer.refuses_client() {
                    return Ok(answer);
                }
            }
        }
        Ok(first)
    }

    async fn post_with(
        &self,
        client: &Client,
        proof: &ClientAuth,
        url: &Url,
        fields: &[(&str, &str)],
    ) -> Result<JsonResponse, SignInError> {
        let (mut fields, mut headers) = (fields.to_vec(), HeaderMap::new());
        if let ClientAuth::Basic(pair) = proof {
            let value = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(pair)));
            headers.insert(header::AUTHORIZATION, value.map_err(SignInError::transient)?);
        } else {
            fields.push(("client_id", &client.id));
        }
        if let (ClientAuth::SecretInForm, Some(secret)) = (proof, &client.secret) {
            fields.push(("client_secret", secret));
        }
        self.post_form(url, &fields, headers).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_registered_method_comes_first_if_the_issuer_offers_it() {
        let basic = ClientAuth::Basic("id:a+b".into());
        for (registered, supported, expected) in [
            (Some(POST), &[BASIC, POST][..], ClientAuth::SecretInForm),
            (Some(POST), &[], ClientAuth::SecretInForm),
            (Some(NONE), &[BASIC, NONE], ClientAuth::IdAlone),
            (Some(NONE), &[POST], ClientAuth::SecretInForm),
            (Some("private_key_jwt"), &[], basic.clone()),
            (None, &[POST, BASIC], basic.clone()),
            (None, &["private_key_jwt"], ClientAuth::SecretInForm),
        ] {
            let client = Client {
                id: "id".into(),
                secret: Some("a+b".into()),
                auth_method: registered.map(String::from),
            };
            let auth_methods =
                client.auth_methods(&supported.iter().map(|it| (*it).to_owned()).collect::<Vec<_>>());
            assert_eq!(auth_methods[0], expected, "{registered:?} {supported:?}");
            assert!(
                auth_methods.contains(&basic) && auth_methods.contains(&ClientAuth::Basic("id:a%2Bb".into()))
            );
        }
    }
}
