//! The repositories that a remote stands for, and how git is told of each.

use std::ffi::OsString;
use std::path::Path;

use super::command::RunGit;
use super::repo::Repo;
use crate::base::error::Result;

/// One repository. A remote with a `pushurl`, or with several URLs, has more than one.
pub struct RemoteRepo {
    /// Tells it from others, from one sync to the next.
    pub key: String,
    /// For `git fetch`: a remote's name, a URL or an absolute path.
    pub source: OsString,
    /// For `git push`. `None` if it is only fetched from.
    pub destination: Option<OsString>,
    /// The remote's refspecs would have a fetch overwrite our own branch, as a mirror's do.
    pub maps_to_branches: bool,
}

impl RemoteRepo {
    fn at(address: OsString) -> Self {
        let key = address.to_string_lossy().into_owned();
        Self { key, source: address.clone(), destination: Some(address), maps_to_branches: false }
    }
}

impl Repo {
    pub fn has_remote(&self, remote: &str) -> Result<bool> {
        Ok(self.config()?.remotes().any(|name| name == remote))
    }

    /// `remote` is a name, a URL or a path. The one that is fetched from comes first.
    pub fn peers(&self, remote: &str) -> Result<Vec<RemoteRepo>> {
        if !self.has_remote(remote)? {
            // git runs in the repository's folder, and the user's path starts from theirs.
            let path = Path::new(remote).canonicalize();
            return Ok(vec![RemoteRepo::at(path.map_or_else(|_| remote.into(), OsString::from))]);
        }
        let urls = |flags: &[&str]| -> Result<Vec<String>> {
            let printed = self.git().args(["remote", "get-url"]).args(flags).args(["--", remote]).run()?;
            Ok(String::from_utf8_lossy(&printed).lines().map(str::to_owned).collect())
        };
        let (url, push_urls) = (urls(&[])?.concat(), urls(&["--push", "--all"])?);
        let config = self.config()?;
        let maps_to_branches = config.all(&format!("remote.{remote}.fetch")).any(|refspec| {
            refspec.split_once(':').is_some_and(|(_, local)| !local.starts_with("refs/remotes/"))
        });
        let is_alone = push_urls == [url.clone()];
        // By its name, git would refuse to push one branch to a mirror, and would push to all of its URLs.
        let takes_name =
            is_alone && !maps_to_branches && !config.is_on(&format!("remote.{remote}.mirror"))?;
        let fetched = RemoteRepo {
            key: if is_alone { remote } else { &url }.to_owned(),
            source: remote.into(),
            destination: push_urls.contains(&url).then(|| if takes_name { remote } else { &url }.into()),
            maps_to_branches,
        };
        let others =
            push_urls.iter().filter(|other| **other != url).map(|other| RemoteRepo::at(other.into()));
        Ok([fetched].into_iter().chain(others).collect())
    }
}
