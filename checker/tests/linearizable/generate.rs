//! Seeded histories of one register, for the tests and the benchmark.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use usurp_checker::Micros;
use usurp_checker::event::{Function, Op, Phase};
use usurp_checker::linearizable::Linearizability;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub operations: usize,
    /// Each begins its next operation as soon as it can.
    pub clients: usize,
    /// How many different values are written. Without it, each is written once.
    pub values: Option<i64>,
    /// The share of operations whose outcome the client never learns. Half of them take effect.
    pub unknown: f64,
    pub with_cas: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub client: usize,
    pub function: Function,
    pub expect: Option<i64>,
    pub value: Option<i64>,
    pub outcome: Phase,
    /// The lines of its two ends.
    pub begin: u64,
    pub end: u64,
}

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Runs the clients against a true register, so the history is linearizable.
pub fn history(shape: Shape, rng: &mut impl Rng) -> Vec<Operation> {
    let mut history: Vec<Operation> = Vec::with_capacity(shape.operations);
    let mut open = vec![None; shape.clients];
    let mut delayed = Vec::new();
    let (mut register, mut line) = (None, 0);
    while history.len() < shape.operations || open.iter().any(Option::is_some) {
        if !delayed.is_empty() && rng.random_bool(0.05) {
            let mut late: Operation = delayed.swap_remove(rng.random_range(0..delayed.len()));
            perform(&mut late, &mut register);
        }
        let client = rng.random_range(0..shape.clients);
        open[client] = match open[client] {
            None if history.len() == shape.operations => None,
            None => {
                line += 1;
                history.push(invoke(shape, client, line, register, rng));
                Some((history.len() - 1, false))
            }
            Some((index, false)) => {
                let operation = &mut history[index];
                if !rng.random_bool(shape.unknown) {
                    operation.outcome = perform(operation, &mut register);
                } else if rng.random_bool(0.5) {
                    delayed.push(*operation);
                }
                Some((index, true))
            }
            Some((index, true)) => {
                line += 1;
                history[index].end = line;
                None
            }
        };
    }
    history
}

fn invoke(
    shape: Shape,
    client: usize,
    line: u64,
    register: Option<i64>,
    rng: &mut impl Rng,
) -> Operation {
    let functions = [Function::Read, Function::Write, Function::Cas];
    let function = functions[rng.random_range(0..2 + usize::from(shape.with_cas))];
    let (expect, value) = match shape.values {
        Some(values) => (Some(rng.random_range(0..values)), rng.random_range(0..values)),
        None => (register, line as i64),
    };
    Operation {
        client,
        function,
        expect: expect.filter(|_| function == Function::Cas),
        value: (function != Function::Read).then_some(value),
        outcome: Phase::Unknown,
        begin: line,
        end: line,
    }
}

fn perform(operation: &mut Operation, register: &mut Option<i64>) -> Phase {
    match operation.function {
        Function::Read => operation.value = *register,
        Function::Cas if operation.expect != *register => return Phase::Failed,
        Function::Write | Function::Cas => *register = operation.value,
    }
    Phase::Ok
}

/// The first acknowledged read from `from` on finds `value` instead. That may still be linearizable.
pub fn misread(history: &mut [Operation], from: usize, value: Option<i64>) {
    let mut later = history[from..].iter_mut();
    if let Some(read) = later.find(|it| it.function == Function::Read && it.outcome == Phase::Ok) {
        read.value = value;
    }
}

/// A read from `from` on finds what a write before `from` put there.
pub fn read_stale(history: &mut [Operation], from: usize, age: usize) {
    let mut earlier = history[..from.saturating_sub(age)].iter().rev();
    let write = earlier.find(|it| it.function == Function::Write);
    misread(history, from, write.and_then(|write| write.value));
}

/// For each line, the operation that it is an end of.
pub fn by_line(history: &[Operation]) -> Vec<u32> {
    let mut lines = vec![0; 2 * history.len()];
    for (index, operation) in history.iter().enumerate() {
        lines[operation.begin as usize - 1] = index as u32;
        lines[operation.end as usize - 1] = index as u32;
    }
    lines
}

pub fn feed(history: &[Operation], by_line: &[u32]) -> Linearizability {
    let mut check = Linearizability::default();
    for (line, &index) in (1..).zip(by_line) {
        let operation = &history[index as usize];
        let begins = line == operation.begin;
        let op = Op {
            client: operation.client as u64,
            phase: if begins { Phase::Invoke } else { operation.outcome },
            function: operation.function,
            key: "k".into(),
            value: (operation.value).filter(|_| !begins || operation.function != Function::Read),
            expect: operation.expect,
            node: None,
            due: None,
        };
        check.push(line, Micros(line), &op);
    }
    check
}
