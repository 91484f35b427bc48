//! Signing in to a server by OAuth, once for all the processes of one entry.
//!
//! An [`Account`] decides when to adopt, refresh or ask. [`discovery`], [`client`] and [`flow`] are the protocol,
//! over [`requests`], and [`callback`] and [`browser`] are the user's part of it. A [`grant`] is kept on a [`shelf`].
//!
//! It accepts what the TypeScript SDK's client does. rmcp's client is stricter at each step, and cannot be eased.

mod browser;
mod callback;
mod challenge;
mod client;
mod discovery;
mod flow;
mod grant;
mod obstacle;
mod requests;
mod shelf;

use std::{
    fmt,
    fs::File,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use scry_home::DataDir;
use scry_vault::Place;
use scry_wire::describe::shorten;
use tokio::sync::OnceCell;

use crate::{
    BadRemote, Failure, OAuthOptions, Remote, failure::Cause, gist::gist, remote::place, secrets::Secrets,
};
pub(crate) use challenge::Challenge;
use grant::Grant;
use obstacle::Obstacle;
use requests::Requests;
use shelf::Shelf;

const MAX_REASON: usize = 400;
/// A client that is refused tries again at once, and must not open a page each time.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(30);
/// A refresh by another process takes less.
const QUIET_WAIT: Duration = Duration::from_secs(2);

/// What the user is told on stderr, in words that the workbench reads back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SignInNews {
    Page(String),
    Elsewhere,
    Over,
}

/// The sign-in of one entry, or of a bare URL.
pub struct Account {
    entry: Option<String>,
    requests: Requests,
    options: OAuthOptions,
    shelf: Shelf,
    secrets: Secrets,
    tell: Box<dyn Fn(SignInNews) + Send + Sync>,
    loaded: OnceCell<()>,
    grant: Mutex<Option<Grant>>,
    /// Held while renewing. It keeps the last sign-in that failed.
    turn: tokio::sync::Mutex<Option<(Instant, Failure)>>,
    /// The server has accepted nothing since the user signed in, so asking them again would not help.
    unproven: AtomicBool,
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

pub(crate) struct Need {
    /// The token that will not do.
    pub refused: Option<String>,
    pub challenge: Option<Challenge>,
    /// What has been tried for this request already.
    pub tried: Option<Step>,
    pub may_ask: bool,
}

impl SignInNews {
    const PAGE: &str = "sign in at ";

    /// From a line of the bridge's stderr.
    pub fn parse(line: &str) -> Option<Self> {
        let line = line.trim_end().strip_prefix("scry: ")?;
        let page = line.strip_prefix(Self::PAGE).map(|url| Self::Page(url.into()));
        page.or_else(|| [Self::Elsewhere, Self::Over].into_iter().find(|news| news.to_string() == line))
    }
}

impl fmt::Display for SignInNews {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Page(url) => write!(out, "{}{url}", Self::PAGE),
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
        tell: impl Fn(SignInNews) + Send + Sync + 'static,
    ) -> Result<Self, BadRemote> {
        let endpoint = remote.endpoint()?;
        let mut server = endpoint.url;
        let _ = (server.set_username(""), server.set_password(None));
        Ok(Self {
            entry: entry.map(String::from),
            shelf: Shelf::new(data, &server, entry),
            requests: Requests { server, headers: endpoint.headers },
            options: remote.oauth.clone(),
            secrets: Secrets::of(remote),
            tell: Box::new(tell),
            loaded: OnceCell::new(),
            grant: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            unproven: AtomicBool::new(false),
            unsaved: AtomicBool::new(false),
        })
    }

    /// The server's host and port.
    pub fn place(&self) -> &str {
        place(&self.requests.server)
    }

