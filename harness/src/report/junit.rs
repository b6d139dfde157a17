//! `junit.xml`. A violation or a regression is a failure; being unable to tell is an error.
//!
//! The test cases are the checks, not the trials, so that their names are the same every night.

use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use usurp_checker::{Check, Verdict};

use super::text::{message, one_line};
use super::{failure, tables};
use crate::results::{CheckResult, CheckSummary, Comparison, RunFolder, Summary};

const VIOLATIONS_TOLD: usize = 10;

pub fn render(summary: &Summary, run: &RunFolder) -> Result<String> {
    let mut cases = Vec::new();
    for (&check, counts) in &summary.checks {
        cases.push((check.name(), check_status(check, counts, summary, run)));
    }
    for check in &run.settings().skipped_checks {
        cases.push((check.name(), skipped("left out with --skip-check")));
    }
    if let Some(comparison) = &summary.detail.comparison {
        cases.push(("no-regression", regression_status(comparison)));
    }
    let reasons = &summary.inconclusive_reasons;
    cases.push(("conclusive", told(NonSuccessKind::Error, reasons)));

    let settings = run.settings();
    let class = one_line(&format!("{}.{}", settings.target, settings.workload));
    let mut suite = TestSuite::new(tables::subject(summary));
    for (name, status) in cases {
        let mut case = TestCase::new(name, status);
        case.set_classname(&class);
        suite.add_test_case(case);
    }
    let elapsed = Duration::try_from_secs_f64(summary.elapsed_s)?;
    suite.set_time(elapsed);
    let mut report = Report::new("usurp");
    report.set_time(elapsed).add_test_suite(suite);
    Ok(report.to_string()?)
}

fn check_status(
    check: Check,
    counts: &CheckSummary,
    summary: &Summary,
    run: &RunFolder,
) -> TestCaseStatus {
    match counts.result {
        CheckResult::Passed => TestCaseStatus::success(),
        CheckResult::Failed => {
            let findings = summary.violations.iter();
            let findings = findings.filter(|finding| finding.violation.check == check);
            let findings = Vec::from_iter(findings.take(VIOLATIONS_TOLD));
            let stories = findings.iter().map(|finding| {
                let command = failure::command(run, finding.trial);
                format!("{}\nTo play it again: {command}\n", tables::finding(finding))
            });
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_type(check.name());
            status.set_description(Vec::from_iter(stories).join("\n"));
            if let Some(first) = findings.first() {
                status.set_message(one_line(&first.violation.message));
            }
            status
        }
        other => skipped(tables::check_result(other)),
    }
}

fn regression_status(comparison: &Comparison) -> TestCaseStatus {
    match comparison.verdict {
        Verdict::Inconclusive => skipped("inconclusive"),
        _ => told(NonSuccessKind::Failure, &comparison.regressions),
    }
}

/// A success if there is nothing to tell.
fn told(kind: NonSuccessKind, troubles: &[String]) -> TestCaseStatus {
    let Some(first) = troubles.first() else {
        return TestCaseStatus::success();
    };
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(one_line(first.lines().next().unwrap_or_default()));
    status.set_description(Vec::from_iter(troubles.iter().map(|t| message(t))).join("\n"));
    status
}

fn skipped(why: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(why);
    status
}
