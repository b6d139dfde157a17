//! Windows too narrow for random faults to find often, met head on.

use super::*;
use crate::lease::config::Config;
use crate::lease::manager::Manager;
use crate::lease::master::Office;
use crate::lease::message::{Message, Reply, Stamp};
use crate::lease::vote::{Bid, Epoch, Vote};
use crate::machine::{Effects, Input, Machine, Peer, Time};
use crate::roster::Roster;

const LEASE: Duration = ms(400);

/// What a clock 5% fast shows once a clock 5% slow has counted `span`.
fn on_a_fast_clock(span: Duration) -> Time {
    Time(span.mul_f64(1.05 / 0.95))
}

/// The Node Manager of `n0`, whose server is gone and left `vote`.
fn manager_with(vote: Vote) -> Manager {
    let others = ["n1", "n2"].map(String::from);
    let mut manager = Manager::new(Config {
        roster: Roster::new("n0", others.iter()).unwrap(),
        lease: LEASE,
        bug: Bug::None,
    });
    manager.abandoned_vote = Some(vote);
    manager
}

fn approves(manager: &mut Manager, now: Time, bidder: usize, epoch: u64) -> bool {
    let stamp = Stamp { start: 1, at: now };
    let ask = Message::Ask(stamp, Some(Bid::Become(Epoch(epoch))));
    let mut out = Effects::default();
    manager.handle(now, Input::Message(Peer(bidder), ask), &mut out);
    let reply = &out.messages[0].1;
    matches!(reply, Message::Reply(_, Reply::Shutdown(ballot)) if ballot.approves.is_some())
}

#[test]
fn a_fast_voter_outwaits_a_slow_master_and_then_wants_a_higher_epoch() {
    let mut manager = manager_with(Vote::default());
    assert!(approves(&mut manager, Time::default(), 1, 1));
    assert!(!approves(&mut manager, on_a_fast_clock(LEASE), 2, 2));
    assert!(!approves(&mut manager, Time(WHILE), 2, 1));
    assert!(approves(&mut manager, Time(WHILE), 2, 2));
}

#[test]
fn a_fast_master_outwaits_a_slow_holder() {
    let mut office = Office::new(Peer(0), Epoch(1), Time(LEASE), None);
    let grant = office.renew(Time::default(), Peer(1), &[Peer(1)]);
    assert_eq!(grant.token, Some(1_000_001));
    assert!(!office.singleton_is_idle(on_a_fast_clock(grant.span)));
}

#[test]
fn a_server_that_came_and_went_unseen_may_have_renewed_its_promise() {
    let vote = Vote { highest: Epoch(1), promise: Some((Peer(1), Epoch(1))), starts: 1 };
    let mut manager = manager_with(vote);
    assert!(!approves(&mut manager, Time::default(), 2, 2));
    manager.abandoned_vote = Some(Vote { starts: 2, ..vote });
    assert!(!approves(&mut manager, Time(WHILE), 2, 2));
    assert!(approves(&mut manager, Time(WHILE * 2), 2, 2));
}
