//! Clients on the timeline: latency over time, and the operations that a violation names.

use std::collections::{BTreeMap, BTreeSet};

use usurp_checker::event::{Op, Phase};
use usurp_checker::{Check, Judgement, Micros};

use super::spans::{Lane, Look, Span};
use crate::report::describe;

const COLUMNS: u64 = 1200;
const MOST_NAMED: usize = 40;

/// When an operation was due, how long it took, and whether it succeeded.
pub type Latency = (Micros, Micros, bool);

pub struct Operations {
    column: u64,
    named_lines: BTreeSet<u64>,
    /// By client: the line, the time and the event that began its open operation.
    open: BTreeMap<u64, (u64, Micros, Op)>,
    /// The slowest in each column of time, those that succeeded apart from the rest.
    slowest: BTreeMap<(u64, bool), Latency>,
    named: Vec<Span>,
}

impl Operations {
    pub fn new(judgement: &Judgement) -> Self {
        let violations = judgement.violations.iter();
        let violations = violations.filter(|violation| violation.check == Check::Linearizable);
        let lines = violations.flat_map(|violation| violation.lines.iter().copied());
        Self {
            column: judgement.length.0 / COLUMNS + 1,
            named_lines: lines.take(2 * MOST_NAMED).collect(),
            open: BTreeMap::new(),
            slowest: BTreeMap::new(),
            named: Vec::new(),
        }
    }

    pub fn follow(&mut self, line: u64, t: Micros, op: Op) {
        if op.phase == Phase::Invoke {
            self.open.insert(op.client, (line, t, op));
        } else if let Some((first_line, began, invoked)) = self.open.remove(&op.client) {
            let (due, ok) = (invoked.due.unwrap_or(began), op.phase == Phase::Ok);
            let slowest = self.slowest.entry((due.0 / self.column, ok)).or_default();
            if t - due >= slowest.1 {
                *slowest = (due, t - due, ok);
            }
            if self.named_lines.contains(&first_line) || self.named_lines.contains(&line) {
                let whole = Op {
                    phase: op.phase,
                    value: op.value.or(invoked.value),
                    ..invoked
                };
                self.named.push(span(&whole, first_line, began, t));
            }
        }
    }

    pub fn finish(mut self, end: Micros) -> (Vec<Span>, impl Iterator<Item = Latency>) {
        for (line, began, op) in self.open.into_values() {
            if self.named_lines.contains(&line) {
                let phase = Phase::Unknown;
                self.named.push(span(&Op { phase, ..op }, line, began, end));
            }
        }
        (self.named, self.slowest.into_values())
    }
}

fn span(op: &Op, line: u64, from: Micros, to: Micros) -> Span {
    Span {
        lane: Lane::Client(op.client),
        from,
        to,
        look: Look {
            kind: "operation",
            label: describe::operation(op),
            detail: format!("{}\nbegun on line {line}", describe::op(op)),
        },
    }
}
