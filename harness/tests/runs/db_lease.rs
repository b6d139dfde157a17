//! Database leasing, against a real PostgreSQL.

use std::thread;

use crate::lease::{every_scenario_is_valid, fixture, last_leader, stretches};
use crate::sandbox::{Sandbox, script};

#[test]
#[ignore = "needs PostgreSQL"]
fn database_leasing_is_valid() {
    thread::scope(|scope| {
        for (workload, nodes) in [("store", 3), ("mixed", 2), ("mixed", 5)] {
            scope.spawn(move || every_scenario_is_valid("db-lease", workload, nodes));
        }
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_nodes_go_on_when_the_masters_machine_dies() {
    let sandbox = fixture("lose-master");
    let run = "--target db-lease --workload workload.yaml --trials 1";
    let ran = sandbox.run(&format!("{run} --skip-check exclusive-leadership")).exits(0);
    for group in [None, Some("singleton")] {
        let stretches = stretches(&ran, group);
        let [old, new] = [0, 1].map(|stretch| last_leader(&stretches[stretch]).unwrap());
        assert!(new.node != old.node && new.term > old.term, "{old:?}, then {new:?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tokens_keep_rising_when_the_database_is_killed() {
    let steps = "{pause: leader}, {await: recovery}, {kill: services}, {kill: leader}, \
                 {restart: services}, {await: recovery}, {resume: all}, {hold: 200ms}";
    let sandbox = Sandbox::new().with("script.yaml", script(steps));
    let ran = sandbox.run("--target db-lease --workload script.yaml --trials 1");
    let stretches = stretches(&ran.exits(0), None);
    let terms = [0, 1, 4].map(|stretch| last_leader(&stretches[stretch]).unwrap().term);
    assert!(terms.is_sorted_by(|earlier, later| earlier < later), "{terms:?}");
}
