//! Who can talk to whom, and what that is enough for under each kind of quorum.

use super::processes::Processes;
use super::roster::Roster;
use crate::event::{Quorum, Start};
use crate::{EndPoint, EndPoints};

#[derive(Clone, Debug)]
pub(super) struct Topology {
    quorum: Quorum,
    nodes: EndPoints,
    services: EndPoints,
    pub processes: Processes,
    cut_out: [EndPoints; EndPoints::CAPACITY],
    cut_in: [EndPoints; EndPoints::CAPACITY],
}

impl Topology {
    pub fn new(start: &Start, roster: &Roster) -> Self {
        Self {
            quorum: start.quorum,
            nodes: roster.nodes,
            services: roster.services,
            processes: Processes::new(roster.nodes | roster.services, &start.optional_parts),
            cut_out: [EndPoints::NONE; EndPoints::CAPACITY],
            cut_in: [EndPoints::NONE; EndPoints::CAPACITY],
        }
    }

    pub fn replace_cuts(&mut self, cuts: &[[EndPoint; 2]]) {
        self.cut_out.fill(EndPoints::NONE);
        self.cut_in.fill(EndPoints::NONE);
        for &[from, to] in cuts.iter().filter(|[from, to]| from != to) {
            self.cut_out[from.0].insert(to);
            self.cut_in[to.0].insert(from);
        }
    }

    /// Whether `leader` has enough behind it, given the nodes whose term is not above its own.
    pub fn upholds(&self, leader: EndPoint, loyal: EndPoints) -> bool {
        let backers = self.circle(leader) & loyal;
        self.processes.running.contains(leader)
            && match self.quorum {
                Quorum::Majority => self.is_majority(backers),
                Quorum::Half => self.is_half_with_the_down(backers),
                Quorum::Any => self.has_every_service(leader),
            }
    }

    /// The nodes that are well enough connected to owe the cluster a leader.
    pub fn electorate(&self) -> EndPoints {
        let mut left = self.nodes & self.processes.running;
        loop {
            let kept = left.filter(|node| match self.quorum {
                Quorum::Majority | Quorum::Half => self.is_majority(self.circle(node) & left),
                Quorum::Any => self.has_every_service(node),
            });
            if kept == left {
                return left;
            }
            left = kept;
        }
    }

    pub fn reaches_quorum(&self, node: EndPoint) -> bool {
        match self.quorum {
            Quorum::Majority => self.is_majority(self.island(node)),
            Quorum::Half => self.is_half_with_the_down(self.island(node)),
            Quorum::Any => {
                self.services.is_empty() || !(self.services - self.severed(node)).is_empty()
            }
        }
    }

    /// A running `node` and all that it is linked to.
    fn circle(&self, node: EndPoint) -> EndPoints {
        self.processes.running - self.cut_out[node.0] - self.cut_in[node.0]
    }

    /// Those with whom `node` has no link left in either direction.
    fn severed(&self, node: EndPoint) -> EndPoints {
        self.cut_out[node.0] & self.cut_in[node.0]
    }

    /// The nodes that any chain of links, in whichever direction, joins to `node`.
    fn island(&self, node: EndPoint) -> EndPoints {
        let mut island = EndPoints::from(node);
        loop {
            let grown = island
                .iter()
                .fold(island, |grown, member| grown | (self.nodes - self.severed(member)));
            if grown == island {
                return island;
            }
            island = grown;
        }
    }

    fn is_majority(&self, members: EndPoints) -> bool {
        (members & self.nodes).len() * 2 > self.nodes.len()
    }

    fn is_half_with_the_down(&self, members: EndPoints) -> bool {
        ((members | self.processes.down) & self.nodes).len() * 2 >= self.nodes.len()
    }

    fn has_every_service(&self, node: EndPoint) -> bool {
        (self.services - self.circle(node)).is_empty()
    }
}
