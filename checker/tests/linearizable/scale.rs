//! Histories that exhaust a search which remembers whole prefixes still get a verdict.

use crate::generate::{self, Shape};
use crate::judge;

fn valid_until_a_read_is_bad(shape: Shape) {
    let mut history = generate::history(shape, &mut generate::rng(1));
    let conclusion = judge(&history);
    assert_eq!(conclusion.violations, []);
    assert_eq!(conclusion.inconclusive_reason, None);

    // Nothing unwrites a register, but nil is where it began: only a search can tell.
    generate::misread(&mut history, shape.operations - 100, None);
    let conclusion = judge(&history);
    assert_eq!(conclusion.violations.len(), 1);
    // The read, a change before it, and for a compare-and-set the write that it found.
    assert!(conclusion.violations[0].lines.len() <= 6);
}

const BUSY: Shape =
    Shape { operations: 10_000, clients: 20, values: Some(5), unknown: 0.0, with_cas: true };

#[test]
fn twenty_busy_clients() {
    valid_until_a_read_is_bad(BUSY);
}

#[test]
fn two_percent_unknown() {
    valid_until_a_read_is_bad(Shape { clients: 5, unknown: 0.02, ..BUSY });
}

#[test]
fn many_unknown_among_values_written_once() {
    valid_until_a_read_is_bad(Shape { clients: 10, values: None, unknown: 0.15, ..BUSY });
}
