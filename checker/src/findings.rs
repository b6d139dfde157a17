//! Where the checks put what they find, and the words that they share.

use crate::cluster::{Cluster, Election};
use crate::event::{Start, Terms};
use crate::linearizable::Conclusion;
use crate::{Check, EndPoint, Judgement, Micros, Name, Term, Violation};

/// How many violations of one check, and how many reasons for doubt, a judgement keeps.
const KEPT: usize = 100;

/// A violation, before it is known whether anyone wants it.
pub(crate) struct Charge {
    pub t: Micros,
    pub nodes: Vec<EndPoint>,
    pub lines: Vec<u64>,
    pub message: String,
}

#[derive(Debug)]
pub(crate) struct Findings {
    judged: [bool; Check::ALL.len()],
    evidence: [u64; Check::ALL.len()],
    pub judgement: Judgement,
}

impl Findings {
    pub fn new(start: &Start) -> Self {
        let mut findings = Self {
            judged: Default::default(),
            evidence: Default::default(),
            judgement: Judgement::default(),
        };
        for name in &start.checks {
            match Check::named(name) {
                Some(check @ Check::OneLeaderPerTerm) if start.terms == Terms::None => {
                    findings.judgement.not_applicable = vec![check];
                }
                Some(check) => findings.judged[check as usize] = true,
                None => findings.doubt(format!(
                    "the history asks for the check {name:?}, which this release does not have"
                )),
            }
        }
        findings
    }

    pub fn judges(&self, check: Check) -> bool {
        self.judged[check as usize]
    }

    /// Counts one occasion on which `check` could have failed.
    pub fn witness(&mut self, check: Check) {
        self.evidence[check as usize] += 1;
    }

    pub fn accuse(&mut self, check: Check, cluster: &Cluster, charge: impl FnOnce() -> Charge) {
        let kept = self.judgement.violations.iter().filter(|kept| kept.check == check);
        if !self.judges(check) || kept.count() == KEPT {
            return;
        }
        let Charge { t, nodes, mut lines, message } = charge();
        lines.sort_unstable();
        lines.dedup();
        let nodes = nodes.into_iter().map(|node| cluster.name(node).clone()).collect();
        self.judgement.violations.push(Violation { check, t, nodes, lines, message });
    }

    pub fn linearizable(&mut self, found: Conclusion, any_written: bool) {
        // Reads agree with anything while no write is known to have worked.
        if any_written || !found.violations.is_empty() {
            self.evidence[Check::Linearizable as usize] = found.evidence;
        }
        self.judgement.violations.extend(found.violations);
        if let Some(reason) = found.inconclusive_reason {
            self.doubt(reason);
        }
    }

    /// Makes the history inconclusive.
    pub fn doubt(&mut self, reason: String) {
        let reasons = &mut self.judgement.inconclusive_reasons;
        if reasons.len() < KEPT && !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }

    pub fn finish(mut self) -> Judgement {
        for check in Check::ALL {
            if self.judges(check) {
                self.judgement.evidence.insert(check, self.evidence[check as usize]);
            }
        }
        // Stable, so that violations of one instant stay in the order of their lines.
        self.judgement.violations.sort_by_key(|violation| violation.t);
        self.judgement
    }
}

/// One election of a cluster, as a check sees and speaks of it.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub cluster: &'a Cluster,
    pub election: &'a Election,
}

impl<'a> Scene<'a> {
    pub fn new(cluster: &'a Cluster, election: usize) -> Self {
        Self { cluster, election: cluster.election(election) }
    }

    pub fn name(self, node: EndPoint) -> &'a Name {
        self.cluster.name(node)
    }

    /// "the cluster" or "group mail".
    pub fn subject(self) -> String {
        match &self.election.group {
            Some(group) => format!("group {group}"),
            None => "the cluster".to_owned(),
        }
    }

    /// "term 3", "reign 3" or "term 3 of group mail".
    pub fn term(self, term: Term) -> String {
        let word = match self.cluster.terms() {
            Terms::Reported => "term",
            Terms::None => "reign",
        };
        match &self.election.group {
            Some(group) => format!("{word} {term} of group {group}"),
            None => format!("{word} {term}"),
        }
    }
}
