//! The packet network.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Command;

use crate::sandbox::{Ran, Sandbox, script, shell_target};

const WITNESS: &str = r#"
nodes: 2
network: packet
heartbeat: 1ms
params: { sign: none }
ports: { peer: proxied }
command:
  - python3
  - "{{ target_dir }}/witness.py"
  - "{{ 'leader' if node.index == 1 else 'follower' }}"
  - "{{ params.sign }}"
  - "{{ node.listen.peer }}"
  - "{{ peers[0].dial.peer }}"
observe: [json-lines]
"#;

const SHORT_RUN: &str = "--network packet --workload pause --trials 1 --rounds 2 --seed 1";

/// Asserts that `step` makes n1 see `sign`, which it had not seen before.
#[track_caller]
fn shows(step: &str, sign: &str) {
    let steps = format!("await: agreement, {step}, {{await: candidate, of: n1}}");
    let history = Sandbox::new()
        .with("witness.py", include_str!("witness.py"))
        .with("usurp.yaml", WITNESS)
        .with("w.yaml", script(&steps))
        .run(&format!("--workload w.yaml --trials 1 --set sign={sign}"))
        .exits(0)
        .history(1);
    let step = history.iter().position(|it| it["type"] == "step").unwrap();
    let seen = history.iter().position(|it| it["node"] == "n1" && it["role"] == "candidate");
    assert!(seen > Some(step), "no `{sign}` after the step in {history:#?}");
}

/// Runs usurp in a user namespace, after `script`, so that the host's settings stay as they are.
fn confined(options: &str, script: &str) -> Ran {
    let sandbox = Sandbox::new();
    let output = Command::new("unshare")
        .args(options.split(' '))
        .args(["sh", "-ec", &format!("{script}\nexec \"$0\" {SHORT_RUN} --clients 1")])
        .arg(env!("CARGO_BIN_EXE_usurp"))
        .current_dir(sandbox.path())
        .output();
    sandbox.ran(output.unwrap())
}

#[test]
fn faults_of_single_packets_are_refused_on_the_proxy_network() {
    Sandbox::new()
        .with("w.yaml", script("{slow: all, loss: 10%}"))
        .run("--workload w.yaml")
        .exits(2)
        .says("need `--network packet`");
}

#[test]
fn a_target_that_needs_packets_is_not_run_on_proxies() {
    Sandbox::new()
        .with("usurp.yaml", WITNESS)
        .run("--workload pause --network proxy")
        .exits(2)
        .says("needs the packet network");
}

#[test]
#[ignore = "needs /dev/net/tun"]
fn raft_and_its_clients_run_unchanged() {
    let ran = Sandbox::new();
    let ran = ran.run(
        "--network packet --workload mixed --latency 1ms-2ms --clients 2 --trials 2 --rounds 5 --seed 1",
    );
    let summary = ran.exits(0).summary();
    assert_eq!(summary["checks"]["linearizable"]["result"], "passed");
}

#[test]
#[ignore = "needs /dev/net/tun"]
fn a_cut_lets_a_planted_bug_show() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .run("--network packet --workload partition --set bug=small-quorum --nodes 4 --fail-fast --seed 1");
    ran.breaks("one-leader-per-term");
}

#[test]
#[ignore = "needs /dev/net/tun and python3"]
fn datagrams_are_lost_doubled_and_reordered() {
    shows("{slow: n1, loss: 30%}", "gap");
    shows("{slow: n1, duplicate: 30%}", "twice");
    shows("{slow: n1, reorder: 30%}", "late");
}

#[test]
#[ignore = "needs /dev/net/tun and python3"]
fn a_one_way_cut_drops_one_direction() {
    shows("{cut: n1, direction: out}", "unheard");
}

#[test]
#[ignore = "needs /dev/net/tun and python3"]
fn idle_connections_are_reset_and_new_ones_refused() {
    shows("reset: n2", "reset");
    shows("{isolate: n2, mode: reset}", "refused");
}

