//! A run: many trials, side by side.

pub mod doctor;
mod jobs;
mod ledger;
mod progress;
mod replay;
mod request;
pub mod shrink;
mod sizes;
mod sweep;

use std::time::Instant;

use anyhow::Result;

pub use progress::LogWriter;
pub use replay::SavedTrial;
pub use request::{ClusterOptions, DEFAULT_TRIALS, Prepared, Request, parse_length};
pub use sweep::sweep;

use crate::results::{Ending, RunFolder};

impl Prepared {
    /// Plays the trials and closes the run's folder, which is then ready to be published.
    pub fn execute(mut self) -> Result<RunFolder> {
        let workload = serde_yaml::to_string(&self.largest().workload)?;
        let folder = RunFolder::create(
            &self.results,
            &self.settings,
            &self.largest().plan.source.text,
            &workload,
        )?;
        for setup in &mut self.setups {
            setup.plan.unpack_into(folder.path())?;
        }
        let began = Instant::now();
        let ledger = jobs::run_trials(&self, &folder)?;
        folder.close(&Ending {
            elapsed: began.elapsed(),
            ..ledger.ending(self.largest().workload.harms())
        })?;
        Ok(folder)
    }
}
