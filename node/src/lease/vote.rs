//! A node's one vote: exclusive while promised, and free again once the promise expires.
//!
//! A candidate needs live promises from a majority, and a master must hold live promises from
//! half at every instant. A majority and a half always share a node, so reigns cannot overlap.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::config::with_margin;
use crate::machine::{Effects, Machine, Peer, Time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Epoch(pub u64);

/// What a server wants a vote for.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Bid {
    Become(Epoch),
    Stay(Epoch),
}

impl Bid {
    pub fn epoch(self) -> Epoch {
        let (Bid::Become(epoch) | Bid::Stay(epoch)) = self;
        epoch
    }
}

/// The part on disk. It belongs to the server while that lives, and to its Node Manager after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub highest: Epoch,
    pub promise: Option<(Peer, Epoch)>,
    /// How often the server has started.
    pub starts: u64,
}

/// A voter's answer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ballot {
    pub approves: Option<Epoch>,
    pub highest: Epoch,
    pub is_free: bool,
}

pub struct Voter {
    pub vote: Vote,
    promised_until: Time,
    lease: Duration,
}

impl Voter {
    /// Takes the vote over from a process that is gone. Renewals leave no trace on disk, so the
    /// last promise must be taken as made this instant.
    pub fn inherit(now: Time, vote: Vote, lease: Duration) -> Self {
        Voter {
            vote,
            promised_until: vote.promise.map_or(now, |_| now + with_margin(lease)),
            lease,
        }
    }

    pub fn consider<M: Machine<Record = Vote>>(
        &mut self,
        now: Time,
        bidder: Peer,
        bid: Option<Bid>,
        out: &mut Effects<M>,
    ) -> Ballot {
        let approves = bid.filter(|&bid| self.may_approve(now, bidder, bid));
        let approves = approves.map(Bid::epoch);
        if let Some(epoch) = approves {
            self.promised_until = now + with_margin(self.lease);
            if self.vote.promise.replace((bidder, epoch)) != Some((bidder, epoch)) {
                self.vote.highest = self.vote.highest.max(epoch);
                out.records.push(self.vote);
            }
        }
        Ballot { approves, highest: self.vote.highest, is_free: self.is_free(now) }
    }

    fn may_approve(&self, now: Time, bidder: Peer, bid: Bid) -> bool {
        match bid {
            _ if self.vote.promise == Some((bidder, bid.epoch())) => true,
            Bid::Become(epoch) => self.is_free(now) && epoch > self.vote.highest,
            // That epoch is won already. Backing a loser once must not bar us from the winner.
            Bid::Stay(_) => self.is_free(now),
        }
    }

    pub fn is_free(&self, now: Time) -> bool {
        now >= self.promised_until
    }

    pub fn release(&mut self, now: Time, bidder: Peer, epoch: Epoch) {
        if self.vote.promise == Some((bidder, epoch)) {
            self.promised_until = now;
        }
    }
}
