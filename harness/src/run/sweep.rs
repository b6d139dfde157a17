//! One ordinary run for each value of a parameter, one after another.

use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use usurp_checker::Verdict;

use super::jobs::interrupts;
use super::{Prepared, Request};
use crate::results::{RunFolder, Summary, Sweep, SweepSummary, files};

/// Returns a new folder for the sweep's own files, beside its runs'.
pub fn sweep(
    request: &Request,
    sweep: &Sweep,
    mut publish: impl FnMut(&RunFolder, &str) -> Result<Summary>,
) -> Result<(PathBuf, SweepSummary)> {
    let runs = prepare(request, sweep)?;
    let first = runs[0].settings.clone();
    // A listener of its own, since an interrupt may also come between two runs.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut interrupt = pin!(runtime.block_on(async { interrupts() })?);
    let mut done = Vec::new();
    for (run, value) in runs.into_iter().zip(&sweep.values) {
        let folder = run.execute()?;
        let summary = publish(&folder, value)?;
        let failed = request.fail_fast && summary.verdict == Verdict::Invalid;
        done.push((folder, summary));
        let glance = async { tokio::time::timeout(Duration::from_millis(1), &mut interrupt).await };
        if failed || runtime.block_on(glance).is_ok() {
            break;
        }
    }
    let folder = files::new_folder(&request.results, &[&first.target, &first.workload, "sweep"])?;
    Ok((folder, SweepSummary::of(sweep, done)))
}

/// A bad value is refused before any run starts. All get one seed, and so the same faults.
fn prepare(request: &Request, Sweep { parameter, values }: &Sweep) -> Result<Vec<Prepared>> {
    ensure!(
        request.cluster.set.iter().all(|(name, _)| name != parameter),
        "{parameter} is given to both --set and --sweep; leave one out"
    );
    let mut seed = request.seed;
    let prepare = |value: &String| {
        let mut request = Request { seed, ..request.clone() };
        request.cluster.set.push((parameter.clone(), value.clone()));
        let run = request.prepare().with_context(|| format!("--sweep {parameter}={value}"))?;
        seed = Some(run.settings.seed);
        Ok(run)
    };
    values.iter().map(prepare).collect()
}
