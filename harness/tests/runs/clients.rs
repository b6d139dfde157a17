//! `--clients`, on the reference Raft, through an adapter, and on etcd.

use std::collections::BTreeSet;
use std::thread;

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox, script};

const RAFT: &str = include_str!("../../targets/raft.yaml");

/// The reference Raft as ./usurp.yaml, with other clients and only the default checks.
fn raft_with(clients: &str) -> Sandbox {
    let (cluster, _) = RAFT.split_once("\nchecks:").unwrap();
    Sandbox::new().with("usurp.yaml", format!("{cluster}\n{clients}\n"))
}

fn ops(ran: &Ran, phase: &str) -> Vec<Value> {
    let mut ops = ran.events("op");
    ops.retain(|op| op["phase"] == phase);
    ops
}

fn distinct(ops: &[Value], field: &str) -> usize {
    let values: BTreeSet<_> = ops.iter().map(|op| op[field].to_string()).collect();
    values.len()
}

fn valid_on_every_workload(target: &str) {
    thread::scope(|scope| {
        for workload in ["partition", "pause", "kill", "mixed"] {
            scope.spawn(move || {
                let sandbox = Sandbox::new();
                let ran = sandbox.run(&format!(
                    "--target {target} --workload {workload} --clients 3 --trials 1 --rounds 5 --seed 1"
                ));
                let ran = ran.exits(0);
                assert_eq!(ran.summary()["checks"]["linearizable"]["result"], "passed");
                assert_eq!(distinct(&ops(&ran, "ok"), "f"), 3);
                assert!(ran.folder.join("op-latency.hlog").is_file());
                // A stall spoils the sample that it falls into, and a starved host can spoil all five.
                let timed = ran.folder.join("first-write.hgrm").is_file();
                assert!(timed || !ran.events("stall").is_empty());
            });
        }
    });
}

/// The message of the first violation.
fn caught(arguments: &str) -> String {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&format!("{arguments} --clients 5 --trials 16 --jobs 2 --fail-fast"));
    let summary = ran.breaks("linearizable").summary();
    summary["violations"][0]["message"].as_str().unwrap().into()
}

#[test]
fn correct_raft_is_valid() {
    valid_on_every_workload("raft");
}

#[test]
fn a_stale_read_is_caught() {
    let message = caught("--workload partition --rounds 5 --seed 1 --set bug=stale-read");
    assert!(message.contains(" read "), "{message}");
}

#[test]
fn a_write_acknowledged_too_early_is_caught() {
    let message = caught("--workload partition --rounds 3 --seed 1 --set bug=early-ack");
    assert!(message.starts_with("no order fits"), "{message}");
}

#[test]
#[ignore = "needs etcd"]
fn etcd_is_valid() {
    valid_on_every_workload("etcd");
}

#[test]
#[ignore = "needs etcd"]
fn etcd_with_serializable_reads_serves_stale_ones() {
    let message = caught(
        "--target etcd --workload partition --rounds 3 --seed 1 --set serializable_reads=true",
    );
    assert!(message.contains(" read "), "{message}");
}

#[test]
fn one_client_reaches_every_node_and_a_timeout_is_unknown() {
    let steps = "pause: leader, await: recovery, hold: 700ms, kill: follower, hold: 300ms";
    let sandbox = Sandbox::new().with("w.yaml", script(steps));
    let ran = sandbox.run("--workload w.yaml --clients 1 --trials 1").exits(0);
    assert_eq!(distinct(&ops(&ran, "invoke"), "node"), 5);

    let history = ran.history(1);
    let pause = history.iter().position(|it| it["state"] == "paused").unwrap();
    let node = &history[pause]["node"];
    let paused = history[pause..].iter().take_while(|it| it["state"] != "running");
    let on_it: Vec<_> = paused.filter(|it| it["type"] == "op" && it["node"] == *node).collect();
    let asked = on_it.iter().position(|op| op["phase"] == "invoke").unwrap();
    let first_end = |op: &&&Value| op["client"] == on_it[asked]["client"];
    assert_eq!(on_it[asked + 1..].iter().find(first_end).unwrap()["phase"], "unknown");
}

#[test]
fn the_repair_waits_for_a_write() {
    let sandbox =
        Sandbox::new().with("w.yaml", script("isolate: leader, await: recovery, heal: all"));
    let ran = sandbox.run("--workload w.yaml --clients 1 --trials 1").exits(0);
    let history = ran.history(1);
    let parts: Vec<_> = history.split(|it| it["type"] == "network").collect();
    let cut_off = parts[parts.len() - 2];
    let changes = |phase: &'static str| {
        cut_off.iter().filter(move |op| op["phase"] == phase && op["f"] != "read")
    };
    assert!(
        changes("invoke").any(|begun| changes("ok").any(|ended| ended["value"] == begun["value"]))
    );
}

