//! One direction of a proxied connection.
//!
//! A cut flow neither reads nor writes. The bytes wait in the kernel's buffers, which are bounded
//! and push back on the sender, and none is ever dropped from a stream that goes on.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use usurp_workloads::{DurationRange, Link};

use super::chute::Chute;
use crate::os::Alarm;

/// A read that fills this is taken for the start of a bulk transfer.
const READ_BYTES: usize = 64 << 10;
/// A read below this is taken for the end of one.
const TRICKLE_BYTES: usize = 2 << 10;
const MAX_QUEUED_BYTES: usize = 1 << 20;
/// A throttled link carries this share of a second's bytes at a time.
const THROTTLE_SLICES: u64 = 100;

thread_local! {
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_BYTES]);
}

/// A link, and the latency that every link has.
pub struct Wire {
    pub link: Link,
    pub latency: Option<DurationRange>,
}

impl Wire {
    fn delays(&self) -> impl Iterator<Item = DurationRange> {
        self.latency.into_iter().chain(self.link.impairment.delay)
    }

    fn draw_delay(&self) -> Duration {
        self.delays().map(|range| range.draw(&mut rand::rng())).sum()
    }

    fn is_instant(&self) -> bool {
        self.latency.is_none() && !self.link.is_degraded()
    }
}

pub enum Outcome {
    /// The source's half-close has been passed on.
    Closed,
    /// The source was reset, and all that it sent before has been passed on.
    SourceReset,
    DestinationGone,
}

enum Cargo {
    Bytes(Bytes),
    /// This many bytes, which wait in the chute.
    Chuted(Chute, usize),
    Close,
    Reset,
}

#[derive(Default)]
pub struct Flow {
    /// With the time at which each is due. Only the front is ever sent, so order is kept.
    queue: VecDeque<(Instant, Cargo)>,
    queued_bytes: usize,
    source_ended: bool,
    source_reset: bool,
    over: bool,
    /// When a throttled link is free again.
    busy_until: Option<Instant>,
    alarm: Alarm,
    /// Empty, and here only during a bulk transfer.
    chute: Option<Chute>,
    in_bulk: bool,
}

impl Flow {
    pub fn is_over(&self) -> bool {
        self.over
    }

    /// A failed write to the source has used up its socket's error, so reading will not show it.
    pub fn expect_reset(&mut self) {
        (self.source_reset, self.source_ended, self.over) = (true, false, false);
    }

    /// A repaired link owes nothing to the delay that it had.
    pub fn rewire(&mut self, wire: &Wire) {
        if !wire.link.is_degraded() {
            let latest = Instant::now() + wire.delays().map(|range| range.most).sum();
            self.queue.iter_mut().for_each(|(due, _)| *due = latest.min(*due));
            self.busy_until = None;
        }
    }

    pub fn poll(
        &mut self,
        cx: &mut Context,
        from: &mut TcpStream,
        to: &mut TcpStream,
        wire: &Wire,
    ) -> Poll<io::Result<Outcome>> {
        if self.over || wire.link.cut.is_some() {
            return Poll::Pending;
        }
        loop {
            let blocked = match self.deliver(cx, to) {
                Poll::Ready(Some(outcome)) => {
                    self.over = true;
                    return Poll::Ready(Ok(outcome));
                }
                delivered => delivered.is_pending(),
            };
            self.busy_until = self.busy_until.filter(|until| *until > Instant::now());
            let has_room =
                !blocked && self.queued_bytes < MAX_QUEUED_BYTES && self.busy_until.is_none();
            if has_room
                && !self.source_ended
                && SCRATCH
                    .with_borrow_mut(|scratch| self.fetch(cx, from, to, wire, scratch))
                    .is_ready()
            {
                continue;
            }
            let due = self.queue.front().filter(|_| !blocked).map(|(due, _)| *due);
            let Some(deadline) = due.into_iter().chain(self.busy_until).min() else {
                return Poll::Pending;
            };
            ready!(self.alarm.poll_until(cx, deadline))?;
        }
    }

