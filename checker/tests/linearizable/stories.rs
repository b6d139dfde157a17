//! Small histories, one rule each. A line is: client, phase, function, key, then the values.

use usurp_checker::Micros;
use usurp_checker::linearizable::{Conclusion, Linearizability};

fn judge(story: &str) -> Conclusion {
    let mut check = Linearizability::default();
    for (line, text) in (1..).zip(story.lines()) {
        let words: Vec<_> = text.split_whitespace().collect();
        let mut numbers = words[4..].iter().rev().map(|it| it.parse::<i64>().unwrap());
        let op = serde_json::json!({
            "client": words[0].parse::<u64>().unwrap(),
            "phase": words[1],
            "f": words[2],
            "key": words[3],
            "value": numbers.next(),
            "expect": numbers.next(),
            "node": format!("n{}", words[0]),
        });
        check.push(line, Micros(line * 10), &serde_json::from_value(op).unwrap());
    }
    check.finish()
}

fn message(story: &str) -> String {
    let conclusion = judge(story);
    assert_eq!(conclusion.violations.len(), 1, "{conclusion:?}");
    conclusion.violations[0].message.clone()
}

fn evidence_of_valid(story: &str) -> u64 {
    let conclusion = judge(story);
    assert_eq!(conclusion.violations, []);
    assert_eq!(conclusion.inconclusive_reason, None);
    conclusion.evidence
}

#[test]
fn a_stale_read_is_told_in_three_operations() {
    let conclusion = judge(
        "1 invoke write k 7
         1 ok write k 7
         1 invoke write k 1
         1 ok write k 1
         4 invoke read k
         4 ok read k 1
         2 invoke cas k 1 2
         2 ok cas k 1 2
         4 invoke write other 1
         4 ok write other 1
         3 invoke read k
         3 ok read k 1",
    );
    let [violation] = &conclusion.violations[..] else {
        panic!("{conclusion:?}");
    };
    assert_eq!(
        violation.message,
        "no order fits these operations on key k: client 1 wrote 1 on n1 (lines 3-4); \
         client 2 swapped 1 for 2 on n2 (lines 7-8); client 3 read 1 on n3 (lines 11-12)"
    );
    assert_eq!(violation.lines, [3, 4, 7, 8, 11, 12]);
    assert_eq!(violation.nodes, ["n1", "n2", "n3"]);
    assert_eq!(violation.t, Micros(120));
}

#[test]
fn two_reads_that_disagree_are_told_with_the_write_between_them() {
    let story = "1 invoke write k 1
                 1 ok write k 1
                 2 invoke read k
                 3 invoke read k
                 2 ok read k 1
                 3 ok read k";
    assert!(message(story).contains("client 1 wrote 1"));
}

#[test]
fn a_witness_stays_short_when_its_operations_lie_far_apart() {
    let writes = "1 invoke write k 1\n1 ok write k 1\n".repeat(20);
    let refusals = "1 invoke write k 2\n1 failed write k 2\n".repeat(100);
    let story = format!("{writes}{refusals}1 invoke read k\n1 ok read k");
    assert_eq!(judge(&story).violations[0].lines.len(), 4);
}

#[test]
fn a_failed_write_cannot_be_read() {
    let story = "1 invoke write k 1
                 2 invoke read k
                 2 ok read k 1
                 1 failed write k 1";
    assert!(message(story).contains("client 1 failed to write 1 on n1 (lines 1-4)"));
}

#[test]
fn a_value_cannot_be_read_before_it_is_written() {
    let story = "2 invoke read k
                 2 ok read k 1
                 1 invoke write k 1";
    assert!(message(story).ends_with("read 1 on n2 (lines 1-2); nothing had written 1"));
}

#[test]
fn an_unknown_write_takes_effect_late_but_only_once() {
    let story = "1 invoke write k 1
                 1 unknown write k 1
                 1 invoke write k 2
                 1 ok write k 2
                 1 invoke read k
                 1 ok read k 1
                 1 invoke write k 3
                 1 ok write k 3";
    assert_eq!(evidence_of_valid(story), 1);
    let again = format!("{story}\n1 invoke read k\n1 ok read k 1");
    assert!(message(&again).contains("client 1 tried to write 1 on n1 (lines 1-2)"));
}

#[test]
fn an_operation_left_open_is_unknown() {
    let story = "1 invoke write k 1
                 2 invoke read k
                 2 ok read k
                 2 invoke read k
                 2 ok read k 1
                 2 invoke read k";
    assert_eq!(evidence_of_valid(story), 2);
}

#[test]
fn writes_and_unanswered_reads_are_no_evidence() {
    let story = "1 invoke write k 1
                 1 ok write k 1
                 1 invoke read k
                 1 unknown read k 9
                 1 invoke cas k 1 2
                 1 failed cas k 1 2";
    assert_eq!(evidence_of_valid(story), 0);
}

#[test]
fn ends_that_do_not_pair_leave_it_undecided() {
    for (story, flaw) in [
        ("1 invoke read k\n1 invoke read k", "still open"),
        ("1 invoke read k\n2 ok read k 5", "never began"),
        ("1 invoke read k\n1 ok read other 5", "another operation"),
        ("1 invoke write k 1\n1 ok write k 2", "another operation"),
    ] {
        let conclusion = judge(story);
        assert_eq!(conclusion.violations, []);
        let reason = conclusion.inconclusive_reason.unwrap();
        assert!(reason.contains("line 2") && reason.contains(flaw), "{reason}");
    }
}

#[test]
fn a_key_that_is_too_busy_does_not_hide_a_violation_on_another() {
    let ends = |phase| (0..200).map(move |client| format!("{client} {phase} write busy 1\n"));
    let crowd: String = ends("invoke").chain(ends("ok")).collect();
    let conclusion = judge(&format!("{crowd}1 invoke read k\n1 ok read k 1"));
    assert_eq!(conclusion.violations.len(), 1);
    let reason = conclusion.inconclusive_reason.unwrap();
    assert!(reason.contains("on key busy, more than 128"), "{reason}");
}
