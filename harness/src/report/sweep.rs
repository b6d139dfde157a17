//! A sweep's runs, side by side.

use std::path::Path;

use anyhow::Result;
use minijinja::{Value, context};

use super::tables::{self, Table};
use super::text::{counted, one_line};
use super::{MARKDOWN, REPORT, charts, markdown, page, terminal};
use crate::results::{SUMMARY, SweepSummary, SweptRun, files};

/// Writes the sweep's files in `folder`, and returns what to print.
pub fn publish_sweep(sweep: &SweepSummary, folder: &Path) -> Result<String> {
    let (table, subject, grounds) = (table(sweep), subject(sweep), grounds(sweep));
    let reasons = &sweep.inconclusive_reasons;
    let seconds: f64 = sweep.runs.iter().map(|run| run.summary.elapsed_s).sum();
    let links = sweep.runs.iter().map(|run| (one_line(&run.value), &run.folder));
    let values = context! {
        verdict => sweep.verdict,
        subject,
        grounds,
        extent => format!("{} in {seconds:.1} s", counted(sweep.runs.len() as u64, "run")),
        reasons => Vec::from_iter(reasons.iter().map(|reason| one_line(reason))),
        runs => table,
        links => Vec::from_iter(links),
    };
    let html = page::render("sweep.html", values, context! { sweep => figures(sweep) })?;
    files::write(&folder.join(REPORT), html)?;

    let mut parts = vec![markdown::heading(sweep.verdict, &subject)];
    parts.extend(markdown::list("Inconclusive", reasons).chain(markdown::table(&table)));
    files::write(&folder.join(MARKDOWN), parts.join("\n"))?;
    files::write(&folder.join(SUMMARY), files::json(sweep)?)?;

    Ok(terminal::paragraphs(vec![
        format!("{subject}\n"),
        terminal::table(&table),
        terminal::list("Inconclusive", reasons),
        terminal::verdict(sweep.verdict, &grounds) + &terminal::link(folder),
    ]))
}

fn subject(sweep: &SweepSummary) -> String {
    let first = sweep.runs.first().map(|run| tables::subject(&run.summary));
    one_line(&format!("{}, by {}", first.unwrap_or_default(), sweep.parameter))
}

fn grounds(sweep: &SweepSummary) -> String {
    let alike = sweep.runs.iter().filter(|run| run.summary.verdict == sweep.verdict);
    format!("with {} of the {} values tried", alike.count(), sweep.runs.len())
}

fn table(sweep: &SweepSummary) -> Table {
    let header = [
        &sweep.parameter,
        "Verdict",
        "recoveries",
        "p50 ms",
        "p90 ms",
        "p99 ms",
        "max ms",
        "unfinished",
        "needless",
        "needless/min",
        "terms burned",
    ];
    let row = |run: &SweptRun| {
        let recovery = &run.summary.recovery;
        let verdict = tables::verdict(run.summary.verdict);
        let mut row = vec![run.value.clone(), verdict.into(), recovery.count().to_string()];
        row.extend(tables::percentiles(recovery));
        row.push(recovery.unfinished().to_string());
        row.push(run.summary.detail.needless_elections.to_string());
        row.push(format!("{:.2}", run.needless_elections_per_minute));
        row.push(run.summary.detail.terms_burned.to_string());
        row
    };
    Table::new(&header, 2, sweep.runs.iter().map(row))
}

fn figures(sweep: &SweepSummary) -> Value {
    let point = |run: &SweptRun| {
        Some(context! {
            value => one_line(&run.value),
            p50 => run.summary.recovery.quantile(0.5)?,
            p99 => run.summary.recovery.quantile(0.99)?,
            needless => run.needless_elections_per_minute,
        })
    };
    let recoveries = sweep.runs.iter().map(|run| (&*run.value, &run.summary.recovery));
    context! {
        series => charts::series(recoveries),
        points => Vec::from_iter(sweep.runs.iter().filter_map(point)),
    }
}
