//! Adds judged trials up into a summary, in memory that does not grow with their number.

use std::collections::{BTreeMap, BTreeSet};

use usurp_checker::{Check, Judgement, Micros, Name, RecoveryEnd, Verdict, Violation};

use super::reasons::Reasons;
use super::summary::Detail;
use super::{CheckResult, CheckSummary, Durations, FORMAT, Finding, Summary};

const VIOLATIONS_PER_CHECK: u64 = 100;
/// Faults past this many, and recoveries that no fault opened, share one row.
const DISTINCT_FAULTS: usize = 200;
const OTHER: &str = "(other)";

/// One judged history.
pub struct Trial {
    pub number: u64,
    pub judgement: Judgement,
    /// The text of the lines that its violations name.
    pub proof: BTreeMap<u64, String>,
}

impl Trial {
    pub fn finding(&self, violation: &Violation) -> Finding {
        let lines = violation.lines.iter();
        Finding {
            trial: self.number,
            violation: violation.clone(),
            proof: lines.map_while(|n| self.proof.get(n).cloned()).collect(),
        }
    }
}

#[derive(Default)]
pub struct Tally {
    trials: u64,
    faults: u64,
    cluster_time: Micros,
    checks: BTreeMap<Check, CheckSummary>,
    group_evidence: BTreeMap<(Name, Check), u64>,
    not_applicable: BTreeSet<Check>,
    violations: Vec<Finding>,
    reasons: Reasons,
    /// What else was amiss in invalid trials. It has no bearing on the verdict.
    asides: Reasons,
    recovery: Durations,
    detail: Detail,
}

impl Tally {
    pub fn add(&mut self, trial: &Trial) {
        let judgement = &trial.judgement;
        self.trials += 1;
        self.faults += judgement.faults;
        self.cluster_time = self.cluster_time + judgement.length;
        match judgement.verdict() {
            Verdict::Valid => {}
            Verdict::Inconclusive => {
                self.detail.inconclusive_trials += 1;
                self.reasons.add(trial.number, &judgement.inconclusive_reasons);
            }
            Verdict::Invalid => {
                self.detail.invalid_trials += 1;
                self.asides.add(trial.number, &judgement.inconclusive_reasons);
            }
        }
        self.add_evidence(judgement);
        self.add_violations(trial);
        self.add_recoveries(judgement);
        self.add_measurements(judgement);
    }

    fn add_evidence(&mut self, judgement: &Judgement) {
        for (&check, evidence) in &judgement.evidence {
            self.checks.entry(check).or_default().evidence += evidence;
        }
        for (group, checks) in &judgement.group_evidence {
            for (&check, evidence) in checks {
                let key = (group.clone(), check);
                *self.group_evidence.entry(key).or_default() += evidence;
            }
        }
        for &check in &judgement.not_applicable {
            self.checks.entry(check).or_default();
            self.not_applicable.insert(check);
        }
    }

    fn add_violations(&mut self, trial: &Trial) {
        for violation in &trial.judgement.violations {
            let check = self.checks.entry(violation.check).or_default();
            check.violations += 1;
            if check.violations <= VIOLATIONS_PER_CHECK {
                self.violations.push(trial.finding(violation));
            }
        }
    }

    fn add_recoveries(&mut self, judgement: &Judgement) {
        let detail = &mut self.detail;
        for recovery in &judgement.recoveries {
            let fault = recovery.fault.as_deref().unwrap_or(OTHER);
            for durations in [&mut self.recovery, row(&mut detail.recovery_by_fault, fault)] {
                match recovery.end {
                    RecoveryEnd::Led => durations.record(recovery.length),
                    RecoveryEnd::Unfinished => durations.record_unfinished(recovery.length),
                }
            }
            if let (RecoveryEnd::Led, Some(detection)) = (recovery.end, recovery.detection) {
                detail.detection.record(detection);
                detail.election.record(recovery.length - detection);
            }
        }
    }

    fn add_measurements(&mut self, judgement: &Judgement) {
        let detail = &mut self.detail;
        detail.needless_elections += judgement.needless_elections;
        detail.terms_burned += judgement.terms_burned;
        detail.stalls += judgement.stalls;
        if let Some(startup) = judgement.startup {
            detail.startup.record(startup);
        }
        for &claim in &judgement.stale_claims {
            detail.stale_claims.record(claim);
        }
        for (fault, wait) in &judgement.first_writes {
            detail.first_write.record(*wait);
            row(&mut detail.first_write_by_fault, fault).record(*wait);
        }
        if let Some(latency) = &judgement.op_latency {
            detail.op_latency.add(latency);
        }
    }

    pub fn has_violation(&self) -> bool {
        !self.violations.is_empty()
    }

    /// Why these trials cannot make a valid run, however well each of them went.
    pub fn gaps(&self) -> Vec<String> {
        if self.trials == 0 {
            return vec!["no trial ran".into()];
        }
        let wanted = |check: &Check| !check.is_default() && !self.not_applicable.contains(check);
        let idle = |check: &Check| self.result(*check) == CheckResult::Unexercised;
        let overall = self.checks.keys().filter(|c| wanted(c) && idle(c));
        let in_groups = self.group_evidence.iter();
        let in_groups = in_groups.filter(|((_, c), seen)| **seen == 0 && wanted(c) && !idle(c));
        overall
            .map(ToString::to_string)
            .chain(in_groups.map(|((group, check), _)| format!("{check} in group {group}")))
            .map(|check| {
                format!(
                    "{check} was asked for and had no evidence: have the target report what it \
                     needs, use a workload that exercises it, or leave it out with --skip-check"
                )
            })
            .collect()
    }

    fn result(&self, check: Check) -> CheckResult {
        let counts = self.checks.get(&check).copied().unwrap_or_default();
        if counts.violations > 0 {
            CheckResult::Failed
        } else if self.not_applicable.contains(&check) {
            CheckResult::NotApplicable
        } else if counts.evidence > 0 {
            CheckResult::Passed
        } else {
            CheckResult::Unexercised
        }
    }

    /// `reasons` are those for which the whole is inconclusive, beside the trials' own.
    pub fn finish(self, seed: Option<u64>, mut reasons: Vec<String>) -> Summary {
        let checks = self.checks.iter().map(|(&check, &counts)| {
            let result = self.result(check);
            (check, CheckSummary { result, ..counts })
        });
        let checks = checks.collect();
        reasons.extend(self.reasons.told());
        let cluster_time_s = self.cluster_time.0 as f64 / 1e6;
        Summary {
            format: FORMAT,
            verdict: match (self.violations.is_empty(), reasons.is_empty()) {
                (false, _) => Verdict::Invalid,
                (true, false) => Verdict::Inconclusive,
                (true, true) => Verdict::Valid,
            },
            seed,
            trials: self.trials,
            faults: self.faults,
            elapsed_s: cluster_time_s,
            checks,
            violations: self.violations,
            inconclusive_reasons: reasons,
            recovery: self.recovery,
            detail: Detail { cluster_time_s, notices: self.asides.told().collect(), ..self.detail },
        }
    }
}

fn row<'a>(rows: &'a mut BTreeMap<Name, Durations>, fault: &str) -> &'a mut Durations {
    let fits = rows.len() < DISTINCT_FAULTS || rows.contains_key(fault);
    rows.entry(if fits { fault } else { OTHER }.into()).or_default()
}
