//! Mistakes in files and on the command line, and files as people really save them.

use crate::sandbox::{Sandbox, script};

const TARGET: &str = "\
params: { timeout_ms: 300 }
ports: { peer: proxied }
command:
  - sleep
  - '{{ params.timeout_ms }}'
observe:
  - json-lines
";

#[test]
fn a_mistake_in_a_target_is_named_with_its_line() {
    let cases = [
        ("  - sleep", "\t- sleep", "usurp.yaml:4:", "indented with a tab"),
        ("ports: ", "ports:\u{a0}", "usurp.yaml:2:", "no-break space"),
        ("command:", "comand:", "usurp.yaml:3:", "did you mean `command`?"),
        ("json-lines", "json-line", "usurp.yaml:7:", "did you mean `json-lines`?"),
        ("proxied", "proxy", "usurp.yaml:2:", "did you mean `proxied`?"),
        ("params.timeout_ms", "params.timeout", "usurp.yaml:5:", "did you mean `timeout_ms`?"),
        ("params.timeout_ms", "node.listen.pear", "usurp.yaml:5:", "did you mean `peer`?"),
        (
            "{{ params.timeout_ms }}",
            "{% for p in peers %}{{ p.dial.per }}{% endfor %}",
            "usurp.yaml:5:",
            "did you mean `peer`?",
        ),
        ("_ms }}'", "_ms '", "usurp.yaml:5:", "syntax error"),
        ("'{{ params.timeout_ms }}'", "{{ params.timeout_ms }}", "usurp.yaml:5:", "needs quotes"),
        (
            "sleep",
            "no-such-program",
            "usurp.yaml:4:",
            "cannot find an executable program `no-such-program`",
        ),
        ("- json-lines", "- log: '(?<trem>.*)'", "usurp.yaml:7:", "did you mean `term`?"),
        ("- json-lines", "- log: '(open'", "usurp.yaml:7:", "unclosed group"),
        ("observe:", "recovery_bound: 150\nobserve:", "usurp.yaml:6:", "write `150ms`"),
        (
            "observe:",
            "checks: [terms-never-fail]\nobserve:",
            "usurp.yaml:6:",
            "did you mean `terms-never-fall`?",
        ),
        ("observe:", "format: 2\nobserve:", "usurp.yaml:6:", "format 1, not 2"),
        ("observe:", "files: { ../x: y }\nobserve:", "usurp.yaml:6:", "inside the node's folder"),
        ("observe:", "env:\n  A: x\n  A: y\nobserve:", "usurp.yaml:8:", "duplicate key `A`"),
        ("observe:", "nodes: 32\nobserve:", "usurp.yaml:6:", "from 1 to 31 nodes"),
    ];
    for (right, wrong, place, advice) in cases {
        let sandbox = Sandbox::new().with("usurp.yaml", TARGET.replacen(right, wrong, 1));
        sandbox.run("--workload pause").exits(2).says(place).says(advice);
        assert!(!sandbox.path().join("results").exists());
    }
}

#[test]
fn a_mistake_in_a_workload_is_named_with_its_line() {
    let cases = [
        ("isolat: leader", "did you mean `isolate`?"),
        ("isolate: leeder", "did you mean `leader`?"),
        ("isolate: n6", "unknown node or role `n6`"),
        ("await: recover", "did you mean `recovery`?"),
        ("hold: 100", "write `100ms`"),
        ("{ pause: leader, mode: reset }", "no option `mode`"),
        ("{ pause: leader, kill: leader }", "two steps"),
        ("{ kill: leader, part: server }", "unknown process `server`"),
    ];
    for (step, advice) in cases {
        let workload = format!("scenarios:\n- name: x\n  steps:\n  - await: leader\n  - {step}\n");
        Sandbox::new()
            .with("w.yaml", workload)
            .run("--workload w.yaml")
            .exits(2)
            .says("w.yaml:5:")
            .says(advice);
    }
}

#[test]
fn a_mistake_on_the_command_line_gets_the_nearest_name() {
    let cases = [
        ("--workload partiton", "did you mean `partition`?"),
        ("--workload pause --target rafft", "did you mean `raft`?"),
        ("--workload pause --set pre_vot=false", "did you mean `pre_vote`?"),
        ("--workload pause --set pre_vote=no", "`true` or `false`"),
        ("--workload pause --set bug=small-quorom", "did you mean `small-quorum`?"),
        ("--workload pause --skip-check no-crashes", "did you mean `no-crash`?"),
        ("--workload pause --recovery-bound 2", "write `2ms` or `2s`"),
        ("--workload pause --trials 0", "--trials"),
        ("--workload missing.yaml", "cannot read the workload file missing.yaml"),
        ("--workload store", "no scenario here suits raft"),
        ("--worklod pause", "--workload"),
        ("--nodes 3", "--workload"),
    ];
    for (arguments, advice) in cases {
        Sandbox::new().run(arguments).exits(2).says(advice);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let bomb: String = (1..12)
        .map(|n| format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9)))
        .collect();
    let cases = [
        ("#".repeat(2 << 20), "over the limit of 1 MiB"),
        ("[".repeat(500_000), "nested too deeply"),
        ("- ".repeat(40) + "x", "more than 32 levels"),
        (format!("k0: &k0 {}\n{bomb}", "x".repeat(100_000)), "aliases expand"),
    ];
    for (text, advice) in cases {
        Sandbox::new().with("w.yaml", text).run("--workload w.yaml").exits(2).says(advice);
    }
}

#[test]
fn a_file_saved_on_windows_means_the_same() {
    let clean = script("pause: leader");
    let windows = format!("\u{feff}\r\n{}\r\n", clean.replace('\n', "  \r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let schedules = [clean.into_bytes(), windows.into_bytes(), utf16].map(|bytes| {
        let sandbox = Sandbox::new().with("w.yaml", bytes);
        let ran = sandbox.run("--workload w.yaml --trials 1 --nodes 3").exits(0);
        std::fs::read_to_string(ran.trial(1).join("schedule.yaml")).unwrap()
    });
    assert!(schedules[0].contains("pause: leader"));
    assert!(schedules.iter().all(|schedule| *schedule == schedules[0]));
}

#[test]
fn init_writes_a_target_that_works_and_never_overwrites_one() {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    sandbox
        .run("doctor")
        .exits(0)
        .says("my-system")
        .says("isolate: leader")
        .says("The target works");
    sandbox.run("--workload mixed --trials 2 --rounds 4 --seed 1").exits(0);
    let sandbox = sandbox.with("usurp.yaml", "mine");
    sandbox.run("init").exits(2).says("usurp.yaml");
    assert_eq!(std::fs::read_to_string(sandbox.path().join("usurp.yaml")).unwrap(), "mine");
}

#[test]
fn list_completions_and_schemas_describe_the_product() {
    let sandbox = Sandbox::new();
    sandbox
        .run("list")
        .exits(0)
        .says("etcd")
        .says("election_timeout=150ms-300ms")
        .says("small-quorum")
        .says("partition");
    sandbox.run("completions bash").exits(0).says("--recovery-bound");
    for (kind, key) in [("target", "observe"), ("workload", "scenarios")] {
        let schema: serde_json::Value =
            serde_json::from_str(&sandbox.run(&format!("schema {kind}")).exits(0).stdout).unwrap();
        assert!(schema["properties"][key].is_object());
        assert_eq!(schema["additionalProperties"], false);
    }
}

#[test]
fn only_verbosity_may_come_before_a_command() {
    Sandbox::new().run("-v list").exits(0);
    Sandbox::new().run("--nodes 3 doctor").exits(2).says("cannot come before `doctor`");
}
