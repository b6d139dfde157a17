//! The calls that have begun and not yet reached their deadline.

use crate::linearizable::budget::Exhausted;
use crate::linearizable::call::{Call, Effect, Tick, Value};

/// A set of pending calls, one bit for each.
pub type Slots = u128;

pub const SLOTS: u32 = Slots::BITS;

#[derive(Clone, Copy, Debug)]
pub struct Slotted {
    pub slot: Slots,
    pub index: usize,
    pub call: Call,
}

#[derive(Debug, Default)]
pub struct Pending {
    /// The latest deadline first.
    calls: Vec<Slotted>,
    pub all: Slots,
    /// Calls that change nothing, so that it is never worse to have done them.
    pub lookers: Slots,
    pub writes: Slots,
    pub optional: Slots,
}

impl Pending {
    pub fn admit(&mut self, index: usize, call: Call) -> Result<Slots, Exhausted> {
        let slot = Slots::checked_shl(1, self.all.trailing_ones()).ok_or(Exhausted::Slots)?;
        let slot_if = |member: bool| if member { slot } else { 0 };
        self.all |= slot;
        self.lookers |= slot_if(call.only_looks());
        self.writes |= slot_if(call.needs.is_none());
        self.optional |= slot_if(call.effect == Effect::Optional);
        let place = self.calls.partition_point(|it| it.call.end > call.end);
        self.calls.insert(place, Slotted { slot, index, call });
        Ok(slot)
    }

    pub fn len(&self) -> usize {
        self.calls.len()
    }

    /// The compare-and-sets that change the value.
    pub fn swaps(&self) -> Slots {
        self.all & !(self.lookers | self.writes)
    }

    /// The one that ends first.
    pub fn first(&self) -> Option<&Slotted> {
        self.calls.last()
    }

    pub fn remove_first(&mut self) {
        let others = !self.calls.pop().map_or(0, |first| first.slot);
        self.all &= others;
        self.lookers &= others;
        self.writes &= others;
        self.optional &= others;
    }

    /// The calls in `slots`, earliest deadline first. Of two that do the same, it is best to use
    /// the earlier and keep the later.
    pub fn among(&self, slots: Slots) -> impl Iterator<Item = &Slotted> {
        let calls = if slots == 0 { &[][..] } else { &self.calls };
        calls.iter().rev().filter(move |it| it.slot & slots != 0)
    }

    /// The calls that began before `moment` and only need to find `value`.
    pub fn looking_for(&self, value: Value, moment: Tick) -> Slots {
        self.among(self.lookers)
            .filter(|it| it.call.needs == Some(value) && it.call.begin < moment)
            .fold(0, |slots, it| slots | it.slot)
    }
}