    /// Signs in afresh, and waits for the user even if no browser opens. Says where the tokens are kept.
    pub async fn sign_in(&self) -> Result<Option<Place>, Failure> {
        let _lock = self.lock(&self.shelf).await;
        let signing_in = async {
            let challenge = self.requests.challenge().await?;
            let found = self.requests.discover(challenge.as_ref()).await?;
            let scopes = self.first_scopes(&found, challenge.as_ref());
            self.authorize(&found, challenge, scopes, true).await
        };
        let grant = signing_in.await.map_err(|obstacle| self.failed(obstacle))?;
        self.shelf.save(&Grant { is_taken: self.entry.is_some(), ..grant }).await
    }

    /// Forgets the tokens, and asks their issuer to revoke them. False if there were none.
    ///
    /// That includes what it would take over next, and for a bare URL the sign-ins of all its entries.
    pub async fn sign_out(&self) -> Result<bool, Failure> {
        let mut shelves = self.shelf.narrower();
        shelves.push(self.shelf.clone());
        for shelf in self.shelf.wider() {
            if self.spare_on(&shelf).await?.is_some() {
                shelves.push(shelf);
            }
        }
        let mut had_signed_in = false;
        for shelf in shelves {
            let grant = shelf.load().await?;
            shelf.clear().await?;
            if let Some(grant) = grant {
                self.revoke(&grant).await;
                had_signed_in = true;
            }
        }
        Ok(had_signed_in)
    }

