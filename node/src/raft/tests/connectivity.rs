//! What partial connectivity does to plain Raft, to PreVote, and to PreVote with CheckQuorum.

use super::*;
use Fate::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Stable,
    Recovers,
    Flaps,
    Stuck,
}

/// Checks the three variants. `damage` is given the cluster and its nodes, the leader first.
#[track_caller]
fn expect(size: usize, fates: [&[Fate]; 3], damage: impl Fn(&mut Cluster, &[usize])) {
    for (variant, allowed) in fates.into_iter().enumerate() {
        for seed in 0..10 {
            let (mut cluster, leader) = settled(seed, size, move |config| {
                config.pre_vote = variant >= 1;
                config.check_quorum = variant == 2;
            });
            let nodes: Vec<usize> = (0..size).map(|i| (leader + i) % size).collect();
            let before = cluster.reigns().len();
            damage(&mut cluster, &nodes);
            cluster.run_for(ms(10_000));
            let fate = match cluster.reigns().len() - before {
                0 if cluster.leader().is_some() => Stable,
                0 => Stuck,
                1..5 => Recovers,
                _ => Flaps,
            };
            assert!(allowed.contains(&fate), "variant {variant}, seed {seed}: {fate:?}");
        }
    }
}

fn keep_only(cluster: &mut Cluster, nodes: &[usize], links: &[(usize, usize)]) {
    let joins = |a, b| links.iter().any(|&(x, y)| (nodes[x], nodes[y]) == (a, b));
    cluster.connect(|from, to| joins(from, to) || joins(to, from));
}

#[test]
fn a_chain_with_the_leader_at_one_end() {
    // The far end deposes the leader until its log is stale or the middle wins.
    expect(3, [&[Flaps, Recovers], &[Stable], &[Stable]], |cluster, nodes| {
        keep_only(cluster, nodes, &[(0, 1), (1, 2)]);
    });
}

#[test]
fn a_triangle_with_two_tails() {
    expect(5, [&[Flaps], &[Stable], &[Stable]], |cluster, nodes| {
        keep_only(cluster, nodes, &[(0, 1), (1, 2), (2, 0), (3, 1), (4, 0)]);
    });
}

#[test]
fn a_leader_that_hangs_on_to_one_corner_of_a_triangle() {
    expect(5, [&[Recovers], &[Stuck], &[Recovers]], |cluster, nodes| {
        cluster.kill(nodes[4]);
        keep_only(cluster, nodes, &[(1, 2), (2, 3), (3, 1), (0, 2)]);
    });
}

#[test]
fn a_leader_that_sends_but_cannot_hear() {
    expect(5, [&[Stuck], &[Stuck], &[Recovers]], |cluster, nodes| {
        cluster.connect(|_, to| to != nodes[0]);
    });
}

#[test]
fn a_follower_that_sends_but_cannot_hear() {
    expect(5, [&[Flaps], &[Stable], &[Stable]], |cluster, nodes| {
        cluster.connect(|_, to| to != nodes[1]);
    });
}

const STAR: [(usize, usize); 4] = [(1, 0), (1, 2), (1, 3), (1, 4)];

#[test]
fn a_star_whose_leader_is_a_leaf() {
    // Without PreVote the leaves churn through terms, and the hub may or may not get a turn.
    expect(5, [&[Stuck, Recovers], &[Stuck], &[Recovers]], |cluster, nodes| {
        keep_only(cluster, nodes, &STAR);
    });
}

#[test]
fn a_star_whose_hub_has_a_stale_log() {
    expect(5, [&[Stuck]; 3], |cluster, nodes| {
        cluster.split_off(&[nodes[1]]);
        assert_eq!(cluster.perform(nodes[0], write(1)), ok(1));
        cluster.run_for(ms(10));
        keep_only(cluster, nodes, &STAR[1..]);
    });
}
