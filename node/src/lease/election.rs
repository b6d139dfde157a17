//! Becoming master, staying master and giving way.

use rand::Rng;

use super::master::Office;
use super::message::Message;
use super::server::{Out, Role, Server};
use super::vote::{Bid, Epoch};
use crate::machine::{Peer, Time};

/// A server that has only just found a majority first gives its elders time to find one too.
const ROUNDS_BEFORE_STANDING: u32 = 2;
const ROUNDS_TO_WIN: u32 = 3;

impl Server {
    pub(super) fn bid(&self) -> Option<Bid> {
        match &self.role {
            Role::Candidate { epoch, .. } => Some(Bid::Become(*epoch)),
            Role::Master(office) => Some(Bid::Stay(office.epoch)),
            Role::Follower | Role::Failed { .. } => None,
        }
    }

    /// Stands only when it looks set to win: a bid ties up votes even if it fails.
    pub(super) fn stand_if_likely(&mut self, now: Time, out: &mut Out) {
        let free = self.survey.ballots(now).filter(|b| b.is_free).count();
        let likely = matches!(self.role, Role::Follower)
            && self.rounds_with_majority >= ROUNDS_BEFORE_STANDING
            && self.voter.is_free(now)
            && free + self.survey.presumed_approvals(now) >= self.config.roster.majority()
            && !self.is_outranked(now);
        if likely {
            let heard = self.survey.ballots(now).map(|ballot| ballot.highest);
            self.role = Role::Candidate {
                epoch: Epoch(heard.fold(self.voter.vote.highest, Epoch::max).0 + 1),
                until: now + self.config.round() * ROUNDS_TO_WIN,
            };
            self.approvals.clear();
            self.ask_everyone(now, out);
        }
    }

    /// Whether an older server is in touch that a majority could approve.
    fn is_outranked(&self, now: Time) -> bool {
        let seniors = self.survey.seniors(now, self.config.roster.majority());
        let me = (self.start_time, self.config.roster.me);
        seniors.first().is_some_and(|&oldest| oldest < me)
    }

    pub(super) fn count_approval(&mut self, now: Time, voter: Peer, epoch: Epoch, asked: Time) {
        if self.bid().map(Bid::epoch) != Some(epoch) {
            return;
        }
        let latest = self.approvals.entry(voter).or_default();
        *latest = asked.max(*latest);

        let roster = &self.config.roster;
        let by_half = self.approved_until(now, roster.half());
        let by_majority = self.approved_until(now, roster.majority());
        match &mut self.role {
            Role::Master(office) => office.until = office.until.max(by_half),
            _ if now < by_majority => {
                let office = Office::new(roster.me, epoch, by_majority, self.table.as_ref());
                self.role = Role::Master(office);
            }
            _ => {}
        }
    }

    /// Until when `count` promises are sure to last.
    fn approved_until(&self, now: Time, count: usize) -> Time {
        let mut asked = vec![now; self.survey.presumed_approvals(now)];
        asked.extend(self.approvals.values());
        asked.sort();
        let least = asked.into_iter().nth_back(count - 1);
        least.map_or(Time::default(), |asked| asked + self.config.lease)
    }

    /// A master that must give way lets the singleton's lease run out first.
    pub(super) fn is_yielding(&self, now: Time, office: &Office) -> bool {
        self.is_outranked(now) || office.is_out_of_tokens()
    }

    /// Ends a bid or a reign whose time is up.
    pub(super) fn expire(&mut self, now: Time, out: &mut Out) {
        match &self.role {
            Role::Candidate { until, .. } if now >= *until => {
                self.release(now, out);
                // Rivals who cannot hear each other must not retry in step.
                self.rounds_with_majority = self.random.random_range(0..ROUNDS_BEFORE_STANDING);
                self.next_round = now + self.config.round().mul_f64(self.random.random());
            }
            Role::Master(office)
                if now >= office.until
                    || office.singleton_is_idle(now) && self.is_yielding(now, office) =>
            {
                self.release(now, out);
            }
            _ => {}
        }
    }

    fn release(&mut self, now: Time, out: &mut Out) {
        if let Some(epoch) = self.bid().map(Bid::epoch) {
            self.role = Role::Follower;
            self.voter.release(now, self.config.roster.me, epoch);
            self.broadcast(&Message::Release(epoch), out);
        }
    }
}
