//! One of a cluster's elections: what each node last said in it, and who therefore leads.

use super::topology::Topology;
use crate::event::Status;
use crate::term_map::TermMap;
use crate::{EndPoint, EndPoints, Micros, Name, Term};

/// What a node last said of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Belief {
    /// Nothing before its first status, or after it went down.
    pub role: Option<Name>,
    pub term: Option<Term>,
    /// The node that its latest status named as leader.
    pub leader: Option<EndPoint>,
    /// When its latest status came, or it went down. A poll asked earlier is late.
    pub at: Micros,
}

/// A term, its leader, and when that was first seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reign {
    pub node: EndPoint,
    pub term: Term,
    pub seen: Micros,
}

/// Where an event stands in the history.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub t: Micros,
    pub line: u64,
}

/// A status, read in the light of those before it.
pub(crate) struct Sighting<'a> {
    pub status: &'a Status,
    pub place: Place,
    pub node: EndPoint,
    /// The node that the `leader` field names, if it names one of ours.
    pub named: Option<EndPoint>,
    /// The stated term, or else the one that it keeps.
    pub term: Option<Term>,
    pub late: bool,
}

impl Sighting<'_> {
    /// The nodes that this status shows to be leaders of its term.
    pub fn leaders(&self) -> impl Iterator<Item = EndPoint> + use<> {
        let own = self.status.leads().then_some(self.node);
        own.into_iter().chain(self.named.filter(|&named| Some(named) != own))
    }
}

#[derive(Clone, Debug, Default)]
struct Member {
    belief: Belief,
    term_changed: Micros,
    claim_began: Micros,
    highest_led: Option<Term>,
}

/// What the statuses of the current instant brought.
#[derive(Clone, Debug, Default)]
pub(crate) struct News {
    pub(super) heard: bool,
    /// The last line that changed a term or who claims to lead.
    pub changed: Option<u64>,
    pub candidate: bool,
    /// The terms that got their first leader, with the lines that say so.
    pub reigns: Vec<(Reign, u64)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Election {
    pub group: Option<Name>,
    members: Vec<Member>,
    /// The nodes whose last role is `leader`.
    pub claimants: EndPoints,
    pub newest: Option<Reign>,
    led_terms: TermMap<()>,
    pub news: News,
    pub leader: Option<EndPoint>,
    pub first_led: Option<Micros>,
    /// Since when, within this quiet spell, it has been due and unled.
    pub waiting: Option<Place>,
}

impl Election {
    /// `went_down` has an entry for each end point.
    pub(super) fn new(group: Option<Name>, went_down: &[Micros]) -> Self {
        let member =
            |&at| Member { belief: Belief { at, ..Belief::default() }, ..Member::default() };
        Self {
            group,
            members: went_down.iter().map(member).collect(),
            claimants: EndPoints::NONE,
            newest: None,
            led_terms: TermMap::default(),
            news: News::default(),
            leader: None,
            first_led: None,
            waiting: None,
        }
    }

    pub fn belief(&self, node: EndPoint) -> &Belief {
        &self.members[node.0].belief
    }

    /// When `node` began to claim the term that it claims now.
    pub fn claim_began(&self, node: EndPoint) -> Micros {
        self.members[node.0].claim_began
    }

    pub fn highest_led(&self, node: EndPoint) -> Option<Term> {
        self.members[node.0].highest_led
    }

    pub fn had_leader(&self, term: Term) -> bool {
        self.led_terms.get(term).is_some()
    }

    /// The claimants above whose term a leader has been seen.
    pub fn deposed(&self) -> EndPoints {
        let newest = self.newest.map(|reign| reign.term);
        self.claimants.filter(|node| self.belief(node).term < newest)
    }

    pub(super) fn hear<'a>(
        &mut self,
        place: Place,
        node: EndPoint,
        named: Option<EndPoint>,
        status: &'a Status,
    ) -> Sighting<'a> {
        let member = &self.members[node.0];
        let asked_before = |instant| status.since.is_some_and(|since| since < instant);
        // A poll overtaken by a change of term could be about either term.
        let kept = member.belief.term.filter(|_| !asked_before(member.term_changed));
        let late = asked_before(member.belief.at);
        let sighting = Sighting { status, place, node, named, term: status.term.or(kept), late };
        if !late {
            self.believe(&sighting);
        }
        sighting
    }

    fn believe(&mut self, sighting: &Sighting) {
        let &Sighting { status, place, node, named, term, .. } = sighting;
        let member = &mut self.members[node.0];
        let new_term = term != member.belief.term;
        if new_term {
            member.term_changed = place.t;
        }
        if new_term || status.leads() != self.claimants.contains(node) {
            member.claim_began = place.t;
            self.claimants.set(node, status.leads());
            self.news.changed = Some(place.line);
        }
        member.belief =
            Belief { role: Some(status.role.clone()), term, leader: named, at: place.t };
        self.news.candidate |= status.role == "candidate";
        if let Some(term) = term {
            for node in sighting.leaders() {
                self.crown(Reign { node, term, seen: place.t }, place.line);
            }
        }
    }

    fn crown(&mut self, reign: Reign, line: u64) {
        let highest_led = &mut self.members[reign.node.0].highest_led;
        *highest_led = Some(reign.term).max(*highest_led);
        self.led_terms.get_or(reign.term, || {
            self.news.reigns.push((reign, line));
            self.news.changed = Some(line);
            if self.newest.is_none_or(|newest| newest.term < reign.term) {
                self.newest = Some(reign);
            }
        });
    }

    pub(super) fn erase_role(&mut self, node: EndPoint, at: Micros) {
        let belief = &mut self.members[node.0].belief;
        *belief = Belief { term: belief.term, at, ..Belief::default() };
        self.claimants.remove(node);
    }

    pub(super) fn find_leader(&mut self, now: Micros, topology: &Topology) {
        let all = EndPoints::first(self.members.len());
        self.leader = (self.claimants - self.deposed()).iter().find(|&claimant| {
            let term = self.belief(claimant).term;
            topology.upholds(claimant, all.filter(|node| self.belief(node).term <= term))
        });
        self.first_led = self.first_led.or(self.leader.map(|_| now));
    }
}
