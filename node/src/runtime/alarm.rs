//! The process's clock, and a timer on it that is finer than a millisecond.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};

use crate::machine::Time;

pub struct Alarm {
    start: Instant,
    timer: TimerFd,
    set_for: Option<Time>,
}

impl Alarm {
    pub fn new() -> nix::Result<Self> {
        Ok(Alarm {
            start: Instant::now(),
            timer: TimerFd::new(ClockId::CLOCK_MONOTONIC, TimerFlags::TFD_CLOEXEC)?,
            set_for: None,
        })
    }

    pub fn start_from_zero(&mut self) {
        self.start = Instant::now();
    }

    pub fn now(&self) -> Time {
        Time(self.start.elapsed())
    }

    /// The kernel is given a span, not an instant, because our clock may be a faked one.
    pub fn set(&mut self, deadline: Time) -> nix::Result<()> {
        if self.set_for.replace(deadline) == Some(deadline) {
            return Ok(());
        }
        // Zero would switch the timer off, and "never" would overflow it.
        let span = deadline.0.saturating_sub(self.now().0);
        let span = span.clamp(Duration::from_micros(1), Duration::from_secs(3600));
        self.timer.set(Expiration::OneShot(span.into()), TimerSetTimeFlags::empty())
    }

    /// The timer stays readable until the next `set`, which must therefore not be skipped.
    pub fn rang(&mut self) {
        self.set_for = None;
    }
}

impl AsFd for Alarm {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.timer.as_fd()
    }
}
