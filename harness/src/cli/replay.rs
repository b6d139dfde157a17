//! `usurp replay`

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use anyhow::Result;
use usurp_checker::Verdict;

use super::print_result;
use crate::report::{publish, terminal};
use crate::run::{ClusterOptions, SavedTrial};

/// What `replay` and `shrink` both take.
#[derive(clap::Args)]
pub struct TrialArgs {
    /// A trial's folder, such as results/latest/trials/003. The cluster is that of its run, but for the options given
    trial: PathBuf,
    /// How many clusters at once [default: by the target and the number of CPUs]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl TrialArgs {
    pub fn open(&self) -> Result<SavedTrial> {
        SavedTrial::open(&self.trial, &self.cluster)
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// How many times to play it
    #[arg(long, value_name = "N", default_value = "10")]
    trials: NonZeroU64,
    /// Where to make the run's folder [default: TRIAL/replays]
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// Print the summary as JSON, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    trial: TrialArgs,
}

pub fn run(args: Args) -> Result<Verdict> {
    let saved = args.trial.open()?;
    let folder = saved.replay(args.trials, args.trial.jobs, args.results)?.execute()?;
    let summary = publish(&folder)?;
    print_result(args.json, &summary, || {
        let (failed, trials) = (summary.detail.invalid_trials, summary.trials);
        let doubts = match summary.detail.inconclusive_trials {
            0 => String::new(),
            count => format!(", with {count} inconclusive"),
        };
        let report = terminal::summary(&summary, &folder);
        format!("{report}\nThe schedule fails {failed} of {trials}{doubts}.\n")
    })?;
    Ok(summary.verdict)
}
