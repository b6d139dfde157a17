//! `usurp check`

use std::path::PathBuf;

use anyhow::Result;
use usurp_checker::Verdict;

use super::print_result;
use crate::report::{summarize_history, terminal};
use crate::results::HISTORY;

#[derive(clap::Args)]
pub struct Args {
    /// A history file, or the folder of a trial
    history: PathBuf,
    /// Print the summary as JSON, and nothing else
    #[arg(long)]
    json: bool,
}

pub fn run(mut args: Args) -> Result<Verdict> {
    if args.history.is_dir() {
        args.history.push(HISTORY);
    }
    let summary = summarize_history(&args.history)?;
    print_result(args.json, &summary, || terminal::history(&summary))?;
    Ok(summary.verdict)
}
