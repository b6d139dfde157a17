//! The regression gate, and how often it is wrong.

use std::fs;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::{Command, Stdio};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::tempdir;
use usurp::report::publish;
use usurp::results::{Baseline, Comparison, Settings, Summary, Tally, Tolerance};
use usurp_checker::{Micros, Verdict};

use crate::story::{Story, read, run, settings};

/// Draws one recovery's length in milliseconds.
type Model = fn(&mut ChaCha8Rng, usize) -> f64;

/// The first of four timeouts of 150 to 300 ms, once more for each split vote.
fn raft(rng: &mut ChaCha8Rng, _: usize) -> f64 {
    let first = (0..4).map(|_| rng.random_range(150.0..300.0)).fold(f64::MAX, f64::min);
    first + if rng.random_bool(0.1) { raft(rng, 0) } else { 0.0 }
}

fn long_tailed(rng: &mut ChaCha8Rng, _: usize) -> f64 {
    let normal = (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
    200.0 * (0.3 * normal).exp()
}

/// The overall median falls in the gap between two kinds of fault.
fn two_humped(rng: &mut ChaCha8Rng, fault: usize) -> f64 {
    raft(rng, fault) * [1.0, 4.0][fault % 2]
}

fn sample(rng: &mut ChaCha8Rng, model: Model, count: usize, factor: f64) -> Summary {
    let mut summary = Tally::default().finish(None, Vec::new());
    for _ in 0..count {
        let fault = rng.random_range(0..4);
        // Hundredths of the true lengths keep the histograms small, and the ratios the same.
        let length = Micros((model(rng, fault) * factor * 10.0) as u64);
        summary.recovery.record(length);
        let row = summary.detail.recovery_by_fault.entry(["a", "b", "c", "d"][fault].into());
        row.or_default().record(length);
    }
    summary
}

fn compare(old: &Summary, new: &Summary) -> Comparison {
    Comparison::of(old, new, Tolerance::default())
}

/// The shares of `nights` comparisons of 160 recoveries that are invalid and inconclusive.
fn simulate(model: Model, factor: f64, nights: u32) -> (f64, f64) {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let night =
        |_| compare(&sample(rng, model, 160, 1.0), &sample(rng, model, 160, factor)).verdict;
    let verdicts = Vec::from_iter((0..nights).map(night));
    let share = |v| verdicts.iter().filter(|&&seen| seen == v).count() as f64 / f64::from(nights);
    let shares = (share(Verdict::Invalid), share(Verdict::Inconclusive));
    println!("{factor} times as slow: (invalid, inconclusive) = {shares:?}");
    shares
}

fn assert_error_rates(model: Model) {
    let (invalid, inconclusive) = simulate(model, 1.0, 500);
    assert!(invalid + inconclusive <= 0.01);
    assert!(simulate(model, 1.5, 200).0 >= 0.95);
}

#[test]
fn error_rates_with_split_votes() {
    assert_error_rates(raft);
}

#[test]
fn error_rates_with_a_long_tail() {
    assert_error_rates(long_tailed);
}

#[test]
fn error_rates_with_two_humps() {
    assert_error_rates(two_humped);
}

#[test]
fn the_tolerance_lets_a_small_slowdown_through() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    let (old, new) = (sample(rng, long_tailed, 900, 1.0), sample(rng, long_tailed, 900, 1.1));
    assert_eq!(compare(&old, &new).verdict, Verdict::Valid);
    assert_eq!(Comparison::of(&old, &new, "2%".parse().unwrap()).verdict, Verdict::Invalid);
    assert!("0.2".parse::<Tolerance>().is_err() && "-5%".parse::<Tolerance>().is_err());
}

#[test]
fn too_few_samples_are_inconclusive() {
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    let old = sample(rng, raft, 500, 1.0);
    for count in [0, 1, 19] {
        assert_eq!(compare(&old, &sample(rng, raft, count, 1.0)).verdict, Verdict::Inconclusive);
    }
}

#[test]
fn a_slower_tail_fails_once_there_are_samples_enough() {
    let rng = &mut ChaCha8Rng::seed_from_u64(4);
    let rare: Model =
        |rng, fault| raft(rng, fault) + if rng.random_bool(0.04) { 2000.0 } else { 0.0 };
    let few = compare(&sample(rng, raft, 160, 1.0), &sample(rng, rare, 160, 1.0));
    assert_eq!(few.verdict, Verdict::Valid);
    let many = compare(&sample(rng, raft, 3000, 1.0), &sample(rng, rare, 3000, 1.0));
    assert!(many.regressions[0].starts_with("p99 of recovery from all faults rose"));
}

