//! How a run was set up.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use usurp_checker::{Check, Micros};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub target: String,
    /// Where the target was read from, unless it is built in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_file: Option<PathBuf>,
    pub workload: String,
    pub seed: u64,
    /// The most, where trials differ.
    pub nodes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fewest_nodes: Option<usize>,
    /// Whether the workload makes up its rounds, so that a report should say what they covered.
    pub hunting: bool,
    pub params: BTreeMap<String, String>,
    #[serde(rename = "recovery_bound_us")]
    pub recovery_bound: Micros,
    pub skipped_checks: Vec<Check>,
    pub network: String,
    pub latency: Option<String>,
    pub clients: usize,
    pub rounds: u64,
    /// Planned for the whole run, over all its shards. A run that goes by the clock has none.
    pub trials: Option<u64>,
    pub jobs: usize,
    pub cpus: usize,
    pub shard: Option<Shard>,
    /// The options that make the same cluster again, without workload, seed or amounts.
    pub arguments: Vec<String>,
}

impl Settings {
    /// The numbers of the trials that this run or shard is to play, in order. They are dealt out
    /// in turn, so a run without a planned end can be sharded too.
    pub fn planned_trials(&self) -> impl Iterator<Item = u64> + use<> {
        let Shard { index, count } = self.shard.unwrap_or(Shard::WHOLE);
        (index..=self.trials.unwrap_or(u64::MAX)).step_by(count as usize)
    }

    /// "5", or "3-5".
    pub fn sizes(&self) -> String {
        match self.fewest_nodes {
            Some(fewest) => format!("{fewest}-{}", self.nodes),
            None => self.nodes.to_string(),
        }
    }

    /// What was tested, as names and values. Runs that differ here cannot be merged.
    pub fn cluster(&self) -> Facts {
        let skipped: BTreeSet<_> = self.skipped_checks.iter().map(|c| c.name()).collect();
        let mut facts = vec![
            ("target".into(), self.target.clone()),
            ("nodes".into(), self.sizes()),
            ("recovery bound".into(), self.recovery_bound.to_string()),
            ("network".into(), self.network.clone()),
            ("latency".into(), self.latency.clone().unwrap_or_default()),
            ("clients".into(), self.clients.to_string()),
            ("skipped checks".into(), Vec::from_iter(skipped).join(", ")),
        ];
        let params = self.params.iter();
        facts.extend(params.map(|(name, value)| (format!("parameter {name}"), value.clone())));
        facts.retain(|(_, value)| !value.is_empty());
        Facts(facts)
    }

    /// All that can sway a measurement: the cluster, the faults and the load on the host.
    pub fn conditions(&self) -> Facts {
        let mut facts = self.cluster();
        facts.0.extend([
            ("workload".into(), self.workload.clone()),
            ("jobs".into(), self.jobs.to_string()),
            ("CPUs".into(), self.cpus.to_string()),
        ]);
        facts
    }
}

/// Settings as a person reads them.
pub struct Facts(pub Vec<(String, String)>);

impl Facts {
    /// A phrase such as "jobs: 8 -> 2" for each fact that `new` changes.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        let names: BTreeSet<_> = self.0.iter().chain(&new.0).map(|(name, _)| name).collect();
        names
            .into_iter()
            .filter(|name| self.value(name) != new.value(name))
            .map(|name| format!("{name}: {} -> {}", self.value(name), new.value(name)))
            .collect()
    }

    fn value(&self, name: &str) -> &str {
        let fact = self.0.iter().find(|fact| fact.0 == name);
        fact.map_or("none", |fact| &fact.1)
    }
}

/// One machine's share of a run. Shards and trials both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    const WHOLE: Self = Self { index: 1, count: 1 };
    const MOST: u64 = 100_000;
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)))
            .filter(|(index, count)| (1..=*count).contains(index) && *count <= Self::MOST)
            .map(|(index, count)| Self { index, count })
            .ok_or_else(|| {
                let most = Self::MOST;
                format!("write a shard as I/N, such as 2/4: I from 1 to N, and N at most {most}")
            })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_divide_the_trials_between_them() {
        let mut dealt = Vec::new();
        for index in 1..=4 {
            let shard = Shard { index, count: 4 };
            let settings = Settings { shard: Some(shard), trials: Some(10), ..Settings::default() };
            dealt.extend(settings.planned_trials());
        }
        dealt.sort_unstable();
        assert_eq!(dealt, Vec::from_iter(1..=10));
    }

    #[test]
    fn shards_count_from_one() {
        assert_eq!("4/4".parse(), Ok(Shard { index: 4, count: 4 }));
        for bad in ["0/4", "5/4", "1/0", "2", "a/b", "-1/2", "1/100001"] {
            assert!(bad.parse::<Shard>().is_err(), "{bad}");
        }
    }
}
