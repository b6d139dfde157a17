//! The figures that are reported but not judged.

use crate::script::{after_election, ms};

#[test]
fn detection_lasts_until_the_first_candidate() {
    let judgement = after_election(
        "20 killed n1; 45 n2 candidate term=2; 47 n3 candidate term=2; 50 n2 leader term=3
         60 n2 follower; 70 n3 leader term=4; 80 end",
    );
    let detections: Vec<_> =
        judgement.recoveries.iter().map(|recovery| recovery.detection).collect();
    assert_eq!(detections, [Some(ms(25)), None]);
}

#[test]
fn an_election_is_needless_if_the_cluster_was_led_since_the_last_disturbance() {
    let needless = |script| after_election(script).needless_elections;
    assert_eq!(needless("20 n1 follower; 30 n2 leader term=2; 31 n2 leader term=2"), 1);
    assert_eq!(needless("20 killed n3; 30 n2 leader term=2"), 1);
    assert_eq!(needless("20 killed n1; 30 n2 leader term=2"), 0);
    assert_eq!(needless("20 degrade n1>n2; 30 n2 leader term=2"), 0);
    assert_eq!(needless("30 stall since=11; 30 n2 leader term=2"), 0);
}

#[test]
fn a_term_is_burned_once_it_is_passed_without_a_leader() {
    let judgement = after_election(
        "11 n3 follower term=0; 20 n2 candidate term=2; 21 n3 candidate term=2; 30 n2 candidate term=3
         40 n3 candidate term=4; 41 n3 leader term=4; 50 n2 candidate term=5",
    );
    assert_eq!(judgement.terms_burned, 2);
}

#[test]
fn a_stale_claim_counts_only_while_the_deposed_leader_runs() {
    let claims = |script| after_election(script).stale_claims;
    assert_eq!(
        claims("20 n2 leader term=2; 25 n1 leader term=1; 50 n1 follower; 90 end"),
        [ms(30)]
    );
    assert_eq!(
        claims("15 paused n1; 20 n2 leader term=2; 70 running n1; 73 n1 follower; 90 end"),
        [ms(3)]
    );
    assert_eq!(claims("20 n2 leader term=2; 500 stall since=25; 501 end"), [ms(6)]);
    assert_eq!(claims("15 n1 follower; 20 n2 leader term=2; 90 end"), []);
}
