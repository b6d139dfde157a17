//! Real, unmodified systems. `.ci/run` installs them.

use crate::sandbox::{Sandbox, script};

fn etcd_lock(arguments: &str) -> String {
    let target = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/etcd-lock/usurp.yaml");
    format!("--target {} {arguments}", shlex::try_quote(target).unwrap())
}

fn pysyncobj(variable: &str) -> String {
    let python = std::env::var(variable)
        .unwrap_or_else(|_| panic!("set {variable} to a Python that has that PySyncObj"));
    format!("--target pysyncobj --set python={}", shlex::try_quote(&python).unwrap())
}

#[test]
#[ignore = "needs etcd"]
fn etcd_is_valid_and_each_observer_sees_it() {
    let sandbox = Sandbox::new();
    let ran =
        sandbox.run("--workload mixed --target etcd --trials 3 --rounds 12 --seed 1").exits(0);
    assert!(ran.summary()["recovery"]["count"].as_u64() > Some(10));
    let statuses = ran.events("status");
    assert!(statuses.iter().any(|it| it["since"].is_u64() && it["leader"].is_string()));
    assert!(statuses.iter().any(|it| it["since"].is_null() && it["role"] == "leader"));
    assert!(!ran.events("vote").is_empty());
}

#[test]
#[ignore = "needs nats-server"]
fn nats_fails_over() {
    let sandbox = Sandbox::new()
        .with("w.yaml", script("isolate: leader, await: recovery, heal: all, kill: leader"));
    let ran = sandbox.run("--workload w.yaml --target nats --trials 1").exits(0);
    assert!(ran.summary()["checks"]["one-leader-per-term"]["evidence"].as_u64() >= Some(3));
}

#[test]
#[ignore = "needs PySyncObj 0.3.15"]
fn pysyncobj_0_3_15_elects_two_leaders_in_one_term() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("--workload kill --seed 1 {}", pysyncobj("PYSYNCOBJ_0_3_15")))
        .breaks("one-leader-per-term");
}

#[test]
#[ignore = "needs PySyncObj 0.3.17"]
fn pysyncobj_0_3_17_does_not() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("--workload kill --seed 1 --trials 4 {}", pysyncobj("PYSYNCOBJ_0_3_17")))
        .exits(0);
}

#[test]
#[ignore = "needs etcd and python3"]
fn a_lock_holder_acts_after_its_successor_unless_it_is_fenced() {
    let (sandbox, pause) = (Sandbox::new(), "--workload pause --trials 2 --rounds 5 --seed 1");
    sandbox.run(&etcd_lock(pause)).breaks("no-stale-act");

    let ran = sandbox.run(&etcd_lock(&format!("{pause} --set fenced=true"))).exits(0);
    assert_eq!(ran.summary()["checks"]["one-leader-per-term"]["result"], "not-applicable");
    let tokens: Vec<u64> =
        ran.events("act").iter().map(|act| act["token"].as_u64().unwrap()).collect();
    assert!(!tokens.is_sorted(), "the fenced twin is late too");
    assert!(ran.events("process").iter().any(|it| it["state"] == "exited"));
}

#[test]
#[ignore = "needs etcd and python3"]
fn a_fenced_lock_holder_survives_the_loss_of_its_store() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .run(&etcd_lock("--workload store --set fenced=true --trials 2 --rounds 4 --seed 1"))
        .exits(0);
    assert!(ran.summary()["recovery"]["count"].as_u64() > Some(0));
}

#[test]
#[ignore = "needs etcd"]
fn the_walk_through_works_as_typed() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/your-system.md"))
            .unwrap();
    let blocks = |language| page.split("```").filter_map(move |block| block.strip_prefix(language));
    let sandbox = Sandbox::new().with("usurp.yaml", blocks("yaml\n").next().unwrap());
    let commands: Vec<&str> = blocks("sh\nusurp ").collect();
    assert_eq!(commands.len(), 2);
    for command in commands {
        sandbox.run(command).exits(0);
    }
}
