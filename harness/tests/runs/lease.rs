//! Consensus leasing, rule by rule.

use std::thread;

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox, script};

const TARGET: &str = include_str!("../../targets/lease.yaml");

/// Makes `n1` the oldest server, and waits until it has taken over from any that was quicker.
const N1_IS_OLDEST: &str = "--set start_times=n1=1";
const N1_LEADS: &str = "{await: new-leader, of: n1, within: 1s}, {await: recovery}";

/// A status in the first trial's history.
#[derive(Debug)]
pub struct Status {
    pub node: String,
    pub role: String,
    pub term: Option<u64>,
}

/// The statuses of one election, for each stretch between the workload's steps. The first
/// stretch is start-up.
pub fn stretches(ran: &Ran, group: Option<&str>) -> Vec<Vec<Status>> {
    let status = |event: &Value| Status {
        node: event["node"].as_str().unwrap().to_owned(),
        role: event["role"].as_str().unwrap().to_owned(),
        term: event["term"].as_u64(),
    };
    let wanted = |event: &&Value| event["type"] == "status" && event["group"].as_str() == group;
    let history = ran.history(1);
    let stretches = history.split(|event| event["type"] == "step");
    stretches.map(|events| events.iter().filter(wanted).map(status).collect()).collect()
}

pub fn last_leader(statuses: &[Status]) -> Option<&Status> {
    statuses.iter().rfind(|status| status.role == "leader")
}

/// Whether `node` failed and then started afresh.
fn was_restarted(statuses: &[Status], node: &str) -> bool {
    let roles = statuses.iter().filter(|s| s.node == node).map(|s| &s.role);
    let mut since_failing = roles.skip_while(|role| *role != "failed");
    since_failing.any(|role| role == "starting")
}

pub fn fixture(name: &str) -> Sandbox {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/lease");
    let workload = std::fs::read(format!("{folder}/{name}.yaml")).unwrap();
    Sandbox::new().with("workload.yaml", workload)
}

/// Plays `steps` once on `target`. The sandbox holds the results.
fn play(target: &str, arguments: &str, steps: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new().with("usurp.yaml", target).with("script.yaml", script(steps));
    let ran = sandbox.run(&format!("--workload script.yaml --trials 1 {arguments}"));
    (sandbox, ran)
}

/// For stories that depose too few leaders to give the check any evidence.
const NO_EXCLUSION: &str = "--skip-check exclusive-leadership";

/// Plays each scenario of a built-in workload once. Such a run is valid only if
/// `exclusive-leadership` had evidence in the singleton's group too.
pub fn every_scenario_is_valid(target: &str, workload: &str, nodes: usize) {
    let in_turn = format!("{{order: listed, include: [{workload}], nodes: {nodes}}}");
    let sandbox = Sandbox::new().with("in-turn.yaml", in_turn);
    let ran = sandbox.run(&format!("--target {target} --workload in-turn.yaml --trials 1"));
    let check = &ran.exits(0).summary()["checks"]["exclusive-leadership"];
    assert_eq!(check["result"], "passed");
}

#[test]
fn correct_leasing_is_valid_with_two_to_six_nodes() {
    thread::scope(|scope| {
        for nodes in 2..=6 {
            for workloads in [&["partition", "pause", "kill"][..], &["mixed"]] {
                let check = move |workload| every_scenario_is_valid("lease", workload, nodes);
                scope.spawn(move || workloads.iter().copied().for_each(check));
            }
        }
    });
}

#[test]
fn a_lone_server_becomes_master_on_shutdown_but_not_on_unknown() {
    let steps = "{kill: all}, {restart: n1}, {hold: 1500ms}, \
                 {restart: [n2, n3], part: manager}, {await: leader, within: 10s}, {restart: all}";
    let (_sandbox, ran) = play(TARGET, &format!("--nodes 3 {NO_EXCLUSION}"), steps);
    let stretches = stretches(&ran.exits(0), None);
    let (unknown, shutdown) = (&stretches[2], &stretches[3]);
    assert!(!unknown.is_empty() && last_leader(unknown).is_none(), "{unknown:?}");
    assert_eq!(last_leader(shutdown).unwrap().node, "n1");
    let mut others = shutdown.iter().filter(|status| status.node != "n1");
    assert!(others.all(|status| status.role == "shutdown"), "{shutdown:?}");
}

#[test]
fn a_starting_server_that_is_older_takes_over_without_overlap() {
    let steps = format!(
        "{N1_LEADS}, {{kill: n1}}, {{await: recovery}}, {{restart: n1}}, \
         {{await: new-leader, of: n1, within: 10s}}, {{await: recovery}}, {{hold: 200ms}}"
    );
    let (_sandbox, ran) = play(TARGET, &format!("--nodes 3 {N1_IS_OLDEST}"), &steps);
    let stretches = stretches(&ran.exits(0), None);
    let sitting = last_leader(&stretches[1]).unwrap();
    let challenger = last_leader(&stretches[2]).unwrap();
    assert_ne!(sitting.node, "n1");
    assert_eq!(challenger.node, "n1");
    assert!(challenger.term > sitting.term);
}

