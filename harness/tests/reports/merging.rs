//! Shards and runs joined into one.

use std::path::Path;

use serde_json::Value;
use tempfile::tempdir;
use usurp::report::publish;
use usurp::results::{RunFolder, Settings, Shard, merge};
use usurp_checker::Verdict;

use crate::story::{Story, broken, healthy, read, run, settings, unclosed_run};

fn planned(shard: Option<Shard>) -> Settings {
    Settings { shard, trials: Some(8), ..settings() }
}

/// The whole of a run of eight trials, or one of its shards. Trial 5 fails if `failing`.
fn part(results: &Path, shard: Option<&str>, failing: bool) -> RunFolder {
    let settings = planned(shard.map(|shard| shard.parse().unwrap()));
    let trial = |number| match number {
        5 if failing => broken(),
        _ => Story::new().round("a", number * 37_000).round("b", 900_000 / number).end(),
    };
    run(results, &settings, &Vec::from_iter(settings.planned_trials().map(trial)))
}

#[test]
fn merged_shards_give_the_summary_of_one_whole_run() {
    let results = tempdir().unwrap();
    let shards = ["3/3", "1/3", "2/3"].map(|shard| part(results.path(), Some(shard), true));
    let merged = merge(results.path(), &shards).unwrap();
    let [merged, whole] = [merged, part(results.path(), None, true)].map(|run| {
        publish(&run).unwrap();
        serde_json::from_str::<Value>(&read(&run, "summary.json")).unwrap()
    });
    assert_eq!(merged["violations"][0]["trial"], 5);
    assert_eq!(merged, whole);
}

#[test]
fn a_missing_shard_is_named() {
    let results = tempdir().unwrap();
    let shards = ["1/3", "3/3"].map(|shard| part(results.path(), Some(shard), false));
    let summary = publish(&merge(results.path(), &shards).unwrap()).unwrap();
    assert_eq!(summary.verdict, Verdict::Inconclusive);
    assert_eq!(summary.inconclusive_reasons, ["shard 2/3 of pause with seed 7 is missing"]);
}

#[test]
fn a_merge_that_lacked_a_shard_is_not_merged_again() {
    let results = tempdir().unwrap();
    let [early, late] = ["1/2", "2/2"].map(|shard| part(results.path(), Some(shard), false));
    let partial = merge(results.path(), &[early]).unwrap();
    let error = merge(results.path(), &[partial, late]).unwrap_err();
    assert!(error.to_string().contains("merge the shards themselves"));
}

#[test]
fn a_shard_of_another_seed_does_not_fill_the_gap() {
    let results = tempdir().unwrap();
    let stranger = Settings { seed: 8, ..planned("2/2".parse().ok()) };
    let shards =
        [part(results.path(), Some("1/2"), false), run(results.path(), &stranger, &[healthy()])];
    let summary = publish(&merge(results.path(), &shards).unwrap()).unwrap();
    assert_eq!(summary.inconclusive_reasons.len(), 2);
}

#[test]
fn a_killed_shard_makes_the_whole_inconclusive() {
    let results = tempdir().unwrap();
    let killed = unclosed_run(results.path(), &planned("2/2".parse().ok()), &[healthy()]);
    let shards = [part(results.path(), Some("1/2"), false), killed];
    let summary = publish(&merge(results.path(), &shards).unwrap()).unwrap();
    assert_eq!(summary.verdict, Verdict::Inconclusive);
    assert!(summary.inconclusive_reasons[0].starts_with("shard 2/2: the run has no ending"));
}

#[test]
fn the_same_shard_counts_once_and_a_second_attempt_is_refused() {
    let results = tempdir().unwrap();
    let [first, second] = ["1/2", "2/2"].map(|shard| part(results.path(), Some(shard), false));
    let latest = RunFolder::open(&results.path().join("latest")).unwrap();
    let mut shards = vec![first, second, latest];
    let summary = publish(&merge(results.path(), &shards).unwrap()).unwrap();
    assert_eq!((summary.verdict, summary.trials), (Verdict::Valid, 8));
    assert_eq!(summary.detail.notices, ["shard 2/2 was given twice and counts once"]);

    shards.push(part(results.path(), Some("1/2"), true));
    let error = merge(results.path(), &shards).unwrap_err().to_string();
    assert!(error.starts_with("shard 1/2 was given twice"), "{error}");
}

#[test]
fn whole_runs_are_numbered_one_after_another() {
    let results = tempdir().unwrap();
    let mut runs = vec![part(results.path(), None, false), part(results.path(), None, true)];
    let merged = merge(results.path(), &runs).unwrap();
    let summary = publish(&merged).unwrap();
    assert_eq!((summary.trials, summary.violations[0].trial), (16, 13));
    assert!(merged.trial_path(13).join("failure.txt").exists());

    runs.push(merged);
    let error = merge(results.path(), &runs).unwrap_err().to_string();
    assert!(error.contains("some of the same trials"), "{error}");
}

#[test]
fn runs_of_different_clusters_are_refused() {
    let results = tempdir().unwrap();
    let runs = [3, 5].map(|nodes| run(results.path(), &Settings { nodes, ..settings() }, &[]));
    let error = merge(results.path(), &runs).unwrap_err().to_string();
    assert!(error.contains("nodes: 3 -> 5"), "{error}");
}
