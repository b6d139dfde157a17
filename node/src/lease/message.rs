//! What servers and Node Managers say to each other.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::vote::{Ballot, Bid, Epoch};
use crate::machine::{Peer, Time};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    /// Asks how a node is, and perhaps for its vote. To the master it is a lease renewal too.
    Ask(Stamp, Option<Bid>),
    Reply(Stamp, Reply),
    /// The sender has given this epoch up for good, and all that it leased out has lapsed.
    Release(Epoch),
    /// From a server to its own Node Manager.
    Failed,
    /// The Node Manager's answer, in time.
    Restart,
}

/// When a question was asked. The reply echoes it, since a lease counts from the asking.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stamp {
    /// Which start of the server it was: an earlier process had a different clock.
    pub start: u64,
    pub at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    /// From the server itself.
    Up(Profile, Ballot, Option<Grant>),
    /// From the Node Manager, which votes in place of a server that is gone.
    Shutdown(Ballot),
    /// From the Node Manager: the server's process lives, and keeps its vote to itself.
    Alive,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// Since 1970. The oldest server has the best claim to be master.
    pub start_time: Duration,
    /// How many nodes' votes it can hear, its own included.
    pub reach: usize,
}

/// The master's answer to a renewal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    pub table: Table,
    pub span: Duration,
    /// The fencing token, if the lease covers the singleton.
    pub token: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub epoch: Epoch,
    pub master: Peer,
    pub members: BTreeSet<Peer>,
    /// Who had the singleton last.
    pub holder: Option<Peer>,
}
