//! Calls whose outcome is unknown: a stock that the search may draw on, each at most once.
//!
//! They have no deadline, so those that do the same are interchangeable, and a state need only
//! count how many of each kind it has used.

use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::linearizable::call::{Call, Effect, Tick, Value};

/// How often an unknown call may take effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stock {
    Counted,
    /// Any number of times. That allows more orders than there are, and takes far fewer states.
    Endless,
}

#[derive(Debug)]
pub struct Unknowns {
    pub stock: Stock,
    pub any_swaps: bool,
    /// By the value that they give.
    kinds: FxHashMap<Value, Vec<Kind>>,
}

/// The unknown calls that need the same and give the same.
#[derive(Debug)]
pub struct Kind {
    pub needs: Option<Value>,
    pub gives: Value,
    /// When each began. The first also names the kind.
    begins: Vec<Tick>,
    /// After this nothing needs what they give.
    until: Tick,
}

impl Unknowns {
    pub fn among(calls: &[Call], stock: Stock) -> Self {
        let mut kinds: FxHashMap<_, Vec<_>> = FxHashMap::default();
        if unknown_changes(calls).next().is_none() {
            return Self { stock, any_swaps: false, kinds };
        }
        let last_needs = last_needs(calls);
        let mut alike: FxHashMap<_, Kind> = FxHashMap::default();
        for (call, gives) in unknown_changes(calls) {
            if let Some(&until) = last_needs.get(&gives) {
                let kind = alike.entry((call.needs, gives)).or_insert(Kind {
                    needs: call.needs,
                    gives,
                    begins: Vec::new(),
                    until,
                });
                kind.begins.push(call.begin);
            }
        }
        let any_swaps = alike.values().any(|kind| kind.needs.is_some());
        for kind in alike.into_values() {
            kinds.entry(kind.gives).or_default().push(kind);
        }
        Self { stock, any_swaps, kinds }
    }

    pub fn giving(&self, value: Value) -> &[Kind] {
        self.kinds.get(&value).map_or(&[], Vec::as_slice)
    }
}

fn unknown_changes(calls: &[Call]) -> impl Iterator<Item = (&Call, Value)> {
    let unknown = calls.iter().filter(|call| call.effect == Effect::Unknown);
    unknown.filter_map(|call| Some((call, call.leaves()?)))
}

/// The last tick at which each value is of use: to a call with a deadline, or to an unknown
/// compare-and-set that leads to one.
pub fn last_needs(calls: &[Call]) -> FxHashMap<Value, Tick> {
    let mut last = FxHashMap::default();
    for call in calls.iter().filter(|call| call.has_deadline()) {
        if let Some(needs) = call.needs {
            let tick = last.entry(needs).or_insert(0);
            *tick = call.end.max(*tick);
        }
    }
    let mut sources: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for (call, gives) in unknown_changes(calls) {
        sources.entry(gives).or_default().extend(call.needs);
    }
    // Latest first, so that each value passes its tick on only once.
    let mut queue: BinaryHeap<_> =
        (sources.keys()).filter_map(|value| Some((*last.get(value)?, *value))).collect();
    while let Some((tick, value)) = queue.pop() {
        for source in sources.remove(&value).unwrap_or_default() {
            let known = last.entry(source).or_insert(0);
            *known = tick.max(*known);
            queue.push((tick, source));
        }
    }
    last
}

/// How many unknown calls of each kind a state has used. States share it until it changes.
#[derive(Clone, Debug, Default)]
pub struct Used {
    /// In order of `kind`.
    tallies: Option<Rc<[Tally]>>,
    cost: u32,
}

#[derive(Clone, Copy, Debug)]
struct Tally {
    kind: Tick,
    until: Tick,
    count: u32,
}

impl Used {
    fn tallies(&self) -> &[Tally] {
        self.tallies.as_deref().unwrap_or_default()
    }

    fn count(&self, kind: Tick) -> u32 {
        let tallies = self.tallies();
        let place = tallies.binary_search_by_key(&kind, |tally| tally.kind);
        place.map_or(0, |place| tallies[place].count)
    }

    pub fn kinds(&self) -> usize {
        self.tallies().len()
    }

    /// A rough price for all that was used.
    pub fn cost(&self) -> u32 {
        self.cost
    }

    /// Whether a call of this kind began before `moment` and is still unused.
    pub fn can_draw(&self, kind: &Kind, moment: Tick) -> bool {
        let next = kind.begins.get(self.count(kind.begins[0]) as usize);
        next.is_some_and(|&begin| begin < moment)
    }

    /// Uses one more, and forgets the kinds that no longer matter.
    pub fn draw(&self, kind: &Kind, now: Tick) -> Self {
        let drawn = Tally {
            kind: kind.begins[0],
            until: kind.until,
            count: self.count(kind.begins[0]) + 1,
        };
        let live = || self.tallies().iter().filter(|tally| tally.until >= now);
        let before = live().filter(|tally| tally.kind < drawn.kind);
        let after = live().filter(|tally| tally.kind > drawn.kind);
        Self {
            tallies: Some(before.chain([&drawn]).chain(after).copied().collect()),
            // A write is the more useful, since it works on any value.
            cost: self.cost + if kind.needs.is_none() { 3 } else { 2 },
        }
    }

    /// Whether it has used no more than `other` of any kind that still matters.
    pub fn is_within(&self, other: &Self, now: Tick) -> bool {
        let (ours, theirs) = (self.tallies(), other.tallies());
        let mut rest = theirs.iter();
        std::ptr::eq(ours, theirs)
            || ours.iter().filter(|our| our.until >= now).all(|our| {
                rest.find(|their| their.kind >= our.kind)
                    .is_some_and(|their| their.kind == our.kind && their.count >= our.count)
            })
    }
}
