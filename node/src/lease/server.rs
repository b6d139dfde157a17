//! A server's life: asking, answering, holding leases, failing and starting afresh.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use serde::de::IgnoredAny;

use super::config::{Bug, Config};
use super::master::Office;
use super::message::{Grant, Message, Profile, Reply, Stamp, Table};
use super::status::{Line, Roles, Standing, Status};
use super::survey::Survey;
use super::vote::{Bid, Epoch, Vote, Voter};
use crate::machine::{Effects, Input, Machine, Peer, Time};

/// Counted in rounds, not time, so that a server that was merely paused asks before it gives up.
const ROUNDS_BEFORE_FAILING: u32 = 3;

pub type Out = Effects<Server>;

pub enum Role {
    Follower,
    Candidate {
        epoch: Epoch,
        until: Time,
    },
    Master(Office),
    /// Inert until the Node Manager has it start afresh, or until `unaided` if that is gone too.
    Failed {
        unaided: Time,
    },
}

/// Both count from 1970.
#[derive(Clone, Copy)]
pub enum StartTime {
    /// What the wall clock read when the process began.
    Measured(Duration),
    Fixed(Duration),
}

pub struct Server {
    pub(super) config: Config,
    pub(super) role: Role,
    pub(super) voter: Voter,
    pub(super) survey: Survey,
    pub(super) start_time: Duration,
    /// For the current bid: when we last asked each voter that approved.
    pub(super) approvals: BTreeMap<Peer, Time>,
    /// Our copy. There is none until we have joined a master.
    pub(super) table: Option<Table>,
    pub(super) rounds_with_majority: u32,
    pub(super) next_round: Time,
    pub(super) random: ChaCha8Rng,
    rounds_in_minority: u32,
    last_round: Time,
    origin: StartTime,
    member_until: Time,
    /// While we run the singleton: until when.
    singleton_until: Option<Time>,
    token: u64,
    reported: Option<Roles>,
}

impl Machine for Server {
    type Record = Vote;
    type Report = Line;
    type Message = Message;
    type Request = IgnoredAny;
    type Answer = Status;

    fn handle(&mut self, now: Time, input: Input<Self>, out: &mut Out) {
        if self.config.bug != Bug::NoExpiryCheck || matches!(input, Input::Timer) {
            self.singleton_until = self.singleton_until.filter(|&until| now < until);
            self.expire(now, out);
        }
        match input {
            Input::Timer if now >= self.next_round => self.begin_round(now, out),
            Input::Timer => {}
            Input::Message(from, message) => self.receive(now, from, message, out),
            Input::Request(client, _) => out.answers.push((client, self.status())),
        }
        out.reports.extend(self.roles().news(&mut self.reported));
    }

    fn deadline(&self) -> Time {
        let reign = match &self.role {
            Role::Master(office) => Some(office.until),
            _ => None,
        };
        let leases = reign.into_iter().chain(self.singleton_until);
        leases.fold(self.next_round, Time::min)
    }
}

impl Server {
    /// Starts at time zero, with the vote as it was left on disk.
    pub fn start(
        config: Config,
        vote: Vote,
        origin: StartTime,
        mut random: ChaCha8Rng,
        out: &mut Out,
    ) -> Self {
        let zero = Time::default();
        let starts = vote.starts + 1;
        let voter = Voter::inherit(zero, Vote { starts, ..vote }, config.lease);
        out.records.push(voter.vote);
        let (StartTime::Measured(start_time) | StartTime::Fixed(start_time)) = origin;
        let mut server = Server {
            role: Role::Follower,
            voter,
            survey: Survey::new(config.clone()),
            start_time,
            approvals: BTreeMap::new(),
            table: None,
            rounds_with_majority: 0,
            next_round: zero + config.round().mul_f64(random.random()),
            random,
            rounds_in_minority: 0,
            last_round: zero,
            origin,
            member_until: zero,
            singleton_until: None,
            token: 0,
            reported: None,
            config,
        };
        out.reports.extend(server.roles().news(&mut server.reported));
        server
    }

    fn begin_round(&mut self, now: Time, out: &mut Out) {
        self.next_round = now + self.config.round();
        match self.role {
            Role::Failed { unaided } if now < unaided => return,
            Role::Failed { .. } => self.start_afresh(now),
            _ => {}
        }
        if self.survey.reach(now) >= self.config.roster.majority() {
            self.rounds_with_majority = self.rounds_with_majority.saturating_add(1);
            self.rounds_in_minority = 0;
        } else {
            self.rounds_with_majority = 0;
            self.rounds_in_minority = self.rounds_in_minority.saturating_add(1);
        }
        // A server that never joined has nothing to stop, and goes on looking.
        let lost_lease = self.table.is_some() && now >= self.member_until;
        if lost_lease && self.bid().is_none() && self.rounds_in_minority >= ROUNDS_BEFORE_FAILING {
            let unaided = now + self.config.lease;
            self.role = Role::Failed { unaided };
            let manager = self.config.manager_of(self.config.roster.me);
            return out.messages.push((manager, Message::Failed));
        }
        self.ask_everyone(now, out);
        self.last_round = now;
        self.stand_if_likely(now, out);
    }

