//! The state after some records, found by searching them afresh for every question.

use usurp_checker::event::{Process, ProcessState, Quorum, Start, Status};
use usurp_checker::{Event, Micros, Name, Record, Term};

/// A status of one election, with its place in the history and the term that it stands for.
pub struct Said<'a> {
    pub index: usize,
    pub t: Micros,
    pub status: &'a Status,
    pub term: Option<Term>,
    pub late: bool,
}

impl Said<'_> {
    pub fn shows_leading(&self, node: &Name) -> bool {
        self.status.leader.as_ref() == Some(node)
            || (self.status.leads() && self.status.node == *node)
    }

    pub fn shows_a_leader(&self) -> bool {
        self.term.is_some() && (self.status.leads() || self.status.leader.is_some())
    }
}

pub fn statuses<'a>(start: &Start, records: &'a [Record], group: &Option<Name>) -> Vec<Said<'a>> {
    let mut all: Vec<Said> = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let Event::Status(status) = &record.event else {
            continue;
        };
        if status.group != *group {
            continue;
        }
        let after_asking = |t| status.since.is_some_and(|since| since < t);
        let own: Vec<_> =
            all.iter().filter(|it| !it.late && it.status.node == status.node).collect();
        let late = own.iter().any(|it| after_asking(it.t))
            || records[..index]
                .iter()
                .any(|it| after_asking(it.t) && erases(start, it, &status.node));
        let when_asked = own.iter().rfind(|it| !after_asking(it.t)).and_then(|it| it.term);
        let unchanged = own.iter().all(|it| !after_asking(it.t) || it.term == when_asked);
        let term = status.term.or(when_asked.filter(|_| unchanged));
        all.push(Said { index, t: record.t, status, term, late });
    }
    all
}

fn vital<'a>(start: &Start, record: &'a Record, node: &Name) -> Option<&'a Process> {
    let Event::Process(process) = &record.event else {
        return None;
    };
    let optional = process.part.as_ref().is_some_and(|part| start.optional_parts.contains(part));
    (process.node == *node && !optional).then_some(process)
}

fn is_dead(state: ProcessState) -> bool {
    matches!(state, ProcessState::Killed | ProcessState::Crashed | ProcessState::Exited)
}

fn erases(start: &Start, record: &Record, node: &Name) -> bool {
    vital(start, record, node).is_some_and(|process| is_dead(process.state))
}

pub struct State<'a> {
    start: &'a Start,
    past: &'a [Record],
    said: Vec<&'a Said<'a>>,
    running: Vec<&'a Name>,
    network: (&'a [[Name; 2]], &'a [[Name; 2]]),
}

impl<'a> State<'a> {
    pub fn after(start: &'a Start, past: &'a [Record], said: &'a [Said<'a>]) -> Self {
        let network = past.iter().rev().find_map(|record| match &record.event {
            Event::Network { cut, degraded } => Some((&cut[..], &degraded[..])),
            _ => None,
        });
        let said = said.iter().filter(|it| !it.late && it.index < past.len()).collect();
        let mut state =
            Self { start, past, said, running: Vec::new(), network: network.unwrap_or_default() };
        let runs =
            |node: &&Name| state.parts(node).iter().all(|&part| part == ProcessState::Running);
        state.running = start.nodes.iter().chain(&start.services).filter(runs).collect();
        state
    }

    /// The state of the node as a whole, and of each part that has been named since.
    fn parts(&self, node: &Name) -> Vec<ProcessState> {
        let (mut named, mut states) = (Vec::new(), Vec::new());
        for process in self.past.iter().rev().filter_map(|it| vital(self.start, it, node)) {
            if !named.contains(&&process.part) {
                named.push(&process.part);
                states.push(process.state);
            }
            if process.part.is_none() {
                return states;
            }
        }
        vec![ProcessState::Killed]
    }

    /// A running node counts as linked to itself.
    fn linked(&self, a: &Name, b: &Name) -> bool {
        let between = |[from, to]: &[Name; 2]| (from, to) == (a, b) || (from, to) == (b, a);
        self.running.contains(&a)
            && self.running.contains(&b)
            && !self.network.0.iter().any(between)
    }

    fn counts(&self, node: &Name) -> bool {
        self.running.contains(&node) && self.start.services.iter().all(|it| self.linked(node, it))
    }

    fn last(&self, node: &Name) -> Option<&Said<'a>> {
        self.said.iter().rfind(|it| it.status.node == *node).copied()
    }

    pub fn leader(&self) -> Option<&'a Name> {
        let nodes = &self.start.nodes;
        nodes.iter().find(|node| {
            let Some(claim) = self.last(node).filter(|it| it.status.leads()) else {
                return false;
            };
            let backs = |other: &&Name| {
                self.linked(node, other) && self.last(other).and_then(|it| it.term) <= claim.term
            };
            let down = |other: &&Name| self.parts(other).into_iter().any(is_dead);
            let backers = nodes.iter().filter(backs).count();
            self.running.contains(node)
                && !self.past[claim.index..].iter().any(|it| erases(self.start, it, node))
                && !self.said.iter().any(|it| it.shows_a_leader() && it.term > claim.term)
                && match self.start.quorum {
                    Quorum::Majority => backers > nodes.len() / 2,
                    Quorum::Half => {
                        backers + nodes.iter().filter(down).count() >= nodes.len().div_ceil(2)
                    }
                    Quorum::Any => self.counts(node),
                }
        })
    }

    /// Whether `node` has claimed its present term without a break since before `t`.
    pub fn claimed_before(&self, node: &Name, t: Micros) -> bool {
        let own: Vec<_> = self.said.iter().filter(|it| it.status.node == *node).collect();
        let Some(first) = own.iter().rposition(|it| it.t < t) else {
            return false;
        };
        own[first..].iter().all(|it| it.status.leads() && it.term == own[first].term)
            && !self.past[own[first].index..].iter().any(|it| erases(self.start, it, node))
    }

    /// All of "due" but for having been led once.
    pub fn could_elect(&self) -> bool {
        let nodes = &self.start.nodes;
        let clock_off = |node: &Name| {
            self.past.iter().rev().find_map(|record| match &record.event {
                Event::Clock { node: whose, off } if whose == node => Some(*off),
                _ => None,
            })
        };
        if !self.network.1.is_empty() || nodes.iter().any(|node| clock_off(node) == Some(true)) {
            return false;
        }
        if self.start.quorum == Quorum::Any {
            return nodes.iter().any(|node| self.counts(node));
        }
        // Peeling leaves some nodes exactly when some set gives each member a majority within it.
        (1..1u32 << nodes.len())
            .rev()
            .filter(|set| set.count_ones() as usize > nodes.len() / 2)
            .any(|set| {
                let members = || {
                    (0..nodes.len()).filter(move |bit| set >> bit & 1 == 1).map(|bit| &nodes[bit])
                };
                members().all(|a| members().filter(|b| self.linked(a, b)).count() > nodes.len() / 2)
            })
    }
}
