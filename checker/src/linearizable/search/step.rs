//! Carries the states past the end of one call, which must have taken effect by then.

use super::HASTY_WIDTH;
use super::pending::{Pending, Slots, Slotted};
use super::state::State;
use super::unknowns::{Kind, Stock, Unknowns};
use crate::linearizable::budget::{Budget, Exhausted};
use crate::linearizable::call::{Tick, Value};

/// Storage that outlives a step only to spare allocations.
#[derive(Debug, Default)]
pub struct Scratch {
    /// States in which the ending call has yet to take effect.
    before: Vec<State>,
    /// States in which it has. None dominates another.
    after: Vec<State>,
    goals: Vec<Value>,
    stored: usize,
}

pub struct Step<'a> {
    pub ending: &'a Slotted,
    pub pending: &'a Pending,
    pub unknowns: &'a Unknowns,
    pub width: usize,
    pub budget: &'a mut Budget,
    pub scratch: &'a mut Scratch,
}

/// A call that can take effect.
#[derive(Clone, Copy)]
enum Source<'a> {
    Pending(Slots),
    Unknown(&'a Kind),
}

impl<'a> Step<'a> {
    /// Returns whether `states` still holds every possibility.
    pub fn take(mut self, states: &mut Vec<State>) -> Result<bool, Exhausted> {
        let slot = self.ending.slot;
        let mut complete = true;
        if states.iter().any(|state| state.done & slot == 0) {
            let Scratch { before, after, .. } = self.scratch;
            for state in states.drain(..) {
                match state.done & slot {
                    0 => before.push(state),
                    _ => after.push(state),
                }
            }
            self.scratch.stored = 0;
            complete = self.explore()?;
            self.scratch.before.clear();
            std::mem::swap(states, &mut self.scratch.after);
        }
        if states.len() > self.width {
            states.sort_by_cached_key(|state| state.burden(self.pending));
            states.truncate(self.width);
            complete = false;
        }
        for state in states {
            state.done &= !slot;
        }
        Ok(complete)
    }

    fn now(&self) -> Tick {
        self.ending.call.end
    }

    /// Tries the chains of compare-and-sets that could come before the ending call. The unknown
    /// ones come last, because they are what a narrow search can best do without.
    fn explore(&mut self) -> Result<bool, Exhausted> {
        let given = self.scratch.before.len();
        for place in 0..given {
            self.conclude(self.scratch.before[place].clone())?;
        }
        // How many states each kind has been tried on. With none of a kind, that is all of them.
        let start = |any| if any { 0 } else { usize::MAX };
        let mut with_pending = start(self.pending.swaps() != 0);
        let mut with_unknown = start(self.unknowns.any_swaps);
        loop {
            let Scratch { before, after, .. } = &self.scratch;
            if before.len() > given + 2 * self.width && !after.is_empty() {
                return Ok(false);
            } else if let Some(state) = before.get(with_pending).cloned() {
                with_pending += 1;
                self.swap_pending(&state)?;
            } else if let Some(state) = before.get(with_unknown).cloned() {
                if self.width == HASTY_WIDTH && !after.is_empty() {
                    return Ok(false);
                }
                with_unknown += 1;
                self.swap_unknown(&state)?;
            } else {
                return Ok(true);
            }
        }
    }

    /// The ways to deal with the ending call that take no compare-and-set.
    fn conclude(&mut self, state: State) -> Result<(), Exhausted> {
        let Slotted { slot, call, .. } = *self.ending;
        if slot & self.pending.optional != 0 {
            let done = state.done | slot;
            let used = state.used.clone();
            self.keep(State { done, used, ..state })?;
        }
        let value = match (call.needs, call.gives) {
            (None, Some(value)) => value,
            (Some(value), _) if call.only_looks() => value,
            _ => return Ok(()),
        };
        if call.begin < state.overwritten
            && let Some(write) = self.write_of(value, &state, state.overwritten)
        {
            let mut hidden = self.spend(write, &state)?;
            hidden.done |= self.pending.looking_for(value, state.overwritten);
            self.keep(hidden)?;
        }
        match self.overwrite(&state, value)? {
            Some(state) => self.keep(state),
            None => Ok(()),
        }
    }

    fn swap_pending(&mut self, state: &State) -> Result<(), Exhausted> {
        let pending = self.pending;
        let swaps = pending.swaps() & !state.done;
        let deed = |it: &Slotted| (it.call.needs, it.call.gives, it.call.effect);
        for swap in pending.among(swaps) {
            let earliest = pending.among(swaps).find(|it| deed(it) == deed(swap));
            if earliest.is_some_and(|earliest| earliest.slot == swap.slot)
                && let (Some(needs), Some(gives)) = (swap.call.needs, swap.call.gives)
            {
                self.swap(state, Source::Pending(swap.slot), needs, gives)?;
            }
        }
        Ok(())
    }

