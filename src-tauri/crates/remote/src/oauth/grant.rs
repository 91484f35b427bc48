//! What a sign-in leaves in the vault.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::{challenge::Challenge, requests::JsonResponse};

const EXPIRY_MARGIN_SECONDS: u64 = 30;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Grant {
    pub credentials: Credentials,
    /// From registration. One that the user gave is not kept.
    pub client_secret: Option<String>,
    pub auth_method: Option<String>,
    /// The scopes that were asked for, which may be more than were granted.
    pub asked: Vec<String>,
    /// What led to the issuer.
    pub challenge: Option<Challenge>,
    pub revocation_endpoint: Option<String>,
    /// It belongs to whoever holds it. Any other goes to the first entry that needs it.
    #[serde(default)]
    pub is_taken: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Credentials {
    pub client_id: String,
    #[serde(rename = "token_response")]
    pub tokens: Tokens,
    #[serde(default)]
    pub granted_scopes: Vec<String>,
    pub token_received_at: Option<u64>,
    /// See [`super::discovery::Issuer::identity`].
    pub issuer: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub access_token: String,
    pub refresh_token: Option<String>,
    pub expires_in: Option<u64>,
}

impl Tokens {
    /// `None` for a refusal, which some issuers send with the status 200.
    pub fn read(answer: &JsonResponse) -> Option<Self> {
        let life =
            answer.json["expires_in"].as_f64().or_else(|| answer.text("expires_in")?.trim().parse().ok());
        Some(Self {
            access_token: answer.text("access_token").filter(|_| answer.status.is_success())?.into(),
            refresh_token: answer.text("refresh_token").map(String::from),
            expires_in: life.map(|seconds| seconds as u64),
        })
    }
}

impl Grant {
    pub fn access_token(&self) -> &str {
        &self.credentials.tokens.access_token
    }

    pub fn refresh_token(&self) -> Option<&str> {
        self.credentials.tokens.refresh_token.as_deref()
    }

    pub fn is_expiring(&self) -> bool {
        let Credentials { tokens, token_received_at, .. } = &self.credentials;
        let life = tokens.expires_in.filter(|life| *life > 0).zip(*token_received_at);
        life.is_some_and(|(life, since)| {
            now().saturating_sub(since) >= life - EXPIRY_MARGIN_SECONDS.min(life / 2)
        })
    }

    /// An issuer that sends no new refresh token means the old one to go on.
    pub fn refreshed(&self, tokens: Tokens) -> Self {
        let mut grant = self.clone();
        let refresh_token = tokens.refresh_token.or(grant.credentials.tokens.refresh_token);
        grant.credentials.tokens = Tokens { refresh_token, ..tokens };
        grant.credentials.token_received_at = Some(now());
        grant
    }
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
