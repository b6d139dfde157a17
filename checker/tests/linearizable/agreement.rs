//! The verdicts agree with two other judges on generated histories.

use rand::Rng;
use usurp_checker::event::{Function, Phase};
use usurp_checker::linearizable::Budget;

use crate::generate::{self, Operation, Shape};
use crate::{judge, porcupine};

/// Tries every order, straight from the definition. Only the operations for which `binds` holds
/// have to take effect.
fn orderable(left: &[Operation], value: Option<i64>, binds: &dyn Fn(&Operation) -> bool) -> bool {
    let acknowledged = |op: &Operation| op.outcome == Phase::Ok;
    !left.iter().any(binds)
        || left.iter().enumerate().any(|(index, op)| {
            let overtaken = |other: &Operation| acknowledged(other) && other.end < op.begin;
            let (fits, next) = match op.function {
                Function::Read => (binds(op) && op.value == value, value),
                Function::Write => (true, op.value),
                Function::Cas => (op.expect == value, op.value),
            };
            if !fits
                || op.outcome == Phase::Failed
                || left.iter().any(|other| binds(other) && overtaken(other))
            {
                return false;
            }
            let mut rest = left.to_vec();
            rest.remove(index);
            rest.retain(|other| !overtaken(other));
            orderable(&rest, next, binds)
        })
}

/// A history that is often not linearizable, and seldom obviously so.
fn doubtful(seed: u64, most_operations: usize, most_unknown: f64) -> Vec<Operation> {
    let rng = &mut generate::rng(seed);
    let shape = Shape {
        operations: rng.random_range(most_operations / 2..=most_operations),
        clients: rng.random_range(1..=6),
        values: [Some(2), Some(3), Some(5), None][rng.random_range(0..4)],
        unknown: [0.0, most_unknown / 2.0, most_unknown][rng.random_range(0..3)],
        with_cas: rng.random_bool(0.8),
    };
    let mut history = generate::history(shape, rng);
    for _ in 0..rng.random_range(0..4) {
        let place = rng.random_range(0..history.len());
        if history[place].outcome == Phase::Failed {
            history[place].outcome = Phase::Ok;
        } else {
            generate::read_stale(&mut history, place, rng.random_range(0..4));
        }
    }
    history
}

/// Returns how many were linearizable.
fn compare(
    histories: impl Iterator<Item = Vec<Operation>>,
    truth: fn(&[Operation]) -> bool,
) -> u64 {
    let mut valid = 0;
    for history in histories {
        let conclusion = judge(&history);
        assert_eq!(conclusion.inconclusive_reason, None, "{history:#?}");
        assert_eq!(conclusion.violations.is_empty(), truth(&history), "{history:#?}");
        valid += u64::from(conclusion.violations.is_empty());
    }
    valid
}

#[test]
fn verdicts_match_brute_force() {
    let histories = (0..10_000).map(|seed| doubtful(seed, 10, 0.4));
    let valid =
        compare(histories, |history| orderable(history, None, &|op| op.outcome == Phase::Ok));
    assert!((2_000..8_000).contains(&valid), "{valid}");
}

#[test]
fn verdicts_match_porcupine() {
    let histories = (0..3_000).map(|seed| doubtful(seed, 40, 0.2));
    let valid = compare(histories, |history| {
        porcupine_rs::check_operations(&porcupine::operations(history))
    });
    assert!((600..2_400).contains(&valid), "{valid}");
}

#[test]
fn the_named_operations_cannot_be_ordered_whatever_the_others_did() {
    let mut witnesses = 0;
    for history in (0..3_000).map(|seed| doubtful(seed, 10, 0.2)) {
        for violation in judge(&history).violations {
            let named = |op: &Operation| violation.lines.contains(&op.begin);
            let binds = |op: &Operation| op.outcome == Phase::Ok && named(op);
            assert!(!orderable(&history, None, &binds), "{violation:?}");
            assert!(violation.lines.len() <= 16, "{violation:?}");
            witnesses += 1;
        }
    }
    assert!(witnesses > 500, "{witnesses}");
}

#[test]
fn a_small_budget_never_changes_a_verdict() {
    let (mut decided, mut undecided) = (0, 0);
    for seed in 0..2_000 {
        let history = doubtful(seed, 30, 0.3);
        let budget = Budget { steps: seed, states: 1 + seed as usize % 20 };
        let conclusion =
            generate::feed(&history, &generate::by_line(&history)).finish_within(budget);
        if conclusion.inconclusive_reason.is_some() {
            assert_eq!(conclusion.evidence, 0);
            undecided += 1;
        } else {
            let in_full = judge(&history);
            assert_eq!(conclusion.violations.len(), in_full.violations.len());
            decided += 1;
        }
    }
    assert!(decided > 200 && undecided > 200, "{decided}, {undecided}");
}
