//! Durations as users write them: `500ms`, `1.5s`, `2m`, or a bare number of milliseconds.

use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::limits::MAX_SECONDS;
use crate::error::{Error, Result};

pub fn parse(text: &str) -> Result<Duration> {
    let parsed = match text.parse::<f64>() {
        Ok(_) => humantime::parse_duration(&format!("{text}ms")),
        Err(_) => humantime::parse_duration(text),
    };
    match parsed {
        Ok(duration) if duration.as_secs() <= MAX_SECONDS => Ok(duration),
        Ok(_) => Err(Error::invalid(format!("{text:?} is past the limit of ten years"))),
        Err(_) => Err(Error::invalid(format!("{text:?} is not a duration such as 500ms or 5s"))),
    }
}

/// Rounded for people: `37ms`, `1.2s`.
pub fn brief(duration: Duration) -> String {
    if duration < Duration::from_secs(1) {
        format!("{}ms", duration.as_millis())
    } else {
        format!("{:.1}s", duration.as_secs_f64())
    }
}

/// For an optional field that holds `"5s"` or `5000`.
pub fn deserialize_optional<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    let text = match serde_json::Value::deserialize(from)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    };
    parse(&text).map(Some).map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_and_bare_milliseconds() {
        for (text, millis) in [("200", 200), ("0", 0), ("500ms", 500), ("1.5s", 1500), ("2m", 120_000)] {
            assert_eq!(parse(text).unwrap(), Duration::from_millis(millis), "{text}");
        }
        for text in ["", "soon", "-1", "1e99", "NaN", "99999999999s"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
