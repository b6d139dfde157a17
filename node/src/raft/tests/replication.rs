use std::collections::BTreeMap;

use rand::Rng;

use super::*;
use crate::raft::log::Entry;

#[test]
fn registers_are_read_written_and_swapped_at_the_leader_alone() {
    let (mut cluster, leader) = settled(1, 3, |_| {});
    let cas = |expect, value| Operation::Cas { key: "k".into(), expect: Some(expect), value };
    let failed = |reason| Outcome::Failed { reason };
    assert_eq!(cluster.perform(leader, read()), Outcome::Ok { value: None });
    assert_eq!(cluster.perform(leader, write(1)), ok(1));
    assert_eq!(cluster.perform(leader, cas(2, 3)), failed("mismatch"));
    assert_eq!(cluster.perform(leader, cas(1, 2)), ok(2));
    let follower = (leader + 1) % 3;
    assert_eq!(cluster.perform(follower, write(9)), failed("not leader"));
    assert_eq!(cluster.perform(leader, read()), ok(2));
}

#[test]
fn a_follower_that_missed_the_compacted_log_gets_a_snapshot_and_keeps_it() {
    let (mut cluster, leader) = settled(1, 3, |_| {});
    let absent = (leader + 1) % 3;
    cluster.kill(absent);
    for value in 1..=100 {
        assert_eq!(cluster.perform(leader, write(value)), ok(value));
    }
    cluster.repair();
    cluster.run_for(ms(500));
    cluster.restart(absent);
    for (_, server) in cluster.running() {
        assert!(server.log.after(0).len() < 16);
    }
    cluster.act(absent, |server, _, _| {
        assert_eq!(server.registers.apply(&read()), ok(100));
    });
}

/// What every log has held so far.
#[derive(Default)]
struct Logs {
    /// Each entry with the position before it: by induction, the Log Matching Property.
    entries: BTreeMap<Position, (Position, Entry)>,
    committed: BTreeMap<u64, Position>,
}

impl Logs {
    fn check(&mut self, server: &Server) {
        let mut previous = server.log.base;
        for entry in server.log.after(0) {
            let here = server.log.position(previous.index + 1).unwrap();
            let found = (previous, entry.clone());
            assert_eq!(*self.entries.entry(here).or_insert(found.clone()), found);
            if here.index <= server.commit {
                assert_eq!(*self.committed.entry(here.index).or_insert(here), here);
            }
            previous = here;
        }
    }
}

/// Plays random faults while clients write rising values, and calls `check` between them.
fn storm(cluster: &mut Cluster, mut check: impl FnMut(&mut Cluster)) {
    for value in 0..60 {
        if cluster.random.random_bool(0.6) {
            cluster.disturb();
        }
        for node in 0..cluster.size() {
            cluster.request(node, write(value));
        }
        let longest = if cluster.random.random() { 10 } else { 400 };
        let span = ms(cluster.random.random_range(0..longest));
        cluster.run_for(span);
        check(cluster);
    }
}

#[test]
fn random_faults_break_neither_elections_nor_logs_nor_acknowledged_writes() {
    for seed in 0..400 {
        let (mut cluster, _) = settled(seed, 1 + seed as usize % 7, move |config| {
            config.pre_vote = seed % 2 == 0;
            config.check_quorum = seed % 3 != 0;
        });
        let mut logs = Logs::default();
        storm(&mut cluster, |cluster| {
            cluster.running().for_each(|(_, server)| logs.check(server));
        });
        assert!(!cluster.had_two_leaders_in_a_term(), "seed {seed}");

        let value = |outcome| match outcome {
            Outcome::Ok { value } => Some(value),
            _ => None,
        };
        let acknowledged = cluster.answers.iter().filter_map(|a| value(a.1)).max();
        cluster.repair();
        cluster.run_for(ms(3000));
        let leader = cluster.leader().expect("no leader after the repair");
        let kept = value(cluster.perform(leader, read()));
        assert!(kept.is_some() && kept >= acknowledged, "seed {seed}");
    }
}

#[test]
fn a_server_with_a_planted_bug_survives_the_damage() {
    for &bug in <Bug as clap::ValueEnum>::value_variants() {
        for seed in 0..20 {
            let (mut cluster, _) = settled(seed, 3 + seed as usize % 3, move |config| {
                config.pre_vote = seed % 2 == 0;
                config.bug = bug;
            });
            storm(&mut cluster, |cluster| {
                for (_, server) in cluster.running() {
                    assert!(server.log.position(server.commit).is_some(), "{bug:?}");
                }
            });
        }
    }
}
