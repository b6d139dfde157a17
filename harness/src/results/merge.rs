//! Joins shards, or whole runs of one cluster, into a new run folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};

use super::folder::{Closing, TARGET, WORKLOAD};
use super::{FORMAT, RunFolder, Settings, files};

const MISSING_SHARDS_NAMED: usize = 100;

/// The shards of one run, or one whole run. Their trials' numbers do not collide.
type Family<'a> = Vec<&'a RunFolder>;

/// The new folder holds the trials themselves, so its report is what one machine's would be.
pub fn merge(results_dir: &Path, runs: &[RunFolder]) -> Result<RunFolder> {
    let mut closing = Closing { format: FORMAT, ..Closing::default() };
    let runs = distinct(runs, &mut closing.notices)?;
    let first = *runs.first().context("there is nothing to merge")?;
    for run in &runs {
        ensure_same_cluster(first, run)?;
        ensure!(
            !run.closing()?.lacks_shards,
            "{} is a merge that lacked shards, and cannot take more; merge the shards themselves",
            run.path().display()
        );
    }
    let families = families(&runs)?;
    let merged = begin(results_dir, &runs, families.len())?;
    for family in &families {
        let missing = missing_shards(family);
        closing.lacks_shards |= missing.is_some();
        closing.inconclusive_reasons.extend(missing);
        let offset = closing.trials.last().copied().unwrap_or(0);
        for run in family {
            absorb(run, offset, &merged, &mut closing)?;
        }
    }
    merged.write_closing(&closing)?;
    Ok(merged)
}

/// A pattern such as `results/*` names one run twice, through `latest`.
fn distinct<'a>(runs: &'a [RunFolder], notices: &mut Vec<String>) -> Result<Vec<&'a RunFolder>> {
    let mut kept = Vec::new();
    let mut owners = IndexMap::<&String, &RunFolder>::new();
    for run in runs {
        match run.ids().iter().find_map(|id| owners.get(id)) {
            None => {
                owners.extend(run.ids().iter().map(|id| (id, run)));
                kept.push(run);
            }
            Some(twin) if twin.ids() == run.ids() && twin.closing()? == run.closing()? => {
                notices.push(format!("{} was given twice and counts once", label(run)));
            }
            Some(twin) => bail!(
                "{} and {} hold some of the same trials: leave one out",
                twin.path().display(),
                run.path().display()
            ),
        }
    }
    Ok(kept)
}

fn ensure_same_cluster(first: &RunFolder, run: &RunFolder) -> Result<()> {
    let mut differences = (first.settings().cluster()).differences(&run.settings().cluster());
    if kept_file(first, TARGET)? != kept_file(run, TARGET)? {
        differences.push(format!("the text of {TARGET}"));
    }
    ensure!(
        differences.is_empty(),
        "{} and {} tested different clusters ({}), so they cannot be merged; try `usurp compare`",
        first.path().display(),
        run.path().display(),
        differences.join("; ")
    );
    Ok(())
}

fn families<'a>(runs: &[&'a RunFolder]) -> Result<Vec<Family<'a>>> {
    let mut wholes = Vec::new();
    let mut sharded = IndexMap::<_, Family>::new();
    for &run in runs {
        let settings = run.settings();
        let Some(shard) = settings.shard else {
            wholes.push(vec![run]);
            continue;
        };
        let plan = (settings.seed, settings.trials, settings.rounds, shard.count);
        let family = sharded.entry((plan, kept_file(run, WORKLOAD)?)).or_default();
        // Keeping either of two attempts could drop the one that found a violation.
        if let Some(rival) = family.iter().find(|r| r.settings().shard == Some(shard)) {
            bail!(
                "shard {shard} was given twice, as {} and {}: leave one out",
                rival.path().display(),
                run.path().display()
            );
        }
        family.push(run);
    }
    Ok(sharded.into_values().chain(wholes).collect())
}

fn missing_shards(family: &Family) -> Option<String> {
    let settings = family.first()?.settings();
    let count = settings.shard?.count;
    let given = family.iter().filter_map(|run| run.settings().shard);
    let given: BTreeSet<_> = given.map(|shard| shard.index).collect();
    let missing = (1..=count).filter(|index| !given.contains(index));
    let named = missing.take(MISSING_SHARDS_NAMED);
    let named = Vec::from_iter(named.map(|index| format!("{index}/{count}"))).join(", ");
    let run = format!("{} with seed {}", settings.workload, settings.seed);
    match count - given.len() as u64 {
        0 => None,
        1 => Some(format!("shard {named} of {run} is missing")),
        many => Some(format!("{many} shards of {run} are missing: {named}")),
    }
}

fn begin(results_dir: &Path, runs: &[&RunFolder], families: usize) -> Result<RunFolder> {
    let first = runs[0];
    let names: IndexSet<_> = runs.iter().map(|r| r.settings().workload.as_str()).collect();
    let settings = Settings {
        workload: Vec::from_iter(names).join("+"),
        trials: first.settings().trials.filter(|_| families == 1),
        shard: None,
        hunting: runs.iter().any(|run| run.settings().hunting),
        ..first.settings().clone()
    };
    let workloads = runs.iter().map(|run| kept_file(run, WORKLOAD));
    let workloads = Vec::from_iter(workloads.collect::<Result<IndexSet<_>>>()?);
    let ids = runs.iter().flat_map(|run| run.ids().clone()).collect();
    let merged = RunFolder::begin(results_dir, settings, ids, first.started().into())?;
    files::write(&merged.path().join(TARGET), kept_file(first, TARGET)?)?;
    files::write(&merged.path().join(WORKLOAD), workloads.join("\n---\n"))?;
    Ok(merged)
}

fn absorb(run: &RunFolder, offset: u64, merged: &RunFolder, into: &mut Closing) -> Result<()> {
    let closing = run.closing()?;
    let labelled = |text: &String| format!("{}: {text}", label(run));
    into.elapsed_s = into.elapsed_s.max(closing.elapsed_s);
    into.host_too_busy |= closing.host_too_busy;
    into.inconclusive_reasons.extend(closing.inconclusive_reasons.iter().map(labelled));
    into.notices.extend(closing.notices.iter().map(labelled));
    into.stopped.extend(closing.stopped.iter().map(|number| number.saturating_add(offset)));
    for number in closing.trials {
        let (from, renumbered) = (run.trial_path(number), number.saturating_add(offset));
        ensure!(into.trials.insert(renumbered), "{} is also in another shard", from.display());
        if from.exists() {
            files::copy_tree(&from, &merged.trial_path(renumbered))
                .with_context(|| format!("cannot copy {}", from.display()))?;
        }
    }
    Ok(())
}

fn kept_file(run: &RunFolder, name: &str) -> Result<String> {
    let path = run.path().join(name);
    fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}

fn label(run: &RunFolder) -> String {
    match run.settings().shard {
        Some(shard) => format!("shard {shard}"),
        None => run.path().display().to_string(),
    }
}