#[test]
#[ignore = "needs /dev/net/tun"]
fn a_node_shares_its_namespace_with_its_commands_and_has_no_route_out() {
    let keys = r#"
nodes: 1
init: [sh, -c, readlink /proc/self/ns/net > init]
observe:
  - poll: { command: [sh, -c, "readlink /proc/self/ns/net | cmp - init && cmp init node && echo leader 1"] }
    pattern: (?<role>leader) (?<term>1)"#;
    let node = "cat /proc/net/route init; readlink /proc/self/ns/net > node; exec sleep 100";
    let sandbox = Sandbox::new()
        .with("usurp.yaml", shell_target(node, keys))
        .with("w.yaml", script("await: leader"));
    let ran = sandbox.run("--workload w.yaml --network packet --trials 1").exits(0);
    let log = std::fs::read_to_string(ran.trial(1).join("n1.log")).unwrap();
    let ours = std::fs::read_link("/proc/self/ns/net").unwrap();
    assert!(log.contains("net:[") && !log.contains(ours.to_str().unwrap()), "{log}");
    let routes: Vec<&str> = log.lines().filter_map(|line| line.split('\t').nth(1)).collect();
    let subnet = format!("{:08X}", u32::from_ne_bytes([198, 18, 0, 0]));
    assert_eq!(routes, ["Destination", &subnet]);
}

#[test]
#[ignore = "needs /dev/net/tun"]
fn a_poll_cannot_reach_the_host() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let keys =
        format!("startup_timeout: 1s\nobserve: [{{poll: {{tcp: '{address}'}}, role: follower}}]");
    Sandbox::new()
        .with("usurp.yaml", shell_target("exec sleep 100", &keys))
        .run("doctor --network packet")
        .says("is not an address of this cluster");
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
#[ignore = "needs /dev/net/tun and user namespaces"]
fn it_takes_no_privilege() {
    confined("--map-user=1000 --map-group=1000", "grep -q 'CapEff:.0*$' /proc/self/status")
        .exits(0);
}

#[test]
#[ignore = "needs /dev/net/tun and user namespaces"]
fn what_the_host_does_not_allow_is_named_with_its_remedy() {
    confined("--map-root-user --mount", "mount -t tmpfs none /dev/net")
        .exits(2)
        .says("modprobe tun");
    confined("--map-root-user", "echo 0 > /proc/sys/user/max_net_namespaces")
        .exits(2)
        .says("cannot make a network namespace")
        .says("apparmor_restrict_unprivileged_userns");
}

#[test]
#[ignore = "needs /dev/net/tun and PostgreSQL"]
fn a_service_runs_as_its_own_user() {
    crate::lease::every_scenario_is_valid("db-lease --network packet", "store", 3);
}

/// Loses the leader to a partition, and then to SIGKILL.
fn fails_over(target: &str) {
    let steps = "isolate: leader, await: recovery, heal: all, await: recovery, kill: leader";
    let sandbox = Sandbox::new().with("w.yaml", script(steps));
    let ran = sandbox.run(&format!("--target {target} --workload w.yaml --trials 1")).exits(0);
    let elections = &ran.summary()["checks"]["one-leader-per-term"]["evidence"];
    assert!(elections.as_u64() >= Some(3), "{}", ran.stdout);
}

#[test]
#[ignore = "needs /dev/net/tun and ZooKeeper"]
fn zookeeper_fails_over() {
    fails_over("zookeeper");
}

#[test]
#[ignore = "needs /dev/net/tun and Consul"]
fn consul_fails_over() {
    fails_over("consul --clients 1");
}

#[test]
#[ignore = "needs /dev/net/tun and Redis"]
fn sentinel_fails_over_and_loses_acknowledged_writes() {
    let steps = "isolate: leader, await: recovery, hold: 1s";
    let sandbox = Sandbox::new().with("w.yaml", script(steps));
    let ran = sandbox
        .run("--target redis-sentinel --network packet --workload w.yaml --trials 1 --clients 3");
    let checks = &ran.breaks("linearizable").summary()["checks"];
    for check in ["one-leader-per-term", "one-vote-per-term", "bounded-recovery"] {
        assert_eq!(checks[check]["result"], "passed", "{check}");
    }
}
