//! Finds a few calls that cannot be ordered, whatever became of the others.
//!
//! It searches an excerpt of the history that is easier to order than the whole: the register may
//! start from any earlier value, every unknown call is still unused, and the calls that straddle
//! the start are optional. If even that has no order, the history has none. Making more and more
//! of the calls optional then shows which of them matter.

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{Budget, Exhausted};
use super::call::{Call, Effect, Tick, Value};
use super::search::{self, Outcome, Stock};

/// Steps for each unit of width, so that looking for a witness never costs more than the wider
/// search that it may spare.
const STEPS: u64 = 20_000;

/// Once an excerpt is known to have no order, this much may go into shortening it.
const SHORTENING_STEPS: u64 = 20_000_000;

/// The first call that needs a value which nothing could have left there in time.
pub(super) fn first_baseless(calls: &[Call]) -> Option<usize> {
    let mut first_left = FxHashMap::from_iter([(Value::NIL, 0)]);
    for call in calls {
        if let Some(value) = call.leaves() {
            first_left.entry(value).or_insert(call.begin);
        }
    }
    calls.iter().position(|call| {
        let left = call.needs.and_then(|value| first_left.get(&value));
        call.can_be_stuck() && left.is_none_or(|&begin| begin > call.end)
    })
}

/// Every acknowledged call that ended no later than call `last`.
pub(super) fn all_until(calls: &[Call], last: usize) -> Vec<usize> {
    let counts = |call: &Call| call.effect == Effect::Certain && call.end <= calls[last].end;
    (0..calls.len()).filter(|&it| counts(&calls[it])).collect()
}

/// Looks among ever more of the calls before `suspect`, until it has tried the last `farthest`.
pub(super) fn find(
    calls: &[Call],
    suspect: usize,
    farthest: usize,
    width: usize,
    budget: &mut Budget,
) -> Option<Vec<usize>> {
    // An excerpt starts from more states than the whole did.
    let width = 4 * width.max(16);
    let widen = |stock, budget: &mut Budget| {
        let mut reach = 0;
        loop {
            let excerpt = Excerpt::of(calls, suspect.saturating_sub(reach), suspect, stock);
            match excerpt.sweep(width, budget).ok()? {
                Outcome::Stuck { proven, .. } => return proven.then_some(excerpt),
                Outcome::Ordered if reach >= farthest.min(suspect) => return None,
                Outcome::Ordered => reach = 4 * reach + 4,
            }
        }
    };
    let mut stocks = [Stock::Endless, Stock::Counted].into_iter();
    let mut excerpt = stocks
        .find_map(|stock| budget.lend(STEPS * width as u64, |budget| widen(stock, budget)))?;
    Some(budget.lend(SHORTENING_STEPS, |budget| excerpt.shorten(width, budget)))
}

struct Excerpt {
    calls: Vec<Call>,
    /// Where each call stands in the whole history.
    places: Vec<usize>,
    initial: Vec<Value>,
    stock: Stock,
}

impl Excerpt {
    /// From the beginning of call `first` to the end of call `last`.
    fn of(whole: &[Call], first: usize, last: usize, stock: Stock) -> Self {
        let (from, until) = (whole[first].begin, whole[last].end);
        let begun = &whole[..whole.partition_point(|call| call.begin < until)];
        let (places, calls): (Vec<_>, Vec<_>) = (begun.iter().enumerate())
            .filter(|(_, call)| call.end > from)
            .filter(|(_, call)| call.effect == Effect::Certain || call.leaves().is_some())
            .map(|(place, call)| (place, relaxed(*call, from, until)))
            .unzip();
        let mut needed: FxHashSet<_> = search::last_needs(&calls).into_keys().collect();
        needed.remove(&Value::NIL);
        let earlier = whole[..first].iter().filter_map(Call::leaves);
        // Nil also stands for the values that nothing needs.
        let initial = earlier.filter(|value| needed.remove(value));
        Self { initial: initial.chain([Value::NIL]).collect(), calls, places, stock }
    }

    fn sweep(&self, width: usize, budget: &mut Budget) -> Result<Outcome, Exhausted> {
        search::sweep(&self.calls, &self.initial, self.stock, width, budget)
    }

    /// Lets go of ever smaller runs of calls, as long as the rest still has no order.
    fn shorten(&mut self, width: usize, budget: &mut Budget) -> Vec<usize> {
        let certain = |it: &usize| self.calls[*it].effect == Effect::Certain;
        let mut core: Vec<_> = (0..self.calls.len()).filter(certain).collect();
        let mut run = core.len();
        while run > 1 && budget.steps > 0 {
            run = run.div_ceil(2);
            let needed = core.chunks(run).filter(|run| !self.release(run, width, budget));
            core = needed.flatten().copied().collect();
        }
        core.into_iter().map(|it| self.places[it]).collect()
    }

    /// Makes these calls optional, unless that allows an order or leaves it in doubt.
    fn release(&mut self, run: &[usize], width: usize, budget: &mut Budget) -> bool {
        self.set(run, Effect::Optional);
        let outcome = self.sweep(width, budget);
        let stuck = matches!(outcome, Ok(Outcome::Stuck { proven: true, .. }));
        if !stuck {
            self.set(run, Effect::Certain);
        }
        stuck
    }

    fn set(&mut self, run: &[usize], effect: Effect) {
        for &it in run {
            self.calls[it].effect = effect;
        }
    }
}

fn relaxed(mut call: Call, from: Tick, until: Tick) -> Call {
    if call.effect == Effect::Certain && (call.begin < from || call.end > until) {
        call.effect = Effect::Optional;
    }
    call
}
