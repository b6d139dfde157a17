//! An operation, cut down to what the search needs.

use std::num::NonZeroU32;

/// What a register holds, numbered by the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Value(NonZeroU32);

impl Value {
    /// An unwritten register.
    pub const NIL: Self = Self(NonZeroU32::MIN);

    pub fn numbered(index: u32) -> Self {
        Self(Self::NIL.0.saturating_add(index + 1))
    }

    pub fn index(self) -> Option<u32> {
        self.0.get().checked_sub(2)
    }
}

/// A place in the order of one register's events.
pub(super) type Tick = u32;

/// The calls on a register are kept in the order in which they began.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub begin: Tick,
    /// `Tick::MAX` if the effect is [`Effect::Unknown`].
    pub end: Tick,
    /// What a read found or a compare-and-set expects.
    pub needs: Option<Value>,
    /// What a write or a compare-and-set puts there.
    pub gives: Option<Value>,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// It took effect between `begin` and `end`.
    Certain,
    /// It took effect between `begin` and `end`, or never. A witness makes calls optional to show
    /// that they don't matter.
    Optional,
    /// It took effect after `begin`, or never.
    Unknown,
    Never,
}

impl Call {
    /// A read, or a compare-and-set that puts back what it found.
    pub fn only_looks(&self) -> bool {
        self.gives.is_none() || self.gives == self.needs
    }

    /// Whether the search has to deal with it by the time it ends.
    pub fn has_deadline(&self) -> bool {
        self.effect == Effect::Certain || self.effect == Effect::Optional && !self.only_looks()
    }

    pub fn can_be_stuck(&self) -> bool {
        self.effect == Effect::Certain && self.needs.is_some()
    }

    /// What it may have left in the register that wasn't there before.
    pub fn leaves(&self) -> Option<Value> {
        self.gives.filter(|_| self.effect != Effect::Never && !self.only_looks())
    }
}
