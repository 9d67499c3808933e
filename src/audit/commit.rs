//! Writing a commit as the user, signed if their git config asks for that.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;

use git2::{Commit, Oid, Signature};

use super::entry::Who;
use super::store::{GitResult, Store};
use crate::error::{Context, Error, Result};

pub struct Identity {
    author: Signature<'static>,
    committer: Signature<'static>,
}

impl Identity {
    /// The git identity. Without one, git would make one up from the login and host names.
    pub fn of(store: &Store) -> Result<Self> {
        let author =
            store.repo.author_from_env().or_else(|_| Signature::now("tuirec", "tuirec@invalid")).git()?;
        let committer = store.repo.committer_from_env().unwrap_or_else(|_| author.clone());
        Ok(Self { author, committer })
    }

    pub fn who(&self) -> Who {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Who { name: text(self.author.name_bytes()), email: text(self.author.email_bytes()) }
    }

    /// Writes the commit, and moves no ref.
    pub fn commit(&self, store: &Store, tree: Oid, parents: &[&Commit<'_>], message: &str) -> Result<Oid> {
        if store.repo.config().git()?.get_bool("commit.gpgsign").if_found()? == Some(true) {
            return self.commit_signed(store, tree, parents, message);
        }
        let tree = store.repo.find_tree(tree).git()?;
        store.repo.commit(None, &self.author, &self.committer, message, &tree, parents).git()
    }

    /// libgit2 cannot sign. git knows every kind of key, and every setting for it.
    fn commit_signed(&self, store: &Store, tree: Oid, parents: &[&Commit<'_>], message: &str) -> Result<Oid> {
        let folder = store.state_folder();
        let mut input = tempfile::tempfile_in(&folder).cannot_on("write in", &folder)?;
        input.write_all(message.as_bytes()).and_then(|()| input.rewind()).cannot_on("write in", &folder)?;

        let mut git = store.git_command();
        git.args(["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "-S", &tree.to_string()]).stdin(input);
        for parent in parents {
            git.args(["-p", &parent.id().to_string()]);
        }
        for (role, person) in [("AUTHOR", &self.author), ("COMMITTER", &self.committer)] {
            git.env(format!("GIT_{role}_NAME"), OsStr::from_bytes(person.name_bytes()));
            git.env(format!("GIT_{role}_EMAIL"), OsStr::from_bytes(person.email_bytes()));
        }
        let output = git.output().cannot("run git to sign the commit")?;
        if !output.status.success() {
            let cause = String::from_utf8_lossy(&output.stderr);
            return Err(Error::system(format!("git could not sign the commit: {}", cause.trim()))
                .with_hint("check user.signingkey and gpg.format, or turn commit.gpgsign off"));
        }
        Oid::from_str(String::from_utf8_lossy(&output.stdout).trim()).git()
    }
}
