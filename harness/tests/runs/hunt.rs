//! The hunt, and the triggers that it aims with.

use std::collections::BTreeSet;
use std::fs;

use crate::sandbox::{Sandbox, script};

#[test]
fn a_hunt_of_correct_raft_finds_nothing_and_says_what_it_covered() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("--workload hunt --trials 8 --rounds 3 --seed 1").exits(0);
    let ran = ran.says("Election patterns covered");
    let coverage = &ran.summary()["coverage"];
    assert!(coverage["faults"]["kill"].as_u64() > Some(0), "{coverage}");
    assert!(coverage["patterns"]["won unopposed"].as_u64() > Some(0));
    let size = |trial| ran.history(trial)[0]["nodes"].as_array().unwrap().len().to_string();
    let sizes = BTreeSet::from_iter((1..=8).map(size));
    assert!(sizes.len() > 1 && sizes.iter().eq(coverage["sizes"].as_object().unwrap().keys()));

    fs::remove_file(ran.folder.join("report.html")).unwrap();
    let again = sandbox.run("report results/latest").exits(0);
    assert_eq!(again.summary()["coverage"], *coverage);
    let page = fs::read_to_string(ran.folder.join("report.html")).unwrap();
    assert!(page.contains("Faults covered"));
}

#[test]
fn nodes_settles_the_size_of_a_hunt() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("--workload hunt --nodes 4 --trials 4 --rounds 1 --seed 1");
    assert_eq!(ran.exits(0).summary()["coverage"]["sizes"].to_string(), r#"{"4":4}"#);
}

#[test]
fn a_hunt_finds_a_bug_that_needs_a_late_message() {
    let options = "--set bug=stale-votes --set pre_vote=false --skip-check stable-leadership --skip-check bounded-recovery";
    let command =
        format!("--workload hunt {options} --nodes 3 --jobs 16 --duration 5m --fail-fast --seed 1");
    Sandbox::new().run(&command).breaks("one-leader-per-term");
}

#[test]
fn each_trigger_names_a_node_that_did_that() {
    let steps = "{isolate: leader, as: old}, {await: candidate, as: a}, {await: vote, as: b}, \
                 {await: new-leader, as: c}, {await: step-down, of: old, as: d}, \
                 reset: a, reset: b, reset: voted-for, reset: c, reset: d";
    let sandbox = Sandbox::new().with("w.yaml", script(steps));
    let ran = sandbox.run("--workload w.yaml --trials 1 --recovery-bound 10s");
    let history = ran.exits(0).history(1);
    let round = &history[history.iter().position(|it| it["type"] == "fault").unwrap()..];
    let named = |name: &str| {
        let step = round.iter().find(|it| it["text"] == format!("reset: {name}"));
        &step.unwrap()["nodes"][0]
    };
    let first = |role: &str| &round.iter().find(|it| it["role"] == role).unwrap()["node"];
    let vote = round.iter().find(|it| it["type"] == "vote" && it["for"] != it["node"]).unwrap();
    assert_eq!(named("a"), first("candidate"));
    assert_eq!([named("b"), named("voted-for")], [&vote["node"], &vote["for"]]);
    assert_eq!(named("c"), first("leader"));
    let isolation = round.iter().find(|it| it["type"] == "step").unwrap();
    assert_eq!(named("d"), &isolation["nodes"][0]);
}

#[test]
fn a_scenario_has_steps_or_a_tactic_and_sizes_are_checked() {
    for (workload, complaint) in [
        ("scenarios: [{name: x, tactic: storm, steps: [kill: all]}]", "or else a `tactic`"),
        ("scenarios: [{name: x, tactic: ambsh}]", "did you mean `ambush`"),
        ("{sizes: [3, 0], include: [hunt]}", "from 1 to 31 nodes"),
    ] {
        let sandbox = Sandbox::new().with("w.yaml", workload);
        sandbox.run("--workload w.yaml").exits(2).says(complaint);
    }
}
