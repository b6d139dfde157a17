//! Making and entering namespaces. Both need a process that has only one thread.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::sched::{CloneFlags, setns, unshare};
use nix::unistd::{Gid, Uid};
use serde::{Deserialize, Serialize};

/// A network namespace, by paths in procfs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Namespace {
    /// The user namespace that owns it, unless that is the controller's own.
    pub user: Option<PathBuf>,
    pub net: PathBuf,
}

impl Namespace {
    pub fn enter(&self) -> io::Result<()> {
        // From inside the user namespace, the controller's files in procfs are out of reach.
        let net = File::open(&self.net)?;
        if let Some(user) = &self.user {
            setns(File::open(user)?, CloneFlags::CLONE_NEWUSER)?;
        }
        Ok(setns(net, CloneFlags::CLONE_NEWNET)?)
    }
}

/// Moves this process into a new, empty network namespace, and returns a handle on it.
///
/// A process that may not do so first takes a user namespace, in which it keeps its ids.
pub fn leave_network() -> io::Result<File> {
    match unshare(CloneFlags::CLONE_NEWNET) {
        Err(Errno::EPERM) => {
            let (uid, gid) = (Uid::effective(), Gid::effective());
            unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET)?;
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{uid} {uid} 1"))?;
            fs::write("/proc/self/gid_map", format!("{gid} {gid} 1"))?;
        }
        other => other?,
    }
    File::open("/proc/self/ns/net")
}
