//! What partial connectivity does to Raft with and without PreVote and CheckQuorum.

use std::thread;

use serde_json::Value;
use usurp_workloads::{BUILTIN, Workload};

use crate::sandbox::{Ran, Sandbox, script};

const PLAIN: &str = "--set pre_vote=false --set check_quorum=false";
const PRE_VOTE: &str = "--set check_quorum=false";
const BOTH: &str = "";
/// So long that a busy host causes no election of its own.
const STEADY: &str = "--set election_timeout=800ms-1200ms --recovery-bound 12s";

/// One scenario of `partial-partition`, as a workload.
fn scenario(name: &str) -> String {
    let file = BUILTIN.get_file("partial-partition.yaml").unwrap();
    let mut workload: Workload = serde_yaml::from_slice(file.contents()).unwrap();
    workload.scenarios.retain(|it| it.name == name);
    serde_yaml::to_string(&workload).unwrap()
}

fn play<T>(workload: String, options: &str, look: impl FnOnce(Ran) -> T) -> T {
    let sandbox = Sandbox::new().with("w.yaml", workload);
    look(sandbox.run(&format!("--workload w.yaml --rounds 1 {options}")))
}

/// Who was elected between the fault and the repair, in a trial that must be valid.
fn successors(ran: Ran) -> Vec<Value> {
    let history = ran.exits(0).history(1).into_iter();
    let faulty = history.skip_while(|it| it["type"] != "fault");
    let faulty = faulty.take_while(|it| it["text"] != "heal: all");
    faulty.filter(|it| it["role"] == "leader").collect()
}

fn side_by_side<T: Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    thread::scope(|scope| {
        for case in cases {
            scope.spawn(|| test(case));
        }
    });
}

#[test]
fn with_pre_vote_and_check_quorum_a_leader_is_replaced_only_if_it_has_lost_its_majority() {
    let star = "{shape: star, around: follower}, await: leader";
    // The hub is let in only once nobody leads, or the leader would bring its log up to date.
    let stale_hub = "{isolate: follower, mode: reset, as: hub}, {isolate: leader, mode: reset, as: old}, \
                     {await: recovery, as: new}, hold: 500ms, {shape: star, around: hub}, \
                     {await: step-down, of: new}, {heal: hub, peers: {without: old}}, hold: 3 elections";
    let cases = [
        (scenario("chain"), 3, 0),
        (scenario("two-tails"), 5, 0),
        (scenario("deaf-follower"), 5, 0),
        (scenario("bridge"), 5, 0),
        (scenario("ring"), 5, 0),
        (scenario("leader-hangs-on"), 5, 1),
        (scenario("deaf-leader"), 5, 1),
        (script(&format!("hold: 500ms, {star}")), 5, 1),
        // Its one election is the one that leaves the hub behind. No more is due.
        (script(stale_hub), 5, 1),
    ];
    side_by_side(cases, |(workload, nodes, expected)| {
        let options = format!("{BOTH} {STEADY} --trials 1 --nodes {nodes}");
        let elected = play(workload.clone(), &options, successors);
        assert_eq!(elected.len(), expected, "{workload}{elected:?}");
    });
}

#[test]
fn without_them_flapping_and_stuck_clusters_are_reported() {
    let cases = [
        ("two-tails", PLAIN, "stable-leadership"),
        ("deaf-follower", PLAIN, "stable-leadership"),
        ("deaf-leader", PLAIN, "bounded-recovery"),
        ("deaf-leader", PRE_VOTE, "bounded-recovery"),
        ("leader-hangs-on", PRE_VOTE, "bounded-recovery"),
    ];
    side_by_side(cases, |(name, variant, check)| {
        // A stall of the host ends a quiet spell, so one trial might not be enough.
        let options = format!("{variant} --trials 20 --jobs 2 --fail-fast --recovery-bound 2s");
        play(scenario(name), &options, |ran| ran.breaks(check));
    });
}

#[test]
fn correct_raft_is_valid_on_partial_and_slow_networks() {
    side_by_side(["partial-partition", "slow-network"], |workload| {
        let ran =
            Sandbox::new().run(&format!("--workload {workload} --trials 4 --rounds 3 --seed 1"));
        ran.exits(0);
    });
}

#[test]
fn a_rolling_restart_takes_each_node_in_turn() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("--workload rolling-restart --nodes 3 --trials 1 --rounds 5");
    let mut processes = ran.exits(0).events("process");
    processes.retain(|it| it["state"] == "killed");
    let killed = Vec::from_iter(processes.iter().map(|it| &it["node"]));
    assert_eq!(killed, ["n1", "n2", "n3", "n1", "n2"]);
}

#[test]
#[ignore = "needs etcd"]
fn a_flapping_link_deposes_etcds_leader_each_time_unless_it_has_pre_vote() {
    side_by_side([(false, 2..=9), (true, 0..=0)], |(pre_vote, expected)| {
        let etcd = "--target etcd --trials 1 --set election_timeout=800 --recovery-bound 12s";
        let options = format!("{etcd} --set pre_vote={pre_vote}");
        let summary = play(scenario("flapping-follower"), &options, |ran| ran.exits(0).summary());
        let needless = summary["needless_elections"].as_u64().unwrap();
        assert!(expected.contains(&needless), "{summary}");
    });
}
