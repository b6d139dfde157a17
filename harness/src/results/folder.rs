//! One run's folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use rand::TryRngCore;
use rand::rngs::OsRng;
use serde::{Deserialize, Serialize};

use super::sweep::blame_sweep;
use super::{FORMAT, Settings, files};

pub const HISTORY: &str = "history.jsonl";
pub const SCHEDULE: &str = "schedule.yaml";
pub const TARGET: &str = "target.yaml";
pub const WORKLOAD: &str = "workload.yaml";
const RUN: &str = "run.json";
const ENDING: &str = "ending.json";
const TRIALS: &str = "trials";

#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    opening: Opening,
}

/// `run.json`, written before the first trial.
#[derive(Debug, Serialize, Deserialize)]
struct Opening {
    format: u32,
    /// Tells a copy of this run from another like it. A merged run has those of its parts.
    ids: BTreeSet<String>,
    started: String,
    #[serde(flatten)]
    settings: Settings,
}

/// How the run went, as far as its histories cannot tell.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    pub elapsed: Duration,
    /// How many of [`Settings::planned_trials`] were started.
    pub started_trials: u64,
    /// Those that the run's own end cut short, before they had a violation.
    pub stopped: BTreeSet<u64>,
    pub inconclusive_reasons: Vec<String>,
    pub notices: Vec<String>,
    /// Too busy to measure times well.
    pub host_too_busy: bool,
}

/// `ending.json`, written after the last trial.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Closing {
    pub format: u32,
    pub elapsed_s: f64,
    pub inconclusive_reasons: Vec<String>,
    pub notices: Vec<String>,
    #[serde(default)]
    pub host_too_busy: bool,
    /// The trials that must have a history.
    pub trials: BTreeSet<u64>,
    /// Those that the run's own end cut short, before they had a violation.
    #[serde(default)]
    pub stopped: BTreeSet<u64>,
    /// Whether this is a merge that was not given every shard.
    #[serde(default)]
    pub lacks_shards: bool,
}

impl RunFolder {
    pub fn create(
        results_dir: &Path,
        settings: &Settings,
        target_yaml: &str,
        workload_yaml: &str,
    ) -> Result<Self> {
        let id = format!("{:016x}", OsRng.try_next_u64()?);
        let started = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let folder = Self::begin(results_dir, settings.clone(), [id].into(), started)?;
        files::write(&folder.path.join(TARGET), target_yaml)?;
        files::write(&folder.path.join(WORKLOAD), workload_yaml)?;
        Ok(folder)
    }

    pub(super) fn begin(
        results_dir: &Path,
        settings: Settings,
        ids: BTreeSet<String>,
        started: String,
    ) -> Result<Self> {
        let path = files::new_folder(results_dir, &[&settings.target, &settings.workload])?;
        let opening = Opening { format: FORMAT, ids, started, settings };
        files::write(&path.join(RUN), files::json(&opening)?)?;
        fs::create_dir(path.join(TRIALS))
            .with_context(|| format!("cannot make a folder in {}", path.display()))?;
        Ok(Self { path, opening })
    }

    pub fn open(path: &Path) -> Result<Self> {
        if !path.join(RUN).is_file() {
            let error = anyhow!(
                "{} is not a run's folder: there is no {RUN} in it. Name one such as results/latest",
                path.display()
            );
            return Err(blame_sweep(path, error));
        }
        // The path may lead through `latest`, which the next run moves.
        let real = path.canonicalize()?;
        let here = std::env::current_dir().unwrap_or_default();
        let below = real.strip_prefix(here).ok().filter(|rest| *rest != Path::new(""));
        Ok(Self {
            opening: files::read_json(&path.join(RUN))?,
            path: below.unwrap_or(&real).to_owned(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn settings(&self) -> &Settings {
        &self.opening.settings
    }

    /// When the run began, in RFC 3339.
    pub fn started(&self) -> &str {
        &self.opening.started
    }

    pub(super) fn ids(&self) -> &BTreeSet<String> {
        &self.opening.ids
    }

    pub fn trial_path(&self, number: u64) -> PathBuf {
        self.path.join(TRIALS).join(format!("{number:03}"))
    }

    /// Records that the run came to an end. One that is never closed is inconclusive.
    pub fn close(&self, ending: &Ending) -> Result<()> {
        let planned = self.settings().planned_trials();
        self.write_closing(&Closing {
            format: FORMAT,
            elapsed_s: ending.elapsed.as_millis() as f64 / 1000.0,
            inconclusive_reasons: ending.inconclusive_reasons.clone(),
            notices: ending.notices.clone(),
            host_too_busy: ending.host_too_busy,
            trials: planned.take(ending.started_trials as usize).collect(),
            stopped: ending.stopped.clone(),
            lacks_shards: false,
        })
    }

    pub(super) fn write_closing(&self, closing: &Closing) -> Result<()> {
        files::write(&self.path.join(ENDING), serde_json::to_vec(closing)?)
    }

    /// How the run ended, with every trial that it started or that is on disk.
    pub fn closing(&self) -> Result<Closing> {
        let path = self.path.join(ENDING);
        let mut closing = if path.exists() {
            files::read_json(&path)?
        } else {
            let reason = "the run has no ending: it was killed, or is still going";
            Closing { inconclusive_reasons: vec![reason.into()], ..Closing::default() }
        };
        // Artifact stores drop empty folders.
        let trials = self.path.join(TRIALS);
        if trials.exists() {
            let advice = || format!("cannot list {}", trials.display());
            for entry in fs::read_dir(&trials).with_context(advice)? {
                let name = entry.with_context(advice)?.file_name();
                closing.trials.extend(name.to_string_lossy().parse::<u64>());
            }
        }
        Ok(closing)
    }
}
