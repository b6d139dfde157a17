//! Each planted bug breaks a rule that correct Raft keeps in the very same story.

use super::*;
use crate::raft::log::Entry;

const EMPTY: Position = Position { term: Term(0), index: 0 };

#[track_caller]
fn only_with(bug: Bug, goes_wrong: impl Fn(Bug) -> bool) {
    assert!(!goes_wrong(Bug::None), "correct Raft went wrong");
    assert!(goes_wrong(bug), "{bug:?} did no harm");
}

fn planted(bug: Bug, size: usize) -> (Cluster, usize) {
    settled(1, size, move |config| config.bug = bug)
}

#[test]
fn forget_term_lets_a_term_be_won_twice() {
    only_with(Bug::ForgetTerm, |bug| {
        let (mut cluster, _) = planted(bug, 3);
        (0..3).for_each(|node| cluster.restart(node));
        cluster.await_leader();
        cluster.had_two_leaders_in_a_term()
    });
}

#[test]
fn forget_vote_votes_again_after_a_restart() {
    only_with(Bug::ForgetVote, |bug| {
        let mut lone = Lone::new(bug);
        assert!(lone.votes_for(1, 1, EMPTY));
        lone.restart().votes_for(2, 1, EMPTY)
    });
}

#[test]
fn step_down_clears_vote_votes_again_after_a_heartbeat() {
    only_with(Bug::StepDownClearsVote, |bug| {
        let mut lone = Lone::new(bug);
        assert!(lone.votes_for(1, 1, EMPTY));
        lone.hear(1, 1, heartbeat());
        lone.votes_for(2, 1, EMPTY)
    });
}

#[test]
fn stale_votes_wins_with_the_last_terms_votes() {
    only_with(Bug::StaleVotes, |bug| {
        let mut lone = Lone::new(bug);
        lone.stand();
        lone.stand();
        lone.hear(1, 1, Body::Vote);
        lone.hear(2, 1, Body::Vote);
        lone.server.leads()
    });
}

#[test]
fn pre_vote_counts_wins_without_a_vote() {
    only_with(Bug::PreVoteCounts, |bug| {
        let mut lone = Lone::new(bug);
        lone.stand();
        lone.hear(3, 1, Body::PreVote);
        lone.hear(4, 1, Body::PreVote);
        lone.server.leads()
    });
}

#[test]
fn small_quorum_elects_on_both_sides_of_a_split() {
    only_with(Bug::SmallQuorum, |bug| {
        let (mut cluster, leader) = planted(bug, 5);
        cluster.kill(leader);
        cluster.split_off(&[(leader + 1) % 5, (leader + 2) % 5]);
        cluster.run_for(ms(1000));
        cluster.had_two_leaders_in_a_term()
    });
}

#[test]
fn sticky_leader_never_elects_once_all_have_timed_out() {
    only_with(Bug::StickyLeader, |bug| {
        let (mut cluster, leader) = planted(bug, 5);
        cluster.kill(leader);
        cluster.connect(|_, _| false);
        cluster.run_for(ms(500));
        cluster.connect(|_, _| true);
        cluster.await_leader().is_none()
    });
}

#[test]
fn deaf_leader_is_never_replaced() {
    only_with(Bug::DeafLeader, |bug| {
        let (mut cluster, leader) = planted(bug, 5);
        cluster.connect(|_, to| to != leader);
        cluster.await_leader().is_none()
    });
}

#[test]
fn disruptive_follower_deposes_leader_after_leader() {
    only_with(Bug::DisruptiveFollower, |bug| {
        let (mut cluster, leader) = planted(bug, 5);
        cluster.connect(|_, to| to != (leader + 1) % 5);
        cluster.run_for(ms(4000));
        cluster.reigns().len() > 5
    });
}

#[test]
fn log_compare_refuses_a_newer_shorter_log() {
    only_with(Bug::LogCompare, |bug| {
        let mut lone = Lone::new(bug);
        let entry = Entry { term: Term(1), operation: None };
        let append = Body::AppendEntries { previous: EMPTY, entries: vec![entry; 3], commit: 0 };
        lone.hear(1, 1, append);
        let newer = Position { term: Term(2), index: 2 };
        !lone.votes_for(2, 3, newer)
    });
}

#[test]
fn stale_read_returns_an_overwritten_value() {
    only_with(Bug::StaleRead, |bug| {
        let (mut cluster, old) = planted(bug, 3);
        assert_eq!(cluster.perform(old, write(1)), ok(1));
        cluster.pause(old);
        let new = cluster.await_leader().unwrap();
        assert_eq!(cluster.perform(new, write(2)), ok(2));
        cluster.resume(old);
        cluster.perform(old, read()) == ok(1)
    });
}

#[test]
fn early_ack_loses_an_acknowledged_write() {
    only_with(Bug::EarlyAck, |bug| {
        let (mut cluster, old) = planted(bug, 3);
        cluster.split_off(&[old]);
        let acknowledged = cluster.perform(old, write(1)) == ok(1);
        let new = cluster.await_leader().unwrap();
        acknowledged && cluster.perform(new, read()) != ok(1)
    });
}
