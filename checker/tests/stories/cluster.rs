//! When a cluster is led and when recovery is due, as a running trial reads them.

use serde_json::{Value, json};
use usurp_checker::{Belief, Checker, EndPoint, Reign, Term};

use crate::script::{LED, live, ms};

const N1: EndPoint = EndPoint(0);
const N2: EndPoint = EndPoint(1);

fn three(script: &str) -> Checker {
    live(json!({}), &format!("{LED} {script}"))
}

/// Whether it is led, and whether recovery is due.
fn state(checker: Checker) -> (bool, bool) {
    (checker.cluster().is_led(), checker.cluster().is_due())
}

fn four(quorum: &str, script: &str) -> Checker {
    let start = json!({"nodes": ["n1", "n2", "n3", "n4"], "quorum": quorum});
    live(start, &format!("0 running n4; {LED} {script}"))
}

fn with_stores(script: &str) -> Checker {
    live(
        json!({"quorum": "any", "services": ["db", "dns"]}),
        &format!("0 running db dns; {LED} {script}"),
    )
}

#[test]
fn a_node_is_down_until_its_first_running() {
    assert_eq!(state(live(json!({}), "0 running n1; 10 n1 leader term=1")), (false, false));
    assert_eq!(
        state(live(json!({}), "0 running n1; 10 n1 leader term=1; 20 running n2")),
        (true, true)
    );
}

#[test]
fn nothing_is_due_before_the_first_leader() {
    let checker = live(json!({}), "0 running n1 n2 n3; 900 n1 candidate term=1");
    assert!(!checker.cluster().ever_led());
    assert_eq!(checker.cluster().overdue_at(), None);
    assert_eq!(state(checker), (false, false));
}

#[test]
fn a_suspended_leader_keeps_its_role_and_a_dead_one_does_not() {
    for (fate, kept) in [
        ("paused", true),
        ("stopping", true),
        ("killed", false),
        ("crashed", false),
        ("exited", false),
    ] {
        assert_eq!(state(three(&format!("20 {fate} n1"))), (false, true), "{fate}");
        assert_eq!(state(three(&format!("20 {fate} n1; 30 running n1"))), (kept, true), "{fate}");
    }
}

#[test]
fn a_link_needs_both_directions() {
    assert_eq!(state(three("20 cut n1>n2")), (true, true));
    assert_eq!(state(three("20 cut n1>n2 n3>n1")), (false, true));
}

#[test]
fn a_network_event_replaces_the_last() {
    assert_eq!(state(three("20 cut n1|n2; 30 cut n1|n3")), (true, true));
    assert_eq!(state(three("20 degrade n1>n2; 30 cut n1|n3")), (true, true));
}

#[test]
fn a_majority_is_of_all_configured_nodes() {
    assert_eq!(state(three("20 killed n2 n3")), (false, false));
    assert_eq!(state(four("majority", "20 cut n1,n2|n3,n4")), (false, false));
}

#[test]
fn nodes_in_a_higher_term_do_not_back_the_leader() {
    assert_eq!(state(three("20 n2 candidate term=2")), (true, true));
    assert_eq!(state(three("20 n2 candidate term=2; 21 n3 follower term=2")), (false, true));
}

#[test]
fn a_higher_terms_leader_deposes_even_by_hearsay_or_from_the_grave() {
    assert_eq!(state(three("20 n2 follower term=2 leader=n3")), (false, true));
    let checker = three("20 n2 leader term=2; 25 n2 leader term=2; 30 killed n2");
    assert_eq!(
        checker.cluster().newest_leader(None),
        Some(Reign { node: N2, term: Term(2), seen: ms(20) })
    );
    assert_eq!(state(checker), (false, true));
}

#[test]
fn a_degraded_link_or_a_clock_that_is_off_suspends_recovery() {
    assert_eq!(state(three("20 degrade n2>n3")), (true, false));
    assert_eq!(
        state(three("20 clock n2 off=true; 20 clock n3 off=true; 30 clock n2 off=false")),
        (true, false)
    );
    assert_eq!(state(three("20 clock n2 off=true; 30 clock n2 off=false")), (true, true));
}

#[test]
fn one_node_that_reaches_a_majority_does_not_make_recovery_due() {
    let five = json!({"nodes": ["n1", "n2", "n3", "n4", "n5"]});
    let star = format!("0 running n4 n5; {LED} 20 cut n1|n2,n3,n4 n2|n3,n4 n3|n4");
    assert_eq!(state(live(five.clone(), &star)), (false, false));
    let ring = format!("0 running n4 n5; {LED} 20 cut n1|n3,n4 n2|n4,n5 n3|n5");
    assert_eq!(state(live(five, &ring)), (true, true));
}

