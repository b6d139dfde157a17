//! The lease table, which only the master keeps.

use std::collections::BTreeMap;

use super::config::less_margin;
use super::message::{Grant, Table};
use super::vote::Epoch;
use crate::machine::{Peer, Time};

/// A fencing token is the epoch times this, plus the count of holders in the epoch.
const TOKENS_PER_EPOCH: u64 = 1_000_000;

/// No lease in it runs past `until`. So by the time another master can be elected, everything
/// this one gave out has been waited out, whether or not the successor has heard of it.
pub struct Office {
    pub epoch: Epoch,
    /// When the master's own lease ends.
    pub until: Time,
    me: Peer,
    members: BTreeMap<Peer, Time>,
    holder: Option<Peer>,
    held_until: Time,
    holders_so_far: u64,
}

impl Office {
    /// Starts from our copy of the last master's table, which says who had the singleton last.
    pub fn new(me: Peer, epoch: Epoch, until: Time, copy: Option<&Table>) -> Self {
        Office {
            epoch,
            until,
            me,
            members: BTreeMap::new(),
            holder: copy.and_then(|table| table.holder),
            held_until: Time::default(),
            holders_so_far: 0,
        }
    }

    pub fn singleton_is_idle(&self, now: Time) -> bool {
        now >= self.held_until
    }

    pub fn is_out_of_tokens(&self) -> bool {
        self.holders_so_far + 1 == TOKENS_PER_EPOCH
    }

    /// Renews `server`'s lease. Only those in `fit`, best first, may run the singleton.
    pub fn renew(&mut self, now: Time, server: Peer, fit: &[Peer]) -> Grant {
        self.members.insert(server, self.until);
        self.members.retain(|_, until| now < *until);
        let token = (self.choose(now, fit) == Some(server)).then(|| {
            if self.holder.replace(server) != Some(server) || self.holders_so_far == 0 {
                self.holders_so_far += 1;
            }
            self.held_until = self.until;
            self.epoch.0 * TOKENS_PER_EPOCH + self.holders_so_far
        });
        Grant {
            table: Table {
                epoch: self.epoch,
                master: self.me,
                members: self.members.keys().copied().collect(),
                holder: self.holder,
            },
            span: less_margin(self.until.0.saturating_sub(now.0)),
            token,
        }
    }

    /// A lapsed lease moves on if it can. The master takes it last, and keeps it only while
    /// nobody else is fit, so that one fault seldom takes both.
    fn choose(&self, now: Time, fit: &[Peer]) -> Option<Peer> {
        if !self.singleton_is_idle(now) {
            let stays =
                |holder: &Peer| fit.contains(holder) && (*holder != self.me || fit.len() == 1);
            return self.holder.filter(stays);
        }
        let reluctance = |&server: &Peer| (Some(server) == self.holder, server == self.me);
        fit.iter().copied().min_by_key(reluctance)
    }
}
