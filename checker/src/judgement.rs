//! What the checker concludes about one history.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Micros, Name};

/// Ordered so that the worse of two verdicts is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Valid,
    Inconclusive,
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    OneLeaderPerTerm,
    BoundedRecovery,
    StableLeadership,
    NoCrash,
    ExclusiveLeadership,
    TermsNeverFall,
    OneVotePerTerm,
    NoStaleAct,
    Linearizable,
}

impl Check {
    pub const ALL: [Self; 9] = [
        Self::OneLeaderPerTerm,
        Self::BoundedRecovery,
        Self::StableLeadership,
        Self::NoCrash,
        Self::ExclusiveLeadership,
        Self::TermsNeverFall,
        Self::OneVotePerTerm,
        Self::NoStaleAct,
        Self::Linearizable,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OneLeaderPerTerm => "one-leader-per-term",
            Self::BoundedRecovery => "bounded-recovery",
            Self::StableLeadership => "stable-leadership",
            Self::NoCrash => "no-crash",
            Self::ExclusiveLeadership => "exclusive-leadership",
            Self::TermsNeverFall => "terms-never-fall",
            Self::OneVotePerTerm => "one-vote-per-term",
            Self::NoStaleAct => "no-stale-act",
            Self::Linearizable => "linearizable",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|check| check.name() == name)
    }

    /// The others are asked for, so a run in which one had no evidence is inconclusive.
    pub fn is_default(self) -> bool {
        self <= Self::NoCrash
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    pub check: Check,
    pub t: Micros,
    pub nodes: Vec<Name>,
    /// The lines of the history that prove it, counted from 1.
    pub lines: Vec<u64>,
    pub message: String,
}

/// A longest stretch that is due and unled.
#[derive(Clone, Debug, PartialEq)]
pub struct Recovery {
    /// The latest `fault` when it opened.
    pub fault: Option<Name>,
    pub group: Option<Name>,
    pub opened: Micros,
    pub length: Micros,
    /// From opening until the first candidate, if one was seen.
    pub detection: Option<Micros>,
    pub end: RecoveryEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecoveryEnd {
    /// A status ended it: it belongs in the histogram.
    Led,
    /// It stopped being due, held a stall, or was open at the end: it took at least `length`.
    Unfinished,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Judgement {
    /// How often each check that was on had something to judge.
    pub evidence: BTreeMap<Check, u64>,
    /// The same for each named group, where a check is judged per group.
    pub group_evidence: BTreeMap<Name, BTreeMap<Check, u64>>,
    /// Checks that were on and cannot apply, such as `one-leader-per-term` without terms.
    pub not_applicable: Vec<Check>,
    pub violations: Vec<Violation>,
    pub inconclusive_reasons: Vec<String>,
    pub faults: u64,
    /// Steps that took effect.
    pub steps: u64,
    /// Until the cluster was first led.
    pub startup: Option<Micros>,
    pub recoveries: Vec<Recovery>,
    pub stalls: u64,
    /// The time of the last event.
    pub length: Micros,
    /// New leaders elected while the cluster was led and no fault had changed anything.
    pub needless_elections: u64,
    /// Terms that were passed without a leader.
    pub terms_burned: u64,
    /// How long each deposed leader, while running, went on claiming after its successor was seen.
    pub stale_claims: Vec<Micros>,
    /// From each fault's first effect to the acknowledgement of a write that began after it.
    pub first_writes: Vec<(Name, Micros)>,
    /// From when each operation was due until it ended, however it ended, in microseconds.
    pub op_latency: Option<hdrhistogram::Histogram<u64>>,
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        if !self.violations.is_empty() {
            Verdict::Invalid
        } else if !self.inconclusive_reasons.is_empty() {
            Verdict::Inconclusive
        } else {
            Verdict::Valid
        }
    }
}
