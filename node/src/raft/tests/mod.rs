//! Raft in the simulated cluster, and single servers fed by hand.

mod bugs;
mod connectivity;
mod elections;
mod replication;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::config::{Bug, Config};
use super::log::{Position, Term};
use super::message::{Body, Message, Record, Report};
use super::registers::{Operation, Outcome};
use super::server::{Out, Role, Server};
use crate::machine::{Client, Input, Machine, Peer, Time};
use crate::roster::Roster;
use crate::simulation::{self, ms};

type Cluster = simulation::Cluster<Server>;

fn config(roster: Roster) -> Config {
    Config {
        roster,
        election_timeout: ms(150)..=ms(300),
        heartbeat: ms(75),
        pre_vote: true,
        check_quorum: true,
        lagging_followers: 0,
        snapshot_every: 16,
        bug: Bug::None,
    }
}

/// A cluster that has elected a leader and settled, and that leader.
fn settled(seed: u64, size: usize, adjust: impl Fn(&mut Config) + 'static) -> (Cluster, usize) {
    let mut cluster = Cluster::new(seed, size, 0.0, move |boot, out| {
        let mut config = config(boot.roster);
        adjust(&mut config);
        Server::start(config, boot.journal, boot.random, out)
    });
    cluster.run_for(ms(1500));
    let leader = cluster.leader().expect("no first election");
    (cluster, leader)
}

impl Cluster {
    /// The running leader of the highest term, if it is linked to a majority.
    fn leader(&self) -> Option<usize> {
        let leaders = self.running().filter(|(_, server)| server.leads());
        let (leader, _) = leaders.max_by_key(|(_, server)| server.term)?;
        let linked = self.running().filter(|&(i, _)| self.is_linked(leader, i));
        (linked.count() > self.size() / 2).then_some(leader)
    }

    fn await_leader(&mut self) -> Option<usize> {
        self.run_until(ms(3000), |cluster| cluster.leader().is_some());
        self.leader()
    }

    /// Every reign so far, in order of term.
    fn reigns(&self) -> Vec<(Term, usize)> {
        let reign = |(node, report): &(usize, Report)| match *report {
            Report::Status { term, role: "leader", .. } => Some((term, *node)),
            _ => None,
        };
        let mut reigns: Vec<_> = self.reports.iter().filter_map(reign).collect();
        reigns.sort();
        reigns
    }

    fn had_two_leaders_in_a_term(&self) -> bool {
        self.reigns().windows(2).any(|pair| pair[0].0 == pair[1].0)
    }

    fn outcome(&self, client: Client) -> Option<Outcome> {
        let answer = self.answers.iter().find(|(to, _)| *to == client);
        answer.map(|&(_, outcome)| outcome)
    }

    fn perform(&mut self, node: usize, operation: Operation) -> Outcome {
        let client = self.request(node, operation);
        self.run_until(ms(1000), |cluster| cluster.outcome(client).is_some());
        self.outcome(client).unwrap_or(Outcome::Unknown)
    }
}

fn read() -> Operation {
    Operation::Read { key: "k".into() }
}

fn write(value: i64) -> Operation {
    let key = "k".into();
    Operation::Write { key, value }
}

fn ok(value: i64) -> Outcome {
    Outcome::Ok { value: Some(value) }
}

impl Server {
    fn leads(&self) -> bool {
        matches!(self.role, Role::Leader(_))
    }
}

/// Server 0 of five, with the test speaking for the other four.
struct Lone {
    server: Server,
    journal: Vec<Record>,
    now: Time,
}

impl Lone {
    fn new(bug: Bug) -> Self {
        let others = ["n1", "n2", "n3", "n4"].map(String::from);
        let config = config(Roster::new("n0", others.iter()).unwrap());
        Lone::start(Config { bug, ..config }, Vec::new())
    }

    fn start(config: Config, journal: Vec<Record>) -> Self {
        let random = ChaCha8Rng::seed_from_u64(0);
        Lone {
            server: Server::start(config, journal.clone(), random, &mut Out::default()),
            journal,
            now: Time::default(),
        }
    }

    fn restart(self) -> Self {
        Lone::start(self.server.config, self.journal)
    }

    fn feed(&mut self, input: Input<Server>) -> Vec<Body> {
        let mut out = Out::default();
        self.server.handle(self.now, input, &mut out);
        self.journal.extend(out.records);
        out.messages.into_iter().map(|(_, m)| m.body).collect()
    }

    fn hear(&mut self, from: usize, term: u64, body: Body) -> Vec<Body> {
        let term = Term(term);
        self.feed(Input::Message(Peer(from), Message { term, body }))
    }

    fn time_out(&mut self) -> Vec<Body> {
        self.now = self.server.deadline();
        self.feed(Input::Timer)
    }

    /// Times out and wins the pre-vote.
    fn stand(&mut self) -> Vec<Body> {
        let term = self.server.term.next().0;
        self.time_out();
        self.hear(1, term, Body::PreVote);
        self.hear(2, term, Body::PreVote)
    }

    fn votes_for(&mut self, candidate: usize, term: u64, last: Position) -> bool {
        let replies = self.hear(candidate, term, Body::RequestVote { last });
        matches!(replies[..], [Body::Vote])
    }
}

fn heartbeat() -> Body {
    Body::AppendEntries { previous: Position::default(), entries: Vec::new(), commit: 0 }
}
