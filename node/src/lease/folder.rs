//! The node's folder. Whoever holds its lock owns the vote in it.
//!
//! The server holds the lock for life: a pause keeps it, and death frees it. So a Node Manager
//! that can take the lock knows that the server is gone, and that it will stay gone meanwhile.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::manager::Manager;
use super::server::Server;
use super::vote::Vote;
use crate::machine::Effects;
use crate::runtime::{Disk, Journal};

/// Only the last record counts, but replacing a file can wait on the disk, so do it seldom.
const MOST_RECORDS: usize = 100;

pub struct Folder {
    path: PathBuf,
    fsync: bool,
    lock: File,
    /// Open while we hold the lock.
    journal: Option<Journal>,
}

impl Folder {
    pub fn open(path: &Path, fsync: bool) -> anyhow::Result<Self> {
        let lock = fs::create_dir_all(path)
            .and_then(|()| File::create(path.join("server.lock")))
            .with_context(|| format!("cannot make a lock in {}", path.display()))?;
        Ok(Folder { path: path.to_owned(), fsync, lock, journal: None })
    }

    /// Takes the vote for a server, waiting if its Node Manager is using it this instant.
    pub fn occupy(&mut self) -> anyhow::Result<Vote> {
        self.lock.lock()?;
        self.read_vote()
    }

    fn read_vote(&mut self) -> anyhow::Result<Vote> {
        let (mut journal, votes) = Journal::open(&self.path, self.fsync)?;
        let vote = votes.last().copied().unwrap_or_default();
        if votes.len() > MOST_RECORDS {
            journal.save(&[vote], true)?;
        }
        self.journal = Some(journal);
        Ok(vote)
    }
}

impl Disk<Server> for Folder {
    fn store(&mut self, effects: &Effects<Server>) -> anyhow::Result<()> {
        let journal = self.journal.as_mut();
        journal.context("the folder is not ours")?.store(effects)
    }
}

impl Disk<Manager> for Folder {
    fn refresh(&mut self, manager: &mut Manager) -> anyhow::Result<()> {
        manager.abandoned_vote = match self.lock.try_lock() {
            Ok(()) => Some(self.read_vote()?),
            Err(TryLockError::WouldBlock) => None,
            Err(TryLockError::Error(error)) => return Err(error.into()),
        };
        Ok(())
    }

    fn store(&mut self, effects: &Effects<Manager>) -> anyhow::Result<()> {
        if let Some(mut journal) = self.journal.take() {
            journal.store(effects)?;
            self.lock.unlock()?;
        }
        Ok(())
    }
}
