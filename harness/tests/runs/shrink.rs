//! `usurp replay` and `usurp shrink`.

use std::fs;

use crate::sandbox::{Sandbox, script};

/// A forgotten term shows at any restart, so no play depends on luck.
const NOISY: &str = "
order: listed
nodes: 4
scenarios:
  - { name: first, steps: [pause: follower, reset: all] }
  - name: second
    steps: [{ isolate: follower, as: other }, heal: other, { kill: leader, as: old }, restart: old]
";

#[test]
fn a_moved_trial_is_replayed_on_its_own_target_or_another_and_shrinks_to_one_step() {
    let target = include_str!("../../targets/raft.yaml");
    let sandbox = Sandbox::new().with("w.yaml", NOISY).with("mine.yaml", target);
    let run = "--workload w.yaml --target mine.yaml --trials 1 --set bug=forget-term";
    let ran = sandbox.run(run).breaks("terms-never-fall");
    fs::rename(&ran.folder, sandbox.path().join("moved")).unwrap();
    fs::remove_file(sandbox.path().join("mine.yaml")).unwrap();

    let replay = |options| sandbox.run(&format!("replay moved/trials/001 --trials 2 {options}"));
    replay("").exits(1).says("fails 2 of 2");
    replay("--target raft").exits(1).says("fails 2 of 2");
    replay("--set bug=none").exits(0).says("fails 0 of 2");

    let shrink = sandbox.run("shrink moved/trials/001 --jobs 12");
    shrink.exits(0).says("Shrunk to 1 step in 1 round on 3 nodes");
    let test = "--workload moved/trials/001/shrunk.yaml --trials 1";
    let ran = sandbox.run(&format!("{test} --set bug=forget-term")).breaks("terms-never-fall");
    assert_eq!(ran.events("step")[0]["text"], "kill: leader");
    sandbox.run(test).exits(0);
}

#[test]
fn nothing_is_written_for_a_trial_that_passed_or_no_longer_fails() {
    let sandbox = Sandbox::new().with("w.yaml", script("kill: leader"));
    let (run, shrink) =
        ("--workload w.yaml --trials 1 --nodes 3", "shrink results/latest/trials/001");
    sandbox.run(run).exits(0);
    sandbox.run(shrink).exits(2).says("nothing to shrink");
    sandbox.run("replay results/latest").exits(2).says("not a trial's folder");

    let ran = sandbox.run(&format!("{run} --set bug=forget-term")).exits(1);
    let fixed = sandbox.run(&format!("{shrink} --set bug=none --jobs 4 --duration 2s"));
    fixed.exits(3).says("often enough");
    assert!(!ran.trial(1).join("shrunk.yaml").exists());
}