#[test]
fn the_table_reaches_every_server() {
    let watch_table = r#"
  - poll: *status
    process: server
    group: table
    pattern: '"master":"n1","members":\["n1","n2","n3"\],"singleton":"n\d"'
    role: complete
quorum:"#;
    let target = TARGET.replace("\nquorum:", watch_table);
    let arguments = format!("--nodes 3 {N1_IS_OLDEST} {NO_EXCLUSION}");
    let (_sandbox, ran) = play(&target, &arguments, &format!("{N1_LEADS}, {{hold: 1s}}"));
    let copies = stretches(&ran.exits(0), Some("table"));
    for node in ["n1", "n2", "n3"] {
        assert!(copies.iter().flatten().any(|copy| copy.node == node), "{node}");
    }
}

#[test]
fn a_minority_fails_and_is_restarted_while_the_majority_goes_on() {
    let steps =
        format!("{N1_LEADS}, {{cut: [n1, n2]}}, {{await: recovery}}, {{hold: 2s}}, {{heal: all}}");
    let (_sandbox, ran) = play(TARGET, &format!("--nodes 5 {N1_IS_OLDEST} {NO_EXCLUSION}"), &steps);
    let split = &stretches(&ran.exits(0), None)[1];
    assert!(was_restarted(split, "n1") && was_restarted(split, "n2"), "{split:?}");
    assert!(["n3", "n4", "n5"].contains(&last_leader(split).unwrap().node.as_str()));
}

#[test]
fn the_masters_half_survives_an_even_split() {
    // Its half could never elect it again, so the lease must outlast any hiccup of the host.
    let arguments = format!("--nodes 4 --set lease=1500ms {N1_IS_OLDEST} {NO_EXCLUSION}");
    let steps = "{await: new-leader, of: n1, within: 2s}, {hold: 500ms}, {cut: [n1, n2]}, {hold: 4s}, {heal: all}";
    let (_sandbox, ran) = play(TARGET, &arguments, steps);
    let split = &stretches(&ran.exits(0), None)[1];
    assert!(was_restarted(split, "n3") && was_restarted(split, "n4"), "{split:?}");
    for status in split {
        match status.node.as_str() {
            "n1" => assert_eq!(status.role, "leader"),
            "n2" => assert_eq!(status.role, "follower"),
            _ => assert_ne!(status.role, "leader"),
        }
    }
}

#[test]
fn the_singleton_migrates_with_a_rising_token() {
    let lose_holder = "{kill: 'leader:singleton', part: server}, {await: recovery}, {restart: all}, {hold: 600ms}";
    let (_sandbox, ran) = play(TARGET, "--nodes 3", &[lose_holder; 2].join(", "));
    let stretches = stretches(&ran.exits(0), Some("singleton"));
    for kill in [1, 3] {
        let before = stretches[..kill].iter().rev().find_map(|s| last_leader(s));
        let (old, new) = (before.unwrap(), last_leader(&stretches[kill]).unwrap());
        assert!(new.node != old.node && new.term > old.term, "{old:?}, then {new:?}");
    }
}

#[test]
fn a_singleton_that_never_migrates_is_a_violation() {
    // Seen through these observers, each master gives the service out once and never again.
    let (launch, _) = TARGET.split_once("observe:").unwrap();
    let observers = r#"observe:
  - log: '^\{"term":(?<term>\d+),"role":"(?<role>\w+)"'
  - log: '"singleton","term":(?<term>\d+000001),"role":"(?<role>\w+)"'
    group: singleton
quorum: half
recovery_groups: [singleton]
"#;
    let steps = format!("{N1_LEADS}, {{kill: 'leader:singleton'}}, {{await: recovery}}");
    let arguments = format!("--nodes 3 {N1_IS_OLDEST} --set lease=1s");
    let (_sandbox, ran) = play(&(launch.to_owned() + observers), &arguments, &steps);
    ran.breaks("bounded-recovery").says("singleton");
}

#[test]
fn each_planted_bug_is_caught_by_a_script_that_correct_leasing_passes() {
    thread::scope(|scope| {
        for bug in ["unknown-approves", "shared-shutdown", "no-expiry-check"] {
            let run = "--target lease --workload workload.yaml --trials 1";
            scope.spawn(move || fixture(bug).run(run).exits(0));
            scope.spawn(move || {
                let sandbox = fixture(bug);
                // A pause that lands just before the timer's turn hides `no-expiry-check`.
                // The trial stops at the first round that shows the bug.
                let ran = sandbox.run(&format!("{run} --set bug={bug} --rounds 12"));
                ran.breaks("exclusive-leadership");
            });
        }
    });
}

#[test]
fn two_nodes_stop_when_the_masters_machine_dies() {
    let sandbox = fixture("lose-master");
    let ran =
        sandbox.run(&format!("--target lease --workload workload.yaml --trials 1 {NO_EXCLUSION}"));
    let alone = &stretches(&ran.exits(0), None)[1];
    assert!(last_leader(alone).is_none(), "{alone:?}");
    assert!(alone.iter().any(|status| status.role == "failed"), "{alone:?}");
}
