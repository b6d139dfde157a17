//! Taking entries and snapshots from the leader.

use super::config::Bug;
use super::log::{Entry, Position, Snapshot};
use super::message::Body;
use super::server::{Out, Server};
use crate::machine::{Peer, Time};

impl Server {
    pub(super) fn follow(&mut self, now: Time, leader: Peer, out: &mut Out) {
        self.step_down(now, out);
        self.leader = Some((leader, now));
        self.restart_election_timer(now);
        if self.has(Bug::StepDownClearsVote) {
            self.set_ballot(self.term, None, out);
        }
    }

    pub(super) fn append_entries(
        &mut self,
        previous: Position,
        entries: &[Entry],
        commit: u64,
        out: &mut Out,
    ) -> Body {
        if !self.agrees_on(previous) {
            let last = self.log.last().index;
            let too_short = last < previous.index;
            return Body::Mismatch {
                previous: previous.index,
                retry: if too_short { last } else { self.commit },
            };
        }
        // An old message must not cut off entries that a newer one brought.
        let positions = (previous.index + 1..).zip(entries);
        let known = positions
            .take_while(|&(index, &Entry { term, .. })| self.agrees_on(Position { term, index }))
            .count();
        if known < entries.len() {
            let after = previous.index + known as u64;
            self.write_log(after, entries[known..].to_vec(), out);
        }
        let matched = previous.index + entries.len() as u64;
        self.commit_up_to(commit.min(matched), out);
        Body::Matched(matched)
    }

    pub(super) fn install_snapshot(&mut self, snapshot: Snapshot, out: &mut Out) -> Body {
        let index = snapshot.last.index;
        if index > self.commit {
            self.adopt(snapshot, out);
        }
        Body::Matched(index)
    }

    /// Every leader has what is committed, so that part needs no look at the log, which a
    /// snapshot may have replaced.
    fn agrees_on(&self, position: Position) -> bool {
        position.index <= self.commit || self.log.holds(position)
    }
}
