//! From a system's own words to the history's, keeping only what is news or evidence.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use usurp_checker::event::{Status, Vote};
use usurp_checker::{Check, Cluster, EndPoint, Event, Micros, Name, Term, Terms};

use super::acts::ActReigns;
use super::ids::{Ids, means_nobody};
use super::reading::{Observation, observe};
use super::reigns::Reigns;
use super::tally::Tally;
use crate::exchange::Text;
use crate::target::{ClusterSpec, Plan, Reading};

#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// Unless the host stalled, a line is read well within the stall threshold of being written.
    Log {
        written_after: Micros,
    },
    Poll {
        since: Micros,
    },
}

pub struct Interpreter {
    pub readings: Vec<Reading>,
    roles: IndexMap<String, String>,
    terms: Terms,
    ids: Ids,
    /// The latest term in each node's log, for the lines that have none.
    carried: HashMap<(EndPoint, Option<Name>), Term>,
    /// The elections in which each node has given a status with a term since it started.
    dated: HashSet<(EndPoint, Option<Name>)>,
    /// The latest status that was kept, from each node's log and from each of its polls.
    kept: HashMap<(EndPoint, Option<Name>, Option<usize>), Status>,
    pub reigns: Reigns,
    pub acts: ActReigns,
    pub tally: Tally,
}

impl Interpreter {
    pub fn new(plan: &Plan, cluster: &ClusterSpec) -> Self {
        let mut ids = Ids::default();
        for (spec, node) in cluster[..plan.nodes].iter().zip((0..).map(EndPoint)) {
            ids.give(spec.name.to_string(), node);
            spec.id.iter().for_each(|id| ids.give(id.clone(), node));
        }
        Self {
            ids,
            readings: plan.readings.clone(),
            roles: plan.file.roles.clone(),
            terms: plan.file.terms,
            carried: HashMap::new(),
            dated: HashSet::new(),
            kept: HashMap::new(),
            reigns: Reigns::new(plan.checks.contains(&Check::ExclusiveLeadership)),
            acts: ActReigns::default(),
            tally: Tally {
                observers: vec![Default::default(); plan.readings.len()],
                ..Tally::default()
            },
        }
    }

    /// A term from before a restart must not be lent to a line after it.
    pub fn forget(&mut self, node: EndPoint) {
        self.carried.retain(|(other, _), _| *other != node);
        self.dated.retain(|(other, _)| *other != node);
    }

    pub fn read(
        &mut self,
        observer: usize,
        node: EndPoint,
        text: &Text,
        origin: Origin,
        cluster: &Cluster,
    ) -> Vec<Event> {
        let seen = observe(&self.readings[observer], text);
        self.tally.observers[observer].offer(text.raw, matches!(seen, Ok(Some(_))));
        let events = seen.and_then(|seen| match seen {
            Some(seen) => self.translate(observer, node, seen, text.raw, origin, cluster),
            None => Ok(Vec::new()),
        });
        events.unwrap_or_else(|why| {
            vec![Event::Error {
                message: format!(
                    "cannot read what {} said, because {why}:\n    {:.300}",
                    cluster.name(node),
                    text.raw
                ),
            }]
        })
    }

