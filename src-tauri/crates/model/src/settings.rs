//! `model` in `settings.json`. It is parsed here, so that a mistake in it stops nothing but the model.

use scry_home::{DataDir, Settings, merge};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::{
    Error,
    provider::{anthropic, chat, responses},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Chat completions, as Ollama, llama.cpp and Gemini offer them, or OpenAI's Responses API.
    #[default]
    OpenAi,
    Anthropic,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
// A key that somebody writes here is refused rather than kept.
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ModelSettings {
    #[serde(default)]
    pub api: Api,
    /// The base address, such as `http://localhost:11434/v1`.
    pub endpoint: String,
    pub name: String,
    /// The variable that holds this endpoint's key.
    #[serde(default)]
    pub key_variable: Option<String>,
    /// How many replies one prompt may take.
    #[serde(default)]
    pub max_turns: Option<u32>,
    /// For each reply.
    #[serde(default)]
    pub max_tokens: Option<u32>,
    /// Asks the model to think before it answers.
    #[serde(default)]
    pub thinking: bool,
}

/// What a command line says of the model, over the saved settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Overrides {
    pub api: Option<Api>,
    pub endpoint: Option<String>,
    pub name: Option<String>,
    pub key_variable: Option<String>,
    pub max_turns: Option<u32>,
    pub max_tokens: Option<u32>,
}

impl Overrides {
    /// Another origin inherits nothing, least of all the variable with the saved endpoint's key.
    pub fn settings(&self, data: &DataDir) -> Result<ModelSettings, Error> {
        let saved = ModelSettings::load(data)?;
        let base = match self.endpoint.clone() {
            None => saved.ok_or(Error::NoModel)?,
            Some(endpoint) => {
                let fresh = ModelSettings::new(Api::default(), endpoint.clone(), String::new());
                let origin = fresh.origin()?;
                let same = saved.filter(|saved| saved.origin().is_ok_and(|saved| saved == origin));
                same.map_or(fresh, |saved| ModelSettings { endpoint, ..saved })
            }
        };
        let settings = ModelSettings {
            api: self.api.unwrap_or(base.api),
            name: self.name.clone().unwrap_or(base.name),
            key_variable: self.key_variable.clone().or(base.key_variable),
            max_turns: self.max_turns.or(base.max_turns),
            max_tokens: self.max_tokens.or(base.max_tokens),
            ..base
        };
        settings.check().map(|()| settings)
    }
}

impl Api {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::OpenAi => "an OpenAI-compatible API",
            Self::Anthropic => "the Anthropic API",
        }
    }

    fn paths(self) -> &'static [&'static str] {
        match self {
            Self::OpenAi => &[chat::PATH, responses::PATH],
            Self::Anthropic => &[anthropic::PATH],
        }
    }
}

impl ModelSettings {
    pub const DEFAULT_TURNS: u32 = 20;

    pub fn new(api: Api, endpoint: String, name: String) -> Self {
        Self { api, endpoint, name, key_variable: None, max_turns: None, max_tokens: None, thinking: false }
    }

    pub fn load(data: &DataDir) -> Result<Option<Self>, Error> {
        Settings::load(data)?.model.map(Self::parse).transpose()
    }

    fn parse(section: serde_json::Value) -> Result<Self, Error> {
        serde_json::from_value(section).map_err(|cause| {
            // serde would quote a wrong value, and that may be a key.
            let cause = cause.to_string();
            Error::BadSection(match cause.split_once(", expected") {
                Some((_, expected)) if !cause.starts_with("unknown field") => format!("expected{expected}"),
                _ => cause,
            })
        })
    }

    /// Saves what differs from `shown`, which the form started from, and keeps what was changed elsewhere.
    pub fn save(&self, data: &DataDir, shown: Option<&Self>) -> Result<(), Error> {
        self.check()?;
        let saved = Settings::try_update(data, |settings| {
            let current = settings.model.clone().and_then(|section| Self::parse(section).ok());
            let has_own_origin = |other: &Self| other.origin().ok() == self.origin().ok();
            let merged = match (shown, &current) {
                _ if shown == current.as_ref() => self.clone(),
                // Across origins, a merge could send one endpoint's key to the other.
                (Some(shown), Some(current)) if has_own_origin(shown) && has_own_origin(current) => {
                    merge(shown, self.clone(), current)
                }
                _ => {
                    return Err(Error::BadSetting(
                        "the model was changed elsewhere meanwhile. Check the form, and save again",
                    ));
                }
            };
            let mut section = serde_json::json!(merged);
            section
                .as_object_mut()
                .into_iter()
                .for_each(|members| members.retain(|_, value| !value.is_null()));
            settings.model = Some(section);
            Ok(())
        });
        saved.map(drop)
    }

    /// The key goes first: nothing shows one that has outlived its model.
    pub fn remove(data: &DataDir) -> Result<(), Error> {
        // Settings that cannot be read name no key.
        if let Ok(Some(settings)) = Self::load(data)
            && settings.origin().is_ok()
        {
            crate::set_key(data, &settings, None)?;
        }
        Settings::update(data, |settings| settings.model = None)?;
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.base()?;
        let is_variable = |name: &String| {
            name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
                && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        };
        let fault = if self.name.trim().is_empty() {
            "the model has no name. Give the one that the endpoint knows it by"
        } else if !self.key_variable.iter().all(is_variable) {
            "the key's variable must be a name in capitals, such as MODEL_API_KEY, and not the key itself"
        } else if self.max_turns == Some(0) || self.max_tokens == Some(0) {
            "the limits on turns and tokens must be at least 1"
        } else {
            return Ok(());
        };
        Err(Error::BadSetting(fault))
    }

