//! `bounded-recovery`: left alone and able to elect, the cluster soon has a leader.

use crate::cluster::Place;
use crate::findings::{Charge, Findings, Scene};
use crate::{Check, Micros};

const CHECK: Check = Check::BoundedRecovery;

#[derive(Debug, Default)]
pub(crate) struct BoundedRecovery {
    /// The start of the wait that was last reported.
    accused: Option<Micros>,
}

impl BoundedRecovery {
    /// The state in `scene` has lasted `until` then.
    pub fn elapse(&mut self, scene: Scene, until: Place, findings: &mut Findings) {
        let Some(began) = scene.election.waiting else {
            return;
        };
        let bound = scene.cluster.bound();
        if until.t <= began.t + bound || self.accused.replace(began.t) == Some(began.t) {
            return;
        }
        findings.accuse(CHECK, scene.cluster, || {
            let nodes: Vec<_> = scene.cluster.electorate().iter().collect();
            let names: Vec<_> = nodes
                .iter()
                .map(|&node| scene.name(node).as_str())
                .collect();
            Charge {
                t: began.t + bound,
                nodes,
                lines: vec![began.line, until.line],
                message: format!(
                    "{} had no leader from {} to at least {}, longer than the bound of {bound}, \
                     though nothing disturbed it and {} could have elected one",
                    scene.subject(),
                    began.t,
                    until.t,
                    names.join(", "),
                ),
            }
        });
    }

    /// Withdraws what was concluded from time that now turns out to have been stolen.
    pub fn pardon(stalled_since: Micros, findings: &mut Findings) {
        let violations = &mut findings.judgement.violations;
        violations.retain(|violation| violation.check != CHECK || violation.t < stalled_since);
    }
}
