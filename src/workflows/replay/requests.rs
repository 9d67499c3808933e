//! What a replay does about the HTTP exchanges and the MCP messages of its recording.

use std::sync::Arc;

use super::plan::Plan;
use crate::judge::{Difference, DifferenceKind};
use crate::recording::cast::Outline;
use crate::run::http::{AnswerScript, AnswerSource};

impl Plan<'_> {
    pub(super) fn http_source(&self) -> AnswerSource {
        let Outline { exchanges, observed, .. } = &self.outline;
        let script =
            AnswerScript::new(Arc::clone(exchanges), observed.typed.clone(), self.request_rules.clone());
        if self.options.live { AnswerSource::Live(script) } else { AnswerSource::Recording(script) }
    }

    /// What may explain a difference.
    pub(super) fn request_hints(&self, differences: &[Difference]) -> Vec<String> {
        let unset = self.outline.credentials().into_iter().filter(|name| std::env::var_os(name).is_none());
        let stand_ins = unset.filter(|name| self.outline.secrets.contains(name));
        let mut hints = self.outline.exchanges.warnings();
        hints.extend(stand_ins.map(|name| format!("{name} is not set, so the program got a made-up value")));
        let is_request = |difference: &Difference| difference.kind == DifferenceKind::Request;
        if self.recipe.records_http() && !self.options.live && differences.iter().any(is_request) {
            hints.push("the answers came from the recording; --live asks the servers".into());
        }
        hints
    }
}
