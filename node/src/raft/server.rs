//! A Raft server's state, and the rules that hold in every role.

use std::collections::BTreeSet;

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::config::{Bug, Config};
use super::leader::Office;
use super::log::{Entry, Log, Snapshot, Term};
use super::message::{Body, Message, Record, Report};
use super::registers::{Operation, Outcome, Registers};
use crate::machine::{Effects, Input, Machine, Peer, Time};

pub type Out = Effects<Server>;

pub enum Role {
    Follower,
    PreCandidate { grants: BTreeSet<Peer> },
    Candidate { grants: BTreeSet<Peer> },
    Leader(Office),
}

pub struct Server {
    pub(super) config: Config,
    pub(super) term: Term,
    pub(super) vote: Option<Peer>,
    pub(super) log: Log,
    /// Entries are applied as soon as they commit, so this is also how far `registers` is.
    pub(super) commit: u64,
    pub(super) registers: Registers,
    pub(super) role: Role,
    /// This term's leader, and when we last heard it.
    pub(super) leader: Option<(Peer, Time)>,
    /// A leader's next heartbeat; anyone else's election timeout.
    pub(super) deadline: Time,
    reported: Option<Report>,
    random: ChaCha8Rng,
}

impl Machine for Server {
    type Record = Record;
    type Report = Report;
    type Message = Message;
    type Request = Operation;
    type Answer = Outcome;

    fn handle(&mut self, now: Time, input: Input<Self>, out: &mut Out) {
        match input {
            Input::Timer if matches!(self.role, Role::Leader(_)) => self.beat(now, out),
            Input::Timer => self.time_out(now, out),
            Input::Message(from, message) => self.receive(now, from, message, out),
            Input::Request(client, operation) => self.propose(client, operation, out),
        }
        self.report_status(out);
    }

    fn deadline(&self) -> Time {
        self.deadline
    }
}

impl Server {
    /// Starts as a follower at time zero, from what the journal holds.
    pub fn start(config: Config, journal: Vec<Record>, random: ChaCha8Rng, out: &mut Out) -> Self {
        let mut server = Server {
            config,
            term: Term::default(),
            vote: None,
            log: Log::default(),
            commit: 0,
            registers: Registers::default(),
            role: Role::Follower,
            leader: None,
            deadline: Time::default(),
            reported: None,
            random,
        };
        for record in journal {
            match record {
                Record::Ballot { .. } if server.has(Bug::ForgetTerm) => {}
                Record::Ballot { term, vote } => (server.term, server.vote) = (term, vote),
                Record::Entries { after, entries } => server.log.replace_after(after, &entries),
                Record::Snapshot(snapshot) => server.restore(snapshot),
            }
        }
        server.restart_election_timer(Time::default());
        server.report_status(out);
        server
    }

    fn receive(&mut self, now: Time, from: Peer, Message { term, body }: Message, out: &mut Out) {
        let only_proposed = matches!(body, Body::RequestPreVote { .. } | Body::PreVote);
        if term > self.term && !only_proposed {
            self.step_down(now, out);
            self.set_ballot(term, None, out);
        }
        match body {
            Body::RequestPreVote { last } => self.consider_pre_vote(now, from, term, last, out),
            Body::PreVote => self.count_pre_vote(now, from, term, out),
            Body::RequestVote { last } => self.consider_vote(now, from, term, last, out),
            Body::Vote => self.count_vote(now, from, term, out),
            Body::AppendEntries { .. } | Body::InstallSnapshot(_) if term < self.term => {
                self.send(from, Body::No, out);
            }
            Body::AppendEntries { previous, entries, commit } => {
                self.follow(now, from, out);
                let reply = self.append_entries(previous, &entries, commit, out);
                self.send(from, reply, out);
            }
            Body::InstallSnapshot(snapshot) => {
                self.follow(now, from, out);
                let reply = self.install_snapshot(snapshot, out);
                self.send(from, reply, out);
            }
            Body::Matched(index) if term == self.term => self.on_matched(now, from, index, out),
            Body::Mismatch { previous, retry } if term == self.term => {
                self.on_mismatch(now, from, previous, retry, out);
            }
            Body::No | Body::Matched(_) | Body::Mismatch { .. } => {}
        }
    }

