//! `tuirec.toml`: defaults for the flags of the same names.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::StartSettings;
use super::sessions::{SessionConfig, WhenAllWorking};
use crate::base::error::{Error, Result};
use crate::base::{DifferenceKind, Label, Size, duration, text};

pub const CONFIG_FILE: &str = "tuirec.toml";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<u32>,
    /// Keys of the top level too. Their paths start at the project root, where a flag's start at the current folder.
    #[serde(skip)]
    start: StartSettings,
    /// From the project root, or from `~`.
    pub writable: Vec<PathBuf>,
    #[serde(deserialize_with = "duration::deserialize_optional")]
    pub timeout: Option<Duration>,
    /// Only these kinds of difference decide a verdict.
    pub only: Vec<DifferenceKind>,
    pub jobs: Option<NonZeroUsize>,
    /// Keeps `NAME.cast.txt` beside each recording.
    pub text_form: bool,
    /// `record` leaves out its check.
    pub no_check: bool,
    pub audit: AuditConfig,
    pub max_active: Option<NonZeroUsize>,
    pub when_all_working: WhenAllWorking,
    pub sessions: BTreeMap<String, SessionConfig>,
    #[serde(deserialize_with = "named_variants")]
    pub variants: BTreeMap<String, Variant>,
}

/// Each recording is also replayed in this way, against a baseline of its own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variant {
    pub size: Option<Size>,
    pub env: BTreeMap<String, String>,
}

/// For `--variant`: the recordings themselves.
pub const DEFAULT_VARIANT: &str = "default";

/// A variant's name becomes a part of file names.
fn named_variants<'de, D: serde::Deserializer<'de>>(from: D) -> Result<BTreeMap<String, Variant>, D::Error> {
    let variants = BTreeMap::<String, Variant>::deserialize(from)?;
    let is_fit = |name: &str| {
        !["", DEFAULT_VARIANT].contains(&name)
            && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    match variants.keys().find(|name| !is_fit(name)) {
        Some(name) => Err(serde::de::Error::custom(format!(
            "a variant cannot be called {name:?}: its name has letters, digits, `-` and `_`, and is not `{DEFAULT_VARIANT}`"
        ))),
        None => Ok(variants),
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditConfig {
    pub enabled: Option<bool>,
    pub branch: Option<String>,
    pub labels: Vec<Label>,
    /// A cast that is larger when compressed is logged by its hash only.
    pub max_cast_bytes: Option<u64>,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&text::read_file(path)?).map_err(|error| error.at(path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        // The version comes first: a later one may well have keys that are unknown here.
        #[derive(Deserialize)]
        struct VersionKey {
            version: Option<u32>,
        }
        let invalid = |mut cause: toml::de::Error| {
            cause.set_input(Some(text));
            // An unknown key at the top level gets a list of the known ones, which lacks those of `start`.
            let known = format!("`version`, `{}`, ", StartSettings::keys().join("`, `"));
            let message = cause.to_string().replace("one of `version`, ", &format!("one of {known}"));
            Error::invalid(message.trim_end()).caused_by(cause)
        };
        match toml::from_str::<VersionKey>(text).map_err(invalid)?.version {
            Some(version) if version != VERSION => Err(Error::invalid(format!(
                "this tuirec reads version {VERSION} of the file, not version {version}"
            ))
            .with_hint("upgrade tuirec")),
            _ => Self::of_table(DeTable::parse(text).map_err(invalid)?).map_err(invalid),
        }
    }

    /// With serde's `flatten`, an error would lose its line.
    fn of_table(table: Spanned<DeTable>) -> Result<Self, toml::de::Error> {
        let (span, keys) = (table.span(), StartSettings::keys());
        let (start, other): (DeTable, DeTable) =
            table.into_inner().into_iter().partition(|(key, _)| keys.iter().any(|it| it == key.get_ref()));
        let reader = |table| Deserializer::from(Spanned::new(span.clone(), table));
        Ok(Self { start: StartSettings::deserialize(reader(start))?, ..Self::deserialize(reader(other))? })
    }
}

impl Deref for Config {
    type Target = StartSettings;

    fn deref(&self) -> &StartSettings {
        &self.start
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Mask;

    #[test]
    fn an_unknown_key_is_named() {
        let error = Config::parse("timeuot = 5").unwrap_err();
        assert!(error.message().contains("unknown field `timeuot`"), "{error}");
        assert!(["`timeout`", "`fixture`"].iter().all(|key| error.message().contains(key)), "{error}");
    }

    #[test]
    fn a_wrong_start_setting_is_shown_in_its_line() {
        let error = Config::parse("jobs = 2\nsize = 'wide'").unwrap_err();
        assert!(error.message().contains("2 | size = 'wide'"), "{error}");
    }

    #[test]
    fn masks_take_three_forms() {
        let text = "masks = ['a+', { optional = 'b' }, { row = 1, col = 2, width = 3, height = 4 }]";
        let masks: Vec<_> = Config::parse(text).unwrap().masks.iter().map(Mask::to_string).collect();
        assert_eq!(masks, ["--mask a+", "--mask-optional b", "--mask-rect 1,2,3x4"]);
    }

    #[test]
    fn a_later_version_asks_for_an_upgrade() {
        let error = Config::parse("version = 2\nnew_key = 1").unwrap_err();
        assert_eq!(error.hint(), Some("upgrade tuirec"));
    }
}
