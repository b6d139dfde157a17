//! `bounded-recovery`, `stable-leadership`, and the recoveries that are measured.

use serde_json::json;
use usurp_checker::Check::{BoundedRecovery, StableLeadership};
use usurp_checker::RecoveryEnd::{Led, Unfinished};

use crate::script::{Expectations, LED, after_election, judged_with, live, ms};

#[test]
fn the_bound_may_be_reached_but_not_passed() {
    after_election("20 killed n1; 120 n2 leader term=2; 130 end")
        .is_valid()
        .has_recoveries(&[(20, 100, Led)])
        .has_evidence(BoundedRecovery, 1);
    after_election("20 killed n1; 121 n2 leader term=2; 130 end")
        .breaks(BoundedRecovery, &[6, 7])
        .saying("no leader from 20.0 ms to at least 121.0 ms, longer than the bound of 100.0 ms")
        .saying("n2, n3 could have elected one")
        .has_recoveries(&[(20, 101, Led)]);
}

#[test]
fn a_later_repair_does_not_hide_a_stuck_cluster() {
    after_election("20 cut n1|n2,n3; 500 heal; 510 end").breaks(BoundedRecovery, &[6, 7]);
}

#[test]
fn a_stuck_cluster_is_reported_once_and_before_the_end() {
    let checker = live(
        json!({}),
        &format!("{LED} 20 killed n1; 200 n2 candidate term=2; 300 n2 candidate term=3"),
    );
    assert_eq!(checker.violations().len(), 1);
    assert_eq!(checker.violations()[0].t, ms(120));
}

#[test]
fn each_disturbance_restarts_the_bound_but_not_the_recovery() {
    for disturbance in ["running n1", "heal", "clock n2 off=false"] {
        after_election(&format!("20 killed n1; 100 {disturbance}; 190 n2 leader term=2; 200 end"))
            .is_valid()
            .has_recoveries(&[(20, 170, Led)]);
    }
}

#[test]
fn other_events_do_not_restart_the_bound() {
    after_election("20 killed n1; 90 fault name=x; 91 step; 92 vote n2 term=2 for=n2; 190 n2 leader term=2; 200 end")
        .breaks(BoundedRecovery, &[6, 10]);
}

#[test]
fn a_moment_of_leadership_is_a_break() {
    after_election(
        "20 killed n1; 100 n2 leader term=2; 101 n2 follower; 190 n3 leader term=3; 200 end",
    )
    .is_valid()
    .has_recoveries(&[(20, 80, Led), (101, 89, Led)]);
}

#[test]
fn the_state_is_judged_only_after_the_last_event_of_an_instant() {
    after_election("20 n1 follower; 20 n2 leader term=2; 30 end").has_recoveries(&[]);
    after_election(
        "20 killed n1; 100 n2 leader term=2; 100 n2 follower; 190 n3 leader term=3; 200 end",
    )
    .breaks(BoundedRecovery, &[6, 9]);
}

#[test]
fn no_leader_is_owed_without_a_majority() {
    after_election("20 killed n1 n2; 900 running n1; 950 n3 leader term=2; 960 end")
        .is_valid()
        .has_recoveries(&[(900, 50, Led)]);
}

#[test]
fn time_that_the_host_stole_does_not_count() {
    after_election("20 killed n1; 900 stall since=120; 990 n2 leader term=2; 999 end")
        .is_valid()
        .has_recoveries(&[(20, 100, Unfinished)]);
    after_election("20 killed n1; 900 n2 leader term=2; 900 stall since=50; 999 end")
        .is_valid()
        .has_recoveries(&[(20, 30, Unfinished)]);
}

#[test]
fn a_stall_that_is_noticed_after_other_events_still_does_not_count() {
    after_election("20 killed n1; 899 n2 leader term=2; 900 stall since=50; 999 end")
        .is_valid()
        .has_recoveries(&[(20, 30, Unfinished)]);
}

