use std::collections::BTreeSet;

use super::*;

#[test]
fn a_candidate_wins_on_a_majority_of_distinct_votes_and_says_so_at_once() {
    let mut lone = Lone::new(Bug::None);
    let requests = lone.stand();
    assert!(matches!(requests[..], [Body::RequestVote { .. }, _, _, _]));
    lone.hear(1, 1, Body::Vote);
    lone.hear(1, 1, Body::Vote);
    assert!(!lone.server.leads());

    let sent = lone.hear(2, 1, Body::Vote);
    assert!(lone.server.leads());
    let is_heartbeat =
        |b: &&Body| matches!(b, Body::AppendEntries { entries, .. } if entries.is_empty());
    assert_eq!(sent.iter().filter(is_heartbeat).count(), 4);
}

#[test]
fn a_candidate_follows_a_leader_of_its_own_term_but_not_of_an_older_one() {
    let mut lone = Lone::new(Bug::None);
    lone.stand();
    lone.stand();
    assert!(matches!(lone.hear(3, 1, heartbeat())[..], [Body::No]));
    assert!(matches!(lone.server.role, Role::Candidate { .. }));
    assert!(matches!(lone.hear(3, 2, heartbeat())[..], [Body::Matched(0)]));
    assert!(matches!(lone.server.role, Role::Follower));
}

#[test]
fn a_split_vote_is_settled_in_a_later_term() {
    let (mut cluster, leader) = settled(1, 5, |config| config.pre_vote = false);
    let term = cluster.reigns().last().unwrap().0;
    cluster.kill(leader);
    for node in 0..5 {
        cluster.act(node, |server, now, out| server.time_out(now, out));
    }
    assert!(cluster.await_leader().is_some());
    assert!(cluster.reigns().last().unwrap().0 > term.next());
}

#[test]
fn every_election_draws_a_fresh_timeout() {
    let mut lone = Lone::new(Bug::None);
    let mut timeouts = BTreeSet::new();
    for _ in 0..20 {
        lone.time_out();
        timeouts.insert(lone.server.deadline().0 - lone.now.0);
    }
    assert_eq!(timeouts.len(), 20);
    assert!(timeouts.iter().all(|t| (ms(150)..=ms(300)).contains(t)));
}

#[test]
fn a_live_leader_blocks_pre_votes_but_not_votes() {
    let mut lone = Lone::new(Bug::None);
    let last = Position::default();
    lone.hear(1, 1, heartbeat());
    let replies = lone.hear(2, 2, Body::RequestPreVote { last });
    assert!(matches!(replies[..], [Body::No]));
    assert!(lone.votes_for(2, 2, last));
}

#[test]
fn lagging_followers_never_succeed_their_leader() {
    let (mut cluster, mut leader) = settled(2, 5, |config| {
        config.lagging_followers = 2;
        config.pre_vote = false;
    });
    for _ in 0..30 {
        cluster.kill(leader);
        let successor = cluster.await_leader().unwrap();
        assert!([(leader + 3) % 5, (leader + 4) % 5].contains(&successor));
        cluster.repair();
        cluster.run_for(ms(1000));
        leader = cluster.leader().unwrap();
    }
}
