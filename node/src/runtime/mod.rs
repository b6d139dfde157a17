//! Sockets, a disk and a clock for a state machine: one thread around `poll`.

mod alarm;
mod clients;
mod journal;
mod lines;
mod link;
mod peers;

use std::io::Write;
use std::net::SocketAddr;
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde::Serialize;

use crate::machine::{Effects, Input, Machine, Peer, Time};
use alarm::Alarm;
use clients::Clients;
pub use journal::Journal;
use peers::Peers;

/// Where a machine's records go.
pub trait Disk<M: Machine> {
    /// Called before each batch of inputs, for a machine that shares its disk with another.
    fn refresh(&mut self, _machine: &mut M) -> anyhow::Result<()> {
        Ok(())
    }

    fn store(&mut self, effects: &Effects<M>) -> anyhow::Result<()>;
}

impl<M: Machine> Disk<M> for Journal {
    fn store(&mut self, effects: &Effects<M>) -> anyhow::Result<()> {
        self.save(&effects.records, effects.rewrite)
    }
}

pub struct Runtime {
    alarm: Alarm,
    peers: Peers,
    clients: Clients,
}

impl Runtime {
    pub fn bind(
        me: Peer,
        peer_port: SocketAddr,
        client_port: Option<SocketAddr>,
        peers: Vec<(Peer, SocketAddr)>,
    ) -> anyhow::Result<Self> {
        Ok(Runtime {
            alarm: Alarm::new()?,
            peers: Peers::bind(me, peer_port, peers)?,
            clients: Clients::bind(client_port)?,
        })
    }

    /// Drives `machine` for as long as the disk works. Its time begins now, after its records
    /// were read, so a wait counted from zero is never cut short by a slow start.
    pub fn serve<M: Machine>(
        mut self,
        mut machine: M,
        mut disk: impl Disk<M>,
        mut effects: Effects<M>,
    ) -> anyhow::Result<()> {
        self.alarm.start_from_zero();
        loop {
            disk.store(&effects)?;
            self.emit(std::mem::take(&mut effects));
            let inputs = self.wait(machine.deadline())?;
            disk.refresh(&mut machine)?;
            for input in inputs {
                machine.handle(self.alarm.now(), input, &mut effects);
            }
            // The timer goes last: after a stall, what was waiting may well put it off.
            let now = self.alarm.now();
            if now >= machine.deadline() {
                machine.handle(now, Input::Timer, &mut effects);
            }
        }
    }

    fn emit<M: Machine>(&mut self, effects: Effects<M>) {
        print(&effects.reports);
        for (peer, message) in &effects.messages {
            self.peers.send(*peer, message);
        }
        self.peers.flush(self.alarm.now());
        for (client, answer) in &effects.answers {
            self.clients.answer(*client, answer);
        }
    }

    /// Sleeps until something arrives or `deadline` comes.
    fn wait<M: Machine>(&mut self, deadline: Time) -> anyhow::Result<Vec<Input<M>>> {
        let mut inputs = Vec::new();
        self.clients.take_requests(&mut inputs);
        if !inputs.is_empty() {
            return Ok(inputs);
        }
        self.alarm.set(self.peers.deadlines().fold(deadline, Time::min))?;

        let mut watched = vec![PollFd::new(self.alarm.as_fd(), PollFlags::POLLIN)];
        self.peers.watch(&mut watched);
        self.clients.watch(&mut watched);
        match poll(&mut watched, PollTimeout::NONE) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        let events = |fd: &PollFd| fd.revents().unwrap_or(PollFlags::POLLERR);
        let ready: Vec<PollFlags> = watched.iter().map(events).collect();

        if !ready[0].is_empty() {
            self.alarm.rang();
        }
        let mut ready = ready.into_iter().skip(1);
        self.peers.react(self.alarm.now(), &mut ready, &mut inputs);
        self.clients.react(&mut ready);
        self.clients.take_requests(&mut inputs);
        Ok(inputs)
    }
}

pub fn print(reports: &[impl Serialize]) {
    // A node that nobody watches still serves its cluster.
    let _ = std::io::stdout().write_all(&lines::encode_all(reports));
}
