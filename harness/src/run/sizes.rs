//! Runs whose trials differ in the size of the cluster.

use anyhow::Result;
use rand::seq::IndexedRandom;
use usurp_workloads::trial_dice;

use super::{ClusterOptions, Prepared, Request};
use crate::input::Source;
use crate::trial::Setup;

impl Request {
    /// At least one, from the smallest cluster to the largest.
    pub(super) fn setups(
        &self,
        workload: &Source,
        seed: u64,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Setup>> {
        let setup = |nodes| {
            let cluster = self.cluster.clone();
            ClusterOptions { nodes, ..cluster }.setup(workload, seed, self.rounds.map(u64::from))
        };
        let own = setup(self.cluster.nodes)?;
        let mut setups = Vec::new();
        if self.cluster.nodes.or(own.workload.nodes).is_none() {
            for &size in &own.workload.sizes {
                match setup(Some(size)) {
                    Ok(setup) => setups.push(setup),
                    Err(why) => notices.push(format!("no trial had {size} nodes: {why:#}")),
                }
            }
            notices.dedup();
        }
        if setups.iter().all(|it| it.plan.nodes != own.plan.nodes) {
            setups.push(own);
        }
        setups.sort_by_key(|it| it.plan.nodes);
        Ok(setups)
    }
}

impl Prepared {
    pub(super) fn largest(&self) -> &Setup {
        &self.setups[self.setups.len() - 1]
    }

    pub(super) fn setup_of(&self, trial: u64) -> &Setup {
        // Dice of their own, so that the size does not sway the first fault.
        let mut dice = trial_dice(self.settings.seed, !trial);
        self.setups.choose(&mut dice).expect("there is a setup")
    }
}
