//! What a run leaves on disk, and what is concluded from it.

mod baseline;
pub mod comparison;
mod durations;
pub mod files;
mod folder;
mod log_budget;
mod merge;
mod quantile;
mod reasons;
mod settings;
mod summary;
mod sweep;
mod tally;

pub use baseline::Baseline;
pub use comparison::{Comparison, Tolerance};
pub use durations::Durations;
pub use folder::{Ending, HISTORY, RunFolder, SCHEDULE, TARGET, WORKLOAD};
pub use log_budget::LogBudget;
pub use merge::merge;
pub use settings::{Settings, Shard};
pub use summary::{CheckResult, CheckSummary, Finding, SUMMARY, Summary};
pub use sweep::{Sweep, SweepSummary, SweptRun};
pub use tally::{Tally, Trial};

/// The version of `run.json` and `summary.json` that this release writes.
pub const FORMAT: u32 = 1;
