//! Where runs land.

use std::collections::BTreeSet;
use std::{fs, thread};

use tempfile::tempdir;
use usurp::report::publish;
use usurp::results::{RunFolder, Settings};

use crate::story::{healthy, read, run, settings};

#[test]
fn runs_that_start_together_get_a_folder_each() {
    let results = tempdir().unwrap();
    let create = || RunFolder::create(results.path(), &settings(), "", "").unwrap();
    let paths: BTreeSet<_> = thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(create));
        threads.map(|thread| thread.join().unwrap().path().to_owned()).into()
    });
    assert_eq!(paths.len(), 8);
    let latest = fs::read_link(results.path().join("latest")).unwrap();
    assert!(latest.is_relative() && paths.contains(&results.path().join(latest)));
    assert_eq!(fs::read_dir(results.path()).unwrap().count(), 9);
}

#[test]
fn names_cannot_leave_the_folder_or_upset_an_artifact_store() {
    let results = tempdir().unwrap();
    let target = format!("../a:b é{}", "x".repeat(500));
    let run = run(results.path(), &Settings { target, ..settings() }, &[]);
    assert_eq!(run.path().parent(), Some(results.path()));
    let name = run.path().file_name().unwrap().to_str().unwrap();
    assert!(name.contains("Z-.._a_b__xxx") && name.ends_with("x-pause"), "{name}");
}

#[test]
fn a_file_called_latest_is_left_alone() {
    let results = tempdir().unwrap();
    fs::write(results.path().join("latest"), "mine").unwrap();
    run(results.path(), &settings(), &[]);
    assert_eq!(fs::read(results.path().join("latest")).unwrap(), b"mine");
}

#[test]
fn a_moved_run_gives_the_same_summary() {
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[healthy()]);
    publish(&run).unwrap();
    let before = read(&run, "summary.json");
    let elsewhere = results.path().join("kept für later");
    fs::rename(run.path(), &elsewhere).unwrap();
    let moved = RunFolder::open(&elsewhere).unwrap();
    publish(&moved).unwrap();
    assert_eq!(moved.settings(), &settings());
    assert_eq!(read(&moved, "summary.json"), before);
}

#[test]
fn a_report_that_cannot_be_written_is_an_error_and_leaves_no_summary() {
    let results = tempdir().unwrap();
    let run = run(results.path(), &settings(), &[healthy()]);
    fs::create_dir(run.path().join("junit.xml")).unwrap();
    let error = publish(&run).unwrap_err().to_string();
    assert!(error.contains("cannot write") && error.contains("junit.xml"), "{error}");
    assert!(!run.path().join("summary.json").exists());
}
