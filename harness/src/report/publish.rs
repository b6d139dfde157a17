//! Writes all of a run's reports.

use anyhow::Result;

use super::hdr;
use super::judge::{in_parallel, judge_trial};
use crate::results::{Baseline, RunFolder, SUMMARY, Summary, Tally, files};

/// Judges every trial's history and writes the run's files.
pub fn publish(run: &RunFolder) -> Result<Summary> {
    let closing = run.closing()?;
    let mut tally = Tally::default();
    in_parallel(
        &closing.trials,
        |number| Ok(judge_trial(run, number)),
        |trial| tally.add(&trial),
    )?;

    let reasons = [closing.inconclusive_reasons, tally.gaps()].concat();
    let mut summary = tally.finish(Some(run.settings().seed), reasons);
    summary.elapsed_s = closing.elapsed_s;
    summary.detail.notices = closing.notices;
    summary.detail.settings = Some(run.settings().clone());
    if let Some(baseline) = Baseline::kept_in(run)? {
        baseline.apply(&mut summary);
    }

    let write = |name: &str, text: String| files::write(&run.path().join(name), text);
    for (name, text) in hdr::files(&summary, run.started())? {
        write(&name, text)?;
    }
    // Last, so that a folder with a summary has everything else too.
    write(SUMMARY, files::json(&summary)?)?;
    Ok(summary)
}