    pub(super) fn has(&self, bug: Bug) -> bool {
        self.config.bug == bug
    }

    pub(super) fn send(&self, to: Peer, body: Body, out: &mut Out) {
        let term = self.term;
        out.messages.push((to, Message { term, body }));
    }

    /// Becomes a follower of nobody. A running election timer runs on: only a leader or a
    /// granted vote may put an election off.
    pub(super) fn step_down(&mut self, now: Time, out: &mut Out) {
        self.leader = None;
        if let Role::Leader(office) = std::mem::replace(&mut self.role, Role::Follower) {
            office.abandon(out);
            self.restart_election_timer(now);
        }
    }

    pub(super) fn restart_election_timer(&mut self, now: Time) {
        let range = self.config.election_timeout.clone();
        self.deadline = now + self.random.random_range(range);
    }

    pub(super) fn set_ballot(&mut self, term: Term, vote: Option<Peer>, out: &mut Out) {
        if (self.term, self.vote) == (term, vote) {
            return;
        }
        (self.term, self.vote) = (term, vote);
        out.records.push(self.ballot_record());
        if let Some(candidate) = vote {
            let vote = self.config.roster.name(candidate);
            out.reports.push(Report::Vote { term, vote });
        }
    }

    fn ballot_record(&self) -> Record {
        Record::Ballot { term: self.term, vote: self.vote.filter(|_| !self.has(Bug::ForgetVote)) }
    }

    pub(super) fn write_log(&mut self, after: u64, entries: Vec<Entry>, out: &mut Out) {
        self.log.replace_after(after, &entries);
        out.records.push(Record::Entries { after, entries });
    }

    pub(super) fn commit_up_to(&mut self, index: u64, out: &mut Out) {
        let newly_committed = index.saturating_sub(self.commit) as usize;
        for entry in self.log.after(self.commit).iter().take(newly_committed) {
            self.commit += 1;
            let outcome = entry.operation.as_ref().map(|op| self.registers.apply(op));
            if let (Role::Leader(office), Some(outcome)) = (&mut self.role, outcome) {
                office.answer(self.commit, outcome, out);
            }
        }
        if self.commit - self.log.base.index >= self.config.snapshot_every {
            self.adopt(self.snapshot(), out);
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let last = self.log.position(self.commit);
        Snapshot {
            last: last.expect("committed entries are never overwritten"),
            registers: self.registers.clone(),
        }
    }

    /// Makes `snapshot` the start of the log, and of a fresh journal.
    pub(super) fn adopt(&mut self, snapshot: Snapshot, out: &mut Out) {
        self.restore(snapshot.clone());
        let rest =
            Record::Entries { after: self.commit, entries: self.log.after(self.commit).to_vec() };
        out.rewrite = true;
        out.records = vec![self.ballot_record(), Record::Snapshot(snapshot), rest];
    }

    fn restore(&mut self, snapshot: Snapshot) {
        self.log.rebase(snapshot.last);
        self.commit = snapshot.last.index;
        self.registers = snapshot.registers;
    }

    fn report_status(&mut self, out: &mut Out) {
        let (role, leader) = match self.role {
            Role::Follower => ("follower", self.leader),
            Role::PreCandidate { .. } => ("pre-candidate", None),
            Role::Candidate { .. } => ("candidate", None),
            Role::Leader(_) => ("leader", None),
        };
        let status = Report::Status {
            term: self.term,
            role,
            leader: leader.map(|(leader, _)| self.config.roster.name(leader)),
        };
        if self.reported.as_ref() != Some(&status) {
            out.reports.push(status.clone());
            self.reported = Some(status);
        }
    }
}
