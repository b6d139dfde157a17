//! Numbers for the reigns of a system that has no terms.
//!
//! A claim that keeps an old number while a newer reign exists is an accusation. So a claim keeps
//! its number only where the node cannot have won again; otherwise it begins a new reign.

use std::collections::HashMap;

use usurp_checker::{Cluster, EndPoint, EndPoints, Micros, Name, Term};

use super::interpreter::Origin;

#[derive(Default)]
pub struct Reigns {
    /// Since when each node has been frozen or cut off from all that could grant it the lease.
    out_of_contact: HashMap<EndPoint, Micros>,
    groups: HashMap<Option<Name>, Succession>,
}

#[derive(Default)]
struct Succession {
    newest: Term,
    /// The newest reign's holder led at some instant after this one.
    newest_held_after: Micros,
    /// Whether each node's latest reign was announced in its log.
    announced: EndPoints,
}

impl Reigns {
    pub fn note_contact(&mut self, frozen: EndPoints, cluster: &Cluster, now: Micros) {
        for node in cluster.nodes().iter() {
            if frozen.contains(node) || !cluster.reaches_quorum(node) {
                self.out_of_contact.entry(node).or_insert(now);
            } else {
                self.out_of_contact.remove(&node);
            }
        }
    }

    /// The reign in which `node` says that it leads. None for an answer too old to place.
    pub fn number(
        &mut self,
        node: EndPoint,
        group: &Option<Name>,
        origin: Origin,
        cluster: &Cluster,
    ) -> Option<Term> {
        let succession = self.groups.entry(group.clone()).or_default();
        let belief = cluster.belief(node, group.as_deref());
        let held = belief
            .term
            .filter(|_| belief.role.as_deref() == Some("leader"));
        let successor_seen = cluster
            .newest_leader(group.as_deref())
            .map_or(Micros(0), |reign| reign.seen);
        let cut_off = self
            .out_of_contact
            .get(&node)
            .is_some_and(|since| *since < succession.newest_held_after);
        let (keeps_number, held_after) = match origin {
            Origin::Poll { since } if since < belief.at => return None,
            Origin::Poll { since } => (
                cut_off || since <= successor_seen || succession.announced.contains(node),
                since,
            ),
            Origin::Log { written_after } => (cut_off, written_after),
        };
        match held {
            Some(reign) if reign != succession.newest && keeps_number => return held,
            Some(reign) if reign == succession.newest => {}
            _ => {
                succession.newest = Term(succession.newest.0 + 1);
                succession.announced.remove(node);
            }
        }
        succession.newest_held_after = held_after;
        if matches!(origin, Origin::Log { .. }) {
            succession.announced.insert(node);
        }
        Some(succession.newest)
    }
}
