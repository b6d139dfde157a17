//! Messages to and from the other processes. A connection opens with its sender's number.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags};
use serde::Serialize;

use super::lines::{self, Incoming};
use super::link::Link;
use crate::machine::{Input, Machine, Peer, Time};

/// A peer that gave up on a connection during a cut cannot tell us so. They would pile up.
const CONNECTIONS_PER_PEER: usize = 4;

struct Caller {
    lines: Incoming,
    peer: Option<Peer>,
    heard: Time,
}

pub struct Peers {
    listener: TcpListener,
    links: BTreeMap<Peer, Link>,
    callers: Vec<Caller>,
}

impl Peers {
    pub fn bind(
        me: Peer,
        port: SocketAddr,
        peers: Vec<(Peer, SocketAddr)>,
    ) -> anyhow::Result<Self> {
        let link = |(peer, address)| (peer, Link::new(me, address));
        Ok(Peers {
            listener: lines::listen(port)?,
            links: peers.into_iter().map(link).collect(),
            callers: Vec::new(),
        })
    }

    pub fn send(&mut self, peer: Peer, message: &impl Serialize) {
        if let Some(link) = self.links.get_mut(&peer) {
            link.send(message);
        }
    }

    pub fn flush(&mut self, now: Time) {
        self.links.values_mut().for_each(|link| link.flush(now));
    }

    pub fn deadlines(&self) -> impl Iterator<Item = Time> {
        self.links.values().filter_map(Link::deadline)
    }

    pub fn watch<'a>(&'a self, watched: &mut Vec<PollFd<'a>>) {
        let readable = |caller: &'a Caller| caller.lines.watch(PollFlags::POLLIN);
        watched.extend(self.links.values().filter_map(Link::watch));
        watched.extend(self.callers.iter().map(readable));
        watched.push(PollFd::new(self.listener.as_fd(), PollFlags::POLLIN));
    }

    /// Takes from `ready` one item for each that `watch` added, in the same order.
    pub fn react<M: Machine>(
        &mut self,
        now: Time,
        ready: &mut impl Iterator<Item = PollFlags>,
        inputs: &mut Vec<Input<M>>,
    ) {
        let links = self.links.values_mut();
        for (link, events) in links.filter(|l| l.watch().is_some()).zip(&mut *ready) {
            link.react(now, events);
        }
        for (caller, events) in self.callers.iter_mut().zip(&mut *ready) {
            if !events.is_empty() && caller.read(now, &mut self.links, inputs).is_none() {
                caller.lines.ended = true;
            }
        }
        self.callers.retain(|caller| !caller.lines.ended);
        if ready.next().is_some_and(|events| !events.is_empty()) {
            self.accept(now);
        }
    }

    fn accept(&mut self, now: Time) {
        if self.callers.len() > self.links.len() * CONNECTIONS_PER_PEER {
            self.callers.sort_by_key(|caller| caller.heard);
            self.callers.remove(0);
        }
        if let Ok(lines) = Incoming::accept(&self.listener) {
            self.callers.push(Caller { lines, peer: None, heard: now });
        }
    }
}

impl Caller {
    /// Returns `None` if the caller turns out to be no peer of ours.
    fn read<M: Machine>(
        &mut self,
        now: Time,
        links: &mut BTreeMap<Peer, Link>,
        inputs: &mut Vec<Input<M>>,
    ) -> Option<()> {
        self.lines.receive();
        if self.lines.ended {
            return Some(());
        }
        self.heard = now;
        if self.peer.is_none() {
            self.peer = self.lines.next_line().transpose().ok()?;
        }
        if let Some(peer) = self.peer {
            links.get_mut(&peer)?.heard(now);
            while let Some(message) = self.lines.next_line() {
                inputs.push(Input::Message(peer, message.ok()?));
            }
        }
        Some(())
    }
}
