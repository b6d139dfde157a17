//! A Raft server's settings.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::roster::Roster;

/// A defect planted on purpose, to measure the harness by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Bug {
    /// Correct Raft
    None,
    /// A restarted server begins at term 0
    ForgetTerm,
    /// The vote is never written to disk
    ForgetVote,
    /// Following the current term's leader frees the vote
    StepDownClearsVote,
    /// Votes granted in earlier terms are counted
    StaleVotes,
    /// A pre-vote that arrives late is counted as a vote
    PreVoteCounts,
    /// An election is won with one vote too few
    SmallQuorum,
    /// A pre-candidate still refuses pre-votes on behalf of its lost leader
    StickyLeader,
    /// A leader that hears nobody stays in office
    DeafLeader,
    /// A follower that hears nobody raises its term without asking first
    DisruptiveFollower,
    /// A candidate with a newer but shorter log is refused
    LogCompare,
    /// The leader answers reads from its own copy
    StaleRead,
    /// A write is acknowledged as soon as the leader has it
    EarlyAck,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub roster: Roster,
    pub election_timeout: RangeInclusive<Duration>,
    pub heartbeat: Duration,
    pub pre_vote: bool,
    pub check_quorum: bool,
    /// How many followers a leader sends heartbeats but no entries.
    pub lagging_followers: usize,
    /// How many applied entries gather before a snapshot replaces them.
    pub snapshot_every: u64,
    pub bug: Bug,
}
