//! The main job, on the reference Raft.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, script};

/// Every basic workload at every size, all at once.
fn correct_raft_is_valid() {
    thread::scope(|scope| {
        for workload in ["partition", "pause", "kill", "mixed"] {
            for nodes in [3, 4, 5, 7] {
                scope.spawn(move || {
                    let sandbox = Sandbox::new();
                    let ran = sandbox.run(&format!("--workload {workload} --nodes {nodes} --trials 1 --rounds 10 --seed {nodes}"));
                    let summary = ran.exits(0).summary();
                    assert_eq!(summary["faults"], 10);
                    assert!(summary["checks"]["bounded-recovery"]["evidence"].as_u64() > Some(0), "{summary}");
                });
            }
        }
    });
}

#[test]
fn correct_raft_is_valid_on_a_quiet_host() {
    correct_raft_is_valid();
}

#[test]
fn correct_raft_is_valid_while_every_core_is_busy() {
    let done = AtomicBool::new(false);
    let outcome = thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let outcome = scope.spawn(correct_raft_is_valid).join();
        done.store(true, Ordering::Relaxed);
        outcome
    });
    outcome.unwrap();
}

/// The lines that a violation cites.
fn proof(ran: &Ran, check: &str) -> Vec<Value> {
    let summary = ran.summary();
    let violation =
        summary["violations"].as_array().unwrap().iter().find(|it| it["check"] == check).unwrap();
    let history = ran.history(violation["trial"].as_u64().unwrap());
    violation["lines"]
        .as_array()
        .unwrap()
        .iter()
        .map(|line| history[line.as_u64().unwrap() as usize - 1].clone())
        .collect()
}

#[test]
fn a_quorum_that_is_too_small_elects_two_leaders_in_a_term() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("--workload mixed --set bug=small-quorum --trials 64 --seed 1 --fail-fast --skip-check stable-leadership --skip-check bounded-recovery");
    let ran = ran.breaks("one-leader-per-term");
    let [first, second] = &proof(&ran, "one-leader-per-term")[..] else {
        panic!("two lines prove it")
    };
    assert_eq!(first["term"], second["term"]);
    let leader =
        |status: &Value| status[if status["role"] == "leader" { "node" } else { "leader" }].clone();
    assert_ne!(leader(first), leader(second));
}

#[test]
fn a_forgotten_term_is_caught_and_checking_the_history_again_agrees() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .run("--workload kill --set bug=forget-term --trials 1 --seed 1")
        .breaks("terms-never-fall");
    assert!(ran.trial(1).join("data/n1").is_dir(), "a failed trial keeps its data");

    let again = sandbox.run("check results/latest/trials/001/history.jsonl --json").exits(1);
    let (live, again): (Value, Value) =
        (ran.summary(), serde_json::from_str(&again.stdout).unwrap());
    for key in ["verdict", "faults", "checks", "violations", "recovery"] {
        assert_eq!(live[key], again[key], "{key}");
    }
}

#[test]
fn a_cluster_slower_than_the_bound_is_invalid() {
    let sandbox = Sandbox::new().with("w.yaml", script("isolate: leader"));
    sandbox
        .run("--workload w.yaml --trials 1 --set election_timeout=1s-1200ms --recovery-bound 300ms")
        .breaks("bounded-recovery");
}

#[test]
fn a_run_leaves_its_files_and_its_schedule_plays_again() {
    let sandbox = Sandbox::new();
    let ran =
        sandbox.run("--workload mixed --nodes 3 --trials 2 --rounds 3 --seed 7 --json").exits(0);
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap(), ran.summary());
    for file in ["recovery.hgrm", "recovery.hlog", "target.yaml", "workload.yaml"] {
        assert!(ran.folder.join(file).is_file(), "{file}");
    }
    let mut files: Vec<_> =
        fs::read_dir(ran.trial(2)).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["history.jsonl", "n1.log", "n2.log", "n3.log", "schedule.yaml"]);

    let faults = |ran: &Ran| {
        ran.events("fault").iter().map(|fault| fault["name"].clone()).collect::<Vec<_>>()
    };
    let replayed =
        sandbox.run("--workload results/latest/trials/001/schedule.yaml --trials 1").exits(0);
    assert_eq!(replayed.events("start")[0]["nodes"], json!(["n1", "n2", "n3"]));
    assert_eq!(faults(&replayed), faults(&ran));
    let same_seed =
        sandbox.run("--workload mixed --nodes 3 --trials 1 --rounds 3 --seed 7").exits(0);
    assert_eq!(faults(&same_seed), faults(&ran));
}

#[test]
fn the_events_of_one_step_share_a_time_and_a_round_ends_repaired() {
    let sandbox = Sandbox::new().with("w.yaml", script("kill: [n1, n2], pause: n3"));
    let ran = sandbox.run("--workload w.yaml --trials 1").exits(0);
    let processes = &ran.events("process")[5..];
    let story: Vec<String> = processes
        .iter()
        .map(|it| format!("{} {}", it["node"], it["state"]).replace('"', ""))
        .collect();
    assert_eq!(
        story,
        ["n1 killed", "n2 killed", "n3 paused", "n3 running", "n1 running", "n2 running"]
    );
    assert_eq!(processes[0]["t"], processes[1]["t"]);
}
