//! In place of `proxy`, in a build without the cargo feature `http`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use super::notice::ProxyEvent;
use crate::base::error::{Error, Result};
use crate::os::NetworkGuard;
use crate::recording::cast::Recipe;

pub enum Proxy {}

impl Proxy {
    pub fn start(
        _: &Recipe,
        _: bool,
        _: Option<Arc<NetworkGuard>>,
        _: &mut BTreeMap<OsString, OsString>,
    ) -> Result<Self> {
        Err(Error::invalid("this tuirec was built without the cargo feature `http`")
            .with_hint("install it with its default features"))
    }

    pub fn bases(&self) -> Vec<(&str, String)> {
        match *self {}
    }

    pub fn notices(&self) -> Vec<ProxyEvent> {
        match *self {}
    }

    pub fn ports(&self) -> &[u16] {
        match *self {}
    }

    pub fn sleep(&self) -> Option<u64> {
        match *self {}
    }

    pub fn stop(&mut self) {
        match *self {}
    }

    pub fn as_fd(&self) -> BorrowedFd<'_> {
        match *self {}
    }
}
