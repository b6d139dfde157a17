//! One way that things may have gone so far.

use super::pending::{Pending, Slots};
use super::unknowns::Used;
use crate::linearizable::call::{Tick, Value};

#[derive(Clone, Debug)]
pub struct State {
    pub value: Value,
    /// When a plain write last took effect. Writes and reads that began earlier can hide behind it.
    pub overwritten: Tick,
    /// The pending calls that have taken effect.
    pub done: Slots,
    pub used: Used,
}

impl State {
    pub fn holding(value: Value) -> Self {
        Self { value, overwritten: 0, done: 0, used: Used::default() }
    }

    /// Whether every future of `other` is open to this state too.
    ///
    /// It may lack a write that `other` has done: that write began before `other.overwritten`,
    /// so here it can still hide.
    pub fn dominates(&self, other: &Self, pending: &Pending, now: Tick) -> bool {
        self.value == other.value
            && self.overwritten >= other.overwritten
            && self.done & !other.done & !pending.lookers == 0
            && other.done & !self.done & !(pending.writes | pending.optional) == 0
            && self.used.is_within(&other.used, now)
    }

    /// A guess at how much trouble lies ahead, for when not all states can be kept.
    pub fn burden(&self, pending: &Pending) -> (u32, usize, u32) {
        let left = pending.all & !self.done;
        let owed = pending
            .among(left & !pending.optional)
            .filter(|it| it.call.needs.is_some() || it.call.begin > self.overwritten);
        let spent = self.done & pending.writes;
        (self.used.cost(), owed.count(), spent.count_ones())
    }
}
