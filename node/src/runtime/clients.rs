//! The client port: a line in, a line out, one request at a time on each connection.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags};
use serde::Serialize;
use serde_json::json;

use super::lines::{self, Incoming};
use crate::machine::{Client, Input, Machine};

/// Past this the oldest connection is closed, well before descriptors run out.
const MOST_CONNECTIONS: usize = 512;

struct Session {
    lines: Incoming,
    unsent: Vec<u8>,
    awaits_answer: bool,
}

impl Session {
    fn is_idle(&self) -> bool {
        !self.awaits_answer && self.unsent.is_empty()
    }

    fn answer(&mut self, answer: &impl Serialize) {
        self.awaits_answer = false;
        lines::encode(answer, &mut self.unsent);
        self.flush();
    }

    fn flush(&mut self) {
        if lines::flush(&self.lines.stream, &mut self.unsent).is_err() {
            self.unsent.clear();
            self.lines.ended = true;
        }
    }
}

pub struct Clients {
    listener: Option<TcpListener>,
    sessions: BTreeMap<Client, Session>,
    accepted: u64,
}

impl Clients {
    pub fn bind(port: Option<SocketAddr>) -> anyhow::Result<Self> {
        Ok(Clients {
            listener: port.map(lines::listen).transpose()?,
            sessions: BTreeMap::new(),
            accepted: 0,
        })
    }

    pub fn answer(&mut self, client: Client, answer: &impl Serialize) {
        if let Some(session) = self.sessions.get_mut(&client) {
            session.answer(answer);
        }
    }

    pub fn take_requests<M: Machine>(&mut self, inputs: &mut Vec<Input<M>>) {
        self.sessions.retain(|&client, session| {
            while session.is_idle() {
                match session.lines.next_line() {
                    Some(Ok(request)) => {
                        session.awaits_answer = true;
                        inputs.push(Input::Request(client, request));
                    }
                    Some(Err(error)) => {
                        let reason = format!("bad request: {error}");
                        session.answer(&json!({"result": "failed", "reason": reason}));
                    }
                    None => return !session.lines.ended,
                }
            }
            true
        });
    }

    pub fn watch<'a>(&'a self, watched: &mut Vec<PollFd<'a>>) {
        watched.extend(self.sessions.values().map(|session| {
            let mut events = PollFlags::empty();
            events.set(PollFlags::POLLIN, session.is_idle());
            events.set(PollFlags::POLLOUT, !session.unsent.is_empty());
            session.lines.watch(events)
        }));
        let listener = self.listener.as_ref().map(AsFd::as_fd);
        watched.extend(listener.map(|fd| PollFd::new(fd, PollFlags::POLLIN)));
    }

    /// Takes from `ready` one item for each that `watch` added, in the same order.
    pub fn react(&mut self, ready: &mut impl Iterator<Item = PollFlags>) {
        self.sessions.retain(|_, session| {
            let events = ready.next().unwrap_or(PollFlags::empty());
            if events.contains(PollFlags::POLLIN) {
                session.lines.receive();
            }
            session.flush();
            !events.intersects(PollFlags::POLLERR | PollFlags::POLLHUP)
        });
        if ready.next().is_some_and(|events| !events.is_empty()) {
            self.accept();
        }
    }

    /// Takes all who wait, and their requests, so that they are served in this very batch.
    fn accept(&mut self) {
        while let Some(Ok(mut lines)) = self.listener.as_ref().map(Incoming::accept) {
            if self.sessions.len() == MOST_CONNECTIONS {
                self.sessions.pop_first();
            }
            lines.receive();
            let session = Session { lines, unsent: Vec::new(), awaits_answer: false };
            self.accepted += 1;
            self.sessions.insert(Client(self.accepted), session);
        }
    }
}
