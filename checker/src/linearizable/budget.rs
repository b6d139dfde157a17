//! The limits of the search. They count work, not time, so a verdict is the same on any machine.

/// What the search may spend on one history.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// A step is about one comparison of two states.
    pub steps: u64,
    /// How many states may be made for one operation. Each kind of unknown operation that a state
    /// has used counts as one more.
    pub states: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Exhausted {
    #[error("the search ran out of steps")]
    Steps,
    #[error("the search needs more states than it may store")]
    States,
    #[error("more than {} acknowledged operations overlap", super::search::SLOTS)]
    Slots,
}

impl Budget {
    pub(super) fn for_operations(count: usize) -> Self {
        Self { steps: 2_000_000_000 + 5_000 * count as u64, states: 1_000_000 }
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.steps = self.steps.saturating_sub(steps as u64);
        match self.steps {
            0 => Err(Exhausted::Steps),
            _ => Ok(()),
        }
    }

    /// Lets `work` have a part of the steps, so that it cannot starve what comes after it.
    pub(super) fn lend<T>(&mut self, most: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.steps.saturating_sub(most);
        self.steps -= kept;
        let result = work(self);
        self.steps += kept;
        result
    }
}
