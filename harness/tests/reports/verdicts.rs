//! What a run concludes from its trials.

use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;
use usurp::report::{publish, summarize_history};
use usurp::results::{Ending, Summary};
use usurp_checker::Verdict;

use crate::story::{Story, broken, healthy, read, run, settings, unclosed_run};

fn summary(histories: &[String]) -> Summary {
    let results = tempdir().unwrap();
    publish(&run(results.path(), &settings(), histories)).unwrap()
}

#[track_caller]
fn assert_inconclusive(summary: &Summary, reason: &str) {
    assert_eq!(summary.verdict, Verdict::Inconclusive);
    let reasons = &summary.inconclusive_reasons;
    assert!(reasons.len() == 1 && reasons[0].contains(reason), "{reasons:?}");
}

#[test]
fn the_summary_adds_the_trials_up() {
    let trial = |trial: u64| {
        let mut story = Story::new();
        for round in 1..=10 {
            story.round(["a", "b"][round % 2], (trial * 10 + round as u64) * 10_000);
        }
        story.end()
    };
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &Vec::from_iter((0..10).map(trial)));
    publish(&run).unwrap();
    let json: Value = serde_json::from_str(&read(&run, "summary.json")).unwrap();
    for (pointer, expected) in [
        ("/format", json!(1)),
        ("/verdict", json!("valid")),
        ("/seed", json!(7)),
        ("/trials", json!(10)),
        ("/faults", json!(100)),
        ("/elapsed_s", json!(3.0)),
        ("/checks/one-leader-per-term/result", json!("passed")),
        ("/violations", json!([])),
        ("/inconclusive_reasons", json!([])),
        ("/recovery/count", json!(100)),
        ("/recovery/unfinished", json!(0)),
        ("/recovery/max_ms", json!(1000.0)),
        ("/recovery_by_fault/a/count", json!(50)),
        ("/detection/max_ms", json!(900.0)),
        ("/election/max_ms", json!(100.0)),
    ] {
        assert_eq!(json.pointer(pointer), Some(&expected), "{pointer}");
    }
    for (key, ms) in [("p50_ms", 500.0), ("p90_ms", 900.0), ("p99_ms", 990.0)] {
        assert!((json["recovery"][key].as_f64().unwrap() / ms - 1.0).abs() < 0.001, "{key}");
    }
}

#[test]
fn a_violation_outranks_an_unreadable_history() {
    let summary = summary(&[healthy(), "nonsense\n".into(), broken()]);
    assert_eq!(summary.verdict, Verdict::Invalid);
    assert_eq!(summary.violations[0].trial, 3);
    assert!(
        summary.inconclusive_reasons[0].starts_with("trial 2: cannot read history.jsonl: line 1")
    );
}

#[test]
fn a_run_without_trials_is_inconclusive() {
    assert_inconclusive(&summary(&[]), "no trial ran");
}

#[test]
fn a_killed_run_is_inconclusive_although_its_trials_passed() {
    let results = tempdir().unwrap();
    let run = unclosed_run(results.path(), &settings(), &[healthy()]);
    assert_inconclusive(&publish(&run).unwrap(), "killed");
}

#[test]
fn an_interrupted_run_is_inconclusive() {
    let results = tempdir().unwrap();
    let run = unclosed_run(results.path(), &settings(), &[healthy()]);
    let ending = Ending {
        started_trials: 1,
        inconclusive_reasons: vec!["interrupted".into()],
        ..Ending::default()
    };
    run.close(&ending).unwrap();
    assert_inconclusive(&publish(&run).unwrap(), "interrupted");
}

#[test]
fn a_lost_trial_is_inconclusive() {
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[healthy(), broken()]);
    fs::remove_dir_all(run.trial_path(2)).unwrap();
    assert_inconclusive(&publish(&run).unwrap(), "trial 2: cannot read");
}

#[test]
fn identical_reasons_are_told_once() {
    let error = json!({"type": "error", "message": "no port"});
    let summary = summary(&vec![Story::new().push(error).end(); 10]);
    assert_inconclusive(&summary, "trials 1, 2, 3, 4, 5, 6, 7, 8 and 2 more: no port");
}

#[test]
fn a_check_that_was_asked_for_needs_evidence_from_some_trial() {
    let story = || Story::with_checks(&["one-vote-per-term"]);
    let vote = json!({"type": "vote", "node": "n2", "term": 1, "for": "n1"});
    let (silent, voting) = (story().end(), story().push(vote).end());
    assert_eq!(summary(&[silent.clone(), voting]).verdict, Verdict::Valid);
    assert_inconclusive(&summary(&[silent]), "one-vote-per-term was asked for");
}

#[test]
fn it_needs_evidence_in_every_group() {
    let mut story = Story::with_checks(&["exclusive-leadership"]);
    story.round("a", 200_000).wait(10_000);
    story.push(
        json!({"type": "status", "node": "n1", "term": 2, "role": "follower", "since": 420_000}),
    );
    assert_eq!(summary(&[story.clone().end()]).verdict, Verdict::Valid);
    story.push(json!({"type": "status", "node": "n1", "term": 1, "role": "leader", "group": "g"}));
    assert_inconclusive(&summary(&[story.end()]), "exclusive-leadership in group g");
}

#[test]
fn a_check_that_cannot_apply_says_so() {
    let history = healthy().replacen('{', r#"{"terms":"none","#, 1);
    let json = serde_json::to_value(summary(&[history])).unwrap();
    assert_eq!(json["checks"]["one-leader-per-term"]["result"], "not-applicable");
    assert_eq!(json["verdict"], "valid");
}

#[test]
fn a_history_alone_is_judged_as_in_its_run() {
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[broken()]);
    let live = serde_json::to_value(publish(&run).unwrap()).unwrap();
    let alone = summarize_history(&run.trial_path(1).join("history.jsonl")).unwrap();
    let alone = serde_json::to_value(alone).unwrap();
    for key in ["verdict", "trials", "faults", "checks", "violations", "recovery"] {
        assert_eq!(live[key], alone[key], "{key}");
    }
    assert_eq!(alone["violations"][0]["nodes"], json!(["n2", "n3"]));
}
