//! Writes all of a run's reports.

use anyhow::{Result, bail};
use usurp_checker::Verdict;
use usurp_workloads::Coverage;

use super::gallery::Shortlist;
use super::judge::{in_parallel, judge_trial, records};
use super::{MARKDOWN, REPORT, failure, hdr, html, junit, markdown};
use crate::results::{Baseline, RunFolder, SUMMARY, Summary, Tally, files};

/// Judges every trial's history and writes the run's files.
pub fn publish(run: &RunFolder) -> Result<Summary> {
    publish_drawing(run, &[])
}

/// The same, with the timelines of `trials` beside those that are drawn anyway.
pub fn publish_drawing(run: &RunFolder, trials: &[u64]) -> Result<Summary> {
    if let Some(absent) = trials.iter().find(|&&n| !run.trial_path(n).is_dir()) {
        bail!("{} has no trial {absent}", run.path().display());
    }
    let (summary, shortlist) = conclude(run)?;
    let write = |name: &str, text: String| files::write(&run.path().join(name), text);
    for (name, text) in hdr::files(&summary, run.started())? {
        write(&name, text)?;
    }
    write(REPORT, html::render(&summary, run, &shortlist, trials)?)?;
    write("junit.xml", junit::render(&summary, run)?)?;
    write(MARKDOWN, markdown::render(&summary, run))?;
    // Last, so that a folder with a summary has everything else too.
    write(SUMMARY, files::json(&summary)?)?;
    Ok(summary)
}

fn conclude(run: &RunFolder) -> Result<(Summary, Shortlist)> {
    let closing = run.closing()?;
    let (mut tally, mut shortlist) = (Tally::default(), Shortlist::default());
    let judge = |number| {
        let mut trial = judge_trial(run, number);
        // That it has no end says nothing about the cluster, and would bury the trial that does.
        if closing.stopped.contains(&number) {
            trial.judgement.inconclusive_reasons.clear();
        }
        if trial.judgement.verdict() != Verdict::Valid && run.trial_path(number).is_dir() {
            failure::write(run, &trial)?;
        }
        let events = || records(&run.trial_path(number)).map(|(_, record)| record.event);
        Ok((trial, run.settings().hunting.then(|| Coverage::of(events()))))
    };
    let mut coverage: Option<Coverage> = None;
    in_parallel(&closing.trials, judge, |(trial, covered)| {
        if let Some(covered) = covered {
            coverage.get_or_insert_default().add(covered);
        }
        tally.add(&trial);
        shortlist.consider(&trial);
    })?;

    let mut reasons = [closing.inconclusive_reasons, tally.gaps()].concat();
    if !closing.stopped.is_empty() && reasons.is_empty() && !tally.has_violation() {
        reasons.push("some trials were stopped before their end".into());
    }
    let mut summary = tally.finish(Some(run.settings().seed), reasons);
    summary.elapsed_s = closing.elapsed_s;
    summary.detail.host_too_busy = closing.host_too_busy;
    summary.detail.notices.splice(..0, closing.notices);
    summary.detail.coverage = coverage;
    summary.detail.settings = Some(run.settings().clone());
    if let Some(baseline) = Baseline::kept_in(run)? {
        baseline.apply(&mut summary);
    }
    Ok((summary, shortlist))
}
