//! Playing a saved trial's schedule again, on the cluster that its run's folder describes.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use super::{ClusterOptions, Prepared, Request};
use crate::input::{Source, TARGETS};
use crate::results::{HISTORY, RunFolder, SCHEDULE, TARGET};
use crate::target::TargetFile;

/// A trial on disk, and the cluster to play it on.
pub struct SavedTrial {
    pub folder: PathBuf,
    pub cluster: ClusterOptions,
}

/// A run's options, followed by those that replace them.
#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true)]
struct Saved {
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl SavedTrial {
    pub fn open(folder: &Path, changes: &ClusterOptions) -> Result<Self> {
        ensure!(
            folder.join(HISTORY).is_file(),
            "{} is not a trial's folder: there is no {HISTORY} in it. Name one such as results/latest/trials/001",
            folder.display()
        );
        ensure!(
            folder.join(SCHEDULE).is_file(),
            "{} has no {SCHEDULE}: the trial ended before its first round",
            folder.display()
        );
        let run = RunFolder::open(&folder.join("../.."))?;
        let arguments = &run.settings().arguments;
        let parse = |words: &[String]| {
            let parsed = Saved::try_parse_from(words).map(|saved| saved.cluster);
            parsed.with_context(|| format!("cannot use the options of {}", run.path().display()))
        };
        let saved = parse(arguments)?;
        let mut cluster = parse(&[arguments.clone(), changes.arguments(None)].concat())?;
        // The schedule has the trial's own size.
        cluster.nodes = changes.nodes;
        if let Some(target) = &changes.target {
            let file: TargetFile = TARGETS.open(target)?.parse()?;
            cluster.set = saved.set;
            cluster.set.retain(|(name, _)| file.params.contains_key(name));
            cluster.set.extend(changes.set.clone());
        } else {
            cluster.saved_target = Some(saved_target(&run, saved.target())?);
            cluster.target = saved.target;
        }
        Ok(Self { folder: folder.to_owned(), cluster })
    }

    /// A run of the schedule. Its folder goes inside the trial's, so `results/latest` stays put.
    pub fn replay(
        &self,
        trials: NonZeroU64,
        jobs: Option<NonZeroUsize>,
        results: Option<PathBuf>,
    ) -> Result<Prepared> {
        let request = Request {
            workload: Some(self.folder.join(SCHEDULE).to_string_lossy().into_owned()),
            seed: None,
            fail_fast: false,
            results: results.unwrap_or(self.folder.join("replays")),
            trials: Some(trials),
            rounds: None,
            duration: None,
            jobs,
            shard: None,
            cluster: self.cluster.clone(),
        };
        request.prepare()
    }
}

/// The text that the run used, in the place where it was, so that `target_dir` means the same.
fn saved_target(run: &RunFolder, as_typed: &str) -> Result<Source> {
    let copy = TARGETS.open(&run.path().join(TARGET).to_string_lossy())?;
    let Some(file) = &run.settings().target_file else {
        return Ok(Source { name: as_typed.to_owned(), path: None, ..copy });
    };
    // On another machine, the same checkout is likely to be the current folder.
    let place = if file.exists() { file } else { Path::new(as_typed) };
    Ok(Source { name: run.settings().target.clone(), path: Some(place.to_owned()), ..copy })
}
