//! The controller's handle on a guard and the tree under it.

use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::Duration;

use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe::Receiver;
use tokio::process::{Child, Command};
use tokio::sync::watch;

use super::protocol::{Exit, Launch, Order, Report, line};

/// Dropping it kills the tree.
pub struct Guarded {
    control: UnixStream,
    /// None until the program has started, or failed to.
    latest: watch::Receiver<Option<Report>>,
    guard: Pid,
}

pub struct Pipes {
    pub stdout: Receiver,
    pub stderr: Receiver,
}

impl Guarded {
    pub fn spawn(launch: &Launch) -> io::Result<(Self, Pipes)> {
        let (mut control, theirs) = UnixStream::pair()?;
        let mut child = Command::new("/proc/self/exe")
            .arg0("usurp")
            .arg(super::guard::ARGUMENT)
            // Ctrl-C is for the controller, which then stops the nodes in order.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (Some(pid), Some(stdout), Some(stderr)) =
            (child.id(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("a child that was just spawned with pipes has them, and an id");
        };
        let pipes = Pipes {
            stdout: Receiver::from_owned_fd(stdout.into_owned_fd()?)?,
            stderr: Receiver::from_owned_fd(stderr.into_owned_fd()?)?,
        };
        control.write_all(&line(launch)?)?;
        control.set_nonblocking(true)?;
        let (sender, latest) = watch::channel(None);
        tokio::task::spawn_local(follow(
            tokio::net::UnixStream::from_std(control.try_clone()?)?,
            child,
            sender,
        ));
        Ok((Self { control, latest, guard: Pid::from_raw(pid as i32) }, pipes))
    }

    /// Runs a program to its end, and returns the first `limit` bytes of each of its streams.
    pub async fn run(
        launch: &Launch,
        limit: usize,
        started: impl FnOnce(),
    ) -> io::Result<(Exit, [Vec<u8>; 2])> {
        let (process, pipes) = Self::spawn(launch)?;
        let read = async |mut pipe: Receiver| {
            let mut bytes = Vec::new();
            (&mut pipe).take(limit as u64).read_to_end(&mut bytes).await?;
            tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await.map(|_| bytes)
        };
        if process.started().await.is_ok() {
            started();
        }
        let (stdout, stderr) = tokio::try_join!(read(pipes.stdout), read(pipes.stderr))?;
        Ok((process.ended().await, [stdout, stderr]))
    }

    /// Every process of the tree is a descendant of this one.
    pub fn guard(&self) -> Pid {
        self.guard
    }

    /// An error says why the program could not be started.
    pub async fn started(&self) -> Result<(), String> {
        match self.until(|_| true).await {
            Report::Ended(Exit { failure: Some(why), .. }) => Err(why),
            _ => Ok(()),
        }
    }

    /// False if the tree ended first.
    pub async fn pause(&self) -> bool {
        self.order(Order::Pause);
        self.until(|report| *report == Report::Paused).await == Report::Paused
    }

    /// False if the tree ended first.
    pub async fn resume(&self) -> bool {
        self.order(Order::Resume);
        self.until(|report| *report == Report::Running).await == Report::Running
    }

    pub async fn kill(&self) -> Exit {
        self.order(Order::Kill);
        self.ended().await
    }

    /// SIGTERM, and SIGKILL for what is left after `patience`.
    pub async fn terminate(&self, patience: Duration) -> Exit {
        self.order(Order::Terminate);
        match tokio::time::timeout(patience, self.ended()).await {
            Ok(exit) => exit,
            Err(_) => self.kill().await,
        }
    }

    pub async fn ended(&self) -> Exit {
        match self.until(|_| false).await {
            Report::Ended(exit) => exit,
            other => unreachable!("nothing but the end was awaited, yet got {other:?}"),
        }
    }

    fn order(&self, order: Order) {
        // It fails only if the guard is gone, and `follow` reports that.
        let _ = line(&order).and_then(|line| (&self.control).write_all(&line));
    }

    /// Waits for a wanted report, or for the end.
    async fn until(&self, wanted: impl Fn(&Report) -> bool) -> Report {
        let mut latest = self.latest.clone();
        let settled = |report: &Report| wanted(report) || matches!(report, Report::Ended(_));
        let report = latest.wait_for(|report| report.as_ref().is_some_and(settled)).await;
        report.ok().and_then(|report| report.clone()).unwrap_or_else(lost_guard)
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        self.order(Order::Kill);
    }
}

fn lost_guard() -> Report {
    Report::Ended(Exit::failed("its guard was killed from outside"))
}

async fn follow(
    control: tokio::net::UnixStream,
    mut guard: Child,
    latest: watch::Sender<Option<Report>>,
) {
    let mut reports = BufReader::new(control).lines();
    let last = loop {
        match reports
            .next_line()
            .await
            .ok()
            .flatten()
            .and_then(|line| serde_json::from_str(&line).ok())
        {
            Some(ended @ Report::Ended(_)) => break ended,
            None => break lost_guard(),
            report => latest.send_replace(report),
        };
    };
    // The guard holds the output pipes too, so they end only when it has.
    let _ = guard.wait().await;
    latest.send_replace(Some(last));
}
