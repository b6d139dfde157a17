//! `stable-leadership`: left alone, the cluster does not keep changing its leader.

use crate::cluster::Reign;
use crate::findings::{Charge, Findings, Scene};
use crate::{Check, EndPoints, Micros};

const CHECK: Check = Check::StableLeadership;
const TOO_MANY: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct StableLeadership {
    /// The first few reigns that began in this quiet spell, with their lines.
    reigns: Vec<(Reign, u64)>,
    spell_counted: bool,
}

impl StableLeadership {
    pub fn settle(&mut self, scene: Scene, now: Micros, findings: &mut Findings) {
        let Scene { cluster, election } = scene;
        if cluster.is_disturbed() {
            *self = Self::default();
        }
        if !cluster.owes_leader(election) {
            return;
        }
        if !std::mem::replace(&mut self.spell_counted, true) {
            findings.witness(CHECK);
        }
        let starting_up = election.first_led == Some(now);
        if starting_up || self.reigns.len() >= TOO_MANY {
            return;
        }
        self.reigns.extend(&election.news.reigns);
        let Some(reigns) = self.reigns.first_chunk::<TOO_MANY>() else {
            return;
        };
        findings.accuse(CHECK, cluster, || {
            let leaders: EndPoints = reigns.iter().map(|(reign, _)| reign.node).collect();
            let [(first, _), .., (last, _)] = reigns;
            Charge {
                t: now,
                nodes: leaders.iter().collect(),
                lines: reigns.iter().map(|&(_, line)| line).collect(),
                message: format!(
                    "{} elected a leader {TOO_MANY} times in {}, from {} to {}, though nothing \
                     disturbed it: look for a timeout that is too short or a node that keeps \
                     deposing the others",
                    scene.subject(),
                    last.seen - first.seen,
                    scene.term(first.term),
                    last.term,
                ),
            }
        });
    }
}
