//! Pairs the two ends of each operation and files it under its key.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::call::{Call, Effect, Tick, Value};
use crate::event::{Function, Op, Phase};
use crate::{Micros, Name};

/// At about 60 bytes each. It also keeps every count within 32 bits.
const MOST_OPERATIONS: usize = 10_000_000;

#[derive(Debug, Default)]
pub(super) struct Ledger {
    registers: IndexMap<Name, Register, FxBuildHasher>,
    values: IndexSet<i64, FxBuildHasher>,
    nodes: IndexSet<Name, FxBuildHasher>,
    /// Each client's open operation: its register, and its place there.
    open: FxHashMap<u64, (usize, usize)>,
    operations: usize,
}

#[derive(Debug, Default)]
pub(super) struct Register {
    pub key: Name,
    pub calls: Vec<Call>,
    /// One for each call.
    pub details: Vec<Detail>,
    clock: Tick,
}

/// What only a violation's message needs.
#[derive(Debug)]
pub(super) struct Detail {
    pub client: u64,
    pub function: Function,
    pub first_line: u64,
    /// The same as `first_line` while it is open.
    pub last_line: u64,
    /// The time of `last_line`.
    pub t: Micros,
    /// Past the ledger's nodes if it names none.
    node: u32,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("client {0} begins an operation while its last one is still open")]
    Overlap(u64),
    #[error("client {0} ends an operation that it never began")]
    NeverBegun(u64),
    #[error("client {0} ends another operation than the one it began")]
    Mismatch(u64),
    #[error("the history has more than {MOST_OPERATIONS} operations")]
    TooLong,
}

impl Ledger {
    pub fn file(&mut self, line: u64, t: Micros, op: &Op) -> Result<(), Flaw> {
        match op.phase {
            Phase::Invoke => self.begin(line, t, op),
            Phase::Ok => self.end(line, t, op, Effect::Certain),
            Phase::Failed => self.end(line, t, op, Effect::Never),
            Phase::Unknown => self.end(line, t, op, Effect::Unknown),
        }
    }

    pub fn operations(&self) -> usize {
        self.operations
    }

    pub fn registers(&self) -> impl Iterator<Item = &Register> {
        self.registers.values()
    }

    pub fn number(&self, value: Value) -> Option<i64> {
        Some(self.values[value.index()? as usize])
    }

    pub fn node(&self, detail: &Detail) -> Option<&Name> {
        self.nodes.get_index(detail.node as usize)
    }

    fn value(&mut self, number: Option<i64>) -> Value {
        number
            .map_or(Value::NIL, |number| Value::numbered(self.values.insert_full(number).0 as u32))
    }

    fn begin(&mut self, line: u64, t: Micros, op: &Op) -> Result<(), Flaw> {
        if self.operations == MOST_OPERATIONS {
            return Err(Flaw::TooLong);
        }
        self.operations += 1;
        let needs = (op.function == Function::Cas).then(|| self.value(op.expect));
        let gives = (op.function != Function::Read).then(|| self.value(op.value));
        let node = op.node.clone().map(|node| self.nodes.insert_full(node).0);
        let entry = self.registers.entry(op.key.clone());
        let index = entry.index();
        let register =
            entry.or_insert_with(|| Register { key: op.key.clone(), ..Register::default() });
        let place = (index, register.calls.len());
        if self.open.insert(op.client, place).is_some() {
            return Err(Flaw::Overlap(op.client));
        }
        register.clock += 1;
        register.calls.push(Call {
            begin: register.clock,
            end: Tick::MAX,
            needs,
            gives,
            effect: Effect::Unknown,
        });
        register.details.push(Detail {
            client: op.client,
            function: op.function,
            first_line: line,
            last_line: line,
            t,
            node: node.map_or(u32::MAX, |node| node as u32),
        });
        Ok(())
    }

    fn end(&mut self, line: u64, t: Micros, op: &Op, effect: Effect) -> Result<(), Flaw> {
        let open = self.open.remove(&op.client);
        let (index, place) = open.ok_or(Flaw::NeverBegun(op.client))?;
        let register = &self.registers[index];
        let mut call = register.calls[place];
        // An end may leave out what its beginning said, but not contradict it.
        let agrees = |said: Option<i64>, filed: Option<Value>| {
            said.is_none() || filed.is_none_or(|filed| self.number(filed) == said)
        };
        if register.key != op.key
            || register.details[place].function != op.function
            || !agrees(op.value, call.gives)
            || !agrees(op.expect, call.needs)
        {
            return Err(Flaw::Mismatch(op.client));
        }
        if op.function == Function::Read && effect == Effect::Certain {
            call.needs = Some(self.value(op.value));
        }
        let register = &mut self.registers[index];
        if effect != Effect::Unknown {
            register.clock += 1;
            call.end = register.clock;
        }
        register.calls[place] = Call { effect, ..call };
        let detail = &mut register.details[place];
        (detail.last_line, detail.t) = (line, t);
        Ok(())
    }
}
