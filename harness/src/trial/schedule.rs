//! `schedule.yaml`: the rounds that a trial played, as a workload that plays them again.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use usurp_workloads::{Order, Scenario, Workload};

use crate::results::SCHEDULE;

/// Written a round at a time, so that it is whole whenever the trial stops.
pub struct Schedule(File);

impl Schedule {
    pub fn create(folder: &Path, nodes: usize) -> Result<Self> {
        let head = Workload {
            format: Some(1),
            nodes: Some(nodes),
            order: Order::Listed,
            ..Workload::default()
        };
        let mut file = File::create_new(folder.join(SCHEDULE))?;
        file.write_all((serde_yaml::to_string(&head)? + "scenarios:\n").as_bytes())?;
        Ok(Self(file))
    }

    pub fn add(&mut self, round: &Scenario) -> Result<()> {
        Ok(self.0.write_all(serde_yaml::to_string(&[round])?.as_bytes())?)
    }
}
