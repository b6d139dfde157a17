//! Sweeps through one register's calls, carrying the states that the register could be in.
//!
//! A state names only the calls that are pending, so its size doesn't grow with the history.
//! Four rules keep the states few, and none loses an order:
//!
//! - A read takes effect as soon as the register holds what it found.
//! - Anything else waits until a call ends that cannot do without it.
//! - A write that was pending when another took effect can slip in just before that one, along
//!   with its readers, and leave no trace. Whether it did is decided afterwards.
//! - A state is dropped when another can do all that it can.

mod pending;
mod state;
mod step;
mod unknowns;

pub(super) use pending::SLOTS;
pub(super) use unknowns::{Stock, last_needs};

use super::budget::{Budget, Exhausted};
use super::call::{Call, Tick, Value};
use pending::Pending;
use state::State;
use step::{Scratch, Step};
use unknowns::Unknowns;

/// The narrowest search, which is enough for most histories. It also cuts a corner: it tries
/// unknown compare-and-sets only when nothing else works.
pub(super) const HASTY_WIDTH: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) enum Outcome {
    Ordered,
    /// No state was left when call number `at` ended. It is `proven` if none had been dropped.
    Stuck {
        at: usize,
        proven: bool,
    },
}

/// Searches for an order that starts from any of `initial`, with at most `width` states at a time.
pub(super) fn sweep(
    calls: &[Call],
    initial: &[Value],
    stock: Stock,
    width: usize,
    budget: &mut Budget,
) -> Result<Outcome, Exhausted> {
    budget.spend(calls.len())?;
    let unknowns = Unknowns::among(calls, stock);
    let mut states: Vec<_> = initial.iter().copied().map(State::holding).collect();
    let mut pending = Pending::default();
    let mut scratch = Scratch::default();
    let mut proven = true;
    let mut coming = (calls.iter().enumerate()).filter(|(_, call)| call.has_deadline());
    loop {
        let next = coming.next();
        let next_begin = next.map_or(Tick::MAX, |(_, call)| call.begin);
        while let Some(ending) = pending.first().filter(|first| first.call.end < next_begin) {
            let step = Step {
                ending,
                pending: &pending,
                unknowns: &unknowns,
                width,
                budget,
                scratch: &mut scratch,
            };
            proven &= step.take(&mut states)?;
            if states.is_empty() {
                let at = ending.index;
                return Ok(Outcome::Stuck { at, proven });
            }
            pending.remove_first();
        }
        let Some((index, call)) = next else {
            return Ok(Outcome::Ordered);
        };
        let slot = pending.admit(index, *call)?;
        if call.only_looks() {
            for state in &mut states {
                if call.needs == Some(state.value) {
                    state.done |= slot;
                }
            }
        }
    }
}
