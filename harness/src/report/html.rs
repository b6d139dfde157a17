//! `report.html`

use anyhow::Result;
use minijinja::{Value, context};
use usurp_checker::Micros;

use super::gallery::{Gallery, Shortlist};
use super::text::{message, one_line};
use super::{charts, failure, page, tables};
use crate::results::{Durations, RunFolder, Summary};

const VIOLATIONS_SHOWN: usize = 20;

pub fn render(
    summary: &Summary,
    run: &RunFolder,
    shortlist: &Shortlist,
    asked_for: &[u64],
) -> Result<String> {
    let mut gallery = Gallery::new(run, asked_for)?;
    let mut violations = Vec::new();
    for finding in tables::leading_findings(&summary.violations, VIOLATIONS_SHOWN) {
        violations.push(context! {
            title => tables::finding_title(finding),
            message => message(&finding.violation.message),
            proof => Vec::from_iter(tables::proof(finding)).join("\n"),
            command => failure::command(run, finding.trial),
            link => gallery.add_finding(finding)?,
        });
    }
    gallery.add_shortlist(shortlist)?;

    let messages = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| message(text)));
    let facts = run.settings().conditions().0;
    let comparison = summary.detail.comparison.as_ref();
    let values = context! {
        verdict => summary.verdict,
        subject => tables::subject(summary),
        grounds => tables::grounds(summary),
        extent => tables::extent(summary),
        violations,
        violation_count => summary.violation_count(),
        regressions => messages(comparison.map_or(&[], |c| &c.regressions)),
        reasons => messages(&summary.inconclusive_reasons),
        notices => messages(&summary.detail.notices),
        checks => tables::checks(summary),
        tiles => tiles(summary),
        gates => comparison.map(tables::gates),
        gate_notes => comparison.map(tables::comparison_notes),
        recovery => tables::recovery(summary),
        phases => tables::phases(summary),
        first_write => tables::first_write(summary),
        op_latency => tables::op_latency(summary),
        coverage => tables::coverage(summary),
        started => one_line(run.started()),
        settings => Vec::from_iter(facts.iter().map(|(name, value)| [name, value].map(|t| one_line(t)))),
    };
    let data = context! {
        distributions => distributions(summary, run.settings().recovery_bound),
        timelines => gallery.drawings,
    };
    page::render("run.html", values, data)
}

fn distributions(summary: &Summary, bound: Micros) -> Value {
    let detail = &summary.detail;
    // The total leads, and a lone fault would only repeat it.
    let series = |all, by_fault| {
        let rows = Vec::from_iter(tables::with_total(by_fault, all));
        let (faults, total) = rows.split_at(rows.len() - 1);
        let faults = faults.iter().filter(|_| faults.len() > 1);
        charts::series(total.iter().chain(faults).copied())
    };
    context! {
        recovery => context! {
            series => series(&summary.recovery, &detail.recovery_by_fault),
            bound,
        },
        first_write => context! {
            series => series(&detail.first_write, &detail.first_write_by_fault),
        },
        op_latency => context! {
            series => charts::series([("all operations", &detail.op_latency)]),
        },
    }
}

/// A label, a figure and what it means.
fn tiles(summary: &Summary) -> [(&'static str, String, &'static str); 6] {
    let detail = &summary.detail;
    let at = |durations: &Durations, quantile| {
        let length = durations.quantile(quantile);
        length.map_or("none".into(), |length| length.to_string())
    };
    [
        (
            "median recovery",
            at(&summary.recovery, 0.5),
            "Half of the recoveries that finished took no longer.",
        ),
        (
            "p99 recovery",
            at(&summary.recovery, 0.99),
            "99% of the recoveries that finished took no longer.",
        ),
        (
            "longest stale claim",
            at(&detail.stale_claims, 1.0),
            "How long a deposed leader went on claiming after its successor was seen.",
        ),
        (
            "needless elections/min",
            format!("{:.2}", summary.needless_elections_per_minute()),
            "New leaders elected while the cluster was led and no fault had changed anything.",
        ),
        (
            "terms burned",
            detail.terms_burned.to_string(),
            "Terms that passed without a leader, as after a split vote.",
        ),
        (
            "stalls of the host",
            detail.stalls.to_string(),
            "Times that the host did not run usurp. Recoveries that hold one are unfinished.",
        ),
    ]
}
