//! `usurp --workload ...`

use anyhow::Result;
use usurp_checker::Verdict;

use super::print_result;
use crate::report::{publish, terminal};
use crate::run::Request;

#[derive(clap::Args)]
pub struct Args {
    /// Print the summary as JSON, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    request: Request,
}

pub fn run(args: Args) -> Result<Verdict> {
    let folder = args.request.prepare()?.execute()?;
    let summary = publish(&folder)?;
    print_result(args.json, &summary, || terminal::summary(&summary, &folder))?;
    Ok(summary.verdict)
}
