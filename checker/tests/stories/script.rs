//! A short notation for histories. Each step is a time in milliseconds, words and `key=value`s:
//!
//! ```text
//! 10 n1 leader term=1 since=8       a status
//! 20 killed n1 n2 part=server       process events
//! 30 cut n1|n2,n3 n2>n3             the whole network: both ways, one way; also degrade, heal
//! 40 vote n1 term=2 for=n2          any other type, with its node if it has one
//! ```
//!
//! Steps end at a line break or a `;`. Unless `start` is overridden, there are three nodes, the
//! bound is 100 ms, and every check on leadership is on.

use serde_json::{Value, json};
use usurp_checker::history::{Records, judge};
use usurp_checker::{Check, Checker, Event, Judgement, Micros, RecoveryEnd, Verdict};

/// Three nodes start and elect n1. With `start`, that is lines 1 to 5.
pub const LED: &str = "0 running n1 n2 n3; 10 n1 leader term=1;";

pub fn ms(count: u64) -> Micros {
    Micros(count * 1000)
}

pub fn history(start: &Value, script: &str) -> String {
    let checks: Vec<_> =
        Check::ALL.into_iter().filter(|&check| check != Check::Linearizable).collect();
    let mut first = json!({
        "type": "start", "t": 0, "format": 1, "nodes": ["n1", "n2", "n3"],
        "recovery_bound_us": 100_000, "checks": checks,
    });
    for (key, value) in start.as_object().unwrap() {
        first[key] = value.clone();
    }
    let steps = script.split(['\n', ';']).filter(|step| !step.trim().is_empty());
    [first].into_iter().chain(steps.flat_map(events)).map(|event| format!("{event}\n")).collect()
}

fn events(step: &str) -> Vec<Value> {
    let (pairs, words): (Vec<_>, Vec<_>) =
        step.split_whitespace().partition(|word| word.contains('='));
    let mut events = match words[1..] {
        [node, role] if node.starts_with('n') => {
            vec![json!({"type": "status", "node": node, "role": role})]
        }
        [
            state @ ("running" | "paused" | "stopping" | "killed" | "crashed" | "exited"),
            ref nodes @ ..,
        ] => nodes
            .iter()
            .map(|node| json!({"type": "process", "node": node, "state": state}))
            .collect(),
        ["cut" | "heal", ref cuts @ ..] => vec![json!({"type": "network", "cut": links(cuts)})],
        ["degrade", ref slow @ ..] => vec![json!({"type": "network", "degraded": links(slow)})],
        [kind, node] => vec![json!({"type": kind, "node": node})],
        [kind] => vec![json!({"type": kind})],
        _ => panic!("{step:?} is not a step"),
    };
    for event in &mut events {
        event["t"] = json!(ms(words[0].parse().unwrap()));
        for (key, value) in pairs.iter().filter_map(|pair| pair.split_once('=')) {
            event[key] = match key {
                "since" => json!(ms(value.parse().unwrap())),
                _ => serde_json::from_str(value).unwrap_or(json!(value)),
            };
        }
    }
    events
}

fn links<'a>(words: &[&'a str]) -> Vec<[&'a str; 2]> {
    let mut links = Vec::new();
    for word in words {
        let (left, right) = word.split_once(['|', '>']).unwrap();
        for from in left.split(',') {
            for to in right.split(',') {
                links.push([from, to]);
                links.extend(word.contains('|').then_some([to, from]));
            }
        }
    }
    links
}

pub fn judged_with(start: Value, script: &str) -> Judgement {
    judge(history(&start, script).as_bytes()).unwrap().1
}

/// Judges what follows [`LED`].
pub fn after_election(script: &str) -> Judgement {
    judged_with(json!({}), &format!("{LED} {script}"))
}

/// A checker in the middle of a trial.
pub fn live(start: Value, script: &str) -> Checker {
    let text = history(&start, script);
    let mut records = Records::new(text.as_bytes()).map(Result::unwrap);
    let Event::Start(start) = records.next().unwrap().1.event else { unreachable!() };
    let mut checker = Checker::new(&start).unwrap();
    records.for_each(|(line, record)| checker.push(line, &record).unwrap());
    checker.settle();
    checker
}

pub trait Expectations {
    fn is_valid(&self) -> &Self;
    /// Expects one violation, proved by these lines.
    fn breaks(&self, check: Check, lines: &[u64]) -> &Self;
    /// Expects the first violation to include these words.
    fn saying(&self, words: &str) -> &Self;
    fn is_inconclusive(&self, words: &str) -> &Self;
    fn has_evidence(&self, check: Check, count: u64) -> &Self;
    /// When each opened and how long it took, in milliseconds.
    fn has_recoveries(&self, expected: &[(u64, u64, RecoveryEnd)]) -> &Self;
}

impl Expectations for Judgement {
    #[track_caller]
    fn is_valid(&self) -> &Self {
        assert_eq!(self.verdict(), Verdict::Valid, "{self:#?}");
        self
    }

    #[track_caller]
    fn breaks(&self, check: Check, lines: &[u64]) -> &Self {
        let found: Vec<_> =
            self.violations.iter().map(|found| (found.check, &found.lines[..])).collect();
        assert_eq!(found, [(check, lines)], "{self:#?}");
        assert_eq!(self.verdict(), Verdict::Invalid);
        self
    }

    #[track_caller]
    fn saying(&self, words: &str) -> &Self {
        let message = &self.violations[0].message;
        assert!(message.contains(words), "{message}");
        self
    }

    #[track_caller]
    fn is_inconclusive(&self, words: &str) -> &Self {
        assert_eq!(self.verdict(), Verdict::Inconclusive, "{self:#?}");
        let reasons = &self.inconclusive_reasons;
        assert!(matches!(&reasons[..], [only] if only.contains(words)), "{reasons:?}");
        self
    }

    #[track_caller]
    fn has_evidence(&self, check: Check, count: u64) -> &Self {
        assert_eq!(self.evidence[&check], count, "evidence for {check}");
        self
    }

    #[track_caller]
    fn has_recoveries(&self, expected: &[(u64, u64, RecoveryEnd)]) -> &Self {
        let found: Vec<_> =
            self.recoveries.iter().map(|it| (it.opened, it.length, it.end)).collect();
        let expected: Vec<_> =
            expected.iter().map(|&(opened, length, end)| (ms(opened), ms(length), end)).collect();
        assert_eq!(found, expected);
        self
    }
}
