//! Asking for votes, giving them and counting them.

use std::collections::BTreeSet;

use super::config::Bug;
use super::log::{Position, Term};
use super::message::{Body, Message};
use super::server::{Out, Role, Server};
use crate::machine::{Peer, Time};

impl Server {
    pub(super) fn time_out(&mut self, now: Time, out: &mut Out) {
        if !self.config.pre_vote || self.has(Bug::DisruptiveFollower) {
            return self.stand(now, out);
        }
        let grants = BTreeSet::new();
        self.role = Role::PreCandidate { grants };
        let (term, last) = (self.term.next(), self.log.last());
        self.canvass(now, term, Body::RequestPreVote { last }, out);
    }

    fn stand(&mut self, now: Time, out: &mut Out) {
        let grants = BTreeSet::new();
        self.role = Role::Candidate { grants };
        self.leader = None;
        self.set_ballot(self.term.next(), Some(self.config.roster.me), out);
        let last = self.log.last();
        self.canvass(now, self.term, Body::RequestVote { last }, out);
    }

    fn canvass(&mut self, now: Time, term: Term, body: Body, out: &mut Out) {
        self.restart_election_timer(now);
        for peer in self.config.roster.others() {
            let body = body.clone();
            out.messages.push((peer, Message { term, body }));
        }
        self.tally(now, self.config.roster.me, out);
    }

    pub(super) fn consider_pre_vote(
        &mut self,
        now: Time,
        candidate: Peer,
        term: Term,
        last: Position,
        out: &mut Out,
    ) {
        if term > self.term && self.is_fresh_enough(last) && !self.has_live_leader(now) {
            let body = Body::PreVote;
            out.messages.push((candidate, Message { term, body }));
        } else {
            self.send(candidate, Body::No, out);
        }
    }

    pub(super) fn consider_vote(
        &mut self,
        now: Time,
        candidate: Peer,
        term: Term,
        last: Position,
        out: &mut Out,
    ) {
        let free = self.vote.is_none_or(|vote| vote == candidate);
        if term == self.term && free && self.is_fresh_enough(last) {
            self.set_ballot(term, Some(candidate), out);
            self.restart_election_timer(now);
            self.send(candidate, Body::Vote, out);
        } else {
            self.send(candidate, Body::No, out);
        }
    }

    fn is_fresh_enough(&self, theirs: Position) -> bool {
        let ours = self.log.last();
        if self.has(Bug::LogCompare) {
            return theirs.term >= ours.term && theirs.index >= ours.index;
        }
        theirs >= ours
    }

    fn has_live_leader(&self, now: Time) -> bool {
        let lately = *self.config.election_timeout.start();
        match self.role {
            Role::Leader(_) => true,
            Role::PreCandidate { .. } if self.has(Bug::StickyLeader) => self.leader.is_some(),
            _ => self.leader.is_some_and(|(_, heard)| now < heard + lately),
        }
    }

    pub(super) fn count_pre_vote(&mut self, now: Time, voter: Peer, term: Term, out: &mut Out) {
        let counts = match self.role {
            Role::PreCandidate { .. } => term == self.term.next(),
            Role::Candidate { .. } => term == self.term && self.has(Bug::PreVoteCounts),
            Role::Follower | Role::Leader(_) => false,
        };
        if counts {
            self.tally(now, voter, out);
        }
    }

    pub(super) fn count_vote(&mut self, now: Time, voter: Peer, term: Term, out: &mut Out) {
        let current = term == self.term || self.has(Bug::StaleVotes);
        if current && matches!(self.role, Role::Candidate { .. }) {
            self.tally(now, voter, out);
        }
    }

    fn tally(&mut self, now: Time, voter: Peer, out: &mut Out) {
        let needed = self.config.roster.majority() - usize::from(self.has(Bug::SmallQuorum));
        let (Role::PreCandidate { grants } | Role::Candidate { grants }) = &mut self.role else {
            return;
        };
        grants.insert(voter);
        if grants.len() >= needed {
            match self.role {
                Role::PreCandidate { .. } => self.stand(now, out),
                _ => self.take_office(now, out),
            }
        }
    }
}
