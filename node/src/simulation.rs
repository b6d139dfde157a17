//! A cluster of state machines in memory. Its clock jumps from event to event, and one seed
//! decides every delay and fault. Nodes are numbered from 0 and named from `n0`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::machine::{Client, Effects, Input, Machine, Peer, Time};
use crate::roster::Roster;

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// What a machine is started from.
pub struct Boot<M: Machine> {
    pub roster: Roster,
    pub journal: Vec<M::Record>,
    pub random: ChaCha8Rng,
    pub wall_clock: Duration,
}

type Starter<M> = Box<dyn Fn(Boot<M>, &mut Effects<M>) -> M>;
type Letter<M> = (usize, usize, <M as Machine>::Message);

struct Node<M: Machine> {
    machine: Option<M>,
    journal: Vec<M::Record>,
    paused: bool,
    started: Duration,
    clock_rate: f64,
}

pub struct Cluster<M: Machine> {
    pub now: Duration,
    pub random: ChaCha8Rng,
    pub reports: Vec<(usize, M::Report)>,
    pub answers: Vec<(Client, M::Answer)>,
    nodes: Vec<Node<M>>,
    starter: Starter<M>,
    cut: BTreeSet<(usize, usize)>,
    /// By time of arrival. Each message draws its own delay, so they overtake each other.
    in_flight: BTreeMap<(Duration, u64), Letter<M>>,
    /// Stopped by a cut or a pause.
    held: Vec<Letter<M>>,
    serial: u64,
}

