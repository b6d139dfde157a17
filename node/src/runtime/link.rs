//! The connection on which we send to one peer. Its answers come on a connection of its own.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags};
use serde::Serialize;
use socket2::{Domain, Socket, Type};

use super::lines;
use crate::machine::{Peer, Time};

/// New messages are dropped while this many bytes wait.
const QUEUE_LIMIT: usize = 256 << 10;
const REDIAL_GAP: Duration = Duration::from_millis(25);
/// TCP doubles its wait after each loss, and so can sleep through a heal. A fresh connection
/// starts from a short wait again: give up on one that has got nowhere for this long.
const PATIENCE: Duration = Duration::from_millis(700);

enum State {
    Down { retry: Time },
    Dialling { stream: TcpStream, since: Time },
    Up { stream: TcpStream },
}

pub struct Link {
    me: Peer,
    address: SocketAddr,
    state: State,
    /// Holds at least the greeting whenever a connection is wanted and not yet up.
    unsent: Vec<u8>,
}

impl Link {
    pub fn new(me: Peer, address: SocketAddr) -> Self {
        let mut link =
            Link { me, address, state: State::Down { retry: Time::default() }, unsent: Vec::new() };
        link.want_connection();
        link
    }

    pub fn send(&mut self, message: &impl Serialize) {
        self.want_connection();
        if self.unsent.len() < QUEUE_LIMIT {
            lines::encode(message, &mut self.unsent);
        }
    }

    /// The peer is alive, so there is no reason to wait before dialling it.
    pub fn heard(&mut self, now: Time) {
        self.want_connection();
        if let State::Down { retry } = &mut self.state {
            *retry = now;
        }
    }

    pub fn flush(&mut self, now: Time) {
        let due = self.deadline().is_some_and(|deadline| now >= deadline);
        match &self.state {
            State::Down { .. } if due => match dial(self.address) {
                Ok(stream) => self.state = State::Dialling { stream, since: now },
                Err(_) => self.hang_up(now),
            },
            State::Dialling { .. } if due => self.hang_up(now),
            State::Up { stream } if lines::flush(stream, &mut self.unsent).is_err() => {
                self.hang_up(now);
            }
            _ => {}
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        match self.state {
            State::Down { retry } if !self.unsent.is_empty() => Some(retry),
            State::Dialling { since, .. } => Some(since + PATIENCE),
            _ => None,
        }
    }

    pub fn watch(&self) -> Option<PollFd<'_>> {
        let (State::Dialling { stream, .. } | State::Up { stream }) = &self.state else {
            return None;
        };
        let mut events = PollFlags::POLLIN;
        events.set(PollFlags::POLLOUT, !self.unsent.is_empty());
        Some(PollFd::new(stream.as_fd(), events))
    }

    pub fn react(&mut self, now: Time, events: PollFlags) {
        if events == PollFlags::POLLOUT {
            self.state = match std::mem::replace(&mut self.state, State::Down { retry: now }) {
                State::Dialling { stream, .. } => State::Up { stream },
                state => state,
            };
        } else if !events.is_empty() {
            // The peer never writes here, so anything readable is the end.
            self.hang_up(now);
        }
    }

    fn want_connection(&mut self) {
        if matches!(self.state, State::Down { .. }) && self.unsent.is_empty() {
            lines::encode(&self.me, &mut self.unsent);
        }
    }

    fn hang_up(&mut self, now: Time) {
        self.unsent.clear();
        self.state = State::Down { retry: now + REDIAL_GAP };
    }
}

fn dial(address: SocketAddr) -> io::Result<TcpStream> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM.nonblocking(), None)?;
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_user_timeout(Some(PATIENCE))?;
    match socket.connect(&address.into()) {
        Err(error) if error.raw_os_error() != Some(nix::libc::EINPROGRESS) => Err(error),
        _ => Ok(socket.into()),
    }
}
