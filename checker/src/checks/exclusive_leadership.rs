//! `exclusive-leadership`: once a successor has been seen, the old leader no longer says "I lead".

use rustc_hash::FxHashMap;

use crate::cluster::{Reign, Sighting};
use crate::findings::{Charge, Findings, Scene};
use crate::{Check, EndPoint, Micros, Term};

const CHECK: Check = Check::ExclusiveLeadership;

#[derive(Debug, Default)]
struct Past {
    highest_led: Option<Term>,
    /// The superseding term for which an answer has been counted as evidence.
    answered: Option<Term>,
    /// The old term that it was last accused of claiming.
    accused: Option<Term>,
}

#[derive(Debug, Default)]
pub(crate) struct ExclusiveLeadership {
    /// Each reign that was the newest when it was seen, with its line: so terms and times both
    /// rise. Unlike the cluster's own view, this takes in late polls.
    succession: Vec<(Reign, u64)>,
    pasts: FxHashMap<EndPoint, Past>,
    evidence: u64,
}

impl ExclusiveLeadership {
    pub fn status(&mut self, scene: Scene, sighting: &Sighting, findings: &mut Findings) {
        if let Some(asked) = sighting.status.since {
            self.answer(scene, sighting, asked, findings);
        }
        let Some(term) = sighting.term else { return };
        for node in sighting.leaders() {
            let past = self.pasts.entry(node).or_default();
            past.highest_led = past.highest_led.max(Some(term));
            if self.succession.last().is_none_or(|(newest, _)| newest.term < term) {
                let reign = Reign { node, term, seen: sighting.place.t };
                self.succession.push((reign, sighting.place.line));
            }
        }
    }

    fn answer(&mut self, scene: Scene, answer: &Sighting, asked: Micros, findings: &mut Findings) {
        let past = self.pasts.entry(answer.node).or_default();
        let claimed = answer.term.filter(|_| answer.status.leads());
        let stale =
            claimed.and_then(|term| Some((term, successor(&self.succession, term, asked)?)));
        // A node is superseded once for each time that it has led.
        let superseding = (past.highest_led.into_iter().chain(claimed).min())
            .and_then(|led| successor(&self.succession, led, asked));
        if let Some((reign, _)) = superseding.filter(|(reign, _)| past.answered < Some(reign.term))
        {
            past.answered = Some(reign.term);
            self.evidence += 1;
            findings.witness(CHECK);
        }
        let Some((term, (successor, line))) = stale else {
            return;
        };
        if past.accused.replace(term) == Some(term) {
            return;
        }
        findings.accuse(CHECK, scene.cluster, || Charge {
            t: answer.place.t,
            nodes: vec![answer.node, successor.node],
            lines: vec![line, answer.place.line],
            message: format!(
                "{} answered that it leads {} when asked {} after {} was seen to lead {}: \
                 a leader must give up before its successor can begin",
                scene.name(answer.node),
                scene.term(term),
                asked - successor.seen,
                scene.name(successor.node),
                scene.term(successor.term),
            ),
        });
    }

    pub fn finish(&self, scene: Scene, findings: &mut Findings) {
        if let Some(group) = &scene.election.group
            && findings.judges(CHECK)
        {
            let counts = findings.judgement.group_evidence.entry(group.clone()).or_default();
            counts.insert(CHECK, self.evidence);
        }
    }
}

/// The first reign above `term`, if it was seen before a poll was `asked`.
fn successor(succession: &[(Reign, u64)], term: Term, asked: Micros) -> Option<(Reign, u64)> {
    // Nearly every claim is of the newest term, and needs no search.
    succession.last().filter(|(newest, _)| newest.term > term)?;
    let first = succession[succession.partition_point(|(reign, _)| reign.term <= term)];
    (first.0.seen < asked).then_some(first)
}
