//! `summary.json`: all that is concluded about a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use usurp_checker::{Check, Name, Verdict, Violation};
use usurp_workloads::Coverage;

use super::sweep::blame_sweep;
use super::{Comparison, Durations, Settings, files};

pub const SUMMARY: &str = "summary.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub format: u32,
    pub verdict: Verdict,
    /// A history that is judged alone may not name one.
    pub seed: Option<u64>,
    pub trials: u64,
    pub faults: u64,
    pub elapsed_s: f64,
    pub checks: BTreeMap<Check, CheckSummary>,
    /// The first of each check's violations. `checks` counts them all.
    pub violations: Vec<Finding>,
    pub inconclusive_reasons: Vec<String>,
    pub recovery: Durations,
    #[serde(flatten)]
    pub detail: Detail,
}

/// What a summary holds beyond its core. All of it is optional to a reader.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    pub recovery_by_fault: BTreeMap<Name, Durations>,
    /// From a recovery's opening to its first candidate, where one was seen.
    pub detection: Durations,
    /// From that candidate to the new leader.
    pub election: Durations,
    pub startup: Durations,
    pub stale_claims: Durations,
    #[serde(skip_serializing_if = "Durations::is_empty")]
    pub first_write: Durations,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub first_write_by_fault: BTreeMap<Name, Durations>,
    #[serde(skip_serializing_if = "Durations::is_empty")]
    pub op_latency: Durations,
    pub needless_elections: u64,
    pub terms_burned: u64,
    pub stalls: u64,
    pub host_too_busy: bool,
    /// The lengths of all the trials, added up.
    pub cluster_time_s: f64,
    pub invalid_trials: u64,
    pub inconclusive_trials: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    pub notices: Vec<String>,
    pub settings: Option<Settings>,
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CheckSummary {
    pub result: CheckResult,
    pub evidence: u64,
    #[serde(default)]
    pub violations: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckResult {
    Passed,
    Failed,
    #[default]
    Unexercised,
    NotApplicable,
}

/// A violation, and where it was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub trial: u64,
    #[serde(flatten)]
    pub violation: Violation,
    /// The text of the first of `lines`, in their order.
    #[serde(default)]
    pub proof: Vec<String>,
}

impl Summary {
    /// Reads a `summary.json`, or the one in a run's folder.
    pub fn read(path: &Path) -> Result<Self> {
        files::read_json(&Self::locate(path)).map_err(|error| blame_sweep(path, error))
    }

    pub(super) fn locate(path: &Path) -> PathBuf {
        match path.is_dir() {
            true => path.join(SUMMARY),
            false => path.to_owned(),
        }
    }

    pub fn violation_count(&self) -> u64 {
        self.checks.values().map(|check| check.violations).sum()
    }

    /// For each minute that one cluster ran.
    pub fn needless_elections_per_minute(&self) -> f64 {
        match self.detail.needless_elections {
            0 => 0.0,
            count => count as f64 * 60.0 / self.detail.cluster_time_s,
        }
    }
}
