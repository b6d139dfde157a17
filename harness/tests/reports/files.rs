//! What each report says.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use hdrhistogram::serialization::Deserializer;
use hdrhistogram::serialization::interval_log::{IntervalLogIterator, LogEntry};
use serde_json::json;
use tempfile::tempdir;
use usurp::report::{publish, publish_drawing, terminal};

use crate::story::{Story, broken, healthy, nasty_run, read, run, settings};

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let found = rest.split_once(part);
        rest = found.unwrap_or_else(|| panic!("no {part:?} in its place in\n{text}")).1;
    }
}

#[test]
fn the_terminal_shows_figures_proof_and_verdict() {
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[healthy(), broken()]);
    let text = terminal::summary(&publish(&run).unwrap(), &run);
    assert_in_order(
        &text,
        &[
            "2 trials, 2 faults and 2 recoveries",
            "█ 2\n",
            "pause-leader       2  200.0  200.0  200.0  200.0",
            "one-leader-per-term  FAILED",
            "one-leader-per-term in trial 2 at 442.0 ms",
            r#"line 16: {"node":"n3","role":"leader""#,
            "Verdict: invalid",
            "trials/002/failure.txt",
        ],
    );
}

#[test]
fn a_failed_trial_explains_itself() {
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[healthy(), broken()]);
    fs::write(run.trial_path(2).join("schedule.yaml"), "").unwrap();
    let noise = "         5 noise\n".repeat(100);
    let log = format!("{noise}    441000 counting votes\n    450000 afterwards\n");
    fs::write(run.trial_path(2).join("n3.log"), log).unwrap();
    publish(&run).unwrap();
    assert!(!run.trial_path(1).join("failure.txt").exists());
    let text = read(&run, "trials/002/failure.txt");
    assert_in_order(
        &text,
        &[
            "usurp --target 'my raft.yaml' --workload ",
            "trials/002/schedule.yaml",
            "FAULT pause-leader",
            ">>",
            "n2 is leader in term 2",
            "counting votes",
            ">>",
            "n3 is leader in term 2",
            "afterwards",
        ],
    );
    assert!(text.matches("noise").count() < 10);
}

#[test]
fn junit_keeps_failures_apart_from_errors() {
    let error = json!({"type": "error", "message": "no port"});
    for (history, counts) in [
        (healthy(), r#"failures="0" errors="0""#),
        (broken(), r#"failures="1" errors="0""#),
        (Story::new().push(error).end(), r#"failures="0" errors="1""#),
    ] {
        let results = tempdir().unwrap();
        let run = run(results.path(), &settings(), &[history]);
        publish(&run).unwrap();
        assert_in_order(&read(&run, "junit.xml"), &["<testsuites", counts, "<testsuite "]);
    }
}

#[test]
fn text_from_nodes_stays_text() {
    let results = tempdir().unwrap();
    let run = nasty_run(results.path());
    let printed = terminal::summary(&publish(&run).unwrap(), &run);
    let marked_up = ["report.html", "junit.xml", "summary.md"].map(|name| read(&run, name));
    for text in &marked_up {
        assert!(text.contains("&lt;img") && !text.contains("<img"), "{text}");
    }
    let plain = [printed, read(&run, "trials/001/failure.txt"), read(&run, "recovery.hlog")];
    for text in marked_up.iter().chain(&plain) {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text}");
    }
}

#[test]
fn the_histogram_files_hold_every_recovery() {
    let mut story = Story::new();
    story.round("a", 100_000).round("b, c", 200_000).round("a", 300_000);
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[story.end()]);
    publish(&run).unwrap();
    let log = read(&run, "recovery.hlog");
    let intervals = IntervalLogIterator::new(log.as_bytes()).filter_map(|entry| {
        let LogEntry::Interval(interval) = entry.unwrap() else {
            return None;
        };
        let bytes = BASE64_STANDARD.decode(interval.encoded_histogram()).unwrap();
        let histogram = Deserializer::new().deserialize::<u64, _>(&mut &bytes[..]).unwrap();
        Some((interval.tag()?.as_str().to_owned(), histogram.len(), histogram.max() / 1000))
    });
    assert_eq!(Vec::from_iter(intervals), [("a".into(), 2, 300), ("b__c".into(), 1, 200)]);
    assert_in_order(
        &read(&run, "recovery.hgrm"),
        &[
            "100.031 0.000000000000          1           1.00\n",
            "300.031 1.000000000000          3\n",
            "Total count    =            3]",
            "SubBuckets     =         2048]",
        ],
    );
}

#[test]
fn the_slowest_trials_are_drawn_and_any_other_on_request() {
    let trial = |number: u64| Story::new().round("a", number * 10_000).end();
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &Vec::from_iter((1..=9).map(trial)));
    let drawn = |asked_for| {
        publish_drawing(&run, asked_for).unwrap();
        let page = read(&run, "report.html");
        Vec::from_iter((1..=9).filter(|n| page.contains(&format!("\"trial\":{n},"))))
    };
    assert_eq!(drawn(&[]), [5, 6, 7, 8, 9]);
    assert_eq!(drawn(&[2]), [2, 5, 6, 7, 8, 9]);
    let error = publish_drawing(&run, &[10]).unwrap_err();
    assert!(error.to_string().ends_with("has no trial 10"));
}

#[test]
fn a_wait_that_a_repair_ended_is_drawn_although_it_is_no_recovery() {
    let n1 = |state| json!({"type": "process", "node": "n1", "state": state});
    let mut story = Story::new();
    story.wait(50_000).push(n1("paused")).wait(3_000_000).push(n1("running"));
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[story.round("a", 200_000).end()]);
    assert_eq!(publish(&run).unwrap().recovery.count(), 1);
    let page = read(&run, "report.html");
    assert!(page.contains(r#"200000,3200000,"unfinished""#));
    assert_eq!(page.matches(r#"000,"unfinished""#).count(), 1);
}

#[test]
fn a_very_long_trial_is_drawn_around_its_violation() {
    let mut story = Story::new();
    for round in 0..2000 {
        story.round("a", 200_000);
        if round == 1000 {
            story.split_brain();
        }
    }
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[story.end()]);
    publish(&run).unwrap();
    let page = read(&run, "report.html");
    assert!(page.contains("href=\"#moment-0-0\"") && page.contains("\"whole\":false"));
    assert!(page.len() < 400_000, "{}", page.len());
}
