//! Settings that a server and its Node Manager share.

use std::time::Duration;

use crate::machine::Peer;
use crate::roster::Roster;

/// A defect planted on purpose, to measure the harness by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Bug {
    /// Correct leasing
    None,
    /// A node that does not answer is taken to approve
    UnknownApproves,
    /// The Node Manager of a stopped server approves everyone who asks
    SharedShutdown,
    /// Only the timer ends a lease, so a master that resumes answers from the past
    NoExpiryCheck,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub roster: Roster,
    pub lease: Duration,
    pub bug: Bug,
}

impl Config {
    /// The time between one server's rounds of asking.
    pub fn round(&self) -> Duration {
        self.lease / 5
    }

    /// Servers have their nodes' numbers, and the Node Managers come after them.
    pub fn manager_of(&self, node: Peer) -> Peer {
        Peer(self.roster.size() + node.0)
    }

    pub fn node_of(&self, process: Peer) -> Peer {
        Peer(process.0 % self.roster.size())
    }
}

/// How long a grantor must wait out a lease of this length. The extra eighth covers clocks that
/// each run up to 5% fast or slow.
pub fn with_margin(lease: Duration) -> Duration {
    lease * 9 / 8
}

/// The longest lease that a grantor can wait out in `wait`.
pub fn less_margin(wait: Duration) -> Duration {
    wait * 8 / 9
}
