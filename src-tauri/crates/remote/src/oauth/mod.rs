//! Signing in to a server by OAuth, once for all the processes of one entry.
//!
//! An [`Account`] decides when to adopt, refresh or ask. [`discovery`], [`client`] and [`flow`] are the protocol,
//! over [`requests`], and [`callback`] and [`browser`] are the user's part of it. A [`grant`] is kept in a [`slot`] of the vault.
//!
//! It accepts what the TypeScript SDK's client does. rmcp's client is stricter at each step, and cannot be eased.

mod browser;
mod callback;
mod challenge;
mod client;
mod discovery;
mod error;
mod flow;
mod grant;
mod requests;
mod slot;

use std::{
    fmt,
    fs::File,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

pub(crate) use challenge::Challenge;
use error::SignInError;
use grant::Grant;
use requests::Requests;
use scry_home::DataDir;
use scry_redact::Credentials;
use scry_vault::Place;
use scry_wire::describe::shorten;
use serde::{Deserialize, Serialize};
use slot::VaultSlot;
use tokio::sync::OnceCell;

use crate::{
    BadRemote, Failure, OAuthOptions, Remote,
    excerpt::excerpt,
    failure::Cause,
    lock,
    remote::{place, set_credentials},
};

const MAX_REASON: usize = 400;
/// A client that is refused tries again at once, and must not open a page each time.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// A refresh by another process takes less.
const QUIET_WAIT: Duration = Duration::from_secs(2);

/// What the user is told while a sign-in waits for them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "signIn", content = "url", rename_all = "snake_case")]
pub enum SignInEvent {
    Page(String),
    /// Another process has opened the page.
    Elsewhere,
    Over,
}

/// The sign-in of one entry, or of a bare URL.
pub struct Account {
    entry: Option<String>,
    requests: Requests,
    options: OAuthOptions,
    slot: VaultSlot,
    secrets: Credentials,
    tell: Box<dyn Fn(SignInEvent) + Send + Sync>,
    loaded: OnceCell<()>,
    grant: Mutex<Option<Grant>>,
    /// Held while renewing. It keeps the last sign-in that failed.
    turn: tokio::sync::Mutex<Option<(Instant, Failure)>>,
    /// The server has accepted nothing since the user signed in, so asking them again would not help.
    unaccepted: AtomicBool,
    /// The vault would not take the grant, which then lasts as long as this process.
    unsaved: AtomicBool,
}

/// How a token was come by, from the least trouble to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    Adopted,
    Refreshed,
    SignedIn,
}

pub(crate) struct Renewal {
    /// The token that will not do.
    pub refused: Option<String>,
    pub challenge: Option<Challenge>,
    /// What has been tried for this request already.
    pub tried: Option<Step>,
    pub may_ask: bool,
}

impl SignInEvent {
    /// The variable with which a program that starts the bridge asks for these as lines of JSON on stderr. No other
    /// line there can be taken for one, since each begins with words of Scry's.
    pub const AS_JSON: &str = "SCRY_SIGN_IN_EVENTS";

    pub fn from_json(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }
}

impl fmt::Display for SignInEvent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Page(url) => write!(out, "sign in at {url}"),
            Self::Elsewhere => write!(out, "waiting for a sign-in that another process has begun"),
            Self::Over => write!(out, "the wait for a sign-in is over"),
        }
    }
}

impl Account {
    /// `entry` is the server's name in a config.
    pub fn new(
        remote: &Remote,
        entry: Option<&str>,
        data: Option<&DataDir>,
        tell: impl Fn(SignInEvent) + Send + Sync + 'static,
    ) -> Result<Self, BadRemote> {
        let endpoint = remote.endpoint()?;
        let mut server = endpoint.url;
        set_credentials(&mut server, None);
        let in_url =
            scry_redact::Redactor::default().secrets_of_launch(&[], std::slice::from_ref(&remote.url), &[]);
        let headers =
            remote.headers.iter().chain(&in_url).map(|(name, value)| (name.as_str(), value.as_str()));
        Ok(Self {
            entry: entry.map(String::from),
            slot: VaultSlot::new(data, &server, entry),
            requests: Requests { server, headers: endpoint.headers },
            options: remote.oauth.clone(),
            secrets: Credentials::new(headers, remote.oauth.client_secret.as_deref()),
            tell: Box::new(tell),
            loaded: OnceCell::new(),
            grant: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            unaccepted: AtomicBool::new(false),
            unsaved: AtomicBool::new(false),
        })
    }

    /// The server's host and port.
    pub fn place(&self) -> &str {
        place(&self.requests.server)
    }

    /// Signs in afresh, and waits for the user even if no browser opens. Says where the tokens are kept.
    pub async fn sign_in(&self) -> Result<Option<Place>, Failure> {
        let _lock = self.lock(&self.slot).await;
        let signing_in = async {
            let challenge = self.requests.challenge().await?;
            let found = self.requests.discover(challenge.as_ref()).await?;
            let scopes = self.first_scopes(&found, challenge.as_ref());
            self.authorize(&found, challenge, scopes, true).await
        };
        let grant = signing_in.await.map_err(|error| self.failed(error))?;
        self.slot.save(&Grant { is_taken: self.entry.is_some(), ..grant }).await
    }

