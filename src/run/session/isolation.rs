//! What a run's view of the files and its connections mean for the replay that drives it.

use super::Session;
use crate::os::Outside;
use crate::run::view::View;

impl Session {
    fn connections(&self, fate: Outside) -> Vec<String> {
        self.launch.invocation.network.iter().flat_map(|(guard, _)| guard.attempts(fate)).collect()
    }

    /// The servers outside the run that it has connected to, past any proxy.
    pub fn servers_reached(&self) -> Vec<String> {
        self.connections(Outside::Noted)
    }

    /// Those that it has tried to connect to, and was kept from.
    pub fn servers_kept_from(&self) -> Vec<String> {
        self.connections(Outside::Refused)
    }

    /// Those that a replay of `--http` was kept from.
    pub fn servers_refused(&self) -> Vec<String> {
        if self.launch.forbids_servers { self.servers_kept_from() } else { Vec::new() }
    }

    /// False once the run has reached a real server, where another run would do the same again.
    pub fn may_be_repeated(&self) -> bool {
        let has_asked_servers =
            self.launch.asks_servers && self.exchanges().is_some_and(|all| !all.is_empty());
        !has_asked_servers && self.servers_reached().is_empty()
    }

    /// True where nothing keeps a key that meets another screen from the real files.
    pub fn must_stop_at_mismatch(&self) -> bool {
        self.launch.view.as_ref().and_then(View::lack).is_some()
    }

    /// A warning that applies whatever the verdict is.
    pub fn isolation_warning(&self) -> Option<String> {
        let is_unguarded = self.launch.forbids_servers && self.launch.invocation.network.is_none();
        is_unguarded
            .then(|| "this system cannot tell whether the program went past the proxy to a server".to_owned())
    }

    /// What may explain a difference.
    pub fn isolation_hints(&mut self) -> Vec<String> {
        let screen = self.screen().text();
        let mut hints = Vec::from_iter(self.launch.view.as_ref().and_then(|view| view.hint(&screen)));
        if !self.may_be_repeated() {
            let server = self.servers_reached().into_iter().next().unwrap_or("a real server".into());
            hints.push(format!("the run reached {server}, so it was not repeated to confirm the difference"));
        }
        hints
    }
}
