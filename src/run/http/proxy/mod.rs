//! The proxy's thread and its sockets, and the variables that lead a program to them.

mod answer;
mod authority;
mod base;
mod headers;
mod reporter;
mod serve;
mod trust;
mod upstream;
mod websocket;
mod wire;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd};

use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;

use tokio::sync::oneshot;

use self::authority::Authority;
use self::base::Base;
use self::reporter::Reporter;
use self::serve::Server;
use self::upstream::Upstream;
use super::notice::ProxyEvent;
use crate::base::error::{Context, Result};
use crate::base::mailbox::Mailbox;
use crate::os::{NetworkGuard, OwnThread};
use crate::recording::cast::Recipe;

const PROXY_VARIABLES: [&str; 6] =
    ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
const NO_PROXY_VARIABLES: [&str; 2] = ["no_proxy", "NO_PROXY"];

/// Dropping it closes its sockets and removes its certificate.
pub struct Proxy {
    server: Arc<Server>,
    notices: Mailbox<ProxyEvent>,
    ports: Vec<u16>,
    /// Known once it has started.
    own_thread: Arc<OnceLock<OwnThread>>,
    /// The thread ends when the sender is dropped.
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Proxy {
    /// Unless it `asks_servers`, it has no means to reach one.
    pub fn start(
        recipe: &Recipe,
        asks_servers: bool,
        guard: Option<Arc<NetworkGuard>>,
        env: &mut BTreeMap<OsString, OsString>,
    ) -> Result<Self> {
        // A fixture empties the program's environment, but the user's proxy and certificates still apply.
        let setting = |name: &str| env.get(OsStr::new(name)).cloned().or_else(|| std::env::var_os(name));
        let trusted = trust::trusted(&setting, asks_servers);
        let authority = Authority::new(&trusted)?;
        let upstream = asks_servers.then(|| Upstream::new(&setting, trusted)).transpose()?;
        let mut listeners = Vec::new();
        let mut listen = || -> io::Result<SocketAddr> {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            let address = listener.local_addr();
            listeners.push(listener);
            address
        };
        let mut bases = Vec::new();
        for variable in &recipe.http_base {
            let address = listen().cannot("listen on loopback")?;
            let (base, url) = Base::new(variable, env.get(OsStr::new(variable)), address)?;
            env.insert(variable.into(), url.into());
            bases.push(base);
        }
        if recipe.http {
            let url = format!("http://{}", listen().cannot("listen on loopback")?);
            env.extend(PROXY_VARIABLES.map(|name| (name.into(), url.clone().into())));
            // One that is only inherited is about the user's own proxy.
            for name in NO_PROXY_VARIABLES.into_iter().filter(|name| !recipe.env.contains_key(*name)) {
                env.remove(OsStr::new(name));
            }
            env.extend(trust::CA_VARIABLES.map(|name| (name.into(), authority.file().into())));
            env.insert("NODE_USE_ENV_PROXY".into(), "1".into());
        } else {
            exempt_loopback(env);
        }

        let notices = Mailbox::new()?;
        let reporter = Reporter::new(notices.sender());
        let server =
            Arc::new(Server { reporter, authority, upstream, bases, guard, own_hosts: Mutex::default() });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.cannot("start the proxy")?;
        let ports =
            listeners.iter().flat_map(TcpListener::local_addr).map(|address| address.port()).collect();
        for listener in listeners {
            let _inside = runtime.enter();
            let listener = tokio::net::TcpListener::from_std(listener).cannot("start the proxy")?;
            runtime.spawn(Arc::clone(&server).accept(listener));
        }
        let (stop, stopped) = oneshot::channel();
        let own_thread = Arc::new(OnceLock::new());
        let started = Arc::clone(&own_thread);
        let thread = std::thread::Builder::new().name("http".into()).spawn(move || {
            let _ = started.set(OwnThread::current());
            let _ = runtime.block_on(stopped);
            // The look-up of a host's name cannot be cancelled, and is not waited for.
            runtime.shutdown_background();
        });
        Ok(Self {
            server,
            notices,
            ports,
            own_thread,
            running: Some((stop, thread.cannot("start the proxy")?)),
        })
    }

    /// Each variable of `--http-base`, with the address that it now names.
    pub fn bases(&self) -> Vec<(&str, String)> {
        self.server.bases.iter().map(|base| (base.variable.as_str(), base.address.clone())).collect()
    }

    pub fn notices(&self) -> Vec<ProxyEvent> {
        self.notices.take()
    }

    pub fn ports(&self) -> &[u16] {
        &self.ports
    }

    pub fn sleep(&self) -> Option<u64> {
        self.own_thread.get()?.sleep()
    }

    pub fn stop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }

    pub fn as_fd(&self) -> BorrowedFd<'_> {
        self.notices.as_fd()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Otherwise the user's own proxy would get the requests to a base, with their credentials.
fn exempt_loopback(env: &mut BTreeMap<OsString, OsString>) {
    let setting = |name: &str| env.get(OsStr::new(name)).filter(|value| !value.is_empty());
    let exempt = NO_PROXY_VARIABLES.into_iter().find_map(setting).cloned();
    if PROXY_VARIABLES.into_iter().find_map(setting).is_none()
        || exempt.as_ref().is_some_and(|hosts| hosts == "*")
    {
        return;
    }
    let hosts = Vec::from_iter(exempt.into_iter().chain(["127.0.0.1".into()])).join(OsStr::new(","));
    env.extend(NO_PROXY_VARIABLES.map(|name| (name.into(), hosts.clone())));
}
