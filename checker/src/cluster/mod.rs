//! Who leads and whether recovery is due: the one fold that the checks and a running trial share.

mod election;
mod processes;
mod roster;
mod topology;

use rustc_hash::FxHashMap;

pub use election::{Belief, Reign};
pub(crate) use election::{Election, Place, Sighting};
use roster::Roster;
use topology::Topology;

use crate::event::{Process, Start, Status, Terms};
use crate::{EndPoint, EndPoints, Malformed, Micros, Name};

/// The state of a cluster. Who leads and what is due are as of the last [`crate::Checker::settle`].
#[derive(Clone, Debug)]
pub struct Cluster {
    roster: Roster,
    topology: Topology,
    bound: Micros,
    terms: Terms,
    /// The ungrouped election, then the recovery groups, then the other groups as they appear.
    elections: Vec<Election>,
    groups: FxHashMap<Name, usize>,
    recovery_elections: usize,
    went_down: Vec<Micros>,
    degraded: bool,
    clocks_off: EndPoints,
    /// The nodes that owe the cluster a leader: none while a link is degraded or a clock is off.
    electorate: EndPoints,
    /// The line that begins a new quiet spell at the current instant.
    disturbance: Option<u64>,
    /// The elections that have had a status at the current instant.
    heard: Vec<usize>,
}

impl Cluster {
    /// How many named groups one history can have.
    pub const MAX_GROUPS: usize = 10_000;

    pub fn nodes(&self) -> EndPoints {
        self.roster.nodes
    }

    pub fn services(&self) -> EndPoints {
        self.roster.services
    }

    pub fn name(&self, end_point: EndPoint) -> &Name {
        self.roster.name(end_point)
    }

    pub fn find(&self, name: &str) -> Option<EndPoint> {
        self.roster.find(name)
    }

    /// The nodes and services that are running.
    pub fn running(&self) -> EndPoints {
        self.topology.processes.running
    }

    /// When an end point last went down; zero if it never has.
    pub fn went_down(&self, end_point: EndPoint) -> Micros {
        self.went_down[end_point.0]
    }

    /// False if the nodes have no terms, so that only reigns have numbers.
    pub fn has_terms(&self) -> bool {
        self.terms == Terms::Reported
    }

    /// How long recovery may take.
    pub fn bound(&self) -> Micros {
        self.bound
    }

    /// Whether the cluster ought to have a leader.
    pub fn is_due(&self) -> bool {
        self.owes_leader(&self.elections[0])
    }

    /// Whether the ungrouped election has been led.
    pub fn ever_led(&self) -> bool {
        self.elections[0].first_led.is_some()
    }

    /// Whether the ungrouped election and every recovery group are led.
    pub fn is_led(&self) -> bool {
        self.recovery_elections().iter().all(|election| election.leader.is_some())
    }

    /// The node by which an election is led now.
    pub fn leader(&self, group: Option<&str>) -> Option<EndPoint> {
        self.elections[self.index(group)?].leader
    }

    /// The highest term that has been seen with a leader.
    pub fn newest_leader(&self, group: Option<&str>) -> Option<Reign> {
        self.elections[self.index(group)?].newest
    }

    pub fn belief(&self, node: EndPoint, group: Option<&str>) -> Belief {
        match self.index(group) {
            Some(index) => self.elections[index].belief(node).clone(),
            None => Belief { at: self.went_down[node.0], ..Belief::default() },
        }
    }

    /// While an election that must recover is due and unled: the instant after which
    /// `bounded-recovery` is broken, if this quiet spell lasts. A group that has not had its
    /// first leader is still starting up, and has no such instant.
    pub fn overdue_at(&self) -> Option<Micros> {
        let waits = self.recovery_elections().iter().filter_map(|election| election.waiting);
        waits.map(|began| began.t + self.bound).min()
    }

    /// Whether the links leave `node` any contact that could let it win, were it running.
    /// One-way links and relays count, so `false` is a proof.
    pub fn reaches_quorum(&self, node: EndPoint) -> bool {
        self.topology.reaches_quorum(node)
    }

    fn index(&self, group: Option<&str>) -> Option<usize> {
        group.map_or(Some(0), |group| self.groups.get(group).copied())
    }
}

/// What only the checks read.
impl Cluster {
    pub(crate) fn election(&self, index: usize) -> &Election {
        &self.elections[index]
    }

    pub(crate) fn recovery_elections(&self) -> &[Election] {
        &self.elections[..self.recovery_elections]
    }

    pub(crate) fn owes_leader(&self, election: &Election) -> bool {
        election.first_led.is_some() && !self.electorate.is_empty()
    }

    pub(crate) fn electorate(&self) -> EndPoints {
        self.electorate
    }

    pub(crate) fn is_down(&self, end_point: EndPoint) -> bool {
        self.topology.processes.down.contains(end_point)
    }

