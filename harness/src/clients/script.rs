//! Which operation comes next.
//!
//! No value is written twice, so a read names the write that it saw. Each key takes only a few
//! changes, which keeps the search for an order small. Old keys go on being read: no plain
//! write covers them any more, so a write that a failover lost can still be missed there.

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
    /// The last keys that a change was acknowledged on, newest first, with the value last seen in
    /// each. An outage leaves them as they are.
    written: VecDeque<(Name, i64)>,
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
            written: VecDeque::new(),
            values: 0,
            clients: 0,
            idle: BTreeSet::new(),
        }
    }

    pub fn read(&mut self) -> Op {
        let pick = self.dice.random_range(0..2 * KEYS_REVISITED);
        let key = self.written.get(pick).map_or(&self.key, |(key, _)| key);
        self.invoke(Function::Read, key.clone())
    }

    pub fn change(&mut self) -> Op {
        if self.changes == CHANGES_PER_KEY {
            self.keys += 1;
            self.key = format!("k{}", self.keys).into();
            self.changes = 0;
        }
        let (function, key, expect) = match self.swap() {
            Some((key, expect)) => (Function::Cas, key, Some(expect)),
            None => (Function::Write, self.key.clone(), None),
        };
        self.changes += u32::from(key == self.key);
        self.values += 1;
        Op { value: Some(self.values), expect, ..self.invoke(function, key) }
    }

    pub fn ended(&mut self, op: &Op) {
        self.idle.insert(op.client);
        let is_change = op.function != Function::Read;
        if is_change && op.phase == Phase::Failed && op.key == self.key {
            self.changes -= 1;
        }
        let Some(value) = op.value.filter(|_| op.phase == Phase::Ok) else {
            return;
        };
        if let Some((_, seen)) = self.written.iter_mut().find(|(key, _)| *key == op.key) {
            *seen = value;
        } else if is_change {
            self.written.push_front((op.key.clone(), value));
            self.written.truncate(KEYS_REVISITED);
        }
    }

    /// On the newest key a compare-and-set races with writes, and on a slow cluster always loses.
    /// So half of them go to the key before it, where they mostly succeed.
    fn swap(&mut self) -> Option<(Name, i64)> {
        let pick = self.dice.random_range(0..8);
        let wanted = self.with_cas && pick < 2;
        self.written.get(pick).filter(|_| wanted).cloned()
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
            let op = Op { phase, ..script.change() };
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
    fn a_swap_can_succeed_while_the_newest_key_is_flooded() {
        let mut script = script();
        keys_changed(&mut script, 40, Phase::Ok);
        let (quiet, held) = script.written[1].clone();
        let mut unanswered = (0..100).map(|_| script.change());
        assert!(unanswered.any(|op| op.key == quiet && op.expect == Some(held)));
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