    /// The endpoint, ending in a slash. People give it with and without `/v1` and the last step.
    pub(crate) fn base(&self) -> Result<Url, Error> {
        let url =
            Url::parse(self.endpoint.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let mut url = url.ok_or(Error::BadSetting(
            "the endpoint must be an http:// or https:// address, such as http://localhost:11434/v1",
        ))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().or(url.fragment()).is_some()
        {
            return Err(Error::BadSetting(
                "the endpoint must have no user, password or query. A key goes in a variable or the keyring",
            ));
        }
        let path = url.path().trim_end_matches('/');
        let before = |step: &&str| path.strip_suffix(step)?.strip_suffix('/');
        let path = self.api.paths().iter().find_map(before).unwrap_or(path);
        let lacks_version = path.is_empty() || (self.api == Api::Anthropic && !path.ends_with("/v1"));
        let path = format!("{path}{}/", if lacks_version { "/v1" } else { "" });
        url.set_path(&path);
        Ok(url)
    }

    /// OpenAI itself is asked through its Responses API, and so is an endpoint that is given with that path.
    pub(crate) fn uses_responses(&self) -> bool {
        let endpoint = self.endpoint.trim().trim_end_matches('/');
        let ends_with = |step: &str| endpoint.ends_with(&format!("/{step}"));
        let is_openai = self
            .origin()
            .is_ok_and(|origin| origin.ends_with(".api.openai.com") || origin == "https://api.openai.com");
        ends_with(responses::PATH) || (is_openai && !ends_with(chat::PATH))
    }

    pub(crate) fn is_local(&self) -> bool {
        self.base().is_ok_and(|base| match base.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        })
    }

    /// The scheme, host and port. A key belongs to one of these.
    pub fn origin(&self) -> Result<String, Error> {
        Ok(self.base()?.origin().ascii_serialization())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(api: Api, endpoint: &str) -> ModelSettings {
        ModelSettings::new(api, endpoint.into(), "m".into())
    }

    #[test]
    fn an_endpoint_may_be_given_in_any_of_its_usual_forms() {
        for (api, given, base) in [
            (Api::OpenAi, " http://h:1 ", "http://h:1/v1/"),
            (Api::OpenAi, "http://h:1/v1", "http://h:1/v1/"),
            (Api::OpenAi, "http://h:1/v1/chat/completions/", "http://h:1/v1/"),
            (Api::OpenAi, "http://h:1/v1/responses", "http://h:1/v1/"),
            (Api::OpenAi, "https://h/v1beta/openai", "https://h/v1beta/openai/"),
            (Api::Anthropic, "https://h/anthropic", "https://h/anthropic/v1/"),
            (Api::Anthropic, "https://h/v1/messages", "https://h/v1/"),
        ] {
            assert_eq!(at(api, given).base().unwrap().as_str(), base);
        }
    }

    #[test]
    fn a_form_keeps_what_was_changed_elsewhere_and_never_mixes_two_origins() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        let shown = at(Api::OpenAi, "https://a");
        let elsewhere = ModelSettings { key_variable: Some("KEY_OF_A".into()), ..shown.clone() };
        elsewhere.save(&data, None).unwrap();
        for stale in [None, Some(&shown)] {
            assert!(at(Api::OpenAi, "https://b").save(&data, stale).is_err());
        }
        ModelSettings { name: "other".into(), ..shown.clone() }.save(&data, Some(&shown)).unwrap();
        assert_eq!(
            ModelSettings::load(&data).unwrap(),
            Some(ModelSettings { name: "other".into(), ..elsewhere })
        );
    }

    #[test]
    fn openai_itself_is_asked_through_the_responses_api() {
        for (endpoint, expected) in [
            ("https://api.openai.com/v1", true),
            ("https://eu.api.openai.com", true),
            ("http://h:1/v1/responses/", true),
            ("https://api.openai.com/v1/chat/completions", false),
            ("http://h:1/v1", false),
        ] {
            assert_eq!(at(Api::OpenAi, endpoint).uses_responses(), expected, "{endpoint}");
        }
    }

    #[test]
    fn a_key_in_the_wrong_field_is_neither_saved_nor_quoted() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        for settings in [
            at(Api::OpenAi, "https://me:hunter2@h"),
            at(Api::OpenAi, "https://h/v1?key=hunter2"),
            at(Api::OpenAi, "hunter2"),
            ModelSettings { key_variable: Some("gsk_hunter2".into()), ..at(Api::OpenAi, "https://h") },
        ] {
            assert!(!settings.save(&data, None).unwrap_err().to_string().contains("hunter2"));
        }
        assert!(!data.settings().exists());
        for section in [r#""hunter2""#, r#"{"api":"hunter2"}"#, r#"{"apiKey":"hunter2"}"#] {
            std::fs::write(data.settings(), format!(r#"{{"model":{section}}}"#)).unwrap();
            let message = ModelSettings::load(&data).unwrap_err().to_string();
            assert!(message.contains("expected") && !message.contains("hunter2"), "{message}");
            assert!(Settings::load(&data).is_ok());
        }
    }
}