#[test]
fn unfinished_recoveries_count_as_at_least_so_long() {
    let rng = &mut ChaCha8Rng::seed_from_u64(5);
    let old = sample(rng, raft, 160, 1.0);
    for (finished, cut_short_at, verdict) in [
        (60, 20_000, Verdict::Invalid),
        (0, 20_000, Verdict::Invalid),
        (60, 100, Verdict::Valid),
        (0, 100, Verdict::Inconclusive),
    ] {
        let mut new = sample(rng, raft, finished, 1.0);
        (0..100).for_each(|jitter| new.recovery.record_unfinished(Micros(cut_short_at + jitter)));
        assert_eq!(compare(&old, &new).verdict, verdict, "{finished}, {cut_short_at}");
    }
}

#[test]
fn a_busy_host_makes_a_modest_slowdown_inconclusive() {
    let rng = &mut ChaCha8Rng::seed_from_u64(6);
    let old = sample(rng, raft, 160, 1.0);
    for (factor, verdict) in
        [(1.0, Verdict::Valid), (1.4, Verdict::Inconclusive), (2.0, Verdict::Invalid)]
    {
        let mut new = sample(rng, raft, 160, factor);
        new.detail.host_too_busy = true;
        assert_eq!(compare(&old, &new).verdict, verdict, "{factor}");
    }
}

fn trial(micros: u64) -> [String; 1] {
    let mut story = Story::new();
    (0..40).for_each(|round| _ = story.round("a", micros + round * 1000));
    [story.end()]
}

#[test]
fn a_committed_summary_is_a_baseline_that_outlives_its_file() {
    let results = tempdir().unwrap();
    let old = run(results.path(), &settings(), &trial(200_000));
    publish(&old).unwrap();
    let committed = results.path().join("baseline.json");
    let as_on_windows = read(&old, "summary.json").replace('\n', "\r\n");
    fs::write(&committed, format!("\u{feff}{as_on_windows}")).unwrap();

    let new = run(results.path(), &Settings { jobs: 9, ..settings() }, &trial(400_000));
    Baseline::read(&committed, Tolerance::default()).unwrap().keep_in(&new).unwrap();
    fs::remove_file(committed).unwrap();
    let summary = publish(&new).unwrap();
    assert_eq!(summary.verdict, Verdict::Invalid);
    assert_eq!(summary.detail.comparison.unwrap().differences, ["jobs: 0 -> 9"]);
    assert!(read(&new, "junit.xml").contains(r#"failures="1""#));
    for name in ["summary.md", "report.html"] {
        assert!(read(&new, name).contains("p50 of recovery from a rose by 91%"), "{name}");
    }
}

#[test]
fn a_missing_baseline_is_a_notice_and_a_damaged_one_an_error() {
    let results = tempdir().unwrap();
    let path = results.path().join("baseline.json");
    let new = run(results.path(), &settings(), &trial(200_000));
    Baseline::read(&path, Tolerance::default()).unwrap().keep_in(&new).unwrap();
    let summary = publish(&new).unwrap();
    assert_eq!(summary.verdict, Verdict::Valid);
    assert!(summary.detail.notices[0].starts_with("no baseline at"));

    fs::write(&path, read(&new, "summary.json").replace("HISTF", "AAAAA")).unwrap();
    let error = Baseline::read(&path, Tolerance::default()).unwrap_err();
    assert!(format!("{error:#}").contains("a histogram is damaged"), "{error:#}");
}

#[test]
fn the_gate_is_not_switched_off_by_a_slip() {
    let results = tempdir().unwrap();
    let baseline = |path: &Path| Baseline::read(path, Tolerance::default());
    let old = run(results.path(), &settings(), &trial(200_000));
    assert!(baseline(old.path()).unwrap_err().to_string().contains("has no summary"));
    assert!(baseline(results.path()).unwrap_err().to_string().contains("a folder of runs"));

    publish(&old).unwrap();
    let new = run(results.path(), &settings(), &trial(400_000));
    baseline(old.path()).unwrap().keep_in(&new).unwrap();
    assert!(baseline(&results.path().join("typo.json")).unwrap().keep_in(&new).is_err());
    assert_eq!(publish(&new).unwrap().verdict, Verdict::Invalid);

    baseline(new.path()).unwrap().keep_in(&old).unwrap();
    let error = Baseline::shared_by(&[old, new]).unwrap_err();
    assert!(error.to_string().contains("different baselines"));
}

#[test]
fn a_baseline_can_come_through_a_pipe() {
    let results = tempdir().unwrap();
    let old = run(results.path(), &settings(), &trial(200_000));
    publish(&old).unwrap();
    let mut cat = Command::new("cat");
    let mut cat = cat.arg(old.path().join("summary.json")).stdout(Stdio::piped()).spawn().unwrap();
    let pipe = format!("/dev/fd/{}", cat.stdout.as_ref().unwrap().as_raw_fd());
    let new = run(results.path(), &settings(), &trial(400_000));
    Baseline::read(Path::new(&pipe), Tolerance::default()).unwrap().keep_in(&new).unwrap();
    cat.wait().unwrap();
    assert_eq!(publish(&new).unwrap().verdict, Verdict::Invalid);
}