    /// Sends what is due. Pending while the destination has no room.
    fn deliver(&mut self, cx: &mut Context, to: &mut TcpStream) -> Poll<Option<Outcome>> {
        while let Some((_, cargo)) =
            self.queue.front_mut().filter(|(due, _)| *due <= Instant::now())
        {
            let left = match cargo {
                Cargo::Bytes(bytes) => {
                    ready!(Pin::new(&mut *to).poll_write(cx, bytes)).map(|written| {
                        self.queued_bytes -= written;
                        bytes.advance(written);
                        bytes.len()
                    })
                }
                Cargo::Chuted(chute, left) => ready!(chute.poll_empty(cx, to)).map(|written| {
                    *left -= written;
                    *left
                }),
                Cargo::Reset => return Poll::Ready(Some(Outcome::SourceReset)),
                Cargo::Close if self.source_reset => {
                    return Poll::Ready(Some(Outcome::SourceReset));
                }
                Cargo::Close => {
                    // If the destination is gone, the other flow finds out.
                    let _ = ready!(Pin::new(to).poll_shutdown(cx));
                    self.queue.pop_front();
                    return Poll::Ready(Some(Outcome::Closed));
                }
            };
            match left {
                Err(_) => return Poll::Ready(Some(Outcome::DestinationGone)),
                Ok(0) => {
                    if let Some((_, Cargo::Chuted(chute, _))) = self.queue.pop_front() {
                        self.chute = self.in_bulk.then_some(chute);
                    }
                }
                Ok(_) => {}
            }
        }
        Poll::Ready(None)
    }

    /// Reads once. On a healthy link the bytes go straight on, without a look at the clock.
    fn fetch(
        &mut self,
        cx: &mut Context,
        from: &mut TcpStream,
        to: &TcpStream,
        wire: &Wire,
        scratch: &mut [u8],
    ) -> Poll<()> {
        let direct = wire.is_instant() && self.queue.is_empty();
        if let Some(chute) = self.chute.as_ref().filter(|_| direct) {
            let cargo = match (ready!(chute.poll_fill(cx, from)), self.chute.take()) {
                (Ok(count @ 1..), Some(chute)) => {
                    self.in_bulk = count >= TRICKLE_BYTES;
                    Cargo::Chuted(chute, count)
                }
                (read, _) => self.ending(read.is_err()),
            };
            self.queue.push_back((Instant::now(), cargo));
            return Poll::Ready(());
        }
        let bandwidth = wire.link.impairment.bandwidth;
        let limit = bandwidth.map_or(READ_BYTES, |it| {
            ((it.bytes_per_second / THROTTLE_SLICES) as usize).clamp(1, READ_BYTES)
        });
        let mut buffer = ReadBuf::new(&mut scratch[..limit]);
        let read = ready!(Pin::new(from).poll_read(cx, &mut buffer));
        let mut bytes = buffer.filled();
        let cargo = if bytes.is_empty() {
            self.ending(read.is_err())
        } else {
            if direct {
                self.chute = (bytes.len() == READ_BYTES).then(Chute::open).flatten();
                // A write that fails here fails again from the queue.
                bytes = &bytes[to.try_write(bytes).unwrap_or(0)..];
                if bytes.is_empty() {
                    return Poll::Ready(());
                }
            }
            self.queued_bytes += bytes.len();
            Cargo::Bytes(Bytes::copy_from_slice(bytes))
        };
        self.busy_until =
            bandwidth.map(|bandwidth| Instant::now() + bandwidth.time_for(bytes.len()));
        self.queue
            .push_back((self.busy_until.unwrap_or_else(Instant::now) + wire.draw_delay(), cargo));
        Poll::Ready(())
    }

    fn ending(&mut self, reset: bool) -> Cargo {
        self.source_ended = true;
        if reset { Cargo::Reset } else { Cargo::Close }
    }
}
