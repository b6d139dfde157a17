//! One ordinary run for each value of a parameter.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use usurp_checker::Verdict;

use super::{FORMAT, RunFolder, Summary, files};

const MOST_VALUES: usize = 100;

/// `PARAM=A,B,C`. The values are text, so a range such as `150ms-300ms` is one of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub parameter: String,
    pub values: Vec<String>,
}

impl FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (parameter, values) = text.split_once('=').unwrap_or_default();
        let values = Vec::from_iter(values.split(',').map(|value| value.trim().to_owned()));
        let mut seen = BTreeSet::new();
        if parameter.is_empty() || values.iter().any(String::is_empty) {
            Err("write a sweep as PARAM=A,B,C".into())
        } else if let Some(twice) = values.iter().find(|&value| !seen.insert(value)) {
            Err(format!("{twice} is given twice"))
        } else if values.len() > MOST_VALUES {
            Err(format!("a sweep takes at most {MOST_VALUES} values"))
        } else {
            let parameter = parameter.into();
            Ok(Self { parameter, values })
        }
    }
}

/// A sweep's `summary.json`. Its verdict is the worst of its runs'.
#[derive(Debug, Serialize)]
pub struct SweepSummary {
    pub format: u32,
    pub verdict: Verdict,
    pub parameter: String,
    pub inconclusive_reasons: Vec<String>,
    pub runs: Vec<SweptRun>,
}

#[derive(Debug, Serialize)]
pub struct SweptRun {
    pub value: String,
    /// The name of the run's folder, which lies beside the sweep's.
    pub folder: String,
    pub needless_elections_per_minute: f64,
    #[serde(flatten)]
    pub summary: Summary,
}

impl SweepSummary {
    /// `runs` are those of the first values, and fewer than them if the sweep was stopped.
    pub fn of(sweep: &Sweep, runs: Vec<(RunFolder, Summary)>) -> Self {
        let left = &sweep.values[runs.len()..];
        let stopped =
            (!left.is_empty()).then(|| format!("the sweep stopped before {}", left.join(", ")));
        let verdicts = runs.iter().map(|(_, summary)| summary.verdict);
        let verdicts = verdicts.chain(stopped.is_some().then_some(Verdict::Inconclusive));
        let verdict = verdicts.max().unwrap_or(Verdict::Inconclusive);
        let runs = runs.into_iter().zip(&sweep.values);
        let runs = runs.map(|((run, summary), value)| SweptRun {
            value: value.clone(),
            folder: run.path().file_name().unwrap_or_default().display().to_string(),
            needless_elections_per_minute: summary.needless_elections_per_minute(),
            summary,
        });
        Self {
            format: FORMAT,
            verdict,
            parameter: sweep.parameter.clone(),
            inconclusive_reasons: Vec::from_iter(stopped),
            runs: runs.collect(),
        }
    }
}

/// After a sweep, `latest` is the sweep's folder, which looks much like a run's.
/// Says so in place of `error`, if that is why `path` could not be read.
pub(super) fn blame_sweep(path: &Path, error: anyhow::Error) -> anyhow::Error {
    #[derive(Deserialize)]
    struct Mark {
        parameter: String,
    }
    let file = Summary::locate(path);
    // A pipe cannot be read a second time.
    match file.is_file().then(|| files::read_json(&file)) {
        Some(Ok(Mark { parameter })) => anyhow::anyhow!(
            "{} is a sweep of {parameter}; name one of the runs beside it",
            path.display()
        ),
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_ranges() {
        let sweep: Sweep = "timeout=150ms-300ms, 12ms-24ms".parse().unwrap();
        assert_eq!(sweep.parameter, "timeout");
        assert_eq!(sweep.values, ["150ms-300ms", "12ms-24ms"]);
        for bad in ["timeout", "timeout=", "=1,2", "timeout=1,,2", "timeout=1,1"] {
            assert!(bad.parse::<Sweep>().is_err(), "{bad}");
        }
    }
}
