//! `summary.md`, for a CI job's summary page.

use usurp_checker::Verdict;

use super::failure;
use super::tables::{self, Table};
use super::text::{counted, message};
use crate::results::{RunFolder, Summary};

const VIOLATIONS_SHOWN: usize = 5;
const REASONS_SHOWN: usize = 10;

pub fn render(summary: &Summary, run: &RunFolder) -> String {
    let mut parts = vec![
        heading(summary.verdict, &tables::subject(summary)),
        format!("**{}.** {}.\n", tables::grounds(summary), tables::extent(summary)),
    ];
    let shown = tables::leading_findings(&summary.violations, VIOLATIONS_SHOWN);
    for finding in &shown {
        let command = failure::command(run, finding.trial);
        let story = tables::finding(finding);
        parts.push(verbatim(&format!("{story}\nTo play it again: {command}")));
    }
    let more = summary.violation_count() - shown.len() as u64;
    parts.extend((more > 0).then(|| format!("And {}.\n", counted(more, "more violation"))));
    parts.extend(list("Inconclusive", &summary.inconclusive_reasons));
    parts.extend(list("Note", &summary.detail.notices));
    if let Some(comparison) = &summary.detail.comparison {
        parts.push("### Against the baseline\n".into());
        let notes = tables::comparison_notes(comparison);
        parts.push(notes.iter().map(|n| format!("- {}\n", escape(n))).collect());
        parts.extend(table(&tables::gates(comparison)));
    }
    let tables = [tables::checks, tables::recovery, tables::first_write, tables::op_latency];
    parts.extend(tables.iter().filter_map(|make| table(&make(summary))));
    parts.extend(tables::coverage(summary).iter().filter_map(table));
    parts.extend(tables::stability(summary).map(|line| line + ".\n"));
    parts.join("\n")
}

pub fn heading(verdict: Verdict, subject: &str) -> String {
    let sign = match verdict {
        Verdict::Valid => "✅",
        Verdict::Inconclusive => "⚠️",
        Verdict::Invalid => "❌",
    };
    let verdict = tables::verdict(verdict);
    format!("## {sign} {verdict}: {}\n", escape(subject))
}

pub fn list(label: &str, items: &[String]) -> impl Iterator<Item = String> {
    let shown = items.iter().take(REASONS_SHOWN);
    let more = items.len().saturating_sub(REASONS_SHOWN);
    shown
        .map(move |item| verbatim(&format!("{label}: {}", message(item))))
        .chain((more > 0).then(|| format!("And {more} more.\n")))
}

pub fn table(table: &Table) -> Option<String> {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let row = |cells: &Vec<String>| line(cells.iter().map(|cell| escape(cell)).collect());
    let align = |column| if column < table.labels { "---" } else { "--:" }.into();
    let rule = line((0..table.header.len()).map(align).collect());
    let rows: String = table.rows.iter().map(row).collect();
    (!rows.is_empty()).then(|| row(&table.header) + &rule + &rows)
}

/// Markdown is not read inside `<pre>`, and without a `<` nothing can close it.
fn verbatim(text: &str) -> String {
    format!("<pre>\n{}\n</pre>\n", entities(text))
}

fn entities(text: &str) -> String {
    let text = text.replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;")
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in entities(text).chars() {
        escaped.extend(r"\`*_[]|~#$@".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}
