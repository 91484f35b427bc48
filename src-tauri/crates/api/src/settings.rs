//! The theme and the redaction rules.

pub use scry_home::{RedactionRules, Theme};
use scry_home::{Settings, merge};
use serde::Serialize;

use crate::{Context, Result};

/// The part of the settings that the user edits.
#[derive(Serialize, specta::Type)]
pub struct Preferences {
    pub theme: Theme,
    pub redaction: RedactionRules,
}

impl From<Settings> for Preferences {
    fn from(Settings { theme, redaction, .. }: Settings) -> Self {
        Self { theme, redaction }
    }
}

pub fn get(context: &Context) -> Result<Preferences> {
    Ok(Settings::load(context.data())?.into())
}

pub fn set_theme(context: &Context, theme: Theme) -> Result<Preferences> {
    Ok(Settings::update(context.data(), |settings| settings.theme = theme)?.into())
}

/// Adds and removes the rules in which `rules` differs from `shown`. An invalid pattern is refused.
pub fn set_redaction(
    context: &Context,
    shown: &RedactionRules,
    rules: RedactionRules,
) -> Result<Preferences> {
    rules.compile()?;
    let save = |settings: &mut Settings| settings.redaction = merge(shown, rules, &settings.redaction);
    Ok(Settings::update(context.data(), save)?.into())
}

/// `sample` as it would be stored under `rules`.
pub fn preview_redaction(rules: &RedactionRules, sample: &str) -> Result<String> {
    Ok(rules.compile()?.text(sample).into_owned())
}

#[cfg(test)]
mod tests {
    use scry_home::DataDir;

    use super::*;
    use crate::ErrorCode;

    #[test]
    fn a_stale_form_keeps_the_rules_added_elsewhere_and_a_bad_pattern_saves_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let (context, none) = (Context::new(&DataDir::at(dir.path())), RedactionRules::default());
        let save = |pattern: &str| {
            set_redaction(&context, &none, RedactionRules { patterns: vec![pattern.into()], ..none.clone() })
        };
        save("theirs").unwrap();
        save("mine").unwrap();
        assert_eq!(save("(").err().map(|error| error.code), Some(ErrorCode::BadPattern));
        assert_eq!(get(&context).unwrap().redaction.patterns, ["mine", "theirs"]);
    }
}