    /// Tries only those that lead, at once or through others, to what a pending call needs.
    fn swap_unknown(&mut self, state: &State) -> Result<(), Exhausted> {
        let mut goals = std::mem::take(&mut self.scratch.goals);
        let add = |goals: &mut Vec<Value>, goal| {
            if !goals.contains(&goal) {
                goals.push(goal);
            }
        };
        for waiting in self.pending.among(!(state.done | self.pending.writes)) {
            waiting.call.needs.inspect(|&goal| add(&mut goals, goal));
        }
        let mut reached = 0;
        while let Some(&goal) = goals.get(reached) {
            reached += 1;
            for kind in self.unknowns.giving(goal) {
                self.budget.spend(goals.len())?;
                if let Some(needs) = kind.needs
                    && state.used.can_draw(kind, self.now())
                {
                    add(&mut goals, needs);
                    self.swap(state, Source::Unknown(kind), needs, goal)?;
                }
            }
        }
        goals.clear();
        self.scratch.goals = goals;
        Ok(())
    }

    /// A compare-and-set takes effect: on what is there, and on what a write puts there for it.
    fn swap(
        &mut self,
        state: &State,
        swap: Source<'a>,
        needs: Value,
        gives: Value,
    ) -> Result<(), Exhausted> {
        let written = self.overwrite(state, needs)?;
        let found = (state.value == needs).then_some(state);
        for state in found.into_iter().chain(&written) {
            // If the write was enough for the ending call, the rest can wait.
            if state.done & self.ending.slot == 0 {
                let swapped = self.apply(swap, state, gives)?;
                self.reach(swapped)?;
            }
        }
        Ok(())
    }

    /// An unused write that began before `moment`. A pending one is best, as it won't keep.
    fn write_of(&self, value: Value, state: &State, moment: Tick) -> Option<Source<'a>> {
        let mut pending = self.pending.among(self.pending.writes & !state.done);
        let pending = pending.find(|it| it.call.gives == Some(value) && it.call.begin < moment);
        pending.map(|it| Source::Pending(it.slot)).or_else(|| {
            let mut kinds = self.unknowns.giving(value).iter();
            let kind = kinds.find(|kind| kind.needs.is_none())?;
            (state.used.can_draw(kind, moment)).then_some(Source::Unknown(kind))
        })
    }

    fn overwrite(&mut self, state: &State, value: Value) -> Result<Option<State>, Exhausted> {
        let Some(write) = self.write_of(value, state, self.now()) else {
            return Ok(None);
        };
        let mut state = self.apply(write, state, value)?;
        state.overwritten = self.now();
        Ok(Some(state))
    }

    fn apply(&mut self, source: Source, state: &State, gives: Value) -> Result<State, Exhausted> {
        let mut state = self.spend(source, state)?;
        state.value = gives;
        state.done |= self.pending.looking_for(gives, self.now());
        Ok(state)
    }

    fn spend(&mut self, source: Source, state: &State) -> Result<State, Exhausted> {
        let cost = self.pending.len() + state.used.kinds();
        self.budget.spend(cost)?;
        let (done, used) = match source {
            Source::Pending(slot) => (state.done | slot, state.used.clone()),
            Source::Unknown(_) if self.unknowns.stock == Stock::Endless => return Ok(state.clone()),
            Source::Unknown(kind) => (state.done, state.used.draw(kind, self.now())),
        };
        Ok(State { done, used, ..*state })
    }

    fn reach(&mut self, state: State) -> Result<(), Exhausted> {
        if state.done & self.ending.slot != 0 {
            return self.keep(state);
        }
        self.budget.spend(self.scratch.before.len())?;
        if !self.is_dominated(&state, &self.scratch.before) {
            self.store(&state)?;
            self.scratch.before.push(state.clone());
            self.conclude(state)?;
        }
        Ok(())
    }

    fn keep(&mut self, state: State) -> Result<(), Exhausted> {
        self.budget.spend(2 * self.scratch.after.len())?;
        if !self.is_dominated(&state, &self.scratch.after) {
            self.store(&state)?;
            let (pending, now) = (self.pending, self.now());
            let after = &mut self.scratch.after;
            after.retain(|other| !state.dominates(other, pending, now));
            after.push(state);
        }
        Ok(())
    }

    fn is_dominated(&self, state: &State, others: &[State]) -> bool {
        let mut others = others.iter();
        others.any(|other| other.dominates(state, self.pending, self.now()))
    }

    fn store(&mut self, state: &State) -> Result<(), Exhausted> {
        self.scratch.stored += 1 + state.used.kinds();
        match self.scratch.stored <= self.budget.states {
            true => Ok(()),
            false => Err(Exhausted::States),
        }
    }
}
