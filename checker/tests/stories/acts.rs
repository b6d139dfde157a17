//! `no-stale-act`.

use usurp_checker::Check::NoStaleAct;

use crate::script::{Expectations, after_election};

#[test]
fn a_paused_leader_wakes_and_acts_after_its_successor() {
    after_election(
        "11 act n1; 20 paused n1
         30 n2 leader term=2; 31 act n2
         40 running n1; 41 act n1; 42 act n1; 50 end",
    )
    .breaks(NoStaleAct, &[9, 11])
    .saying("n1 acted as leader of term 1 10.0 ms after n2 had acted in term 2");
}

#[test]
fn an_old_leader_may_act_until_its_successor_does() {
    after_election("11 act n1; 20 n2 leader term=2; 21 act n1; 22 act n2; 30 n1 leader term=3; 31 act n1; 40 end")
        .is_valid()
        .has_evidence(NoStaleAct, 2);
}

#[test]
fn one_actor_is_no_evidence() {
    after_election("11 act n1 term=2; 12 act n1 term=1; 20 end")
        .is_valid()
        .has_evidence(NoStaleAct, 0);
}

#[test]
fn an_acts_own_term_outranks_what_was_seen() {
    after_election("20 n2 leader term=2; 21 act n2; 22 act n1 term=3; 30 end").is_valid();
    after_election("20 act n2 term=2; 21 n1 leader term=3; 22 act n1 term=1; 30 end")
        .breaks(NoStaleAct, &[6, 8]);
}

#[test]
fn two_nodes_may_not_act_in_one_term() {
    after_election("11 act n1; 12 act n2 term=1; 20 end").breaks(NoStaleAct, &[6, 7]);
}

#[test]
fn the_sink_rejects_an_old_token() {
    after_election("11 act n1 token=5; 20 n2 leader term=2; 21 act n2 token=6; 22 act n1 token=5; 23 act n2 token=6; 30 end")
        .is_valid()
        .has_evidence(NoStaleAct, 2);
}

#[test]
fn a_token_must_belong_to_one_node_even_after_it_is_outdated() {
    after_election("11 act n1 token=5; 12 act n2 token=5; 20 end")
        .breaks(NoStaleAct, &[6, 7])
        .saying("fencing token 5");
    after_election("11 act n1 token=5; 12 act n3 token=6; 13 act n2 token=5; 20 end")
        .breaks(NoStaleAct, &[6, 8]);
}

#[test]
fn a_successors_token_does_not_excuse_an_act_without_one() {
    after_election("20 n2 leader term=2; 21 act n2 token=6; 22 act n1; 30 end")
        .breaks(NoStaleAct, &[7, 8]);
}

#[test]
fn each_group_has_a_sink_of_its_own() {
    after_election("11 act n2 term=2 group=a; 12 act n1; 20 end").is_valid();
}

#[test]
fn an_act_may_outrun_the_news_of_an_election_but_the_news_must_come() {
    after_election("11 act n2; 12 n2 leader term=2; 20 end").is_valid();
    after_election("11 act n1; 12 act n2; 20 end")
        .is_inconclusive("n2 acted with no term or token (line 7)");
}
