//! The schedules that are a little smaller than a given one.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::sighting::VOTED_FOR;
use crate::{Awaited, Scenario, Step, Verb, Workload};

/// In groups, the boldest first. `sizes` are those that the cluster can have.
pub(super) fn reductions(schedule: &Workload, sizes: &[usize]) -> Vec<Vec<Workload>> {
    let count = schedule.scenarios.len();
    let rounds = |keep: &dyn Fn(usize) -> bool| {
        let kept = (0..count).filter(|&at| keep(at));
        with_rounds(schedule, kept.map(|at| schedule.scenarios[at].clone()))
    };
    let last = |length: usize| rounds(&|at| at + length >= count);
    let fewer_nodes = sizes.iter().filter(|&&size| Some(size) < schedule.nodes);
    let fewer_nodes = fewer_nodes.map(|&size| Workload { nodes: Some(size), ..schedule.clone() });
    let all_steps = 0..steps(schedule);
    let pairs = all_steps.clone().map(|at| at..at + 2);
    let without = |gone| without_steps(schedule, gone);
    vec![
        // The round that failed is the last, and usually needs no other.
        vec![last(1)],
        // The first round has measured the election that waits count in.
        vec![last(2), rounds(&|at| at == 0 || at + 1 == count)],
        Vec::from_iter(chunks(count).map(|gone| rounds(&|at| !gone.contains(&at)))),
        Vec::from_iter(fewer_nodes.chain(chunks(all_steps.end).map(without))),
        // A fault and its repair may only go together.
        Vec::from_iter(pairs.map(without)),
    ]
}

pub(super) fn steps(schedule: &Workload) -> usize {
    schedule.scenarios.iter().map(|it| it.steps.len()).sum()
}

/// Halves, quarters and so on, down to single places.
fn chunks(count: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths = std::iter::successors(Some(count / 2), |length| Some(length / 2));
    lengths
        .take_while(|&length| length > 0)
        .flat_map(move |length| (0..count).step_by(length).map(move |at| at..at + length))
}

fn with_rounds(schedule: &Workload, rounds: impl Iterator<Item = Scenario>) -> Workload {
    Workload {
        scenarios: rounds.filter(|round| !round.steps.is_empty()).collect(),
        ..schedule.clone()
    }
}

/// Steps are counted through all the rounds.
fn without_steps(schedule: &Workload, gone: Range<usize>) -> Workload {
    let mut places = 0..;
    let thin = |round: &Scenario| {
        let mut unbound: BTreeSet<&str> = round.steps.iter().flat_map(names_given).collect();
        let mut steps = Vec::new();
        for (step, at) in round.steps.iter().zip(&mut places) {
            if !gone.contains(&at) && names_used(step).all(|name| !unbound.contains(name)) {
                names_given(step).for_each(|name| _ = unbound.remove(name));
                steps.push(step.clone());
            }
        }
        let used = BTreeSet::from_iter(steps.iter().flat_map(names_used).map(String::from));
        for step in &mut steps {
            step.options.bind.take_if(|name| !used.contains(name));
        }
        Scenario { steps, ..round.clone() }
    };
    with_rounds(schedule, schedule.scenarios.iter().map(thin))
}

fn names_given(step: &Step) -> impl Iterator<Item = &str> {
    let candidate = (step.verb == Verb::Await(Awaited::Vote)).then_some(VOTED_FOR);
    step.options.bind.as_deref().into_iter().chain(candidate)
}

fn names_used(step: &Step) -> impl Iterator<Item = &str> {
    step.selectors().flat_map(|selector| selector.words())
}
