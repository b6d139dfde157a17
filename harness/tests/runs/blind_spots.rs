//! Runs in which usurp saw too little to pass a cluster, or to blame one.

use crate::sandbox::{Ran, Sandbox, script, shell_target};

const LEAD: &str = r#"echo '{"term":1,"role":"leader"}'"#;
const FOLLOW: &str = r#"echo '{"term":1,"role":"follower"}'"#;

/// Three nodes. n1 runs `first` and the others run `rest`; then all of them sleep.
fn run(first: &str, rest: &str, keys: &str, steps: &str) -> (Sandbox, Ran) {
    let body =
        format!("{{% if node.index == 1 %}}{first}{{% else %}}{rest}{{% endif %}}\nexec sleep 600");
    let sandbox = Sandbox::new()
        .with("usurp.yaml", shell_target(&body, &format!("heartbeat: 1ms\n{keys}")))
        .with("w.yaml", script(steps));
    let ran = sandbox.run("--workload w.yaml --trials 1");
    (sandbox, ran)
}

#[test]
fn a_network_fault_that_met_no_traffic_is_no_pass() {
    let keys = "ports: { peer: proxied }\nobserve: [json-lines]";
    for fault in ["{ slow: all, delay: 5ms }", "isolate: n2", "reset: all"] {
        run(LEAD, FOLLOW, keys, fault).1.exits(3).says("no connection has come to a proxy");
    }
    run(LEAD, FOLLOW, keys, "pause: n2").1.exits(0);
}

#[test]
fn a_workload_whose_faults_all_name_nobody_is_no_pass() {
    let steps = "{ await: candidate, within: 1ms, as: rival }, kill: rival";
    run(LEAD, FOLLOW, "observe: [json-lines]", steps).1.exits(3).says("no fault took effect");
}

#[test]
fn ids_that_are_no_nodes_are_still_evidence_unless_they_mean_nobody() {
    let keys = "observe: [json-lines]\nchecks: [one-vote-per-term]";
    let before_leading = |field: &str, ids: [&str; 2]| {
        let lines = ids.map(|id| format!(r#"echo '{{"term":1,"role":"x","{field}":"{id}"}}'"#));
        run(&format!("{}\n{LEAD}", lines.join("\n")), FOLLOW, keys, "pause: n2")
    };
    before_leading("vote", ["node-2", "node-3"]).1.breaks("one-vote-per-term");
    before_leading("leader", ["node-2", "node-3"]).1.exits(3).says("neither is a node");
    before_leading("vote", ["<none>", "n1"]).1.exits(0);
}

#[test]
fn output_that_stops_at_the_end_of_a_buffer_is_no_pass() {
    let block = format!("({LEAD}; yes 'more than a word') | dd bs=4096 count=1 iflag=fullblock");
    for steps in ["pause: n2", "kill: n1"] {
        run(&block, FOLLOW, "observe: [json-lines]", steps).1.exits(3).says("output is buffered");
    }
}

#[test]
fn a_node_that_never_answers_is_no_pass() {
    let keys = "startup_timeout: 2s\nports: { admin: direct }\nobserve:\n- json-lines\n\
                - { poll: { http: 'http://{{ node.listen.admin }}' }, json: { role: /role } }";
    run(LEAD, "", keys, "pause: n2").1.exits(3).says("n2 gave no status and answered no poll");
}

#[test]
fn a_term_from_before_a_restart_is_not_lent_to_a_claim() {
    let rest = r#"if [ -e again ]; then echo '{"role":"leader"}'; else touch again; FOLLOW; fi"#;
    let steps = "{ await: agreement, within: 1m }, kill: n2, restart: n2, { await: new-leader, within: 1m }";
    let (_sandbox, ran) =
        run(LEAD, &rest.replace("FOLLOW", FOLLOW), "observe: [json-lines]", steps);
    ran.exits(3).says("has given no term since it started");
}

#[test]
fn a_node_that_exits_as_it_wakes_is_restarted() {
    let rest = format!("trap 'exit 0' CONT; {FOLLOW}; sleep 600 & wait");
    let keys =
        "nodes: 15\nquorum: any\nexits_on_purpose: true\nrestart_delay: 1ms\nobserve: [json-lines]";
    let steps = "{ await: agreement, within: 1m }, pause: followers, resume: all, { await: agreement, within: 1m }";
    let (_sandbox, ran) = run(LEAD, &rest, keys, steps);
    let history = ran.exits(0).history(1);
    let resumed = history.iter().find(|it| it["text"] == "resume: all").map(|it| it["t"].as_u64());
    let revived =
        history.iter().filter(|it| it["state"] == "running" && Some(it["t"].as_u64()) == resumed);
    for woken in revived {
        let dead = |it: &&serde_json::Value| it["node"] == woken["node"] && it["state"] == "exited";
        assert!(
            history.iter().find(dead).is_none_or(|exit| exit["t"].as_u64() > woken["t"].as_u64())
        );
    }
}

#[test]
fn a_commands_own_connection_to_a_proxied_port_is_no_bypass() {
    let raft = include_str!("../../targets/raft.yaml");
    let poll = "  - json-lines\n  - pattern: '(?<role>never)'\n    poll:\n      \
                command: [bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/{{ node.listen.peer.port }}']\n";
    Sandbox::new()
        .with("usurp.yaml", raft.replace("  - json-lines\n", poll))
        .with("w.yaml", script("{ isolate: leader, direction: in }"))
        .run("--workload w.yaml --trials 1 --nodes 3 --set bug=deaf-leader --recovery-bound 1s")
        .breaks("bounded-recovery");
}
