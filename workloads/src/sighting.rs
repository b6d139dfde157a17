//! The moments of an election that a step can wait for.

use std::collections::BTreeMap;

use usurp_checker::{Cluster, EndPoint, EndPoints, Event, Micros, Name, Term};

use crate::Awaited;

/// The name that `await: vote` binds to the candidate.
pub(crate) const VOTED_FOR: &str = "voted-for";

#[derive(Debug)]
pub(crate) struct Sighting {
    what: Awaited,
    group: Option<Name>,
    pub node: EndPoint,
    pub voted_for: Option<EndPoint>,
}

/// What has happened since the last fault. A wait that begins a moment late still finds it here.
#[derive(Default)]
pub(crate) struct Sightings {
    recent: Vec<Sighting>,
    last: BTreeMap<(EndPoint, Option<Name>), Standing>,
}

#[derive(Clone, PartialEq)]
struct Standing {
    role: Name,
    term: Option<Term>,
    /// Tells one life of the node from the next.
    went_down: Micros,
}

impl Sightings {
    pub fn observe(&mut self, event: &Event, cluster: &Cluster) -> Option<()> {
        let mut saw = |what, node, group: &Option<Name>, voted_for| {
            self.recent.push(Sighting { what, group: group.clone(), node, voted_for });
        };
        match event {
            Event::Status(status) => {
                let node = cluster.find(&status.node)?;
                let now = Standing {
                    role: status.role.clone(),
                    term: status.term,
                    went_down: cluster.went_down(node),
                };
                let before = self.last.insert((node, status.group.clone()), now.clone());
                let before = before.filter(|before| before.went_down == now.went_down);
                if before.as_ref().is_some_and(|it| it.role == "leader") && !status.leads() {
                    saw(Awaited::StepDown, node, &status.group, None);
                }
                match status.role.as_str() {
                    _ if before == Some(now) => {}
                    "leader" => saw(Awaited::NewLeader, node, &status.group, None),
                    "candidate" => saw(Awaited::Candidate, node, &status.group, None),
                    _ => {}
                }
            }
            Event::Vote(vote) if vote.node != vote.candidate => {
                saw(
                    Awaited::Vote,
                    cluster.find(&vote.node)?,
                    &vote.group,
                    cluster.find(&vote.candidate),
                );
            }
            Event::Act(act) => saw(Awaited::Act, cluster.find(&act.node)?, &act.group, None),
            _ => {}
        }
        Some(())
    }

    /// The earliest match, which no later wait will see again.
    pub fn take(&mut self, what: Awaited, of: EndPoints, group: Option<&str>) -> Option<Sighting> {
        let matches =
            |it: &Sighting| it.what == what && of.contains(it.node) && it.group.as_deref() == group;
        self.recent.iter().position(matches).map(|at| self.recent.remove(at))
    }

    pub fn forget(&mut self) {
        self.recent.clear();
    }
}
