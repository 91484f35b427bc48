//! Finding an endpoint's key. Each key belongs to one origin, and is sent to no other.

use scry_home::DataDir;
use scry_host::Environment;
use scry_redact::MASK;
use scry_vault::{Place, Vault};
use serde::Serialize;

use crate::{Error, ModelSettings};

/// The providers' own variables, which count for their own hosts only.
pub(crate) const USUAL_VARIABLES: [(&str, &str); 2] =
    [("https://api.anthropic.com", "ANTHROPIC_API_KEY"), ("https://api.openai.com", "OPENAI_API_KEY")];

/// Local servers take any word as a key, and hiding "x" or "ollama" would garble ordinary text.
const SHORTEST_SECRET: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum KeySource {
    Variable { name: String },
    Keyring,
    File,
}

/// It can be neither printed nor serialised.
#[derive(Clone, PartialEq)]
pub(crate) struct Key {
    pub secret: String,
    /// `None` for one that was typed and not saved.
    source: Option<KeySource>,
}

impl Key {
    /// A variable that the settings name comes first, then a saved key, then the provider's own variable.
    pub fn find(
        data: &DataDir,
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<Option<Self>, Error> {
        let origin = settings.origin()?;
        let of_variable = |name: &str| {
            let secret = environment.get(name).filter(|value| !value.trim().is_empty())?;
            Some((secret, KeySource::Variable { name: name.into() }))
        };
        let mut found = settings.key_variable.as_deref().and_then(of_variable);
        if found.is_none() {
            found = match Vault::new(data).find(&vault_name(&origin)) {
                // A local model seldom has a key, and must not depend on a keyring.
                Err(scry_vault::Error::Keyring { .. } | scry_vault::Error::KeyringSilent)
                    if settings.is_local() =>
                {
                    None
                }
                saved => saved?.map(|(secret, place)| (secret, place.into())),
            };
        }
        let found = found.or_else(|| of_variable(usual_variable(&origin)?));
        found.map(|(secret, source)| Self::new(&secret, Some(source))).transpose()
    }

    pub fn typed(secret: &str) -> Result<Self, Error> {
        Self::new(secret, None)
    }

    fn new(secret: &str, source: Option<KeySource>) -> Result<Self, Error> {
        let key = Self { secret: secret.trim().into(), source };
        let is_sound = !key.secret.is_empty() && key.secret.bytes().all(|byte| byte.is_ascii_graphic());
        if is_sound { Ok(key) } else { Err(Error::MalformedKey(key.title())) }
    }

    pub fn title(&self) -> String {
        match &self.source {
            Some(KeySource::Variable { name }) => format!("the key in {name}"),
            Some(KeySource::Keyring | KeySource::File) => "the saved key".into(),
            None => "the key".into(),
        }
    }

    pub fn is_secret(&self) -> bool {
        self.secret.len() >= SHORTEST_SECRET
    }

    pub fn hide(&self, text: &str) -> String {
        if self.is_secret() { text.replace(&self.secret, MASK) } else { text.into() }
    }
}

impl From<Place> for KeySource {
    fn from(place: Place) -> Self {
        match place {
            Place::Keyring => Self::Keyring,
            Place::File => Self::File,
        }
    }
}

pub(crate) fn usual_variable(origin: &str) -> Option<&'static str> {
    USUAL_VARIABLES.iter().find(|(host, _)| *host == origin).map(|(_, name)| *name)
}

/// Where the key for these settings would come from, if there is one.
pub fn key_source(
    data: &DataDir,
    settings: &ModelSettings,
    environment: &Environment,
) -> Result<Option<KeySource>, Error> {
    Ok(Key::find(data, settings, environment)?.and_then(|key| key.source))
}

/// `None` removes it.
pub fn set_key(data: &DataDir, settings: &ModelSettings, secret: Option<&str>) -> Result<(), Error> {
    let (vault, name) = (Vault::new(data), vault_name(&settings.origin()?));
    let Some(secret) = secret else { return Ok(vault.remove(&name).map(drop)?) };
    Ok(vault.set(&name, &Key::typed(secret)?.secret).map(drop)?)
}

fn vault_name(origin: &str) -> String {
    format!("model key of {origin}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Api;

    #[test]
    fn a_key_is_found_only_for_the_origin_that_it_was_set_for() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        let variables = [("ANTHROPIC_API_KEY", "usual"), ("OPENAI_API_KEY", "other"), ("MINE", " named\n")];
        let environment =
            Environment::inherited().with_answers(variables.map(|(name, value)| (name.into(), value.into())));
        let at = |endpoint: &str| ModelSettings::new(Api::Anthropic, endpoint.into(), "m".into());
        let find = |settings| Key::find(&data, &settings, &environment).unwrap().map(|key| key.secret);
        set_key(&data, &at("http://127.0.0.1:1/v1"), Some("saved")).unwrap();

        crate::Model::with_key(&data, at("http://127.0.0.1:1"), "only-typed").unwrap();

        assert_eq!(find(at("https://API.anthropic.com:443/v1")).unwrap(), "usual");
        assert_eq!(find(at("http://127.0.0.1:1")).unwrap(), "saved");
        let named = ModelSettings { key_variable: Some("MINE".into()), ..at("http://127.0.0.1:1") };
        assert_eq!(find(named).unwrap(), "named");
        for other in ["http://api.anthropic.com", "https://api.anthropic.com.example", "http://127.0.0.1:2"] {
            assert_eq!(find(at(other)), None, "{other}");
        }

        at("http://127.0.0.1:1/v1").save(&data, None).unwrap();
        ModelSettings::remove(&data).unwrap();
        assert_eq!(find(at("http://127.0.0.1:1")), None, "a removed model's key goes with it");
    }
}