    pub(super) fn ask_everyone(&mut self, now: Time, out: &mut Out) {
        let stamp = Stamp { start: self.voter.vote.starts, at: now };
        self.broadcast(&Message::Ask(stamp, self.bid()), out);
        let me = self.config.roster.me;
        let reply = self.reply(now, me, self.bid(), out);
        self.take_reply(now, me, now, reply);
    }

    /// Node Managers are troubled only for servers that have fallen silent.
    pub(super) fn broadcast(&self, message: &Message, out: &mut Out) {
        let last_round = self.last_round;
        for node in self.config.roster.others() {
            out.messages.push((node, message.clone()));
            if !self.survey.has_answered(node, last_round) {
                let manager = self.config.manager_of(node);
                out.messages.push((manager, message.clone()));
            }
        }
    }

    fn receive(&mut self, now: Time, from: Peer, message: Message, out: &mut Out) {
        let failed = matches!(self.role, Role::Failed { .. });
        match message {
            Message::Restart if failed => self.start_afresh(now),
            _ if failed => {}
            Message::Ask(stamp, bid) => {
                let reply = self.reply(now, from, bid, out);
                out.messages.push((from, Message::Reply(stamp, reply)));
            }
            Message::Reply(stamp, reply) if stamp.start == self.voter.vote.starts => {
                self.take_reply(now, self.config.node_of(from), stamp.at, reply);
                self.stand_if_likely(now, out);
            }
            Message::Release(epoch) => self.voter.release(now, from, epoch),
            Message::Reply(..) | Message::Failed | Message::Restart => {}
        }
    }

    /// The process lives on, so it still knows how long its vote is promised for.
    fn start_afresh(&mut self, now: Time) {
        self.role = Role::Follower;
        self.table = None;
        if let StartTime::Measured(process_start) = self.origin {
            self.start_time = process_start + now.0;
        }
    }

    fn reply(&mut self, now: Time, asker: Peer, bid: Option<Bid>, out: &mut Out) -> Reply {
        let profile = Profile { start_time: self.start_time, reach: self.survey.reach(now) };
        let ballot = self.voter.consider(now, asker, bid, out);
        Reply::Up(profile, ballot, self.grant(now, asker))
    }

    fn grant(&mut self, now: Time, asker: Peer) -> Option<Grant> {
        // The singleton is of no use on a server that most of the cluster cannot reach.
        let fit = match &self.role {
            Role::Master(office) if !self.is_yielding(now, office) => {
                self.survey.seniors(now, self.config.roster.half())
            }
            _ => Vec::new(),
        };
        let fit: Vec<Peer> = fit.into_iter().map(|(_, server)| server).collect();
        match &mut self.role {
            Role::Master(office) => Some(office.renew(now, asker, &fit)),
            _ => None,
        }
    }

    fn take_reply(&mut self, now: Time, node: Peer, asked: Time, reply: Reply) {
        self.survey.note(node, asked, &reply);
        let (ballot, grant) = match reply {
            Reply::Up(_, ballot, grant) => (ballot, grant),
            Reply::Shutdown(ballot) => (ballot, None),
            Reply::Alive => return,
        };
        if let Some(epoch) = ballot.approves {
            self.count_approval(now, node, epoch, asked);
        }
        if let Some(Grant { table, span, token }) = grant
            && now < asked + span
        {
            self.table = Some(table);
            self.member_until = self.member_until.max(asked + span);
            if let Some(token) = token {
                self.token = token;
                self.singleton_until = self.singleton_until.max(Some(asked + span));
            }
        }
    }

    fn roles(&self) -> Roles {
        let joined = self.table.as_ref().map(|table| table.epoch);
        let (epoch, role) = match &self.role {
            Role::Master(office) => (Some(office.epoch), "leader"),
            Role::Candidate { .. } => (joined, "candidate"),
            Role::Failed { .. } => (joined, "failed"),
            Role::Follower if joined.is_some() => (joined, "follower"),
            Role::Follower => (None, "starting"),
        };
        Roles {
            master: Standing { term: epoch.unwrap_or_default().0, role },
            singleton: Standing::of_lease(self.token, self.singleton_until.is_some()),
        }
    }

    pub(super) fn status(&self) -> Status {
        let table = self.table.as_ref();
        Status::new(self.roles(), table, &self.config.roster)
    }
}