    pub(crate) fn secrets(&self) -> &Secrets {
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
            let _ = self.renew(Need { refused, challenge: None, tried: None, may_ask: false }).await;
        }
        Some(self.current()?.access_token().into())
    }

    pub(crate) fn was_accepted(&self) {
        self.unproven.store(false, Relaxed);
    }

    /// It goes on if the caller leaves: the user may be half-way through a page, or a refresh token spent.
    pub(crate) async fn renew(self: &Arc<Self>, need: Need) -> Result<Step, Failure> {
        let account = self.clone();
        let renewal = tokio::spawn(async move {
            let mut last_failure = account.turn.lock().await;
            let _lock = account.lock(&account.shelf).await;
            account.renew_in_turn(need, &mut last_failure).await
        });
        renewal.await.unwrap_or_else(|cause| Err(self.failed(Obstacle::passing(cause))))
    }

    async fn renew_in_turn(
        &self,
        need: Need,
        last_failure: &mut Option<(Instant, Failure)>,
    ) -> Result<Step, Failure> {
        let failed = |obstacle| self.failed(obstacle);
        let stored = if self.unsaved.load(Relaxed) { self.current() } else { self.load().await? };
        let stored = if stored.is_some() { stored } else { self.take_spare().await? };
        self.adopt(stored.clone());
        if stored
            .as_ref()
            .is_some_and(|it| Some(it.access_token()) != need.refused.as_deref() && !it.is_expiring())
        {
            return Ok(Step::Adopted);
        }
        let may_ask = || match &*last_failure {
            Some((at, failure)) if at.elapsed() < REST_AFTER_FAILURE => Err(failure.clone()),
            _ if !need.may_ask => Err(failed(Obstacle::passing("the sign-in has expired"))),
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
            if self.take_spare().await?.is_some() {
                return Ok(Step::Adopted);
            }
            if lacks_scope && !is_wider {
                let reason = format!("the account was not granted the scope `{}`", wanted.join(" "));
                return Err(failed(Obstacle::passing(
                    reason + ". Run `scry login` for this server to ask again",
                )));
            }
        }
        may_ask()?;
        if !is_wider && (need.tried == Some(Step::SignedIn) || self.unproven.load(Relaxed)) {
            return Err(failed(Obstacle::lasting("it refuses the token that its own sign-in gave")));
        }
        match self.authorize(&found, challenge, scopes, false).await {
            Ok(grant) => {
                self.unproven.store(true, Relaxed);
                self.keep(grant).await;
                Ok(Step::SignedIn)
            }
            Err(obstacle) => Err(last_failure.insert((Instant::now(), failed(obstacle))).1.clone()),
        }
    }

    /// A server may serve strangers too and never ask, so a spare sign-in is taken before it does.
    async fn load_first(&self) -> Result<Option<Grant>, Failure> {
        if self.shelf.was_used()
            && let Some(grant) = self.load().await?
        {
            return Ok(Some(grant));
        }
        for shelf in self.shelf.wider() {
            if shelf.was_used() && self.spare_on(&shelf).await?.is_some() {
                let _lock = self.lock(&self.shelf).await;
                let own = self.load().await?;
                return if own.is_some() { Ok(own) } else { self.take_spare().await };
            }
        }
        Ok(None)
    }

    async fn load(&self) -> Result<Option<Grant>, Failure> {
        Ok(self.shelf.load().await?.filter(|grant| self.suits(grant)))
    }

    /// A sign-in that no entry has yet: that of `scry login --url`, or one from when a URL's entries shared it.
    async fn spare_on(&self, shelf: &Shelf) -> Result<Option<Grant>, Failure> {
        Ok(shelf.load().await?.filter(|grant| !grant.is_taken && self.suits(grant)))
    }

    /// It is moved, not copied: a refresh token may work only once, and the next entry may be another account's.
    async fn take_spare(&self) -> Result<Option<Grant>, Failure> {
        for shelf in self.shelf.wider() {
            if self.spare_on(&shelf).await?.is_none() {
                continue;
            }
            let _lock = self.lock(&shelf).await;
            let Some(grant) = self.spare_on(&shelf).await? else { continue };
            let grant = Grant { is_taken: self.entry.is_some(), ..grant };
            self.keep(grant.clone()).await;
            if !self.unsaved.load(Relaxed) {
                shelf.clear().await?;
            }
            return Ok(Some(grant));
        }
        Ok(None)
    }

    fn suits(&self, grant: &Grant) -> bool {
        self.options.client_id.as_ref().is_none_or(|id| *id == grant.credentials.client_id)
    }

    /// Tells the user of a long wait, and of its end.
    async fn lock(&self, shelf: &Shelf) -> Option<File> {
        let waited = AtomicBool::new(false);
        let say_so = || {
            waited.store(true, Relaxed);
            (self.tell)(SignInNews::Elsewhere);
        };
        let lock = shelf.lock(QUIET_WAIT, say_so).await;
        if waited.load(Relaxed) {
            (self.tell)(SignInNews::Over);
        }
        lock
    }

    async fn keep(&self, grant: Grant) {
        self.adopt(Some(grant.clone()));
        self.unsaved.store(!matches!(self.shelf.save(&grant).await, Ok(Some(_))), Relaxed);
    }

    fn adopt(&self, grant: Option<Grant>) {
        if let Some(grant) = &grant {
            let secrets = [grant.client_secret.as_deref(), grant.refresh_token(), Some(grant.access_token())];
            secrets.into_iter().flatten().for_each(|secret| self.secrets.add_token(secret));
        }
        *self.grant.lock().unwrap_or_else(PoisonError::into_inner) = grant;
    }

    fn current(&self) -> Option<Grant> {
        self.grant.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// How the entry's client gets its server back.
    fn way_back(&self) -> Option<String> {
        let command = scry_wire::unwrap_command(self.entry.as_ref()?);
        Some(format!("`{command}` leaves the sign-in to your client"))
    }

    fn failed(&self, Obstacle { reason, quoted, is_lasting }: Obstacle) -> Failure {
        // Masked before it is cut, which could leave half a secret. Metadata may repeat the URL, with its key.
        let mask =
            |text: &str| self.secrets.mask_text(text).replace(self.requests.server.as_str(), self.place());
        let reason =
            shorten(&mask(&reason), MAX_REASON) + &quoted.map_or(String::new(), |body| gist(&mask(&body)));
        let way_back = self.way_back().filter(|_| is_lasting);
        let advice = way_back.map_or(String::new(), |words| format!(". If the server is wrapped, {words}"));
        let message = format!("cannot sign in to {}: {reason}", self.place());
        Failure { advice, sign_in_unsupported: is_lasting, ..Failure::new(Cause::Unauthorized, message) }
    }
}