/// Keeps each key in a file of the node's own folder, so the nodes share nothing.
const FILES: &str = r#"
clients:
  read:
    request: { command: [sh, -c, "cat {{ key }} || echo none"] }
    pattern: '(?<value>\d+)'
    unwritten: none
  write:
    request: { command: [sh, -c, "echo {{ value }} > $$ && mv $$ {{ key }}"] }
    ok: ""
  every: 100ms
  timeout: 10s
"#;

#[test]
fn commands_serve_as_requests() {
    let sandbox = raft_with(FILES).with("w.yaml", script("hold: 1s"));
    let run =
        |nodes| sandbox.run(&format!("--workload w.yaml --clients 2 --trials 1 --nodes {nodes}"));
    assert_eq!(distinct(&ops(&run(1).exits(0), "ok"), "f"), 2);
    run(3).breaks("linearizable");
}

const ADAPTER: &str = r#"
import json, sys
held = {}
for line in sys.stdin:
    op = json.loads(line)
    refused = op["f"] == "cas" and held.get(op["key"]) != op["expect"]
    if op["f"] != "read" and not refused:
        held[op["key"]] = op["value"]
    print("asked", op["f"], file=sys.stderr)
    result = "failed" if refused else "ok"
    print(json.dumps({"id": op["id"], "result": result, "value": held.get(op["key"])}), flush=True)
"#;

#[test]
fn an_adapter_speaks_for_its_node() {
    let sandbox = raft_with(r#"clients: { adapter: [python3, "{{ target_dir }}/adapter.py"] }"#)
        .with("adapter.py", ADAPTER)
        .with("w.yaml", script("hold: 300ms"));
    let run =
        |nodes| sandbox.run(&format!("--workload w.yaml --clients 3 --trials 1 --nodes {nodes}"));
    let alone = run(1).exits(0);
    assert_eq!(distinct(&ops(&alone, "ok"), "f"), 3);
    let log = std::fs::read_to_string(alone.trial(1).join("n1.log")).unwrap();
    assert!(log.contains("[adapter] asked write"), "{log}");
    run(3).breaks("linearizable");
}

#[test]
fn clients_that_do_not_work_make_the_run_inconclusive() {
    let misread = RAFT.split_once("\nclients:").unwrap().1.replace("/value", "/valu");
    for (clients, complaint) in [
        ("{ adapter: [sh, -c, 'echo no driver >&2; exit 4'] }", "ended with exit status 4"),
        ("{ adapter: [sh, -c, 'echo hello; cat'] }", "wrote `hello`"),
        ("{ adapter: [sleep, '60'] }", "no write was acknowledged"),
        (&misread, "no read found a value"),
    ] {
        raft_with(&format!("startup_timeout: 3s\nclients: {clients}"))
            .run("--workload kill --clients 1 --trials 1 --nodes 1 --seed 1")
            .exits(3)
            .says(complaint);
    }
}

#[test]
fn mistakes_are_found_before_anything_starts() {
    for (clients, complaint) in [
        (String::new(), "--clients needs a target with a `clients` section"),
        ("clients: { every: 5ms }".into(), "or an `adapter`"),
        (FILES.replace("cat {{ key }}", "cat {{ value }}"), "`value`"),
        (FILES.replace("?<value>", ""), "a read needs either"),
        (FILES.replace("100ms", "1us"), "at least 1ms"),
        (FILES.replace("] }", "], timeout: 1s }"), "set `timeout` once"),
    ] {
        let sandbox = raft_with(&clients);
        sandbox.run("--workload kill --clients 1").exits(2).says(complaint);
        assert!(!sandbox.path().join("results").exists());
    }
}

#[test]
fn check_reads_jepsen_histories() {
    let log = |read| {
        let entries = [":invoke\t:write\t3", ":ok\t:write\t3", ":invoke\t:read\tnil", read];
        entries.map(|entry| format!("INFO  jepsen.util - 2\t{entry}\n")).concat()
    };
    let check = |read| Sandbox::new().with("history", log(read)).run("check history");
    check(":ok\t:read\t3").exits(0);
    check(":ok\t:read\tnil").exits(1).says("client 2 read nil (lines 3-4)");
    check(":ok\t:add\t3").exits(2).says("line 4");
}
