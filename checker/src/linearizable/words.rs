//! Says what the search found.

use super::budget::Exhausted;
use super::call::{Call, Effect, Value};
use super::ledger::{Ledger, Register};
use crate::{Check, Violation};

/// A witness is this long only when there were too few steps left to shorten it.
const MOST_NAMED: usize = 10;

/// `core` is not empty, and holds the places of calls that fit no order.
pub(super) fn violation(ledger: &Ledger, register: &Register, core: &[usize]) -> Violation {
    let calls = &register.calls;
    let mut named = core.to_vec();
    named.sort_by_key(|&place| calls[place].end);
    let unnamed = named.drain(..core.len().saturating_sub(MOST_NAMED)).len();
    let last = named[named.len() - 1];
    let origins: Vec<_> = named.iter().filter_map(|&it| origin(calls, it)).collect();
    named.extend(origins);
    named.sort_unstable();
    named.dedup();

    let told = named.iter().map(|&place| tell(ledger, register, place));
    let mut told: Vec<_> = told.collect();
    if unnamed > 0 {
        told.insert(0, format!("{unnamed} earlier ones"));
    }
    if let Some(value) = calls[last].needs.and_then(|value| ledger.number(value))
        && origin(calls, last).is_none()
    {
        told.push(format!("nothing had written {value}"));
    }
    let details = named.iter().map(|&place| &register.details[place]);
    let lines = details.clone().flat_map(|it| [it.first_line, it.last_line]);
    Violation {
        check: Check::Linearizable,
        t: register.details[last].t,
        nodes: sorted_set(details.filter_map(|it| ledger.node(it).cloned())),
        lines: sorted_set(lines),
        message: format!(
            "no order fits these operations on {}: {}",
            subject(register),
            told.join("; ")
        ),
    }
}

pub(super) fn gave_up(first: &Register, count: usize, limit: Exhausted) -> String {
    let others = match count - 1 {
        0 => String::new(),
        others => format!(" (and {others} more)"),
    };
    format!(
        "on {}{others}, {limit}; use fewer clients or fewer operations for each key",
        subject(first)
    )
}

/// The call that most likely gave `taker` its value. The proof may do without it; a reader can't.
fn origin(calls: &[Call], taker: usize) -> Option<usize> {
    let (needs, end) = (calls[taker].needs?, calls[taker].end);
    let givers = calls.iter().enumerate().filter(|&(place, call)| {
        place != taker && call.begin < end && call.gives == Some(needs) && !call.only_looks()
    });
    let likeliest = givers.max_by_key(|(_, call)| (call.effect != Effect::Never, call.begin));
    likeliest.map(|(place, _)| place)
}

fn tell(ledger: &Ledger, register: &Register, place: usize) -> String {
    let (call, detail) = (&register.calls[place], &register.details[place]);
    let show = |value: Value| ledger.number(value).map_or("nil".into(), |n| n.to_string());
    let (did, to_do, what) = match (call.needs.map(show), call.gives.map(show)) {
        (Some(old), Some(new)) => ("swapped", "swap", format!("{old} for {new}")),
        (None, Some(new)) => ("wrote", "write", new),
        (found, None) => ("read", "read", found.unwrap_or_default()),
    };
    let deed = match call.effect {
        Effect::Certain => format!("{did} {what}"),
        Effect::Never => format!("failed to {to_do} {what}"),
        Effect::Optional | Effect::Unknown => format!("tried to {to_do} {what}"),
    };
    let node = ledger.node(detail);
    let node = node.map(|node| format!(" on {node}")).unwrap_or_default();
    let lines = match (detail.first_line, detail.last_line) {
        (first, last) if first == last => format!("line {first}"),
        (first, last) => format!("lines {first}-{last}"),
    };
    format!("client {} {deed}{node} ({lines})", detail.client)
}

fn subject(register: &Register) -> String {
    match register.key.as_str() {
        "" => "the register".into(),
        key => format!("key {key}"),
    }
}

fn sorted_set<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let set: std::collections::BTreeSet<_> = items.collect();
    set.into_iter().collect()
}
