//! What a target file can say, and what happens when its program misbehaves.

use std::fs;

use serde_json::json;

use crate::sandbox::{Ran, Sandbox, script, shell_target};

const LEAD: &str = r#"echo '{"term":1,"role":"leader"}'"#;
const FOREVER: &str = "exec sleep 600";

fn run_once(target: &str, steps: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new().with("usurp.yaml", target).with("w.yaml", script(steps));
    let ran = sandbox.run("--workload w.yaml --trials 1");
    (sandbox, ran)
}

/// One node, which leads as soon as it has run `prelude`.
fn lone(prelude: &str, keys: &str) -> String {
    shell_target(
        &format!("{prelude}\n{LEAD}\n{FOREVER}"),
        &format!("nodes: 1\nheartbeat: 1ms\nobserve: [json-lines]\n{keys}"),
    )
}

#[test]
fn a_node_that_dies_at_start_up_is_inconclusive_and_quoted() {
    let (_sandbox, ran) = run_once(&lone("echo 'bad flag: --x' >&2; exit 7", ""), "pause: leader");
    ran.exits(3).says("exit status 7 before the first election").says("bad flag: --x");
}

#[test]
fn a_cluster_that_never_elects_is_inconclusive_and_quoted() {
    let target = lone(&format!("echo 'still looking for peers'; {FOREVER}"), "startup_timeout: 2s");
    let sandbox = Sandbox::new().with("usurp.yaml", target);
    let ran = sandbox
        .run("--workload kill --jobs 1")
        .exits(3)
        .says("no leader was seen")
        .says("still looking for peers");
    assert_eq!(ran.summary()["trials"], 1, "the other trials would fail alike");
}

#[test]
fn an_exit_is_a_crash_unless_the_target_allows_it() {
    let body = format!(
        "[ -e again ] && {} && {FOREVER}\n{LEAD}; touch again; read -r _ < gate; exit 4",
        LEAD.replace('1', "2")
    );
    let keys = "nodes: 1\ninit: [mkfifo, gate]\n";
    // The poll lets the node go on only once it has been seen to lead.
    let observe = "observe:\n- json-lines\n- poll: { command: [sh, -c, 'grep -q fault ../../history.jsonl && echo 1<> gate'] }\n  pattern: never\n  role: none\n";
    let steps = "{ await: new-leader, within: 1m }";

    let (_sandbox, ran) = run_once(&shell_target(&body, &format!("{keys}{observe}")), steps);
    assert_eq!(ran.breaks("no-crash").events("process")[1]["detail"], "exit status 4");

    let (_sandbox, ran) =
        run_once(&shell_target(&body, &format!("{keys}exits_on_purpose: [4]\n{observe}")), steps);
    let states: Vec<_> =
        ran.exits(0).events("process").iter().map(|it| it["state"].clone()).collect();
    assert_eq!(states, ["running", "exited", "running"]);
}

