//! `usurp --workload ...`

use std::io::Write;

use anyhow::Result;
use usurp_checker::Verdict;

use super::compare::BaselineArgs;
use super::print_result;
use crate::report::{publish, publish_sweep, terminal};
use crate::results::Sweep;
use crate::run::{LogWriter, Request, sweep};

#[derive(clap::Args)]
pub struct Args {
    /// Print the summary as JSON, and nothing else
    #[arg(long)]
    json: bool,
    /// Make one run for each value of a parameter, and report them side by side
    #[arg(long, value_name = "PARAM=A,B,C", conflicts_with = "baseline")]
    sweep: Option<Sweep>,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    request: Request,
}

pub fn run(args: Args) -> Result<Verdict> {
    if let Some(values) = &args.sweep {
        return run_sweep(&args, values);
    }
    let baseline = args.baseline.read()?;
    let folder = args.request.prepare()?.execute()?;
    if let Some(baseline) = baseline {
        baseline.keep_in(&folder)?;
    }
    let summary = publish(&folder)?;
    print_result(args.json, &summary, || terminal::summary(&summary, &folder))?;
    Ok(summary.verdict)
}

fn run_sweep(args: &Args, values: &Sweep) -> Result<Verdict> {
    let (folder, summary) = sweep(&args.request, values, |run, value| {
        let summary = publish(run)?;
        let setting = format!("{}={value}", values.parameter);
        let _ = LogWriter.write_all(terminal::brief(&setting, &summary, run).as_bytes());
        Ok(summary)
    })?;
    let text = publish_sweep(&summary, &folder)?;
    print_result(args.json, &summary, || text)?;
    Ok(summary.verdict)
}
