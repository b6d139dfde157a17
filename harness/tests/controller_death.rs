//! However the controller ends, in the middle of a pause, no node outlives it.
//!
//! Nothing should make the real binary panic, so this one doubles as a controller that can.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Trial};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};

const AS_CONTROLLER: &str = "USURP_TEST_CONTROLLER";

/// Each node is a shell, a child in a session of its own, and an orphan. All hold the pipe open.
const TARGET: &str = r#"
command:
  - sh
  - -c
  - |
    exec 9>"$0"
    setsid sleep 600 &
    (setsid sleep 600 &)
    echo '{"term":1,"role":"{{ "leader" if node.index == 1 else "follower" }}"}'
    wait
  - "{{ target_dir }}/alive"
observe: [json-lines]
"#;
const WORKLOAD: &str = "scenarios: [{name: freeze, steps: [pause: all, hold: 10m]}]";

fn main() -> ExitCode {
    if std::env::var_os(AS_CONTROLLER).is_some() {
        if std::env::args().any(|argument| argument == "--workload") {
            std::thread::spawn(|| {
                std::io::stdin().read_exact(&mut [0]).map(|()| panic!("as the test asked"))
            });
        }
        return usurp::cli::main();
    }
    let deaths = [
        ("ctrl_c", Some(Signal::SIGINT), Some(3)),
        ("sigterm", Some(Signal::SIGTERM), Some(3)),
        ("sigkill", Some(Signal::SIGKILL), None),
        ("panic", None, Some(3)),
    ];
    let tests = deaths.map(|(name, signal, code)| {
        Trial::test(format!("no_node_outlives_{name}"), move || {
            ends_cleanly(signal, code);
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), tests.into()).exit_code()
}

fn ends_cleanly(signal: Option<Signal>, code: Option<i32>) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("usurp.yaml"), TARGET).unwrap();
    fs::write(path("w.yaml"), WORKLOAD).unwrap();
    mkfifo(&path("alive"), Mode::S_IRWXU).unwrap();
    let mut alive = File::options()
        .read(true)
        .custom_flags(OFlag::O_NONBLOCK.bits())
        .open(path("alive"))
        .unwrap();
    fcntl(&alive, FcntlArg::F_SETFL(OFlag::empty())).unwrap();
    let usurp = |arguments: &str| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(arguments.split(' '))
            .env(AS_CONTROLLER, "1")
            .env_remove("RUST_LOG")
            .current_dir(folder.path());
        command
    };

    let mut controller = usurp("--workload w.yaml --trials 1 -vv");
    let mut controller = controller
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(controller.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains(r#""node":"n3","state":"paused""#)));
    match signal {
        // To the group, as a terminal or a CI runner sends it.
        Some(signal) => killpg(Pid::from_raw(controller.id() as i32), signal).unwrap(),
        None => controller.stdin.take().unwrap().write_all(b"!").unwrap(),
    }
    assert_eq!(controller.wait().unwrap().code(), code);

    let mut hung_up = [PollFd::new(std::os::fd::AsFd::as_fd(&alive), PollFlags::POLLIN)];
    assert_eq!(poll(&mut hung_up, 60_000u16), Ok(1), "a node is still alive");
    assert_eq!(alive.read(&mut [0]).unwrap(), 0);

    let check = usurp("check results/latest/trials/001/history.jsonl --json").output().unwrap();
    assert_eq!(check.status.code(), Some(3));
    let summary: serde_json::Value = serde_json::from_slice(&check.stdout).unwrap();
    assert_eq!(summary["checks"]["one-leader-per-term"]["evidence"], 1);
    if matches!(signal, Some(Signal::SIGINT | Signal::SIGTERM)) {
        assert!(
            fs::read_to_string(path("results/latest/summary.json"))
                .unwrap()
                .contains("interrupted")
        );
    }
}
