//! A node's two processes and their shared vote, as one machine for the simulation.

use std::time::Duration;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::de::IgnoredAny;

use crate::lease::config::{Bug, Config};
use crate::lease::manager::Manager;
use crate::lease::message::Message;
use crate::lease::server::{Server, StartTime};
use crate::lease::status::Line;
use crate::lease::vote::Vote;
use crate::machine::{Effects, Input, Machine, Peer, Time};
use crate::simulation::{Boot, ms};

type Out = Effects<Host>;

pub struct Host {
    pub server: Option<Server>,
    /// On the host's clock: the server's own starts from zero.
    server_started: Duration,
    manager: Manager,
    pub manager_is_paused: bool,
    vote: Vote,
    config: Config,
    random: ChaCha8Rng,
}

impl Machine for Host {
    type Record = Vote;
    type Report = Line;
    /// From which process, to which, and what.
    type Message = (Peer, Peer, Message);
    type Request = IgnoredAny;
    type Answer = ();

    fn handle(&mut self, now: Time, input: Input<Self>, out: &mut Out) {
        match input {
            Input::Timer if now >= self.manager_deadline() => {
                self.tell_manager(now, Input::Timer, out);
            }
            Input::Timer => self.tell_server(now, Input::Timer, out),
            Input::Message(_, (from, to, message)) if to == self.config.roster.me => {
                self.tell_server(now, Input::Message(from, message), out);
            }
            Input::Message(_, (from, _, message)) => {
                self.tell_manager(now, Input::Message(from, message), out);
            }
            Input::Request(client, poll) => {
                self.tell_server(now, Input::Request(client, poll), out)
            }
        }
    }

    fn deadline(&self) -> Time {
        let server = self.server.iter().map(|s| s.deadline() + self.server_started);
        server.fold(self.manager_deadline(), Time::min)
    }
}

impl Host {
    pub fn start(mut boot: Boot<Host>, bug: Bug, out: &mut Out) -> Self {
        let config = Config { roster: boot.roster, lease: ms(400), bug };
        let mut host = Host {
            server: None,
            server_started: Duration::ZERO,
            manager: Manager::new(config.clone()),
            manager_is_paused: false,
            vote: boot.journal.pop().unwrap_or_default(),
            config,
            random: boot.random,
        };
        host.start_server(Time::default(), StartTime::Measured(boot.wall_clock), out);
        host
    }

    pub fn start_server(&mut self, now: Time, start_time: StartTime, out: &mut Out) {
        let random = ChaCha8Rng::from_rng(&mut self.random);
        let mut effects = Effects::default();
        let config = self.config.clone();
        self.server = Some(Server::start(config, self.vote, start_time, random, &mut effects));
        self.server_started = now.0;
        self.pass_on(self.config.roster.me, effects, out);
    }

    fn manager_deadline(&self) -> Time {
        if self.manager_is_paused { Time(ms(u32::MAX.into())) } else { self.manager.deadline() }
    }

    fn tell_server(&mut self, now: Time, input: Input<Server>, out: &mut Out) {
        if let Some(server) = &mut self.server {
            let mut effects = Effects::default();
            server.handle(Time(now.0 - self.server_started), input, &mut effects);
            self.pass_on(self.config.roster.me, effects, out);
        }
    }

    fn tell_manager(&mut self, now: Time, input: Input<Manager>, out: &mut Out) {
        if self.manager_is_paused {
            return;
        }
        self.manager.abandoned_vote = self.server.is_none().then_some(self.vote);
        let mut effects = Effects::default();
        self.manager.handle(now, input, &mut effects);
        self.pass_on(self.config.manager_of(self.config.roster.me), effects, out);
    }

    fn pass_on<M>(&mut self, from: Peer, effects: Effects<M>, out: &mut Out)
    where
        M: Machine<Record = Vote, Report = Line, Message = Message>,
    {
        self.vote = effects.records.last().copied().unwrap_or(self.vote);
        out.records.extend(effects.records);
        out.reports.extend(effects.reports);
        let address = |(to, message)| (self.config.node_of(to), (from, to, message));
        out.messages.extend(effects.messages.into_iter().map(address));
    }
}
