//! Heartbeats, replication and clients' operations.

use std::collections::BTreeMap;

use super::config::Bug;
use super::log::Entry;
use super::message::Body;
use super::registers::{Operation, Outcome};
use super::server::{Out, Role, Server};
use crate::machine::{Client, Peer, Time};

/// The most entries on their way to one follower.
const WINDOW: u64 = 256;
/// A leader that cannot commit stops taking operations, so that its log stays bounded.
const MOST_UNCOMMITTED: u64 = 1024;

/// What only a leader keeps.
pub struct Office {
    followers: BTreeMap<Peer, Progress>,
    /// Who waits for the entry at each index.
    waiting: BTreeMap<u64, Client>,
}

struct Progress {
    matched: u64,
    sent: u64,
    flow: Flow,
    heard: Time,
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    /// Empty messages look for the place where the logs agree.
    Probing,
    Streaming,
    /// Kept behind on purpose: see `Config::lagging_followers`.
    Withheld,
}

impl Office {
    pub fn answer(&mut self, index: u64, outcome: Outcome, out: &mut Out) {
        let client = self.waiting.remove(&index);
        out.answers.extend(client.map(|client| (client, outcome)));
    }

    /// The next leader may or may not commit what these clients wait for.
    pub fn abandon(self, out: &mut Out) {
        let clients = self.waiting.into_values();
        out.answers.extend(clients.map(|c| (c, Outcome::Unknown)));
    }
}

impl Server {
    pub(super) fn take_office(&mut self, now: Time, out: &mut Out) {
        let followers = self.config.roster.others().enumerate().map(|(rank, peer)| {
            let (flow, sent) = if rank < self.config.lagging_followers {
                (Flow::Withheld, 0)
            } else {
                (Flow::Probing, self.log.last().index)
            };
            let progress = Progress { matched: 0, sent, flow, heard: now };
            (peer, progress)
        });
        self.role =
            Role::Leader(Office { followers: followers.collect(), waiting: BTreeMap::new() });
        self.beat(now, out);
        self.append(None, out);
    }

    pub(super) fn beat(&mut self, now: Time, out: &mut Out) {
        if self.config.check_quorum && !self.has(Bug::DeafLeader) && !self.hears_majority(now) {
            return self.step_down(now, out);
        }
        self.deadline = now + self.config.heartbeat;
        for peer in self.config.roster.others() {
            self.replicate(peer, true, out);
        }
    }

    fn hears_majority(&self, now: Time) -> bool {
        let patience = *self.config.election_timeout.end();
        let heard = self.followers().filter(|f| now <= f.heard + patience);
        1 + heard.count() >= self.config.roster.majority()
    }

    /// Reads go through the log too: committing one proves that we still led when it came.
    pub(super) fn propose(&mut self, client: Client, operation: Operation, out: &mut Out) {
        let index = self.log.last().index + 1;
        let failed = |reason| (client, Outcome::Failed { reason });
        let Role::Leader(office) = &mut self.role else {
            return out.answers.push(failed("not leader"));
        };
        if index - self.commit > MOST_UNCOMMITTED {
            return out.answers.push(failed("too many operations are waiting"));
        }
        match (&operation, self.config.bug) {
            (Operation::Read { .. }, Bug::StaleRead) => {
                return out.answers.push((client, self.registers.apply(&operation)));
            }
            (&Operation::Write { value, .. }, Bug::EarlyAck) => {
                let value = Some(value);
                out.answers.push((client, Outcome::Ok { value }));
            }
            _ => drop(office.waiting.insert(index, client)),
        }
        self.append(Some(operation), out);
    }

    fn append(&mut self, operation: Option<Operation>, out: &mut Out) {
        let term = self.term;
        self.write_log(self.log.last().index, vec![Entry { term, operation }], out);
        for peer in self.config.roster.others() {
            self.replicate(peer, false, out);
        }
        self.advance_commit(out);
    }

    /// Sends `peer` what it is ready for, and with `even_if_empty` a heartbeat at the least.
    fn replicate(&mut self, peer: Peer, even_if_empty: bool, out: &mut Out) {
        let Some(&mut Progress { matched, sent, flow, .. }) = self.progress(peer) else {
            return;
        };
        let previous = match flow {
            Flow::Withheld => Some(Default::default()),
            Flow::Probing | Flow::Streaming => self.log.position(sent),
        };
        let (body, sent) = if let Some(previous) = previous {
            let room = match flow {
                Flow::Streaming => (matched + WINDOW).saturating_sub(sent),
                Flow::Probing | Flow::Withheld => 0,
            };
            let unsent = self.log.after(sent).iter();
            let entries: Vec<Entry> = unsent.take(room as usize).cloned().collect();
            if entries.is_empty() && !even_if_empty {
                return;
            }
            let sent = sent + entries.len() as u64;
            let body = Body::AppendEntries { previous, entries, commit: self.commit };
            (body, sent)
        } else {
            (Body::InstallSnapshot(self.snapshot()), self.commit)
        };
        self.send(peer, body, out);
        if let Some(progress) = self.progress(peer) {
            progress.sent = sent;
        }
    }

    pub(super) fn on_matched(&mut self, now: Time, peer: Peer, index: u64, out: &mut Out) {
        let Some(progress) = self.progress(peer) else {
            return;
        };
        progress.heard = now;
        if progress.flow != Flow::Withheld {
            progress.matched = progress.matched.max(index);
            progress.sent = progress.sent.max(index);
            if progress.matched == progress.sent {
                progress.flow = Flow::Streaming;
            }
            self.replicate(peer, false, out);
            self.advance_commit(out);
        }
    }

    pub(super) fn on_mismatch(
        &mut self,
        now: Time,
        peer: Peer,
        previous: u64,
        retry: u64,
        out: &mut Out,
    ) {
        let Some(progress) = self.progress(peer) else {
            return;
        };
        progress.heard = now;
        // A healed link delivers a backlog of refusals; only the first is news.
        if progress.matched < previous && previous <= progress.sent {
            progress.sent = retry.max(progress.matched);
            progress.flow = Flow::Probing;
            self.replicate(peer, true, out);
        }
    }

    fn advance_commit(&mut self, out: &mut Out) {
        let mut matched: Vec<u64> = self.followers().map(|f| f.matched).collect();
        matched.push(self.log.last().index);
        matched.sort_unstable();
        let index = matched[matched.len() - self.config.roster.majority()];
        // A majority can still lose an entry of an earlier term (the paper's Figure 8).
        if self.log.position(index).is_some_and(|p| p.term == self.term) {
            self.commit_up_to(index, out);
        }
    }

    fn followers(&self) -> impl Iterator<Item = &Progress> {
        let office = match &self.role {
            Role::Leader(office) => Some(office),
            _ => None,
        };
        office.into_iter().flat_map(|o| o.followers.values())
    }

    fn progress(&mut self, peer: Peer) -> Option<&mut Progress> {
        match &mut self.role {
            Role::Leader(office) => office.followers.get_mut(&peer),
            _ => None,
        }
    }
}
