//! Turns Jepsen's entries, whichever way they were written, into operations.

use clojure_reader::edn::Edn;
use compact_str::ToCompactString;
use rustc_hash::FxHashMap;

use crate::event::{Function, Op, Phase};
use crate::{Micros, Name};

/// One end of a client's operation. The words are without their colons.
pub(super) struct Entry<'a> {
    pub process: u64,
    pub kind: &'a str,
    pub f: &'a str,
    pub value: &'a Edn<'a>,
    pub t: Micros,
}

#[derive(Default)]
pub(super) struct Processes {
    /// An `:info` or `:fail` may have no value, so it takes its key from here.
    open: FxHashMap<u64, Op>,
    /// Whether values come as `[key value]`. The first entry settles it.
    keyed: Option<bool>,
}

impl Processes {
    pub fn op(&mut self, entry: &Entry) -> Result<Op, String> {
        let process = entry.process;
        let phase = match entry.kind {
            "invoke" => Phase::Invoke,
            "ok" => Phase::Ok,
            "fail" => Phase::Failed,
            "info" => Phase::Unknown,
            other => return Err(unexpected("type", other, ":invoke, :ok, :fail or :info")),
        };
        let function = match entry.f {
            "read" => Function::Read,
            "write" => Function::Write,
            "cas" => Function::Cas,
            other => return Err(unexpected("f", other, "a register's :read, :write or :cas")),
        };
        if phase == Phase::Invoke {
            let op = self.with_value(entry, phase, function)?;
            return match self.open.insert(process, op.clone()) {
                None => Ok(op),
                Some(_) => Err(format!("process {process} already has an operation open")),
            };
        }
        let begun = self.open.remove(&process);
        let begun = begun.ok_or_else(|| format!("process {process} has no operation open"))?;
        let ended = match phase {
            Phase::Ok => self.with_value(entry, phase, function)?,
            _ => Op { phase, function, ..begun.clone() },
        };
        let same_values = (begun.expect, begun.value) == (ended.expect, ended.value);
        if begun.function != function
            || begun.key != ended.key
            || function != Function::Read && !same_values
        {
            return Err(format!("process {process} invoked something else"));
        }
        Ok(ended)
    }

    fn with_value(
        &mut self,
        entry: &Entry,
        phase: Phase,
        function: Function,
    ) -> Result<Op, String> {
        // A register holds a number, so `[1 2]` is a key and a value unless it belongs to a `:cas`,
        // which takes a key only as `[1 [2 3]]`.
        let with_key =
            pair(entry.value).filter(|(_, rest)| function != Function::Cas || pair(rest).is_some());
        if *self.keyed.get_or_insert(with_key.is_some()) != with_key.is_some() {
            return Err("either every value or none must have the form [key value]".into());
        }
        let (key, value) = match with_key {
            Some((Edn::Str(key), value)) => (Name::from(format!("{key:?}")), value),
            Some((key, value)) => (key.to_compact_string(), value),
            None => (Name::default(), entry.value),
        };
        let (expect, value) = match function {
            Function::Cas => pair(value).ok_or("the value of a :cas must be [old new]")?,
            _ => (&Edn::Nil, value),
        };
        Ok(Op {
            client: entry.process,
            phase,
            function,
            key,
            value: number(value)?,
            expect: number(expect)?,
            node: None,
            due: None,
        })
    }
}

fn unexpected(field: &str, found: &str, expected: &str) -> String {
    format!(":{field} is :{found:.40}, but must be {expected}")
}

fn pair<'a>(value: &'a Edn<'a>) -> Option<(&'a Edn<'a>, &'a Edn<'a>)> {
    match value {
        Edn::Vector(items) | Edn::List(items) if items.len() == 2 => Some((&items[0], &items[1])),
        _ => None,
    }
}

fn number(value: &Edn) -> Result<Option<i64>, String> {
    let whole = match value {
        Edn::Nil => return Ok(None),
        Edn::Int(number) => Some(*number),
        Edn::BigInt(number) => number.try_into().ok(),
        _ => None,
    };
    whole.map(Some).ok_or_else(|| {
        let found = value.to_string();
        format!("a register must hold nil or a whole number of 64 bits, not {found:.40}")
    })
}
