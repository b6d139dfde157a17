//! A timer without the millisecond rounding of tokio's.

use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::task::{Context, Poll, ready};
use std::time::Instant;

use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Takes no descriptor until it is first used.
#[derive(Default)]
pub struct Alarm {
    timer: Option<AsyncFd<Timer>>,
    set_for: Option<Instant>,
}

struct Timer(TimerFd);

impl AsRawFd for Timer {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_fd().as_raw_fd()
    }
}

impl Alarm {
    pub fn poll_until(&mut self, cx: &mut Context, deadline: Instant) -> Poll<io::Result<()>> {
        let timer = match &mut self.timer {
            Some(timer) => timer,
            empty => {
                let timer = TimerFd::new(
                    ClockId::CLOCK_MONOTONIC,
                    TimerFlags::TFD_NONBLOCK | TimerFlags::TFD_CLOEXEC,
                )?;
                // SAFETY: `Timer` owns its descriptor, and neither closes nor swaps it while it lives.
                empty.insert(unsafe {
                    AsyncFd::register_with_interest(Timer(timer), Interest::READABLE)
                }?)
            }
        };
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Poll::Ready(Ok(()));
            }
            if self.set_for.replace(deadline) != Some(deadline) {
                timer
                    .get_ref()
                    .0
                    .set(Expiration::OneShot(left.into()), TimerSetTimeFlags::empty())?;
            }
            // Setting it again resets it, so it never has to be read.
            ready!(timer.poll_read_ready(cx))?.clear_ready();
        }
    }
}
