//! `no-crash`, and how findings add up to a verdict.

use serde_json::json;
use usurp_checker::Check::{NoCrash, OneLeaderPerTerm};
use usurp_checker::RecoveryEnd::Unfinished;

use crate::script::{Expectations, LED, after_election, judged_with};

#[test]
fn only_an_exit_that_was_neither_asked_for_nor_allowed_is_a_crash() {
    after_election("20 stopping n2; 21 killed n2; 22 running n2; 23 exited n3; 30 end")
        .is_valid()
        .has_evidence(NoCrash, 4);
    after_election("20 crashed n2 detail=SIGSEGV; 30 end")
        .breaks(NoCrash, &[6])
        .saying("n2 exited unasked (SIGSEGV)");
}

#[test]
fn a_service_or_an_optional_part_must_not_crash_either() {
    let start = json!({"services": ["db"], "optional_parts": ["manager"]});
    judged_with(start.clone(), &format!("{LED} 20 crashed db; 30 end")).breaks(NoCrash, &[6]);
    judged_with(start, &format!("{LED} 20 crashed n2 part=manager; 30 end"))
        .breaks(NoCrash, &[6])
        .saying("n2's manager");
}

#[test]
fn a_history_that_was_never_led_is_inconclusive() {
    judged_with(json!({}), "0 running n1 n2 n3; 9000 end")
        .is_inconclusive("the cluster never had a leader");
    judged_with(json!({"recovery_groups": ["mail"]}), &format!("{LED} 9000 end"))
        .is_inconclusive("group mail never had a leader");
}

#[test]
fn a_history_that_ends_due_and_unled_is_inconclusive() {
    after_election("20 killed n1; 50 end")
        .is_inconclusive("without a leader for 30.0 ms")
        .has_recoveries(&[(20, 30, Unfinished)]);
}

#[test]
fn a_history_with_an_error_or_no_end_is_inconclusive() {
    after_election("20 error message=bypassed; 50 end").is_inconclusive("bypassed");
    after_election("").is_inconclusive("no `end`");
}

#[test]
fn an_unknown_check_is_inconclusive() {
    judged_with(json!({"checks": ["no-crash", "fairness"]}), &format!("{LED} 20 end"))
        .is_inconclusive("\"fairness\"");
}

#[test]
fn a_violation_outranks_every_doubt() {
    after_election("20 error message=bypassed; 30 crashed n1").breaks(NoCrash, &[7]);
}

#[test]
fn events_after_the_end_are_judged_too() {
    after_election("20 end; 30 n2 leader term=1").breaks(OneLeaderPerTerm, &[5, 7]);
}

#[test]
fn only_the_listed_checks_are_judged() {
    let script = format!("{LED} 20 crashed n1; 900 n2 leader term=1; 999 end");
    let judgement = judged_with(json!({"checks": ["one-leader-per-term"]}), &script);
    judgement.breaks(OneLeaderPerTerm, &[5, 7]);
    assert_eq!(judgement.evidence.len(), 1);
}

#[test]
fn a_flood_of_one_violation_is_capped_and_hides_no_other() {
    let judgement =
        after_election(&format!("{} 30 n3 leader term=1", "20 crashed n2;".repeat(500)));
    assert_eq!(judgement.violations.len(), 101);
    assert_eq!(judgement.violations[100].check, OneLeaderPerTerm);
}
