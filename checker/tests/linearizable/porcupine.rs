//! A register as `porcupine-rs` models it.

use porcupine_rs::Model;
use usurp_checker::event::{Function, Phase};

use super::generate::Operation;

#[derive(Clone)]
pub struct Register;

impl Model for Register {
    type State = Option<i64>;
    type Op = Operation;
    type Metadata = ();

    fn init() -> Self::State {
        None
    }

    fn step(state: &Self::State, op: &Operation) -> (bool, Self::State) {
        match op.function {
            Function::Read => (*state == op.value, *state),
            Function::Cas if *state != op.expect => (op.outcome == Phase::Unknown, *state),
            Function::Write | Function::Cas => (true, op.value),
        }
    }
}

/// Leaves out what constrains nothing, which only makes its work easier.
pub fn operations(history: &[Operation]) -> Vec<porcupine_rs::Operation<Register>> {
    let ends = history.iter().filter_map(|op| match op.outcome {
        Phase::Ok => Some((op, op.end as i64)),
        Phase::Unknown if op.function != Function::Read => Some((op, i64::MAX)),
        _ => None,
    });
    ends.map(|(op, return_time)| porcupine_rs::Operation {
        client_id: None,
        call_time: op.begin as i64,
        return_time,
        op: *op,
        metadata: None,
    })
    .collect()
}
