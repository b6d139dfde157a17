//! What a server has lately heard of each node, itself included.
//!
//! Only replies count, and only by the age of their question: that proves the link both ways,
//! and a backlog delivered after a heal proves nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use super::config::{Bug, Config};
use super::message::{Profile, Reply};
use super::vote::Ballot;
use crate::machine::{Peer, Time};

const FRESH_FOR_ROUNDS: u32 = 3;

#[derive(Clone, Copy)]
struct Contact {
    asked: Time,
    ballot: Ballot,
    /// `None` if the server is shut down.
    profile: Option<Profile>,
}

pub struct Survey {
    config: Config,
    contacts: BTreeMap<Peer, Contact>,
    /// When we last asked a question that either of a node's processes answered.
    signs_of_life: BTreeMap<Peer, Time>,
}

impl Survey {
    pub fn new(config: Config) -> Self {
        Survey { config, contacts: BTreeMap::new(), signs_of_life: BTreeMap::new() }
    }

    pub fn note(&mut self, node: Peer, asked: Time, reply: &Reply) {
        let latest = self.signs_of_life.entry(node).or_default();
        *latest = asked.max(*latest);
        let (ballot, profile) = match *reply {
            Reply::Up(profile, ballot, _) => (ballot, Some(profile)),
            Reply::Shutdown(ballot) => (ballot, None),
            Reply::Alive => return,
        };
        if self.contacts.get(&node).is_none_or(|c| c.asked <= asked) {
            let contact = Contact { asked, ballot, profile };
            self.contacts.insert(node, contact);
        }
    }

    /// Whether the server itself answered a question asked at `since` or later.
    pub fn has_answered(&self, node: Peer, since: Time) -> bool {
        let contact = self.contacts.get(&node);
        contact.is_some_and(|c| c.profile.is_some() && c.asked >= since)
    }

    pub fn ballots(&self, now: Time) -> impl Iterator<Item = Ballot> {
        self.fresh(now).map(|(_, contact)| contact.ballot)
    }

    pub fn reach(&self, now: Time) -> usize {
        self.fresh(now).count() + self.presumed_approvals(now)
    }

    /// Silence is never approval, but for the bug that makes it so.
    pub fn presumed_approvals(&self, now: Time) -> usize {
        if self.config.bug != Bug::UnknownApproves {
            return 0;
        }
        let heard = |node| self.signs_of_life.get(&node).copied().unwrap_or_default();
        let others = self.config.roster.others();
        others.filter(|&n| !self.is_fresh(now, heard(n))).count()
    }

    /// The servers that hear at least `reach` nodes, oldest first, ties by name.
    pub fn seniors(&self, now: Time, reach: usize) -> Vec<(Duration, Peer)> {
        let rank = |(node, contact): (Peer, Contact)| {
            let profile = contact.profile.filter(|profile| profile.reach >= reach)?;
            Some((profile.start_time, node))
        };
        let mut seniors: Vec<_> = self.fresh(now).filter_map(rank).collect();
        seniors.sort();
        seniors
    }

    fn fresh(&self, now: Time) -> impl Iterator<Item = (Peer, Contact)> {
        let contacts = self.contacts.iter().map(|(&node, &contact)| (node, contact));
        contacts.filter(move |(_, contact)| self.is_fresh(now, contact.asked))
    }

    fn is_fresh(&self, now: Time, asked: Time) -> bool {
        now < asked + self.config.round() * FRESH_FOR_ROUNDS
    }
}
