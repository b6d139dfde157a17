//! The `linearizable` check: do the operations on each key fit an order that respects real time?
//!
//! Operations are only filed as they arrive. The search runs at the end, in rounds: each keeps
//! more states than the last, and takes up the keys that are still undecided. An order that a
//! narrow round finds is an order all the same. When it finds none, that counts only if it
//! dropped no state, or if a few operations around the dead end cannot be ordered on their own.

mod budget;
mod call;
mod ledger;
mod search;
mod witness;
mod words;

pub use budget::Budget;

use crate::event::Op;
use crate::{Micros, Violation};
use budget::Exhausted;
use call::{Call, Value};
use ledger::Ledger;
use search::{HASTY_WIDTH, Outcome, Stock};

/// How many states each round keeps from one operation to the next.
const WIDTHS: [usize; 7] = [HASTY_WIDTH, 16, 64, 256, 1024, 4096, 16384];

/// One bug tends to spoil key after key, and more of them would say nothing new.
const MOST_VIOLATIONS: usize = 10;

/// Takes a history's operations in order, then judges them.
#[derive(Debug, Default)]
pub struct Linearizability {
    ledger: Ledger,
    /// Why the operations cannot be judged. A verdict on part of them could be wrong either way.
    flaw: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conclusion {
    /// The acknowledged reads and compare-and-sets: nothing else can contradict an order.
    pub evidence: u64,
    /// At most one for each key.
    pub violations: Vec<Violation>,
    pub inconclusive_reason: Option<String>,
}

impl Linearizability {
    /// Files one end of an operation, in constant time. The order of the calls is real time.
    pub fn push(&mut self, line: u64, t: Micros, op: &Op) {
        if self.flaw.is_none()
            && let Err(flaw) = self.ledger.file(line, t, op)
        {
            self.flaw = Some(format!("line {line}: {flaw}"));
        }
    }

    /// Judges with a budget that grows with the history.
    pub fn finish(self) -> Conclusion {
        let budget = Budget::for_operations(self.ledger.operations());
        self.finish_within(budget)
    }

    pub fn finish_within(self, mut budget: Budget) -> Conclusion {
        let undecided = |why| Some(format!("linearizability is undecided: {why}"));
        let mut conclusion = Conclusion::default();
        if let Some(flaw) = &self.flaw {
            conclusion.inconclusive_reason = undecided(flaw.clone());
            return conclusion;
        }
        let mut open: Vec<_> = self.ledger.registers().map(|it| (it, None)).collect();
        for width in WIDTHS {
            open.retain_mut(|(register, exhausted)| {
                if exhausted.is_some() || conclusion.violations.len() == MOST_VIOLATIONS {
                    return true;
                }
                match decide(&register.calls, width, &mut budget) {
                    Ok(Decision::Ordered) => {}
                    Ok(Decision::Unorderable(core)) => {
                        let violation = words::violation(&self.ledger, register, &core);
                        conclusion.violations.push(violation);
                    }
                    Ok(Decision::TooNarrow) => return true,
                    Err(limit) => {
                        *exhausted = Some(limit);
                        return true;
                    }
                }
                let calls = register.calls.iter();
                conclusion.evidence += calls.filter(|call| call.can_be_stuck()).count() as u64;
                false
            });
        }
        conclusion.violations.sort_by_key(|violation| violation.t);
        if let Some((register, exhausted)) = open.first()
            && conclusion.violations.len() < MOST_VIOLATIONS
        {
            let limit = exhausted.unwrap_or(Exhausted::States);
            conclusion.inconclusive_reason = undecided(words::gave_up(register, open.len(), limit));
        }
        conclusion
    }
}

enum Decision {
    Ordered,
    /// These calls, by index, fit no order, whatever became of the others.
    Unorderable(Vec<usize>),
    TooNarrow,
}

fn decide(calls: &[Call], width: usize, budget: &mut Budget) -> Result<Decision, Exhausted> {
    let Outcome::Stuck { at, proven } =
        search::sweep(calls, &[Value::NIL], Stock::Counted, width, budget)?
    else {
        return Ok(Decision::Ordered);
    };
    // A call that needs what nobody wrote settles the matter, however hard the calls before it are.
    let suspect = witness::first_baseless(calls).unwrap_or(at);
    // Most dead ends of the hasty round are its own fault, and the next round is nearly as quick.
    let farthest = if width == HASTY_WIDTH && !proven { 20 } else { suspect };
    Ok(match witness::find(calls, suspect, farthest, width, budget) {
        Some(core) => Decision::Unorderable(core),
        None if proven => Decision::Unorderable(witness::all_until(calls, at)),
        None => Decision::TooNarrow,
    })
}
