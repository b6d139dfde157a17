//! Hosts that are not kind: shared folders, low limits, full disks, nobody listening.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};

use crate::sandbox::{Ran, Sandbox, script};

const SMALL: &str = "--workload mixed --nodes 3 --trials 2 --rounds 3 --seed 1";
const NOBODY: u32 = 65534;

/// Runs usurp from a shell that has first run `prelude`.
fn after(sandbox: &Sandbox, prelude: &str, arguments: &str) -> Ran {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{prelude}; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_usurp")]);
    sandbox.ran(shell.current_dir(sandbox.path()).output().unwrap())
}

/// Runs a copy of usurp as an ordinary user, who may not be able to reach the original.
fn as_ordinary_user(sandbox: &Sandbox, arguments: &str) -> Ran {
    let copy = sandbox.path().join("usurp");
    // By another process: a file that this one had open for writing could be busy in a fork.
    assert!(
        Command::new("cp").arg(env!("CARGO_BIN_EXE_usurp")).arg(&copy).status().unwrap().success()
    );
    fs::set_permissions(sandbox.path(), PermissionsExt::from_mode(0o777)).unwrap();
    let mut command = Command::new(copy);
    if nix::unistd::Uid::effective().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    sandbox.ran(command.args(arguments.split(' ')).current_dir(sandbox.path()).output().unwrap())
}

#[test]
fn four_runs_share_a_folder_and_leave_nothing_else_behind() {
    let sandbox = Sandbox::new();
    let temporary = sandbox.path().join("tmp");
    fs::create_dir(&temporary).unwrap();
    let start = |_| {
        sandbox
            .command(SMALL)
            .env("TMPDIR", &temporary)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for run in [0; 4].map(start) {
        sandbox.ran(run.wait_with_output().unwrap()).exits(0);
    }
    let entries = fs::read_dir(sandbox.path().join("results")).unwrap();
    let runs: BTreeSet<_> =
        entries.map(|entry| entry.unwrap().path().canonicalize().unwrap()).collect();
    assert_eq!(runs.len(), 4);
    assert!(
        runs.iter()
            .all(|run| run.join("summary.json").is_file() && !run.join("trials/001/data").exists())
    );
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
fn a_low_limit_on_open_files_lowers_the_jobs_or_is_refused() {
    let sandbox = Sandbox::new();
    after(&sandbox, "ulimit -n 160", SMALL).exits(0).says("the limit on open files");
    after(&sandbox, "ulimit -n 40", SMALL).exits(2).says("ulimit -n");
}

#[test]
fn a_history_that_cannot_be_written_is_never_a_pass() {
    let sandbox = Sandbox::new();
    // Writes past 8 KiB fail, as they would on a full disk.
    let ran =
        after(&sandbox, "trap '' XFSZ; ulimit -f 16", "--workload pause --trials 1 --rounds 200");
    assert!(matches!(ran.code, Some(2 | 3)), "{:?}", ran.code);
    ran.says("File too large");
}

#[test]
fn a_run_needs_no_reader_for_its_output() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command(&format!("{SMALL} -v"));
    let output = command.stdout(writer.try_clone().unwrap()).stderr(writer).output().unwrap();
    assert_eq!(sandbox.ran(output).exits(0).summary()["verdict"], "valid");
    assert_eq!(after(&sandbox, "exec <&- >&- 2>&-", SMALL).exits(0).summary()["verdict"], "valid");
}

#[test]
fn an_ordinary_user_can_run_it_but_not_into_a_read_only_folder() {
    let sandbox = Sandbox::new();
    as_ordinary_user(&sandbox, SMALL).exits(0);
    let locked = sandbox.path().join("locked");
    fs::create_dir(&locked).unwrap();
    fs::set_permissions(locked, PermissionsExt::from_mode(0o555)).unwrap();
    as_ordinary_user(&sandbox, &format!("{SMALL} --results locked"))
        .exits(2)
        .says("locked")
        .says("Permission denied");
}

#[test]
fn a_controller_that_is_frozen_past_the_bound_blames_nobody() {
    let sandbox = Sandbox::new().with("w.yaml", script("isolate: leader"));
    let mut command = sandbox.command("--workload w.yaml --trials 1 --nodes 3 --recovery-bound 2s --set election_timeout=500ms-700ms -v");
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("isolate: leader")));
    let controller = nix::unistd::Pid::from_raw(run.id() as i32);
    kill(controller, Signal::SIGSTOP).unwrap();
    // This is the fault, not a wait for anything.
    std::thread::sleep(std::time::Duration::from_millis(2200));
    kill(controller, Signal::SIGCONT).unwrap();
    log.for_each(drop);
    let ran = sandbox.ran(run.wait_with_output().unwrap()).exits(0);
    assert!(
        ran.events("stall")
            .iter()
            .any(|it| it["t"].as_u64().unwrap() - it["since"].as_u64().unwrap() > 2_000_000)
    );
}
