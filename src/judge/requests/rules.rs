//! Which requests are compared, and what in them may vary.

use serde_json::Value;

use crate::base::error::Result;
use crate::base::{Mask, Subject};
use crate::judge::Masks;
use crate::judge::json::masked_at;
use crate::recording::http::RequestContent;

/// A secret has another length in another run, and may keep a prefix such as `sk-`.
const HIDDEN_SECRET: &str = r"[0-9A-Za-z_-]*\*{4,}";

#[derive(Clone, Debug, Default)]
pub struct RequestRules {
    masks: Masks,
}

impl RequestRules {
    /// The masks of the screen apply to requests too, and presets add their own.
    pub fn new(masks: &Masks) -> Result<Self> {
        let of_presets = masks.presets().flat_map(|preset| preset.requests.masks.iter().cloned());
        let added = of_presets.chain([Mask::Regex(HIDDEN_SECRET.into())]);
        Ok(Self { masks: masks.about(Subject::Requests).with(added)? })
    }

    pub fn masks(&self) -> &Masks {
        &self.masks
    }

    /// Equal for requests that are equal outside the masks.
    pub fn identity(&self, content: &RequestContent) -> String {
        let mut identity = self.masks.apply(&content.title);
        for (name, value) in &content.fields {
            self.describe(name, value, &mut identity);
        }
        self.describe("", &content.body, &mut identity);
        identity
    }

    /// The brackets tell `["a"]` from `{"0": "a"}`, whose values have the same pointer.
    fn describe(&self, pointer: &str, value: &Value, identity: &mut String) {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                identity.push('{');
                for (name, value) in fields {
                    self.describe(&format!("{pointer}/{name}"), value, identity);
                }
                identity.push('}');
            }
            Value::Array(items) if !items.is_empty() => {
                identity.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.describe(&format!("{pointer}/{index}"), item, identity);
                }
                identity.push(']');
            }
            _ => *identity += &masked_at(pointer, value, &self.masks),
        }
    }
}

/// A request or a message whose whole title is masked is left out of the comparison.
pub(super) fn is_all_masked(text: &str, masks: &Masks) -> bool {
    masks.apply(text).chars().all(|character| character == '\0')
}
