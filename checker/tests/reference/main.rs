//! The streaming fold agrees with a slow, literal reading of the rules on generated histories.

mod generate;
mod naive;
mod state;

use std::collections::{BTreeMap, BTreeSet};

use usurp_checker::event::{Quorum, Start};
use usurp_checker::history::judge;
use usurp_checker::{Check, Checker, Event, Judgement, Micros, Record, RecoveryEnd, Verdict};

const HISTORIES: u64 = 3000;

fn file(start: &Start, records: &[Record]) -> String {
    let first = Record { t: Micros(0), event: Event::Start(Box::new(start.clone())) };
    let line = |record| serde_json::to_string(record).unwrap() + "\n";
    [&first].into_iter().chain(records).map(line).collect()
}

/// As a running trial does it: settling after each instant.
fn live(start: &Start, records: &[Record]) -> Judgement {
    let mut checker = Checker::new(start).unwrap();
    let mut lines = 2..;
    for instant in records.chunk_by(|a, b| a.t == b.t) {
        for record in instant {
            checker.push(lines.next().unwrap(), record).unwrap();
        }
        checker.settle();
        checker.settle();
    }
    checker.finish()
}

fn outcome(judgement: &Judgement) -> naive::Outcome {
    let mut recoveries: Vec<_> = (judgement.recoveries.iter())
        .map(|it| {
            (it.group.clone(), it.opened, it.length, it.fault.clone(), it.end == RecoveryEnd::Led)
        })
        .collect();
    recoveries.sort();
    let failed = judgement.violations.iter().map(|violation| violation.check).collect();
    naive::Outcome { verdict: judgement.verdict(), failed, recoveries, startup: judgement.startup }
}

#[test]
fn the_fold_agrees_with_the_naive_reading() {
    let mut reached = BTreeMap::<String, u64>::new();
    for seed in 0..HISTORIES {
        let (start, records) = generate::history(seed);
        let text = file(&start, &records);
        let judgement = judge(text.as_bytes()).unwrap().1;
        let found = outcome(&judgement);
        assert_eq!(found, naive::judge(&start, &records), "seed {seed}:\n{text}");
        assert_eq!(live(&start, &records), judgement, "seed {seed}");

        let mut cases = BTreeSet::from([format!("{:?}", found.verdict)]);
        for (check, &evidence) in &judgement.evidence {
            let failed = found.failed.contains(check);
            assert!(evidence > 0 || !failed, "seed {seed}: {check} failed without evidence");
            cases.extend((evidence > 0).then(|| format!("{check} failed={failed}")));
        }
        for (group, .., led) in &found.recoveries {
            cases.insert(format!("recovery grouped={} led={led}", group.is_some()));
        }
        for case in cases {
            *reached.entry(format!("{:?}: {case}", start.quorum)).or_default() += 1;
        }
    }
    for quorum in [Quorum::Majority, Quorum::Half, Quorum::Any] {
        let mut cases = [Verdict::Valid, Verdict::Inconclusive, Verdict::Invalid]
            .map(|it| format!("{it:?}"))
            .to_vec();
        for flag in [false, true] {
            cases.extend(generate::checks().map(|check: Check| format!("{check} failed={flag}")));
            cases.extend([false, true].map(|led| format!("recovery grouped={flag} led={led}")));
        }
        for case in cases.iter().map(|case| format!("{quorum:?}: {case}")) {
            assert!(reached.get(&case) >= Some(&10), "too few of {case}: {reached:#?}");
        }
    }
}