#[test]
fn a_stall_excuses_nothing_before_or_after_it() {
    after_election("20 killed n1; 900 stall since=121; 910 n2 leader term=2; 999 end")
        .breaks(BoundedRecovery, &[6, 7]);
    after_election("20 killed n1; 500 stall since=30; 601 n2 leader term=2; 999 end")
        .breaks(BoundedRecovery, &[7, 8]);
    after_election("20 killed n1; 50 n2 leader term=2; 900 stall since=50; 999 end")
        .has_recoveries(&[(20, 30, Led)]);
}

#[test]
fn a_recovery_that_stops_being_due_is_unfinished() {
    after_election("20 killed n1; 50 killed n2; 900 end")
        .is_valid()
        .has_recoveries(&[(20, 30, Unfinished)]);
}

#[test]
fn a_recovery_that_a_repair_ends_is_not_counted() {
    after_election("20 paused n1; 50 running n1; 60 end").is_valid().has_recoveries(&[]);
    after_election("20 cut n1|n2,n3; 50 heal; 50 n1 leader term=1; 60 end").has_recoveries(&[]);
    after_election("20 cut n1|n2,n3; 50 heal; 50 n2 leader term=2; 60 end")
        .has_recoveries(&[(20, 30, Led)]);
}

#[test]
fn the_first_election_is_start_up() {
    let judgement = judged_with(json!({}), "0 running n1 n2 n3; 700 n1 leader term=1; 800 end");
    judgement.is_valid().has_recoveries(&[]).has_evidence(BoundedRecovery, 0);
    assert_eq!((judgement.startup, judgement.length), (Some(ms(700)), ms(800)));
}

#[test]
fn a_recovery_is_named_by_the_latest_fault_when_it_opened() {
    let judgement = after_election(
        "15 n1 follower; 16 n1 leader term=2
         20 killed n1; 20 fault name=kill; 25 fault name=next; 30 n2 leader term=3; 40 end",
    );
    let names: Vec<_> =
        judgement.recoveries.iter().map(|recovery| recovery.fault.as_deref()).collect();
    assert_eq!((names, judgement.faults), (vec![None, Some("kill")], 2));
}

#[test]
fn only_the_listed_groups_must_recover() {
    let script = format!("{LED} 500 n2 leader term=1 group=mail; 520 killed n2; 900 end");
    judged_with(json!({}), &script).is_valid();
    let judgement = judged_with(json!({"recovery_groups": ["mail"]}), &script);
    judgement
        .breaks(BoundedRecovery, &[7, 8])
        .saying("group mail had no leader")
        .has_recoveries(&[(520, 380, Unfinished)]);
    assert_eq!(judgement.recoveries[0].group.as_deref(), Some("mail"));
}

const FOUR_MORE: &str =
    "20 n2 leader term=2; 30 n2 leader term=3; 40 n3 leader term=5; 50 n1 leader term=8;";

#[test]
fn five_new_leaders_in_a_quiet_spell_are_too_many() {
    after_election(&format!("{FOUR_MORE} 55 n2 follower term=8 leader=n1; 60 end"))
        .is_valid()
        .has_evidence(StableLeadership, 1);
    after_election(&format!("{FOUR_MORE} 60 n2 leader term=9; 70 n3 leader term=10; 80 end"))
        .breaks(StableLeadership, &[6, 7, 8, 9, 10])
        .saying("5 times in 40.0 ms, from term 2 to 9");
}

#[test]
fn a_new_spell_counts_leaders_afresh() {
    after_election(&format!("{FOUR_MORE} 55 heal; 60 n2 leader term=9; 80 end")).is_valid();
    after_election(&format!("{FOUR_MORE} 60 stall since=55; 60 n2 leader term=9; 80 end"))
        .is_valid();
}

#[test]
fn leaders_may_change_freely_while_recovery_is_not_due() {
    after_election(&format!("15 degrade n1>n2; {FOUR_MORE} 60 n2 leader term=9; 80 end"))
        .is_valid();
}
