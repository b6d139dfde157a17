//! What a node must remember: `terms-never-fall` and `one-vote-per-term`.

use usurp_checker::Check::{OneVotePerTerm, TermsNeverFall};

use crate::script::{Expectations, after_election};

#[test]
fn a_term_must_survive_a_restart() {
    after_election("20 n2 follower term=1; 21 killed n2; 22 running n2; 23 n2 follower term=0; 24 n2 follower term=0; 30 end")
        .breaks(TermsNeverFall, &[6, 9])
        .saying("n2 fell from term 1 to 0");
}

#[test]
fn a_log_line_is_never_compared_with_a_poll() {
    after_election("20 n2 follower term=1 since=19; 21 n2 follower term=0; 22 n2 follower; 30 end")
        .is_valid()
        .has_evidence(TermsNeverFall, 0);
    after_election("20 n2 follower term=1; 22 n2 follower term=0 since=21; 30 end").is_valid();
}

#[test]
fn polls_are_compared_with_polls_unless_they_are_late() {
    after_election("20 n2 follower term=1 since=19; 22 n2 follower term=0 since=20; 30 end")
        .breaks(TermsNeverFall, &[6, 7]);
    after_election("20 n2 follower term=1 since=19; 22 n2 follower term=0 since=18; 30 end")
        .is_valid();
}

#[test]
fn a_term_in_one_group_says_nothing_of_another() {
    after_election("20 n1 follower term=9 group=a; 21 n1 leader term=1; 30 end")
        .is_valid()
        .has_evidence(TermsNeverFall, 1);
}

#[test]
fn a_vote_must_survive_a_restart_and_later_terms() {
    after_election(
        "20 vote n3 term=2 for=n1; 21 vote n3 term=3 for=n1
         22 killed n3; 23 running n3
         24 vote n3 term=2 for=n2; 30 end",
    )
    .breaks(OneVotePerTerm, &[6, 10])
    .saying("n3 voted for both n1 and n2 in term 2");
}

#[test]
fn a_vote_may_be_repeated_and_binds_one_node_term_and_group() {
    after_election(
        "20 vote n3 term=2 for=n1; 21 vote n3 term=2 for=n1
         22 vote n2 term=2 for=n2; 23 vote n3 term=3 for=n2; 24 vote n3 term=2 for=n2 group=a
         30 end",
    )
    .is_valid()
    .has_evidence(OneVotePerTerm, 4);
}

#[test]
fn unknown_ids_are_compared_with_each_other_but_not_with_names() {
    after_election("20 vote n3 term=2 for=a7f3; 21 vote n3 term=2 for=c2d9; 30 end")
        .breaks(OneVotePerTerm, &[6, 7]);
    after_election("20 vote n3 term=2 for=n1; 21 vote n3 term=2 for=c2d9; 30 end")
        .is_inconclusive("two names for one node");
}