#[test]
fn files_and_init_come_once_and_the_folder_outlives_restarts() {
    let keys = "\
env: { GREETING: 'hello {{ node.index }} at {{ node.listen.admin.host }}' }
ports: { admin: direct }
files: { conf/state: \"written\\n\" }
init: [sh, -c, 'echo init >> conf/state']";
    let prelude = r#"echo start >> conf/state; echo "$GREETING:" $(cat conf/state)"#;
    let (_sandbox, ran) = run_once(&lone(prelude, keys), "kill: all");
    let log = fs::read_to_string(ran.exits(0).trial(1).join("n1.log")).unwrap();
    assert!(log.contains("hello 1 at 127.0.0.1: written init start start\n"), "{log}");
}

#[test]
fn a_node_that_ignores_sigterm_is_not_counted_on_and_is_then_killed() {
    let (_sandbox, ran) = run_once(
        &lone("trap '' TERM", "stop_timeout: 1s\nstall_threshold: 50ms"),
        "{ kill: all, signal: SIGTERM }",
    );
    let states: Vec<_> =
        ran.exits(0).events("process").iter().map(|it| it["state"].clone()).collect();
    assert_eq!(states, ["running", "stopping", "killed", "running"]);
}

#[test]
fn what_a_node_says_as_it_dies_is_recorded_before_its_death() {
    let body = format!(
        "trap 'seq 20000; echo {{\\\"role\\\":\\\"gone\\\"}}; exit' TERM\n{LEAD}\nsleep 600 & wait"
    );
    let (_sandbox, ran) = run_once(
        &shell_target(&body, "nodes: 1\nobserve: [json-lines]"),
        "{ kill: all, signal: SIGTERM }",
    );
    let history = ran.exits(0).history(1);
    let at = |key: &str, value: &str| history.iter().position(|event| event[key] == value).unwrap();
    assert!(at("role", "gone") < at("state", "killed"));
}

#[test]
fn a_fault_can_hit_one_named_process() {
    let target = format!(
        "nodes: 1\nobserve: [json-lines]\nprocesses:\n  server: {{ command: [sh, -c, {:?}] }}\n  helper: {{ command: [sleep, 600], optional: true }}",
        format!("{LEAD}; {FOREVER}")
    );
    let (_sandbox, ran) =
        run_once(&target, "{ pause: n1, part: helper }, { kill: n1, part: server }, restart: n1");
    let story: Vec<_> =
        ran.exits(0).events("process").iter().map(|it| json!([it["part"], it["state"]])).collect();
    let expected = json!([
        [null, "running"],
        ["helper", "paused"],
        ["server", "killed"],
        ["server", "running"],
        [null, "running"]
    ]);
    assert_eq!(json!(story), expected);
}

#[test]
fn logs_are_read_in_the_systems_own_words() {
    let body = format!(
        "echo 'I am member-{{{{ node.index }}}}' >&2; echo 'entering epoch 0x300000009' >&2\n\
         {{% if node.index == 1 %}}echo 'now PRIMARY' >&2{{% endif %}}\n{FOREVER}"
    );
    let keys = r"
roles: { primary: leader }
observe:
  - log: 'I am (?<id>\S+)'
  - { log: 'epoch (?<term>\w+)', term_shift: 32 }
  - { log: 'now (?<role>\w+)', stream: stderr }";
    let (_sandbox, ran) =
        run_once(&shell_target(&body, &format!("recovery_bound: 1s{keys}")), "await: leader");
    let status = &ran.exits(0).events("status")[0];
    assert_eq!(json!([status["node"], status["term"], status["role"]]), json!(["n1", 3, "leader"]));
}

#[test]
fn a_poll_keeps_its_first_answers_and_drops_the_repeats() {
    let keys = "nodes: 1\nobserve:\n- poll: { command: [sh, -c, 'echo >> asked; echo term=5 boss=7'] }\n  every: 1ms\n  pattern: 'term=(?<term>\\d+) boss=(?<leader>\\d+)'\nid: '{{ node.index + 6 }}'\n";
    let body = format!(
        "until [ -e asked ] && [ $(wc -l < asked) -gt 10 ]; do sleep 0.01; done\necho '{{\"node\":\"n1\",\"term\":1}}' > \"$SINK\"; {FOREVER}"
    );
    let keys = format!("{keys}checks: [no-stale-act]\nenv: {{ SINK: '{{{{ sink }}}}' }}");
    let (_sandbox, ran) = run_once(&shell_target(&body, &keys), "await: act");
    let statuses = ran.events("status");
    assert_eq!(ran.events("act").len(), 1, "more than ten polls were answered");
    assert_eq!(statuses.len(), 2, "the news, and the first answer asked after it");
    assert!(
        statuses.iter().all(|it| it["role"] == "leader" && it["term"] == 5 && it["since"].is_u64())
    );
}

#[test]
fn a_flood_of_bytes_that_are_not_text_costs_no_observation() {
    let flood =
        r"yes $(printf '\377\376%0200d' 0) | head -c 40000000; echo; head -c 3000000 /dev/zero >&2";
    let (_sandbox, ran) = run_once(&lone(flood, "startup_timeout: 2m"), "await: leader");
    let log = fs::read(ran.exits(0).trial(1).join("n1.log")).unwrap();
    assert!(log.len() <= 16 << 20);
    assert!(String::from_utf8_lossy(&log).contains(r#""role":"leader""#));
}

#[test]
fn output_that_could_hide_an_observation_is_never_passed_over() {
    let cases = [
        ("head -c 3000000 /dev/zero", "a line of over 1 MiB"),
        ("printf 'loading... '", "not one JSON object"),
    ];
    for (prelude, complaint) in cases {
        let (_sandbox, ran) = run_once(&lone(prelude, ""), "await: leader");
        ran.exits(3).says(complaint);
    }
}

#[test]
fn traffic_that_goes_round_the_proxies_is_an_error_and_no_violation() {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    let direct = fs::read_to_string(sandbox.path().join("usurp.yaml"))
        .unwrap()
        .replace("p.dial.peer", "p.listen.peer");
    let sandbox = sandbox.with("usurp.yaml", direct);
    sandbox
        .run("--workload partition --trials 1 --seed 1")
        .exits(3)
        .says("without passing the proxy");
    sandbox.run("doctor").exits(3).says("without passing the proxy").says("`dial` address");
}

#[test]
fn a_cluster_that_never_uses_its_proxies_is_not_blamed_for_ignoring_a_cut() {
    let body = format!("{{% if node.index == 1 %}}{LEAD}{{% endif %}}\n{FOREVER}");
    let (_sandbox, ran) = run_once(
        &shell_target(&body, "ports: { peer: proxied }\nrecovery_bound: 2s\nobserve: [json-lines]"),
        "isolate: leader",
    );
    ran.exits(3).says("no connection has come to a proxy");
}

#[test]
fn max_jobs_caps_the_clusters_that_run_at_once() {
    let sandbox = Sandbox::new()
        .with("usurp.yaml", lone("", "max_jobs: 1"))
        .with("w.yaml", script("await: leader"));
    sandbox
        .run("--workload w.yaml --trials 3 --jobs 3")
        .exits(0)
        .says("1 at once")
        .says("`max_jobs`");
}

#[test]
fn the_doctor_names_the_likely_cause() {
    let quick = "nodes: 1\nstartup_timeout: 2s\n";
    let cases = [
        (
            format!("echo 'elected for term 1'; {FOREVER}"),
            r"observe: [log: 'leader (?<term>\d+)']",
            "no line matched",
        ),
        (
            format!("echo '{{\"term\":1,\"role\":\"master\"}}'; {FOREVER}"),
            "observe: [json-lines]",
            "role words are unmapped. The nodes said: master",
        ),
        (
            format!("({LEAD}; {FOREVER}) | grep leader"),
            "observe: [json-lines]",
            "output is buffered",
        ),
        ("sleep 600 &".to_owned(), "observe: [json-lines]", "the program daemonizes"),
        (
            FOREVER.to_owned(),
            "ports: { a: direct }\nobserve: [{ poll: { http: 'http://{{ node.listen.a }}' }, json: { role: /r } }]",
            "got no answer",
        ),
    ];
    std::thread::scope(|scope| {
        for (body, keys, cause) in &cases {
            scope.spawn(|| {
                drop(
                    Sandbox::new()
                        .with("usurp.yaml", shell_target(body, &format!("{quick}{}", *keys)))
                        .run("doctor")
                        .exits(3)
                        .says(cause),
                )
            });
        }
    });
    let missing =
        "command: [no-such-program]\ninstall: get it from its makers\nobserve: [json-lines]";
    Sandbox::new()
        .with("usurp.yaml", missing)
        .run("doctor")
        .exits(2)
        .says("To install: get it from its makers");
}

#[test]
fn without_terms_only_a_proved_overlap_is_a_violation() {
    let polled = include_str!("../../targets/lease.yaml").replace("  - json-lines\n", "");
    let sandbox = Sandbox::new()
        .with("usurp.yaml", polled + "terms: none\n")
        .with("w.yaml", script("pause: leader"));
    let run = "--workload w.yaml --trials 1 --rounds 3";
    let checks = &sandbox.run(run).exits(0).summary()["checks"];
    assert_eq!(checks["one-leader-per-term"]["result"], "not-applicable");
    assert_eq!(checks["exclusive-leadership"]["result"], "passed");
    sandbox.run(&format!("{run} --set bug=no-expiry-check")).breaks("exclusive-leadership");
}