    fn translate(
        &mut self,
        observer: usize,
        node: EndPoint,
        seen: Observation,
        text: &str,
        origin: Origin,
        cluster: &Cluster,
    ) -> Result<Vec<Event>, String> {
        if let Some(id) = seen.id {
            self.ids.learn(id, node);
        }
        let group = seen.group.map(Name::from);
        let own_term = seen.term.filter(|_| self.terms == Terms::Reported);
        let (since, term) = match origin {
            Origin::Poll { since } => (Some(since), own_term),
            Origin::Log { .. } => {
                self.carried.extend(own_term.map(|term| ((node, group.clone()), term)));
                (None, self.carried.get(&(node, group.clone())).copied())
            }
        };
        let name = |node| cluster.name(node).clone();
        let leader = seen.leader.and_then(|id| self.name_for(&id, cluster));
        let mut events = Vec::new();

        let known = leader.as_deref().and_then(|leader| cluster.find(leader));
        let implied =
            || known.map(|leader| if leader == node { "leader" } else { "follower" }.into());
        if let Some(role) = seen.role.map(|word| self.role_called(&word)).or_else(implied) {
            self.tally.observers[observer].role(&role, text);
            // Beside a term from another moment, a leader's name would be false evidence.
            let leader = leader.filter(|_| own_term.is_some() && known != Some(node));
            let status =
                Status { since, node: name(node), term, role, leader, group: group.clone() };
            if let Some(status) = self.with_reign(node, status, origin, cluster)? {
                events.extend(self.if_news(observer, node, status, cluster).map(Event::Status));
            }
        }
        if let (Some(candidate), Some(term)) =
            (seen.vote.and_then(|id| self.name_for(&id, cluster)), term)
        {
            events.push(Event::Vote(Vote { node: name(node), term, candidate, group }));
        }
        Ok(events)
    }

    /// An id that is no node's goes into the history as it is, since two of them may hide a violation.
    fn name_for(&mut self, id: &str, cluster: &Cluster) -> Option<Name> {
        if let Some(node) = self.ids.find(id) {
            return Some(cluster.name(node).clone());
        }
        if means_nobody(id) || cluster.find(id).is_some() {
            return None;
        }
        self.tally.unknown_id(id);
        Some(format!("{id:.200}").into())
    }

    fn role_called(&self, word: &str) -> Name {
        let mapped = self.roles.iter().find(|(theirs, _)| theirs.eq_ignore_ascii_case(word));
        format!("{:.64}", mapped.map_or(word, |(_, ours)| ours)).to_lowercase().into()
    }

    /// Makes sure that a claim to lead has a term.
    fn with_reign(
        &mut self,
        node: EndPoint,
        mut status: Status,
        origin: Origin,
        cluster: &Cluster,
    ) -> Result<Option<Status>, String> {
        let election = (node, status.group.clone());
        self.dated.extend(status.term.map(|_| election.clone()));
        if !status.leads() {
            return Ok(Some(status));
        }
        if self.terms == Terms::Reported && !self.dated.contains(&election) {
            return Err(
                "it claims to lead and has given no term since it started; read one, or say `terms: none`"
                    .to_owned(),
            );
        }
        let repeats = self
            .kept
            .get(&(node, status.group.clone(), None))
            .is_some_and(|kept| kept.leads() && kept.term == status.term);
        if status.since.is_none() && !(repeats && status.term.is_some()) {
            self.acts.won(node, &status.group);
        }
        if self.terms == Terms::None {
            status.term = self.reigns.number(node, &status.group, origin, cluster);
            return Ok(status.term.is_some().then_some(status));
        }
        Ok(Some(status))
    }

    /// An unchanged answer is still evidence if it is the first to be asked since a new leader was seen.
    fn if_news(
        &mut self,
        observer: usize,
        node: EndPoint,
        status: Status,
        cluster: &Cluster,
    ) -> Option<Status> {
        let group = status.group.as_deref();
        let belief = cluster.belief(node, group);
        let believed = belief.role.as_ref() == Some(&status.role)
            && status.term.is_none_or(|term| belief.term == Some(term));
        let key = (node, status.group.clone(), status.since.map(|_| observer));
        let repeated = self.kept.get(&key).is_some_and(|kept| {
            let outdated = kept
                .since
                .zip(cluster.newest_leader(group))
                .is_some_and(|(asked, reign)| asked <= reign.seen);
            !outdated
                && (&kept.role, kept.term, &kept.leader)
                    == (&status.role, status.term, &status.leader)
        });
        if believed && repeated {
            return None;
        }
        self.kept.insert(key, status.clone());
        Some(status)
    }
}
