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
            let names: Vec<_> = nodes.iter().map(|&node| scene.name(node).as_str()).collect();
            Charge {
                t: began.t + bound,
                nodes,
                lines: vec![began.line, until.line],
                message: format!(
                    "{} had no leader from {} to at least {}, longer than the bound of {bound}, \
                     though nothing disturbed it and {} could have elected one{}",
                    scene.subject(),
                    began.t,
                    until.t,
                    names.join(", "),
                    pretender(scene).unwrap_or_default(),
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

/// Someone who sees a leader in the logs needs to know why it does not count.
fn pretender(scene: Scene) -> Option<String> {
    let claimants = scene.election.claimants & scene.cluster.electorate();
    let (node, newest) = (claimants.iter().next()?, scene.election.newest?);
    let term = scene.election.belief(node).term.filter(|term| *term < newest.term)?;
    let name = scene.name(node);
    Some(format!("; {name} claims term {term}, but term {} has had a leader", newest.term))
}
