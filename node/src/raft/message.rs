//! What a Raft server sends, stores and prints.

use serde::{Deserialize, Serialize};

use super::log::{Entry, Position, Snapshot, Term};
use crate::machine::Peer;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    /// The sender's term; but in a pre-vote that is asked or granted, the term proposed.
    pub term: Term,
    pub body: Body,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Body {
    RequestPreVote {
        last: Position,
    },
    PreVote,
    RequestVote {
        last: Position,
    },
    Vote,
    /// Refuses a request, and so tells the asker our term.
    No,
    AppendEntries {
        previous: Position,
        entries: Vec<Entry>,
        commit: u64,
    },
    InstallSnapshot(Snapshot),
    /// The follower's log matches the leader's up to this index.
    Matched(u64),
    /// The follower lacks the entry at `previous`, and suggests going back to `retry`.
    Mismatch {
        previous: u64,
        retry: u64,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    Ballot { term: Term, vote: Option<Peer> },
    Entries { after: u64, entries: Vec<Entry> },
    Snapshot(Snapshot),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Report {
    Status {
        term: Term,
        role: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        leader: Option<String>,
    },
    Vote {
        term: Term,
        vote: String,
    },
}
