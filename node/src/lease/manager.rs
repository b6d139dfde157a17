//! The Node Manager: it speaks for a server that is gone, and restarts one that has failed.

use serde::de::IgnoredAny;

use super::config::{Bug, Config};
use super::message::{Message, Reply};
use super::status::Line;
use super::vote::{Bid, Vote, Voter};
use crate::machine::{Effects, Input, Machine, Peer, Time};

type Out = Effects<Manager>;

pub struct Manager {
    config: Config,
    /// The driver sets this before every input: the vote on disk if the server is gone, and
    /// `None` if it lives. The server must not start until the effects are durable.
    pub abandoned_vote: Option<Vote>,
    /// Ours while the server is gone.
    voter: Option<Voter>,
    restart_at: Option<Time>,
    next_look: Time,
}

impl Machine for Manager {
    type Record = Vote;
    type Report = Line;
    type Message = Message;
    type Request = IgnoredAny;
    type Answer = ();

    fn handle(&mut self, now: Time, input: Input<Self>, out: &mut Out) {
        self.look_at_server(now, out);
        match input {
            Input::Message(from, Message::Ask(stamp, bid)) => {
                let reply = self.reply(now, from, bid, out);
                out.messages.push((from, Message::Reply(stamp, reply)));
            }
            Input::Message(from, Message::Release(epoch)) => {
                if let Some(voter) = &mut self.voter {
                    voter.release(now, from, epoch);
                }
            }
            Input::Message(_, Message::Failed) => {
                self.restart_at = Some(now + self.config.lease / 2);
            }
            _ => {}
        }
        if self.restart_at.take_if(|at| now >= *at).is_some() {
            out.messages.push((self.config.roster.me, Message::Restart));
        }
    }

    fn deadline(&self) -> Time {
        self.restart_at.into_iter().fold(self.next_look, Time::min)
    }
}

impl Manager {
    pub fn new(config: Config) -> Self {
        Manager {
            config,
            abandoned_vote: None,
            voter: None,
            restart_at: None,
            next_look: Time::default(),
        }
    }

    fn look_at_server(&mut self, now: Time, out: &mut Out) {
        self.next_look = now + self.config.lease / 2;
        // A server may have come and gone since we last looked, and renewed a promise meanwhile.
        let ours = self.voter.as_ref().map(|voter| voter.vote.starts);
        match self.abandoned_vote {
            None => self.voter = None,
            Some(vote) if ours == Some(vote.starts) => {}
            Some(vote) => {
                self.voter = Some(Voter::inherit(now, vote, self.config.lease));
                out.reports.push(Line { group: None, term: None, role: "shutdown" });
            }
        }
    }

    fn reply(&mut self, now: Time, asker: Peer, bid: Option<Bid>, out: &mut Out) -> Reply {
        let Some(voter) = &mut self.voter else {
            return Reply::Alive;
        };
        let mut ballot = voter.consider(now, asker, bid, out);
        if self.config.bug == Bug::SharedShutdown {
            ballot.approves = bid.map(Bid::epoch);
            ballot.is_free = true;
        }
        Reply::Shutdown(ballot)
    }
}
