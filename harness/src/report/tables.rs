//! What every report says, as plain text. The terminal, Markdown and HTML only lay it out.

use std::collections::BTreeMap;

use serde::Serialize;
use usurp_checker::{Micros, Name, Verdict};

use super::text::{counted, message, one_line};
use crate::results::comparison::{Estimate, Gate, Outcome};
use crate::results::{CheckResult, Comparison, Durations, Finding, Summary};

#[derive(Serialize)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many columns hold words. Those after them hold figures.
    pub labels: usize,
}

impl Table {
    pub fn new(header: &[&str], labels: usize, rows: impl Iterator<Item = Vec<String>>) -> Self {
        let clean = |row: Vec<String>| row.iter().map(|cell| one_line(cell)).collect();
        Self {
            header: header.iter().map(|cell| one_line(cell)).collect(),
            rows: rows.map(clean).collect(),
            labels,
        }
    }
}

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Valid => "valid",
        Verdict::Inconclusive => "inconclusive",
        Verdict::Invalid => "invalid",
    }
}

/// "raft under partition".
pub fn subject(summary: &Summary) -> String {
    let Some(settings) = &summary.detail.settings else {
        return "one history".into();
    };
    let shard = settings.shard.map(|shard| format!(", shard {shard}"));
    let (target, workload) = (&settings.target, &settings.workload);
    one_line(&format!("{target} under {workload}{}", shard.unwrap_or_default()))
}

/// "8 trials, 160 faults and 161 recoveries in 9.1 s, seed 7".
pub fn extent(summary: &Summary) -> String {
    let seed = summary.seed.map(|seed| format!(", seed {seed}"));
    format!(
        "{}, {} and {} in {:.1} s{}",
        counted(summary.trials, "trial"),
        counted(summary.faults, "fault"),
        counted(summary.recovery.count(), "recovery"),
        summary.elapsed_s,
        seed.unwrap_or_default()
    )
}

/// The reason for the verdict, in one sentence.
pub fn grounds(summary: &Summary) -> String {
    let named = |result| {
        let checks = summary.checks.iter().filter(|(_, c)| c.result == result);
        Vec::from_iter(checks.map(|(check, _)| check.name()))
    };
    match (summary.verdict, summary.violation_count()) {
        (Verdict::Valid, _) => {
            let passed = named(CheckResult::Passed).len() as u64;
            let idle = match named(CheckResult::Unexercised).len() {
                0 => String::new(),
                idle => format!(", and {idle} had nothing to judge"),
            };
            format!("{} passed{idle}", counted(passed, "check"))
        }
        (Verdict::Inconclusive, _) => "no violation was seen, but that is not a pass".into(),
        (Verdict::Invalid, 0) => "recovery is slower than in the baseline".into(),
        (Verdict::Invalid, count) => format!(
            "{} of {} in {}",
            counted(count, "violation"),
            named(CheckResult::Failed).join(", "),
            counted(summary.detail.invalid_trials, "trial"),
        ),
    }
}

/// Up to `most` violations, with every failed check among them if there is room.
pub fn leading_findings(findings: &[Finding], most: usize) -> Vec<&Finding> {
    let mut seen = BTreeMap::new();
    let mut ranked = Vec::from_iter(findings.iter().map(|finding| {
        let rank = seen.entry(finding.violation.check).or_insert(0);
        *rank += 1;
        (*rank, finding)
    }));
    ranked.sort_by_key(|(rank, finding)| (*rank, finding.violation.check));
    ranked.into_iter().take(most).map(|(_, f)| f).collect()
}

pub fn finding_title(finding: &Finding) -> String {
    let Finding { trial, violation, .. } = finding;
    format!("{} in trial {trial} at {}", violation.check, violation.t)
}

pub fn proof(finding: &Finding) -> impl Iterator<Item = String> {
    let lines = finding.violation.lines.iter().zip(&finding.proof);
    lines.map(|(number, text)| format!("line {number}: {text}"))
}

/// The title, the message, and the lines of the history that prove it.
pub fn finding(finding: &Finding) -> String {
    let lines = [finding_title(finding) + ":", message(&finding.violation.message)];
    Vec::from_iter(lines.into_iter().chain(proof(finding))).join("\n    ")
}

pub fn check_result(result: CheckResult) -> &'static str {
    match result {
        CheckResult::Passed => "passed",
        CheckResult::Failed => "FAILED",
        CheckResult::Unexercised => "unexercised",
        CheckResult::NotApplicable => "not applicable",
    }
}

pub fn checks(summary: &Summary) -> Table {
    let row = |name: &str, result: &str, evidence| vec![name.into(), result.into(), evidence];
    let judged = summary.checks.iter();
    let judged = judged.map(|(c, s)| row(c.name(), check_result(s.result), s.evidence.to_string()));
    let skipped = summary.detail.settings.iter().flat_map(|s| &s.skipped_checks);
    let skipped = skipped.map(|check| row(check.name(), "skipped", "-".into()));
    Table::new(&["Check", "Result", "Evidence"], 2, judged.chain(skipped))
}

pub fn recovery(summary: &Summary) -> Table {
    let by_fault = &summary.detail.recovery_by_fault;
    durations("Recovery (ms)", with_total(by_fault, &summary.recovery))
}