    /// Whether a new quiet spell begins at the current instant.
    pub(crate) fn is_disturbed(&self) -> bool {
        self.disturbance.is_some()
    }

    pub(crate) fn terms(&self) -> Terms {
        self.terms
    }

    pub(crate) fn node(&self, name: &Name) -> Result<EndPoint, Malformed> {
        self.roster.node(name)
    }

    pub(crate) fn end_point(&self, name: &Name) -> Result<EndPoint, Malformed> {
        self.roster.end_point(name)
    }
}

/// The fold: any number of events, then `settle`, then `next_instant`.
impl Cluster {
    pub(crate) fn new(start: &Start) -> Result<Self, Malformed> {
        let roster = Roster::new(start)?;
        let went_down = vec![Micros(0); (roster.nodes | roster.services).len()];
        let mut cluster = Self {
            topology: Topology::new(start, &roster),
            roster,
            bound: start.recovery_bound_us,
            terms: start.terms,
            elections: vec![Election::new(None, &went_down)],
            groups: FxHashMap::default(),
            recovery_elections: 0,
            went_down,
            degraded: false,
            clocks_off: EndPoints::NONE,
            electorate: EndPoints::NONE,
            disturbance: None,
            heard: Vec::new(),
        };
        for group in &start.recovery_groups {
            cluster.enrol(Some(group))?;
        }
        cluster.recovery_elections = cluster.elections.len();
        Ok(cluster)
    }

    /// The index of a group's election, which is opened if it is new.
    pub(crate) fn enrol(&mut self, group: Option<&str>) -> Result<usize, Malformed> {
        if let Some(index) = self.index(group) {
            return Ok(index);
        }
        if self.groups.len() == Self::MAX_GROUPS {
            return Err(Malformed::TooManyGroups);
        }
        let (group, index) = (group.map(Name::from), self.elections.len());
        self.groups.extend(group.clone().map(|name| (name, index)));
        self.elections.push(Election::new(group, &self.went_down));
        Ok(index)
    }

    pub(crate) fn status<'a>(
        &mut self,
        place: Place,
        election: usize,
        status: &'a Status,
    ) -> Result<Sighting<'a>, Malformed> {
        let node = self.roster.node(&status.node)?;
        let named = status.leader.as_ref().and_then(|name| self.roster.find_node(name));
        if !std::mem::replace(&mut self.elections[election].news.heard, true) {
            self.heard.push(election);
        }
        Ok(self.elections[election].hear(place, node, named, status))
    }

    pub(crate) fn process(&mut self, place: Place, node: EndPoint, event: &Process) {
        if self.topology.processes.apply(node, event) {
            self.went_down[node.0] = place.t;
            for election in &mut self.elections {
                election.erase_role(node, place.t);
            }
        }
        self.disturb(place);
    }

    pub(crate) fn network(
        &mut self,
        place: Place,
        cut: &[[Name; 2]],
        degraded: &[[Name; 2]],
    ) -> Result<(), Malformed> {
        let resolve = |links: &[[Name; 2]]| -> Result<Vec<_>, Malformed> {
            let link = |[from, to]: &[Name; 2]| Ok([self.end_point(from)?, self.end_point(to)?]);
            links.iter().map(link).collect()
        };
        let (cut, degraded) = (resolve(cut)?, resolve(degraded)?);
        self.topology.replace_cuts(&cut);
        self.degraded = !degraded.is_empty();
        self.disturb(place);
        Ok(())
    }

    pub(crate) fn clock(&mut self, place: Place, node: &Name, off: bool) -> Result<(), Malformed> {
        self.clocks_off.set(self.roster.end_point(node)?, off);
        self.disturb(place);
        Ok(())
    }

    pub(crate) fn disturb(&mut self, place: Place) {
        self.disturbance = Some(place.line);
    }

    pub(crate) fn settle(&mut self, now: Micros) {
        if let Some(line) = self.disturbance {
            let fair = !self.degraded && self.clocks_off.is_empty();
            self.electorate = if fair { self.topology.electorate() } else { EndPoints::NONE };
            for index in 0..self.elections.len() {
                self.elections[index].waiting = None;
                self.reconsider(index, Place { t: now, line });
            }
            return;
        }
        for heard in 0..self.heard.len() {
            let index = self.heard[heard];
            if let Some(line) = self.elections[index].news.changed {
                self.reconsider(index, Place { t: now, line });
            }
        }
    }

    fn reconsider(&mut self, index: usize, cause: Place) {
        self.elections[index].find_leader(cause.t, &self.topology);
        let due = self.owes_leader(&self.elections[index]);
        let election = &mut self.elections[index];
        let waits = due && election.leader.is_none();
        election.waiting = waits.then(|| election.waiting.unwrap_or(cause));
    }

    pub(crate) fn next_instant(&mut self) {
        self.disturbance = None;
        for index in self.heard.drain(..) {
            self.elections[index].news = election::News::default();
        }
    }
}
