//! The guard's own program. Its standard input is a socket to the controller.
//!
//! It has one thread, so the parent-death signal of its child means what it says, and it can enter
//! a namespace.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::signalfd::SignalFd;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::protocol::{Exit, Launch, Order, Report, line};
use super::tree;

/// The first argument that makes the binary a guard.
pub const ARGUMENT: &str = "--guard";

/// Between looks at a tree that has been signalled.
const GLANCE: Duration = Duration::from_micros(50);

pub fn run() -> io::Result<()> {
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut orders = BufReader::new(&control);
    let Some(launch) = read::<Launch>(&mut orders) else {
        return Ok(());
    };
    let exit = match start(&launch) {
        Ok(mut tree) => {
            let served = tree.serve(&mut orders, &control);
            served.and(tree.kill_all()).map_or_else(Exit::failed, |()| tree.exit)
        }
        Err(error) => Exit::failed(format!("cannot start {}: {error}", launch.program.display())),
    };
    (&control).write_all(&line(&Report::Ended(exit))?)
}

/// None once the controller is gone.
fn read<T: serde::de::DeserializeOwned>(orders: &mut impl BufRead) -> Option<T> {
    serde_json::from_str(&orders.lines().next()?.ok()?).ok()
}

fn start(launch: &Launch) -> io::Result<Tree> {
    prctl::set_name(c"usurp-guard")?;
    prctl::set_child_subreaper(true)?;
    std::fs::metadata("/proc/thread-self/children").map_err(|_| {
        io::Error::other("usurp needs /proc, from a kernel with CONFIG_PROC_CHILDREN")
    })?;
    if let Some(namespace) = &launch.namespace {
        namespace.enter()?;
    }
    let mut command = Command::new(&launch.program);
    command.args(&launch.arguments).envs(&launch.env).current_dir(&launch.dir).stdin(Stdio::null());
    if let Some(input) = &launch.input {
        command.stdin(std::fs::File::open(input)?);
    }
    // A script's `kill 0` must not reach its guard.
    command.process_group(0);
    if let Some(account) = launch.account {
        command.uid(account.uid).gid(account.gid);
    }
    crate::os::die_with_parent(&mut command);
    let main = Pid::from_raw(command.spawn()?.id() as i32);
    Ok(Tree { main: Some(main), exit: Exit::default() })
}

struct Tree {
    /// None once it has been reaped.
    main: Option<Pid>,
    exit: Exit,
}

impl Tree {
    /// Returns when whatever is left of the tree should die.
    fn serve(
        &mut self,
        orders: &mut BufReader<&UnixStream>,
        mut control: &UnixStream,
    ) -> io::Result<()> {
        // Blocked only now, because a child would inherit the mask.
        let watched =
            SigSet::from_iter([Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP]);
        watched.thread_block()?;
        let signals = SignalFd::new(&watched)?;
        control.write_all(&line(&Report::Running)?)?;
        loop {
            let mut ready =
                [control.as_fd(), signals.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            let ordered = !orders.buffer().is_empty();
            if self.is_over() {
                return Ok(());
            }
            poll(&mut ready, if ordered { PollTimeout::ZERO } else { PollTimeout::NONE })?;
            let [by_controller, by_signal] = ready.map(|fd| fd.any() == Some(true));
            if by_signal {
                if signals
                    .read_signal()?
                    .is_some_and(|signal| signal.ssi_signo != Signal::SIGCHLD as u32)
                {
                    return Err(io::Error::other("its guard was told to stop from outside"));
                }
            } else if ordered || by_controller {
                match read(orders) {
                    Some(Order::Pause) => {
                        pause()?;
                        control.write_all(&line(&Report::Paused)?)?;
                    }
                    Some(Order::Resume) => {
                        signal_all(Signal::SIGCONT)?;
                        control.write_all(&line(&Report::Running)?)?;
                    }
                    Some(Order::Terminate) => {
                        self.exit.asked = true;
                        signal_all(Signal::SIGTERM)?;
                        signal_all(Signal::SIGCONT)?;
                    }
                    Some(Order::Kill) | None => {
                        self.exit.asked = true;
                        return Ok(());
                    }
                }
            }
        }
    }

    /// After SIGTERM the children get their time too; otherwise the tree ends with its program.
    fn is_over(&mut self) -> bool {
        let children = self.reap();
        self.exit.left_children = children && self.main.is_none() && !self.exit.asked;
        !children || self.exit.left_children
    }

    /// Whether any child is left.
    fn reap(&mut self) -> bool {
        loop {
            let status = match waitpid(None, Some(WaitPidFlag::WNOHANG | WaitPidFlag::__WALL)) {
                Ok(WaitStatus::StillAlive) => return true,
                Err(Errno::ECHILD) => return false,
                Ok(status) if status.pid() == self.main => status,
                _ => continue,
            };
            self.main = None;
            match status {
                WaitStatus::Exited(_, code) => self.exit.code = Some(code),
                WaitStatus::Signaled(_, signal, _) => self.exit.signal = Some(signal.to_string()),
                _ => {}
            }
        }
    }

    /// Orphans come to the guard, so going round until no child is left catches every fork.
    fn kill_all(&mut self) -> io::Result<()> {
        while self.reap() {
            signal_all(Signal::SIGKILL)?;
            std::thread::sleep(GLANCE);
        }
        Ok(())
    }
}

/// Signals all that it may, even if it then fails for one that it may not.
fn signal_all(signal: Signal) -> io::Result<Vec<Pid>> {
    let tree = tree::descendants(Pid::this());
    // Any other failure is that of a process that has exited since it was listed.
    let refused = tree.iter().filter(|pid| kill(**pid, signal) == Err(Errno::EPERM));
    match refused.max() {
        Some(pid) => Err(io::Error::other(format!(
            "usurp may not signal process {pid}, which has become another user's and is left running"
        ))),
        None => Ok(tree),
    }
}

/// A process can fork before it stops, so this goes on until a stopped tree has no new member.
fn pause() -> io::Result<()> {
    loop {
        let signalled = signal_all(Signal::SIGSTOP)?;
        if signalled.iter().all(|pid| tree::is_stopped(*pid))
            && tree::descendants(Pid::this()) == signalled
        {
            return Ok(());
        }
        std::thread::sleep(GLANCE);
    }
}
