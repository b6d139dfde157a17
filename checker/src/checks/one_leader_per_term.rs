//! `one-leader-per-term`: no term has two leaders, however far apart in time.

use crate::cluster::Sighting;
use crate::findings::{Charge, Findings, Scene};
use crate::term_map::TermMap;
use crate::{Check, EndPoint, EndPoints, Name, Term};

const CHECK: Check = Check::OneLeaderPerTerm;

#[derive(Clone, Copy, Debug)]
struct Testimony {
    leader: EndPoint,
    witness: EndPoint,
    line: u64,
}

impl Testimony {
    fn describe(self, scene: Scene) -> String {
        let (leader, line) = (scene.name(self.leader), self.line);
        if self.witness == self.leader {
            format!("{leader} (by its own claim, line {line})")
        } else {
            format!("{leader} (according to {}, line {line})", scene.name(self.witness))
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct OneLeaderPerTerm {
    /// The first testimony about each term, and all the leaders that it has had.
    terms: TermMap<(Testimony, EndPoints)>,
    /// The first leader named for each term that is not one of the nodes.
    strangers: TermMap<Name>,
}

impl OneLeaderPerTerm {
    pub fn status(&mut self, scene: Scene, sighting: &Sighting, findings: &mut Findings) {
        let Some(term) = sighting.term else { return };
        for leader in sighting.leaders() {
            let testimony = Testimony { leader, witness: sighting.node, line: sighting.place.line };
            let (first, leaders) = self.terms.get_or(term, || {
                if scene.cluster.nodes().len() > 1 {
                    findings.witness(CHECK);
                }
                (testimony, leader.into())
            });
            if !leaders.contains(leader) {
                leaders.insert(leader);
                findings.accuse(CHECK, scene.cluster, || Charge {
                    t: sighting.place.t,
                    nodes: vec![first.leader, leader],
                    lines: vec![first.line, testimony.line],
                    message: format!(
                        "{} had two leaders: {} and {}",
                        scene.term(term),
                        first.describe(scene),
                        testimony.describe(scene),
                    ),
                });
            }
        }
        if let (Some(name), None) = (&sighting.status.leader, sighting.named) {
            self.stranger(scene, term, name, findings);
        }
    }

    /// An unknown id may be another name for any node, so it convicts none. But two in one term
    /// may be two leaders, and that must not pass.
    fn stranger(&mut self, scene: Scene, term: Term, name: &Name, findings: &mut Findings) {
        if name.is_empty() {
            return;
        }
        let first = self.strangers.get_or(term, || name.clone());
        if first != name {
            findings.doubt(format!(
                "both {first:?} and {name:?} were named as leader of {}, and neither is a node: \
                 have the target report leaders by node name",
                scene.term(term),
            ));
        }
    }
}
