//! `one-leader-per-term` and `exclusive-leadership`.

use serde_json::json;
use usurp_checker::Check::{ExclusiveLeadership, OneLeaderPerTerm};

use crate::script::{Expectations, LED, after_election, judged_with};

#[test]
fn two_leaders_of_a_term_are_caught_however_far_apart() {
    let judgement =
        after_election("20 killed n1; 30 n3 leader term=2; 90000 n2 leader term=1; 90001 end");
    judgement
        .breaks(OneLeaderPerTerm, &[5, 8])
        .saying("term 1 had two leaders: n1 (by its own claim");
    assert_eq!(judgement.violations[0].nodes, ["n1", "n2"]);
}

#[test]
fn another_nodes_word_convicts() {
    after_election("20 n3 follower term=1 leader=n2; 21 n3 follower term=1 leader=n2; 30 end")
        .breaks(OneLeaderPerTerm, &[5, 6])
        .saying("n2 (according to n3, line 6)");
}

#[test]
fn two_leaders_at_once_in_different_terms_are_legal() {
    after_election("20 n2 leader term=2; 21 n1 leader term=1; 30 end")
        .is_valid()
        .has_evidence(OneLeaderPerTerm, 2);
}

#[test]
fn a_missing_term_keeps_the_last_even_across_a_restart() {
    after_election("20 n2 follower term=1; 21 killed n2; 22 running n2; 30 n2 leader; 40 end")
        .breaks(OneLeaderPerTerm, &[5, 9]);
}

#[test]
fn leaders_that_never_had_a_term_are_no_evidence() {
    judged_with(json!({}), "0 running n1 n2 n3; 10 n1 leader; 20 killed n1; 30 n2 leader; 40 end")
        .is_valid()
        .has_evidence(OneLeaderPerTerm, 0);
}

#[test]
fn a_lone_node_is_no_evidence() {
    judged_with(json!({"nodes": ["n1"]}), "0 running n1; 10 n1 leader term=1; 20 end")
        .is_valid()
        .has_evidence(OneLeaderPerTerm, 0);
}

#[test]
fn any_other_role_means_not_leader() {
    after_election("20 n2 Leader term=1; 21 n3 pre-leader term=1; 30 end").is_valid();
}

#[test]
fn each_group_has_terms_of_its_own() {
    let apart = "20 n2 leader term=1 group=a; 21 n3 leader term=1 group=b;";
    after_election(&format!("{apart} 30 end")).is_valid();
    after_election(&format!("{apart} 22 n1 leader term=1 group=a; 30 end"))
        .breaks(OneLeaderPerTerm, &[6, 8])
        .saying("term 1 of group a");
}

#[test]
fn a_late_poll_still_convicts() {
    after_election("20 killed n2; 21 n2 leader term=1 since=19; 30 end")
        .breaks(OneLeaderPerTerm, &[5, 7]);
}

#[test]
fn a_late_poll_without_a_term_is_not_given_one_that_came_after_it_was_asked() {
    after_election("20 n2 leader term=2; 21 n1 follower term=2; 22 n1 leader since=15; 30 end")
        .is_valid();
}

#[test]
fn an_unknown_id_may_be_the_leaders_other_name() {
    after_election("20 n2 follower term=1 leader=a7f3; 21 n3 follower term=9 leader=none; 30 end")
        .is_valid();
}

#[test]
fn two_unknown_ids_in_a_term_do_not_pass() {
    after_election("20 n2 follower term=1 leader=a7f3; 21 n3 follower term=1 leader=c2d9; 30 end")
        .is_inconclusive("neither is a node");
}

#[test]
fn numbered_reigns_cannot_show_two_leaders_in_a_term() {
    let script = format!(
        "{LED} 20 n2 leader term=2; 21 n3 leader term=2; 30 n1 leader term=1 since=25; 40 end"
    );
    let judgement = judged_with(json!({"terms": "none"}), &script);
    judgement.breaks(ExclusiveLeadership, &[6, 8]).saying("leads reign 1");
    assert_eq!(judgement.not_applicable, [OneLeaderPerTerm]);
    assert!(!judgement.evidence.contains_key(&OneLeaderPerTerm));
}

#[test]
fn an_old_leader_must_not_claim_when_asked_after_its_successor_was_seen() {
    after_election(
        "20 n2 leader term=2; 30 n1 leader term=1 since=21; 32 n1 leader term=1 since=31; 40 end",
    )
    .breaks(ExclusiveLeadership, &[6, 7])
    .saying("n1 answered that it leads term 1 when asked 1.0 ms after n2 was seen to lead term 2");
}

#[test]
fn a_poll_asked_no_later_than_the_successor_was_seen_proves_nothing() {
    after_election("20 n2 leader term=2 since=12; 30 n1 leader term=1 since=20; 40 end")
        .is_valid()
        .has_evidence(ExclusiveLeadership, 0);
}

#[test]
fn the_earliest_successor_counts_not_the_newest() {
    after_election(
        "20 n2 leader term=2; 25 n3 leader term=3; 30 n1 leader term=1 since=22; 40 end",
    )
    .breaks(ExclusiveLeadership, &[6, 8]);
}

#[test]
fn a_successor_may_be_known_only_by_hearsay() {
    after_election("20 n3 follower term=2 leader=n2; 30 n1 leader term=1 since=21; 31 n2 leader term=2; 40 end")
        .breaks(ExclusiveLeadership, &[6, 7]);
}

#[test]
fn late_polls_serve_as_both_halves_of_the_proof() {
    after_election(
        "15 killed n2
         20 n2 leader term=2 since=14
         25 n1 follower term=1
         30 n1 leader term=1 since=21
         31 n3 leader term=3; 40 end",
    )
    .breaks(ExclusiveLeadership, &[7, 9]);
}

#[test]
fn only_a_superseded_leaders_first_answer_is_evidence_of_exclusion() {
    after_election(
        "20 n2 leader term=2
         22 n3 follower term=2 since=21; 22 n2 leader term=2 since=21
         24 n1 follower term=2 since=23; 26 n1 follower term=2 since=25
         30 n1 leader term=3
         32 n2 shutdown since=31; 32 n1 leader term=3 since=31
         40 end",
    )
    .is_valid()
    .has_evidence(ExclusiveLeadership, 2);
}

#[test]
fn each_recovery_group_shows_its_own_evidence_even_if_it_has_none() {
    let script = format!(
        "{LED} 11 n1 leader term=1 group=a; 11 n1 leader term=1 group=b
         20 n2 leader term=2 group=a; 22 n1 follower group=a since=21; 30 end"
    );
    let judgement = judged_with(json!({"recovery_groups": ["a", "b"]}), &script);
    let count = |group: &str| judgement.group_evidence[group][&ExclusiveLeadership];
    assert_eq!((count("a"), count("b")), (1, 0));
}