pub fn phases(summary: &Summary) -> Table {
    let detail = &summary.detail;
    let rows = [
        ("detection: until a candidate stands", &detail.detection),
        ("election: from then until one leads", &detail.election),
        ("a deposed leader goes on claiming", &detail.stale_claims),
        ("start-up: until the first leader", &detail.startup),
    ];
    durations("Phase (ms)", rows.into_iter())
}

pub fn first_write(summary: &Summary) -> Table {
    let detail = &summary.detail;
    let rows = with_total(&detail.first_write_by_fault, &detail.first_write);
    durations("Fault to first write (ms)", rows)
}

pub fn op_latency(summary: &Summary) -> Table {
    let rows = [("all operations", &summary.detail.op_latency)];
    durations("Operation latency (ms)", rows.into_iter())
}

/// What a hunt met, most often first. Other runs have no such tables.
pub fn coverage(summary: &Summary) -> Vec<Table> {
    let table = |(header, counts): ([&str; 2], &BTreeMap<String, u64>)| {
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let row = |(name, count): (&String, &u64)| vec![name.clone(), count.to_string()];
        Table::new(&header, 1, counts.into_iter().map(row))
    };
    let parts = summary.detail.coverage.iter().flat_map(|coverage| {
        [
            (["Faults covered", "steps"], &coverage.faults),
            (["Election patterns covered", "terms"], &coverage.patterns),
            (["Cluster sizes covered", "trials"], &coverage.sizes),
        ]
    });
    parts.map(table).collect()
}

/// None if there never was a leader.
pub fn stability(summary: &Summary) -> Option<String> {
    summary.detail.startup.quantile(0.0)?;
    Some(format!(
        "{} ({:.2} a minute), {} burned, {} of the host",
        counted(summary.detail.needless_elections, "needless election"),
        summary.needless_elections_per_minute(),
        counted(summary.detail.terms_burned, "term"),
        counted(summary.detail.stalls, "stall"),
    ))
}

pub fn with_total<'a>(
    by_fault: &'a BTreeMap<Name, Durations>,
    all: &'a Durations,
) -> impl Iterator<Item = (&'a str, &'a Durations)> {
    let faults = by_fault.iter().map(|(fault, d)| (fault.as_str(), d));
    faults.chain([("all faults", all)])
}

fn durations<'a>(title: &str, rows: impl Iterator<Item = (&'a str, &'a Durations)>) -> Table {
    let rows: Vec<_> = rows.filter(|(_, d)| !d.is_empty()).collect();
    let mut header = vec![title, "count", "p50", "p90", "p99", "max"];
    let unfinished = rows.iter().any(|(_, d)| d.unfinished() > 0);
    header.extend(unfinished.then_some("unfinished"));
    let cells = |(name, durations): (&str, &Durations)| {
        let mut row = vec![name.into(), durations.count().to_string()];
        row.extend(percentiles(durations));
        row.extend(unfinished.then(|| durations.unfinished().to_string()));
        row
    };
    Table::new(&header, 1, rows.into_iter().map(cells))
}

/// p50, p90, p99 and the maximum, in milliseconds.
pub fn percentiles(durations: &Durations) -> [String; 4] {
    let ms = |length: Micros| format!("{:.1}", length.as_ms());
    [0.5, 0.9, 0.99, 1.0].map(|quantile| durations.quantile(quantile).map_or("-".into(), ms))
}

pub fn gates(comparison: &Comparison) -> Table {
    let interval = format!("{:.2}% interval", comparison.confidence * 100.0);
    let header =
        ["Recovery", "Gate", "Outcome", "samples", "old ms", "new ms", "change", &interval];
    Table::new(&header, 3, comparison.gates.iter().map(gate))
}

fn gate(gate: &Gate) -> Vec<String> {
    let floor = |estimate: Estimate| if estimate.at_least { "≥" } else { "" };
    let ms = |e: Estimate| format!("{}{:.1}", floor(e), e.value);
    let percent = |ratio: f64| match ratio.is_finite() {
        true => format!("{:+.0}%", (ratio - 1.0) * 100.0),
        false => "any".into(),
    };
    let figures = [
        gate.old_ms.map(ms),
        gate.new_ms.map(ms),
        (gate.ratio).map(|r| format!("{}{}", floor(r), percent(r.value))),
        (gate.ratio).map(|r| format!("{} to {}", percent(r.low), percent(r.high))),
    ];
    let outcome = match gate.outcome {
        Outcome::Slower => "SLOWER",
        Outcome::WithinTolerance => "within tolerance",
        Outcome::Faster => "faster",
        Outcome::TooFewSamples => "too few samples",
    };
    let mut row = vec![
        gate.fault.as_deref().unwrap_or("all faults").into(),
        format!("p{}", gate.percentile),
        outcome.into(),
        format!("{} / {}", gate.old_samples, gate.new_samples),
    ];
    row.extend(figures.map(|figure| figure.unwrap_or("-".into())));
    row
}

/// What to read beside [`gates`].
pub fn comparison_notes(comparison: &Comparison) -> Vec<String> {
    let regressions = comparison.regressions.iter();
    let differences = comparison.differences.iter();
    let notes = [format!("The tolerance is {}.", comparison.tolerance)]
        .into_iter()
        .chain(regressions.map(|text| format!("Regression: {text}.")))
        .chain(differences.map(|text| format!("The runs differ in {text}")));
    notes.map(|note| one_line(&note)).collect()
}