    /// Forgets the tokens, and asks their issuer to revoke them. False if there were none.
    ///
    /// That includes what it would take over next, and for a bare URL the sign-ins of all its entries.
    pub async fn sign_out(&self) -> Result<bool, Failure> {
        let mut slots = self.slot.narrower();
        slots.push(self.slot.clone());
        for slot in self.slot.wider() {
            if self.unclaimed_in(&slot).await?.is_some() {
                slots.push(slot);
            }
        }
        let mut had_signed_in = false;
        for slot in slots {
            let grant = slot.load().await?;
            slot.clear().await?;
            if let Some(grant) = grant {
                self.revoke(&grant).await;
                had_signed_in = true;
            }
        }
        Ok(had_signed_in)
    }

    pub(crate) fn secrets(&self) -> &Credentials {
        &self.secrets
    }

    /// The token to send, if there is one.
    pub(crate) async fn token(self: &Arc<Self>) -> Option<String> {
        // A failure of the vault is reported when the server asks for a sign-in.
        self.loaded.get_or_init(async || self.adopt(self.load_first().await.unwrap_or_default())).await;
        let grant = self.current()?;
        if grant.is_expiring() && grant.refresh_token().is_some() && self.turn.try_lock().is_ok() {
            // If this fails, the server's refusal leads to the same place and reports it.
            let refused = Some(grant.access_token().into());
            let _ = self.renew(Renewal { refused, challenge: None, tried: None, may_ask: false }).await;
        }
        Some(self.current()?.access_token().into())
    }

    pub(crate) fn was_accepted(&self) {
        self.unaccepted.store(false, Relaxed);
    }

    /// It goes on if the caller leaves: the user may be half-way through a page, or a refresh token spent.
    pub(crate) async fn renew(self: &Arc<Self>, need: Renewal) -> Result<Step, Failure> {
        let account = self.clone();
        let renewal = tokio::spawn(async move {
            let mut last_failure = account.turn.lock().await;
            let _lock = account.lock(&account.slot).await;
            account.renew_in_turn(need, &mut last_failure).await
        });
        let renewed = renewal.await.unwrap_or_else(|cause| Err(self.failed(SignInError::transient(cause))));
        renewed.inspect(|step| tracing::info!(server = self.place(), ?step, "got a token"))
    }

    async fn renew_in_turn(
        &self,
        need: Renewal,
        last_failure: &mut Option<(Instant, Failure)>,
    ) -> Result<Step, Failure> {
        let failed = |error| self.failed(error);
        let stored = if self.unsaved.load(Relaxed) { self.current() } else { self.load().await? };
        let stored = if stored.is_some() { stored } else { self.claim().await? };
        self.adopt(stored.clone());
        if stored
            .as_ref()
            .is_some_and(|it| Some(it.access_token()) != need.refused.as_deref() && !it.is_expiring())
        {
            return Ok(Step::Adopted);
        }
        let may_ask = || match &*last_failure {
            Some((at, failure)) if at.elapsed() < REST_AFTER_FAILURE => Err(failure.clone()),
            _ if !need.may_ask => Err(failed(SignInError::transient("the sign-in has expired"))),
            _ => Ok(()),
        };
        if stored.is_none() {
            may_ask()?;
        }
        let challenge = need.challenge.clone().or_else(|| stored.as_ref()?.challenge.clone());
        let lacks_scope = need.challenge.as_ref().is_some_and(Challenge::lacks_scope);
        let found = self.requests.discover(challenge.as_ref()).await.map_err(failed)?;
        let mut scopes = self.first_scopes(&found, challenge.as_ref());
        let mut is_wider = false;
        if let Some(grant) = &stored {
            let wanted = found.wanted_scopes(challenge.as_ref());
            if lacks_scope {
                let lacking = wanted.iter().filter(|scope| !grant.asked.contains(scope));
                scopes = grant.asked.iter().chain(lacking).cloned().collect();
                is_wider = scopes != grant.asked;
            }
            if !is_wider
                && need.tried < Some(Step::Refreshed)
                && let Some(fresh) = self.refresh(&found, grant).await.map_err(failed)?
            {
                self.keep(fresh).await;
                return Ok(Step::Refreshed);
            }
            // `scry login --url` may have been run since.
            if self.claim().await?.is_some() {
                return Ok(Step::Adopted);
            }
            if lacks_scope && !is_wider {
                let reason = format!("the account was not granted the scope `{}`", wanted.join(" "));
                return Err(failed(SignInError::transient(
                    reason + ". Run `scry login` for this server to ask again",
                )));
            }
        }
        may_ask()?;
        if !is_wider && (need.tried == Some(Step::SignedIn) || self.unaccepted.load(Relaxed)) {
            return Err(failed(SignInError::permanent("it refuses the token that its own sign-in gave")));
        }
        match self.authorize(&found, challenge, scopes, false).await {
            Ok(grant) => {
                self.unaccepted.store(true, Relaxed);
                self.keep(grant).await;
                Ok(Step::SignedIn)
            }
            Err(error) => Err(last_failure.insert((Instant::now(), failed(error))).1.clone()),
        }
    }

