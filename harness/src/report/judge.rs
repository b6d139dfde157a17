//! Judges histories on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use usurp_checker::event::Start;
use usurp_checker::{Judgement, Record, history};

use super::text::one_line;
use crate::results::{HISTORY, RunFolder, Summary, Tally, Trial, files};

const PROOF_LINES: usize = 24;
/// How many trials a thread may judge ahead of the one that is being added up.
const LEAD: usize = 4;

/// The summary of one history, as if it were a run of one trial.
pub fn summarize_history(path: &Path) -> Result<Summary> {
    let (start, trial) = judge(path).with_context(|| path.display().to_string())?;
    let mut tally = Tally::default();
    tally.add(&trial);
    let gaps = tally.gaps();
    let mut summary = tally.finish(start.seed, Vec::new());
    // Another trial of the run may hold the evidence, so this trial's verdict stands.
    summary.detail.notices.extend(gaps);
    Ok(summary)
}

/// A history that cannot be read spoils its own trial, and must not hide the others' violations.
pub fn judge_trial(run: &RunFolder, number: u64) -> Trial {
    match judge(&run.trial_path(number).join(HISTORY)) {
        Ok((_, trial)) => Trial { number, ..trial },
        Err(error) => Trial {
            number,
            judgement: Judgement {
                inconclusive_reasons: vec![format!("cannot read {HISTORY}: {error:#}")],
                ..Judgement::default()
            },
            proof: BTreeMap::new(),
        },
    }
}

fn judge(path: &Path) -> Result<(Start, Trial)> {
    let (start, judgement) = history::judge(BufReader::with_capacity(1 << 16, File::open(path)?))?;
    let trial =
        Trial { number: start.trial.unwrap_or(1), proof: proof(path, &judgement)?, judgement };
    Ok((start, trial))
}

fn proof(path: &Path, judgement: &Judgement) -> io::Result<BTreeMap<u64, String>> {
    let violations = judgement.violations.iter();
    let wanted = violations.flat_map(|violation| violation.lines.iter().take(PROOF_LINES));
    let wanted: BTreeSet<u64> = wanted.copied().collect();
    let mut proof = BTreeMap::new();
    // A pipe cannot be read a second time.
    if let Some(&last) = wanted.last().filter(|_| path.is_file()) {
        for (number, line) in (1..=last).zip(files::lines(path)?) {
            if wanted.contains(&number) {
                let line = line?;
                proof.insert(number, one_line(encoding_rs::UTF_8.decode(&line).0.trim()));
            }
        }
    }
    Ok(proof)
}

/// As much of a trial's history as can be read. [`judge_trial`] reports why the rest cannot.
pub fn records(trial: &Path) -> impl Iterator<Item = (u64, Record)> + use<> {
    let file = File::open(trial.join(HISTORY)).into_iter();
    file.flat_map(|file| history::Records::new(BufReader::new(file)).map_while(Result::ok))
}

/// Runs `work` on every core, and hands its results to `collect` in the order of `numbers`.
pub fn in_parallel<T: Send>(
    numbers: &BTreeSet<u64>,
    work: impl Fn(u64) -> Result<T> + Sync,
    mut collect: impl FnMut(T),
) -> Result<()> {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let work = &work;
    thread::scope(|scope| {
        let start = |first| {
            let (sender, receiver) = mpsc::sync_channel(LEAD);
            let mut share = numbers.iter().skip(first).step_by(threads);
            scope.spawn(move || share.all(|&number| sender.send(work(number)).is_ok()));
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(start).collect();
        for receiver in receivers.iter().cycle().take(numbers.len()) {
            collect(receiver.recv()??);
        }
        Ok(())
    })
}
