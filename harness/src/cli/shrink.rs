//! `usurp shrink`

use std::time::Duration;

use anyhow::Result;
use usurp_checker::Verdict;

use super::print;
use super::replay::TrialArgs;
use crate::report::{command_line, message};
use crate::results::files;
use crate::run::shrink::describe;
use crate::run::{DEFAULT_TRIALS, parse_length};

const SHRUNK: &str = "shrunk.yaml";

#[derive(clap::Args)]
pub struct Args {
    /// Stop after this long, with the smallest schedule so far
    #[arg(long, value_name = "TIME", value_parser = parse_length, default_value = "110s")]
    duration: Duration,
    #[command(flatten)]
    trial: TrialArgs,
}

pub fn run(args: Args) -> Result<Verdict> {
    let saved = args.trial.open()?;
    let shrinking = saved.shrink(args.duration, args.trial.jobs)?;
    let (check, plays) = (shrinking.check, shrinking.plays);
    let more = match shrinking.finished {
        true => "",
        false => "It stopped early; a longer --duration may get further.\n",
    };
    let Some(best) = shrinking.best else {
        let doubt =
            shrinking.doubt.map(|why| format!("A play was inconclusive: {}\n", message(&why)));
        print(&format!(
            "In {plays} plays, neither the schedule nor a part of it broke {check} often enough to shrink it.\n{more}{}",
            doubt.unwrap_or_default()
        ));
        return Ok(Verdict::Inconclusive);
    };
    let (failed, played) = (best.failed, best.played);
    let mut workload = best.regression_test(DEFAULT_TRIALS);
    workload.description = Some(format!("Broke {check} in {failed} of {played} plays."));
    let (path, text) = (saved.folder.join(SHRUNK), serde_yaml::to_string(&workload)?);
    files::write(&path, &text)?;
    print(&format!(
        "{text}\nShrunk to {} in {plays} plays. It fails {failed} of {played}.\n{more}To run it: {}\n",
        describe(&best),
        command_line(&saved.cluster.arguments(None), &path),
    ));
    Ok(Verdict::Valid)
}