    /// A server may serve strangers too and never ask, so an unclaimed sign-in is taken before it does.
    async fn load_first(&self) -> Result<Option<Grant>, Failure> {
        if self.slot.was_used()
            && let Some(grant) = self.load().await?
        {
            return Ok(Some(grant));
        }
        for slot in self.slot.wider() {
            if slot.was_used() && self.unclaimed_in(&slot).await?.is_some() {
                let _lock = self.lock(&self.slot).await;
                let own = self.load().await?;
                return if own.is_some() { Ok(own) } else { self.claim().await };
            }
        }
        Ok(None)
    }

    async fn load(&self) -> Result<Option<Grant>, Failure> {
        Ok(self.slot.load().await?.filter(|grant| self.suits(grant)))
    }

    /// A sign-in that no entry has yet: that of `scry login --url`, or one from when a URL's entries shared it.
    async fn unclaimed_in(&self, slot: &VaultSlot) -> Result<Option<Grant>, Failure> {
        Ok(slot.load().await?.filter(|grant| !grant.is_taken && self.suits(grant)))
    }

    /// It is moved, not copied: a refresh token may work only once, and the next entry may be another account's.
    async fn claim(&self) -> Result<Option<Grant>, Failure> {
        for slot in self.slot.wider() {
            if self.unclaimed_in(&slot).await?.is_none() {
                continue;
            }
            let _lock = self.lock(&slot).await;
            let Some(grant) = self.unclaimed_in(&slot).await? else { continue };
            let grant = Grant { is_taken: self.entry.is_some(), ..grant };
            self.keep(grant.clone()).await;
            if !self.unsaved.load(Relaxed) {
                slot.clear().await?;
            }
            return Ok(Some(grant));
        }
        Ok(None)
    }

    fn suits(&self, grant: &Grant) -> bool {
        self.options.client_id.as_ref().is_none_or(|id| *id == grant.credentials.client_id)
    }

    /// Tells the user of a long wait, and of its end.
    async fn lock(&self, slot: &VaultSlot) -> Option<File> {
        let waited = AtomicBool::new(false);
        let say_so = || {
            waited.store(true, Relaxed);
            (self.tell)(SignInEvent::Elsewhere);
        };
        let lock = slot.lock(QUIET_WAIT, say_so).await;
        if waited.load(Relaxed) {
            (self.tell)(SignInEvent::Over);
        }
        lock
    }

    async fn keep(&self, grant: Grant) {
        self.adopt(Some(grant.clone()));
        let saved = self.slot.save(&grant).await;
        let saved = saved
            .inspect_err(|error| tracing::warn!(%error, "a sign-in will last only as long as this process"));
        self.unsaved.store(!matches!(saved, Ok(Some(_))), Relaxed);
    }

    fn adopt(&self, grant: Option<Grant>) {
        if let Some(grant) = &grant {
            let secrets = [grant.client_secret.as_deref(), grant.refresh_token(), Some(grant.access_token())];
            secrets.into_iter().flatten().for_each(|secret| self.secrets.add_token(secret));
        }
        *lock(&self.grant) = grant;
    }

    fn current(&self) -> Option<Grant> {
        lock(&self.grant).clone()
    }

    /// How the entry's client gets its server back.
    fn unwrap_advice(&self) -> Option<String> {
        let command = scry_wire::unwrap_command(self.entry.as_ref()?);
        Some(format!("`{command}` leaves the sign-in to your client"))
    }

    fn failed(&self, SignInError { reason, quoted, is_permanent }: SignInError) -> Failure {
        // Masked before it is cut, which could leave half a secret. Metadata may repeat the URL, with its key.
        let mask =
            |text: &str| self.secrets.mask_text(text).replace(self.requests.server.as_str(), self.place());
        let reason =
            shorten(&mask(&reason), MAX_REASON) + &quoted.map_or(String::new(), |body| excerpt(&mask(&body)));
        // Not the reason, which may quote the issuer.
        tracing::info!(server = self.place(), is_permanent, "a sign-in failed");
        let unwrap_advice = self.unwrap_advice().filter(|_| is_permanent);
        let advice =
            unwrap_advice.map_or(String::new(), |words| format!(". If the server is wrapped, {words}"));
        let message = format!("cannot sign in to {}: {reason}", self.place());
        Failure { advice, sign_in_unsupported: is_permanent, ..Failure::new(Cause::Unauthorized, message) }
    }
}

#[cfg(test)]
mod tests {
    use super::SignInEvent;

    #[test]
    fn an_event_is_read_from_its_json_and_never_from_words() {
        for event in
            [SignInEvent::Page("https://a.example".into()), SignInEvent::Elsewhere, SignInEvent::Over]
        {
            let json = serde_json::json!(event).to_string();
            for words in [format!("scry: {event}"), format!("scry: {json}")] {
                assert_eq!(SignInEvent::from_json(words.as_bytes()), None);
            }
            assert_eq!(SignInEvent::from_json(json.as_bytes()), Some(event));
        }
    }
}
