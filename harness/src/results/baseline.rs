//! The earlier run that a run is held against.

use std::path::Path;

use anyhow::{Context, Result};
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
        Ok(Self {
            format: FORMAT,
            source: source.display().to_string(),
            tolerance,
            summary: exists.then(|| Summary::read(source)).transpose()?,
        })
    }

    pub fn keep_in(&self, run: &RunFolder) -> Result<()> {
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
