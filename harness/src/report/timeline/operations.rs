//! Clients on the timeline: latency over time, and the operations that a violation names.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use usurp_checker::event::{Op, Phase};
use usurp_checker::{Check, Judgement, Micros};

use crate::report::{describe, one_line};

const COLUMNS: u64 = 1200;
const MOST_NAMED_LINES: usize = 1000;

/// When an operation was due, how long it took, and whether it succeeded.
pub type Latency = (Micros, Micros, bool);

/// An operation that some violation names.
#[derive(Serialize)]
pub struct Named {
    lines: [u64; 2],
    client: u64,
    from: Micros,
    to: Micros,
    text: String,
}

pub struct Operations {
    column: u64,
    named_lines: BTreeSet<u64>,
    /// By client: the line, the time and the event that began its open operation.
    open: BTreeMap<u64, (u64, Micros, Op)>,
    /// The slowest in each column of time, those that succeeded apart from the rest.
    slowest: BTreeMap<(u64, bool), Latency>,
    named: Vec<Named>,
}

impl Operations {
    pub fn new(judgement: &Judgement) -> Self {
        let violations = judgement.violations.iter();
        let violations = violations.filter(|violation| violation.check == Check::Linearizable);
        let lines = violations.flat_map(|violation| violation.lines.iter().copied());
        Self {
            column: judgement.length.0 / COLUMNS + 1,
            named_lines: lines.take(MOST_NAMED_LINES).collect(),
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
                let whole = Op { phase: op.phase, value: op.value.or(invoked.value), ..invoked };
                self.named.push(Named::new(&whole, [first_line, line], began, t));
            }
        }
    }

    pub fn finish(mut self, end: Micros) -> (Vec<Named>, impl Iterator<Item = Latency>) {
        for (line, began, op) in self.open.into_values() {
            if self.named_lines.contains(&line) {
                let phase = Phase::Unknown;
                self.named.push(Named::new(&Op { phase, ..op }, [line; 2], began, end));
            }
        }
        self.named.sort_by_key(|named| named.lines);
        (self.named, self.slowest.into_values())
    }
}

impl Named {
    fn new(op: &Op, lines: [u64; 2], from: Micros, to: Micros) -> Self {
        Self { lines, client: op.client, from, to, text: one_line(&describe::operation(op)) }
    }
}
