//! What a nightly job does: shards, baselines, sweeps, and finding its way back to a failure.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, script};

fn sandbox() -> Sandbox {
    Sandbox::new().with("w.yaml", script("pause: leader, await: recovery"))
}

#[test]
fn shards_merge_into_one_run_and_a_lone_one_does_not_pass() {
    let sandbox = sandbox();
    let shards = ["1/2", "2/2"].map(|shard| {
        let ran = sandbox.run(&format!("--workload w.yaml --trials 5 --seed 7 --shard {shard}"));
        let name = ran.exits(0).folder.file_name().unwrap().display().to_string();
        format!("results/{name}")
    });
    let merged = sandbox.run(&format!("report {} results/latest --json", shards[0])).exits(0);
    let summary: Value = serde_json::from_str(&merged.stdout).unwrap();
    assert_eq!(summary, merged.summary());
    assert_eq!([&summary["trials"], &summary["faults"]], [5, 5]);
    assert!((1..=5).all(|trial| merged.history(trial)[0]["trial"] == trial));
    let lone = sandbox.run(&format!("report {}", shards[0]));
    lone.exits(3).says("shard 2/2 of w with seed 7 is missing");
}

#[test]
fn a_longer_timeout_is_a_regression() {
    let sandbox = sandbox();
    let night = |timeout: &str| {
        sandbox.run(&format!(
            "--workload w.yaml --nodes 3 --trials 10 --rounds 4 --baseline results/latest \
             --set election_timeout={timeout}"
        ))
    };
    let first = night("100ms-200ms").exits(0).says("no baseline at results/latest");
    fs::copy(first.folder.join("summary.json"), sandbox.path().join("old.json")).unwrap();
    night("500ms-700ms").exits(1).says("election_timeout: 100ms-200ms -> 500ms-700ms");
    sandbox.run("report results/latest").exits(1).says("Regression: p50");
    sandbox.run("compare old.json results/latest").exits(1);
    sandbox.run("compare old.json results/latest --tolerance 2000%").exits(0);
    sandbox.run("compare absent.json results/latest").exits(2).says("absent.json");
}

#[test]
fn a_sweep_is_one_run_for_each_value() {
    let sandbox = sandbox();
    let values = ["150ms-300ms", "200ms-400ms"];
    let sweep = format!("--sweep election_timeout={}", values.join(","));
    let ran = sandbox.run(&format!("--workload w.yaml --trials 2 {sweep}")).exits(0);
    let summary = ran.says("needless/min").summary();
    assert_eq!(summary["runs"][0]["seed"], summary["runs"][1]["seed"]);
    for (index, value) in values.into_iter().enumerate() {
        let run = &summary["runs"][index];
        let alone = sandbox.run(&format!("report results/{} --json", run["folder"])).exits(0);
        let alone: Value = serde_json::from_str(&alone.stdout).unwrap();
        assert_eq!(alone["settings"]["params"]["election_timeout"], value);
        assert_eq!([&run["value"], &run["recovery"]], [&json!(value), &alone["recovery"]]);
    }
}

#[test]
fn a_bad_sweep_starts_nothing() {
    let sandbox = sandbox();
    for (options, complaint) in [
        ("--sweep bug=none,nope", "--sweep bug=nope"),
        ("--sweep election_timeot=1s,2s", "election_timeout"),
        ("--sweep fsync=true,false --set fsync=true", "both --set and --sweep"),
        ("--sweep fsync=true,false --baseline old.json", "cannot be used with"),
    ] {
        sandbox.run(&format!("--workload w.yaml {options}")).exits(2).says(complaint);
    }
    assert!(!sandbox.path().join("results").exists());
}

#[test]
fn an_interrupt_ends_the_whole_sweep() {
    let sandbox = sandbox();
    let mut command =
        sandbox.command("--workload w.yaml --duration 1h --jobs 1 --sweep fsync=false,true");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap());
    progress.read_line(&mut String::new()).unwrap();
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    let ran = sandbox.ran(child.wait_with_output().unwrap());
    ran.exits(3).says("the sweep stopped before true");
}

fn command_to_play_again(ran: &Ran) -> String {
    let text = fs::read_to_string(ran.trial(1).join("failure.txt")).unwrap();
    let command = text.lines().find_map(|line| line.strip_prefix("    usurp "));
    command.unwrap().to_owned()
}

#[test]
fn the_command_in_failure_txt_fails_again() {
    let sandbox = sandbox();
    let ran = sandbox.run("--workload w.yaml --trials 1 --nodes 3 --recovery-bound 50ms --set election_timeout=400ms-500ms");
    let command = command_to_play_again(&ran.breaks("bounded-recovery"));
    assert!(command.contains("schedule.yaml"), "{command}");
    sandbox.run(&command).breaks("bounded-recovery");
}

#[test]
fn the_command_works_for_a_cluster_that_never_came_up() {
    let sandbox = sandbox()
        .with("usurp.yaml", "name: dud\nnodes: 3\ncommand: ['false']\nobserve: [json-lines]\n");
    let ran = sandbox.run("--workload w.yaml --trials 1").exits(3);
    sandbox.run(&command_to_play_again(&ran)).exits(3);
}

#[test]
fn a_summary_that_cannot_be_printed_is_an_error_unless_nobody_is_reading() {
    let sandbox = sandbox();
    sandbox.run("--workload w.yaml --trials 1 --nodes 3").exits(0);
    let report_to = |stdout: Stdio| {
        let mut command = sandbox.command("report results/latest --json");
        sandbox.ran(command.stdout(stdout).output().unwrap())
    };
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    report_to(full.into()).exits(2).says("No space left");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    report_to(writer.into()).exits(0);
}

#[test]
fn init_adds_a_workflow_and_overwrites_nothing() {
    let sandbox = Sandbox::new().with("usurp.yaml", "mine");
    let read = |name| fs::read_to_string(sandbox.path().join(name)).unwrap();
    sandbox.run("init --ci").exits(0);
    assert!(read(".github/workflows/usurp.yml").contains("vars.USURP_URL"));
    assert_eq!(read("usurp.yaml"), "mine");
    sandbox.run("init --ci").exits(2).says("cannot create");
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_pass_actionlint() {
    let status = std::process::Command::new("sh")
        .args(["-c", "actionlint templates/nightly.yml ../.github/workflows/*.yml"])
        .status();
    assert!(status.unwrap().success());
}

#[test]
fn the_trials_that_fail_fast_stops_do_not_bury_the_one_that_failed() {
    let sandbox = Sandbox::new();
    let ran =
        sandbox.run("--workload kill --set bug=forget-term --rounds 1000 --fail-fast").exits(1);
    let summary = ran.summary();
    let explained = (1..=8).filter(|trial| ran.trial(*trial).join("failure.txt").exists());
    assert_eq!(summary["invalid_trials"], explained.count());
    assert_eq!(summary["inconclusive_trials"], 0);
}

#[test]
fn a_sweep_is_not_taken_for_a_run() {
    let sandbox = sandbox();
    sandbox.run("--workload w.yaml --trials 1 --nodes 3 --sweep pre_vote=true,false").exits(0);
    for command in ["report results/latest", "compare results/latest results/latest"] {
        sandbox.run(command).exits(2).says("is a sweep of pre_vote");
    }
}
