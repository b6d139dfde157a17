//! Which operation comes next.
//!
//! No value is written twice, so a read names the write that it saw. Each key takes only a few
//! changes, which keeps the search for an order small. Old keys go on being read: nothing
//! overwrites them any more, so a write that a failover lost stays lost there.

use std::collections::{BTreeSet, VecDeque};

use rand::Rng;
use usurp_checker::Name;
use usurp_checker::event::{Function, Op, Phase};
use usurp_workloads::Dice;

/// Those that failed don't count.
const CHANGES_PER_KEY: u32 = 16;
const KEYS_REVISITED: usize = 8;

pub struct Script {
    dice: Dice,
    with_cas: bool,
    keys: u64,
    key: Name,
    changes: u32,
    /// What the latest acknowledged change put in `key`.
    latest: Option<i64>,
    /// The last keys that a change was acknowledged on. An outage leaves them as they are.
    written: VecDeque<Name>,
    values: i64,
    /// In a history a client has one operation open at a time, so each open one has its own number.
    clients: u64,
    idle: BTreeSet<u64>,
}

impl Script {
    pub fn new(dice: Dice, with_cas: bool) -> Self {
        Self {
            dice,
            with_cas,
            keys: 0,
            key: "k0".into(),
            changes: 0,
            latest: None,
            written: VecDeque::new(),
            values: 0,
            clients: 0,
            idle: BTreeSet::new(),
        }
    }

    pub fn read(&mut self) -> Op {
        let pick = self.dice.random_range(0..2 * KEYS_REVISITED);
        let key = self.written.get(pick).unwrap_or(&self.key).clone();
        self.invoke(Function::Read, key)
    }

    pub fn change(&mut self) -> Op {
        if self.changes == CHANGES_PER_KEY {
            self.keys += 1;
            self.key = format!("k{}", self.keys).into();
            (self.changes, self.latest) = (0, None);
        }
        self.changes += 1;
        self.values += 1;
        let expect = (self.latest).filter(|_| self.with_cas && self.dice.random_ratio(1, 4));
        let function = expect.map_or(Function::Write, |_| Function::Cas);
        Op {
            value: Some(self.values),
            expect,
            ..self.invoke(function, self.key.clone())
        }
    }

    pub fn ended(&mut self, op: &Op) {
        self.idle.insert(op.client);
        let current = op.key == self.key;
        match (op.function, op.phase) {
            (Function::Read, _) => {}
            (_, Phase::Failed) if current => self.changes -= 1,
            (_, Phase::Ok) => {
                if current {
                    self.latest = op.value;
                }
                if !self.written.contains(&op.key) {
                    self.written.push_front(op.key.clone());
                    self.written.truncate(KEYS_REVISITED);
                }
            }
            _ => {}
        }
    }

    fn invoke(&mut self, function: Function, key: Name) -> Op {
        let client = self.idle.pop_first().unwrap_or_else(|| {
            self.clients += 1;
            self.clients
        });
        Op {
            client,
            phase: Phase::Invoke,
            function,
            key,
            value: None,
            expect: None,
            node: None,
            due: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script() -> Script {
        Script::new(usurp_workloads::trial_dice(1, 1), true)
    }

    fn keys_changed(script: &mut Script, count: u32, phase: Phase) -> BTreeSet<Name> {
        let change = |_| {
            let op = Op {
                phase,
                ..script.change()
            };
            script.ended(&op);
            op.key
        };
        (0..count).map(change).collect()
    }

    #[test]
    fn only_changes_that_may_have_worked_use_up_a_key() {
        assert_eq!(keys_changed(&mut script(), 160, Phase::Failed).len(), 1);
        assert_eq!(keys_changed(&mut script(), 160, Phase::Unknown).len(), 10);
    }

    #[test]
    fn what_was_written_before_an_outage_is_read_after_it() {
        let mut script = script();
        let written = keys_changed(&mut script, 40, Phase::Ok);
        keys_changed(&mut script, 1000, Phase::Unknown);
        let read: BTreeSet<_> = (0..200).map(|_| script.read().key).collect();
        assert!(read.is_superset(&written) && read.contains(&script.key));
    }

    #[test]
    fn a_client_number_is_reused_only_once_its_operation_has_ended() {
        let mut script = script();
        let (first, second) = (script.read(), script.change());
        script.ended(&first);
        let clients = [first, second, script.read(), script.read()].map(|op| op.client);
        assert_eq!(clients, [1, 2, 1, 3]);
    }
}
