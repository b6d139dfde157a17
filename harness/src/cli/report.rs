//! `usurp report`

use std::path::PathBuf;

use anyhow::Result;
use usurp_checker::Verdict;

use super::compare::BaselineArgs;
use super::print_result;
use crate::report::{publish_drawing, terminal};
use crate::results::{Baseline, RunFolder, merge};

#[derive(clap::Args)]
pub struct Args {
    /// A run's folder, to rebuild its report; or several runs or shards, to merge them
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Merge into a new folder under this one, even if there is one run [default: results]
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// Draw this trial's timeline too
    #[arg(long, value_name = "N")]
    trial: Vec<u64>,
    #[command(flatten)]
    baseline: BaselineArgs,
    /// Print the summary as JSON, and nothing else
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Verdict> {
    let runs = args.runs.iter().map(|path| RunFolder::open(path));
    let mut runs = runs.collect::<Result<Vec<_>>>()?;
    let baseline =
        args.baseline.read()?.map_or_else(|| Baseline::shared_by(&runs), |it| Ok(Some(it)))?;
    // A lone shard is what a merge is given when all the others were lost, and must not pass.
    let part = runs[0].settings().shard.is_some_and(|s| s.count > 1) && args.trial.is_empty();
    let run = match args.results {
        None if runs.len() == 1 && !part => runs.remove(0),
        results => merge(&results.unwrap_or("results".into()), &runs)?,
    };
    if let Some(baseline) = baseline {
        baseline.keep_in(&run)?;
    }
    let summary = publish_drawing(&run, &args.trial)?;
    print_result(args.json, &summary, || terminal::summary(&summary, &run))?;
    Ok(summary.verdict)
}
