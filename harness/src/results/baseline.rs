//! The earlier run that a run is held against.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Comparison, FORMAT, RunFolder, Summary, Tolerance, files};

const BASELINE: &str = "baseline.json";

/// It is kept in the run's folder, so that a rebuilt report has the same verdict.
#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    format: u32,
    source: String,
    tolerance: Tolerance,
    /// None on the first night, when there is nothing at `source` yet.
    summary: Option<Summary>,
}

impl Baseline {
    /// Call this before making the new run's folder, which moves `latest`.
    pub fn read(source: &Path, tolerance: Tolerance) -> Result<Self> {
        let advice = || format!("cannot look for the baseline {}", source.display());
        let exists = Summary::locate(source).try_exists().with_context(advice)?;
        // These are no first night, and must not switch the gate off.
        let (name, latest) = (source.display(), source.join("latest"));
        ensure!(
            exists || RunFolder::open(source).is_err(),
            "the baseline {name} has no summary: that run was killed, or is still going. \
             `usurp report` writes one from what is there"
        );
        ensure!(
            exists || !latest.exists(),
            "the baseline {name} is a folder of runs; name one, such as {}",
            latest.display()
        );
        Ok(Self {
            format: FORMAT,
            source: source.display().to_string(),
            tolerance,
            summary: exists.then(|| Summary::read(source)).transpose()?,
        })
    }

    /// The one that a merge of `runs` is held against, unless it is given another.
    pub fn shared_by(runs: &[RunFolder]) -> Result<Option<Self>> {
        let mut kept = runs
            .iter()
            .flat_map(|run| Self::kept_in(run).transpose())
            .collect::<Result<Vec<_>>>()?;
        kept.sort_by_key(|it| it.summary.is_some());
        let real = kept.iter().filter(|it| it.summary.is_some());
        let different = real.map(|it| files::json(&(it.tolerance, &it.summary)));
        ensure!(
            different.collect::<Result<BTreeSet<_>>>()?.len() <= 1,
            "these runs were held against different baselines; name one with --baseline"
        );
        Ok(kept.pop())
    }

    pub fn keep_in(&self, run: &RunFolder) -> Result<()> {
        ensure!(
            self.summary.is_some() || Self::kept_in(run)?.is_none_or(|kept| kept.summary.is_none()),
            "there is no baseline at {} to take the place of the run's own",
            self.source
        );
        files::write(&run.path().join(BASELINE), files::json(self)?)
    }

    pub fn kept_in(run: &RunFolder) -> Result<Option<Self>> {
        let path = run.path().join(BASELINE);
        path.exists().then(|| files::read_json(&path)).transpose()
    }

    /// Adds the comparison to `new`, whose verdict it can only make worse.
    pub fn apply(&self, new: &mut Summary) {
        let Some(old) = &self.summary else {
            let notice = format!("no baseline at {}, so nothing was compared", self.source);
            return new.detail.notices.push(notice);
        };
        let comparison = Comparison::of(old, new, self.tolerance);
        new.verdict = new.verdict.max(comparison.verdict);
        let reasons = comparison.inconclusive_reasons.iter().cloned();
        new.inconclusive_reasons.extend(reasons);
        new.detail.comparison = Some(comparison);
    }
}
