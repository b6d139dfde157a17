//! Seeded histories of clusters that mostly behave. Times are small, so that ties and exact hits
//! on the bound are common.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use usurp_checker::event::{Act, Process, ProcessState, Quorum, Start, Status, Terms, Vote};
use usurp_checker::{Check, Event, Micros, Name, Record, Term};

pub fn checks() -> impl Iterator<Item = Check> {
    Check::ALL.into_iter().filter(|&check| check != Check::Linearizable)
}

pub fn history(seed: u64) -> (Start, Vec<Record>) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let names = |prefix, count| (1..=count).map(|n| format!("{prefix}{n}").into()).collect();
    let start = Start {
        format: 1,
        nodes: names("n", rng.random_range(2..=5)),
        services: names("s", rng.random_range(0..=2)),
        recovery_bound_us: Micros(rng.random_range(4..30)),
        checks: checks()
            .filter(|_| rng.random_bool(0.85))
            .map(|check| check.name().into())
            .collect(),
        quorum: *[Quorum::Majority, Quorum::Half, Quorum::Any].choose(&mut rng).unwrap(),
        terms: if rng.random_bool(0.1) { Terms::None } else { Terms::Reported },
        recovery_groups: names("g", rng.random_range(0..=1)),
        optional_parts: vec!["manager".into()],
        ..Start::default()
    };
    let mut author = Author {
        mischief: *[0.0, 0.03, 0.2].choose(&mut rng).unwrap(),
        turmoil: *[0.03, 0.2, 0.4].choose(&mut rng).unwrap(),
        reigns: [None, Some("g1".into())].map(|group| (group, start.nodes[0].clone(), 0)),
        end_points: [start.nodes.clone(), start.services.clone()].concat(),
        nodes: start.nodes.clone(),
        rng,
        now: 0,
    };
    let records = author.write();
    (start, records)
}

struct Author {
    rng: ChaCha8Rng,
    /// How often a node breaks a rule.
    mischief: f64,
    /// How often an event is a fault.
    turmoil: f64,
    nodes: Vec<Name>,
    end_points: Vec<Name>,
    /// The group, rightful leader and term of each election.
    reigns: [(Option<Name>, Name, u64); 2],
    now: u64,
}

impl Author {
    fn write(&mut self) -> Vec<Record> {
        let boot = |node: &Name| process(node.clone(), ProcessState::Running, None);
        let mut records: Vec<_> =
            self.end_points.iter().map(|node| Record { t: Micros(0), event: boot(node) }).collect();
        for _ in 0..self.rng.random_range(5..45) {
            self.now += self.pick(&[0, 0, 1, 1, 2, 5]);
            let event =
                if self.rng.random_bool(self.turmoil) { self.fault() } else { self.report() };
            records.push(Record { t: Micros(self.now), event });
        }
        if self.rng.random_bool(0.95) {
            records.push(Record { t: Micros(self.now + self.pick(&[0, 3])), event: Event::End });
        }
        records
    }

    fn fault(&mut self) -> Event {
        use ProcessState::{Crashed, Exited, Killed, Paused, Running, Stopping};
        let node = self.end_points.choose(&mut self.rng).unwrap().clone();
        match self.rng.random_range(0..40) {
            0..18 => {
                let state = if self.misbehaves() {
                    Crashed
                } else {
                    self.pick(&[
                        Running, Running, Running, Running, Paused, Stopping, Killed, Exited,
                    ])
                };
                let part = self.pick(&[
                    None,
                    None,
                    None,
                    None,
                    Some("server"),
                    Some("disk"),
                    Some("manager"),
                ]);
                process(node, state, part)
            }
            18..28 => {
                let (cut, degraded) =
                    (self.pick(&[0.0, 0.1, 0.3]), self.pick(&[0.0, 0.0, 0.0, 0.05]));
                Event::Network { cut: self.links(cut), degraded: self.links(degraded) }
            }
            28..30 => Event::Clock {
                node: self.nodes[self.rng.random_range(0..2)].clone(),
                off: self.rng.random(),
            },
            30..35 => {
                let since = Micros(self.now.saturating_sub(self.pick(&[0, 0, 0, 4])));
                self.now += self.pick(&[1, 40]);
                Event::Stall { since }
            }
            35..39 => Event::Fault { name: node },
            _ => Event::Error { message: "the harness failed".to_owned() },
        }
    }

    fn report(&mut self) -> Event {
        let election = self.pick(&[0, 0, 1]);
        let anyone = self.nodes.choose(&mut self.rng).unwrap().clone();
        let kind = self.rng.random_range(0..14);
        if kind < 3 || self.reigns[election].2 == 0 {
            self.reigns[election].1 = anyone.clone();
            self.reigns[election].2 += 2;
        }
        let (group, mut leader, mut term) = self.reigns[election].clone();
        if self.misbehaves() {
            leader = self.nodes.choose(&mut self.rng).unwrap().clone();
            term -= self.pick(&[0, 2]);
        }
        let (node, role, named) = match kind {
            0..5 => (leader, "leader", None),
            5..7 if anyone != leader => (anyone, "follower", Some(leader)),
            5..8 => (anyone, "failed", None),
            8..10 => {
                term += self.pick(&[0, 0, 1]);
                (anyone, "candidate", None)
            }
            10..12 => {
                return Event::Vote(Vote {
                    node: anyone,
                    term: Term(term),
                    candidate: leader,
                    group,
                });
            }
            _ => {
                let (term, token) = (self.maybe(0.5, Term(term)), self.maybe(0.4, Term(term)));
                return Event::Act(Act { node: leader, term, token, group });
            }
        };
        let asked = Micros(self.now.saturating_sub(self.pick(&[0, 1, 1, 6])));
        let (since, term) = (self.maybe(0.5, asked), self.maybe(0.95, Term(term)));
        Event::Status(Status { since, node, term, role: role.into(), leader: named, group })
    }

    fn links(&mut self, chance: f64) -> Vec<[Name; 2]> {
        let all = &self.end_points;
        let pairs =
            all.iter().flat_map(|from| all.iter().map(move |to| [from.clone(), to.clone()]));
        pairs.filter(|[from, to]| from != to && self.rng.random_bool(chance)).collect()
    }

    fn misbehaves(&mut self) -> bool {
        self.rng.random_bool(self.mischief)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn maybe<T>(&mut self, chance: f64, value: T) -> Option<T> {
        self.rng.random_bool(chance).then_some(value)
    }
}

fn process(node: Name, state: ProcessState, part: Option<&str>) -> Event {
    Event::Process(Process { node, state, part: part.map(Name::from), detail: None })
}
