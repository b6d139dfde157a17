//! The lines of a history.

use serde::{Deserialize, Serialize};

use crate::{Micros, Name, Term};

/// The version of the history format that this release writes.
pub const FORMAT: u32 = 1;

/// One line of a history.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Record {
    pub t: Micros,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Event {
    Start(Box<Start>),
    Process(Process),
    Status(Status),
    Vote(Vote),
    Act(Act),
    Op(Op),
    /// A round begins. It names the recoveries that open from here on.
    Fault {
        name: Name,
    },
    /// What a step of the workload resolved to. For people only: no check reads it.
    Step {
        #[serde(default)]
        text: String,
        #[serde(default)]
        nodes: Vec<Name>,
    },
    /// The whole state of the directed links `[from, to]`.
    Network {
        #[serde(default)]
        cut: Vec<[Name; 2]>,
        #[serde(default)]
        degraded: Vec<[Name; 2]>,
    },
    /// A node's clock was set off, or put right.
    Clock {
        node: Name,
        off: bool,
    },
    /// The host did not run the controller between `since` and `t`.
    Stall {
        since: Micros,
    },
    /// The harness failed to do what it said.
    Error {
        message: String,
    },
    End,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub format: u32,
    pub nodes: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<Name>,
    pub recovery_bound_us: Micros,
    /// Names, not [`crate::Check`]s, because a later release may know more of them.
    pub checks: Vec<Name>,
    #[serde(default)]
    pub quorum: Quorum,
    #[serde(default)]
    pub terms: Terms,
    /// Groups that must recover too, beside the statuses that have no group.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recovery_groups: Vec<Name>,
    /// Named processes without which a node still counts as running.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub optional_parts: Vec<Name>,
    /// The trial's number in its run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<u64>,
    /// The run's seed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
}

/// What a leader needs behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quorum {
    /// More than half of the nodes.
    #[default]
    Majority,
    /// More than half to win; half, counting the nodes that are down, to stay.
    Half,
    /// A link to every service.
    Any,
}

/// Where the terms in a history come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Terms {
    /// The nodes report them.
    #[default]
    Reported,
    /// The nodes have none, so the harness numbered the reigns.
    None,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    /// A node or a service.
    pub node: Name,
    pub state: ProcessState,
    /// One named process of the node. Without it, the event is about all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Name>,
    /// How it ended, such as "exit status 101".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProcessState {
    Running,
    Paused,
    /// Got SIGTERM and is taking its time. Like `paused`, it keeps its role and is not running.
    Stopping,
    Killed,
    /// Exited unasked.
    Crashed,
    /// Exited on purpose, as its target allows. Like `killed`, it is no crash.
    Exited,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// When a poll was asked. A log line has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Micros>,
    pub node: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub term: Option<Term>,
    /// `leader`, `follower`, `candidate`, or any other word, which means "not leader".
    pub role: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leader: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Name>,
}

impl Status {
    pub fn leads(&self) -> bool {
        self.role == "leader"
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub node: Name,
    pub term: Term,
    #[serde(rename = "for")]
    pub candidate: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Name>,
}

/// "I am acting as leader now", in the order in which the sink received it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Act {
    pub node: Name,
    /// The reign that the node acts in. The sink cannot fence on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub term: Option<Term>,
    /// A fencing token: the sink rejects one below the highest that it has seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<Term>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Name>,
}

/// One end of a client's operation on a register. A client has one operation open at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Op {
    pub client: u64,
    pub phase: Phase,
    #[serde(rename = "f")]
    pub function: Function,
    pub key: Name,
    /// What is written, or what an `ok` read found: nothing, for an unwritten register.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<i64>,
    /// What a compare-and-set expects to find.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<i64>,
    /// The node that was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<Name>,
    /// On `invoke`: when the schedule wanted it to begin. Latency counts from here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due: Option<Micros>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Invoke,
    Ok,
    /// It certainly had no effect.
    Failed,
    /// It may take effect at any later time, or never.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Function {
    Read,
    Write,
    Cas,
}
