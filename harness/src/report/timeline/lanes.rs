//! Turns events into spans: rounds, the network, and what each node was.

use std::collections::{BTreeMap, BTreeSet};

use usurp_checker::event::ProcessState;
use usurp_checker::{Cluster, EndPoint, Event, Micros, Name, Record, Recovery, RecoveryEnd};

use super::spans::{Lane, Look, Span, Spans};
use crate::report::describe;

const MOST_GROUPS: usize = 8;

/// What the checker's fold does not keep.
#[derive(Default)]
pub struct Lanes {
    groups: BTreeSet<Name>,
    /// Why each node that has run is not running now.
    halted: BTreeMap<EndPoint, ProcessState>,
    clocks_off: BTreeSet<EndPoint>,
    network_broken: bool,
}

impl Lanes {
    /// `cluster` has already taken `record` in.
    pub fn follow(&mut self, record: &Record, cluster: &Cluster, spans: &mut Spans) {
        let (t, told) = (record.t, || describe::event(&record.event));
        match &record.event {
            Event::Fault { name } => spans.restart(Lane::Round, t, Some(plain("round", name))),
            Event::Step { .. } => spans.annotate(&Lane::Round, &told()),
            Event::Stall { since } => spans.add(Lane::Host, *since, t, plain("stall", "stall")),
            Event::Network { cut, degraded } => {
                self.network_broken = !cut.is_empty() || !degraded.is_empty();
                let look = self.network_broken.then(|| plain("network", &told()));
                spans.set(Lane::Network, t, look);
            }
            Event::Status(status) => {
                if self.groups.len() < MOST_GROUPS {
                    self.groups.extend(status.group.clone());
                }
                self.redraw(&status.node, t, cluster, spans);
            }
            Event::Process(process) => {
                match (cluster.find(&process.node), process.state) {
                    (Some(node), _) if cluster.running().contains(node) => {
                        self.halted.remove(&node)
                    }
                    (None, _) | (_, ProcessState::Running) => None,
                    (Some(node), state) => self.halted.insert(node, state),
                };
                self.redraw(&process.node, t, cluster, spans);
            }
            Event::Clock { node, off } => {
                let clock = cluster.find(node);
                self.clocks_off.retain(|&other| Some(other) != clock);
                self.clocks_off.extend(clock.filter(|_| *off));
                self.redraw(node, t, cluster, spans);
            }
            _ => return,
        }
        let faulty = self.network_broken || !self.halted.is_empty() || !self.clocks_off.is_empty();
        spans.set(Lane::Shade, t, faulty.then(|| plain("shade", "")));
    }

    fn redraw(&self, name: &str, t: Micros, cluster: &Cluster, spans: &mut Spans) {
        let Some(node) = cluster.find(name) else {
            return;
        };
        let groups = self.groups.iter().filter(|_| cluster.nodes().contains(node));
        for group in groups.map(Some).chain([None]) {
            let look = self.look(node, group.map(Name::as_str), cluster);
            spans.set(Lane::Node(group.cloned(), node), t, Some(look));
        }
    }

    fn look(&self, node: EndPoint, group: Option<&str>, cluster: &Cluster) -> Look {
        let belief = cluster.belief(node, group);
        let term = belief.term.map(|term| term.to_string()).unwrap_or_default();
        let mut detail = match (&belief.role, belief.term) {
            (Some(role), Some(term)) => format!("{}: {role} in term {term}", cluster.name(node)),
            (Some(role), None) => format!("{}: {role}", cluster.name(node)),
            (None, _) => format!("{}: no role", cluster.name(node)),
        };
        if self.clocks_off.contains(&node) {
            detail += ", with its clock off";
        }
        let halted = self.halted.get(&node).copied();
        let (kind, label) = match (halted, belief.role.as_deref()) {
            (Some(state), _) => {
                let word = describe::process_state(state);
                detail += &format!(", {word}");
                let suspended = matches!(state, ProcessState::Paused | ProcessState::Stopping);
                (if suspended { "paused" } else { "down" }, word.into())
            }
            (None, Some("leader")) => ("leader", term),
            (None, Some("candidate")) => ("candidate", term),
            (None, Some("follower")) => ("follower", String::new()),
            (None, role) => ("other", role.unwrap_or_default().into()),
        };
        Look { kind, label, detail }
    }
}

/// `cluster` has been settled at `t`.
pub fn leaderless(t: Micros, cluster: &Cluster, spans: &mut Spans) {
    let waiting = cluster.is_due() && cluster.leader(None).is_none();
    let look = waiting.then(|| plain("unfinished", "no leader was elected"));
    spans.set(Lane::Recovery(None), t, look);
}

pub fn recovery(recovery: &Recovery) -> Span {
    let (kind, sign, outcome) = match recovery.end {
        RecoveryEnd::Led => ("recovery", "", "recovery"),
        RecoveryEnd::Unfinished => ("unfinished", "≥ ", "unfinished recovery"),
    };
    let detection = recovery.detection.map(|after| format!(", first candidate after {after}"));
    Span {
        lane: Lane::Recovery(recovery.group.clone()),
        from: recovery.opened,
        to: recovery.opened + recovery.length,
        look: Look {
            kind,
            label: format!("{sign}{:.0} ms", recovery.length.as_ms()),
            detail: format!("{outcome}{}", detection.unwrap_or_default()),
        },
    }
}

pub fn name(lane: &Lane, cluster: &Cluster) -> String {
    let within = |group: &Option<Name>, name: &str| match group {
        Some(group) => format!("{group}: {name}"),
        None => name.into(),
    };
    match lane {
        Lane::Shade => String::new(),
        Lane::Round => "round".into(),
        Lane::Network => "network".into(),
        Lane::Host => "host".into(),
        Lane::Recovery(group) => within(group, "no leader"),
        Lane::Node(group, node) => within(group, cluster.name(*node)),
    }
}

fn plain(kind: &'static str, text: &str) -> Look {
    Look { kind, label: text.into(), detail: text.into() }
}
