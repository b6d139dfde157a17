//! Clock faults.

use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Sandbox, script, shell_target};

const ONE_NODE: &str = "nodes: 1\nheartbeat: 1ms\nobserve: [json-lines]";
const LEADS: &str = r#"{"term":1,"role":"leader"}"#;

/// Compares its clock with the kernel's uptime, which is not faked. At each change it gives the
/// finding as its role, and is a candidate for a moment, which a workload can wait for.
const TIMEKEEPER: &str = r#"
while sleep 0.02; do
  boot=$(( $(date +%s) - $(cut -d. -f1 /proc/uptime) ))
  [ -e boot ] || echo $boot > boot
  error=$(( boot - $(cat boot) ))
  [ $(( error * error )) -le 4 ] && now=right
  [ $error -gt 5 ] && now=ahead
  [ $error -lt -5 ] && now=behind
  [ "$now" = "$last" ] || printf '{"term":1,"role":"%s"}\n' $now candidate leader
  last=$now
done"#;

fn with_a_jump(target: String) -> Sandbox {
    Sandbox::new().with("usurp.yaml", target).with("w.yaml", script("{jump: n1, by: 1h}"))
}

/// The trial gives up at the step, and does not claim the fault.
#[track_caller]
fn refuses_in_trial(sandbox: &Sandbox, why: &str) {
    let ran = sandbox.run("--workload w.yaml --trials 1").exits(3).says(why);
    assert!(ran.events("clock").is_empty() && ran.events("step").is_empty());
}

#[test]
fn a_missing_library_is_refused() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("--workload clock");
    let output = command.env("USURP_LIBFAKETIME", "absent.so").output();
    sandbox.ran(output.unwrap()).exits(2).says("apt-get install libfaketime");
}

#[test]
fn a_monotonic_clock_is_never_set_back() {
    Sandbox::new()
        .with("w.yaml", script("{jump: leader, by: -1s}"))
        .run("--workload w.yaml")
        .exits(2)
        .says("never goes back");
}

#[test]
fn a_wall_clock_is_never_skewed_alone() {
    Sandbox::new()
        .with("w.yaml", script("{skew: all, rate: fast}"))
        .with("usurp.yaml", shell_target("", "observe: [json-lines]\nclock: {monotonic: false}"))
        .run("--workload w.yaml")
        .exits(2)
        .says("needs: [skew]");
}

/// Plays steps that each change what the timekeeper finds. Returns the clock events.
#[track_caller]
fn finds(keys: &str, steps: &[(&str, &str)]) -> Vec<Value> {
    let waits = steps.iter().map(|(step, _)| format!("{step}, await: candidate, await: leader"));
    let sandbox = Sandbox::new()
        .with("usurp.yaml", shell_target(TIMEKEEPER, &format!("{ONE_NODE}\n{keys}")))
        .with("w.yaml", script(&waits.collect::<Vec<_>>().join(", ")));
    let ran = sandbox.run("--workload w.yaml --trials 1").exits(0);
    let statuses = ran.events("status");
    let findings = statuses.iter().step_by(3).skip(1).take(steps.len());
    let findings: Vec<_> = findings.flat_map(|it| it["role"].as_str()).collect();
    assert_eq!(findings, steps.iter().map(|it| it.1).collect::<Vec<_>>());
    ran.events("clock")
}

#[test]
#[ignore = "needs libfaketime"]
fn a_wall_clock_jumps_both_ways_and_is_put_right() {
    let steps =
        [("{jump: n1, by: 1h}", "ahead"), ("sync: n1", "right"), ("{jump: n1, by: -1h}", "behind")];
    let events = finds("clock: {monotonic: false}", &steps);
    // The last repair is the one that ends every round.
    let offs: Vec<_> = events.iter().map(|it| it["off"] == true).collect();
    assert_eq!(offs, [true, false, true, false]);
}

#[test]
#[ignore = "needs libfaketime"]
fn a_fast_clock_gets_ahead_and_stays_so_through_a_restart() {
    finds(
        "",
        &[
            ("{skew: n1, rate: 10}", "ahead"),
            ("hold: 300ms, sync: n1, kill: n1, restart: n1", "ahead"),
        ],
    );
}

#[test]
#[ignore = "needs libfaketime"]
fn raft_is_safe_under_any_skew() {
    Sandbox::new().run("--workload clock --trials 2 --rounds 6 --clients 1 --seed 1").exits(0);
}

#[test]
#[ignore = "needs libfaketime"]
fn a_lease_is_safe_inside_its_drift_and_caught_outside_it() {
    let sandbox = Sandbox::new();
    let run = "--workload clock --target lease --trials 2 --rounds 6 --seed 1";
    sandbox.run(run).exits(0);
    sandbox.run(&format!("{run} --set drift=75%")).breaks("exclusive-leadership");
}

#[test]
#[ignore = "needs libfaketime and a C compiler"]
fn a_static_program_is_refused_even_behind_a_shell() {
    let source = format!(
        "#include <unistd.h>\nint main() {{ char s[] = {:?}; write(1, s, sizeof s - 1); pause(); }}",
        format!("{LEADS}\n")
    );
    let sandbox = with_a_jump(format!("command: [./node]\n{ONE_NODE}")).with("node.c", source);
    let mut cc = Command::new("cc");
    cc.args(["-static", "-o", "node", "node.c"]).current_dir(sandbox.path());
    assert!(cc.status().unwrap().success());
    sandbox.run("--workload w.yaml").exits(2).says("statically linked");
    let wrapped = shell_target("'{{ target_dir }}/node'; exit", ONE_NODE);
    refuses_in_trial(&sandbox.with("usurp.yaml", wrapped), "statically linked");
}

#[test]
#[ignore = "needs libfaketime and etcd"]
fn a_go_program_is_refused_even_behind_a_shell() {
    Sandbox::new().run("--workload clock --target etcd").exits(2).says("is a Go program");
    let etcd = include_str!("../../targets/etcd.yaml");
    let wrapped = etcd.replace("  - etcd\n", "  - sh\n  - -c\n  - etcd \"$@\"; exit\n  - sh\n");
    refuses_in_trial(&with_a_jump(wrapped), "is a Go program");
}

#[test]
#[ignore = "needs libfaketime"]
fn a_wrapper_that_clears_the_environment_is_refused() {
    let body = format!(r#"env -i /bin/sh -c 'echo "$0"; sleep 100' '{LEADS}'"#);
    refuses_in_trial(&with_a_jump(shell_target(&body, ONE_NODE)), "runs without libfaketime");
}
