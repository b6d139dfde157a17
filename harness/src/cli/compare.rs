//! `usurp compare`, and the options that hold a run against a baseline.

use std::path::PathBuf;

use anyhow::Result;
use usurp_checker::Verdict;

use super::print_result;
use crate::report::terminal;
use crate::results::{Baseline, Comparison, Summary, Tolerance};

#[derive(clap::Args)]
pub struct Args {
    /// The earlier run: its folder or its summary.json
    old: PathBuf,
    /// The later run: its folder or its summary.json
    new: PathBuf,
    /// How much slower recovery may get
    #[arg(long, value_name = "PERCENT", default_value_t)]
    tolerance: Tolerance,
    /// Print the comparison as JSON, and nothing else
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Verdict> {
    let (old, new) = (Summary::read(&args.old)?, Summary::read(&args.new)?);
    let comparison = Comparison::of(&old, &new, args.tolerance);
    print_result(args.json, &comparison, || terminal::comparison(&comparison))?;
    Ok(comparison.verdict)
}

#[derive(Clone, Debug, clap::Args)]
pub struct BaselineArgs {
    /// Fail if recovery is slower than in this run: its folder or its summary.json
    #[arg(long, value_name = "RUN")]
    baseline: Option<PathBuf>,
    /// How much slower than the baseline recovery may get
    #[arg(long, value_name = "PERCENT", default_value_t, requires = "baseline")]
    tolerance: Tolerance,
}

impl BaselineArgs {
    pub fn read(&self) -> Result<Option<Baseline>> {
        let read = |path| Baseline::read(path, self.tolerance);
        self.baseline.as_deref().map(read).transpose()
    }
}