impl<M: Machine<Record: Clone>> Cluster<M> {
    /// Starts `size` nodes, with clocks that run fast or slow by up to the fraction `drift`.
    pub fn new(
        seed: u64,
        size: usize,
        drift: f64,
        starter: impl Fn(Boot<M>, &mut Effects<M>) -> M + 'static,
    ) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let node = |_| Node {
            machine: None,
            journal: Vec::new(),
            paused: false,
            started: Duration::ZERO,
            clock_rate: 1.0 + drift * f64::from(random.random_range(-1..=1)),
        };
        let mut cluster = Cluster {
            nodes: (0..size).map(node).collect(),
            now: Duration::ZERO,
            random,
            reports: Vec::new(),
            answers: Vec::new(),
            starter: Box::new(starter),
            cut: BTreeSet::new(),
            in_flight: BTreeMap::new(),
            held: Vec::new(),
            serial: 0,
        };
        (0..size).for_each(|node| cluster.restart(node));
        cluster
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The nodes that are neither dead nor paused.
    pub fn running(&self) -> impl Iterator<Item = (usize, &M)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.filter_map(|(i, node)| Some((i, node.machine.as_ref().filter(|_| !node.paused)?)))
    }

    pub fn clock(&self, node: usize) -> Time {
        let node = &self.nodes[node];
        Time((self.now - node.started).mul_f64(node.clock_rate))
    }

    pub fn is_linked(&self, a: usize, b: usize) -> bool {
        !self.cut.contains(&(a, b)) && !self.cut.contains(&(b, a))
    }

    pub fn kill(&mut self, node: usize) {
        self.nodes[node].machine = None;
        self.nodes[node].paused = false;
    }

    pub fn restart(&mut self, node: usize) {
        let mut others: Vec<String> = (0..self.size()).map(|i| format!("n{i}")).collect();
        let boot = Boot {
            roster: Roster::new(&others.remove(node), others.iter()).unwrap(),
            journal: self.nodes[node].journal.clone(),
            random: ChaCha8Rng::from_rng(&mut self.random),
            wall_clock: self.now,
        };
        let mut effects = Effects::default();
        self.nodes[node].machine = Some((self.starter)(boot, &mut effects));
        self.nodes[node].started = self.now;
        self.carry_out(node, effects);
        self.resume(node);
    }

    pub fn pause(&mut self, node: usize) {
        self.nodes[node].paused = true;
    }

    pub fn resume(&mut self, node: usize) {
        self.nodes[node].paused = false;
        self.release_held();
    }

    /// Replaces the state of every directed link.
    pub fn connect(&mut self, mut is_open: impl FnMut(usize, usize) -> bool) {
        let size = self.size();
        let links = (0..size).flat_map(|from| (0..size).map(move |to| (from, to)));
        self.cut = links.filter(|&(a, b)| a != b && !is_open(a, b)).collect();
        self.release_held();
    }

    pub fn split_off(&mut self, side: &[usize]) {
        self.connect(|from, to| side.contains(&from) == side.contains(&to));
    }

    /// Heals every link, and gets every node running.
    pub fn repair(&mut self) {
        self.connect(|_, _| true);
        for node in 0..self.size() {
            match self.nodes[node].machine {
                Some(_) => self.resume(node),
                None => self.restart(node),
            }
        }
    }

    /// Does one harmful or healing thing at random.
    pub fn disturb(&mut self) {
        let node = self.random.random_range(0..self.size());
        let mut random = ChaCha8Rng::from_rng(&mut self.random);
        let sides: Vec<bool> = (0..self.size()).map(|_| random.random()).collect();
        match random.random_range(0..10) {
            0 => self.kill(node),
            1 => self.restart(node),
            2 => self.pause(node),
            3 => self.resume(node),
            4 => self.split_off(&[node]),
            5 => self.connect(|from, to| sides[from] == sides[to]),
            6 => self.connect(|_, _| random.random_bool(0.8)),
            7 => self.held.retain(|_| random.random()),
            _ => self.repair(),
        }
    }

    pub fn request(&mut self, node: usize, request: M::Request) -> Client {
        self.serial += 1;
        let client = Client(self.serial);
        self.deliver(node, Input::Request(client, request));
        client
    }

    /// Lets `action` work on a running node's machine.
    pub fn act(&mut self, node: usize, action: impl FnOnce(&mut M, Time, &mut Effects<M>)) {
        let (now, mut effects) = (self.clock(node), Effects::default());
        if let (false, Some(machine)) = (self.nodes[node].paused, &mut self.nodes[node].machine) {
            action(machine, now, &mut effects);
            self.carry_out(node, effects);
        }
    }

    pub fn run_for(&mut self, span: Duration) {
        self.run_until(span, |_| false);
    }

    /// Asks `done` after every event. Returns false if `limit` passes first.
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) -> bool {
        let end = self.now + limit;
        while !done(self) {
            let timer = self.running().map(|(i, m)| (self.due(i, m), Some(i))).min();
            let letter = self.in_flight.keys().next().map(|&(at, _)| (at, None));
            let next = timer.into_iter().chain(letter).min();
            let Some((at, timer)) = next.filter(|&(at, _)| at <= end) else {
                self.now = end;
                return false;
            };
            self.now = self.now.max(at);
            match timer {
                Some(node) => self.deliver(node, Input::Timer),
                None => self.deliver_next_letter(),
            }
        }
        true
    }

    /// A microsecond late, as real timers are, so that rounding never makes one early.
    fn due(&self, node: usize, machine: &M) -> Duration {
        let node = &self.nodes[node];
        node.started + machine.deadline().0.div_f64(node.clock_rate) + Duration::from_micros(1)
    }

    fn deliver_next_letter(&mut self) {
        let (_, (from, to, message)) = self.in_flight.pop_first().unwrap();
        if self.nodes[to].paused || self.cut.contains(&(from, to)) {
            self.held.push((from, to, message));
        } else {
            self.deliver(to, Input::Message(Peer(from), message));
        }
    }

    fn deliver(&mut self, node: usize, input: Input<M>) {
        self.act(node, |machine, now, effects| machine.handle(now, input, effects));
    }

    fn carry_out(&mut self, node: usize, effects: Effects<M>) {
        let journal = &mut self.nodes[node].journal;
        if effects.rewrite {
            journal.clear();
        }
        journal.extend(effects.records);
        let reports = effects.reports.into_iter();
        self.reports.extend(reports.map(|report| (node, report)));
        for (Peer(to), message) in effects.messages {
            self.post((node, to, message));
        }
        self.answers.extend(effects.answers);
    }

    fn release_held(&mut self) {
        for letter in std::mem::take(&mut self.held) {
            self.post(letter);
        }
    }

    fn post(&mut self, letter: Letter<M>) {
        let delay = Duration::from_micros(self.random.random_range(100..5000));
        self.serial += 1;
        self.in_flight.insert((self.now + delay, self.serial), letter);
    }
}
