//! `failure.txt`: why a trial is not valid, and how to see it again.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::excerpt::{Entry, Kind, excerpt};
use super::tables;
use super::text::{counted, message, one_line};
use crate::results::{RunFolder, SCHEDULE, Trial, WORKLOAD, files};

const VIOLATIONS_TOLD: usize = 3;

pub fn path(run: &RunFolder, trial: u64) -> PathBuf {
    run.trial_path(trial).join("failure.txt")
}

pub fn write(run: &RunFolder, trial: &Trial) -> Result<()> {
    let (folder, judgement) = (run.trial_path(trial.number), &trial.judgement);
    let mut text = format!(
        "Trial {} is {}.\n\n\
         To play the same faults again (the processes' timing will differ):\n    {}\n\
         Given this folder, `usurp replay` says how often they fail, and `usurp shrink` which of them matter.\n",
        trial.number,
        tables::verdict(judgement.verdict()),
        command(run, trial.number),
    );
    let label = if judgement.violations.is_empty() { "Inconclusive" } else { "Note" };
    for reason in &judgement.inconclusive_reasons {
        text += &format!("\n{label}: {}\n", message(reason));
    }
    let findings = Vec::from_iter(judgement.violations.iter().map(|v| trial.finding(v)));
    for finding in tables::leading_findings(&findings, VIOLATIONS_TOLD) {
        let violation = &finding.violation;
        text += &format!("\nViolation of {}\n", tables::finding(finding));
        text += "\nThe history and the logs around it, with the proof marked >>:\n";
        text += &lines(&excerpt(&folder, violation.t, &violation.lines)?);
    }
    if findings.is_empty() {
        text += "\nThe end of the history and of the logs:\n";
        text += &lines(&excerpt(&folder, judgement.length, &[])?);
    } else if findings.len() > VIOLATIONS_TOLD {
        let more = counted((findings.len() - VIOLATIONS_TOLD) as u64, "more violation");
        text += &format!("\nThis trial has {more}; `usurp check --json` lists them.\n");
    }
    files::write(&path(run, trial.number), text)
}

/// The shell command that plays a trial's schedule on the same cluster.
pub fn command(run: &RunFolder, trial: u64) -> String {
    let schedule = run.trial_path(trial).join(SCHEDULE);
    // A cluster that never came up played no round.
    let workload = if schedule.exists() { schedule } else { run.path().join(WORKLOAD) };
    command_line(&run.settings().arguments, &workload)
}

/// The shell command that plays a workload file on the cluster that `arguments` make.
pub fn command_line(arguments: &[String], workload: &Path) -> String {
    let workload = workload.to_string_lossy();
    let arguments = arguments.iter().map(String::as_str);
    let words = ["usurp"].into_iter().chain(arguments);
    let words = words.chain(["--workload", &workload]).map(one_line);
    // Quoting fails only on a NUL, and `one_line` leaves none.
    let quote = |word: String| shlex::try_quote(&word).unwrap_or_default().into_owned();
    Vec::from_iter(words.map(quote)).join(" ")
}

fn lines(entries: &[Entry]) -> String {
    let width = entries.iter().map(|e| e.source.len()).max().unwrap_or(0);
    let line = |entry: &Entry| {
        let gap = if entry.after_gap { "   ...\n" } else { "" };
        let mark = if entry.kind == Kind::Proof { ">>" } else { "" };
        let bar = if entry.kind == Kind::Log { "  | " } else { "" };
        let (ms, source, text) = (entry.t.as_ms(), &entry.source, &entry.text);
        format!("{gap}{mark:2} {ms:10.3} ms  {source:width$}  {bar}{text}\n")
    };
    entries.iter().map(line).collect()
}
