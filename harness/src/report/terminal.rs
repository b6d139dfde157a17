//! Reports as plain text.

use std::path::Path;

use usurp_checker::Verdict;

use super::bins::{Bins, COARSE};
use super::tables::{self, Table};
use super::text::{counted, message, one_line};
use super::{REPORT, failure};
use crate::results::{Comparison, Durations, Finding, RunFolder, Summary};

const VIOLATIONS_SHOWN: usize = 5;
const REASONS_SHOWN: usize = 5;

const LONGEST_BAR: u64 = 40;

/// What a run prints when it is over. The verdict comes last, where the eye lands.
pub fn summary(summary: &Summary, run: &RunFolder) -> String {
    let mut files = link(run.path());
    if let Some(finding) = summary.violations.first() {
        let failure = failure::path(run, finding.trial);
        files += &format!("First failure: {}\n", failure.display());
    }
    history(summary) + &files
}

/// The same for a history that belongs to no run's folder.
pub fn history(summary: &Summary) -> String {
    let detail = &summary.detail;
    let mut parts = vec![
        format!("{}: {}\n", tables::subject(summary), tables::extent(summary)),
        histogram("Time without a leader", &summary.recovery),
        table(&tables::recovery(summary)),
        histogram("Time from a fault to the first write", &detail.first_write),
        table(&tables::first_write(summary)),
        histogram("Operation latency", &detail.op_latency),
        table(&tables::op_latency(summary)),
        paragraphs(tables::coverage(summary).iter().map(table).collect()),
        table(&tables::checks(summary)),
    ];
    parts.extend(tables::stability(summary).map(|line| line + "\n"));
    parts.extend(detail.comparison.as_ref().map(gates));
    parts.extend(violations(summary));
    parts.push(list("Inconclusive", &summary.inconclusive_reasons));
    parts.push(list("Note", &detail.notices));
    parts.push(verdict(summary.verdict, &tables::grounds(summary)));
    paragraphs(parts)
}

/// A run among many, such as a sweep's.
pub fn brief(name: &str, summary: &Summary, run: &RunFolder) -> String {
    let (verdict, grounds) = (tables::verdict(summary.verdict), tables::grounds(summary));
    let reasons = list("Inconclusive", &summary.inconclusive_reasons);
    let notices = list("Note", &summary.detail.notices);
    format!("{}: {verdict} ({grounds})\n{reasons}{notices}{}\n", one_line(name), link(run.path()))
}

pub fn comparison(comparison: &Comparison) -> String {
    let grounds = match comparison.verdict {
        Verdict::Valid => "no regression",
        Verdict::Inconclusive => "cannot tell whether recovery got slower",
        Verdict::Invalid => "recovery got slower",
    };
    paragraphs(vec![
        gates(comparison),
        list("Inconclusive", &comparison.inconclusive_reasons),
        verdict(comparison.verdict, grounds),
    ])
}

pub(super) fn link(folder: &Path) -> String {
    format!("Report: {}\n", folder.join(REPORT).display())
}

pub(super) fn paragraphs(mut parts: Vec<String>) -> String {
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

pub(super) fn verdict(verdict: Verdict, grounds: &str) -> String {
    format!("Verdict: {} ({grounds})\n", tables::verdict(verdict))
}

fn gates(comparison: &Comparison) -> String {
    table(&tables::gates(comparison)) + &tables::comparison_notes(comparison).join("\n") + "\n"
}

fn violations(summary: &Summary) -> Vec<String> {
    let shown = tables::leading_findings(&summary.violations, VIOLATIONS_SHOWN);
    let tell = |finding: &&Finding| format!("Violation of {}\n", tables::finding(finding));
    let mut parts = Vec::from_iter(shown.iter().map(tell));
    let more = summary.violation_count() - shown.len() as u64;
    parts.extend((more > 0).then(|| format!("... and {}\n", counted(more, "more violation"))));
    parts
}

pub(super) fn list(label: &str, items: &[String]) -> String {
    let shown = items.iter().take(REASONS_SHOWN);
    let shown: String = shown.map(|i| format!("{label}: {}\n", message(i))).collect();
    match items.len().saturating_sub(REASONS_SHOWN) {
        0 => shown,
        more => format!("{shown}... and {more} more\n"),
    }
}

pub(super) fn table(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let rows = || [&table.header].into_iter().chain(&table.rows);
    let width = |column: usize| rows().map(|row| row[column].chars().count()).max();
    let widths = Vec::from_iter((0..table.header.len()).filter_map(width));
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match column < table.labels {
        true => format!("{cell:<width$}"),
        false => format!("{cell:>width$}"),
    };
    let cells = |row: &Vec<String>| Vec::from_iter(row.iter().zip(&widths).enumerate().map(pad));
    rows().map(|row| cells(row).join("  ") + "\n").collect()
}

fn histogram(title: &str, durations: &Durations) -> String {
    let Some(bins) = Bins::of(durations, &COARSE) else {
        return String::new();
    };
    let edge = |bar: usize| bins.edges[bar].as_ms();
    let bars = bins.counts.iter().enumerate();
    let bars = bars.map(|(bar, &count)| (format!("{} - {} ms", edge(bar), edge(bar + 1)), count));
    let mut bars: Vec<_> = bars.collect();
    bars.extend((bins.beyond > 0).then(|| ("longer".into(), bins.beyond)));
    let tallest = bars.iter().map(|bar| bar.1).max().unwrap_or(1);
    let margin = bars.iter().map(|bar| bar.0.len()).max().unwrap_or(0) + 2;
    let rows = bars.iter().map(|(label, count)| {
        let bar = "█".repeat((count * LONGEST_BAR).div_ceil(tallest) as usize);
        format!("{label:>margin$} │{bar} {count}\n")
    });
    format!("{title}\n{}", rows.collect::<String>())
}
