//! One story for each rule, and for each planted bug.

use super::*;
use crate::lease::server::StartTime;

#[test]
fn renewals_raise_neither_the_epoch_nor_the_token() {
    let mut cluster = settled(1, 5, Bug::None);
    cluster.run_for(ms(60_000));
    assert_eq!(cluster.leaders(MASTER), [(0, 1)]);
    assert_eq!(cluster.leaders(SINGLETON), [(1, 1_000_001)]);
}

#[test]
fn the_table_reaches_every_server() {
    let cluster = settled(1, 3, Bug::None);
    for (_, status) in cluster.statuses() {
        let table = status.table.unwrap();
        assert_eq!(table.master, "n0");
        assert_eq!(table.members, ["n0", "n1", "n2"]);
        assert_eq!(table.singleton.unwrap(), "n1");
    }
}

#[test]
fn shutdown_approves_and_unknown_does_not() {
    let mut cluster = settled(1, 5, Bug::None);
    (0..4).for_each(|node| cluster.kill(node));
    cluster.run_for(WHILE);
    assert_eq!(cluster.leader(MASTER), None);

    for node in 0..2 {
        cluster.restart(node);
        cluster.stop_server(node);
    }
    cluster.run_for(WHILE);
    assert_eq!(cluster.leader(MASTER), Some(4));
    assert_eq!(cluster.leader(SINGLETON), Some(4));
}

#[test]
fn an_older_server_takes_over_without_overlap_and_the_singleton_moves_on() {
    let mut cluster = settled(1, 3, Bug::None);
    cluster.restart(0);
    cluster.run_for(WHILE);
    cluster.restart(1);
    cluster.run_for(WHILE);
    assert_eq!(cluster.leader(MASTER), Some(2));
    let (holder, token) = cluster.leaders(SINGLETON)[0];

    let elder = usize::from(holder == 0);
    let oldest = StartTime::Fixed(Duration::ZERO);
    cluster.act(elder, |host, now, out| host.start_server(now, oldest, out));
    assert!(!cluster.overlaps_within(WHILE));
    assert_eq!(cluster.leader(MASTER), Some(elder));
    let (new_holder, new_token) = cluster.leaders(SINGLETON)[0];
    assert!(new_holder != holder && new_token > token);
}

#[test]
fn an_older_server_that_cannot_win_is_not_given_way_to() {
    let mut cluster = settled(1, 5, Bug::None);
    cluster.pause(0);
    cluster.run_for(WHILE);
    let reign = cluster.leaders(MASTER);
    cluster.connect(|from, to| (from != 0 && to != 0) || from + to == reign[0].0);
    cluster.resume(0);
    cluster.run_for(WHILE);
    assert_eq!(cluster.leaders(MASTER), reign);
}

#[test]
fn a_minority_fails_once_and_is_restarted() {
    let mut cluster = settled(1, 5, Bug::None);
    cluster.reports.clear();
    cluster.split_off(&[0, 1]);
    assert!(!cluster.overlaps_within(WHILE * 3));
    assert_eq!(cluster.roles_of(0), ["follower", "failed", "starting"]);
    assert_eq!(cluster.roles_of(1), ["failed", "starting"]);

    // They started afresh, so they are the youngest now.
    cluster.repair();
    cluster.run_for(WHILE);
    assert_eq!(cluster.leaders(MASTER), [(2, 2)]);
}

#[test]
fn a_failed_server_waits_for_its_node_manager_but_not_for_ever() {
    let time_failed = |manager_is_paused| {
        let mut cluster = settled(1, 3, Bug::None);
        cluster.act(2, |host, _, _| host.manager_is_paused = manager_is_paused);
        cluster.split_off(&[2]);
        assert!(cluster.run_until(WHILE, |c| c.roles_of(2).ends_with(&["failed"])));
        let failed_at = cluster.now;
        assert!(cluster.run_until(WHILE, |c| c.roles_of(2).ends_with(&["starting"])));
        cluster.now - failed_at
    };
    assert!(time_failed(false) < ms(250));
    assert!(time_failed(true) > ms(350));
}

#[test]
fn the_masters_half_survives_an_even_split() {
    let mut cluster = settled(1, 4, Bug::None);
    cluster.reports.clear();
    cluster.split_off(&[0, 2]);
    assert!(!cluster.overlaps_within(WHILE));
    assert_eq!(cluster.leaders(MASTER), [(0, 1)]);
    assert_eq!(cluster.leaders(SINGLETON), [(2, 1_000_002)]);
    assert!(cluster.roles_of(2).is_empty());
    assert_eq!(cluster.roles_of(3), ["failed", "starting"]);
}

#[test]
fn the_master_runs_the_singleton_only_while_it_is_alone() {
    let mut cluster = settled(1, 2, Bug::None);
    cluster.split_off(&[1]);
    assert!(!cluster.overlaps_within(WHILE));
    assert_eq!(cluster.leaders(SINGLETON), [(0, 1_000_002)]);
    cluster.repair();
    assert!(!cluster.overlaps_within(WHILE));
    assert_eq!(cluster.leaders(SINGLETON), [(1, 1_000_003)]);
}

#[test]
fn two_nodes_outlive_the_masters_server_but_not_its_machine() {
    let mut cluster = settled(1, 2, Bug::None);
    cluster.stop_server(0);
    cluster.run_for(WHILE);
    assert_eq!(cluster.leader(MASTER), Some(1));

    let mut cluster = settled(1, 2, Bug::None);
    cluster.kill(0);
    cluster.run_for(WHILE);
    assert_eq!(cluster.leader(MASTER), None);
    assert_eq!(cluster.leader(SINGLETON), None);
}

#[track_caller]
fn overlaps_only_with(bug: Bug, story: impl Fn(&mut Cluster)) {
    for planted in [Bug::None, bug] {
        let mut cluster = settled(1, 3, planted);
        story(&mut cluster);
        assert_eq!(cluster.overlaps_within(WHILE), planted == bug);
    }
}

#[test]
fn unknown_approves_keeps_an_isolated_master_in_office() {
    overlaps_only_with(Bug::UnknownApproves, |cluster| cluster.split_off(&[0]));
}

#[test]
fn shared_shutdown_backs_two_masters() {
    overlaps_only_with(Bug::SharedShutdown, |cluster| {
        cluster.stop_server(2);
        cluster.connect(|from, to| from == 2 || to == 2);
    });
}

#[test]
fn no_expiry_check_answers_from_before_a_pause() {
    overlaps_only_with(Bug::NoExpiryCheck, |cluster| {
        cluster.pause(0);
        cluster.run_for(WHILE);
        cluster.resume(0);
    });
}