#[test]
fn half_is_enough_to_stay_and_counts_the_dead_but_not_the_paused() {
    assert_eq!(state(four("half", "20 cut n1,n2|n3,n4")), (true, false));
    assert_eq!(state(four("half", "20 cut n1|n2,n3,n4")), (false, true));
    assert_eq!(state(four("half", "20 cut n1|n2,n3,n4; 20 killed n4")), (true, false));
    assert_eq!(state(four("half", "20 cut n1|n2,n3,n4; 20 paused n4")), (false, false));
}

#[test]
fn with_a_store_a_node_counts_if_it_is_linked_to_every_service() {
    assert_eq!(state(with_stores("20 killed n2 n3")), (true, true));
    assert_eq!(state(with_stores("20 cut dns>n1")), (false, true));
    assert_eq!(state(with_stores("20 cut n1|db n2,n3|dns")), (false, false));
    assert_eq!(state(with_stores("20 paused db")), (false, false));
}

#[test]
fn a_service_is_no_part_of_a_majority() {
    let script = format!("0 running db; {LED} 20 killed n2 n3");
    assert_eq!(state(live(json!({"services": ["db"]}), &script)), (false, false));
}

#[test]
fn a_node_runs_only_with_all_its_vital_parts() {
    let led = |script| {
        live(json!({"optional_parts": ["manager"]}), &format!("{LED} {script}")).cluster().is_led()
    };
    assert!(led("20 killed n1 part=manager"));
    assert!(!led("20 paused n1 part=server"));
    assert!(led("20 paused n1 part=server; 30 running n1 part=server"));
    assert!(led("20 paused n1 part=server; 30 running n1"));
    assert!(!led("20 paused n1; 30 running n1 part=server"));
    assert!(!led("20 paused n1 part=server; 20 paused n1 part=disk; 30 running n1 part=server"));
    assert!(!led("20 killed n1 part=server; 30 running n1 part=server"));
}

#[test]
fn a_late_poll_changes_nothing() {
    assert!(three("20 n1 follower term=1 since=9").cluster().is_led());
    assert!(!three("20 n1 follower term=1 since=10").cluster().is_led());
    assert!(!three("20 killed n1; 21 running n1; 22 n1 leader term=1 since=19").cluster().is_led());
    assert!(three("20 n2 follower term=1; 21 n2 leader term=2 since=19").cluster().is_led());
    assert!(!three("20 n1 leader term=1 since=9; 21 n1 follower since=15").cluster().is_led());
}

#[test]
fn a_poll_is_made_late_by_a_death_in_any_group_but_by_a_status_only_in_its_own() {
    let leader = |script| three(script).cluster().leader(Some("a"));
    assert_eq!(
        leader("20 n2 follower term=1 since=19; 20 n2 leader term=1 since=19 group=a"),
        Some(N2)
    );
    assert_eq!(leader("20 killed n2; 21 running n2; 22 n2 leader term=1 since=19 group=a"), None);
}

#[test]
fn a_belief_is_the_last_status_less_what_death_erases() {
    let script = "20 n2 follower term=1 leader=n1";
    let belief =
        Belief { role: Some("follower".into()), term: Some(Term(1)), leader: Some(N1), at: ms(20) };
    assert_eq!(three(script).cluster().belief(N2, None), belief);
    let erased = Belief { role: None, leader: None, at: ms(30), ..belief };
    assert_eq!(three(&format!("{script}; 30 killed n2")).cluster().belief(N2, None), erased);
}

#[test]
fn the_deadline_restarts_with_each_quiet_spell() {
    let overdue = |script| three(script).cluster().overdue_at();
    assert_eq!(overdue(""), None);
    assert_eq!(overdue("20 killed n1; 30 n2 candidate term=2"), Some(ms(120)));
    assert_eq!(overdue("20 killed n1; 50 stall since=30"), Some(ms(150)));
}

#[test]
fn a_recovery_group_must_be_led_too() {
    let start: Value = json!({"recovery_groups": ["a"]});
    assert!(!live(start.clone(), LED).cluster().is_led());
    let script = format!("{LED} 11 n2 leader term=1 group=a");
    assert!(live(start.clone(), &script).cluster().is_led());
    assert_eq!(
        live(start, &format!("{script}; 20 killed n2")).cluster().overdue_at(),
        Some(ms(120))
    );
}

#[test]
fn only_a_node_that_is_wholly_cut_off_cannot_reach_a_quorum() {
    let reaches = |checker: Checker| checker.cluster().reaches_quorum(N1);
    assert!(!reaches(three("20 cut n1|n2,n3")));
    assert!(reaches(three("20 cut n1>n2,n3; 20 killed n1")));
    assert!(reaches(four("majority", "20 cut n1|n3,n4")));
    assert!(!reaches(four("majority", "20 cut n1,n2|n3,n4")));
    assert!(reaches(four("half", "20 cut n1,n2|n3,n4")));
    assert!(reaches(with_stores("20 cut n1|db n1>dns")));
    assert!(!reaches(with_stores("20 cut n1|db,dns")));
    assert!(reaches(four("any", "20 cut n1|n2,n3,n4")));
}
