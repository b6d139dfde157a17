//! Playing what a [`Shrinker`] asks for, many clusters at once.

use std::fs::{self, File};
use std::io::BufReader;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::watch;
use tokio::task::JoinSet;
use usurp_checker::{Check, Event, Violation, history};
use usurp_workloads::{Candidate, Shrinker, Workload};

use super::jobs::interrupts;
use super::progress::say;
use super::{ClusterOptions, SavedTrial};
use crate::input::Source;
use crate::report::{counted, records};
use crate::results::HISTORY;
use crate::trial::{self, Setup};

/// Smaller clusters survive no fault, and so tend to fail for reasons of their own.
const FEWEST_NODES: usize = 3;

pub struct Shrinking {
    pub check: Check,
    /// None if nothing broke the check often enough.
    pub best: Option<Candidate>,
    pub plays: u64,
    /// False if the time ran out, or an interrupt came.
    pub finished: bool,
    /// Why a play had no verdict, if one had none.
    pub doubt: Option<String>,
}

struct Play {
    failed: bool,
    doubt: Option<String>,
}

impl SavedTrial {
    pub fn shrink(&self, limit: Duration, jobs: Option<NonZeroUsize>) -> Result<Shrinking> {
        let mut run = self.replay(NonZeroU64::MAX, jobs, None)?;
        let own = run.setups.remove(0);
        let violation = self.first_violation(&own)?;
        let mut schedule = Workload { nodes: Some(own.plan.nodes), ..own.workload.clone() };
        let before = records(&self.folder).take_while(|(_, record)| record.t <= violation.t);
        let rounds = before.filter(|(_, record)| matches!(record.event, Event::Fault { .. }));
        schedule.scenarios.truncate(rounds.count().max(1));

        let scratch = tempfile::Builder::new().prefix("usurp-").tempdir();
        let scratch = scratch.context("cannot make a temporary folder")?;
        let mut setups = self.smaller_clusters(&own);
        setups.push(own);
        for setup in &mut setups {
            setup.plan.unpack_into(scratch.path())?;
            setup.fail_fast = true;
        }
        let search = Search {
            shrinker: Shrinker::new(schedule, setups.iter().map(|it| it.plan.stage()).collect()),
            setups,
            check: violation.check,
            jobs: run.settings.jobs,
            scratch: scratch.path(),
        };
        say(&format!("shrinking for {}, {} at once", search.check, search.jobs));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(search.jobs)
            .build()?;
        runtime.block_on(search.run(limit))
    }

    fn first_violation(&self, setup: &Setup) -> Result<Violation> {
        let path = self.folder.join(HISTORY);
        let judged = history::judge(BufReader::new(File::open(&path)?));
        let violations = judged.with_context(|| path.display().to_string())?.1.violations;
        let judged = violations.into_iter().filter(|it| setup.plan.checks.contains(&it.check));
        judged.min_by_key(|it| it.t).with_context(|| {
            format!(
                "{} broke none of the checks that are on, so there is nothing to shrink; name a trial that is invalid",
                self.folder.display()
            )
        })
    }

    /// Those that the target allows, unless `--nodes` has settled the size.
    fn smaller_clusters(&self, own: &Setup) -> Vec<Setup> {
        // The schedule itself may name a node that a smaller cluster lacks.
        let source = Source {
            name: "shrink".to_owned(),
            path: None,
            text: "scenarios: [{name: any, steps: [await: recovery]}]".to_owned(),
        };
        let resized = |size| {
            let (nodes, cluster) = (Some(size), self.cluster.clone());
            ClusterOptions { nodes, ..cluster }.setup(&source, own.seed, None).ok()
        };
        let sizes = (FEWEST_NODES..own.plan.nodes).filter(|_| self.cluster.nodes.is_none());
        sizes.filter_map(resized).collect()
    }
}

struct Search<'a> {
    shrinker: Shrinker,
    /// One for each size of cluster.
    setups: Vec<Setup>,
    check: Check,
    jobs: usize,
    scratch: &'a Path,
}

impl Search<'_> {
    async fn run(mut self, limit: Duration) -> Result<Shrinking> {
        let mut cut_short = std::pin::pin!(tokio::time::timeout(limit, interrupts()?));
        // However this function ends, dropping the sender stops the plays.
        let stop = watch::Sender::new(());
        let (mut under_way, mut started, mut plays, mut doubt) = (JoinSet::new(), 0, 0, None);
        let finished = loop {
            while under_way.len() < self.jobs
                && let Some((ticket, schedule)) = self.shrinker.next_play()
            {
                started += 1;
                let mut setups = self.setups.iter();
                let sized = setups.find(|it| Some(it.plan.nodes) == schedule.nodes);
                let setup = Setup {
                    rounds: schedule.scenarios.len() as u64,
                    workload: schedule.clone(),
                    ..sized.expect("the shrinker knows the sizes").clone()
                };
                let (folder, stop) = (self.scratch.join(started.to_string()), stop.subscribe());
                under_way.spawn_blocking(move || {
                    (ticket, play(&setup, started, &folder, self.check, stop))
                });
            }
            let (ticket, play) = tokio::select! {
                biased;
                _ = &mut cut_short => break false,
                ended = under_way.join_next() => match ended {
                    Some(ended) => ended?,
                    None => break true,
                },
            };
            let play = play?;
            plays += 1;
            doubt = doubt.or(play.doubt);
            if let Some(best) = self.shrinker.record(ticket, play.failed) {
                say(&format!("still fails: {}", describe(best)));
            }
        };
        Ok(Shrinking {
            check: self.check,
            best: self.shrinker.best().cloned(),
            plays,
            finished,
            doubt,
        })
    }
}

fn play(
    setup: &Setup,
    number: u64,
    folder: &Path,
    check: Check,
    mut stop: watch::Receiver<()>,
) -> Result<Play> {
    let judgement = trial::run(setup, number, folder, stop.changed(), &|| ())?.judgement;
    fs::remove_dir_all(folder).with_context(|| format!("cannot delete {}", folder.display()))?;
    Ok(Play {
        failed: judgement.violations.iter().any(|it| it.check == check),
        doubt: judgement.inconclusive_reasons.into_iter().next(),
    })
}

/// "4 steps in 1 round on 3 nodes".
pub fn describe(candidate: &Candidate) -> String {
    let schedule = &candidate.schedule;
    format!(
        "{} in {} on {}",
        counted(candidate.steps() as u64, "step"),
        counted(schedule.scenarios.len() as u64, "round"),
        counted(schedule.nodes.unwrap_or_default() as u64, "node"),
    )
}
